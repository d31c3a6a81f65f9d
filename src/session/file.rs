//! A session's open file: its lock, how much of it is ours and synced, and what other programs have done to it.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use tempfile::TempPath;

use crate::config::files;

const CHUNK_BYTES: u64 = 256 << 10;
/// So many of the last bytes are remembered, to notice that another program has written over the file.
const TAIL_BYTES: u64 = 256;

pub(super) struct SessionFile {
    file: Arc<File>,
    /// The bytes that were read or written here. Another program may have appended more.
    length: u64,
    tail: Vec<u8>,
    /// The hidden name of a file that is not whole yet. Dropping it deletes the file.
    draft: Option<TempPath>,
    synced: Arc<Synced>,
}

/// What is known to survive a power cut. The thread that syncs updates it, and only after success.
struct Synced {
    length: AtomicU64,
    name: AtomicBool,
}

/// Makes what has been written survive a power cut.
pub struct SyncJob {
    file: Arc<File>,
    length: u64,
    path: PathBuf,
    synced: Arc<Synced>,
}

impl SyncJob {
    /// This blocks.
    pub fn run(self) -> io::Result<()> {
        self.file.sync_data()?;
        if !self.synced.name.load(Ordering::Relaxed) {
            File::open(folder_of(&self.path))?.sync_all()?;
            self.synced.name.store(true, Ordering::Relaxed);
        }
        self.synced.length.fetch_max(self.length, Ordering::Relaxed);
        Ok(())
    }
}

impl SessionFile {
    fn empty(file: File) -> Self {
        let synced = Synced {
            length: AtomicU64::new(0),
            name: AtomicBool::new(false),
        };
        Self {
            file: Arc::new(file),
            length: 0,
            tail: Vec::new(),
            draft: None,
            synced: Arc::new(synced),
        }
    }

    /// Opens a file to read it, without a lock.
    pub fn view(path: &Path) -> io::Result<Self> {
        Self::existing(File::open(path)?)
    }

