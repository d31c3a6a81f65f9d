//! A key press, in a form that is short to match on.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

/// Opens the focused text in the user's own editor.
pub const EXTERNAL_EDITOR_KEY: Key = Key::Ctrl('g');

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
    /// The mouse wheel: rows down, or up if negative.
    Wheel(isize),
    /// Any other key, with no modifier.
    Plain(KeyCode),
    Shift(KeyCode),
    /// Ctrl with a key that is not a character.
    CtrlCode(KeyCode),
    Alt(KeyCode),
}

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        let has_ctrl = event.modifiers.contains(KeyModifiers::CONTROL);
        let has_alt = event.modifiers.contains(KeyModifiers::ALT);
        let has_shift = event.modifiers.contains(KeyModifiers::SHIFT);
        match event.code {
            KeyCode::Char(character) if has_ctrl && has_alt => Self::CtrlAlt(character),
            KeyCode::Char(character) if has_ctrl => Self::Ctrl(character),
            code if has_alt => Self::Alt(code),
            code if has_ctrl => Self::CtrlCode(code),
            // For these two, Shift is already part of the code.
            KeyCode::Char(character) => Self::Char(character),
            KeyCode::BackTab => Self::BackTab,
            code if has_shift => Self::Shift(code),
            KeyCode::Enter => Self::Enter,
            KeyCode::Esc => Self::Esc,
            KeyCode::Tab => Self::Tab,
            KeyCode::Up => Self::Up,
            KeyCode::Down => Self::Down,
            KeyCode::Left => Self::Left,
            KeyCode::Right => Self::Right,
            KeyCode::PageUp => Self::PageUp,
            KeyCode::PageDown => Self::PageDown,
            code => Self::Plain(code),
        }
    }
}
