//! The one way in which rang itself runs `git`. These calls are outside the sandbox.
//!
//! git starts programs of the user's choosing, such as filters and credential helpers, and any of them can hang.
//! So each call has a time limit and can be cancelled, and is then killed with everything that it started.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal};
use tokio_util::sync::CancellationToken;

use super::programs;
use crate::protocol::{ErrorCode, Failure};

/// These would point git at another repository or index. They are set when rang is started from a git hook.
const REPOSITORY_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
];
const NO_HOOKS: &str = "core.hooksPath=/dev/null";
/// A hook or a file monitor can be a file that a model has written, so neither runs.
const BASE_CONFIG: [&str; 3] = [NO_HOOKS, "core.fsmonitor=false", "core.quotePath=false"];
const GIT: &str = "git";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// The time between SIGTERM and SIGKILL, in which git removes its lock files.
const CLEANUP_TIME: Duration = Duration::from_millis(200);

/// Where and how git runs.
#[derive(Clone)]
pub struct Git {
    program: &'static str,
    cwd: PathBuf,
    vars: BTreeMap<OsString, OsString>,
    config: Vec<String>,
    timeout: Duration,
    cancel: CancellationToken,
    uses_terminal: bool,
    input: Option<Vec<u8>>,
    /// A status besides 0 that is no failure.
    accepted_status: Option<i32>,
}

#[derive(Debug, thiserror::Error)]
#[error("{program} {subcommand} failed in {}: {cause}", cwd.display())]
pub struct GitError {
    program: &'static str,
    subcommand: String,
    cwd: PathBuf,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("{0}")]
    Io(#[from] io::Error),
    /// git exited with an error, and wrote this to stderr.
    #[error("{0}")]
    Exit(String),
    #[error("it did not finish in {} s. A filter or a helper that git starts may be stuck.", .0.as_secs())]
    TimedOut(Duration),
    #[error("it was interrupted")]
    Cancelled,
}

impl From<GitError> for Failure {
    fn from(error: GitError) -> Self {
        match error.cause {
            Cause::Cancelled => ErrorCode::Aborted.because(error.to_string()),
            _ => ErrorCode::IoError.because(error.to_string()),
        }
    }
}

/// `vars` without the variables that choose a repository.
pub fn without_repository_variables(vars: &BTreeMap<OsString, OsString>) -> BTreeMap<OsString, OsString> {
    let mut kept = vars.clone();
    for name in REPOSITORY_VARIABLES {
        kept.remove(OsStr::new(name));
    }
    kept
}

impl Git {
    pub fn new(vars: &BTreeMap<OsString, OsString>, cwd: &Path, cancel: &CancellationToken) -> Self {
        Self {
            program: GIT,
            cwd: cwd.to_owned(),
            vars: without_repository_variables(vars),
            config: BASE_CONFIG.map(String::from).into(),
            timeout: DEFAULT_TIMEOUT,
            cancel: cancel.clone(),
            uses_terminal: false,
            input: None,
            accepted_status: None,
        }
    }

    pub fn in_folder(mut self, cwd: &Path) -> Self {
        self.cwd = cwd.to_owned();
        self
    }

    pub fn with_variable(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.vars.insert(name.into(), value.as_ref().into());
        self
    }

    /// `setting` has the form `key=value`.
    pub fn with_config(mut self, setting: impl Into<String>) -> Self {
        self.config.push(setting.into());
        self
    }

    /// For a call that the user has asked for, and that must do all that their own would.
    pub fn with_hooks(mut self) -> Self {
        self.config.retain(|setting| setting != NO_HOOKS);
        self
    }

    /// Runs GitHub's `gh` instead, which starts git and can hang in the same ways.
    pub fn through_gh(mut self) -> Self {
        self.program = "gh";
        self.with_variable("GH_PROMPT_DISABLED", "1")
    }

    /// The limit applies to each call.
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Gives each call these bytes on stdin.
    pub fn with_input(mut self, input: Vec<u8>) -> Self {
        self.input = Some(input);
        self
    }

    /// For a command that gives a part of its answer by exiting with `status`.
    pub fn accepting_status(mut self, status: i32) -> Self {
        self.accepted_status = Some(status);
        self
    }

    /// Names rang as the author of commits, for which git then needs no name of the user's.
    pub fn with_identity_of_rang(self) -> Self {
        self.with_config("user.name=rang")
            .with_config("user.email=rang@localhost")
    }

