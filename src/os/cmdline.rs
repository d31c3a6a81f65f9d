//! Hides a secret in this process's command line, which any other process can read, in the sandbox too.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;

/// The index of `arg_start` among the fields of `/proc/self/stat` that follow the program's name.
const ARG_START_FIELD: usize = 45;

/// Overwrites each occurrence of `secret` with asterisks. Fails on a system without `/proc`.
pub fn hide_argument(secret: &str) -> io::Result<()> {
    let command_line = fs::read("/proc/self/cmdline")?;
    let stat = fs::read_to_string("/proc/self/stat")?;
    let address = command_line_address(&stat).ok_or(io::ErrorKind::InvalidData)?;
    let memory = File::options().write(true).open("/proc/self/mem")?;
    let mask = b"*".repeat(secret.len());
    for offset in memchr::memmem::find_iter(&command_line, secret) {
        memory.write_all_at(&mask, address + offset as u64)?;
    }
    Ok(())
}

/// Where the command line is in the process's memory.
fn command_line_address(stat: &str) -> Option<u64> {
    // The program's name is in parentheses, and may itself hold spaces and parentheses.
    let (_, after_name) = stat.rsplit_once(')')?;
    let field = after_name.split_whitespace().nth(ARG_START_FIELD)?;
    field.parse().ok()
}
