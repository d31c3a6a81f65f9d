//! One ticket: its pages, and the keys that move it on.

use crossterm::event::KeyCode;
use rang::protocol::NoticeLevel;
use rang::protocol::command::{self as c, Params};
use rang::protocol::ticket::{Column, Stage, TicketCard, TicketState};
use ratatui::Frame;
use ratatui::layout::Rect;

use super::interview::Interview;
use super::pages::{self, Page};
use super::standing;
use crate::app::App;
use crate::panel::{Key, Next, Pager, Panel, frame_with, take_top};
use crate::text::{self, span};
use crate::theme::MUTED;

/// Each key, what it is called, and the command that the card has to allow.
const ACTIONS: [(Key, &str, &str); 6] = [
    (Key::Enter, "Enter answer", c::TicketAnswer::NAME),
    (Key::Char('a'), "a approve", c::TicketApprove::NAME),
    (Key::Char('r'), "r reject", c::TicketReject::NAME),
    (Key::Char('t'), "t try again", c::TicketRetry::NAME),
    (Key::Char('e'), "e edit", c::TicketEdit::NAME),
    (Key::Char('c'), "c cancel", c::TicketCancel::NAME),
];

#[derive(Default)]
pub struct Detail {
    pager: Pager,
    versions: (u64, u64),
    /// The page that the ticket's state called for when it was last drawn.
    called_for: Option<Page>,
    /// The hash that came with what was last drawn for approval. No other is ever approved.
    shown_hash: Option<String>,
}

fn page_for(card: &TicketCard) -> Page {
    match (card.state, card.stage) {
        (TicketState::Approval, Some(Stage::Spec)) => Page::Spec,
        (TicketState::Approval, Some(Stage::Plan)) => Page::Plan,
        (TicketState::Approval, _) => Page::Diff,
        (TicketState::Planning | TicketState::Running, _) if card.column != Column::ToDo => Page::Log,
        _ => Page::Overview,
    }
}

fn allowed(card: &TicketCard) -> impl Iterator<Item = (Key, &'static str, &'static str)> {
    ACTIONS
        .into_iter()
        .filter(|(.., command)| card.allowed.iter().any(|allowed| allowed == command))
}

impl Detail {
    fn page(&self) -> Page {
        Page::ALL[self.pager.tab]
    }

    fn turn_to(&mut self, page: Page) {
        self.pager.turn_to(page as usize);
        if page == Page::Log {
            self.pager.follow();
        }
    }

    fn approve(&mut self, app: &mut App, card: &TicketCard) {
        match self.shown_hash.clone().filter(|_| self.page() == page_for(card)) {
            Some(hash) => app.confirm_approval(card, hash),
            None => {
                self.turn_to(page_for(card));
                app.flash(NoticeLevel::Info, "This is what you would approve. Press a again.");
            }
        }
    }
}

impl Panel for Detail {
    fn draw(&mut self, app: &App, frame: &mut Frame, area: Rect) {
        let Some((open, (ticket, diff))) = app
            .tickets
            .open
            .as_ref()
            .and_then(|open| Some((open, open.record.as_ref()?)))
        else {
            frame_with(frame, area, "Loading the ticket", "Esc back");
            return;
        };
        let (card, called_for) = (&ticket.card, page_for(&ticket.card));
        // A user who has turned to another page is left to read it.
        if self
            .called_for
            .replace(called_for)
            .is_none_or(|before| before != called_for && before == self.page())
        {
            self.turn_to(called_for);
        }
        let (page, seen) = (self.page(), std::mem::replace(&mut self.versions, open.versions));
        if seen.0 != open.versions.0 || (page == Page::Log && seen.1 != open.versions.1) {
            self.pager.outdate();
        }
        if page == called_for {
            self.shown_hash.clone_from(&card.hash);
        }
        let keys: Vec<_> = allowed(card)
            .map(|(_, name, _)| name)
            .chain(["←→ page", "x export", "Esc back"])
            .collect();
        let mut area = frame_with(frame, area, &card.title, &keys.join(" · "));
        let (state, style) = standing(card);
        let facts = span(format!(" · {} · {}", card.branch, text::dollars(card.cost)), MUTED);
        let heading = text::fit([span(state, style), facts], area.width.into());
        frame.render_widget(heading, take_top(&mut area, 1));
        self.pager.draw_tabs(frame, &mut area, &Page::NAMES);
        self.pager
            .draw(frame, area, |sheet| pages::write(sheet, page, ticket, diff, &open.log));
    }

    fn key(&mut self, app: &mut App, key: Key) -> Next {
        let before = self.page();
        if matches!(key, Key::Esc | Key::Char('q')) {
            app.tickets.open = None;
            return Next::Close;
        }
        if self.pager.key(key, Page::ALL.len()) && self.page() != before {
            self.turn_to(self.page());
            // A running attempt changes files without an event.
            if self.page() == Page::Diff {
                app.load_ticket();
            }
        }
        let Some((ticket, _)) = app.tickets.open.as_ref().and_then(|open| open.record.as_ref()) else {
            return Next::Stay;
        };
        match key {
            Key::Char('x') => app.export_ticket(ticket.card.ticket_id.clone()),
            Key::Plain(KeyCode::F(5)) => {
                app.load_ticket();
                app.load_log();
            }
            _ if allowed(&ticket.card).any(|(action, ..)| action == key) => {
                let ticket = ticket.clone();
                match key {
                    Key::Enter => app.open(Interview::new(ticket)),
                    Key::Char('a') => self.approve(app, &ticket.card),
                    Key::Char('r') => app.reject(&ticket.card),
                    Key::Char('t') => app.retry(&ticket.card),
                    Key::Char('e') => app.edit_artifact(&ticket, self.page() == Page::Spec),
                    _ => app.confirm_cancel(&ticket.card),
                }
            }
            _ => {}
        }
        Next::Stay
    }
}
