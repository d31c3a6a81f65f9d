//! What tool calls really did: changed files from the disk, and validations from exit codes.
//!
//! Findings gather in a segment. [`Evidence::tally`] ends it and adds it to every open account, so a run, a task
//! and a pass can each have their own without scanning twice.

mod report;
mod scan;
mod validation;

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};
use std::sync::Arc;

pub use report::Report;
use scan::{Baseline, Project, Scan};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::Tool;
use crate::config::{Environment, files};
use crate::permissions::bash_syntax::Script;
use crate::protocol::{Message, ToolCall, ToolOutput, Validation, text, text_of};
use crate::tools::{Builtin, Workspace};

const MAX_COMMAND_CHARS: usize = 1000;
const MAX_ERROR_CHARS: usize = 2000;

/// Grows with each tally for as long as somebody holds it.
pub type Account = Rc<RefCell<Report>>;

/// What a call can do, as far as can be told before it runs.
pub enum Effect {
    None,
    Reads(PathBuf),
    Changes(PathBuf),
    Command {
        line: String,
        may_write: bool,
        validation: Option<Validation>,
    },
    /// A tool of a client, which can do anything.
    Unknown,
}

impl Effect {
    pub(super) fn of(tool: &dyn Tool, call: &ToolCall, workspace: &Workspace) -> Self {
        match tool.as_builtin() {
            None if tool.may_change_files() => Self::Unknown,
            builtin => Self::of_builtin(builtin, call, workspace),
        }
    }

    fn of_builtin(tool: Option<Builtin>, call: &ToolCall, workspace: &Workspace) -> Self {
        let Some(tool) = tool else {
            return Self::None;
        };
        let path = call
            .argument("path")
            .map(|name| files::real_path(&workspace.locate(tool, name)));
        match (tool, path, call.argument("command")) {
            (Builtin::Read, Some(path), _) => Self::Reads(path),
            (Builtin::Edit | Builtin::Write, Some(path), _) => Self::Changes(path),
            (Builtin::Bash, _, Some(line)) => Self::of_command(line, false),
            _ => Self::None,
        }
    }

    /// `is_check` says that the user named this command as the test of the work.
    pub fn of_command(line: &str, is_check: bool) -> Self {
        let (script, line) = (
            Script::parse(line),
            text::clip(&text::squeeze(line), MAX_COMMAND_CHARS).into_owned(),
        );
        let masked = if is_check {
            Some(false)
        } else {
            validation::is_masked(&script)
        };
        let validation = masked.map(|masked| Validation {
            command: line.clone(),
            exit_code: None,
            stale: false,
            masked,
        });
        Self::Command {
            line,
            may_write: !script.only_reads(),
            validation,
        }
    }

    fn needs_scan(&self) -> bool {
        matches!(
            self,
            Self::Unknown
                | Self::Command { may_write: true, .. }
                | Self::Command {
                    validation: Some(_),
                    ..
                }
        )
    }
}

pub struct Evidence {
    project: Arc<Project>,
    report: RefCell<Report>,
    /// Locked while it is scanned, so that parallel calls wait for one scan.
    disk: Mutex<Disk>,
    /// How many edits and writes have succeeded.
    changes: Cell<u64>,
    accounts: RefCell<Vec<Weak<RefCell<Report>>>>,
}

#[derive(Default)]
struct Disk {
    at_start: Baseline,
    /// As the latest validation left it.
    when_checked: Option<Baseline>,
    /// The latest scan, until something may have written.
    current: Option<Arc<Scan>>,
    /// Remembered for the whole session, since finding it out again would take as long each time.
    too_large: bool,
    was_blind: bool,
}

/// The count of changes when a call began.
pub struct Watch(u64);

impl Evidence {
    /// Unless it `scans`, only edits and writes are tracked.
    pub(super) fn new(cwd: &Path, env: &Environment, scans: bool) -> Self {
        let (report, changes, accounts) = Default::default();
        let disk = Mutex::new(Disk {
            too_large: !scans,
            ..Disk::default()
        });
        Self {
            project: Arc::new(Project::new(cwd, env)),
            report,
            disk,
            changes,
            accounts,
        }
    }

    /// Keeps a file of rang's own out of the findings.
    pub(super) fn overlook(&self, path: &Path) {
        self.project.overlook(path);
    }

    pub fn open_account(&self) -> Account {
        let account = Account::default();
        self.accounts.borrow_mut().push(Rc::downgrade(&account));
        account
    }

    /// Runs `work` on a thread that may block.
    async fn on_disk(&self, work: impl FnOnce(&mut Disk, &Project) -> Report + Send + 'static) {
        let (mut guard, project) = (self.disk.lock().await, self.project.clone());
        let mut disk = std::mem::take(&mut *guard);
        let done = tokio::task::spawn_blocking(move || (work(&mut disk, &project), disk)).await;
        let (found, disk) = done.unwrap_or_else(|crash| std::panic::resume_unwind(crash.into_panic()));
        *guard = disk;
        self.report.borrow_mut().absorb(&found);
    }

