//! A ticket's questions, one at a time. The answers go out together after the last.

use std::collections::BTreeSet;

use rang::protocol::command::TicketAnswer;
use rang::protocol::ticket::{Answer, Question, QuestionKind, Ticket};
use ratatui::Frame;
use ratatui::layout::Rect;

use crate::app::App;
use crate::field::Field;
use crate::panel::{Key, Next, Panel, after_label, frame_with, take_bottom};
use crate::text::{self, Row, Sheet, span};
use crate::theme::{HEADING, PLAIN, SELECTED, STRONG};

pub struct Interview {
    ticket_id: String,
    drafts: Vec<Draft>,
    at: usize,
}

struct Draft {
    question: Question,
    cursor: Option<usize>,
    ticked: BTreeSet<usize>,
    words: Field,
}

impl Draft {
    fn is_multi(&self) -> bool {
        self.question.kind == QuestionKind::Multi
    }

    /// The ticked options, or else the one at the cursor, and then the user's own words.
    fn answer(&self) -> Option<Answer> {
        let chosen = self
            .ticked
            .iter()
            .copied()
            .chain(self.cursor.filter(|_| self.ticked.is_empty()));
        let words = Some(self.words.text().trim().to_owned()).filter(|words| !words.is_empty());
        let parts: Vec<_> = chosen
            .map(|option| self.question.options[option].clone())
            .chain(words)
            .collect();
        (!parts.is_empty()).then(|| Answer {
            id: self.question.id.clone(),
            answer: parts.join("; "),
        })
    }

    /// The rows, and the last one that has to be in view.
    fn rows(&self, columns: usize) -> (Vec<Row>, usize) {
        let (mut sheet, mut needed) = (Sheet::new(columns), 0);
        sheet.text(&self.question.text, STRONG);
        for (place, option) in self.question.options.iter().enumerate() {
            let (pointer, style) = if self.cursor == Some(place) {
                ("› ", SELECTED)
            } else {
                ("  ", PLAIN)
            };
            let tick = if self.ticked.contains(&place) { "[x] " } else { "[ ] " };
            sheet.marked(
                (&format!("{pointer}{}", if self.is_multi() { tick } else { "" }), style),
                option,
            );
            needed = if self.cursor == Some(place) {
                sheet.rows.len()
            } else {
                needed
            };
        }
        (sheet.rows, needed)
    }
}

impl Interview {
    pub fn new(ticket: Ticket) -> Self {
        let draft = |question: Question| {
            let hint = if question.options.is_empty() {
                "Your answer, or none to skip"
            } else {
                "Choose above, write your own, or skip"
            };
            Draft {
                question,
                cursor: None,
                ticked: BTreeSet::new(),
                words: Field::new("", hint),
            }
        };
        Self {
            ticket_id: ticket.card.ticket_id,
            drafts: ticket.questions.into_iter().map(draft).collect(),
            at: 0,
        }
    }

    fn send(&mut self, app: &mut App) {
        let kept = Self {
            ticket_id: self.ticket_id.clone(),
            drafts: std::mem::take(&mut self.drafts),
            at: self.at,
        };
        let answers = kept.drafts.iter().filter_map(Draft::answer).collect();
        app.attempt(
            TicketAnswer {
                ticket_id: kept.ticket_id.clone(),
                answers,
            },
            |app, result| {
                if let Err(failure) = result {
                    app.open(kept);
                    app.fail(&failure.message);
                }
            },
        );
    }
}

impl Panel for Interview {
    fn height(&mut self, columns: usize) -> Option<usize> {
        Some(
            2 + self.drafts.get_mut(self.at).map_or(0, |draft| {
                draft.rows(columns).0.len() + draft.words.height(columns.saturating_sub(2))
            }),
        )
    }

    fn draw(&mut self, _: &App, frame: &mut Frame, area: Rect) {
        let (count, at) = (self.drafts.len(), self.at);
        let Some(draft) = self.drafts.get_mut(at) else { return };
        let choosing = match draft.question.options.len() {
            0 => "",
            _ if draft.is_multi() => "↑↓ move · Space tick · ",
            _ => "↑↓ choose · ",
        };
        let keys = format!(
            "{choosing}Enter {} · Esc back",
            if at + 1 < count { "next" } else { "send all" }
        );
        let mut area = frame_with(frame, area, &format!("Question {} of {count}", at + 1), &keys);
        let height = draft.words.height(usize::from(area.width).saturating_sub(2));
        let inside = after_label(frame, take_bottom(&mut area, height), span("> ", HEADING));
        draft.words.draw(frame, inside, true);
        let (rows, needed) = draft.rows(area.width.into());
        text::paint(frame, area, &rows[needed.saturating_sub(area.height.into())..]);
    }

    fn key(&mut self, app: &mut App, key: Key) -> Next {
        let is_last = self.at + 1 >= self.drafts.len();
        let Some(draft) = self.drafts.get_mut(self.at) else {
            self.send(app);
            return Next::Close;
        };
        let options = draft.question.options.len();
        match (key, draft.cursor) {
            (Key::Char(' '), Some(option)) if draft.is_multi() => {
                draft.ticked = &draft.ticked ^ &BTreeSet::from([option])
            }
            (Key::Char(_), _) => {
                draft.words.key(key);
                draft.cursor.take_if(|_| draft.question.kind == QuestionKind::Multi);
            }
            _ if draft.words.key(key) => {}
            (Key::Down, at) => draft.cursor = Some(at.map_or(0, |at| at + 1)).filter(|at| *at < options),
            (Key::Up, at) => draft.cursor = at.unwrap_or(options).checked_sub(1),
            (Key::Enter, _) if is_last => {
                self.send(app);
                return Next::Close;
            }
            (Key::Enter, _) => self.at += 1,
            (Key::Esc, _) if self.at == 0 => return Next::Close,
            (Key::Esc, _) => self.at -= 1,
            _ => {}
        }
        Next::Stay
    }

    fn field(&mut self) -> Option<&mut Field> {
        self.drafts.get_mut(self.at).map(|draft| &mut draft.words)
    }
}
