//! Collects what the calls of one session did.
//!
//! Findings gather until [`ChangeTracker::update_reports`] adds them to every live report. So a run, a task and a
//! pass can each have a report of their own without looking at the disk twice.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::scan::{Baseline, Project, Scan};
use super::{CommandExit, Effect, Exclusions, Outcome, PastCall, Report};
use crate::config::Environment;
use crate::os::off_thread;
use crate::protocol::{Validation, text};

const MAX_ERROR_CHARS: usize = 2000;

/// A report that the tracker keeps adding to for as long as somebody holds it.
pub type LiveReport = Rc<RefCell<Report>>;

/// Which files a tracker follows.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Workspace,
    /// Only those named by an [`Effect::Changes`].
    NamedFiles,
}

pub struct ChangeTracker {
    project: Arc<Project>,
    /// The findings that the live reports do not have yet.
    pending: RefCell<Report>,
    /// Locked while it is scanned, so that parallel calls wait for one scan.
    disk: Mutex<Disk>,
    /// How many edits and writes have succeeded.
    edits: Cell<u64>,
    reports: RefCell<Vec<Weak<RefCell<Report>>>>,
}

#[derive(Default)]
struct Disk {
    at_start: Baseline,
    when_checked: Option<Baseline>,
    current: Option<Arc<Scan>>,
    too_large: bool,
    was_blind: bool,
}

/// What [`ChangeTracker::before_call`] hands to [`ChangeTracker::after_call`].
pub struct CallStart {
    edits: u64,
}

impl ChangeTracker {
    pub fn new(cwd: &Path, env: &Environment, scope: Scope, exclusions: Exclusions) -> Self {
        let disk = Disk {
            too_large: scope == Scope::NamedFiles,
            ..Disk::default()
        };
        Self {
            project: Arc::new(Project::new(cwd, env, exclusions)),
            pending: RefCell::default(),
            disk: Mutex::new(disk),
            edits: Cell::new(0),
            reports: RefCell::default(),
        }
    }

    pub fn start_report(&self) -> LiveReport {
        let report = LiveReport::default();
        self.reports.borrow_mut().push(Rc::downgrade(&report));
        report
    }

    async fn on_disk(&self, work: impl FnOnce(&mut Disk, &Project) -> Report + Send + 'static) {
        let mut guard = self.disk.lock().await;
        let project = self.project.clone();
        let mut disk = std::mem::take(&mut *guard);
        let (found, disk) = off_thread(move || (work(&mut disk, &project), disk)).await;
        *guard = disk;
        self.pending.borrow_mut().append(&found);
    }

    pub async fn before_call(&self, effect: &Effect, cancel: &CancellationToken) -> CallStart {
        if let Effect::Changes(path) = effect {
            let path = path.clone();
            self.on_disk(move |disk, _| disk.note(&path)).await;
        } else if effect.needs_scan() && !self.disk.lock().await.forget_current() {
            let cancel = cancel.clone();
            self.on_disk(move |disk, project| disk.begin(project, &cancel)).await;
        }
        CallStart {
            edits: self.edits.get(),
        }
    }

    /// `tool` names the call in the list of failures.
    pub async fn after_call(
        &self,
        start: CallStart,
        tool: &str,
        effect: &Effect,
        outcome: &Outcome,
        cancel: &CancellationToken,
    ) {
        if effect.needs_scan() {
            self.disk.lock().await.forget_current();
        }
        if effect.is_validation() && !cancel.is_cancelled() {
            self.on_disk(Disk::check).await;
        }
        let overlapped_an_edit = self.edits.get() > start.edits;
        self.record(tool, effect, outcome, overlapped_an_edit);
    }

    fn record(&self, tool: &str, effect: &Effect, outcome: &Outcome, overlapped_an_edit: bool) {
        let mut report = self.pending.borrow_mut();
        let succeeded = outcome.error.is_none();
        let mut subject = tool.to_owned();
        match effect {
            Effect::Reads(path) if succeeded => {
                report.read.insert(self.project.name(path));
            }
            Effect::Changes(_) if succeeded => {
                self.edits.set(self.edits.get() + 1);
                report.mark_validations_stale();
            }
            Effect::Command {
                line,
                is_user_check,
                validation,
                ..
            } => {
                subject = format!("{tool} `{line}`");
                if !is_user_check {
                    report.commands += 1;
                }
                if let Some(validation) = validation
                    && outcome.exit != CommandExit::NotRun
                {
                    report.add_validation(Validation {
                        exit_code: outcome.exit.code(),
                        stale: overlapped_an_edit,
                        ..validation.clone()
                    });
                }
            }
            _ => {}
        }
        if let Some(error) = &outcome.error {
            let error = text::squeeze(error);
            report.add_failure(format!("{subject}: {}", text::clip(&error, MAX_ERROR_CHARS)));
        }
    }

