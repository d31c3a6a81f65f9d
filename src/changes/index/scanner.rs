//! Brings the tree up to date with the disk: from a watcher's events where there are any, and by a scan otherwise.
//!
//! An event only says where to look. What has changed is always found by comparing the disk with the tree.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::env_files::EnvFiles;
use super::git_folders::GitFolders;
use super::hash_queue::HashQueue;
use super::ignore_rules::{IgnoreRules, affects_rules};
use super::listing::{Listing, OnDisk, list_folders};
use super::tree::{Entry, Tree};
use super::watcher::Watcher;
use crate::changes::file_state::hash_content;
use crate::config::Environment;
use crate::os::git::Git;

/// A project with more files than this that are not ignored, or more folders, is not followed.
pub const MAX_FILES: usize = 200_000;
/// Up to this many entries a scan takes about a millisecond. It also sees the few changes that cause no event, and
/// uses none of the user's inotify instances, of which there are often only 128.
const MAX_UNWATCHED_ENTRIES: usize = 500;
/// A project whose git folders have more entries than this is watched, however small it is otherwise.
const MAX_UNWATCHED_GIT_ENTRIES: usize = 200;
/// A scan reads this many folders at a time.
const FOLDERS_PER_BATCH: usize = 256;

/// The project is too large, or nobody needs it any more.
pub struct GaveUp;

enum Mode {
    /// The project is small enough to scan each time.
    Small,
    Watched(Watcher),
    /// The system or the file system gives no events, or a limit on watches has been reached.
    Unwatchable,
}

#[derive(PartialEq)]
struct FolderId {
    device: u64,
    inode: u64,
}

pub struct Scanner {
    pub tree: Tree,
    pub rules: IgnoreRules,
    pub git_folders: GitFolders,
    env_files: Arc<EnvFiles>,
    root: PathBuf,
    /// No event tells that a folder further up was moved, or that a missing root is back.
    root_id: Option<FolderId>,
    mode: Mode,
    /// Whether the watcher is newer than the last scan, and so lacks the project's folders.
    lacks_watches: bool,
    to_hash: HashQueue,
    /// Whether the current refresh has found that a file got another name.
    found_hard_link: bool,
    stop: CancellationToken,
}

impl Scanner {
    pub fn new(root: &Path, env: &Environment, env_files: Arc<EnvFiles>, stop: CancellationToken) -> Self {
        Self {
            tree: Tree::default(),
            rules: IgnoreRules::new(root, env, Git::new(&env.vars, root, &stop)),
            git_folders: GitFolders::default(),
            env_files,
            root: root.to_owned(),
            root_id: None,
            mode: Mode::Small,
            lacks_watches: false,
            to_hash: HashQueue::default(),
            found_hard_link: false,
            stop,
        }
    }

    pub fn is_watching(&self) -> bool {
        matches!(self.mode, Mode::Watched(_))
    }

    pub fn has_scanned(&self) -> bool {
        self.root_id.is_some()
    }

    /// Whether a refresh would have to scan a large project again.
    pub fn is_costly_to_refresh(&self) -> bool {
        matches!(self.mode, Mode::Unwatchable)
    }

    /// Follows some of git's folders from now on, if that is cheaper than reading their `entry_count` entries each time.
    pub fn watch_git_folders(&mut self, folders: &[&Path], entry_count: usize) {
        if entry_count > MAX_UNWATCHED_GIT_ENTRIES && matches!(self.mode, Mode::Small) {
            self.start_watching();
            self.lacks_watches = true;
        }
        if let Mode::Watched(watcher) = &mut self.mode {
            self.git_folders.watch(watcher, folders, self.tree.version());
        }
    }

    /// Afterwards the tree shows every change that was made before this call.
    pub fn refresh(&mut self, scan_all: bool) -> Result<(), GaveUp> {
        self.tree.begin_version();
        let mut paths = self.paths_to_update();
        if scan_all {
            paths.insert(PathBuf::new());
        }
        let covers_everything = paths.contains(Path::new(""));
        self.found_hard_link = false;
        self.update_paths(paths)?;
        // The file's other names have had no event, and only a scan can find them.
        if self.found_hard_link && !covers_everything {
            self.update_paths(everything())?;
        }
        let paths = self.paths_with_changed_tracking();
        self.update_paths(paths)?;

        for path in self.to_hash.take() {
            if self.tree.file(&path).is_some() {
                self.tree.set_hash(&path, hash_content(&self.root.join(&path)));
            }
        }
        Ok(())
    }

