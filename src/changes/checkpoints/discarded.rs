//! Finds the uncommitted work that a run has thrown away. Every function blocks.
//!
//! A file's old content is discarded if git does not have it, it has not moved elsewhere, and the file is now gone,
//! is back at the version that was committed when the run began, or has lost every line that was not committed then.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::Digest;

use super::blobs::{Blobs, Hash, hex};
use super::compare::{Change, Comparison};
use super::tree::Node;
use crate::os::git::Git;

/// A larger file is not read. It counts only if it is gone and git never had its path.
const MAX_COMPARED_BYTES: u64 = 16 << 20;
/// With more, git lists a commit's whole tree.
const MAX_NAMED_PATHS: usize = 200;
/// Each of these comparisons starts git.
const MAX_LINE_COMPARISONS: usize = 20;
/// A file that is gone is looked for in this many of the new ones.
const MAX_MOVE_TARGETS: usize = 20;
/// Ignored files with these endings are what programs leave behind, and nobody's work.
const LEFTOVERS: [&str; 4] = ["log", "tmp", "pid", "cache"];
const SHA1_DIGITS: usize = 40;

/// What the session knows of its own work.
#[derive(Clone, Default)]
pub struct OwnWork {
    /// The patches of this run's calls of `edit`, whose caller names the text that goes. A very large edit has none.
    pub edited: HashMap<PathBuf, Vec<Option<Arc<str>>>>,
    /// The files that earlier runs created, as they left them.
    pub created: Arc<HashMap<PathBuf, Hash>>,
}

pub struct Search<'a> {
    pub blobs: &'a Blobs,
    pub git: &'a Git,
    pub root: &'a Path,
    pub comparison: &'a Comparison,
    pub own_work: &'a OwnWork,
    pub run_began_at_s: i64,
}

/// A changed file whose old content may be nowhere else.
struct Suspect<'a> {
    change: &'a Change,
    old: Node,
    /// Relative to its repository.
    name: &'a Path,
    /// The file's versions in the commits that have been looked at.
    versions: Vec<String>,
    /// Its version in the commit that the run began at.
    base: Option<String>,
}

