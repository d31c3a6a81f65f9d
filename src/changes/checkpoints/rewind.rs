//! Going back to a checkpoint, and showing what that would take back. Every function blocks.

use std::io;
use std::path::Path;

use super::compare::Comparison;
use super::history::History;
use super::kept_refs::{KeptRefs, ref_name};
use super::record::{self, Origin, Record};
use super::renames::{self, Rename};
use super::restore::{self, Problem};
use super::snapshots::Job;
use super::tree::Snapshot;
use super::wording::listed;
use super::worker::Worker;
use super::{diff, store};
use crate::protocol::reply::{Diff, Rewound};
use crate::protocol::{ErrorCode, Failure, now_ms};

pub(super) fn failure(error: io::Error) -> Failure {
    ErrorCode::IoError.because(format!("The checkpoints cannot be used: {}", explain(&error)))
}

fn explain(error: &io::Error) -> String {
    if error.kind() != io::ErrorKind::QuotaExceeded {
        return error.to_string();
    }
    format!(
        "the workspace has to be recorded as it is now, and {error}. The checkpoints are intact. \
         Delete large new files, or make room on the disk, and then run `rang undo`."
    )
}

impl Worker {
    /// Without an id, the checkpoint of the latest run whose changes are still there. `None` if there is none.
    pub(super) fn choose(&self, job: &Job, id: Option<&str>) -> Result<Option<Record>, Failure> {
        let records = store::read_records(&job.store.folder).map_err(failure)?;
        let find = |id: &str| records.iter().find(|record| record.id == id).cloned();
        if let Some(id) = id {
            let root = self.root().display();
            let unknown = || ErrorCode::NotFound.because(format!("There is no checkpoint {id} of {root}"));
            return find(id).ok_or_else(unknown).map(Some);
        }
        // A rewind that did not reach its end is taken up again.
        if let Some(latest) = records.last()
            && !latest.took_effect
            && let Some(target) = latest.rewinds_to.as_deref().and_then(find)
        {
            return Ok(Some(target));
        }
        for run in record::runs_in_effect(&records) {
            if run.took_effect || self.differs_from(job, &run.before).map_err(failure)? {
                return Ok(Some(run.clone()));
            }
        }
        Ok(None)
    }

    fn differs_from(&self, job: &Job, snapshot: &Snapshot) -> io::Result<bool> {
        if !self.root().exists() {
            return Ok(true);
        }
        let now = self.snapshots.take_matching(job, snapshot)?;
        Ok(self.is_noticeable(job, &self.compare(job, snapshot, &now)?))
    }

    /// Counts the changes of the runs that were killed before they could: all up to the next checkpoint, or to now.
    pub(super) fn count_changes_of_killed_runs(&self, job: &Job, records: &mut [Record]) -> io::Result<()> {
        if job.store.has_running()? {
            return Ok(());
        }
        let mut next: Option<Snapshot> = None;
        for record in records.iter_mut().rev() {
            if record.is_uncounted() {
                let end = match next.clone() {
                    Some(snapshot) => snapshot,
                    None => self.snapshots.take_matching(job, &record.before)?,
                };
                let comparison = self.compare(job, &record.before, &end)?;
                record.set_changed_files(&self.file_names(&comparison));
            }
            if record.interim_of.is_none() {
                next = Some(record.before.clone());
            }
        }
        Ok(())
    }

    pub(super) fn diff(&self, job: &Job, target: &Record) -> io::Result<Diff> {
        let now = self.snapshots.take_matching(job, &target.before)?;
        let comparison = self.compare(job, &target.before, &now)?;
        let text = diff::write(&job.store.blobs, self.root(), &comparison)?;
        Ok(Diff {
            checkpoint_id: Some(target.id.clone()),
            changed_files: self.file_names(&comparison),
            changed_git: changes_git(&comparison),
            diff: text.diff,
            truncated: text.is_truncated,
        })
    }

