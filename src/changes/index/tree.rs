//! The files of a project as they were last seen, and how they were at earlier moments. No I/O.
//!
//! Paths are relative to the root, whose own path is empty.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use crate::changes::file_state::FileState;
use crate::changes::lock;
use crate::protocol::now_ms;

#[derive(Clone, Copy)]
pub enum Entry {
    File(FileState),
    Folder,
    /// A file or a folder that is there, but is not looked at.
    Ignored,
}

/// The tree at one moment. It holds only the entries that have been replaced since, so it costs nothing to take.
#[derive(Clone)]
pub struct Baseline {
    pub taken_at_ms: i64,
    pub(super) replaced: Arc<Mutex<Replaced>>,
}

/// `None` stands for a path at which there was nothing.
pub(super) type Replaced = HashMap<PathBuf, Option<Entry>>;

#[derive(Default)]
pub struct Tree {
    folders: HashMap<PathBuf, HashMap<Box<OsStr>, Entry>>,
    file_count: usize,
    hard_linked: HashSet<PathBuf>,
    baselines: Vec<Weak<Mutex<Replaced>>>,
    version: u64,
    /// For each folder, the last version in which anything at or under it was looked at.
    touched: HashMap<PathBuf, u64>,
}

impl Tree {
    pub fn file_count(&self) -> usize {
        self.file_count
    }

    pub fn folder_count(&self) -> usize {
        self.folders.len()
    }

    pub fn has_folder(&self, path: &Path) -> bool {
        path.as_os_str().is_empty() || self.folders.contains_key(path)
    }

    pub fn entry(&self, path: &Path) -> Option<Entry> {
        let folder = self.folders.get(path.parent()?)?;
        folder.get(path.file_name()?).copied()
    }

    pub fn file(&self, path: &Path) -> Option<FileState> {
        match self.entry(path)? {
            Entry::File(state) => Some(state),
            Entry::Folder | Entry::Ignored => None,
        }
    }

    pub fn names_in(&self, folder: &Path) -> impl Iterator<Item = &OsStr> {
        let entries = self.folders.get(folder).into_iter().flatten();
        entries.map(|(name, _)| &**name)
    }

    pub fn entries_in<'a>(&'a self, folder: &Path) -> impl Iterator<Item = (&'a OsStr, Entry)> + use<'a> {
        let entries = self.folders.get(folder).into_iter().flatten();
        entries.map(|(name, entry)| (&**name, *entry))
    }

    pub fn files(&self) -> impl Iterator<Item = &FileState> {
        let entries = self.folders.values().flat_map(HashMap::values);
        entries.filter_map(|entry| match entry {
            Entry::File(state) => Some(state),
            Entry::Folder | Entry::Ignored => None,
        })
    }

    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn begin_version(&mut self) {
        self.version += 1;
    }

    /// Notes that `folder` or an entry of it may have changed.
    pub fn touch(&mut self, folder: &Path) {
        for folder in folder.ancestors() {
            if self.touched.insert(folder.to_owned(), self.version) == Some(self.version) {
                return;
            }
        }
    }

    pub fn is_touched_after(&self, folder: &Path, version: u64) -> bool {
        self.touched.get(folder).is_none_or(|touched| *touched > version)
    }

    /// The files that have another name, here or anywhere else.
    pub fn hard_linked(&self) -> &HashSet<PathBuf> {
        &self.hard_linked
    }

    pub fn files_changed_since(&self, since_ms: i64) -> Vec<PathBuf> {
        let mut changed = Vec::new();
        for (folder, entries) in &self.folders {
            for (name, entry) in entries {
                if let Entry::File(state) = entry
                    && state.changed_at_ms() >= since_ms
                {
                    changed.push(folder.join(&**name));
                }
            }
        }
        changed
    }

    pub fn take_baseline(&mut self) -> Baseline {
        let replaced = Arc::default();
        self.baselines.retain(|baseline| baseline.strong_count() > 0);
        self.baselines.push(Arc::downgrade(&replaced));
        Baseline {
            taken_at_ms: now_ms(),
            replaced,
        }
    }

    pub fn set_hash(&mut self, path: &Path, hash: Option<NonZeroU64>) {
        if let (Some(parent), Some(name)) = (path.parent(), path.file_name())
            && let Some(folder) = self.folders.get_mut(parent)
            && let Some(Entry::File(state)) = folder.get_mut(name)
        {
            state.hash = hash;
        }
    }

    /// Replaces what is at `path`, with everything under it. Returns the folders that are gone.
    pub fn replace(&mut self, path: &Path, entry: Option<Entry>) -> Vec<PathBuf> {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return Vec::new();
        };
        let folder = self.folders.entry(parent.to_owned()).or_default();
        let old = match entry {
            Some(entry) => folder.insert(name.into(), entry),
            None => folder.remove(name),
        };
        self.retire(path, old);
        let removed_folders = match old {
            Some(Entry::Folder) => self.remove_contents(path),
            _ => Vec::new(),
        };
        match entry {
            Some(Entry::File(state)) => {
                self.file_count += 1;
                if state.has_hard_links {
                    self.hard_linked.insert(path.to_owned());
                }
            }
            Some(Entry::Folder) => {
                self.folders.insert(path.to_owned(), HashMap::new());
            }
            Some(Entry::Ignored) | None => {}
        }
        removed_folders
    }

    fn remove_contents(&mut self, path: &Path) -> Vec<PathBuf> {
        let mut removed_folders = Vec::new();
        let mut pending = vec![path.to_owned()];
        while let Some(folder) = pending.pop() {
            let Some(entries) = self.folders.remove(&folder) else {
                continue;
            };
            for (name, entry) in entries {
                let child = folder.join(&*name);
                self.retire(&child, Some(entry));
                if matches!(entry, Entry::Folder) {
                    pending.push(child);
                }
            }
            self.touched.remove(&folder);
            removed_folders.push(folder);
        }
        removed_folders
    }

    /// Hands an entry that has left the tree to each baseline that has no earlier one for its path.
    fn retire(&mut self, path: &Path, old: Option<Entry>) {
        for baseline in self.baselines.iter().filter_map(Weak::upgrade) {
            lock(&baseline).entry(path.to_owned()).or_insert(old);
        }
        if let Some(Entry::File(state)) = old {
            self.file_count -= 1;
            if state.has_hard_links {
                self.hard_linked.remove(path);
            }
        }
    }
}
