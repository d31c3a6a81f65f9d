//! What each API is sent, and what is made of its stream.

use super::*;

fn thinking_rig(api: Api, replies: impl IntoIterator<Item = Reply>) -> Rig {
    let rig = Rig::with(api, 200_000);
    rig.give_models(json!({"reasoning": true, "input": ["text", "image"]}));
    rig.model.script(replies);
    rig
}

fn chunk(delta: Value) -> Value {
    json!({"choices": [{"delta": delta}]})
}

fn finish(reason: &str) -> Value {
    json!({"choices": [{"delta": {}, "finish_reason": reason}]})
}

fn gemini(parts: Value, reason: &str) -> Value {
    json!({"candidates": [{"content": {"parts": parts}, "finishReason": reason}]})
}

fn claude(blocks: &[Value], stop: Value) -> Reply {
    let blocks = blocks.iter().enumerate().flat_map(|(index, block)| {
        let start = json!({"type": "content_block_start", "index": index, "content_block": block});
        [start, json!({"type": "content_block_stop", "index": index})]
    });
    events(blocks.chain([
        json!({"type": "message_delta", "delta": stop}),
        json!({"type": "message_stop"}),
    ]))
}

fn items(items: &[Value], usage: Value) -> Reply {
    let done = items
        .iter()
        .map(|item| json!({"type": "response.output_item.done", "item": item}));
    events(done.chain([json!({"type": "response.completed", "response": {"status": "completed", "usage": usage}})]))
}

#[test]
fn each_api_carries_parallel_calls_images_and_its_key() {
    let keys = ["x-api-key", "authorization", "authorization", "x-goog-api-key"];
    let paths = [
        "/v1/messages",
        "/chat/completions",
        "/responses",
        "/models/one:streamGenerateContent?alt=sse",
    ];
    for api in Api::ALL {
        let rig = thinking_rig(api, [read("dot.png").and(read("note.txt")), text("Seen both.")]);
        rig.put("dot.png", png(2, 2));
        rig.put("note.txt", "a note");
        assert_eq!(rig.start(&[]).ask("look").said("assistant"), ["", "Seen both."]);
        let request = rig.model.last();
        assert_eq!(request.path, paths[api as usize]);
        assert_contains(&request.headers[keys[api as usize]], API_KEY);
        assert_contains(&request.text(), "a note");
        assert_contains(&request.text(), "iVBORw0KGgo");
    }
}

#[test]
fn a_conversation_moves_through_all_four_apis() {
    let thought = json!({"type": "thinking", "thinking": "private", "signature": "signed-by-claude"});
    let odd =
        json!({"type": "tool_use", "id": format!("odd id/{}", "x".repeat(80)), "name": "read", "input": {"path": "a"}});
    let rig = Rig::new([
        claude(&[thought, odd], json!({"stop_reason": "tool_use"})),
        text("done"),
    ]);
    let models = Api::ALL.map(|api| json!({"id": api.name(), "api": api.name(), "reasoning": true}));
    providers(&rig, json!({"all": {"baseUrl": rig.model.url, "models": models}}));
    let mut client = rig.start(&["--model", "all/anthropic-messages"]);
    client.ask("start");
    assert_contains(&rig.model.last().text(), "signed-by-claude");
    for api in [Api::Responses, Api::Google, Api::Completions, Api::Anthropic] {
        client.data("set_model", json!({"provider": "all", "modelId": api.name()}));
        rig.model.script([read("a")]);
        client.ask("again");
        let request = rig.model.last();
        assert_eq!(request.api, api);
        assert_lacks(&request.text(), "|fc_");
        for its_own in ["signed-by-claude", "private", "odd id"] {
            assert_eq!(request.text().contains(its_own), api == Api::Anthropic, "{its_own}");
        }
    }
}

#[test]
fn anthropic_gets_its_thinking_back_unchanged_and_cache_markers() {
    let blocks = [
        json!({"type": "thinking", "thinking": "", "signature": "s1"}),
        json!({"type": "redacted_thinking", "data": "opaque"}),
        json!({"type": "tool_use", "id": "t1", "name": "read", "input": {"path": "a"}}),
    ];
    let rig = thinking_rig(Api::Anthropic, [claude(&blocks, json!({"stop_reason": "tool_use"}))]);
    rig.start(&["--thinking", "low"]).ask("go");
    let (request, marker) = (rig.model.last(), json!({"type": "ephemeral"}));
    assert_eq!(request.messages()[1]["content"], json!(blocks));
    assert_has(
        &request.messages()[2],
        json!({"content": [{"is_error": true, "cache_control": marker}]}),
    );
    assert_has(
        &request.body,
        json!({"thinking": {"budget_tokens": 2048}, "system": [{"cache_control": marker}]}),
    );
}

