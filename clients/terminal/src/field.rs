//! A text that is being typed. It wraps, grows with its content, and shows the terminal's own cursor.

use std::ops::Range;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui_textarea::{CursorMove, DataCursor, TextArea};

use crate::key::Key;
use crate::list::scroll_offset;
use crate::text::{self, Row, span};
use crate::theme::{MUTED, PLAIN};

/// Room for one wide character and the cursor.
const MIN_COLUMNS: usize = 3;

#[derive(Default)]
pub struct Field {
    /// Holds and edits the text. Wrapping and drawing are done here, so that the text is sanitized like any other.
    buffer: TextArea<'static>,
    pub placeholder: String,
    /// The width that the text was last wrapped to.
    columns: usize,
    first_visible_row: usize,
}

/// The part of a line that is on one row of the screen.
struct WrappedRow {
    line: usize,
    bytes: Range<usize>,
}

/// Where the cursor is in the wrapped text.
struct CursorPosition {
    row: usize,
    column: usize,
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
        self.buffer.lines().join("\n")
    }

    pub fn is_empty(&self) -> bool {
        self.buffer.is_empty()
    }

    pub fn set(&mut self, text: &str) {
        self.buffer.clear();
        self.insert(text);
    }

    pub fn insert(&mut self, text: &str) {
        // Terminals paste a line break as a carriage return.
        self.buffer.insert_str(text.replace("\r\n", "\n").replace('\r', "\n"));
    }

    /// The cursor's line, up to the cursor.
    pub fn before_cursor(&self) -> &str {
        let DataCursor(line_index, char_index) = self.buffer.cursor();
        let line = &self.buffer.lines()[line_index];
        match line.char_indices().nth(char_index) {
            Some((offset, _)) => &line[..offset],
            None => line,
        }
    }

    /// Replaces `old`, which ends at the cursor, with `new`.
    pub fn replace_before_cursor(&mut self, old: &str, new: &str) {
        for _ in old.chars() {
            self.buffer.delete_char();
        }
        self.insert(new);
    }

    /// Returns whether the key was handled. Up and Down are not at the edge of the text, nor is a plain Enter.
    pub fn on_key(&mut self, key: Key) -> bool {
        match key {
            Key::Up => return self.move_by_row(-1),
            Key::Down => return self.move_by_row(1),
            Key::Enter if self.before_cursor().ends_with('\\') => self.replace_before_cursor("\\", "\n"),
            _ => {
                let Some(event) = text_area_key(key) else {
                    return false;
                };
                self.buffer.input(event);
            }
        }
        true
    }

    fn wrapped_rows(&self) -> Vec<WrappedRow> {
        // The last column is kept for the cursor.
        let text_width = self.columns.max(MIN_COLUMNS) - 1;
        let mut rows = Vec::new();
        for (line, text) in self.buffer.lines().iter().enumerate() {
            for bytes in text::wrap(text, text_width) {
                rows.push(WrappedRow { line, bytes });
            }
        }
        rows
    }

    fn cursor_position(&self, rows: &[WrappedRow]) -> CursorPosition {
        let DataCursor(line, _) = self.buffer.cursor();
        let before = self.before_cursor();
        let row = rows
            .iter()
            .rposition(|row| row.line == line && row.bytes.start <= before.len())
            .unwrap_or(0);
        let column = text::width(&before[rows[row].bytes.start..]);
        CursorPosition { row, column }
    }

    /// Moves the cursor up or down on the screen. Returns false if there is no such row.
    fn move_by_row(&mut self, step: isize) -> bool {
        let rows = self.wrapped_rows();
        let cursor = self.cursor_position(&rows);
        let Some(target) = cursor.row.checked_add_signed(step).and_then(|row| rows.get(row)) else {
            return false;
        };
        let line = &self.buffer.lines()[target.line];
        let offset = offset_at_column(line, &target.bytes, cursor.column);
        let line_index = u16::try_from(target.line).unwrap_or(u16::MAX);
        let char_index = u16::try_from(line[..offset].chars().count()).unwrap_or(u16::MAX);
        self.buffer.move_cursor(CursorMove::Jump(line_index, char_index));
        true
    }

    pub fn height(&mut self, columns: usize) -> usize {
        self.columns = columns;
        self.wrapped_rows().len()
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect, has_focus: bool) {
        if area.is_empty() {
            return;
        }
        self.columns = area.width.into();
        let rows = self.wrapped_rows();
        let cursor = self.cursor_position(&rows);
        self.first_visible_row = scroll_offset(self.first_visible_row, cursor.row, rows.len(), area.height.into());
        for (row, row_area) in rows[self.first_visible_row..].iter().zip(area.rows()) {
            frame.render_widget(self.render_row(row), row_area);
        }
        if has_focus {
            let x = area.x + cursor.column.min(self.columns - 1) as u16;
            let y = area.y + (cursor.row - self.first_visible_row) as u16;
            frame.set_cursor_position((x, y));
        }
    }

    fn render_row(&self, row: &WrappedRow) -> Row {
        if self.is_empty() {
            return text::truncate([span(&self.placeholder, MUTED)], self.columns);
        }
        let line = &self.buffer.lines()[row.line];
        Row::from(span(text::sanitize(&line[row.bytes.clone()]), PLAIN))
    }
}

/// The last offset in one `row` of `line` at which the cursor is not to the right of `column`.
fn offset_at_column(line: &str, row: &Range<usize>, column: usize) -> usize {
    let mut found = row.start;
    for offset in row.start..=row.end {
        let starts_next_row = offset == row.end && offset < line.len();
        if starts_next_row || !line.is_char_boundary(offset) {
            continue;
        }
        if text::width(&line[row.start..offset]) > column {
            break;
        }
        found = offset;
    }
    found
}

/// The key of [`TextArea`] that does what `key` does in a shell. `None` if `key` does not edit.
fn text_area_key(key: Key) -> Option<KeyEvent> {
    let plain = |code| KeyEvent::new(code, KeyModifiers::NONE);
    let ctrl = |code| KeyEvent::new(code, KeyModifiers::CONTROL);
    let alt = |code| KeyEvent::new(code, KeyModifiers::ALT);
    Some(match key {
        Key::Char(character) => plain(KeyCode::Char(character)),
        Key::Ctrl('j') | Key::Shift(KeyCode::Enter) => plain(KeyCode::Enter),
        // TextArea deletes to the start of the line with Ctrl+J.
        Key::Ctrl('u') => ctrl(KeyCode::Char('j')),
        // TextArea undoes with Ctrl+U. Terminals report a shell's Ctrl+_ in three ways.
        Key::Ctrl('7' | '_' | '-') => ctrl(KeyCode::Char('u')),
        Key::Ctrl(letter @ ('a' | 'b' | 'd' | 'e' | 'f' | 'h' | 'k' | 'w' | 'y')) => ctrl(KeyCode::Char(letter)),
        Key::Alt(KeyCode::Left) | Key::CtrlCode(KeyCode::Left) => ctrl(KeyCode::Left),
        Key::Alt(KeyCode::Right) | Key::CtrlCode(KeyCode::Right) => ctrl(KeyCode::Right),
        Key::Alt(code @ (KeyCode::Char('b' | 'd' | 'f') | KeyCode::Backspace)) => alt(code),
        Key::Left => plain(KeyCode::Left),
        Key::Right => plain(KeyCode::Right),
        Key::Plain(code @ (KeyCode::Backspace | KeyCode::Delete | KeyCode::Home | KeyCode::End)) => plain(code),
        Key::Shift(KeyCode::Backspace) => plain(KeyCode::Backspace),
        _ => return None,
    })
}
