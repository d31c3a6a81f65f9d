//! Compaction at the threshold and after an overflow.

use super::*;

fn compacts(rig: &Rig, history: &[String]) -> bool {
    !reasons(&rig.resume(&rig.save_history(history)).ask("go")).is_empty()
}

#[test]
fn a_prompt_past_the_threshold_compacts_first_on_every_api() {
    for api in Api::ALL {
        let rig = Rig::with(api, WINDOW);
        script(&rig, [], []);
        let records = resume_with(&rig, 23).ask("the-prompt");
        assert_has(
            &records.one("compaction_end"),
            json!({"reason": "threshold", "willRetry": false}),
        );
        let sent = rig.model.last().text();
        ["ask-000", "answer-022", "the-prompt"]
            .iter()
            .for_each(|part| assert_contains(&sent, part));
        assert_lacks(&sent, "answer-000");
    }
}

#[test]
fn the_threshold_follows_the_window() {
    for (window, percent) in [(16_000, 45), (32_000, 50), (64_000, 55), (128_000, 60), (200_000, 65)] {
        let rig = Rig::with(Api::Anthropic, window);
        script(&rig, [], []);
        let history = |tokens| ["ask".to_owned(), filler(tokens)];
        assert!(!compacts(&rig, &history(window * percent / 100 - 1100)), "{window}");
        assert!(compacts(&rig, &history(window * percent / 100)), "{window}");
    }
}

#[test]
fn a_good_yield_delays_the_next_compaction_and_a_poor_one_advances_it() {
    // The threshold is 55% at first. Each case grows to a size between that and the new one.
    for (history, grown_to, is_due) in [(12_000, 23_000, false), (12_000, 24_500, true), (0, 21_000, true)] {
        let rig = rig_with(json!({"speculativeEnabled": false, "keepRecentTokens": 1}));
        let mut client = rig.resume(&rig.save_history(&["ask", &format!("a {}", filler(history)), "more", "ok"]));
        let size = client.get("compact")["estimatedTokensAfter"].as_u64().unwrap() as usize;
        // The yield is in the log, so it outlasts the process.
        let file = client.session_file();
        client.end();
        let records = rig.resume(&file).ask(&filler(grown_to - size));
        assert_eq!(!reasons(&records).is_empty(), is_due, "{history} then {grown_to}");
    }
}

#[test]
fn the_switch_and_the_settings_hold() {
    let rig = foreground_rig();
    let mut client = resume_with(&rig, 23);
    client.data("set_auto_compaction", json!({"enabled": false}));
    assert_eq!(client.get("get_state")["autoCompactionEnabled"], false);
    assert!(reasons(&client.ask("one")).is_empty());
    client.data("set_auto_compaction", json!({"enabled": true}));
    assert_eq!(reasons(&client.ask("two")), ["threshold"]);

    assert!(!compacts(&manual_rig(), &exchanges(23)));
    let reserving = |model: &str| rig_with(json!({"modelOverrides": {model: {"reserveTokens": 30_000}}}));
    assert!(compacts(&reserving("scripted/one"), &exchanges(12)));
    assert!(!compacts(&reserving("scripted/two"), &exchanges(12)));
}

