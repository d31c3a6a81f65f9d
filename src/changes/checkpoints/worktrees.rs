//! Linked worktrees inside the workspace. Their files go back with a rewind, so git's records of them must too.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::blobs::Blobs;
use super::compare::Change;
use super::tree::Snapshot;
use crate::config::files;

/// The folders under `.git/worktrees` that have changed, and whose worktree is in one of the snapshots.
pub fn recorded_with_their_files(
    blobs: &Blobs,
    root: &Path,
    snapshots: [&Snapshot; 2],
    changes: &[Change],
) -> BTreeSet<PathBuf> {
    let in_git = changes.iter().filter_map(|change| change.git.as_ref());
    let mut folders: BTreeSet<PathBuf> = in_git.filter_map(|git| git.worktree_folder()).collect();
    folders.retain(|folder| {
        // A worktree that was deleted by hand has its `.git` in one snapshot, and is named only in the other.
        let mut dot_gits = snapshots
            .iter()
            .filter_map(|snapshot| dot_git_of(blobs, root, snapshot, folder));
        dot_gits.any(|path| {
            path.starts_with(root)
                && snapshots
                    .iter()
                    .any(|snapshot| snapshot.find(blobs, root, &path).is_some())
        })
    });
    folders
}

/// The `.git` file of the worktree that `folder` belongs to.
fn dot_git_of(blobs: &Blobs, root: &Path, snapshot: &Snapshot, folder: &Path) -> Option<PathBuf> {
    let pointer = snapshot.find(blobs, root, &folder.join("gitdir"))?;
    let path = blobs.read(&pointer.blob).ok()?;
    Some(files::real_path(&folder.join(OsStr::from_bytes(path.trim_ascii_end()))))
}
