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
mod output_files;
mod owner;
mod pause;
mod plain_text;
mod running;
mod screen;
mod spill;
mod tree;
mod unattended;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::Stdio;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

pub use capture::{Capture, MAX_BYTES, MAX_LINES, Tail};
pub use job::Job;
pub use kill::kill_marked;
pub use output_files::SPILL_PREFIX;
pub use owner::Owner;
pub use pause::Pause;
pub use plain_text::PlainText;
pub use running::{Exit, Progress, Running};
use tokio::process::Command;
use tokio_util::sync::CancellationToken;
pub use tree::ProcessTree;

/// Rewrites output before anything else sees it, and says how many bytes may pass. The rest is shown to it again.
pub type Censor = Rc<dyn Fn(&mut Vec<u8>) -> usize>;

type BeforeExec = Arc<dyn Fn() -> io::Result<()> + Send + Sync>;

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
    /// Runs in the child between fork and exec, so it may make system calls and nothing else.
    pub before_exec: Option<BeforeExec>,
    /// Stops the timeouts of its commands.
    pub pause: Rc<Pause>,
}

impl Shell {
    /// `/bin/bash`, or else the first bash in the folders of `path`, or else the system's `sh`.
    pub fn find_program(path: Option<&str>) -> PathBuf {
        let mut folders = vec![PathBuf::from("/bin")];
        folders.extend(std::env::split_paths(path.unwrap_or_default()));
        for folder in folders {
            let program = folder.join("bash");
            if program.is_absolute() && program.is_file() {
                return program;
            }
        }
        "/bin/sh".into()
    }

    /// Starts `program` with this shell's folder, variables and confinement, and whatever `configure` adds.
    pub fn spawn(&self, program: impl AsRef<OsStr>, configure: impl FnOnce(&mut Command)) -> io::Result<ProcessTree> {
        let mut command = Command::new(program);
        command
            .current_dir(&self.cwd)
            .env_clear()
            .envs(&self.vars)
            .stdin(Stdio::null());
        configure(&mut command);
        ProcessTree::spawn(command, self.before_exec.clone())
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
        let (reader, writer) = io::pipe()?;
        let second_writer = writer.try_clone()?;
        let spawned = self.spawn(&self.program, |command| {
            command.arg("-c").arg(script).stdout(writer).stderr(second_writer);
            unattended::disable_prompts(command, &self.vars);
        });
        let processes = spawned.map_err(|error| match error.kind() {
            ErrorKind::ArgumentListTooLong => io::Error::other("The command is too long to start; put it in a file"),
            kind => io::Error::new(kind, format!("Could not start {}: {error}", self.program.display())),
        })?;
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
