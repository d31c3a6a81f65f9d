//! Summaries made in the background, and how compaction meets tasks.

use std::time::Instant;

use super::*;

/// A session that is past the speculation point, with its summary held at the gate.
fn speculating(rig: &Rig, summary: Reply) -> (Client, Gate) {
    let gate = Gate::default();
    script(rig, [summary.behind(&gate), notes("made when due")], []);
    let mut client = resume_with(rig, 17);
    assert!(reasons(&client.ask("before")).is_empty());
    gate.reached();
    (client, gate)
}

/// No event tells of a summary in the background, so this asks until its cost is in the log.
fn logged_usage(client: &mut Client) -> Value {
    let started = Instant::now();
    while entries(client).of_type("usage").is_empty() {
        assert!(started.elapsed() < PATIENCE, "no usage was logged");
    }
    entries(client).one("usage")
}

fn due() -> String {
    format!("due {}", filler(5000))
}

#[test]
fn it_holds_nobody_up_and_is_applied_when_due() {
    let rig = rig_with(json!({}));
    let (mut client, gate) = speculating(&rig, notes("made early"));
    assert_eq!(client.get("get_state")["isCompacting"], false);
    assert!(reasons(&client.ask("in between")).is_empty());
    gate.open();
    let records = client.ask(&due());
    assert_eq!(section(&summary_in(&records), "Work completed"), "made early");
    assert_eq!(summary_requests(&rig).len(), 1);
    let messages = client.get("get_messages");
    assert_eq!(text_of(&messages["messages"][1]["content"]), "in between");
    assert_contains(&text_of(&messages["messages"][0]["summary"]), "] before");
    let billed: usize = rig.model.requests().iter().map(Request::tokens).sum();
    assert_eq!(client.get("get_session_stats")["tokens"]["input"], billed);
}

#[test]
fn it_starts_between_tool_turns_and_repeats_the_live_request() {
    let rig = rig_with(json!({}));
    script(&rig, [notes("made early")], [step(3000), step(3000), step(3000)]);
    let records = resume_with(&rig, 14).ask("work");
    assert_eq!(section(&summary_in(&records), "Work completed"), "made early");
    let (asked, mut turns) = (summary_requests(&rig), rig.model.requests());
    turns.retain(|request| !request.wants_summary());
    assert_eq!(asked.len(), 1);
    assert!(unmarked(&asked[0]).starts_with(&unmarked(&turns[1])));
}

#[test]
fn a_stale_one_is_dropped_and_its_cost_counted() {
    let spoilers: [fn(&mut Client); 2] = [
        |client| drop(client.data("set_model", json!({"provider": "scripted", "modelId": "two"}))),
        |client| drop(client.data("navigate_tree", json!({"entryId": "00000021"}))),
    ];
    for spoil in spoilers {
        let rig = rig_with(json!({}));
        let (mut client, gate) = speculating(&rig, notes("made early"));
        spoil(&mut client);
        gate.open();
        assert_eq!(
            logged_usage(&mut client)["usage"]["input"],
            summary_requests(&rig)[0].tokens()
        );
        assert_eq!(
            section(&summary_in(&client.ask(&due())), "Work completed"),
            "made when due"
        );
    }
}

#[test]
fn a_dropped_one_is_not_asked_for_again() {
    let rig = rig_with(json!({}));
    let (mut client, gate) = speculating(&rig, text("no sections"));
    assert_contains(&compact(&mut client), "made when due");
    gate.open();
    logged_usage(&mut client);
    assert_eq!(summary_requests(&rig).len(), 2);
}

#[test]
fn a_failed_one_is_silent_and_made_up_for_when_due() {
    let rig = rig_with(json!({}));
    let (mut client, gate) = speculating(&rig, refusal(503, "busy"));
    gate.open();
    assert_eq!(
        section(&summary_in(&client.ask(&due())), "Work completed"),
        "made when due"
    );
    assert!(notices(&client.seen).is_empty());
}

#[test]
fn none_starts_after_a_failed_or_aborted_run() {
    let (rig, gate) = (rig_with(json!({})), Gate::default());
    let last = Gate::default();
    script(
        &rig,
        [],
        [refusal(400, "no"), text("late").behind(&gate), text("x").behind(&last)],
    );
    let mut client = resume_with(&rig, 17);
    assert_eq!(client.prompt("fails").one("agent_settled")["outcome"], "failed");
    for gate in [gate, last] {
        client.data("prompt", json!({"message": "is aborted"}));
        gate.reached();
        client.get("abort");
    }
    client.end();
    assert!(summary_requests(&rig).is_empty());
}

#[test]
fn none_starts_when_switched_off_or_when_no_prompt_can_follow() {
    let rig = rig_with(json!({}));
    let file = rig.save_history(&exchanges(17));
    assert_eq!(
        rig.run(&["--session", file.to_str().unwrap(), "-p", "go"], "").status,
        0
    );
    assert!(summary_requests(&rig).is_empty());

    let rig = foreground_rig();
    script(&rig, [], [step(8), step(8), step(8)]);
    resume_with(&rig, 17).ask("go");
    assert!(summary_requests(&rig).is_empty());
}

#[test]
fn a_task_compacts_once_before_it_branches() {
    let rig = rig_with(json!({}));
    let mut client = resume_with(&rig, 17);
    let records = client.run("boomerang", json!({"task": "the-task", "rethrow": 3}));
    assert_eq!(records.one("boomerang_end")["status"], "completed");
    assert_eq!(reasons(&records), ["threshold"]);
    assert!(rig.model.requests()[0].wants_summary() && summary_requests(&rig).len() == 1);
    assert_eq!(client.get("get_messages")["messages"][0]["role"], "compactionSummary");
}

#[test]
fn a_compaction_moves_the_anchor_forward() {
    let rig = manual_rig();
    let mut client = resume_with(&rig, 2);
    client.data("prompt", json!({"message": "/boomerang anchor"}));
    client.run("boomerang", json!({"task": "first-task"}));
    client.ask("chat");
    compact(&mut client);
    client.run("boomerang", json!({"task": "second-task"}));
    client.run("boomerang", json!({"task": "third-task"}));
    client.ask("go");
    let sent = rig.model.last().text();
    ["some work", "first-task", "second-task", "third-task"]
        .iter()
        .for_each(|part| assert_contains(&sent, part));
    assert_lacks(&sent, "answer-000");
}

#[test]
fn it_gives_way_to_a_run_that_the_server_refuses_meanwhile() {
    let rig = rig_with(json!({}));
    let (mut client, gate) = speculating(&rig, notes("made early"));
    // More refusals than the settings allow for, since the server is slow to free its slot.
    script(&rig, [notes("made when due")], vec![refusal(503, "No slot is free"); 5]);
    assert_eq!(client.ask("next").of_type("auto_retry_start").len(), 5);
    gate.open();
    client.ask("no summary is started after this");
    assert_eq!(summary_requests(&rig).len(), 1);
    assert_eq!(
        section(&summary_in(&client.ask(&due())), "Work completed"),
        "made when due"
    );
}
