//! What a task stores in the session, so that another process can go on with it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Plan;
use super::anchor::Anchor;
use super::handoff::Used;
use super::ledger::Ledger;
use crate::agent::evidence::Report;
use crate::protocol::{Usage, Validation};
use crate::session::entry::{BranchSummary, Kind};
use crate::session::{EntryRef, Session};

/// Appended on a task's branch before each step. Null data says that the task was cancelled.
pub(super) const ENTRY_TYPE: &str = "rang.task";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Progress {
    pub task_id: String,
    pub plan: Plan,
    /// The entry that the task branched from.
    pub start_id: Option<String>,
    pub anchored: bool,
    /// The handoff of the attempt that this one goes on from.
    pub resumed_from: Option<String>,
    /// From 1.
    pub pass: u32,
    /// The steps of this pass that are done.
    pub steps_done: usize,
    /// The entry that this pass branched from: the start, or the handoff of the pass before.
    pub pass_start_id: Option<String>,
    pub this_pass: Report,
    pub earlier_passes: Report,
    pub used: Used,
    /// The model that the latest step named, as `provider/id`.
    pub model: Option<String>,
    /// What `--verify` printed when the pass before failed it.
    pub feedback: Option<String>,
    pub usage: Usage,
}

/// The `details` of a handoff's entry. The first six fields are pi-boomerang's, and describe the latest pass.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Details {
    pub task: String,
    pub read_files: BTreeSet<String>,
    pub modified_files: BTreeSet<String>,
    pub validation_commands: BTreeSet<String>,
    pub failed_operations: Vec<String>,
    pub command_count: u64,
    pub validations: Vec<Validation>,
    pub task_id: Option<String>,
    pub anchored: bool,
    pub requests: Vec<String>,
    pub ledger: Ledger,
    /// Where to go on from, if the task stopped before its end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resume: Option<Progress>,
}

impl Details {
    /// `None` unless `entry` is a handoff of rang's.
    pub fn of(session: &Session, entry: EntryRef) -> Option<Self> {
        let summary = (session.kind(entry) == Kind::BranchSummary).then(|| session.read::<BranchSummary>(entry))??;
        let mut details = Self::deserialize(summary.details?)
            .ok()
            .filter(|details| details.task_id.is_some())?;
        details.ledger.requests = details.requests.clone();
        Some(details)
    }
}

impl Progress {
    pub fn save(&self, session: &mut Session) {
        session.append_custom(ENTRY_TYPE, self);
    }

    pub fn clear(session: &mut Session) {
        session.append_custom(ENTRY_TYPE, ());
    }

    /// The summary that this task's handoff takes in and replaces: the anchor's, or that of its own earlier attempt.
    pub fn gathered(&self, session: &Session) -> Option<(EntryRef, Ledger)> {
        let find = |id: &Option<String>| session.find(id.as_ref()?).ok();
        let start = find(&self.start_id);
        if self.anchored {
            return Anchor::seen_from(session, start)?.gathered;
        }
        let earlier = find(&self.resumed_from)?;
        // A return must not undo a compaction.
        let is_compacted = session
            .between(Some(earlier), start)
            .into_iter()
            .any(|entry| session.kind(entry) == Kind::Compaction);
        Details::of(session, earlier)
            .filter(|_| !is_compacted)
            .map(|details| (earlier, details.ledger))
    }
}
