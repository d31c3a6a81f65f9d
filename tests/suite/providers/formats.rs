//! Servers and models that bend the format.

use std::io::Write;

use super::*;

#[test]
fn text_is_found_in_every_shape() {
    let ending = finish("stop");
    let one_event = format!("data: {}\n\ndata: {ending}\n\n", chunk(json!({"content": "Fine."})));
    let whole = json!({"choices": [{"message": {"content": "Fine."}, "finish_reason": "stop"}]});
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(one_event.as_bytes()).unwrap();
    let compressed = Reply {
        headers: vec![("content-encoding", "gzip".into())],
        ..raw("text/event-stream", gzip.finish().unwrap())
    };
    let rig = Rig::with(Api::Completions, 200_000);
    let mut client = rig.start(&[]);
    for (name, reply) in [
        (
            "parts",
            deltas([json!({"content": [{"type": "text", "text": "Fi"}, "ne."]})]),
        ),
        (
            "odd fields",
            deltas([json!({"content": "Fine.", "reasoning": {}, "tool_calls": "", "refusal": false})]),
        ),
        (
            "noise",
            events([
                Value::Null,
                "ping".into(),
                json!({"id": 7, "error": {}, "choices": [null]}),
                whole.clone(),
            ]),
        ),
        ("labelled JSON", raw("application/json", one_event.clone())),
        (
            "labelled HTML",
            raw("text/html", format!("\u{feff}\n: hello\n\n{one_event}")),
        ),
        (
            "no blank lines",
            raw("text/event-stream", one_event.replace("\n\n", "\n") + "data: [DONE]"),
        ),
        (
            "one to a line",
            raw("application/x-ndjson", one_event.replace("data: ", "")),
        ),
        ("not streamed", raw("text/event-stream", whole.to_string())),
        ("compressed", compressed),
    ] {
        rig.model.script([reply]);
        assert_eq!(client.ask("go").said("assistant"), ["Fine."], "{name}");
    }
}

#[test]
fn each_api_may_answer_without_streaming() {
    let arguments = json!({"path": "a"});
    let anthropic_call = json!({"type": "tool_use", "id": "c", "name": "read", "input": arguments});
    let function = json!({"name": "read", "arguments": arguments.to_string()});
    let responses_call = json!({"type": "function_call", "call_id": "c", "name": "read", "arguments": arguments});
    let google_call = json!({"functionCall": {"name": "read", "args": arguments}});
    for (api, body) in Api::ALL.into_iter().zip([
        json!({"type": "message", "content": [anthropic_call], "stop_reason": "tool_use"}),
        json!({"choices": [{"message": {"tool_calls": [{"id": "c", "function": function}]}, "finish_reason": "stop"}]}),
        json!({"object": "response", "status": "completed", "output": [responses_call]}),
        json!([{"candidates": [{"content": {"parts": [google_call]}, "finishReason": "STOP"}]}]),
    ]) {
        let rig = Rig::with(api, 200_000);
        rig.put("a", "alpha");
        rig.model.script([raw("application/json", body.to_string())]);
        assert_eq!(rig.start(&[]).ask("go").said("toolResult"), ["alpha"], "{api:?}");
    }
}

#[test]
fn a_page_or_a_stray_object_is_an_error_that_shows_it() {
    let rig = Rig::with(Api::Completions, 200_000);
    for body in [
        "<html>Sign in to the guest network</html>",
        r#"{"msg":"Sign in first"}"#,
    ] {
        rig.model.script([raw("text/plain", body)]);
        let finished = rig.run(&["-p", "go"], "");
        assert_eq!(finished.status, 1);
        assert_contains(&finished.stderr, "Sign in");
        assert_contains(&finished.stderr, "check the base URL");
    }
}

