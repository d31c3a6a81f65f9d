//! The one writer of records. Those that wait while a write is under way go out together; none waits otherwise.

use std::cell::{Cell, RefCell};
use std::io::{self, Write};
use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;

use crate::host::Sink;
use crate::protocol::{Event, Record, json};

/// Past this much unwritten output, producers wait.
const HIGH_WATER_BYTES: usize = 256 << 10;

/// Which events go out. Responses always do.
#[derive(Default)]
pub struct EventFilter {
    /// All of them, if this is empty.
    pub only: Vec<String>,
    pub no_deltas: bool,
}

pub struct Writer {
    filter: EventFilter,
    waiting: RefCell<Vec<u8>>,
    /// How many records were taken, and how many have been written or given up.
    taken: Cell<u64>,
    written: watch::Sender<u64>,
    has_news: Notify,
    has_failed: Cell<bool>,
}

impl Writer {
    /// Writes to `out` from a task of its own. If that fails, `on_close` is cancelled and records are dropped.
    pub fn spawn(out: impl Write + Send + 'static, filter: EventFilter, on_close: CancellationToken) -> Rc<Self> {
        let (waiting, taken, written, has_news, has_failed) = Default::default();
        let writer = Rc::new(Self {
            filter,
            waiting,
            taken,
            written,
            has_news,
            has_failed,
        });
        tokio::task::spawn_local(writer.clone().pump(out, on_close));
        writer
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed.get()
    }

    /// Queues bytes that are not a record.
    pub fn write(&self, add: impl FnOnce(&mut Vec<u8>)) {
        let mut waiting = self.waiting.borrow_mut();
        if waiting.is_empty() {
            self.has_news.notify_one();
        }
        add(&mut waiting);
        self.taken.update(|taken| taken + 1);
    }

    async fn pump(self: Rc<Self>, out: impl Write + Send + 'static, on_close: CancellationToken) {
        let (mut out, mut spare) = (Some(out), Vec::new());
        loop {
            self.has_news.notified().await;
            let (batch, taken) = (self.waiting.replace(spare), self.taken.get());
            let write = move || {
                let result = out.map(|mut out| out.write_all(&batch).and_then(|()| out.flush()).map(|()| out));
                (result.transpose(), batch)
            };
            let Ok((result, batch)) = tokio::task::spawn_blocking(write).await else {
                return;
            };
            out = result.unwrap_or_else(|error| {
                if error.kind() != io::ErrorKind::BrokenPipe {
                    tracing::error!("stdout: {error}");
                }
                self.has_failed.set(true);
                on_close.cancel();
                None
            });
            spare = batch;
            spare.clear();
            spare.shrink_to(2 * HIGH_WATER_BYTES);
            self.written.send_replace(taken);
        }
    }
}

impl EventFilter {
    fn passes(&self, event: &Event) -> bool {
        let is_delta = matches!(
            event,
            Event::MessageUpdate { .. } | Event::ToolExecutionUpdate { .. } | Event::BashExecutionUpdate { .. }
        );
        !(self.no_deltas && is_delta) && (self.only.is_empty() || self.only.iter().any(|name| name == event.name()))
    }
}

impl Sink for Writer {
    fn send(&self, record: Record) {
        if !matches!(&record, Record::Event { event, .. } if !self.filter.passes(event)) {
            self.write(|out| {
                json::write(out, &record);
                out.push(b'\n');
            });
        }
    }

    fn is_full(&self) -> bool {
        self.waiting.borrow().len() > HIGH_WATER_BYTES
    }

    fn drained(&self) -> LocalBoxFuture<'_, ()> {
        let (taken, mut written) = (self.taken.get(), self.written.subscribe());
        async move { drop(written.wait_for(|written| *written >= taken).await) }.boxed_local()
    }
}
