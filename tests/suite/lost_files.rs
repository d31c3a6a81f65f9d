//! Session files that other programs delete, replace or cut short, copies that fail, and paths without a file.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

/// A session that has answered `first`, and its file.
fn in_use(rig: &Rig) -> (Client, PathBuf) {
    let mut client = rig.start(&[]);
    client.ask("first");
    let file = client.session_file();
    (client, file)
}

/// Puts a new file in place of the old one, as editors do.
fn replace(file: &Path, content: &str) {
    let new = file.with_extension("new");
    fs::write(&new, content).unwrap();
    fs::rename(new, file).unwrap();
}

#[test]
fn a_file_that_is_deleted_or_replaced_by_a_copy_is_written_again_whole() {
    let accidents: [fn(&Path, &str); 5] = [
        |file, _| fs::remove_file(file).unwrap(),
        |file, _| fs::remove_dir_all(file.parent().unwrap()).unwrap(),
        |file, content| replace(file, content),
        |file, content| replace(file, &content[..content.len() / 2]),
        |file, content| {
            replace(
                file,
                &format!("{content}{}", r#"{"type":"note","id":"n","parentId":null}"#),
            )
        },
    ];
    for accident in accidents {
        let rig = Rig::new([]);
        let (mut client, file) = in_use(&rig);
        accident(&file, &rig.get(&file));
        client.ask("second");
        assert_eq!(rig.entries(&file).said("user"), ["first", "second"]);
        let entries = client.get("get_entries")["entries"].take();
        assert_eq!(entries.as_array().unwrap().said("user"), ["first", "second"]);
        let rival = client.refused("open_session", json!({"sessionPath": file}));
        assert_contains(&rival, "session_locked");
        assert_eq!(fs::read_dir(file.parent().unwrap()).unwrap().count(), 1);
    }
}

#[test]
fn other_content_in_the_files_place_fails_the_run_and_is_left_alone() {
    let rig = Rig::new([]);
    let (mut client, file) = in_use(&rig);
    let other = rig.get(&file).replace("first", "other");
    replace(&file, &other);
    let settled = client.prompt("second").one("agent_settled");
    assert_eq!(settled["outcome"], "failed");
    assert_contains(&text_of(&settled["error"]), "a different file in its place");

    client.get("clone");
    assert_eq!(rig.entries(&client.session_file()).said("user"), ["first", "second"]);
    assert_eq!(rig.get(&file), other);
}

#[test]
fn a_file_that_is_cut_or_written_over_fails_the_run_and_gives_no_half_copy() {
    let edits: [fn(&str) -> String; 2] = [|_| String::new(), |content| content.replace("first", "a longer text")];
    for edit in edits {
        let rig = Rig::new([]);
        let (mut client, file) = in_use(&rig);
        let edited = edit(&rig.get(&file));
        rig.put(&file, &edited);
        let settled = client.prompt("second").one("agent_settled");
        assert_eq!(settled["outcome"], "failed");
        assert_contains(&text_of(&settled["error"]), "open it again");
        assert_contains(&client.refused("clone", json!({})), "another program");
        assert_eq!(rig.get(&file), edited);

        client.data("switch_session", json!({"sessionPath": file}));
        client.ask("third");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_failed_copy_leaves_no_file() {
    use rustix::process::{Resource, Rlimit, prlimit};
    let rig = Rig::new([]);
    let file = rig.save_history(&["word ".repeat(5000), "Noted.".into(), "More.".into()]);
    let folder = rig.root.join("copies");
    let flags = ["--session-dir", folder.to_str().unwrap()];
    let mut client = rig.start(&[&flags[..], &["--session", file.to_str().unwrap()]].concat());
    client.get("get_state");
    let limit = Rlimit {
        current: Some(10_000),
        maximum: None,
    };
    prlimit(Some(client.pid()), Resource::Fsize, limit).unwrap();
    assert_contains(&client.refused("clone", json!({})), "io_error");
    assert_contains(&client.refused("fork", json!({"entryId": "00000002"})), "io_error");
    assert_eq!(client.session_file(), file);

    let without_model = [
        "--fork",
        file.to_str().unwrap(),
        "--model",
        "no-such-model",
        "-p",
        "Go on.",
    ];
    assert_ne!(rig.run(&[&flags[..], &without_model].concat(), "").status, 0);
    assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
}

#[test]
fn a_path_without_a_file_has_one_writer() {
    let rig = Rig::new([]);
    let mut owner = rig.start(&[]);
    let named = rig.root.join("named.jsonl");
    owner.data("open_session", json!({"sessionPath": named}));
    let generated = owner.session_file();
    let mut rival = rig.start(&[]);
    for path in [&named, &generated] {
        for client in [&mut owner, &mut rival] {
            let refusal = client.refused("open_session", json!({"sessionPath": path}));
            assert_contains(&refusal, "session_locked");
        }
        assert!(!path.exists());
    }
    owner.data("switch_session", json!({"sessionPath": generated}));
    owner.data("close_session", json!({"sessionId": "s1"}));
    rival.data("open_session", json!({"sessionPath": named}));
    owner.kill();
    rival.data("open_session", json!({"sessionPath": generated}));
}
