//! Once there are several sessions, a process of its own forks the keepers.

use rustix::process::{Pid, Signal, kill_process};

use super::*;

fn parent_of(process: Pid) -> Pid {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let parent = status.lines().find_map(|line| line.strip_prefix("PPid:")).unwrap();
    Pid::from_raw(parent.trim().parse().unwrap()).unwrap()
}

/// The process that has forked the keeper of a new job.
fn forker_of_next_job(rig: &Rig, agent: &mut Client) -> Pid {
    run(rig, agent, bash("echo $PPID > keeper; sleep 600 &"));
    parent_of(Pid::from_raw(rig.get("keeper").trim().parse().unwrap()).unwrap())
}

/// A handle that becomes readable when the process has ended.
fn watch(process: Pid) -> std::os::fd::OwnedFd {
    rustix::process::pidfd_open(process, rustix::process::PidfdFlags::empty()).unwrap()
}

#[track_caller]
fn wait_for_end(process: std::os::fd::OwnedFd) {
    let mut watched = [rustix::event::PollFd::new(&process, rustix::event::PollFlags::IN)];
    let ended = rustix::event::poll(&mut watched, Some(&PATIENCE.try_into().unwrap()));
    assert_eq!(ended, Ok(1), "the process is still alive");
}

#[test]
fn a_command_finds_the_same_surroundings_whoever_forks_its_keeper() {
    let (rig, mut agent) = started();
    let look = "grep -E '^(Sig(Blk|Ign)|Seccomp|NoNewPrivs|CapEff|Umask)' /proc/self/status; ulimit -a; pwd
        ls /proc/self/fd; touch ~/outside 2>/dev/null || echo confined";
    let alone = run(&rig, &mut agent, bash(look));
    says(&alone, false, "confined");
    assert_eq!(forker_of_next_job(&rig, &mut agent), agent.pid());

    agent.get("open_session");
    assert_eq!(run(&rig, &mut agent, bash(look))["content"][0], alone["content"][0]);
    let forker = forker_of_next_job(&rig, &mut agent);
    assert_eq!(parent_of(forker), agent.pid());
}

#[test]
fn the_forker_and_its_jobs_end_with_a_killed_rang() {
    let (rig, mut agent) = started();
    agent.get("open_session");
    let forker = watch(forker_of_next_job(&rig, &mut agent));
    let lifeline = Lifeline::new(&rig);
    run(&rig, &mut agent, bash(&format!("{HOLD_LIFELINE}; setsid sleep 600 &")));
    lifeline.started();
    agent.kill();
    lifeline.died();
    wait_for_end(forker);
}

#[test]
fn the_forker_ends_with_the_input() {
    let (rig, mut agent) = started();
    agent.get("open_session");
    let forker = watch(forker_of_next_job(&rig, &mut agent));
    assert_eq!(agent.end(), 0);
    wait_for_end(forker);
}

#[test]
fn commands_and_jobs_go_on_if_the_forker_is_killed() {
    let (rig, mut agent) = started();
    agent.get("open_session");
    let forker = forker_of_next_job(&rig, &mut agent);
    assert_ne!(forker, agent.pid());
    let watched = watch(forker);
    kill_process(forker, Signal::KILL).unwrap();
    wait_for_end(watched);

    assert_eq!(forker_of_next_job(&rig, &mut agent), agent.pid());
    assert_eq!(agent.get("list_jobs")["jobs"].as_array().unwrap().len(), 2);
    agent.data("kill_job", json!({"jobId": "job-1"}));
}
