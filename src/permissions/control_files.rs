//! Notices changes to control files: those that make git or rang run something, such as hooks.
//!
//! The sandbox cannot keep a command from those in the workspace, so they are compared before and after it runs.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The control files as they were at one moment.
#[derive(PartialEq)]
pub struct ControlFiles(BTreeMap<PathBuf, FileVersion>);

/// Differs after any change to a file. It uses `ctime`, which unlike `mtime` cannot be set back.
#[derive(PartialEq)]
struct FileVersion {
    inode: u64,
    size: u64,
    ctime_seconds: i64,
    ctime_nanoseconds: i64,
}

impl ControlFiles {
    /// Each of `places` is a file, or a folder of hooks.
    pub(super) fn snapshot(places: &[PathBuf]) -> Self {
        let mut snapshot = Self(BTreeMap::new());
        for place in places {
            let Ok(metadata) = place.metadata() else {
                continue;
            };
            if metadata.is_dir() {
                snapshot.add_hooks(place);
            } else {
                snapshot.add(place.clone(), &metadata);
            }
        }
        snapshot
    }

    fn add_hooks(&mut self, folder: &Path) {
        let Ok(entries) = fs::read_dir(folder) else {
            return;
        };
        for entry in entries.flatten() {
            let hook = entry.path();
            // `git init` writes samples, which git never runs.
            let is_sample = hook.extension().is_some_and(|extension| extension == "sample");
            if !is_sample && let Ok(metadata) = hook.metadata() {
                self.add(hook, &metadata);
            }
        }
    }

    fn add(&mut self, path: PathBuf, metadata: &Metadata) {
        let version = FileVersion {
            inode: metadata.ino(),
            size: metadata.len(),
            ctime_seconds: metadata.ctime(),
            ctime_nanoseconds: metadata.ctime_nsec(),
        };
        self.0.insert(path, version);
    }

    /// The files that were added or changed, and then those that were removed.
    pub fn changed_since(&self, before: &Self) -> Vec<PathBuf> {
        let mut changed = Vec::new();
        for (path, version) in &self.0 {
            if before.0.get(path) != Some(version) {
                changed.push(path.clone());
            }
        }
        for path in before.0.keys() {
            if !self.0.contains_key(path) {
                changed.push(path.clone());
            }
        }
        changed
    }
}
