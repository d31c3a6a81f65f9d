//! What all lists have in common: a selection that keys move, and the look of a row.

use std::ops::Range;

use ratatui::text::Span;

use crate::key::Key;
use crate::text::{self, Row, span};
use crate::theme::{MUTED, PLAIN};

const PAGE_ITEMS: usize = 10;
const MAX_LIST_ROWS: usize = 14;

/// The selected item of a list, and how far the list is scrolled.
#[derive(Default, Clone, Copy)]
pub struct Selection {
    pub index: usize,
    first_visible: usize,
}

impl Selection {
    pub fn at(index: usize) -> Self {
        Self {
            index,
            first_visible: 0,
        }
    }

    /// Moves in a list of `count` items. Up and Down wrap around, and keys that do not move are ignored.
    pub fn on_key(&mut self, key: Key, count: usize) {
        let last = count.saturating_sub(1);
        self.index = match key {
            Key::Up if self.index == 0 => last,
            Key::Up => self.index - 1,
            Key::Down if self.index >= last => 0,
            Key::Down => self.index + 1,
            Key::PageUp => self.index.saturating_sub(PAGE_ITEMS),
            Key::PageDown => last.min(self.index + PAGE_ITEMS),
            Key::Wheel(rows) => last.min(self.index.saturating_add_signed(rows.signum())),
            _ => self.index,
        };
    }

    /// Scrolls as little as it takes to show the selection. Returns the items in view.
    pub fn scroll_into_view(&mut self, count: usize, height: usize) -> Range<usize> {
        self.index = self.index.min(count.saturating_sub(1));
        self.first_visible = scroll_offset(self.first_visible, self.index, count, height);
        self.first_visible..count.min(self.first_visible + height)
    }
}

/// The offset nearest to `current` at which a view of `height` rows, out of `count`, is full and shows `target`.
pub fn scroll_offset(current: usize, target: usize, count: usize, height: usize) -> usize {
    let last_full_view = count.saturating_sub(height);
    let target_at_bottom = (target + 1).saturating_sub(height);
    current.min(last_full_view).max(target_at_bottom).min(target)
}

/// The arrow before the selected row, or as much space before the others.
pub fn pointer(is_selected: bool) -> &'static str {
    if is_selected { "› " } else { "  " }
}

/// A row of a list, with `note` at the right edge.
pub fn list_row(label: &[Span<'static>], note: &str, is_selected: bool, columns: usize) -> Row {
    let mut left = vec![span(pointer(is_selected), PLAIN)];
    left.extend_from_slice(label);
    let row = text::justify(left, vec![span(note, MUTED)], span(" ", PLAIN), columns);
    if is_selected { text::highlighted(row) } else { row }
}

/// The rows that a dialog gives to a list of `count` items.
pub fn list_height(count: usize) -> usize {
    count.clamp(1, MAX_LIST_ROWS)
}