    /// The paths at which the tree may be out of date. A folder stands for everything under it.
    fn paths_to_update(&mut self) -> BTreeSet<PathBuf> {
        let outer_rules_changed = self.rules.check_outer_files();
        let root_id = self.root.metadata().ok().map(|metadata| FolderId {
            device: metadata.dev(),
            inode: metadata.ino(),
        });
        let root_was_replaced = root_id != self.root_id;
        self.root_id = root_id;

        let Mode::Watched(watcher) = &mut self.mode else {
            return everything();
        };
        let events = match watcher.take_changed_paths() {
            Ok(events) => events,
            Err(error) => {
                self.stop_watching(&error);
                return everything();
            }
        };
        let events_were_lost = events.contains(Path::new(""));
        if root_was_replaced || events_were_lost {
            self.git_folders.forget_all(watcher);
        }
        for path in &events {
            self.git_folders.note_event(watcher, path, self.tree.version());
        }
        let lacked_watches = std::mem::take(&mut self.lacks_watches);
        if outer_rules_changed || root_was_replaced || lacked_watches {
            return everything();
        }
        // A write through a file's other name is reported only to that name's folder.
        let mut paths: BTreeSet<PathBuf> = self.tree.hard_linked().iter().cloned().collect();
        for path in events {
            match path.parent() {
                Some(folder) if affects_rules(&path) => paths.insert(folder.to_owned()),
                _ => paths.insert(path),
            };
        }
        paths
    }

    /// The ignored paths that have begun or ceased to count because of what git tracks.
    fn paths_with_changed_tracking(&mut self) -> BTreeSet<PathBuf> {
        let mut paths = BTreeSet::new();
        for file in self.rules.update_tracked_files() {
            // An ignored folder counts for as long as it holds a tracked file.
            for folder in file.ancestors().skip(1) {
                let counts = !self.rules.is_ignored(folder, true);
                if counts != self.tree.has_folder(folder) {
                    paths.insert(folder.to_owned());
                }
            }
            paths.insert(file);
        }
        if !paths.is_empty() {
            // Some of those folders may not exist yet, and their rules must be read when they do.
            self.rules.clear_cache();
        }
        paths
    }

    fn update_paths(&mut self, paths: BTreeSet<PathBuf>) -> Result<(), GaveUp> {
        let rules_may_differ = paths.iter().any(|path| self.tree.has_folder(path));
        if rules_may_differ {
            self.rules.clear_cache();
        }
        let mut folders = Vec::new();
        let mut previous: Option<PathBuf> = None;
        for path in paths {
            // Whatever is under a path sorts directly after it, and is covered by it.
            if previous.as_ref().is_some_and(|previous| path.starts_with(previous)) {
                continue;
            }
            if let Some(parent) = path.parent().filter(|parent| self.tree.has_folder(parent)) {
                self.tree.touch(parent);
                self.update_entry(&path, OnDisk::at(&self.root.join(&path)));
            }
            if self.tree.has_folder(&path) {
                folders.push(path.clone());
            }
            previous = Some(path);
        }
        self.scan(folders)?;
        if rules_may_differ {
            // After a scan the cache holds an entry for every folder, and most will not be needed again.
            self.rules.clear_cache();
        }
        Ok(())
    }

