//! Rows of one width, written from the top down.

use ratatui::style::Style;
use ratatui::text::Span;

use super::{Row, breaks, fit, shown, span};
use crate::theme::{HEADING, MUTED, PLAIN};

pub struct Sheet {
    pub rows: Vec<Row>,
    width: usize,
    margins: Vec<Margin>,
    ends_in_gap: bool,
}

struct Margin {
    /// Stands in place of `rest` in the first row.
    first: Option<Span<'static>>,
    rest: Span<'static>,
}

impl Sheet {
    pub fn new(width: usize) -> Self {
        Self {
            rows: Vec::new(),
            width,
            margins: Vec::new(),
            ends_in_gap: true,
        }
    }

    pub fn rows(width: usize, write: impl FnOnce(&mut Self)) -> Vec<Row> {
        let mut sheet = Self::new(width);
        write(&mut sheet);
        sheet.rows
    }

    /// The columns inside the margins.
    pub fn room(&self) -> usize {
        self.width
            .saturating_sub(self.margins.iter().map(|margin| margin.rest.width()).sum())
            .max(2)
    }

    /// Puts `bar` before every row, until [`Self::outdent`].
    pub fn indent(&mut self, bar: Span<'static>) {
        self.margins.push(Margin { first: None, rest: bar });
    }

    /// Puts `mark` before the next row and as much space before the others, until [`Self::outdent`].
    pub fn hang(&mut self, mark: Span<'static>) {
        let mark = span(shown(&mark.content), mark.style);
        self.margins.push(Margin {
            rest: span(" ".repeat(mark.width()), PLAIN),
            first: Some(mark),
        });
    }

    pub fn outdent(&mut self) {
        self.margins.pop();
    }

    pub fn under(&mut self, mark: Span<'static>, write: impl FnOnce(&mut Self)) {
        self.hang(mark);
        write(self);
        self.outdent();
    }

    fn push(&mut self, spans: impl IntoIterator<Item = Span<'static>>) {
        let margins = self
            .margins
            .iter_mut()
            .map(|margin| margin.first.take().unwrap_or_else(|| margin.rest.clone()));
        self.rows.push(margins.chain(spans).collect());
        self.ends_in_gap = false;
    }

    /// An empty row, unless one is there already.
    pub fn gap(&mut self) {
        if !self.ends_in_gap && self.margins.iter().all(|margin| margin.first.is_none()) {
            self.push([]);
            self.ends_in_gap = true;
        }
    }

    /// One row, cut to fit.
    pub fn row(&mut self, spans: impl IntoIterator<Item = Span<'static>>) {
        self.push(fit(spans, self.room()).spans);
    }

    /// One line, wrapped.
    pub fn line(&mut self, spans: impl IntoIterator<Item = Span<'static>>) {
        let (mut line, mut runs) = (String::new(), Vec::new());
        for part in spans {
            let start = line.len();
            line.push_str(&shown(&part.content));
            runs.push((start..line.len(), part.style));
        }
        for row in breaks(&line, self.room()) {
            let within = runs
                .iter()
                .map(|(run, style)| (run.start.max(row.start)..run.end.min(row.end), style));
            self.push(
                within
                    .filter(|(run, _)| !run.is_empty())
                    .map(|(run, style)| span(&line[run], *style)),
            );
        }
    }

    /// Any number of lines, wrapped.
    pub fn text(&mut self, text: &str, style: Style) {
        text.lines().for_each(|line| self.line([span(line, style)]));
    }

    pub fn marked(&mut self, (mark, style): (&str, Style), text: &str) {
        self.under(span(mark, style), |sheet| sheet.text(text, style));
    }

    /// A text beside its label.
    pub fn labelled(&mut self, label: impl Into<String>, text: &str) {
        self.under(span(label, MUTED), |sheet| sheet.text(text, PLAIN));
    }

    pub fn heading(&mut self, title: &str) {
        self.gap();
        self.text(title, HEADING);
    }

    /// A list under a heading, or nothing if it is empty.
    pub fn list(&mut self, title: &str, mark: &str, items: &[String]) {
        if !items.is_empty() {
            self.heading(title);
            items.iter().for_each(|item| self.labelled(mark, item));
        }
    }
}
