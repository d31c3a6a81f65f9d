//! The blocking side of a session's checkpoints: taking one, and finding what the run did to it.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::blobs::Hash;
use super::compare::{Change, Comparison};
use super::discarded::{OwnWork, Search};
use super::prune::prune_if_due;
use super::record::{Origin, Record};
use super::snapshots::{Job, Snapshots};
use super::store::FileLock;
use super::tree::{Node, Snapshot};
use crate::changes::workspace::Workspace;
use crate::os::git::Git;

pub struct Worker {
    pub snapshots: Snapshots,
    /// Gives files the names that the session's reports use.
    pub cwd: Workspace,
    /// In the root.
    pub git: Git,
}

/// The checkpoint of a run that is under way.
pub struct Begun {
    pub record: Record,
    pub missed: Vec<String>,
    pub running: FileLock,
}

pub struct Review {
    pub record: Record,
    pub discarded: Vec<String>,
    pub created: HashMap<PathBuf, Hash>,
}

impl Worker {
    pub fn root(&self) -> &Path {
        &self.snapshots.location.root
    }

    /// Does ahead of time most of what [`Self::begin`] would have to.
    pub fn prepare(&self, job: &Job) -> io::Result<()> {
        prune_if_due(&job.store, job.settings)?;
        self.snapshots.take(job).map(drop)
    }

    pub fn begin(&self, job: &Job, origin: Origin) -> io::Result<Begun> {
        prune_if_due(&job.store, job.settings)?;
        let taken = self.snapshots.take(job)?;
        let record = self.new_record(origin, taken.snapshot);
        job.store.save(&record)?;
        Ok(Begun {
            record,
            missed: taken.missed.iter().map(|path| self.cwd.name(path)).collect(),
            running: job.store.mark_running()?,
        })
    }

    pub fn new_record(&self, origin: Origin, snapshot: Snapshot) -> Record {
        Record::new(origin, snapshot, self.root().join(".git").exists())
    }

    /// Notes in a run's record what the run has done so far.
    pub fn review(&self, job: &Job, mut record: Record, own_work: &OwnWork) -> io::Result<Review> {
        let after = self.snapshots.take(job)?.snapshot;
        let comparison = self.compare(job, &record.before, &after)?;
        record.after = Some(after);
        record.took_effect = self.is_noticeable(job, &comparison);
        record.set_changed_files(&self.file_names(&comparison));
        job.store.save(&record)?;

        let search = Search {
            blobs: &job.store.blobs,
            git: &self.git,
            root: self.root(),
            comparison: &comparison,
            own_work,
            run_began_at_s: record.created_at_ms() / 1000,
        };
        let discarded = search.run()?.iter().map(|path| self.cwd.name(path)).collect();
        let mut created = HashMap::clone(&own_work.created);
        for change in comparison.files() {
            let old = change.old_file().map(|node| node.blob.hash);
            if let Some(new) = change.new_file()
                && old == own_work.created.get(&change.path).copied()
            {
                created.insert(change.path.clone(), new.blob.hash);
            }
        }
        prune_if_due(&job.store, job.settings)?;
        Ok(Review {
            record,
            discarded,
            created,
        })
    }

    pub fn compare(&self, job: &Job, old: &Snapshot, new: &Snapshot) -> io::Result<Comparison> {
        Comparison::new(&job.store.blobs, self.root(), old, new)
    }

    pub fn file_names(&self, comparison: &Comparison) -> Vec<String> {
        let mut names: Vec<_> = comparison.files().map(|change| self.cwd.name(&change.path)).collect();
        names.sort_unstable();
        names
    }

    /// Whether there is more to the changes than that git has refreshed the file times in its index.
    pub fn is_noticeable(&self, job: &Job, comparison: &Comparison) -> bool {
        !comparison.unknown.is_empty()
            || comparison.noticeable().any(|change| !change.is_git_index())
            || comparison
                .noticeable()
                .any(|change| self.changes_what_is_staged(job, change))
    }

    fn changes_what_is_staged(&self, job: &Job, change: &Change) -> bool {
        let (Some(old), Some(new)) = (change.old_file(), change.new_file()) else {
            return true;
        };
        match (self.list_staged(job, old), self.list_staged(job, new)) {
            (Ok(old), Ok(new)) => old != new,
            _ => true,
        }
    }

    fn list_staged(&self, job: &Job, index: Node) -> io::Result<Vec<u8>> {
        let mut copy = tempfile::NamedTempFile::new_in(&job.store.blobs.folder)?;
        job.store.blobs.copy_to(&index.blob, &mut copy)?;
        copy.flush()?;
        let git = self.git.clone().with_variable("GIT_INDEX_FILE", copy.path());
        git.output_blocking(&["ls-files", "--stage", "-z"])
            .map_err(io::Error::other)
    }
}