#[test]
fn a_gateway_may_send_every_field_of_a_block() {
    let block = json!({"type": "text", "text": "hello", "thinking": "", "signature": "", "data": ""});
    let rig = Rig::new([claude(&[block], json!({"stop_reason": "end_turn"}))]);
    assert_eq!(rig.start(&[]).ask("go").said("assistant"), ["hello"]);
}

#[test]
fn google_gets_signatures_on_their_parts_and_a_stand_in_for_a_missing_one() {
    let call = json!({"id": "same", "name": "read", "args": {"path": "a"}});
    let signed = json!([{"text": "hm", "thought": true}, {"functionCall": call, "thoughtSignature": "c2ln"}, {"functionCall": call}]);
    let rig = thinking_rig(Api::Google, [events([gemini(signed, "STOP")]), read("a")]);
    rig.give_models(json!({"compat": {"thinkingConfig": "level", "requiresToolCallId": true}}));
    rig.start(&["--thinking", "high"]).ask("go");
    let (body, contents) = (rig.model.last().body, rig.model.last().messages());
    assert_eq!(
        body["generationConfig"]["thinkingConfig"],
        json!({"includeThoughts": true, "thinkingLevel": "HIGH"})
    );
    assert_has(
        &contents[1]["parts"],
        json!([{"text": "hm", "thought": true}, {"thoughtSignature": "c2ln"}, {"thoughtSignature": null}]),
    );
    let second_id = &contents[1]["parts"][2]["functionCall"]["id"];
    assert_ne!(second_id, "same");
    assert_has(
        &contents[2]["parts"],
        json!([{"functionResponse": {"id": "same"}}, {"functionResponse": {"id": second_id}}]),
    );
    assert_eq!(
        contents[3]["parts"][0]["thoughtSignature"],
        "skip_thought_signature_validator"
    );
}

#[test]
fn responses_replays_reasoning_only_if_the_server_can_read_it() {
    let call = json!({"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "read", "arguments": "{\"path\":\"a\"}"});
    let whole = json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "opaque"});
    let bare = json!({"type": "reasoning", "id": "rs_1", "summary": []});
    for (reasoning, replayed) in [
        (whole.clone(), json!([whole, {"id": "fc_1"}, {"call_id": "c1"}])),
        (bare, json!([{"type": "function_call", "id": null}, {"call_id": "c1"}])),
    ] {
        let rig = thinking_rig(Api::Responses, [items(&[reasoning, call.clone()], json!({}))]);
        rig.start(&[]).ask("go");
        assert_has(
            &rig.model.last().body,
            json!({"store": false, "include": ["reasoning.encrypted_content"]}),
        );
        assert_has(&json!(rig.model.last().messages()[2..]), replayed);
    }
}

#[test]
fn calls_are_told_apart_however_a_server_numbers_them() {
    let part = |index: Value, id: Value, name: Value, arguments: &str| {
        chunk(json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]}))
    };
    let (a, b, none, read) = (r#"{"path":"a"}"#, r#"{"path":"b"}"#, Value::Null, json!("read"));
    let named = |index: u8, id: Value, arguments| part(index.into(), id, read.clone(), arguments);
    let more = |index: u8, id: Value, arguments| part(index.into(), id, none.clone(), arguments);
    let streams = [
        vec![named(0, "x".into(), a), named(0, "y".into(), b)],
        vec![named(0, none.clone(), a), named(0, none.clone(), b)],
        vec![
            part(none.clone(), "".into(), read.clone(), a),
            part(none.clone(), "".into(), read.clone(), b),
        ],
        vec![named(0, "x".into(), a), named(1, "x".into(), b)],
        vec![
            named(0, "x".into(), ""),
            named(1, "y".into(), ""),
            more(0, none.clone(), a),
            more(1, none.clone(), b),
        ],
        vec![
            named(0, "x".into(), &a[..4]),
            more(0, "fresh".into(), &a[4..]),
            named(1, "y".into(), b),
        ],
        vec![
            named(0, "x".into(), &a[..4]),
            named(0, none.clone(), &a[4..]),
            named(1, "y".into(), b),
        ],
        vec![
            named(0, "x".into(), a),
            chunk(json!({"tool_calls": [{"index": 0, "function": null}]})),
            named(1, "y".into(), b),
        ],
    ];
    let rig = Rig::with(Api::Completions, 200_000);
    let mut client = rig.start(&[]);
    for stream in streams {
        rig.model
            .script([events(stream.into_iter().chain([finish("tool_calls")]))]);
        let calls = ["a", "b"].map(|path| json!({"name": "read", "arguments": {"path": path}}));
        assert_has(&client.ask("go").messages("assistant")[0]["content"], json!(calls));
    }
}

