//! Cancelling a task that has stopped, and going back among the turns of one that is over.

use super::*;

#[test]
fn a_stopped_task_can_be_cancelled_before_and_after_a_restart() {
    for restarts in [false, true] {
        let rig = Rig::new([refusal(400, "no such luck")]);
        let mut client = rig.start(&[]);
        client.prompt("/boomerang Tidy up");
        if restarts {
            client.end();
            client = rig.start(&["--continue"]);
        }
        client.get("boomerang_cancel");
        assert_contains(&client.refused("boomerang_resume", json!({})), "nothing_to_do");
        client.ask("Go on.");
    }
}

#[test]
fn a_killed_task_can_be_cancelled() {
    let gate = Gate::default();
    let rig = Rig::new([text("late").behind(&gate)]);
    let mut client = rig.start(&[]);
    run_until(&mut client, "/boomerang Tidy up", &gate);
    client.kill();
    let mut client = rig.start(&["--continue"]);
    client.get("boomerang_cancel");
    client.ask("Go on.");
    assert_contains(&rig.model.last().text(), "The user cancelled");
    assert_lacks(&rig.model.last().text(), "ABORTED");
}

/// The id of the first message with this text.
fn id_of(client: &mut Client, text: &str) -> Value {
    let entries = client.get("get_entries")["entries"].take();
    let has_text = |entry: &&Value| text_of(&entry["message"]["content"]) == text;
    entries.as_array().unwrap().iter().find(has_text).unwrap()["id"].clone()
}

#[test]
fn going_back_into_a_finished_task_keeps_its_turns_and_ends_its_rules() {
    for then in ["prompt", "restart", "clone", "--fork", "fork"] {
        let rig = Rig::new([bash("echo raw-$((6*7))"), text("The report")]);
        let mut client = rig.start(&[]);
        client.ask("/boomerang Tidy up");
        let file = client.session_file();
        let report = id_of(&mut client, "The report");
        client.data("navigate_tree", json!({"entryId": report}));
        match then {
            "restart" => {
                client.end();
                client = rig.resume(&file);
            }
            "clone" => drop(client.get("clone")),
            "--fork" => client = rig.start(&["--fork", file.to_str().unwrap()]),
            "fork" => {
                let request = id_of(&mut client, "Tidy up");
                client.data("fork", json!({"entryId": request}));
            }
            _ => {}
        }
        assert_contains(&client.refused("boomerang_resume", json!({})), "nothing_to_do");
        assert_eq!(client.ask("Why?").of_type("boomerang_end").len(), 0, "{then}");
        client.ask("And then?");
        let heard = rig.model.last().text();
        assert_lacks(&heard, "ABORTED");
        assert_eq!(heard.matches("no longer apply").count(), 1, "{then}");
        assert_eq!(heard.contains("raw-42"), then != "fork");
    }
}

#[test]
fn going_back_into_a_cancelled_task_does_not_revive_it() {
    let gate = Gate::default();
    let rig = Rig::new([text("Looking").and(bash("true")), text("late").behind(&gate)]);
    let mut client = rig.start(&[]);
    run_until(&mut client, "/boomerang Tidy up", &gate);
    client.get("boomerang_cancel");
    let looking = id_of(&mut client, "Looking");
    client.data("navigate_tree", json!({"entryId": looking}));
    client.ask("Why?");
    assert_lacks(&rig.model.last().text(), "ABORTED");
}
