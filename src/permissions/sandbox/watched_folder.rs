//! Tells whether a folder still has the same entries, mostly without listing it.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::DirEntryExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

/// A folder that changed this recently may change again without its modification time showing it.
const CLOCK_TICK: Duration = Duration::from_millis(20);

pub(super) struct WatchedFolder {
    pub path: PathBuf,
    /// A time at which it had these entries. `None` if that is unknown or too recent to rely on.
    modified: Mutex<Option<SystemTime>>,
    entries: u64,
}

impl WatchedFolder {
    pub fn new(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            modified: Mutex::new(reliable_modification_time(path)),
            entries: hash_of_entries(path),
        }
    }

    /// A file that came and went, such as a lock, is no change.
    pub fn is_unchanged(&self) -> bool {
        let mut known = self.modified.lock().unwrap_or_else(PoisonError::into_inner);
        let modified = reliable_modification_time(&self.path);
        if modified.is_some() && modified == *known {
            return true;
        }
        if hash_of_entries(&self.path) != self.entries {
            return false;
        }
        *known = modified;
        true
    }
}

pub(super) fn modification_time(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

fn reliable_modification_time(path: &Path) -> Option<SystemTime> {
    modification_time(path).filter(|time| time.elapsed().is_ok_and(|age| age > CLOCK_TICK))
}

/// A grant keeps its inode in use, so a file that replaces a granted one has another number.
fn hash_of_entries(folder: &Path) -> u64 {
    let mut hasher = DefaultHasher::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        entry.file_name().hash(&mut hasher);
        entry.ino().hash(&mut hasher);
    }
    hasher.finish()
}
