//! Tells the processes of a workspace's commands from all others.
//!
//! The mark is the hard limit on file locks, which Linux has long ignored. Every descendant inherits it, however it
//! detaches itself, and the supervisor lets no command set a limit on a process that lacks it.

use std::io;
use std::path::Path;

use rustix::process::{Pid, Resource, Rlimit};

use crate::protocol::text;

#[derive(Clone, Copy)]
pub struct Mark(u64);

impl Mark {
    /// The same for as long as this rang runs, so that it outlasts a reload.
    pub fn of_workspace(workspace: &Path) -> Self {
        let hash = text::fingerprint(&[&std::process::id().to_string(), &workspace.to_string_lossy()]);
        // A hard limit can only be lowered.
        let inherited = rustix::process::getrlimit(Resource::Locks).maximum;
        let highest = inherited.unwrap_or(1 << 62).saturating_sub(1);
        Self(highest - hash % (highest / 2 + 1))
    }

    /// Marks the calling process. It is safe between fork and exec.
    pub fn apply(self) -> io::Result<()> {
        let limit = Rlimit {
            current: Some(self.0),
            maximum: Some(self.0),
        };
        Ok(rustix::process::setrlimit(Resource::Locks, limit)?)
    }

    pub(super) fn is_on(self, process: Pid) -> bool {
        let mut limit = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: the call only writes to `limit`. rustix has no way to read a limit without setting one.
        let result = unsafe { libc::prlimit(process.as_raw_pid(), libc::RLIMIT_LOCKS, std::ptr::null(), &mut limit) };
        if result == 0 {
            return limit.rlim_max == self.0;
        }
        // A process that has changed its user answers only through this file.
        let limits = std::fs::read_to_string(format!("/proc/{}/limits", process.as_raw_pid())).unwrap_or_default();
        let line = limits.lines().find(|line| line.starts_with("Max file locks"));
        line.is_some_and(|line| line.contains(&format!(" {} ", self.0)))
    }
}
