//! What a stored handoff says of its task, for pages that are made from a session.

use super::progress::Details;
use crate::protocol::{TaskStatus, Validation};
use crate::session::{EntryRef, Session};

/// The subject of the last failure of a pass that did not complete.
pub(super) const TASK_STOPPED: &str = "task stopped";

pub struct TaskResult {
    pub status: TaskStatus,
    pub validations: Vec<Validation>,
    pub failures: Vec<String>,
    pub weakened_tests: Vec<String>,
    pub passed_without_changes: bool,
}

impl TaskResult {
    /// `None` unless `entry` is a handoff of rang's.
    pub fn of(session: &Session, entry: EntryRef) -> Option<Self> {
        let details = Details::of(session, entry)?;
        Some(Self {
            status: details.ledger.latest_status()?,
            validations: details.validations,
            failures: details.failed_operations,
            weakened_tests: details.weakened_tests,
            passed_without_changes: details.passed_without_changes,
        })
    }

    /// Why the task did not complete.
    pub fn stop_reason(&self) -> Option<&str> {
        let reason = self.failures.last()?.strip_prefix(TASK_STOPPED)?;
        Some(reason.trim_start_matches(':').trim())
    }
}
