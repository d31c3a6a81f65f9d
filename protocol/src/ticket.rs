//! A ticket and its artifacts.

use super::{ErrorCode, Usage};

wire! {
    /// Where a ticket stands. `planning` and `approval` come with a `stage`.
    #[derive(Copy, Eq, strum::Display)]
    #[strum(serialize_all = "lowercase")]
    pub enum TicketState {
        Planning,
        Interview,
        Approval,
        Running,
        Blocked,
        Done,
        Cancelled,
    }

    /// What is being drafted or waits for approval.
    #[derive(Copy, Eq, strum::Display)]
    #[strum(serialize_all = "lowercase")]
    pub enum Stage {
        Questions,
        Spec,
        Plan,
        Diff,
    }

    /// Something that needs approval.
    #[derive(Copy, Eq, strum::EnumString)]
    #[strum(serialize_all = "lowercase")]
    pub enum Gate {
        Spec,
        Plan,
        Diff,
    }

    /// A column of the board. `To Do` holds the tickets whose work was interrupted.
    #[derive(Copy, Eq, strum::Display)]
    #[strum(serialize_all = "title_case")]
    pub enum Column {
        #[serde(rename = "To Do")]
        ToDo,
        #[serde(rename = "In Progress")]
        InProgress,
        #[serde(rename = "Needs Input")]
        NeedsInput,
        #[serde(rename = "Done")]
        Done,
    }

    /// A ticket as the board shows it.
    pub struct TicketCard {
        /// The ticket.
        pub ticket_id: String,
        /// Its title.
        pub title: String,
        /// Where it stands.
        pub state: TicketState,
        /// What is being drafted or waits for approval.
        pub stage: Option<Stage>,
        /// Its column.
        pub column: Column,
        /// The branch that holds its commits.
        pub branch: String,
        /// Why it came to stand there.
        pub reason: Option<String>,
        /// In `blocked`, the kind of failure. It is `limit_reached` if the ticket has met a cap.
        pub reason_code: Option<ErrorCode>,
        /// The commands that move it on from there.
        pub allowed: Vec<String>,
        /// In `approval`, the SHA-256 of what is to be approved.
        pub hash: Option<String>,
        /// How many units are done.
        pub units_done: usize,
        /// How many units its plan has.
        pub units_total: usize,
        /// What it has cost, in US dollars.
        pub cost: f64,
    }

    /// The tickets of a repository.
    pub struct Board {
        /// All four columns, in order.
        pub columns: Vec<BoardColumn>,
    }

    /// One column of the board.
    pub struct BoardColumn {
        /// Which.
        pub column: Column,
        /// Its tickets, oldest first.
        pub tickets: Vec<TicketCard>,
    }

    /// A ticket's whole record.
    pub struct Ticket {
        /// Where it stands.
        pub card: TicketCard,
        /// The request.
        pub description: String,
        /// The commit that its branch starts from.
        pub base: String,
        /// The folder that the units run in. It is removed when the ticket ends.
        pub worktree: String,
        /// The interview.
        pub questions: Vec<Question>,
        /// The current spec.
        pub spec: Option<Spec>,
        /// The current plan.
        pub plan: Option<Plan>,
        /// Every round of the council, oldest first.
        pub rounds: Vec<Round>,
        /// The plan's units in the order that they run in, with the fix units that the server added.
        pub units: Vec<UnitRecord>,
        /// Every run of checks, oldest first.
        pub evidence: Vec<Evidence>,
        /// The plan's checks as they ran before the work. One that passed already proves little.
        #[serde(default)]
        pub baseline: Vec<Check>,
        /// Every review of the diff, oldest first.
        #[serde(default)]
        pub reviews: Vec<Review>,
        /// The tests that the finished work has deleted, emptied or skipped.
        #[serde(default)]
        pub weakened_tests: Vec<WeakenedTest>,
        /// Every approval, oldest first.
        pub receipts: Vec<Receipt>,
        /// What a reviewer should know, such as unverified units and changes outside the target files.
        pub warnings: Vec<String>,
        /// What all its requests used.
        pub usage: Usage,
    }

    /// A question of the interview.
    #[serde(deny_unknown_fields)]
    pub struct Question {
        /// Its name, unique in the interview.
        pub id: String,
        /// The question.
        pub text: String,
        /// Free text, one of the options, or any number of them.
        pub kind: QuestionKind,
        /// The choices, for `single` and `multi`.
        #[serde(default)]
        pub options: Vec<String>,
        /// The user's answer. Absent before the interview, and if it was skipped.
        pub answer: Option<String>,
    }

    /// How a question is answered.
    #[derive(Copy, Eq)]
    pub enum QuestionKind {
        Text,
        Single,
        Multi,
    }

    /// The answer to one question.
    pub struct Answer {
        /// The question.
        pub id: String,
        /// Any text, such as the chosen options.
        pub answer: String,
    }

    /// What is to be built.
    #[serde(deny_unknown_fields)]
    pub struct Spec {
        /// What is wrong or missing today.
        pub problem: String,
        /// What the ticket covers.
        #[serde(default)]
        pub in_scope: Vec<String>,
        /// What it leaves alone.
        #[serde(default)]
        pub out_of_scope: Vec<String>,
        /// What any solution has to respect.
        #[serde(default)]
        pub constraints: Vec<String>,
        /// What could go wrong.
        #[serde(default)]
        pub risks: Vec<String>,
        /// What has to hold at the end.
        pub criteria: Vec<Criterion>,
        /// What was assumed for want of an answer.
        #[serde(default)]
        pub assumptions: Vec<String>,
    }

    /// Something that has to hold at the end.
    #[serde(deny_unknown_fields)]
    pub struct Criterion {
        /// Its name, unique in the spec.
        pub id: String,
        /// What holds.
        pub text: String,
    }

    /// How it is to be built.
    #[serde(deny_unknown_fields)]
    pub struct Plan {
        /// The steps. Each becomes one commit.
        pub units: Vec<Unit>,
        /// Shell commands that prepare a fresh checkout, such as `npm ci`.
        #[serde(default)]
        pub setup: Vec<String>,
        /// Untracked files of the user's checkout that the work needs. They are never committed.
        #[serde(default)]
        pub copy: Vec<String>,
        /// Shell commands that have to pass on the finished work, besides those of the units.
        #[serde(default)]
        pub final_checks: Vec<String>,
    }

    /// A step that one fresh context can finish.
    #[serde(deny_unknown_fields)]
    pub struct Unit {
        /// Its name, unique in the plan: letters, digits, `-` and `_`.
        pub id: String,
        /// What to do.
        pub objective: String,
        /// The subject of its commit: imperative, and at most 60 characters. The default is the objective's start.
        pub commit_subject: Option<String>,
        /// The ids of the spec's criteria that it serves.
        #[serde(default)]
        pub spec_refs: Vec<String>,
        /// The files, folders or globs that it should change, relative to the repository.
        #[serde(default)]
        pub target_files: Vec<String>,
        /// What holds when it is done.
        #[serde(default)]
        pub acceptance: Vec<String>,
        /// Shell commands that exit 0 only when it is done. They run in the repository's root.
        #[serde(default)]
        pub verify: Vec<String>,
        /// Why no command can check it, if `verify` is empty.
        pub unverifiable: Option<String>,
        /// The units that have to be done first.
        #[serde(default)]
        pub depends_on: Vec<String>,
        // Approvals hold the hash of a plan's JSON, so a new field is left out while it has its default.
        /// Whether it may need no change. For any other unit, an attempt that changes nothing has failed.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub no_change: bool,
        /// The files, folders or globs in which it is meant to remove or skip tests.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub may_weaken_tests: Vec<String>,
    }

    /// A unit, and how it went.
    pub struct UnitRecord {
        /// Its definition.
        pub unit: Unit,
        /// How far it is.
        pub status: UnitStatus,
        /// Its commit. Absent until it is done, and if it changed nothing.
        pub commit: Option<String>,
        /// What its failed attempts and the user left for the next attempt.
        pub notes: Vec<Note>,
        /// What the model said at the end of each attempt, oldest first.
        #[serde(default)]
        pub reports: Vec<WorkerReport>,
    }

    /// A model's own account of an attempt. It is no evidence.
    pub struct WorkerReport {
        /// The attempt.
        pub attempt: u32,
        /// Its closing words.
        pub text: String,
    }

    /// How far a unit is.
    #[derive(Copy, Eq, strum::Display)]
    #[strum(serialize_all = "lowercase")]
    pub enum UnitStatus {
        Pending,
        Running,
        Done,
        Failed,
    }

    /// What the next attempt should know.
    pub struct Note {
        /// The attempt that it follows.
        pub attempt: u32,
        /// Who left it.
        pub source: NoteSource,
        /// What was tried, what failed, and advice.
        pub text: String,
        /// The git ref that holds the attempt's changes.
        pub snapshot: Option<String>,
    }

    /// Who left a note. Only `attempt` counts against the cap.
    #[derive(Copy, Eq, strum::Display)]
    #[strum(serialize_all = "lowercase")]
    pub enum NoteSource {
        Attempt,
        Interruption,
        User,
    }

    /// What the server saw when it ran approved commands.
    pub struct Evidence {
        /// The unit. Absent for the final run of all checks.
        pub unit: Option<String>,
        /// The attempt.
        pub attempt: u32,
        /// The hash of the approved plan.
        pub plan_hash: String,
        /// The git tree that they ran on.
        pub tree: String,
        /// The commands.
        pub checks: Vec<Check>,
        /// Why it proves nothing, each as `code: detail`. Empty if it passed.
        pub defects: Vec<String>,
    }

    /// One command that the server ran.
    pub struct Check {
        /// The command line.
        pub command: String,
        /// Its exit code. Absent if it was killed.
        pub exit_code: Option<i32>,
        /// Whether it ran out of time.
        pub timed_out: bool,
        /// How long it took, in milliseconds.
        pub duration_ms: u64,
        /// The file that holds its output.
        pub log_path: String,
        /// The SHA-256 of that file.
        pub log_hash: String,
    }

    /// What a fresh session with read-only tools made of the finished work.
    pub struct Review {
        /// The git tree that it read.
        pub tree: String,
        /// Its model, as `provider/id`. Absent if no member of the council gave a valid review.
        pub model: Option<String>,
        /// One for each criterion.
        pub assessments: Vec<Assessment>,
        /// What is wrong with the work.
        pub findings: Vec<ReviewFinding>,
        /// Why members of the council gave no valid review.
        pub remarks: Vec<String>,
    }

    /// Whether the work meets one criterion.
    #[serde(deny_unknown_fields)]
    pub struct Assessment {
        /// The criterion's id.
        pub criterion: String,
        /// Whether the code meets it.
        pub met: bool,
        /// What in the code shows that.
        pub reason: String,
    }

    /// A fault that a review has found.
    #[serde(deny_unknown_fields)]
    pub struct ReviewFinding {
        /// The file, relative to the repository.
        pub file: String,
        /// The line in the finished file, from 1. Absent if the file is missing, or meant as a whole.
        pub line: Option<u32>,
        /// The id of the criterion that it breaks, if there is one.
        pub criterion: Option<String>,
        /// What is wrong, and what would be right.
        pub problem: String,
        /// Whether it has to be mended before the work is merged.
        pub must_fix: bool,
    }

    /// A change that makes the tests prove less.
    pub struct WeakenedTest {
        /// The test file.
        pub path: String,
        /// What happened, as a sentence that names the file.
        pub description: String,
        /// Whether the ticket or its plan allows it. If not, the diff is not approved automatically.
        pub allowed: bool,
    }

    /// An approval.
    pub struct Receipt {
        /// What was approved.
        pub gate: Gate,
        /// Its SHA-256.
        pub hash: String,
        /// Whether `autoApprove` gave it.
        pub automatic: bool,
        /// When, in ISO 8601.
        pub timestamp: String,
    }

    /// One round of the council.
    pub struct Round {
        /// What it drafted.
        pub stage: Stage,
        /// The valid drafts.
        pub drafts: Vec<Draft>,
        /// The valid ballots.
        pub ballots: Vec<Ballot>,
        /// The member whose draft won.
        pub winner: Option<usize>,
        /// What went otherwise than planned, such as a member that missed a step.
        pub remarks: Vec<String>,
    }

    /// One member's draft.
    pub struct Draft {
        /// The member's place in the council, from 0.
        pub member: usize,
        /// Its model, as `provider/id`.
        pub model: String,
        /// The questions, the spec or the plan.
        pub content: serde_json::Value,
    }

    /// One member's scores.
    pub struct Ballot {
        /// The voter's place in the council.
        pub member: usize,
        /// Its model, as `provider/id`.
        pub model: String,
        /// One for each draft.
        pub scores: Vec<Score>,
    }

    /// What a voter gave a draft: 0 to 20 for each of five qualities.
    #[serde(deny_unknown_fields)]
    pub struct Score {
        /// In a record, the member who wrote the draft. To a voter, the number that it was shown under.
        pub draft: usize,
        /// Whether it covers all that was asked.
        pub coverage: u32,
        /// Whether it can be done in this repository.
        pub feasibility: u32,
        /// Whether its result can be checked.
        pub testability: u32,
        /// Whether it is no larger than it has to be.
        pub simplicity: u32,
        /// Whether it deals with what could go wrong.
        pub risks: u32,
    }

    /// What a ticket has changed so far.
    pub struct TicketDiff {
        /// The commit that it starts from.
        pub base: String,
        /// The git tree of its branch.
        pub tree: String,
        /// The changed files.
        pub files: Vec<String>,
        /// Those that no unit names as a target.
        pub outside_targets: Vec<String>,
        /// The committed changes, as a unified diff.
        pub diff: String,
        /// Changes of the running attempt, as a unified diff.
        pub uncommitted: String,
    }

    /// One line of a ticket's log.
    pub struct LogLine {
        /// When, in ISO 8601.
        pub timestamp: String,
        /// What happened.
        pub text: String,
    }

    /// A ticket's log.
    pub struct TicketLogLines {
        /// The lines, oldest first.
        pub lines: Vec<LogLine>,
    }

    /// What a ticket's requests used.
    pub struct TicketSpending {
        /// In all.
        pub usage: Usage,
        /// By `provider/id`.
        pub by_model: std::collections::BTreeMap<String, Usage>,
    }
}

