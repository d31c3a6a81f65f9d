//! The keeper's means on Linux, where it can be a subreaper.

use std::ffi::{CStr, c_int, c_void};
use std::io;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::os::fd::RawFd;

use rustix::fs::{Mode, OFlags, RawDir};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, getpid, getppid, waitid};

const CHILD_STACK_BYTES: usize = 512 << 10;
/// Smaller mappings may hold the variables of the C library.
const MIN_RELEASED_BYTES: usize = 1 << 20;
/// So many of the latest groups are remembered, so that a group with several orphans gets one signal.
const REMEMBERED_GROUPS: usize = 64;

pub fn adopt_orphans() -> io::Result<()> {
    Ok(rustix::process::set_child_subreaper(Some(getpid()))?)
}

/// Starts children that borrow the keeper's memory, as `posix_spawn` does, which costs far less than a fork.
#[derive(Clone, Copy)]
pub struct Spawner {
    stack: *mut c_void,
}

impl Spawner {
    pub fn new() -> io::Result<Self> {
        let stack = super::map_memory(CHILD_STACK_BYTES)?;
        Ok(Self { stack })
    }

    /// The child ends if `work` returns. The keeper is suspended until the child has called exec or has ended.
    ///
    /// # Safety
    ///
    /// The calling process must have one thread.
    pub unsafe fn start_child(self, mut work: &mut dyn FnMut()) -> io::Result<Pid> {
        extern "C" fn child_main(work: *mut c_void) -> c_int {
            // SAFETY: the keeper, which owns it, is suspended.
            let work = unsafe { &mut *work.cast::<&mut dyn FnMut()>() };
            work();
            1
        }

        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        // SAFETY: the stack grows down from the end of its mapping, and `work` outlives the child's use of it.
        let child = unsafe {
            let top = self.stack.add(CHILD_STACK_BYTES);
            libc::clone(child_main, top, flags, (&raw mut work).cast())
        };
        Pid::from_raw(child.max(0)).ok_or_else(io::Error::last_os_error)
    }
}

/// They are the keeper's children, or become so when their parents end.
pub struct Descendants<'a>(PhantomData<&'a CStr>);

impl<'a> Descendants<'a> {
    pub const ARE_ADOPTED: bool = true;

    pub fn new(_program: Pid, _mark: Option<&'a CStr>) -> Self {
        Self(PhantomData)
    }

    pub fn has_unadopted_orphans(&mut self) -> bool {
        false
    }

    pub fn for_each_group(&self, visit: impl FnMut(Pid)) {
        for_each_group_of_children(visit);
    }
}

/// Has the calling process killed if somebody kills its keeper.
pub fn die_with(keeper: Pid) -> io::Result<()> {
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    if getppid() != Some(keeper) {
        return Err(io::ErrorKind::BrokenPipe.into());
    }
    Ok(())
}

/// With another name than rang's, the keeper outlives `killall -9 rang` and can clean up after it.
pub fn set_name() {
    let _ = rustix::thread::set_name(c"job-keeper");
}

/// # Safety
///
/// Nothing may use the descriptors afterwards.
pub unsafe fn close(descriptors: Range<RawFd>) {
    if descriptors.is_empty() {
        return;
    }
    // SAFETY: the caller has given them up.
    unsafe {
        // Linux has this call since 5.9.
        if libc::syscall(libc::SYS_close_range, descriptors.start, descriptors.end - 1, 0) != 0 {
            super::close_one_by_one(descriptors);
        }
    }
}

/// Visits the process group of each child. The program leads a session of its own, so no stranger is in any of them.
fn for_each_group_of_children(mut visit: impl FnMut(Pid)) {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY;
    let Ok(folder) = rustix::fs::open(c"/proc", flags, Mode::empty()) else {
        return;
    };
    let mut buffer = [MaybeUninit::uninit(); 8 << 10];
    let mut entries = RawDir::new(folder, &mut buffer);
    let mut visited = [None; REMEMBERED_GROUPS];
    while let Some(Ok(entry)) = entries.next() {
        if let Ok(name) = entry.file_name().to_str()
            && let Ok(number) = name.parse()
            && let Some(process) = Pid::from_raw(number)
            && is_child(process)
            && let Ok(group) = rustix::process::getpgid(Some(process))
            && !visited.contains(&Some(group))
        {
            visited.rotate_right(1);
            visited[0] = Some(group);
            visit(group);
        }
    }
}

/// The kernel lets a process wait only for its own children.
fn is_child(process: Pid) -> bool {
    let only_look = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    waitid(WaitId::Pid(process), only_look).is_ok()
}

/// Gives up the keeper's copy of rang's heap, which would come to cost as much as that heap as rang goes on writing.
pub fn release_memory() {
    let Ok(maps) = rustix::fs::open(c"/proc/self/maps", OFlags::RDONLY, Mode::empty()) else {
        return;
    };
    let mut buffer = [0; 4 << 10];
    let stack = buffer.as_ptr() as usize;
    // SAFETY: it only returns an address.
    let thread_variables = unsafe { libc::__errno_location() } as usize;
    let mut filled = 0;
    while let Ok(count @ 1..) = rustix::io::read(&maps, &mut buffer[filled..]) {
        filled += count;
        let whole_lines = buffer[..filled].iter().rposition(|byte| *byte == b'\n');
        let Some(end) = whole_lines else { return };
        for line in buffer[..end].split(|byte| *byte == b'\n') {
            if let Some(range) = heap_range(line)
                && !range.contains(&stack)
                && !range.contains(&thread_variables)
            {
                // SAFETY: between two programs, the keeper needs nothing from the heap.
                unsafe { libc::madvise(range.start as *mut _, range.len(), libc::MADV_DONTNEED) };
            }
        }
        buffer.copy_within(end + 1..filled, 0);
        filled -= end + 1;
    }
}

/// The addresses in a line of `/proc/self/maps`, if they are a large piece of private memory with no file behind it.
fn heap_range(line: &[u8]) -> Option<Range<usize>> {
    let mut fields = str::from_utf8(line).ok()?.split_ascii_whitespace();
    let (start, end) = fields.next()?.split_once('-')?;
    let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
    let access = fields.next()?;
    let name = fields.nth(3);
    let is_heap = access == "rw-p" && matches!(name, None | Some("[heap]"));
    (is_heap && range.len() >= MIN_RELEASED_BYTES).then_some(range)
}
