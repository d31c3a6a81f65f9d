//! `rewind`, `list_checkpoints`, `get_diff` and `rang undo`.

use super::*;

#[test]
fn only_runs_that_change_something_are_listed_and_undone() {
    let rig = Rig::new([]);
    rig.commit(&[("a", "0\n")]);
    let mut client = rig.start(&[]);
    assert_contains(&client.refused("rewind", json!({})), "nothing_to_do");
    assert_has(&client.get("get_diff"), json!({"changedFiles": [], "diff": ""}));
    run_command(&rig, &mut client, "echo 1 > a");
    run_command(&rig, &mut client, "git add a");
    run_command(&rig, &mut client, "touch -d 2020-01-01 a && git status");
    let expected = json!([
        {"kind": "run", "label": "Work.", "changedFiles": []},
        {"kind": "run", "changedFiles": ["a"], "changedFileCount": 1},
    ]);
    assert_has(&client.get("list_checkpoints")["checkpoints"], expected);

    assert_has(&client.get("rewind"), json!({"changedFiles": [], "changedGit": true}));
    assert_eq!(rig.git(&["status", "--short"]), " M a\n");
    assert_has(&client.get("rewind"), json!({"changedFiles": ["a"]}));
    assert_eq!(rig.get("a"), "0\n");
    assert_contains(&client.refused("rewind", json!({})), "nothing_to_do");
    assert_contains(
        &client.refused("rewind", json!({"checkpointId": "../head"})),
        "not_found",
    );
}

#[test]
fn the_diff_is_a_patch_that_git_can_reverse() {
    let rig = Rig::new([]);
    rig.commit(&[("changed", "one\ntwo\n"), ("gone", "old\n")]);
    let mut client = rig.start(&[]);
    let command = "printf 'one\\nthree' > changed; chmod +x changed; rm gone; echo new > added";
    run_command(&rig, &mut client, command);
    let diff = client.get("get_diff");
    assert_eq!(diff["changedFiles"], json!(["added", "changed", "gone"]));
    assert_eq!(rig.run(&["undo", "--diff"], "").stdout, diff["diff"]);
    let patch = rig.put(rig.root.join("patch"), text_of(&diff["diff"]));
    rig.git(&["apply", "-R", patch.to_str().unwrap()]);
    assert_eq!(rig.git(&["status", "--short"]), "");
}

#[test]
fn later_edits_are_named_and_can_be_had_back() {
    let rig = Rig::new([write("a", "by the model")]);
    let mut client = rig.start(&[]);
    client.ask("Write.");
    rig.put("mine", "by hand");
    let rewound = client.get("rewind");
    assert_has(
        &rewound,
        json!({"changedFiles": ["a", "mine"], "editedSinceRun": ["mine"]}),
    );
    client.data("rewind", json!({"checkpointId": rewound["undoCheckpointId"]}));
    assert_eq!(rig.get("mine"), "by hand");
    // The run is in effect again.
    assert_eq!(client.get("rewind")["checkpointId"], rewound["checkpointId"]);
}

#[test]
fn the_model_is_told_unless_the_conversation_goes_back() {
    let rig = Rig::new([text("Hello"), write("a", "1"), text("Wrote it")]);
    let mut client = rig.start(&[]);
    client.ask("First");
    client.ask("Second");
    let rewound = client.data("rewind", json!({"conversation": true}));
    assert_eq!(rewound["editorText"], "Second");
    rig.model.script([write("b", "1")]);
    client.ask("Third");
    let sent = rig.model.last().text();
    assert_contains(&sent, "First");
    assert_lacks(&sent, "Second");
    assert_lacks(&sent, "rewound");

    client.get("rewind");
    client.ask("Fourth");
    assert_eq!(rig.model.last().text().matches("This changed: b.").count(), 1);
}

#[test]
fn another_conversation_cannot_go_back_and_nothing_changes() {
    let rig = Rig::new([write("a", "1")]);
    let mut client = rig.start(&[]);
    client.ask("Write.");
    client.get("new_session");
    assert_contains(
        &client.refused("rewind", json!({"conversation": true})),
        "invalid_params",
    );
    assert_eq!(rig.get("a"), "1");
}

#[test]
fn the_shell_command_undoes_and_the_model_hears_of_it_once() {
    let rig = Rig::new([write("a", "1")]);
    assert_eq!(rig.run(&["undo"], "").status, 1);
    let mut client = rig.start(&[]);
    client.ask("Write a file");
    assert_contains(&rig.run(&["undo", "--list"], "").stdout, "1 file(s)  Write a file");
    assert_contains(&rig.run(&["undo"], "").stdout, " has: a\n");
    assert!(!rig.work.join("a").exists());
    client.ask("Go on");
    client.ask("And on");
    assert_eq!(rig.model.last().text().matches("This changed: a.").count(), 1);
}

#[test]
fn a_running_run_blocks_a_rewind_and_a_killed_one_is_undone() {
    let gate = Gate::default();
    let rig = Rig::new([write("a", "1"), text("Done").behind(&gate)]);
    let mut client = rig.start(&[]);
    client.data("prompt", json!({"message": "Write."}));
    gate.reached();
    assert_contains(&client.refused("rewind", json!({})), "busy");
    assert_eq!(client.get("get_diff")["changedFiles"], json!(["a"]));
    assert_contains(&rig.run(&["undo"], "").stderr, "A run is changing");
    client.kill();
    assert_eq!(rig.run(&["undo"], "").status, 0);
    assert!(!rig.work.join("a").exists());
}

#[test]
fn edits_between_runs_and_after_a_rewind_are_named() {
    let rig = Rig::new([]);
    let mut client = rig.start(&[]);
    run_command(&rig, &mut client, "echo 1 > a");
    rig.put("between", "by hand");
    run_command(&rig, &mut client, "echo 2 > a");
    let first = checkpoint_ids(&mut client).pop();
    let rewound = client.data("rewind", json!({"checkpointId": first}));
    assert_eq!(rewound["editedSinceRun"], json!(["between"]));
    rig.put("after", "by hand");
    let redone = client.data("rewind", json!({"checkpointId": rewound["undoCheckpointId"]}));
    assert_eq!(redone["editedSinceRun"], json!(["after"]));
}

#[test]
fn odd_names_are_quoted_and_removed_files_are_named() {
    let rig = Rig::new([write("a\tb", "1\n")]);
    let mut client = rig.start(&[]);
    client.ask("Write.");
    assert_contains(&text_of(&client.get("get_diff")["diff"]), "+++ \"b/a\\tb\"\n");
    let report = rig.run(&["undo"], "").stdout;
    assert_contains(&report, "Files removed, which checkpoint ");
    assert_lacks(&report, "put back");
}
