//! The refs that a rewind must not move: those of other worktrees and of tickets, and those that no run changed.
//!
//! git packs many refs in one file, so they cannot be left out by path. They are read before, and set again after.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::blobs::Blobs;
use super::compare::{Change, Comparison};
use super::restore::Problem;
use super::tree::Node;
use crate::os::git::Git;

const TICKET_PREFIXES: [&str; 2] = ["refs/rang/", "refs/heads/rang-"];

pub struct KeptRefs {
    /// From a ref's name to its object.
    objects: BTreeMap<String, String>,
    /// The git folder that holds the refs.
    folder: PathBuf,
}

struct Ref {
    name: String,
    object: String,
    worktree: String,
}

/// Without symbolic refs. Empty if there is no repository that git can read.
fn list(git: &Git) -> Vec<Ref> {
    let format = "--format=%(if)%(symref)%(then)%(else)%(refname) %(objectname) %(worktreepath)%(end)";
    let output = git.output_blocking(&["for-each-ref", format]).unwrap_or_default();
    let mut refs = Vec::new();
    for line in String::from_utf8_lossy(&output).lines() {
        if let [name, object, worktree] = line.splitn(3, ' ').collect::<Vec<_>>()[..] {
            refs.push(Ref {
                name: name.into(),
                object: object.into(),
                worktree: worktree.into(),
            });
        }
    }
    refs
}

/// The ref whose own file has changed.
pub fn ref_name(change: &Change) -> Option<&str> {
    let inner = &change.git.as_ref()?.inner;
    let is_file = change.old_file().is_some() || change.new_file().is_some();
    inner.to_str().filter(|name| is_file && name.starts_with("refs/"))
}

fn text_of(blobs: &Blobs, node: Option<Node>) -> Option<String> {
    match node {
        Some(node) => String::from_utf8(blobs.read(&node.blob).ok()?).ok(),
        None => Some(String::new()),
    }
}

/// The refs that `changes` touch in the git folder `folder`. `None` if that could be any of them.
fn touched_refs(blobs: &Blobs, folder: &Path, changes: &[Change]) -> Option<HashSet<String>> {
    let mut names = HashSet::new();
    for change in changes {
        let Ok(inner) = change.path.strip_prefix(folder) else {
            continue;
        };
        if inner.as_os_str().is_empty() || inner.starts_with("reftable") {
            return None;
        }
        let name = inner.strip_prefix("logs").unwrap_or(inner);
        names.extend(name.to_str().map(String::from));
        if inner == Path::new("packed-refs") {
            let old = text_of(blobs, change.old_file())?;
            let new = text_of(blobs, change.new_file())?;
            let old_lines: HashSet<&str> = old.lines().collect();
            let new_lines: HashSet<&str> = new.lines().collect();
            for line in old_lines.symmetric_difference(&new_lines) {
                names.extend(line.split(' ').nth(1).map(String::from));
            }
        }
    }
    Some(names)
}

fn git_path(git: &Git, option: &str) -> PathBuf {
    let output = git.output_blocking(&["rev-parse", "--path-format=absolute", option]);
    OsStr::from_bytes(output.unwrap_or_default().trim_ascii_end()).into()
}

/// The branch that is checked out once `comparison` has been taken back.
fn branch_afterwards(git: &Git, blobs: &Blobs, comparison: &Comparison) -> Option<String> {
    let head = git_path(git, "--git-dir").join("HEAD");
    let text = match comparison.changes.iter().find(|change| change.path == head) {
        Some(change) => text_of(blobs, change.old_file())?,
        None => String::from_utf8(git.output_blocking(&["symbolic-ref", "-q", "HEAD"]).ok()?).ok()?,
    };
    Some(text.trim_start_matches("ref: ").trim_end().to_owned())
}

impl KeptRefs {
    /// `by_runs` has what the runs changed that are being taken back, if that is known.
    pub fn read(git: &Git, root: &Path, blobs: &Blobs, comparison: &Comparison, by_runs: Option<Vec<Change>>) -> Self {
        let folder = git_path(git, "--git-common-dir");
        let mut objects = BTreeMap::new();
        // The rewind removes a repository that is newer than the checkpoint.
        if comparison.changes.iter().any(|change| change.path == folder) {
            return Self { objects, folder };
        }
        let touched = by_runs.and_then(|changes| touched_refs(blobs, &folder, &changes));
        // This branch has to match the files, whoever moved it.
        let own_branch = branch_afterwards(git, blobs, comparison);
        for found in list(git) {
            let is_elsewhere = !found.worktree.is_empty() && !Path::new(&found.worktree).starts_with(root);
            let is_ticket = TICKET_PREFIXES.iter().any(|prefix| found.name.starts_with(prefix));
            let is_untouched = touched.as_ref().is_some_and(|names| !names.contains(&found.name));
            let is_own = own_branch.as_ref() == Some(&found.name);
            if !is_own && (is_elsewhere || is_ticket || is_untouched) {
                objects.insert(found.name, found.object);
            }
        }
        Self { objects, folder }
    }

    /// Whether it is the file or the log of a ref that stays. The log of `refs/stash` is the list of stashes.
    pub fn keeps_file(&self, change: &Change) -> bool {
        let Ok(inner) = change.path.strip_prefix(&self.folder) else {
            return false;
        };
        let name = inner.strip_prefix("logs").unwrap_or(inner);
        // An older ref may need the name for a folder.
        let makes_way = change.old.is_some() && change.old_file().is_none();
        !makes_way && name.to_str().is_some_and(|name| self.objects.contains_key(name))
    }

    pub fn put_back(mut self, git: &Git) -> Vec<Problem> {
        if self.objects.is_empty() {
            return Vec::new();
        }
        for found in list(git) {
            if self.objects.get(&found.name) == Some(&found.object) {
                self.objects.remove(&found.name);
            }
        }
        let mut problems = Vec::new();
        for (name, object) in &self.objects {
            if let Err(error) = git.output_blocking(&["update-ref", name, object]) {
                problems.push(Problem {
                    path: name.into(),
                    error: io::Error::other(error),
                });
            }
        }
        problems
    }
}
