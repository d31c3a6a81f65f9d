//! The tickets in their columns.

use crossterm::event::KeyCode;
use rang::protocol::ticket::{Column, TicketCard};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};

use super::{Tickets, standing};
use crate::app::App;
use crate::panel::{Cursor, Key, Next, Panel, frame_with, highlighted, take_bottom, take_top};
use crate::text::{self, Row, Sheet, span};
use crate::theme::{BAD, MUTED, PLAIN, STRONG};

const COLUMNS: [Column; 4] = [Column::ToDo, Column::InProgress, Column::NeedsInput, Column::Done];
const TITLE_ROWS: usize = 2;
/// The title, the state and a gap.
const CARD_ROWS: usize = TITLE_ROWS + 2;
const EMPTY: &str = "No tickets yet. Press n to make one.\n\nA ticket starts with an interview, a spec and a plan, which \
                     you approve. Its units are then built and checked on a branch of their own, and you review the diff.";

#[derive(Default)]
pub struct Board {
    /// A ticket's id, so that the selection follows it from column to column.
    selected: Option<String>,
    cursors: [Cursor; 4],
}

/// Finished tickets pile up, so the newest of them come first.
fn columns(tickets: &Tickets) -> [Vec<&TicketCard>; 4] {
    let mut columns = COLUMNS.map(|column| tickets.in_column(column).collect::<Vec<_>>());
    columns[3].reverse();
    columns
}

impl Board {
    /// The column and the row of the selected ticket. At first it is the one most in need of the user.
    fn place(&self, columns: &[Vec<&TicketCard>; 4]) -> Option<(usize, usize)> {
        let is_selected = |card: &&TicketCard| Some(&card.ticket_id) == self.selected.as_ref();
        let found = (0..4).find_map(|column| Some((column, columns[column].iter().position(is_selected)?)));
        found.or([2, 0, 1, 3]
            .into_iter()
            .find(|column| !columns[*column].is_empty())
            .map(|column| (column, 0)))
    }
}

impl Panel for Board {
    fn draw(&mut self, app: &App, frame: &mut Frame, area: Rect) {
        let mut area = frame_with(
            frame,
            area,
            "Tickets",
            "←↑↓→ select · Enter open · n new ticket · F5 refresh · Esc chat",
        );
        let (columns, width) = (columns(&app.tickets), usize::from(area.width));
        let place = self.place(&columns);
        if let Some(card) = place.map(|(column, row)| columns[column][row]) {
            self.selected = Some(card.ticket_id.clone());
            let about = Sheet::rows(width, |sheet| {
                sheet.row([
                    span(&card.title, STRONG),
                    span(format!(" · {} · {}", card.branch, text::dollars(card.cost)), MUTED),
                ]);
                sheet.row([span(card.reason.clone().unwrap_or_default(), PLAIN)]);
            });
            text::paint(frame, take_bottom(&mut area, about.len()), &about);
        }
        let areas: [Rect; 4] = Layout::horizontal([Constraint::Fill(1); 4]).spacing(1).areas(area);
        for (column, (mut area, cards)) in areas.into_iter().zip(&columns).enumerate() {
            let (width, cursor) = (usize::from(area.width), &mut self.cursors[column]);
            let selected = place.filter(|(selected, _)| *selected == column).map(|(_, row)| row);
            cursor.at = selected.unwrap_or(cursor.at);
            let heading = text::fit(
                [
                    span(COLUMNS[column].to_string(), STRONG),
                    span(format!(" {}", cards.len()), MUTED),
                ],
                width,
            );
            text::paint(
                frame,
                take_top(&mut area, 2),
                &[heading, text::rule(span("", PLAIN), width)],
            );
            for row in cursor.window(cards.len(), (usize::from(area.height) + 1) / CARD_ROWS) {
                let rows = card_rows(cards[row], selected == Some(row), width);
                text::paint(frame, take_top(&mut area, rows.len() + 1), &rows);
            }
        }
        if place.is_none() {
            take_top(&mut area, 3);
            let (words, style) = app
                .tickets
                .problem
                .as_deref()
                .map_or((EMPTY, PLAIN), |problem| (problem, BAD));
            text::paint(frame, area, &Sheet::rows(width, |sheet| sheet.text(words, style)));
        }
    }

    fn key(&mut self, app: &mut App, key: Key) -> Next {
        let columns = columns(&app.tickets);
        if let Some((mut column, row)) = self.place(&columns) {
            let (mut cursor, has_cards) = (Cursor::at(row), |column: &usize| !columns[*column].is_empty());
            match key {
                Key::Left | Key::BackTab => column = (0..column).rfind(has_cards).unwrap_or(column),
                Key::Right | Key::Tab => column = (column + 1..4).find(has_cards).unwrap_or(column),
                _ => _ = cursor.key(key, columns[column].len()),
            }
            self.selected = Some(
                columns[column][cursor.at.min(columns[column].len() - 1)]
                    .ticket_id
                    .clone(),
            );
        }
        match (key, &self.selected) {
            (Key::Enter, Some(id)) => app.show_ticket(id),
            (Key::Char('n'), _) => app.new_ticket(""),
            (Key::Plain(KeyCode::F(5)), _) => app.load_board(),
            (Key::Esc | Key::Char('q') | Key::Plain(KeyCode::F(2)), _) => return Next::Close,
            _ => {}
        }
        Next::Stay
    }
}

fn card_rows(card: &TicketCard, is_selected: bool, width: usize) -> Vec<Row> {
    let (title, (state, style)) = (text::shown(&card.title), standing(card));
    let (first, rest) = title.split_at(text::breaks(&title, width.saturating_sub(2))[0].end);
    let lines = [span(first.trim_end(), STRONG), span(rest, STRONG), span(state, style)];
    let row = |(place, line)| {
        let mark = span(if is_selected && place == 0 { "› " } else { "  " }, PLAIN);
        let mut row = text::fit([mark, line], width);
        row.push_span(" ".repeat(width.saturating_sub(row.width())));
        if is_selected { highlighted(row) } else { row }
    };
    lines
        .into_iter()
        .filter(|line| !line.content.is_empty())
        .enumerate()
        .map(row)
        .collect()
}