    /// Looks at the disk if anything may have written, and adds the findings to every live report.
    pub async fn update_reports(&self) {
        if !self.disk.lock().await.is_untouched() {
            self.on_disk(Disk::finish).await;
        }
        let mut findings = self.pending.take();
        findings.outdates_validations = !findings.changed.is_empty();
        let mut reports = self.reports.borrow_mut();
        reports.retain(|report| report.strong_count() > 0);
        for report in reports.iter().filter_map(Weak::upgrade) {
            report.borrow_mut().append(&findings);
        }
    }

    /// Rebuilds the findings of calls that an earlier process made after `since_ms`. Nobody watched its commands,
    /// so their changes are found by the times of files.
    pub async fn reconstruct(&self, calls: &[PastCall], since_ms: i64) {
        for call in calls {
            let Some(outcome) = &call.outcome else { continue };
            if let Effect::Changes(path) = &call.effect
                && outcome.error.is_none()
            {
                self.pending.borrow_mut().changed.insert(self.project.name(path));
            }
            // Nobody saw what this wrote, so no earlier validation can be vouched for.
            if call.effect.may_write_anywhere() && !call.effect.is_validation() {
                self.pending.borrow_mut().mark_validations_stale();
            }
            self.record(&call.tool, &call.effect, outcome, false);
        }
        if calls.iter().any(|call| call.effect.needs_scan()) {
            self.on_disk(move |_, project| {
                let changed = project.changed_since(since_ms);
                Report {
                    incomplete: changed.is_none(),
                    from_file_times: true,
                    changed: changed.unwrap_or_default(),
                    ..Report::default()
                }
            })
            .await;
        }
    }
}

impl Disk {
    fn is_untouched(&self) -> bool {
        self.at_start.is_empty() && !self.was_blind
    }

    /// Says whether the first scan is behind us.
    fn forget_current(&mut self) -> bool {
        self.current = None;
        self.was_blind |= self.too_large;
        self.at_start.is_scanned() || self.too_large
    }

    fn note(&mut self, path: &Path) -> Report {
        self.current = None;
        self.at_start.note(path);
        Report::default()
    }

    fn scan(&mut self, project: &Project, cancel: &CancellationToken) -> Option<Arc<Scan>> {
        if self.current.is_none() && !self.too_large {
            self.current = project.scan(cancel).map(Arc::new);
            self.too_large = self.current.is_none() && !cancel.is_cancelled();
            self.was_blind |= self.too_large;
        }
        self.current.clone()
    }

    fn begin(&mut self, project: &Project, cancel: &CancellationToken) -> Report {
        if let Some(scan) = (!self.at_start.is_scanned())
            .then(|| self.scan(project, cancel))
            .flatten()
        {
            self.at_start.set_scan(scan, i64::MIN);
        }
        self.current = None;
        Report::default()
    }

    /// Whether anything changed since the last validation ended.
    fn changed_since_check(&self, scan: Option<&Scan>, project: &Project) -> bool {
        self.when_checked
            .as_ref()
            .is_some_and(|checked| !checked.changes(scan, project).is_empty())
    }

    fn check(&mut self, project: &Project) -> Report {
        let scan = self.scan(project, &CancellationToken::new());
        let outdates_validations = self.changed_since_check(scan.as_deref(), project);
        self.when_checked = scan.map(|scan| Baseline::of(scan, self.at_start.taken_at()));
        Report {
            outdates_validations,
            ..Report::default()
        }
    }

    fn finish(&mut self, project: &Project) -> Report {
        let scan = self
            .at_start
            .is_scanned()
            .then(|| self.scan(project, &CancellationToken::new()))
            .flatten();
        let (changed, outdates_validations) = (
            self.at_start.changes(scan.as_deref(), project),
            self.changed_since_check(scan.as_deref(), project),
        );
        let report = Report {
            changed,
            outdates_validations,
            incomplete: self.was_blind,
            ..Report::default()
        };
        *self = Self {
            too_large: self.too_large,
            ..Self::default()
        };
        report
    }
}
