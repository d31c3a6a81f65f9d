//! Running shell commands. Knows nothing of tools or sessions.
//!
//! A command gets no input and no terminal, and dies with its whole process group.

mod capture;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

pub use capture::{Capture, MAX_BYTES, MAX_LINES, Tail};
use rustix::process::{Pid, Signal};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

/// How long output is still taken after the shell has gone, if something that it started holds the pipe.
const LINGER: Duration = Duration::from_millis(100);
const CHUNK_BYTES: usize = 32 << 10;
#[cfg(target_os = "linux")]
const FLOOD_PIPE_BYTES: usize = 1 << 20;
const BLOCK_BYTES: usize = 4 << 10;
/// Reading each block of a flood as it comes would keep its writer waiting for the pipe's lock.
const FLOOD_PAUSE: Duration = Duration::from_micros(150);

/// Rewrites output before anything else sees it, and says how many bytes may pass. The rest is shown to it again.
pub type Censor = Rc<dyn Fn(&mut Vec<u8>) -> usize>;

/// How and where commands run.
#[derive(Clone)]
pub struct Shell {
    pub program: PathBuf,
    /// Lines that run before each command.
    pub prefix: Option<String>,
    pub cwd: PathBuf,
    pub vars: BTreeMap<OsString, OsString>,
    pub censor: Censor,
    /// Where output that is too long to keep in memory goes.
    pub spill_dir: PathBuf,
    /// Runs in the child between fork and exec, so it may make system calls and nothing else.
    pub before_exec: Option<Arc<dyn Fn() -> io::Result<()> + Send + Sync>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// As a shell reports it: 128 plus the number for a signal.
    Code(i32),
    TimedOut,
    Aborted,
}

impl Exit {
    pub fn code(self) -> Option<i32> {
        if let Self::Code(code) = self { Some(code) } else { None }
    }
}

/// What [`Running::next`] found.
pub enum Progress<'a> {
    /// More of stdout and stderr, merged.
    Output(&'a [u8]),
    Ended(Exit),
}

/// A command that has started. Dropping it kills the command.
pub struct Running {
    child: tokio::process::Child,
    output: Option<pipe::Receiver>,
    chunk: Vec<u8>,
    /// How much of `chunk` has been handed out.
    passed: usize,
    censor: Censor,
    cancel: CancellationToken,
    /// Until the exit, the timeout. After it, the end of lingering.
    deadline: Option<Instant>,
    exit: Option<Exit>,
    /// What the pipe held at the exit. It is read however slow the reader is.
    owed: u64,
    is_flooded: bool,
}

impl Shell {
    /// The first bash on `PATH`, or else the system's `sh`.
    pub fn find_program(path: Option<&str>) -> PathBuf {
        let folders = std::env::split_paths(path.unwrap_or_default()).filter(|folder| folder.is_absolute());
        let mut candidates = std::iter::once("/bin".into())
            .chain(folders)
            .map(|folder| folder.join("bash"));
        candidates.find(|program| program.is_file()).unwrap_or("/bin/sh".into())
    }

    /// `program` as the leader of a session of its own, with this shell's folder, variables and confinement.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> tokio::process::Command {
        let (mut command, before_exec) = (tokio::process::Command::new(program), self.before_exec.clone());
        command
            .current_dir(&self.cwd)
            .env_clear()
            .envs(&self.vars)
            .stdin(Stdio::null());
        let prepare = move || {
            rustix::process::setsid()?;
            before_exec.as_ref().map_or(Ok(()), |confine| confine())
        };
        // SAFETY: `prepare` makes only system calls, which is safe between fork and exec.
        unsafe { command.pre_exec(prepare) };
        command
    }

    pub fn start(&self, command: &str, timeout: Option<Duration>, cancel: &CancellationToken) -> io::Result<Running> {
        if !self.cwd.is_dir() {
            return Err(io::Error::other(format!(
                "The working folder {} does not exist",
                self.cwd.display()
            )));
        }
        let script = self
            .prefix
            .as_ref()
            .map_or(command.to_owned(), |prefix| format!("{prefix}\n{command}"));
        let (reader, writer) = io::pipe()?;
        let spawned = self
            .command(&self.program)
            .arg("-c")
            .arg(script)
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn();
        let child = spawned.map_err(|error| match error.kind() {
            ErrorKind::ArgumentListTooLong => io::Error::other("The command is too long to start; put it in a file"),
            kind => io::Error::new(kind, format!("Could not start {}: {error}", self.program.display())),
        })?;
        Ok(Running {
            child,
            output: Some(pipe::Receiver::from_owned_fd(reader.into())?),
            chunk: Vec::with_capacity(CHUNK_BYTES),
            passed: 0,
            censor: self.censor.clone(),
            cancel: cancel.clone(),
            deadline: timeout.map(|timeout| Instant::now() + timeout),
            exit: None,
            owed: 0,
            is_flooded: false,
        })
    }

    /// Runs a command to its end.
    pub async fn run(
        &self,
        command: &str,
        timeout: Option<Duration>,
        cancel: &CancellationToken,
    ) -> io::Result<(Exit, Tail)> {
        let (mut running, mut capture) = (self.start(command, timeout, cancel)?, Capture::new(&self.spill_dir));
        loop {
            match running.next().await? {
                Progress::Output(bytes) => capture.push(bytes),
                Progress::Ended(exit) => return Ok((exit, capture.finish())),
            }
        }
    }
}

