//! Dividing the screen into areas.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Span;

use crate::text::{self, span};
use crate::theme::{HEADING, MUTED};

/// The rows that [`draw_border`] takes.
pub const BORDER_ROWS: usize = 2;

/// Draws a panel's title above it and the hints on its keys below it. Returns the area between them.
pub fn draw_border(frame: &mut Frame, area: Rect, title: &str, key_hints: &str) -> Rect {
    let rows = [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)];
    let [top, inside, bottom] = Layout::vertical(rows).areas(area);
    let columns = usize::from(area.width);
    frame.render_widget(text::rule(span(title, HEADING), columns), top);
    frame.render_widget(text::rule(span(key_hints, MUTED), columns), bottom);
    inside
}

/// Draws `label` at the left of `area`. Returns the area beside it.
pub fn draw_label(frame: &mut Frame, area: Rect, label: Span<'static>) -> Rect {
    let label_width = area.width.min(label.width() as u16);
    frame.render_widget(label, area);
    Rect {
        x: area.x + label_width,
        width: area.width - label_width,
        ..area
    }
}

/// Cuts up to `rows` off the top of `area`, and returns them.
pub fn take_top(area: &mut Rect, rows: usize) -> Rect {
    let height = rows.min(area.height.into()) as u16;
    let top = Rect { height, ..*area };
    area.y += height;
    area.height -= height;
    top
}

/// Cuts up to `rows` off the bottom of `area`, and returns them.
pub fn take_bottom(area: &mut Rect, rows: usize) -> Rect {
    let height = rows.min(area.height.into()) as u16;
    area.height -= height;
    Rect {
        y: area.bottom(),
        height,
        ..*area
    }
}
