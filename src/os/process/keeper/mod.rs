//! The keeper: a small process between rang and each program that it starts, which ends all that the program leaves.
//!
//! The keeper is the program's parent and adopts its orphans, so nothing gets away by `setsid` or by forking twice. It
//! signals only its own children and their groups, and a child's id is not reused before the keeper has waited for it.
//! It holds one end of a socket. When rang closes the other end, or dies, the keeper ends every process that it has.
//!
//! Only Linux has adoption. `macos` says how the keeper finds the orphans there.
//!
//! The keeper is a fork without an exec, so it works in any program that embeds the engine. In return, nothing here may
//! allocate, take a lock or panic.
//!
//! The keeper's child confines itself first, and only then reads which program to become. If that program leaves no
//! process, rang may ask for another child. So the next command's sandbox is set up while the model is thinking.

mod children;
mod descriptors;
#[cfg(target_os = "linux")]
pub(super) mod forker;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
mod orders;
#[cfg(not(target_os = "linux"))]
mod other_unix;
mod report;
mod request;

use std::convert::Infallible;
use std::ffi::{CStr, CString, c_void};
use std::ops::Range;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::time::{Duration, Instant};
use std::{io, mem, ptr};

use children::{Children, take_over_signals, wait_for_child_or_socket};
use descriptors::Descriptors;
pub(super) use orders::{Enter, Needed, Orders};
pub(super) use report::Report;
use request::Inbox;
pub(super) use request::Program;
use rustix::process::Pid;
use tokio::process::{Child, Command};

#[cfg(target_os = "linux")]
use self::linux as system;
#[cfg(not(target_os = "linux"))]
use self::other_unix as system;

/// The keeper looks around at least this often, since not every system tells it of an orphan's end.
const LOOK_INTERVAL: Duration = Duration::from_secs(1);
const STANDARD_STREAMS: RawFd = 3;

/// Starts a keeper that has the `descriptors`: its ends of the two sockets, and then those that its orders need.
///
/// `mark` is the name that its programs' sandboxes have, if they have one. `kept` lives for as long as the keeper.
pub(super) fn start(descriptors: &[BorrowedFd], mark: Option<CString>, kept: impl Send + 'static) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if mark.is_none() && forker::request_keeper(descriptors) {
        return Ok(());
    }
    let mut numbers = Descriptors::default();
    for descriptor in descriptors {
        numbers.push(descriptor.as_raw_fd());
    }
    // SAFETY: the keeper makes only system calls, and its descriptors are open.
    let mut keeper = unsafe { fork(move || run(numbers, mark.as_deref()))? };
    // Otherwise the keeper would stay as a zombie.
    tokio::spawn(async move {
        let _ = keeper.wait().await;
        drop(kept);
    });
    Ok(())
}

/// Runs `work` in a fork of rang. It must return only to report a failure.
///
/// # Safety
///
/// `work` may make system calls, and nothing else.
unsafe fn fork(work: impl FnMut() -> io::Result<()> + Send + Sync + 'static) -> io::Result<Child> {
    // The command's child never gets to execute anything.
    let mut command = Command::new("job-keeper");
    // SAFETY: system calls are safe after a fork.
    unsafe { command.pre_exec(work) };
    command.spawn()
}

/// Makes the calling process a keeper. It returns only if that fails.
///
/// # Safety
///
/// It must be called in a child that has just been forked, and whose orders have been sent.
unsafe fn run(descriptors: Descriptors, mark: Option<&CStr>) -> io::Result<()> {
    // The compiler must not go back to the caller's copy, which may be on the heap that the keeper gives up.
    let descriptors = std::hint::black_box(descriptors);
    let pid = detach()?;
    system::adopt_orphans()?;
    // SAFETY: the keeper never closes its sockets.
    let requests = unsafe { BorrowedFd::borrow_raw(descriptors.requests()) };
    // SAFETY: as above.
    let lifeline = unsafe { BorrowedFd::borrow_raw(descriptors.lifeline()) };
    // SAFETY: they are the first that rang sends.
    let orders = unsafe { Orders::receive(requests)? };
    let mut keeper = Keeper {
        pid,
        requests,
        lifeline,
        enter: orders.enter.as_ref(),
        descriptors_to_enter: descriptors.of_confinement(),
        mark,
        usual_mask: take_over_signals(),
        inbox: Inbox::new()?,
        spawner: system::Spawner::new()?,
        holds_memory: true,
    };
    // SAFETY: this process never returns to the code that owns the other descriptors.
    unsafe {
        close_others(descriptors.lifeline(), descriptors.sorted().all());
        keeper.run(orders.needed);
        libc::_exit(0)
    }
}

