//! The server: routes each command to its session, and answers those that concern the process itself.

pub mod framing;
pub mod stdio;
mod writer;

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use framing::Input;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
pub use writer::{EventFilter, Writer};

use crate::agent::{Host, Setup};
use crate::config::files;
use crate::protocol::command::{CloseSession, OpenSession};
use crate::protocol::reply::{OpenSessions, Opened, ProtocolInfo};
use crate::protocol::{Command, ErrorCode, Failure, PROTOCOL_VERSION, Record, Request, VERSION};
use crate::runtime::{Conversation, FIRST_SESSION, Handle, Responder, Start};

/// An editor that restarts its agent does not wait for the old one to let go of the file.
const LOCK_WAIT: Duration = Duration::from_secs(1);

/// It has to run inside a [`tokio::task::LocalSet`].
pub struct Server {
    host: Rc<Host>,
    /// By the number in the handle, which is 0 for the first.
    sessions: BTreeMap<u64, Handle>,
    opened: u64,
    /// Aborts all work and ends the server.
    stop: CancellationToken,
}

/// Opens the session that commands without a `sessionId` go to.
pub async fn open_first(host: &Rc<Host>, start: &Start) -> Result<Conversation, Failure> {
    let began = Instant::now();
    loop {
        let choose = |setup: &Setup| setup.config.models.chosen_by(&host.options);
        match Conversation::open(host, FIRST_SESSION.into(), start, None, choose, None).await {
            Err(failure) if failure.code == ErrorCode::SessionLocked && began.elapsed() < LOCK_WAIT => {
                tokio::time::sleep(LOCK_WAIT / 50).await
            }
            opened => return opened,
        }
    }
}

fn handle_of(number: u64) -> Arc<str> {
    if number == 0 { FIRST_SESSION.into() } else { format!("s{number}").into() }
}

impl Server {
    pub fn new(first: Conversation, stop: CancellationToken) -> Self {
        let host = first.agent.host.clone();
        Self { host, sessions: BTreeMap::from([(0, Handle::spawn(first, stop.child_token()))]), opened: 0, stop }
    }

    /// Serves until the input ends and all accepted work is done, or until it is stopped. Every session is saved by then.
    pub async fn serve(mut self, mut inputs: mpsc::Receiver<Input>) {
        let (host, stop) = (self.host.clone(), self.stop.clone());
        let mut next = async || {
            host.pace().await;
            inputs.recv().await
        };
        while let Some(Some(input)) = stop.run_until_cancelled(next()).await {
            match input {
                Ok(request) => self.route(request).await,
                Err(refusal) => host.sink.send(Record::Response(*refusal)),
            }
            // The session gets its turn, so that answers keep the order of the commands and cannot pile up unseen.
            tokio::task::yield_now().await;
        }
        host.client.gone.cancel();
        futures_util::future::join_all(self.sessions.into_values().map(|session| session.end(false))).await;
    }

    async fn route(&mut self, request: Request) {
        self.host.sink.received(&request);
        let Request { id, session_id, command } = request;
        let mut reply = Responder::new(id, command.name(), self.host.sink.clone());
        match command {
            Command::GetProtocolInfo(params) => reply.answer(params, |_| {
                let capabilities = Command::NAMES.iter().map(|name| (*name).to_owned()).collect();
                Ok(ProtocolInfo { protocol_version: PROTOCOL_VERSION, version: VERSION.into(), capabilities })
            }),
            Command::ListSessions(params) => reply.answer(params, |_| Ok(self.list())),
            Command::OpenSession(params) => {
                let opened = self.open(params).await;
                reply.session_id = opened.as_ref().ok().map(|opened| opened.session_id.clone());
                reply.reply::<OpenSession>(opened);
            }
            Command::ExtensionUiResponse(_) => {
                self.host.client.deliver(reply.id.as_ref(), Ok(command));
                reply.dismiss();
            }
            command => {
                let handle: Arc<str> = session_id.as_deref().unwrap_or(FIRST_SESSION).into();
                let number = if &*handle == FIRST_SESSION {
                    Some(0)
                } else {
                    handle.strip_prefix('s').and_then(|digits| digits.parse().ok())
                };
                let found = number
                    .filter(|number| handle_of(*number) == handle)
                    .and_then(|number| Some((number, self.sessions.get(&number)?)));
                reply.session_id = Some(handle.clone());
                match (found.filter(|(_, session)| session.is_alive()), command) {
                    (None, _) => {
                        reply.fail(ErrorCode::UnknownSession.because(format!("No open session has the id {handle}")))
                    }
                    (Some((number, _)), Command::CloseSession(_)) => {
                        futures_util::future::join_all(self.sessions.remove(&number).map(|session| session.end(true)))
                            .await;
                        reply.reply::<CloseSession>(Ok(self.list()));
                    }
                    (Some((_, session)), command) => session.send((command, reply)),
                }
            }
        }
    }

    fn list(&mut self) -> OpenSessions {
        self.sessions.retain(|_, session| session.is_alive());
        OpenSessions {
            sessions: self
                .sessions
                .iter()
                .map(|(number, session)| Opened { session_id: handle_of(*number), state: session.state() })
                .collect(),
        }
    }

    async fn open(
        &mut self,
        OpenSession { cwd, session_path, provider, model_id }: OpenSession,
    ) -> Result<Opened, Failure> {
        let (host, env) = (&self.host, &self.host.env);
        let cwd = cwd.map(|cwd| files::real_path(&env.resolve(&env.cwd, cwd)));
        if let Some(missing) = cwd.as_deref().filter(|cwd| !cwd.is_dir()) {
            return Err(ErrorCode::NotFound.because(format!("{} is not a folder", missing.display())));
        }
        let start = session_path
            .map_or(Start::New, |path| Start::File(env.resolve(cwd.as_deref().unwrap_or(&env.cwd), Path::new(&path))));
        let choose = |setup: &Setup| match (&provider, &model_id) {
            (None, None) => setup.config.models.chosen_by(&host.options),
            _ => setup.config.models.named(provider.as_deref(), model_id.as_deref()),
        };
        let session_id = handle_of(self.opened + 1);
        let conversation = Conversation::open(host, session_id.clone(), &start, cwd.as_deref(), choose, None).await?;
        let state = conversation.state();
        self.opened += 1;
        self.sessions.insert(self.opened, Handle::spawn(conversation, self.stop.child_token()));
        Ok(Opened { session_id, state })
    }
}
