//! Works through a plan's units. Each is attempted until its checks pass, and is then committed.

use std::fs;
use std::path::Path;
use std::rc::Rc;

use super::active::ActiveTicket;
use super::checks::{self, CheckReport};
use super::event::JournalEvent;
use super::worker::{WorkerOutcome, WorkerSession};
use super::worker_host::Access;
use super::workplace::Workplace;
use super::worktree::Worktree;
use super::{baseline, commit, processes, prompts, setup};
use crate::os::off_thread;
use crate::protocol::command::Boomerang;
use crate::protocol::ticket::{Note, NoteSource, Plan, Unit};
use crate::protocol::{ErrorCode, Failure, Step, text};

/// After so many interruptions in a row, the attempt itself may be what kills the process.
const MAX_INTERRUPTIONS: u32 = 3;
const MAX_NOTE_CHARS: usize = 3000;
const MAX_REPORT_CHARS: usize = 8000;
const QUOTED_REPORT_CHARS: usize = 600;
const QUOTED_CHANGED_FILES_CHARS: usize = 150;

/// Returns when every unit is done.
pub(super) async fn run_units(ticket: &Rc<ActiveTicket>, plan: &Plan) -> Result<(), Failure> {
    let place = Workplace::open(ticket).await?;
    let executor = Executor {
        ticket,
        worktree: &place.worktree,
        place: &place,
    };
    let result = executor.run(plan).await;
    place.close().await;
    result
}

struct Executor<'a> {
    ticket: &'a Rc<ActiveTicket>,
    worktree: &'a Worktree<'a>,
    place: &'a Workplace<'a>,
}

