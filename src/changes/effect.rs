//! What a caller tells the tracker about a call: its effect beforehand, and its outcome afterwards.

use std::path::PathBuf;

use super::validation;
use crate::permissions::bash_syntax::Script;
use crate::protocol::{Validation, text};

const MAX_COMMAND_CHARS: usize = 1000;

/// What a call can do, as far as can be told before it runs.
pub enum Effect {
    None,
    Reads(PathBuf),
    Changes(PathBuf),
    Command {
        /// Shortened for reports.
        line: String,
        may_write: bool,
        /// Whether the user named this command as the test of the work.
        is_user_check: bool,
        /// Set if the command tests, lints, type-checks or builds.
        validation: Option<Validation>,
    },
    /// A tool of a client, which can do anything.
    Unknown,
}

/// How a call ended.
pub struct Outcome {
    /// What the call said, if it failed or was refused.
    pub error: Option<String>,
    pub exit: CommandExit,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CommandExit {
    /// The call was refused, or is no command.
    NotRun,
    /// The command timed out or was aborted.
    Stopped,
    Code(i32),
}

impl CommandExit {
    pub(super) fn code(self) -> Option<i32> {
        match self {
            Self::Code(code) => Some(code),
            Self::NotRun | Self::Stopped => None,
        }
    }
}

/// A call that an earlier process made.
pub struct PastCall {
    pub tool: String,
    pub effect: Effect,
    /// `None` if the process ended during the call.
    pub outcome: Option<Outcome>,
}

impl Effect {
    /// A command that the model runs.
    pub fn of_command(script: &Script) -> Self {
        let line = shorten(&script.line);
        let validation = validation::is_masked(script).map(|masked| pending_validation(&line, masked));
        Self::Command {
            line,
            may_write: !script.only_reads(),
            is_user_check: false,
            validation,
        }
    }

    /// A command that the user named as the test of the work. It is a validation whatever it runs.
    pub fn of_user_check(script: &Script) -> Self {
        let line = shorten(&script.line);
        let validation = Some(pending_validation(&line, false));
        Self::Command {
            line,
            may_write: !script.only_reads(),
            is_user_check: true,
            validation,
        }
    }

    pub(super) fn is_validation(&self) -> bool {
        match self {
            Self::Command { validation, .. } => validation.is_some(),
            _ => false,
        }
    }

    /// Whether the call can change files that it does not name.
    pub(super) fn may_write_anywhere(&self) -> bool {
        matches!(self, Self::Unknown | Self::Command { may_write: true, .. })
    }

    /// Whether the whole workspace has to be followed while the call runs.
    pub(super) fn needs_scan(&self) -> bool {
        self.may_write_anywhere() || self.is_validation()
    }
}

fn shorten(line: &str) -> String {
    text::clip(&text::squeeze(line), MAX_COMMAND_CHARS).into_owned()
}

fn pending_validation(line: &str, masked: bool) -> Validation {
    Validation {
        command: line.to_owned(),
        exit_code: None,
        stale: false,
        masked,
    }
}