    /// Updates everything under these folders.
    fn scan(&mut self, mut pending: Vec<PathBuf>) -> Result<(), GaveUp> {
        let mut entries_seen = 0;
        loop {
            if self.stop.is_cancelled() || self.tree.file_count().max(self.tree.folder_count()) > MAX_FILES {
                return Err(GaveUp);
            }
            if pending.is_empty() {
                return Ok(());
            }
            let batch = pending.split_off(pending.len().saturating_sub(FOLDERS_PER_BATCH));
            // The watch comes first, so that each file is either in the listing or causes an event.
            for folder in &batch {
                self.watch(folder);
            }
            let listings = list_folders(&self.root, &batch);
            entries_seen += listings.iter().map(|listing| listing.entries.len()).sum::<usize>();
            if entries_seen > MAX_UNWATCHED_ENTRIES && matches!(self.mode, Mode::Small) {
                self.start_watching();
                // The folders so far were read without a watch.
                pending = vec![PathBuf::new()];
                continue;
            }
            for listing in listings {
                pending.extend(self.update_folder(listing));
            }
        }
    }

    /// Returns the subfolders that are not ignored.
    fn update_folder(&mut self, listing: Listing) -> Vec<PathBuf> {
        let Listing { folder, entries } = listing;
        self.tree.touch(&folder);
        let is_listed = |name: &OsStr| {
            entries
                .binary_search_by(|(listed, _)| listed.as_os_str().cmp(name))
                .is_ok()
        };
        let missing = self.tree.names_in(&folder).filter(|name| !is_listed(name));
        let missing: Vec<PathBuf> = missing.map(|name| folder.join(name)).collect();
        for path in missing {
            self.update_entry(&path, None);
        }

        let mut subfolders = Vec::new();
        for (name, found) in entries {
            let path = folder.join(name);
            self.update_entry(&path, Some(found));
            if matches!(found, OnDisk::Folder) && self.tree.has_folder(&path) {
                subfolders.push(path);
            }
        }
        subfolders
    }

    /// Records what is at `path` now. It does not look into a folder.
    fn update_entry(&mut self, path: &Path, found: Option<OnDisk>) {
        self.env_files.note(path, found);
        let new = match found {
            None => None,
            Some(found) if self.rules.is_ignored(path, matches!(found, OnDisk::Folder)) => Some(Entry::Ignored),
            Some(OnDisk::Folder) => Some(Entry::Folder),
            Some(OnDisk::File(state)) => Some(Entry::File(state)),
        };
        let old = self.tree.entry(path);
        let looks_the_same = match (old, new) {
            (None, None) => true,
            (Some(Entry::File(old)), Some(Entry::File(new))) => old.has_same_metadata(&new),
            (Some(Entry::Folder), Some(Entry::Folder)) => true,
            (Some(Entry::Ignored), Some(Entry::Ignored)) => true,
            _ => false,
        };
        let may_hide_a_write = matches!(old, Some(Entry::File(old)) if old.was_recent && old.hash.is_some());
        if looks_the_same && !may_hide_a_write {
            return;
        }
        if !looks_the_same && affects_rules(path) {
            self.rules.note_change(path);
        }
        if let Some(OnDisk::File(state)) = found {
            self.found_hard_link |= state.has_hard_links && !self.tree.hard_linked().contains(path);
        }
        if let Some(Entry::File(state)) = &new {
            self.to_hash.offer(path, state);
        }
        for folder in self.tree.replace(path, new) {
            if let Mode::Watched(watcher) = &mut self.mode {
                watcher.unwatch(&folder);
            }
        }
    }

    fn watch(&mut self, folder: &Path) {
        if let Mode::Watched(watcher) = &mut self.mode
            && let Err(error) = watcher.watch(folder)
        {
            self.stop_watching(&error);
        }
    }

    fn start_watching(&mut self) {
        match Watcher::new(&self.root) {
            Ok(watcher) => self.mode = Mode::Watched(watcher),
            Err(error) => self.stop_watching(&error),
        }
    }

    /// Gives all watches back, since other programs of the user may be short of them too.
    fn stop_watching(&mut self, error: &io::Error) {
        tracing::debug!(
            "{} cannot be watched, and is scanned instead: {error}",
            self.root.display()
        );
        self.mode = Mode::Unwatchable;
        self.git_folders = GitFolders::default();
    }
}

/// The root, which stands for everything under it.
fn everything() -> BTreeSet<PathBuf> {
    BTreeSet::from([PathBuf::new()])
}
