//! A checkpoint: a snapshot, with what it was taken for. No I/O.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::renames::LeftOut;
use super::tree::Snapshot;
use crate::protocol::reply::{Checkpoint, CheckpointKind};

pub const MAX_LISTED_FILES: usize = 100;

/// Where in which conversation a checkpoint is taken.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    /// `None` for `rang undo`.
    pub session_id: Option<String>,
    /// The conversation's last entry, before the run's prompt. `None` at its start.
    pub leaf_id: Option<String>,
    pub label: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub id: String,
    pub created_at_ns: i64,
    pub origin: Origin,
    pub is_repository: bool,
    pub before: Snapshot,
    /// For a rewind: the checkpoint that it goes to.
    pub rewinds_to: Option<String>,
    /// For a rewind: what it gives its old name back, at the place where `before` has it.
    #[serde(default)]
    pub renamed: Vec<LeftOut>,
    /// For an interim checkpoint: that of the run in which it was taken.
    pub interim_of: Option<String>,
    /// For a run: the absolute paths of the first files that changed between its calls.
    #[serde(default)]
    pub saved_by_hand: Vec<String>,
    /// For a run: the workspace as the run left it.
    pub after: Option<Snapshot>,
    /// A run is known to have changed something, or a rewind has been completed. After a kill it stays false.
    pub took_effect: bool,
    pub changed_files: Vec<String>,
    pub changed_file_count: u64,
}

impl Record {
    pub fn new(origin: Origin, before: Snapshot, is_repository: bool) -> Self {
        Self {
            id: uuid::Uuid::new_v4().simple().to_string()[..8].to_owned(),
            created_at_ns: jiff::Timestamp::now().as_nanosecond() as i64,
            origin,
            is_repository,
            before,
            rewinds_to: None,
            renamed: Vec::new(),
            interim_of: None,
            saved_by_hand: Vec::new(),
            after: None,
            took_effect: false,
            changed_files: Vec::new(),
            changed_file_count: 0,
        }
    }

    /// Whether it is the checkpoint from before a run's first change.
    pub fn is_of_run(&self) -> bool {
        self.rewinds_to.is_none() && self.interim_of.is_none()
    }

    /// Whether its run is under way or was killed, so that its changes have not been counted.
    pub fn is_uncounted(&self) -> bool {
        self.rewinds_to.is_none() && self.after.is_none()
    }

    pub fn created_at_ms(&self) -> i64 {
        self.created_at_ns / 1_000_000
    }

    pub fn set_changed_files(&mut self, names: &[String]) {
        self.changed_file_count = names.len() as u64;
        self.changed_files = names.iter().take(MAX_LISTED_FILES).cloned().collect();
    }

    pub fn describe(&self) -> Checkpoint {
        Checkpoint {
            checkpoint_id: self.id.clone(),
            kind: match self.rewinds_to {
                Some(_) => CheckpointKind::Rewind,
                None => CheckpointKind::Run,
            },
            timestamp: self.created_at_ms(),
            label: self.origin.label.clone(),
            session_id: self.origin.session_id.clone(),
            changed_files: self.changed_files.clone(),
            changed_file_count: self.changed_file_count,
        }
    }
}

/// The runs whose changes are in the workspace, newest first. A rewind takes runs out, and undoing it puts them back.
pub fn runs_in_effect(records: &[Record]) -> Vec<&Record> {
    let mut run_before: HashMap<&str, Option<&Record>> = HashMap::new();
    let mut latest = None;
    for record in records {
        run_before.insert(&record.id, latest);
        match &record.rewinds_to {
            None if record.is_of_run() => latest = Some(record),
            Some(target) if record.took_effect => latest = run_before.get(target.as_str()).copied().flatten(),
            _ => {}
        }
    }
    let mut runs = Vec::new();
    while let Some(run) = latest {
        runs.push(run);
        latest = run_before[run.id.as_str()];
    }
    runs
}
