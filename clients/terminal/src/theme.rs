//! The styles. They use the terminal's own palette and no background, and no meaning rests on colour alone.

use rang::protocol::NoticeLevel;
use ratatui::style::{Color, Modifier, Style};

pub const PLAIN: Style = Style::new();
pub const MUTED: Style = PLAIN.add_modifier(Modifier::DIM);
pub const STRONG: Style = PLAIN.add_modifier(Modifier::BOLD);
pub const THOUGHT: Style = MUTED.add_modifier(Modifier::ITALIC);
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

/// The mark and the style of a notice.
pub fn notice(level: NoticeLevel) -> (&'static str, Style) {
    match level {
        NoticeLevel::Info => ("· ", MUTED),
        NoticeLevel::Warning => ("! ", WARNING),
        NoticeLevel::Error => ("✗ ", BAD),
    }
}

/// The mark and the style of something that passed or failed.
pub fn verdict(passed: bool) -> (&'static str, Style) {
    if passed { ("✓ ", GOOD) } else { ("✗ ", BAD) }
}
