//! SIGKILL at random moments of prompts, tasks and compactions.
//!
//! `RANG_TEST_KILLS` sets the number of kills, and `RANG_TEST_KILLS_DIR` names a folder to keep the files in.

use std::cell::Cell;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use proptest::prelude::*;

use crate::support::*;

const SUMMARY: &str = "## Final goal\nShip\n## Constraints\nNone.\n## Work completed\nSome\n## Active context\n\
                       ## Remaining tasks\nNone.\n## Next steps\nGo on";

/// A model that makes two calls for each `work`, and reports an overflow once for `overflow`.
fn working_rig() -> Rig {
    let rig = Rig::new([]);
    rig.settings(json!({"compaction": {"keepRecentTokens": 1}}));
    let (mut number, mut has_overflowed) = (0, false);
    rig.model.answer(move |request| {
        number += 1;
        let last = request.last_text();
        if request.wants_summary() {
            text(&format!("{SUMMARY} {number}"))
        } else if last.contains("\noverflow\n") && !std::mem::replace(&mut has_overflowed, true) {
            refusal(400, "prompt is too long")
        } else if last.contains("\nwork\n") {
            write(&format!("file-{number}"), "text").and(bash("echo ran"))
        } else {
            text(&format!("answer-{number}-{}", "long".repeat(500)))
        }
    });
    let prompt = |message| json!({"type": "prompt", "message": message});
    let commands = [
        prompt("work"),
        json!({"type": "compact"}),
        prompt("/boomerang work --rethrow 2"),
        prompt("overflow"),
    ];
    rig.put("../batch", commands.map(|command| format!("{command}\n")).concat());
    rig
}

/// The lines that are JSON. A kill may tear the last one.
fn whole_lines(bytes: &[u8]) -> Vec<Value> {
    bytes
        .split(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect()
}

/// Kills the batch `delay` after it has sent `records` records. Returns all that it had sent by then.
fn run_and_kill(rig: &Rig, records: usize, delay: Duration) -> Vec<Value> {
    let mut command = rig.command(RANG);
    command
        .args(["--batch", "--session", "../log.jsonl"])
        .stdin(File::open(rig.root.join("batch")).unwrap());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut stdout, mut sent) = (BufReader::new(child.stdout.take().unwrap()), Vec::new());
    (0..records)
        .take_while(|_| stdout.read_until(b'\n', &mut sent).unwrap() > 0)
        .for_each(drop);
    // This waits for nothing: it moves the kill off the moment of a record.
    std::thread::sleep(delay);
    child.kill().and_then(|()| child.wait()).unwrap();
    stdout.read_to_end(&mut sent).unwrap();
    whole_lines(&sent)
}

/// The fields of the entry that a record announces.
fn announced(record: &Value) -> Option<Vec<(&'static str, &Value)>> {
    let message = &record["message"];
    Some(match record["type"].as_str()? {
        "message_end" if message["role"] == "custom" => vec![("/customType", &message["customType"])],
        "message_end" => vec![("/message", message)],
        "tool_execution_end" => {
            vec![
                ("/message/toolCallId", &record["toolCallId"]),
                ("/message/content", &record["result"]["content"]),
            ]
        }
        "compaction_end" => vec![("/summary", record["result"].get("summary")?)],
        "boomerang_end" => vec![("/summary", &record["handoff"]["summary"])],
        _ => return None,
    })
}

#[track_caller]
fn assert_saved(records: &[Value], entries: &[Value]) {
    for fields in records.iter().filter_map(announced) {
        let is_it = |entry: &Value| fields.iter().all(|(place, value)| entry.pointer(place) == Some(value));
        assert!(entries.iter().any(is_it), "announced and not saved: {fields:#?}");
    }
}

#[test]
fn a_kill_loses_no_announced_entry_and_the_session_goes_on() {
    let whole_run = run_and_kill(&working_rig(), usize::MAX, Duration::ZERO);
    let counts = ["tool_execution_end", "compaction_end", "boomerang_end"].map(|kind| whole_run.of_type(kind).len());
    assert_eq!(
        (counts, &whole_run.last().unwrap()["outcome"]),
        ([6, 2, 1], &json!("completed"))
    );

    let kills = std::env::var("RANG_TEST_KILLS").map_or(24, |count| count.parse().unwrap());
    let (kept_in, number) = (std::env::var_os("RANG_TEST_KILLS_DIR"), Cell::new(0));
    let config = ProptestConfig {
        max_shrink_iters: 0,
        ..seeded(kills)
    };
    proptest!(config, |(records in 1..whole_run.len(), micros in 0..3000u64)| {
        let rig = working_rig();
        let sent = run_and_kill(&rig, records, Duration::from_micros(micros));
        let file = rig.root.join("log.jsonl");
        let left = std::fs::read(&file).unwrap_or_default();
        assert_saved(&sent, &whole_lines(&left));
        if let Some(folder) = &kept_in {
            rig.put(Path::new(folder).join(format!("{}.jsonl", number.replace(number.get() + 1))), &left);
        }

        rig.model.script([]);
        let mut heir = rig.resume(&file);
        heir.ask("Go on.");
        assert_saved(&[sent, heir.seen.clone()].concat(), heir.get("get_entries")["entries"].as_array().unwrap());
        prop_assert!(std::fs::read(&file).unwrap().starts_with(&left));
    });
}
