//! Plain tasks, templates, chains, rethrows and their flags.

use super::*;

#[test]
fn a_handoff_replaces_the_turns_once_and_starts_one_turn() {
    let rig = Rig::new([
        text("hello"),
        read("notes"),
        write("out", "x"),
        text("Wrote out."),
        text("It is done."),
    ]);
    rig.put("notes", "raw detail");
    let mut client = rig.start(&[]);
    client.ask("earlier chat");
    let records = client.ask("/boomerang Do it");
    let expected = "[BOOMERANG COMPLETE]\n\nTask: \"Do it\"\n\nOutcome:\nWrote out.\n\nChanged Files:\n- out (added)\n\n\
                    Relevant Reads:\n- notes\n\nCommands:\n- Ran 0 command(s)\n- Failures: none detected";
    assert_eq!(summary(&records), expected);
    assert_eq!(
        records.one("boomerang_start")["taskId"],
        records.one("boomerang_end")["taskId"]
    );
    assert_eq!(statuses(&records), ["boomerang", ""]);
    assert_eq!(notices(&records), ["Boomerang complete. Context summarized."]);

    let requests = rig.model.requests();
    assert_eq!(requests.len(), 5);
    assert_contains(&requests[1].text(), "earlier chat");
    assert_eq!(requests[4].text().matches("[BOOMERANG").count(), 1);
    assert_lacks(&requests[4].text(), "raw detail");
    for field in ["system", "tools"] {
        assert!(
            requests
                .iter()
                .all(|request| request.body[field] == requests[0].body[field])
        );
    }
    let entries = rig.entries(&client.session_file());
    assert_eq!(entries.said("toolResult")[0], "raw detail");
    let details = json!({"task": "Do it", "readFiles": ["notes"], "modifiedFiles": ["out"], "commandCount": 0});
    assert_has(
        &entries.one("branch_summary"),
        json!({"summary": expected, "fromHook": true, "details": details}),
    );
    assert_has(
        entries.of_type("custom_message").last().unwrap(),
        json!({"customType": "boomerang-handoff"}),
    );
}

#[test]
fn the_return_point_keeps_a_cache_marker() {
    let rig = Rig::new(
        [text("return point")]
            .into_iter()
            .chain((0..6).map(|n| bash(&format!("echo {n}")))),
    );
    let mut client = rig.start(&[]);
    client.ask("hi");
    client.ask("/boomerang work --rethrow 2 --no-follow-up");
    let requests = rig.model.requests();
    assert_eq!(requests.len(), 9);
    for request in &requests[1..] {
        let marked = json!([{"text": "return point", "cache_control": {"type": "ephemeral"}}]);
        assert_has(&request.messages()[1]["content"], marked);
        assert!(request.body.to_string().matches("cache_control").count() <= 4);
    }
}

#[test]
fn steps_switch_model_thinking_and_skill_and_the_session_gets_its_own_back() {
    let rig = Rig::new([]);
    rig.give_models(json!({"reasoning": true}));
    template(
        &rig,
        "a",
        "---\r\nmodel: absent, scripted/two\r\nthinking: HIGH\r\nskill: 'first'\r\n---\r\nstep a",
    );
    template(&rig, "b", "---\nskill: second\n---\nstep b");
    template(&rig, "c", "---\nmodel: three\nskill: nil\nthinking: hard\n---\nstep c");
    skill(&rig, "first", "first body");
    skill(&rig, "second", "second body");
    let mut client = rig.start(&["--thinking", "low"]);
    let records = client.ask("/boomerang /a -> /b -> /c");
    let requests = rig.model.requests();
    let models: Vec<_> = requests.iter().map(|request| text_of(&request.body["model"])).collect();
    assert_eq!(models, ["two", "two", "three", "one"]);
    let levels: Vec<_> = records
        .messages("assistant")
        .iter()
        .map(|reply| text_of(&reply["thinkingLevel"]))
        .collect();
    assert_eq!(levels, ["high", "high", "high", "low"]);
    assert_contains(&requests[0].text(), "first body");
    assert_lacks(&requests[0].text(), "second body");
    assert_contains(&requests[1].text(), "second body");
    assert_contains(&requests[2].text(), "step a");
    assert_lacks(&requests[3].text(), " body");
    assert_contains(&notices(&records).join("\n"), "Skill \"nil\" not found");
    assert_eq!(statuses(&records), ["chain 1/3", "chain 2/3", "chain 3/3", ""]);
    assert_contains(&summary(&records), "Task: \"/a -> /b -> /c (3 steps)\"");
    assert_contains(
        &summary(&records),
        "Config:\n- model: two, three\n- thinking: high\n- skill: first, second",
    );
}