impl Search<'_> {
    pub fn run(&self) -> io::Result<Vec<PathBuf>> {
        let mut discarded = Vec::new();
        for change in &self.comparison.changes {
            if let Some(git) = &change.git
                && (change.removes_repository() || self.replaces_repository(change)?)
            {
                discarded.push(git.folder.clone());
            }
        }
        if let Some(stashes) = self.dropped_stashes()? {
            discarded.push(stashes);
        }
        for (repository, suspects) in self.suspects()? {
            discarded.extend(self.confirm(repository, suspects)?);
        }
        Ok(discarded)
    }

    /// By the top folder of their repository.
    fn suspects(&self) -> io::Result<BTreeMap<&Path, Vec<Suspect<'_>>>> {
        // Each of git's ways to discard a change also writes the index.
        let git_was_used = self.comparison.changes.iter().any(Change::is_git_index);
        let new_files = self.comparison.files().filter_map(Change::new_file);
        let new_contents: HashSet<Hash> = new_files.map(|node| node.blob.hash).collect();

        let mut suspects: BTreeMap<&Path, Vec<Suspect>> = BTreeMap::new();
        for change in self.comparison.files() {
            let Some(old) = change.old_file() else { continue };
            let is_own = self.own_work.created.get(&change.path) == Some(&old.blob.hash);
            if is_own || old.blob.size == 0 || new_contents.contains(&old.blob.hash) {
                continue;
            }
            let extension = change.path.extension().unwrap_or_default();
            if old.is_ignored && LEFTOVERS.iter().any(|known| extension == *known) {
                continue;
            }
            if let Some(new) = change.new_file() {
                let is_deliberate =
                    !git_was_used && (self.own_work.edited.contains_key(&change.path) || self.has_grown(old, new)?);
                if old.is_ignored || is_deliberate {
                    continue;
                }
            }
            let mut folders = change
                .path
                .ancestors()
                .take_while(|folder| folder.starts_with(self.root));
            if let Some(repository) = folders.find(|folder| folder.join(".git").exists()) {
                suspects.entry(repository).or_default().push(Suspect {
                    change,
                    old,
                    name: change.path.strip_prefix(repository).unwrap_or(&change.path),
                    versions: Vec::new(),
                    base: None,
                });
            }
        }
        Ok(suspects)
    }

    fn content(&self, node: Node) -> io::Result<Option<Vec<u8>>> {
        if node.blob.size > MAX_COMPARED_BYTES {
            return Ok(None);
        }
        self.blobs.read(&node.blob).map(Some)
    }

    /// Whether every old line is still there.
    fn has_grown(&self, old: Node, new: Node) -> io::Result<bool> {
        let (Some(old), Some(new)) = (self.content(old)?, self.content(new)?) else {
            return Ok(false);
        };
        Ok(lines_of(&old).is_subset(&lines_of(&new)))
    }

    fn confirm(&self, repository: &Path, mut suspects: Vec<Suspect>) -> io::Result<Vec<PathBuf>> {
        let git = self.git.clone().in_folder(repository);
        // Most often the files were clean, and this one call shows it.
        suspects = self.without_committed(&git, "HEAD", suspects)?;
        if suspects.is_empty() {
            return Ok(Vec::new());
        }
        for commit in self.earlier_heads(&git) {
            suspects = self.without_committed(&git, &commit, suspects)?;
        }
        // The third parent of a stash has its untracked files.
        for commit in ["refs/stash", "refs/stash^3"] {
            suspects = self.without_committed(&git, commit, suspects)?;
        }

        let bases = match self.first_head(&git)? {
            Some(commit) => versions_in(&git, &commit, &suspects),
            None => HashMap::new(),
        };

        let mut discarded = Vec::new();
        let mut line_comparisons = 0;
        for mut suspect in suspects {
            suspect.base = bases.get(suspect.name).cloned();
            let is_taken_back = match suspect.change.new_file() {
                None => true,
                Some(new) => self.is_among(new, suspect.base.as_slice())?,
            };
            let is_discarded = if line_comparisons == MAX_LINE_COMPARISONS {
                is_taken_back
            } else {
                line_comparisons += 1;
                self.has_lost_its_changes(&git, &suspect, is_taken_back)?
            };
            if is_discarded {
                discarded.push(suspect.change.path.clone());
            }
        }
        Ok(discarded)
    }

    /// The commit that the run began at. `None` if there was none.
    fn first_head(&self, git: &Git) -> io::Result<Option<String>> {
        let folder = git
            .output_blocking(&["rev-parse", "--absolute-git-dir"])
            .unwrap_or_default();
        let log = Path::new(OsStr::from_bytes(folder.trim_ascii_end())).join("logs/HEAD");
        let Some(change) = self.comparison.changes.iter().find(|change| change.path == log) else {
            return Ok(Some("HEAD".to_owned()));
        };
        match change.old_file() {
            Some(old) => Ok(commits_in(&self.blobs.read(&old.blob)?).pop()),
            None => Ok(None),
        }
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
        let found = git.output_blocking(&["rev-list", "--ignore-missing", "--no-walk", &commit]);
        Ok(found.is_ok_and(|commits| commits.is_empty()))
    }

    /// The commits that `HEAD` has left since the run began.
    fn earlier_heads(&self, git: &Git) -> Vec<String> {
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
            if time.parse().is_ok_and(|time: i64| time < self.run_began_at_s) {
                break;
            }
        }
        commits.into_iter().skip(1).collect()
    }

    /// Drops the suspects whose old content is in `commit`.
    fn without_committed<'s>(
        &self,
        git: &Git,
        commit: &str,
        suspects: Vec<Suspect<'s>>,
    ) -> io::Result<Vec<Suspect<'s>>> {
        if suspects.is_empty() {
            return Ok(suspects);
        }
        let versions = versions_in(git, commit, &suspects);
        let mut rest = Vec::new();
        for mut suspect in suspects {
            if let Some(version) = versions.get(suspect.name) {
                let is_large = suspect.old.blob.size > MAX_COMPARED_BYTES;
                if is_large || self.is_among(suspect.old, std::slice::from_ref(version))? {
                    continue;
                }
                suspect.versions.push(version.clone());
            }
            rest.push(suspect);
        }
        Ok(rest)
    }

    /// Whether git would store the file as one of these objects: as it is, with Unix line ends, or with Git LFS.
    fn is_among(&self, node: Node, objects: &[String]) -> io::Result<bool> {
        let (Some(content), Some(first)) = (self.content(node)?, objects.first()) else {
            return Ok(false);
        };
        let matches = |content: &[u8]| objects.contains(&object_id(content, first.len()));
        Ok(matches(&content) || matches(&with_unix_line_ends(&content)) || matches(lfs_pointer(&content).as_bytes()))
    }

    /// `is_taken_back` says that the file is gone, or is as its base.
    fn has_lost_its_changes(&self, git: &Git, suspect: &Suspect, is_taken_back: bool) -> io::Result<bool> {
        let Some(old) = self.content(suspect.old)? else {
            return Ok(is_taken_back);
        };
        let read = |object: &String| git.output_blocking(&["cat-file", "blob", object]).unwrap_or_default();
        let base = suspect.base.as_ref().map(read).unwrap_or_default();
        let old_lines = lines_of(&old);
        let base_lines = lines_of(&base);
        let added = &old_lines - &base_lines;

        // The run may have changed the file further, and then committed or stashed it.
        let later_versions: HashSet<&String> = suspect.versions.iter().collect();
        for version in later_versions {
            if Some(version) != suspect.base.as_ref() && mostly_in(&added, &read(version)) {
                return Ok(false);
            }
        }
        let Some(new) = suspect.change.new_file() else {
            return Ok(!self.has_moved(&added)?);
        };
        if is_taken_back {
            return Ok(true);
        }
        let Some(new) = self.content(new)? else {
            return Ok(false);
        };
        let new_lines = lines_of(&new);
        if added.is_empty() {
            let removed = &base_lines - &old_lines;
            return Ok(!removed.is_empty() && removed.is_subset(&new_lines));
        }
        Ok(added.is_disjoint(&new_lines) && !self.were_edited(&suspect.change.path, &added))
    }

    /// Whether it was `edit` that replaced all these lines.
    fn were_edited(&self, path: &Path, lines: &HashSet<&[u8]>) -> bool {
        let mut replaced = HashSet::new();
        for patch in self.own_work.edited.get(path).into_iter().flatten() {
            let Some(patch) = patch else { return true };
            for line in patch.lines().filter_map(|line| line.strip_prefix('-')) {
                replaced.insert(line.as_bytes().trim_ascii());
            }
        }
        lines.is_subset(&replaced)
    }

    /// Whether a file that the run created has most of these lines.
    fn has_moved(&self, lines: &HashSet<&[u8]>) -> io::Result<bool> {
        let created = self.comparison.files().filter(|change| change.old.is_none());
        for node in created.filter_map(Change::new_file).take(MAX_MOVE_TARGETS) {
            if self.content(node)?.is_some_and(|content| mostly_in(lines, &content)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The ref of the stashes, if one is gone and the run has changed none of its files, as applying it would.
    fn dropped_stashes(&self) -> io::Result<Option<PathBuf>> {
        for change in &self.comparison.changes {
            let (Some(git), Some(old)) = (&change.git, change.old_file()) else {
                continue;
            };
            if git.inner != Path::new("logs/refs/stash") || !git.folder.join("HEAD").exists() {
                continue;
            }
            let kept = match change.new_file() {
                Some(new) => stashes_in(&self.blobs.read(&new.blob)?),
                None => HashSet::new(),
            };
            let repository = git.folder.parent().filter(|top| top.starts_with(self.root));
            for stash in &stashes_in(&self.blobs.read(&old.blob)?) - &kept {
                if !self.was_applied(repository.unwrap_or(self.root), &stash) {
                    return Ok(Some(git.folder.join("refs/stash")));
                }
            }
        }
        Ok(None)
    }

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

fn stashes_in(log: &[u8]) -> HashSet<String> {
    commits_in(log).into_iter().collect()
}

/// Whether `content` has over half of `lines`.
fn mostly_in(lines: &HashSet<&[u8]>, content: &[u8]) -> bool {
    lines.intersection(&lines_of(content)).count() * 2 > lines.len()
}

fn versions_in(git: &Git, commit: &str, suspects: &[Suspect]) -> HashMap<PathBuf, String> {
    if suspects.is_empty() {
        return HashMap::new();
    }
    let names: Option<Vec<&str>> = suspects.iter().map(|suspect| suspect.name.to_str()).collect();
    let names = names.filter(|names| names.len() <= MAX_NAMED_PATHS).unwrap_or_default();
    list_tree(git, commit, &names)
}

/// The objects of a commit's files: of all, or of those named. Empty if there is no such commit.
fn list_tree(git: &Git, commit: &str, names: &[&str]) -> HashMap<PathBuf, String> {
    let git = git.clone().with_variable("GIT_LITERAL_PATHSPECS", "1");
    let arguments = [&["ls-tree", "-r", "-z", commit, "--"], names].concat();
    let output = git.output_blocking(&arguments).unwrap_or_default();
    let mut objects = HashMap::new();
    for entry in output.split(|byte| *byte == 0) {
        let Some(tab) = memchr::memchr(b'\t', entry) else {
            continue;
        };
        let description = String::from_utf8_lossy(&entry[..tab]);
        let object = description.rsplit(' ').next().unwrap_or_default();
        objects.insert(OsStr::from_bytes(&entry[tab + 1..]).into(), object.to_owned());
    }
    objects
}

/// Computed here, since `git hash-object` would run the filters that the repository names.
fn object_id(content: &[u8], digits: usize) -> String {
    let header = format!("blob {}\0", content.len());
    if digits == SHA1_DIGITS {
        hex(&sha1::Sha1::new_with_prefix(header).chain_update(content).finalize())
    } else {
        hex(&sha2::Sha256::new_with_prefix(header).chain_update(content).finalize())
    }
}

fn with_unix_line_ends(content: &[u8]) -> Vec<u8> {
    let mut converted = Vec::with_capacity(content.len());
    for line in content.split_inclusive(|byte| *byte == b'\n') {
        match line.strip_suffix(b"\r\n") {
            Some(text) => converted.extend(text.iter().chain(b"\n")),
            None => converted.extend_from_slice(line),
        }
    }
    converted
}

fn lfs_pointer(content: &[u8]) -> String {
    let hash = hex(&sha2::Sha256::digest(content));
    let size = content.len();
    format!("version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize {size}\n")
}

/// Without their indentation, so that a formatter does not seem to replace them.
fn lines_of(content: &[u8]) -> HashSet<&[u8]> {
    let lines = content.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
    lines.filter(|line| !line.is_empty()).collect()
}
