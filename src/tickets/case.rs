//! A ticket that this process holds: recording what happens to it, and moving it on while the move is the server's.

use std::cell::{Ref, RefCell};
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use super::dossier::{Dossier, Place};
use super::git::Git;
use super::journal::{Charter, Fact, Journal, Line};
use super::worktree::Worktree;
use super::{Caller, Desk};
use crate::host::{Host, Peer};
use crate::protocol::ticket::{Gate, LogLine, Receipt, Stage, TicketCard, TicketState};
use crate::protocol::{ErrorCode, Event, Failure, Record, iso_time, now_ms};
use crate::runtime::off_thread;

/// A variable that every process of a ticket inherits, and by which it is found again.
pub(super) const MARKER: &str = "RANG_TICKET";
/// A git call may take as long as an attempt, and at least this long.
const MIN_GIT_TIMEOUT: Duration = Duration::from_secs(5);
/// For each git call that saves the worktree of a finished ticket. Other ticket commands may be waiting.
const FINAL_SAVE_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Case {
    pub desk: Rc<Desk>,
    pub host: Rc<Host>,
    /// Who gets its events, and in which session.
    peer: Rc<Peer>,
    pub handle: Arc<str>,
    journal: RefCell<Option<Journal>>,
    dossier: RefCell<Dossier>,
    pub cancel: CancellationToken,
    /// Cancelled once the journal has been let go.
    pub released: CancellationToken,
}

pub(super) fn moved((state, stage): Place, reason: impl Into<String>) -> Vec<Fact> {
    let reason = reason.into();
    let line = format!(
        "{state}{}: {reason}",
        stage.map(|stage| format!(" ({stage})")).unwrap_or_default()
    );
    vec![
        Fact::Logged(line),
        Fact::Moved {
            state,
            stage,
            reason: Some(reason),
        },
    ]
}

impl Case {
    pub fn new(caller: &Caller, journal: Journal, dossier: Dossier) -> Rc<Self> {
        Rc::new(Self {
            desk: caller.desk.clone(),
            host: caller.host.clone(),
            peer: caller.peer.clone(),
            handle: caller.handle.clone(),
            journal: RefCell::new(Some(journal)),
            dossier: RefCell::new(dossier),
            cancel: caller.desk.stop.child_token(),
            released: CancellationToken::new(),
        })
    }

    pub async fn hold(caller: &Caller, folder: &Path) -> Result<Rc<Self>, Failure> {
        let (journal, contents) = Journal::hold(folder).await?;
        let damage = contents.damage.clone();
        let dossier = Dossier::replay(folder, contents)?;
        journal.repair(damage.is_some())?;
        let case = Self::new(caller, journal, dossier);
        if let Some(damage) = damage {
            case.jot(moved((TicketState::Blocked, None), damage))?;
        }
        Ok(case)
    }

