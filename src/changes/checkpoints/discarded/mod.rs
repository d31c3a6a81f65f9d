//! Finds the uncommitted work that a run has thrown away. Every function blocks.

mod files;
mod lines;
mod objects;
mod refs;
mod staged;

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::blobs::{Blobs, Hash};
use super::compare::Comparison;
use super::record::Record;
use super::tree::Node;
use crate::os::git::Git;

/// A larger file is not read. It counts only if it is gone and git never had its path.
const MAX_COMPARED_BYTES: u64 = 16 << 20;
/// Each of these comparisons starts git.
const MAX_LINE_COMPARISONS: usize = 20;
const LEFTOVERS: [&str; 5] = ["log", "out", "tmp", "pid", "cache"];

/// Whether a file is named as those are that programs leave behind, and that are nobody's work.
pub fn is_leftover(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    LEFTOVERS.iter().any(|known| extension == *known)
}

/// What the session knows of its own work.
#[derive(Clone, Default)]
pub struct OwnWork {
    /// The patches of this run's calls of `edit`, whose caller names the text that goes. A very large edit has none.
    pub edited: HashMap<PathBuf, Vec<Option<Arc<str>>>>,
    /// The files that this run has called `edit` or `write` on.
    pub written: HashSet<PathBuf>,
    /// The files that earlier runs created, as they left them.
    pub created: Arc<HashMap<PathBuf, Hash>>,
}

impl OwnWork {
    /// What `created` is to be after a run that has made these changes.
    pub fn created_after(&self, comparison: &Comparison) -> HashMap<PathBuf, Hash> {
        let mut created = HashMap::clone(&self.created);
        for change in comparison.files() {
            let old = change.old_file().map(|node| node.blob.hash);
            if let Some(new) = change.new_file()
                && old == self.created.get(&change.path).copied()
            {
                created.insert(change.path.clone(), new.blob.hash);
            }
        }
        created
    }
}

pub struct Search<'a> {
    pub blobs: &'a Blobs,
    pub git: &'a Git,
    pub root: &'a Path,
    pub checkpoint: &'a Record,
    /// From the checkpoint to now.
    pub comparison: &'a Comparison,
    pub own_work: &'a OwnWork,
}

impl Search<'_> {
    /// The discarded repositories, stashes, branches and files.
    pub fn everything(&self) -> io::Result<Vec<PathBuf>> {
        let mut discarded = self.removed_repositories()?;
        if discarded.is_empty() {
            discarded.extend(self.lost_branches()?);
        }
        discarded.extend(self.dropped_stashes()?);
        discarded.extend(self.files(|_| true)?);
        for path in self.lost_staged_versions()? {
            if !discarded.contains(&path) {
                discarded.push(path);
            }
        }
        Ok(discarded)
    }

    /// `None` for a file that is too large to compare.
    fn content(&self, node: Node) -> io::Result<Option<Vec<u8>>> {
        if node.blob.size > MAX_COMPARED_BYTES {
            return Ok(None);
        }
        self.blobs.read(&node.blob).map(Some)
    }

    /// The top of the working tree that a git folder belongs to. `None` if that is not the workspace or in it.
    fn working_tree(&self, git_folder: &Path) -> Option<PathBuf> {
        let is_inside = git_folder.starts_with(self.root);
        if is_inside && git_folder.ends_with(".git") {
            return git_folder.parent().map(Path::to_owned);
        }
        // A submodule's git folder names its working tree. For any other, git answers with the folder that it runs in.
        let git = self.git.clone().with_variable("GIT_DIR", git_folder);
        let top = path_from(&git, "--show-toplevel")?;
        let is_guess = is_inside && top == self.root;
        (top.starts_with(self.root) && !is_guess).then_some(top)
    }
}

/// The path that an option of `git rev-parse` gives.
fn path_from(git: &Git, option: &str) -> Option<PathBuf> {
    let output = git.output_blocking(&["rev-parse", option]).ok()?;
    Some(OsStr::from_bytes(output.trim_ascii_end()).into())
}
