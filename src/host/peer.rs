//! Somebody at the other end of the protocol, who can be asked things.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::{Input, Sink};
use crate::protocol::{Command, Event, Record, Request};

pub struct Peer {
    /// For messages: an extension's path.
    pub name: String,
    pub kind: PeerKind,
    /// The session of its commands that name none.
    pub home: Arc<str>,
    /// Cancelled once an extension has registered all that it brings.
    pub ready: CancellationToken,
    pub sink: Rc<dyn Sink>,
    /// Cancelled once no answer can come from it any more.
    pub gone: CancellationToken,
    /// Each peer has its own, so none can answer what another was asked.
    open: RefCell<HashMap<String, oneshot::Sender<Result<Command, AskError>>>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PeerKind {
    Client,
    Extension,
    /// It runs in the sandbox, and may send only commands that stay within that.
    ProjectExtension,
}

/// Why no answer came.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum AskError {
    #[error("it is gone")]
    Gone,
    #[error("it did not answer within {} s", .0.as_secs_f64())]
    TimedOut(Duration),
    #[error("the run was aborted")]
    Aborted,
    #[error("its answer was malformed: {0}")]
    Malformed(String),
}

impl Peer {
    pub fn new(name: String, kind: PeerKind, home: Arc<str>, sink: Rc<dyn Sink>) -> Self {
        Self {
            name,
            kind,
            home,
            ready: CancellationToken::new(),
            sink,
            gone: CancellationToken::new(),
            open: RefCell::default(),
        }
    }

    /// Sends the event that `question` makes of a new id, and waits for the command that carries that id.
    pub async fn ask(
        &self,
        session: &Arc<str>,
        question: impl FnOnce(String) -> Event,
        timeout: Option<Duration>,
        cancel: &CancellationToken,
    ) -> Result<Command, AskError> {
        if self.gone.is_cancelled() {
            return Err(AskError::Gone);
        }
        let (id, (sender, answer)) = (uuid::Uuid::new_v4().to_string(), oneshot::channel());
        let send = |event| {
            self.sink.send(Record::Event {
                event,
                session_id: session.clone(),
            })
        };
        self.open.borrow_mut().insert(id.clone(), sender);
        send(question(id.clone()));
        let outcome = tokio::select! {
            biased;
            Ok(answer) = answer => answer,
            () = cancel.cancelled() => Err(AskError::Aborted),
            () = self.gone.cancelled() => Err(AskError::Gone),
            () = tokio::time::sleep(timeout.unwrap_or_default()), if timeout.is_some() => Err(AskError::TimedOut(timeout.unwrap_or_default())),
        };
        if self.open.borrow_mut().remove(&id).is_some() {
            send(Event::RequestCancelled { id });
        }
        outcome
    }

    /// Deals with a bad line of this peer's, or with its answer to a question. Anything else is a command to route.
    pub fn take_answer(&self, input: Input) -> Option<Request> {
        let request = match input {
            Ok(request) => request,
            Err(refusal) => {
                let problem = refusal.error.clone().unwrap_or_default();
                self.deliver(refusal.id.as_ref(), Err(AskError::Malformed(problem)));
                self.sink.send(Record::Response(*refusal));
                return None;
            }
        };
        self.sink.received(&request);
        if !request.command.is_answer() {
            return Some(request);
        }
        self.deliver(request.id.as_ref(), Ok(request.command));
        None
    }

    /// An answer that nobody waits for is dropped: some clients answer notices too.
    fn deliver(&self, id: Option<&serde_json::Value>, answer: Result<Command, AskError>) {
        if let Some(waiting) = id.and_then(|id| self.open.borrow_mut().remove(id.as_str()?)) {
            let _ = waiting.send(answer);
        }
    }
}
