//! What code enforces: `verification`, the reminder and the repeat guard.

use super::*;

fn work(profile: &str, replies: impl IntoIterator<Item = Reply>) -> (Rig, Vec<Value>) {
    let rig = Rig::new(replies);
    rig.commit(&[("a.txt", "a"), ("test.sh", "grep -q good a.txt")]);
    let records = rig.start(&["--profile", profile]).prompt("work");
    (rig, records)
}

fn shown(records: &[Value]) -> Vec<String> {
    let visible = records
        .messages("custom")
        .into_iter()
        .filter(|message| message["display"] == true);
    visible.map(|message| text_of(&message["customType"])).collect()
}

#[test]
fn verification_comes_from_the_disk_and_from_exit_codes() {
    let (good, bad, test) = (
        || write("a.txt", "good"),
        || write("a.txt", "bad"),
        || bash("sh test.sh"),
    );
    for (case, (replies, expected)) in [
        (vec![read("a.txt"), test()], Value::Null),
        (vec![good(), text("All tests pass.")], "unverified".into()),
        (vec![bash("echo good > a.txt")], "unverified".into()),
        (vec![good(), test()], "passed".into()),
        (vec![good().and(test())], "passed".into()),
        (vec![bad(), test()], "failed".into()),
        (vec![bad(), test(), good(), test()], "passed".into()),
        (vec![good(), test(), bad()], "unverified".into()),
        (vec![bad(), bash("sh test.sh || true")], "failed".into()),
        (vec![good(), bash("echo cargo test")], "unverified".into()),
    ]
    .into_iter()
    .enumerate()
    {
        let (_, records) = work("minimal", replies);
        assert_eq!(records.one("agent_settled")["verification"], expected, "case {case}");
        assert!(shown(&records).is_empty());
    }
}

#[test]
fn an_unverified_run_gets_one_visible_reminder() {
    let (rig, records) = work(
        "disciplined",
        [write("a.txt", "good"), text("done"), write("b.txt", "x")],
    );
    assert_eq!(shown(&records), ["rang.verify-reminder"]);
    assert_contains(&rig.model.requests()[2].last_text(), "Files changed");
    assert_has(
        &records.one("agent_settled"),
        json!({"outcome": "completed", "verification": "unverified"}),
    );

    let (_, records) = work(
        "disciplined",
        [write("a.txt", "good"), text("done"), bash("sh test.sh")],
    );
    assert_eq!(records.one("agent_settled")["verification"], "passed");
}

#[test]
fn other_runs_get_none() {
    let change = || write("a.txt", "bad");
    for replies in [
        vec![read("a.txt")],
        vec![change(), bash("sh test.sh")],
        vec![change(), refusal(400, "no")],
    ] {
        assert!(shown(&work("disciplined", replies).1).is_empty());
    }
}

#[test]
fn the_third_repeat_earns_a_warning_and_the_tenth_ends_the_run() {
    let (rig, records) = work("disciplined", vec![bash("echo same"); 20]);
    assert_eq!(shown(&records), ["rang.repeat-warning"]);
    assert_contains(&rig.model.requests()[3].last_text(), "3 times running");
    assert_eq!(rig.model.requests().len(), 10);
    assert_eq!(records.one("agent_settled")["outcome"], "failed");
    assert_contains(&records.one("agent_settled").to_string(), "10 times running");
}

#[test]
fn the_guard_spares_progress_and_the_minimal_profile() {
    let twice = |path| [read(path), read(path)];
    for (profile, replies) in [
        ("minimal", vec![read("a.txt"); 12]),
        (
            "disciplined",
            vec![bash("echo x >> $TMPDIR/count; wc -l < $TMPDIR/count"); 12],
        ),
        (
            "disciplined",
            [twice("a.txt"), twice("test.sh"), twice("a.txt")].concat(),
        ),
    ] {
        let (_, records) = work(profile, replies);
        assert!(shown(&records).is_empty());
        assert_eq!(records.one("agent_settled")["outcome"], "completed");
    }
}

#[test]
fn a_task_is_reminded_once_and_reports_its_verification() {
    let rig = Rig::new([write("a.txt", "good"), text("done"), bash("sh test.sh")]);
    rig.commit(&[("test.sh", "grep -q good a.txt")]);
    let records = rig
        .start(&["--profile", "disciplined"])
        .run("boomerang", json!({"task": "work"}));
    assert_eq!(shown(&records), ["rang.verify-reminder"]);
    assert_eq!(records.one("boomerang_end")["handoff"]["validations"][0]["exitCode"], 0);
    assert_eq!(records.one("agent_settled")["verification"], "passed");
}
