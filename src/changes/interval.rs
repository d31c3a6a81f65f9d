//! Finds the files that changed between one update of a session's reports and the next.
//!
//! The methods that take an index block, so they are for threads other than the shared one. Without an index, only
//! the files that calls name are followed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Report;
use super::file_state::{COARSEST_FILE_TIME_MS, FileState, differs, hash_content};
use super::index::{Baseline, Index, Staleness, View};
use super::workspace::Workspace;

const MAX_HASHED_BYTES: u64 = 8 << 20;

#[derive(Default)]
pub(super) struct Interval {
    /// The workspace before the first call that could write anywhere.
    start: Option<Baseline>,
    /// The workspace as the latest validation left it.
    validated: Option<Baseline>,
    /// How the files that calls have named were at first. They count even if they are ignored or lie elsewhere.
    /// `None` stands for a file that did not exist.
    named_files: HashMap<PathBuf, Option<FileState>>,
    staleness: Staleness,
    /// Whether a call could write anywhere while only named files were followed.
    incomplete: bool,
}

impl Interval {
    /// Whether no call could have written anything.
    pub fn is_empty(&self) -> bool {
        !self.has_started() && self.named_files.is_empty()
    }

    pub fn has_started(&self) -> bool {
        self.start.is_some() || self.incomplete
    }

    /// There is no baseline if the workspace is not followed.
    pub fn start(&mut self, baseline: Option<Baseline>) {
        self.incomplete = baseline.is_none();
        self.start = baseline;
    }

    pub fn mark_stale(&mut self, staleness: Staleness) {
        self.staleness = self.staleness.max(staleness);
    }

    /// Remembers how a file is that a call is about to change.
    pub fn note_named_file(&mut self, path: &Path, index: Option<&Index>) {
        self.mark_stale(Staleness::Stale);
        if self.named_files.contains_key(path) {
            return;
        }
        let now = FileState::at(path);
        let mut before = now;
        // A command may have changed or made the file already.
        if let (Some(start), Some(index)) = (&self.start, index) {
            let is_older = |now: &FileState| now.changed_at_ms() < start.taken_at_ms - COARSEST_FILE_TIME_MS;
            before = index.state_at(start, path).or(now.filter(is_older));
        }
        if let (Some(before), Some(now)) = (&mut before, now)
            && before.hash.is_none()
            && before.has_same_metadata(&now)
            && now.size <= MAX_HASHED_BYTES
        {
            before.hash = hash_content(path);
        }
        self.named_files.insert(path.to_owned(), before);
    }

    /// For the end of a validation. The report says whether files have changed since the one before.
    pub fn note_validation(&mut self, index: Option<&Index>, workspace: &Workspace) -> Report {
        let mut report = Report::default();
        self.look(index, |interval, view| {
            report.outdates_validations = interval.has_changed_since_validation(view, workspace);
            interval.validated = Some(view.take_baseline());
        });
        report
    }

    /// Reports the changed files, and begins the next interval.
    pub fn finish(&mut self, index: Option<&Index>, workspace: &Workspace) -> Report {
        let mut report = Report::default();
        let mut changed = Vec::new();
        let start = self.start.take();
        if let Some(start) = &start {
            self.look(index, |interval, view| {
                changed = view.changes_since(start);
                report.outdates_validations = interval.has_changed_since_validation(view, workspace);
            });
        }
        changed.retain(|path| !self.named_files.contains_key(path));
        for (path, before) in &self.named_files {
            if differs(path, *before, FileState::at(path)) {
                changed.push(path.clone());
            }
        }
        let existed = |path: &PathBuf| match (self.named_files.get(path), &start, index) {
            (Some(before), _, _) => before.is_some(),
            (None, Some(start), Some(index)) => index.state_at(start, path).is_some(),
            (None, _, _) => true,
        };
        let (old, added): (Vec<_>, Vec<_>) = changed.iter().cloned().partition(existed);
        let deleted: Vec<_> = old.into_iter().filter(|path| FileState::at(path).is_none()).collect();
        report.changed = workspace.names(&changed);
        report.added = workspace.names(&added);
        report.deleted = workspace.names(&deleted);
        report.incomplete = self.incomplete;
        *self = Self::default();
        report
    }

    /// Calls `read` with an index that is up to date, unless the workspace is not followed.
    fn look(&mut self, index: Option<&Index>, read: impl FnOnce(&mut Self, &mut View)) {
        let staleness = std::mem::replace(&mut self.staleness, Staleness::Fresh);
        let looked = index.and_then(|index| index.look(staleness, |view| read(self, view)));
        self.incomplete |= looked.is_none();
    }

    fn has_changed_since_validation(&self, view: &View, workspace: &Workspace) -> bool {
        let Some(validated) = &self.validated else {
            return false;
        };
        !workspace.names(&view.changes_since(validated)).is_empty()
    }
}
