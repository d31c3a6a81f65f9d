//! What runs have changed since a checkpoint, and what changed between them. Every function blocks.

use std::collections::HashSet;
use std::path::PathBuf;

use super::compare::Change;
use super::record::{Record, runs_in_effect};
use super::snapshots::Job;
use super::store;
use super::tree::Snapshot;
use super::worker::Worker;

pub struct History {
    /// Oldest first.
    records: Vec<Record>,
    /// The place of the checkpoint among them.
    start: usize,
}

impl History {
    pub fn since(job: &Job, checkpoint: &Record) -> Self {
        // What this tells must not stand in the way of a rewind.
        let mut records = store::read_records(&job.store.folder).unwrap_or_default();
        records.retain(|record| record.interim_of.is_none() || record.id == checkpoint.id);
        let place = records.iter().position(|record| record.id == checkpoint.id);
        let start = place.unwrap_or(records.len());
        Self { records, start }
    }

    /// `None` if that is not known, as after a kill, or if the checkpoint is not that of a run which is in effect.
    pub fn made_by_runs(&self, worker: &Worker, job: &Job) -> Option<Vec<Change>> {
        let checkpoint = self.records.get(self.start)?;
        if !runs_in_effect(&self.records).iter().any(|run| run.id == checkpoint.id) {
            return None;
        }
        let mut changes = Vec::new();
        for record in &self.records[self.start..] {
            if record.rewinds_to.is_none() {
                let comparison = worker.compare(job, &record.before, record.after.as_ref()?).ok()?;
                changes.extend(comparison.changes);
            }
        }
        Some(changes)
    }

    /// What changed between the calls of a run, and between the end of one run or rewind and the start of the next, or `now`.
    pub fn changed_by_hand(&self, worker: &Worker, job: &Job, now: &Snapshot) -> HashSet<PathBuf> {
        let mut paths = HashSet::new();
        for (place, record) in self.records.iter().enumerate().skip(self.start) {
            paths.extend(record.saved_by_hand.iter().map(PathBuf::from));
            let next = self.records.get(place + 1).map_or(now, |next| &next.before);
            if let Some(left) = self.left_by(record) {
                let comparison = worker.compare(job, left, next).unwrap_or_default();
                paths.extend(comparison.changes.into_iter().map(|change| change.path));
            }
        }
        paths
    }

    /// The workspace at the end of a run or a rewind, if that is known.
    fn left_by<'a>(&'a self, record: &'a Record) -> Option<&'a Snapshot> {
        let Some(target) = &record.rewinds_to else {
            return record.after.as_ref();
        };
        let target = self.records.iter().find(|known| known.id == *target)?;
        record.took_effect.then_some(&target.before)
    }
}
