//! The stored content of files and folders. Small blobs lie in packs, so that a large project takes few writes.
//!
//! A [`Blob`] says where its bytes are, so there is no index to load or to repair. No stored file is ever changed.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::os::fd::BorrowedFd;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use rustix::fs::{AtFlags, CWD};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;

use crate::changes::lock;
use crate::config::files;

/// A larger blob gets a file of its own, which can be freed by itself.
pub const MAX_PACKED_BYTES: u64 = 64 << 10;
const BUFFER_BYTES: usize = 256 << 10;
const MAX_OPEN_PACKS: usize = 32;

/// The first half of a SHA-256.
pub type Hash = [u8; 16];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Blob {
    pub hash: Hash,
    pub size: u64,
    pub place: Place,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Place {
    Packed {
        pack: u64,
        offset: u64,
    },
    OwnFile,
    /// A hard link to one of git's large object files. The hash is that of its name, which git derives from its content.
    Linked,
}

pub fn hash_of(bytes: &[u8]) -> Hash {
    finish(Sha256::new_with_prefix(bytes))
}

fn finish(hasher: Sha256) -> Hash {
    *hasher.finalize().first_chunk().expect("a SHA-256 has 32 bytes")
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Blob {
    /// The name of the file that holds it.
    pub fn file_name(&self) -> String {
        match self.place {
            Place::Packed { pack, .. } => pack_name(pack),
            Place::OwnFile | Place::Linked => hex(&self.hash),
        }
    }
}

fn pack_name(pack: u64) -> String {
    format!("{pack:012x}.pack")
}

pub struct Blobs {
    pub folder: PathBuf,
    open_packs: Mutex<HashMap<u64, Arc<File>>>,
    pack_sizes: Mutex<HashMap<u64, u64>>,
}

impl Blobs {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            open_packs: Mutex::default(),
            pack_sizes: Mutex::default(),
        }
    }

    /// False if the blob's file is gone, or was cut short by a power failure.
    pub fn contains(&self, blob: &Blob) -> bool {
        let file_size = || fs::metadata(self.path_of(blob)).map_or(0, |metadata| metadata.len());
        match blob.place {
            Place::Packed { pack, offset } => {
                offset + blob.size <= *lock(&self.pack_sizes).entry(pack).or_insert_with(file_size)
            }
            Place::OwnFile | Place::Linked => file_size() == blob.size,
        }
    }

    fn path_of(&self, blob: &Blob) -> PathBuf {
        self.folder.join(blob.file_name())
    }

    pub fn read(&self, blob: &Blob) -> io::Result<Vec<u8>> {
        let mut content = Vec::new();
        self.copy_to(blob, &mut content)?;
        Ok(content)
    }

    /// Fails if the blob is not what was stored, though only after it has been written to `output`.
    pub fn copy_to(&self, blob: &Blob, output: &mut impl Write) -> io::Result<()> {
        if !self.contains(blob) {
            return Err(self.damaged(blob));
        }
        let hash = match blob.place {
            Place::Packed { pack, offset } => {
                let mut content = vec![0; blob.size as usize];
                self.open_pack(pack)?.read_exact_at(&mut content, offset)?;
                output.write_all(&content)?;
                hash_of(&content)
            }
            Place::OwnFile => copy_and_hash(File::open(self.path_of(blob))?, output, || Ok(()))?,
            Place::Linked => {
                io::copy(&mut File::open(self.path_of(blob))?, output)?;
                blob.hash
            }
        };
        if hash != blob.hash {
            return Err(self.damaged(blob));
        }
        Ok(())
    }

    /// For a program that has to be given a path.
    pub fn copy_to_temporary_file(&self, blob: &Blob) -> io::Result<tempfile::NamedTempFile> {
        let mut copy = tempfile::NamedTempFile::new_in(&self.folder)?;
        self.copy_to(blob, &mut copy)?;
        Ok(copy)
    }

    fn damaged(&self, blob: &Blob) -> io::Error {
        io::Error::other(format!("{} is missing or damaged", self.path_of(blob).display()))
    }

    fn open_pack(&self, pack: u64) -> io::Result<Arc<File>> {
        let mut open = lock(&self.open_packs);
        if let Some(file) = open.get(&pack) {
            return Ok(file.clone());
        }
        if open.len() == MAX_OPEN_PACKS {
            open.clear();
        }
        let file = Arc::new(File::open(self.folder.join(pack_name(pack)))?);
        open.insert(pack, file.clone());
        Ok(file)
    }
}

/// `go_on` is asked before each part.
fn copy_and_hash(
    mut input: impl Read,
    output: &mut impl Write,
    go_on: impl Fn() -> io::Result<()>,
) -> io::Result<Hash> {
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        go_on()?;
        let count = input.read(&mut buffer)?;
        if count == 0 {
            return Ok(finish(hasher));
        }
        hasher.update(&buffer[..count]);
        output.write_all(&buffer[..count])?;
    }
}

