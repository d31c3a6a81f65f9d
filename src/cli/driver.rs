//! A client inside the process, which sends one command at a time and waits until it has settled.

use std::collections::HashSet;
use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::console::tell;
use super::engine::Engine;
use super::flags::Flags;
use super::status::Status;
use crate::config::{Environment, Options};
use crate::host::Sink;
use crate::protocol::command::Params;
use crate::protocol::reply::{Accepted, Disposition};
use crate::protocol::ticket::{Column, TicketCard, TicketState};
use crate::protocol::{Command, ErrorCode, Event, Failure, Outcome, Record, Request, Response, Settled};
use crate::server::{Input, Writer};

pub(super) struct Driver {
    pub engine: Engine,
    inputs: mpsc::Sender<Input>,
    milestones: mpsc::UnboundedReceiver<Milestone>,
    server: JoinHandle<()>,
    /// The ids of the tickets that were last seen waiting for a person.
    waiting_tickets: HashSet<String>,
}

enum Milestone {
    Answered(Response),
    Settled(Settled),
    /// A ticket is done, or needs a person.
    Rested(Box<TicketCard>),
}

/// How one command went.
pub(super) struct Finished(pub Result<Option<Settled>, Failure>);

struct Tap<F> {
    writer: Rc<Writer>,
    /// Sees each record, and says whether it goes to stdout.
    watch: F,
    milestones: mpsc::UnboundedSender<Milestone>,
}

impl<F: Fn(&Record) -> bool> Sink for Tap<F> {
    fn send(&self, record: Record) {
        let milestone = match &record {
            Record::Response(response) => Some(Milestone::Answered(response.clone())),
            Record::Event {
                event: Event::AgentSettled(settled),
                ..
            } => Some(Milestone::Settled(settled.clone())),
            Record::Event {
                event: Event::TicketUpdate(card),
                ..
            } if card.column != Column::InProgress => Some(Milestone::Rested(card.clone().into())),
            _ => None,
        };
        if (self.watch)(&record) {
            self.writer.send(record);
        }
        // The driver stops listening only when it has no more commands.
        if let Some(milestone) = milestone {
            let _ = self.milestones.send(milestone);
        }
    }

    fn is_full(&self) -> bool {
        self.writer.is_full()
    }

    fn drained(&self) -> LocalBoxFuture<'_, ()> {
        self.writer.drained()
    }
}

impl Driver {
    pub async fn start(
        env: Environment,
        options: Options,
        flags: &Flags,
        watch: impl Fn(&Record) -> bool + 'static,
    ) -> Result<Self, Failure> {
        let ((inputs, commands), (sender, milestones)) = (mpsc::channel(1), mpsc::unbounded_channel());
        let tap = |writer| {
            Rc::new(Tap {
                writer,
                watch,
                milestones: sender,
            }) as Rc<dyn Sink>
        };
        let (engine, server) = Engine::start(
            env,
            Options {
                unattended: true,
                ..options
            },
            flags,
            tap,
        )
        .await?;
        Ok(Self {
            engine,
            inputs,
            milestones,
            server: tokio::task::spawn_local(server.serve(commands)),
            waiting_tickets: HashSet::new(),
        })
    }

