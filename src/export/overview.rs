//! What a page opens with: the verdict, the checks and the diff.

use super::diff::{FileDiff, split_by_file};
use crate::boomerang::TaskResult;
use crate::changes::checkpoints::DiffText;
use crate::changes::{CommandFailure, verification_of};
use crate::protocol::{TaskStatus, Validation, Verification, text};

/// What is known of how some work ended.
pub struct Overview {
    pub ending: Ending,
    pub reason: Option<String>,
    pub validations: Vec<Validation>,
    /// In the form that a handoff has them.
    pub failures: Vec<String>,
    pub weakened_tests: Vec<String>,
    pub changed_nothing: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Completed,
    Failed,
    Aborted,
    Limit,
    /// The work is under way, or its process was killed.
    Unfinished,
}

pub(super) struct Verdict {
    /// A class of the style sheet.
    pub class: &'static str,
    pub title: &'static str,
}

pub(super) struct Check {
    pub class: &'static str,
    pub result: String,
    pub command: String,
    /// What it printed, if it failed.
    pub output: Option<String>,
}

#[derive(Default)]
pub(super) struct Changes {
    pub files: Vec<FileDiff>,
    pub is_truncated: bool,
}

impl From<TaskStatus> for Ending {
    fn from(status: TaskStatus) -> Self {
        match status {
            TaskStatus::Completed => Self::Completed,
            TaskStatus::Failed => Self::Failed,
            TaskStatus::Aborted | TaskStatus::Cancelled => Self::Aborted,
        }
    }
}

impl From<TaskResult> for Overview {
    fn from(task: TaskResult) -> Self {
        Self {
            ending: task.status.into(),
            reason: task.stop_reason().map(String::from),
            validations: task.validations,
            failures: task.failures,
            weakened_tests: task.weakened_tests,
            changed_nothing: task.passed_without_changes,
        }
    }
}

impl Overview {
    pub fn new(ending: Ending, reason: Option<String>) -> Self {
        Self {
            ending,
            reason,
            validations: Vec::new(),
            failures: Vec::new(),
            weakened_tests: Vec::new(),
            changed_nothing: false,
        }
    }

    /// Green is only for work that a check vouches for.
    pub(super) fn verdict(&self) -> Verdict {
        let (class, title) = match self.ending {
            Ending::Failed => ("bad", "Failed"),
            Ending::Limit => ("bad", "Stopped at a limit"),
            Ending::Aborted => ("unsure", "Aborted"),
            Ending::Unfinished => ("unsure", "Not finished"),
            Ending::Completed => match verification_of(&self.validations) {
                Verification::Failed => ("bad", "Finished, but a check failed"),
                Verification::Unverified => ("unsure", "Finished, not verified"),
                Verification::Passed if self.changed_nothing => ("unsure", "Passed, but nothing changed"),
                Verification::Passed if self.weakened_tests.is_empty() => ("good", "Passed"),
                Verification::Passed => ("unsure", "Passed, with weakened tests"),
            },
        };
        Verdict { class, title }
    }

    pub(super) fn checks(&self) -> Vec<Check> {
        self.validations.iter().map(|check| self.describe(check)).collect()
    }

    fn describe(&self, validation: &Validation) -> Check {
        let passed = validation.exit_code == Some(0);
        let mut class = if passed { "good" } else { "bad" };
        let mut result = text::exit_status(validation.exit_code);
        if validation.masked {
            class = "unsure";
            result += ", perhaps not its own";
        }
        if validation.stale {
            class = "unsure";
            result += ", before later changes";
        }
        let mut latest_first = self.failures.iter().rev();
        let failure = latest_first.find_map(|failure| CommandFailure::parse(failure, &validation.command));
        Check {
            class,
            result,
            command: validation.command.clone(),
            output: failure.map(|failure| failure.output.to_owned()),
        }
    }
}

impl From<DiffText> for Changes {
    fn from(text: DiffText) -> Self {
        Self {
            files: split_by_file(&text.diff),
            is_truncated: text.is_truncated,
        }
    }
}
