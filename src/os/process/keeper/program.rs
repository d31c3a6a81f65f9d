//! A program's arguments and variables in the form that exec takes, made while it is still safe to allocate.

use std::ffi::{CString, c_char};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

unsafe extern "C" {
    static mut environ: *const *const c_char;
}

pub struct Program {
    arguments: StringList,
    variables: StringList,
}

impl Program {
    /// It gets only the variables that were set on `command`.
    pub fn of(command: &Command) -> io::Result<Self> {
        let mut arguments = vec![CString::new(command.get_program().as_bytes())?];
        for argument in command.get_args() {
            arguments.push(CString::new(argument.as_bytes())?);
        }
        let mut variables = Vec::new();
        for (name, value) in command.get_envs() {
            if let Some(value) = value {
                variables.push(CString::new([name.as_bytes(), b"=", value.as_bytes()].concat())?);
            }
        }
        Ok(Self {
            arguments: StringList::new(arguments),
            variables: StringList::new(variables),
        })
    }

    /// Returns only if it fails. A name without a slash is looked for in the program's own `PATH`.
    ///
    /// # Safety
    ///
    /// It replaces the variables of the calling process, which must have no other thread.
    pub unsafe fn exec(&self) -> io::Error {
        // SAFETY: both lists end with a null pointer, and outlive the call.
        unsafe {
            environ = self.variables.pointers.as_ptr();
            libc::execvp(self.arguments.pointers[0], self.arguments.pointers.as_ptr());
        }
        io::Error::last_os_error()
    }
}

struct StringList {
    /// They point into `_strings`, and the last one is null.
    pointers: Vec<*const c_char>,
    _strings: Vec<CString>,
}

// SAFETY: the list owns what its pointers point to, and never changes it.
unsafe impl Send for StringList {}
// SAFETY: as for `Send`.
unsafe impl Sync for StringList {}

impl StringList {
    fn new(strings: Vec<CString>) -> Self {
        let mut pointers: Vec<_> = strings.iter().map(|string| string.as_ptr()).collect();
        pointers.push(std::ptr::null());
        Self {
            pointers,
            _strings: strings,
        }
    }
}
