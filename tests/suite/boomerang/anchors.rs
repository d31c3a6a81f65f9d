//! The anchor and auto mode.

use super::*;

#[test]
fn handoffs_gather_at_the_anchor_and_chat_is_kept() {
    let replies = [
        "first result",
        "closing one",
        "chat answer",
        "second result",
        "closing two",
        "third result",
    ];
    let rig = Rig::new(replies.map(text));
    let mut client = rig.start(&[]);
    assert_eq!(notices(&client.ask("/boomerang anchor show")), ["No anchor set"]);
    assert_eq!(statuses(&client.ask("/boomerang anchor")), ["anchor"]);
    client.ask("/boomerang one");
    client.ask("chat question");
    client.data("set_model", json!({"provider": "scripted", "modelId": "two"}));
    client.ask("/boomerang two");

    let session = client.session_file();
    client.kill();
    let mut client = rig.resume(&session);
    assert_contains(
        &notices(&client.ask("/boomerang anchor show"))[0],
        ". 2 task(s) completed.",
    );
    assert_eq!(summary(&client.ask("/boomerang three")).split("\n\n---\n\n").count(), 3);
    let request = rig.model.last();
    assert_eq!(request.body["model"], "two");
    for part in [
        "first result",
        "chat question",
        "chat answer",
        "second result",
        "third result",
    ] {
        assert_eq!(request.text().matches(part).count(), 1, "{part}");
    }
    assert_lacks(&request.text(), "closing one");
}

#[test]
fn setting_or_clearing_the_anchor_starts_anew_and_loses_nothing() {
    let rig = Rig::new(["result a", "result b", "result c", "result d", "result e"].map(text));
    let mut client = rig.start(&[]);
    let task = |client: &mut Client, flags: &str| summary(&client.ask(&format!("/boomerang x --no-follow-up {flags}")));
    client.get("boomerang_anchor");
    task(&mut client, "");
    assert_has(&client.get("boomerang_anchor"), json!({"anchoredTasks": 0}));
    assert_lacks(&task(&mut client, ""), "result a");
    assert_lacks(&task(&mut client, "--rethrow 1"), "result b");
    assert_contains(&task(&mut client, ""), "result b");
    client.data("boomerang_anchor", json!({"action": "clear"}));
    assert_lacks(&task(&mut client, ""), "result d");
    for letter in 'a'..='e' {
        assert_eq!(context(&mut client).matches(&format!("result {letter}")).count(), 1);
    }
}

#[test]
fn a_cancel_keeps_the_anchor() {
    let gate = Gate::default();
    let rig = Rig::new([text("late").behind(&gate)]);
    let mut client = rig.start(&[]);
    let anchor = client.get("boomerang_anchor")["anchorId"].clone();
    run_until(&mut client, "/boomerang work", &gate);
    client.get("boomerang_cancel");
    assert_eq!(statuses(&client.seen).last().unwrap(), "anchor");
    assert_has(
        &client.data("boomerang_anchor", json!({"action": "show"})),
        json!({"anchorId": anchor}),
    );
}

#[test]
fn auto_wraps_one_prompt_and_ignores_the_anchor() {
    let rig = Rig::new([]);
    template(&rig, "t", "---\nmodel: two\n---\nt($1)");
    let mut client = rig.start(&[]);
    client.ask("/boomerang anchor");
    assert_eq!(statuses(&client.ask("/boomerang auto")), ["🪃 auto"]);
    assert_contains(&notices(&client.ask("/boomerang auto status"))[0], "is on");
    let records = client.ask("explain --rethrow 2");
    assert_has(&records.one("boomerang_start"), json!({"task": "explain --rethrow 2"}));
    assert!(client.ask("plain").of_type("boomerang_start").is_empty());
    assert_has(
        &client.get("boomerang_auto"),
        json!({"auto": false, "anchoredTasks": 0}),
    );

    client.data("boomerang_auto", json!({"enabled": true}));
    let records = client.ask("/t x");
    assert_eq!(records.said("user"), ["t(x)"]);
    assert_contains(&summary(&records), "- model: two");
}

#[test]
fn a_return_does_not_undo_a_compaction() {
    for (first, second) in [
        ("/boomerang one", "/boomerang two"),
        ("/boomerang doomed", "/boomerang-resume"),
    ] {
        let rig = Rig::new([]);
        rig.settings(json!({"compaction": {"keepRecentTokens": 100}}));
        let mut client = rig.start(&[]);
        if second == "/boomerang two" {
            client.ask("/boomerang anchor");
        } else {
            rig.model.script([refusal(400, "no")]);
        }
        client.prompt(first);
        rig.model.script([text(&"bulk ".repeat(4000)), text("recent")]);
        client.ask("chat");
        client.ask(&"more chat ".repeat(100));
        rig.model
            .answer(|request| text(if request.wants_summary() { SUMMARY } else { "done" }));
        client.get("compact");
        client.ask(second);
        assert_contains(&rig.model.last().text(), "the gist");
        assert_lacks(&rig.model.last().text(), "bulk bulk");
    }
}
