//! The summary of a branch that the user leaves.

use super::*;

fn leave() -> Value {
    json!({"entryId": "00000001", "summarize": true})
}

#[test]
fn it_stands_for_what_lay_beyond_the_fork() {
    let rig = manual_rig();
    rig.put("seen.txt", "tool-output");
    script(
        &rig,
        [notes("tried-in-vain")],
        [read("seen.txt").and(write("made.txt", "x"))],
    );
    let mut client = resume_with(&rig, 2);
    client.ask("try this");
    let old_leaf = entries(&mut client).pop().unwrap();
    let moved = client.data("navigate_tree", leave());

    let asked = rig.model.last().text();
    assert_contains(&asked, "answer-001");
    ["answer-000", "tool-output"]
        .iter()
        .for_each(|part| assert_lacks(&asked, part));
    let details = json!({"readFiles": ["seen.txt"], "modifiedFiles": ["made.txt"]});
    let expected = json!({"id": moved["leafId"], "parentId": "00000001", "fromId": old_leaf["id"], "details": details});
    assert_has(&entries(&mut client).one("branch_summary"), expected);

    client.ask("another way");
    let sent = rig.model.last().text();
    ["answer-000", "try this", "tried-in-vain"]
        .iter()
        .for_each(|part| assert_contains(&sent, part));
    assert_lacks(&sent, "answer-001");
    assert_contains(&compact(&mut client), "<read-files>\nseen.txt");
}

#[test]
fn if_it_fails_nothing_moves() {
    let rig = manual_rig();
    script(&rig, [text(""), text("")], []);
    let mut client = resume_with(&rig, 3);
    let before = client.get("get_messages");
    assert_contains(&client.refused("navigate_tree", leave()), "empty");
    assert_eq!(client.get("get_messages"), before);
}

#[test]
fn a_branch_larger_than_the_window_is_read_in_pieces() {
    let rig = manual_rig();
    resume_with(&rig, 60).data("navigate_tree", leave());
    let read: String = summary_requests(&rig).iter().map(Request::text).collect();
    (1..60).for_each(|n| assert_contains(&read, &format!("answer-{n:03}")));
}

#[test]
fn what_an_edit_hid_or_replaced_comes_back_in_no_summary() {
    for (command, fields) in [("navigate_tree", leave()), ("compact", json!({}))] {
        let rig = manual_rig();
        let path = rig.save_history(&exchanges(4));
        let hide = json!({"type": "context_edit", "id": "e1", "parentId": "00000007", "targetId": "00000002", "replacement": null});
        let replace = json!({"type": "context_edit", "id": "e2", "parentId": "e1", "targetId": "00000004", "replacement": {"content": "reworded"}});
        rig.put(&path, format!("{}{hide}\n{replace}\n", rig.get(&path)));
        let mut client = rig.resume(&path);
        client.data(command, fields);
        client.ask("go on");
        for request in rig.model.requests() {
            assert_contains(&request.text(), "reworded");
            assert_lacks(&request.text(), "ask-001");
            assert_lacks(&request.text(), "ask-002");
        }
    }
}
