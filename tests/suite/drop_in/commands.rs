//! pi's commands about the session and its tree, and rang's additions to them.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

fn texts(client: &mut Client) -> Vec<String> {
    client.get("get_messages")["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|message| text_of(&message["content"]))
        .collect()
}

#[test]
fn fork_clone_and_switch_leave_the_original_alone() {
    let rig = Rig::new([]);
    let original = rig.save_history(&["q1", "a1", "q2", "a2"]);
    let mut client = rig.resume(&original);
    assert_has(
        &client.get("get_fork_messages"),
        json!({"messages": [{"text": "q1"}, {"entryId": "00000002"}]}),
    );
    assert_eq!(client.data("fork", json!({"entryId": "00000002"}))["text"], "q2");
    client.ask("other");
    client.get("clone");
    assert_eq!(texts(&mut client), ["q1", "a1", "other", "done"]);
    client.get("new_session");
    assert!(texts(&mut client).is_empty());
    assert_contains(
        &client.refused("switch_session", json!({"sessionPath": "absent.jsonl"})),
        "absent.jsonl",
    );
    client.data("switch_session", json!({"sessionPath": original}));
    assert_eq!(texts(&mut client), ["q1", "a1", "q2", "a2"]);
}

#[test]
fn navigation_and_labels_outlast_the_process() {
    let rig = Rig::new([]);
    let file = rig.save_history(&["q1", "a1", "q2", "a2"]);
    let mut client = rig.resume(&file);
    client.data("set_label", json!({"entryId": "00000000", "label": "start"}));
    assert_eq!(
        client.data("navigate_tree", json!({"entryId": "00000002"}))["editorText"],
        "q2"
    );
    assert_contains(
        &client.refused("navigate_tree", json!({"entryId": "nowhere"})),
        "not_found",
    );
    client.end();
    let mut client = rig.resume(&file);
    assert_eq!(texts(&mut client), ["q1", "a1"]);
    assert_eq!(client.get("get_tree")["tree"][0]["label"], "start");
}

#[test]
fn get_context_shows_what_the_next_request_starts_with() {
    for api in Api::ALL {
        let rig = Rig::with(api, 200_000);
        let mut client = rig.start(&[]);
        client.ask("first");
        let shown = Request {
            body: client.get("get_context")["request"].clone(),
            ..rig.model.last()
        };
        client.ask("second");
        assert_eq!(shown.tools(), rig.model.last().tools());
        assert_contains(&shown.last_text(), "done");
        assert!(
            rig.model
                .last()
                .text()
                .starts_with(shown.text().trim_end_matches("ephemeral\n"))
        );
    }
}

#[test]
fn edits_and_writes_report_the_text_before_and_after() {
    let rig = Rig::new([
        write("a.txt", "one\n"),
        edit("a.txt", "one", "two"),
        write("a.txt", "three\n"),
    ]);
    let ends = rig.start(&[]).ask("go").of_type("tool_execution_end");
    let changes: Value = ends
        .iter()
        .map(|end| end["result"]["structuredContent"].clone())
        .collect();
    let later = [
        json!({"before": "one\n", "after": "two\n"}),
        json!({"before": "two\n", "after": "three\n"}),
    ];
    assert_has(
        &changes,
        json!([{"created": true, "after": "one\n"}, later[0], later[1]]),
    );
}

#[test]
fn a_prompt_that_starts_no_run_settles_before_its_response() {
    let rig = Rig::new([]);
    let mut client = rig.start(&[]);
    assert_eq!(
        client.data("prompt", json!({"message": "/boomerang anchor show"}))["disposition"],
        "handled"
    );
    assert_eq!(client.seen.one("agent_settled")["outcome"], "completed");
}

#[test]
fn images_in_a_prompt_are_checked_and_sent_only_to_models_that_see() {
    let rig = Rig::new([]);
    let with = |bytes: &[u8]| json!({"message": "look", "images": [{"type": "image", "mimeType": "image/jpeg", "data": BASE64_STANDARD.encode(bytes)}]});
    let mut client = rig.start(&[]);
    assert_contains(
        &client.refused("prompt", with(&png(9, 9)[..40])),
        "images[0] is a damaged image",
    );
    client.run("prompt", with(&png(9, 9)));
    assert_contains(&rig.model.last().text(), "An image was left out");
    rig.give_models(json!({"input": ["text", "image"]}));
    client.get("reload");
    client.ask("and now?");
    assert_contains(&rig.model.last().text(), "image/png");
}

#[test]
fn a_switch_is_saved_beside_the_settings_until_they_change() {
    let rig = Rig::new([]);
    let settings = rig.get(rig.agent_dir.join("settings.json"));
    let switch_off = lines(&[json!({"type": "set_auto_compaction", "enabled": false})]);
    let is_on = || rig.start(&[]).get("get_state")["autoCompactionEnabled"] == true;
    rig.run(&["--batch"], &switch_off);
    assert!(is_on());
    rig.run(&[], &switch_off);
    assert!(!is_on());
    assert_eq!(rig.get(rig.agent_dir.join("settings.json")), settings);
    rig.settings(json!({"compaction": {"enabled": true}}));
    assert!(is_on());
}
