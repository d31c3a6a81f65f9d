//! The server: routes each command to its session, and answers those that concern the process itself.

mod authorization;
mod embed;
pub mod framing;
pub mod stdio;
mod writer;

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use embed::Engine;
use futures_util::FutureExt;
use futures_util::future::{Fuse, join, join_all};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
pub use writer::{EventFilter, Writer};

use crate::agent::ProjectConfig;
use crate::config::files;
pub use crate::host::Input;
use crate::host::{FIRST_SESSION, Host, Peer, PeerInput, PeerKind};
use crate::protocol::command::{CloseSession, OpenSession};
use crate::protocol::reply::{OpenSessions, Opened, ProtocolInfo};
use crate::protocol::{Command, ErrorCode, Failure, PROTOCOL_VERSION, Request, VERSION};
use crate::resources::check_named_extensions;
use crate::runtime::{Conversation, Handle, Responder, Start};
use crate::tickets::TicketService;

/// An editor that restarts its agent does not wait for the old one to let go of the file.
const LOCK_WAIT: Duration = Duration::from_secs(1);

/// It has to run inside a [`tokio::task::LocalSet`].
pub struct Server {
    host: Rc<Host>,
    /// By the number in the handle, which is 0 for the first, each with who opened it.
    sessions: BTreeMap<u64, (Rc<Peer>, Handle)>,
    opened: u64,
    from_extensions: mpsc::Receiver<PeerInput>,
    tickets: TicketService,
    /// Aborts all work and ends the server.
    stop: CancellationToken,
}

/// Opens the session that commands without a `sessionId` go to.
pub async fn open_first(host: &Rc<Host>, start: &Start) -> Result<Conversation, Failure> {
    check_named_extensions(&host.env, &host.options)?;
    for warning in crate::tools::recover_interrupted_saves(&host.env) {
        host.warn(&warning);
    }
    let began = Instant::now();
    loop {
        let choose = |project: &ProjectConfig| project.models.chosen_by(&host.options);
        match Conversation::open(host, FIRST_SESSION.into(), start, None, choose, None).await {
            Err(failure) if failure.code == ErrorCode::SessionLocked && began.elapsed() < LOCK_WAIT => {
                tokio::time::sleep(LOCK_WAIT / 50).await
            }
            opened => return opened,
        }
    }
}

fn handle_of(number: u64) -> Arc<str> {
    if number == 0 {
        FIRST_SESSION.into()
    } else {
        format!("s{number}").into()
    }
}

impl Server {
    pub fn new(first: Conversation, from_extensions: mpsc::Receiver<PeerInput>, stop: CancellationToken) -> Self {
        let host = first.agent.host.clone();
        let first = (host.client.clone(), Handle::spawn(first, stop.child_token()));
        Self {
            host,
            sessions: BTreeMap::from([(0, first)]),
            opened: 0,
            from_extensions,
            tickets: TicketService::new(stop.child_token()),
            stop,
        }
    }

    /// Serves until the input ends and all accepted work is done, or until it is stopped. Every session is saved by then.
    pub async fn serve(mut self, mut inputs: mpsc::Receiver<Input>) {
        let (host, stop) = (self.host.clone(), self.stop.clone());
        // Extensions are still served while the client's last work finishes.
        let mut finishing = Fuse::terminated();
        let mut has_input = true;
        loop {
            tokio::select! {
                biased;
                () = stop.cancelled() => break,
                () = &mut finishing, if !has_input => break,
                input = async { host.wait_for_reader().await; inputs.recv().await }, if has_input => match input.map(|input| host.client.take_answer(input)) {
                    Some(Some(request)) => self.route(&host.client, request).await,
                    Some(None) => {}
                    None => (has_input, finishing) = (false, self.finish_work().boxed_local().fuse()),
                },
                Some(PeerInput { peer, request }) = self.from_extensions.recv() => self.route(&peer, request).await,
            }
            self.sessions.retain(|_, (_, session)| !session.has_ended());
            // The session gets its turn, so that answers keep the order of the commands and cannot pile up unseen.
            tokio::task::yield_now().await;
        }
        self.tickets.close().await;
        join_all(self.sessions.into_values().map(|(_, session)| session.end())).await;
    }

    fn finish_work(&self) -> impl Future<Output = ()> + use<> {
        self.host.client.gone.cancel();
        let own = self
            .sessions
            .values()
            .filter(|(opener, _)| opener.kind == PeerKind::Client);
        join(
            join_all(own.map(|(_, session)| session.finish()).collect::<Vec<_>>()),
            self.tickets.idle(),
        )
        .map(drop)
    }