#[test]
fn usage_separates_cached_tokens_and_takes_the_price_tier() {
    let anthropic = json!({"input_tokens": 600, "cache_read_input_tokens": 400, "output_tokens": 1});
    let google = json!({"promptTokenCount": 1000, "cachedContentTokenCount": 400, "candidatesTokenCount": 30, "thoughtsTokenCount": 20});
    let deepseek = json!({"prompt_tokens": 1000, "prompt_cache_hit_tokens": 400, "completion_tokens": 50});
    let replies = [
        events([
            json!({"type": "message_start", "message": {"usage": anthropic}}),
            json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 50}}),
            json!({"type": "message_stop"}),
        ]),
        events([finish("stop"), json!({"choices": [], "usage": deepseek})]),
        items(
            &[],
            json!({"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 400}, "output_tokens": 50}),
        ),
        events([gemini(json!([]), "STOP"), json!({"usageMetadata": google})]),
    ];
    for (api, reply) in Api::ALL.into_iter().zip(replies) {
        let rig = thinking_rig(api, [reply]);
        let tier = json!({"inputTokensAbove": 999, "input": 10_000, "cacheRead": 2500, "output": 20_000});
        rig.give_models(json!({"cost": {"input": 1, "tiers": [tier]}}));
        let usage = &rig.start(&[]).prompt("go").messages("assistant")[0]["usage"];
        assert_has(
            usage,
            json!({"input": 600, "cacheRead": 400, "output": 50, "cost": {"total": 8}}),
        );
    }
}

#[test]
fn a_reply_that_did_not_finish_never_looks_finished() {
    let (half, said) = (
        chunk(json!({"content": "half"})),
        [json!({"type": "text", "text": "half"})],
    );
    let message = json!({"type": "message", "id": "m", "content": [{"type": "output_text", "text": "half"}]});
    let refusal = json!({"stop_reason": "refusal", "stop_details": {"explanation": "Not that."}});
    for (api, reply, stop, words) in [
        (
            Api::Completions,
            events([half.clone(), "[DONE]".into()]),
            "error",
            "supportsFinishReason",
        ),
        (
            Api::Completions,
            events([half.clone(), finish("abort")]),
            "error",
            "abort",
        ),
        (
            Api::Completions,
            events([half.clone(), finish("content_filter")]),
            "error",
            "content_filter",
        ),
        (
            Api::Completions,
            events([half, json!({"error": {"code": 502, "message": "Upstream"}})]),
            "error",
            "Upstream",
        ),
        (
            Api::Anthropic,
            claude(&said, json!({"stop_reason": "sensitive"})),
            "error",
            "sensitive",
        ),
        (Api::Anthropic, claude(&said, refusal), "error", "Not that."),
        (
            Api::Responses,
            items(&[message], json!({"output_tokens": 8192})),
            "length",
            "",
        ),
        (
            Api::Google,
            events([gemini(json!([{"text": "half"}]), "CONTINUATION")]),
            "length",
            "",
        ),
        (Api::Google, events([gemini(json!([]), "SAFETY")]), "error", "SAFETY"),
        (
            Api::Google,
            events([json!({"promptFeedback": {"blockReason": "OTHER"}})]),
            "error",
            "blocked",
        ),
    ] {
        let rig = thinking_rig(api, [reply]);
        let reply = &rig.start(&[]).prompt("go").messages("assistant")[0];
        assert_eq!(reply["stopReason"], stop, "{reply:#}");
        assert_contains(&text_of(&reply["errorMessage"]), words);
    }
}

#[test]
fn replay_runs_the_recorded_calls_and_fails_when_it_has_no_more() {
    let rig = Rig::new([refusal(500, "busy"), write("made.txt", "again"), text("All done.")]);
    assert_eq!(rig.run(&["--session", "tape.jsonl", "-p", "go"], "").status, 0);
    std::fs::remove_file(rig.work.join("made.txt")).unwrap();
    let mut client = rig.start(&["--model", "replay:tape.jsonl"]);
    assert_eq!(client.ask("anything").said("assistant"), ["", "All done."]);
    assert_eq!(rig.get("made.txt"), "again");
    assert_contains(
        &text_of(&client.prompt("more").one("agent_settled")["error"]),
        "no more replies",
    );
    assert_eq!(rig.model.requests().len(), 3);
}
