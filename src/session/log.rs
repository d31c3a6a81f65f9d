//! The bytes of a session: a locked file, followed by whatever has not reached it yet.
//!
//! That one shape serves a file that is not made yet, a session kept in memory, and a disk that is full for now.

use std::fmt;
use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::ops::Range;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::files;
use crate::protocol::{ErrorCode, Failure};

const READ_BYTES: usize = 256 << 10;
/// pi never syncs, so the first run would wait for all that it wrote. For a file this large, that starts at once.
const EARLY_SYNC_BYTES: u64 = 4 << 20;

/// Where a line is, without its line break.
pub(super) type Span = Range<u64>;

#[derive(Default)]
pub(super) struct Log {
    path: Option<PathBuf>,
    file: Option<Arc<File>>,
    read_only: bool,
    /// The length of the file. Offsets from here on are in `pending`.
    written: u64,
    pending: Vec<u8>,
    /// Whether the file ends without a line break that `pending` does not supply.
    ends_mid_line: bool,
    needs_sync: bool,
    /// Whether the file's name has yet to be synced too.
    is_new: bool,
}

impl fmt::Display for Log {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.path()
            .unwrap_or(Path::new("the session in memory"))
            .display()
            .fmt(out)
    }
}

impl Log {
    pub fn unborn(path: Option<PathBuf>) -> Self {
        Self {
            path,
            ..Self::default()
        }
    }

    /// Opens and locks a file. `None` if there is none.
    pub fn open(path: &Path) -> Result<Option<Self>, Failure> {
        match Self::existing(path, false) {
            Err(failure) if failure.code == ErrorCode::NotFound => Ok(None),
            opened => opened.map(Some),
        }
    }

    pub fn view(path: &Path) -> Result<Self, Failure> {
        Self::existing(path, true)
    }

    fn existing(path: &Path, read_only: bool) -> Result<Self, Failure> {
        let failed = |error| Failure::io(path, error);
        if !path.metadata().map_err(failed)?.is_file() {
            return Err(ErrorCode::InvalidSession.because(format!("{} is not a file", path.display())));
        }
        let file = Arc::new(
            File::options()
                .read(true)
                .append(!read_only)
                .open(path)
                .map_err(failed)?,
        );
        let mut log = Self {
            file: Some(file.clone()),
            read_only,
            ..Self::unborn(Some(path.to_owned()))
        };
        log.set_locked(true)?;
        log.written = file.metadata().map_err(failed)?.len();
        log.ends_mid_line = ends_mid_line(&file, log.written).map_err(failed)?;
        if !read_only && log.written > EARLY_SYNC_BYTES {
            // On a descriptor of its own, so that it neither holds the lock nor swallows an error that a later sync must report.
            let path = path.to_owned();
            std::thread::spawn(move || File::open(path).and_then(|file| file.sync_data()));
        }
        Ok(log)
    }

    /// Takes over an empty file.
    pub fn adopt_file(&mut self, empty: Self) {
        self.file = empty.file;
    }

