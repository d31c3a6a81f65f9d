//! Reads a command's output, in a way that slows a flood of it down as little as possible.

use std::io::{self, PipeReader};
use std::os::fd::{AsFd, OwnedFd};
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::Instant;

pub(super) const CHUNK_BYTES: usize = 64 << 10;
/// A read of this much shows that the writer is faster than the reader.
const FLOOD_BYTES: usize = 32 << 10;
#[cfg(target_os = "linux")]
const FLOOD_PIPE_BYTES: usize = 1 << 20;
/// A read of less than this shows that a flood has ebbed.
const BLOCK_BYTES: usize = 4 << 10;
/// Once a flood's pipe has been emptied, it fills for this long. Being woken for each block would cost both sides more.
const REST: Duration = Duration::from_micros(80);
/// Output that never pauses keeps the shared thread for no longer than this at a time.
const TIME_SLICE: Duration = Duration::from_millis(1);

pub(super) struct OutputPipe {
    state: State,
    is_flooded: bool,
    last_yield_at: Instant,
}

enum State {
    Watched(Receiver),
    /// The runtime does not watch the pipe until the timer has ended. Its own timer is too coarse for this.
    Resting {
        pipe: OwnedFd,
        timer: JoinHandle<()>,
    },
    /// Every process has closed it.
    Closed,
}

impl OutputPipe {
    pub fn new(pipe: PipeReader) -> io::Result<Self> {
        Ok(Self {
            state: State::Watched(Receiver::from_owned_fd(pipe.into())?),
            is_flooded: false,
            last_yield_at: Instant::now(),
        })
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.state, State::Closed)
    }

    pub fn unread_bytes(&self) -> u64 {
        let pipe = match &self.state {
            State::Watched(pipe) => pipe.as_fd(),
            State::Resting { pipe, .. } => pipe.as_fd(),
            State::Closed => return 0,
        };
        rustix::io::ioctl_fionread(pipe).unwrap_or(0)
    }

    /// Adds to `chunk`, and returns how many bytes that was: 0 at the end, after which it waits for ever.
    ///
    /// Nothing is lost if the wait is given up.
    pub async fn read(&mut self, chunk: &mut Vec<u8>) -> io::Result<usize> {
        if let State::Resting { timer, .. } = &mut self.state {
            timer.await?;
            self.watch()?;
        }
        if self.is_flooded && self.last_yield_at.elapsed() > TIME_SLICE {
            self.last_yield_at = Instant::now();
            tokio::task::yield_now().await;
        }
        let State::Watched(pipe) = &mut self.state else {
            return std::future::pending().await;
        };
        let count = pipe.read_buf(chunk).await?;
        if count >= FLOOD_BYTES && !self.is_flooded {
            self.is_flooded = true;
            widen(pipe);
        }
        let has_emptied_pipe = chunk.len() < chunk.capacity();
        if count == 0 {
            self.state = State::Closed;
        } else if self.is_flooded && has_emptied_pipe && count >= BLOCK_BYTES {
            self.rest()?;
        }
        Ok(count)
    }

    /// `None` if no process holds the pipe.
    pub fn into_receiver(mut self) -> Option<Receiver> {
        self.watch().ok()?;
        match self.state {
            State::Watched(pipe) => Some(pipe),
            State::Resting { .. } | State::Closed => None,
        }
    }

    fn rest(&mut self) -> io::Result<()> {
        self.state = match std::mem::replace(&mut self.state, State::Closed) {
            State::Watched(pipe) => State::Resting {
                pipe: pipe.into_nonblocking_fd()?,
                timer: spawn_blocking(|| std::thread::sleep(REST)),
            },
            other => other,
        };
        Ok(())
    }

    fn watch(&mut self) -> io::Result<()> {
        self.state = match std::mem::replace(&mut self.state, State::Closed) {
            State::Resting { pipe, .. } => State::Watched(Receiver::from_owned_fd_unchecked(pipe)?),
            other => other,
        };
        Ok(())
    }
}

/// A larger pipe means fewer switches between the writer and this process.
#[cfg(target_os = "linux")]
fn widen(pipe: &Receiver) {
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, FLOOD_PIPE_BYTES);
}

#[cfg(not(target_os = "linux"))]
fn widen(_pipe: &Receiver) {}
