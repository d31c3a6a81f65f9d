//! Input that is too large or too deep.

use crate::support::*;

/// Objects, `depth` deep.
fn nest(depth: usize) -> String {
    format!("{}{{}}{}", "{\"not\":".repeat(depth - 1), "}".repeat(depth - 1))
}

#[test]
fn a_command_that_is_too_deep_is_refused() {
    let command = format!("{{\"type\":\"prompt\",\"message\":\"Go.\",\"id\":{}}}", nest(100_000));
    assert_contains(
        &text_of(&Rig::new([]).run(&[], command).records()[0]["error"]),
        "recursion limit",
    );
}

#[test]
fn a_file_that_is_too_large_or_too_deep_is_named() {
    for (content, cause, status_of_server) in [
        (nest(100_000), "nesting depth", 0),
        (" ".repeat((8 << 20) + 1), "limit of 8 MiB", 2),
    ] {
        let rig = Rig::new([]);
        let file = rig.put(rig.agent_dir.join("settings.json"), content);
        let path = file.to_str().unwrap();
        for (args, status) in [
            (&[][..], status_of_server),
            (&["--output-schema", path], 2),
            (&["ticket", "create", "T", "--plan", path], 2),
        ] {
            let done = rig.run(args, "");
            assert_eq!(done.status, status, "{done:?}");
            [path, cause]
                .iter()
                .for_each(|part| assert_contains(&done.stderr, part));
        }
    }
}

#[test]
fn front_matter_that_nests_or_multiplies_is_taken_as_text() {
    let rig = Rig::new([]);
    let aliases = (1..40).map(|level| format!("  a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
    let values = [
        format!("  a0: &a0 x\n{}", aliases.collect::<String>()),
        format!("  {}\n", "[".repeat(100_000)),
    ];
    for (name, value) in values.iter().enumerate() {
        rig.put(
            rig.agent_dir.join(format!("prompts/{name}.md")),
            format!("---\ndescription:\n{value}---\nbody"),
        );
    }
    let listed = rig.start(&[]).get("get_commands").to_string();
    values
        .iter()
        .for_each(|value| assert_contains(&listed, &json!(value.trim()).to_string()));
}

#[test]
fn arguments_are_refused_before_they_are_too_deep_to_be_read_back() {
    for (depth, result) in [(100, "absent not found"), (101, "100 levels"), (127, "100 levels")] {
        let rig = Rig::new([call("absent", serde_json::from_str(&nest(depth)).unwrap())]);
        let done = rig.run(&["--session", "log.jsonl", "-p", "Go."], "");
        assert_eq!(done.status, 0);
        assert_lacks(&done.stderr, "WARN");
        rig.resume("log.jsonl".as_ref()).ask("Go on.");
        assert_contains(&rig.model.last().text(), result);
    }
}

#[test]
fn a_session_line_that_is_too_deep_is_skipped_with_a_warning() {
    let rig = Rig::new([]);
    let file = rig.save_history(&["note-a", "note-b", "note-c", "note-d"]);
    rig.put(
        &file,
        rig.get(&file)
            .replace("\"note-b\"", &format!("\"note-b\",\"x\":{}", nest(100_000))),
    );
    let mut agent = rig.resume(&file);
    agent.ask("Go on.");
    assert_eq!(rig.model.last().text().matches("note-").count(), 3);
    assert_contains(
        &agent.stderr(),
        "entry 00000001 is damaged and skipped: recursion limit",
    );
}

#[test]
fn an_output_schema_is_refused_before_its_references_can_overflow_the_stack() {
    let chain = |links: usize| {
        let link = |place| (format!("a{place}"), json!({"$ref": format!("#/$defs/a{}", place + 1)}));
        let defs: Value = (0..links)
            .map(link)
            .chain([(format!("a{links}"), json!({"type": "integer"}))])
            .collect();
        json!({"$ref": "#/$defs/a0", "$defs": defs})
    };
    let rig = Rig::new([text("7")]);
    let mut agent = rig.start(&[]);
    for schema in [chain(1998), serde_json::from_str(&nest(101)).unwrap()] {
        let error = agent.refused("prompt", json!({"message": "Go.", "outputSchema": schema}));
        assert_contains(&error, "100 levels or 2000 objects");
    }
    let records = agent.run("prompt", json!({"message": "Go.", "outputSchema": chain(1997)}));
    assert_eq!(records.one("agent_settled")["output"], 7);
}

#[test]
fn absurd_token_counts_do_not_overflow() {
    let usage = json!({"input_tokens": u64::MAX, "cache_read_input_tokens": u64::MAX});
    let events = [
        json!({"type": "message_start", "message": {"usage": usage}}),
        json!({"type": "message_delta", "delta": {"stop_reason": "refusal"}}),
    ];
    let rig = Rig::new([Reply {
        events: Some(events.into()),
        ..Reply::default()
    }]);
    rig.settings(json!({"compaction": {"enabled": false}}));
    let file = rig.save_history(&["Hello.", "Hi."]);
    let stored = format!(
        "\"usage\":{},\"stopReason\"",
        json!({"input": u64::MAX, "output": u64::MAX})
    );
    rig.put(&file, rig.get(&file).replace("\"stopReason\"", &stored));
    let mut agent = rig.resume(&file);
    agent.prompt("Go.");
    assert_eq!(agent.get("get_session_stats")["tokens"]["total"], 4u64 << 40);
}

#[test]
fn a_template_that_expands_past_the_limit_is_refused() {
    let rig = Rig::new([]);
    rig.put(rig.agent_dir.join("prompts/echo.md"), "$1 ".repeat(100_000));
    let message = format!("/echo {}", "x".repeat(100_000));
    assert_contains(
        &rig.start(&[]).refused("prompt", json!({"message": message})),
        "more than 64 MiB",
    );
}
