//! A long list to choose from, which typing narrows.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::interface::{AfterKey, Panel};
use crate::field::Field;
use crate::key::Key;
use crate::layout::{BORDER_ROWS, draw_border, draw_label, take_bottom, take_top};
use crate::list::{Selection, list_height, list_row};
use crate::text::{self, span};
use crate::theme::{ACCENT, MUTED, PLAIN};

const SEARCH_ROWS: usize = 1;

pub struct Choice {
    pub label: Vec<Span<'static>>,
    /// Shown at the right edge.
    pub note: String,
}

impl Choice {
    pub fn new(label: impl Into<String>, note: impl Into<String>) -> Self {
        Self {
            label: vec![span(label, PLAIN)],
            note: note.into(),
        }
    }

    fn matches(&self, query: &str) -> bool {
        let label: String = self.label.iter().map(|part| &*part.content).collect();
        text::matches_query(query, &label)
    }
}

/// Is given Enter or one of Ctrl+D, F, L and S, and the index of the selected choice.
type OnAction<A> = Box<dyn Fn(&mut A, Key, usize) -> AfterKey>;

pub struct Picker<A> {
    title: String,
    key_hints: &'static str,
    choices: Vec<Choice>,
    search: Field,
    /// The text of `search` that `matches` was worked out for.
    query: String,
    /// Indices into `choices`.
    matches: Vec<usize>,
    /// Selects among `matches`.
    selection: Selection,
    on_action: OnAction<A>,
}

impl<A> Picker<A> {
    /// A picker that closes on Enter, and calls `on_choice` with the index of the choice.
    pub fn new(title: &str, choices: Vec<Choice>, on_choice: impl Fn(&mut A, usize) + 'static) -> Self {
        let key_hints = "↑↓ move · Enter choose · Esc cancel";
        Self::with_actions(title, key_hints, choices, move |app, key, index| {
            if key != Key::Enter {
                return AfterKey::KeepOpen;
            }
            on_choice(app, index);
            AfterKey::Close
        })
    }

    /// A picker in which several keys act on the selected choice.
    pub fn with_actions(
        title: &str,
        key_hints: &'static str,
        choices: Vec<Choice>,
        on_action: impl Fn(&mut A, Key, usize) -> AfterKey + 'static,
    ) -> Self {
        Self {
            title: title.into(),
            key_hints,
            search: Field::new("", "Type to search"),
            query: String::new(),
            matches: (0..choices.len()).collect(),
            choices,
            selection: Selection::default(),
            on_action: Box::new(on_action),
        }
    }

    pub fn with_selected(mut self, index: usize) -> Self {
        self.selection = Selection::at(index);
        self
    }

    /// Marks the choice that is in use, if there is one, and selects it.
    pub fn with_current(mut self, index: Option<usize>) -> Self {
        let Some(index) = index else {
            return self;
        };
        self.choices[index].label.push(span(" (current)", PLAIN));
        self.with_selected(index)
    }

    /// A paste changes the search without a key, so this runs before every use of `matches`.
    fn update_matches(&mut self) {
        let query = self.search.text();
        if query == self.query {
            return;
        }
        self.matches = (0..self.choices.len())
            .filter(|index| self.choices[*index].matches(&query))
            .collect();
        self.query = query;
        self.selection = Selection::default();
    }
}

impl<A> Panel<A> for Picker<A> {
    fn dialog_height(&mut self, _columns: usize) -> usize {
        BORDER_ROWS + SEARCH_ROWS + list_height(self.choices.len())
    }

    fn draw(&mut self, _: &A, frame: &mut Frame, area: Rect) {
        self.update_matches();
        let mut area = draw_border(frame, area, &self.title, self.key_hints);
        let search_area = draw_label(frame, take_top(&mut area, SEARCH_ROWS), span("/ ", ACCENT));
        self.search.draw(frame, search_area, true);

        let list_area = take_bottom(&mut area, list_height(self.choices.len()));
        let mut rows = Vec::new();
        for index in self
            .selection
            .scroll_into_view(self.matches.len(), list_area.height.into())
        {
            let choice = &self.choices[self.matches[index]];
            let is_selected = index == self.selection.index;
            rows.push(list_row(
                &choice.label,
                &choice.note,
                is_selected,
                list_area.width.into(),
            ));
        }
        text::paint(frame, list_area, &rows);
        if self.matches.is_empty() {
            frame.render_widget(span("  Nothing matches", MUTED), list_area);
        }
    }

    fn on_key(&mut self, app: &mut A, key: Key) -> AfterKey {
        self.update_matches();
        match key {
            Key::Esc => return AfterKey::Close,
            Key::Up | Key::Down | Key::PageUp | Key::PageDown | Key::Wheel(_) => {
                self.selection.on_key(key, self.matches.len())
            }
            Key::Enter | Key::Ctrl('d' | 'f' | 'l' | 's') => {
                if let Some(index) = self.matches.get(self.selection.index) {
                    return (self.on_action)(app, key, *index);
                }
            }
            _ => {
                self.search.on_key(key);
            }
        }
        AfterKey::KeepOpen
    }

    fn focused_field(&mut self) -> Option<&mut Field> {
        Some(&mut self.search)
    }
}
