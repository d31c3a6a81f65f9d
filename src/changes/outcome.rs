//! What a caller tells the tracker about a call that has ended.

use super::{CheckExit, Effect};

pub struct Outcome {
    pub status: CallStatus,
    /// Of use only if the call was a command line that hides a check.
    pub hidden_check: CheckExit,
    /// What the call said. It is left empty unless something failed.
    pub output: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CallStatus {
    Succeeded,
    /// A command exited with this code, which is not 0.
    Exited(i32),
    /// A command timed out or was aborted.
    Stopped,
    /// The call was refused, or a tool failed without running a command.
    Failed,
}

/// A call that an earlier process made.
pub struct PastCall {
    pub tool: String,
    pub effect: Effect,
    /// `None` if the process ended during the call.
    pub outcome: Option<Outcome>,
}

impl Outcome {
    pub fn has_failure(&self) -> bool {
        self.status != CallStatus::Succeeded || self.hidden_check.failure().is_some()
    }
}
