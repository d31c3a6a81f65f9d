//! The loop: events, parallel calls, queues, aborts, retries and cost.

use crate::support::*;

fn outline(records: &[Value]) -> Vec<String> {
    let name = |record: &Value| match (record["type"].as_str().unwrap(), record["message"]["role"].as_str()) {
        (kind @ ("message_start" | "message_end"), Some(role)) => format!("{kind}:{role}"),
        (kind, _) => kind.to_owned(),
    };
    records
        .iter()
        .map(name)
        .filter(|name| !name.ends_with("_update"))
        .collect()
}

#[test]
fn parallel_calls_end_as_they_finish_and_are_reported_in_order() {
    let rig = Rig::new([bash("until [ -e go ]; do sleep 0.01; done; echo slow").and(bash("echo quick"))]);
    let mut agent = rig.start(&[]);
    agent.data("prompt", json!({"message": "Both."}));
    assert_eq!(agent.event("tool_execution_end")["toolCallId"], "call_1_1");
    rig.put("go", "");
    agent.event("agent_settled");
    let expected = "response agent_start turn_start message_start:user message_end:user message_start:assistant message_end:assistant \
        tool_execution_start tool_execution_start tool_execution_end tool_execution_end message_start:toolResult message_end:toolResult \
        message_start:toolResult message_end:toolResult turn_end turn_start message_start:assistant message_end:assistant turn_end \
        agent_end agent_settled";
    assert_eq!(outline(&agent.seen).join(" "), expected);
    assert_eq!(agent.seen.said("toolResult"), ["slow\n", "quick\n"]);
    assert_has(
        &rig.model.last().messages()[2]["content"],
        json!([{"content": "slow\n"}, {"content": "quick\n"}]),
    );
}

#[test]
fn a_call_sees_the_edits_before_it_in_the_same_reply() {
    let rig = Rig::new([write("a", "one")
        .and(edit("a", "one", "two"))
        .and(edit("a", "two", "three"))
        .and(bash("cat a"))
        .and(read("a"))]);
    assert_eq!(rig.start(&[]).ask("Go.").said("toolResult")[3..], ["three", "three"]);
}

