//! The user is told when a run throws uncommitted work away, and only then.

use super::*;

fn rig_with_uncommitted_work() -> Rig {
    let rig = Rig::new([]);
    rig.commit(&[("dirty", "old\n"), ("clean", "old\n"), (".gitignore", ".env\n")]);
    rig.put("dirty", "old\nmine\n");
    rig.put("notes", "my notes\n");
    rig.put(".env", "A=1\n");
    rig
}

#[test]
fn each_way_to_discard_is_told_of() {
    let cases = [
        ("git checkout -q .", "dirty"),
        ("git reset -q --hard && echo theirs >> dirty", "dirty"),
        ("git clean -qfdx", ".env, notes"),
        ("git stash -q && git stash drop -q", "dirty"),
        ("echo theirs > notes", "notes"),
        ("rm -rf .git", ".git"),
        (
            "rm -rf .git && git init -q && git add -A && git commit -qm anew",
            ".git",
        ),
        (
            "git checkout -q . && echo theirs >> dirty && git commit -qam work",
            "dirty",
        ),
    ];
    for (command, names) in cases {
        let rig = rig_with_uncommitted_work();
        let mut client = rig.start(FULL_ACCESS);
        let told = notices(&run_command(&rig, &mut client, command));
        assert_contains(&told, &format!("discarded uncommitted changes: {names}. "));
        assert_contains(&told, &format!("rang undo {}", checkpoint_ids(&mut client)[0]));
    }
}

#[test]
fn work_that_keeps_them_is_not() {
    let cases = [
        "rm clean",
        "echo more >> dirty",
        "sed -i s/old/new/ dirty clean",
        "mv notes moved",
        "mv notes moved && echo more >> moved",
        "echo more | tee -a dirty notes && git add -A && git commit -qm work",
        "git switch -qc side && echo more | tee -a dirty notes && git add -A && git commit -qm work && git switch -q main",
        "git stash -qu",
        "git switch -qc side && git add -A && git commit -qm work && git switch -q main",
    ];
    for command in cases {
        let rig = rig_with_uncommitted_work();
        let told = notices(&run_command(&rig, &mut rig.start(&[]), command));
        assert_eq!(told, "", "{command}");
    }
}

#[test]
fn an_edit_and_the_removal_of_its_own_file_are_not() {
    let rig = rig_with_uncommitted_work();
    rig.model.script([edit("dirty", "mine", "ours"), write("scratch", "x")]);
    let mut client = rig.start(&[]);
    assert_eq!(notices(&client.ask("Work.")), "");
    assert_eq!(notices(&run_command(&rig, &mut client, "rm scratch")), "");
}

#[test]
fn a_dropped_stash_is_told_of_and_an_applied_one_is_not() {
    let rig = rig_with_uncommitted_work();
    rig.git(&["stash"]);
    let mut client = rig.start(&[]);
    assert_contains(
        &notices(&run_command(&rig, &mut client, "git stash clear")),
        ".git/refs/stash",
    );
    client.get("rewind");
    assert_eq!(notices(&run_command(&rig, &mut client, "git stash pop")), "");
}

#[test]
fn the_handoff_says_so_and_rewinds_nothing() {
    let rig = rig_with_uncommitted_work();
    rig.model.script([bash("git checkout -q . && git clean -qfd")]);
    let mut client = rig.start(&[]);
    let records = client.ask("/boomerang tidy up");
    let handoff = &records.one("boomerang_end")["handoff"];
    assert_eq!(handoff["discardedFiles"], json!(["dirty", "notes"]));
    let summary = text_of(&handoff["summary"]);
    assert_contains(
        &summary,
        "Discarded Uncommitted Changes:\n- dirty\n- notes\n- To get them back",
    );
    assert_lacks(&summary, "none detected");
    assert_eq!(notices(&records).matches("discarded").count(), 1);
    assert_eq!(rig.get("dirty"), "old\n");
    client.get("rewind");
    assert_eq!(rig.get("dirty"), "old\nmine\n");
}

#[test]
fn an_edit_does_not_hide_a_reset_and_a_commit_is_no_discard() {
    let rig = rig_with_uncommitted_work();
    rig.model
        .script([bash("git reset -q --hard"), edit("dirty", "old", "new")]);
    let mut client = rig.start(FULL_ACCESS);
    assert_contains(&notices(&client.ask("Work.")), "discarded uncommitted changes: dirty. ");
    client.get("rewind");
    rig.model
        .script([edit("dirty", "mine", "ours"), bash("git commit -qam work")]);
    assert_eq!(notices(&client.ask("Work.")), "");
}

#[test]
fn the_removal_of_an_ignored_log_is_not() {
    let rig = Rig::new([]);
    rig.commit(&[(".gitignore", "*.log\n")]);
    rig.put("test.log", "passed\n");
    assert_eq!(notices(&run_command(&rig, &mut rig.start(&[]), "rm test.log")), "");
}