    pub async fn before(&self, effect: &Effect, cancel: &CancellationToken) -> Watch {
        if let Effect::Changes(path) = effect {
            let path = path.clone();
            self.on_disk(move |disk, _| disk.note(&path)).await;
        } else if effect.needs_scan() && !self.disk.lock().await.forget_current() {
            let cancel = cancel.clone();
            self.on_disk(move |disk, project| disk.begin(project, &cancel)).await;
        }
        Watch(self.changes.get())
    }

    pub async fn after(
        &self,
        watch: Watch,
        tool: &str,
        effect: &Effect,
        output: &ToolOutput,
        cancel: &CancellationToken,
    ) {
        if effect.needs_scan() {
            self.disk.lock().await.forget_current();
        }
        if matches!(
            effect,
            Effect::Command {
                validation: Some(_),
                ..
            }
        ) && !cancel.is_cancelled()
        {
            self.on_disk(Disk::check).await;
        }
        self.record(watch, tool, effect, output);
    }

    fn record(&self, Watch(changes_before): Watch, tool: &str, effect: &Effect, output: &ToolOutput) {
        let mut report = self.report.borrow_mut();
        let mut subject = tool.to_owned();
        match effect {
            Effect::Reads(path) if !output.is_error => drop(report.read.insert(self.project.name(path))),
            Effect::Changes(_) if !output.is_error => {
                self.changes.update(|changes| changes + 1);
                report.mark_stale();
            }
            Effect::Command { line, validation, .. } => {
                subject = format!("{tool} `{line}`");
                report.commands += u64::from(tool == Builtin::Bash.name());
                let failure_code = output
                    .details
                    .as_ref()
                    .and_then(|details| details["exitCode"].as_i64())
                    .map(|code| code as i32);
                let exit_code = if output.is_error { failure_code } else { Some(0) };
                // A call that was refused has neither an exit code nor a record of running.
                let ran = exit_code.is_some() || output.structured_content.is_some();
                if let Some(validation) = validation.clone().filter(|_| ran) {
                    report.validated(Validation {
                        exit_code,
                        stale: self.changes.get() > changes_before,
                        ..validation
                    });
                }
            }
            _ => {}
        }
        if output.is_error {
            report.failed(format!(
                "{subject}: {}",
                text::clip(&text::squeeze(&text_of(&output.content)), MAX_ERROR_CHARS)
            ));
        }
    }

    /// Looks at the disk if anything may have written, and adds the findings to every open account.
    pub async fn tally(&self) {
        if !self.disk.lock().await.is_untouched() {
            self.on_disk(Disk::finish).await;
        }
        let mut report = self.report.take();
        report.outdates = !report.changed.is_empty();
        self.accounts.borrow_mut().retain(|account| {
            account
                .upgrade()
                .inspect(|account| account.borrow_mut().absorb(&report))
                .is_some()
        });
    }

    /// Rebuilds the findings of turns that an earlier process ran, from their messages and the times of files.
    pub async fn reconstruct(&self, messages: &[Arc<Message>], since_ms: i64, workspace: &Workspace) {
        let mut written = Report::default();
        let calls: Vec<_> = messages
            .iter()
            .filter_map(|message| message.as_assistant())
            .flat_map(|reply| reply.calls())
            .collect();
        for result in messages.iter().filter_map(|message| message.as_tool_result()) {
            let Some(call) = calls.iter().find(|call| call.id == result.tool_call_id) else {
                continue;
            };
            let effect = Effect::of_builtin(Builtin::named(&call.name), call, workspace);
            if let (Effect::Changes(path), false) = (&effect, result.is_error) {
                written.changed.insert(self.project.name(path));
            }
            // Nobody saw what this wrote, so no earlier check can be vouched for.
            if matches!(
                effect,
                Effect::Command {
                    may_write: true,
                    validation: None,
                    ..
                }
            ) {
                self.report.borrow_mut().mark_stale();
            }
            let output = ToolOutput {
                content: result.content.clone(),
                details: result.details.clone(),
                structured_content: None,
                is_error: result.is_error,
            };
            self.record(Watch(self.changes.get()), &call.name, &effect, &output);
        }
        self.report.borrow_mut().changed.append(&mut written.changed);
        if calls
            .iter()
            .any(|call| Effect::of_builtin(Builtin::named(&call.name), call, workspace).needs_scan())
        {
            self.on_disk(move |_, project| {
                let changed = project.changed_since(since_ms);
                Report {
                    blind: changed.is_none(),
                    by_time: true,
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
        let outdates = self.changed_since_check(scan.as_deref(), project);
        self.when_checked = scan.map(|scan| Baseline::of(scan, self.at_start.taken_at()));
        Report {
            outdates,
            ..Report::default()
        }
    }

    fn finish(&mut self, project: &Project) -> Report {
        let scan = self
            .at_start
            .is_scanned()
            .then(|| self.scan(project, &CancellationToken::new()))
            .flatten();
        let (changed, outdates) = (
            self.at_start.changes(scan.as_deref(), project),
            self.changed_since_check(scan.as_deref(), project),
        );
        let report = Report {
            changed,
            outdates,
            blind: self.was_blind,
            ..Report::default()
        };
        *self = Self {
            too_large: self.too_large,
            ..Self::default()
        };
        report
    }
}
