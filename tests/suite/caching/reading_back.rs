//! The session's entries as `read` shows them, and the size of an output in a small window.

use super::*;

#[track_caller]
fn result_of(rig: &Rig, client: &mut Client, reply: Reply) -> String {
    rig.model.script([reply]);
    client.ask("Go").said("toolResult").remove(0)
}

#[test]
fn a_session_without_a_file_gives_its_output_back_as_the_model_saw_it() {
    let rig = Rig::new([]);
    let mut replies = reads(&rig, &FOUR);
    rig.put("a", format!("{API_KEY}\n{}", large_text("a")));
    replies.push(bash("rm a"));
    rig.model.script(replies);
    let mut client = rig.start(&["--no-session"]);
    let seen = client.ask("Look").said("toolResult").remove(0);
    client.ask("Next");
    let path = path_of_folded(&rig.model.last(), "read a");
    assert_eq!(result_of(&rig, &mut client, read(&path)), seen);
    assert_lacks(&seen, API_KEY);

    let part = call("read", json!({"path": path, "offset": 402, "limit": 1}));
    assert!(result_of(&rig, &mut client, part).starts_with("a line 400 "));
    assert_contains(
        &result_of(&rig, &mut client, read("session:index")),
        &format!("{path} [read result]"),
    );

    client.get("new_session");
    assert_contains(
        &result_of(&rig, &mut client, read(&path)),
        "This session has no message",
    );
}

#[test]
fn what_was_kept_from_the_model_cannot_be_read_back() {
    let rig = Rig::new([]);
    let file = rig.save_history(&["the password is swordfish", "noted", "forget this: marlin", "noted"]);
    let edit = |id, parent, target, replacement| json!({"type": "context_edit", "id": id, "parentId": parent, "targetId": target, "replacement": replacement});
    let replaced = edit(
        "e1",
        "00000003",
        "00000000",
        json!({"content": "the password is hidden"}),
    );
    let omitted = edit("e2", "e1", "00000002", Value::Null);
    rig.put(&file, format!("{}{replaced}\n{omitted}\n", rig.get(&file)));
    let mut client = rig.resume(&file);
    client.data("bash", json!({"command": "echo tuna", "excludeFromContext": true}));
    let excluded = text_of(&client.get("get_entries")["leafId"]);

    for id in ["00000000", "00000002", &excluded, "index"] {
        result_of(&rig, &mut client, read(&format!("session:{id}")));
    }
    let sent = rig.model.last().text();
    for word in ["swordfish", "marlin", "tuna"] {
        assert_lacks(&sent, word);
    }
    assert_contains(&sent, "session:00000000 [user] the password is hidden");
}

#[test]
fn a_request_that_a_summary_cut_can_be_read_whole_in_pages() {
    let rig = Rig::with(Api::Anthropic, 40_000);
    rig.settings(json!({"compaction": {"keepRecentTokens": 1}}));
    let log = |name| format!("{name} failed again with status 500; ").repeat(700);
    let request = format!("{}\nLeave the billing folder alone.\n{}", log("first"), log("second"));
    let mut client = rig.resume(&rig.save_history(&[&request, "noted", "more", "noted"]));
    rig.model.script([valid_summary()]);
    let summary = text_of(&client.get("compact")["summary"]);
    assert_contains(&summary, "Leave the billing folder alone.");
    assert_contains(&summary, "`session:00000000`");

    let mut whole = String::new();
    let mut offset = Some(1);
    while let Some(first) = offset {
        let page = result_of(
            &rig,
            &mut client,
            call("read", json!({"path": "session:00000000", "offset": first})),
        );
        whole += page.split("\n[").next().unwrap();
        let next = page.split_once("Use offset=");
        offset = next.map(|(_, rest)| rest.split(' ').next().unwrap().parse().unwrap());
    }
    assert_eq!(whole.replace('\n', ""), request.replace('\n', ""));
}

#[test]
fn in_a_small_window_a_call_returns_an_eighth_of_it() {
    let rig = Rig::with(Api::Anthropic, 16_000);
    rig.put("a", large_text("a"));
    for (reply, start, way_on) in [
        (read("a"), "a line 000", "Use offset="),
        (bash("cat a"), "a line 6", "more is in"),
    ] {
        let result = result_of(&rig, &mut rig.start(&[]), reply);
        assert!((7900..8300).contains(&result.len()), "{}", result.len());
        assert!(result.starts_with(start), "{result}");
        assert_contains(&result, way_on);
    }
}

#[test]
fn rules_for_files_hold_back_other_branches_but_no_folded_output() {
    for action in ["ask", "deny"] {
        let rig = Rig::new([]);
        let mut client = rig.start(&["--permission", &format!("read={action},read:?=allow")]);
        ask_to_read(&rig, &mut client, &FOUR);
        client.ask("Next");
        let path = path_of_folded(&rig.model.last(), "read a");
        assert_eq!(result_of(&rig, &mut client, read(&path)), large_text("a"));

        if action == "deny" {
            let first = client.get("get_fork_messages")["messages"][0]["entryId"].clone();
            client.data("navigate_tree", json!({"entryId": first}));
            for path in [&path, "session:index"] {
                assert_contains(&result_of(&rig, &mut client, read(path)), "Permission denied");
            }
        }
    }
}

#[test]
fn a_session_path_that_is_used_as_a_file_gets_an_error_that_shows_the_way() {
    let rig = Rig::new([]);
    let mut client = rig.start(&["--tools", "+grep"]);
    let path = "session:3fa1c09e";
    let search = call("grep", json!({"pattern": "x", "path": path}));
    for reply in [write(path, "x"), edit(path, "x", "y"), search] {
        assert_contains(&result_of(&rig, &mut client, reply), "which only read takes");
    }
    for misspelt in [format!("./{path}"), format!("/srv/app/{path}"), format!("`{path}`")] {
        let error = result_of(&rig, &mut client, read(&misspelt));
        assert_contains(&error, &format!("read exactly this path: {path}"));
    }

    let file = format!("./{path}");
    result_of(&rig, &mut client, write(&file, "a real file"));
    assert_eq!(result_of(&rig, &mut client, read(&file)), "a real file");
}

#[test]
fn the_file_of_a_long_output_is_said_to_be_gone_after_a_restart() {
    let rig = Rig::new([]);
    let mut client = rig.start(&["--tools", "+grep"]);
    let result = result_of(&rig, &mut client, bash("seq 9000"));
    let (_, rest) = result.split_once("Until a restart, more is in ").unwrap();
    let path = rest.trim_end_matches(']');
    assert!(result_of(&rig, &mut client, read(path)).starts_with("1\n2\n"));

    let file = client.session_file();
    client.end();
    let mut client = rig.resume(&file);
    for reply in [read(path), call("grep", json!({"pattern": "1", "path": path}))] {
        assert_contains(&result_of(&rig, &mut client, reply), "deleted when its session closes");
    }
}
