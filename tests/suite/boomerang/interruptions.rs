//! Abort, provider failure, kill and cancel, at every stage of a chained rethrow.

use super::*;

const TASK: &str = "/boomerang /a -> /b --rethrow 2";
const STAGES: [(u64, u64); 4] = [(1, 1), (1, 2), (2, 1), (2, 2)];
/// Each stage makes a file with its first request, and reports with its second.
const REQUESTS: usize = 2 * STAGES.len();

/// A rig whose model gives `last` in answer to request number `at`.
fn stopping_at(at: usize, last: Reply) -> Rig {
    let reply = |n: usize| match n % 2 {
        0 => call("write", json!({"path": format!("f{}", n / 2), "content": ""})),
        _ => text("stage done"),
    };
    let rig = Rig::new((0..at).map(reply).chain([last]));
    rig.give_models(json!({"reasoning": true}));
    template(&rig, "a", "---\nmodel: two\nthinking: high\n---\nstep a");
    template(&rig, "b", "step b");
    rig
}

fn files_before(at: usize) -> Value {
    (0..at.div_ceil(2)).map(|stage| format!("f{stage}")).collect()
}

#[track_caller]
fn assert_restored(client: &mut Client) {
    assert_has(
        &client.get("get_state"),
        json!({"model": {"id": "one"}, "thinkingLevel": "medium"}),
    );
}

#[track_caller]
fn assert_stopped(rig: &Rig, client: &mut Client, at: usize, status: &str) {
    let settled = client.find(0, |record| record["type"] == "agent_settled");
    assert_eq!(settled["outcome"], status);
    let handoff = json!({"changedFiles": files_before(at)});
    assert_has(
        &client.seen.one("boomerang_end"),
        json!({"status": status, "handoff": handoff}),
    );
    let newest = summary(&client.seen).rsplit("\n---\n").next().unwrap().to_owned();
    assert_contains(
        &newest,
        &format!("[BOOMERANG {} - RETHROW {}/2]", status.to_uppercase(), STAGES[at / 2].0),
    );
    assert_lacks(&newest, "none detected");
    assert_eq!(rig.model.requests().len(), at + 1, "nothing follows");
    assert_lacks(&context(client), "step a");
    assert_restored(client);
}

#[track_caller]
fn assert_resumes(rig: &Rig, client: &mut Client, at: usize) {
    let records = client.run("boomerang_resume", json!({}));
    assert_eq!(stages(&records), STAGES[at / 2..]);
    assert_eq!(rig.model.requests()[at + 1].body["model"], "two");
    let handoff = json!({"changedFiles": files_before(at)});
    assert_has(
        &records.one("boomerang_end"),
        json!({"status": "completed", "handoff": handoff}),
    );
    for pass in 1..=2 {
        assert_eq!(
            context(client)
                .matches(&format!("[BOOMERANG COMPLETE - RETHROW {pass}/2]"))
                .count(),
            1
        );
    }
    assert_lacks(&context(client), "step b");
    assert_restored(client);
    assert_contains(&client.refused("boomerang_resume", json!({})), "No boomerang to resume");
}

/// Runs the task until request number `at` waits for its answer.
fn held_at(at: usize) -> (Rig, Client) {
    let gate = Gate::default();
    let rig = stopping_at(at, text("late").behind(&gate));
    let mut client = rig.start(&[]);
    run_until(&mut client, TASK, &gate);
    (rig, client)
}

fn kill_and_restart(rig: &Rig, client: &mut Client) -> Client {
    let session = client.session_file();
    client.kill();
    rig.resume(&session)
}

#[test]
fn an_abort_at_any_stage_is_reported_and_can_be_resumed() {
    for at in 0..REQUESTS {
        let (rig, mut client) = held_at(at);
        client.get("abort");
        assert_stopped(&rig, &mut client, at, "aborted");
        assert_resumes(&rig, &mut client, at);
    }
}

#[test]
fn a_provider_failure_at_any_stage_is_reported_and_can_be_resumed() {
    for at in 0..REQUESTS {
        let rig = stopping_at(at, refusal(400, "no such luck"));
        let mut client = rig.start(&[]);
        assert_contains(&summary(&client.prompt(TASK)), "no such luck");
        assert_stopped(&rig, &mut client, at, "failed");
        assert_resumes(&rig, &mut client, at);
    }
}

