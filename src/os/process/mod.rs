//! Running shell commands. Knows nothing of tools or sessions.
//!
//! A command gets no input and no terminal, and dies with its whole process group.

mod capture;
mod escapes;
mod kill;
mod plain_text;
mod running;
mod screen;
mod unattended;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::Stdio;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

pub use capture::{Capture, MAX_BYTES, MAX_LINES, SPILL_PREFIX, Tail};
pub use kill::{kill_group, kill_marked};
pub use plain_text::PlainText;
pub use running::{Exit, Progress, Running};
use tokio::process::Command;
use tokio_util::sync::CancellationToken;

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

    /// `program` as the leader of a session of its own, with this shell's folder, variables and confinement.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.cwd)
            .env_clear()
            .envs(&self.vars)
            .stdin(Stdio::null());
        let before_exec = self.before_exec.clone();
        let prepare = move || {
            rustix::process::setsid()?;
            if let Some(confine) = &before_exec {
                confine()?;
            }
            Ok(())
        };
        // SAFETY: `prepare` makes only system calls, which is safe between fork and exec.
        unsafe { command.pre_exec(prepare) };
        command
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
        let mut command = self.command(&self.program);
        command.arg("-c").arg(script).stdout(writer.try_clone()?).stderr(writer);
        unattended::disable_prompts(&mut command, &self.vars);
        let child = command.spawn().map_err(|error| match error.kind() {
            ErrorKind::ArgumentListTooLong => io::Error::other("The command is too long to start; put it in a file"),
            kind => io::Error::new(kind, format!("Could not start {}: {error}", self.program.display())),
        })?;
        Running::new(child, reader, self.censor.clone(), timeout, cancel)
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
                Progress::Output(bytes) => capture.push(bytes),
                Progress::Ended(exit) => return Ok((exit, capture.finish())),
            }
        }
    }
}