#[test]
fn an_unusable_model_refuses_the_task_or_ends_its_chain() {
    let rig = Rig::new([]);
    template(&rig, "fine", "fine");
    template(&rig, "lost", "---\nmodel: x, y\n---\nlost");
    let mut client = rig.start(&[]);
    assert_contains(
        &refusal_of(&mut client, "/boomerang /lost"),
        "No available model from: x, y",
    );
    let records = client.prompt("/boomerang /fine -> /lost -> /fine");
    assert_eq!(records.said("user"), ["fine"]);
    assert_has(&records.one("agent_settled"), json!({"outcome": "failed"}));
    assert_contains(&summary(&records), "No available model from: x, y");
}

#[test]
fn a_pass_sees_earlier_handoffs_and_the_template_as_it_is_now() {
    let gate = Gate::default();
    let rig = Rig::new([text("first result").behind(&gate), text("second result")]);
    template(&rig, "t", "old words");
    let mut client = rig.start(&[]);
    run_until(&mut client, "/boomerang /t --rethrow 2", &gate);
    template(&rig, "t", "new words");
    gate.open();
    client.event("agent_settled");
    let records = &client.seen;
    assert_eq!(records.said("user"), ["old words", "new words"]);
    let second = rig.model.requests()[1].text();
    assert_contains(&second, "pass 2 of 2");
    assert_contains(&second, "first result");
    assert_lacks(&second, "old words");
    assert_contains(&summary(records), "\n\n---\n\n[BOOMERANG COMPLETE - RETHROW 2/2]");
    assert_eq!(rig.model.last().text().matches("first result").count(), 1);
    assert_eq!(
        notices(records),
        [
            "Rethrow 1/2 summarized",
            "Rethrow 2/2 summarized",
            "Rethrow complete: 2/2"
        ]
    );
}

#[test]
fn handoffs_stay_under_8000_tokens_even_across_a_resume() {
    let report = |pass: usize| format!("report {pass} {}", "w".repeat(1000));
    let rig = Rig::new((1..=120).map(|pass| {
        if pass == 80 {
            refusal(400, "no")
        } else {
            text(&report(pass))
        }
    }));
    let mut client = rig.start(&[]);
    client.prompt("/boomerang improve --rethrow 119 --no-follow-up");
    let last = summary(&client.run("boomerang_resume", json!({})));
    assert_contains(&last, &report(120));
    assert_contains(&last, "older one(s)");
    let requests = rig.model.requests();
    assert!(
        requests
            .iter()
            .all(|request| request.tokens() < requests[0].tokens() + 8000)
    );
}

#[test]
fn retries_come_before_the_collapse() {
    let rig = Rig::new([refusal(500, "busy"), text("second try")]);
    let records = rig.start(&[]).ask("/boomerang work");
    assert_has(
        &records.one("boomerang_end"),
        json!({"status": "completed", "handoff": {"outcome": "second try"}}),
    );
}

#[test]
fn a_passing_check_ends_a_rethrow_and_a_failing_one_feeds_the_next_pass() {
    let rig = Rig::new([text("claimed"), write("made", ""), text("really")]);
    let check = "test -f made || { echo lacks $((6*7)); exit 3; }";
    let records = rig
        .start(&[])
        .run("boomerang", json!({"task": "make it", "rethrow": 5, "verify": check}));
    assert_eq!(stages(&records), [(1, 1), (2, 1)]);
    assert_contains(&rig.model.requests()[1].text(), "it failed:\n```\nlacks 42");
    let handoff = json!({"validations": [{"command": check, "exitCode": 0}], "failures": []});
    assert_has(
        &records.one("boomerang_end"),
        json!({"status": "completed", "handoff": handoff}),
    );
}

#[test]
fn a_check_that_never_passes_fails_the_task() {
    let rig = Rig::new([text("All good."), text("All good.")]);
    let records = rig.start(&[]).prompt("/boomerang fix --loop 2 --verify 'exit 7'");
    let handoff = json!({"validations": [{"exitCode": 7}]});
    assert_has(
        &records.one("boomerang_end"),
        json!({"status": "failed", "handoff": handoff}),
    );
    assert_has(&records.one("agent_settled"), json!({"outcome": "failed"}));
    assert_lacks(&summary(&records), "COMPLETE");
    assert_eq!(rig.model.requests().len(), 2);
}

#[test]
fn a_fresh_task_sees_text_but_not_old_tool_output() {
    for (by_default, fields, is_fresh) in [
        (false, json!({"task": "work --fresh --rethrow 2"}), true),
        (true, json!({"task": "work", "rethrow": 2}), true),
        (true, json!({"task": "work", "rethrow": 2, "fresh": false}), false),
    ] {
        let rig = Rig::new([read("old"), text("I read it"), read("new")]);
        rig.settings(json!({"boomerang": {"fresh": by_default}}));
        rig.commit(&[("old", "old one\nold two\n"), ("new", "new one\nnew two\n")]);
        let mut client = rig.start(&[]);
        client.ask("look");
        client.run("boomerang", fields);
        let requests = rig.model.requests();
        for request in &requests[2..5] {
            assert_contains(&request.text(), "I read it");
            assert_eq!(request.text().contains("old two"), !is_fresh);
        }
        assert_contains(&requests[3].text(), "new two");
        assert_contains(&requests[5].text(), "old two");
    }
}

