//! What the provider's cache is believed to hold of this conversation, and which entries the next request asks for.
//!
//! A fold rewrites the history from its first output on. The part before that is *stable*. It has a cache entry of its
//! own, which lives long if that pays.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::Notify;

use super::Agent;
use crate::protocol::{Block, Model, now_ms};
use crate::providers::{self, CachePlan, CachePrices, Request, Retention};
use crate::session::{EntryRef, Item};

/// Without long retention, a long pause costs about so many renewals.
const RENEWALS_PER_LONG_PAUSE: f64 = 3.0;

#[derive(Default)]
pub struct CacheState {
    /// The share of the user's pauses that a long-lived entry would have outlasted, and a short-lived one not.
    pub long_pause_share: Cell<f64>,
    /// Hears of every request that can be renewed.
    pub requested: Notify,
    renewable: RefCell<Option<Renewable>>,
    /// The entry for the end of the latest request.
    newest: Cell<Option<CacheEntry>>,
    /// The latest entry that was written with long retention.
    long_lived: Cell<Option<CacheEntry>>,
    /// Where the history has begun to differ from the latest request.
    return_point: Cell<Option<EntryRef>>,
}

/// The latest request to a model that says how long its cache lives.
#[derive(Clone)]
pub struct Renewable {
    pub request: Rc<Request>,
    pub sent_ms: i64,
    /// When it was sent or last renewed.
    pub used_ms: i64,
}

/// An entry of the provider's cache. It holds the conversation up to and including an entry of the session.
#[derive(Clone, Copy)]
struct CacheEntry {
    up_to: EntryRef,
    used_ms: i64,
}

impl CacheState {
    pub fn renewable(&self) -> Option<Renewable> {
        self.renewable.borrow().clone()
    }

    /// Whether `request` is still the one to renew.
    pub fn is_latest(&self, request: &Rc<Request>) -> bool {
        self.renewable()
            .is_some_and(|latest| Rc::ptr_eq(&latest.request, request))
    }

    /// Nothing is renewed until the next request.
    pub fn let_expire(&self) {
        self.renewable.take();
    }

    pub fn note_renewal(&self, renewed: Renewable) {
        for cell in [&self.newest, &self.long_lived] {
            if let Some(mut entry) = cell.get() {
                entry.used_ms = renewed.used_ms;
                cell.set(Some(entry));
            }
        }
        self.renewable.replace(Some(renewed));
    }

    /// The next request shares the history with the latest one only up to `entry`.
    pub(super) fn return_to(&self, entry: Option<EntryRef>) {
        self.return_point.set(earlier(entry, self.return_point.get()));
    }
}

impl Agent {
    /// Call this once a task has returned. The next request still has to find the entry of the point that it returned to.
    pub fn release_pins(&self) {
        let pins = self.pins.take().into_iter().flatten();
        let kept = pins.filter(|pin| self.session().is_on_branch(Some(*pin))).max();
        self.cache.return_to(kept);
    }

    /// The last entry of the context that the next fold will leave as it is. `None` if it would change nothing.
    pub fn end_of_stable_part(&self) -> Option<EntryRef> {
        self.last_kept_by_fold(0)
    }

    /// The same for a fold of the outputs from the place `from` on.
    pub fn last_kept_by_fold(&self, from: usize) -> Option<EntryRef> {
        let session = self.session();
        let context = session.context();
        let items = context.items();
        let first_folded = self.foldable(items).find(|output| output.place >= from);
        let mut first_changed = first_folded.map(|output| output.reply_place);
        let model = self.selector.current().model?;
        // A fold takes all bound thinking with it.
        if providers::binds_thinking_to_prefix(&model) && self.project().config.settings.compaction.fold_tool_output {
            let first_thinking = (context.rewritten()..items.len()).find(|place| has_thinking(&items[*place]));
            first_changed = earlier(first_changed, first_thinking);
        }
        items[..first_changed?].iter().rev().find_map(|item| item.entry)
    }

    /// Only a session that has been folded before has shown which files it needs again, and is folded in part.
    fn last_kept_by_partial_fold(&self) -> Option<EntryRef> {
        if self.session().context().rewritten() == 0 {
            return None;
        }
        self.last_kept_by_fold(self.end_of_views()?)
    }

    /// The size of the start of the next request, up to and including `entry`.
    pub fn tokens_up_to(&self, entry: Option<EntryRef>) -> u64 {
        let mut tokens = self.prefix().tokens;
        for item in self.session().context().items() {
            if item.entry <= entry {
                tokens += item.tokens;
            }
        }
        tokens
    }

    /// The end of the part that the provider has cached with long retention, while the rest has short retention.
    pub fn end_of_long_lived_part(&self, model: &Model) -> Option<EntryRef> {
        self.if_alive(self.cache.long_lived.get(), model, Retention::Long)
    }

    /// The end of a cache entry, unless it has expired or belongs to another branch.
    fn if_alive(&self, entry: Option<CacheEntry>, model: &Model, retention: Retention) -> Option<EntryRef> {
        let entry = entry?;
        let is_alive = time_since(entry.used_ms) < retention.lifetime(model)?;
        (is_alive && self.session().is_on_branch(Some(entry.up_to))).then_some(entry.up_to)
    }

