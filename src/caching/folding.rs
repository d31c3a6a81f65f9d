//! Decides whether to fold the tool output of earlier prompts, as a new one arrives.
//!
//! Output that stays is paid for with every request. A fold costs the cache from its first output on, and whatever the
//! model then fetches again.

use std::collections::HashSet;
use std::time::Duration;

use serde::Deserialize;

use crate::agent::{Agent, Output, outputs, time_since};
use crate::protocol::call_headline;
use crate::providers::{CachePrices, Request, Retention};
use crate::session::entry::{Kind, Stamped};
use crate::session::{Context, Session};
use crate::tools::{Builtin, RECALL};

/// While the cache is warm, less output than this stays. In a small window the limit is a fifth of it.
const MIN_FOLDABLE_TOKENS: u64 = 32_000;
/// Even with a cold cache, less than this is not worth a fold.
const NEGLIGIBLE_TOKENS: u64 = 1000;
/// The saving of a fold goes on beyond the next prompt, so it is counted over at least so many requests.
const MIN_REQUESTS_AHEAD: usize = 16;
/// The miss factor of a model that lists no prices for its cache.
const USUAL_MISS_FACTOR: f64 = 12.5;
/// Fetching an output again takes a request of its own. That is counted as so many hits on each of its tokens.
const FETCH_OVERHEAD: f64 = 1.0;
/// For a model that does not say how long its cache lives.
const ASSUMED_LIFETIME: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, PartialEq)]
pub enum NextWork {
    Prompt,
    /// A task is long and stands by itself, so it has less use for earlier output than a prompt may have.
    Task,
}

pub fn fold_if_due(agent: &Agent, next: NextWork) {
    let Some(whole) = FoldEstimate::of(agent, next) else {
        return;
    };
    if whole.pays_when_warm() || (whole.pays_when_cold() && is_cold(agent)) {
        agent.fold_large_output(0..usize::MAX);
    } else if whole.fetched_again > 0 {
        fold_after_views_if_due(agent, whole.min_foldable / 4);
    }
}

/// For a model that keeps returning to its files: they stay, and the output of the commands after them goes.
fn fold_after_views_if_due(agent: &Agent, min_foldable: u64) {
    let Some(from) = agent.end_of_views() else { return };
    if FoldEstimate::from_place(agent, from, min_foldable).is_some_and(|partial| partial.pays_when_warm()) {
        agent.fold_large_output(from..usize::MAX);
    }
}

/// What a fold would save and cost. Sizes are in tokens.
#[derive(Clone, Copy)]
pub(super) struct FoldEstimate {
    /// What the fold takes out of the context.
    foldable: u64,
    /// How much of that the model has fetched again since the last fold. It is expected to do the same after the next.
    fetched_again: u64,
    /// What stays after the first output, and has to be cached anew.
    rewritten: u64,
    /// The requests over which the saving is counted: as many as there have been since the last fold.
    requests_ahead: usize,
    /// From this much output on, a fold is considered although the cache is warm.
    min_foldable: u64,
    /// The price of a miss as a multiple of that of a hit.
    miss_factor: f64,
}

impl FoldEstimate {
    /// `None` if there is next to nothing to fold.
    pub fn of(agent: &Agent, next: NextWork) -> Option<Self> {
        let window = agent.selector.current().model?.context_window;
        let min_foldable = MIN_FOLDABLE_TOKENS.min(window / 5);
        match next {
            NextWork::Prompt => Self::from_place(agent, 0, min_foldable),
            NextWork::Task => Self::from_place(agent, 0, min_foldable / 4),
        }
    }

    /// For a fold of the outputs from the place `from` on.
    fn from_place(agent: &Agent, from: usize, min_foldable: u64) -> Option<Self> {
        let session = agent.session();
        let context = session.context();
        let mut candidates: Vec<_> = agent.foldable(context.items()).collect();
        candidates.retain(|output| output.place >= from);
        let foldable = candidates.iter().map(Output::saving).sum();
        if foldable < NEGLIGIBLE_TOKENS {
            return None;
        }
        let model = agent.selector.current().model?;
        let tokens = agent.tokens_up_to(session.leaf());
        let stable = agent.tokens_up_to(agent.last_kept_by_fold(from));
        let since_fold = &context.items()[context.rewritten()..];
        let replies = since_fold.iter().filter(|item| item.message.as_assistant().is_some());
        let prices = CachePrices::of(&model, tokens, Retention::in_force(&agent.host.env, &model));
        Some(Self {
            foldable,
            fetched_again: fetched_again(context, &candidates),
            rewritten: tokens.saturating_sub(stable + foldable),
            requests_ahead: replies.count().max(MIN_REQUESTS_AHEAD),
            min_foldable,
            miss_factor: prices.map_or(USUAL_MISS_FACTOR, |prices| prices.miss / prices.hit),
        })
    }

