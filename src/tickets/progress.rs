//! How far a ticket's planning and its execution have come. Both are parts of its record.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::protocol::ticket::{Evidence, Note, NoteSource, Plan, Question, Receipt, Round, Spec, Stage, Unit};

#[derive(Default)]
pub(super) struct PlanningProgress {
    pub rounds: Vec<Round>,
    /// Whether the last round has yet to produce its questions, spec or plan.
    pub is_round_open: bool,
    /// What the user has said about the drafts since the last approval.
    pub feedback: Vec<String>,
    pub questions: Vec<Question>,
    pub spec: Option<Spec>,
    pub plan: Option<Plan>,
    pub receipts: Vec<Receipt>,
}

impl PlanningProgress {
    pub fn open_round(&mut self, stage: Stage) {
        self.rounds.push(Round {
            stage,
            drafts: Vec::new(),
            ballots: Vec::new(),
            winner: None,
            remarks: Vec::new(),
        });
        self.is_round_open = true;
    }

    pub fn update_round(&mut self, update: impl FnOnce(&mut Round)) {
        if let Some(round) = self.rounds.last_mut() {
            update(round);
        }
    }

    pub fn set_questions(&mut self, questions: Vec<Question>) {
        self.questions = questions;
        self.is_round_open = false;
    }

    /// The plan was made for the old spec, so it is dropped.
    pub fn set_spec(&mut self, spec: Spec) {
        self.spec = Some(spec);
        self.plan = None;
        self.is_round_open = false;
    }

    pub fn set_plan(&mut self, plan: Plan) {
        self.plan = Some(plan);
        self.is_round_open = false;
    }

    pub fn add_receipt(&mut self, receipt: Receipt) {
        self.receipts.push(receipt);
        self.feedback.clear();
    }
}

pub(super) struct FinishedUnit {
    pub id: String,
    /// `None` if the unit changed nothing.
    pub commit: Option<String>,
}

#[derive(Default)]
pub(super) struct ExecutionProgress {
    /// The worktree's own git folder, once there is a worktree.
    pub git_dir: Option<PathBuf>,
    /// The hash of the setup that has run in the worktree.
    pub setup_hash: Option<String>,
    /// The paths that the setup copied in or created. They are never committed or reset.
    pub setup_paths: Vec<String>,
    /// In the order in which they were finished.
    pub finished: Vec<FinishedUnit>,
    /// The units that rang added because the final checks failed.
    pub fix_units: Vec<Unit>,
    /// Whether a fix unit has been added since the user last retried or changed the plan.
    pub has_tried_fix: bool,
    /// By the unit's id.
    pub notes: HashMap<String, Vec<Note>>,
    /// The id of the unit whose attempt has started, and is neither committed nor undone.
    pub attempted_unit: Option<String>,
    /// The model's report, once it has finished that attempt.
    pub attempt_report: Option<String>,
    /// How many attempts at the current unit have failed.
    pub failures: u32,
    /// How many attempts in a row were interrupted.
    pub interruptions: u32,
    pub evidence: Vec<Evidence>,
    /// The git tree that passed the final checks.
    pub verified_tree: Option<String>,
    /// The files that differ in that tree although no unit targets them.
    pub outside_targets: Vec<String>,
}

impl ExecutionProgress {
    pub fn is_finished(&self, unit_id: &str) -> bool {
        self.finished.iter().any(|unit| unit.id == unit_id)
    }

    pub fn reset_counters(&mut self) {
        self.failures = 0;
        self.interruptions = 0;
        self.has_tried_fix = false;
    }

    /// Forgets whatever held only for the old plan. Finished units stay.
    pub fn reset_for_new_plan(&mut self) {
        let mut fix_units = std::mem::take(&mut self.fix_units);
        fix_units.retain(|unit| self.is_finished(&unit.id));
        self.fix_units = fix_units;
        self.attempt_report = None;
        self.verified_tree = None;
        self.outside_targets.clear();
        self.reset_counters();
    }

    /// A new worktree has had no setup, and lacks the changes of any attempt.
    pub fn set_worktree(&mut self, git_dir: PathBuf) {
        self.git_dir = Some(git_dir);
        self.setup_hash = None;
        self.setup_paths.clear();
        self.attempt_report = None;
    }

    pub fn start_attempt(&mut self, unit_id: String) {
        self.attempted_unit = Some(unit_id);
        self.attempt_report = None;
    }

    /// A note that is not the user's also ends the attempt that it describes.
    pub fn add_note(&mut self, unit_id: String, note: Note) {
        match note.source {
            NoteSource::Attempt => {
                self.failures += 1;
                self.interruptions = 0;
                self.end_attempt();
            }
            NoteSource::Interruption => {
                self.interruptions += 1;
                self.end_attempt();
            }
            NoteSource::User => {}
        }
        self.notes.entry(unit_id).or_default().push(note);
    }

    pub fn finish_unit(&mut self, id: String, commit: Option<String>) {
        self.finished.push(FinishedUnit { id, commit });
        self.failures = 0;
        self.interruptions = 0;
        self.end_attempt();
    }

    pub fn add_fix_unit(&mut self, unit: Unit) {
        self.fix_units.push(unit);
        self.has_tried_fix = true;
    }

    fn end_attempt(&mut self) {
        self.attempted_unit = None;
        self.attempt_report = None;
    }
}
