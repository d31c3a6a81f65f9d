//! What a caller tells the tracker about a call: its effect beforehand, and its outcome afterwards.

use std::path::PathBuf;

use super::index::Staleness;
use super::validation::{self, CheckKind};
use crate::permissions::bash_syntax::{Script, SimpleCommand};
use crate::protocol::text;

const MAX_COMMAND_CHARS: usize = 1000;

/// What a call can do, as far as can be told before it runs.
pub enum Effect {
    None,
    Reads(PathBuf),
    Changes(PathBuf),
    Command(CommandEffect),
    /// A tool of a client, which can do anything.
    Unknown,
}

pub struct CommandEffect {
    /// Shortened for reports.
    pub(super) line: String,
    pub may_write: bool,
    makes_hard_links: bool,
    /// Whether the user named this command as the test of the work.
    pub(super) is_user_check: bool,
    pub(super) check: CheckKind,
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
        Self::Command(CommandEffect::new(script))
    }

    /// A command that the user named as the test of the work. It is a validation whatever it runs.
    pub fn of_user_check(script: &Script) -> Self {
        Self::Command(CommandEffect {
            is_user_check: true,
            check: CheckKind::Decisive,
            ..CommandEffect::new(script)
        })
    }

    pub(super) fn is_validation(&self) -> bool {
        matches!(self, Self::Command(command) if command.check != CheckKind::NoCheck)
    }

    pub fn may_write(&self) -> bool {
        matches!(self, Self::Changes(_)) || self.may_write_anywhere()
    }

    /// Whether the call can change files that it does not name.
    pub(super) fn may_write_anywhere(&self) -> bool {
        match self {
            Self::Command(command) => command.may_write,
            Self::Unknown => true,
            Self::None | Self::Reads(_) | Self::Changes(_) => false,
        }
    }

    /// Whether the whole workspace has to be followed while the call runs.
    pub(super) fn needs_index(&self) -> bool {
        self.may_write_anywhere() || self.is_validation()
    }

    /// How far the index may be behind once the call has run.
    pub(super) fn staleness(&self) -> Staleness {
        match self {
            // No event tells of a link to a file from a folder that is not watched, nor of a write through it.
            Self::Command(command) if command.makes_hard_links => Staleness::NeedsScan,
            Self::Changes(_) => Staleness::Stale,
            _ if self.needs_index() => Staleness::Stale,
            _ => Staleness::Fresh,
        }
    }
}

impl CommandEffect {
    fn new(script: &Script) -> Self {
        Self {
            line: text::clip(&text::squeeze(&script.line), MAX_COMMAND_CHARS).into_owned(),
            may_write: !script.only_reads(),
            makes_hard_links: script.commands.iter().any(makes_hard_links),
            is_user_check: false,
            check: validation::classify(script),
        }
    }
}

fn makes_hard_links(command: &SimpleCommand) -> bool {
    let has_option = |letter: char, name: &str| {
        command.words.iter().any(|word| match word.strip_prefix("--") {
            Some(long) => long == name,
            None => word.starts_with('-') && word.contains(letter),
        })
    };
    match command.program() {
        "link" => true,
        "ln" => !has_option('s', "symbolic"),
        "cp" => has_option('l', "link"),
        _ => false,
    }
}
