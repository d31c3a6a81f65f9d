//! Commands that are sent without waiting for earlier ones, and what may hold a command back.

use std::fs::File;

use crate::support::*;

fn send_all(agent: &mut Client, commands: Value) {
    let lines: Vec<_> = commands.as_array().unwrap().iter().map(Value::to_string).collect();
    agent.write(lines.join("\n") + "\n");
}

#[test]
fn a_session_is_idle_at_its_last_agent_end() {
    let rig = Rig::new([]);
    let mut agent = rig.start(&["--profile", "disciplined"]);
    for round in 0..20 {
        rig.model.script([bash("ls")]);
        agent.data("prompt", json!({"message": "Again."}));
        agent.event("agent_end");
        if round % 2 == 0 {
            assert_eq!(agent.get("get_state")["isStreaming"], false);
        }
    }
    assert_eq!(agent.end(), 0);
    assert_eq!(agent.seen.of_type("agent_settled").len(), 20);
}

#[test]
fn a_query_is_answered_while_a_task_runs_its_check() {
    let rig = Rig::new([]);
    let lifeline = Lifeline::new(&rig);
    let mut agent = rig.start(&[]);
    let check = format!("{HOLD_LIFELINE}; sleep 600");
    agent.data("boomerang", json!({"task": "Work.", "verify": check}));
    lifeline.started();
    assert_eq!(agent.get("get_state")["isStreaming"], true);
    agent.get("abort");
    lifeline.died();
}

#[test]
fn an_abort_reaches_a_prompt_that_has_not_begun() {
    let gate = Gate::default();
    let rig = Rig::new([text("late").behind(&gate)]);
    let mut agent = rig.start(&[]);
    let commands = json!([
        {"type": "new_session"},
        {"type": "prompt", "id": "prompt", "message": "Go."},
        {"type": "abort", "id": "abort"},
    ]);
    send_all(&mut agent, commands);
    agent.response("abort");
    assert_eq!(agent.response("prompt")["success"], true);
    assert_eq!(agent.seen.one("agent_settled")["outcome"], "aborted");
}

#[test]
fn a_script_can_name_a_session_before_it_is_announced() {
    let rig = Rig::new([]);
    let stored = rig.save_history(&["Hello.", "Hi."]);
    let mut agent = rig.start(&[]);
    let commands = json!([
        {"type": "open_session", "cwd": "missing", "id": "failed"},
        {"type": "open_session", "sessionPath": stored},
        {"type": "set_session_name", "sessionId": "s1", "name": "kept"},
        {"type": "close_session", "sessionId": "s1"},
        {"type": "open_session", "sessionPath": stored},
        {"type": "list_sessions", "id": "list"},
    ]);
    send_all(&mut agent, commands);
    let expected = json!([{"sessionId": "main"}, {"sessionId": "s2", "state": {"sessionName": "kept"}}]);
    assert_has(&agent.response("list")["data"]["sessions"], expected);
    assert_eq!(agent.response("failed")["code"], "not_found");
}

#[test]
fn a_file_that_an_earlier_command_leaves_can_be_opened_at_once() {
    let rig = Rig::new([]);
    for leaving in ["clone", "new_session"] {
        let stored = rig.save_history(&vec!["words ".repeat(100); 2000]);
        let mut agent = rig.resume(&stored);
        let commands = json!([{"type": leaving}, {"type": "open_session", "id": "open", "sessionPath": stored}]);
        send_all(&mut agent, commands);
        assert_eq!(agent.response("open")["success"], true);
        assert_eq!(agent.end(), 0);
    }
}

#[test]
fn a_lock_that_another_process_holds_delays_only_the_save() {
    let rig = Rig::new([]);
    let mut agent = rig.start(&[]);
    agent.get("open_session");
    let folder = rig.agent_dir.join("rang");
    std::fs::create_dir_all(&folder).unwrap();
    let lock = File::open(&folder).unwrap();
    lock.lock().unwrap();

    agent.send(json!({"type": "set_auto_compaction", "enabled": false, "id": "save"}));
    agent.data("get_state", json!({"sessionId": "s1"}));
    agent.get("abort");
    assert!(agent.seen.iter().all(|record| record["id"] != "save"));

    assert_eq!(agent.response("save")["success"], true);
    assert_eq!(agent.get("get_state")["autoCompactionEnabled"], false);
    assert_contains(&agent.stderr(), "another process holds its lock");
}

#[test]
fn a_query_of_a_large_session_leaves_its_lock_in_place() {
    let rig = Rig::new([]);
    let stored = rig.save_history(&vec!["words ".repeat(1000); 40]);
    let mut agent = rig.resume(&stored);
    assert_eq!(agent.get("get_entries")["entries"].as_array().unwrap().len(), 40);
    let second = agent.call("open_session", json!({"sessionPath": stored}));
    assert_eq!(second["code"], "session_locked");
}

#[test]
fn an_event_filter_hides_no_request_that_needs_an_answer() {
    let rig = Rig::new([call("own", json!({}))]);
    let mut agent = rig.start(&["--events", "agent_settled", "--permission", "own=ask"]);
    agent.data("register_tool", json!({"name": "own", "description": "A tool."}));
    agent.data("prompt", json!({"message": "Go."}));
    let question = agent.event("extension_ui_request");
    agent.send(json!({"type": "extension_ui_response", "id": question["id"], "value": question["options"][0]}));
    let request = agent.event("tool_request");
    agent.get("abort");
    assert_eq!(agent.seen.one("request_cancelled")["id"], request["id"]);
    assert!(agent.seen.of_type("message_end").is_empty());
}

#[test]
fn a_full_queue_refuses_more_and_keeps_what_it_has() {
    let rig = Rig::new([]);
    let mut agent = rig.start(&["--events", "agent_settled"]);
    for _ in 0..1000 {
        agent.send(json!({"type": "follow_up", "message": "Next."}));
    }
    assert_contains(
        &agent.refused("follow_up", json!({"message": "More."})),
        "The queue is full",
    );
    assert_eq!(agent.get("get_state")["pendingMessageCount"], 1000);
}
