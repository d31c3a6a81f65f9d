//! Compaction, and the disciplined profile.

mod automatic;
mod brakes;
mod branches;
mod discipline;
mod manual;
mod prompt;
mod property;
mod speculation;
mod summary;
mod thinking;
mod todo;

use std::collections::VecDeque;

use crate::support::*;

/// Its threshold is 22,000 tokens, its speculation point 16,500, and it is 30,000 without the reserve.
const WINDOW: usize = 40_000;

/// A summary with all six sections.
fn notes(work: &str) -> Reply {
    notes_with("Ship it", "None.", work)
}

fn notes_with(goal: &str, constraints: &str, work: &str) -> Reply {
    text(&format!(
        "## Final goal\n{goal}\n## Constraints\n{constraints}\n## Work completed\n{work}\n## Active context\n\
         ## Remaining tasks\nNone.\n## Next steps\nGo on"
    ))
}

/// Text of about so many tokens.
fn filler(tokens: usize) -> String {
    "abcdefghijklmnopqrstuvwxyz01234 ".repeat(tokens / 8)
}

/// A reply that goes on with a call.
fn step(tokens: usize) -> Reply {
    Reply {
        text: filler(tokens),
        ..bash("true")
    }
}

/// Summaries and turns have a script each. Past their ends come a good summary and a plain "done".
fn script(rig: &Rig, summaries: impl IntoIterator<Item = Reply>, turns: impl IntoIterator<Item = Reply>) {
    let (mut summaries, mut turns) = (VecDeque::from_iter(summaries), VecDeque::from_iter(turns));
    rig.model.answer(move |request| match request.wants_summary() {
        true => summaries.pop_front().unwrap_or(notes("some work")),
        false => turns.pop_front().unwrap_or(text("done")),
    });
}

fn rig_with(compaction: Value) -> Rig {
    let rig = Rig::with(Api::Anthropic, WINDOW);
    rig.settings(json!({"compaction": compaction}));
    script(&rig, [], []);
    rig
}

/// Compacts when that is due, and never in the background.
fn foreground_rig() -> Rig {
    rig_with(json!({"speculativeEnabled": false, "keepRecentTokens": 2000}))
}

/// Compacts only on request, and keeps only the last message.
fn manual_rig() -> Rig {
    rig_with(json!({"enabled": false, "keepRecentTokens": 1}))
}

/// Exchanges of about a thousand tokens each: `ask-000` and `answer-000`, and so on.
fn exchanges(count: usize) -> Vec<String> {
    (0..count)
        .flat_map(|n| [format!("ask-{n:03}"), format!("answer-{n:03} {}", filler(1000))])
        .collect()
}

fn resume_with(rig: &Rig, count: usize) -> Client {
    rig.resume(&rig.save_history(&exchanges(count)))
}

fn summary_requests(rig: &Rig) -> Vec<Request> {
    rig.model
        .requests()
        .into_iter()
        .filter(Request::wants_summary)
        .collect()
}

fn entries(client: &mut Client) -> Vec<Value> {
    client.get("get_entries")["entries"].as_array().unwrap().clone()
}

#[track_caller]
fn compact(client: &mut Client) -> String {
    text_of(&client.get("compact")["summary"])
}

/// The summary of the one compaction among `records`.
#[track_caller]
fn summary_in(records: &[Value]) -> String {
    text_of(&records.one("compaction_end")["result"]["summary"])
}

#[track_caller]
fn section<'a>(summary: &'a str, name: &str) -> &'a str {
    let (_, rest) = summary.split_once(&format!("## {name}\n")).unwrap();
    rest.split("\n\n## ").next().unwrap()
}

fn reasons(records: &[Value]) -> Vec<String> {
    records
        .of_type("compaction_start")
        .iter()
        .map(|start| text_of(&start["reason"]))
        .collect()
}

fn notices(records: &[Value]) -> Vec<String> {
    records
        .of_type("extension_ui_request")
        .iter()
        .map(|notice| text_of(&notice["message"]))
        .collect()
}

/// A request's messages without their cache markers, which move.
fn unmarked(request: &Request) -> Vec<Value> {
    let blocks = |message: Value| message["content"].as_array().cloned().unwrap();
    let mut blocks: Vec<_> = request.messages().into_iter().flat_map(blocks).collect();
    blocks
        .iter_mut()
        .for_each(|block| drop(block.as_object_mut().unwrap().remove("cache_control")));
    blocks
}
