//! Carries out an approved plan. Each unit is attempted until its checks pass, and is then committed.
//! At the end, every check runs again on the finished work.

use std::fs;
use std::path::Path;
use std::rc::Rc;

use super::active::ActiveTicket;
use super::checks::{self, CheckReport};
use super::command_runner::CommandRunner;
use super::event::{JournalEvent, Position, move_to};
use super::worker::{WorkerOutcome, WorkerSession};
use super::worker_host::ToolAccess;
use super::worktree::Worktree;
use super::{commit, plan, processes, prompts, setup};
use crate::os::off_thread;
use crate::protocol::command::Boomerang;
use crate::protocol::ticket::{Note, NoteSource, Plan, Stage, TicketState, Unit};
use crate::protocol::{ErrorCode, Failure, Step, text};

/// After so many interruptions in a row, the attempt itself may be what kills the process.
const MAX_INTERRUPTIONS: u32 = 3;
const MAX_NOTE_CHARS: usize = 2000;
const MAX_REPORT_CHARS: usize = 400;
const QUOTED_CHANGED_FILES_CHARS: usize = 150;
const QUOTED_IGNORED_FILES_CHARS: usize = 300;

/// Returns when the diff waits for approval. An error blocks the ticket.
pub(super) async fn run_plan(ticket: &Rc<ActiveTicket>) -> Result<(), Failure> {
    let Some(plan) = ticket.record().planning.plan.clone() else {
        return Err(ErrorCode::InternalError.because("There is no plan"));
    };
    let worktree = Worktree::open(ticket).await?;
    let runner = CommandRunner::new(ticket).await?;
    let executor = Executor {
        ticket,
        worktree,
        runner,
    };

    let result = executor.run(&plan).await;
    executor.runner.close().await;
    result
}

struct Executor<'a> {
    ticket: &'a Rc<ActiveTicket>,
    worktree: Worktree<'a>,
    runner: CommandRunner<'a>,
}

impl Executor<'_> {
    async fn run(&self, plan: &Plan) -> Result<(), Failure> {
        self.recover_interrupted_attempt().await?;
        setup::prepare(self.ticket, &self.worktree, &self.runner, plan).await?;
        while self.ticket.record().state() == TicketState::Running {
            let next_unit = self.ticket.record().next_unit();
            match next_unit {
                Some(unit) => self.attempt(&unit).await?,
                None => self.run_final_checks(plan).await?,
            }
        }
        Ok(())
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
        let mut session = WorkerSession::open(ticket, label.clone(), &ticket.config.worker, ToolAccess::Full).await?;
        let outcome = self.run_worker(&mut session, unit, &label).await;
        let model_report = match session.close().await.handoff {
            Some(handoff) => text::clip(&handoff.outcome, MAX_REPORT_CHARS).into_owned(),
            None => String::new(),
        };

        if let WorkerOutcome::Failed(why) = outcome? {
            return self.fail_attempt(unit, &model_report, &why).await;
        }
        processes::kill_leftovers(&ticket.config.id).await;
        let report = model_report.clone();
        ticket.append(vec![JournalEvent::AttemptReported { report }]).await?;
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
        let mut checked = self.run_checks(Some(unit), &unit.verify).await?;
        // A check may format the code or update a lock file. That is accepted if a second run changes nothing more.
        if checked.has_only_changed_files() {
            let folder = self.worktree.path.clone();
            let stray_files = checked.stray_files;
            off_thread(move || remove_files(&folder, &stray_files)).await?;
            checked = self.run_checks(Some(unit), &unit.verify).await?;
        }
        match checked.failure_summary() {
            Some(why) => self.fail_attempt(unit, model_report, &why).await,
            None => self.finish_unit(unit, &checked).await,
        }
    }

    async fn run_checks(&self, unit: Option<&Unit>, commands: &[String]) -> Result<CheckReport, Failure> {
        checks::run(self.ticket, &self.worktree, &self.runner, unit, commands).await
    }

    async fn fail_attempt(&self, unit: &Unit, model_report: &str, why: &str) -> Result<(), Failure> {
        let number = self.ticket.record().attempt_number(&unit.id);
        let note = format!("Attempt {number} failed: {why}\nIt reported: {model_report}");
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
        let commit = commit::commit_unit(self.ticket, &self.worktree, unit, &checked.tree).await?;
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

    /// A later unit can break an earlier one, so every check runs again once all units are done.
    async fn run_final_checks(&self, plan: &Plan) -> Result<(), Failure> {
        self.ticket.log("Running every check on the finished work".into());
        let checked = self.run_checks(None, &plan::all_checks(plan)).await?;
        let failure_summary = checked.failure_summary();
        if failure_summary.is_some() || !checked.stray_files.is_empty() {
            self.worktree.save_and_reset().await?;
        }
        match failure_summary {
            Some(why) => self.add_fix_unit(&why).await,
            None => self.submit_for_review(checked.tree).await,
        }
    }

    async fn add_fix_unit(&self, why: &str) -> Result<(), Failure> {
        if self.ticket.record().execution.has_tried_fix {
            return Err(ErrorCode::Blocked.because(format!("The final checks failed again after a fix. {why}")));
        }
        let objective = format!("Make every check of the ticket pass\n\nOn the finished work they gave:\n{why}");
        let unit = self.ticket.record().new_fix_unit(objective);
        let logged = JournalEvent::Logged(format!("The final checks failed, so {} was added", unit.id));
        self.ticket
            .append_synced(vec![logged, JournalEvent::FixAdded(unit)])
            .await
    }

    async fn submit_for_review(&self, tree: String) -> Result<(), Failure> {
        self.warn_of_ignored_files().await?;
        let changed_files = self.worktree.git.changed_files(&self.ticket.config.base, &tree).await?;
        let targets = self.ticket.record().target_files();
        let outside_targets = off_thread(move || plan::outside_targets(&targets, &changed_files)).await;

        let mut events = vec![JournalEvent::FinalChecksPassed { tree, outside_targets }];
        events.extend(move_to(
            Position::approval(Stage::Diff),
            "Every check passed on the finished work",
        ));
        self.ticket.append_synced(events).await
    }

    /// The checks may have passed only thanks to an ignored file that an attempt made.
    async fn warn_of_ignored_files(&self) -> Result<(), Failure> {
        let mut ignored_files = self.worktree.git.ignored_files().await?;
        ignored_files.retain(|path| !self.ticket.record().execution.setup_paths.contains(path));
        if !ignored_files.is_empty() {
            let list = ignored_files.join(", ");
            let list = text::clip(&list, QUOTED_IGNORED_FILES_CHARS);
            self.ticket.warn(format!(
                "The checks also saw ignored files, which the branch lacks: {list}"
            ));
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
