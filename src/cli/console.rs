//! Output that is meant for a person. Records go through the server's writer instead.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use crate::protocol::{Failure, text};
use crate::server::stdio;

/// Writes a line to stderr, without the control characters that a terminal would obey.
pub(super) fn print_stderr(line: &str) {
    // With stderr closed there is nowhere to report that.
    let _ = writeln!(io::stderr(), "{}", text::printable(line));
}

/// Writes a command's result to stdout.
pub(super) fn print(text: &str) -> Result<(), Failure> {
    match stdio::stdout().write_all(text.as_bytes()) {
        Ok(()) => Ok(()),
        // A reader such as `head` leaves once it has seen enough.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        Err(error) => Err(Failure::io(Path::new("stdout"), error)),
    }
}
