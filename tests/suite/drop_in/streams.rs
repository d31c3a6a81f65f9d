//! Flags that take a file also take `<(...)` and `/dev/stdin`.

use std::process::Command;

use super::*;

/// rang, started by bash with these words after it.
fn in_bash(rig: &Rig, words: &str) -> Command {
    let mut command = rig.command("bash");
    command.args(["-c", &format!("exec \"$0\" {words}"), RANG]);
    command
}

#[track_caller]
fn output_of(rig: &Rig, words: &str, stdin: &str) -> String {
    let finished = Finished::of(&mut in_bash(rig, words), stdin.as_bytes());
    assert_eq!(finished.status, 0, "{finished:?}");
    finished.stdout
}

#[test]
fn what_was_read_once_outlasts_reloads_and_reaches_new_sessions() {
    let rig = Rig::new([]);
    rig.put("skill", "---\nname: tea\ndescription: piped-skill\n---\nBrew.");
    let flags = "--system-prompt <(echo piped-system) --append-system-prompt <(echo piped-more) \
                 --skill <(cat skill) --prompt-template /dev/fd/7 7< <(echo piped-template)";
    let mut client = Client::spawn(&mut in_bash(&rig, flags));
    client.get("reload");
    let session = client.get("open_session")["sessionId"].take();
    client.run("prompt", json!({"message": "/7", "sessionId": session}));
    let request = rig.model.last().body.to_string();
    for part in ["piped-system", "piped-more", "piped-skill", "piped-template"] {
        assert_contains(&request, part);
    }
    assert_eq!(client.end(), 0);
    assert_eq!(std::fs::read_dir(rig.root.join("tmp")).unwrap().count(), 0);
}

#[test]
fn stdin_goes_to_the_flag_that_names_it_and_not_into_the_prompt() {
    let rig = Rig::new([text("7")]);
    rig.put("schema.json", r#"{"type": "number"}"#);
    assert_eq!(
        output_of(&rig, "--output-schema /dev/stdin -p Count < schema.json", ""),
        "7\n"
    );
    assert_eq!(rig.model.last().text().matches("number").count(), 1);

    output_of(&rig, "-p @/dev/stdin Read", "piped-file");
    let request = rig.model.last().text();
    assert_contains(&request, "<file name=\"/dev/stdin\">\npiped-file\n</file>\n\nRead");
    assert_eq!(request.matches("piped-file").count(), 1);

    let refused = rig.run(&["--system-prompt", "/dev/stdin"], "");
    assert_eq!(refused.status, 2);
    assert_contains(&refused.stderr, "stdin already carries commands");
}

#[test]
fn a_session_can_come_from_a_pipe() {
    let rig = Rig::new([]);
    rig.save_history(&["old-question", "old-answer"]);
    for flag in ["--session", "--fork"] {
        output_of(&rig, &format!("{flag} <(cat ../stored.jsonl) -p new-question"), "");
        output_of(&rig, "--continue -p again", "");
        assert_contains(&rig.model.last().text(), "old-answer");
        assert_contains(&rig.model.last().text(), "new-question");
    }
    output_of(&rig, "--export <(cat ../stored.jsonl) page.html", "");
    assert_contains(&rig.get("page.html"), "old-answer");
    assert_eq!(
        output_of(&rig, "--model replay:<(cat ../stored.jsonl) -p Hi", ""),
        "old-answer\n"
    );
}

#[test]
fn an_extension_can_come_from_a_pipe() {
    let rig = Rig::new([]);
    rig.put(
        "script",
        "#!/bin/sh\necho ran >> log\necho '{\"type\":\"extension_ready\"}'\ncat > /dev/null\n",
    );
    output_of(&rig, "-e <(cat script) -p Hi", "");
    assert_eq!(rig.get("log"), "ran\n");
}
