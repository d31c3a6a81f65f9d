//! Framing, shutdown, and many sessions in one process.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use rustix::process::Signal;

use crate::support::*;

#[test]
fn a_command_is_split_at_lf_only_and_separators_go_out_escaped() {
    let rig = Rig::new([]);
    let mut agent = rig.start(&[]);
    "{\"type\":\"prompt\",\"message\":\"a\u{2028}b\\ud83e\"}\r\n"
        .bytes()
        .for_each(|byte| agent.write([byte]));
    let lines: Vec<_> = std::iter::repeat_with(|| String::from_utf8(agent.next_line()).unwrap())
        .take_while(|line| !line.contains("agent_settled"))
        .collect();
    assert_lacks(&lines.concat(), "\u{2028}");
    assert_contains(&lines.concat(), "a\\u2028b\u{fffd}");
    assert_eq!(agent.stderr(), "");
}

#[test]
fn each_bad_line_gets_one_failure_that_names_the_cause() {
    let cases: [(&[u8], &str, &str); 8] = [
        (b"oops", "parse_error", "JSON object"),
        (b"[]", "parse_error", "JSON object"),
        (b"{\"type\":\"prompt\",", "parse_error", "EOF"),
        (b"{\"id\":\"7\"}", "parse_error", "\"type\""),
        (b"{\"type\":\"zap\"}", "unknown_command", "zap"),
        (b"{\"type\":\"prompt\",\"message\":3}", "invalid_params", "message"),
        (
            b"{\"type\":\"prompt\",\"message\":\"\xff\"}",
            "invalid_params",
            "unicode",
        ),
        (
            b"{\"type\":\"get_state\",\"sessionId\":\"s9\"}",
            "unknown_session",
            "s9",
        ),
    ];
    let input = [
        cases.map(|(line, ..)| line).join(&b"\n\n"[..]),
        b"\n{\"type\":\"get_protocol_info\",\"id\":4}".to_vec(),
    ]
    .concat();
    let done = Rig::new([]).run(&[], input);
    let records = done.records();
    assert_eq!((done.status, records.len()), (0, cases.len() + 1));
    for (record, (_, code, cause)) in records.iter().zip(cases) {
        assert_has(record, json!({"success": false, "code": code}));
        assert_contains(record["error"].as_str().unwrap(), cause);
    }
    assert_contains(records[2]["error"].as_str().unwrap(), "(line 5 of the input)");
    assert_eq!(records[3]["id"], "7");
    assert_has(
        &records[8],
        json!({"id": 4, "data": {"protocolVersion": 1, "version": "1.0.0"}}),
    );
}

#[test]
fn a_line_over_the_limit_is_refused_and_one_at_it_is_served() {
    let line = |length: usize| format!("{{\"type\":\"list_sessions\"{}}}\n", " ".repeat(length - 24));
    let records = Rig::new([]).run(&[], line((64 << 20) + 1) + &line(64 << 20)).records();
    assert_has(&json!(records), json!([{"code": "line_too_long"}, {"success": true}]));
}

#[test]
fn at_the_end_of_input_accepted_work_is_finished_and_saved() {
    let rig = Rig::new([bash("echo ran > trace"), text("Finished.")]);
    let commands = "{\"type\":\"set_model\",\"provider\":\"scripted\",\"modelId\":\"two\"}\n{\"type\":\"prompt\",\"message\":\"Work.\"}\n";
    let done = rig.run(&["--session", "log.jsonl"], commands);
    assert_eq!(
        (done.status, rig.get("trace").as_str(), done.stderr.as_str()),
        (0, "ran\n", "")
    );
    assert_eq!(done.records().last().unwrap()["type"], "agent_settled");
    assert_eq!(rig.entries("log.jsonl".as_ref()).said("assistant"), ["", "Finished."]);
    assert_eq!(rig.model.last().body["model"], "two");
}

#[test]
fn a_signal_stops_the_command_and_saves_its_result() {
    for signal in [Signal::TERM, Signal::INT, Signal::HUP] {
        let rig = Rig::new([bash(&format!("echo so-far; {HOLD_LIFELINE}; sleep 600"))]);
        let (lifeline, mut agent) = (Lifeline::new(&rig), rig.start(&[]));
        let file = agent.session_file();
        agent.data("prompt", json!({"message": "Wait."}));
        lifeline.started();
        agent.signal(signal);
        assert_eq!(agent.end(), 128 + signal.as_raw());
        lifeline.died();
        assert_eq!(agent.seen.one("agent_settled")["outcome"], "aborted");
        assert_eq!(rig.entries(&file).said("toolResult"), ["so-far\n\n\nCommand aborted"]);
    }
}

