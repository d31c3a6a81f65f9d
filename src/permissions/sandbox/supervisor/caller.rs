//! A thread that waits in a system call: its arguments, its memory and its files, and the answer to it.

use std::ffi::{CString, OsStr};
use std::fs;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use libc::{c_int, c_long};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags};

use super::{checked, errno_of};

/// Pages are a multiple of this, so a read that stays within such a block cannot run into unmapped memory.
const BLOCK_BYTES: u64 = 4096;

#[derive(Clone)]
pub(super) struct Caller {
    pub number: c_long,
    pub arguments: [u64; 6],
    pub thread: Pid,
    id: u64,
    listener: Arc<OwnedFd>,
}

impl Caller {
    pub fn receive(listener: &Arc<OwnedFd>) -> Option<Self> {
        // SAFETY: the structure is plain data, and the request fills in just that structure.
        let notification = unsafe {
            let mut notification: libc::seccomp_notif = std::mem::zeroed();
            let result = libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notification);
            checked(result.into()).ok()?;
            notification
        };
        Some(Self {
            number: notification.data.nr.into(),
            arguments: notification.data.args,
            thread: Pid::from_raw(notification.pid as i32)?,
            id: notification.id,
            listener: listener.clone(),
        })
    }

    pub fn proceed(&self) {
        self.respond(0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32);
    }

    pub fn finish(&self, result: Result<i64, Errno>) {
        match result {
            Ok(value) => self.respond(value, 0, 0),
            Err(errno) => self.respond(0, -errno.raw_os_error(), 0),
        }
    }

    /// This fails only if the caller has been killed.
    fn respond(&self, value: i64, error: i32, flags: u32) {
        let response = libc::seccomp_notif_resp {
            id: self.id,
            val: value,
            error,
            flags,
        };
        // SAFETY: the request reads just this structure.
        unsafe { libc::ioctl(self.listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &response) };
    }

    /// Fails if the caller has gone, in which case its id may be another process's by now.
    pub fn check_still_waiting(&self) -> Result<(), Errno> {
        // SAFETY: the request reads just the id.
        let result = unsafe { libc::ioctl(self.listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &self.id) };
        checked(result.into()).map(drop)
    }

    pub fn int(&self, index: usize) -> c_int {
        self.arguments[index] as c_int
    }

    pub fn read(&self, address: u64, length: usize) -> Result<Vec<u8>, Errno> {
        let mut bytes = vec![0u8; length];
        let local = span(bytes.as_mut_ptr() as u64, length);
        // SAFETY: `local` is the whole of `bytes`, and the kernel checks the other span.
        let count =
            unsafe { libc::process_vm_readv(self.thread.as_raw_pid(), &local, 1, &span(address, length), 1, 0) };
        if checked(count as i64)? != length as i64 {
            return Err(Errno::FAULT);
        }
        Ok(bytes)
    }

    /// # Safety
    ///
    /// Any bytes must make a valid `T`.
    pub unsafe fn read_value<T>(&self, address: u64) -> Result<T, Errno> {
        let bytes = self.read(address, size_of::<T>())?;
        // SAFETY: there are enough bytes, and the caller vouches for the rest.
        Ok(unsafe { bytes.as_ptr().cast::<T>().read_unaligned() })
    }

    pub fn read_string(&self, mut address: u64) -> Result<CString, Errno> {
        let mut text = Vec::new();
        while text.len() < libc::PATH_MAX as usize {
            let length = BLOCK_BYTES - address % BLOCK_BYTES;
            text.extend(self.read(address, length as usize)?);
            if let Ok(string) = std::ffi::CStr::from_bytes_until_nul(&text) {
                return Ok(string.to_owned());
            }
            address += length;
        }
        Err(Errno::NAMETOOLONG)
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Errno> {
        self.check_still_waiting()?;
        let local = span(bytes.as_ptr() as u64, bytes.len());
        let remote = span(address, bytes.len());
        // SAFETY: `local` is the whole of `bytes`, and the kernel checks the other span.
        let count = unsafe { libc::process_vm_writev(self.thread.as_raw_pid(), &local, 1, &remote, 1, 0) };
        checked(count as i64).map(drop)
    }

    /// A descriptor of rang's for the same open socket.
    pub fn borrow_socket(&self, descriptor: c_int) -> Result<OwnedFd, Errno> {
        let process = rustix::process::pidfd_open(self.process()?, PidfdFlags::empty())?;
        self.check_still_waiting()?;
        rustix::process::pidfd_getfd(process, descriptor, PidfdGetfdFlags::empty())
    }

    fn process(&self) -> Result<Pid, Errno> {
        self.pid_in("status", "Tgid:")
    }

    /// The process id that follows `label` in one of the caller's files under `/proc`.
    pub fn pid_in(&self, file: &str, label: &str) -> Result<Pid, Errno> {
        let text = fs::read(self.proc_path(file)).map_err(|error| errno_of(&error))?;
        for line in String::from_utf8_lossy(&text).lines() {
            if let Some(number) = line.strip_prefix(label)
                && let Ok(number @ 1..) = number.trim().parse()
            {
                return Pid::from_raw(number).ok_or(Errno::SRCH);
            }
        }
        Err(Errno::SRCH)
    }

    /// Whether ids of this kind, such as `pid` or `user`, mean the same to the caller as to rang.
    pub fn shares_namespace(&self, kind: &str) -> bool {
        let own = fs::read_link(format!("/proc/self/ns/{kind}"));
        own.ok() == fs::read_link(self.proc_path(&format!("ns/{kind}"))).ok()
    }

    /// Finds a file as the caller would from the descriptor `start`. An empty path names that descriptor itself.
    pub fn locate(&self, start: c_int, path: &[u8], follows_link: bool) -> Result<Located, Errno> {
        let path = Path::new(OsStr::from_bytes(path));
        let mut flags = OFlags::PATH | OFlags::CLOEXEC;
        let start = match start {
            libc::AT_FDCWD => self.proc_path("cwd"),
            descriptor => self.proc_path(&format!("fd/{descriptor}")),
        };
        let file = if path.as_os_str().is_empty() {
            rustix::fs::open(start, flags, Mode::empty()).map_err(|_| Errno::BADF)?
        } else {
            flags.set(OFlags::NOFOLLOW, !follows_link);
            rustix::fs::open(self.as_seen_by_rang(&start, path), flags, Mode::empty())?
        };
        self.check_still_waiting()?;
        let real_path = fs::read_link(path_of(&file)).map_err(|error| errno_of(&error))?;
        Ok(Located { file, real_path })
    }

    fn as_seen_by_rang(&self, start: &Path, path: &Path) -> PathBuf {
        for (own_name, name) in [("/proc/self", "."), ("/proc/thread-self", "."), ("/dev/fd", "fd")] {
            if let Ok(rest) = path.strip_prefix(own_name) {
                return self.proc_path(name).join(rest);
            }
        }
        if path.is_relative() {
            return start.join(path);
        }
        let mut full = self.proc_path("root").into_os_string();
        full.push(path);
        full.into()
    }

    fn proc_path(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.thread.as_raw_pid()).into()
    }
}

/// A file that is held, so that no link can be swapped in between a check and a change.
pub(super) struct Located {
    pub file: OwnedFd,
    /// Not absolute for what has no place on disk, such as a pipe.
    pub real_path: PathBuf,
}

/// A path that leads to exactly this file.
pub(super) fn path_of(file: &OwnedFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

fn span(address: u64, length: usize) -> libc::iovec {
    libc::iovec {
        iov_base: address as *mut libc::c_void,
        iov_len: length,
    }
}
