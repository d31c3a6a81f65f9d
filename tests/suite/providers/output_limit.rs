//! Hosts that count the prompt and the output limit together against the window.

use super::*;

/// The refusal of such a host, which counts three bytes to a token where rang estimates four.
fn refusal_of(request: &Request, window: usize) -> Option<Reply> {
    let prompt = request.body.to_string().len() / 3;
    let limit = output_limit(request);
    let message = format!("The maximum context length is {window} tokens; you asked for {prompt} in and {limit} out.");
    (prompt + limit > window).then(|| refusal(400, &message))
}

#[test]
fn a_task_reads_ten_files_of_this_project_through_a_compaction() {
    const WINDOW: usize = 48_000;
    let files = [
        "README.md",
        "Cargo.toml",
        "Cargo.lock",
        "docs/boomerang.md",
        "docs/security.md",
        "docs/models.md",
        "docs/extensions.md",
        "protocol/src/command/extensions.rs",
        "protocol/src/event/mod.rs",
        "src/agent/calls.rs",
    ];
    for api in Api::ALL {
        let rig = Rig::with(api, WINDOW);
        rig.give_models(json!({"maxTokens": WINDOW}));
        rig.settings(json!({"compaction": {"foldToolOutput": false}}));
        for file in files {
            rig.put(
                file,
                std::fs::read(format!("{}/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap(),
            );
        }
        let mut reads = files.into_iter().map(read);
        rig.model.answer(move |request| match refusal_of(request, WINDOW) {
            Some(refusal) => refusal,
            None if request.wants_summary() => valid_summary(),
            None => reads.next().unwrap_or(text("Read them all.")),
        });
        let records = rig
            .start(&[])
            .run("boomerang", json!({"task": "Read the files.", "followUp": false}));
        assert_has(&records.one("boomerang_end"), json!({"status": "completed"}));
        let results = records.messages("toolResult");
        assert_eq!(
            results.iter().filter(|result| result["isError"] == false).count(),
            10,
            "{api:?}"
        );
        assert!(!records.of_type("compaction_end").is_empty(), "{api:?}");
        assert!(
            records
                .of_type("extension_ui_request")
                .iter()
                .all(|notice| notice["notifyType"] != "warning")
        );
    }
}

#[test]
fn a_model_whose_limit_is_its_window_is_not_asked_for_all_of_it() {
    let rig = Rig::with(Api::Completions, 256_000);
    rig.give_models(json!({"maxTokens": 256_000}));
    rig.start(&[]).ask("go");
    assert_eq!(output_limit(&rig.model.last()), 64_000);
}

#[test]
fn a_refused_limit_is_lowered_before_anything_is_compacted() {
    for (window, max_tokens, expected) in [
        (40_000, 40_000, [32_768, 8192, 8192]),
        (12_000, 8000, [8000, 4000, 4000]),
    ] {
        let rig = Rig::with(Api::Completions, window);
        rig.give_models(json!({"maxTokens": max_tokens}));
        rig.model
            .answer(move |request| refusal_of(request, window / 2).unwrap_or(text("done")));
        let mut client = rig.start(&[]);
        client.ask("one");
        client.ask("two");
        let limits: Vec<_> = rig.model.requests().iter().map(output_limit).collect();
        assert_eq!(limits, expected);
        assert!(client.seen.of_type("compaction_start").is_empty());
        assert_eq!(client.seen.said("assistant"), ["done", "done"]);
    }
}

#[test]
fn a_host_may_allow_less_output_or_want_another_field() {
    let rig = Rig::with(Api::Completions, 200_000);
    rig.model
        .answer(|request| match request.body["max_completion_tokens"].as_u64() {
            None => refusal(
                400,
                "'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
            ),
            Some(4097..) => refusal(400, "max_tokens is too large: 8192. This model supports at most 4,096."),
            Some(_) => text("done"),
        });
    let mut client = rig.start(&[]);
    client.ask("one");
    client.ask("two");
    let limits: Vec<_> = rig.model.requests().iter().map(output_limit).collect();
    assert_eq!(limits, [8192, 8192, 4096, 4096]);
    assert_eq!(client.get("get_context")["request"]["max_completion_tokens"], 4096);
}

#[test]
fn an_answer_that_stops_far_below_the_limit_has_met_a_smaller_window() {
    let rig = Rig::with(Api::Completions, 200_000);
    let cut = Reply {
        too_long: true,
        ..text("Half an ans")
    };
    rig.model.script([cut, valid_summary(), text("A whole answer.")]);
    let history = rig.save_history(&["Hello.", &"word ".repeat(3000)]);
    let records = rig.resume(&history).ask("go");
    assert_eq!(records.one("compaction_start")["reason"], "overflow");
    assert_eq!(records.said("assistant").pop().unwrap(), "A whole answer.");
}

#[test]
fn a_tiny_window_is_used_whatever_the_definition_says() {
    for declared in [4096, 128_000] {
        let rig = Rig::with(Api::Completions, declared);
        rig.give_models(json!({"maxTokens": 16_384}));
        rig.model.answer(|request| match refusal_of(request, 3000) {
            Some(_) => refusal(400, "This exceeds the context window."),
            None => text("done"),
        });
        let mut client = rig.start(&[]);
        client.ask("one");
        let first_tries = rig.model.requests().len();
        client.ask("two");
        assert_eq!(client.seen.said("assistant"), ["done", "done"], "{declared}");
        assert_eq!(rig.model.requests().len(), first_tries + 1, "{declared}");
    }
}

#[test]
fn a_long_prompt_that_overflows_is_not_sent_over_and_over() {
    let rig = Rig::with(Api::Completions, 200_000);
    rig.give_models(json!({"maxTokens": 32_000}));
    rig.model.answer(|request| match request.body.to_string().len() {
        _ if request.wants_summary() => valid_summary(),
        200_000.. => refusal(400, "This exceeds the context window."),
        _ => text("done"),
    });
    let message = "word ".repeat(2500);
    let history = rig.save_history(&[message.as_str(); 20]);
    rig.resume(&history).ask("go");
    let requests = rig.model.requests();
    let refused = requests.iter().take_while(|request| !request.wants_summary());
    assert_eq!(refused.map(output_limit).collect::<Vec<_>>(), [32_000, 8192]);
}

#[test]
fn a_limit_that_the_balance_covers_holds_for_one_request() {
    let rig = Rig::with(Api::Completions, 200_000);
    rig.model
        .script([refusal(402, "Use fewer max_tokens: you can only afford 3000.")]);
    let mut client = rig.start(&[]);
    client.ask("one");
    client.ask("two");
    let limits: Vec<_> = rig.model.requests().iter().map(output_limit).collect();
    assert_eq!(limits, [8192, 3000, 8192]);
}
