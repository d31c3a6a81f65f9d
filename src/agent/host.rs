//! What the sessions of one process share, and what those that an extension or a ticket opens have of their own.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;
use std::time::SystemTime;

use futures_util::future::LocalBoxFuture;
use serde_json::Value;
use tokio::sync::mpsc;

use super::{Peer, Silence, Standing};
use crate::config::switches::Saved;
use crate::config::{Environment, Findings, Limits, Options, RestrictingFiles};
use crate::protocol::{Object, Record, Request, Response, Usage, text};
use crate::providers::Http;

/// The handle of the session that is opened at start.
pub const FIRST_SESSION: &str = "main";

/// A command, or the response that a bad line has earned.
pub type Input = Result<Request, Box<Response>>;

type FromExtension = (Rc<Peer>, Request);

/// Where records go.
pub trait Sink {
    /// Takes a record at once. Whoever can produce them without end waits for [`drained`](Self::drained) when it is full.
    fn send(&self, record: Record);

    fn is_full(&self) -> bool;

    /// Resolves once the records sent so far have left the process.
    fn drained(&self) -> LocalBoxFuture<'_, ()>;

    /// Is shown each command as the server takes it up.
    fn received(&self, _request: &Request) {}
}

pub struct Host {
    pub env: Environment,
    pub options: Options,
    /// That of whoever opened the session.
    pub sink: Rc<dyn Sink>,
    /// Whoever started the process. Questions go there, whoever opened the session.
    pub client: Rc<Peer>,
    pub(super) shared: Rc<Shared>,
}

pub(super) struct Shared {
    pub http: Http,
    pub saved_switches: Saved,
    pub restricting_files: RefCell<RestrictingFiles>,
    /// Requests that were answered or are under way.
    pub turns: Cell<u64>,
    pub spent: RefCell<Usage>,
    /// Those that peers have registered.
    providers: RefCell<Object>,
    from_extensions: mpsc::Sender<FromExtension>,
    for_server: Cell<Option<mpsc::Receiver<FromExtension>>>,
    vouched_at: Cell<SystemTime>,
    warned: RefCell<HashSet<u64>>,
    /// Warnings that wait for a report instead of going to stderr.
    held: RefCell<Option<Vec<String>>>,
}

impl Host {
    pub fn new(env: Environment, options: Options, sink: Rc<dyn Sink>) -> Rc<Self> {
        let (mut findings, (from_extensions, for_server)) = (Findings::default(), mpsc::channel(16));
        let (saved_switches, for_server) = (Saved::load(&env, &mut findings), Cell::new(Some(for_server)));
        let (http, turns, spent, providers, warned, held) = Default::default();
        let shared = Rc::new(Shared {
            http,
            saved_switches,
            restricting_files: RefCell::default(),
            turns,
            spent,
            providers,
            from_extensions,
            for_server,
            vouched_at: Cell::new(SystemTime::now()),
            warned,
            held,
        });
        let client = Rc::new(Peer::new(
            "the client".into(),
            Standing::Client,
            FIRST_SESSION.into(),
            sink.clone(),
        ));
        if options.unattended {
            client.gone.cancel();
        }
        let host = Self {
            env,
            options,
            sink,
            client,
            shared,
        };
        findings.warnings.iter().for_each(|warning| host.warn(warning));
        Rc::new(host)
    }

    /// For sessions whose records go elsewhere. They still count against the process's limits.
    pub fn derive(&self, env: Environment, options: Options, sink: Rc<dyn Sink>) -> Rc<Self> {
        Rc::new(Self {
            env,
            options,
            sink,
            client: self.client.clone(),
            shared: self.shared.clone(),
        })
    }

    pub fn add_provider(&self, name: String, config: Value) {
        self.shared.providers.borrow_mut().insert(name, config);
    }

    /// The client vouches for the extensions as they are on disk by starting rang, and with each `reload`.
    pub fn vouch_for_extensions(&self) {
        self.shared.vouched_at.set(SystemTime::now());
    }

    pub fn extensions_vouched_for(&self) -> SystemTime {
        self.shared.vouched_at.get()
    }

    /// The options, with the providers that peers have registered.
    pub(super) fn current_options(&self) -> Options {
        let mut options = self.options.clone();
        options.providers.extend(self.shared.providers.borrow().clone());
        options
    }

    /// Deals with a bad line or an answer. Anything else is a command for the server.
    pub fn screen(&self, peer: &Peer, input: Input) -> Option<Request> {
        let request = match input {
            Ok(request) => request,
            Err(refusal) => {
                peer.deliver(
                    refusal.id.as_ref(),
                    Err(Silence::Malformed(refusal.error.clone().unwrap_or_default())),
                );
                peer.sink.send(Record::Response(*refusal));
                return None;
            }
        };
        peer.sink.received(&request);
        if !request.command.is_answer() {
            return Some(request);
        }
        peer.deliver(request.id.as_ref(), Ok(request.command));
        None
    }

    /// Takes a line of an extension's.
    pub async fn hear(&self, peer: &Rc<Peer>, input: Input) {
        if let Some(request) = self.screen(peer, input) {
            // It fails only once the server has ended.
            let _ = self.shared.from_extensions.send((peer.clone(), request)).await;
        }
    }

    /// For the one server of the process.
    pub fn take_extension_commands(&self) -> Option<mpsc::Receiver<FromExtension>> {
        self.shared.for_server.take()
    }

    /// Says it on stderr, once, however many sessions meet it.
    pub fn warn(&self, warning: &str) {
        if self.shared.warned.borrow_mut().insert(text::fingerprint(&[warning])) {
            match &mut *self.shared.held.borrow_mut() {
                Some(held) => held.push(warning.to_owned()),
                None => tracing::warn!("{}", text::printable(warning)),
            }
        }
    }

    pub fn hold_warnings(&self) {
        self.shared.held.replace(Some(Vec::new()));
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.shared.held.take().unwrap_or_default()
    }

    /// Waits while the reader is behind.
    pub async fn pace(&self) {
        if self.sink.is_full() {
            self.sink.drained().await;
        }
    }

    /// The limit that forbids another request, if one does.
    pub fn limit_reached(&self) -> Option<String> {
        let (Limits { turns, tokens, cost }, spent) = (self.options.limits, self.shared.spent.borrow());
        let turns = turns
            .filter(|limit| self.shared.turns.get() >= *limit)
            .map(|limit| format!("--max-turns {limit}"));
        let tokens = || {
            tokens
                .filter(|limit| spent.total_tokens >= *limit)
                .map(|limit| format!("--max-tokens {limit}"))
        };
        let cost = || {
            cost.filter(|limit| spent.cost.total >= *limit)
                .map(|limit| format!("--max-cost {limit}"))
        };
        turns
            .or_else(tokens)
            .or_else(cost)
            .map(|flag| format!("The limit {flag} was reached"))
    }
}
