//! What the sessions of one process share.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

use futures_util::future::LocalBoxFuture;

use super::Peer;
use crate::config::switches::Saved;
use crate::config::{Environment, Findings, Limits, Options};
use crate::protocol::{Record, Request, Usage, text};
use crate::providers::Http;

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
    pub sink: Rc<dyn Sink>,
    /// Whoever started the process.
    pub client: Rc<Peer>,
    pub(super) http: Http,
    pub(super) saved_switches: Saved,
    /// Requests that were answered or are under way.
    pub(super) turns: Cell<u64>,
    pub(super) spent: RefCell<Usage>,
    warned: RefCell<HashSet<u64>>,
    /// Warnings that wait for a report instead of going to stderr.
    held: RefCell<Option<Vec<String>>>,
}

impl Host {
    pub fn new(env: Environment, options: Options, sink: Rc<dyn Sink>) -> Rc<Self> {
        let mut findings = Findings::default();
        let saved_switches = Saved::load(&env, &mut findings);
        let (http, turns, spent, warned, held) = Default::default();
        let host = Self {
            env,
            options,
            client: Rc::new(Peer::new(sink.clone())),
            sink,
            http,
            saved_switches,
            turns,
            spent,
            warned,
            held,
        };
        findings.warnings.iter().for_each(|warning| host.warn(warning));
        Rc::new(host)
    }

    /// Says it on stderr, once, however many sessions meet it.
    pub fn warn(&self, warning: &str) {
        if self.warned.borrow_mut().insert(text::fingerprint(&[warning])) {
            match &mut *self.held.borrow_mut() {
                Some(held) => held.push(warning.to_owned()),
                None => tracing::warn!("{}", text::printable(warning)),
            }
        }
    }

    pub fn hold_warnings(&self) {
        self.held.replace(Some(Vec::new()));
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.held.take().unwrap_or_default()
    }

    /// Waits while the client is behind.
    pub async fn pace(&self) {
        if self.sink.is_full() {
            self.sink.drained().await;
        }
    }

    /// The limit that forbids another request, if one does.
    pub fn limit_reached(&self) -> Option<String> {
        let (Limits { turns, tokens, cost }, spent) = (self.options.limits, self.spent.borrow());
        let turns = turns.filter(|limit| self.turns.get() >= *limit).map(|limit| format!("--max-turns {limit}"));
        let tokens =
            || tokens.filter(|limit| spent.total_tokens >= *limit).map(|limit| format!("--max-tokens {limit}"));
        let cost = || cost.filter(|limit| spent.cost.total >= *limit).map(|limit| format!("--max-cost {limit}"));
        turns.or_else(tokens).or_else(cost).map(|flag| format!("The limit {flag} was reached"))
    }
}
