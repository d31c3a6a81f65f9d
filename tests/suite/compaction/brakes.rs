//! What stops compaction from looping, and the summary that code builds.

use super::*;

#[test]
fn without_a_summary_code_builds_one() {
    let rig = foreground_rig();
    let first = notes_with("the-goal", "the-rule", "earlier-work");
    script(
        &rig,
        [first, refusal(400, "no thanks")],
        [write("made.txt", "x"), step(24_000), step(2500)],
    );
    let mut client = resume_with(&rig, 6);
    compact(&mut client);
    let records = client.ask("the-request");
    let summary = text_of(&records.of_type("compaction_end")[0]["result"]["summary"]);
    for part in [
        "ask-000",
        "the-request",
        "the-goal",
        "the-rule",
        "earlier-work",
        "<modified-files>\nmade.txt",
    ] {
        assert_contains(&summary, part);
    }
    assert_contains(section(&summary, "Active context"), "details are missing");
    assert_contains(&notices(&records)[0], "no thanks");
}

#[test]
fn three_failures_open_the_breaker_and_the_session_goes_on() {
    let rig = foreground_rig();
    script(&rig, vec![refusal(400, "no thanks"); 9], vec![step(4000); 32]);
    let records = rig.start(&[]).ask("work");
    assert!(reasons(&records).len() > 3);
    assert_eq!(summary_requests(&rig).len(), 3);
    assert_contains(notices(&records).last().unwrap(), "three summaries in a row");
}

#[test]
fn a_success_resets_the_count_of_failures() {
    let (rig, no) = (foreground_rig(), || refusal(400, "no thanks"));
    script(&rig, [no(), no(), notes("x"), no(), no()], vec![step(4000); 38]);
    let compactions = reasons(&rig.start(&[]).ask("work")).len();
    assert!(compactions > 5);
    assert_eq!(summary_requests(&rig).len(), compactions);
}

#[test]
fn three_ineffective_compactions_stop_the_threshold_but_not_overflow_recovery() {
    let rig = foreground_rig();
    rig.put("AGENTS.md", filler(24_000));
    script(
        &rig,
        [],
        vec![step(8); 8].into_iter().chain([refusal(400, "prompt is too long")]),
    );
    let mut client = rig.start(&[]);
    let records = client.ask("work");
    assert_eq!(reasons(&records), ["threshold", "threshold", "threshold", "overflow"]);
    assert_eq!(notices(&records).len(), 1);
    assert_contains(&notices(&records)[0], "saved next to nothing");
    assert_eq!(reasons(&client.ask("a new turn")), ["threshold"]);
}

#[test]
fn ten_attempts_stop_all_of_it_for_the_turn() {
    let rig = foreground_rig();
    script(&rig, [], vec![step(8000); 60]);
    let mut client = rig.start(&[]);
    let records = client.prompt("work");
    assert_eq!(records.one("agent_settled")["outcome"], "failed");
    assert_eq!(reasons(&records).len(), 10);
    assert_contains(&notices(&records).concat(), "ten times");
    script(&rig, [], []);
    assert_eq!(reasons(&client.ask("a new turn")), ["threshold"]);
}

#[test]
fn a_retry_does_not_compact_again_without_new_messages() {
    let rig = foreground_rig();
    script(
        &rig,
        [notes(&filler(24_000))],
        [refusal(503, "busy"), refusal(503, "busy")],
    );
    assert_eq!(reasons(&resume_with(&rig, 23).ask("go")), ["threshold"]);
}

#[test]
fn an_abort_leaves_no_summary_of_any_kind() {
    let (rig, gate) = (foreground_rig(), Gate::default());
    script(&rig, [notes("late").behind(&gate)], []);
    let mut client = resume_with(&rig, 23);
    client.data("prompt", json!({"message": "go"}));
    gate.reached();
    client.get("abort");
    assert_eq!(
        client.find(0, |record| record["type"] == "agent_settled")["outcome"],
        "aborted"
    );
    assert_eq!(client.seen.one("compaction_end")["aborted"], true);
    assert!(entries(&mut client).of_type("compaction").is_empty());
}
