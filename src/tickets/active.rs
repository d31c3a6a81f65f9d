//! A ticket whose journal this process has locked. Every change to a ticket goes through here, which keeps the
//! journal, the record in memory and the client in step.

use std::cell::{Ref, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::config::TicketConfig;
use super::event::{self, JournalEvent, JournalLine};
use super::git::TicketGit;
use super::journal::Journal;
use super::record::TicketRecord;
use super::views::{self, Activity};
use super::worker_pool::WorkerPool;
use crate::config::files;
use crate::host::{Host, Peer};
use crate::os::off_thread;
use crate::protocol::ticket::{LogLine, TicketCard};
use crate::protocol::{ErrorCode, Event, Failure, Record};

/// A git call may take as long as an attempt, and at least this long.
const MIN_GIT_TIMEOUT: Duration = Duration::from_secs(5);

/// What a ticket takes over from the command that activated it.
#[derive(Clone)]
pub(super) struct TicketContext {
    pub host: Rc<Host>,
    /// The sender of the command, who gets the ticket's events.
    pub peer: Rc<Peer>,
    /// The session that the command was sent to.
    pub session_id: Arc<str>,
    pub workers: Rc<WorkerPool>,
    /// Interrupts the ticket's work.
    pub cancel: CancellationToken,
}

pub(super) struct ActiveTicket {
    pub context: TicketContext,
    /// The record has `config` and `folder` too. They never change, so these copies spare callers a borrow.
    pub config: TicketConfig,
    pub folder: PathBuf,
    journal: Rc<Journal>,
    record: RefCell<TicketRecord>,
    /// Cancelled once the journal is unlocked. The token serves as a flag that can be awaited.
    released: CancellationToken,
}

impl ActiveTicket {
    /// Makes the folder and the empty journal of a new ticket.
    pub async fn create(context: TicketContext, record: TicketRecord) -> Result<Rc<Self>, Failure> {
        let folder = record.folder.clone();
        let created = off_thread(move || files::create_private_dir(&folder)).await;
        created.map_err(|error| Failure::io(&record.folder, error))?;
        let journal = Journal::open(&record.folder).await?;
        Ok(Self::new(context, journal, record))
    }

    /// Locks and loads a stored ticket. If its journal is damaged, the ticket is blocked at the last good line.
    pub async fn open(context: TicketContext, folder: &Path) -> Result<Rc<Self>, Failure> {
        let journal = Journal::open(folder).await?;
        let folder = folder.to_owned();
        let loading = journal.recover(move |contents| {
            let damage = contents.damage.clone();
            let record = TicketRecord::replay(&folder, contents)?;
            Ok((record, damage))
        });
        let (record, damage) = loading.await?;
        let ticket = Self::new(context, journal, record);
        if let Some(damage) = damage {
            ticket.append(event::block(&damage)).await?;
        }
        Ok(ticket)
    }

    fn new(context: TicketContext, journal: Journal, record: TicketRecord) -> Rc<Self> {
        Rc::new(Self {
            context,
            config: record.config.clone(),
            folder: record.folder.clone(),
            journal: Rc::new(journal),
            record: RefCell::new(record),
            released: CancellationToken::new(),
        })
    }

    /// The borrow must end before the next `await`, since events can be applied meanwhile.
    pub fn record(&self) -> Ref<'_, TicketRecord> {
        self.record.borrow()
    }

    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    pub fn card(&self) -> TicketCard {
        views::card(&self.record(), Activity::Active)
    }

    /// Runs git in the repository's shared git folder.
    pub fn git(&self) -> TicketGit {
        let git = TicketGit::new(&self.context.host.env, &self.config.repository, &self.context.cancel);
        git.with_timeout(self.git_timeout())
    }

    pub fn git_timeout(&self) -> Duration {
        Duration::from_secs(self.config.attempt_seconds).max(MIN_GIT_TIMEOUT)
    }

    pub fn is_interrupted(&self) -> bool {
        self.context.cancel.is_cancelled()
    }

    pub fn check_not_interrupted(&self) -> Result<(), Failure> {
        if self.is_interrupted() {
            return Err(ErrorCode::Aborted.because("The ticket's work was interrupted"));
        }
        Ok(())
    }

    /// Fails if the ticket has spent what it may.
    pub fn check_caps(&self) -> Result<(), Failure> {
        let record = self.record();
        record.caps.check(record.usage())
    }

    /// Writes the events, all or none, and then applies them. They survive a crash of rang.
    pub async fn append(&self, events: Vec<JournalEvent>) -> Result<(), Failure> {
        let line = JournalLine::now(events);
        self.journal.append(&line).await?;
        self.apply(line);
        Ok(())
    }

    /// Like [`append`](Self::append), but these and all earlier events survive a power cut too.
    pub async fn append_synced(&self, events: Vec<JournalEvent>) -> Result<(), Failure> {
        self.append(events).await?;
        self.journal.sync().await
    }

    /// Applies the events at once, and writes them soon. This is for events on which no later step relies.
    pub fn append_in_background(&self, events: Vec<JournalEvent>) {
        // If there is a backlog, a flush is on its way already.
        if !self.journal.has_backlog() {
            let journal = self.journal.clone();
            tokio::task::spawn_local(async move { journal.flush().await });
        }
        let line = JournalLine::now(events);
        self.journal.enqueue(&line);
        self.apply(line);
    }

    pub fn log(&self, text: String) {
        self.append_in_background(vec![JournalEvent::Logged(text)]);
    }

    /// A warning that the ticket has already is not repeated.
    pub fn warn(&self, warning: String) {
        if !self.record().warnings.contains(&warning) {
            self.append_in_background(event::warning(warning));
        }
    }

    pub async fn block(&self, failure: &Failure) {
        if self.append_synced(event::block(failure)).await.is_err() {
            // The client has to learn that the ticket is blocked, even if the disk is what failed.
            self.record.borrow_mut().apply(JournalLine::now(event::block(failure)));
        }
    }

    /// Sends the ticket's card to the client.
    pub fn send_update(&self) {
        self.emit(Event::TicketUpdate(self.card()));
    }

    /// Unlocks the journal, so that another command or process can change the ticket.
    pub async fn release(&self) {
        self.journal.close().await;
        self.released.cancel();
    }

    pub async fn wait_until_released(&self) {
        self.released.cancelled().await;
    }

    fn apply(&self, line: JournalLine) {
        for event in &line.events {
            if let JournalEvent::Logged(text) = event {
                self.emit(Event::TicketLog {
                    ticket_id: self.config.id.clone(),
                    line: LogLine {
                        timestamp: line.timestamp.clone(),
                        text: text.clone(),
                    },
                });
            }
        }
        self.record.borrow_mut().apply(line);
    }

    fn emit(&self, event: Event) {
        let session_id = self.context.session_id.clone();
        self.context.peer.sink.send(Record::Event { event, session_id });
    }
}
