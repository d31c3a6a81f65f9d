//! Text made safe to show, and laid out in rows. All text reaches the screen through here.

mod diff;
mod markdown;
mod outline;
mod sheet;

use std::ops::Range;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

pub use diff::changes;
pub use sheet::Sheet;

pub type Row = Line<'static>;

const TAB: &str = "    ";

/// `text` on one line, with whatever a terminal would obey spelt out: control characters, and those that reorder text.
pub fn shown(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => safe.push_str(TAB),
            '\n' => safe.push(' '),
            // Terminals disagree on whether this selector of the emoji style widens its character.
            '\u{fe0f}' => {}
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => safe.extend(character.escape_unicode()),
            _ if character.is_control() => safe.extend(character.escape_debug()),
            _ => safe.push(character),
        }
    }
    safe
}

pub fn span(text: impl Into<String>, style: Style) -> Span<'static> {
    Span::styled(text.into(), style)
}

/// The columns that `text` takes once it is shown.
pub fn width(text: &str) -> usize {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        text.len()
    } else {
        shown(text).width()
    }
}

/// The bytes of each row when one line is wrapped: at spaces where it can be, and else between characters.
pub fn breaks(line: &str, columns: usize) -> Vec<Range<usize>> {
    let (mut rows, mut start) = (Vec::new(), 0);
    if width(line) > columns {
        let (mut used, mut has_word, mut last_gap) = (0, false, None);
        for (at, grapheme) in line.grapheme_indices(true) {
            let (needed, is_space) = (width(grapheme), grapheme == " ");
            // One space may hang over the edge, so that no row starts with it.
            while used + needed > columns + usize::from(is_space) && at > start {
                let (end, used_before) = last_gap.take().unwrap_or((at, used));
                rows.push(start..end);
                (start, used) = (end, used - used_before);
            }
            used += needed;
            has_word |= !is_space;
            if (is_space && has_word) || needed == 2 {
                last_gap = Some((at + grapheme.len(), used));
            }
        }
    }
    rows.push(start..line.len());
    rows
}

/// One row of at most `columns`, which ends in an ellipsis if it was cut.
pub fn fit(spans: impl IntoIterator<Item = Span<'static>>, columns: usize) -> Row {
    // No more of a long text is looked at than could fit.
    let safe = |part: Span| {
        span(
            shown(&part.content[..part.content.floor_char_boundary(columns * 8)]),
            part.style,
        )
    };
    let whole = Row::from_iter(spans.into_iter().map(safe));
    if whole.width() <= columns {
        return whole;
    }
    let (mut row, mut room) = (Row::default(), columns.saturating_sub(1));
    for part in whole.spans {
        let mut graphemes = part.content.grapheme_indices(true);
        match graphemes.find(|(_, grapheme)| room.checked_sub(grapheme.width()).map(|left| room = left).is_none()) {
            Some((end, _)) => {
                row.push_span(span(format!("{}…", &part.content[..end]), part.style));
                break;
            }
            None => row.push_span(part),
        }
    }
    row
}

/// `left` and `right` at the two ends of a row, with `fill` between them. `left` is cut first.
pub fn spread(left: Vec<Span<'static>>, right: Vec<Span<'static>>, fill: Span<'static>, columns: usize) -> Row {
    let right = fit(right, columns / 2);
    let mut row = fit(
        left,
        columns.saturating_sub(right.width() + usize::from(right.width() > 0)),
    );
    row.push_span(span(
        fill.content.repeat(columns.saturating_sub(row.width() + right.width())),
        fill.style,
    ));
    row.extend(right.spans);
    row
}

/// A horizontal line with a title.
pub fn rule(title: Span<'static>, columns: usize) -> Row {
    let dash = |text| span(text, crate::theme::MUTED);
    let left = if title.content.is_empty() {
        vec![]
    } else {
        vec![dash("─ "), title, dash(" ")]
    };
    spread(left, vec![], dash("─"), columns)
}

pub fn paint<'a>(frame: &mut Frame, area: Rect, rows: impl IntoIterator<Item = &'a Row>) {
    rows.into_iter()
        .zip(area.rows())
        .for_each(|(row, place)| frame.render_widget(row, place));
}

/// A count in a few characters: `950`, `12.3k`, `200k`, `1M`.
pub fn short(count: u64) -> String {
    match count {
        ..1_000 => count.to_string(),
        1_000..100_000 => format!("{:.1}k", count as f64 / 1e3).replace(".0", ""),
        100_000..1_000_000 => format!("{}k", count / 1_000),
        _ => format!("{:.1}M", count as f64 / 1e6).replace(".0", ""),
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn dollars(amount: f64) -> String {
    if amount > 0.0 && amount < 1.0 {
        format!("${amount:.3}")
    } else {
        format!("${amount:.2}")
    }
}

/// A bar of `cells` that is filled to `share`.
pub fn gauge(share: f64, cells: usize) -> String {
    let full = (share.clamp(0.0, 1.0) * cells as f64).round() as usize;
    "█".repeat(full) + &"░".repeat(cells - full)
}

/// Whether each word of `query` occurs in `text`, whatever the case.
pub fn matches(query: &str, text: &str) -> bool {
    let text = text.to_lowercase();
    query.to_lowercase().split_whitespace().all(|word| text.contains(word))
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest::proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

        #[test]
        fn wrapping_loses_nothing_and_every_row_fits(line in "[ab 日本é🪃\u{301}]{0,80}", columns in 2..30usize) {
            let rows: Vec<_> = breaks(&line, columns).into_iter().map(|row| &line[row]).collect();
            assert_eq!(rows.concat(), line);
            assert!(rows.iter().all(|row| width(row.trim_end()) <= columns), "{rows:?}");
        }

        #[test]
        fn a_fitted_row_fits_and_holds_no_control_character(line in "[a 日\x1b\x07\t\n\u{9b}]{0,40}", columns in 1..30usize) {
            let row = fit([Span::raw(line.clone()), Span::raw(line)], columns);
            assert!(row.width() <= columns && !row.to_string().contains(char::is_control), "{row:?}");
        }
    }
}
