//! Large messages and records take a way over other threads. Nothing is lost or reordered on it.

use crate::support::*;

fn large_text() -> String {
    "some words\u{2028}\n".repeat(20_000)
}

fn kinds(records: &[Value]) -> Vec<Value> {
    records.iter().map(|record| record["type"].clone()).collect()
}

#[test]
fn a_large_prompt_gives_the_same_events_as_a_small_one() {
    let rig = Rig::with(Api::Anthropic, 10_000_000);
    let small = rig.start(&[]).ask("Hello.");
    let large = rig.start(&[]).ask(&large_text());
    assert_eq!(kinds(&large), kinds(&small));
    assert_eq!(large.said("user"), [large_text()]);
}

#[test]
fn the_event_filter_holds_for_large_events() {
    let rig = Rig::with(Api::Anthropic, 10_000_000);
    let records = rig.start(&["--events", "message_end,agent_settled"]).ask(&large_text());
    assert_eq!(
        kinds(&records),
        ["response", "message_end", "message_end", "agent_settled"]
    );
}

#[test]
fn entries_that_arrive_while_large_messages_are_saved_all_reach_the_file() {
    const ROUNDS: usize = 10;
    let rig = Rig::with(Api::Anthropic, 10_000_000);
    let mut agent = rig.start(&[]);
    for round in 0..ROUNDS {
        let start = agent.seen.len();
        agent.send(json!({"type": "prompt", "message": large_text()}));
        let data = if round % 2 == 0 { large_text() } else { "small".into() };
        agent.data("append_entry", json!({"customType": "note", "data": data}));
        agent.find(start, |record| record["type"] == "agent_settled");
    }
    let entries = rig.entries(&agent.session_file());
    let count = |wanted: fn(&Value) -> bool| entries.iter().filter(|entry| wanted(entry)).count();
    assert_eq!(count(|entry| entry["customType"] == "note"), ROUNDS);
    assert_eq!(count(|entry| entry["message"]["role"] == "user"), ROUNDS);
    for pair in entries[1..].windows(2) {
        assert_eq!(pair[1]["parentId"], pair[0]["id"]);
    }
}

#[test]
fn a_large_response_is_written_although_the_input_has_ended() {
    let rig = Rig::with(Api::Anthropic, 10_000_000);
    let session = rig.save_history(&[large_text(), "Noted.".into()]);
    let input = "{\"type\":\"get_messages\"}\n{\"type\":\"get_state\"}\n";
    let records = rig.run(&["--session", session.to_str().unwrap()], input).records();
    assert_eq!(text_of(&records[0]["data"]["messages"][0]["content"]), large_text());
    assert_eq!(records[1]["command"], "get_state");
}
