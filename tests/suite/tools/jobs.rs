//! What commands leave running, and that nothing outlives its session.

use std::path::Path;

use rustix::process::Signal;

use super::*;

/// Starts a process that leaves the session, the parent, the variables and the output behind, and ignores SIGTERM.
const ESCAPE: &str = r#"(env -i setsid sh -c 'trap "" TERM; touch escaped; sleep 600 & wait' >/dev/null 2>&1 &)
until [ -e escaped ]; do sleep 0.01; done"#;

fn output_files(rig: &Rig) -> Vec<String> {
    let mut names = Vec::new();
    for entry in std::fs::read_dir(rig.root.join("tmp")).unwrap() {
        names.push(entry.unwrap().file_name().into_string().unwrap());
    }
    names.retain(|name| name.starts_with("rang-bash-"));
    names
}

#[track_caller]
fn wait_until(is_done: impl Fn() -> bool) {
    let started = std::time::Instant::now();
    while !is_done() {
        assert!(started.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}

#[test]
fn a_job_is_listed_logged_and_ended_in_order() {
    let (rig, mut agent) = started();
    rig.put("key", API_KEY);
    let lifeline = Lifeline::new(&rig);
    let command = format!(
        r"{HOLD_LIFELINE}; echo first
        (trap 'echo goodbye; exit' TERM; until [ -e go ]; do sleep 0.01; done
         head -c 9 key; printf '\033[1m'; sleep 0.05; tail -c +10 key; echo ' late'; sleep 600 & wait) &"
    );
    let result = run(&rig, &mut agent, bash(&command));
    let log = result["details"]["logPath"].as_str().unwrap();
    says(&result, false, log);
    let listed = json!({"jobs": [{"jobId": "job-1", "command": command, "logPath": log}]});
    assert_eq!(agent.get("list_jobs"), listed);

    rig.put("go", "");
    wait_until(|| rig.get(log).contains("late"));
    says(&run(&rig, &mut agent, read(log)), false, "redacted] late");
    agent.data("kill_job", json!({"jobId": "job-1"}));
    lifeline.started();
    lifeline.died();
    assert!(rig.get(log).starts_with("first\n") && rig.get(log).ends_with("goodbye\n"));
    assert_eq!(agent.get("list_jobs"), json!({"jobs": []}));
    assert_contains(&agent.refused("kill_job", json!({"jobId": "job-1"})), "not_found");
}

#[test]
fn a_log_keeps_its_end_and_outlasts_its_job() {
    let (rig, mut agent) = started();
    let command = "(until [ -e go ]; do sleep 0.01; done; seq 600000) &";
    let result = run(&rig, &mut agent, bash(command));
    rig.put("go", "");
    let log = result["details"]["logPath"].as_str().unwrap();
    wait_until(|| rig.get(log).ends_with("\n600000\n"));
    let text = rig.get(log);
    let mut lines = text.lines();
    assert_eq!(lines.next(), Some("[Earlier output was dropped]"));
    let numbers: Vec<u32> = lines.map(|line| line.parse().unwrap()).collect();
    assert!(text.len() <= 2 << 20 && numbers.windows(2).all(|pair| pair[0] + 1 == pair[1]));
    while agent.get("list_jobs") != json!({"jobs": []}) {}
    assert_eq!(rig.get(log), text);
}

#[test]
fn an_abort_ends_all_of_its_command_and_no_earlier_job() {
    let (rig, mut agent) = started();
    run(&rig, &mut agent, bash("sleep 600 &"));
    let lifeline = Lifeline::new(&rig);
    let command = format!("{HOLD_LIFELINE}; seq 200000; {ESCAPE}; touch ready; timeout 600 sleep 600 | cat");
    rig.model.script([bash(&command)]);
    agent.data("prompt", json!({"message": "Wait."}));
    wait_until(|| rig.work.join("ready").exists());
    agent.get("abort");
    lifeline.started();
    lifeline.died();
    assert_has(&agent.get("list_jobs"), json!({"jobs": [{"command": "sleep 600 &"}]}));
    assert_eq!(output_files(&rig).len(), 1, "only the job's log is left");
}

#[test]
fn nothing_outlives_rang_however_it_ends() {
    for signal in [None, Some(Signal::TERM), Some(Signal::KILL)] {
        let (rig, mut agent) = started();
        let lifeline = Lifeline::new(&rig);
        let command = format!("{HOLD_LIFELINE}; seq 200000; {ESCAPE}");
        run(&rig, &mut agent, bash(&command));
        agent.data("bash", json!({"command": format!("rm escaped; {command}")}));
        assert_eq!(output_files(&rig).len(), 4);
        lifeline.started();
        match signal {
            Some(signal) => {
                agent.send(json!({"type": "bash", "command": format!("{HOLD_LIFELINE}; echo up; sleep 600")}));
                agent.find(0, |record| record["delta"] == "up\n");
                agent.signal(signal);
                wait_until(|| output_files(&rig).is_empty());
            }
            None => {
                assert_eq!(agent.end(), 0);
                assert_eq!(output_files(&rig), [""; 0]);
            }
        }
        lifeline.died();
    }
}

#[test]
fn an_extension_and_its_daemon_do_not_outlive_a_killed_rang() {
    let rig = Rig::new([]);
    let lifeline = Lifeline::new(&rig);
    let ready = json!({"type": "extension_ready"});
    let script = format!("#!/bin/sh\n{HOLD_LIFELINE}\n{ESCAPE}\necho '{ready}'\nexec sleep 600\n");
    let extension = rig.put(rig.root.join("stubborn"), script);
    rig.command("chmod").arg("+x").arg(&extension).status().unwrap();
    let mut agent = rig.start(&["-e", extension.to_str().unwrap()]);
    lifeline.started();
    agent.get("get_state");
    agent.kill();
    lifeline.died();
}

#[test]
fn closing_a_session_touches_only_its_own_jobs_and_files() {
    let (rig, mut agent) = started();
    let lifeline = Lifeline::new(&rig);
    let other = agent.get("open_session")["sessionId"].clone();
    let command = format!("{HOLD_LIFELINE}; {ESCAPE}");
    agent.data("bash", json!({"sessionId": other, "command": command}));
    assert_contains(&agent.refused("kill_job", json!({"jobId": "job-1"})), "not_found");
    let command = "(until [ -e go ]; do sleep 0.01; done; echo alive) &";
    let result = run(&rig, &mut agent, bash(command));

    agent.data("close_session", json!({"sessionId": other}));
    lifeline.started();
    lifeline.died();
    assert_eq!(output_files(&rig).len(), 1);
    rig.put("go", "");
    wait_until(|| rig.get(result["details"]["logPath"].as_str().unwrap()) == "alive\n");
}

#[test]
fn an_ordinary_command_has_no_signal_blocked_and_makes_no_job_or_file() {
    let (rig, mut agent) = started();
    let result = run(&rig, &mut agent, bash("sleep 0 & wait; grep SigBlk /proc/self/status"));
    assert_eq!(result["text"], "SigBlk:\t0000000000000000\n");
    assert_eq!(agent.get("list_jobs"), json!({"jobs": []}));
    assert_eq!(output_files(&rig), [""; 0]);
}

/// The results of commands that follow each other in one run.
fn in_one_run(rig: &Rig, agent: &mut Client, commands: &[&str]) -> Vec<String> {
    rig.model.script(commands.iter().map(|command| bash(command)));
    agent.ask("Run them.").said("toolResult")
}

#[test]
fn commands_of_one_run_inherit_nothing_from_each_other() {
    let (rig, mut agent) = started();
    let state = "umask; ulimit -n; pwd; echo $LEFT; ls /proc/self/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status";
    let change = "umask 077; ulimit -n 99; cd /; export LEFT=over; trap '' INT; exec 7</dev/null";
    let long = format!("echo {} | wc -c", "x".repeat(120_000));
    let results = in_one_run(&rig, &mut agent, &[state, change, &long, state, "echo no > ~/outside"]);
    assert_eq!(results[3], results[0]);
    assert_eq!(results[2], "120001\n");
    assert_contains(&results[4], "Permission denied");
}

#[test]
fn a_keeper_serves_one_run_and_ends_with_it() {
    let rig = Rig::new([]);
    // A sandbox is set up anew whenever another test changes the temporary folder.
    let mut agent = rig.start(&["--permission-preset", "full-access"]);
    let results = in_one_run(&rig, &mut agent, &["echo $PPID"; 3]);
    assert_eq!([&results[1], &results[2]], [&results[0]; 2]);
    let keeper = Path::new("/proc").join(results[0].trim());
    wait_until(|| !keeper.exists());
}

#[test]
fn a_command_runs_after_one_that_was_too_long_killed_or_left_a_job() {
    let (rig, mut agent) = started();
    let too_long = format!("echo {}", "x".repeat(3 << 20));
    let job = "(sleep 0.2; sleep 600 & echo $! > late; wait) >&- 2>&- &";
    let stop = "until [ -s late ]; do sleep 0.01; done";
    let commands = [
        &too_long,
        "echo one",
        "kill -9 $$",
        "echo two",
        job,
        stop,
        "kill $(cat late) && echo three",
    ];
    let results = in_one_run(&rig, &mut agent, &commands);
    assert_contains(&results[0], "too long to start");
    assert_contains(&results[2], "code 137");
    assert_eq!([&results[1], &results[3], &results[6]], ["one\n", "two\n", "three\n"]);
}
