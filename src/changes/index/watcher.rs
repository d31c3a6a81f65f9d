//! Learns from Linux's inotify which paths have changed.
//!
//! The kernel queues an event before the system call that caused it returns. So once a command has ended, one read of
//! the queue yields all that it did. A library that delivers events from a thread of its own cannot promise that.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

const USER_LIMIT_FILE: &str = "/proc/sys/fs/inotify/max_user_watches";

/// The file systems whose every change passes through this kernel, by their `statfs` numbers. On others, such as NFS,
/// SMB, FUSE, 9p and virtiofs, a watch is accepted but misses what another machine does.
const LOCAL_FILE_SYSTEMS: [u32; 9] = [
    0x0000_ef53, // ext2, ext3 and ext4
    0x5846_5342, // XFS
    0x9123_683e, // Btrfs
    0x2fc1_2fc1, // ZFS
    0xf2f5_2010, // F2FS
    0xca45_1a4e, // bcachefs
    0x794c_7630, // overlayfs
    0x0102_1994, // tmpfs
    0x8584_58f6, // ramfs
];

/// A write through a memory map causes no `MODIFY`, and is noticed by its `CLOSE_WRITE`.
const WATCH_FLAGS: WatchFlags = WatchFlags::MODIFY
    .union(WatchFlags::CLOSE_WRITE)
    .union(WatchFlags::ATTRIB)
    .union(WatchFlags::CREATE)
    .union(WatchFlags::DELETE)
    .union(WatchFlags::MOVE)
    .union(WatchFlags::MOVE_SELF)
    .union(WatchFlags::ONLYDIR)
    .union(WatchFlags::DONT_FOLLOW);

/// Paths are relative to the root. After any error, events may be missing and the watcher is of no more use.
pub struct Watcher {
    inotify: OwnedFd,
    root: PathBuf,
    folders: HashMap<i32, PathBuf>,
    watch_ids: HashMap<PathBuf, i32>,
    max_watches: usize,
}

impl Watcher {
    pub fn new(root: &Path) -> io::Result<Self> {
        let user_limit = fs::read_to_string(USER_LIMIT_FILE).unwrap_or_default();
        let user_limit = user_limit.trim().parse().unwrap_or(usize::MAX);
        Ok(Self {
            inotify: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?,
            root: root.to_owned(),
            folders: HashMap::new(),
            watch_ids: HashMap::new(),
            // The user's editor and build tools draw on the same limit.
            max_watches: user_limit / 2,
        })
    }

    /// Watches the entries of one folder, but not those of its subfolders.
    pub fn watch(&mut self, folder: &Path) -> io::Result<()> {
        if self.folders.len() > self.max_watches {
            return Err(io::Error::other("it would take over half of the user's watches"));
        }
        let id = match self.add_watch(folder) {
            Ok(id) => id,
            // The folder is gone or unreadable. Its parent's watch tells when that changes.
            Err(Errno::NOENT | Errno::NOTDIR) => return Ok(()),
            Err(Errno::ACCESS) if self.is_unlistable(folder) => return Ok(()),
            Err(error) => return Err(error.into()),
        };
        if self.watch_ids.get(folder) != Some(&id) {
            self.unwatch(folder);
        }
        self.watch_ids.insert(folder.to_owned(), id);
        // A watch belongs to the folder itself, so one that has been moved gets its old id again.
        if let Some(other) = self.folders.insert(id, folder.to_owned())
            && other != folder
            && self.are_one_folder(&other, folder)
        {
            return Err(io::Error::other("a folder is mounted in two places"));
        }
        Ok(())
    }

    fn add_watch(&self, folder: &Path) -> Result<i32, Errno> {
        let path = self.root.join(folder);
        let file_system = rustix::fs::statfs(&path)?.f_type as u32;
        if !LOCAL_FILE_SYSTEMS.contains(&file_system) {
            return Err(Errno::NOTSUP);
        }
        inotify::add_watch(&self.inotify, &path, WATCH_FLAGS)
    }

    fn is_unlistable(&self, folder: &Path) -> bool {
        self.root.join(folder).read_dir().is_err()
    }

    fn are_one_folder(&self, first: &Path, second: &Path) -> bool {
        let first = self.root.join(first);
        let second = self.root.join(second);
        // A link that was left at a moved folder's old place is no second mount.
        if first.canonicalize().ok().as_ref() != Some(&first) {
            return false;
        }
        match (first.metadata(), second.metadata()) {
            (Ok(first), Ok(second)) => first.dev() == second.dev() && first.ino() == second.ino(),
            _ => false,
        }
    }

    pub fn unwatch(&mut self, folder: &Path) {
        let Some(id) = self.watch_ids.remove(folder) else {
            return;
        };
        // If the folder was moved, its watch may already serve the new path.
        if self.folders.get(&id).is_some_and(|path| path == folder) {
            self.folders.remove(&id);
            // This fails if the folder was deleted, which has ended the watch already.
            let _ = inotify::remove_watch(&self.inotify, id);
        }
    }

    /// The paths that may have changed since the last call. A folder stands for everything under it.
    pub fn take_changed_paths(&mut self) -> io::Result<BTreeSet<PathBuf>> {
        let mut changed = BTreeSet::new();
        // Only what is queued now is read, or a program that never stops writing would keep this from returning.
        let queued_bytes = rustix::io::ioctl_fionread(&self.inotify)? as usize;
        if queued_bytes == 0 {
            return Ok(changed);
        }
        // The reader may skip a few bytes to align the buffer.
        let mut buffer = vec![MaybeUninit::uninit(); queued_bytes + align_of::<u64>()];
        let mut reader = inotify::Reader::new(&self.inotify, &mut buffer);
        loop {
            let event = reader.next()?;
            if event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                return Ok(BTreeSet::from([PathBuf::new()]));
            }
            if let Some(folder) = self.folders.get(&event.wd()) {
                changed.insert(match event.file_name() {
                    Some(name) => folder.join(OsStr::from_bytes(name.to_bytes())),
                    None => folder.clone(),
                });
            }
            if reader.is_buffer_empty() {
                return Ok(changed);
            }
        }
    }
}
