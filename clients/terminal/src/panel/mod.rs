//! What opens over the chat: lists, forms and pages. The topmost one gets the keys.

mod form;
mod pager;
mod picker;

use std::ops::Range;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Span;

pub use form::Form;
pub use pager::{Pager, Reader};
pub use picker::{Choice, Picker};

use crate::app::App;
use crate::field::Field;
use crate::text::{self, Row, span};
use crate::theme::{HEADING, MUTED, PLAIN, SELECTED};

pub trait Panel {
    /// The rows that it wants at the bottom of the screen, or `None` for all of them.
    fn height(&mut self, _columns: usize) -> Option<usize> {
        None
    }

    fn draw(&mut self, app: &App, frame: &mut Frame, area: Rect);

    fn key(&mut self, app: &mut App, key: Key) -> Next;

    /// Where pasted text goes.
    fn field(&mut self) -> Option<&mut Field> {
        None
    }
}

#[derive(PartialEq)]
pub enum Next {
    Stay,
    Close,
}

/// A key press, in a form that is short to match on.
#[derive(Clone, Copy, PartialEq)]
pub enum Key {
    Char(char),
    Ctrl(char),
    CtrlAlt(char),
    Enter,
    Esc,
    Tab,
    BackTab,
    Up,
    Down,
    Left,
    Right,
    PageUp,
    PageDown,
    /// Rows down, or up if negative.
    Wheel(isize),
    Plain(KeyCode),
    Shift(KeyCode),
    Control(KeyCode),
    Alt(KeyCode),
}

impl From<KeyEvent> for Key {
    fn from(KeyEvent { code, modifiers, .. }: KeyEvent) -> Self {
        match (
            code,
            modifiers.contains(KeyModifiers::CONTROL),
            modifiers.contains(KeyModifiers::ALT),
        ) {
            (KeyCode::Char(character), true, true) => Self::CtrlAlt(character),
            (KeyCode::Char(character), true, false) => Self::Ctrl(character),
            (KeyCode::Char(character), false, false) => Self::Char(character),
            (_, _, true) => Self::Alt(code),
            (_, true, _) => Self::Control(code),
            (KeyCode::BackTab, ..) => Self::BackTab,
            _ if modifiers.contains(KeyModifiers::SHIFT) => Self::Shift(code),
            (KeyCode::Enter, ..) => Self::Enter,
            (KeyCode::Esc, ..) => Self::Esc,
            (KeyCode::Tab, ..) => Self::Tab,
            (KeyCode::Up, ..) => Self::Up,
            (KeyCode::Down, ..) => Self::Down,
            (KeyCode::Left, ..) => Self::Left,
            (KeyCode::Right, ..) => Self::Right,
            (KeyCode::PageUp, ..) => Self::PageUp,
            (KeyCode::PageDown, ..) => Self::PageDown,
            _ => Self::Plain(code),
        }
    }
}

/// A place in a list, and the part of the list that is in view.
#[derive(Default, Clone, Copy)]
pub struct Cursor {
    pub at: usize,
    top: usize,
}

impl Cursor {
    pub fn at(at: usize) -> Self {
        Self { at, top: 0 }
    }

    /// Says whether it is a key that moves.
    pub fn key(&mut self, key: Key, count: usize) -> bool {
        let last = count.saturating_sub(1);
        self.at = match key {
            Key::Up => self.at.checked_sub(1).unwrap_or(last),
            Key::Down if self.at >= last => 0,
            Key::Down => self.at + 1,
            Key::PageUp => self.at.saturating_sub(10),
            Key::PageDown => last.min(self.at + 10),
            Key::Wheel(rows) => last.min(self.at.saturating_add_signed(rows.signum())),
            _ => return false,
        };
        true
    }

    pub fn window(&mut self, count: usize, height: usize) -> Range<usize> {
        self.at = self.at.min(count.saturating_sub(1));
        self.top = self
            .top
            .min(count.saturating_sub(height))
            .max((self.at + 1).saturating_sub(height))
            .min(self.at);
        self.top..count.min(self.top + height)
    }
}

pub fn choice_row(mut spans: Vec<Span<'static>>, aside: String, is_selected: bool, columns: usize) -> Row {
    spans.insert(0, span(if is_selected { "› " } else { "  " }, PLAIN));
    let row = text::spread(spans, vec![span(aside, MUTED)], span(" ", PLAIN), columns);
    if is_selected { highlighted(row) } else { row }
}

pub fn highlighted(row: Row) -> Row {
    row.into_iter().map(|part| part.patch_style(SELECTED)).collect()
}

/// Draws a panel's title and its keys, and returns the space between them.
pub fn frame_with(frame: &mut Frame, area: Rect, title: &str, keys: &str) -> Rect {
    let [top, inside, bottom] =
        Layout::vertical([Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)]).areas(area);
    frame.render_widget(text::rule(span(title, HEADING), area.width.into()), top);
    frame.render_widget(text::rule(span(keys, MUTED), area.width.into()), bottom);
    inside
}

/// Takes up to `rows` from the top of `area`.
pub fn take_top(area: &mut Rect, rows: usize) -> Rect {
    let top = Rect {
        height: rows.min(area.height.into()) as u16,
        ..*area
    };
    (area.y, area.height) = (top.bottom(), area.height - top.height);
    top
}

/// Takes up to `rows` from the bottom of `area`.
pub fn take_bottom(area: &mut Rect, rows: usize) -> Rect {
    let kept = take_top(area, usize::from(area.height).saturating_sub(rows));
    std::mem::replace(area, kept)
}

/// Draws `label` at the left of `area`, and returns the rest.
pub fn after_label(frame: &mut Frame, area: Rect, label: Span<'static>) -> Rect {
    let width = area.width.min(label.width() as u16);
    frame.render_widget(label, area);
    Rect {
        x: area.x + width,
        width: area.width - width,
        ..area
    }
}
