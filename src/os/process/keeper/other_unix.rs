//! The keeper's means where no process can adopt orphans. It reaches those that stay in the program's process group.

use std::io;
use std::os::fd::RawFd;

use rustix::process::{Pid, test_kill_process_group};

use super::Exec;

pub fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

/// If `exec` fails, it is the child that returns the error, which then reaches rang as that of any failed start.
///
/// # Safety
///
/// The calling process must have one thread.
pub unsafe fn start_child(exec: Exec) -> io::Result<Pid> {
    // SAFETY: both sides go on with system calls alone.
    let forked = unsafe { libc::fork() };
    if forked < 0 {
        return Err(io::Error::last_os_error());
    }
    match Pid::from_raw(forked) {
        Some(child) => Ok(child),
        None => match exec()? {},
    }
}

pub fn has_unadopted_orphans(program: Pid) -> bool {
    test_kill_process_group(program).is_ok()
}

pub fn die_with(_keeper: Pid) -> io::Result<()> {
    Ok(())
}

pub fn set_name() {}

/// # Safety
///
/// Nothing may use the descriptors from `first` on afterwards.
pub unsafe fn close_from(first: RawFd) {
    // SAFETY: the caller has given them up.
    unsafe { super::close_one_by_one(first) };
}

pub fn for_each_group(program: Pid, mut visit: impl FnMut(Pid)) {
    visit(program);
}

pub fn release_memory() {}
