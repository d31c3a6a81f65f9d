//! What survives a save, a full disk and a kill.

use std::io::Read;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use super::*;

#[test]
fn links_and_modes_survive_a_change() {
    let (rig, mut agent) = started();
    let script = rig.put("bin/run.sh", "echo old\n");
    std::fs::set_permissions(&script, PermissionsExt::from_mode(0o755)).unwrap();
    symlink("bin/run.sh", rig.work.join("run")).unwrap();
    symlink("made-later", rig.work.join("dangling")).unwrap();
    std::fs::hard_link(rig.put("twin", "a long old text"), rig.work.join("other-twin")).unwrap();
    for call in [
        edit("run", "old", "new"),
        write("dangling", "made"),
        write("twin", "short"),
    ] {
        says(&run(&rig, &mut agent, call), false, "Successfully");
    }
    assert_eq!(
        [rig.get(&script), rig.get("made-later"), rig.get("other-twin")],
        ["echo new\n", "made", "short"]
    );
    assert!(rig.work.join("run").is_symlink() && script.metadata().unwrap().permissions().mode() & 0o777 == 0o755);
}

#[test]
fn a_write_that_runs_out_of_space_leaves_the_old_content() {
    let rig = Rig::new([]);
    rig.put("file", "old");
    let mut agent = Client::spawn(
        rig.command("sh")
            .args(["-c", "ulimit -f 20; exec \"$0\" --no-session", RANG]),
    );
    says(
        &run(&rig, &mut agent, write("file", &"new\n".repeat(40_000))),
        true,
        "file was not changed",
    );
    assert_eq!(
        (rig.get("file"), rig.git(&["status", "--porcelain"])),
        ("old".into(), "?? file\n".into())
    );
}

#[test]
fn a_changed_file_keeps_its_inode_and_leaves_no_backup() {
    let (rig, mut agent) = started();
    let path = rig.put("file", "port 80\n");
    for (call, expected) in [
        (edit("file", "80", "8080"), "port 8080\n"),
        (write("file", "off"), "off"),
    ] {
        // An open file holds the inode, as a bind mount does.
        let mut held = std::fs::File::open(&path).unwrap();
        run(&rig, &mut agent, call);
        let mut seen = String::new();
        held.read_to_string(&mut seen).unwrap();
        assert_eq!(seen, expected);
        assert_eq!(held.metadata().unwrap().ino(), path.metadata().unwrap().ino());
    }
    assert_eq!(rig.agent_dir.join("rang/saves").read_dir().unwrap().count(), 0);
}

#[test]
fn a_file_can_be_changed_when_the_agent_folder_takes_no_backup() {
    let (rig, mut agent) = started();
    rig.put(rig.agent_dir.join("rang/saves"), "not a folder");
    rig.put("file", "old");
    run(&rig, &mut agent, edit("file", "old", "new"));
    assert_eq!(rig.get("file"), "new");
    assert_eq!(rig.git(&["status", "--porcelain"]), "?? file\n");
}

#[test]
fn the_next_start_restores_a_half_saved_file_and_no_other() {
    let old = "the old text\n";
    let new = "A NEW AND LONGER TEXT\n";
    for (left, expected, warning, keeps_backup) in [
        ("A NEW d text\nGER TEXT\n", old, "has its old content again", false),
        (new, new, "", false),
        ("mended by hand\n", "mended by hand\n", "changed since", true),
    ] {
        let rig = Rig::new([]);
        let path = rig.put("file", left);
        let backup = rig.agent_dir.join("rang/saves/rang-backup-1");
        rig.put(backup.join("old"), old);
        rig.put(backup.join("new"), new);
        rig.put(backup.join("path"), path.to_str().unwrap());

        // A backup that is locked belongs to a save that is still under way.
        let lock = std::fs::File::open(&backup).unwrap();
        lock.lock().unwrap();
        rig.run(&[], "");
        assert_eq!(rig.get("file"), left);
        lock.unlock().unwrap();

        assert_contains(&rig.run(&[], "").stderr, warning);
        assert_eq!(rig.get("file"), expected);
        assert_eq!(backup.exists(), keeps_backup);
    }
}

#[test]
fn sessions_that_edit_one_file_at_once_lose_no_change() {
    let (rig, mut agent) = started();
    let lines = |word: &str| (0..40).map(|number| format!("{word} {number};\n")).collect::<String>();
    rig.put("file", lines("old"));
    let edits = |numbers: std::ops::Range<usize>| {
        let calls = numbers.map(|number| edit("file", &format!("old {number};"), &format!("new {number};")));
        calls.reduce(Reply::and).unwrap()
    };
    rig.model.script([edits(0..20), edits(20..40)]);
    let second = agent.get("open_session")["sessionId"].take();
    agent.send(json!({"type": "prompt", "message": "Edit."}));
    agent.send(json!({"type": "prompt", "message": "Edit.", "sessionId": second}));
    agent.event("agent_settled");
    agent.event("agent_settled");
    assert_eq!(rig.get("file"), lines("new"));
}
