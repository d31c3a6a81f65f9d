//! The records on their way to an extension's stdin. No session ever waits for an extension to read them.

use std::cell::Cell;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe::Sender;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::host::Sink;
use crate::protocol::{Record, json};

/// An extension that leaves this much unread is taken to hang.
const MAX_UNREAD_BYTES: usize = 128 << 20;

pub(super) type Lines = mpsc::UnboundedReceiver<Vec<u8>>;

pub(super) struct Pipe {
    lines: mpsc::UnboundedSender<Vec<u8>>,
    unread_bytes: Cell<usize>,
    /// Cancelled once the extension has stopped reading.
    pub overflowed: CancellationToken,
}

impl Pipe {
    /// The lines are for [`write_to`](Self::write_to).
    pub fn new() -> (Self, Lines) {
        let (lines, receiver) = mpsc::unbounded_channel();
        let pipe = Self {
            lines,
            unread_bytes: Cell::default(),
            overflowed: CancellationToken::new(),
        };
        (pipe, receiver)
    }

    /// What was sent before `stop` still goes out, and then the extension's input ends.
    pub async fn write_to(&self, mut stdin: Sender, mut lines: Lines, stop: &CancellationToken) {
        loop {
            let line = tokio::select! {
                biased;
                Some(line) = lines.recv() => line,
                () = stop.cancelled() => return,
            };
            self.unread_bytes.update(|unread| unread - line.len());
            if stdin.write_all(&line).await.is_err() {
                return;
            }
        }
    }
}

impl Sink for Pipe {
    fn send(&self, record: Record) {
        let mut line = Vec::new();
        json::write(&mut line, &record);
        line.push(b'\n');
        self.unread_bytes.update(|unread| unread + line.len());
        if self.unread_bytes.get() > MAX_UNREAD_BYTES || self.lines.send(line).is_err() {
            self.overflowed.cancel();
        }
    }

    fn is_full(&self) -> bool {
        false
    }

    fn drained(&self) -> LocalBoxFuture<'_, ()> {
        async {}.boxed_local()
    }
}
