//! The exit statuses of the process.

use crate::protocol::{ErrorCode, Failure, Outcome};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Status {
    Done = 0,
    Failed = 1,
    BadUsage = 2,
    /// A limit such as `--max-cost` was reached.
    Limit = 3,
    /// A ticket needs a person.
    Waiting = 4,
}

impl Status {
    pub fn code(self) -> i32 {
        self as i32
    }

    /// For a failure that ends the process.
    pub fn of_failure(failure: &Failure) -> Self {
        match failure.code {
            ErrorCode::InvalidParams | ErrorCode::NotFound | ErrorCode::InvalidConfig => Self::BadUsage,
            ErrorCode::LimitReached => Self::Limit,
            _ => Self::Failed,
        }
    }
}

impl From<Outcome> for Status {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Completed => Self::Done,
            Outcome::Failed | Outcome::Aborted => Self::Failed,
            Outcome::Limit => Self::Limit,
        }
    }
}

/// A failure that ends the process with [`Status::BadUsage`].
pub(super) fn bad_usage(message: impl Into<String>) -> Failure {
    ErrorCode::InvalidParams.because(message)
}