impl Executor<'_> {
    async fn run(&self, plan: &Plan) -> Result<(), Failure> {
        self.recover_interrupted_attempt().await?;
        setup::prepare(self.place, plan).await?;
        baseline::run(self.place, plan).await?;
        loop {
            let Some(unit) = self.ticket.record().next_unit() else {
                return Ok(());
            };
            self.attempt(&unit).await?;
        }
    }

    /// An attempt that the model had finished is checked as it stands. Any other changes are saved and undone.
    async fn recover_interrupted_attempt(&self) -> Result<(), Failure> {
        let Some(unit_id) = self.ticket.record().execution.attempted_unit.clone() else {
            return self.worktree.save_and_reset().await;
        };
        let model_report = self.ticket.record().execution.attempt_report.clone();
        let next_unit = self.ticket.record().next_unit();
        if let Some(model_report) = model_report
            && let Some(unit) = next_unit
        {
            return self.check_attempt(&unit, &model_report).await;
        }
        let note = "An attempt was interrupted before it was done.";
        self.undo_attempt(&unit_id, NoteSource::Interruption, note).await
    }

    /// Lets the model try a unit once, in a fresh session. Its changes are then either committed or undone.
    async fn attempt(&self, unit: &Unit) -> Result<(), Failure> {
        let ticket = self.ticket;
        self.check_attempts_remain(unit)?;
        let label = format!("{}, attempt {}", unit.id, ticket.record().attempt_number(&unit.id));
        let access = Access::Work(&self.place.checkout);
        let mut session = WorkerSession::open(ticket, label.clone(), &ticket.config.worker, access).await?;
        let outcome = self.run_worker(&mut session, unit, &label).await;
        let model_report = match session.close().await.handoff {
            Some(handoff) => text::clip(&handoff.outcome, MAX_REPORT_CHARS).into_owned(),
            None => String::new(),
        };

        if let WorkerOutcome::Failed(why) = outcome? {
            return self.fail_attempt(unit, &model_report, &why).await;
        }
        processes::kill_leftovers(&ticket.config.id).await;
        let logged = JournalEvent::Logged(format!("{label} reports: {model_report}"));
        let report = model_report.clone();
        ticket
            .append(vec![JournalEvent::AttemptReported { report }, logged])
            .await?;
        self.check_attempt(unit, &model_report).await
    }

    fn check_attempts_remain(&self, unit: &Unit) -> Result<(), Failure> {
        let record = self.ticket.record();
        let failures = record.execution.failures;
        if failures >= record.config.max_attempts {
            let last_note = record.notes(&unit.id).last().map_or("", |note| &note.text);
            let message = format!("Unit {} failed {failures} attempt(s). {last_note}", unit.id);
            return Err(ErrorCode::Blocked.because(message));
        }
        if record.execution.interruptions >= MAX_INTERRUPTIONS {
            let message = format!("Unit {} was interrupted {MAX_INTERRUPTIONS} times in a row", unit.id);
            return Err(ErrorCode::Blocked.because(message));
        }
        Ok(())
    }

    /// The unit runs as a boomerang task, because a task ends with a short report of what the model did.
    async fn run_worker(
        &self,
        session: &mut WorkerSession,
        unit: &Unit,
        label: &str,
    ) -> Result<WorkerOutcome, Failure> {
        let step = Step {
            text: Some(prompts::attempt(&self.ticket.record(), unit)),
            ..Step::default()
        };
        let task = Boomerang {
            task: None,
            steps: Some(vec![step]),
            rethrow: None,
            fresh: None,
            verify: None,
            allow_weakened_tests: None,
            follow_up: Some(false),
            output_schema: None,
        };
        let events = vec![
            JournalEvent::AttemptStarted { unit: unit.id.clone() },
            JournalEvent::Logged(format!("{label}: started")),
        ];
        self.ticket.append(events).await?;
        session.run(task.into()).await
    }

    /// Runs the unit's checks on a finished attempt, and commits or undoes it.
    async fn check_attempt(&self, unit: &Unit, model_report: &str) -> Result<(), Failure> {
        let mut checked = checks::run(self.place, Some(unit), &unit.verify).await?;
        // A check may format the code or update a lock file. That is accepted if a second run changes nothing more.
        if checked.has_only_changed_files() {
            let folder = self.worktree.path.clone();
            let stray_files = checked.stray_files;
            off_thread(move || remove_files(&folder, &stray_files)).await?;
            checked = checks::run(self.place, Some(unit), &unit.verify).await?;
        }
        match checked.failure_summary() {
            Some(why) => self.fail_attempt(unit, model_report, &why).await,
            None => self.finish_unit(unit, &checked).await,
        }
    }

    async fn fail_attempt(&self, unit: &Unit, model_report: &str, why: &str) -> Result<(), Failure> {
        let number = self.ticket.record().attempt_number(&unit.id);
        let report = text::clip(model_report, QUOTED_REPORT_CHARS);
        let note = format!("Attempt {number} failed: {why}\nIt reported: {report}");
        self.undo_attempt(&unit.id, NoteSource::Attempt, &note).await
    }

    /// Saves the attempt's changes, leaves a note for the next attempt, and resets the worktree.
    async fn undo_attempt(&self, unit_id: &str, source: NoteSource, what_happened: &str) -> Result<(), Failure> {
        let snapshot = self.worktree.save().await?;
        let head = self.ticket.record().head();
        let changed_files = self.worktree.git.changed_files(&head, &snapshot.tree).await?;
        let note = Note {
            attempt: self.ticket.record().attempt_number(unit_id),
            source,
            text: note_text(what_happened, &changed_files),
            snapshot: snapshot.ref_name.clone(),
        };
        let first_line = note.text.lines().next().unwrap_or_default();
        let logged = JournalEvent::Logged(format!("{unit_id}: {first_line}"));
        let unit = unit_id.to_owned();
        let events = vec![JournalEvent::NoteAdded { unit, note }, logged];
        self.ticket.append_synced(events).await?;
        self.worktree.reset(snapshot).await
    }

    async fn finish_unit(&self, unit: &Unit, checked: &CheckReport) -> Result<(), Failure> {
        let commit = commit::commit_unit(self.ticket, self.worktree, unit, &checked.tree).await?;
        let log_text = match &commit {
            Some(commit) => format!("{}: done, commit {}", unit.id, &commit[..7]),
            None => format!("{}: done, it changed nothing", unit.id),
        };
        let finished = JournalEvent::UnitFinished {
            unit: unit.id.clone(),
            commit,
        };
        self.ticket
            .append_synced(vec![finished, JournalEvent::Logged(log_text)])
            .await?;
        self.ticket.send_update();
        if !checked.stray_files.is_empty() {
            self.worktree.save_and_reset().await?;
        }
        Ok(())
    }
}

fn note_text(what_happened: &str, changed_files: &[String]) -> String {
    let files = if changed_files.is_empty() {
        "no file".to_owned()
    } else {
        changed_files.join(", ")
    };
    let files = text::clip(&files, QUOTED_CHANGED_FILES_CHARS);
    let note = format!("{what_happened}\nIt changed {files}.");
    note.chars().take(MAX_NOTE_CHARS).collect()
}

/// Waits for the disk, so it belongs off the shared thread.
fn remove_files(folder: &Path, files: &[String]) -> Result<(), Failure> {
    for file in files {
        let path = folder.join(file);
        fs::remove_file(&path).map_err(|error| Failure::io(&path, error))?;
    }
    Ok(())
}
