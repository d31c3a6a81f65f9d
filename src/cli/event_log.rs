//! `--event-log`: every command and record, with the time, whatever stdout leaves out.

use std::cell::RefCell;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use serde::Serialize;

use crate::config::files;
use crate::host::Sink;
use crate::protocol::{Event, Failure, Record, Request, iso_time, json, now_ms};

const MAX_WAITING_BYTES: usize = 64 << 10;

pub(super) struct EventLog {
    path: PathBuf,
    /// `None` after a write has failed.
    file: RefCell<Option<File>>,
    waiting: RefCell<Vec<u8>>,
    next: Rc<dyn Sink>,
}

impl EventLog {
    pub fn open(path: &Path, next: Rc<dyn Sink>) -> Result<Self, Failure> {
        let file = File::options()
            .create(true)
            .append(true)
            .mode(files::PRIVATE)
            .open(path)
            .map_err(|error| Failure::io(path, error))?;
        Ok(Self {
            path: path.to_owned(),
            file: Some(file).into(),
            waiting: RefCell::default(),
            next,
        })
    }

    /// Only deltas wait for company. Whole lines go in one write, so that processes can share a log.
    fn append(&self, direction: &str, record: &impl Serialize, may_wait: bool) {
        let (mut waiting, mut file) = (self.waiting.borrow_mut(), self.file.borrow_mut());
        waiting.extend(
            format!(
                "{{\"timestamp\":\"{}\",\"direction\":\"{direction}\",\"record\":",
                iso_time(now_ms())
            )
            .bytes(),
        );
        json::write(&mut waiting, record);
        waiting.extend(b"}\n");
        if may_wait && waiting.len() < MAX_WAITING_BYTES {
            return;
        }
        if let Some(Err(error)) = file.as_mut().map(|file| file.write_all(&waiting)) {
            tracing::warn!("{}: {error}; the event log ends here", self.path.display());
            *file = None;
        }
        waiting.clear();
    }
}

impl Sink for EventLog {
    fn send(&self, record: Record) {
        self.append(
            "out",
            &record,
            matches!(
                record,
                Record::Event {
                    event: Event::MessageUpdate { .. },
                    ..
                }
            ),
        );
        self.next.send(record);
    }

    fn is_full(&self) -> bool {
        self.next.is_full()
    }

    fn drained(&self) -> LocalBoxFuture<'_, ()> {
        self.next.drained()
    }

    fn received(&self, request: &Request) {
        self.append("in", request, false);
    }
}
