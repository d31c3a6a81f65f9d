//! The styles. They use the terminal's own palette and no background, and no meaning rests on colour alone.

use rang_protocol::NoticeLevel;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;

pub const PLAIN: Style = Style::new();
pub const MUTED: Style = PLAIN.add_modifier(Modifier::DIM);
pub const STRONG: Style = PLAIN.add_modifier(Modifier::BOLD);
pub const THINKING: Style = MUTED.add_modifier(Modifier::ITALIC);
pub const SELECTED: Style = PLAIN
    .fg(Color::Reset)
    .add_modifier(Modifier::REVERSED)
    .remove_modifier(Modifier::DIM);
pub const ACCENT: Style = PLAIN.fg(Color::Cyan);
pub const HEADING: Style = ACCENT.add_modifier(Modifier::BOLD);
pub const TASK: Style = PLAIN.fg(Color::Magenta);
pub const GOOD: Style = PLAIN.fg(Color::Green);
pub const WARNING: Style = PLAIN.fg(Color::Yellow);
pub const BAD: Style = PLAIN.fg(Color::Red);

/// The symbol before a notice, in the style of the notice.
pub fn notice_mark(level: NoticeLevel) -> Span<'static> {
    match level {
        NoticeLevel::Info => Span::styled("· ", MUTED),
        NoticeLevel::Warning => Span::styled("! ", WARNING),
        NoticeLevel::Error => Span::styled("✗ ", BAD),
    }
}

/// The symbol before something that passed or failed.
pub fn result_mark(passed: bool) -> Span<'static> {
    if passed {
        Span::styled("✓ ", GOOD)
    } else {
        Span::styled("✗ ", BAD)
    }
}

/// The symbol before something that can be opened and folded.
pub fn fold_mark(is_open: bool, style: Style) -> Span<'static> {
    Span::styled(if is_open { "▾ " } else { "▸ " }, style)
}
