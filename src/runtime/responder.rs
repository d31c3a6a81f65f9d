//! The right to answer one command. It is used exactly once: if nobody answers, dropping it does.

use std::rc::Rc;
use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;
use tokio_util::sync::DropGuard;

use super::FileChanges;
use crate::host::Peer;
use crate::os::off_thread_if_large;
use crate::protocol::command::Params;
use crate::protocol::{ErrorCode, Failure, Record, Response, json};

pub struct Responder {
    pub id: Option<Value>,
    pub session_id: Option<Arc<str>>,
    /// Who sent the command.
    pub peer: Rc<Peer>,
    /// Those of commands that were routed before this one.
    pub earlier_file_changes: FileChanges,
    /// Set if this command makes a session let go of its file, which it has done by the time of the response.
    pub own_file_change: Option<DropGuard>,
    command: &'static str,
    is_answered: bool,
}

impl Responder {
    pub fn new(id: Option<Value>, command: &'static str, peer: Rc<Peer>) -> Self {
        Self {
            id,
            session_id: None,
            peer,
            earlier_file_changes: FileChanges::default(),
            own_file_change: None,
            command,
            is_answered: false,
        }
    }

    /// Answers with what `handle` makes of the command's fields.
    pub fn answer<P: Params>(self, params: P, handle: impl FnOnce(P) -> Result<P::Reply, Failure>) {
        self.reply::<P>(handle(params));
    }

    /// The type makes sure that the reply is the command's own.
    pub fn reply<P: Params>(mut self, result: Result<P::Reply, Failure>) {
        debug_assert_eq!(self.command, P::NAME);
        // A reply of `()` stands for a response without data.
        let has_data = size_of::<P::Reply>() > 0;
        self.send(result.map(|reply| has_data.then(|| json::to_raw(&reply))));
    }

    /// Serializes the reply on another thread if it is large.
    pub async fn reply_large<P: Params<Reply: Send + 'static>>(self, result: Result<P::Reply, Failure>) {
        debug_assert_eq!(self.command, P::NAME);
        let bytes = result.as_ref().map_or(0, json::estimate_size);
        let serialized = off_thread_if_large(bytes, move || result.map(|reply| json::to_raw(&reply))).await;
        self.reply_raw(serialized);
    }

    /// For a reply that has been serialized already.
    pub(super) fn reply_raw(mut self, result: Result<Box<RawValue>, Failure>) {
        self.send(result.map(Some));
    }

    /// Success without data.
    pub fn done(mut self) {
        self.send(Ok(None));
    }

    pub fn fail(mut self, failure: Failure) {
        self.send(Err(failure));
    }

    fn send(&mut self, result: Result<Option<Box<RawValue>>, Failure>) {
        self.is_answered = true;
        let mut response = Response::new(self.id.take(), self.command, result);
        response.session_id = self.session_id.take();
        self.peer.sink.send(Record::Response(response));
    }
}

impl Drop for Responder {
    fn drop(&mut self) {
        if !self.is_answered {
            let failure = ErrorCode::Aborted.because("The session ended before it could answer");
            self.send(Err(failure));
        }
    }
}
