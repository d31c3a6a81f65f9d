//! A text that is being typed. It wraps, grows with its content, and shows the terminal's own cursor.

use std::ops::Range;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui_textarea::{CursorMove, DataCursor, TextArea};

use crate::panel::Key;
use crate::text::{self, Row, span};
use crate::theme::{MUTED, PLAIN};

#[derive(Default)]
pub struct Field {
    area: TextArea<'static>,
    pub placeholder: String,
    /// The width that it was last laid out for.
    columns: usize,
    top: usize,
}

impl Field {
    pub fn new(text: &str, placeholder: &str) -> Self {
        let mut field = Self {
            placeholder: placeholder.into(),
            ..Self::default()
        };
        field.insert(text);
        field
    }

    pub fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    pub fn is_empty(&self) -> bool {
        self.area.is_empty()
    }

    pub fn set(&mut self, text: &str) {
        self.area.clear();
        self.insert(text);
    }

    pub fn insert(&mut self, text: &str) {
        // Terminals paste a line break as a carriage return.
        self.area.insert_str(text.replace("\r\n", "\n").replace('\r', "\n"));
    }

    /// The cursor's line, up to the cursor.
    pub fn before_cursor(&self) -> &str {
        let DataCursor(line, column) = self.area.cursor();
        let line = &self.area.lines()[line];
        &line[..line.char_indices().nth(column).map_or(line.len(), |(at, _)| at)]
    }

    pub fn replace_before_cursor(&mut self, old: &str, new: &str) {
        old.chars().for_each(|_| _ = self.area.delete_char());
        self.insert(new);
    }

    /// Takes an editing key. Up and Down are refused at the edge of the text, and Enter unless it follows a backslash.
    pub fn key(&mut self, key: Key) -> bool {
        let (code, modifiers) = match key {
            Key::Up => return self.move_by_row(-1),
            Key::Down => return self.move_by_row(1),
            Key::Enter if self.before_cursor().ends_with('\\') => {
                self.replace_before_cursor("\\", "\n");
                return true;
            }
            Key::Ctrl('j') | Key::Shift(KeyCode::Enter) => (KeyCode::Enter, KeyModifiers::NONE),
            // The library's keys for these two differ from a shell's.
            Key::Ctrl('u') => (KeyCode::Char('j'), KeyModifiers::CONTROL),
            Key::Ctrl('7' | '_' | '-') => (KeyCode::Char('u'), KeyModifiers::CONTROL),
            Key::Char(character) => (KeyCode::Char(character), KeyModifiers::NONE),
            Key::Ctrl(letter @ ('a' | 'b' | 'd' | 'e' | 'f' | 'h' | 'k' | 'w' | 'y')) => {
                (KeyCode::Char(letter), KeyModifiers::CONTROL)
            }
            Key::Alt(code @ (KeyCode::Left | KeyCode::Right))
            | Key::Control(code @ (KeyCode::Left | KeyCode::Right)) => (code, KeyModifiers::CONTROL),
            Key::Alt(code @ (KeyCode::Char('b' | 'd' | 'f') | KeyCode::Backspace)) => (code, KeyModifiers::ALT),
            Key::Left => (KeyCode::Left, KeyModifiers::NONE),
            Key::Right => (KeyCode::Right, KeyModifiers::NONE),
            Key::Plain(code @ (KeyCode::Backspace | KeyCode::Delete | KeyCode::Home | KeyCode::End))
            | Key::Shift(code @ KeyCode::Backspace) => (code, KeyModifiers::NONE),
            _ => return false,
        };
        self.area.input(KeyEvent::new(code, modifiers));
        true
    }

    /// Each row as its line and its bytes there.
    fn layout(&self) -> Vec<(usize, Range<usize>)> {
        // The last column is kept for the cursor.
        let rows = |(place, line): (usize, &String)| {
            text::breaks(line, self.columns.max(3) - 1)
                .into_iter()
                .map(move |bytes| (place, bytes))
        };
        self.area.lines().iter().enumerate().flat_map(rows).collect()
    }

    /// The cursor's row and column.
    fn cursor_in(&self, layout: &[(usize, Range<usize>)]) -> (usize, usize) {
        let (DataCursor(line, _), before) = (self.area.cursor(), self.before_cursor());
        let row = layout
            .iter()
            .rposition(|(place, bytes)| *place == line && bytes.start <= before.len())
            .unwrap_or(0);
        (row, text::width(&before[layout[row].1.start..]))
    }

    fn move_by_row(&mut self, step: isize) -> bool {
        let layout = self.layout();
        let (row, column) = self.cursor_in(&layout);
        let Some((place, bytes)) = row.checked_add_signed(step).and_then(|row| layout.get(row)) else {
            return false;
        };
        let line = &self.area.lines()[*place];
        let stops =
            (bytes.start..=bytes.end).filter(|at| line.is_char_boundary(*at) && (*at < bytes.end || *at == line.len()));
        let at = stops
            .take_while(|at| text::width(&line[bytes.start..*at]) <= column)
            .last()
            .unwrap_or(bytes.start);
        let clamp = |count: usize| count.try_into().unwrap_or(u16::MAX);
        self.area
            .move_cursor(CursorMove::Jump(clamp(*place), clamp(line[..at].chars().count())));
        true
    }

    pub fn height(&mut self, columns: usize) -> usize {
        self.columns = columns;
        self.layout().len()
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect, has_cursor: bool) {
        if area.is_empty() {
            return;
        }
        self.columns = area.width.into();
        let (layout, height) = (self.layout(), usize::from(area.height));
        let (row, column) = self.cursor_in(&layout);
        self.top = self
            .top
            .min(layout.len().saturating_sub(height))
            .clamp((row + 1).saturating_sub(height), row);
        let show = |(line, bytes): &(usize, Range<usize>)| match self.is_empty() {
            true => text::fit([span(&self.placeholder, MUTED)], self.columns),
            false => Row::from(span(text::shown(&self.area.lines()[*line][bytes.clone()]), PLAIN)),
        };
        text::paint(
            frame,
            area,
            &layout[self.top..].iter().take(height).map(show).collect::<Vec<_>>(),
        );
        if has_cursor {
            frame.set_cursor_position((
                area.x + column.min(self.columns - 1) as u16,
                area.y + (row - self.top) as u16,
            ));
        }
    }
}
