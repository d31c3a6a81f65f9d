//! Folding old tool output, getting it back, and keeping the provider's cache.

mod folding;
mod markers;
mod reading_back;
mod tool_changes;
mod warming;

use crate::support::*;

/// So high that even a short prompt is worth keeping warm.
fn prices() -> Value {
    json!({"input": 500, "output": 2500, "cacheRead": 50, "cacheWrite": 625})
}

/// About 10,000 tokens, of which each line names the file.
fn large_text(name: &str) -> String {
    let lines = (0..800).map(|line| format!("{name} line {line:03} of a file that is long enough to count\n"));
    lines.collect()
}

/// Writes a large file for each name, and gives the replies that read them one by one.
fn reads(rig: &Rig, names: &[&str]) -> Vec<Reply> {
    let mut replies = Vec::new();
    for name in names {
        rig.put(name, large_text(name));
        replies.push(read(name));
    }
    replies
}

/// A prompt in which the model reads these large files.
#[track_caller]
fn ask_to_read(rig: &Rig, client: &mut Client, names: &[&str]) -> Vec<Value> {
    rig.model.script(reads(rig, names));
    client.ask(&format!("Look at {}", names.join(" and ")))
}

/// Enough for a fold at the next prompt.
const FOUR: [&str; 4] = ["a", "b", "c", "d"];

fn shows(request: &Request, name: &str) -> bool {
    request.text().contains(&format!("{name} line 400 "))
}

/// The path that the request gives for the folded output of a call, such as `read a`.
#[track_caller]
fn path_of_folded(request: &Request, call: &str) -> String {
    let text = request.text();
    let is_wanted = |line: &&str| line.starts_with("[Folded: ") && line.contains(&format!(" of {call}, "));
    let line = text.lines().find(is_wanted).expect("the output is not folded");
    line.split('`').nth(1).unwrap().to_owned()
}

fn entries(client: &mut Client) -> Vec<Value> {
    client.get("get_entries")["entries"].as_array().unwrap().clone()
}

/// The content blocks of an Anthropic request's messages.
fn blocks(request: &Request) -> Vec<Value> {
    let mut blocks = Vec::new();
    for message in request.messages() {
        blocks.extend(message["content"].as_array().unwrap().clone());
    }
    blocks
}

/// The places among those blocks that have a cache marker.
fn marked(request: &Request) -> Vec<usize> {
    let blocks = blocks(request);
    let places = 0..blocks.len();
    places
        .filter(|place| blocks[*place]["cache_control"].is_object())
        .collect()
}

/// How many blocks two requests have in common at their starts.
fn shared_blocks(first: &Request, second: &Request) -> usize {
    let unmarked = |mut block: Value| {
        block.as_object_mut().unwrap().remove("cache_control");
        block
    };
    let pairs = blocks(first)
        .into_iter()
        .map(unmarked)
        .zip(blocks(second).into_iter().map(unmarked));
    pairs.take_while(|(a, b)| a == b).count()
}

/// A reply whose usage says that so much of the prompt came from the cache.
fn from_cache(cached: u64, uncached: u64) -> Reply {
    let usage = json!({"input_tokens": uncached, "cache_read_input_tokens": cached});
    let events = vec![
        json!({"type": "message_start", "message": {"id": "msg", "usage": usage}}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "done"}}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 1}}),
        json!({"type": "message_stop"}),
    ];
    Reply {
        events: Some(events),
        ..Reply::default()
    }
}
