//! Reads a command's output, in a way that slows a flood of it down as little as possible.

use std::io::{self, PipeReader};
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;
use tokio::time::Instant;

pub(super) const CHUNK_BYTES: usize = 64 << 10;
/// A read of this much shows that the writer is faster than the reader.
const FLOOD_BYTES: usize = 32 << 10;
#[cfg(target_os = "linux")]
const FLOOD_PIPE_BYTES: usize = 1 << 20;
/// A read of less than this shows that a flood has ebbed.
const BLOCK_BYTES: usize = 4 << 10;
/// Once a flood's pipe has been emptied, it fills for this long. Being woken for each block would cost both sides more.
/// The thread sleeps through it, since the pipe would be full before a timer of the runtime fires.
const REST: Duration = Duration::from_micros(200);
/// Output that never pauses keeps the shared thread for no longer than this at a time.
const TIME_SLICE: Duration = Duration::from_millis(1);

pub(super) struct OutputPipe {
    /// `None` once every process has closed it.
    pipe: Option<Receiver>,
    is_flooded: bool,
    needs_rest: bool,
    last_yield_at: Instant,
}

impl OutputPipe {
    pub fn new(pipe: PipeReader) -> io::Result<Self> {
        Ok(Self {
            pipe: Some(Receiver::from_owned_fd(pipe.into())?),
            is_flooded: false,
            needs_rest: false,
            last_yield_at: Instant::now(),
        })
    }

    pub fn is_closed(&self) -> bool {
        self.pipe.is_none()
    }

    pub fn unread_bytes(&self) -> u64 {
        let Some(pipe) = &self.pipe else { return 0 };
        rustix::io::ioctl_fionread(pipe).unwrap_or(0)
    }

    /// Adds to `chunk`, and returns how many bytes that was: 0 at the end, after which it waits for ever.
    ///
    /// Nothing is lost if the wait is given up.
    pub async fn read(&mut self, chunk: &mut Vec<u8>) -> io::Result<usize> {
        if std::mem::take(&mut self.needs_rest) {
            std::thread::sleep(REST);
        }
        if self.is_flooded && self.last_yield_at.elapsed() > TIME_SLICE {
            self.last_yield_at = Instant::now();
            tokio::task::yield_now().await;
        }
        let Some(pipe) = &mut self.pipe else {
            return std::future::pending().await;
        };
        let count = pipe.read_buf(chunk).await?;
        if count >= FLOOD_BYTES && !self.is_flooded {
            self.is_flooded = true;
            widen(pipe);
        }
        let has_emptied_pipe = chunk.len() < chunk.capacity();
        self.needs_rest = self.is_flooded && has_emptied_pipe && count >= BLOCK_BYTES;
        if count == 0 {
            self.pipe = None;
        }
        Ok(count)
    }

    /// `None` if no process holds the pipe.
    pub fn into_receiver(self) -> Option<Receiver> {
        self.pipe
    }
}

/// A larger pipe means fewer switches between the writer and this process.
#[cfg(target_os = "linux")]
fn widen(pipe: &Receiver) {
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, FLOOD_PIPE_BYTES);
}

#[cfg(not(target_os = "linux"))]
fn widen(_pipe: &Receiver) {}
