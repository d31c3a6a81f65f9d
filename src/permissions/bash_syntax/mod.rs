//! Reads a bash command line, without running it, to find the commands that it would run and the files that it
//! would write. Knows nothing of rules.

mod exit_status;
mod ignored_failures;
mod instrument;
mod read_only;
mod reader;
mod script;
mod statements;
#[cfg(test)]
mod tests;
mod words;
mod wrappers;

pub use ignored_failures::Expectation;
pub use instrument::{Instrumented, Watch, WatchedCommand, instrument, instrument_check, is_posix_shell, quoted};
pub use script::{Script, SimpleCommand};
