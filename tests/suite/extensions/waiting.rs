//! What goes ahead while a session waits for an extension.

use super::*;

/// An extension that is ready at once, unless the file `stall` exists. Then it shows a notice and never gets ready.
const STALLS: &str = r#"
import os
if os.path.exists("stall"):
    send(type="ui_request", request={"method": "notify", "message": "stalled", "notifyType": "info"})
    sys.stdin.read()
    sys.exit()"#;

fn wait_until_stalled(agent: &mut Client) {
    agent.find(0, |record| record["message"] == "stalled");
}

#[test]
fn an_abort_passes_a_reload_that_is_stuck() {
    let (rig, mut agent) = with_extension(STALLS);
    let gate = Gate::default();
    rig.model.script([text("late").behind(&gate)]);
    agent.data("prompt", json!({"message": "Go."}));
    gate.reached();
    rig.put("stall", "");
    agent.send(json!({"type": "reload", "id": "reload"}));
    wait_until_stalled(&mut agent);

    agent.get("abort");

    assert_eq!(agent.seen.one("agent_settled")["outcome"], "aborted");
    assert!(agent.seen.iter().all(|record| record["id"] != "reload"));
}

#[test]
fn an_abort_refuses_the_prompt_that_waits_for_the_extensions() {
    let rig = Rig::new([]);
    for_user(&rig, "own", STALLS);
    rig.put("stall", "");
    let mut agent = rig.start(&[]);
    agent.send(json!({"type": "prompt", "id": "early", "message": "Go."}));
    wait_until_stalled(&mut agent);

    agent.get("abort");

    assert_has(&agent.response("early"), json!({"success": false, "code": "aborted"}));
    assert!(rig.model.requests().is_empty());
}

#[test]
fn an_extension_is_answered_before_it_is_ready() {
    let (_rig, mut agent) = with_extension(r#"assert call("set_session_name", name="early")["success"]"#);
    assert_eq!(agent.get("get_state")["sessionName"], "early");
    assert_eq!(errors(&agent), "");
}

#[test]
fn an_extension_that_is_starting_cannot_restart_itself() {
    let (_rig, mut agent) = with_extension(r#"call("set_session_name", name=call("reload")["code"])"#);
    assert_eq!(agent.get("get_state")["sessionName"], "busy");
}

#[test]
fn an_input_hook_is_answered_while_later_messages_wait() {
    let (rig, mut agent) = with_extension(
        r#"
def rename(request):
    return {"text": f"{request['text']} {call('set_session_name', name=request['text'])['success']}"}
hook("input", rename)"#,
    );
    agent.send(json!({"type": "steer", "message": "first"}));
    agent.ask("second");
    assert_eq!(agent.seen.said("user"), ["second True", "first True"]);
    assert_eq!(rig.model.requests().len(), 1);
}

#[test]
fn a_summary_hook_is_answered_but_cannot_start_another_summary() {
    let (rig, _) = with_extension(
        r#"
def summarize(request):
    return {"summary": f"{call('set_session_name', name='x')['success']} {call('compact')['code']}"}
hook("summary", summarize)"#,
    );
    rig.settings(json!({"compaction": {"keepRecentTokens": 10}}));
    let mut agent = rig.resume(&rig.save_history(&vec!["words ".repeat(400); 8]));
    assert_contains(&text_of(&agent.get("compact")["summary"]), "True busy");
}

#[test]
fn the_line_of_waiting_commands_is_bounded() {
    let rig = Rig::new([]);
    for_user(&rig, "own", STALLS);
    rig.put("stall", "");
    let mut agent = rig.start(&[]);
    agent.write("{\"type\":\"clear_queue\"}\n".repeat(10_000));
    assert_contains(
        &agent.refused("clear_queue", json!({})),
        "Too many commands are waiting",
    );
    agent.get("abort");
}