#[test]
fn a_second_task_is_refused_and_what_the_user_adds_is_kept() {
    let gate = Gate::default();
    let rig = Rig::new([text("begun").behind(&gate)]);
    let mut client = rig.start(&[]);
    run_until(&mut client, "/boomerang work", &gate);
    assert_contains(&refusal_of(&mut client, "/boomerang more"), "Boomerang already active.");
    assert_contains(
        &refusal_of(&mut client, "/boomerang anchor"),
        "Boomerang already active.",
    );
    client.data("steer", json!({"message": "use tabs"}));
    client.data("follow_up", json!({"message": "and then this"}));
    gate.open();
    client.event("agent_settled");
    assert_contains(&summary(&client.seen), "The user added:\n- use tabs\n\n");
    assert_contains(&rig.model.last().last_text(), "and then this");

    let gate = Gate::default();
    rig.model.script([text("chat").behind(&gate)]);
    run_until(&mut client, "talk", &gate);
    assert_contains(&refusal_of(&mut client, "/boomerang more"), "Agent is busy.");
}

#[test]
fn recall_is_opt_in_and_finds_collapsed_turns_within_bounds() {
    let rig = Rig::new((0..10).map(|n| bash(&format!("seq 500; echo {n} code zebra-$((40+2)); seq 500"))));
    assert_lacks(&context(&mut rig.start(&[])), "recall");
    let mut client = rig.start(&["--tools", "+recall"]);
    client.ask("/boomerang dig");
    assert_lacks(&context(&mut client), "zebra-42");
    let mut recall = |arguments| {
        rig.model.script([call("recall", arguments)]);
        client.ask("remember").said("toolResult").remove(0)
    };
    let found = recall(json!({"query": "ZEBRA-42 code"}));
    assert_contains(&found, "9 code zebra-42");
    assert_contains(&found, "There are more");
    assert!(found.len() < 6000);
    assert_contains(&recall(json!({"entryId": found["[entry ".len()..][..8]})), "1\n2\n3\n");
    assert_contains(&recall(json!({"query": "giraffe"})), "Nothing outside the context");
    assert_contains(&recall(json!({})), "Give a query");
}

#[test]
fn a_task_that_outgrows_the_window_still_returns_to_where_it_began() {
    let (rig, mut calls) = (Rig::with(Api::Anthropic, 40_000), 0..12);
    rig.settings(json!({"compaction": {"foldToolOutput": false}}));
    let mut client = rig.start(&[]);
    client.ask("earlier chat");
    rig.model.answer(move |request| match request.wants_summary() {
        true => text(SUMMARY),
        false => calls.next().map_or(text("report"), |n| {
            bash(&format!("yes 'some long line {n}' | head -1200 | tee f{n}"))
        }),
    });
    let records = client.ask("/boomerang work");
    assert!(!records.of_type("compaction_end").is_empty());
    assert_eq!(
        records.one("boomerang_end")["handoff"]["changedFiles"]
            .as_array()
            .unwrap()
            .len(),
        12
    );
    assert_contains(&rig.model.last().text(), "earlier chat");
    assert_lacks(&rig.model.last().text(), "the gist");
}

#[test]
fn a_one_shot_task_exits_with_its_result() {
    let rig = Rig::new([]);
    for (flags, limit, status) in [
        ("--verify true", "9", 0),
        ("--verify false", "9", 1),
        ("--rethrow 5", "2", 3),
    ] {
        assert_eq!(
            rig.run(&["--max-turns", limit, "-p", &format!("/boomerang work {flags}")], "")
                .status,
            status
        );
    }
}

#[test]
fn a_prompt_sent_at_the_last_agent_end_waits_for_the_check() {
    let rig = Rig::new([text("Done."), text("Next.")]);
    let mut client = rig.start(&[]);
    let verify = "until test -e go; do sleep 0.01; done";
    client.data(
        "boomerang",
        json!({"task": "work", "verify": verify, "followUp": false}),
    );
    client.event("agent_end");
    client.send(json!({"id": "next", "type": "prompt", "message": "Go on"}));
    // A query passes the prompt only once the check has begun.
    assert_eq!(client.get("get_state")["isStreaming"], true);
    rig.put("go", "");
    assert_eq!(client.response("next")["success"], true);
}