    pub fn set_locked(&self, locked: bool) -> Result<(), Failure> {
        let Some(file) = self.file.as_ref().filter(|_| !self.read_only) else {
            return Ok(());
        };
        match if locked {
            file.try_lock()
        } else {
            file.unlock().map_err(TryLockError::Error)
        } {
            Err(TryLockError::WouldBlock) => Err(ErrorCode::SessionLocked.because(format!(
                "{self} is open in another session. Close that one, or work on a copy with --fork."
            ))),
            // A file system without locks cannot tell, and is no reason to refuse.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(()),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn is_read_only(&self) -> bool {
        self.read_only
    }

    pub fn exists(&self) -> bool {
        self.file.is_some()
    }

    pub fn len(&self) -> u64 {
        self.written + self.pending.len() as u64
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn unwritten(&self) -> usize {
        self.pending.len()
    }

    pub fn append(&mut self, write_line: impl FnOnce(&mut Vec<u8>)) -> Span {
        if std::mem::take(&mut self.ends_mid_line) {
            self.pending.push(b'\n');
        }
        let start = self.len();
        write_line(&mut self.pending);
        self.pending.push(b'\n');
        start..self.len() - 1
    }

    /// `shift(from, by)` is told if lines moved because a program that ignores the lock appended to the file.
    pub fn flush(&mut self, shift: impl FnOnce(u64, u64)) -> io::Result<()> {
        if self.pending.is_empty() || self.read_only || self.path.is_none() {
            return Ok(());
        }
        let file = if let Some(file) = &self.file {
            file.clone()
        } else {
            self.create()?
        };
        let length = file.metadata()?.len();
        if length < self.written {
            return Err(io::Error::other(
                "another program has shortened the file; open it again",
            ));
        }
        if length > self.written {
            let gap = ends_mid_line(&file, length)?;
            self.pending.splice(..0, gap.then_some(b'\n'));
            shift(self.written, length - self.written + u64::from(gap));
            self.written = length;
        }
        self.needs_sync = true;
        while !self.pending.is_empty() {
            match (&*file).write(&self.pending) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(count) => self.written += self.pending.drain(..count).len() as u64,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        self.pending.shrink_to(16 << 10);
        Ok(())
    }

    fn create(&mut self) -> io::Result<Arc<File>> {
        let path = self.path.as_deref().ok_or(ErrorKind::NotFound)?;
        files::create_private_dir(path.parent().unwrap_or(path))?;
        let file = Arc::new(
            File::options()
                .read(true)
                .append(true)
                .create_new(true)
                .mode(files::PRIVATE)
                .open(path)?,
        );
        (self.file, self.is_new) = (Some(file.clone()), true);
        self.set_locked(true).map_err(io::Error::other)?;
        Ok(file)
    }

    pub fn take_sync(&mut self) -> Option<impl FnOnce() -> io::Result<()> + Send + use<>> {
        let file = self.file.clone().filter(|_| std::mem::take(&mut self.needs_sync))?;
        let folder = self
            .path
            .as_deref()
            .filter(|_| std::mem::take(&mut self.is_new))
            .and_then(Path::parent);
        let folder = folder.map(Path::to_owned);
        Some(move || {
            file.sync_data()?;
            folder.map_or(Ok(()), |folder| File::open(folder)?.sync_all())
        })
    }

    pub fn read(&self, span: Span) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; (span.end - span.start) as usize];
        self.read_into(&mut bytes, span.start)?;
        Ok(bytes)
    }

    fn read_into(&self, bytes: &mut [u8], start: u64) -> io::Result<()> {
        let in_file = self.written.saturating_sub(start).min(bytes.len() as u64) as usize;
        let (from_file, from_memory) = bytes.split_at_mut(in_file);
        if let Some(file) = &self.file {
            file.read_exact_at(from_file, start)?;
        }
        let offset = start.saturating_sub(self.written) as usize;
        from_memory.copy_from_slice(&self.pending[offset..offset + from_memory.len()]);
        Ok(())
    }

    /// Shows `visit` each line that is not blank, with its place, and holds no more than one at a time.
    pub fn for_each_line(&self, mut visit: impl FnMut(&[u8], Span)) -> io::Result<()> {
        let (mut buffer, mut start) = (vec![0; READ_BYTES.min(self.len() as usize)], 0);
        while start < self.len() {
            let size = (self.len() - start).min(buffer.len() as u64) as usize;
            self.read_into(&mut buffer[..size], start)?;
            let is_last = start + size as u64 == self.len();
            let mut used = 0;
            for end in memchr::memchr_iter(b'\n', &buffer[..size]).chain(is_last.then_some(size)) {
                let line = &buffer[used.min(end)..end];
                if !line.trim_ascii().is_empty() {
                    visit(line, start + used as u64..start + end as u64);
                }
                used = end + 1;
            }
            if used == 0 {
                buffer.resize(buffer.len() * 2, 0);
            }
            start += used as u64;
        }
        Ok(())
    }
}

fn ends_mid_line(file: &File, length: u64) -> io::Result<bool> {
    let mut last = [b'\n'];
    if length > 0 {
        file.read_exact_at(&mut last, length - 1)?;
    }
    Ok(last != [b'\n'])
}