#[test]
fn a_reader_that_stalls_loses_nothing_and_one_that_leaves_stops_the_work() {
    let long: String = (0..20_000).map(|number| format!("{number} ")).collect();
    let gate = Gate::default();
    let rig = Rig::new([text(&long).behind(&gate), bash(&format!("{HOLD_LIFELINE}; sleep 600"))]);
    let lifeline = Lifeline::new(&rig);
    let mut child = rig
        .command(RANG)
        .env("RUST_LOG", "debug")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let (mut stdin, stdout) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()),
    );
    writeln!(
        stdin,
        "{}\n{}",
        json!({"type": "prompt", "message": "Count."}),
        json!({"type": "follow_up", "message": "Wait."})
    )
    .unwrap();
    gate.reached();
    gate.open();
    let mut records = stdout
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let before_tool = records
        .by_ref()
        .take_while(|record| record["type"] != "tool_execution_start");
    let deltas = before_tool
        .map(|record| record["assistantMessageEvent"].clone())
        .filter(|event| event["type"] == "text_delta");
    assert_eq!(deltas.map(|event| text_of(&event["delta"])).collect::<String>(), long);
    lifeline.started();
    drop(records);
    lifeline.died();
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn sessions_have_their_own_folder_model_and_queue() {
    let gate = Gate::default();
    let rig = Rig::new([text("Slow.").behind(&gate), bash("pwd")]);
    let other = rig.put(rig.root.join("other/note"), "").parent().unwrap().to_owned();
    let mut agent = rig.start(&[]);
    agent.data("prompt", json!({"message": "for-first"}));
    gate.reached();
    agent.data("follow_up", json!({"message": "queued-on-first"}));

    let opened = agent.data(
        "open_session",
        json!({"cwd": other, "provider": "scripted", "modelId": "two"}),
    );
    let id = &opened["sessionId"];
    assert_has(
        &opened["state"],
        json!({"model": {"id": "two"}, "pendingMessageCount": 0, "cwd": other}),
    );
    let records = agent.run("prompt", json!({"message": "for-second", "sessionId": id}));
    assert!(records.iter().all(|record| record["sessionId"] == *id));
    assert_eq!(records.said("toolResult"), [format!("{}\n", other.display())]);
    assert_lacks(&rig.model.last().text(), "-first");
    assert_has(
        &agent.get("list_sessions"),
        json!({"sessions": [{"sessionId": "main", "state": {"isStreaming": true}}, {"sessionId": id}]}),
    );

    assert_has(
        &agent.data("close_session", json!({"sessionId": id})),
        json!({"sessions": [{"sessionId": "main"}]}),
    );
    assert_contains(&agent.refused("get_state", json!({"sessionId": id})), "unknown_session");
    let again = agent.data("open_session", json!({"sessionPath": opened["state"]["sessionFile"]}));
    assert_ne!(again["sessionId"], *id);
    assert_has(
        &again["state"],
        json!({"model": {"id": "two"}, "cwd": other, "messageCount": 4}),
    );
    assert_contains(
        &agent.refused("open_session", json!({"sessionPath": opened["state"]["sessionFile"]})),
        "session_locked",
    );
    assert_contains(
        &agent.refused("open_session", json!({"cwd": "absent"})),
        "absent is not a folder",
    );
    gate.open();
    assert_has(
        &agent.event("agent_settled"),
        json!({"sessionId": "main", "outcome": "completed"}),
    );
}

#[test]
fn closing_a_busy_session_settles_it_first() {
    let gate = Gate::default();
    let rig = Rig::new([text("Never.").behind(&gate)]);
    let mut agent = rig.start(&[]);
    agent.data("prompt", json!({"message": "Go."}));
    gate.reached();
    agent.get("close_session");
    assert_eq!(agent.seen.one("agent_settled")["outcome"], "aborted");
    assert_eq!(agent.end(), 0);
}

#[test]
fn the_clients_bash_streams_reaches_the_model_and_can_be_stopped() {
    let gate = Gate::default();
    let rig = Rig::new([bash("true").behind(&gate)]);
    let (lifeline, mut agent) = (Lifeline::new(&rig), rig.start(&[]));
    agent.data("prompt", json!({"message": "Start."}));
    gate.reached();
    let result = agent.data("bash", json!({"command": "echo shown-$((6 * 7)); exit 3"}));
    assert_eq!(
        result,
        json!({"output": "shown-42\n", "exitCode": 3, "cancelled": false, "truncated": false})
    );
    assert_eq!(agent.seen.one("bash_execution_update")["delta"], "shown-42\n");
    gate.open();
    agent.event("agent_settled");
    assert_lacks(&rig.model.last().text(), "shown-42");

    agent.data("bash", json!({"command": "echo withheld", "excludeFromContext": true}));
    agent.send(json!({"type": "bash", "id": "slow", "command": format!("{HOLD_LIFELINE}; sleep 600")}));
    lifeline.started();
    agent.get("abort_bash");
    assert_has(
        &agent.response("slow"),
        json!({"data": {"cancelled": true, "exitCode": null}}),
    );
    agent.ask("Go on.");
    assert_contains(&rig.model.last().text(), "shown-42");
    assert_lacks(&rig.model.last().text(), "withheld");
}

#[test]
fn without_a_model_the_error_says_what_to_set() {
    let rig = Rig::new([]);
    std::fs::remove_dir_all(&rig.agent_dir).unwrap();
    let error = rig.start(&[]).refused("prompt", json!({"message": "Hello?"}));
    [
        "no_model",
        "ANTHROPIC_API_KEY",
        "--base-url URL --model ID",
        "models.json",
    ]
    .iter()
    .for_each(|part| assert_contains(&error, part));
    assert_eq!(
        rig.run(&["--base-url", &rig.model.url, "--model", "local", "-p", "Hello?"], "")
            .stdout,
        "done\n"
    );
    assert_eq!(rig.model.last().path, "/v1/chat/completions");
}

#[test]
fn output_grows_with_a_reply_and_holds_no_log_line() {
    let sent_for = |words: usize| {
        let mut rig = Rig::new([text(&"word ".repeat(words))]);
        rig.env.insert("RUST_LOG".into(), "debug".into());
        let done = rig.run(&[], json!({"type": "prompt", "message": "Talk."}).to_string());
        assert_eq!(jsonl(done.stdout.as_bytes()).said("assistant")[0].len(), 5 * words);
        done.stdout.len()
    };
    assert!(sent_for(2000) < 11 * sent_for(200));
}
