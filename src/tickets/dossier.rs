//! What a journal adds up to. It does no I/O.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::artifacts::{self, digest};
use super::journal::{Charter, Contents, Fact, Line, VERSION};
use crate::protocol::command::{self as c, Params};
use crate::protocol::ticket::{
    Column, Evidence, Gate, LogLine, Note, NoteSource, Plan, Question, Receipt, Round, Spec, Stage, Ticket, TicketCard,
    TicketState, Unit, UnitRecord, UnitStatus,
};
use crate::protocol::{ErrorCode, Failure, Usage};

/// How the reason begins when a cap has blocked a ticket.
pub const LIMIT_REASON: &str = "The limit ";

pub(super) type Place = (TicketState, Option<Stage>);

pub(super) struct Dossier {
    pub charter: Charter,
    pub folder: PathBuf,
    pub place: Place,
    /// Where a retry goes back to.
    pub before_block: Place,
    reason: Option<String>,
    pub log: Vec<LogLine>,
    warnings: Vec<String>,
    pub spent: BTreeMap<String, Usage>,
    max_cost: Option<f64>,
    max_tokens: Option<u64>,
    pub planning: Planning,
    pub work: Work,
}

#[derive(Default)]
pub(super) struct Planning {
    pub rounds: Vec<Round>,
    /// Whether the last round has yet to give a result.
    pub is_round_open: bool,
    pub advice: Vec<String>,
    pub questions: Vec<Question>,
    pub spec: Option<Spec>,
    pub plan: Option<Plan>,
    pub receipts: Vec<Receipt>,
}

#[derive(Default)]
pub(super) struct Work {
    pub git_dir: Option<PathBuf>,
    /// The hash of the setup that the worktree has had.
    pub recipe: Option<String>,
    pub kept: Vec<String>,
    /// The units that are done, in order, each with its commit.
    pub finished: Vec<(String, Option<String>)>,
    pub fixes: Vec<Unit>,
    /// Whether a fix unit has been added since a person last had a say.
    pub has_fixed: bool,
    pub notes: HashMap<String, Vec<Note>>,
    /// The unit of the attempt that has not been concluded.
    pub attempting: Option<String>,
    /// The model's report, once it has finished that attempt.
    pub report: Option<String>,
    /// Of the current unit.
    pub failures: u32,
    pub interruptions: u32,
    pub evidence: Vec<Evidence>,
    /// The tree that passed the final checks.
    pub verified: Option<String>,
    outside_targets: Vec<String>,
}

impl Dossier {
    pub fn new(folder: &Path, charter: Charter) -> Self {
        let place = (TicketState::Planning, Some(Stage::Questions));
        let (reason, log, warnings, spent, max_cost, max_tokens, planning, work) = Default::default();
        let (folder, before_block) = (folder.to_owned(), place);
        Self {
            charter,
            folder,
            place,
            before_block,
            reason,
            log,
            warnings,
            spent,
            max_cost,
            max_tokens,
            planning,
            work,
        }
    }

    /// A damaged journal gives a ticket that is blocked where the damage begins.
    pub fn replay(folder: &Path, Contents { lines, damage, .. }: Contents) -> Result<Self, Failure> {
        let unreadable = |why: &str| ErrorCode::InvalidSession.because(format!("{}: {why}", folder.display()));
        let mut dossier = match lines.first().and_then(|line| line.facts.first()) {
            Some(Fact::Created(charter)) if charter.version <= VERSION => Self::new(folder, (**charter).clone()),
            Some(Fact::Created(_)) => return Err(unreadable("a later version of rang made this ticket")),
            _ => return Err(unreadable(damage.as_deref().unwrap_or("the ticket's journal is empty"))),
        };
        lines.into_iter().for_each(|line| dossier.apply(line));
        if let Some(damage) = damage {
            let blocked = Fact::Moved {
                state: TicketState::Blocked,
                stage: None,
                reason: Some(damage),
            };
            dossier.apply(Line {
                at: String::new(),
                facts: vec![blocked],
            });
        }
        Ok(dossier)
    }

    pub fn apply(&mut self, Line { at, facts }: Line) {
        for fact in facts {
            match fact {
                Fact::Created(_) => {}
                Fact::Capped { cost, tokens } => {
                    (self.max_cost, self.max_tokens) = (cost.or(self.max_cost), tokens.or(self.max_tokens))
                }
                Fact::Moved { state, stage, reason } => {
                    (self.place, self.reason) = ((state, stage), reason);
                    self.before_block = if state == TicketState::Blocked {
                        self.before_block
                    } else {
                        self.place
                    };
                }
                Fact::Logged(text) => self.log.push(LogLine {
                    timestamp: at.clone(),
                    text,
                }),
                Fact::Warned(warning) => self.warnings.push(warning),
                Fact::Spent { model, usage } => *self.spent.entry(model).or_default() += usage,
                other => self.planning.apply(other, &mut self.work),
            }
        }
    }

    pub fn worktree(&self) -> PathBuf {
        self.folder.join(&self.charter.id)
    }

