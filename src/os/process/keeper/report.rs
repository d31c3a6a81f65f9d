//! What rang is told about a program that it has asked a keeper for.

use std::os::fd::BorrowedFd;

#[derive(Clone, Copy)]
pub enum Report {
    /// With the number of the error. `Ended` follows, for the process that was to become the program.
    NotStarted(i32),
    Ended {
        /// As `wait` gives it.
        status: i32,
        has_left_processes: bool,
    },
}

const ENDED_ALONE: u8 = 0;
const ENDED_LEAVING_PROCESSES: u8 = 1;
const NOT_STARTED: u8 = 2;

impl Report {
    pub const BYTES: usize = 5;

    pub(super) fn send(self, socket: BorrowedFd) {
        let (kind, number) = match self {
            Self::NotStarted(errno) => (NOT_STARTED, errno),
            Self::Ended {
                status,
                has_left_processes: true,
            } => (ENDED_LEAVING_PROCESSES, status),
            Self::Ended { status, .. } => (ENDED_ALONE, status),
        };
        let mut bytes = [kind; Self::BYTES];
        bytes[1..].copy_from_slice(&number.to_ne_bytes());
        // This fails only if nobody listens any more.
        let _ = rustix::io::write(socket, &bytes);
    }

    pub fn from_bytes([kind, number @ ..]: [u8; Self::BYTES]) -> Self {
        let number = i32::from_ne_bytes(number);
        if kind == NOT_STARTED {
            return Self::NotStarted(number);
        }
        Self::Ended {
            status: number,
            has_left_processes: kind == ENDED_LEAVING_PROCESSES,
        }
    }
}
