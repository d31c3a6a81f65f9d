//! The forker: a small process that forks keepers in rang's place.
//!
//! A fork takes time that grows with the memory of the process, tens of milliseconds for a few long sessions, and no
//! thread of that process gets far meanwhile. The forker gives up its copy of rang's heap, and rang only sends it a
//! message. Like a keeper, it may not allocate, take a lock or panic. It ends when rang closes its socket, or dies.

use std::cell::RefCell;
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, IntoRawFd, OwnedFd, RawFd};
use std::ptr;
use std::time::Duration;

use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags, SocketFlags, SocketType,
};
use rustix::process::{Uid, WaitOptions};
use tokio::task::JoinHandle;

use super::children::take_over_signals;
use super::descriptors::{Descriptors, MAX_DESCRIPTORS};
use super::{close_others, report_start_error, system};

const CONTROL_BYTES: usize = rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS));
/// The forker ends after its keepers, and one of those may still be giving a job time to shut down.
const END_LIMIT: Duration = Duration::from_millis(100);

thread_local! {
    /// All the sessions of an engine run on one thread, so the forker ends with its engine.
    static FORKER: RefCell<Option<Forker>> = const { RefCell::new(None) };
}

struct Forker {
    socket: OwnedFd,
    /// A program that embeds the engine may give up its privileges later, and the forker would still have them.
    user: Uid,
    ended: JoinHandle<()>,
}

/// For the moment when a session gets a neighbour, which its commands must not delay. Later calls do nothing.
pub fn start() {
    if FORKER.with_borrow(Option::is_none) {
        // Without a forker, rang forks the keepers itself.
        FORKER.set(spawn().ok());
    }
}

/// A forker that outlived rang would stay as a zombie in a container whose first process waits for nobody.
pub async fn stop() {
    if let Some(forker) = FORKER.take() {
        drop(forker.socket);
        let _ = tokio::time::timeout(END_LIMIT, forker.ended).await;
    }
}

fn spawn() -> io::Result<Forker> {
    let (socket, forkers_socket) =
        rustix::net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)?;
    let raw_socket = forkers_socket.as_raw_fd();
    // SAFETY: the forker makes only system calls, and its socket is open.
    let mut process = unsafe { super::fork(move || run(raw_socket))? };
    Ok(Forker {
        socket,
        user: rustix::process::geteuid(),
        ended: tokio::spawn(async move { drop(process.wait().await) }),
    })
}

/// Returns whether a forker has taken the request. It reports a failure through the keeper's lifeline.
pub(super) fn request_keeper(descriptors: &[BorrowedFd]) -> bool {
    FORKER.with_borrow(|forker| {
        let Some(forker) = forker else {
            return false;
        };
        if forker.user != rustix::process::geteuid() {
            return false;
        }
        let mut space = [MaybeUninit::uninit(); CONTROL_BYTES];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(descriptors));
        let flags = SendFlags::DONTWAIT | SendFlags::NOSIGNAL;
        rustix::net::sendmsg(&forker.socket, &[IoSlice::new(&[1])], &mut control, flags).is_ok()
    })
}

/// Makes the calling process the forker. It returns only if that fails.
///
/// # Safety
///
/// It must be called in a child that has just been forked.
unsafe fn run(socket: RawFd) -> io::Result<()> {
    super::detach()?;
    let usual_mask = take_over_signals();
    // SAFETY: this process never returns to the code that owns the other descriptors, and never closes its socket.
    let socket = unsafe {
        // The kernel then clears the ended keepers away.
        libc::signal(libc::SIGCHLD, libc::SIG_IGN);
        close_others(socket, &[socket]);
        BorrowedFd::borrow_raw(socket)
    };
    system::release_memory();
    while let Some(descriptors) = receive(socket) {
        // SAFETY: this process has one thread, and owns the descriptors.
        unsafe {
            if descriptors.has_sockets() {
                fork_keeper(descriptors, &usual_mask);
            }
            for descriptor in descriptors.all() {
                libc::close(*descriptor);
            }
        }
    }
    // With SIGCHLD ignored, this returns once no keeper is left.
    let _ = rustix::process::wait(WaitOptions::empty());
    // SAFETY: it runs none of the exit handlers that were inherited from rang.
    unsafe { libc::_exit(0) }
}

/// `None` once rang has closed the socket.
fn receive(socket: BorrowedFd) -> Option<Descriptors> {
    let mut space = [MaybeUninit::uninit(); CONTROL_BYTES];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let mut byte = [0];
    let mut buffers = [IoSliceMut::new(&mut byte)];
    let received = rustix::net::recvmsg(socket, &mut buffers, &mut control, RecvFlags::CMSG_CLOEXEC).ok()?;
    if received.bytes == 0 {
        return None;
    }
    let mut descriptors = Descriptors::default();
    if let Some(RecvAncillaryMessage::ScmRights(sent)) = control.drain().next() {
        for descriptor in sent.take(MAX_DESCRIPTORS) {
            descriptors.push(descriptor.into_raw_fd());
        }
    }
    Some(descriptors)
}

/// # Safety
///
/// The calling process must have one thread.
unsafe fn fork_keeper(descriptors: Descriptors, usual_mask: &libc::sigset_t) {
    // SAFETY: the child goes on with system calls alone, and never returns.
    unsafe {
        let lifeline = BorrowedFd::borrow_raw(descriptors.lifeline());
        // The C library's `fork` would walk through the heap, which is gone.
        let forked = libc::syscall(libc::SYS_clone, libc::SIGCHLD as usize, 0usize, 0usize, 0usize, 0usize);
        if forked < 0 {
            report_start_error(&io::Error::last_os_error(), lifeline);
        }
        if forked == 0 {
            libc::sigprocmask(libc::SIG_SETMASK, usual_mask, ptr::null_mut());
            if let Err(error) = super::run(descriptors, None) {
                report_start_error(&error, lifeline);
            }
            libc::_exit(1);
        }
    }
}
