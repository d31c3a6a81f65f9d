//! The session file: what is in it, and what it survives.

use std::os::unix::fs::PermissionsExt;

use proptest::prelude::*;

use crate::support::*;

fn heard(rig: &Rig, agent: &mut Client, prompt: &str) -> String {
    agent.ask(prompt);
    rig.model.last().text()
}

#[test]
fn entries_form_a_private_chain_in_pis_format() {
    let rig = Rig::new([bash("echo hi")]);
    let mut agent = rig.start(&[]);
    let file = agent.session_file();
    assert!(!file.exists());
    agent.ask("Greet.");
    let (lines, listing) = (rig.entries(&file), agent.get("get_entries"));
    assert_has(&lines[0], json!({"type": "session", "version": 3, "cwd": rig.work}));
    assert_eq!(
        listing,
        json!({"entries": lines[1..], "leafId": lines.last().unwrap()["id"]})
    );
    assert!(lines[1..].windows(2).all(|pair| pair[1]["parentId"] == pair[0]["id"]));
    assert!(rig.get(&file).lines().all(|line| line.starts_with("{\"type\":")));
    assert_eq!(lines.messages("assistant"), agent.seen.messages("assistant"));
    assert_eq!(
        agent.data("get_entries", json!({"since": lines[1]["id"]}))["entries"],
        json!(lines[2..])
    );
    let modes: Vec<_> = file
        .ancestors()
        .take(3)
        .map(|path| path.metadata().unwrap().permissions().mode() & 0o777)
        .collect();
    assert_eq!(modes, [0o600, 0o700, 0o700]);
}

#[test]
fn continue_takes_the_latest_and_no_session_writes_nothing() {
    let mut rig = Rig::new([]);
    rig.work = rig
        .put(format!("{}/{}/x", "a".repeat(200), "b".repeat(200)), "")
        .parent()
        .unwrap()
        .to_owned();
    assert_eq!(rig.run(&["--no-session", "-p", "unsaved"], "").status, 0);
    assert!(!rig.agent_dir.join("sessions").exists());
    for said in ["said-early", "said-late"] {
        assert_eq!(rig.run(&["-p", said], "").status, 0);
    }
    let text = heard(&rig, &mut rig.start(&["--continue"]), "Go on.");
    assert_contains(&text, "said-late");
    assert_lacks(&text, "said-early");
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn a_file_cut_anywhere_keeps_its_whole_entries_and_grows_on(lost in 1usize..600) {
        let rig = Rig::new([]);
        let file = rig.save_history(&["note-a", "note-b", "note-é", "note-d"]);
        let mut bytes = std::fs::read(&file).unwrap();
        bytes.truncate(bytes.len() - lost);
        let whole = bytes.split(|byte| *byte == b'\n').filter(|line| serde_json::from_slice::<Value>(line).is_ok()).count() - 1;
        rig.put(&file, &bytes);
        let mut agent = rig.resume(&file);
        prop_assert_eq!(heard(&rig, &mut agent, "said-after").matches("note-").count(), whole);
        agent.end();
        let mut agent = rig.resume(&file);
        let text = heard(&rig, &mut agent, "Go on.");
        prop_assert!(text.matches("note-").count() == whole && text.contains("said-after"));
        prop_assert_eq!(agent.get("get_entries")["entries"].as_array().unwrap().of_type("message").len(), whole + 4);
        prop_assert!(std::fs::read(&file).unwrap().starts_with(&bytes));
    }
}

#[test]
fn after_a_kill_the_finished_result_stays_and_the_open_call_gets_an_error() {
    let rig = Rig::new([bash(&format!(
        "echo 1 >> runs; {HOLD_LIFELINE}; while kill -0 $PPID; do sleep 0.05; done"
    ))
    .and(bash("echo kept"))]);
    let (lifeline, mut agent) = (Lifeline::new(&rig), rig.start(&[]));
    let file = agent.session_file();
    agent.data("prompt", json!({"message": "Both."}));
    agent.event("tool_execution_end");
    lifeline.started();
    agent.kill();
    rig.resume(&file).ask("Go on.");
    let results = &rig.model.last().messages()[2]["content"];
    assert_has(
        results,
        json!([{"is_error": true}, {"content": "kept\n", "is_error": null}]),
    );
    assert_eq!(
        (rig.entries(&file).messages("toolResult").len(), rig.get("runs")),
        (2, "1\n".into())
    );
}

#[test]
fn a_file_has_one_writer_and_a_dead_one_blocks_nobody() {
    let rig = Rig::new([]);
    let file = rig.save_history(&["Hello.", "Hi."]);
    let mut owner = rig.resume(&file);
    owner.ask("said-by-owner");
    let rival = rig.run(&["--session", file.to_str().unwrap(), "-p", "said-by-rival"], "");
    assert_eq!(rival.status, 1);
    assert_contains(&rival.stderr, "open in another session");
    owner.kill();
    assert_contains(&heard(&rig, &mut rig.resume(&file), "Go on."), "said-by-owner");
    assert_lacks(&rig.get(&file), "rival");
}

