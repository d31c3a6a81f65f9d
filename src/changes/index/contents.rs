//! The index as a listing of folders, for a reader that walks the project itself. Paths are absolute.

use std::ffi::OsStr;
use std::path::Path;

use super::git_folders::GitFolders;
use super::tree::{Entry, Tree};

#[derive(Clone, Copy)]
pub struct Contents<'a> {
    pub(super) root: &'a Path,
    pub(super) tree: &'a Tree,
    pub(super) git_folders: &'a GitFolders,
}

impl<'a> Contents<'a> {
    fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(self.root).unwrap_or(path)
    }

    pub fn entries_in(&self, folder: &Path) -> impl Iterator<Item = (&'a OsStr, Entry)> + use<'a> {
        self.tree.entries_in(self.relative(folder))
    }

    pub fn file_sizes(&self) -> impl Iterator<Item = u64> {
        self.tree.files().map(|state| state.size)
    }

    pub fn version(&self) -> u64 {
        self.tree.version()
    }

    /// False only if one of git's own folders is watched, and nothing has happened to it or under it.
    pub fn has_git_folder_changed_since(&self, folder: &Path, version: u64) -> bool {
        !self.git_folders.is_unchanged_since(self.relative(folder), version)
    }

    /// False only if nothing has happened to the folder or under it, not even to an ignored file or to a mode.
    pub fn has_changed_since(&self, folder: &Path, version: u64) -> bool {
        self.tree.is_touched_after(self.relative(folder), version)
    }
}
