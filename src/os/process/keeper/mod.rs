//! The keeper: a small process between rang and each program that it starts, which ends all that the program leaves.
//!
//! The keeper is the program's parent and adopts its orphans, so nothing gets away by `setsid` or by forking twice. It
//! signals only its own children and their groups, and a child's id is not reused before the keeper has waited for it.
//! It holds one end of a socket. When rang closes the other end, or dies, the keeper ends every process that it has.
//!
//! The keeper is a fork without an exec, so it works in any program that embeds the engine. In return, nothing here may
//! allocate, take a lock or panic.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod other_unix;
mod program;

use std::convert::Infallible;
use std::os::fd::{BorrowedFd, RawFd};
use std::time::{Duration, Instant};
use std::{io, mem, ptr};

pub(super) use program::Program;
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, kill_process_group};

#[cfg(target_os = "linux")]
use self::linux as system;
#[cfg(not(target_os = "linux"))]
use self::other_unix as system;
use super::BeforeExec;

/// How long background processes have between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(500);
/// A process that runs as another user cannot be killed, so the keeper gives up after this long.
const KILL_LIMIT: Duration = Duration::from_secs(5);
const KILL_PAUSE: Duration = Duration::from_millis(10);
/// The keeper looks around at least this often, since not every system tells it of an orphan's end.
const LOOK_INTERVAL: Duration = Duration::from_secs(1);
/// The keeper moves its end of the socket here, and closes every other descriptor.
const SOCKET: RawFd = 0;

/// The one message that a keeper sends, when the program has ended.
#[derive(Clone, Copy)]
pub(super) struct Report {
    /// As `wait` gives it.
    pub status: i32,
    pub has_left_processes: bool,
}

impl Report {
    pub const BYTES: usize = 5;

    fn to_bytes(self) -> [u8; Self::BYTES] {
        let [a, b, c, d] = self.status.to_ne_bytes();
        [a, b, c, d, self.has_left_processes.into()]
    }

    pub fn from_bytes([a, b, c, d, flag]: [u8; Self::BYTES]) -> Self {
        Self {
            status: i32::from_ne_bytes([a, b, c, d]),
            has_left_processes: flag != 0,
        }
    }
}

/// Makes the calling process the keeper of `program`. It returns only if the program cannot be started.
///
/// # Safety
///
/// It must be called in a child that has just been forked, with `socket` open.
pub(super) unsafe fn run(socket: RawFd, program: &Program, before_exec: Option<&BeforeExec>) -> io::Result<()> {
    // What is sent to rang's process group or terminal must not reach the keeper.
    let keeper = rustix::process::setsid()?;
    system::adopt_orphans()?;
    let usual_mask = take_over_signals();
    let become_program = || -> io::Result<Infallible> {
        rustix::process::setsid()?;
        if let Some(confine) = before_exec {
            confine()?;
        }
        system::die_with(keeper)?;
        // SAFETY: the mask is valid, and this process has one thread.
        unsafe {
            libc::sigprocmask(libc::SIG_SETMASK, &usual_mask, ptr::null_mut());
            Err(program.exec())
        }
    };
    // SAFETY: this process has one thread, and never returns to the code that owns the other descriptors.
    unsafe {
        let child = system::start_child(&become_program)?;
        libc::dup2(socket, SOCKET);
        system::close_from(SOCKET + 1);
        Keeper::new(child).run();
        libc::_exit(0)
    }
}

/// Returns only if it fails.
type Exec<'a> = &'a dyn Fn() -> io::Result<Infallible>;

struct Keeper {
    program: Pid,
    has_program_ended: bool,
}

impl Keeper {
    fn new(program: Pid) -> Self {
        Self {
            program,
            has_program_ended: false,
        }
    }

    fn run(mut self) {
        // The keeper should not hold the working folder's file system busy.
        let _ = rustix::process::chdir(c"/");
        system::set_name();
        let started = Instant::now();
        let mut holds_memory = true;
        while !wait_for_child_or_socket(LOOK_INTERVAL) {
            if !self.reap() {
                return;
            }
            if holds_memory && started.elapsed() >= LOOK_INTERVAL {
                holds_memory = false;
                system::release_memory();
            }
        }
        if self.has_program_ended {
            self.terminate();
        }
        self.kill();
    }

