//! Any process can read another's command line, in the sandbox too.

use std::fs;
use std::os::unix::fs::FileExt;

/// Where `arg_start` is among the fields of `/proc/self/stat` that follow the program's name.
const ARG_START: usize = 45;

/// Overwrites a secret in this process's command line. `None` where there is no `/proc` to do it through.
pub fn hide_argument(secret: &str) -> Option<()> {
    let (line, status) = (
        fs::read("/proc/self/cmdline").ok()?,
        fs::read_to_string("/proc/self/stat").ok()?,
    );
    let start: u64 = status
        .rsplit_once(')')?
        .1
        .split_whitespace()
        .nth(ARG_START)?
        .parse()
        .ok()?;
    let memory = fs::File::options().write(true).open("/proc/self/mem").ok()?;
    memchr::memmem::find_iter(&line, secret)
        .try_for_each(|at| memory.write_all_at(&b"*".repeat(secret.len()), start + at as u64).ok())
}
