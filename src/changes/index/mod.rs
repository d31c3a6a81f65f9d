//! The files of one project, kept up to date for all the sessions that work in it.
//!
//! The methods of [`Index`] block, so they are for threads other than the shared one. Their paths are absolute.

mod contents;
mod env_files;
mod git_folders;
mod hash_queue;
mod ignore_rules;
mod listing;
mod outer_rules;
mod scanner;
mod shared;
mod tree;
#[cfg_attr(not(target_os = "linux"), path = "no_watcher.rs")]
mod watcher;

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, TryLockError};
use std::time::Duration;

pub use contents::Contents;
use env_files::EnvFiles;
pub use env_files::{SeenEnvFiles, is_env_file};
pub use scanner::MAX_FILES;
use scanner::Scanner;
pub use shared::{PREPARE_DELAY, SharedIndex};
use tree::Replaced;
pub use tree::{Baseline, Entry};

use super::file_state::{FileState, differs};
use super::lock;

/// The kernel's clock for file times lags the real one by up to this much.
const FILE_CLOCK_LAG_MS: i64 = 10;
const FIRST_SCAN_POLL: Duration = Duration::from_millis(1);

/// What the caller knows of the time since its last look.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Staleness {
    /// It has run nothing that writes, so a scan is not worth its cost.
    Fresh,
    #[default]
    Stale,
    /// It has run something whose writes may have caused no events.
    NeedsScan,
}

pub struct Index {
    root: PathBuf,
    /// `None` once the project has proved too large. Finding that out again would take as long each time.
    scanner: Mutex<Option<Scanner>>,
    env_files: Arc<EnvFiles>,
}

impl Index {
    /// Does ahead of time the work that the next look would have to do.
    pub fn prepare(&self) {
        let is_useful = |scanner: &Scanner| scanner.is_watching() || !scanner.has_scanned();
        if lock(&self.scanner).as_ref().is_some_and(is_useful) {
            self.look(Staleness::Stale, |_| ());
        }
    }

    /// Whether each look has to scan a large project.
    pub fn is_costly_to_refresh(&self) -> bool {
        lock(&self.scanner).as_ref().is_some_and(Scanner::is_costly_to_refresh)
    }

    /// Brings the index up to date, and lets `read` see it. `None` if the project is too large.
    pub fn look<T>(&self, staleness: Staleness, read: impl FnOnce(&mut View) -> T) -> Option<T> {
        let mut guard = lock(&self.scanner);
        if staleness != Staleness::Fresh || guard.as_ref()?.is_watching() {
            self.refresh(&mut guard, staleness);
        }
        Some(read(&mut View {
            root: &self.root,
            scanner: guard.as_mut()?,
        }))
    }

    fn refresh(&self, slot: &mut Option<Scanner>, staleness: Staleness) {
        if let Some(scanner) = slot
            && scanner.refresh(staleness == Staleness::NeedsScan).is_err()
        {
            *slot = None;
        }
        self.env_files.mark_complete();
    }

    /// How a file was when `baseline` was taken.
    pub fn state_at(&self, baseline: &Baseline, path: &Path) -> Option<FileState> {
        let path = path.strip_prefix(&self.root).ok()?;
        let scanner = lock(&self.scanner);
        match lock(&baseline.replaced).get(path) {
            Some(Some(Entry::File(state))) => Some(*state),
            Some(_) => None,
            None => scanner.as_ref()?.tree.file(path),
        }
    }
}

/// What those outside this folder may ask of an index.
pub struct EnvFileFinder(pub(super) Arc<Index>);

impl EnvFileFinder {
    /// The folders with a `.env` file or the like that is new or changed since the last call with `seen`.
    ///
    /// It waits for the first scan, but not for a checkpoint, which can hold the index for a long time.
    pub fn folders_with_unseen_env_files(&self, seen: &mut SeenEnvFiles) -> BTreeSet<PathBuf> {
        let index = &self.0;
        loop {
            match index.scanner.try_lock() {
                Ok(mut slot) if !slot.as_ref().is_some_and(Scanner::is_costly_to_refresh) => {
                    index.refresh(&mut slot, Staleness::Stale);
                    break;
                }
                Err(TryLockError::WouldBlock) if !index.env_files.is_complete() => std::thread::sleep(FIRST_SCAN_POLL),
                _ => break,
            }
        }
        let files = index.env_files.take_unseen(seen);
        let folders = files.iter().filter_map(|file| file.parent());
        folders.map(|folder| index.root.join(folder)).collect()
    }
}

/// An index that has just been brought up to date.
pub struct View<'a> {
    root: &'a Path,
    scanner: &'a mut Scanner,
}

impl View<'_> {
    pub fn contents(&self) -> Contents<'_> {
        Contents {
            root: self.root,
            tree: &self.scanner.tree,
            git_folders: &self.scanner.git_folders,
        }
    }

    /// Asks for events in some of git's folders, which have just been read and have `entry_count` entries.
    pub fn watch_git_folders(&mut self, folders: &[PathBuf], entry_count: usize) {
        let mut relative = Vec::new();
        for folder in folders {
            // A bare repository can hold its own worktrees, and a folder can have only one watch.
            if self.root.starts_with(folder) {
                return;
            }
            relative.push(folder.strip_prefix(self.root).unwrap_or(folder));
        }
        self.scanner.watch_git_folders(&relative, entry_count);
    }

    pub fn take_baseline(&mut self) -> Baseline {
        self.scanner.tree.take_baseline()
    }

    pub fn changes_since(&self, baseline: &Baseline) -> Vec<PathBuf> {
        let replaced = lock(&baseline.replaced);
        let mut changed = Vec::new();
        for (path, before) in replaced.iter() {
            let absolute = self.root.join(path);
            let now = self.scanner.tree.file(path);
            let has_changed = match (before, now) {
                (Some(Entry::File(before)), _) => {
                    // A file that has left the tree may only have become ignored.
                    let now = now.or_else(|| state_without_links(&absolute));
                    differs(&absolute, Some(*before), now)
                }
                // Likewise a file that is new to the tree may only have stopped being ignored.
                (_, Some(now)) if was_ignored(&replaced, path) => {
                    now.changed_at_ms() >= baseline.taken_at_ms - FILE_CLOCK_LAG_MS
                }
                (_, now) => now.is_some(),
            };
            if has_changed {
                changed.push(absolute);
            }
        }
        changed
    }

    /// For work that nobody watched. A deletion shows only if git knew the file and its folder changed in that time.
    pub fn changes_by_time(&self, since_ms: i64) -> Vec<PathBuf> {
        let mut changed = Vec::new();
        for path in self.scanner.tree.files_changed_since(since_ms) {
            changed.push(self.root.join(path));
        }
        for path in self.scanner.rules.deleted_files() {
            let path = self.root.join(path);
            if let Some(folder) = path.ancestors().find_map(|folder| folder.metadata().ok())
                && folder.ctime() * 1000 + folder.ctime_nsec() / 1_000_000 >= since_ms
            {
                changed.push(path);
            }
        }
        changed
    }
}

fn was_ignored(replaced: &Replaced, path: &Path) -> bool {
    path.ancestors()
        .any(|path| matches!(replaced.get(path), Some(Some(Entry::Ignored))))
}

/// `None` also if the file is reached only through a folder that has been replaced by a symbolic link.
fn state_without_links(path: &Path) -> Option<FileState> {
    let state = FileState::at(path)?;
    let folder = path.parent()?;
    (folder.canonicalize().ok()? == folder).then_some(state)
}
