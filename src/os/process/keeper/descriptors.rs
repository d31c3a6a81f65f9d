//! The open files that a keeper starts with.

use std::os::fd::RawFd;

const SOCKETS: usize = 2;
pub(super) const MAX_DESCRIPTORS: usize = SOCKETS + 2;

/// The keeper's ends of its two sockets, and then those that its confinement needs. A keeper cannot allocate a list.
#[derive(Clone, Copy, Default)]
pub(super) struct Descriptors {
    numbers: [RawFd; MAX_DESCRIPTORS],
    count: usize,
}

impl Descriptors {
    pub fn push(&mut self, descriptor: RawFd) {
        self.numbers[self.count] = descriptor;
        self.count += 1;
    }

    pub fn all(&self) -> &[RawFd] {
        &self.numbers[..self.count]
    }

    /// A process that is out of descriptors receives fewer than were sent.
    #[cfg(target_os = "linux")]
    pub fn has_sockets(&self) -> bool {
        self.count >= SOCKETS
    }

    /// The keeper reads its orders from this, and its child reads which program to become.
    pub fn requests(&self) -> RawFd {
        self.numbers[0]
    }

    /// Reports go out here. A byte that comes in asks for another child, or has a program that still runs get
    /// SIGTERM before SIGKILL. The end means that all has to end.
    pub fn lifeline(&self) -> RawFd {
        self.numbers[1]
    }

    pub fn of_confinement(&self) -> &[RawFd] {
        &self.all()[SOCKETS..]
    }

    /// In the order of their numbers, so they are of use only as a list.
    pub fn sorted(mut self) -> Self {
        self.numbers[..self.count].sort_unstable();
        self
    }
}
