//! The records on their way to an extension's stdin. No session ever waits for an extension to read them.

use std::cell::Cell;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe::Sender;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::host::Sink;
use crate::os::off_thread_if_large;
use crate::protocol::{Record, json};

/// An extension that leaves this much unread is taken to hang.
const MAX_UNREAD_BYTES: usize = 128 << 20;

pub(super) type Lines = mpsc::UnboundedReceiver<Line>;

/// A record that is still to be serialized.
pub(super) struct Line {
    record: Record,
    estimated_bytes: usize,
}

pub(super) struct Pipe {
    lines: mpsc::UnboundedSender<Line>,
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
            self.unread_bytes.update(|unread| unread - line.estimated_bytes);
            let bytes = off_thread_if_large(line.estimated_bytes, move || json::to_line(&line.record)).await;
            if stdin.write_all(&bytes).await.is_err() {
                return;
            }
        }
    }
}

impl Sink for Pipe {
    fn send(&self, record: Record) {
        let estimated_bytes = json::estimate_size(&record);
        self.unread_bytes.update(|unread| unread + estimated_bytes);
        let line = Line {
            record,
            estimated_bytes,
        };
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
