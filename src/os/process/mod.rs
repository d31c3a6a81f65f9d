//! Running shell commands. Knows nothing of tools or sessions.
//!
//! A command gets no input and no terminal, and runs under a keeper that can end all that it starts. What it leaves
//! running becomes a job of its shell's [`Owner`].

mod capture;
mod escapes;
mod job;
mod job_log;
mod keeper;
mod kill;
mod launcher;
mod output_files;
mod output_pipe;
mod owner;
mod pause;
mod plain_text;
mod running;
mod screen;
mod spill;
mod table;
mod tree;
mod unattended;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

pub use capture::{Capture, MAX_BYTES, MAX_LINES, Tail};
pub use job::Job;
use keeper::Program;
pub use kill::kill_marked;
pub use launcher::{Confinement, Launcher};
pub use output_files::SPILL_PREFIX;
pub use owner::{FileSaver, Owner};
pub use pause::Pause;
pub use plain_text::PlainText;
pub use running::{Exit, Progress, Running};
pub use table::variables_of;
use tokio::net::unix::pipe;
use tokio_util::sync::CancellationToken;
pub use tree::ProcessTree;

use super::programs;

/// Rewrites output before anything else sees it, and says how many bytes may pass. The rest is shown to it again.
pub type Censor = Rc<dyn Fn(&mut Vec<u8>) -> usize>;

/// Rang's ends of a program's streams.
pub struct Pipes {
    pub stdin: pipe::Sender,
    pub stdout: pipe::Receiver,
    pub stderr: pipe::Receiver,
}

/// How and where commands run.
#[derive(Clone)]
pub struct Shell {
    pub program: PathBuf,
    /// Lines that run before each command.
    pub prefix: Option<String>,
    pub cwd: PathBuf,
    pub vars: BTreeMap<OsString, OsString>,
    pub censor: Censor,
    /// Takes over the processes and the files of output that commands leave.
    pub owner: Rc<Owner>,
    pub launcher: Rc<Launcher>,
    /// Stops the timeouts of its commands.
    pub pause: Rc<Pause>,
}

impl Shell {
    /// `/bin/bash`, or else the first bash in the folders of `path`, or else the system's `sh`.
    pub fn find_program(path: Option<&str>) -> PathBuf {
        let path = format!("/bin:{}", path.unwrap_or_default());
        let bash = programs::on_path("bash", path.as_ref()).next();
        bash.unwrap_or_else(|| "/bin/sh".into())
    }

    /// Starts a program with this shell's folder, variables and confinement. The first argument names it.
    pub fn spawn(&self, arguments: &[OsString]) -> io::Result<(ProcessTree, Pipes)> {
        let (stdin, to_stdin) = io::pipe()?;
        let (from_stdout, stdout) = io::pipe()?;
        let (from_stderr, stderr) = io::pipe()?;
        let pipes = Pipes {
            stdin: pipe::Sender::from_owned_fd(to_stdin.into())?,
            stdout: pipe::Receiver::from_owned_fd(from_stdout.into())?,
            stderr: pipe::Receiver::from_owned_fd(from_stderr.into())?,
        };
        let processes = self.launcher.spawn(&Program {
            arguments,
            variables: &self.vars,
            cwd: &self.cwd,
            streams: [stdin.as_fd(), stdout.as_fd(), stderr.as_fd()],
        })?;
        Ok((processes, pipes))
    }

    pub fn start(&self, line: &str, timeout: Option<Duration>, cancel: &CancellationToken) -> io::Result<Running> {
        if !self.cwd.is_dir() {
            let problem = format!("The working folder {} does not exist", self.cwd.display());
            return Err(io::Error::other(problem));
        }
        let script = match &self.prefix {
            Some(prefix) => format!("{prefix}\n{line}"),
            None => line.to_owned(),
        };
        let mut variables = self.vars.clone();
        unattended::disable_prompts(&mut variables);
        let no_input = File::open("/dev/null")?;
        let (reader, writer) = io::pipe()?;
        let spawned = self.launcher.spawn(&Program {
            arguments: &[self.program.clone().into(), "-c".into(), script.into()],
            variables: &variables,
            cwd: &self.cwd,
            streams: [no_input.as_fd(), writer.as_fd(), writer.as_fd()],
        });
        let processes = spawned.map_err(|error| explain_start_error(&self.program, error))?;
        Running::new(self, line, processes, reader, timeout, cancel)
    }

    /// Runs a command to its end.
    pub async fn run(
        &self,
        line: &str,
        timeout: Option<Duration>,
        cancel: &CancellationToken,
    ) -> io::Result<(Exit, Tail)> {
        let mut running = self.start(line, timeout, cancel)?;
        let mut capture = Capture::new(self);
        loop {
            match running.next().await? {
                Progress::Output(bytes) => capture.push(bytes).await,
                Progress::Ended(exit) => return Ok((exit, running.finish(capture).await)),
            }
        }
    }
}

/// From now on, the start of a program keeps no other session of this thread waiting, however much memory is in use.
pub fn expect_several_sessions() {
    #[cfg(target_os = "linux")]
    keeper::forker::start();
}

/// For when all sessions of this thread have ended.
pub async fn finish_sessions() {
    #[cfg(target_os = "linux")]
    keeper::forker::stop().await;
}

fn explain_start_error(shell: &Path, error: io::Error) -> io::Error {
    match error.kind() {
        ErrorKind::ArgumentListTooLong => io::Error::other("The command is too long to start; put it in a file"),
        kind => io::Error::new(kind, format!("Could not start {}: {error}", shell.display())),
    }
}
