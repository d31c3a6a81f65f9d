//! The right to answer one command. It is used exactly once: if nobody answers, dropping it does.

use std::rc::Rc;
use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;

use crate::agent::Sink;
use crate::protocol::command::Params;
use crate::protocol::{ErrorCode, Failure, Record, Response, json};

pub struct Responder {
    pub id: Option<Value>,
    pub session_id: Option<Arc<str>>,
    command: &'static str,
    sink: Option<Rc<dyn Sink>>,
}

impl Responder {
    pub fn new(id: Option<Value>, command: &'static str, sink: Rc<dyn Sink>) -> Self {
        Self { id, session_id: None, command, sink: Some(sink) }
    }

    /// Answers with what `handle` makes of the command's fields. The types see to it that the reply is the command's own.
    pub fn answer<P: Params>(self, params: P, handle: impl FnOnce(P) -> Result<P::Reply, Failure>) {
        self.reply::<P>(handle(params));
    }

    pub fn reply<P: Params>(mut self, result: Result<P::Reply, Failure>) {
        debug_assert_eq!(self.command, P::NAME);
        self.send(result.map(|reply| (size_of::<P::Reply>() > 0).then(|| json::to_raw(&reply))));
    }

    /// Success without data.
    pub fn done(mut self) {
        self.send(Ok(None));
    }

    pub fn fail(mut self, failure: Failure) {
        self.send(Err(failure));
    }

    /// For a record that is itself an answer, and gets none.
    pub fn dismiss(mut self) {
        self.sink = None;
    }

    fn send(&mut self, result: Result<Option<Box<RawValue>>, Failure>) {
        if let Some(sink) = self.sink.take() {
            sink.send(Record::Response(Response {
                session_id: self.session_id.take(),
                ..Response::new(self.id.take(), self.command, result)
            }));
        }
    }
}

impl Drop for Responder {
    fn drop(&mut self) {
        if self.sink.is_some() {
            self.send(Err(ErrorCode::Aborted.because("The session ended before it could answer")));
        }
    }
}
