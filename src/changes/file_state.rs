//! What is remembered of a file, in order to tell later whether it has changed.

use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hasher};
use std::num::NonZeroU64;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::protocol::now_ms;

/// Some file systems round their times by this much.
pub(super) const COARSEST_FILE_TIME_MS: i64 = 2000;
/// Where times have fractions of a second, they still come from a clock that can lag by this much.
const FINE_FILE_TIME_MS: i64 = 25;

/// A regular file or a symbolic link. There is one of these for each file of a project, so it has to stay small.
#[derive(Clone, Copy)]
pub(super) struct FileState {
    pub size: u64,
    inode: u64,
    /// The inode's change time, which no program can set back.
    changed_at_ns: i64,
    mode: u32,
    /// Whether it was so new when it was seen that it could change again and keep its time.
    pub was_recent: bool,
    pub has_hard_links: bool,
    /// Of the content. With it, a file that is rewritten as it was does not count as changed.
    pub hash: Option<NonZeroU64>,
}

/// Differs once a file has been changed or replaced, unless it was recent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Stamp {
    pub inode: u64,
    pub changed_at_ns: i64,
}

impl Stamp {
    pub fn new(inode: u64, changed_at_s: i64, nanoseconds: i64) -> Self {
        Self {
            inode,
            changed_at_ns: changed_at_s * 1_000_000_000 + nanoseconds,
        }
    }

    /// Whether the file could change again within the same tick of its file system's clock.
    pub fn is_recent(&self) -> bool {
        let has_fine_times = self.changed_at_ns % 1_000_000_000 != 0;
        let tick_ms = if has_fine_times {
            FINE_FILE_TIME_MS
        } else {
            COARSEST_FILE_TIME_MS
        };
        self.changed_at_ns / 1_000_000 >= now_ms() - tick_ms
    }
}

impl FileState {
    /// `None` for a folder, a socket and the like.
    pub fn of(metadata: &Metadata) -> Option<Self> {
        if !metadata.is_file() && !metadata.is_symlink() {
            return None;
        }
        let changed_at_ns = metadata.ctime() * 1_000_000_000 + metadata.ctime_nsec();
        Some(Self {
            size: metadata.len(),
            inode: metadata.ino(),
            changed_at_ns,
            mode: metadata.mode(),
            was_recent: changed_at_ns / 1_000_000 >= now_ms() - COARSEST_FILE_TIME_MS,
            has_hard_links: metadata.nlink() > 1,
            hash: None,
        })
    }

    pub fn at(path: &Path) -> Option<Self> {
        Self::of(&fs::symlink_metadata(path).ok()?)
    }

    pub fn stamp(&self) -> Stamp {
        Stamp {
            inode: self.inode,
            changed_at_ns: self.changed_at_ns,
        }
    }

    pub fn changed_at_ms(&self) -> i64 {
        self.changed_at_ns / 1_000_000
    }

    pub fn has_same_metadata(&self, other: &Self) -> bool {
        self.size == other.size
            && self.mode == other.mode
            && self.inode == other.inode
            && self.changed_at_ns == other.changed_at_ns
    }

    /// Whether only the content can show that `now` is different.
    fn needs_rereading(&self, now: &Self) -> bool {
        self.hash.is_some() && (self.was_recent || !self.has_same_metadata(now))
    }
}

/// Whether the file at `path` has changed between two states, where `None` means that it did not exist.
pub(super) fn differs(path: &Path, before: Option<FileState>, now: Option<FileState>) -> bool {
    let (Some(before), Some(now)) = (before, now) else {
        return before.is_some() != now.is_some();
    };
    if before.size != now.size || before.mode != now.mode {
        return true;
    }
    if before.needs_rereading(&now) {
        return now.hash.or_else(|| hash_content(path)) != before.hash;
    }
    !before.has_same_metadata(&now)
}

/// A symbolic link's content is its target.
pub(super) fn hash_content(path: &Path) -> Option<NonZeroU64> {
    let content = match fs::read_link(path) {
        Ok(target) => target.into_os_string().into_encoded_bytes(),
        Err(_) => fs::read(path).ok()?,
    };
    let mut hasher = DefaultHasher::new();
    hasher.write(&content);
    NonZeroU64::new(hasher.finish())
}
