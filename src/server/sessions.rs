//! The open sessions, and who may reach which of them.

use std::rc::Rc;
use std::sync::Arc;

use crate::host::{FIRST_SESSION, Peer, PeerKind};
use crate::protocol::reply::{OpenSessions, Opened};
use crate::runtime::Handle;

/// In the order of their opening.
#[derive(Default)]
pub(super) struct Sessions {
    open: Vec<OpenSession>,
    /// How many there have been, so that no id is used twice.
    opened_count: u64,
}

struct OpenSession {
    id: Arc<str>,
    opener: Rc<Peer>,
    handle: Handle,
}

impl OpenSession {
    /// A peer reaches the sessions that it opened, and an extension also the one that it runs in.
    fn is_reachable_by(&self, peer: &Rc<Peer>) -> bool {
        self.handle.is_alive() && (Rc::ptr_eq(&self.opener, peer) || peer.home == self.id)
    }
}

impl Sessions {
    /// The id that the next session gets.
    pub fn next_id(&self) -> Arc<str> {
        match self.opened_count {
            0 => FIRST_SESSION.into(),
            count => format!("s{count}").into(),
        }
    }

    pub fn add(&mut self, opener: Rc<Peer>, handle: Handle) {
        let id = self.next_id();
        self.open.push(OpenSession { id, opener, handle });
        self.opened_count += 1;
    }

    pub fn find(&self, peer: &Rc<Peer>, id: &str) -> Option<&Handle> {
        let session = self.open.iter().find(|session| *session.id == *id)?;
        session.is_reachable_by(peer).then_some(&session.handle)
    }

    pub fn remove(&mut self, id: &str) -> Option<Handle> {
        let place = self.open.iter().position(|session| *session.id == *id)?;
        Some(self.open.remove(place).handle)
    }

    /// Forgets those that have ended by themselves.
    pub fn remove_ended(&mut self) {
        self.open.retain(|session| !session.handle.has_ended());
    }

    pub fn list_for(&self, peer: &Rc<Peer>) -> OpenSessions {
        let mut sessions = Vec::new();
        for session in self.open.iter().filter(|session| session.is_reachable_by(peer)) {
            sessions.push(Opened {
                session_id: session.id.clone(),
                state: session.handle.state(),
            });
        }
        OpenSessions { sessions }
    }

    pub fn of_client(&self) -> impl Iterator<Item = &Handle> {
        let sessions = self.open.iter();
        let of_client = sessions.filter(|session| session.opener.kind == PeerKind::Client);
        of_client.map(|session| &session.handle)
    }

    pub fn into_handles(self) -> impl Iterator<Item = Handle> {
        self.open.into_iter().map(|session| session.handle)
    }
}
