//! What has become of a repository's commits: where `HEAD` has been, and the branches and stashes that are gone.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Search;
use crate::changes::checkpoints::compare::Change;
use crate::changes::checkpoints::kept_refs::ref_name;
use crate::os::git::Git;

/// The log of this ref is the list of stashes.
const STASH_LOG: &str = "logs/refs/stash";
const BRANCHES: &str = "refs/heads/";

impl Search<'_> {
    /// The commit that `HEAD` was at when the checkpoint was taken. `None` if there was none.
    pub(super) fn first_head(&self, git_folder: &Path) -> io::Result<Option<String>> {
        let log = git_folder.join("logs/HEAD");
        let Some(change) = self.comparison.changes.iter().find(|change| change.path == log) else {
            return Ok(Some("HEAD".to_owned()));
        };
        match change.old_file() {
            Some(old) => Ok(commits_in(&self.blobs.read(&old.blob)?).pop()),
            None => Ok(None),
        }
    }

    /// The commits that `HEAD` has left since the run began.
    pub(super) fn earlier_heads(&self, git: &Git) -> Vec<String> {
        let log = git.output_blocking(&[
            "log",
            "-g",
            "-n",
            "30",
            "--no-show-signature",
            "--date=unix",
            "--format=%H %gd",
            "HEAD",
        ]);
        let mut commits = Vec::new();
        for line in String::from_utf8_lossy(&log.unwrap_or_default()).lines() {
            let Some((commit, time)) = line.trim_end_matches('}').split_once(" HEAD@{") else {
                continue;
            };
            if !commits.iter().any(|known| known == commit) {
                commits.push(commit.to_owned());
            }
            if time
                .parse()
                .is_ok_and(|time: i64| time < self.checkpoint.created_at_ms() / 1000)
            {
                break;
            }
        }
        commits.into_iter().skip(1).collect()
    }

    /// The git folders that are gone, or hold another repository now.
    pub(super) fn removed_repositories(&self) -> io::Result<Vec<PathBuf>> {
        let mut folders = Vec::new();
        for change in &self.comparison.changes {
            if let Some(git) = &change.git
                && (change.removes_repository() || self.replaces_repository(change)?)
            {
                folders.push(git.folder.clone());
            }
        }
        Ok(folders)
    }

    /// Whether it is the log of a `HEAD` that has started anew, without the commit that it was at.
    fn replaces_repository(&self, change: &Change) -> io::Result<bool> {
        let (Some(path), Some(old)) = (&change.git, change.old_file()) else {
            return Ok(false);
        };
        // `git reflog expire` leaves an empty log.
        let has_expired = change.new_file().is_some_and(|new| new.blob.size == 0);
        if path.inner != Path::new("logs/HEAD") || has_expired || !path.folder.join("HEAD").exists() {
            return Ok(false);
        }
        let Some(commit) = commits_in(&self.blobs.read(&old.blob)?).pop() else {
            return Ok(false);
        };
        let git = self.git.clone().with_variable("GIT_DIR", &path.folder);
        Ok(lacks_commit(&git, &commit))
    }

    /// The branches that were deleted, and whose last commit git has since thrown away.
    pub(super) fn lost_branches(&self) -> io::Result<Vec<PathBuf>> {
        let removes_object =
            |change: &Change| change.new.is_none() && change.git.as_ref().is_some_and(|git| git.is_object());
        if !self.comparison.changes.iter().any(removes_object) {
            return Ok(Vec::new());
        }
        let mut lost = Vec::new();
        for (folder, mut branches) in self.rewritten_branches()? {
            let git = self.git.clone().with_variable("GIT_DIR", folder);
            let Ok(remaining) = git.output_blocking(&["for-each-ref", "--format=%(refname)", BRANCHES]) else {
                continue;
            };
            for name in String::from_utf8_lossy(&remaining).lines() {
                branches.remove(name);
            }
            for (name, commit) in branches {
                if lacks_commit(&git, &commit) {
                    lost.push(folder.join(name));
                }
            }
        }
        Ok(lost)
    }

    /// For each git folder, the branches in the files that have changed, with the commits that they were at.
    fn rewritten_branches(&self) -> io::Result<BTreeMap<&Path, BTreeMap<String, String>>> {
        let mut folders: BTreeMap<&Path, BTreeMap<String, String>> = BTreeMap::new();
        // `packed-refs` comes first, and so a branch's own file overrides it, as in git.
        for change in &self.comparison.changes {
            let (Some(git), Some(old)) = (&change.git, change.old_file()) else {
                continue;
            };
            if git.inner == Path::new("packed-refs") {
                let branches = folders.entry(&git.folder).or_default();
                for line in String::from_utf8_lossy(&self.blobs.read(&old.blob)?).lines() {
                    if let Some((commit, name)) = line.split_once(' ')
                        && name.starts_with(BRANCHES)
                    {
                        branches.insert(name.to_owned(), commit.to_owned());
                    }
                }
            } else if let Some(name) = ref_name(change).filter(|name| name.starts_with(BRANCHES)) {
                let commit = String::from_utf8_lossy(&self.blobs.read(&old.blob)?).trim().to_owned();
                folders.entry(&git.folder).or_default().insert(name.to_owned(), commit);
            }
        }
        Ok(folders)
    }

    /// The ref of each list of stashes from which one is gone that was not applied.
    pub(super) fn dropped_stashes(&self) -> io::Result<Vec<PathBuf>> {
        let mut dropped = Vec::new();
        for change in &self.comparison.changes {
            let Some(old) = change
                .old_file()
                .filter(|_| change.git.is_some() && change.path.ends_with(STASH_LOG))
            else {
                continue;
            };
            let git_folder = change.path.ancestors().nth(Path::new(STASH_LOG).iter().count());
            let Some(git_folder) = git_folder.filter(|folder| folder.join("HEAD").exists()) else {
                continue;
            };
            let kept = match change.new_file() {
                Some(new) => commits_in(&self.blobs.read(&new.blob)?),
                None => Vec::new(),
            };
            let mut gone = commits_in(&self.blobs.read(&old.blob)?);
            gone.retain(|stash| !kept.contains(stash));
            let top = self.working_tree(git_folder).unwrap_or_else(|| self.root.to_owned());
            if gone.iter().any(|stash| !self.was_applied(&top, stash)) {
                dropped.push(git_folder.join("refs/stash"));
            }
        }
        Ok(dropped)
    }

    /// Whether the run has changed one of the stash's files, as applying it would.
    fn was_applied(&self, repository: &Path, stash: &str) -> bool {
        let git = self.git.clone().in_folder(repository);
        let arguments = ["stash", "show", "--include-untracked", "--name-only", "-z", stash];
        let output = git.output_blocking(&arguments).unwrap_or_default();
        let names = output.split(|byte| *byte == 0);
        let paths: HashSet<PathBuf> = names.map(|name| repository.join(OsStr::from_bytes(name))).collect();
        self.comparison.files().any(|change| paths.contains(&change.path))
    }
}

/// The commits in a ref's log, oldest first. Each is a line's second word.
fn commits_in(log: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(log);
    let words = text.lines().filter_map(|line| line.split(' ').nth(1));
    let commits = words.filter(|word| word.bytes().all(|byte| byte.is_ascii_hexdigit()));
    commits.map(String::from).collect()
}

/// False also if git fails.
fn lacks_commit(git: &Git, commit: &str) -> bool {
    let found = git.output_blocking(&["rev-list", "--ignore-missing", "--no-walk", "--end-of-options", commit]);
    found.is_ok_and(|commits| commits.is_empty())
}
