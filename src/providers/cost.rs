//! What a reply cost, where the provider says more than its list prices do.

use serde_json::Value;

use super::cache::HOUR_LONG_WRITE_FACTOR;
use super::number;
use crate::protocol::{Cost, Model, Usage};

/// What OpenRouter charged, from the `usage` of a reply.
pub(super) fn billed_by_openrouter(usage: &Value) -> Option<f64> {
    let dollars = |value: &Value| number(value).filter(|dollars| *dollars >= 0.0);
    let charged = dollars(&usage["cost"])?;
    if usage["is_byok"] != true {
        return Some(charged);
    }
    // With the user's own key, `cost` is only OpenRouter's fee. The host behind it bills the rest.
    let details = &usage["cost_details"];
    let in_parts = || {
        let prompt = dollars(&details["upstream_inference_prompt_cost"])?;
        let completion = dollars(&details["upstream_inference_completions_cost"])?;
        Some(prompt + completion)
    };
    let upstream = dollars(&details["upstream_inference_cost"]).or_else(in_parts)?;
    Some(charged + upstream)
}

/// The multiple of the list price that OpenAI charges on a service tier.
pub(super) fn tier_factor(model: &Model, tier: &str) -> f64 {
    match tier {
        "flex" => 0.5,
        "priority" | "fast" if model.id == "gpt-5.5" => 2.5,
        "priority" | "fast" => 2.0,
        _ => 1.0,
    }
}

/// An hour in Anthropic's cache costs twice the input price. `usage` has these tokens at the usual price of a write.
pub(super) fn add_hour_long_writes(usage: &mut Usage, model: &Model, tokens: u64) {
    let prices = model.prices_for(usage.prompt());
    let surcharge =
        tokens.min(usage.cache_write) as f64 * (HOUR_LONG_WRITE_FACTOR * prices.input - prices.cache_write) / 1e6;
    usage.cost.cache_write += surcharge;
    usage.cost.total += surcharge;
}

pub(super) fn scale(cost: &mut Cost, factor: f64) {
    cost.input *= factor;
    cost.output *= factor;
    cost.cache_read *= factor;
    cost.cache_write *= factor;
    cost.total *= factor;
}

/// Makes `total` the total, and keeps the shares of its parts.
pub(super) fn set_total(cost: &mut Cost, total: f64) {
    if cost.total > 0.0 {
        scale(cost, total / cost.total);
    } else {
        *cost = Cost::default();
    }
    cost.total = total;
}
