//! The log of a job: its output as plain, censored text, of which only the latest part is kept.

use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use super::output_files::{OutputFile, OutputFiles};
use crate::os::off_thread;

/// A log that would grow past this is cut down to about [`KEPT_BYTES`].
const MAX_BYTES: u64 = 2 << 20;
const KEPT_BYTES: usize = 1 << 20;
const CUT_NOTE: &str = "[Earlier output was dropped]\n";

pub(super) struct JobLog {
    output: Arc<OutputFile>,
}

impl JobLog {
    pub async fn create(files: Arc<OutputFiles>) -> io::Result<Self> {
        let output = off_thread(move || files.create()).await?;
        Ok(Self {
            output: Arc::new(output),
        })
    }

    pub fn path(&self) -> PathBuf {
        self.output.path.clone()
    }

    /// Text that cannot be written is lost, since a full disk should not stop the job.
    pub async fn append(&self, text: String) {
        if text.is_empty() {
            return;
        }
        let output = self.output.clone();
        if let Err(error) = off_thread(move || append(&output.file, &text)).await {
            tracing::debug!("Could not write to {}: {error}", self.output.path.display());
        }
    }
}

fn append(file: &std::fs::File, text: &str) -> io::Result<()> {
    // The length is asked for each time, since a command may empty the log.
    let mut length = file.metadata()?.len();
    if length + text.len() as u64 > MAX_BYTES {
        length = keep_end(file, length)?;
    }
    file.write_all_at(text.as_bytes(), length)
}

/// Moves the last lines to the start of the file, and returns its new length.
fn keep_end(file: &std::fs::File, length: u64) -> io::Result<u64> {
    let start = length.saturating_sub(KEPT_BYTES as u64);
    let mut end = vec![0; (length - start) as usize];
    file.read_exact_at(&mut end, start)?;
    let first_line = memchr::memchr(b'\n', &end).map_or(0, |at| at + 1);
    let kept = [CUT_NOTE.as_bytes(), &end[first_line..]].concat();
    file.write_all_at(&kept, 0)?;
    file.set_len(kept.len() as u64)?;
    Ok(kept.len() as u64)
}
