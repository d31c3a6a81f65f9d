//! The right to answer one command. It is used exactly once: if nobody answers, dropping it does.

use std::rc::Rc;
use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;

use crate::host::{Peer, PeerKind};
use crate::os::off_thread;
use crate::protocol::command::Params;
use crate::protocol::{ErrorCode, Failure, Record, Response, json};

pub struct Responder {
    pub id: Option<Value>,
    pub session_id: Option<Arc<str>>,
    /// Who sent the command.
    pub peer: Rc<Peer>,
    /// Whether the input hooks have seen it.
    pub(super) is_vetted: bool,
    /// Whether a project's extension sent it, or may have rewritten it.
    pub(super) is_from_project: bool,
    command: &'static str,
    is_answered: bool,
}

impl Responder {
    pub fn new(id: Option<Value>, command: &'static str, peer: Rc<Peer>) -> Self {
        let is_from_project = peer.kind == PeerKind::ProjectExtension;
        Self {
            id,
            session_id: None,
            peer,
            is_vetted: false,
            is_from_project,
            command,
            is_answered: false,
        }
    }

    /// Answers with what `handle` makes of the command's fields. The types see to it that the reply is the command's own.
    pub fn answer<P: Params>(self, params: P, handle: impl FnOnce(P) -> Result<P::Reply, Failure>) {
        self.reply::<P>(handle(params));
    }

    pub fn reply<P: Params>(mut self, result: Result<P::Reply, Failure>) {
        debug_assert_eq!(self.command, P::NAME);
        self.send(result.map(|reply| (size_of::<P::Reply>() > 0).then(|| json::to_raw(&reply))));
    }

    /// For a reply that can be large. It is turned into JSON off the shared thread.
    pub async fn reply_large<P: Params<Reply: Send + 'static>>(mut self, result: Result<P::Reply, Failure>) {
        debug_assert_eq!(self.command, P::NAME);
        let data = off_thread(move || result.map(|reply| Some(json::to_raw(&reply)))).await;
        self.send(data);
    }

    /// Success without data.
    pub fn done(mut self) {
        self.send(Ok(None));
    }

    pub fn fail(mut self, failure: Failure) {
        self.send(Err(failure));
    }

    /// For a reply that several commands share.
    pub(super) fn reply_as(mut self, data: &impl serde::Serialize) {
        self.send(Ok(Some(json::to_raw(data))));
    }

    fn send(&mut self, result: Result<Option<Box<RawValue>>, Failure>) {
        if !std::mem::replace(&mut self.is_answered, true) {
            self.peer.sink.send(Record::Response(Response {
                session_id: self.session_id.take(),
                ..Response::new(self.id.take(), self.command, result)
            }));
        }
    }
}

impl Drop for Responder {
    fn drop(&mut self) {
        if !self.is_answered {
            self.send(Err(
                ErrorCode::Aborted.because("The session ended before it could answer")
            ));
        }
    }
}
