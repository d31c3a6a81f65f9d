//! How commands run, and what is left of their output.

use std::os::unix::fs::PermissionsExt;

use super::*;

#[test]
fn a_background_job_neither_blocks_the_result_nor_dies_of_it() {
    let (rig, mut agent) = started();
    let lifeline = Lifeline::new(&rig);
    let job = format!(
        "({HOLD_LIFELINE}; until [ -e stop ]; do echo tick; sleep 0.01; done; echo last; touch survived) & echo up"
    );
    says(&run(&rig, &mut agent, bash(&job)), false, "up");
    rig.put("stop", "");
    lifeline.started();
    lifeline.died();
    assert!(rig.work.join("survived").exists());
}

#[test]
fn a_command_has_no_input_and_reports_how_it_ended() {
    let (rig, mut agent) = started();
    for (command, expected) in [
        (
            "true",
            json!({"text": "(no output)", "details": null, "structuredContent": {"exit_code": 0}}),
        ),
        (
            "echo out; echo err >&2; exit 4",
            json!({"text": "out\nerr\n\n\nCommand exited with code 4", "details": {"exitCode": 4}}),
        ),
        ("read x", json!({"isError": true})),
        ("read x < /dev/tty", json!({"isError": true})),
        ("kill -9 $$", json!({"details": {"exitCode": 137}})),
        (r"printf '\350\252'; sleep 0.05; printf '\236'", json!({"text": "語"})),
    ] {
        assert_has(&run(&rig, &mut agent, bash(command)), expected);
    }
    for seconds in [0.0, -3.0, 1e30] {
        says(
            &run(
                &rig,
                &mut agent,
                call("bash", json!({"command": "touch ran", "timeout": seconds})),
            ),
            true,
            "Invalid timeout",
        );
    }
    assert!(!rig.work.join("ran").exists());
}

#[test]
fn a_timeout_kills_the_whole_group_and_returns_the_output_so_far() {
    let mut rig = Rig::new([]);
    rig.env.insert("PI_BASH_DEFAULT_TIMEOUT_SECONDS".into(), "2".into());
    let (lifeline, mut agent) = (Lifeline::new(&rig), rig.start(&[]));
    let result = run(
        &rig,
        &mut agent,
        bash(&format!(
            "echo so-far; {HOLD_LIFELINE}; trap '' TERM; sleep 600 & wait; touch z"
        )),
    );
    says(&result, true, "so-far\n\n\nCommand timed out after 2 seconds");
    lifeline.started();
    lifeline.died();
    assert!(!rig.work.join("z").exists());
}

#[test]
fn a_flood_returns_its_end_and_spills_a_bounded_private_file() {
    let (mut rig, mut agent) = started();
    let result = run(
        &rig,
        &mut agent,
        bash("echo first; yes 0123456789 | head -c 22000000; echo last"),
    );
    assert_has(
        &result["details"]["truncation"],
        json!({"totalBytes": 22_000_011, "totalLines": 2_000_002, "outputLines": 2000}),
    );
    let spill = result["details"]["fullOutputPath"].as_str().unwrap();
    let (saved, mode) = (rig.get(spill), std::fs::metadata(spill).unwrap().permissions().mode());
    assert!(
        saved.len() < 17 << 20 && saved.starts_with("first\n") && saved.ends_with("last\n") && mode & 0o777 == 0o600
    );
    let whole = run(&rig, &mut agent, bash("seq 30000"));
    assert_eq!(
        rig.get(whole["details"]["fullOutputPath"].as_str().unwrap())
            .lines()
            .count(),
        30_000
    );
    for ending in ["", "a", "a\n"] {
        rig.put("line", "語".repeat(100_000) + ending);
        let text = run(&rig, &mut agent, bash("cat line"))["text"].to_string();
        assert!(text.matches('語').count() > 17_000 && !text.contains('\u{fffd}'));
    }

    rig.env.insert(
        "TMPDIR".into(),
        rig.work.join("line/not-a-folder").display().to_string(),
    );
    let unsaved = run(&rig, &mut rig.start(&[]), bash("seq 30000"));
    says(&unsaved, false, "30000\n");
    assert!(unsaved["details"]["fullOutputError"].is_string());
}

#[test]
fn colours_and_progress_frames_are_folded_for_the_model_and_the_client() {
    let (rig, mut agent) = started();
    let command = r"echo start; printf '\r\033[33mpart %s\033[0m' $(seq 30000); printf '\na 1\nb 1\n\033[2Aa 2\nb 2\n'";
    let expected = "start\npart 30000\na 2\nb 2\n";
    assert_eq!(run(&rig, &mut agent, bash(command))["text"], expected);
    let result = agent.data("bash", json!({"command": command}));
    assert_has(&result, json!({"output": expected, "truncated": false}));
    let updates = agent.seen.of_type("bash_execution_update");
    let streamed: String = updates.iter().map(|update| text_of(&update["delta"])).collect();
    assert!(streamed.starts_with("start\npart 1") && !streamed.contains('\x1b'));
}

#[test]
fn a_key_that_colour_codes_split_is_still_redacted() {
    let (rig, mut agent) = started();
    rig.put("key", format!("{API_KEY}\n"));
    let command = "grep --color=always script key; seq 60000; grep --color=always script key";
    let result = run(&rig, &mut agent, bash(command));
    says(&result, false, "[provider key redacted]");
    assert_lacks(&rig.get(result["details"]["fullOutputPath"].as_str().unwrap()), API_KEY);
    agent.data("bash", json!({"command": command}));
    assert_lacks(&json!(agent.seen).to_string(), API_KEY);
}

#[test]
fn git_opens_no_editor_of_the_users_but_a_command_can_name_its_own() {
    let mut rig = Rig::new([]);
    rig.commit(&[("a", "1")]);
    rig.commit(&[("a", "2")]);
    // An editor that fails stands in for one that waits.
    for variable in ["EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR"] {
        rig.env.insert(variable.into(), "false".into());
    }
    for key in ["core.editor", "sequence.editor"] {
        rig.git(&["config", "--global", key, "false"]);
    }
    let mut agent = rig.start(&[]);
    let interactive = "git commit --amend && git rebase -i HEAD~1";
    says(&run(&rig, &mut agent, bash(interactive)), false, "Successfully rebased");
    assert_eq!(agent.data("bash", json!({"command": interactive}))["exitCode"], 0);
    run(
        &rig,
        &mut agent,
        bash("git -c sequence.editor='echo noop >' rebase -i HEAD~1"),
    );
    assert_eq!(rig.get("a"), "1");
}