    async fn route(
        &mut self,
        peer: &Rc<Peer>,
        Request {
            id,
            session_id,
            command,
        }: Request,
    ) {
        let mut reply = Responder::new(id, command.name(), peer.clone());
        match command {
            _ if peer.kind == PeerKind::ProjectExtension && !authorization::project_extension_may(&command) => {
                reply.fail(
                    ErrorCode::Forbidden.because(format!("A project's extension may not send this {}", command.name())),
                );
            }
            // It was on its way when its extension ended.
            _ if peer.kind != PeerKind::Client && peer.gone.is_cancelled() => {}
            Command::GetProtocolInfo(params) => reply.answer(params, |_| {
                let capabilities = Command::NAMES.iter().map(|name| (*name).to_owned()).collect();
                Ok(ProtocolInfo {
                    protocol_version: PROTOCOL_VERSION,
                    version: VERSION.into(),
                    capabilities,
                })
            }),
            command if self.tickets.is_worker_session(&peer.home) => self.tickets.forward_to_worker(command, reply),
            Command::ListSessions(params) => reply.answer(params, |_| Ok(self.list(peer))),
            Command::OpenSession(params) => {
                let opened = self.open(peer, params).await;
                reply.session_id = opened.as_ref().ok().map(|opened| opened.session_id.clone());
                reply.reply::<OpenSession>(opened);
            }
            command => {
                let handle = session_id.map_or(peer.home.clone(), Arc::from);
                reply.session_id = Some(handle.clone());
                match (self.find(peer, &handle), command) {
                    (None, _) => {
                        reply.fail(ErrorCode::UnknownSession.because(format!("No open session has the id {handle}")))
                    }
                    (Some(_), Command::CloseSession(_)) if peer.kind != PeerKind::Client && handle == peer.home => {
                        reply.fail(
                            ErrorCode::Forbidden.because("An extension cannot close the session that it runs in"),
                        );
                    }
                    (Some((number, _)), Command::CloseSession(_)) => {
                        join_all(self.sessions.remove(&number).map(|(_, session)| session.end())).await;
                        reply.reply::<CloseSession>(Ok(self.list(peer)));
                    }
                    (Some((_, session)), command) if TicketService::handles(&command) => {
                        self.tickets.submit(session, command, reply)
                    }
                    (Some((_, session)), command) => session.send((command, reply)),
                }
            }
        }
    }

    /// A peer reaches the sessions that it opened, and an extension also the one that it runs in.
    fn find(&self, peer: &Rc<Peer>, handle: &str) -> Option<(u64, &Handle)> {
        let number = if handle == FIRST_SESSION {
            0
        } else {
            handle.strip_prefix('s')?.parse().ok()?
        };
        let (opener, session) = self.sessions.get(&number).filter(|_| *handle_of(number) == *handle)?;
        (session.is_alive() && (Rc::ptr_eq(opener, peer) || *peer.home == *handle)).then_some((number, session))
    }

    fn list(&self, peer: &Rc<Peer>) -> OpenSessions {
        let describe = |session_id: Arc<str>| {
            Some(Opened {
                state: self.find(peer, &session_id)?.1.state(),
                session_id,
            })
        };
        OpenSessions {
            sessions: self
                .sessions
                .keys()
                .copied()
                .map(handle_of)
                .filter_map(describe)
                .collect(),
        }
    }

    /// An extension's session has its folder and its other extensions, reports to it alone, and ends with it.
    async fn open(
        &mut self,
        peer: &Rc<Peer>,
        OpenSession {
            cwd,
            session_path,
            provider,
            model_id,
            permission_preset,
        }: OpenSession,
    ) -> Result<Opened, Failure> {
        let (host, stop, base) = match self.find(peer, &peer.home).filter(|_| peer.kind != PeerKind::Client) {
            None => (self.host.clone(), self.stop.child_token(), None),
            Some((_, home)) => {
                let mut options = home.agent().host.options.clone();
                options.skipped_extensions.push(peer.name.clone().into());
                (
                    self.host.derive(self.host.env.clone(), options, peer.sink.clone()),
                    peer.gone.child_token(),
                    Some(home.agent().project().config.cwd.clone()),
                )
            }
        };
        let (env, from) = (&host.env, base.clone().unwrap_or(host.env.cwd.clone()));
        let cwd = cwd
            .map(|cwd| files::real_path(&env.resolve(&from, cwd)))
            .or(base.filter(|_| session_path.is_none()));
        if let Some(missing) = cwd.as_deref().filter(|cwd| !cwd.is_dir()) {
            return Err(ErrorCode::NotFound.because(format!("{} is not a folder", missing.display())));
        }
        let start = session_path.map_or(Start::New, |path| {
            Start::File(env.resolve(cwd.as_deref().unwrap_or(&from), Path::new(&path)))
        });
        let choose = |project: &ProjectConfig| {
            match (&provider, &model_id) {
            _ if permission_preset.is_some_and(|wanted| wanted != project.policy.state().preset) => {
                Err(ErrorCode::InvalidParams.because("The session would have another permissionPreset. Set it with --permission-preset or in the settings"))
            }
            (None, None) => project.models.chosen_by(&host.options),
            _ => project.models.named(provider.as_deref(), model_id.as_deref()),
        }
        };
        let session_id = handle_of(self.opened + 1);
        let conversation = Conversation::open(&host, session_id.clone(), &start, cwd.as_deref(), choose, None).await?;
        let state = conversation.state();
        self.opened += 1;
        self.sessions
            .insert(self.opened, (peer.clone(), Handle::spawn(conversation, stop)));
        Ok(Opened { session_id, state })
    }
}