    /// The commit that the branch has to be at.
    pub fn head(&self) -> String {
        self.work
            .finished
            .iter()
            .rev()
            .find_map(|(_, commit)| commit.clone())
            .unwrap_or(self.charter.base.clone())
    }

    pub fn usage(&self) -> Usage {
        self.spent.values().fold(Usage::default(), |mut sum, usage| {
            sum += *usage;
            sum
        })
    }

    /// The cap that forbids another request, if one does. Those that are given replace its own.
    pub fn limit_reached(&self, cost: Option<f64>, tokens: Option<u64>) -> Option<Failure> {
        let usage = self.usage();
        let cost = cost
            .or(self.max_cost)
            .filter(|cap| usage.cost.total >= *cap)
            .map(|cap| (format!("${cap}"), "cost"));
        let tokens = tokens
            .or(self.max_tokens)
            .filter(|cap| usage.total_tokens >= *cap)
            .map(|cap| (format!("{cap} tokens"), "tokens"));
        let why = |(cap, kind)| format!("{LIMIT_REASON}of {cap} was reached. Retry with a higher one (--max-{kind}).");
        cost.or(tokens).map(|cap| ErrorCode::LimitReached.because(why(cap)))
    }

    pub fn hash(&self, gate: Gate) -> String {
        let Planning {
            questions, spec, plan, ..
        } = &self.planning;
        match gate {
            Gate::Spec => digest(&(questions, spec)),
            Gate::Plan => digest(&(self.hash(Gate::Spec), plan)),
            Gate::Diff => digest(&(&self.charter.base, &self.work.verified)),
        }
    }

    pub fn gate(&self) -> Option<Gate> {
        let is_here = |gate: &Gate| self.place == (TicketState::Approval, Some((*gate).into()));
        [Gate::Spec, Gate::Plan, Gate::Diff].into_iter().find(is_here)
    }

    /// The spec that a plan has to cover.
    pub fn approved_spec(&self) -> Option<&Spec> {
        let hash = self.hash(Gate::Spec);
        self.planning
            .spec
            .as_ref()
            .filter(|_| self.planning.receipts.iter().any(|receipt| receipt.hash == hash))
    }

    /// Whether the next move is the server's.
    pub fn has_work(&self) -> bool {
        matches!(self.place.0, TicketState::Planning | TicketState::Running)
            || self
                .gate()
                .is_some_and(|gate| self.charter.auto_approve.contains(&gate))
    }

    pub fn is_finished(&self, unit: &str) -> bool {
        self.work.finished.iter().any(|(id, _)| id == unit)
    }

    /// The finished ones, then the others in the order that they will run in.
    pub fn units(&self) -> Vec<&Unit> {
        let planned = self
            .planning
            .plan
            .iter()
            .flat_map(|plan| artifacts::in_order(&plan.units));
        let mut units: Vec<_> = planned.chain(&self.work.fixes).collect();
        let places: HashMap<_, _> = self
            .work
            .finished
            .iter()
            .enumerate()
            .map(|(place, (id, _))| (id, place))
            .collect();
        units.sort_by_key(|unit| places.get(&unit.id).copied().unwrap_or(usize::MAX));
        units
    }

    pub fn next_unit(&self) -> Option<Unit> {
        self.units().get(self.work.finished.len()).map(|unit| (*unit).clone())
    }

    pub fn notes(&self, unit: &str) -> &[Note] {
        self.work.notes.get(unit).map_or(&[], Vec::as_slice)
    }

    /// The number of a unit's current attempt.
    pub fn attempt(&self, unit: &str) -> u32 {
        1 + self
            .notes(unit)
            .iter()
            .filter(|note| note.source == NoteSource::Attempt)
            .count() as u32
    }