    /// Opens a file as its one writer. The error is `WouldBlock` if it has one already.
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::options().read(true).append(true).open(path)?;
        lock(&file)?;
        Self::existing(file)
    }

    fn existing(file: File) -> io::Result<Self> {
        let mut opened = Self::empty(file);
        opened.take_in_appended()?;
        opened.synced.length.store(opened.length, Ordering::Relaxed);
        opened.synced.name.store(true, Ordering::Relaxed);
        Ok(opened)
    }

    pub fn create(path: &Path) -> io::Result<Self> {
        files::create_private_dir(&folder_of(path))?;
        Ok(Self::empty(create_locked(&files::real_path(path))?))
    }

    /// Makes a hidden file beside `path`, which [`publish`](Self::publish) moves there.
    pub fn create_draft(path: &Path) -> io::Result<Self> {
        let folder = folder_of(path);
        files::create_private_dir(&folder)?;
        let draft = tempfile::Builder::new()
            .prefix(".rang-")
            .make_in(folder, create_locked)?;
        let (file, name) = draft.into_parts();
        Ok(Self {
            draft: Some(name),
            ..Self::empty(file)
        })
    }

    /// Gives a draft its name, unless another file has it.
    pub fn publish(&mut self, path: &Path) -> io::Result<()> {
        if let Some(draft) = self.draft.take()
            && let Err(refusal) = draft.persist_noclobber(files::real_path(path))
        {
            self.draft = Some(refusal.path);
            return Err(refusal.error);
        }
        Ok(())
    }

    /// The error is `WouldBlock` if another writer has the file.
    pub fn lock(&self) -> io::Result<()> {
        lock(&self.file)
    }

    pub fn unlock(&self) {
        // This only fails where locking did too.
        let _ = self.file.unlock();
    }

    pub fn len(&self) -> u64 {
        self.length
    }

    pub fn ends_mid_line(&self) -> bool {
        self.tail.last().is_some_and(|byte| *byte != b'\n')
    }

    pub fn read_at(&self, bytes: &mut [u8], start: u64) -> io::Result<()> {
        self.file.read_exact_at(bytes, start)
    }

    /// Moves `bytes` to the end of the file. After a failure, those that were not written are left in it.
    pub fn append(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        while !bytes.is_empty() {
            let count = match (&*self.file).write(bytes) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(count) => count,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
            };
            self.length += count as u64;
            self.tail.extend_from_slice(tail_of(&bytes[..count]));
            self.tail = tail_of(&self.tail).to_vec();
            bytes.drain(..count);
        }
        Ok(())
    }

    /// Counts what another program has appended as part of the file, and returns how many bytes that is.
    pub fn take_in_appended(&mut self) -> io::Result<u64> {
        let length = self.file.metadata()?.len();
        let appended = length.saturating_sub(self.length);
        if appended > 0 {
            self.tail = self.read(length.saturating_sub(TAIL_BYTES), length)?;
            self.length = length;
        }
        Ok(appended)
    }

    /// Fails if another program has cut the file short or written over it. There is no other copy of what it held.
    pub fn check_intact(&self) -> io::Result<()> {
        match self.read(self.length - self.tail.len() as u64, self.length) {
            Ok(tail) if tail == self.tail => Ok(()),
            Ok(_) => Err(io::Error::other(
                "another program has rewritten the file; open it again",
            )),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(io::Error::other(
                "another program has shortened the file; open it again",
            )),
            Err(error) => Err(error),
        }
    }

    /// If the file has been deleted or replaced, puts its content at `path` again, and goes on there.
    ///
    /// A replacement is only ever appended to, and only if it is an earlier or later state of this same file.
    pub fn restore_if_lost(&mut self, path: &Path) -> io::Result<()> {
        if self.draft.is_some() {
            return Ok(());
        }
        let own = self.file.metadata()?;
        let mut successor = match fs::metadata(path) {
            Ok(found) if found.dev() == own.dev() && found.ino() == own.ino() => return Ok(()),
            Ok(found) if found.is_file() => self.open_replacement(path)?,
            Ok(_) => return Err(replaced_by_other_content()),
            Err(error) if error.kind() == ErrorKind::NotFound => Self::create_draft(path)?,
            Err(error) => return Err(error),
        };
        while successor.length < self.length {
            let end = self.length.min(successor.length + CHUNK_BYTES);
            let mut chunk = self.read(successor.length, end)?;
            successor.append(&mut chunk)?;
        }
        successor.publish(path)?;
        *self = successor;
        Ok(())
    }

    /// Opens the file that has taken this one's place, as far as the two are the same.
    fn open_replacement(&self, path: &Path) -> io::Result<Self> {
        let found = match Self::open(path) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Err(replaced_by_other_content()),
            other => other?,
        };
        let shared = self.length.min(found.length);
        for start in (0..shared).step_by(CHUNK_BYTES as usize) {
            let end = shared.min(start + CHUNK_BYTES);
            if self.read(start, end)? != found.read(start, end)? {
                return Err(replaced_by_other_content());
            }
        }
        // The program that made it may not have synced it.
        found.synced.length.store(0, Ordering::Relaxed);
        found.synced.name.store(false, Ordering::Relaxed);
        Ok(Self {
            length: shared,
            tail: self.read(shared.saturating_sub(TAIL_BYTES), shared)?,
            ..found
        })
    }

    pub fn needs_sync(&self) -> bool {
        self.synced.length.load(Ordering::Relaxed) < self.length
    }

    pub fn sync_job(&self, path: &Path) -> SyncJob {
        SyncJob {
            file: self.file.clone(),
            length: self.length,
            path: path.to_owned(),
            synced: self.synced.clone(),
        }
    }

    fn read(&self, start: u64, end: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; (end - start) as usize];
        self.read_at(&mut bytes, start)?;
        Ok(bytes)
    }
}

fn replaced_by_other_content() -> io::Error {
    io::Error::other(
        "another program has put a different file in its place. \
         Move that away, or save the conversation to a new file with the clone command",
    )
}

fn tail_of(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.len().saturating_sub(TAIL_BYTES as usize)..]
}

/// The folder that really holds the file, if `path` is a link.
fn folder_of(path: &Path) -> PathBuf {
    let mut folder = files::real_path(path);
    folder.pop();
    folder
}

fn create_locked(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).append(true).create_new(true).mode(files::PRIVATE);
    let file = options.open(path)?;
    lock(&file)?;
    Ok(file)
}

fn lock(file: &File) -> io::Result<()> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(ErrorKind::WouldBlock.into()),
        // A file system without locks cannot tell, and is no reason to refuse.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_sync_is_still_owed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("session.jsonl");
        let mut file = SessionFile::create(&path).unwrap();
        file.append(&mut b"{}\n".to_vec()).unwrap();

        let in_missing_folder = folder.path().join("missing/session.jsonl");
        assert!(file.sync_job(&in_missing_folder).run().is_err());
        assert!(file.needs_sync());

        file.sync_job(&path).run().unwrap();
        assert!(!file.needs_sync());
    }
}
