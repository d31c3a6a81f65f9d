//! Answers the system calls that the seccomp filter holds back. Each slot has a thread for this, which ends
//! with the slot and the last process that its commands have started.
//!
//! Another thread of the caller can change the arguments after they have been read. So wherever it can, the
//! supervisor carries the call out itself on its own copy, or leaves it to a kernel that checks it again.

pub(super) mod attributes;
mod caller;
mod listeners;
mod mark;
mod signals;
mod sockets;
mod unix_sockets;

use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::Arc;

use caller::Caller;
pub(super) use mark::Mark;
use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;
use rustix::net::{AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SocketFlags, SocketType};
use rustix::process::Pid;
use rustix::thread::CapabilitySet;

use super::open_sockets::OpenSockets;
use crate::permissions::monitor::Monitor;
use crate::permissions::network::Proxy;
use crate::permissions::zones::Zones;

/// The way on from a denial that no setting lifts.
const ASK_UNCONFINED: &str = "If the work needs it, ask to run the command with unconfined.";

/// Commands lack these, and must not gain them through a call that is made on their behalf.
const UNNEEDED_CAPABILITIES: CapabilitySet = CapabilitySet::SYS_ADMIN
    .union(CapabilitySet::NET_ADMIN)
    .union(CapabilitySet::NET_RAW);

pub(super) struct Supervisor {
    pub zones: Arc<Zones>,
    pub sockets: OpenSockets,
    /// `None` if the network is open.
    pub proxy: Option<Proxy>,
    pub monitor: Arc<Monitor>,
    pub mark: Mark,
    pub features: super::linux::Features,
}

/// What becomes of a call that has not failed.
enum Outcome {
    /// The kernel carries it out as usual.
    Proceed,
    /// It has been carried out, with this result.
    Done(i64),
    /// Carrying it out may take a while, in which other calls have to be answered.
    Slow(Box<dyn FnOnce() -> Result<i64, Errno> + Send>),
}

impl Supervisor {
    /// Returns the channel over which a new process hands in the listener of its filter.
    pub fn start(self) -> io::Result<OwnedFd> {
        let (sender, receiver) =
            rustix::net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
        // After an error the listeners close, and the kernel fails every call that would have come here.
        let serve = move || self.serve(receiver);
        std::thread::Builder::new().name("supervisor".into()).spawn(serve)?;
        Ok(sender)
    }

    fn serve(self, channel: OwnedFd) -> io::Result<()> {
        let mut capabilities = rustix::thread::capabilities(None)?;
        capabilities.effective.remove(UNNEEDED_CAPABILITIES);
        rustix::thread::set_capabilities(None, capabilities)?;
        ask_for_short_turns();

        let channel = Arc::new(channel);
        let mut sources = vec![channel.clone()];
        while !sources.is_empty() {
            let events = wait_for(&sources)?;
            for (source, events) in std::mem::take(&mut sources).into_iter().zip(events) {
                if events.is_empty() {
                    sources.push(source);
                } else if Arc::ptr_eq(&source, &channel) {
                    if let Some(listener) = receive_listener(&channel) {
                        switch_directly(&listener);
                        sources.extend([source, Arc::new(listener)]);
                    }
                } else if events.contains(PollFlags::IN) {
                    self.answer_next(&source);
                    sources.push(source);
                }
            }
        }
        Ok(())
    }

    fn answer_next(&self, listener: &Arc<OwnedFd>) {
        // The caller may have been killed since.
        let Some(caller) = Caller::receive(listener) else {
            return;
        };
        match self.decide(&caller) {
            Ok(Outcome::Proceed) => caller.proceed(),
            Ok(Outcome::Done(value)) => caller.finish(Ok(value)),
            Ok(Outcome::Slow(work)) => {
                let waiting = caller.clone();
                if std::thread::Builder::new()
                    .spawn(move || waiting.finish(work()))
                    .is_err()
                {
                    caller.finish(Err(Errno::AGAIN));
                }
            }
            Err(errno) => caller.finish(Err(errno)),
        }
    }

    fn decide(&self, caller: &Caller) -> Result<Outcome, Errno> {
        match caller.number {
            libc::SYS_connect => self.connect(caller),
            libc::SYS_sendto => self.send_to(caller),
            libc::SYS_sendmsg => self.send_message(caller),
            libc::SYS_sendmmsg => self.send_messages(caller),
            libc::SYS_kill => self.kill(caller),
            libc::SYS_pidfd_send_signal => self.signal_by_descriptor(caller),
            libc::SYS_tkill | libc::SYS_tgkill | libc::SYS_rt_sigqueueinfo | libc::SYS_rt_tgsigqueueinfo => {
                self.signal_thread(caller)
            }
            libc::SYS_prlimit64 => self.change_limit(caller),
            _ => self.change_attribute(caller),
        }
    }
}

/// Blocks until something happens, and returns the events of each source.
fn wait_for(sources: &[Arc<OwnedFd>]) -> io::Result<Vec<PollFlags>> {
    let mut polled: Vec<_> = sources
        .iter()
        .map(|source| PollFd::new(source, PollFlags::IN))
        .collect();
    rustix::io::retry_on_intr(|| rustix::event::poll(&mut polled, None))?;
    Ok(polled.iter().map(PollFd::revents).collect())
}

/// `None` once the other end has been closed.
fn receive_listener(channel: &OwnedFd) -> Option<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let mut byte = [0];
    let mut data = [IoSliceMut::new(&mut byte)];
    rustix::net::recvmsg(channel, &mut data, &mut control, RecvFlags::CMSG_CLOEXEC).ok()?;
    match control.drain().next()? {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    }
}

/// Has a caller and the supervisor take turns on one processor, so that neither waits to be scheduled.
///
/// Until its call has been received, a signal can interrupt the caller, so that moment should be short.
fn switch_directly(listener: &OwnedFd) {
    const SYNC_WAKE_UP: u64 = 1;
    // SAFETY: the request takes no pointer. Before Linux 6.6 it fails, and calls only take longer.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
}

/// Has the scheduler run this thread soon after it wakes, even on a busy processor. It gets no more time for that.
fn ask_for_short_turns() {
    const SHORTEST_TURN_NANOSECONDS: u64 = 100_000;
    // SAFETY: the structure is plain data, and the calls use no more of it than its size.
    // Before Linux 6.12 the length of a turn is ignored.
    unsafe {
        let mut settings: libc::sched_attr = std::mem::zeroed();
        if libc::syscall(libc::SYS_sched_getattr, 0, &raw mut settings, size_of_val(&settings), 0) == 0 {
            settings.sched_runtime = SHORTEST_TURN_NANOSECONDS;
            libc::syscall(libc::SYS_sched_setattr, 0, &settings, 0);
        }
    }
}

fn processes() -> Vec<Pid> {
    let mut processes = Vec::new();
    for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        if let Ok(number) = entry.file_name().to_string_lossy().parse() {
            processes.extend(Pid::from_raw(number));
        }
    }
    processes
}

/// Each command has a session of its own.
fn session_of(process: Pid) -> libc::c_int {
    // SAFETY: the call takes no pointer. rustix's form cannot express the session 0 of the kernel's own threads.
    unsafe { libc::getsid(process.as_raw_pid()) }
}

/// The result of a call into libc, which gives -1 and sets errno when it fails.
fn checked(result: i64) -> Result<i64, Errno> {
    if result < 0 {
        return Err(errno_of(&io::Error::last_os_error()));
    }
    Ok(result)
}

fn errno_of(error: &io::Error) -> Errno {
    Errno::from_io_error(error).unwrap_or(Errno::IO)
}
