//! An open session, shared by everything that appends to it. An entry is written before any event tells of it.

use std::cell::{Ref, RefCell, RefMut};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::{EntryRef, Session};
use crate::host::Emitter;
use crate::os::off_thread;
use crate::protocol::{Event, Failure, Message, json};

pub struct Recorder {
    session: RefCell<Session>,
    events: Rc<Emitter>,
}

impl Recorder {
    pub fn new(session: Session, events: Rc<Emitter>) -> Self {
        let session = RefCell::new(session);
        Self { session, events }
    }

    /// The borrow must end before the next await.
    pub fn session(&self) -> Ref<'_, Session> {
        self.session.borrow()
    }

    pub fn session_mut(&self) -> RefMut<'_, Session> {
        self.session.borrow_mut()
    }

    /// Writes what was appended. A failure is a warning here, and fails the run at its next request.
    pub fn save(&self) {
        if let Err(failure) = self.session_mut().flush() {
            self.events.host.warn(&failure.message);
        }
    }

    /// Writes what was appended, and waits until it would survive a power cut.
    pub async fn sync(&self) -> Result<(), Failure> {
        self.session_mut().flush()?;
        let Some(job) = self.session().sync_job() else {
            return Ok(());
        };
        let synced = off_thread(|| job.run()).await;
        synced.map_err(|error| Failure::io(self.session().path().unwrap_or(Path::new("")), error))
    }

    /// Appends a message and writes it, without an event.
    pub fn record(&self, message: Message) -> Arc<Message> {
        let message = Arc::new(message);
        self.session_mut().append_message(message.clone());
        self.save();
        message
    }

    /// Sends the events of a recorded message that was not streamed.
    pub fn announce(&self, message: &Arc<Message>) {
        self.events.emit(Event::MessageStart {
            message: message.clone(),
        });
        self.events.emit(Event::MessageEnd {
            message: message.clone(),
        });
    }

    /// Saves an entry that no other event reports, and reports it as it is stored.
    pub fn announce_entry(&self, entry: EntryRef) {
        self.save();
        let Some(line) = self.session().raw(entry) else {
            return;
        };
        if let Ok(entry) = json::parse(line.get().as_bytes()) {
            self.events.emit(Event::EntryAppended { entry });
        }
    }
}
