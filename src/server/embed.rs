//! The engine inside another Rust program: the same commands and records, without a process between.

use std::collections::VecDeque;
use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use tokio::sync::{mpsc, oneshot, watch};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Input, Server, open_first};
use crate::config::{Environment, Options};
use crate::host::{FIRST_SESSION, Host, Sink};
use crate::protocol::command::Params;
use crate::protocol::{ErrorCode, Event, Failure, Record, Request, Settled};
use crate::runtime::Start;

/// The engine waits when this many records are unread.
const MAX_UNREAD: u64 = 1024;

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
    inputs: mpsc::Sender<Input>,
    records: mpsc::UnboundedReceiver<Record>,
    /// Those that came while a call waited for its response, or another session's run was waited for.
    passed_over: VecDeque<Record>,
    read: watch::Sender<u64>,
    _stop: DropGuard,
}

struct Channel {
    records: mpsc::UnboundedSender<Record>,
    sent: std::cell::Cell<u64>,
    read: watch::Receiver<u64>,
}

impl Sink for Channel {
    fn send(&self, record: Record) {
        self.sent
            .update(|sent| sent + u64::from(self.records.send(record).is_ok()));
    }

    fn is_full(&self) -> bool {
        self.sent.get().saturating_sub(*self.read.borrow()) > MAX_UNREAD
    }

    fn drained(&self) -> LocalBoxFuture<'_, ()> {
        let (sent, mut read) = (self.sent.get(), self.read.clone());
        async move { drop(read.wait_for(|read| *read >= sent).await) }.boxed_local()
    }
}

fn ended() -> Failure {
    ErrorCode::InternalError.because("The engine has ended")
}

impl Engine {
    pub async fn start(env: Environment, options: Options, start: Start) -> Result<Self, Failure> {
        let ((inputs, commands), (sender, records), (read, reader)) =
            (mpsc::channel(16), mpsc::unbounded_channel(), watch::channel(0));
        let ((opened, opening), stop) = (oneshot::channel(), CancellationToken::new());
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| ErrorCode::IoError.because(error.to_string()))?;
        let guard = stop.clone().drop_guard();
        std::thread::spawn(move || {
            tokio::task::LocalSet::new().block_on(&runtime, async move {
                let (host, from_extensions) = Host::new(
                    env,
                    options,
                    Rc::new(Channel {
                        records: sender,
                        sent: 0.into(),
                        read: reader,
                    }),
                );
                let first = open_first(&host, &start).await;
                if let (Ok(()), Ok(first)) = (opened.send(first.as_ref().map(drop).map_err(Failure::clone)), first) {
                    Server::new(first, from_extensions, stop).serve(commands).await;
                }
            });
        });
        opening.await.map_err(|_| ended())??;
        Ok(Self {
            inputs,
            records,
            passed_over: VecDeque::new(),
            read,
            _stop: guard,
        })
    }

    /// Sends a command without waiting for its response.
    pub async fn send(&mut self, request: Request) -> Result<(), Failure> {
        loop {
            // The server takes no command while its records go unread.
            tokio::select! {
                biased;
                room = self.inputs.reserve() => return room.map(|room| room.send(Ok(request))).map_err(|_| ended()),
                Some(record) = receive(&mut self.records, &self.read) => self.passed_over.push_back(record),
            }
        }
    }

    /// Sends a command to the first session, and returns its reply.
    pub async fn call<P: Params>(&mut self, params: P) -> Result<P::Reply, Failure> {
        self.call_in(None, params).await
    }

    /// The records that come meanwhile are kept for [`next`](Self::next).
    pub async fn call_in<P: Params>(&mut self, session_id: Option<&str>, params: P) -> Result<P::Reply, Failure> {
        let id = Some(uuid::Uuid::new_v4().to_string().into());
        self.send(Request {
            id: id.clone(),
            session_id: session_id.map(String::from),
            command: params.into(),
        })
        .await?;
        loop {
            match receive(&mut self.records, &self.read).await.ok_or_else(ended)? {
                Record::Response(response) if response.id == id => return response.result(),
                other => self.passed_over.push_back(other),
            }
        }
    }

    /// `None` once the engine has ended.
    pub async fn next(&mut self) -> Option<Record> {
        if self.passed_over.is_empty() {
            receive(&mut self.records, &self.read).await
        } else {
            self.passed_over.pop_front()
        }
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
        mut watch: impl FnMut(&Event),
    ) -> Result<Settled, Failure> {
        let wanted = session_id.unwrap_or(FIRST_SESSION);
        // The records before this place in `passed_over` are other sessions'.
        let mut place = 0;
        loop {
            if place == self.passed_over.len() {
                let record = receive(&mut self.records, &self.read).await.ok_or_else(ended)?;
                self.passed_over.push_back(record);
            }
            if session_of(&self.passed_over[place]).is_some_and(|session| session != wanted) {
                place += 1;
            } else if let Some(Record::Event { event, .. }) = self.passed_over.remove(place) {
                match event {
                    Event::AgentSettled(settled) => return Ok(settled),
                    other => watch(&other),
                }
            }
        }
    }

    /// Lets accepted work finish, and returns once every session is saved.
    pub async fn finish(mut self) {
        drop(self.inputs);
        while receive(&mut self.records, &self.read).await.is_some() {}
    }
}

fn session_of(record: &Record) -> Option<&str> {
    match record {
        Record::Event { session_id, .. } => Some(session_id),
        Record::Response(response) => response.session_id.as_deref(),
        Record::Header(_) => None,
    }
}

async fn receive(records: &mut mpsc::UnboundedReceiver<Record>, read: &watch::Sender<u64>) -> Option<Record> {
    records.recv().await.inspect(|_| read.send_modify(|read| *read += 1))
}
