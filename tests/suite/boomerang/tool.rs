//! The model's own `boomerang` tool.

use super::*;

fn queue(task: &str) -> Reply {
    call("boomerang", json!({"task": task}))
}

fn mark() -> Reply {
    call("boomerang", json!({}))
}

fn with_tool(replies: impl IntoIterator<Item = Reply>) -> (Rig, Client) {
    let rig = Rig::new(replies);
    rig.put(rig.agent_dir.join("boomerang.json"), r#"{"toolEnabled": true}"#);
    let client = rig.start(&[]);
    (rig, client)
}

#[test]
fn the_tool_is_off_until_switched_on_and_the_choice_is_saved() {
    let rig = Rig::new([]);
    rig.put(
        rig.agent_dir.join("boomerang.json"),
        r#"{"toolEnabled": "yes", "other": 1}"#,
    );
    let mut client = rig.start(&[]);
    assert_lacks(&context(&mut client), "boomerang");
    client.ask("/boomerang tool on \"only for big jobs\"");
    let saved: Value = serde_json::from_str(&rig.get(rig.agent_dir.join("boomerang.json"))).unwrap();
    assert_eq!(
        saved,
        json!({"toolEnabled": true, "toolGuidance": "only for big jobs", "other": 1})
    );

    let mut client = rig.start(&[]);
    client.ask("hi");
    assert!(rig.model.last().tools().contains(&"boomerang".into()));
    assert_contains(&rig.model.last().text(), "only for big jobs");
    client.ask("/boomerang tool off");
    assert_lacks(&context(&mut client), "boomerang");
    assert_eq!(
        notices(&client.ask("/boomerang guidance")),
        ["Guidance: only for big jobs"]
    );
    assert_eq!(notices(&client.ask("/boomerang guidance clear")), ["No guidance set"]);
}

#[test]
fn a_queued_task_runs_when_the_turn_ends_and_cannot_nest() {
    let (rig, mut client) = with_tool([
        queue("dig --rethrow 2"),
        queue("other"),
        text("queued"),
        queue("nested"),
        text("dug"),
    ]);
    let records = client.ask("go");
    assert_eq!(records.said("user"), ["go", "dig", "dig"]);
    let results = records.said("toolResult");
    assert_contains(&results[1], "already queued");
    assert_contains(&results[2], "do not nest");
    assert_contains(&rig.model.last().text(), "RETHROW 2/2");
}

#[test]
fn the_model_cannot_have_the_server_run_a_command() {
    let (rig, mut client) = with_tool([queue("x --verify 'touch ran'").and(queue("/nil"))]);
    let records = client.ask("go");
    assert!(records.of_type("boomerang_start").is_empty() && !rig.work.join("ran").exists());
    assert_contains(&records.said("toolResult").join("\n"), "Only the user can set --verify");
    assert_contains(&records.said("toolResult").join("\n"), "Template \"nil\" not found");
}

#[test]
fn a_second_call_collapses_to_the_mark_even_after_a_restart() {
    for restarts in [false, true] {
        let (rig, mut client) = with_tool([mark(), write("made", "bulky"), text("paused"), mark(), text("report")]);
        client.ask("go");
        if restarts {
            let session = client.session_file();
            client.kill();
            client = rig.resume(&session);
        }
        let records = client.ask("keep the tabs");
        let handoff = json!({"changedFiles": ["made"], "outcome": "report"});
        assert_has(&records.one("boomerang_end")["handoff"], handoff);
        let request = rig.model.last().text();
        for part in ["The point is marked", "Task: \"Agent-initiated task\"", "keep the tabs"] {
            assert_contains(&request, part);
        }
        assert_lacks(&request, "bulky");
        assert_contains(&refusal_of(&mut client, "/boomerang-cancel"), "No boomerang active");
    }
}

#[test]
fn a_queued_task_dies_with_a_failed_turn_or_a_cancel() {
    let gate = Gate::default();
    let (_rig, mut client) = with_tool([queue("a"), refusal(400, "no"), queue("b"), text("late").behind(&gate)]);
    client.prompt("go");
    run_until(&mut client, "again", &gate);
    client.get("boomerang_cancel");
    gate.open();
    client.event("agent_settled");
    client.ask("once more");
    assert!(client.seen.of_type("boomerang_start").is_empty());
}

#[test]
fn a_mark_keeps_its_place_when_an_anchored_task_runs_before_the_collapse() {
    let (rig, mut client) = with_tool([]);
    client.ask("/boomerang anchor");
    client.ask("/boomerang first");
    rig.model.script([text("said before"), mark(), text("said after")]);
    client.ask("one");
    client.ask("two");
    client.ask("/boomerang second");
    rig.model.script([mark()]);
    client.ask("three");
    assert_contains(&rig.model.last().text(), "said before");
    assert_lacks(&rig.model.last().text(), "said after");
}
