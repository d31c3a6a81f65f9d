//! The file for output that is too long to return. It is written on another thread, while more output is read.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use tokio::task::{JoinHandle, spawn_blocking};

use super::output_files::{OutputFile, OutputFiles};

pub(super) struct Spill {
    files: Arc<OutputFiles>,
    /// The latest write, which may be under way. The first one creates the file.
    latest: Option<JoinHandle<io::Result<Written>>>,
}

struct Written {
    output: OutputFile,
    /// The next write uses it again, which spares fresh pages.
    buffer: Vec<u8>,
}

impl Spill {
    pub fn new(files: Arc<OutputFiles>) -> Self {
        Self { files, latest: None }
    }

    /// Waits for the write before, and starts this one. After a failure nothing more is written.
    pub async fn write(&mut self, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        let mut before = self.finish_latest().await;
        let mut buffer = match &mut before {
            Some(Ok(written)) => std::mem::take(&mut written.buffer),
            _ => Vec::new(),
        };
        buffer.clear();
        buffer.extend_from_slice(bytes);
        let files = self.files.clone();
        self.latest = Some(spawn_blocking(move || {
            let output = match before {
                Some(written) => written?.output,
                None => files.create()?,
            };
            append(output, buffer)
        }));
    }

    /// The file, or why there is none. `None` if nothing was written.
    pub async fn into_path(mut self) -> Option<Result<PathBuf, String>> {
        match self.finish_latest().await? {
            Ok(written) => Some(Ok(written.output.path)),
            Err(error) => Some(Err(error.to_string())),
        }
    }

    async fn finish_latest(&mut self) -> Option<io::Result<Written>> {
        let joined = self.latest.take()?.await;
        Some(joined.unwrap_or_else(|crash| Err(crash.into())))
    }
}

fn append(mut output: OutputFile, buffer: Vec<u8>) -> io::Result<Written> {
    if let Err(error) = output.file.write_all(&buffer) {
        // Half a file would pass for the whole output.
        let _ = std::fs::remove_file(&output.path);
        return Err(error);
    }
    Ok(Written { output, buffer })
}
