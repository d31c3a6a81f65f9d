//! Which files a checkpoint covers, and how they are put back.

use super::*;

#[test]
fn nothing_is_written_through_a_link() {
    let rig = Rig::new([]);
    rig.commit(&[("folder/file", "inside"), ("soft", "inside"), ("hard", "inside")]);
    let outside = rig.put(rig.root.join("outside/file"), "outside");
    assert_undone(
        &rig,
        "rm -r folder; ln -s ../outside folder; ln -sf ../outside/file soft; ln -f ../outside/file hard",
    );
    assert_eq!(rig.get(outside), "outside");
}

#[test]
fn modes_that_shut_the_owner_out_are_put_back() {
    let rig = Rig::new([]);
    rig.commit(&[("folder/deep/file", "1"), ("locked/file", "1")]);
    shell(&rig, "chmod 444 locked/file; chmod 555 locked");
    let before = contents(&rig.work);
    let mut client = rig.start(&[]);
    let command = "chmod 000 folder/deep/file folder/deep; chmod u+w locked locked/file; echo 2 > locked/file; \
                   touch locked/new; chmod 444 locked/file; chmod 555 locked";
    run_command(&rig, &mut client, command);
    client.get("rewind");
    assert_same(&rig.work, &before);
    shell(&rig, "chmod u+w locked");
}

#[test]
fn a_file_keeps_its_inode() {
    let rig = Rig::new([]);
    let file = rig.put("file", "1");
    let inode = file.metadata().unwrap().ino();
    assert_undone(&rig, "echo longer > file");
    assert_eq!(file.metadata().unwrap().ino(), inode);
}

#[test]
fn of_the_ignored_files_only_small_ones_are_covered() {
    let rig = Rig::new([]);
    rig.commit(&[(".gitignore", ".env\n*.bin\nbuild\n")]);
    rig.put(".env", "mine");
    rig.put("large.bin", vec![0; 300_000]);
    rig.put("build/output", "old");
    let mut client = rig.start(&[]);
    // Without the rules, what was left out must not pass for new.
    run_command(
        &rig,
        &mut client,
        "rm .env .gitignore; echo new | tee build/output large.bin",
    );
    assert_eq!(client.get("rewind")["changedFiles"], json!([".env", ".gitignore"]));
    assert_eq!(rig.get("build/output") + &rig.get("large.bin"), "new\nnew\n");
}

#[test]
fn what_the_run_began_to_ignore_is_still_put_back() {
    let rig = Rig::new([]);
    rig.put("data/deep/large", vec![b'x'; 300_000]);
    assert_undone(&rig, "echo data > .gitignore; seq 100000 > data/deep/large");
}

#[test]
fn a_file_over_the_limit_is_named_once_and_left_alone() {
    let rig = Rig::new([]);
    rig.settings(json!({"checkpoints": {"maxMegabytes": 2}}));
    rig.put("large", vec![0; 200_000]);
    let mut client = rig.start(&[]);
    assert_contains(
        &notices(&run_command(&rig, &mut client, "touch a")),
        "cannot be undone: large",
    );
    assert_eq!(notices(&run_command(&rig, &mut client, "touch b")), "");
    assert_eq!(client.get("rewind")["changedFiles"], json!(["b"]));
    assert!(rig.work.join("large").exists());
}

#[test]
fn in_the_home_folder_the_state_of_programs_is_left_alone() {
    let mut rig = Rig::new([]);
    rig.work = rig.root.join("home");
    rig.put("notes", "1");
    rig.put(".browser/state", "1");
    let mut client = rig.start(FULL_ACCESS);
    run_command(&rig, &mut client, "echo 2 | tee notes .browser/state");
    assert_eq!(client.get("rewind")["changedFiles"], json!(["notes"]));
}

#[test]
fn sessions_in_the_workspace_are_not_rewound() {
    let rig = Rig::new([write("a", "1")]);
    assert_eq!(rig.run(&["--session-dir", "sessions", "-p", "Write."], "").status, 0);
    let sessions = contents(&rig.work.join("sessions"));
    assert_contains(&rig.run(&["undo"], "").stdout, " has: a\n");
    assert_same(&rig.work.join("sessions"), &sessions);
}

#[test]
fn what_was_left_out_gets_its_old_name_back() {
    for command in [
        "mv src/build out",
        "mv src lib",
        "mv src/build build",
        "mv large.bin large.txt",
        "mv large.bin src/code",
    ] {
        let rig = Rig::new([]);
        rig.commit(&[(".gitignore", "*.bin\nbuild\n"), ("src/code", "1")]);
        rig.put("src/build/output", "precious");
        rig.put("large.bin", vec![0; 300_000]);
        let before = contents(&rig.work);
        let mut client = rig.start(&[]);
        run_command(&rig, &mut client, command);
        let after = contents(&rig.work);
        let rewound = client.get("rewind");
        assert_same(&rig.work, &before);
        client.data("rewind", json!({"checkpointId": rewound["undoCheckpointId"]}));
        assert_same(&rig.work, &after);
    }
}

#[test]
fn a_renamed_folder_stays_if_its_old_name_is_taken() {
    let rig = Rig::new([]);
    rig.commit(&[(".gitignore", "build\n")]);
    rig.put("build/output", "precious");
    let mut client = rig.start(&[]);
    run_command(&rig, &mut client, "mv build old; mkdir build; touch new");
    assert_eq!(client.get("rewind")["changedFiles"], json!(["new"]));
    assert_eq!(rig.get("old/output"), "precious");
}
