//! Everything that wakes the client. The threads that read the terminal, the server and signals share one channel.

use crossterm::event::Event;
use rang_protocol::Record;

pub enum Input {
    Terminal(Event),
    Record(Box<Record>),
    /// A line of the server's stderr, or the reason why a line of its stdout cannot be read.
    Diagnostic(String),
    ServerExited,
    Signal(i32),
}
