//! How one command of a script went, and the exit status that follows from that.

use super::console::print_stderr;
use super::status::Status;
use crate::protocol::ticket::{Column, TicketCard, TicketState};
use crate::protocol::{BashResult, ErrorCode, Failure, Settled, json};

pub(super) enum Finished {
    /// The command succeeded without a run.
    Done,
    /// The command started a run, which ended like this.
    Settled(Settled),
    Failed(Failure),
}

pub(super) fn waits_for_person(card: &TicketCard) -> bool {
    card.column == Column::NeedsInput && card.state != TicketState::Blocked
}

impl Finished {
    pub fn of_bash(result: &BashResult) -> Self {
        if result.exit_code == Some(0) {
            return Self::Done;
        }
        let code = json::to_string(&result.exit_code);
        Self::Failed(ErrorCode::IoError.because(format!("The bash command exited with code {code}")))
    }

    /// A ticket that waits for an answer or an approval has not failed, so a batch can go on to give it.
    pub fn of_ticket(card: &TicketCard) -> Self {
        if card.state == TicketState::Done || waits_for_person(card) {
            return Self::Done;
        }
        let reason = card.reason.as_deref().unwrap_or("The ticket is not done");
        Self::Failed(card.reason_code.unwrap_or(ErrorCode::Blocked).because(reason))
    }

    pub fn status(&self) -> Status {
        match self {
            Self::Done => Status::Done,
            Self::Settled(settled) => settled.outcome.into(),
            Self::Failed(failure) if failure.code == ErrorCode::LimitReached => Status::Limit,
            Self::Failed(_) => Status::Failed,
        }
    }

    /// Says on stderr what went wrong, if anything did.
    pub fn report(&self) -> Status {
        if let Some(problem) = self.problem() {
            print_stderr(&format!("rang: {problem}"));
        }
        self.status()
    }

    fn problem(&self) -> Option<&str> {
        let was_aborted = matches!(self, Self::Settled(settled) if settled.aborted);
        self.error().or(was_aborted.then_some("aborted"))
    }

    pub fn error(&self) -> Option<&str> {
        match self {
            Self::Done => None,
            Self::Settled(settled) => settled.error.as_deref(),
            Self::Failed(failure) => Some(&failure.message),
        }
    }
}
