//! Lets a command signal what it or an earlier command has started, and no other process.
//!
//! Landlock alone would keep each command from the others' processes, and a server could never be stopped.

use libc::c_int;
use rustix::io::Errno;
use rustix::process::Pid;

use super::caller::Caller;
use super::{ASK_UNCONFINED, Outcome, Supervisor, checked, processes, session_of};
use crate::permissions::monitor::Denial;

impl Supervisor {
    pub(super) fn kill(&self, caller: &Caller) -> Result<Outcome, Errno> {
        let signal = caller.int(1);
        match caller.int(0) {
            _ if !caller.shares_namespace("pid") => Ok(Outcome::Proceed),
            // The caller's own group, which lies within the command's session.
            0 => Ok(Outcome::Proceed),
            -1 => Err(self.refuse_signal("every process")),
            group @ ..0 => self.signal_group(group.saturating_neg(), signal),
            process => self.signal_process(caller, Pid::from_raw(process).ok_or(Errno::SRCH)?, signal),
        }
    }

    pub(super) fn signal_by_descriptor(&self, caller: &Caller) -> Result<Outcome, Errno> {
        let target = caller.pid_in(&format!("fdinfo/{}", caller.int(0)), "Pid:")?;
        self.signal_process(caller, target, caller.int(1))
    }

    /// For the calls whose first argument is a thread or its process. Only kernels without scopes send them here.
    pub(super) fn signal_thread(&self, caller: &Caller) -> Result<Outcome, Errno> {
        if caller.int(0) > 0 && caller.shares_namespace("pid") {
            self.check_is_own(Pid::from_raw(caller.int(0)).ok_or(Errno::SRCH)?)?;
        }
        Ok(Outcome::Proceed)
    }

    pub(super) fn change_limit(&self, caller: &Caller) -> Result<Outcome, Errno> {
        let only_reads = caller.arguments[2] == 0;
        if only_reads {
            return Ok(Outcome::Proceed);
        }
        self.signal_thread(caller)
    }

    fn signal_process(&self, caller: &Caller, target: Pid, signal: c_int) -> Result<Outcome, Errno> {
        // Signal 0 only asks whether the process exists.
        if signal != 0 {
            self.check_is_own(target)?;
        }
        // Within one command the kernel does it, so that the target learns who has sent the signal.
        if session_of(target) == session_of(caller.thread) {
            return Ok(Outcome::Proceed);
        }
        send(target, signal).map(Outcome::Done)
    }

    fn signal_group(&self, group: c_int, signal: c_int) -> Result<Outcome, Errno> {
        let members = members_of(group);
        if members.is_empty() {
            return Err(Errno::SRCH);
        }
        let own: Vec<_> = members.iter().filter(|member| self.mark.is_on(**member)).collect();
        if own.is_empty() && signal != 0 {
            return Err(self.refuse_signal(&format!("the process group {group}")));
        }
        // One call for the whole group also reaches a child that is being started just now.
        if own.len() == members.len() {
            // SAFETY: the call takes no pointer.
            return checked(unsafe { libc::killpg(group, signal) }.into()).map(Outcome::Done);
        }
        for member in own {
            // A member may have ended since.
            let _ = send(*member, signal);
        }
        Ok(Outcome::Done(0))
    }

    fn check_is_own(&self, target: Pid) -> Result<(), Errno> {
        if self.mark.is_on(target) {
            return Ok(());
        }
        if send(target, 0) == Err(Errno::SRCH) {
            return Err(Errno::SRCH);
        }
        Err(self.refuse_signal(&format!("process {}", target.as_raw_pid())))
    }

    fn refuse_signal(&self, target: &str) -> Errno {
        self.monitor.record(Denial::Deliberate(format!(
            "The sandbox refused a signal to {target}: commands may signal only what they have started. {ASK_UNCONFINED}"
        )));
        Errno::PERM
    }
}

fn send(target: Pid, signal: c_int) -> Result<i64, Errno> {
    // SAFETY: the call takes no pointer.
    checked(unsafe { libc::kill(target.as_raw_pid(), signal) }.into())
}

fn members_of(group: c_int) -> Vec<Pid> {
    let mut members = processes();
    // SAFETY: the call takes no pointer.
    members.retain(|process| unsafe { libc::getpgid(process.as_raw_pid()) } == group);
    members
}