pub fn check_not_cancelled(cancel: &CancellationToken) -> io::Result<()> {
    if cancel.is_cancelled() {
        return Err(io::Error::other("it was aborted"));
    }
    Ok(())
}

/// Adds the blobs of one snapshot, from any number of threads. Unless it is finished, it removes them again.
pub struct BlobWriter<'a> {
    blobs: &'a Blobs,
    pack_id: u64,
    pack: Mutex<Option<Pack>>,
    created_files: Mutex<Vec<PathBuf>>,
    written_bytes: AtomicU64,
    max_bytes: u64,
    cancel: &'a CancellationToken,
}

struct Pack {
    file: BufWriter<File>,
    size: u64,
}

impl<'a> BlobWriter<'a> {
    /// Writing more than `max_bytes` fails with [`io::ErrorKind::QuotaExceeded`].
    pub fn new(blobs: &'a Blobs, max_bytes: u64, cancel: &'a CancellationToken) -> Self {
        Self {
            blobs,
            // These 48 bits of a UUID are all random, and JSON holds them exactly.
            pack_id: (uuid::Uuid::new_v4().as_u128() >> 80) as u64,
            pack: Mutex::default(),
            created_files: Mutex::default(),
            written_bytes: AtomicU64::new(0),
            max_bytes,
            cancel,
        }
    }

    fn reserve(&self, bytes: u64) -> io::Result<()> {
        check_not_cancelled(self.cancel)?;
        if self.written_bytes.fetch_add(bytes, Ordering::Relaxed) + bytes > self.max_bytes {
            let why = format!(
                "it needs over {} MiB, which is all that checkpoints.maxMegabytes or the free disk space allows",
                self.max_bytes >> 20
            );
            return Err(io::Error::new(io::ErrorKind::QuotaExceeded, why));
        }
        Ok(())
    }

    /// Stores `content` in the pack, unless `previous` has the same.
    pub fn add(&self, content: &[u8], previous: Option<Blob>) -> io::Result<Blob> {
        let hash = hash_of(content);
        if let Some(previous) = previous
            && previous.hash == hash
            && self.blobs.contains(&previous)
        {
            return Ok(previous);
        }
        let size = content.len() as u64;
        self.reserve(size)?;
        let mut guard = lock(&self.pack);
        let pack = match &mut *guard {
            Some(pack) => pack,
            None => guard.insert(self.create_pack()?),
        };
        pack.file.write_all(content)?;
        let place = Place::Packed {
            pack: self.pack_id,
            offset: pack.size,
        };
        pack.size += size;
        Ok(Blob { hash, size, place })
    }

    fn create_pack(&self) -> io::Result<Pack> {
        let path = self.blobs.folder.join(pack_name(self.pack_id));
        let mut options = File::options();
        let file = options
            .write(true)
            .create_new(true)
            .mode(files::PRIVATE_MODE)
            .open(&path)?;
        lock(&self.created_files).push(path);
        Ok(Pack {
            file: BufWriter::with_capacity(BUFFER_BYTES, file),
            size: 0,
        })
    }

    /// Stores the first `size` bytes of a large file.
    pub fn add_file(&self, file: &File, size: u64) -> io::Result<Blob> {
        self.reserve(size)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.blobs.folder)?;
        let hash = copy_and_hash(file.take(size), &mut draft, || check_not_cancelled(self.cancel))?;
        let blob = Blob {
            hash,
            size: draft.as_file().metadata()?.len(),
            place: Place::OwnFile,
        };
        if self.blobs.contains(&blob) {
            self.written_bytes.fetch_sub(size, Ordering::Relaxed);
        } else {
            let path = self.blobs.path_of(&blob);
            draft.persist(&path)?;
            lock(&self.created_files).push(path);
        }
        Ok(blob)
    }

    /// Keeps one of git's object files without copying it. `None` if no link can be made, as between file systems.
    pub fn link(&self, folder: BorrowedFd, name: &OsStr, size: u64) -> Option<Blob> {
        let blob = Blob {
            hash: hash_of(format!("{size} {}", Path::new(name).display()).as_bytes()),
            size,
            place: Place::Linked,
        };
        match rustix::fs::linkat(folder, name, CWD, self.blobs.path_of(&blob), AtFlags::empty()) {
            Ok(()) | Err(Errno::EXIST) if self.blobs.contains(&blob) => Some(blob),
            _ => None,
        }
    }

    /// Returns how many bytes the store has grown by.
    pub fn finish(self) -> io::Result<u64> {
        if let Some(pack) = lock(&self.pack).as_mut() {
            pack.file.flush()?;
        }
        lock(&self.created_files).clear();
        Ok(self.written_bytes.load(Ordering::Relaxed))
    }
}

impl Drop for BlobWriter<'_> {
    fn drop(&mut self) {
        for path in lock(&self.created_files).drain(..) {
            // Pruning removes whatever is left.
            let _ = fs::remove_file(path);
        }
    }
}