#[test]
fn leading_think_tags_are_no_part_of_the_answer_on_any_api() {
    for api in Api::ALL {
        let rig = Rig::with(api, 200_000);
        rig.model.script([text("<think>Easy.</think>\nFine.")]);
        let mut client = rig.start(&[]);
        let expected = json!([{"thinking": "Easy."}, {"text": "Fine."}]);
        assert_has(&last_reply(&client.ask("go"))["content"], expected);
        client.ask("again");
        assert_contains(&rig.model.last().text(), "Fine.");
    }
}

#[test]
fn leading_think_tags_are_thinking_wherever_the_stream_is_cut() {
    let whole = "\n<think>Is 3 < 4? </th Yes.</think>\n\nIt is. <think>stays</think>";
    let rig = Rig::with(Api::Completions, 200_000);
    let mut client = rig.start(&[]);
    for size in [1, 2, 5, 100] {
        let pieces = whole.as_bytes().chunks(size);
        rig.model.script([deltas(
            pieces.map(|piece| json!({"content": str::from_utf8(piece).unwrap()})),
        )]);
        let expected = json!([{"thinking": "Is 3 < 4? </th Yes."}, {"text": "It is. <think>stays</think>"}]);
        assert_has(&last_reply(&client.ask("go"))["content"], expected);
    }
    assert_eq!(rig.model.last().messages()[2]["content"], whole.trim_start());
    for plain in ["<th", "<thin> ice", " <b>bold</b>"] {
        rig.model
            .script([deltas(plain.chars().map(|character| json!({"content": character})))]);
        assert_eq!(client.ask("go").said("assistant"), [plain]);
    }
}

fn fragment(index: Value, id: Value, name: Value, arguments: &str) -> Value {
    json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]})
}