    /// Lets servers and databases shut down in order.
    fn terminate(&mut self) {
        system::for_each_group(self.program, |group| {
            let _ = kill_process_group(group, Signal::TERM);
        });
        let started = Instant::now();
        while self.reap() && started.elapsed() < GRACE {
            wait_for_child(KILL_PAUSE);
        }
    }

    /// Each round makes orphans of the next generation, which the keeper adopts and kills in the next round.
    fn kill(&mut self) {
        if !self.has_program_ended {
            kill_group(self.program);
        }
        let started = Instant::now();
        while self.reap() && started.elapsed() < KILL_LIMIT {
            system::for_each_group(self.program, kill_group);
            wait_for_child(KILL_PAUSE);
        }
    }

    /// Waits for the children that have ended, and reports the program's end. Returns whether any process is left.
    fn reap(&mut self) -> bool {
        let mut program_status = None;
        let has_children = loop {
            match rustix::process::wait(WaitOptions::NOHANG) {
                Ok(Some((child, status))) if child == self.program && !self.has_program_ended => {
                    self.has_program_ended = true;
                    program_status = Some(status.as_raw());
                }
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => break true,
                Err(_) => break false,
            }
        };
        let has_left_processes = has_children || system::has_unadopted_orphans(self.program);
        if let Some(status) = program_status {
            let report = Report {
                status,
                has_left_processes,
            };
            // SAFETY: the keeper never closes its socket.
            let socket = unsafe { BorrowedFd::borrow_raw(SOCKET) };
            // This fails only if nobody listens any more.
            let _ = rustix::io::write(socket, &report.to_bytes());
        }
        has_left_processes
    }
}

fn kill_group(group: Pid) {
    // macOS signals a group's members one by one, so a shell that is not stopped first could see its child die and
    // start the next command. Either call fails only if the group is gone already, or is another user's.
    let _ = kill_process_group(group, Signal::STOP);
    let _ = kill_process_group(group, Signal::KILL);
}

/// Blocks every signal, and gives SIGCHLD a handler so that it can end a wait. Returns the mask from before.
fn take_over_signals() -> libc::sigset_t {
    extern "C" fn wake_up(_: libc::c_int) {}

    // SAFETY: all zeros is a valid value of these types, and the handler does nothing.
    unsafe {
        let mut all = mem::zeroed();
        let mut before = mem::zeroed();
        libc::sigfillset(&mut all);
        libc::sigprocmask(libc::SIG_SETMASK, &all, &mut before);
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = wake_up as *const () as libc::sighandler_t;
        libc::sigaction(libc::SIGCHLD, &action, ptr::null_mut());
        before
    }
}

/// Returns whether rang has closed the socket.
fn wait_for_child_or_socket(timeout: Duration) -> bool {
    select(SOCKET + 1, timeout) > 0
}

fn wait_for_child(timeout: Duration) {
    select(0, timeout);
}

/// Waits with SIGCHLD unblocked. The socket is watched if it is among the first `count` descriptors.
fn select(count: RawFd, timeout: Duration) -> libc::c_int {
    // SAFETY: all zeros is a valid value of these types, and each pointer is valid or null.
    unsafe {
        let mut readable = mem::zeroed();
        libc::FD_SET(SOCKET, &mut readable);
        let mut mask = mem::zeroed();
        libc::sigfillset(&mut mask);
        libc::sigdelset(&mut mask, libc::SIGCHLD);
        let mut time: libc::timespec = mem::zeroed();
        time.tv_sec = timeout.as_secs() as _;
        time.tv_nsec = timeout.subsec_nanos() as _;
        libc::pselect(count, &mut readable, ptr::null_mut(), ptr::null_mut(), &time, &mask)
    }
}

/// Closes the descriptors from `first` on, up to the highest that the process may have.
///
/// # Safety
///
/// Nothing may use them afterwards.
unsafe fn close_one_by_one(first: RawFd) {
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile);
    let end = limit.current.unwrap_or(u64::MAX).min(1 << 20) as RawFd;
    for descriptor in first..end {
        // SAFETY: the caller has given them up.
        unsafe { libc::close(descriptor) };
    }
}
