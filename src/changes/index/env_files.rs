//! Where a project has `.env` files and their like, ignored or not. A scan comes across them anyway.
//!
//! The list has a lock of its own, so it can be read while a checkpoint holds the index.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use super::listing::OnDisk;
use crate::changes::file_state::Stamp;
use crate::changes::lock;

/// Whether a file of this name usually holds passwords or tokens.
pub fn is_env_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.starts_with(b".env") || name == b".npmrc" || name == b".yarnrc.yml"
}

/// The files as a reader last saw them. Paths are relative to the root.
#[derive(Default)]
pub struct SeenEnvFiles(BTreeMap<PathBuf, Stamp>);

#[derive(Default)]
pub struct EnvFiles {
    stamps: Mutex<BTreeMap<PathBuf, Stamp>>,
    is_complete: AtomicBool,
}

impl EnvFiles {
    /// For each entry that the scanner looks at.
    pub fn note(&self, path: &Path, found: Option<OnDisk>) {
        if !is_env_file(path) {
            return;
        }
        match found {
            Some(OnDisk::File(state)) => lock(&self.stamps).insert(path.to_owned(), state.stamp()),
            Some(OnDisk::Folder) | None => lock(&self.stamps).remove(path),
        };
    }

    /// For the end of a scan.
    pub fn mark_complete(&self) {
        self.is_complete.store(true, Ordering::Release);
    }

    pub fn is_complete(&self) -> bool {
        self.is_complete.load(Ordering::Acquire)
    }

    /// The files that are new or changed since the last call with `seen`.
    pub fn take_unseen(&self, seen: &mut SeenEnvFiles) -> Vec<PathBuf> {
        let mut unseen = Vec::new();
        for (path, stamp) in lock(&self.stamps).iter() {
            if seen.0.get(path) != Some(stamp) {
                unseen.push(path.clone());
                // A file that has just changed could change again and keep its stamp.
                if !stamp.is_recent() {
                    seen.0.insert(path.clone(), *stamp);
                }
            }
        }
        unseen
    }
}
