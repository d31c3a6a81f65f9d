//! Tickets: what the client knows of them, kept up by events.

mod actions;
mod board;
mod detail;
mod interview;
mod pages;

use rang::protocol::NoticeLevel;
use rang::protocol::command as c;
use rang::protocol::ticket::{Column, LogLine, Ticket, TicketCard, TicketDiff, TicketState};
use ratatui::style::Style;
use ratatui::text::Span;

use crate::app::App;
use crate::text::{counted, span};
use crate::theme::{ACCENT, BAD, GOOD, MUTED, WARNING};

#[derive(Default)]
pub struct Tickets {
    cards: Vec<TicketCard>,
    /// Why there is no board, such as a folder outside git.
    problem: Option<String>,
    open: Option<Opened>,
    /// Counts the requests for the open ticket's record, so that only the latest is kept.
    loads: u64,
}

/// The ticket that is being looked at.
struct Opened {
    id: String,
    /// The diff is read after the ticket, so it is never older than the hash on the ticket's card.
    record: Option<(Ticket, Result<TicketDiff, String>)>,
    log: Vec<LogLine>,
    /// Count the changes to `record` and to `log`.
    versions: (u64, u64),
}

impl Tickets {
    fn in_column(&self, column: Column) -> impl Iterator<Item = &TicketCard> {
        self.cards.iter().filter(move |card| card.column == column)
    }

    pub fn any_running(&self) -> bool {
        self.in_column(Column::InProgress).next().is_some()
    }

    /// For the footer.
    pub fn summary(&self) -> impl Iterator<Item = Span<'static>> {
        let kinds = [
            (Column::InProgress, "running", ACCENT),
            (Column::NeedsInput, "waiting (F2)", WARNING),
        ];
        kinds.into_iter().filter_map(|(column, state, style)| {
            let count = self.in_column(column).count();
            (count > 0).then(|| span(format!("{} {state}", counted(count, "ticket")), style))
        })
    }

    fn opened(&mut self, id: &str) -> Option<&mut Opened> {
        self.open.as_mut().filter(|open| open.id == id)
    }

    pub fn on_log_line(&mut self, id: &str, line: LogLine) {
        if let Some(open) = self.opened(id) {
            open.log.push(line);
            open.versions.1 += 1;
        }
    }
}

impl App {
    pub fn load_board(&mut self) {
        self.attempt(c::TicketList {}, |app, board| {
            app.tickets.problem = board.as_ref().err().map(ToString::to_string);
            app.tickets.cards = board
                .into_iter()
                .flat_map(|board| board.columns)
                .flat_map(|column| column.tickets)
                .collect();
        });
    }

    pub fn show_board(&mut self) {
        self.load_board();
        self.open(board::Board::default());
    }

    pub fn on_ticket_update(&mut self, card: TicketCard) {
        let before = self
            .tickets
            .cards
            .iter()
            .position(|known| known.ticket_id == card.ticket_id);
        let has_moved = before.is_none_or(|place| self.tickets.cards[place].column != card.column);
        if has_moved && matches!(card.column, Column::NeedsInput | Column::Done) && self.shows_chat() {
            self.notice(
                NoticeLevel::Info,
                &format!("Ticket \"{}\": {}. F2 shows the board.", card.title, standing(&card).0),
            );
        }
        if self.tickets.opened(&card.ticket_id).is_some() {
            self.load_ticket();
        }
        match before {
            Some(place) => self.tickets.cards[place] = card,
            None => self.tickets.cards.push(card),
        }
    }

    fn show_ticket(&mut self, id: &str) {
        self.tickets.open = Some(Opened {
            id: id.into(),
            record: None,
            log: Vec::new(),
            versions: (0, 0),
        });
        self.load_ticket();
        self.load_log();
        self.open(detail::Detail::default());
    }

    fn load_log(&mut self) {
        let Some(id) = self.tickets.open.as_ref().map(|open| open.id.clone()) else {
            return;
        };
        self.ask(c::TicketLog { ticket_id: id.clone() }, move |app, log| {
            if let Some(open) = app.tickets.opened(&id) {
                (open.log, open.versions.1) = (log.lines, open.versions.1 + 1);
            }
        });
    }

    fn load_ticket(&mut self) {
        let Some(id) = self.tickets.open.as_ref().map(|open| open.id.clone()) else {
            return;
        };
        self.tickets.loads += 1;
        let load = self.tickets.loads;
        self.ask(c::TicketGet { ticket_id: id.clone() }, move |app, ticket| {
            app.attempt(c::TicketDiff { ticket_id: id.clone() }, move |app, diff| {
                let is_latest = app.tickets.loads == load;
                if let Some(open) = app
                    .tickets
                    .opened(&id)
                    .filter(|open| is_latest || open.record.is_none())
                {
                    open.record = Some((ticket, diff.map_err(|failure| failure.message)));
                    open.versions.0 += 1;
                }
            });
        });
    }
}

/// Where a ticket stands, in a few words.
fn standing(card: &TicketCard) -> (String, Style) {
    let stage = card.stage.map(|stage| stage.to_string()).unwrap_or_default();
    match card.state {
        _ if card.column == Column::ToDo => ("interrupted".into(), WARNING),
        TicketState::Planning => (format!("drafting {stage}"), ACCENT),
        TicketState::Interview => ("has questions".into(), WARNING),
        TicketState::Approval => (format!("review the {stage}"), WARNING),
        TicketState::Running => (format!("{}/{} units done", card.units_done, card.units_total), ACCENT),
        TicketState::Blocked => ("blocked".into(), BAD),
        TicketState::Done => ("done".into(), GOOD),
        TicketState::Cancelled => ("cancelled".into(), MUTED),
    }
}
