//! What a session brings along when it is opened again or copied: its tools, model, thinking level and labels.

use crate::support::*;

/// The sorted tools that the model gets in a run with these flags.
#[track_caller]
fn tools_with(rig: &Rig, flags: &[&str]) -> String {
    let run = rig.run(&[flags, &["-p", "Go on."]].concat(), "");
    assert_eq!(run.status, 0, "{run:?}");
    last_tools(rig)
}

fn last_tools(rig: &Rig) -> String {
    let mut tools = rig.model.last().tools();
    tools.sort();
    tools.join(" ")
}

#[test]
fn the_tools_stay_and_new_flags_apply_on_top() {
    for (first, resuming, expected) in [
        ("--tools +ls", "", "bash edit ls read write"),
        ("--tools read", "", "read"),
        ("--no-tools", "", ""),
        ("--exclude-tools bash", "", "edit read write"),
        ("--tools read", "--tools +grep", "grep read"),
        ("--tools +ls", "--tools find", "find"),
        ("--tools +ls", "--exclude-tools write", "bash edit ls read"),
    ] {
        let rig = Rig::new([]);
        tools_with(&rig, &first.split(' ').collect::<Vec<_>>());
        let flags: Vec<_> = resuming.split_whitespace().chain(["--continue"]).collect();
        assert_eq!(tools_with(&rig, &flags), expected, "{first}, then {resuming}");
        assert_eq!(tools_with(&rig, &["--continue"]), expected, "{first}, then {resuming}");
    }
}

#[test]
fn changed_settings_only_narrow_a_resumed_session_until_it_reloads_them() {
    let rig = Rig::new([]);
    rig.settings(json!({"defaultTools": ["read", "ls"]}));
    tools_with(&rig, &[]);
    rig.settings(json!({"defaultTools": ["read", "bash"]}));
    let mut client = rig.start(&["--continue"]);
    client.ask("Go on.");
    assert_eq!(last_tools(&rig), "read");

    rig.settings(json!({"defaultTools": ["read", "grep"]}));
    client.get("reload");
    client.ask("Go on.");
    assert_eq!(last_tools(&rig), "grep read");
}

#[test]
fn a_session_with_the_default_tools_gains_none_by_being_resumed() {
    let rig = Rig::new([]);
    tools_with(&rig, &[]);
    rig.settings(json!({"defaultTools": ["+grep"]}));
    assert_eq!(tools_with(&rig, &["--continue"]), "bash edit read write");
    assert_eq!(tools_with(&rig, &[]), "bash edit grep read write");
}

#[test]
fn a_narrow_list_survives_going_back_and_forking_and_admits_no_new_tool() {
    let rig = Rig::new([]);
    let file = rig.save_history(&["Hello.", "Hi."]);
    let path = file.to_str().unwrap();
    let mut client = rig.start(&["--session", path, "--tools", "read"]);
    client.ask("Go on.");
    client.data("navigate_tree", json!({"entryId": "00000001"}));
    client.end();
    assert_eq!(tools_with(&rig, &["--fork", path]), "read");

    let mut client = rig.resume(&file);
    client.data("register_tool", json!({"name": "deploy", "description": "Deploys"}));
    client.ask("Go on.");
    assert_eq!(last_tools(&rig), "read");
    client.data("fork", json!({"entryId": "00000000"}));
    client.ask("Go on.");
    assert_eq!(last_tools(&rig), "read");
}

#[test]
fn a_session_of_pis_keeps_the_tools_that_pi_recorded() {
    let rig = Rig::new([]);
    let file = rig.save_history(&["Hello.", "Hi."]);
    let first = json!({"type": "message", "id": "a", "parentId": "00000001", "message": {
        "role": "system", "content": "", "toolsAdded": [{"name": "read"}, {"name": "bash"}, {"name": "ls"}, {"name": "web"}],
    }});
    let second = json!({"type": "message", "id": "b", "parentId": "a", "message": {
        "role": "system", "content": "", "toolsRemoved": [{"name": "bash"}],
    }});
    rig.put(&file, format!("{}{first}\n{second}\n", rig.get(&file)));
    let mut client = rig.resume(&file);
    client.ask("Go on.");
    assert_eq!(last_tools(&rig), "ls read");
    assert_eq!(client.stderr(), "");
}

#[test]
fn the_model_and_level_after_going_back_survive_a_restart() {
    for (command, summarize) in [("navigate_tree", false), ("navigate_tree", true), ("fork", false)] {
        let rig = Rig::new([]);
        rig.give_models(json!({"reasoning": true}));
        let mut client = rig.resume(&rig.save_history(&["Hello.", "Hi.", "More.", "Yes."]));
        client.data("set_model", json!({"provider": "scripted", "modelId": "two"}));
        client.data("set_thinking_level", json!({"level": "high"}));
        client.data(command, json!({"entryId": "00000002", "summarize": summarize}));
        let file = client.session_file();
        client.kill();
        let state = rig.resume(&file).get("get_state");
        assert_has(&state, json!({"model": {"id": "two"}, "thinkingLevel": "high"}));
    }
}

#[test]
fn a_new_session_that_has_only_run_a_command_keeps_its_model() {
    let rig = Rig::new([]);
    let mut client = rig.start(&[]);
    client.data("set_model", json!({"provider": "scripted", "modelId": "two"}));
    client.get("new_session");
    client.data("bash", json!({"command": "true"}));
    client.end();
    assert_eq!(rig.start(&["--continue"]).get("get_state")["model"]["id"], "two");
}

#[test]
fn a_fork_has_the_present_labels_of_its_entries() {
    let rig = Rig::new([]);
    let mut client = rig.resume(&rig.save_history(&["Hello.", "Hi.", "More.", "Yes."]));
    client.data("set_label", json!({"entryId": "00000000", "label": "start"}));
    client.data("fork", json!({"entryId": "00000002"}));
    assert_eq!(client.get("get_tree")["tree"][0]["label"], "start");
}

#[test]
fn a_session_id_that_is_new_earns_a_warning() {
    let rig = Rig::new([]);
    let flags = ["--session-id", "nightly", "-p", "Go on."];
    assert_contains(&rig.run(&flags, "").stderr, "no session with the id nightly");
    assert_lacks(&rig.run(&flags, "").stderr, "WARN");
}

#[test]
fn naming_a_session_does_not_move_it_up_the_list() {
    let rig = Rig::new([]);
    for id in ["old", "new"] {
        rig.run(&["--session-id", id, "-p", "Work."], "");
    }
    let mut client = rig.start(&["--session", "old"]);
    client.data("set_session_name", json!({"name": "Named"}));
    let listed = json!({"sessions": [{"id": "new"}, {"id": "old", "name": "Named"}]});
    assert_has(&client.get("list_saved_sessions"), listed);
    client.ask("More work.");
    assert_has(
        &client.get("list_saved_sessions"),
        json!({"sessions": [{"id": "old"}, {}]}),
    );
}
