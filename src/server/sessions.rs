//! The open sessions, and who may reach which of them.

use std::rc::Rc;
use std::sync::Arc;

use crate::host::{FIRST_SESSION, Peer, PeerKind};
use crate::protocol::reply::{OpenSessions, Opened};
use crate::runtime::{Handle, Inbox};

/// In the order of their opening.
#[derive(Default)]
pub(super) struct Sessions {
    open: Vec<OpenSession>,
    /// Those that are ending. Only their own extensions still reach them.
    ending: Vec<EndingSession>,
    /// How many there have been, so that no id is used twice.
    opened_count: u64,
}

struct OpenSession {
    id: Arc<str>,
    opener: Rc<Peer>,
    handle: Handle,
}

struct EndingSession {
    id: Arc<str>,
    inbox: Inbox,
}

impl OpenSession {
    /// A peer reaches the sessions that it opened, and an extension also the one that it runs in.
    fn is_reachable_by(&self, peer: &Rc<Peer>) -> bool {
        self.handle.inbox.is_open() && (Rc::ptr_eq(&self.opener, peer) || peer.home == self.id)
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

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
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

    /// Aborts a session's work. The result resolves once it has saved and let go of its file.
    pub fn end(&mut self, id: &str) -> Option<impl Future<Output = ()> + use<>> {
        let place = self.open.iter().position(|session| *session.id == *id)?;
        let OpenSession { id, handle, .. } = self.open.remove(place);
        let inbox = handle.inbox.clone();
        self.ending.push(EndingSession { id, inbox });
        Some(handle.end())
    }

    pub fn end_all(&mut self) -> Vec<impl Future<Output = ()> + use<>> {
        let ids: Vec<_> = self.open.iter().map(|session| session.id.clone()).collect();
        ids.iter().filter_map(|id| self.end(id)).collect()
    }

    /// The session that `extension` runs in, if that is ending.
    pub fn ending_home_of(&self, extension: &Peer) -> Option<&Inbox> {
        let session = self.ending.iter().find(|session| session.id == extension.home)?;
        (extension.kind != PeerKind::Client).then_some(&session.inbox)
    }

    /// Forgets those that have ended by themselves.
    pub fn remove_ended(&mut self) {
        self.open.retain(|session| !session.handle.has_ended());
        self.ending.retain(|session| session.inbox.is_open());
    }

    pub fn list_for(&self, peer: &Rc<Peer>) -> OpenSessions {
        let mut sessions = Vec::new();
        for session in self.open.iter().filter(|session| session.is_reachable_by(peer)) {
            sessions.push(Opened {
                session_id: session.id.clone(),
                state: session.handle.state(),
                earlier_preset: None,
            });
        }
        OpenSessions { sessions }
    }

    pub fn of_client(&self) -> impl Iterator<Item = &Handle> {
        let sessions = self.open.iter();
        let of_client = sessions.filter(|session| session.opener.kind == PeerKind::Client);
        of_client.map(|session| &session.handle)
    }
}
