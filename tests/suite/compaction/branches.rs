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
