//! Keeps a path for one writer while there is no file at it to lock.
//!
//! A session's file is only made with its first message. Until then, the lock is on an empty file in the agent folder
//! that is named after the path.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::config::files;
use crate::protocol::text;

pub(super) struct Reservation {
    lock_path: PathBuf,
    _lock: File,
}

impl Reservation {
    pub fn take(state_dir: &Path, session_path: &Path) -> Result<Self, TryLockError> {
        let folder = state_dir.join("reserved");
        files::create_private_dir(&folder).map_err(TryLockError::Error)?;
        let real_path = files::real_path(session_path);
        let hash = text::fingerprint(&[&real_path.to_string_lossy()]);
        let lock_path = folder.join(format!("{hash:016x}"));
        let lock = File::create(&lock_path).map_err(TryLockError::Error)?;
        lock.try_lock()?;
        Ok(Self { lock_path, _lock: lock })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // A file that stays behind is unlocked, and blocks nobody.
        let _ = fs::remove_file(&self.lock_path);
    }
}
