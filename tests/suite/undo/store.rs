//! What the store costs, and what happens when it is full, damaged or of another version.

use super::*;

fn blob_bytes(rig: &Rig) -> u64 {
    let blobs = fs::read_dir(store_of(rig).join("blobs")).unwrap();
    blobs.map(|entry| entry.unwrap().metadata().unwrap().len()).sum()
}

#[test]
fn it_is_private_and_shares_what_has_not_changed() {
    let rig = Rig::new([]);
    rig.put("large", vec![1; 500_000]);
    rig.put("small", vec![2; 60_000]);
    run_command(&rig, &mut rig.start(&[]), "touch a");
    let first = blob_bytes(&rig);
    run_command(&rig, &mut rig.start(&[]), "touch b small; mv large moved");
    assert!(blob_bytes(&rig) - first < 20_000);
    for (path, description) in contents(&store_of(&rig)) {
        assert!(
            description.starts_with("100600 ") || description.starts_with("40700 "),
            "{path:?}"
        );
    }
}

#[test]
fn nothing_is_stored_for_a_read_only_session_or_with_checkpoints_off() {
    let rig = Rig::new([]);
    run_command(
        &rig,
        &mut rig.start(&["--permission-preset", "read-only"]),
        "python3 -c pass",
    );
    rig.settings(json!({"checkpoints": {"enabled": false}}));
    run_command(&rig, &mut rig.start(&[]), "touch a");
    assert!(!rig.agent_dir.join("rang/checkpoints").exists());
}

#[test]
fn the_oldest_checkpoints_go_when_it_is_full() {
    let rig = Rig::new([]);
    rig.settings(json!({"checkpoints": {"maxMegabytes": 2}}));
    let mut client = rig.start(&[]);
    let mut told = String::new();
    for number in 0..20 {
        told += &notices(&run_command(
            &rig,
            &mut client,
            &format!("yes {number} | head -c 130000 > data"),
        ));
    }
    assert_eq!(told.matches("store is full").count(), 1);
    assert!(blob_bytes(&rig) <= 2 << 20);
    let ids = checkpoint_ids(&mut client);
    assert!((5..20).contains(&ids.len()), "{ids:?}");
    client.data("rewind", json!({"checkpointId": ids.last()}));
    assert!(rig.get("data").starts_with(&format!("{}\n", 19 - ids.len())));
}

#[test]
fn old_checkpoints_and_unused_stores_expire() {
    let mut rig = Rig::new([]);
    rig.settings(json!({"checkpoints": {"maxAgeDays": 0}}));
    let mut client = rig.start(&[]);
    run_command(&rig, &mut client, "touch a");
    run_command(&rig, &mut client, "touch b");
    assert!(checkpoint_ids(&mut client).len() <= 1);
    client.end();
    let first_store = store_of(&rig);
    rig.work = rig.root.join("tmp");
    run_command(&rig, &mut rig.start(&[]), "touch a");
    assert!(!first_store.exists());
}

#[test]
fn without_a_checkpoint_the_user_is_told_before_the_change() {
    let rig = Rig::new([]);
    rig.settings(json!({"checkpoints": {"maxMegabytes": 1}}));
    for number in 0..10 {
        rig.put(number.to_string(), vec![0; 60_000]);
    }
    let records = run_command(&rig, &mut rig.start(&[]), "touch a");
    let call_end = records.iter().position(|record| record["type"] == "tool_execution_end");
    let told = notices(&records[..call_end.unwrap()]);
    assert_contains(&told, "No checkpoint could be made");
    assert_contains(&told, "checkpoints.maxMegabytes");
}

#[test]
fn a_damaged_store_rewinds_nothing_and_heals() {
    let rig = Rig::new([]);
    rig.put("a", "1");
    rig.put("large", vec![1; 100_000]);
    let mut client = rig.start(&[]);
    run_command(&rig, &mut client, "rm large; echo 2 > a");
    client.end();
    let blobs = store_of(&rig).join("blobs");
    shell(&rig, &format!("find {} -size +90k -type f -delete", blobs.display()));
    assert_contains(&rig.run(&["undo"], "").stderr, "Nothing was rewound");
    assert_eq!(rig.get("a"), "2\n");

    // A power cut can leave files empty.
    shell(&rig, &format!("truncate -s 0 {}/*", blobs.display()));
    assert_undone(&rig, "rm a");
}

#[test]
fn a_store_of_another_format_is_left_alone() {
    let rig = Rig::new([]);
    run_command(&rig, &mut rig.start(&[]), "touch a");
    rig.put(store_of(&rig).join("format"), "rang checkpoints 2\n");
    let before = contents(&store_of(&rig));
    assert_contains(
        &notices(&run_command(&rig, &mut rig.start(&[]), "touch b")),
        "another version of rang",
    );
    assert_eq!(rig.run(&["undo"], "").status, 1);
    assert_same(&store_of(&rig), &before);
}

#[test]
fn a_rewind_that_is_killed_is_taken_up_again() {
    let rig = Rig::new([]);
    rig.put("large", vec![1; 400_000]);
    let before = contents(&rig.work);
    run_command(&rig, &mut rig.start(&[]), "rm large; touch added");
    // The kernel ends the process when it writes past this size.
    shell(&rig, &format!("ulimit -c 0 -f 200; ! {RANG} undo"));
    assert!(!rig.work.join("added").exists() && !rig.work.join("large").exists());
    assert_eq!(rig.run(&["undo"], "").status, 0);
    assert_same(&rig.work, &before);
}

#[test]
fn the_last_undo_checkpoint_outlives_a_full_store() {
    let rig = Rig::new([]);
    rig.settings(json!({"checkpoints": {"maxMegabytes": 2}}));
    let mut client = rig.start(&[]);
    run_command(&rig, &mut client, "touch a");
    rig.put("mine", "by hand");
    let rewound = client.get("rewind");
    for number in 0..20 {
        run_command(&rig, &mut client, &format!("yes {number} | head -c 130000 > data"));
    }
    client.data("rewind", json!({"checkpointId": rewound["undoCheckpointId"]}));
    assert_eq!(rig.get("mine"), "by hand");
}

#[test]
fn a_run_that_overfills_the_store_is_told_of_and_undone() {
    let rig = Rig::new([]);
    rig.settings(json!({"checkpoints": {"maxMegabytes": 2}}));
    rig.commit(&[("a", "1")]);
    rig.put("mine", "by hand");
    let before = contents(&rig.work);
    let command = "rm mine; for n in $(seq 20); do yes $n | head -c 130000 > data$n; done";
    let told = notices(&run_command(&rig, &mut rig.start(&[]), command));
    assert_contains(&told, "more than the checkpoint store may hold");
    assert_contains(&told, "discarded uncommitted changes: mine. ");
    assert_eq!(rig.run(&["undo"], "").status, 0);
    assert_same(&rig.work, &before);
}

#[test]
fn the_changes_of_a_killed_run_are_counted() {
    let gate = Gate::default();
    let rig = Rig::new([bash("touch a b"), text("Done.").behind(&gate)]);
    let mut client = rig.start(&[]);
    client.data("prompt", json!({"message": "Work."}));
    gate.reached();
    client.kill();
    gate.open();
    assert_contains(&rig.run(&["undo", "--list"], "").stdout, " 2 file(s)");
}
