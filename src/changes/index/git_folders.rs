//! Knows in which of git's own folders nothing has happened, so that a checkpoint need not read them.
//!
//! The index does not list these folders. Whoever reads one asks for it to be watched from then on.
//! Paths are relative to the root, or absolute if they lie outside it.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::watcher::Watcher;

#[derive(Default)]
pub struct GitFolders {
    /// For each watched folder, the last version of the index in which anything at or under it may have changed.
    changed_in: BTreeMap<PathBuf, u64>,
    /// Whether one could not be watched. Then none is, since its changes would be those of its parents too.
    has_failed: bool,
}

impl GitFolders {
    pub fn is_unchanged_since(&self, folder: &Path, version: u64) -> bool {
        self.changed_in.get(folder).is_some_and(|changed| *changed <= version)
    }

    /// The folders have been read in `version` of the index.
    pub fn watch(&mut self, watcher: &mut Watcher, folders: &[&Path], version: u64) {
        if !self.has_failed && self.try_watch(watcher, folders, version).is_err() {
            self.has_failed = true;
            self.forget_all(watcher);
        }
    }

    fn try_watch(&mut self, watcher: &mut Watcher, folders: &[&Path], version: u64) -> io::Result<()> {
        for folder in folders {
            if !self.changed_in.contains_key(*folder) {
                watcher.watch(folder)?;
                // It may have changed after it was read and before it had a watch, so it has to be read once more.
                self.changed_in.insert(folder.to_path_buf(), version + 1);
                self.mark_parents(folder, version + 1);
            }
        }
        Ok(())
    }

    /// For every path that the watcher reports. A folder there or under it may be another one now.
    pub fn note_event(&mut self, watcher: &mut Watcher, path: &Path, version: u64) {
        // Whatever is under a path sorts directly after it.
        while let Some((folder, _)) = self.changed_in.range(path.to_owned()..).next()
            && folder.starts_with(path)
        {
            let folder = folder.clone();
            watcher.unwatch(&folder);
            self.changed_in.remove(&folder);
        }
        self.mark_parents(path, version);
    }

    /// For when events may have been lost.
    pub fn forget_all(&mut self, watcher: &mut Watcher) {
        for folder in std::mem::take(&mut self.changed_in).keys() {
            watcher.unwatch(folder);
        }
    }

    fn mark_parents(&mut self, path: &Path, version: u64) {
        for folder in path.ancestors().skip(1) {
            if let Some(changed) = self.changed_in.get_mut(folder) {
                *changed = version;
            }
        }
    }
}
