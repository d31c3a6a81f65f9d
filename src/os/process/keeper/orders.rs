//! What a keeper is told before its first program: how to confine its programs, and when the first one is needed.
//!
//! Every keeper is a fork of rang, directly or not, so it has rang's code at the same addresses. The orders are
//! therefore sent as they lie in memory, with the address of a function.

use std::io::{self, ErrorKind};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};

/// Room for a seccomp filter, and a little more.
const MAX_CAPTURED_BYTES: usize = 4352;

/// When the keeper's first program is needed.
#[derive(Clone, Copy, PartialEq)]
pub enum Needed {
    Now,
    Later,
}

#[derive(Clone, Copy)]
pub struct Orders {
    pub enter: Option<Enter>,
    pub needed: Needed,
}

/// Confines the calling process. It is a closure that can be copied to another process.
#[derive(Clone, Copy)]
pub struct Enter {
    call: unsafe fn(&Captured, &[RawFd]) -> io::Result<()>,
    captured: Captured,
}

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Captured([MaybeUninit<u8>; MAX_CAPTURED_BYTES]);

impl Enter {
    /// Being `Copy`, the closure owns nothing on rang's heap, which the keeper does not have.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    pub fn new<F: Fn(&[RawFd]) -> io::Result<()> + Copy + 'static>(closure: F) -> Self {
        const { assert!(size_of::<F>() <= size_of::<Captured>() && align_of::<F>() <= align_of::<Captured>()) };
        let mut captured = Captured([MaybeUninit::uninit(); MAX_CAPTURED_BYTES]);
        // SAFETY: the size and the alignment have been checked.
        unsafe { captured.0.as_mut_ptr().cast::<F>().write(closure) };
        Self {
            // SAFETY: it is only ever given these bytes, which hold an `F`.
            call: |captured, descriptors| unsafe { (*captured.0.as_ptr().cast::<F>())(descriptors) },
            captured,
        }
    }

    pub fn call(&self, descriptors: &[RawFd]) -> io::Result<()> {
        // SAFETY: `new` has made the two fields for each other.
        unsafe { (self.call)(&self.captured, descriptors) }
    }
}

impl Orders {
    /// For a new socket, which has room for them.
    pub fn send(&self, socket: BorrowedFd) -> io::Result<()> {
        // SAFETY: the kernel only copies the bytes, so their padding does no harm.
        let sent = unsafe { libc::write(socket.as_raw_fd(), (&raw const *self).cast(), size_of::<Self>()) };
        check_whole(sent)
    }

    /// # Safety
    ///
    /// The socket's next bytes must have been sent by [`Self::send`], in this process or one that it is a fork of.
    pub(super) unsafe fn receive(socket: BorrowedFd) -> io::Result<Self> {
        let mut orders = MaybeUninit::<Self>::uninit();
        // SAFETY: the kernel writes no more than the size.
        let received = unsafe { libc::read(socket.as_raw_fd(), orders.as_mut_ptr().cast(), size_of::<Self>()) };
        check_whole(received)?;
        // SAFETY: they are a whole copy of valid orders.
        Ok(unsafe { orders.assume_init() })
    }
}

fn check_whole(count: isize) -> io::Result<()> {
    match usize::try_from(count) {
        Ok(count) if count == size_of::<Orders>() => Ok(()),
        Ok(_) => Err(ErrorKind::UnexpectedEof.into()),
        Err(_) => Err(io::Error::last_os_error()),
    }
}