#[test]
fn a_line_that_another_program_appends_does_not_garble_later_entries() {
    let rig = Rig::new([]);
    let file = rig.save_history(&["Hello.", "Hi."]);
    let mut agent = rig.resume(&file);
    agent.ask("before");
    let foreign = json!({"type": "session_info", "id": "foreign", "parentId": "00000001", "name": "Mine"});
    rig.put(&file, format!("{}{foreign}", rig.get(&file)));
    agent.ask("after");
    assert_eq!(
        agent.get("get_entries")["entries"].as_array().unwrap().said("user"),
        ["Hello.", "before", "after"]
    );
    assert_eq!(rig.entries(&file).one("session_info"), foreign);
}

#[test]
fn repeated_ids_and_cycles_earn_a_warning_and_still_open() {
    for (from, to) in [
        ("\"id\":\"00000003\"", "\"id\":\"00000001\""),
        ("\"parentId\":\"00000001\"", "\"parentId\":\"00000003\""),
    ] {
        let rig = Rig::new([]);
        let file = rig.save_history(&["note-a", "note-b", "note-c", "note-d"]);
        rig.put(&file, rig.get(&file).replace(from, to));
        let mut agent = rig.resume(&file);
        assert_eq!(heard(&rig, &mut agent, "Go on.").matches("note-").count(), 4);
        assert_contains(&agent.stderr(), "stored.jsonl");
    }
}

#[test]
fn unknown_entries_fields_and_half_characters_are_kept() {
    let rig = Rig::new([]);
    let file = rig.save_history(&["x-HALF-y", "Noted."]);
    let future = json!({"timestamp": "2026-01-01T00:00:00.000Z", "parentId": "00000001", "id": "later", "type": "hologram", "depth": [1, 2]});
    rig.put(
        &file,
        format!(
            "{}{future}\n",
            rig.get(&file)
                .replace("HALF", "\\ud83e")
                .replace("\"stopReason\"", "\"mood\":\"calm\",\"stopReason\"")
        ),
    );
    let mut agent = rig.resume(&file);
    assert_has(
        &agent.get("get_entries"),
        json!({"leafId": "later", "entries": [{}, {}, future]}),
    );
    assert_eq!(agent.get("get_messages")["messages"][1]["mood"], "calm");
    assert_contains(&heard(&rig, &mut agent, "Go on."), "x-\u{fffd}-y");
    assert_eq!(agent.stderr(), "");
}

#[test]
fn a_chain_too_deep_for_recursion_gives_its_tree_and_forks() {
    let rig = Rig::new([]);
    let mut agent = rig.resume(&rig.save_history(&["x"; 20_000]));
    agent.send(json!({"type": "get_tree"}));
    assert_eq!(
        String::from_utf8(agent.next_line())
            .unwrap()
            .matches("\"children\"")
            .count(),
        20_000
    );
    agent.data("fork", json!({"entryId": format!("{:08x}", 19_998)}));
    assert_eq!(
        (agent.get("get_state")["messageCount"].clone(), agent.end()),
        (json!(19_998), 0)
    );
}

#[test]
fn a_foreign_file_is_refused_untouched_and_an_empty_one_gets_a_header() {
    let rig = Rig::new([]);
    let (table, empty) = (rig.put("table.csv", "a,b\n1,2"), rig.put("empty.jsonl", ""));
    assert_contains(
        &rig.run(&["--session", "table.csv", "-p", "Work."], "").stderr,
        "table.csv is not a session file",
    );
    let mut agent = rig.resume(&empty);
    assert_contains(
        &agent.refused("switch_session", json!({"sessionPath": table})),
        "invalid_session",
    );
    agent.ask("Go on.");
    assert_eq!(
        (rig.get(&table), rig.entries(&empty)[0]["type"].clone()),
        ("a,b\n1,2".into(), json!("session"))
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_fails_the_run_and_loses_nothing() {
    use rustix::process::{Resource, Rlimit, prlimit};
    let rig = Rig::new([]);
    let file = rig.save_history(&["word ".repeat(1000), "Noted.".into()]);
    let mut agent = rig.resume(&file);
    agent.ask("said-before");
    let limit = |agent: &Client, current| {
        prlimit(Some(agent.pid()), Resource::Fsize, Rlimit { current, maximum: None }).unwrap()
    };
    limit(&agent, Some(file.metadata().unwrap().len() + 60));
    let settled = agent.prompt("said-when-full").one("agent_settled");
    assert_eq!((&settled["outcome"], rig.model.requests().len()), (&json!("failed"), 1));
    assert_contains(settled["error"].as_str().unwrap(), "stored.jsonl");
    limit(&agent, None);
    agent.ask("said-after");
    assert_eq!(
        rig.entries(&file).said("user")[1..],
        ["said-before", "said-when-full", "said-after"]
    );
}

#[test]
fn a_switch_takes_the_sessions_folder_and_says_when_its_model_is_gone() {
    let rig = Rig::new([read("here.txt").and(bash("cp here.txt copy.txt && cat copy.txt"))]);
    rig.put("../other/here.txt", "elsewhere");
    let file = rig.save_history(&["Hello.", "Hi."]);
    rig.put(
        &file,
        rig.get(&file)
            .replace("/work\"", "/other\"")
            .replace("\"one\"", "\"retired\""),
    );
    let mut agent = rig.start(&[]);
    agent.data("switch_session", json!({"sessionPath": file}));
    assert_eq!(agent.ask("Look.").said("toolResult"), ["elsewhere", "elsewhere"]);
    assert_contains(&agent.stderr(), "retired");
}