#[test]
fn each_request_begins_with_the_one_before_on_every_api() {
    for api in Api::ALL {
        let rig = Rig::with(api, 200_000);
        rig.model.script([
            write("a", "1\n"),
            read("a").and(read("absent")),
            text("Read."),
            bash("cat a"),
        ]);
        let mut agent = rig.start(&[]);
        agent.ask("First.");
        agent.ask("Second.");
        let unmarked = |request: &Request| {
            let body = request
                .body
                .to_string()
                .replace(r#","cache_control":{"type":"ephemeral"}"#, "");
            body.strip_suffix("]}").unwrap().to_owned()
        };
        let bodies: Vec<_> = rig.model.requests().iter().map(unmarked).collect();
        assert!(
            bodies.len() == 5 && bodies.windows(2).all(|pair| pair[1].starts_with(&pair[0])),
            "{api:?}: {bodies:#?}"
        );
        assert!(rig.model.requests()[0].tokens() <= 1000);
    }
}

#[test]
fn steering_goes_before_the_next_request_and_follow_ups_after_the_last() {
    let gate = Gate::default();
    let rig = Rig::new([bash("true").behind(&gate)]);
    let mut agent = rig.start(&[]);
    agent.data("prompt", json!({"message": "first"}));
    gate.reached();
    assert_contains(&agent.refused("prompt", json!({"message": "refused"})), "busy");
    agent.data("follow_up", json!({"message": "fourth"}));
    agent.data("steer", json!({"message": "second"}));
    agent.data("prompt", json!({"message": "third", "streamingBehavior": "steer"}));
    assert_has(
        agent.seen.of_type("queue_update").last().unwrap(),
        json!({"steering": ["second", "third"], "followUp": ["fourth"]}),
    );
    gate.open();
    agent.end();
    assert_eq!(agent.seen.said("user"), ["first", "second", "third", "fourth"]);
    assert_eq!(
        (rig.model.requests().len(), agent.seen.of_type("agent_settled").len()),
        (4, 1)
    );
}

#[test]
fn an_abort_settles_first_keeps_the_queue_and_holds_later_commands_in_order() {
    let gate = Gate::default();
    let rig = Rig::new([text("Never.").behind(&gate)]);
    let mut agent = rig.start(&[]);
    agent.data("prompt", json!({"message": "Start."}));
    gate.reached();
    agent.data("follow_up", json!({"message": "kept"}));
    agent.write("{\"type\":\"abort\",\"id\":\"a\"}\n{\"type\":\"prompt\",\"id\":\"p\",\"message\":\"next\"}\n");
    agent.response("a");
    assert_has(
        &agent.seen.one("agent_settled"),
        json!({"aborted": true, "outcome": "aborted"}),
    );
    assert_eq!(agent.response("p")["success"], true);
    agent.end();
    assert_eq!(agent.seen.said("user"), ["Start.", "next", "kept"]);
}

#[test]
fn transient_failures_are_retried_and_leave_no_trace_in_the_context() {
    for api in Api::ALL {
        let rig = Rig::with(api, 200_000);
        let asked_to_wait = Reply {
            headers: vec![("retry-after", "0.025".into())],
            ..refusal(429, "Slow down.")
        };
        rig.model.script([
            asked_to_wait,
            Reply {
                broken: true,
                ..text("half said ")
            },
            text("Whole."),
        ]);
        let mut agent = rig.start(&[]);
        let records = agent.ask("Answer.");
        assert_has(
            &json!(records.of_type("auto_retry_start")),
            json!([{"attempt": 1, "delayMs": 25}, {"attempt": 2, "delayMs": 2}]),
        );
        assert_has(
            &json!(records.of_type("agent_end")),
            json!([{"willRetry": true}, {"willRetry": true}, {"willRetry": false}]),
        );
        assert_has(&records.one("auto_retry_end"), json!({"success": true, "attempt": 2}));
        assert_lacks(&rig.model.last().text(), "half said");
        assert_eq!(agent.get("get_messages")["messages"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn a_run_that_cannot_go_on_says_so() {
    let far_off = Reply {
        headers: vec![("retry-after", "3600".into())],
        ..refusal(429, "Tomorrow.")
    };
    let cut = Reply {
        too_long: true,
        ..text("And then the")
    };
    for (reply, requests, cause) in [
        (
            refusal(401, &format!("Bad key {API_KEY}")),
            1,
            "401 Bad key [provider key redacted]",
        ),
        (refusal(429, "insufficient_quota"), 1, "insufficient_quota"),
        (refusal(503, "Down."), 4, "503 Down."),
        (far_off, 1, "3600 s"),
        (cut, 1, "cut off"),
    ] {
        let rig = Rig::new(vec![reply; 9]);
        let settled = rig.start(&[]).prompt("Answer.").one("agent_settled");
        assert_eq!(
            (&settled["outcome"], rig.model.requests().len()),
            (&json!("failed"), requests),
            "{cause}"
        );
        assert_contains(settled["error"].as_str().unwrap(), cause);
    }
}

#[test]
fn the_wait_for_a_retry_can_be_given_up() {
    for (command, outcome) in [("abort_retry", "failed"), ("abort", "aborted")] {
        let rig = Rig::new([refusal(503, "Down.")]);
        rig.settings(json!({"retry": {"baseDelayMs": 59_000}}));
        let mut agent = rig.start(&[]);
        agent.data("prompt", json!({"message": "Answer."}));
        agent.event("auto_retry_start");
        agent.get(command);
        agent.end();
        assert_has(&agent.seen.one("auto_retry_end"), json!({"success": false}));
        assert_eq!(
            (&agent.seen.one("agent_settled")["outcome"], rig.model.requests().len()),
            (&json!(outcome), 1)
        );
    }
}

#[test]
fn a_call_that_is_cut_off_unknown_or_malformed_does_not_run() {
    let rig = Rig::new([
        Reply {
            too_long: true,
            ..write("cut", "hal")
        },
        call("teleport", json!({})),
        call("write", json!({"path": "bad", "content": {"a": 1}})),
    ]);
    let results = rig.start(&[]).ask("Go.").said("toolResult");
    results
        .iter()
        .zip(["cut off", "teleport not found", "content: invalid type"])
        .for_each(|(result, cause)| assert_contains(result, cause));
    assert_eq!((results.len(), rig.git(&["status", "--porcelain"])), (3, String::new()));
}

#[test]
fn usage_is_priced_by_tier_and_summed() {
    let rig = Rig::new([bash("seq 2000"), text("Done.")]);
    let tier = json!({"inputTokensAbove": 2000, "input": 2_000_000, "output": 0, "cacheRead": 0, "cacheWrite": 0});
    rig.give_models(
        json!({"cost": {"input": 1_000_000, "output": 10_000_000, "cacheRead": 0, "cacheWrite": 0, "tiers": [tier]}}),
    );
    let mut agent = rig.start(&[]);
    let replies = agent.ask("Count.").messages("assistant");
    let sizes: Vec<_> = rig.model.requests().iter().map(Request::tokens).collect();
    assert_has(
        &json!(replies),
        json!([{"usage": {"input": sizes[0], "cost": {"total": sizes[0] + 10}}}, {"usage": {"cost": {"total": 2 * sizes[1]}}}]),
    );
    let totals =
        json!({"cost": sizes[0] + 10 + 2 * sizes[1], "toolCalls": 1, "tokens": {"total": sizes[0] + sizes[1] + 3}});
    assert_has(&agent.get("get_session_stats"), totals);
}