#[test]
fn a_kill_at_any_stage_can_be_resumed() {
    for at in 0..REQUESTS {
        let (rig, mut client) = held_at(at);
        let mut client = kill_and_restart(&rig, &mut client);
        assert_restored(&mut client);
        assert_resumes(&rig, &mut client, at);
    }
}

#[test]
fn a_cancel_at_any_stage_stops_the_turn_and_writes_no_handoff() {
    for at in 0..REQUESTS {
        let (rig, mut client) = held_at(at);
        let records = client.prompt("/boomerang-cancel");
        assert_has(
            &records.one("boomerang_end"),
            json!({"status": "cancelled", "handoff": {"summary": ""}}),
        );
        assert_contains(&notices(&records).join("\n"), "Boomerang cancelled");
        assert_eq!(rig.model.requests().len(), at + 1);
        assert_contains(&context(&mut client), "step a");
        assert_restored(&mut client);
        assert_contains(&refusal_of(&mut client, "/boomerang-cancel"), "No boomerang active");
        assert_contains(&refusal_of(&mut client, "/boomerang-resume"), "No boomerang to resume");
    }
}

#[test]
fn the_task_is_over_once_its_closing_turn_has_begun() {
    let (rig, mut aborted) = held_at(REQUESTS);
    aborted.get("abort");
    assert_has(&aborted.seen.one("boomerang_end"), json!({"status": "completed"}));
    assert_has(&aborted.seen.one("agent_settled"), json!({"outcome": "aborted"}));
    assert_eq!(rig.model.last().body["model"], "one");

    let failing = stopping_at(REQUESTS, refusal(400, "no"));
    let mut failed = failing.start(&[]);
    assert_has(&failed.prompt(TASK).one("agent_settled"), json!({"outcome": "failed"}));

    let (rig, mut killed) = held_at(REQUESTS);
    for client in [&mut aborted, &mut failed, &mut kill_and_restart(&rig, &mut killed)] {
        assert_contains(&context(client), "COMPLETE - RETHROW 2/2");
        assert_contains(&client.refused("boomerang_resume", json!({})), "No boomerang to resume");
    }
}

#[test]
fn an_abort_or_a_kill_during_the_check_resumes_at_the_check() {
    for kills in [false, true] {
        let rig = Rig::new([]);
        let pipe = rig.root.join("pipe");
        assert!(rig.command("mkfifo").arg(&pipe).status().unwrap().success());
        let mut client = rig.start(&[]);
        client.data(
            "boomerang",
            json!({"task": "work", "verify": "test -f ready || cat ../pipe"}),
        );
        // This returns once the check reads the pipe, and holds it there.
        let _writer = std::fs::File::create(&pipe).unwrap();
        if kills {
            client = kill_and_restart(&rig, &mut client);
        } else {
            client.get("abort");
            assert_has(&client.seen.one("boomerang_end"), json!({"status": "aborted"}));
        }
        rig.put("ready", "");
        let records = client.run("boomerang_resume", json!({}));
        assert_eq!(stages(&records), []);
        let handoff = json!({"validations": [{"exitCode": 0}]});
        assert_has(
            &records.one("boomerang_end"),
            json!({"status": "completed", "handoff": handoff}),
        );
    }
}

#[test]
fn a_prompt_after_a_kill_gets_a_handoff_first_and_outlasts_the_resume() {
    let (rig, mut client) = held_at(3);
    let mut client = kill_and_restart(&rig, &mut client);
    assert_contains(&refusal_of(&mut client, "/boomerang anchor"), "A task was interrupted");
    client.ask("what happened?");
    assert_contains(&rig.model.last().text(), "[BOOMERANG ABORTED - RETHROW 1/2]");
    assert_lacks(&rig.model.last().text(), "step a");
    assert_eq!(stages(&client.ask("/boomerang-resume")), STAGES[1..]);
    assert_eq!(context(&mut client).matches("what happened?").count(), 1);
}

#[test]
fn a_check_is_stale_if_the_killed_step_changed_files_after_it() {
    let gate = Gate::default();
    let rig = Rig::new([
        bash("./test.sh"),
        text("checked"),
        write("late", ""),
        text("late").behind(&gate),
    ]);
    template(&rig, "a", "step");
    let mut client = rig.start(&[]);
    run_until(&mut client, "/boomerang /a -> /a", &gate);
    let records = kill_and_restart(&rig, &mut client).ask("/boomerang-resume");
    let handoff = json!({"changedFiles": ["late"], "validations": [{"command": "./test.sh", "stale": true}]});
    assert_has(&records.one("boomerang_end")["handoff"], handoff);
}