    pub async fn run(&mut self, input: Input) -> Finished {
        let command = input.as_ref().ok().map(|request| &request.command);
        if command.is_some_and(Command::is_answer) {
            return Finished(Ok(None));
        }
        let (starts_task, is_bash) = (
            matches!(command, Some(Command::Boomerang(_) | Command::BoomerangResume(_))),
            matches!(command, Some(Command::Bash(_))),
        );
        let cancels_ticket = matches!(command, Some(Command::TicketCancel(_)));
        let stop = self.engine.stop.clone();
        let exchange = async {
            self.inputs.send(input).await.ok()?;
            let mut is_working = false;
            loop {
                match self.milestones.recv().await? {
                    Milestone::Settled(settled) if is_working => return Some(Ok(Some(settled))),
                    Milestone::Settled(_) | Milestone::Rested(_) => {}
                    Milestone::Answered(response) if let Ok(card) = response.result::<TicketCard>() => {
                        let card = self.follow(card).await?;
                        if cancels_ticket {
                            return Some(Ok(None));
                        }
                        return Some(Finished::of_ticket(&card).0);
                    }
                    Milestone::Answered(response) => match response.result::<Option<serde_json::Value>>() {
                        Err(failure) => return Some(Err(failure)),
                        Ok(Some(data)) if is_bash && data["exitCode"] != 0 => {
                            return Some(Err(ErrorCode::IoError
                                .because(format!("The bash command exited with code {}", data["exitCode"]))));
                        }
                        Ok(_)
                            if starts_task
                                || response
                                    .result()
                                    .is_ok_and(|accepted: Accepted| accepted.disposition == Disposition::Started) =>
                        {
                            is_working = true
                        }
                        Ok(_) => return Some(Ok(None)),
                    },
                }
            }
        };
        Finished(
            stop.run_until_cancelled(exchange)
                .await
                .flatten()
                .unwrap_or(Ok(Some(Settled::new(Outcome::Aborted, None)))),
        )
    }

    /// For a command that starts no run.
    pub async fn call<P: Params>(&mut self, params: P) -> Result<P::Reply, Failure> {
        let ended = || ErrorCode::Aborted.because("aborted");
        self.inputs.send(Ok(Request::new(params))).await.map_err(|_| ended())?;
        loop {
            if let Milestone::Answered(response) = self.next().await.ok_or_else(ended)? {
                return response.result();
            }
        }
    }

    /// Waits until a ticket rests. `None` if the process is stopped first.
    pub async fn follow(&mut self, card: TicketCard) -> Option<TicketCard> {
        loop {
            match self.next().await? {
                Milestone::Rested(rested) if rested.ticket_id == card.ticket_id => {
                    if waits_for_person(&rested) {
                        self.waiting_tickets.insert(card.ticket_id);
                    } else {
                        self.waiting_tickets.remove(&card.ticket_id);
                    }
                    return Some(*rested);
                }
                _ => {}
            }
        }
    }

    pub fn has_waiting_ticket(&self) -> bool {
        !self.waiting_tickets.is_empty()
    }

    async fn next(&mut self) -> Option<Milestone> {
        self.engine
            .stop
            .run_until_cancelled(self.milestones.recv())
            .await
            .flatten()
    }

    /// Waits until every session is saved, and returns the exit status.
    pub async fn finish(self, status: Status) -> i32 {
        drop(self.inputs);
        let status = if self.server.await.is_ok() {
            status
        } else {
            Status::Failed
        };
        self.engine.finish(status).await
    }
}

pub(super) fn waits_for_person(card: &TicketCard) -> bool {
    card.column == Column::NeedsInput && card.state != TicketState::Blocked
}

impl Finished {
    /// A ticket that waits for an answer or an approval has not failed, so a batch can go on to give it.
    pub fn of_ticket(card: &TicketCard) -> Self {
        if card.state == TicketState::Done || waits_for_person(card) {
            return Self(Ok(None));
        }
        let reason = card.reason.clone().unwrap_or("The ticket is not done".into());
        let code = if card.reason_code == Some(ErrorCode::LimitReached) {
            ErrorCode::LimitReached
        } else {
            ErrorCode::Blocked
        };
        Self(Err(code.because(reason)))
    }

    pub fn status(&self) -> Status {
        self.verdict().0
    }

    /// Says on stderr what went wrong, if anything did.
    pub fn report(&self) -> Status {
        let (status, problem) = self.verdict();
        problem
            .into_iter()
            .for_each(|problem| tell(&format!("rang: {problem}")));
        status
    }

    fn verdict(&self) -> (Status, Option<&str>) {
        match &self.0 {
            Ok(None) => (Status::Done, None),
            Ok(Some(settled)) => (
                settled.outcome.into(),
                settled.error.as_deref().or(settled.aborted.then_some("aborted")),
            ),
            Err(failure) => (
                if failure.code == ErrorCode::LimitReached {
                    Status::Limit
                } else {
                    Status::Failed
                },
                Some(&*failure.message),
            ),
        }
    }
}