    /// Lets git ask for a password. Only the terminal's own process group may read from it, so git stays in that
    /// group, where Ctrl+C reaches all that it starts.
    pub fn with_terminal(mut self) -> Self {
        self.uses_terminal = true;
        self
    }

    /// The output as text, without its last line break.
    pub async fn run(&self, arguments: &[&str]) -> Result<String, GitError> {
        let output = self.output(arguments).await?;
        let output = output.strip_suffix(b"\n").unwrap_or(&output);
        Ok(String::from_utf8_lossy(output).into_owned())
    }

    /// The output as bytes, for a caller on a thread that may block.
    pub fn output_blocking(&self, arguments: &[&str]) -> Result<Vec<u8>, GitError> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        match runtime {
            Ok(runtime) => runtime.block_on(self.output(arguments)),
            Err(error) => Err(self.error(arguments, error.into())),
        }
    }

    async fn output(&self, arguments: &[&str]) -> Result<Vec<u8>, GitError> {
        let output = self.execute(arguments).await;
        let output = output.map_err(|cause| self.error(arguments, cause))?;
        let is_accepted = self.accepted_status.is_some() && output.status.code() == self.accepted_status;
        if !output.status.success() && !is_accepted {
            let message = String::from_utf8_lossy(&output.stderr).trim().to_owned();
            return Err(self.error(arguments, Cause::Exit(message)));
        }
        Ok(output.stdout)
    }

    async fn execute(&self, arguments: &[&str]) -> Result<Output, Cause> {
        if self.cancel.is_cancelled() {
            return Err(Cause::Cancelled);
        }
        let child = self.command(arguments).stdin(self.stdin()?).spawn()?;
        let mut processes = Processes {
            leader: child.id().and_then(|id| Pid::from_raw(id as i32)),
            is_group: !self.uses_terminal,
        };
        let mut finished = std::pin::pin!(child.wait_with_output());
        let cause = tokio::select! {
            biased;
            output = &mut finished => {
                processes.leader = None;
                return Ok(output?);
            }
            () = self.cancel.cancelled() => Cause::Cancelled,
            () = tokio::time::sleep(self.timeout) => Cause::TimedOut(self.timeout),
        };
        processes.signal(Signal::TERM);
        // Whatever is left after this wait is killed when `processes` is dropped.
        let _ = tokio::time::timeout(CLEANUP_TIME, finished).await;
        Err(cause)
    }

    /// The input is in a file, so that nobody has to feed a pipe while git runs.
    fn stdin(&self) -> io::Result<Stdio> {
        let Some(input) = &self.input else {
            return Ok(Stdio::null());
        };
        let file = tempfile::tempfile()?;
        file.write_all_at(input, 0)?;
        Ok(file.into())
    }

    fn command(&self, arguments: &[&str]) -> tokio::process::Command {
        // To search for a name itself, the standard library would fork, which takes long in a large process.
        let path = self.vars.get(OsStr::new("PATH"));
        let found = path.and_then(|path| programs::on_path(self.program, path).next());
        let mut command = tokio::process::Command::new(found.unwrap_or_else(|| self.program.into()));
        command.current_dir(&self.cwd).env_clear().envs(&self.vars);
        if self.program == GIT {
            for setting in &self.config {
                command.args(["-c", setting]);
            }
            command.arg("--no-optional-locks");
        }
        command.args(arguments);
        command.stdout(Stdio::piped());
        command.stderr(Stdio::piped());
        if !self.uses_terminal {
            command.process_group(0).env("GIT_TERMINAL_PROMPT", "0");
        }
        command
    }

    fn error(&self, arguments: &[&str], cause: Cause) -> GitError {
        GitError {
            program: self.program,
            subcommand: arguments.first().copied().unwrap_or_default().to_owned(),
            cwd: self.cwd.clone(),
            cause,
        }
    }
}

/// git and what it has started. Dropping this kills them, so a caller that stops waiting leaves nothing behind.
struct Processes {
    /// `None` once git has finished by itself.
    leader: Option<Pid>,
    is_group: bool,
}

impl Processes {
    fn signal(&self, signal: Signal) {
        let Some(leader) = self.leader else { return };
        // This fails only if they are gone already.
        let _ = if self.is_group {
            rustix::process::kill_process_group(leader, signal)
        } else {
            rustix::process::kill_process(leader, signal)
        };
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}
