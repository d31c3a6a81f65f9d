//! Runs the shell commands of an approved plan in the ticket's worktree, and keeps the output of each in a file.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::active::ActiveTicket;
use super::digest::file_digest;
use super::plan;
use super::processes::{self, MARKER_VARIABLE};
use super::user_checkout::UserCheckout;
use super::worker_host::{Access, worker_host};
use super::worktree_id::WorktreeId;
use crate::changes::UserCheck;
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

#[derive(Clone, Copy, PartialEq)]
pub(super) enum CommandKind {
    Setup,
    /// A check before the work, when it is expected to fail.
    Baseline,
    Check,
}

pub(super) struct CommandResult {
    pub check: Check,
    /// The end of the command's output.
    pub output: String,
    /// A longer end of it, in which to look for the cause of a failure.
    pub long_output: String,
}

impl CommandResult {
    /// What went wrong, as `code: detail`. `None` if the command passed.
    pub fn defect(&self) -> Option<String> {
        let command = plan::quoted(&self.check.command);
        match self.check.exit_code {
            Some(0) => None,
            Some(code) => Some(format!("check_failed: {command} exited with {code}")),
            None if self.check.timed_out => Some(format!("check_timed_out: {command} ran out of time")),
            None => Some(format!("check_killed: {command} was killed")),
        }
    }

    fn log_line(&self, kind: CommandKind) -> String {
        let command = plan::quoted(&self.check.command);
        match (self.defect(), kind) {
            (Some(_), CommandKind::Baseline) => format!("Before the work, {command} fails"),
            (None, CommandKind::Baseline) => format!("Before the work, {command} passes already"),
            (Some(defect), _) => defect,
            (None, _) => format!("{command} passed"),
        }
    }
}

pub(super) struct CommandRunner<'a> {
    ticket: &'a ActiveTicket,
    worktree: WorktreeId,
    /// The permission rules, the sandbox and the shell settings, as a worker session has them.
    project: Rc<ProjectConfig>,
    /// The same, but its sandbox also closes the user's source.
    check_project: Rc<ProjectConfig>,
    logs_dir: PathBuf,
    /// Holds what the commands leave running. Long output is spilled beside the logs, so that a rename makes it the log.
    owner: Rc<Owner>,
}

impl<'a> CommandRunner<'a> {
    /// The ticket's worktree has to exist.
    pub async fn new(ticket: &'a ActiveTicket, id: WorktreeId, checkout: &UserCheckout) -> Result<Self, Failure> {
        let sink = &ticket.context.host.sink;
        let host = worker_host(ticket, Access::Work(id, checkout), sink.clone());
        let check_host = worker_host(ticket, Access::Check(id, checkout), sink.clone());
        let worktree = ticket.record().worktree_path(id);
        let logs_dir = ticket.folder.join("logs");
        Ok(Self {
            ticket,
            worktree: id,
            project: ProjectConfig::load(&host, &worktree).await?,
            check_project: ProjectConfig::load(&check_host, &worktree).await?,
            owner: Rc::new(Owner::new(logs_dir.clone())),
            logs_dir,
        })
    }

    /// Whether the commands run in a sandbox.
    pub fn is_confined(&self) -> bool {
        self.check_project.policy.is_confined()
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
        let script = Script::parse(command).await;
        self.check_not_denied(command, script)?;
        let cannot_run = |error: io::Error| ErrorCode::IoError.because(format!("`{command}`: {error}"));
        let slot = CommandSlot::default();
        let shell = self.shell(kind, &slot).map_err(cannot_run)?;
        let timeout = Duration::from_secs(match kind {
            CommandKind::Setup => self.ticket.config.attempt_seconds,
            CommandKind::Baseline | CommandKind::Check => self.ticket.config.check_seconds,
        });

        let mut user_check = None;
        if kind != CommandKind::Setup {
            user_check = Some(UserCheck::prepare(command, &shell).await);
        }
        let line = user_check.as_ref().map_or(command, UserCheck::line);

        let started = Instant::now();
        let running = shell.run(line, Some(timeout), &self.ticket.context.cancel);
        let (mut exit, mut tail) = running.await.map_err(cannot_run)?;
        let duration = started.elapsed();
        self.ticket.check_not_interrupted()?;
        if let Some(user_check) = user_check {
            exit = user_check.verdict(exit, &mut tail.text).await;
        }

        let mut output = text::last_bytes(&tail.text, QUOTED_OUTPUT_BYTES).to_owned();
        if let Some(denials) = slot.monitor.report(exit != Exit::Code(0)) {
            self.ticket.log_in(self.worktree, denials.clone());
            output += &format!("\n{denials}");
        }
        let log_path = self.logs_dir.join(format!("{}.log", uuid::Uuid::now_v7().simple()));
        let long_output = tail.text.clone();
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
        let result = CommandResult {
            check,
            output,
            long_output,
        };
        self.ticket.log_in(self.worktree, result.log_line(kind));
        Ok(result)
    }

    /// Approving the plan has answered every permission question about its commands. A rule that denies still holds.
    fn check_not_denied(&self, command: &str, script: Script) -> Result<(), Failure> {
        let call = Call::Runs {
            script,
            unconfined: false,
        };
        if let Verdict::Deny(why) = self.project.policy.judge(&call) {
            return Err(ErrorCode::Forbidden.because(format!("`{command}` may not run: {why}")));
        }
        Ok(())
    }

    fn shell(&self, kind: CommandKind, slot: &CommandSlot) -> io::Result<Shell> {
        files::create_private_dir(&self.logs_dir)?;
        let project = match kind {
            CommandKind::Setup => &self.project,
            CommandKind::Baseline | CommandKind::Check => &self.check_project,
        };
        let mut shell = project.confined_shell(&ShellVariables::default(), &self.owner, slot)?;
        if kind == CommandKind::Setup {
            let marker = processes::setup_marker(&self.ticket.config);
            shell.vars.insert(MARKER_VARIABLE.into(), marker.into());
        }
        if kind == CommandKind::Baseline {
            // Python takes its compiled copy for current if the source keeps its size and changes in the same second.
            shell.vars.insert("PYTHONDONTWRITEBYTECODE".into(), "1".into());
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