#[test]
fn one_call_stays_one_however_its_fragments_are_labelled() {
    const NONE: Value = Value::Null;
    let pieces = [r#"{"path":"a","edits":[{"oldText":"x","#, r#""newText":"y"}"#, "]}"];
    type Labels = fn(usize) -> [Value; 3];
    let labellings: [Labels; 5] = [
        |n| [json!(-1), json!("c"), if n == 0 { json!("edit") } else { NONE }],
        |n| {
            [
                json!("0"),
                json!(format!("c{n}")),
                if n == 0 { json!("edit") } else { NONE },
            ]
        },
        |n| [json!(0), json!(n), json!("edit")],
        |n| [json!(n), NONE, if n == 0 { json!("edit") } else { json!("") }],
        |n| {
            [
                NONE,
                if n == 1 { json!("c") } else { NONE },
                if n == 1 { json!("edit") } else { NONE },
            ]
        },
    ];
    let rig = Rig::with(Api::Completions, 200_000);
    let mut client = rig.start(&[]);
    for (number, labels) in labellings.into_iter().enumerate() {
        rig.put("a", "x");
        let fragments = pieces.iter().enumerate().map(|(n, piece)| {
            let [index, id, name] = labels(n);
            fragment(index, id, name, piece)
        });
        rig.model.script([deltas(fragments)]);
        assert_eq!(client.ask("go").said("toolResult").len(), 1, "labelling {number}");
        assert_eq!(rig.get("a"), "y", "labelling {number}");
    }
}

#[test]
fn arguments_with_one_clear_meaning_are_taken() {
    let strict = r#"{"path":"out","content":"a\n\tb \\d"}"#;
    let rig = Rig::with(Api::Completions, 200_000);
    let mut client = rig.start(&[]);
    for arguments in [
        "{\"path\":\"out\",\"content\":\"a\n\tb \\d\",}".to_owned(),
        json!(strict).to_string(),
        format!("{{}}{strict}"),
        strict.repeat(2),
    ] {
        rig.put("out", "old");
        rig.model
            .script([deltas([fragment(json!(0), json!("c"), json!("write"), &arguments)])]);
        client.ask("go");
        assert_eq!(rig.get("out"), "a\n\tb \\d", "{arguments}");
    }
    rig.model.script([deltas([fragment(
        json!(0),
        json!("c"),
        json!("write"),
        r#"{"path":"out","content":"cut"#,
    )])]);
    assert_eq!(client.ask("go").messages("toolResult")[0]["isError"], true);
    assert_eq!(rig.get("out"), "a\n\tb \\d");
}

#[test]
fn a_tool_name_is_understood_or_else_made_harmless() {
    for api in Api::ALL {
        let rig = Rig::with(api, 200_000);
        rig.put("a", "alpha");
        let mut client = rig.start(&[]);
        for name in ["Read", "functions.read", " read<|channel|>commentary"] {
            rig.model.script([call(name, json!({"path": "a"}))]);
            assert_eq!(client.ask("go").said("toolResult"), ["alpha"], "{name}");
        }
        for (name, sent) in [
            ("", "unnamed"),
            ("réad a file", "r_ad_a_file"),
            (&"x".repeat(99), &"x".repeat(64)),
        ] {
            rig.model.script([call(name, json!({}))]);
            assert_contains(&client.ask("go").said("toolResult")[0], "not found");
            assert_contains(&rig.model.last().body.to_string(), &format!("\"name\":\"{sent}\""));
        }
    }
}

#[test]
fn fragments_find_their_calls() {
    const NONE: Value = Value::Null;
    let opening = |id: &str, arguments: &str| fragment(json!(0), json!(id), json!("read"), arguments);
    let sequel = |index: u32, id: &str, arguments: &str| fragment(json!(index), json!(id), NONE, arguments);
    let second_call = opening("y", r#"{"path":"b"}"#);
    let interleaved = vec![
        opening("x", r#"{"pa"#),
        opening("y", r#"{"path""#),
        sequel(0, "x", r#"th":"a"}"#),
        sequel(0, "y", r#":"b"}"#),
    ];
    let wrong_index = vec![
        opening("x", r#"{"pa"#),
        fragment(json!(1), json!("y"), json!("read"), r#"{"path":"#),
        sequel(1, "x", r#"th":"a"}"#),
        sequel(1, "y", r#""b"}"#),
    ];
    let split_name = vec![
        fragment(json!(0), json!("x"), json!("r"), ""),
        fragment(json!(0), NONE, json!("ead"), r#"{"path":"a"}"#),
        second_call.clone(),
    ];
    let cumulative = vec![
        opening("x", r#"{"pa"#),
        sequel(0, "x", r#"{"path":"#),
        sequel(0, "x", r#"{"path":"a"}"#),
        second_call,
    ];
    let rig = Rig::with(Api::Completions, 200_000);
    rig.put("a", "alpha");
    rig.put("b", "beta");
    let mut client = rig.start(&[]);
    for fragments in [interleaved, wrong_index, split_name, cumulative] {
        rig.model.script([deltas(fragments.clone())]);
        assert_eq!(client.ask("go").said("toolResult"), ["alpha", "beta"], "{fragments:?}");
    }
}

#[test]
fn stray_and_repeated_think_tags_are_no_part_of_the_answer() {
    let rig = Rig::with(Api::Completions, 200_000);
    let mut client = rig.start(&[]);
    for whole in ["</think>\n\nFine.", "<think>a</think>\n<think>b</think> Fine."] {
        rig.model
            .script([deltas(whole.chars().map(|character| json!({"content": character})))]);
        assert_eq!(client.ask("go").said("assistant"), ["Fine."], "{whole}");
    }
}

#[test]
fn an_anthropic_event_may_have_its_type_in_its_name_alone() {
    let rig = Rig::with(Api::Anthropic, 200_000);
    let words = json!({"delta": {"text": "Fine."}});
    let ending = json!({"delta": {"stop_reason": "end_turn"}});
    let body = format!("event: content_block_delta\ndata: {words}\n\nevent: message_delta\ndata: {ending}\n\n");
    rig.model.script([raw("text/event-stream", body)]);
    assert_eq!(rig.start(&[]).ask("go").said("assistant"), ["Fine."]);
}
