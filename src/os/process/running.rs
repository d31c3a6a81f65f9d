//! A command that has started: its output as it comes, and its end.

use std::io::{self, PipeReader};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::process::Child;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::{Censor, kill_group};

/// When the shell has gone but something that it started holds the pipe, output is taken until it pauses this long.
const QUIET_TIME: Duration = Duration::from_millis(100);
/// A background job that never pauses holds the result back no longer than this.
const MAX_LINGER: Duration = Duration::from_millis(500);
const CHUNK_BYTES: usize = 32 << 10;
#[cfg(target_os = "linux")]
const FLOOD_PIPE_BYTES: usize = 1 << 20;
const BLOCK_BYTES: usize = 4 << 10;
/// Reading each block of a flood as it comes would keep its writer waiting for the pipe's lock.
const FLOOD_PAUSE: Duration = Duration::from_micros(150);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// As a shell reports it: 128 plus the number for a signal.
    Code(i32),
    TimedOut,
    Aborted,
}

impl Exit {
    fn of(status: ExitStatus) -> Self {
        let by_signal = 128 + status.signal().unwrap_or_default();
        Self::Code(status.code().unwrap_or(by_signal))
    }

    pub fn code(self) -> Option<i32> {
        match self {
            Self::Code(code) => Some(code),
            Self::TimedOut | Self::Aborted => None,
        }
    }
}

/// What [`Running::next`] found.
pub enum Progress<'a> {
    /// More of stdout and stderr, merged.
    Output(&'a [u8]),
    Ended(Exit),
}

/// Dropping it kills the command.
pub struct Running {
    child: Child,
    /// `None` once no more output is taken.
    output: Option<pipe::Receiver>,
    chunk: Vec<u8>,
    /// How much of `chunk` has been handed out. The censor holds back the rest.
    passed: usize,
    censor: Censor,
    cancel: CancellationToken,
    timeout_at: Option<Instant>,
    ending: Option<Ending>,
    is_flooded: bool,
}

/// The shell has gone, and the last output is being read.
struct Ending {
    exit: Exit,
    at: Instant,
    last_output_at: Instant,
    /// What is left of the bytes that the pipe held at the exit. They are read however slow the reader is.
    unread_bytes: u64,
}

impl Running {
    pub(super) fn new(
        child: Child,
        output: PipeReader,
        censor: Censor,
        timeout: Option<Duration>,
        cancel: &CancellationToken,
    ) -> io::Result<Self> {
        Ok(Self {
            child,
            output: Some(pipe::Receiver::from_owned_fd(output.into())?),
            chunk: Vec::with_capacity(CHUNK_BYTES),
            passed: 0,
            censor,
            cancel: cancel.clone(),
            timeout_at: timeout.map(|timeout| Instant::now() + timeout),
            ending: None,
            is_flooded: false,
        })
    }

    /// Waits for output or for the end. Nothing is lost if the wait is given up.
    pub async fn next(&mut self) -> io::Result<Progress<'_>> {
        let was_short_read = (BLOCK_BYTES..CHUNK_BYTES - BLOCK_BYTES).contains(&self.passed);
        if self.is_flooded && was_short_read {
            // The async timer is too coarse for this.
            std::thread::sleep(FLOOD_PAUSE);
        }
        self.chunk.drain(..self.passed);
        self.passed = 0;
        loop {
            if let Some(ending) = &self.ending
                && self.output.is_none()
            {
                if self.chunk.is_empty() {
                    return Ok(Progress::Ended(ending.exit));
                }
                self.passed = self.chunk.len();
                return Ok(Progress::Output(&self.chunk));
            }
            let is_running = self.ending.is_none();
            let deadline = self.deadline();
            tokio::select! {
                biased;
                () = self.cancel.cancelled(), if is_running => self.kill(Exit::Aborted),
                () = wait_until(deadline) => {
                    if is_running {
                        self.kill(Exit::TimedOut);
                    } else {
                        self.discard_output();
                    }
                }
                status = self.child.wait(), if is_running => self.end(Exit::of(status?)),
                count = read_more(self.output.as_mut(), &mut self.chunk) => match count? {
                    0 => self.output = None,
                    count => return Ok(self.pass_on(count)),
                },
            }
        }
    }

    /// Until the exit, the timeout. After it, the time to stop waiting for output.
    fn deadline(&self) -> Option<Instant> {
        match &self.ending {
            None => self.timeout_at,
            Some(ending) if ending.unread_bytes > 0 => None,
            Some(ending) => Some(Instant::min(ending.last_output_at + QUIET_TIME, ending.at + MAX_LINGER)),
        }
    }

    fn pass_on(&mut self, new_bytes: usize) -> Progress<'_> {
        if let Some(ending) = &mut self.ending {
            ending.unread_bytes = ending.unread_bytes.saturating_sub(new_bytes as u64);
            ending.last_output_at = Instant::now();
        }
        if !self.is_flooded && self.chunk.len() >= CHUNK_BYTES {
            self.is_flooded = true;
            self.widen_pipe();
        }
        self.passed = (self.censor)(&mut self.chunk);
        Progress::Output(&self.chunk[..self.passed])
    }

    fn end(&mut self, exit: Exit) {
        let unread_bytes = match &self.output {
            Some(pipe) => rustix::io::ioctl_fionread(pipe).unwrap_or(0),
            None => 0,
        };
        let now = Instant::now();
        self.ending = Some(Ending {
            exit,
            at: now,
            last_output_at: now,
            unread_bytes,
        });
    }

    fn kill(&mut self, why: Exit) {
        if let Some(leader) = self.child.id() {
            kill_group(leader);
        }
        self.end(why);
    }

    /// A background job keeps its reader, since a closed pipe would kill it at its next write.
    fn discard_output(&mut self) {
        if let Some(mut pipe) = self.output.take() {
            tokio::spawn(async move { tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await });
        }
    }

    /// A larger pipe means fewer switches between the writer and this process.
    fn widen_pipe(&self) {
        #[cfg(target_os = "linux")]
        if let Some(pipe) = &self.output {
            let _ = rustix::pipe::fcntl_setpipe_size(pipe, FLOOD_PIPE_BYTES);
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.ending.is_none() {
            self.kill(Exit::Aborted);
        }
    }
}

/// Without a deadline, waits for ever.
async fn wait_until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => sleep_until(deadline).await,
        None => std::future::pending().await,
    }
}

/// Without a pipe, waits for ever.
async fn read_more(pipe: Option<&mut pipe::Receiver>, chunk: &mut Vec<u8>) -> io::Result<usize> {
    match pipe {
        Some(pipe) => pipe.read_buf(chunk).await,
        None => std::future::pending().await,
    }
}
