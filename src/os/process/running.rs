//! A command that has started: its output as it comes, and its end.

use std::io::{self, PipeReader};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::rc::Rc;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::job::Background;
use super::output_pipe::{CHUNK_BYTES, OutputPipe};
use super::{Capture, Censor, Launcher, Owner, Pause, PlainText, ProcessTree, Shell, Tail, explain_start_error};

/// When the shell has gone but something that it started holds the pipe, output is taken until it pauses this long.
const QUIET_TIME: Duration = Duration::from_millis(100);
/// A background job that never pauses holds the result back no longer than this.
const MAX_LINGER: Duration = Duration::from_millis(500);
/// A process that ends this soon after the shell, as git's maintenance mostly does, makes no job.
const SETTLE_TIME: Duration = Duration::from_millis(20);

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
    command: String,
    shell_program: PathBuf,
    processes: ProcessTree,
    launcher: Rc<Launcher>,
    owner: Rc<Owner>,
    output: OutputPipe,
    chunk: Vec<u8>,
    /// How much of `chunk` has been handed out. The censor holds back the rest.
    passed: usize,
    censor: Censor,
    /// For the log, if the command becomes a job.
    plain_text: PlainText,
    cancel: CancellationToken,
    timeout_at: Option<Instant>,
    pause: Rc<Pause>,
    ending: Option<Ending>,
}

/// The shell has gone, and the last output is being read.
struct Ending {
    exit: Exit,
    at: Instant,
    last_output_at: Instant,
    /// What is left of the bytes that the pipe held at the exit. They are read however slow the reader is.
    unread_bytes: u64,
    /// Whether the time to wait for more output has passed.
    is_over: bool,
}

impl Running {
    pub(super) fn new(
        shell: &Shell,
        command: &str,
        processes: ProcessTree,
        output: PipeReader,
        timeout: Option<Duration>,
        cancel: &CancellationToken,
    ) -> io::Result<Self> {
        Ok(Self {
            command: command.to_owned(),
            shell_program: shell.program.clone(),
            processes,
            launcher: shell.launcher.clone(),
            owner: shell.owner.clone(),
            output: OutputPipe::new(output)?,
            chunk: Vec::with_capacity(CHUNK_BYTES),
            passed: 0,
            censor: shell.censor.clone(),
            plain_text: PlainText::new(shell),
            cancel: cancel.clone(),
            timeout_at: timeout.map(|timeout| Instant::now() + timeout),
            pause: shell.pause.clone(),
            ending: None,
        })
    }

    /// Sets the command that is listed if this becomes a job.
    pub fn name_job(&mut self, command: &str) {
        command.clone_into(&mut self.command);
    }

    /// Waits for output or for the end. Nothing is lost if the wait is given up.
    pub async fn next(&mut self) -> io::Result<Progress<'_>> {
        self.chunk.drain(..self.passed);
        self.passed = 0;
        loop {
            if let Some(ending) = &self.ending
                && (self.output.is_closed() || ending.is_over)
            {
                // What the censor holds back may be the start of a secret whose rest a job is about to print.
                let may_go_on = !self.output.is_closed() && self.leaves_job();
                if self.chunk.is_empty() || may_go_on {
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
                () = wait_until(deadline) => match &mut self.ending {
                    Some(ending) => ending.is_over = true,
                    // A pause has put the timeout off.
                    None if self.timeout_at.is_some_and(|at| self.pause.postpone(at) > Instant::now()) => {}
                    None => self.kill(Exit::TimedOut),
                },
                status = self.processes.wait(), if is_running => match status {
                    Ok(status) => self.end(Exit::of(status)),
                    Err(error) => return Err(explain_start_error(&self.shell_program, error)),
                },
                count = self.output.read(&mut self.chunk) => {
                    if let count @ 1.. = count? {
                        return Ok(self.pass_on(count));
                    }
                }
            }
        }
    }

    /// To be called after [`Progress::Ended`]. The processes that are left become a job, unless the command was cut short.
    pub async fn finish(mut self, capture: Capture) -> Tail {
        let mut tail = capture.finish().await;
        if self.leaves_job() && self.output.is_closed() {
            let _ = tokio::time::timeout(SETTLE_TIME, self.processes.wait_until_empty()).await;
        }
        if !self.leaves_job() {
            self.processes.end().await;
            self.launcher.take_back(self.processes);
            return tail;
        }
        let output_so_far = tail.text.clone() + &self.plain_text.push(&self.chunk);
        let background = Background {
            processes: self.processes,
            output: self.output.into_receiver(),
            plain_text: self.plain_text,
        };
        tail.job = Some(self.owner.adopt(self.command, output_so_far, background).await);
        tail
    }

    fn leaves_job(&self) -> bool {
        let has_exited = self.ending.as_ref().is_some_and(|ending| ending.exit.code().is_some());
        has_exited && !self.cancel.is_cancelled() && !self.processes.is_empty()
    }

    /// Until the exit, the timeout. After it, the time to stop waiting for output.
    fn deadline(&self) -> Option<Instant> {
        match &self.ending {
            None => self.timeout_at.map(|at| self.pause.postpone(at)),
            Some(ending) if ending.unread_bytes > 0 => None,
            Some(ending) => Some(Instant::min(ending.last_output_at + QUIET_TIME, ending.at + MAX_LINGER)),
        }
    }

    fn pass_on(&mut self, new_bytes: usize) -> Progress<'_> {
        if let Some(ending) = &mut self.ending {
            ending.unread_bytes = ending.unread_bytes.saturating_sub(new_bytes as u64);
            ending.last_output_at = Instant::now();
        }
        self.passed = (self.censor)(&mut self.chunk);
        Progress::Output(&self.chunk[..self.passed])
    }

    fn end(&mut self, exit: Exit) {
        let now = Instant::now();
        self.ending = Some(Ending {
            exit,
            at: now,
            last_output_at: now,
            unread_bytes: self.output.unread_bytes(),
            is_over: false,
        });
    }

    fn kill(&mut self, why: Exit) {
        self.processes.kill();
        self.end(why);
    }
}

/// Without a deadline, waits for ever.
async fn wait_until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => sleep_until(deadline).await,
        None => std::future::pending().await,
    }
}
