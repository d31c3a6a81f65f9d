//! The server: routes each command to its session, and answers those that concern the process itself.
//!
//! It awaits nothing while it routes, so no session's work holds up another's commands.

mod authorization;
mod embed;
pub mod framing;
mod large_records;
mod opening;
mod routing;
mod sessions;
pub mod stdio;
#[cfg(test)]
mod tests;
mod writer;

use std::pin::pin;
use std::rc::Rc;

pub use embed::Engine;
use futures_util::future::{Fuse, FusedFuture, LocalBoxFuture, join_all};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
pub use large_records::LargeRecords;
use opening::Opening;
pub use opening::{open_first, prepare_process, wait_for_lock};
use sessions::Sessions;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
pub use writer::{Destination, EventFilter, Writer};

use crate::host::{Host, Input, PeerInput};
use crate::os::process;
use crate::runtime::{Backlog, Conversation, FileChanges, Handle, Responder};
use crate::tickets::TicketService;

/// The sessions of one process. A server has to run inside a [`tokio::task::LocalSet`].
pub struct Server {
    host: Rc<Host>,
    sessions: Sessions,
    /// Sessions open one at a time, so that their ids follow the order of the commands.
    opening: Option<Opening>,
    /// Each yields the responder of its `close_session` once the session has ended.
    closing: FuturesUnordered<LocalBoxFuture<'static, Responder>>,
    /// The commands that depend on a session that is being opened or closed.
    deferred: Backlog,
    file_changes: FileChanges,
    from_extensions: mpsc::Receiver<PeerInput>,
    tickets: TicketService,
    /// Aborts all work and ends the server.
    stop: CancellationToken,
}

#[derive(PartialEq)]
enum Stage {
    Reading,
    /// The client's input has ended, and a session that it asked for may still be opening.
    InputEnded,
    /// The client's sessions finish their work. Extensions are still served.
    Finishing,
}

impl Server {
    pub fn new(first: Conversation, from_extensions: mpsc::Receiver<PeerInput>, stop: CancellationToken) -> Self {
        let host = first.agent.host.clone();
        let client = host.client.clone();
        let handle = Handle::spawn(first, stop.child_token());
        let mut server = Self::without_session(host, from_extensions, stop);
        server.sessions.add(client, handle);
        server
    }

    /// For a client that opens every session itself.
    pub fn without_session(
        host: Rc<Host>,
        from_extensions: mpsc::Receiver<PeerInput>,
        stop: CancellationToken,
    ) -> Self {
        Self {
            host,
            sessions: Sessions::default(),
            opening: None,
            closing: FuturesUnordered::new(),
            deferred: Backlog::default(),
            file_changes: FileChanges::default(),
            from_extensions,
            tickets: TicketService::new(stop.child_token()),
            stop,
        }
    }

    /// Serves until the input ends and all accepted work is done, or until it is stopped. Every session is saved by then.
    pub async fn serve(mut self, mut inputs: mpsc::Receiver<Input>) {
        let mut stage = Stage::Reading;
        let mut work_finished = Fuse::terminated();
        loop {
            if stage == Stage::InputEnded && self.opening.is_none() && self.deferred.is_empty() {
                stage = Stage::Finishing;
                work_finished = self.finish_work().boxed_local().fuse();
            }
            tokio::select! {
                biased;
                () = self.stop.cancelled() => break,
                () = &mut work_finished => break,
                Some(result) = Opening::result(&mut self.opening) => self.finish_opening(result),
                Some(reply) = self.closing.next() => self.finish_closing(reply),
                () = self.host.exit().requested(), if stage == Stage::Reading => {
                    stage = Stage::InputEnded;
                    self.host.client.gone.cancel();
                }
                input = next_input(&self.host, &mut inputs), if stage == Stage::Reading => match input {
                    Some(input) => self.receive_from_client(input),
                    None => {
                        stage = Stage::InputEnded;
                        self.host.client.gone.cancel();
                    }
                },
                Some(input) = self.from_extensions.recv() => self.receive(input.peer, input.request),
            }
            self.sessions.remove_ended();
            // The session gets its turn, so that answers keep the order of the commands and cannot pile up unseen.
            tokio::task::yield_now().await;
        }
        self.shut_down().await;
        process::finish_sessions().await;
    }

    fn receive_from_client(&mut self, input: Input) {
        let client = self.host.client.clone();
        if let Some(request) = client.take_answer(input) {
            self.receive(client, request);
        }
    }

    fn finish_work(&self) -> impl Future<Output = ()> + use<> {
        let sessions: Vec<_> = self.sessions.of_client().map(Handle::finish).collect();
        let tickets = self.tickets.idle();
        async move {
            join_all(sessions).await;
            tickets.await;
        }
    }

    async fn shut_down(mut self) {
        self.opening = None;
        self.deferred = Backlog::default();
        self.tickets.close().await;
        let mut all_ended = pin!(join_all(self.sessions.end_all()).fuse());
        // Extensions are still served, since their last hooks may send commands.
        while !all_ended.is_terminated() || !self.closing.is_empty() {
            tokio::select! {
                biased;
                Some(reply) = self.closing.next() => self.finish_closing(reply),
                _ = &mut all_ended => {}
                Some(input) = self.from_extensions.recv() => self.receive(input.peer, input.request),
            }
        }
    }
}

/// The client's next line. None is read while the client is behind with reading.
async fn next_input(host: &Host, inputs: &mut mpsc::Receiver<Input>) -> Option<Input> {
    host.wait_for_reader().await;
    inputs.recv().await
}
