//! A reply that failed, or that holds no answer, never passes for a success.

use super::*;

/// A reply on any API that says `words` and ends for `reason`.
fn ending(api: Api, words: &str, reason: &str) -> Reply {
    match api {
        Api::Completions => events([chunk(json!({"content": words})), finish(reason)]),
        Api::Anthropic => events([
            json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": words}}),
            json!({"type": "message_delta", "delta": {"stop_reason": reason}}),
            json!({"type": "message_stop"}),
        ]),
        Api::Responses => events([
            json!({"type": "response.output_text.delta", "delta": words}),
            json!({"type": "response.incomplete", "response": {"incomplete_details": {"reason": reason}}}),
        ]),
        Api::Google => {
            events([json!({"candidates": [{"content": {"parts": [{"text": words}]}, "finishReason": reason}]})])
        }
    }
}

#[test]
fn an_unknown_reason_fails_the_run_at_once_and_is_named() {
    for api in Api::ALL {
        let rig = Rig::with(api, 200_000);
        rig.model.script([ending(api, "Some words.", "new_kind_of_stop")]);
        let finished = rig.run(&["-p", "go"], "");
        assert_eq!(finished.status, 1, "{api:?}");
        assert_contains(&finished.stderr, "new_kind_of_stop");
        assert_eq!(rig.model.requests().len(), 1);
    }
}

#[test]
fn other_words_for_a_normal_end_are_taken() {
    let rig = Rig::with(Api::Completions, 200_000);
    let mut client = rig.start(&[]);
    for reason in ["STOP", "eos", "end_turn", "stop_sequence"] {
        rig.model.script([ending(Api::Completions, "Fine.", reason)]);
        assert_eq!(client.ask("go").said("assistant"), ["Fine."]);
    }
}

#[test]
fn a_reply_without_an_answer_is_asked_for_again_and_then_fails() {
    for api in Api::ALL {
        let rig = Rig::with(api, 200_000);
        rig.model.script([text(""), text("An answer.")]);
        assert_eq!(rig.run(&["-p", "go"], "").stdout, "An answer.\n");
        rig.model.answer(|_| text(" \n"));
        let finished = rig.run(&["-p", "go"], "");
        assert_eq!(finished.status, 1, "{api:?}");
        assert_contains(&finished.stderr, "neither an answer nor a tool call");
    }
}

#[test]
fn thinking_alone_or_a_lost_call_is_no_answer() {
    let rig = Rig::with(Api::Completions, 200_000);
    let mut client = rig.start(&[]);
    let words = chunk(json!({"content": "I will read it."}));
    let malformed = json!({"choices": [{"finish_reason": "stop", "native_finish_reason": "MALFORMED_FUNCTION_CALL"}]});
    for bad in [
        deltas([json!({"reasoning": "Let me see."})]),
        deltas([json!({"content": "<think>Let me see."})]),
        deltas([json!({"reasoning": "Let me see."}), json!({"content": "</think>"})]),
        events([words.clone(), finish("tool_calls")]),
        events([words.clone(), malformed]),
        events([words.clone(), finish("error"), finish("stop")]),
    ] {
        rig.model.script([bad]);
        let records = client.ask("go");
        assert_eq!(records.messages("assistant")[0]["stopReason"], "error");
        assert_eq!(records.said("assistant")[1], "done");
    }
}

#[test]
fn an_overflow_can_come_as_the_reason() {
    for api in [Api::Anthropic, Api::Completions] {
        let rig = Rig::with(api, 200_000);
        rig.model
            .script([ending(api, "", "model_context_window_exceeded"), valid_summary()]);
        let records = rig.resume(&rig.save_history(&["Hello.", "Hi."])).ask("go");
        assert_has(
            &records.one("compaction_end"),
            json!({"reason": "overflow", "willRetry": true}),
        );
    }
}

#[test]
fn a_refusal_or_a_blocked_reply_fails_the_run_at_once() {
    let part = json!({"type": "refusal", "refusal": "Not that."});
    let response = json!({"output": [{"type": "message", "content": [part]}]});
    let refusal_delta = json!({"type": "response.refusal.delta", "delta": "Not that."});
    let blocked = json!({"choices": [{"finish_reason": "stop", "native_finish_reason": "SAFETY"}]});
    for (api, reply, words) in [
        (
            Api::Completions,
            deltas([json!({"refusal": "Not "}), json!({"refusal": "that."})]),
            "refused to answer: Not that.",
        ),
        (Api::Completions, deltas([json!({"content": [part]})]), "Not that."),
        (
            Api::Completions,
            events([chunk(json!({"content": "Half"})), blocked]),
            "SAFETY",
        ),
        (
            Api::Responses,
            events([json!({"type": "response.completed", "response": response})]),
            "Not that.",
        ),
        (
            Api::Responses,
            events([refusal_delta, json!({"type": "response.completed"})]),
            "Not that.",
        ),
    ] {
        let rig = Rig::with(api, 200_000);
        rig.model.script([reply]);
        let finished = rig.run(&["-p", "go"], "");
        assert_eq!(finished.status, 1, "{api:?} {words}");
        assert_contains(&finished.stderr, words);
        assert_eq!(rig.model.requests().len(), 1);
    }
}

#[test]
fn an_error_in_a_stream_is_told_in_any_form() {
    let report = json!({"code": 400, "message": "The reason."});
    // More than is kept of a stream's end.
    let start = ": waiting\n\n".repeat(3000);
    for api in Api::ALL {
        let rig = Rig::with(api, 200_000);
        let mut client = rig.start(&[]);
        for ending in [
            format!("error: {report}\n\ndata: [DONE]\n\n"),
            "error: The reason.\n\n".to_owned(),
            format!("{:#}", json!({"error": report})),
            format!("data: {}\n\n", json!({"object": "error", "message": "The reason."})),
            format!("data: {}\n\n", json!({"detail": "The reason."})),
        ] {
            rig.model.script([raw("text/event-stream", format!("{start}{ending}"))]);
            let replies = client.prompt("go").messages("assistant");
            assert_eq!(replies[0]["errorMessage"], "The reason.", "{api:?} {ending}");
        }
    }
}