    pub fn allowed(&self, is_attended: bool) -> &'static [&'static str] {
        const CANCEL: &str = c::TicketCancel::NAME;
        match self.place.0 {
            TicketState::Done | TicketState::Cancelled => &[],
            _ if self.has_work() && is_attended => &[CANCEL],
            TicketState::Interview => &[c::TicketAnswer::NAME, CANCEL],
            TicketState::Approval if !self.has_work() => &[
                c::TicketApprove::NAME,
                c::TicketReject::NAME,
                c::TicketEdit::NAME,
                CANCEL,
            ],
            _ => &[c::TicketRetry::NAME, c::TicketEdit::NAME, CANCEL],
        }
    }

    /// `is_attended` says whether a process is working on it.
    pub fn card(&self, is_attended: bool) -> TicketCard {
        let column = match self.place.0 {
            TicketState::Done | TicketState::Cancelled => Column::Done,
            _ if !self.has_work() => Column::NeedsInput,
            _ if is_attended => Column::InProgress,
            _ => Column::ToDo,
        };
        let interrupted = (column == Column::ToDo).then(|| "Its work was interrupted. Retry takes it up again.".into());
        TicketCard {
            ticket_id: self.charter.id.clone(),
            title: self.charter.title.clone(),
            state: self.place.0,
            stage: self.place.1,
            column,
            branch: self.charter.branch.clone(),
            reason: interrupted.or(self.reason.clone()),
            allowed: self.allowed(is_attended).iter().map(|name| (*name).into()).collect(),
            hash: self.gate().map(|gate| self.hash(gate)),
            units_done: self.work.finished.len(),
            units_total: self.planning.plan.as_ref().map_or(0, |plan| plan.units.len()) + self.work.fixes.len(),
            cost: self.usage().cost.total,
        }
    }

    pub fn ticket(&self, is_attended: bool) -> Ticket {
        let (work, units) = (&self.work, self.units());
        let record = |(place, unit): (usize, &&Unit)| {
            let is_next = place == work.finished.len();
            let status = match work.finished.get(place) {
                Some(_) => UnitStatus::Done,
                None if is_next && work.failures >= self.charter.max_attempts => UnitStatus::Failed,
                None if is_next && is_attended && self.place.0 == TicketState::Running => UnitStatus::Running,
                None => UnitStatus::Pending,
            };
            let commit = work.finished.get(place).and_then(|(_, commit)| commit.clone());
            UnitRecord {
                unit: (*unit).clone(),
                status,
                commit,
                notes: self.notes(&unit.id).to_vec(),
            }
        };
        let unverified = units.iter().filter(|unit| unit.verify.is_empty()).map(|unit| {
            format!(
                "Unit {} is unverified: {}",
                unit.id,
                unit.unverifiable.as_deref().unwrap_or("it has no commands")
            )
        });
        let outside = work
            .outside_targets
            .iter()
            .map(|path| format!("{path} changed, and no unit targets it"));
        Ticket {
            card: self.card(is_attended),
            description: self.charter.description.clone(),
            base: self.charter.base.clone(),
            worktree: self.worktree().to_string_lossy().into(),
            questions: self.planning.questions.clone(),
            spec: self.planning.spec.clone(),
            plan: self.planning.plan.clone(),
            rounds: self.planning.rounds.clone(),
            units: units.iter().enumerate().map(record).collect(),
            evidence: work.evidence.clone(),
            receipts: self.planning.receipts.clone(),
            warnings: self.warnings.iter().cloned().chain(unverified).chain(outside).collect(),
            usage: self.usage(),
        }
    }
}

impl Planning {
    fn apply(&mut self, fact: Fact, work: &mut Work) {
        self.is_round_open &= !matches!(fact, Fact::Asked(_) | Fact::Specified(_) | Fact::Planned(_));
        match (fact, self.rounds.last_mut()) {
            (Fact::RoundOpened(stage), _) => {
                let (drafts, ballots, winner, remarks) = Default::default();
                self.rounds.push(Round {
                    stage,
                    drafts,
                    ballots,
                    winner,
                    remarks,
                });
                self.is_round_open = true;
            }
            (Fact::Drafted(draft), Some(round)) => round.drafts.push(draft),
            (Fact::Voted(ballot), Some(round)) => round.ballots.push(ballot),
            (Fact::Remarked(remark), Some(round)) => round.remarks.push(remark),
            (Fact::Won(member), Some(round)) => round.winner = Some(member),
            (Fact::Advised(advice), _) => self.advice.push(advice),
            (Fact::Asked(questions), _) => self.questions = questions,
            (Fact::Specified(spec), _) => (self.spec, self.plan) = (Some(spec), None),
            (Fact::Planned(plan), _) => {
                self.plan = Some(plan);
                work.fixes
                    .retain(|fix| work.finished.iter().any(|(id, _)| *id == fix.id));
                (work.report, work.verified, work.outside_targets) = Default::default();
                work.apply(Fact::Retried);
            }
            (Fact::Approved(receipt), _) => {
                self.receipts.push(receipt);
                self.advice.clear();
            }
            (other, _) => work.apply(other),
        }
    }
}

impl Work {
    fn apply(&mut self, fact: Fact) {
        match fact {
            Fact::Retried => (self.failures, self.interruptions, self.has_fixed) = (0, 0, false),
            Fact::CheckedOut { git_dir } => {
                (self.git_dir, self.recipe, self.report, self.kept) = (Some(git_dir), None, None, Vec::new())
            }
            Fact::Prepared { recipe, kept } => (self.recipe, self.kept) = (Some(recipe), kept),
            Fact::Began { unit } => (self.attempting, self.report) = (Some(unit), None),
            Fact::Worked { report } => self.report = Some(report),
            Fact::Checked(evidence) => self.evidence.push(evidence),
            Fact::Noted { unit, note } => {
                match note.source {
                    NoteSource::Attempt => (self.failures, self.interruptions) = (self.failures + 1, 0),
                    NoteSource::Interruption => self.interruptions += 1,
                    NoteSource::User => {}
                }
                if note.source != NoteSource::User {
                    (self.attempting, self.report) = (None, None);
                }
                self.notes.entry(unit).or_default().push(note);
            }
            Fact::Finished { unit, commit } => {
                self.finished.push((unit, commit));
                (self.attempting, self.report, self.failures, self.interruptions) = (None, None, 0, 0);
            }
            Fact::FixAdded(unit) => {
                self.fixes.push(unit);
                self.has_fixed = true;
            }
            Fact::Verified { tree, outside_targets } => {
                (self.verified, self.outside_targets) = (Some(tree), outside_targets)
            }
            _ => {}
        }
    }
}
