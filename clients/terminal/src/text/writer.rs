//! Writes rows of one width from the top down, with nested indentation.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::Span;

use super::row::{Row, sanitize, span, truncate, wrap};
use crate::theme::{HEADING, MUTED, PLAIN};

/// Even under deep indentation, a wide character has to fit.
const MIN_TEXT_WIDTH: usize = 2;

pub struct RowWriter {
    pub rows: Vec<Row>,
    width: usize,
    /// Outermost first.
    indents: Vec<Indent>,
    ends_in_blank_line: bool,
}

struct Indent {
    /// Takes the place of `prefix` in the first row, as a list's bullet does.
    first_prefix: Option<Span<'static>>,
    prefix: Span<'static>,
}

/// The bytes of a line that have one style.
struct StyledRange {
    bytes: Range<usize>,
    style: Style,
}

impl RowWriter {
    pub fn new(width: usize) -> Self {
        Self {
            rows: Vec::new(),
            width,
            indents: Vec::new(),
            ends_in_blank_line: true,
        }
    }

    /// The rows that `write` makes at this width.
    pub fn render(width: usize, write: impl FnOnce(&mut Self)) -> Vec<Row> {
        let mut out = Self::new(width);
        write(&mut out);
        out.rows
    }

    /// The columns that the indentation leaves.
    pub fn text_width(&self) -> usize {
        let indentation = self.indents.iter().map(|indent| indent.prefix.width()).sum();
        self.width.saturating_sub(indentation).max(MIN_TEXT_WIDTH)
    }

    /// Puts `prefix` before every row, until [`Self::outdent`].
    pub fn indent(&mut self, prefix: Span<'static>) {
        self.indents.push(Indent {
            first_prefix: None,
            prefix,
        });
    }

    /// Puts `mark` before the next row and as much space before the others, until [`Self::outdent`].
    pub fn hanging_indent(&mut self, mark: Span<'static>) {
        let mark = span(sanitize(&mark.content), mark.style);
        let prefix = span(" ".repeat(mark.width()), PLAIN);
        self.indents.push(Indent {
            first_prefix: Some(mark),
            prefix,
        });
    }

    pub fn outdent(&mut self) {
        self.indents.pop();
    }

    /// Runs `write` inside a [`Self::hanging_indent`].
    pub fn indented(&mut self, mark: Span<'static>, write: impl FnOnce(&mut Self)) {
        self.hanging_indent(mark);
        write(self);
        self.outdent();
    }

    fn push_row(&mut self, spans: Vec<Span<'static>>) {
        let mut row = Vec::with_capacity(self.indents.len() + spans.len());
        for indent in &mut self.indents {
            match indent.first_prefix.take() {
                Some(first_prefix) => row.push(first_prefix),
                None => row.push(indent.prefix.clone()),
            }
        }
        row.extend(spans);
        self.rows.push(Row::from(row));
        self.ends_in_blank_line = false;
    }

    /// An empty row, unless one is there already or a mark still waits for its text.
    pub fn blank_line(&mut self) {
        let mark_waits = self.indents.iter().any(|indent| indent.first_prefix.is_some());
        if !self.ends_in_blank_line && !mark_waits {
            self.push_row(Vec::new());
            self.ends_in_blank_line = true;
        }
    }

    /// One row, cut to fit.
    pub fn truncated(&mut self, spans: impl IntoIterator<Item = Span<'static>>) {
        let row = truncate(spans, self.text_width());
        self.push_row(row.spans);
    }

    /// One line, in as many rows as it needs.
    pub fn wrapped(&mut self, spans: impl IntoIterator<Item = Span<'static>>) {
        let mut line = String::new();
        let mut styled_ranges = Vec::new();
        for part in spans {
            let start = line.len();
            line.push_str(&sanitize(&part.content));
            styled_ranges.push(StyledRange {
                bytes: start..line.len(),
                style: part.style,
            });
        }
        for row in wrap(&line, self.text_width()) {
            let mut row_spans = Vec::new();
            for styled in &styled_ranges {
                let start = styled.bytes.start.max(row.start);
                let end = styled.bytes.end.min(row.end);
                if start < end {
                    row_spans.push(span(&line[start..end], styled.style));
                }
            }
            self.push_row(row_spans);
        }
    }

    /// Any number of lines, wrapped.
    pub fn text(&mut self, text: &str, style: Style) {
        for line in text.lines() {
            self.wrapped([span(line, style)]);
        }
    }

    /// A text beside `mark`, in the style of the mark.
    pub fn marked(&mut self, mark: Span<'static>, text: &str) {
        let style = mark.style;
        self.indented(mark, |out| out.text(text, style));
    }

    /// A plain text beside a muted label.
    pub fn labelled(&mut self, label: impl Into<String>, text: &str) {
        self.indented(span(label, MUTED), |out| out.text(text, PLAIN));
    }

    pub fn heading(&mut self, title: &str) {
        self.blank_line();
        self.text(title, HEADING);
    }

    /// A list under a heading, or nothing if it is empty.
    pub fn list(&mut self, title: &str, bullet: &str, items: &[String]) {
        if items.is_empty() {
            return;
        }
        self.heading(title);
        for item in items {
            self.labelled(bullet, item);
        }
    }
}

/// Keeps rendered rows from frame to frame, until the width changes or the cache is cleared.
#[derive(Default)]
pub struct RowCache {
    /// `None` while nothing is cached.
    width: Option<usize>,
    rows: Vec<Row>,
}

impl RowCache {
    pub fn clear(&mut self) {
        *self = Self::default();
    }

    pub fn get_or_render(&mut self, width: usize, write: impl FnOnce(&mut RowWriter)) -> &[Row] {
        if self.width != Some(width) {
            self.rows = RowWriter::render(width, write);
            self.width = Some(width);
        }
        &self.rows
    }
}