    /// The plan for a request of the items `shown`.
    pub(super) fn plan_cache(&self, model: &Model, shown: &[Item]) -> CachePlan {
        let turn_of = |entry: Option<EntryRef>| last_turn_up_to(shown, entry?);
        let pins = self.pins.get();
        let stable = self.end_of_stable_part();
        let long_lived = self.end_of_long_lived_part(model);
        let has_newest = self
            .if_alive(self.cache.newest.get(), model, Retention::Short)
            .is_some();
        // After a long pause, only a marker at the long-lived entry finds anything.
        let only_survivor = long_lived.filter(|_| !has_newest);
        let hints = [
            only_survivor,
            self.cache.return_point.get(),
            stable,
            self.last_kept_by_partial_fold(),
        ];

        let mut plan = CachePlan {
            pins: pins.into_iter().filter_map(turn_of).collect(),
            hints: hints.into_iter().filter_map(turn_of).collect(),
            retention: Retention::in_force(&self.host.env, model),
            long_up_to: None,
        };
        // Long retention is wasted on what a task's return or a fold will replace.
        let last_kept = pins[0].or(stable).or(shown.last().and_then(|item| item.entry));
        let is_long_already = long_lived.is_some() && turn_of(last_kept) == turn_of(long_lived);
        if is_long_already || self.long_retention_pays(model, last_kept) {
            plan.long_up_to = turn_of(last_kept);
        }
        plan
    }

    /// Only what a request adds to the cache is charged for long retention, and the entry then covers all before it too.
    fn long_retention_pays(&self, model: &Model, up_to: Option<EntryRef>) -> bool {
        let share = self.cache.long_pause_share.get();
        if share == 0.0 || Retention::chosen(&self.host.env).is_some() || !providers::can_mix_retention(model) {
            return false;
        }
        let tokens = self.tokens_up_to(up_to);
        let Some(prices) = CachePrices::of(model, tokens, Retention::Short) else {
            return false;
        };
        let cached = self.end_of_cached_part(model);
        // An entry that exists keeps the retention that it was written with.
        if cached >= up_to {
            return false;
        }
        let new_tokens = tokens - cached.map_or(0, |entry| self.tokens_up_to(Some(entry)));
        let cost_of_pause = (RENEWALS_PER_LONG_PAUSE * prices.hit).min(prices.saved_by_hit());
        let expected_saving = share * cost_of_pause * tokens as f64;
        let surcharge = prices.long_surcharge * new_tokens as f64;
        expected_saving > surcharge
    }

    /// The last entry that the next request will find in the cache.
    fn end_of_cached_part(&self, model: &Model) -> Option<EntryRef> {
        let mut newest = self.cache.newest.get();
        if let Some(entry) = &mut newest
            && let Some(point) = self.cache.return_point.get()
        {
            entry.up_to = point;
        }
        let short_lived = self.if_alive(newest, model, Retention::Short);
        short_lived.or(self.end_of_long_lived_part(model))
    }

    /// Call this as a request of the conversation goes out.
    pub(super) fn note_request(&self, request: &Rc<Request>) {
        let cache = &self.cache;
        cache.return_point.take();
        if request.model.prompt_cache.is_none() {
            cache.let_expire();
            return;
        }
        let used_ms = now_ms();
        let session = self.session();
        let entry_up_to = |turn: usize| {
            let mut sent = session.context().items().iter().filter(|item| item.is_sent());
            let up_to = sent.nth(turn)?.entry?;
            Some(CacheEntry { up_to, used_ms })
        };
        cache.newest.set(request.lasting.checked_sub(1).and_then(entry_up_to));
        if let Some(turn) = request.cache.long_up_to {
            cache.long_lived.set(entry_up_to(turn));
        }
        cache.renewable.replace(Some(Renewable {
            request: request.clone(),
            sent_ms: used_ms,
            used_ms,
        }));
        cache.requested.notify_one();
    }
}

/// By the wall clock, which unlike a timer's goes on while the machine sleeps.
pub fn time_since(unix_ms: i64) -> Duration {
    Duration::from_millis((now_ms() - unix_ms).try_into().unwrap_or(0))
}

/// The earlier of two points, or the only one.
fn earlier<T: Ord>(first: Option<T>, second: Option<T>) -> Option<T> {
    match (first, second) {
        (Some(first), Some(second)) => Some(first.min(second)),
        (first, second) => first.or(second),
    }
}

fn has_thinking(item: &Item) -> bool {
    let mut blocks = item.message.content().iter();
    item.is_sent() && blocks.any(|block| matches!(block, Block::Thinking { .. }))
}

/// The place, among the items that are sent, of the last one that is no later than `entry`.
pub fn last_turn_up_to(items: &[Item], entry: EntryRef) -> Option<usize> {
    let mut found = None;
    for (place, item) in items.iter().filter(|item| item.is_sent()).enumerate() {
        if item.entry.is_some_and(|own| own <= entry) {
            found = Some(place);
        }
    }
    found
}
