//! Diffs, coloured.

use std::time::Duration;

use super::{Sheet, span};
use crate::theme::{ACCENT, BAD, GOOD, MUTED, PLAIN, STRONG};

impl Sheet {
    /// Lines that start with `+`, `-` or a space, under git's headers or none.
    pub fn diff(&mut self, diff: &str) {
        let mut in_header = false;
        for line in diff.lines() {
            let style = match line.bytes().next() {
                _ if line.starts_with("diff --git ") => {
                    in_header = true;
                    self.gap();
                    STRONG
                }
                Some(b'@') => {
                    in_header = false;
                    ACCENT
                }
                _ if in_header && ["index ", "--- ", "+++ "].iter().any(|noise| line.starts_with(noise)) => continue,
                _ if in_header => MUTED,
                Some(b'+') => GOOD,
                Some(b'-') => BAD,
                _ => PLAIN,
            };
            // The sign stays in a column of its own, so that the rest of a wrapped line cannot pass for one.
            let (sign, rest) = line.split_at(usize::from(line.starts_with(['+', '-', ' '])));
            self.under(span(sign, style), |sheet| sheet.line([span(rest, style)]));
        }
    }
}

/// The lines of a unified diff between two texts, without its first header.
pub fn changes(before: &str, after: &str) -> String {
    let diff = similar::TextDiff::configure()
        .timeout(Duration::from_millis(50))
        .diff_lines(before, after);
    let patch = diff.unified_diff().missing_newline_hint(false).to_string();
    patch.split_once('\n').map_or("", |(_header, lines)| lines).to_owned()
}
