//! A list to choose from: a long one that typing narrows, or the few answers to a question.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::{Cursor, Key, Next, Pager, Panel, after_label, choice_row, frame_with, take_bottom, take_top};
use crate::app::App;
use crate::field::Field;
use crate::text::{self, Sheet, span};
use crate::theme::{ACCENT, MUTED, PLAIN};

const ROWS_SHOWN: usize = 14;

pub struct Choice {
    pub label: Vec<Span<'static>>,
    /// Shown at the right edge.
    pub aside: String,
}

impl Choice {
    pub fn new(label: impl Into<String>, aside: impl Into<String>) -> Self {
        Self {
            label: vec![span(label, PLAIN)],
            aside: aside.into(),
        }
    }
}

/// Is given Enter, Esc or a key with Ctrl, and the place of the selected choice.
type Handler = Box<dyn FnMut(&mut App, Key, Option<usize>) -> Next>;
type Body = Box<dyn Fn(&mut Sheet)>;

pub struct Picker {
    title: String,
    keys: &'static str,
    body: Body,
    pager: Pager,
    choices: Vec<Choice>,
    filter: Option<Field>,
    /// The filter's text, and the places of the choices that match it.
    matching: (String, Vec<usize>),
    cursor: Option<Cursor>,
    handle: Handler,
}

impl Picker {
    pub fn with_keys(
        title: &str,
        keys: &'static str,
        choices: Vec<Choice>,
        handle: impl FnMut(&mut App, Key, Option<usize>) -> Next + 'static,
    ) -> Self {
        Self {
            title: title.into(),
            keys,
            body: Box::new(|_| {}),
            pager: Pager::default(),
            filter: Some(Field::new("", "Type to search")),
            matching: (String::new(), (0..choices.len()).collect()),
            choices,
            cursor: Some(Cursor::default()),
            handle: Box::new(handle),
        }
    }

    /// `chosen` is called once, with `None` if the user backs out.
    pub fn new(title: &str, choices: Vec<Choice>, chosen: impl FnOnce(&mut App, Option<usize>) + 'static) -> Self {
        let mut chosen = Some(chosen);
        Self::with_keys(
            title,
            "↑↓ move · Enter choose · Esc cancel",
            choices,
            move |app, key, place| {
                if key != Key::Esc && (key != Key::Enter || place.is_none()) {
                    return Next::Stay;
                }
                chosen
                    .take()
                    .into_iter()
                    .for_each(|chosen| chosen(app, place.filter(|_| key == Key::Enter)));
                Next::Close
            },
        )
    }

    /// No answer is selected at first, so that an Enter meant for something else answers nothing.
    pub fn question(
        title: &str,
        body: impl Fn(&mut Sheet) + 'static,
        answers: &[impl AsRef<str>],
        answered: impl FnOnce(&mut App, Option<usize>) + 'static,
    ) -> Self {
        let numbered = answers
            .iter()
            .zip(1..)
            .map(|(answer, number)| Choice::new(format!("{number}. {}", answer.as_ref()), ""));
        let picker = Self::new(title, numbered.collect(), answered);
        Self {
            keys: "↑↓ or a number, then Enter · Esc cancel",
            body: Box::new(body),
            filter: None,
            cursor: None,
            ..picker
        }
    }

    pub fn starting_at(self, place: Option<usize>) -> Self {
        Self {
            cursor: Some(Cursor::at(place.unwrap_or(0))),
            ..self
        }
    }

    fn narrow(&mut self) {
        let query = self.filter.as_ref().map(Field::text).unwrap_or_default();
        if query != self.matching.0 {
            let words = |choice: &Choice| choice.label.iter().map(|part| &*part.content).collect::<String>();
            let places = (0..self.choices.len()).filter(|place| text::matches(&query, &words(&self.choices[*place])));
            self.matching.1 = places.collect();
            (self.matching.0, self.cursor) = (query, Some(Cursor::default()));
        }
    }

    fn list_height(&self) -> usize {
        self.choices.len().clamp(1, ROWS_SHOWN)
    }
}

impl Panel for Picker {
    fn height(&mut self, columns: usize) -> Option<usize> {
        Some(2 + self.pager.rows(columns, &self.body).len() + usize::from(self.filter.is_some()) + self.list_height())
    }

    fn draw(&mut self, _: &App, frame: &mut Frame, area: Rect) {
        self.narrow();
        let mut area = frame_with(frame, area, &self.title, self.keys);
        if let Some(filter) = &mut self.filter {
            let place = after_label(frame, take_top(&mut area, 1), span("/ ", ACCENT));
            filter.draw(frame, place, true);
        }
        let (list, places) = (take_bottom(&mut area, self.list_height()), &self.matching.1);
        self.pager.draw(frame, area, &self.body);
        let shown = self.cursor.as_mut().map_or(0..places.len(), |cursor| {
            cursor.window(places.len(), list.height.into())
        });
        let row = |at: usize| {
            let Choice { label, aside } = &self.choices[places[at]];
            choice_row(
                label.clone(),
                aside.clone(),
                self.cursor.is_some_and(|cursor| cursor.at == at),
                list.width.into(),
            )
        };
        text::paint(frame, list, &shown.map(row).collect::<Vec<_>>());
        if places.is_empty() {
            frame.render_widget(span("  Nothing matches", MUTED), list);
        }
    }

    fn key(&mut self, app: &mut App, key: Key) -> Next {
        self.narrow();
        let (count, is_question) = (self.matching.1.len(), self.filter.is_none());
        match (key, &mut self.cursor) {
            (Key::PageUp | Key::PageDown | Key::Wheel(_), _) if is_question => _ = self.pager.key(key, 1),
            (Key::Char(typed), cursor) if is_question => {
                let place = typed.to_digit(10).and_then(|number| (number as usize).checked_sub(1));
                *cursor = place.filter(|place| *place < count).map(Cursor::at);
            }
            (Key::Down, cursor @ None) => *cursor = Some(Cursor::default()),
            (Key::Up, cursor @ None) => *cursor = Some(Cursor::at(count.saturating_sub(1))),
            (Key::Up | Key::Down | Key::PageUp | Key::PageDown | Key::Wheel(_), Some(cursor)) => {
                _ = cursor.key(key, count)
            }
            (Key::Enter | Key::Esc | Key::Ctrl('d' | 'f' | 'l' | 's'), cursor) => {
                return (self.handle)(
                    app,
                    key,
                    cursor.and_then(|cursor| self.matching.1.get(cursor.at).copied()),
                );
            }
            _ => self.filter.iter_mut().for_each(|filter| _ = filter.key(key)),
        }
        Next::Stay
    }

    fn field(&mut self) -> Option<&mut Field> {
        self.filter.as_mut()
    }
}
