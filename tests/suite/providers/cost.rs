//! What a reply cost, where the host says more than its list prices do.

use super::*;

/// The usage of a reply from a model that lists one dollar for every token.
fn usage_of(provider: &str, api: Api, closing: Value) -> Value {
    let prices = json!({"input": 1e6, "output": 1e6, "cacheWrite": 1.25e6});
    let rig = hosted(
        &format!("{provider}/m"),
        json!({"api": api.name(), "models": [{"id": "m", "cost": prices}]}),
    );
    rig.model.script([events([
        chunk(json!({"content": "Hi."})),
        json!({"type": "content_block_delta", "delta": {"text": "Hi."}}),
        finish("stop"),
        closing,
    ])]);
    let mut client = rig.start(&[]);
    let usage = client.ask("go").messages("assistant")[0]["usage"].take();
    assert_eq!(client.get("get_session_stats")["cost"], usage["cost"]["total"]);
    usage
}

#[test]
fn openrouter_costs_what_it_billed() {
    for (provider, reported, expected) in [
        ("openrouter", json!({"cost": 0.5}), 0.5),
        (
            "openrouter",
            json!({"cost": 0.5, "is_byok": true, "cost_details": {"upstream_inference_cost": 2}}),
            2.5,
        ),
        ("openrouter", json!({"cost": 0.5, "is_byok": true}), 10.0),
        ("openrouter", json!({"cost": -1}), 10.0),
        ("other", json!({"cost": 0.5}), 10.0),
    ] {
        let mut usage = reported.clone();
        usage["prompt_tokens"] = 10.into();
        let total = usage_of(provider, Api::Completions, json!({"usage": usage}))["cost"]["total"].as_f64();
        assert_eq!(total, Some(expected), "{reported}");
    }
}

#[test]
fn a_service_tier_changes_the_price() {
    for (tier, expected) in [("default", 10), ("priority", 20), ("flex", 5)] {
        let closing = json!({"service_tier": tier, "usage": {"prompt_tokens": "10"}});
        assert_eq!(usage_of("openai", Api::Completions, closing)["cost"]["total"], expected);
    }
}

#[test]
fn thinking_that_is_only_in_the_total_is_output() {
    let closing = json!({"usage": {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 42}});
    assert_eq!(usage_of("other", Api::Completions, closing)["output"], 32);
}

#[test]
fn an_hour_in_the_cache_costs_twice_the_input_price() {
    let usage = json!({"cache_creation_input_tokens": 8, "cache_creation": {"ephemeral_1h_input_tokens": 4}});
    let closing = json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage});
    assert_eq!(usage_of("other", Api::Anthropic, closing)["cost"]["total"], 4 * 2 + 5);
}
