//! read, write, edit and bash on awkward files and commands.

mod arguments;
mod commands;
mod editing;
mod encodings;
#[cfg(target_os = "linux")]
mod forker;
mod jobs;
mod paths;
mod reading;
mod saving;

use crate::support::*;

/// Has the model make one call. Returns its result as the event has it, with the text under `text`.
fn run(rig: &Rig, agent: &mut Client, call: Reply) -> Value {
    rig.model.script([call]);
    let mut end = agent.ask("Use the tool.").one("tool_execution_end");
    end["result"]["text"] = text_of(&end["result"]["content"]).into();
    end["result"]["isError"] = end["isError"].clone();
    end["result"].take()
}

#[track_caller]
fn says(result: &Value, is_error: bool, part: &str) {
    assert_eq!(result["isError"], is_error, "{result:#}");
    assert_contains(result["text"].as_str().unwrap(), part);
}

fn started() -> (Rig, Client) {
    let rig = Rig::with(Api::Anthropic, 10_000_000);
    let agent = rig.start(&[]);
    (rig, agent)
}

#[test]
fn a_provider_key_reaches_no_child_event_or_file_unless_the_user_opts_in() {
    let mut rig = Rig::new([]);
    rig.env.extend([
        ("OPENAI_API_KEY".into(), "short".into()),
        ("A_COPY".into(), format!("Bearer {API_KEY}")),
    ]);
    rig.put(".env", format!("KEY={API_KEY}\nDEBUG=0\n"));
    let mut agent = rig.start(&["--event-log", "../events"]);
    let in_two_writes = "head -c 15 .env; sleep 0.05; tail -c +16 .env; seq 3000";
    let spill = run(&rig, &mut agent, bash(in_two_writes))["details"]["fullOutputPath"].clone();
    run(&rig, &mut agent, bash("printenv > seen"));
    says(
        &run(&rig, &mut agent, read(".env")),
        false,
        "KEY=[provider key redacted]",
    );
    says(
        &run(
            &rig,
            &mut agent,
            write(".env", "KEY=[provider key redacted]\nDEBUG=1\n"),
        ),
        true,
        "stands for a key",
    );
    says(
        &run(&rig, &mut agent, edit(".env", "DEBUG=0", "DEBUG=1")),
        false,
        "Successfully",
    );
    agent.data("bash", json!({"command": "cat .env"}));
    let file = agent.session_file();
    for place in [
        rig.get("seen"),
        rig.get(spill.as_str().unwrap()),
        rig.get(file),
        rig.get("../events"),
        json!(agent.seen).to_string(),
        rig.model.last().text(),
    ] {
        assert_lacks(&place, API_KEY);
    }
    assert_lacks(&rig.get("seen"), "OPENAI_API_KEY");
    assert_contains(&rig.get(".env"), API_KEY);

    rig.settings(json!({"exposeProviderKeys": true}));
    says(
        &run(&rig, &mut rig.start(&[]), bash("echo $SCRIPTED_KEY")),
        false,
        API_KEY,
    );
}
