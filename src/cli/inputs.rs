//! Reads files that are named on the command line, which may be streams such as `<(...)` and `/dev/stdin`.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::status::bad_usage;
use crate::config::{Findings, files};
use crate::protocol::Failure;
use crate::server::stdio;

const STDIN_NAMES: [&str; 3] = ["/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"];
/// The largest stream that is copied. It holds a long session, and stops an endless stream before the disk is full.
const MAX_COPY_BYTES: u64 = 1 << 30;

pub(super) fn is_stdin(path: &Path) -> bool {
    STDIN_NAMES.iter().any(|name| path == Path::new(name))
}

/// Whether a path names something that cannot be opened and read again like a regular file.
pub(super) fn is_stream(path: &Path) -> bool {
    if is_stdin(path) {
        return true;
    }
    let Ok(metadata) = fs::metadata(path) else {
        return false;
    };
    let is_descriptor = path.starts_with("/dev/fd") || path.starts_with("/proc/self/fd");
    metadata.file_type().is_fifo() || (is_descriptor && !metadata.is_dir()) || path == Path::new("/dev/null")
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    // Opening stdin by name fails if it is a socket, and would leave a redirected file to be read a second time.
    if is_stdin(path) {
        return Ok(Box::new(stdio::stdin()));
    }
    Ok(Box::new(File::open(path)?))
}

/// The usage error for a file that cannot be used.
pub(super) fn bad_file(path: &Path, problem: impl Display) -> Failure {
    bad_usage(format!("{}: {problem}", path.display()))
}

/// The text of a file or a stream.
pub(super) fn read_text(path: &Path) -> Result<String, Failure> {
    let source = open(path).map_err(|error| bad_file(path, error))?;
    files::read_text_from(source, path, &mut Findings::default()).map_err(|error| bad_file(path, error))
}

/// A private file with the content of a stream. Dropping this deletes it.
pub(super) struct StreamCopy {
    pub path: PathBuf,
    _folder: TempDir,
}

impl StreamCopy {
    /// Copies the stream into a new folder under `parent`. `None` if `path` is not a stream.
    pub fn of(path: &Path, parent: &Path) -> Result<Option<Self>, Failure> {
        if !is_stream(path) {
            return Ok(None);
        }
        let copy = Self::create(path, parent).map_err(|error| bad_file(path, error))?;
        Ok(Some(copy))
    }

    fn create(stream: &Path, parent: &Path) -> io::Result<Self> {
        files::create_private_dir(parent)?;
        let folder = tempfile::Builder::new().prefix("rang-input-").tempdir_in(parent)?;
        let path = folder.path().join(stream.file_name().unwrap_or_default());
        // The copy is executable, since it may be an extension.
        let mut file = File::options().write(true).create_new(true).mode(0o700).open(&path)?;
        let mut source = open(stream)?.take(MAX_COPY_BYTES + 1);
        let length = io::copy(&mut source, &mut file)?;
        if length > MAX_COPY_BYTES {
            let problem = format!("larger than the limit of {} GiB", MAX_COPY_BYTES >> 30);
            return Err(io::Error::other(problem));
        }
        Ok(Self { path, _folder: folder })
    }
}
