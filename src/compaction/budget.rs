//! The sizes at which to compact, for one model. No I/O.

use crate::config::CompactionSettings;
use crate::protocol::Model;

const DEFAULT_RESERVE: u64 = 16_384;
const DEFAULT_KEEP: u64 = 20_000;
/// However small the window, the cap on the kept tail is no lower than this.
const MIN_KEEP_CAP: u64 = 1024;
const MAX_SUMMARY_TOKENS: u64 = 8192;

/// Sizes in tokens.
#[derive(Debug, Clone, Copy)]
pub(super) struct Budget {
    pub window: u64,
    /// The window less the room that is reserved for a reply.
    pub ceiling: u64,
    /// From this size of the context on, compaction is due.
    pub threshold: u64,
    /// From this size on, a summary is made in the background, if `speculates` allows that.
    pub speculation_point: u64,
    pub speculates: bool,
    /// Room to leave for the summary itself.
    pub output: u64,
    /// How much of the newest history stays as it is.
    pub keep: u64,
}

impl Budget {
    /// `saved_share` is the share of the context that the previous compaction saved.
    pub fn new(model: &Model, settings: &CompactionSettings, saved_share: Option<f64>) -> Self {
        let window = model.context_window;
        let overrides = settings.model_overrides.get(&model.to_string());
        let overrides = overrides.copied().unwrap_or_default();

        // The defaults are made for large windows, and would leave a small one no room at all.
        let reserve = overrides.reserve_tokens.or(settings.reserve_tokens);
        let reserve = reserve.unwrap_or(DEFAULT_RESERVE.min(window / 4));
        let ceiling = window.saturating_sub(reserve);

        let usual_percent = usual_threshold_percent(window);
        let percent = match saved_share {
            Some(share) if share > 0.5 => usual_percent + 5,
            Some(share) if share < 0.1 => usual_percent - 5,
            _ => usual_percent,
        };
        let threshold = (window * percent / 100).min(ceiling);
        let speculative_fraction = settings.speculative_fraction.clamp(0.0, 1.0);

        let keep = overrides.keep_recent_tokens.or(settings.keep_recent_tokens);
        let keep = keep.unwrap_or(DEFAULT_KEEP.min(threshold / 3));
        let keep_cap = (window * (95 - usual_percent) / 100).max(MIN_KEEP_CAP);
        Self {
            window,
            ceiling,
            threshold,
            speculation_point: (threshold as f64 * speculative_fraction) as u64,
            speculates: settings.speculative_enabled,
            output: model.max_tokens.min(window / 8).min(MAX_SUMMARY_TOKENS),
            keep: keep.min(keep_cap),
        }
    }
}

/// A larger window may fill further, since the rest of it is still room enough.
fn usual_threshold_percent(window: u64) -> u64 {
    match window {
        0..=16_000 => 45,
        16_001..=32_000 => 50,
        32_001..=64_000 => 55,
        64_001..=128_000 => 60,
        _ => 65,
    }
}
