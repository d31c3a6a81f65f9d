//! The engine inside another Rust program: the same commands and records, without a process between.

use std::rc::Rc;

use tokio::sync::oneshot;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Server, open_first};
use crate::config::{Environment, Options};
use crate::host::Host;
use crate::protocol::command::Params;
use crate::protocol::{ErrorCode, Event, Failure, Record, Request, Settled};
use crate::runtime::Start;
use crate::runtime::client::{Client, server_has_ended};

/// A server on a thread of its own. It works with any async runtime. Dropping it aborts its work.
///
/// ```
/// use rang::protocol::command::Prompt;
/// use rang::protocol::{Event, Outcome};
/// use rang::{Engine, Environment, Options, Start};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let folder = tempfile::tempdir()?;
/// # let env = Environment::new([("HOME".into(), folder.path().into())].into(), folder.path().into());
/// # let reply = r#"{"type":"message","message":{"role":"assistant","content":"Hello there."}}"#;
/// # std::fs::write(folder.path().join("recorded.jsonl"), reply)?;
/// // A program would pass `Environment::of_process()?`.
/// let options = Options { model: Some("replay:recorded.jsonl".into()), no_session: true, ..Options::default() };
/// let mut engine = Engine::start(env, options, Start::New).await?;
///
/// engine.call(Prompt::new("Hello?")).await?;
/// let mut said = Vec::new();
/// let settled = engine.until_settled(|event| if let Event::MessageEnd { message } = event { said.push(message.text()) }).await?;
///
/// assert_eq!(said, ["Hello?", "Hello there."]);
/// assert_eq!(settled.outcome, Outcome::Completed);
/// engine.finish().await;
/// # Ok(())
/// # }
/// ```
pub struct Engine {
    client: Client,
    _stop: DropGuard,
}

impl Engine {
    pub async fn start(env: Environment, options: Options, start: Start) -> Result<Self, Failure> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| ErrorCode::IoError.because(error.to_string()))?;
        let (client, server_end) = Client::new();
        let (report_start, started) = oneshot::channel();
        let stop = CancellationToken::new();
        let engine = Self {
            client,
            _stop: stop.clone().drop_guard(),
        };
        std::thread::spawn(move || {
            let serve = async move {
                let (host, from_extensions) = Host::new(env, options, Rc::new(server_end.sink));
                // A report fails only if the caller has stopped waiting, and then `stop` has been cancelled.
                match open_first(&host, &start).await {
                    Ok(first) => {
                        let _ = report_start.send(Ok(()));
                        Server::new(first, from_extensions, stop).serve(server_end.inputs).await;
                    }
                    Err(failure) => {
                        let _ = report_start.send(Err(failure));
                    }
                }
            };
            tokio::task::LocalSet::new().block_on(&runtime, serve);
        });
        started.await.map_err(|_| server_has_ended())??;
        Ok(engine)
    }

    /// Sends a command without waiting for its response.
    pub async fn send(&mut self, request: Request) -> Result<(), Failure> {
        self.client.send(Ok(request)).await
    }

    /// Sends a command to the first session, and returns its reply.
    pub async fn call<P: Params>(&mut self, params: P) -> Result<P::Reply, Failure> {
        self.call_in(None, params).await
    }

    /// The records that come meanwhile are kept for [`next`](Self::next).
    ///
    /// Once 100,000 are kept, the deltas among them are dropped. If over half are left even so, calls fail until they
    /// have been read.
    pub async fn call_in<P: Params>(&mut self, session_id: Option<&str>, params: P) -> Result<P::Reply, Failure> {
        self.client.call(session_id, params).await
    }

    /// `None` once the engine has ended.
    pub async fn next(&mut self) -> Option<Record> {
        self.client.next().await
    }

    /// Shows `watch` each event of the first session until its run settles. Questions go unanswered, so it suits
    /// [`Options::unattended`].
    pub async fn until_settled(&mut self, watch: impl FnMut(&Event)) -> Result<Settled, Failure> {
        self.until_settled_in(None, watch).await
    }

    /// The records of other sessions are kept for a later wait, or for [`next`](Self::next).
    pub async fn until_settled_in(
        &mut self,
        session_id: Option<&str>,
        watch: impl FnMut(&Event),
    ) -> Result<Settled, Failure> {
        self.client.until_settled(session_id, watch).await
    }

    /// Lets accepted work finish, and returns once every session is saved.
    pub async fn finish(self) {
        self.client.finish().await;
    }
}
