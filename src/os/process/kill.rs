//! Ending processes.

use std::fs;
use std::time::Duration;

use rustix::process::{Pid, Signal, getpid, kill_process, kill_process_group};

/// A process may start another while it is being killed, so the search is repeated, at most this often.
const MAX_ROUNDS: usize = 200;
const ROUND_PAUSE: Duration = Duration::from_millis(2);

/// Kills what [`super::Shell::command`] started, and all that that has started.
pub fn kill_group(leader: u32) {
    let Some(group) = Pid::from_raw(leader as i32) else {
        return;
    };
    // macOS signals a group's members one by one, so a shell that is not stopped first could see its child die and
    // start the next command. Either call fails only if the group is gone already.
    let _ = kill_process_group(group, Signal::STOP);
    let _ = kill_process_group(group, Signal::KILL);
}

/// Kills each process that has one of these `NAME=value` variables, and waits until none is left. It needs `/proc`.
pub fn kill_marked(marks: &[String]) {
    for _ in 0..MAX_ROUNDS {
        let mut killed_any = false;
        for pid in other_processes() {
            if has_mark(pid, marks) && kill_process(pid, Signal::KILL).is_ok() {
                killed_any = true;
            }
        }
        if !killed_any {
            return;
        }
        std::thread::sleep(ROUND_PAUSE);
    }
}

fn other_processes() -> Vec<Pid> {
    let Ok(entries) = fs::read_dir("/proc") else {
        return Vec::new();
    };
    let mut processes = Vec::new();
    for entry in entries.flatten() {
        if let Ok(number) = entry.file_name().to_string_lossy().parse()
            && let Some(pid) = Pid::from_raw(number)
            && pid != getpid()
        {
            processes.push(pid);
        }
    }
    processes
}

fn has_mark(pid: Pid, marks: &[String]) -> bool {
    let environment = fs::read(format!("/proc/{}/environ", pid.as_raw_pid())).unwrap_or_default();
    let mut variables = environment.split(|byte| *byte == 0);
    variables.any(|variable| marks.iter().any(|mark| mark.as_bytes() == variable))
}
