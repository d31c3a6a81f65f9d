//! Tickets: from a request to a reviewed branch. Models draft and work; code counts, checks and commits.
//!
//! A ticket is its journal. Whoever holds the journal's lock may move it, and any process may read it.

mod artifacts;
mod briefs;
mod case;
mod checks;
mod commands;
mod council;
mod dossier;
mod execution;
mod git;
mod journal;
mod nested;
mod queries;
mod sitting;
mod worktree;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use case::Case;
pub use dossier::LIMIT_REASON;
use git::Git;
use tokio::sync::{Mutex, watch};
use tokio_util::sync::CancellationToken;

use crate::agent::{ProjectConfig, Selection};
use crate::host::{Host, Peer};
use crate::protocol::{Command, ErrorCode};
use crate::runtime::{Handle, Responder};

/// The tickets of one process.
pub struct Desk {
    /// Those that this process is working on, by id.
    working: RefCell<HashMap<String, Rc<Case>>>,
    /// Their sessions, by handle.
    sessions: RefCell<HashMap<Arc<str>, Handle>>,
    /// Commands are taken up one at a time, in order.
    turn: Mutex<()>,
    /// Each command and each ticket at work holds a receiver.
    busy: watch::Sender<()>,
    stop: CancellationToken,
}

/// The session that a command came through.
struct Caller {
    desk: Rc<Desk>,
    peer: Rc<Peer>,
    handle: Arc<str>,
    host: Rc<Host>,
    setup: Rc<ProjectConfig>,
    selection: Selection,
}

impl Caller {
    fn cwd(&self) -> &PathBuf {
        &self.setup.config.cwd
    }

    fn git(&self) -> Git {
        Git::new(&self.host.env, self.cwd(), &self.desk.stop)
    }
}

impl Desk {
    /// `stop` interrupts every ticket.
    pub fn new(stop: CancellationToken) -> Rc<Self> {
        let (working, sessions, turn, busy) = Default::default();
        Rc::new(Self {
            working,
            sessions,
            turn,
            busy,
            stop,
        })
    }

    pub fn handles(command: &Command) -> bool {
        command.name().starts_with("ticket_")
    }

    pub fn take(self: &Rc<Self>, session: &Handle, command: Command, reply: Responder) {
        let agent = session.agent();
        let caller = Caller {
            desk: self.clone(),
            peer: reply.peer.clone(),
            handle: agent.handle.clone(),
            host: agent.host.clone(),
            setup: agent.project(),
            selection: agent.chosen_selection(),
        };
        // The work stops at once, even if an earlier command is still being answered.
        if let Command::TicketCancel(params) = &command
            && let Some(case) = self.working.borrow().get(&params.ticket_id)
        {
            case.cancel.cancel();
        }
        self.spawn(async move {
            let turn = caller.desk.turn.lock().await;
            // These only read, and git can take long over them.
            if matches!(command, Command::TicketDiff(_) | Command::TicketExport(_)) {
                drop(turn);
            }
            caller.answer(command, reply).await;
        });
    }

    /// Whether a handle is that of a ticket's session.
    pub fn runs(&self, handle: &str) -> bool {
        self.sessions.borrow().contains_key(handle)
    }

    /// Passes on a command of an extension that runs in a ticket's session, which is all that it reaches.
    pub fn forward(&self, command: Command, reply: Responder) {
        match self.sessions.borrow().get(&reply.peer.home) {
            Some(session) if !Self::handles(&command) && !matches!(command, Command::OpenSession(_)) => {
                session.send((command, reply))
            }
            _ => reply.fail(ErrorCode::Forbidden.because(format!("A ticket's session takes no {}", command.name()))),
        }
    }

    /// Resolves once every command is answered and no ticket is at work.
    pub fn idle(&self) -> impl Future<Output = ()> + use<> {
        let busy = self.busy.clone();
        async move { busy.closed().await }
    }

    /// Interrupts every ticket.
    pub async fn close(&self) {
        self.stop.cancel();
        self.idle().await;
    }

    fn spawn(&self, work: impl Future<Output = ()> + 'static) {
        let busy = self.busy.subscribe();
        tokio::task::spawn_local(async move {
            Box::pin(work).await;
            drop(busy);
        });
    }
}
