//! Opens real paths without following any link on the way.
//!
//! A path is first resolved and checked, and then opened. A link that another process puts into it between the two
//! would lead somewhere that was never checked, so here it is an error.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::path::{Component, Path};

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags};
use rustix::io::Errno;

/// On Linux, this needs no permission to list the folder.
#[cfg(target_os = "linux")]
const FOLDER: OFlags = OFlags::DIRECTORY.union(OFlags::PATH);
#[cfg(not(target_os = "linux"))]
const FOLDER: OFlags = OFlags::DIRECTORY;

/// Opens a regular file for reading.
pub fn open(path: &Path) -> io::Result<File> {
    open_file(path, OFlags::RDONLY)
}

/// Opens an existing regular file for reading and writing.
pub fn open_to_change(path: &Path) -> io::Result<File> {
    open_file(path, OFlags::RDWR)
}

/// Puts a new file at `path`, whole or not at all, and creates its folders. The umask applies to `mode`.
pub fn create(path: &Path, content: &[u8], mode: u32) -> io::Result<()> {
    let name = file_name(path)?;
    let folder = open_parent(path, Missing::Create)?;
    let draft = format!(".rang-{}", uuid::Uuid::new_v4().simple());
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let mode = Mode::from_bits_truncate(mode as _);
    let mut file = File::from(rustix::fs::openat(&folder, &draft, flags, mode)?);
    let mut result = file.write_all(content);
    if result.is_ok() {
        result = rustix::fs::renameat(&folder, &draft, &folder, name).map_err(io::Error::from);
    }
    if result.is_err() {
        let _ = rustix::fs::unlinkat(&folder, &draft, AtFlags::empty());
    }
    result
}

/// Removes a file, or a link itself.
pub fn remove(path: &Path) -> io::Result<()> {
    let folder = open_parent(path, Missing::Fail)?;
    Ok(rustix::fs::unlinkat(&folder, file_name(path)?, AtFlags::empty())?)
}

/// Makes `path` a link to `target`.
pub fn symlink(target: &Path, path: &Path) -> io::Result<()> {
    let folder = open_parent(path, Missing::Fail)?;
    Ok(rustix::fs::symlinkat(target, &folder, file_name(path)?)?)
}

fn open_file(path: &Path, access: OFlags) -> io::Result<File> {
    let folder = open_parent(path, Missing::Fail)?;
    // Opening a named pipe would otherwise wait for a writer.
    let flags = access | OFlags::NONBLOCK | OFlags::NOCTTY;
    let file = File::from(open_entry(&folder, file_name(path)?, flags)?);
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    Ok(file)
}

/// What to do about a folder that does not exist.
#[derive(Clone, Copy, PartialEq)]
enum Missing {
    Fail,
    Create,
}

fn open_parent(path: &Path, missing: Missing) -> io::Result<OwnedFd> {
    let mut folder = rustix::fs::openat(CWD, "/", FOLDER | OFlags::CLOEXEC, Mode::empty())?;
    for part in path.parent().unwrap_or(path).components() {
        let Component::Normal(name) = part else {
            continue;
        };
        folder = match open_entry(&folder, name, FOLDER) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && missing == Missing::Create => {
                create_folder(&folder, name)?
            }
            opened => opened?,
        };
    }
    Ok(folder)
}

fn create_folder(parent: &OwnedFd, name: &OsStr) -> io::Result<OwnedFd> {
    match rustix::fs::mkdirat(parent, name, Mode::from_bits_truncate(0o777)) {
        Ok(()) | Err(Errno::EXIST) => open_entry(parent, name, FOLDER),
        Err(error) => Err(error.into()),
    }
}

fn open_entry(folder: &OwnedFd, name: &OsStr, flags: OFlags) -> io::Result<OwnedFd> {
    let flags = flags | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    match rustix::fs::openat(folder, name, flags, Mode::empty()) {
        Ok(opened) => Ok(opened),
        Err(Errno::LOOP | Errno::NOTDIR) if is_link(folder, name) => Err(io::Error::other(format!(
            "{} is now a link, and where it leads was not checked",
            name.display()
        ))),
        Err(error) => Err(error.into()),
    }
}

fn is_link(folder: &OwnedFd, name: &OsStr) -> bool {
    let status = rustix::fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW);
    status.is_ok_and(|status| FileType::from_raw_mode(status.st_mode) == FileType::Symlink)
}

fn file_name(path: &Path) -> io::Result<&OsStr> {
    path.file_name().ok_or_else(|| io::ErrorKind::IsADirectory.into())
}
