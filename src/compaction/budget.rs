//! When to compact, and where to cut. No I/O.

use crate::config::CompactionSettings;
use crate::protocol::{Message, Model};
use crate::session::Item;

const DEFAULT_RESERVE: u64 = 16_384;
const DEFAULT_KEEP: u64 = 20_000;
/// What the sections add to a history that has little to say.
const SHORT_SUMMARY: u64 = 1024;

/// Sizes in tokens.
#[derive(Debug, Clone, Copy)]
pub(super) struct Budget {
    pub window: u64,
    /// The window less the reserve.
    pub ceiling: u64,
    pub threshold: u64,
    pub speculation_point: u64,
    pub speculates: bool,
    /// Room to leave for the summary itself.
    pub output: u64,
    keep: u64,
}

impl Budget {
    /// `last_yield` is the share of the context that the previous compaction saved.
    pub fn new(model: &Model, settings: &CompactionSettings, last_yield: Option<f64>) -> Self {
        let window = model.context_window;
        let own = settings
            .model_overrides
            .get(&model.to_string())
            .copied()
            .unwrap_or_default();
        let tier = 45
            + 5 * [16_000, 32_000, 64_000, 128_000]
                .iter()
                .filter(|limit| window > **limit)
                .count() as u64;
        let percent = match last_yield {
            Some(share) if share > 0.5 => tier + 5,
            Some(share) if share < 0.1 => tier - 5,
            _ => tier,
        };
        // The defaults are made for large windows, and would leave a small one no room at all.
        let reserve = own
            .reserve_tokens
            .or(settings.reserve_tokens)
            .unwrap_or(DEFAULT_RESERVE.min(window / 4));
        let ceiling = window.saturating_sub(reserve);
        let threshold = (window * percent / 100).min(ceiling);
        let keep = own
            .keep_recent_tokens
            .or(settings.keep_recent_tokens)
            .unwrap_or(DEFAULT_KEEP.min(threshold / 3));
        Self {
            window,
            ceiling,
            threshold,
            speculation_point: (threshold as f64 * settings.speculative_fraction.clamp(0.0, 1.0)) as u64,
            speculates: settings.speculative_enabled,
            output: model.max_tokens.min(window / 8).min(8192),
            keep: keep.min((window * (95 - tier) / 100).max(1024)),
        }
    }

    /// How many items to replace, if any. A call and its result are never parted.
    ///
    /// When compaction `is_due`, a history that is shorter than what should be kept is cut at its last message.
    pub fn cut(&self, items: &[Item], prefix_tokens: u64, is_due: bool) -> Option<usize> {
        let is_summary = |item: &Item| matches!(*item.message, Message::CompactionSummary(_));
        let first = items
            .iter()
            .position(|item| item.message.is_sent() && !is_summary(item))?;
        let is_legal =
            |place: &usize| items[*place].message.is_sent() && items[*place].message.as_tool_result().is_none();
        let mut recent = 0;
        let wanted = items.iter().rposition(|item| {
            recent += item.tokens;
            recent >= self.keep
        });
        let last_legal = (first..items.len()).rfind(is_legal)?;
        // One huge opening message is worth replacing by itself.
        let cut = match wanted.filter(|wanted| *wanted > first || items[first].tokens >= self.keep) {
            Some(wanted) => (wanted.max(first + 1)..items.len())
                .find(is_legal)
                .unwrap_or(last_legal),
            None if is_due || wanted.is_some() => last_legal,
            None => return None,
        };
        // A tail that can never fit would end the session, so it goes into the summary too.
        let tail: u64 = items[cut..].iter().map(|item| item.tokens).sum();
        let history: u64 = items[..cut].iter().map(|item| item.tokens).sum();
        // The summary of a short history is short, so a large prompt after one still goes out whole.
        let room = self.window
            - if history > 0 {
                (history + SHORT_SUMMARY).min(self.window / 5)
            } else {
                0
            };
        if prefix_tokens + tail > room && prefix_tokens < self.window / 2 {
            Some(items.len())
        } else {
            (cut > first).then_some(cut)
        }
    }
}
