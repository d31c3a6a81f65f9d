//! Signed thinking is sent back only under the history that it was signed over.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::*;

/// Models that are known to bind their thinking.
const BOUND: [&str; 2] = ["claude-opus-5-5", "claude-fable-5-1"];

/// Renames the first two models. The first stays the default.
fn name_models(rig: &Rig, [first, second]: [&str; 2]) {
    for file in ["models.json", "settings.json"] {
        let path = rig.agent_dir.join(file);
        let text = rig.get(&path).replace("\"one\"", &format!("\"{first}\""));
        rig.put(path, text.replace("\"two\"", &format!("\"{second}\"")));
    }
}

/// A model that signs its thinking over all that came before, and refuses a block whose past has changed.
/// It calls a tool whenever the last message says `use a tool`.
fn signing_rig(names: [&str; 2]) -> Rig {
    let rig = rig_with(json!({"speculativeEnabled": false, "keepRecentTokens": 100}));
    rig.give_models(json!({"reasoning": true, "compat": {"forceAdaptiveThinking": true}}));
    name_models(&rig, names);
    let signed = Arc::new(Mutex::new(HashMap::new()));
    rig.model.answer(move |request| {
        let (mut signed, blocks) = (signed.lock().unwrap(), unmarked(request));
        let past = |end: usize| {
            let said: Vec<_> = blocks[..end]
                .iter()
                .filter(|block| block["type"] != "thinking")
                .collect();
            json!([
                request.body["model"],
                text_of(&request.body["system"]),
                request.tools(),
                said
            ])
        };
        let is_forged = |(place, block): (usize, &Value)| {
            block["signature"]
                .as_str()
                .is_some_and(|signature| signed.get(signature) != Some(&past(place)))
        };
        if blocks.iter().enumerate().any(is_forged) {
            return refusal(400, "invalid signature in thinking block");
        }
        if request.wants_summary() {
            return notes("x");
        }
        let signature = format!("sig-{}", signed.len());
        signed.insert(signature.clone(), past(blocks.len()));
        thoughtful(&signature, request.last_text().contains("use a tool"))
    });
    rig
}

fn thoughtful(signature: &str, calls: bool) -> Reply {
    let start = |index, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta = |index, delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let stop = |index| json!({"type": "content_block_stop", "index": index});
    let (block, content) = match calls {
        true => (
            json!({"type": "tool_use", "id": signature, "name": "read", "input": {}}),
            json!({"type": "input_json_delta", "partial_json": r#"{"path":"big"}"#}),
        ),
        false => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": "done"}),
        ),
    };
    let events = vec![
        json!({"type": "message_start", "message": {"id": "msg", "usage": {}}}),
        start(0, json!({"type": "thinking", "thinking": ""})),
        delta(0, json!({"type": "thinking_delta", "thinking": "hm"})),
        delta(0, json!({"type": "signature_delta", "signature": signature})),
        stop(0),
        start(1, block),
        delta(1, content),
        stop(1),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {}}),
        json!({"type": "message_stop"}),
    ];
    Reply {
        events: Some(events),
        ..Reply::default()
    }
}

/// The signatures that go back with the next prompt.
#[track_caller]
fn sent_back(rig: &Rig, client: &mut Client) -> Vec<String> {
    client.ask("go");
    unmarked(&rig.model.last())
        .iter()
        .filter_map(|block| block["signature"].as_str().map(String::from))
        .collect()
}

#[test]
fn a_compaction_drops_the_thinking_of_the_tail_for_good() {
    let rig = signing_rig(BOUND);
    let mut client = resume_with(&rig, 2);
    client.ask("one");
    assert_eq!(sent_back(&rig, &mut client), ["sig-0"]);
    compact(&mut client);
    assert_contains(&rig.model.last().body.to_string(), "sig-1");
    assert!(sent_back(&rig, &mut client).is_empty());
    let file = client.session_file();
    client.end();
    assert_eq!(sent_back(&rig, &mut rig.resume(&file)), ["sig-2"]);
}

#[test]
fn a_fold_drops_the_thinking_that_was_bound_to_the_whole_output() {
    let rig = signing_rig(BOUND);
    rig.put("big", format!("{}\n", filler(16)).repeat(500));
    let mut client = rig.start(&[]);
    client.ask("use a tool");
    client.ask("use a tool");
    assert!(sent_back(&rig, &mut client).is_empty());
    assert_contains(&rig.model.last().text(), "[Folded: ");
    assert_eq!(sent_back(&rig, &mut client), ["sig-4"]);
    assert_eq!(rig.model.requests().len(), 6, "a request was refused");
}