    /// The output that nobody is expected to need again.
    pub fn unneeded(&self) -> u64 {
        self.foldable - self.fetched_again
    }

    // Below, the unit of cost is the price of one token from the cache.

    pub fn pays_when_warm(&self) -> bool {
        let saving = self.unneeded() as f64 * self.requests_ahead as f64;
        let fetching = self.fetched_again as f64 * (self.miss_factor + FETCH_OVERHEAD);
        let rewriting = self.rewritten as f64 * (self.miss_factor - 1.0);
        self.foldable >= self.min_foldable && saving > fetching + rewriting
    }

    /// Everything has to be cached anew then, whether it stays or is fetched again.
    pub fn pays_when_cold(&self) -> bool {
        let saving = self.unneeded() as f64 * (self.miss_factor + self.requests_ahead as f64);
        saving > self.fetched_again as f64 * FETCH_OVERHEAD
    }
}

/// The tokens among `candidates` that show once more what has been folded.
fn fetched_again(context: &Context, candidates: &[Output]) -> u64 {
    let mut folded = HashSet::new();
    for output in outputs(context.items()) {
        if output.item.folded_tokens.is_some() {
            folded.extend(thing_shown(&output));
        }
    }
    let mut tokens = 0;
    for output in candidates {
        let is_repeat = thing_shown(output).is_some_and(|thing| folded.remove(&thing));
        let is_recall = Builtin::entry_read_by(output.call).is_some() || output.call.name == RECALL;
        if is_repeat || is_recall {
            tokens += output.saving();
        }
    }
    tokens
}

/// Names what a view shows.
fn thing_shown(output: &Output) -> Option<String> {
    if !output.is_view() {
        return None;
    }
    let arguments = &output.call.arguments;
    let offset = arguments.get("offset").and_then(|offset| offset.as_u64());
    Some(format!("{}:{}", call_headline(None, arguments), offset.unwrap_or(1)))
}

/// Whether the next request would find the history gone from the cache. The log tells, so a restart changes nothing.
fn is_cold(agent: &Agent) -> bool {
    let Ok(next) = agent.prepare() else { return false };
    let session = agent.session();
    let lifetime = next.cache.retention.lifetime(&next.model).unwrap_or(ASSUMED_LIFETIME);
    let has_expired = idle_time(&session).is_some_and(|idle| idle >= lifetime);
    has_expired || has_new_prefix(&session, &next)
}

/// The time since the model was last asked anything on this branch.
fn idle_time(session: &Session) -> Option<Duration> {
    #[derive(Deserialize)]
    struct NoFields {}

    let follows_request = |entry: &_| {
        matches!(
            session.kind(*entry),
            Kind::Assistant | Kind::Usage | Kind::BranchSummary
        )
    };
    let latest = session.ancestors(session.leaf()).find(follows_request)?;
    let written_ms = session.read::<Stamped<NoFields>>(latest)?.unix_ms();
    Some(time_since(written_ms))
}

/// Whether the model, the system prompt or the first list of tools differs from that of the latest reply.
fn has_new_prefix(session: &Session, next: &Request) -> bool {
    let mut items = session.context().items().iter().rev();
    let Some(reply) = items.find_map(|item| item.message.as_assistant().filter(|reply| reply.usage.prompt() > 0))
    else {
        return false;
    };
    let has_other_start = next.tool_changes.is_empty() && reply.prefix_hash.as_ref() != Some(&next.prefix_hash);
    reply.model != next.model.id || has_other_start
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fold_has_to_pay_for_what_is_fetched_again_and_what_is_rewritten() {
        // The output, what of it was fetched again, what is rewritten, the requests ahead; then warm and cold.
        for (foldable, fetched_again, rewritten, requests_ahead, when_warm, when_cold) in [
            (40_000, 0, 2000, 8, true, true),
            (20_000, 0, 2000, 8, false, true),
            (40_000, 0, 60_000, 8, false, true),
            (40_000, 0, 60_000, 40, true, true),
            (40_000, 30_000, 2000, 8, false, true),
            (40_000, 40_000, 2000, 80, false, false),
            (120_000, 40_000, 2000, 8, true, true),
        ] {
            let estimate = FoldEstimate {
                foldable,
                fetched_again,
                rewritten,
                requests_ahead,
                min_foldable: MIN_FOLDABLE_TOKENS,
                miss_factor: USUAL_MISS_FACTOR,
            };
            let case = format!("{foldable} {fetched_again} {rewritten} {requests_ahead}");
            assert_eq!(estimate.pays_when_warm(), when_warm, "{case}");
            assert_eq!(estimate.pays_when_cold(), when_cold, "{case}");
        }
    }
}
