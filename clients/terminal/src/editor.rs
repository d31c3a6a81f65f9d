//! Where the user writes to the agent: a field with a history and completion.

use crate::complete::{Candidate, Completer};
use crate::field::Field;
use crate::panel::{Cursor, Key};
use crate::text::{self, Row, span};
use crate::theme::{MUTED, PLAIN};

const OFFERS_SHOWN: usize = 6;

#[derive(Default)]
pub struct Editor {
    pub field: Field,
    pub completer: Completer,
    offers: Vec<Candidate>,
    cursor: Cursor,
    history: Vec<String>,
    /// The place in the history that is shown, and the text that it displaced.
    recalled: Option<(usize, String)>,
}

impl Editor {
    pub fn remember(&mut self, text: &str) {
        if !text.trim().is_empty() && self.history.last().is_none_or(|last| last != text) {
            self.history.push(text.to_owned());
        }
    }

    /// Empties the field. Its text stays in the history.
    pub fn take(&mut self) -> String {
        let text = self.field.text();
        self.remember(&text);
        self.field.set("");
        self.offers.clear();
        self.recalled = None;
        text
    }

    /// Puts texts back, before whatever has been typed since.
    pub fn restore(&mut self, texts: impl IntoIterator<Item = String>) {
        let mut texts: Vec<_> = texts.into_iter().collect();
        if !texts.is_empty() {
            texts.extend(Some(self.field.text()).filter(|typed| !typed.is_empty()));
            self.field.set(&texts.join("\n\n"));
        }
    }

    pub fn close_offers(&mut self) {
        self.offers.clear();
    }

    /// Says whether the key is used up.
    pub fn key(&mut self, key: Key) -> bool {
        match (key, self.offers.get(self.cursor.at).cloned()) {
            (Key::Up | Key::Down, Some(_)) => _ = self.cursor.key(key, self.offers.len()),
            (Key::Esc, Some(_)) => self.offers.clear(),
            (Key::Tab, Some(offer)) => self.accept(&offer.text),
            (Key::Enter, Some(offer)) => {
                let is_typed_out = self.word() == offer.text;
                self.accept(&offer.text);
                // A command that needs no argument runs at once.
                let is_whole_command = offer.text.starts_with('/') && self.field.text().trim_end() == offer.text;
                return !(is_typed_out || (is_whole_command && !offer.about.starts_with('<')));
            }
            (Key::Tab, None) => self.complete_path(),
            _ if self.field.key(key) => {
                let word = self.word();
                self.offers = self.completer.offer(self.field.before_cursor(), &word);
                self.cursor = Cursor::default();
            }
            (Key::Up, _) => self.recall(-1),
            (Key::Down, _) => self.recall(1),
            _ => return false,
        }
        true
    }

    fn word(&self) -> String {
        self.field
            .before_cursor()
            .rsplit(char::is_whitespace)
            .next()
            .unwrap_or_default()
            .to_owned()
    }

    fn accept(&mut self, text: &str) {
        let space = if text.ends_with('/') { "" } else { " " };
        self.field
            .replace_before_cursor(&self.word(), &format!("{text}{space}"));
        self.offers.clear();
    }

    fn complete_path(&mut self) {
        let word = self.word();
        match &self.completer.paths(&word)[..] {
            [] => {}
            [only] => self.accept(&only.text),
            all @ [first, .., last] => {
                let shared = first
                    .text
                    .chars()
                    .zip(last.text.chars())
                    .take_while(|(a, b)| a == b)
                    .map(|(same, _)| same);
                self.field.replace_before_cursor(&word, &shared.collect::<String>());
                (self.offers, self.cursor) = (all.to_vec(), Cursor::default());
            }
        }
    }

    fn recall(&mut self, step: isize) {
        let place = self.recalled.as_ref().map_or(self.history.len(), |(place, _)| *place);
        let Some(place) = place
            .checked_add_signed(step)
            .filter(|place| *place <= self.history.len())
        else {
            return;
        };
        let draft = self
            .recalled
            .take()
            .map_or_else(|| self.field.text(), |(_, draft)| draft);
        self.field.set(self.history.get(place).unwrap_or(&draft));
        self.recalled = (place < self.history.len()).then_some((place, draft));
    }

    pub fn offer_rows(&mut self, columns: usize) -> Vec<Row> {
        let widest = self
            .offers
            .iter()
            .map(|offer| text::width(&offer.text))
            .max()
            .unwrap_or(0)
            .min(28);
        let shown = self.cursor.window(self.offers.len(), OFFERS_SHOWN);
        let row = |place: usize| {
            let Candidate { text, about } = &self.offers[place];
            let spans = vec![span(format!("{text:widest$}  "), PLAIN), span(about, MUTED)];
            crate::panel::choice_row(spans, String::new(), place == self.cursor.at, columns)
        };
        shown.map(row).collect()
    }
}