#[test]
fn thinking_outlasts_a_tool_that_is_declared_in_the_conversation() {
    let rig = signing_rig(BOUND);
    rig.give_models(json!({"compat": {"supportsMidConvoSystemMessages": true, "supportsMidConvoToolChanges": true}}));
    let mut client = rig.start(&[]);
    client.ask("one");
    client.data("register_tool", json!({"name": "own", "description": "A tool."}));
    assert_eq!(sent_back(&rig, &mut client), ["sig-0"]);
    assert_eq!(sent_back(&rig, &mut client), ["sig-0", "sig-1"]);
    let file = client.session_file();
    client.end();
    assert!(sent_back(&rig, &mut rig.resume(&file)).is_empty());
    assert_eq!(rig.model.requests().len(), 4, "a request was refused");
}

#[test]
fn a_tool_loop_goes_on_across_a_compaction() {
    let rig = signing_rig(BOUND);
    rig.put("big", format!("{}\n", filler(16)).repeat(500));
    let mut client = resume_with(&rig, 17);
    assert_eq!(reasons(&client.ask("use a tool")), ["threshold"]);
    assert_eq!(sent_back(&rig, &mut client), ["sig-1"]);
}

#[test]
fn a_loop_that_lost_its_opening_block_finishes_without_a_thinking_budget() {
    let rig = foreground_rig();
    rig.give_models(json!({"reasoning": true}));
    name_models(&rig, ["claude-haiku-4-5", "two"]);
    // With a budget, a model thinks only at the start of a loop.
    script(&rig, [], [thoughtful("sig", true), step(4000), step(4000)]);
    let mut client = resume_with(&rig, 15);
    client.data("set_thinking_level", json!({"level": "low"}));
    assert_eq!(reasons(&client.ask("work")), ["threshold"]);
    assert_eq!(rig.model.last().body["thinking"]["type"], "disabled");
    client.ask("next");
    assert_eq!(rig.model.last().body["thinking"]["type"], "enabled");
}

#[test]
fn a_reload_drops_it_only_if_the_prompt_changed() {
    let rig = signing_rig(BOUND);
    let mut client = rig.start(&[]);
    client.ask("one");
    client.get("reload");
    assert_eq!(sent_back(&rig, &mut client), ["sig-0"]);
    rig.put("AGENTS.md", "a new rule");
    client.get("reload");
    assert!(sent_back(&rig, &mut client).is_empty());
    assert_eq!(sent_back(&rig, &mut client), ["sig-2"]);
}

#[test]
fn it_is_not_put_back_after_a_change_of_model() {
    let rig = signing_rig(BOUND);
    let mut client = rig.start(&[]);
    client.ask("one");
    for model in [BOUND[1], BOUND[0]] {
        client.data("set_model", json!({"provider": "scripted", "modelId": model}));
        assert!(sent_back(&rig, &mut client).is_empty(), "{model}");
    }
    assert_eq!(sent_back(&rig, &mut client), ["sig-2"]);
}

#[test]
fn a_model_that_binds_unannounced_is_sent_no_more_of_what_it_refused() {
    let rig = signing_rig(["house-model", "two"]);
    let mut client = resume_with(&rig, 2);
    client.ask("one");
    client.ask("two");
    compact(&mut client);
    let records = client.ask("three");
    assert_contains(
        &records.one("extension_ui_request")["message"].to_string(),
        "invalid signature",
    );
    assert!(records.of_type("auto_retry_start").is_empty());
    let before = rig.model.requests().len();
    assert_eq!(sent_back(&rig, &mut client), ["sig-2"]);
    assert_eq!(rig.model.requests().len(), before + 1);
}

#[test]
fn a_model_that_does_not_bind_keeps_thinking_through_a_compaction() {
    let rig = foreground_rig();
    rig.give_models(json!({"reasoning": true}));
    name_models(&rig, ["claude-haiku-4-5", "two"]);
    rig.put("big", format!("{}\n", filler(16)).repeat(500));
    script(&rig, [], [thoughtful("sig", true)]);
    let mut client = resume_with(&rig, 17);
    assert_eq!(reasons(&client.ask("work")), ["threshold"]);
    assert_eq!(rig.model.last().body["thinking"]["type"], "enabled");
    assert_eq!(sent_back(&rig, &mut client), ["sig"]);
}
