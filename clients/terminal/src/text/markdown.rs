//! Markdown, which may be cut off anywhere while it streams.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use ratatui::style::Style;
use ratatui::text::Span;

use super::{Row, Sheet, span, width};
use crate::theme::{ACCENT, HEADING, MUTED, PLAIN};

type Inline = Vec<Span<'static>>;

struct Writer<'a> {
    sheet: &'a mut Sheet,
    inline: Inline,
    styles: Vec<Style>,
    /// For each open list, its next number.
    lists: Vec<Option<u64>>,
    /// For each open link, its address and where its text starts in `inline`.
    links: Vec<(String, usize)>,
    /// Whether the open code block is a diff, and its text.
    code: Option<(bool, String)>,
    table: Vec<Vec<Inline>>,
}

impl Sheet {
    pub fn markdown(&mut self, source: &str, style: Style) {
        let mut writer = Writer {
            sheet: self,
            inline: Vec::new(),
            styles: vec![style],
            lists: Vec::new(),
            links: Vec::new(),
            code: None,
            table: Vec::new(),
        };
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
        let mut blocks_begun = false;
        for event in Parser::new_ext(source, options) {
            let starts_block = match &event {
                Event::Start(Tag::List(_) | Tag::CodeBlock(_)) => writer.lists.is_empty(),
                Event::Start(tag) => {
                    matches!(
                        tag,
                        Tag::Paragraph | Tag::Heading { .. } | Tag::BlockQuote(_) | Tag::Table(_) | Tag::HtmlBlock
                    )
                }
                other => *other == Event::Rule,
            };
            if starts_block && std::mem::replace(&mut blocks_begun, true) {
                writer.flush();
                writer.sheet.gap();
            }
            writer.take(event);
        }
        writer.flush();
    }
}

impl Writer<'_> {
    fn style(&self) -> Style {
        self.styles.iter().fold(PLAIN, |style, inner| style.patch(*inner))
    }

    fn add(&mut self, text: impl Into<String>, style: Style) {
        self.inline.push(span(text, self.style().patch(style)));
    }

    fn flush(&mut self) {
        if !self.inline.is_empty() {
            self.sheet.line(std::mem::take(&mut self.inline));
        }
    }

    fn take(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            Event::Text(text) => match &mut self.code {
                Some((_, code)) => code.push_str(&text),
                None => self.add(&*text, PLAIN),
            },
            Event::Code(code) => self.add(&*code, ACCENT),
            Event::Html(html) => self.sheet.text(&html, self.style()),
            Event::InlineHtml(text)
            | Event::InlineMath(text)
            | Event::DisplayMath(text)
            | Event::FootnoteReference(text) => self.add(&*text, PLAIN),
            Event::SoftBreak | Event::HardBreak => self.flush(),
            Event::Rule => self.sheet.row([span("─".repeat(self.sheet.room()), MUTED)]),
            Event::TaskListMarker(done) => self.add(if done { "[x] " } else { "[ ] " }, MUTED),
        }
    }

    fn open(&mut self, tag: Tag) {
        match tag {
            Tag::Heading { .. } => self.styles.push(HEADING),
            Tag::Emphasis => self.styles.push(PLAIN.italic()),
            Tag::Strong => self.styles.push(PLAIN.bold()),
            Tag::Strikethrough => self.styles.push(PLAIN.crossed_out()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push((dest_url.into_string(), self.inline.len()));
                self.styles.push(PLAIN.underlined());
            }
            Tag::BlockQuote(_) => self.sheet.indent(span("│ ", MUTED)),
            Tag::CodeBlock(kind) => {
                self.flush();
                self.code = Some((
                    matches!(kind, CodeBlockKind::Fenced(name) if &*name == "diff"),
                    String::new(),
                ));
            }
            Tag::List(first) => {
                self.flush();
                self.lists.push(first);
            }
            Tag::Item => {
                let number = self
                    .lists
                    .last_mut()
                    .and_then(Option::as_mut)
                    .map(|next| std::mem::replace(next, *next + 1));
                self.sheet
                    .hang(span(number.map_or("• ".into(), |number| format!("{number}. ")), MUTED));
            }
            Tag::TableHead => {
                self.styles.push(PLAIN.bold());
                self.table.push(Vec::new());
            }
            Tag::TableRow => self.table.push(Vec::new()),
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Paragraph => self.flush(),
            TagEnd::Heading(_) => {
                self.flush();
                self.styles.pop();
            }
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::TableHead => _ = self.styles.pop(),
            TagEnd::Link | TagEnd::Image => {
                self.styles.pop();
                let (address, start) = self.links.pop().unwrap_or_default();
                if self
                    .inline
                    .iter()
                    .skip(start)
                    .map(|part| &*part.content)
                    .collect::<String>()
                    != address
                {
                    self.add(format!(" ({address})"), MUTED);
                }
            }
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.flush();
                self.sheet.outdent();
            }
            TagEnd::CodeBlock => {
                let ((is_diff, code), style) = (self.code.take().unwrap_or_default(), self.style().patch(ACCENT));
                self.sheet.under(span("  ", PLAIN), |sheet| {
                    if is_diff {
                        sheet.diff(&code)
                    } else {
                        sheet.text(&code, style)
                    }
                });
            }
            TagEnd::List(_) => _ = self.lists.pop(),
            TagEnd::TableCell => {
                let cell = std::mem::take(&mut self.inline);
                self.table.last_mut().expect("a cell is in a row").push(cell);
            }
            TagEnd::Table => table(self.sheet, std::mem::take(&mut self.table)),
            _ => {}
        }
    }
}

fn table(sheet: &mut Sheet, rows: Vec<Vec<Inline>>) {
    const GAP: usize = 2;
    let cell_width = |cell: &Inline| cell.iter().map(|part| width(&part.content)).sum::<usize>();
    let widest = |column| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(cell_width)
            .fold(2, usize::max)
    };
    let mut widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(widest).collect();
    let room = sheet.room().saturating_sub(GAP * widths.len().saturating_sub(1));
    let fits = |cap: &usize| widths.iter().map(|width| width.min(cap)).sum::<usize>() <= room;
    let Some(cap) = (2..=room).rev().find(fits) else {
        // Too many columns to stand side by side.
        let joined = |row: Vec<Inline>| row.join(&span(" | ", MUTED));
        return rows.into_iter().for_each(|row| sheet.line(joined(row)));
    };
    widths.iter_mut().for_each(|width| *width = cap.min(*width));
    for (place, row) in rows.into_iter().enumerate() {
        let wrap = |(cell, width): (Inline, &usize)| Sheet::rows(*width, |sheet| sheet.line(cell));
        let cells: Vec<Vec<Row>> = row.into_iter().zip(&widths).map(wrap).collect();
        for line in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            let mut spans = Vec::new();
            for (cell, width) in cells.iter().zip(&widths) {
                let part = cell.get(line).cloned().unwrap_or_default();
                let padding = span(" ".repeat((width + GAP).saturating_sub(part.width())), PLAIN);
                spans.extend(part.spans.into_iter().chain([padding]));
            }
            spans.pop();
            sheet.line(spans);
        }
        if place == 0 {
            let dashes: Vec<_> = widths.iter().map(|width| "─".repeat(*width)).collect();
            sheet.row([span(dashes.join(&" ".repeat(GAP)), MUTED)]);
        }
    }
}
