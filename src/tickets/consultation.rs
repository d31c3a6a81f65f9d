//! Asks one council member for one answer in JSON, and asks again if the answer is not valid.

use std::rc::Rc;

use serde_json::Value;

use super::active::ActiveTicket;
use super::event::JournalEvent;
use super::worker::{WorkerOutcome, WorkerSession};
use super::worker_host::Access;
use crate::protocol::command::Prompt;
use crate::protocol::{ErrorCode, Failure};

/// The first answer, and two corrections.
const MAX_ANSWERS: u32 = 3;

pub(super) struct Consultation {
    /// The member's index in the council.
    pub member: usize,
    /// What is asked for, such as `plan draft`. It appears in the log.
    pub subject: String,
    pub prompt: String,
    pub schema: Value,
}

pub(super) enum MemberReply<T> {
    Valid(T),
    /// The member gave no valid answer, for this reason. The round can go on without it.
    Missing(String),
}

impl Consultation {
    /// `parse` reads an answer, or says what is wrong with it. An error stops the whole ticket.
    pub async fn run<T>(
        self,
        ticket: &Rc<ActiveTicket>,
        parse: impl Fn(&Value) -> Result<T, String>,
    ) -> Result<MemberReply<T>, Failure> {
        let model = &ticket.config.council[self.member];
        let subject = &self.subject;
        let why = match self.ask(ticket, parse).await {
            Ok(MemberReply::Valid(answer)) => {
                ticket.log(format!("{model} gave its {subject}"));
                return Ok(MemberReply::Valid(answer));
            }
            Ok(MemberReply::Missing(why)) => why,
            Err(failure) => {
                if stops_every_member(&failure) {
                    return Err(failure);
                }
                failure.message
            }
        };
        let remark = format!("{model} gave no valid {subject}: {why}");
        add_remark(ticket, &remark).await?;
        Ok(MemberReply::Missing(remark))
    }

    /// Asks in a new session, and records nothing. An error is an outage, a cap or an interruption.
    pub async fn ask<T>(
        &self,
        ticket: &Rc<ActiveTicket>,
        parse: impl Fn(&Value) -> Result<T, String>,
    ) -> Result<MemberReply<T>, Failure> {
        let model = &ticket.config.council[self.member];
        let label = format!("{model}, {}", self.subject);
        let mut session = WorkerSession::open(ticket, label, model, Access::ReadOnly).await?;
        let reply = self.ask_until_valid(&mut session, parse).await;
        session.close().await;
        reply
    }

    async fn ask_until_valid<T>(
        &self,
        session: &mut WorkerSession,
        parse: impl Fn(&Value) -> Result<T, String>,
    ) -> Result<MemberReply<T>, Failure> {
        let mut message = self.prompt.clone();
        loop {
            let prompt = Prompt {
                output_schema: Some(self.schema.clone()),
                ..Prompt::new(message)
            };
            let output = match session.run(prompt.into()).await? {
                WorkerOutcome::Completed(settled) => settled.output.unwrap_or_default(),
                WorkerOutcome::Failed(why) => return Ok(MemberReply::Missing(why)),
            };
            let problem = match parse(&output) {
                Ok(answer) => return Ok(MemberReply::Valid(answer)),
                Err(problem) => problem,
            };
            if session.answer_count() >= MAX_ANSWERS {
                return Ok(MemberReply::Missing(problem));
            }
            message = format!("That is not valid: {problem}. Give all of it again.");
        }
    }
}

/// An interruption or a cap holds for all members. An outage may be that of one provider alone.
pub(super) fn stops_every_member(failure: &Failure) -> bool {
    matches!(failure.code, ErrorCode::Aborted | ErrorCode::LimitReached)
}

/// Notes in the log and in the current round that something went otherwise than planned.
pub(super) async fn add_remark(ticket: &ActiveTicket, remark: &str) -> Result<(), Failure> {
    let events = vec![
        JournalEvent::Logged(remark.into()),
        JournalEvent::Remarked(remark.into()),
    ];
    ticket.append(events).await
}