impl Running {
    /// Waits for output or for the end. Nothing is lost if the wait is given up.
    pub async fn next(&mut self) -> io::Result<Progress<'_>> {
        if self.is_flooded && (BLOCK_BYTES..CHUNK_BYTES - BLOCK_BYTES).contains(&self.passed) {
            // The timer is too coarse for this.
            std::thread::sleep(FLOOD_PAUSE);
        }
        self.chunk.drain(..std::mem::take(&mut self.passed));
        loop {
            if let (Some(exit), None) = (self.exit, &self.output) {
                self.passed = self.chunk.len();
                return Ok(if self.chunk.is_empty() {
                    Progress::Ended(exit)
                } else {
                    Progress::Output(&self.chunk)
                });
            }
            let (running, reading) = (self.exit.is_none(), self.output.is_some());
            let read = async {
                self.output
                    .as_mut()
                    .expect("the branch is guarded")
                    .read_buf(&mut self.chunk)
                    .await
            };
            let deadline = self.deadline.filter(|_| self.owed == 0);
            tokio::select! {
                biased;
                () = self.cancel.cancelled(), if running => self.kill(Exit::Aborted),
                () = sleep_until(deadline.unwrap_or_else(Instant::now)), if deadline.is_some() => match running {
                    true => self.kill(Exit::TimedOut),
                    false => self.discard_output(),
                },
                status = self.child.wait(), if running => {
                    let status = status?;
                    self.ended(Exit::Code(status.code().unwrap_or(128 + status.signal().unwrap_or_default())));
                }
                count = read, if reading => match count? {
                    0 => self.output = None,
                    count => {
                        self.owed = self.owed.saturating_sub(count as u64);
                        self.widen_if_flooded();
                        self.passed = (self.censor)(&mut self.chunk);
                        return Ok(Progress::Output(&self.chunk[..self.passed]));
                    }
                },
            }
        }
    }

    fn ended(&mut self, exit: Exit) {
        self.exit = Some(exit);
        self.deadline = Some(Instant::now() + LINGER);
        self.owed = self
            .output
            .as_ref()
            .and_then(|pipe| rustix::io::ioctl_fionread(pipe).ok())
            .unwrap_or(0);
    }

    fn kill(&mut self, why: Exit) {
        self.kill_group();
        self.ended(why);
    }

    fn kill_group(&self) {
        self.child.id().into_iter().for_each(kill_group);
    }

    /// A background job keeps its reader, since a closed pipe would kill it at its next write.
    fn discard_output(&mut self) {
        if let Some(mut pipe) = self.output.take() {
            tokio::spawn(async move { tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await });
        }
    }

    /// A larger pipe means fewer switches between the writer and this process.
    fn widen_if_flooded(&mut self) {
        if self.chunk.len() >= CHUNK_BYTES && !std::mem::replace(&mut self.is_flooded, true) {
            #[cfg(target_os = "linux")]
            let _ = self
                .output
                .as_ref()
                .map(|pipe| rustix::pipe::fcntl_setpipe_size(pipe, FLOOD_PIPE_BYTES));
        }
    }
}

/// Kills what [`Shell::command`] started, and all that that has started.
pub fn kill_group(leader: u32) {
    // It fails only if the group is gone already.
    let _ = Pid::from_raw(leader as i32).map(|group| rustix::process::kill_process_group(group, Signal::KILL));
}

/// Kills each process that has one of these `NAME=value` variables, and waits until none is left. It needs `/proc`.
pub fn kill_marked(marks: &[String]) {
    const ROUNDS: usize = 200;
    let marked = |entry: std::fs::DirEntry| {
        let pid =
            Pid::from_raw(entry.file_name().to_str()?.parse().ok()?).filter(|pid| *pid != rustix::process::getpid())?;
        let variables = std::fs::read(entry.path().join("environ")).ok()?;
        variables
            .split(|byte| *byte == 0)
            .any(|variable| marks.iter().any(|mark| mark.as_bytes() == variable))
            .then_some(pid)
    };
    for _ in 0..ROUNDS {
        let found = std::fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(marked);
        if found
            .filter(|pid| rustix::process::kill_process(*pid, Signal::KILL).is_ok())
            .count()
            == 0
        {
            return;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.exit.is_none() {
            self.kill_group();
        }
    }
}
