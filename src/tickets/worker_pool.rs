//! The sessions that work for tickets. This is the only place where tickets open, command or close a session.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::config::TicketModel;
use crate::agent::Peers;
use crate::host::{Audience, Emitter, Host, Input, Peer};
use crate::models::Choice;
use crate::os::process;
use crate::project::ProjectConfig;
use crate::protocol::{Command, ErrorCode, Failure};
use crate::runtime::{Conversation, Envelope, Handle, Responder, Start};

/// How a worker session is to be opened.
pub(super) struct WorkerOptions<'a> {
    pub session_id: Arc<str>,
    /// The client's session, as whose questions this one's are shown.
    pub parent_id: Arc<str>,
    /// The name in the session's file and in its questions.
    pub name: &'a str,
    /// Who can answer its questions besides the client.
    pub audience: Rc<dyn Audience>,
    pub cwd: &'a Path,
    pub model: &'a TicketModel,
    /// Aborts the session's work and ends it.
    pub stop: CancellationToken,
}

#[derive(Default)]
pub(super) struct WorkerPool {
    sessions: RefCell<HashMap<Arc<str>, Handle>>,
}

impl WorkerPool {
    /// Opens a new session, whose events go to the sink of `host`.
    pub async fn open(&self, host: &Rc<Host>, options: WorkerOptions<'_>) -> Result<(), Failure> {
        process::expect_several_sessions();
        let session_id = options.session_id;
        let choose = |project: &ProjectConfig| find_model(project, options.model).map(Some);
        let cwd = Some(options.cwd);
        let peers = Peers::new(Emitter::on_behalf_of(
            host.clone(),
            session_id.clone(),
            options.parent_id,
            options.name,
            options.audience,
        ));
        let conversation = Conversation::open(&peers, &Start::New, cwd, choose, None).await?;
        conversation.store_name(options.name)?;
        let session = Handle::spawn(conversation, options.stop);
        self.sessions.borrow_mut().insert(session_id, session);
        Ok(())
    }

    pub fn contains(&self, session_id: &str) -> bool {
        self.sessions.borrow().contains_key(session_id)
    }

    /// If there is no such session, `reply` answers with a failure as it is dropped.
    pub fn send(&self, session_id: &str, command: Command, reply: Responder) {
        if let Some(session) = self.sessions.borrow().get(session_id) {
            session.send(Envelope::new(command, reply));
        }
    }

    /// Passes the commands of `peer` to its session, until there are no more.
    pub async fn serve(self: Rc<Self>, peer: Rc<Peer>, mut inputs: mpsc::Receiver<Input>) {
        while let Some(Ok(request)) = inputs.recv().await {
            let reply = Responder::new(request.id, request.command.name(), peer.clone());
            self.send(&peer.home, request.command, reply);
        }
    }

    /// Aborts a session with its `stop` token, and waits until it is saved.
    pub async fn close(&self, session_id: &str, stop: &CancellationToken) {
        let Some(finished) = self.sessions.borrow().get(session_id).map(Handle::finish) else {
            return;
        };
        stop.cancel();
        // The session stays in the pool while it shuts down, because its extensions can still send commands.
        finished.await;
        let removed = self.sessions.borrow_mut().remove(session_id);
        if let Some(session) = removed {
            session.end().await;
        }
    }
}

/// Only the very model that the ticket was created with will do, not one with a similar name.
fn find_model(project: &ProjectConfig, wanted: &TicketModel) -> Result<Choice, Failure> {
    if let Some(found) = project.models.named(Some(&wanted.provider), Some(&wanted.id))?
        && found.model.id == wanted.id
    {
        return Ok(Choice {
            model: found.model,
            thinking: wanted.thinking,
        });
    }
    Err(ErrorCode::NotFound.because(format!("Model not found: {wanted}")))
}
