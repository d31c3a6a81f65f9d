//! Listing, finding and deleting session files, and opening pi's older ones.

use super::*;

#[test]
fn sessions_are_listed_with_their_last_name_and_deleted_only_when_closed() {
    let rig = Rig::new([text(&format!(
        "{}{}",
        json!({"type": "session_info", "name": "fake"}),
        "long".repeat(50_000)
    ))]);
    let mut owner = rig.start(&["--name", "old"]);
    owner.data("set_session_name", json!({"name": "Café"}));
    owner.ask("the question");
    let (file, mut other) = (owner.session_file(), rig.start(&[]));
    rig.put(file.with_file_name("junk.jsonl"), "not a session");
    let listed = json!([{"sessionPath": file, "name": "Café", "firstMessage": "the question"}]);
    assert_has(&other.get("list_saved_sessions")["sessions"], listed);
    assert_eq!(
        other.data("list_saved_sessions", json!({"cwd": rig.root}))["sessions"],
        json!([])
    );

    for kept in [file.clone(), file.with_file_name("junk.jsonl")] {
        other.refused("delete_session", json!({"sessionPath": kept}));
        assert!(kept.exists());
    }
    owner.end();
    assert_eq!(
        other.data("delete_session", json!({"sessionPath": file}))["sessions"],
        json!([])
    );
    assert!(!file.exists());
}

#[test]
fn a_whole_id_beats_the_start_of_another() {
    let rig = Rig::new([]);
    for id in ["job-1", "job-12"] {
        assert_eq!(rig.run(&["--session-id", id, "-p", "go"], "").status, 0);
    }
    assert_eq!(
        rig.start(&["--session", "job-1"]).get("get_state")["sessionId"],
        "job-1"
    );
    assert_contains(&rig.run(&["--session", "job"], "").stderr, "2 sessions");
}

#[test]
fn files_of_versions_1_and_2_open_whole() {
    for version in [None, Some(2)] {
        let (rig, stamp) = (Rig::new([]), "2025-01-01T00:00:00.000Z");
        let message = |role: &str, text: &str| {
            let content = json!([{"type": "text", "text": text}]);
            json!({"type": "message", "message": {"role": role, "content": content, "customType": "hook", "display": true, "timestamp": 1}})
        };
        let mut entries = vec![
            json!({"type": "session", "id": "old", "cwd": rig.work}),
            message("user", "dropped"),
            message("user", "kept"),
            json!({"type": "compaction", "summary": "the gist", "tokensBefore": 9}),
            json!({"type": "of_another_program", "payload": [1]}),
            message("hookMessage", "from a hook"),
        ];
        entries.iter_mut().for_each(|entry| entry["timestamp"] = stamp.into());
        if let Some(version) = version {
            (entries[0]["version"], entries[3]["firstKeptEntryId"]) = (version.into(), "e2".into());
            for (place, entry) in entries.iter_mut().enumerate().skip(1) {
                entry["id"] = format!("e{place}").into();
                entry["parentId"] = (place > 1).then(|| format!("e{}", place - 1)).into();
            }
        } else {
            entries[3]["firstKeptEntryIndex"] = 2.into();
        }
        let file = rig.put("old.jsonl", lines(&entries).trim_end());
        assert_eq!(rig.run(&["--export", "old.jsonl", "old.html"], "").status, 0);
        assert_contains(&rig.get("old.html"), "from a hook");
        assert_eq!(rig.entries(&file), entries);

        rig.resume(&file).ask("go on");
        let sent = rig.model.last().text();
        ["the gist", "kept\n", "from a hook"]
            .iter()
            .for_each(|part| assert_contains(&sent, part));
        assert_lacks(&sent, "dropped\n");
        let migrated = json!([{"version": 3}, {}, {}, {}, {"payload": [1]}, {"message": {"role": "custom"}}]);
        assert_has(&json!(rig.entries(&file)[..6]), migrated);
    }
}