impl Check {
    pub fn has_passed(&self) -> bool {
        self.exit_code == Some(0)
    }
}

impl Review {
    pub fn must_fix_findings(&self) -> impl Iterator<Item = &ReviewFinding> {
        self.findings.iter().filter(|finding| finding.must_fix)
    }
}

/// Such as `src/limit.ts:12: The bucket never refills (c2)`.
impl std::fmt::Display for ReviewFinding {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.file)?;
        if let Some(line) = self.line {
            write!(out, ":{line}")?;
        }
        write!(out, ": {}", self.problem)?;
        if let Some(criterion) = &self.criterion {
            write!(out, " ({criterion})")?;
        }
        Ok(())
    }
}

impl Score {
    pub fn marks(&self) -> [u32; 5] {
        [
            self.coverage,
            self.feasibility,
            self.testability,
            self.simplicity,
            self.risks,
        ]
    }
}

impl Round {
    /// The points of a member's draft, from all voters.
    pub fn total_points(&self, member: usize) -> u32 {
        self.points(member, |_| true)
    }

    /// The points of a member's draft, from the voters that `counts_voter` accepts.
    pub fn points(&self, member: usize, counts_voter: impl Fn(usize) -> bool) -> u32 {
        self.ballots
            .iter()
            .filter(|ballot| counts_voter(ballot.member))
            .flat_map(|ballot| ballot.scores_for(member))
            .flat_map(Score::marks)
            .sum()
    }
}

impl Ballot {
    /// What this voter gave the draft of `member`.
    pub fn scores_for(&self, member: usize) -> impl Iterator<Item = &Score> {
        self.scores.iter().filter(move |score| score.draft == member)
    }
}

/// One of a spec's lists, with the heading under which it is shown.
pub struct SpecSection<'a> {
    pub title: &'static str,
    pub items: &'a [String],
}

impl Spec {
    /// The spec's lists of plain text, in reading order. The criteria are not among them, since they have ids.
    pub fn sections(&self) -> [SpecSection<'_>; 5] {
        let section = |title, items| SpecSection { title, items };
        [
            section("In scope", &self.in_scope),
            section("Out of scope", &self.out_of_scope),
            section("Constraints", &self.constraints),
            section("Risks", &self.risks),
            section("Assumptions", &self.assumptions),
        ]
    }
}

impl From<Gate> for Stage {
    fn from(gate: Gate) -> Self {
        match gate {
            Gate::Spec => Self::Spec,
            Gate::Plan => Self::Plan,
            Gate::Diff => Self::Diff,
        }
    }
}
