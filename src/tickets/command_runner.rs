//! Runs the shell commands of an approved plan in the ticket's worktree, and keeps the output of each in a file.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::active::ActiveTicket;
use super::digest::file_digest;
use super::processes::{self, MARKER_VARIABLE};
use super::worker_host::{ToolAccess, worker_host};
use crate::config::files;
use crate::os::off_thread;
use crate::os::process::{Exit, Owner, Shell, Tail};
use crate::permissions::bash_syntax::Script;
use crate::permissions::{Call, CommandSlot, Verdict};
use crate::project::{ProjectConfig, ShellVariables};
use crate::protocol::ticket::Check;
use crate::protocol::{ErrorCode, Failure, text};

/// How much of the end of a command's output is quoted in a note or a reason.
const QUOTED_OUTPUT_BYTES: usize = 900;
const QUOTED_COMMAND_CHARS: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum CommandKind {
    Setup,
    Check,
}

pub(super) struct CommandResult {
    pub check: Check,
    /// The end of the command's output.
    pub output: String,
}

impl CommandResult {
    /// What went wrong, as `code: detail`. `None` if the command passed.
    pub fn defect(&self) -> Option<String> {
        let command = text::clip(&self.check.command, QUOTED_COMMAND_CHARS);
        match self.check.exit_code {
            Some(0) => None,
            Some(code) => Some(format!("check_failed: `{command}` exited with {code}")),
            None if self.check.timed_out => Some(format!("check_timed_out: `{command}` ran out of time")),
            None => Some(format!("check_killed: `{command}` was killed")),
        }
    }
}

pub(super) struct CommandRunner<'a> {
    ticket: &'a ActiveTicket,
    /// The permission rules, the sandbox and the shell settings, as a worker session has them.
    project: Rc<ProjectConfig>,
    logs_dir: PathBuf,
    /// Holds what the commands leave running. Long output is spilled beside the logs, so that a rename makes it the log.
    owner: Rc<Owner>,
}

impl<'a> CommandRunner<'a> {
    /// The ticket's worktree has to exist.
    pub async fn new(ticket: &'a ActiveTicket) -> Result<Self, Failure> {
        let host = worker_host(ticket, ToolAccess::Full, ticket.context.host.sink.clone());
        let worktree = ticket.record().worktree_path();
        let logs_dir = ticket.folder.join("logs");
        Ok(Self {
            ticket,
            project: ProjectConfig::load(&host, &worktree).await?,
            owner: Rc::new(Owner::new(logs_dir.clone())),
            logs_dir,
        })
    }

    /// Whether a command has left a process that is still running. It ends with this runner.
    pub fn has_jobs(&self) -> bool {
        !self.owner.jobs().is_empty()
    }

    /// Ends what the commands have left running.
    pub async fn close(&self) {
        self.owner.close().await;
    }

    /// A command that fails is a result. An error means that it could not run, or was interrupted.
    pub async fn run(&self, command: &str, kind: CommandKind) -> Result<CommandResult, Failure> {
        self.check_not_denied(command).await?;
        let cannot_run = |error: io::Error| ErrorCode::IoError.because(format!("`{command}`: {error}"));
        let slot = CommandSlot::default();
        let shell = self.shell(kind, &slot).map_err(cannot_run)?;
        let timeout = Duration::from_secs(match kind {
            CommandKind::Setup => self.ticket.config.attempt_seconds,
            CommandKind::Check => self.ticket.config.check_seconds,
        });

        let started = Instant::now();
        let running = shell.run(command, Some(timeout), &self.ticket.context.cancel);
        let (exit, tail) = running.await.map_err(cannot_run)?;
        let duration = started.elapsed();
        self.ticket.check_not_interrupted()?;

        let mut output = text::last_bytes(&tail.text, QUOTED_OUTPUT_BYTES).to_owned();
        if let Some(denials) = slot.monitor.report(exit != Exit::Code(0)) {
            self.ticket.log(denials.clone());
            output += &format!("\n{denials}");
        }
        let log_path = self.logs_dir.join(format!("{}.log", uuid::Uuid::now_v7().simple()));
        let job_path = log_path.clone();
        let saved = off_thread(move || save_log(tail, &job_path)).await;
        let check = Check {
            command: command.into(),
            exit_code: exit.code(),
            timed_out: exit == Exit::TimedOut,
            duration_ms: duration.as_millis() as u64,
            log_path: log_path.to_string_lossy().into(),
            log_hash: saved.map_err(|error| Failure::io(&log_path, error))?,
        };
        let result = CommandResult { check, output };
        match result.defect() {
            Some(defect) => self.ticket.log(defect),
            None => self
                .ticket
                .log(format!("`{}` passed", text::clip(command, QUOTED_COMMAND_CHARS))),
        }
        Ok(result)
    }

    /// Approving the plan has answered every permission question about its commands. A rule that denies still holds.
    async fn check_not_denied(&self, command: &str) -> Result<(), Failure> {
        let call = Call::Runs {
            script: Script::parse(command).await,
            unconfined: false,
        };
        if let Verdict::Deny(why) = self.project.policy.judge(&call) {
            return Err(ErrorCode::Forbidden.because(format!("`{command}` may not run: {why}")));
        }
        Ok(())
    }

    fn shell(&self, kind: CommandKind, slot: &CommandSlot) -> io::Result<Shell> {
        files::create_private_dir(&self.logs_dir)?;
        let mut shell = self
            .project
            .confined_shell(&ShellVariables::default(), &self.owner, slot)?;
        if kind == CommandKind::Setup {
            let marker = processes::setup_marker(&self.ticket.config.id);
            shell.vars.insert(MARKER_VARIABLE.into(), marker.into());
        }
        Ok(shell)
    }
}

/// Puts a command's output at `path`, and returns the hash of that file. This blocks.
fn save_log(tail: Tail, path: &Path) -> io::Result<String> {
    match tail.spill {
        Some(Ok(spill_file)) => fs::rename(spill_file, path)?,
        Some(Err(_)) | None => fs::write(path, tail.text)?,
    }
    file_digest(path)
}
