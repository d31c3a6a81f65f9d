//! Renews the provider's cache shortly before it expires, by repeating the latest request for one token of output.
//!
//! It runs beside the session, and nothing ever waits for it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::folding::{FoldEstimate, NextWork};
use super::pauses::{Pauses, RenewalTerms};
use crate::agent::{Agent, Renewable, last_turn_up_to, time_since};
use crate::config::CacheWarming;
use crate::protocol::now_ms;
use crate::providers::{CachePrices, Request, Retention};
use crate::session::entry::SpentUsage;

/// pi's name for this kind of `usage` entry.
const USAGE_KIND: &str = "cache_warm";
/// How long after a request renewals go on, while a run is held up and between runs.
const RUN_LIMIT: Duration = Duration::from_secs(60 * 60);
const IDLE_LIMIT: Duration = Duration::from_secs(30 * 60);
/// A renewal goes out at least this long before the entry expires.
const MIN_MARGIN: Duration = Duration::from_secs(10);
/// However short an entry's life, renewals are no closer than this.
const MIN_INTERVAL: Duration = Duration::from_millis(500);

pub struct Warmer {
    shared: Rc<Shared>,
    /// Started with the first run on a model that can be warmed.
    task: RefCell<Option<Task>>,
}

struct Task {
    handle: JoinHandle<()>,
    cancel: CancellationToken,
}

/// The state that the warmer shares with its task.
struct Shared {
    agent: Rc<Agent>,
    activity: Cell<Activity>,
    pauses: RefCell<Pauses>,
}

#[derive(Clone, Copy)]
enum Activity {
    Running,
    /// Between runs, since this time.
    Waiting {
        since_ms: i64,
    },
    /// No run has been, or none is to come.
    Over,
}

impl Warmer {
    pub fn new(agent: Rc<Agent>) -> Self {
        let shared = Shared {
            agent,
            activity: Cell::new(Activity::Over),
            pauses: RefCell::default(),
        };
        Self {
            shared: Rc::new(shared),
            task: RefCell::default(),
        }
    }

    pub fn begin_run(&self) {
        if let Activity::Waiting { since_ms } = self.shared.activity.replace(Activity::Running) {
            self.shared.note_pause(time_since(since_ms));
        }
    }

    /// Call this before each request.
    pub fn start_if_needed(&self) {
        let model = self.shared.agent.selector.current().model;
        if self.task.borrow().is_some() || model.is_none_or(|model| model.prompt_cache.is_none()) {
            return;
        }
        let cancel = CancellationToken::new();
        let handle = tokio::task::spawn_local(self.shared.clone().keep_warm(cancel.clone()));
        self.task.replace(Some(Task { handle, cancel }));
    }

    pub fn end_run(&self, more_may_come: bool) {
        let latest = self.shared.agent.cache.renewable();
        let since_ms = latest.map_or_else(now_ms, |latest| latest.sent_ms);
        let activity = if more_may_come {
            Activity::Waiting { since_ms }
        } else {
            Activity::Over
        };
        self.shared.activity.set(activity);
    }

    /// Hangs up on a renewal that is under way, and waits until the task has let go of the session.
    pub async fn close(&self) {
        if let Some(task) = self.task.take() {
            task.cancel.cancel();
            // A task that panicked has been reported already.
            let _ = task.handle.await;
        }
    }
}

impl Drop for Warmer {
    fn drop(&mut self) {
        if let Some(task) = self.task.get_mut() {
            task.cancel.cancel();
        }
    }
}

impl Shared {
    fn mode(&self) -> CacheWarming {
        self.agent.project().config.settings.cache_warming
    }

    /// Also tells the agent how often long retention would have helped.
    fn note_pause(&self, pause: Duration) {
        let mut pauses = self.pauses.borrow_mut();
        pauses.add(pause);
        let mut share = 0.0;
        if self.mode() == CacheWarming::Idle
            && let Some(model) = self.agent.selector.current().model
            && let Some(short) = Retention::Short.lifetime(&model)
            && let Some(long) = Retention::Long.lifetime(&model)
        {
            share = pauses.share_between(short, long).max(0.0);
        }
        self.agent.cache.long_pause_share.set(share);
    }

    async fn keep_warm(self: Rc<Self>, cancel: CancellationToken) {
        let cache = &self.agent.cache;
        loop {
            tokio::select! {
                biased;
                () = cancel.cancelled() => return,
                () = cache.requested.notified() => {}
                latest = self.until_due() => {
                    let renewed = self.renew(&latest, &cancel).await;
                    // A real request may have gone out meanwhile.
                    if cache.is_latest(&latest.request) {
                        match renewed {
                            Some(renewed) => cache.note_renewal(renewed),
                            None => cache.let_expire(),
                        }
                    }
                }
            }
        }
    }

    /// Never ends if there is nothing to renew.
    async fn until_due(&self) -> Renewable {
        let cache = &self.agent.cache;
        if let Some(latest) = cache.renewable()
            && let Some(lifetime) = lifetime_of(&latest.request)
        {
            tokio::time::sleep(interval(lifetime).saturating_sub(time_since(latest.used_ms))).await;
            if cache.is_latest(&latest.request) {
                return latest;
            }
        }
        std::future::pending().await
    }

