//! The flags with which servers depart from their API, and thinking levels.

use super::*;

/// The second request of a run whose first reply thinks, with `delta`, and calls a tool.
fn after_a_call(provider: &str, id: &str, compat: Value, mut delta: Value) -> Request {
    let rig = Rig::with(Api::Completions, 200_000);
    let model = json!({"id": id, "reasoning": true, "compat": compat, "samplingParams": {"top_k": 7}});
    providers(
        &rig,
        json!({provider: {"baseUrl": rig.model.url, "api": "openai-completions", "apiKey": "k", "models": [model]}}),
    );
    delta["tool_calls"] =
        json!([{"index": 0, "id": "c", "function": {"name": "read", "arguments": "{\"path\":\"a\"}"}}]);
    rig.model.script([events([
        json!({"choices": [{"delta": delta, "finish_reason": "tool_calls"}]}),
    ])]);
    rig.start(&["--provider", provider, "--model", id, "--thinking", "high"])
        .ask("go");
    rig.model.last()
}

#[test]
fn an_unknown_server_gets_only_what_all_accept() {
    let request = after_a_call("local", "m", json!({}), json!({"reasoning": "hm"}));
    let plain = json!({"store": null, "max_tokens": 16384, "reasoning_effort": "high", "top_k": 7});
    assert_has(&request.body, plain);
    assert_has(
        &request.body["messages"],
        json!([{"role": "system"}, {}, {"reasoning": "hm"}, {"name": null}]),
    );
}

#[test]
fn deepseek_gets_reasoning_content_even_when_there_was_none() {
    let request = after_a_call("deepseek", "m", json!({}), json!({}));
    assert_has(
        &request.body,
        json!({"thinking": {"type": "enabled"}, "messages": [{}, {}, {"reasoning_content": ""}, {}]}),
    );
}

#[test]
fn openrouter_gets_its_details_back_whole_with_affinity_and_markers_for_claude() {
    let detail = |text: &str, signature: Value| json!({"type": "reasoning.text", "index": 0, "text": text, "signature": signature});
    let delta = json!({"reasoning": "ab", "reasoning_details": [detail("a", Value::Null), detail("b", "s".into())]});
    let request = after_a_call(
        "openrouter",
        "anthropic/m",
        json!({"openRouterRouting": {"only": ["x"]}}),
        delta,
    );
    assert_has(
        &request.body,
        json!({"reasoning": {"effort": "high"}, "reasoning_effort": null, "provider": {"only": ["x"]}}),
    );
    assert_eq!(
        request.messages()[2]["reasoning_details"],
        json!([detail("ab", "s".into())])
    );
    assert_eq!(
        request.messages()[3]["content"][0]["cache_control"]["type"],
        "ephemeral"
    );
    assert!(request.headers.contains_key("x-session-id"));
}

#[test]
fn opencode_gets_its_session_header() {
    let request = after_a_call("opencode-go", "m", json!({}), json!({"reasoning": "hm"}));
    assert!(request.headers.contains_key("x-opencode-session"));
    assert_eq!(request.messages()[2]["reasoning_content"], "hm");
}

#[test]
fn each_flag_changes_the_request() {
    let template =
        json!({"thinkingFormat": "chat-template", "chatTemplateKwargs": {"on": {"$var": "thinking.enabled"}}});
    let strict =
        json!({"requiresToolResultName": true, "requiresNonNullAssistantContent": true, "supportsDeveloperRole": true});
    for (compat, expected) in [
        (
            json!({"maxTokensField": "max_completion_tokens"}),
            json!({"max_tokens": null, "max_completion_tokens": 16384}),
        ),
        (
            json!({"supportsUsageInStreaming": false, "supportsStore": true}),
            json!({"stream_options": null, "store": false}),
        ),
        (
            json!({"supportsReasoningEffort": false}),
            json!({"reasoning_effort": null}),
        ),
        (json!({"thinkingFormat": "qwen"}), json!({"enable_thinking": true})),
        (json!({"thinkingTokenBudgetField": "budget"}), json!({"budget": 15360})),
        (template, json!({"chat_template_kwargs": {"on": true}})),
        (
            strict,
            json!({"messages": [{"role": "developer"}, {}, {"content": ""}, {"name": "read"}]}),
        ),
        (
            json!({"requiresThinkingAsText": true}),
            json!({"messages": [{}, {}, {"content": "<thinking>\nhm\n</thinking>\n"}, {}]}),
        ),
    ] {
        assert_has(
            &after_a_call("local", "m", compat, json!({"reasoning_content": "hm"})).body,
            expected,
        );
    }
}

#[test]
fn a_server_may_be_excused_from_finish_reasons() {
    let rig = Rig::with(Api::Completions, 200_000);
    rig.give_models(json!({"compat": {"supportsFinishReason": false}}));
    rig.model.script([events([
        json!({"choices": [{"delta": {"content": "whole"}}]}),
        "[DONE]".into(),
    ])]);
    assert_eq!(rig.start(&[]).ask("go").said("assistant"), ["whole"]);
}

#[test]
fn thinking_levels_follow_the_model() {
    let rig = Rig::new([]);
    let map = json!({"off": null, "minimal": null, "medium": null, "max": "utmost"});
    rig.give_models(json!({"reasoning": true, "thinkingLevelMap": map, "compat": {"forceAdaptiveThinking": true}}));
    let mut client = rig.start(&[]);
    assert_eq!(
        client.get("get_available_thinking_levels")["levels"],
        json!(["low", "high", "max"])
    );
    assert_eq!(client.get("get_state")["thinkingLevel"], "high");
    assert_eq!(client.get("cycle_thinking_level")["level"], "max");
    client.ask("go");
    assert_has(
        &rig.model.last().body,
        json!({"thinking": {"type": "adaptive"}, "output_config": {"effort": "utmost"}}),
    );
    client.data("set_thinking_level", json!({"level": "off"}));
    assert_eq!(client.get("get_state")["thinkingLevel"], "low");
}
