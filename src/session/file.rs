//! A session's open file. It can start as a hidden draft, and is put back if another program deletes or replaces it.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::config::files;
use crate::os::log_file::LogFile;

const CHUNK_BYTES: u64 = 256 << 10;

pub(super) struct SessionFile {
    pub lines: LogFile,
    /// The hidden name of a file that is not whole yet. Dropping it deletes the file.
    draft: Option<TempPath>,
}

impl From<LogFile> for SessionFile {
    fn from(lines: LogFile) -> Self {
        Self { lines, draft: None }
    }
}

impl SessionFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        files::create_private_dir(&folder_of(path))?;
        Ok(LogFile::create(&files::real_path(path))?.into())
    }

    /// Makes a hidden file beside `path`, which [`publish`](Self::publish) moves there.
    pub fn create_draft(path: &Path) -> io::Result<Self> {
        let folder = folder_of(path);
        files::create_private_dir(&folder)?;
        let draft = tempfile::Builder::new()
            .prefix(".rang-")
            .make_in(folder, LogFile::create)?;
        let (lines, name) = draft.into_parts();
        Ok(Self {
            lines,
            draft: Some(name),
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

    /// If the file has been deleted or replaced, puts its content at `path` again, and goes on there.
    ///
    /// A replacement is only ever appended to, and only if it is an earlier or later state of this same file.
    pub fn restore_if_lost(&mut self, path: &Path) -> io::Result<()> {
        if self.draft.is_some() {
            return Ok(());
        }
        let mut successor = match fs::metadata(path) {
            Ok(found) if self.lines.is_same_file(&found)? => return Ok(()),
            Ok(found) if found.is_file() => self.open_replacement(path)?,
            Ok(_) => return Err(replaced_by_other_content()),
            Err(error) if error.kind() == ErrorKind::NotFound => Self::create_draft(path)?,
            Err(error) => return Err(error),
        };
        while successor.lines.len() < self.lines.len() {
            let start = successor.lines.len();
            let end = self.lines.len().min(start + CHUNK_BYTES);
            let mut chunk = self.lines.read(start, end)?;
            successor.lines.append(&mut chunk)?;
        }
        successor.publish(path)?;
        *self = successor;
        Ok(())
    }

    /// Opens the file that has taken this one's place, as far as the two are the same.
    fn open_replacement(&self, path: &Path) -> io::Result<Self> {
        let mut found = match LogFile::open(path) {
            Ok(file) => file,
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Err(replaced_by_other_content()),
            Err(error) => return Err(error),
        };
        let shared = self.lines.len().min(found.len());
        for start in (0..shared).step_by(CHUNK_BYTES as usize) {
            let end = shared.min(start + CHUNK_BYTES);
            if self.lines.read(start, end)? != found.read(start, end)? {
                return Err(replaced_by_other_content());
            }
        }
        found.rewind_to(shared)?;
        // The program that made it may not have synced it.
        found.mark_unsynced();
        Ok(found.into())
    }
}

fn replaced_by_other_content() -> io::Error {
    io::Error::other(
        "another program has put a different file in its place. \
         Move that away, or save the conversation to a new file with the clone command",
    )
}

/// The folder that really holds the file, if `path` is a link.
fn folder_of(path: &Path) -> PathBuf {
    let mut folder = files::real_path(path);
    folder.pop();
    folder
}
