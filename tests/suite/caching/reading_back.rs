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
        (bash("cat a"), "a line 6", "More is in"),
    ] {
        let result = result_of(&rig, &mut rig.start(&[]), reply);
        assert!((7900..8300).contains(&result.len()), "{}", result.len());
        assert!(result.starts_with(start), "{result}");
        assert_contains(&result, way_on);
    }
}