    pub fn ticket(&self) -> Ref<'_, Dossier> {
        self.dossier.borrow()
    }

    pub fn charter(&self) -> Charter {
        self.ticket().charter.clone()
    }

    pub fn id(&self) -> String {
        self.ticket().charter.id.clone()
    }

    pub fn card(&self) -> TicketCard {
        self.ticket().card(true)
    }

    pub fn git(&self) -> Git {
        let charter = &self.ticket().charter;
        let timeout = Duration::from_secs(charter.attempt_seconds).max(MIN_GIT_TIMEOUT);
        Git::new(&self.host.env, &charter.repository, &self.cancel).with_timeout(timeout)
    }

    fn emit(&self, event: Event) {
        self.peer.sink.send(Record::Event {
            event,
            session_id: self.handle.clone(),
        });
    }

    /// Writes facts, all or none. They outlive this process, and the next sync makes them outlive the machine.
    pub fn jot(&self, facts: impl IntoIterator<Item = Fact>) -> Result<(), Failure> {
        let line = Line {
            at: iso_time(now_ms()),
            facts: facts.into_iter().collect(),
        };
        self.journal
            .borrow_mut()
            .as_mut()
            .ok_or_else(interrupted)?
            .append(&line)?;
        for fact in &line.facts {
            if let Fact::Logged(text) = fact {
                let line = LogLine {
                    timestamp: line.at.clone(),
                    text: text.clone(),
                };
                self.emit(Event::TicketLog {
                    ticket_id: self.id(),
                    line,
                });
            }
        }
        self.dossier.borrow_mut().apply(line);
        Ok(())
    }

    pub async fn record(&self, facts: impl IntoIterator<Item = Fact>) -> Result<(), Failure> {
        self.jot(facts)?;
        let sync = self.journal.borrow().as_ref().ok_or_else(interrupted)?.sync();
        off_thread(sync).await
    }

    /// A journal that cannot be written fails the next fact that matters.
    pub fn say(&self, text: String) {
        let _ = self.jot([Fact::Logged(text)]);
    }

    pub fn warn(&self, warning: String) {
        let _ = self.jot([Fact::Logged(warning.clone()), Fact::Warned(warning)]);
    }

    pub fn announce(&self) {
        self.emit(Event::TicketUpdate(self.card()));
    }

    /// The cap that forbids another request, if one does.
    pub fn limit_reached(&self) -> Option<Failure> {
        self.ticket().limit_reached(None, None)
    }

    pub fn check_cancel(&self) -> Result<(), Failure> {
        if self.cancel.is_cancelled() {
            Err(interrupted())
        } else {
            Ok(())
        }
    }

    /// Reports where it stands, and goes on for as long as no person is needed.
    pub fn carry_on(self: Rc<Self>) {
        if !self.ticket().has_work() {
            self.release();
            return self.announce();
        }
        self.desk.working.borrow_mut().insert(self.id(), self.clone());
        self.desk.clone().spawn(async move {
            let fault = |_| Err(ErrorCode::InternalError.because("A fault in rang stopped the work"));
            if let Err(failure) = AssertUnwindSafe(self.advance())
                .catch_unwind()
                .await
                .unwrap_or_else(fault)
            {
                self.stop_processes(false).await;
                if !self.cancel.is_cancelled() {
                    self.block(failure).await;
                }
            }
            self.release();
            if !self.ticket().has_work() {
                self.announce();
            }
        });
    }

    async fn advance(self: &Rc<Self>) -> Result<(), Failure> {
        while self.ticket().has_work() {
            self.check_cancel()?;
            self.announce();
            let (place, gate) = (self.ticket().place, self.ticket().gate());
            match (place, gate) {
                (_, Some(gate)) => self.approve(gate, true).await?,
                ((TicketState::Planning, Some(stage)), _) => Box::pin(self.convene(stage)).await?,
                _ => Box::pin(self.execute()).await?,
            }
        }
        Ok(())
    }

    async fn block(&self, failure: Failure) {
        let facts = || moved((TicketState::Blocked, None), &failure.message);
        if self.record(facts()).await.is_err() {
            // The client must hear of it even if the disk is what failed.
            self.dossier.borrow_mut().apply(Line {
                at: iso_time(now_ms()),
                facts: facts(),
            });
        }
    }

    fn release(&self) {
        self.journal.take();
        self.desk.working.borrow_mut().remove(&self.id());
        self.released.cancel();
    }

    pub async fn approve(&self, gate: Gate, automatic: bool) -> Result<(), Failure> {
        let next = match gate {
            Gate::Spec => (TicketState::Planning, Some(Stage::Plan)),
            Gate::Plan => (TicketState::Running, None),
            Gate::Diff => {
                let (branch, head) = (self.charter().branch, self.ticket().head());
                if self
                    .git()
                    .run(&["rev-parse", "--verify", &format!("refs/heads/{branch}")])
                    .await?
                    != head
                {
                    let why =
                        format!("{branch} has moved since it was checked at {head}. Move it back, or reject the diff.");
                    return Err(ErrorCode::InvalidParams.because(why));
                }
                Worktree::close(self, FINAL_SAVE_TIMEOUT).await;
                self.check_cancel()?;
                (TicketState::Done, None)
            }
        };
        let receipt = Receipt {
            gate,
            hash: self.ticket().hash(gate),
            automatic,
            timestamp: iso_time(now_ms()),
        };
        let reason = format!(
            "The {} was approved{}",
            Stage::from(gate),
            if automatic { " automatically" } else { "" }
        );
        self.record([Fact::Approved(receipt)].into_iter().chain(moved(next, reason)))
            .await
    }

    /// Kills what its attempts and checks left running, even under an earlier process, and perhaps what its setup did.
    pub async fn stop_processes(&self, also_setup: bool) {
        let mark = format!("{MARKER}={}", self.id());
        let marks: Vec<_> = also_setup
            .then(|| format!("{mark}-setup"))
            .into_iter()
            .chain([mark])
            .collect();
        let _ = tokio::task::spawn_blocking(move || crate::process::kill_marked(&marks)).await;
    }
}

fn interrupted() -> Failure {
    ErrorCode::Aborted.because("The ticket's work was interrupted")
}
