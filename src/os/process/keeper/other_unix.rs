//! The keeper's means where no process can adopt orphans.

use std::io;

use rustix::process::Pid;

#[cfg(not(target_os = "macos"))]
pub use self::portable::{Descendants, close};
#[cfg(target_os = "macos")]
pub use super::macos::{Descendants, close};

pub fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

#[derive(Clone, Copy)]
pub struct Spawner;

impl Spawner {
    pub fn new() -> io::Result<Self> {
        Ok(Self)
    }

    /// The child ends if `work` returns.
    ///
    /// # Safety
    ///
    /// The calling process must have one thread.
    pub unsafe fn start_child(self, work: &mut dyn FnMut()) -> io::Result<Pid> {
        // SAFETY: both sides go on with system calls alone.
        let forked = unsafe { libc::fork() };
        if forked < 0 {
            return Err(io::Error::last_os_error());
        }
        if let Some(child) = Pid::from_raw(forked) {
            return Ok(child);
        }
        work();
        // SAFETY: it runs none of the exit handlers that were inherited from rang.
        unsafe { libc::_exit(1) }
    }
}

pub fn die_with(_keeper: Pid) -> io::Result<()> {
    Ok(())
}

pub fn set_name() {}

pub fn release_memory() {}

#[cfg(not(target_os = "macos"))]
mod portable {
    use std::ffi::CStr;
    use std::marker::PhantomData;
    use std::ops::Range;
    use std::os::fd::RawFd;

    use rustix::process::{Pid, test_kill_process_group};

    /// Those that stay in the program's process group.
    pub struct Descendants<'a> {
        group: Pid,
        mark: PhantomData<&'a CStr>,
    }

    impl<'a> Descendants<'a> {
        pub const ARE_ADOPTED: bool = false;

        pub fn new(program: Pid, _mark: Option<&'a CStr>) -> Self {
            Self {
                group: program,
                mark: PhantomData,
            }
        }

        pub fn has_unadopted_orphans(&mut self) -> bool {
            test_kill_process_group(self.group).is_ok()
        }

        pub fn for_each_group(&self, mut visit: impl FnMut(Pid)) {
            visit(self.group);
        }
    }

    /// # Safety
    ///
    /// Nothing may use the descriptors afterwards.
    pub unsafe fn close(descriptors: Range<RawFd>) {
        // SAFETY: the caller has given them up.
        unsafe { super::super::close_one_by_one(descriptors) };
    }
}
