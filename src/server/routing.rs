//! Takes each command to the target that its row of the command table names.

use std::rc::Rc;
use std::sync::Arc;

use futures_util::FutureExt;

use super::opening::{Opening, Origin};
use super::{Server, authorization};
use crate::host::{Peer, PeerKind};
use crate::os::process;
use crate::protocol::command::{CloseSession, GetProtocolInfo, ListSessions, OpenSession};
use crate::protocol::reply::{Opened, ProtocolInfo};
use crate::protocol::routing::{Target, Urgency};
use crate::protocol::{Command, ErrorCode, Failure, PROTOCOL_VERSION, Request, VERSION};
use crate::runtime::{Conversation, Envelope, Handle, Responder};

impl Server {
    pub(super) fn receive(&mut self, peer: Rc<Peer>, request: Request) {
        let command = request.command;
        let mut reply = Responder::new(request.id, command.name(), peer.clone());
        if let Err(failure) = authorization::check(peer.kind, &command) {
            return reply.fail(failure);
        }
        if peer.kind != PeerKind::Client && peer.gone.is_cancelled() {
            // It was on its way when its extension ended.
            return;
        }
        if matches!(command, Command::GetProtocolInfo(_)) {
            return reply.reply::<GetProtocolInfo>(Ok(protocol_info()));
        }
        if self.tickets.is_worker_session(&peer.home) {
            return self.tickets.forward_to_worker(command, reply);
        }
        if !matches!(command, Command::OpenSession(_) | Command::ListSessions(_)) {
            reply.session_id = Some(request.session_id.map_or(peer.home.clone(), Arc::from));
        }
        let envelope = Envelope::new(command, reply);
        if let Some(inbox) = self.sessions.ending_home_of(&peer) {
            // Anything else is answered as it is dropped.
            if envelope.command.target() == Target::Session && envelope.reply.session_id.as_ref() == Some(&peer.home) {
                inbox.send(envelope);
            }
        } else if self.depends_on_pending_change(&envelope) || self.is_behind_deferred(&envelope) {
            self.deferred.push(envelope);
        } else {
            self.route(envelope);
        }
    }

    /// Whether the outcome of a command depends on a session that is being opened or closed.
    fn depends_on_pending_change(&self, envelope: &Envelope) -> bool {
        let reply = &envelope.reply;
        match &reply.session_id {
            // A script may name a session without waiting for the response that announces it.
            Some(id) => self.opening.is_some() && self.sessions.find(&reply.peer, id).is_none(),
            None => self.opening.is_some() || !self.closing.is_empty(),
        }
    }

    /// A command for an open session has to wait only for earlier commands for the same session.
    fn is_behind_deferred(&self, envelope: &Envelope) -> bool {
        let reply = &envelope.reply;
        let mut deferred = self.deferred.waiting().iter();
        match &reply.session_id {
            Some(id) if self.sessions.find(&reply.peer, id).is_some() => {
                deferred.any(|earlier| earlier.reply.session_id == reply.session_id)
            }
            _ => !self.deferred.is_empty(),
        }
    }

    fn route_deferred(&mut self) {
        while let Some(first) = self.deferred.waiting().front()
            && !self.depends_on_pending_change(first)
        {
            let envelope = self.deferred.remove(0);
            self.route(envelope);
        }
    }

    fn route(&mut self, mut envelope: Envelope) {
        self.note_file_changes(&mut envelope);
        let peer = envelope.reply.peer.clone();
        let Some(id) = envelope.reply.session_id.clone() else {
            return match envelope.command {
                Command::OpenSession(params) => self.start_opening(params, envelope.reply),
                _ => envelope.reply.reply::<ListSessions>(Ok(self.sessions.list_for(&peer))),
            };
        };
        let Some(session) = self.sessions.find(&peer, &id) else {
            let failure = ErrorCode::UnknownSession.because(format!("No open session has the id {id}"));
            return envelope.reply.fail(failure);
        };
        if matches!(envelope.command, Command::CloseSession(_)) {
            self.start_closing(&id, envelope.reply);
        } else if envelope.command.target() == Target::Tickets {
            self.tickets.submit(session, envelope.command, envelope.reply);
        } else {
            session.send(envelope);
        }
    }

    fn note_file_changes(&mut self, envelope: &mut Envelope) {
        let command = &envelope.command;
        if matches!(
            command,
            Command::OpenSession(_) | Command::SwitchSession(_) | Command::DeleteSession(_)
        ) {
            envelope.reply.earlier_file_changes = self.file_changes.clone();
        }
        if command.urgency() == Urgency::LeavesFile || matches!(command, Command::CloseSession(_)) {
            envelope.reply.own_file_change = Some(self.file_changes.begin());
        }
    }

    fn start_opening(&mut self, params: OpenSession, reply: Responder) {
        let peer = &reply.peer;
        let origin = if peer.kind == PeerKind::Client {
            Origin::client(&self.host, &params, &self.stop)
        } else if let Some(home) = self.sessions.find(peer, &peer.home) {
            Origin::extension(peer, &home.agent(), &params)
        } else {
            return reply.fail(ErrorCode::UnknownSession.because("The extension's own session is closing"));
        };
        if !self.sessions.is_empty() {
            process::expect_several_sessions();
        }
        self.opening = Some(Opening::start(self.sessions.next_id(), origin, params, reply));
    }

    pub(super) fn finish_opening(&mut self, result: Result<Conversation, Failure>) {
        let Some(Opening { mut reply, stop, .. }) = self.opening.take() else {
            return;
        };
        match result {
            Ok(conversation) => {
                let opened = Opened {
                    session_id: self.sessions.next_id(),
                    state: conversation.state(),
                    earlier_preset: conversation.recorded_preset(),
                };
                self.sessions.add(reply.peer.clone(), Handle::spawn(conversation, stop));
                reply.session_id = Some(opened.session_id.clone());
                reply.reply::<OpenSession>(Ok(opened));
            }
            Err(failure) => reply.fail(failure),
        }
        self.route_deferred();
    }

    fn start_closing(&mut self, id: &str, reply: Responder) {
        if reply.peer.kind != PeerKind::Client && *reply.peer.home == *id {
            return reply.fail(ErrorCode::Forbidden.because("An extension cannot close the session that it runs in"));
        }
        if let Some(ended) = self.sessions.end(id) {
            self.tickets.forget_session(id);
            self.closing.push(ended.map(|()| reply).boxed_local());
        }
    }

    pub(super) fn finish_closing(&mut self, reply: Responder) {
        let left = self.sessions.list_for(&reply.peer);
        reply.reply::<CloseSession>(Ok(left));
        self.route_deferred();
    }
}

fn protocol_info() -> ProtocolInfo {
    ProtocolInfo {
        protocol_version: PROTOCOL_VERSION,
        version: VERSION.into(),
        capabilities: Command::NAMES.iter().map(|name| (*name).to_owned()).collect(),
    }
}
