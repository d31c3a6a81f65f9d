//! The `compact` command.

use super::*;

#[test]
fn it_reports_and_logs_as_pi_does() {
    let rig = foreground_rig();
    let mut client = resume_with(&rig, 6);
    let result = client.get("compact");
    assert_has(&client.seen.one("compaction_start"), json!({"reason": "manual"}));
    let end = json!({"reason": "manual", "aborted": false, "willRetry": false, "result": result});
    assert_has(&client.seen.one("compaction_end"), end);
    assert_has(
        &result,
        json!({"firstKeptEntryId": "00000009", "details": {"readFiles": [], "modifiedFiles": []}}),
    );
    assert!(result["estimatedTokensAfter"].as_u64() < result["tokensBefore"].as_u64());
    assert_eq!(result["usage"]["input"], rig.model.last().tokens());

    let file = client.session_file();
    let entry = rig.entries(&file).one("compaction");
    for field in ["summary", "firstKeptEntryId", "tokensBefore", "usage", "details"] {
        assert_eq!(entry[field], result[field], "{field}");
    }
    assert_eq!(client.get("get_messages")["messages"][0]["role"], "compactionSummary");
    client.end();
    rig.resume(&file).ask("next");
    let sent = rig.model.last().text();
    ["some work", "ask-000", "answer-004", "answer-005"]
        .iter()
        .for_each(|part| assert_contains(&sent, part));
    assert_lacks(&sent, "answer-003");
}

#[test]
fn the_request_repeats_the_live_one() {
    let rig = foreground_rig();
    rig.give_models(json!({"reasoning": true}));
    let mut client = resume_with(&rig, 6);
    client.data("set_thinking_level", json!({"level": "low"}));
    client.ask("go");
    let live = rig.model.last();
    compact(&mut client);
    let asked = rig.model.last();
    for field in ["system", "tools", "thinking", "tool_choice"] {
        assert_eq!(asked.body[field], live.body[field], "{field}");
    }
    assert!(unmarked(&asked).starts_with(&unmarked(&live)));
    assert_contains(&asked.last_text(), "byte for byte");
}

#[test]
fn it_refuses_when_there_is_nothing_to_do() {
    let rig = foreground_rig();
    assert_contains(&rig.start(&[]).refused("compact", json!({})), "Nothing to compact");
    assert_contains(
        &resume_with(&rig, 1).refused("compact", json!({})),
        "Nothing to compact",
    );
    let mut client = resume_with(&rig, 6);
    compact(&mut client);
    assert_contains(&client.refused("compact", json!({})), "Already compacted");
    assert_eq!(rig.model.requests().len(), 1);
}

#[test]
fn a_huge_first_message_goes_by_itself() {
    let rig = foreground_rig();
    let mut client = rig.resume(&rig.save_history(&[&filler(9000), "one", "two", "three"]));
    assert_eq!(client.get("compact")["firstKeptEntryId"], "00000001");
}

#[test]
fn a_bad_summary_is_asked_for_once_more_and_then_changes_nothing() {
    let rig = foreground_rig();
    let mut client = resume_with(&rig, 6);
    let before = client.get("get_messages");
    for (bad, why, asked) in [
        (text(""), "empty", 2),
        (
            Reply {
                too_long: true,
                ..notes("cut")
            },
            "cut off",
            2,
        ),
        (
            text(&notes("x").text.replace("## Remaining tasks", "")),
            "Remaining tasks",
            2,
        ),
        (notes("x").and(bash("touch ran")), "calls a tool", 2),
        (refusal(400, "no thanks"), "no thanks", 1),
    ] {
        script(&rig, [bad.clone(), bad], []);
        let (since, requests) = (client.seen.len(), rig.model.requests().len());
        assert_contains(&client.refused("compact", json!({})), why);
        assert_contains(
            &text_of(&client.seen[since..].one("compaction_end")["errorMessage"]),
            why,
        );
        assert_eq!(rig.model.requests().len() - requests, asked, "{why}");
    }
    assert_eq!(client.get("get_messages"), before);
    assert!(entries(&mut client).of_type("compaction").is_empty() && !rig.work.join("ran").exists());
    let billed: usize = rig.model.requests()[..8].iter().map(Request::tokens).sum();
    assert_eq!(client.get("get_session_stats")["tokens"]["input"], billed);

    // The breaker is open by now, and holds back only automatic summaries.
    script(&rig, [text(""), notes("second try")], []);
    assert_contains(&compact(&mut client), "second try");
}

#[test]
fn a_transient_error_is_retried() {
    let rig = foreground_rig();
    script(
        &rig,
        [
            refusal(503, "busy"),
            Reply {
                broken: true,
                ..notes("half")
            },
            notes("whole"),
        ],
        [],
    );
    let mut client = resume_with(&rig, 6);
    assert_eq!(section(&compact(&mut client), "Work completed"), "whole");
    assert_eq!(client.seen.of_type("summarization_retry_scheduled").len(), 2);
    client.seen.one("summarization_retry_finished");
}

#[test]
fn it_can_be_aborted() {
    let (rig, gate) = (foreground_rig(), Gate::default());
    script(&rig, [notes("late").behind(&gate)], []);
    let mut client = resume_with(&rig, 6);
    client.send(json!({"type": "compact", "id": "it"}));
    gate.reached();
    assert_eq!(client.get("get_state")["isCompacting"], true);
    client.get("abort");
    assert_has(&client.response("it"), json!({"success": false, "code": "aborted"}));
    assert_has(
        &client.seen.one("compaction_end"),
        json!({"aborted": true, "result": null}),
    );
    assert!(entries(&mut client).of_type("compaction").is_empty());
}

#[test]
fn input_that_arrives_meanwhile_is_delivered_once_and_in_order() {
    let (rig, gate) = (foreground_rig(), Gate::default());
    script(&rig, [notes("x").behind(&gate)], []);
    let mut client = resume_with(&rig, 6);
    client.send(json!({"type": "compact"}));
    gate.reached();
    let kinds = ["prompt", "steer", "follow_up"];
    kinds
        .iter()
        .for_each(|kind| client.send(json!({"type": kind, "id": kind, "message": format!("by-{kind}")})));
    gate.open();
    kinds
        .iter()
        .for_each(|kind| assert_eq!(client.response(kind)["success"], true));
    client.run("prompt", json!({"message": "by-last", "streamingBehavior": "followUp"}));
    client.end();
    let sent = rig.model.last().text();
    let mut heard: Vec<_> = sent.lines().filter(|line| line.starts_with("by-")).collect();
    heard.retain(|line| *line != "by-last");
    assert_eq!(heard, ["by-prompt", "by-steer", "by-follow_up"]);
}

#[test]
fn a_second_one_splits_a_turn_and_builds_on_the_first() {
    let rig = foreground_rig();
    rig.put("AGENTS.md", "standing-rule");
    script(&rig, [notes("older-notes"), notes("newer-notes")], vec![step(1000); 5]);
    let mut client = resume_with(&rig, 6);
    compact(&mut client);
    client.ask("Take five steps.");
    client.data("compact", json!({"customInstructions": "mind-the-dates"}));
    let asked = rig.model.last().text();
    ["mind-the-dates", "older-notes", "answer-005"]
        .iter()
        .for_each(|part| assert_contains(&asked, part));
    assert_eq!(client.get("get_messages")["messages"][1]["role"], "assistant");
    client.ask("next");
    let sent = rig.model.last().text();
    ["standing-rule", "newer-notes", "Take five steps."]
        .iter()
        .for_each(|part| assert_contains(&sent, part));
    assert_lacks(&sent, "older-notes");
}
