//! The `todo` tool.

use super::*;

/// The result of each call, with `error: ` before those that failed.
fn results(rig: &Rig, client: &mut Client, calls: Value) -> Vec<String> {
    rig.model.script(
        calls
            .as_array()
            .unwrap()
            .iter()
            .map(|arguments| call("todo", arguments.clone())),
    );
    let mark = |result: &Value| if result["isError"] == true { "error: " } else { "" };
    let results = client.ask("plan").messages("toolResult");
    results
        .iter()
        .map(|result| format!("{}{}", mark(result), text_of(&result["content"])))
        .collect()
}

fn fresh(calls: Value) -> Vec<String> {
    let rig = Rig::new([]);
    results(&rig, &mut rig.start(&["--tools", "+todo"]), calls)
}

#[test]
fn one_task_is_active_as_the_list_changes() {
    let lists = fresh(json!([
        {"op": "view"},
        {"op": "init", "items": ["Read it", "Fix it", "read  IT"]},
        {"op": "start", "task": "fix   it"},
        {"op": "done", "task": "Fix it"},
        {"op": "append", "items": ["Test it"]},
        {"op": "drop", "task": "Read it"},
        {"op": "rm", "task": "Fix it"},
    ]));
    let expected = [
        "The list is empty.",
        "Tasks:\n- [in_progress] Read it\n- [pending] Fix it",
        "Tasks:\n- [pending] Read it\n- [in_progress] Fix it",
        "Tasks:\n- [in_progress] Read it\n- [completed] Fix it",
        "Tasks:\n- [in_progress] Read it\n- [completed] Fix it\n- [pending] Test it",
        "Tasks:\n- [abandoned] Read it\n- [completed] Fix it\n- [in_progress] Test it",
        "Tasks:\n- [abandoned] Read it\n- [in_progress] Test it",
    ];
    assert_eq!(lists, expected);
}

#[test]
fn closing_a_phase_spares_its_finished_tasks() {
    let lists = fresh(json!([
        {"op": "init", "list": [{"phase": "Build", "items": ["a", "b"]}, {"phase": "Ship", "items": ["c"]}]},
        {"op": "drop", "task": "a"},
        {"op": "done", "phase": "build"},
        {"op": "rm", "phase": "Build"},
    ]));
    assert_eq!(
        lists[2],
        "Build:\n- [abandoned] a\n- [completed] b\nShip:\n- [in_progress] c"
    );
    assert_eq!(lists[3], "Ship:\n- [in_progress] c");
}

#[test]
fn an_error_names_its_cause_and_changes_nothing() {
    let rig = Rig::new([]);
    let mut client = rig.start(&["--tools", "+todo"]);
    let before = results(
        &rig,
        &mut client,
        json!([{"op": "init", "items": ["Write the parser"]}]),
    );
    for (arguments, why) in [
        (json!({"op": "done"}), "Name the task"),
        (json!({"op": "drop", "task": " "}), "Name the task"),
        (json!({"op": "rm"}), "Name the task"),
        (json!({"op": "start"}), "needs a task"),
        (json!({"op": "init"}), "needs items"),
        (
            json!({"op": "done", "task": "Write a parser"}),
            "Did you mean \"Write the parser\"",
        ),
        (json!({"op": "done", "phase": "Later"}), "no phase"),
        (
            json!({"op": "append", "items": ["New", "write the parser"]}),
            "already in the list",
        ),
        (json!({"op": "finish"}), "finish"),
    ] {
        let after = results(&rig, &mut client, json!([arguments, {"op": "view"}]));
        assert!(
            after[0].starts_with("error: ") && after[0].contains(why),
            "{}",
            after[0]
        );
        assert_eq!(after[1], before[0]);
    }
}

#[test]
fn the_list_belongs_to_the_branch_and_outlasts_a_kill() {
    let rig = Rig::new([]);
    let mut client = rig.start(&["--tools", "+todo"]);
    let first = results(&rig, &mut client, json!([{"op": "init", "items": ["a", "b"]}]));
    let fork = entries(&mut client).pop().unwrap();
    let second = results(&rig, &mut client, json!([{"op": "done", "task": "a"}]));
    let file = client.session_file();
    client.kill();
    let mut client = rig.start(&["--tools", "+todo", "--session", file.to_str().unwrap()]);
    assert_eq!(results(&rig, &mut client, json!([{"op": "view"}])), second);
    client.data("navigate_tree", json!({"entryId": fork["id"]}));
    assert_eq!(results(&rig, &mut client, json!([{"op": "view"}])), first);
}
