//! How each host is told to think, and how thinking goes back to it.

use super::*;

fn thinking_call(id: &str) -> Reply {
    let call = json!({"index": 0, "id": id, "function": {"name": "read", "arguments": r#"{"path":"a"}"#}});
    deltas([json!({"reasoning_content": "a thought"}), json!({"tool_calls": [call]})])
}

fn first_reply(request: &Request) -> Value {
    request
        .messages()
        .into_iter()
        .find(|message| message["role"] == "assistant")
        .unwrap()
}

#[test]
fn it_outlasts_a_new_prompt_and_a_fresh_task() {
    let rig = hosted("moonshotai/kimi-k2.6", json!({}));
    rig.put("a", "one\ntwo\n");
    let long_id = format!("functions.read:{}", "0".repeat(40));
    rig.model.script([thinking_call(&long_id)]);
    let mut client = rig.start(&[]);
    client.ask("go");
    rig.put("AGENTS.md", "A new rule.");
    client.get("reload");
    client.ask("/boomerang again --fresh --no-follow-up");
    assert_has(
        &first_reply(&rig.model.last()),
        json!({"reasoning_content": "a thought", "tool_calls": [{"id": long_id}]}),
    );
}

#[test]
fn a_call_of_another_model_gets_a_stand_in() {
    let signature = json!({"google": {"thought_signature": "skip_thought_signature_validator"}});
    let models = json!([{"id": "other"}, {"id": "kimi-next", "reasoning": true}, {"id": "gemini-3-pro"}]);
    for (id, expected) in [
        ("kimi-next", json!({"reasoning_content": " "})),
        (
            "gemini-3-pro",
            json!({"reasoning_content": null, "tool_calls": [{"extra_content": signature}]}),
        ),
    ] {
        let rig = hosted("moonshotai/other", json!({"models": models}));
        rig.model.script([thinking_call("c")]);
        let mut client = rig.start(&[]);
        client.ask("go");
        client.data("set_model", json!({"provider": "moonshotai", "modelId": id}));
        client.ask("again");
        assert_has(&first_reply(&rig.model.last()), expected);
    }
}

#[test]
fn a_change_of_level_leaves_the_cached_prefix_alone() {
    for (model, setting, pointer) in [
        ("anthropic/claude-opus-5-5", "output_config", "/output_config/effort"),
        ("openai/gpt-6.2-sol", "reasoning", "/reasoning/effort"),
    ] {
        let rig = hosted(model, json!({}));
        let mut client = rig.start(&["--thinking", "low"]);
        client.ask("one");
        client.data("set_thinking_level", json!({"level": "high"}));
        client.ask("two");
        let [first, second] = &rig.model.requests()[..] else {
            panic!()
        };
        assert_eq!(first.body[setting], second.body[setting]);
        let levels: Vec<_> = second
            .messages()
            .iter()
            .filter_map(|item| item.pointer(pointer).cloned())
            .collect();
        assert_eq!(levels, ["low", "high"]);
        assert_eq!(
            first.messages().last(),
            second.messages().get(first.messages().len() - 1)
        );
    }
}

#[test]
fn claude_is_asked_to_stream_arguments_and_to_drop_stale_thinking() {
    let rig = hosted(
        "anthropic/claude-opus-5-5",
        json!({"headers": {"Anthropic-Beta": "mine"}}),
    );
    rig.start(&[]).ask("go");
    let request = rig.model.last();
    assert_eq!(request.body["tools"][0]["eager_input_streaming"], true);
    assert_eq!(
        request.body["thinking"]["block_binding"]["prefix_mismatch_behavior"],
        "drop_block"
    );
    assert_contains(&request.headers["anthropic-beta"], "mine,");
    assert_contains(&request.headers["anthropic-beta"], "thinking-binding-controls");
}

#[test]
fn a_model_that_the_user_adds_speaks_its_providers_dialect() {
    for (provider, expected) in [
        (
            "zai",
            json!({"thinking": {"type": "enabled", "clear_thinking": false}, "reasoning_effort": null}),
        ),
        ("together", json!({"reasoning": {"enabled": true}})),
        ("moonshotai", json!({"reasoning_effort": null})),
    ] {
        let rig = hosted(
            &format!("{provider}/next"),
            json!({"models": [{"id": "next", "reasoning": true}]}),
        );
        rig.start(&[]).ask("go");
        assert_has(&rig.model.last().body, expected);
    }
}

#[test]
fn responses_gets_reasoning_that_came_only_at_the_end_and_valid_messages() {
    let reasoning = json!({"type": "reasoning", "id": "rs_1", "summary": []});
    let message = json!({"type": "message", "id": "msg_1", "content": [{"type": "output_text", "text": "Hi."}]});
    let mut sealed = reasoning.clone();
    sealed["encrypted_content"] = "late".into();
    let rig = hosted("openai/gpt-5.5", json!({}));
    rig.model.script([events([
        json!({"type": "response.output_item.done", "item": reasoning}),
        json!({"type": "response.output_item.done", "item": message}),
        json!({"type": "response.completed", "response": {"output": [sealed, message]}}),
    ])]);
    let mut client = rig.start(&[]);
    assert_eq!(client.ask("one").said("assistant"), ["Hi."]);
    client.ask("two");
    assert_has(
        &json!(rig.model.last().messages()[2..4]),
        json!([sealed, {"id": "msg_1"}]),
    );
    client.data("set_model", json!({"provider": "openai", "modelId": "gpt-4.1"}));
    client.ask("three");
    assert_eq!(
        rig.model.last().messages()[2],
        json!({"type": "message", "role": "assistant", "content": "Hi."})
    );
}
