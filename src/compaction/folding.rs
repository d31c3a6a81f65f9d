//! Folds old tool output in the middle of a run, where that makes a summary unnecessary or the context is very large.

use super::Compactor;
use super::budget::Budget;
use crate::session::Item;

/// From this size of the context on, output is folded even though the window has room.
const VERY_LARGE_TOKENS: u64 = 256_000;

impl Compactor {
    /// Folds if the context is very large, and shrinks by a quarter that way.
    pub(super) fn fold_if_very_large(&self) {
        let tokens = self.agent.context_tokens();
        if tokens >= VERY_LARGE_TOKENS
            && let Ok(budget) = self.budget()
        {
            self.fold_down_to(well_below(tokens), &budget);
        }
    }

    /// Folds if that leaves the context well below the threshold. Returns whether it did.
    ///
    /// Otherwise nothing is folded, so that the summary is made from the whole output, which the provider has cached.
    pub(super) fn fold_in_place_of_summary(&self, budget: &Budget) -> bool {
        self.fold_down_to(well_below(budget.threshold), budget)
    }

    /// Folds if a request that was refused as too long may fit afterwards. Returns whether it did.
    pub(super) fn fold_after_refusal(&self) -> bool {
        let Ok(budget) = self.budget() else { return false };
        // The provider's real limit may be far below the window that the model declares.
        let too_large = self.agent.context_tokens().min(budget.threshold);
        let has_folded = self.fold_down_to(well_below(too_large), &budget);
        if has_folded {
            self.warn("The request was too long, so rang has folded old tool output and sends it again".into());
        }
        has_folded
    }

    /// Whether a fold is likely to be enough by the time that compaction is due.
    pub(super) fn expects_fold_to_suffice(&self, budget: &Budget) -> bool {
        let saving = self.saving_among_first(usize::MAX);
        let rest = self.agent.context_tokens().saturating_sub(saving);
        saving > 0 && rest + budget.keep <= well_below(budget.threshold)
    }

    /// Folds all but the newest output, if that leaves at most `limit` tokens. Returns whether it did.
    fn fold_down_to(&self, limit: u64, budget: &Budget) -> bool {
        let count = start_of_newest(self.agent.session().context().items(), budget.keep);
        let saving = self.saving_among_first(count);
        if saving == 0 || self.agent.context_tokens().saturating_sub(saving) > limit {
            return false;
        }
        self.agent.fold_large_output(0..count);
        self.drop_speculation();
        true
    }

    /// What a fold of the first `count` items of the context would save.
    fn saving_among_first(&self, count: usize) -> u64 {
        let session = self.agent.session();
        let foldable = self.agent.foldable(session.context().items());
        let early = foldable.take_while(|output| output.place < count);
        early.map(|output| output.saving()).sum()
    }
}

/// A fold that saved less would soon be followed by the next, and each one costs the cache.
fn well_below(tokens: u64) -> u64 {
    tokens / 4 * 3
}

/// Where the items start that stay whole: as many as fit in `keep` tokens, and all that the model has not seen yet.
fn start_of_newest(items: &[Item], keep: u64) -> usize {
    let is_reply = |item: &Item| item.is_reply() && item.is_sent();
    let latest_reply = items.iter().rposition(is_reply).unwrap_or(0);
    let mut tokens = 0;
    for (place, item) in items.iter().enumerate().rev() {
        tokens += item.tokens;
        if tokens > keep {
            return latest_reply.min(place + 1);
        }
    }
    0
}