#[test]
fn a_tool_result_that_crosses_the_threshold_compacts_mid_run_without_usage() {
    let rig = Rig::with(Api::Completions, WINDOW);
    rig.put("big", format!("{}\n", filler(16)).repeat(500));
    let call = json!({"index": 0, "id": "c", "function": {"name": "read", "arguments": r#"{"path":"big"}"#}});
    let chunk = json!({"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]});
    script(
        &rig,
        [],
        [Reply {
            events: Some(vec![chunk, "[DONE]".into()]),
            ..Reply::default()
        }],
    );
    let records = resume_with(&rig, 17).ask("read it");
    let place = |kind: &str| records.iter().position(|record| record["type"] == kind).unwrap();
    assert!(place("tool_execution_end") < place("compaction_start") && place("compaction_end") < place("agent_end"));
    assert_eq!(rig.model.last().messages().last().unwrap()["tool_call_id"], "c");
}

#[test]
fn after_a_run_it_blocks_only_when_the_window_is_all_but_full() {
    for (tokens, expected) in [(25_000, 0), (31_000, 1)] {
        let rig = foreground_rig();
        script(&rig, [], [text(&filler(tokens))]);
        assert_eq!(reasons(&rig.start(&[]).ask("talk")).len(), expected);
    }
}

#[test]
fn cjk_text_counts_a_token_for_each_character() {
    let rig = foreground_rig();
    assert!(compacts(&rig, &["ask".into(), "語".repeat(22_000)]));
    assert!(!compacts(&rig, &["ask".into(), "語".repeat(20_000)]));
    assert!(!compacts(&rig, &["ask".into(), "a".repeat(66_000)]));
}

#[test]
fn an_overflow_compacts_and_retries_once() {
    let rig = foreground_rig();
    script(&rig, [], [refusal(400, "prompt is too long")]);
    let mut client = resume_with(&rig, 6);
    let records = client.ask("go");
    assert_has(
        &records.one("compaction_end"),
        json!({"reason": "overflow", "willRetry": true}),
    );
    assert_eq!(records.of_type("agent_end").len(), 2);
    entries(&mut client).one("context_edit");
    assert_lacks(&client.get("get_messages").to_string(), "too long");
}

#[test]
fn a_reply_to_a_request_larger_than_the_window_compacts_without_a_retry() {
    let rig = foreground_rig();
    rig.give_models(json!({"contextWindow": 20_000}));
    // A new session's first prompt has no history to give up, and this one is far denser than it looks.
    let records = rig.start(&[]).ask(&"\"".repeat(50_000));
    assert_has(
        &records.one("compaction_end"),
        json!({"reason": "overflow", "willRetry": false}),
    );
    assert_eq!(records.said("assistant"), ["done"]);
}

#[test]
fn a_hopeless_overflow_stops_with_its_cause() {
    let rig = foreground_rig();
    rig.put("AGENTS.md", filler(25_000));
    script(&rig, [], vec![refusal(400, "prompt is too long"); 9]);
    let records = resume_with(&rig, 3).prompt("go");
    assert_eq!(records.one("agent_settled")["outcome"], "failed");
    assert_contains(&records.one("agent_settled").to_string(), "too long");
    let attempts = rig
        .model
        .requests()
        .iter()
        .filter(|request| !request.wants_summary())
        .count();
    assert!(
        attempts <= 2 && reasons(&records).len() <= 2,
        "{attempts} attempts, {:?}",
        reasons(&records)
    );
}

#[test]
fn usage_from_before_a_compaction_does_not_start_another() {
    let rig = foreground_rig();
    script(&rig, [], [text(&filler(4000))]);
    let mut client = resume_with(&rig, 19);
    client.ask("one");
    compact(&mut client);
    assert!(reasons(&client.ask("two")).is_empty());
}

#[test]
fn a_history_of_three_windows_is_summarised_in_pieces() {
    let rig = foreground_rig();
    script(&rig, (0..20).map(|n| notes(&format!("piece-{n}."))), []);
    let records = resume_with(&rig, 120).ask("go");
    let pieces: Vec<_> = summary_requests(&rig).iter().map(Request::text).collect();
    assert!(pieces.len() >= 4);
    for (n, piece) in pieces.iter().skip(1).enumerate() {
        assert_contains(piece, &format!("piece-{n}."));
    }
    let (read, sent) = (pieces.concat(), rig.model.last().text());
    for n in 0..120 {
        assert!(
            [&read, &sent]
                .iter()
                .any(|text| text.contains(&format!("answer-{n:03}"))),
            "{n}"
        );
        assert_contains(&sent, &format!("ask-{n:03}"));
    }
    assert_eq!(
        section(&summary_in(&records), "Work completed"),
        format!("piece-{}.", pieces.len() - 1)
    );
}

#[test]
fn pieces_shrink_when_the_window_is_smaller_than_declared() {
    let rig = foreground_rig();
    rig.give_models(json!({"contextWindow": 200_000}));
    let records = resume_with(&rig, 90).ask("go");
    assert_eq!(reasons(&records), ["overflow"]);
    assert_eq!(section(&summary_in(&records), "Work completed"), "some work");
}

#[test]
fn a_result_that_could_never_fit_goes_into_the_summary() {
    let rig = Rig::with(Api::Anthropic, 10_000);
    rig.put("big", format!("{}\n", filler(16)).repeat(700));
    // One call returns an eighth of the window.
    let ten_reads = std::iter::repeat_n(read("big"), 10).reduce(Reply::and);
    script(&rig, [], ten_reads);
    assert_contains(&summary_in(&rig.start(&[]).ask("read it")), "<read-files>\nbig\n");
    assert_contains(&rig.model.last().text(), "read it");
}

#[test]
fn a_large_prompt_that_fits_after_a_short_history_goes_out_whole() {
    let (rig, prompt) = (foreground_rig(), filler(WINDOW * 85 / 100));
    resume_with(&rig, 1).ask(&prompt);
    let turn = rig
        .model
        .requests()
        .into_iter()
        .find(|request| !request.wants_summary())
        .unwrap();
    assert!(turn.last_text().contains(&prompt));
}