    pub(super) fn rewind(&self, job: &Job, target: &Record, origin: Origin) -> Result<Rewound, Failure> {
        if job.store.has_running().map_err(failure)? {
            let why = format!("A run is changing {}. Wait for it, or abort it.", self.root().display());
            return Err(ErrorCode::Busy.because(why));
        }
        let history = History::since(job, target);
        let Plan {
            mut undo,
            mut comparison,
            renames,
        } = self.plan(job, target, origin).map_err(|error| {
            ErrorCode::IoError.because(format!("Nothing was rewound, because of this: {}", explain(&error)))
        })?;
        let mut kept_refs = None;
        if changes_git(&comparison) {
            let changed_by_runs = history.made_by_runs(self, job);
            let kept = KeptRefs::read(&self.git, self.root(), &job.store.blobs, &comparison, changed_by_runs);
            comparison.changes.retain(|change| !kept.keeps_file(change));
            kept_refs = Some(kept);
        }
        let edited_since_run = self.edited_since(job, &history, &undo.before, &comparison);

        let mut problems = restore::restore(&job.store.blobs, self.root(), &renames, &comparison.changes);
        for path in &comparison.unknown {
            problems.push(Problem {
                path: path.clone(),
                error: io::Error::other("what is there now cannot be recorded, and so was not replaced"),
            });
        }
        if let Some(kept_refs) = kept_refs {
            problems.extend(kept_refs.put_back(&self.git));
        }
        if !problems.is_empty() {
            return Err(self.incomplete(&problems, target, &undo));
        }
        undo.took_effect = true;
        job.store.save(&undo).map_err(failure)?;
        Ok(Rewound {
            checkpoint_id: target.id.clone(),
            undo_checkpoint_id: undo.id,
            changed_files: self.names_taken_back(&comparison, &renames),
            changed_git: changes_git(&comparison),
            edited_since_run,
            editor_text: None,
        })
    }

    /// Everything that can fail without harm. Afterwards the present state is safely on the disk.
    fn plan(&self, job: &Job, target: &Record, origin: Origin) -> io::Result<Plan> {
        let blobs = &job.store.blobs;
        restore::make_readable(blobs, self.root(), &target.before.files)?;
        if let Some(outer) = &target.before.outer_git {
            restore::make_readable(blobs, &outer.location.folder, &outer.tree)?;
        }
        let now = self.snapshots.take_matching(job, &target.before)?;
        let mut comparison = self.compare(job, &target.before, &now)?;
        let renames = renames::plan(&mut comparison, &target.renamed);
        restore::verify(blobs, &comparison.changes)?;

        let mut undo = self.new_record(origin, now);
        undo.origin.label = format!("Rewind to {}", target.id);
        undo.rewinds_to = Some(target.id.clone());
        undo.renamed = renames.iter().map(|rename| rename.from.clone()).collect();
        undo.set_changed_files(&self.names_taken_back(&comparison, &renames));
        job.store.save(&undo)?;
        job.store.note_rewind(now_ms())?;
        job.store.sync()?;
        Ok(Plan {
            undo,
            comparison,
            renames,
        })
    }

    fn names_taken_back(&self, comparison: &Comparison, renames: &[Rename]) -> Vec<String> {
        let mut names = self.file_names(comparison);
        names.extend(renames.iter().map(|rename| self.cwd.name(&rename.to)));
        names.sort_unstable();
        names
    }

    /// The files and refs that the rewind takes back, although no run's call changed them.
    fn edited_since(&self, job: &Job, history: &History, now: &Snapshot, taken_back: &Comparison) -> Vec<String> {
        let edited = history.changed_by_hand(self, job, now);
        let mut names = Vec::new();
        for change in &taken_back.changes {
            if (change.is_file() || ref_name(change).is_some()) && edited.contains(&change.path) {
                names.push(self.cwd.name(&change.path));
            }
        }
        names.sort_unstable();
        names
    }

    fn incomplete(&self, problems: &[Problem], target: &Record, undo: &Record) -> Failure {
        let describe = |path: &Path, error| format!("{} ({error})", self.cwd.name(path));
        let names: Vec<_> = problems
            .iter()
            .map(|problem| describe(&problem.path, &problem.error))
            .collect();
        ErrorCode::IoError.because(format!(
            "The rewind is incomplete. Not restored: {}. Rewind to {} to try again, or to {} to take it back.",
            listed(&names),
            target.id,
            undo.id
        ))
    }
}

struct Plan {
    undo: Record,
    comparison: Comparison,
    renames: Vec<Rename>,
}

fn changes_git(comparison: &Comparison) -> bool {
    comparison.noticeable().any(|change| change.git.is_some())
}
