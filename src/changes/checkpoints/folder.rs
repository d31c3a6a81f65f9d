//! An open folder of the workspace. Its entries are reached by name from it, and never through a symbolic link.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, Stat};
use rustix::io::Errno;

use crate::changes::file_state::Stamp;

pub const PERMISSION_BITS: u32 = 0o7777;
/// Without `NONBLOCK`, opening a named pipe would never return.
const OPEN_FLAGS: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC).union(OFlags::NONBLOCK);
/// Updating the access time of each file takes longer than reading a small one.
#[cfg(target_os = "linux")]
const KEEP_ACCESS_TIME: OFlags = OFlags::NOATIME;
#[cfg(not(target_os = "linux"))]
const KEEP_ACCESS_TIME: OFlags = OFlags::empty();

pub struct Folder(File);

/// What is at a name.
#[derive(Clone, Copy)]
pub struct Status {
    pub file_type: FileType,
    pub mode: u32,
    pub stamp: Stamp,
}

impl Status {
    // The widths of these fields differ between systems.
    #[allow(clippy::unnecessary_cast)]
    fn of(stat: &Stat) -> Self {
        Self {
            file_type: FileType::from_raw_mode(stat.st_mode),
            mode: stat.st_mode as u32 & PERMISSION_BITS,
            stamp: Stamp::new(stat.st_ino as u64, stat.st_ctime as i64, stat.st_ctime_nsec as i64),
        }
    }
}

pub fn to_mode(bits: u32) -> Mode {
    Mode::from_bits_truncate(bits as _)
}

impl Folder {
    /// Fails if any part of the absolute `path` is a link.
    pub fn open(path: &Path) -> io::Result<Self> {
        if path.canonicalize()? != path {
            return Err(io::Error::other(format!("{} leads through a link", path.display())));
        }
        let folder = fs::open(path, OPEN_FLAGS | OFlags::DIRECTORY, Mode::empty())?;
        Ok(Self(folder.into()))
    }

    pub fn subfolder(&self, name: &OsStr) -> io::Result<Self> {
        self.open_file(name, OFlags::DIRECTORY).map(Self)
    }

    /// A file that this creates is private.
    pub fn open_file(&self, name: &OsStr, flags: OFlags) -> io::Result<File> {
        Ok(fs::openat(self, name, OPEN_FLAGS | flags, Mode::RUSR | Mode::WUSR)?.into())
    }

    pub fn open_to_read(&self, name: &OsStr) -> io::Result<File> {
        match self.open_file(name, KEEP_ACCESS_TIME) {
            // Only the owner may keep the access time.
            Err(error) if Errno::from_io_error(&error) == Some(Errno::PERM) => self.open_file(name, OFlags::RDONLY),
            other => other,
        }
    }

    pub fn read_link(&self, name: &OsStr) -> io::Result<Vec<u8>> {
        Ok(fs::readlinkat(self, name, Vec::new())?.into_bytes())
    }

    pub fn status(&self, name: &OsStr) -> io::Result<Status> {
        Ok(Status::of(&fs::statat(self, name, AtFlags::SYMLINK_NOFOLLOW)?))
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        self.0.metadata()
    }

    pub fn set_mode(&self, mode: u32) -> io::Result<()> {
        Ok(fs::fchmod(self, to_mode(mode))?)
    }

    /// The names with their types, where the file system gives those.
    pub fn list(&self) -> io::Result<Vec<(OsString, FileType)>> {
        let mut entries = Vec::new();
        for entry in fs::Dir::read_from(self)? {
            let entry = entry?;
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            if name != "." && name != ".." {
                entries.push((name.to_owned(), entry.file_type()));
            }
        }
        Ok(entries)
    }
}

impl AsFd for Folder {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
