use super::*;

#[test]
fn input_is_rewritten_handled_or_blocked() {
    let (rig, mut agent) = with_extension(
        r#"hook("input", lambda r: {"ping": {"handled": True}, "rude": {"block": "manners"}}.get(r["text"], {"text": r["text"].upper()}))"#,
    );
    assert_eq!(
        agent.data("prompt", json!({"message": "ping"}))["disposition"],
        "handled"
    );
    assert_contains(&agent.refused("prompt", json!({"message": "rude"})), "manners");
    assert!(rig.model.requests().is_empty());
    assert_eq!(agent.ask("hello").said("user"), ["HELLO"]);
}

#[test]
fn a_message_before_the_run_is_visible_and_logged() {
    let (rig, mut agent) = with_extension(r#"hook("before_run", lambda r: {"message": "About " + r["text"]})"#);
    let records = agent.ask("cats");
    assert_has(&records.messages("custom")[0], json!({"display": true}));
    assert_contains(&rig.model.last().text(), "About cats");
    assert_contains(&rig.get(agent.session_file()), "About cats");
}

#[test]
fn context_edits_are_logged_once_and_hold_without_the_extension() {
    let (rig, mut agent) = with_extension(
        r#"hook("context", lambda r: {"edits": [{"entryId": r["items"][0]["entryId"], "content": "[removed]"}]})"#,
    );
    agent.ask("My password is hunter2");
    agent.ask("And now?");
    let file = agent.session_file();
    agent.end();
    assert_eq!(rig.entries(&file).of_type("context_edit").len(), 1);
    rig.start(&["--no-extensions", "--session", file.to_str().unwrap()])
        .ask("Still?");
    assert_eq!(rig.model.requests().len(), 3);
    for request in rig.model.requests() {
        assert_contains(&request.text(), "[removed]");
        assert_lacks(&request.text(), "hunter2");
    }
}

#[test]
fn leaving_out_half_of_a_call_and_its_result_keeps_the_request_valid() {
    for role in ["assistant", "toolResult"] {
        let (rig, mut agent) = with_extension(&format!(
            r#"hook("context", lambda r: {{"edits": [{{"entryId": i["entryId"]}} for i in r["items"] if i["message"]["role"] == "{role}"]}})"#
        ));
        result_of(&rig, &mut agent, bash("echo $((6 * 7))00"));
        assert_lacks(&rig.model.last().text(), "4200");
    }
}

#[test]
fn a_call_is_blocked_or_changed_and_the_rules_judge_the_change() {
    let rig = Rig::new([]);
    for_user(
        &rig,
        "own",
        r#"hook("tool_call", lambda r: {"block": "not that"} if "no" in r["args"]["command"] else {"args": {"command": r["args"]["command"][5:]}}, tools=["bash"])"#,
    );
    let mut agent = rig.start(&["--permission", "bash:rm *=deny"]);
    assert_contains(&result_of(&rig, &mut agent, bash("touch no")), "not that");
    assert_eq!(result_of(&rig, &mut agent, bash("echo echo changed")).trim(), "changed");
    result_of(&rig, &mut agent, write("kept", "text"));
    assert_contains(&result_of(&rig, &mut agent, bash("echo rm kept")), "Permission denied");
    assert_eq!(
        (rig.work.join("no").exists(), rig.get("kept").as_str()),
        (false, "text")
    );
}

#[test]
fn what_a_hook_takes_out_of_a_result_is_seen_nowhere() {
    let (rig, mut agent) = with_extension(r#"hook("tool_result", lambda r: {"content": "[removed]"})"#);
    rig.put("secret", "hunter2");
    assert_eq!(result_of(&rig, &mut agent, bash("cat secret")), "[removed]");
    let file = rig.get(agent.session_file());
    assert_lacks(
        &format!("{file}{}{}", json!(agent.seen), rig.model.last().body),
        "hunter2",
    );
}

#[test]
fn a_summary_stands_in_for_the_models() {
    let rig = Rig::new([]);
    rig.settings(json!({"compaction": {"keepRecentTokens": 1}}));
    for_user(
        &rig,
        "own",
        r#"hook("summary", lambda r: {"summary": "Our own, " + r["customInstructions"]})"#,
    );
    let long = "word ".repeat(3000);
    let mut agent = rig.resume(&rig.save_history(&["First request", &long, "Second request", "Fine"]));
    let summary = text_of(&agent.data("compact", json!({"customInstructions": "briefly"}))["summary"]);
    assert_contains(&summary, "Our own, briefly");
    assert_contains(&summary, "First request");
    assert!(rig.model.requests().is_empty());
}

#[test]
fn a_blocking_hook_that_fails_in_any_way_blocks() {
    for (handler, why) in [
        (r#"lambda r: {"error": "broken"}"#, "broken"),
        (r#"lambda r: {"block": 7}"#, "malformed"),
        ("lambda r: sys.exit(3)", "gone"),
        (r#"lambda r: until("never"), timeoutMs=50"#, "did not answer"),
    ] {
        let (rig, mut agent) = with_extension(&format!(r#"hook("tool_call", {handler})"#));
        for _ in 0..2 {
            assert_contains(&result_of(&rig, &mut agent, write("made", "")), why);
        }
        assert!(!rig.work.join("made").exists());
        assert_contains(&errors(&agent), why);
    }
}

#[test]
fn each_kind_of_hook_blocks_its_own_thing_unless_it_asks_not_to() {
    let failing =
        |hook: &str, more: &str| with_extension(&format!(r#"hook("{hook}", lambda r: {{"error": "broken"}}{more})"#));
    let (_rig, mut agent) = failing("input", "");
    assert_contains(&agent.refused("prompt", json!({"message": "Hi"})), "blocked");
    let (rig, mut agent) = failing("context", "");
    assert_eq!(agent.prompt("Hi").one("agent_settled")["outcome"], "failed");
    assert!(rig.model.requests().is_empty());
    let (rig, mut agent) = failing("tool_result", "");
    assert_contains(&result_of(&rig, &mut agent, bash("true")), "withheld");
    for (hook, more) in [("before_run", ""), ("tool_call", ", blocking=False")] {
        let (rig, mut agent) = failing(hook, more);
        assert_eq!(result_of(&rig, &mut agent, bash("echo ran")).trim(), "ran");
        assert_contains(&errors(&agent), "broken");
    }
}

#[test]
fn no_call_slips_past_a_guard_while_it_restarts() {
    let (rig, mut agent) = with_extension(r#"hook("tool_call", lambda r: {"block": "guarded"}, tools=["write"])"#);
    rig.model.script([
        read("builtin:write-extension"),
        call("reload", json!({})).and(write("made", "")),
    ]);
    // The call may also meet the old process as it ends, which blocks it for another reason.
    assert_contains(&agent.ask("Go.").said("toolResult")[2], "Blocked");
    assert!(!rig.work.join("made").exists());
}