/// Parts a fork from rang's surroundings, and returns its id.
fn detach() -> io::Result<Pid> {
    // What is sent to rang's process group or terminal must not reach it.
    let pid = rustix::process::setsid()?;
    // It should not hold the working folder's file system busy.
    rustix::process::chdir(c"/")?;
    system::set_name();
    Ok(pid)
}

struct Keeper<'a> {
    pid: Pid,
    requests: BorrowedFd<'a>,
    lifeline: BorrowedFd<'a>,
    enter: Option<&'a Enter>,
    descriptors_to_enter: &'a [RawFd],
    mark: Option<&'a CStr>,
    usual_mask: libc::sigset_t,
    inbox: &'a mut Inbox,
    spawner: system::Spawner,
    /// Whether it still has its copy of rang's heap.
    holds_memory: bool,
}

impl Keeper<'_> {
    fn run(&mut self, needed: Needed) {
        if needed == Needed::Later {
            self.release_memory();
        }
        while self.keep_one_program() && self.receive_byte() {
            self.release_memory();
        }
    }

    /// Returns whether the program has ended by itself, and has left no process.
    fn keep_one_program(&mut self) -> bool {
        let spawner = self.spawner;
        let mut become_program = || {
            let Err(error) = self.become_program();
            report_start_error(&error, self.lifeline);
        };
        // SAFETY: this process has one thread.
        let program = match unsafe { spawner.start_child(&mut become_program) } {
            Ok(program) => program,
            Err(error) => {
                report_start_error(&error, self.lifeline);
                return false;
            }
        };
        let mut children = Children::new(program, self.mark, self.lifeline);
        let started = Instant::now();
        while !wait_for_child_or_socket(LOOK_INTERVAL) {
            if !children.reap() {
                return !children.has_outlived_program;
            }
            if started.elapsed() >= LOOK_INTERVAL {
                self.release_memory();
            }
        }
        if children.has_program_ended || self.receive_byte() {
            children.terminate();
        }
        children.kill();
        false
    }

    /// Runs in the keeper's child, and returns only if it fails.
    fn become_program(&mut self) -> io::Result<Infallible> {
        let confined = self.confine();
        // Rang is not left waiting to send its request, whatever has become of the confinement.
        self.inbox.receive(self.requests)?;
        confined?;
        // SAFETY: the mask is valid, and this process has one thread.
        unsafe {
            libc::sigprocmask(libc::SIG_SETMASK, &self.usual_mask, ptr::null_mut());
            self.inbox.exec()
        }
    }

    fn confine(&self) -> io::Result<()> {
        rustix::process::setsid()?;
        if let Some(enter) = self.enter {
            enter.call(self.descriptors_to_enter)?;
        }
        system::die_with(self.pid)
    }

    fn receive_byte(&self) -> bool {
        rustix::io::read(self.lifeline, &mut [0]) == Ok(1)
    }

    fn release_memory(&mut self) {
        if mem::take(&mut self.holds_memory) {
            system::release_memory();
        }
    }
}

fn report_start_error(error: &io::Error, lifeline: BorrowedFd) {
    Report::NotStarted(error.raw_os_error().unwrap_or(libc::EIO)).send(lifeline);
}

/// Zeroed memory that does not come from the allocator.
fn map_memory(bytes: usize) -> io::Result<*mut c_void> {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let kind = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_NORESERVE;
    // SAFETY: it makes a new mapping.
    let memory = unsafe { libc::mmap(ptr::null_mut(), bytes, access, kind, -1, 0) };
    if memory == libc::MAP_FAILED {
        return Err(io::Error::last_os_error());
    }
    Ok(memory)
}

/// Closes every descriptor that is not in `kept_open`, which is sorted. The standard streams become copies of the
/// lifeline, so that those that come with a request get other numbers.
///
/// # Safety
///
/// Nothing may use the closed descriptors afterwards.
unsafe fn close_others(lifeline: RawFd, kept_open: &[RawFd]) {
    // SAFETY: the caller has given them up.
    unsafe {
        for stream in 0..STANDARD_STREAMS {
            libc::dup2(lifeline, stream);
        }
        let mut first = STANDARD_STREAMS;
        for kept in kept_open {
            system::close(first..*kept);
            first = kept + 1;
        }
        system::close(first..RawFd::MAX);
    }
}

/// Stops at the highest descriptor that the process may have.
///
/// # Safety
///
/// Nothing may use the descriptors afterwards.
unsafe fn close_one_by_one(descriptors: Range<RawFd>) {
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile);
    let end = limit.current.unwrap_or(u64::MAX).min(1 << 20) as RawFd;
    for descriptor in descriptors.start..descriptors.end.min(end) {
        // SAFETY: the caller has given them up.
        unsafe { libc::close(descriptor) };
    }
}
