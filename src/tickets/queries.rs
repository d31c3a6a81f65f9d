//! The commands that only read tickets. They work from the journals, also while another process writes to one.

use std::fs;
use std::path::Path;

use super::caller::Caller;
use super::diff::ticket_diff;
use super::journal;
use super::record::TicketRecord;
use super::views::{self, Activity};
use crate::export;
use crate::os::off_thread;
use crate::protocol::Failure;
use crate::protocol::command::TicketExport;
use crate::protocol::reply::Exported;
use crate::protocol::ticket::{
    Board, BoardColumn, Column, Ticket, TicketCard, TicketDiff, TicketLogLines, TicketSpending,
};

const COLUMNS: [Column; 4] = [Column::ToDo, Column::InProgress, Column::NeedsInput, Column::Done];

/// A ticket as it was read from its journal.
struct StoredTicket {
    record: TicketRecord,
    activity: Activity,
}

impl StoredTicket {
    /// Reads the journal, so it belongs off the shared thread.
    fn load(folder: &Path) -> Result<Self, Failure> {
        let snapshot = journal::read(folder)?;
        let activity = if snapshot.has_writer {
            Activity::Active
        } else {
            Activity::Idle
        };
        let record = TicketRecord::replay(folder, snapshot.contents)?;
        Ok(Self { record, activity })
    }
}

/// Loads a ticket and passes it to `extract`, both off the shared thread.
async fn read<T: Send + 'static>(
    caller: &Caller,
    id: &str,
    extract: impl FnOnce(StoredTicket) -> T + Send + 'static,
) -> Result<T, Failure> {
    let folder = caller.ticket_folder(id).await?;
    // The answer must include every log line that the client has already got as an event.
    if let Some(running) = caller.scheduler.running_ticket(id) {
        running.journal().flush().await;
    }
    off_thread(move || StoredTicket::load(&folder).map(extract)).await
}

pub(super) async fn get(caller: &Caller, id: &str) -> Result<Ticket, Failure> {
    read(caller, id, |stored| views::full_ticket(&stored.record, stored.activity)).await
}

pub(super) async fn log(caller: &Caller, id: &str) -> Result<TicketLogLines, Failure> {
    read(caller, id, |stored| TicketLogLines {
        lines: stored.record.log,
    })
    .await
}

pub(super) async fn usage(caller: &Caller, id: &str) -> Result<TicketSpending, Failure> {
    let spending = |stored: StoredTicket| TicketSpending {
        usage: stored.record.usage(),
        by_model: stored.record.usage_by_model,
    };
    read(caller, id, spending).await
}

pub(super) async fn diff(caller: &Caller, id: &str) -> Result<TicketDiff, Failure> {
    let record = read(caller, id, |stored| stored.record).await?;
    ticket_diff(caller.git(), &record).await
}

pub(super) async fn export(caller: &Caller, params: TicketExport) -> Result<Exported, Failure> {
    let StoredTicket { record, activity } = read(caller, &params.ticket_id, |stored| stored).await?;
    let diff = ticket_diff(caller.git(), &record).await?;
    let path = match params.output_path {
        Some(path) => caller.context.host.env.resolve(caller.cwd(), path),
        None => record.folder.join("ticket.html"),
    };
    off_thread(move || {
        let ticket = views::full_ticket(&record, activity);
        export::ticket::write_html(&ticket, &diff, &record.log, &path)?;
        let path = path.to_string_lossy().into();
        Ok(Exported { path })
    })
    .await
}

/// A ticket that cannot be read is left out, with a warning.
pub(super) async fn board(caller: &Caller) -> Result<Board, Failure> {
    let repository = caller.repository().await?;
    let tickets_dir = caller.tickets_dir(&repository);
    let mut entries = Vec::new();
    for loaded in off_thread(move || load_board_entries(&tickets_dir)).await {
        match loaded {
            Ok(entry) => entries.push(entry),
            Err(failure) => caller.context.host.warn(&format!("{failure}; skipped")),
        }
    }
    entries.sort_by(|first, second| first.created_at.cmp(&second.created_at));

    let mut columns = Vec::new();
    for column in COLUMNS {
        let in_column = entries.iter().filter(|entry| entry.card.column == column);
        let tickets = in_column.map(|entry| entry.card.clone()).collect();
        columns.push(BoardColumn { column, tickets });
    }
    Ok(Board { columns })
}

struct BoardEntry {
    /// In ISO 8601, which sorts by time.
    created_at: Option<String>,
    card: TicketCard,
}

/// Reads every ticket's journal, so it belongs off the shared thread.
fn load_board_entries(tickets_dir: &Path) -> Vec<Result<BoardEntry, Failure>> {
    // The folder is only made with the repository's first ticket.
    let Ok(folders) = fs::read_dir(tickets_dir) else {
        return Vec::new();
    };
    let mut entries = Vec::new();
    for folder in folders.flatten() {
        let folder = folder.path();
        if journal::has_content(&folder) {
            entries.push(load_board_entry(&folder));
        }
    }
    entries
}

fn load_board_entry(folder: &Path) -> Result<BoardEntry, Failure> {
    let StoredTicket { record, activity } = StoredTicket::load(folder)?;
    Ok(BoardEntry {
        created_at: record.log.first().map(|line| line.timestamp.clone()),
        card: views::card(&record, activity),
    })
}
