//! A fresh session in a ticket's worktree, in which a model drafts, votes or attempts a unit.
//!
//! It is an ordinary session, driven by the same commands and events as a client's.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::Instant;

use super::active::ActiveTicket;
use super::config::TicketModel;
use super::worker_host::{ToolAccess, worker_host};
use super::worker_observer::{Observations, RunEnd, WorkerObserver};
use super::worker_pool::WorkerOptions;
use crate::host::{Peer, PeerKind};
use crate::protocol::{Command, ErrorCode, Failure, Outcome, Settled};
use crate::runtime::Responder;

/// How a model did with one command.
pub(super) enum WorkerOutcome {
    Completed(Settled),
    /// The model is at fault, for this reason.
    Failed(String),
}

pub(super) struct WorkerSession {
    ticket: Rc<ActiveTicket>,
    session_id: Arc<str>,
    /// The ticket, as the sender of the session's commands.
    peer: Rc<Peer>,
    observer: Rc<WorkerObserver>,
    run_ends: mpsc::Receiver<RunEnd>,
    /// All the session's runs together have the time of one attempt.
    deadline: Instant,
}

impl WorkerSession {
    /// `label` names the session in the ticket's log.
    pub async fn open(
        ticket: &Rc<ActiveTicket>,
        label: String,
        model: &TicketModel,
        access: ToolAccess,
    ) -> Result<Self, Failure> {
        ticket.check_not_interrupted()?;
        ticket.check_caps()?;

        let (sender, run_ends) = mpsc::channel(1);
        let observer = Rc::new(WorkerObserver {
            ticket: ticket.clone(),
            label,
            model_name: model.to_string(),
            run_ends: sender,
            stop: ticket.context.cancel.child_token(),
            observations: RefCell::default(),
        });
        // The part before the slash tells the client which of its sessions a permission question belongs to.
        let unique_part = uuid::Uuid::new_v4().simple();
        let session_id: Arc<str> = format!("{}/{unique_part}", ticket.context.session_id).into();
        let cwd = ticket.record().worktree_path();
        let options = WorkerOptions {
            session_id: session_id.clone(),
            name: &observer.label,
            cwd: &cwd,
            model,
            stop: observer.stop.clone(),
        };
        let host = worker_host(ticket, access, observer.clone());
        ticket.context.workers.open(&host, options).await?;

        let peer = Peer::new(
            ticket.config.id.clone(),
            PeerKind::Client,
            session_id.clone(),
            observer.clone(),
        );
        Ok(Self {
            ticket: ticket.clone(),
            session_id,
            peer: Rc::new(peer),
            observer,
            run_ends,
            deadline: Instant::now() + Duration::from_secs(ticket.config.attempt_seconds),
        })
    }

    /// Sends a command that starts a run, and waits for the end of that.
    ///
    /// An error is never the model's fault: it is an outage, a cap or an interruption.
    pub async fn run(&mut self, command: Command) -> Result<WorkerOutcome, Failure> {
        let reply = Responder::new(None, command.name(), self.peer.clone());
        self.ticket.context.workers.send(&self.session_id, command, reply);
        let Ok(received) = tokio::time::timeout_at(self.deadline, self.run_ends.recv()).await else {
            let seconds = self.ticket.config.attempt_seconds;
            return Ok(WorkerOutcome::Failed(format!("it ran out of its {seconds} s")));
        };
        self.ticket.check_not_interrupted()?;
        if let Some(failure) = &self.observer.observations().cap_failure {
            return Err(failure.clone());
        }
        let settled = received.expect("the observer keeps the channel open")?;
        self.outcome_of(settled)
    }

    fn outcome_of(&self, settled: Settled) -> Result<WorkerOutcome, Failure> {
        if settled.outcome == Outcome::Completed {
            return Ok(WorkerOutcome::Completed(settled));
        }
        let error = settled.error.unwrap_or("it was aborted".into());
        if settled.outcome == Outcome::Limit {
            return Err(ErrorCode::LimitReached.because(error));
        }
        if self.observer.observations().last_request_failed {
            return Err(ErrorCode::IoError.because(format!("{}: {error}", self.observer.model_name)));
        }
        Ok(WorkerOutcome::Failed(error))
    }

    /// How many final answers the model has given, valid or not.
    pub fn answer_count(&self) -> u32 {
        self.observer.observations().answer_count
    }

    /// Aborts whatever still runs, and waits until the session is saved.
    pub async fn close(self) -> Observations {
        self.ticket
            .context
            .workers
            .close(&self.session_id, &self.observer.stop)
            .await;
        self.observer.observations.take()
    }
}