    /// `None` if the entry is left to expire.
    async fn renew(&self, latest: &Renewable, cancel: &CancellationToken) -> Option<Renewable> {
        let request = self.worthwhile_renewal(latest)?;
        let used_ms = now_ms();
        let usage = tokio::time::timeout(lifetime_of(&request)?, self.agent.renew(&request, cancel));
        let usage = usage.await.ok().filter(|usage| usage.total_tokens > 0)?;
        let entry = self.agent.session_mut().append(&SpentUsage {
            kind: USAGE_KIND.into(),
            provider: request.model.provider.clone(),
            model: request.model.id.clone(),
            usage,
        });
        self.agent.log.announce_entry(entry);
        // A provider that had nothing cached would charge the full price every time.
        (usage.cache_read > 0).then(|| Renewable {
            request: Rc::new(request),
            sent_ms: latest.sent_ms,
            used_ms,
        })
    }

    /// The request that renews `latest`. `None` if that is impossible, forbidden or not worth its price.
    fn worthwhile_renewal(&self, latest: &Renewable) -> Option<Request> {
        let request = &latest.request;
        let prices = CachePrices::of(&request.model, request.tokens, request.cache.retention)?;
        // A timer is late after the machine has slept. The request would then write the cache anew.
        let is_too_late = time_since(latest.used_ms) >= deadline(lifetime_of(request)?);
        if is_too_late || !request.can_be_repeated_cheaply() || self.agent.host.spending().limit_reached().is_some() {
            return None;
        }
        let valid_turns = request.turns_shared_with(&self.agent.prepare().ok()?);
        let elapsed = time_since(latest.sent_ms);
        match self.activity.get() {
            Activity::Running if self.mode() >= CacheWarming::Streaming && elapsed <= RUN_LIMIT => {
                Some(request.renewal(longest_cached_start(request, valid_turns)?))
            }
            Activity::Waiting { .. } if self.mode() == CacheWarming::Idle => {
                self.renewal_between_runs(request, valid_turns, elapsed, prices)
            }
            _ => None,
        }
    }

    /// Only what the next prompt will not fold is worth keeping warm. `valid_turns` is how many of the request's first
    /// turns are still as the history has them.
    fn renewal_between_runs(
        &self,
        request: &Request,
        mut valid_turns: usize,
        elapsed: Duration,
        prices: CachePrices,
    ) -> Option<Request> {
        let agent = &self.agent;
        let mut folded_when_cold = 0;
        match FoldEstimate::of(agent, NextWork::Prompt) {
            Some(estimate) if estimate.pays_when_warm() => {
                let last_stable = last_turn_up_to(agent.session().context().items(), agent.end_of_stable_part()?)?;
                valid_turns = valid_turns.min(last_stable + 1);
            }
            Some(estimate) if estimate.pays_when_cold() => folded_when_cold = estimate.unneeded(),
            _ => {}
        }
        let count = longest_cached_start(request, valid_turns)?;
        let in_turns: u64 = request.turns[..count].iter().map(|turn| turn.message.tokens()).sum();
        let tokens = agent.prefix().tokens + in_turns;
        let long_lived = agent.end_of_long_lived_part(&request.model);
        let outlasting = long_lived.map_or(0, |entry| agent.tokens_up_to(Some(entry)));
        // Letting the entry expire loses neither what lives longer anyway, nor what would then be folded.
        let at_risk = tokens.saturating_sub(outlasting + folded_when_cold);

        let lifetime = lifetime_of(request)?;
        let terms = RenewalTerms {
            lifetime,
            interval: interval(lifetime),
            limit: IDLE_LIMIT,
            cost: tokens as f64 * prices.hit,
            saving: at_risk as f64 * prices.saved_by_hit(),
        };
        let is_worthwhile = self.pauses.borrow().is_renewal_worthwhile(elapsed, &terms);
        is_worthwhile.then(|| request.renewal(count))
    }
}

/// The most turns, up to `limit`, for which `request` has left an entry in the cache.
fn longest_cached_start(request: &Request, limit: usize) -> Option<usize> {
    let marked = request.cache.pins.iter().chain(&request.cache.hints);
    let mut counts: Vec<_> = marked.map(|place| place + 1).collect();
    counts.push(request.lasting);
    counts.retain(|count| (1..=limit).contains(count) && !parts_call_from_result(request, *count));
    counts.into_iter().max()
}

fn parts_call_from_result(request: &Request, count: usize) -> bool {
    let first_left_out = request.turns.get(count);
    first_left_out.is_some_and(|turn| turn.message.as_tool_result().is_some())
}

fn lifetime_of(request: &Request) -> Option<Duration> {
    request.cache.retention.lifetime(&request.model)
}

/// The time from one use of an entry to its renewal.
fn interval(lifetime: Duration) -> Duration {
    let margin = if lifetime > MIN_MARGIN {
        MIN_MARGIN.max(lifetime / 10)
    } else {
        lifetime / 2
    };
    (lifetime - margin).max(MIN_INTERVAL)
}

/// The time from one use of an entry after which a renewal may not arrive before it expires.
fn deadline(lifetime: Duration) -> Duration {
    let margin = lifetime.saturating_sub(interval(lifetime));
    lifetime - margin / 4
}
