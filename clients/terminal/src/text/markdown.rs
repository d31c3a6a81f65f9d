//! Markdown, which may be cut off anywhere while it streams.

use pulldown_cmark::{CodeBlockKind, Event, Options, Tag, TagEnd};
use rang_protocol::emphasis::parse_markdown;
use ratatui::style::Style;
use ratatui::text::Span;

use super::row::span;
use super::table::{Cell, write_table};
use super::writer::RowWriter;
use crate::theme::{BULLET, CODE, CODE_BLOCK, LINK, MARKDOWN_HEADING, MUTED, PLAIN};

struct Renderer<'a> {
    out: &'a mut RowWriter,
    /// The line or table cell that is being collected.
    line: Vec<Span<'static>>,
    /// The styles of the open tags, outermost first.
    styles: Vec<Style>,
    lists: Vec<List>,
    links: Vec<Link>,
    code_block: Option<CodeBlock>,
    table: Vec<Vec<Cell>>,
}

enum List {
    Bulleted,
    Numbered { next: u64 },
}

struct Link {
    url: String,
    /// The index in [`Renderer::line`] at which its text starts.
    first_span: usize,
}

struct CodeBlock {
    is_diff: bool,
    text: String,
}

impl RowWriter {
    pub fn markdown(&mut self, source: &str, style: Style) {
        let mut renderer = Renderer {
            out: self,
            line: Vec::new(),
            styles: vec![style],
            lists: Vec::new(),
            links: Vec::new(),
            code_block: None,
            table: Vec::new(),
        };
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
        let mut is_first_block = true;
        for event in parse_markdown(source, options) {
            if renderer.starts_block(&event) {
                if !is_first_block {
                    renderer.end_line();
                    renderer.out.blank_line();
                }
                is_first_block = false;
            }
            renderer.handle(event);
        }
        renderer.end_line();
    }
}

impl Renderer<'_> {
    /// Whether `event` starts something that a blank line sets apart. Inside a list, code and lists follow closely.
    fn starts_block(&self, event: &Event) -> bool {
        match event {
            Event::Start(Tag::List(_) | Tag::CodeBlock(_)) => self.lists.is_empty(),
            Event::Start(
                Tag::Paragraph | Tag::Heading { .. } | Tag::BlockQuote(_) | Tag::Table(_) | Tag::HtmlBlock,
            ) => true,
            Event::Rule => true,
            _ => false,
        }
    }

    fn current_style(&self) -> Style {
        self.styles.iter().fold(PLAIN, |outer, inner| outer.patch(*inner))
    }

    fn add_text(&mut self, text: &str, style: Style) {
        self.line.push(span(text, self.current_style().patch(style)));
    }

    fn end_line(&mut self) {
        if !self.line.is_empty() {
            self.out.wrapped(std::mem::take(&mut self.line));
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.start_tag(tag),
            Event::End(tag) => self.end_tag(tag),
            Event::Text(text) => match &mut self.code_block {
                Some(block) => block.text.push_str(&text),
                None => self.add_text(&text, PLAIN),
            },
            Event::Code(code) => self.add_text(&code, CODE),
            Event::Html(html) => self.out.text(&html, self.current_style()),
            Event::InlineHtml(text)
            | Event::InlineMath(text)
            | Event::DisplayMath(text)
            | Event::FootnoteReference(text) => {
                self.add_text(&text, PLAIN);
            }
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::Rule => {
                let dashes = "─".repeat(self.out.text_width());
                self.out.truncated([span(dashes, MUTED)]);
            }
            Event::TaskListMarker(true) => self.add_text("[x] ", MUTED),
            Event::TaskListMarker(false) => self.add_text("[ ] ", MUTED),
        }
    }

    fn start_tag(&mut self, tag: Tag) {
        match tag {
            Tag::Heading { .. } => self.styles.push(MARKDOWN_HEADING),
            Tag::Emphasis => self.styles.push(PLAIN.italic()),
            Tag::Strong => self.styles.push(PLAIN.bold()),
            Tag::Strikethrough => self.styles.push(PLAIN.crossed_out()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push(Link {
                    url: dest_url.into_string(),
                    first_span: self.line.len(),
                });
                self.styles.push(LINK);
            }
            Tag::BlockQuote(_) => self.out.indent(span("│ ", MUTED)),
            Tag::CodeBlock(kind) => {
                self.end_line();
                let is_diff = matches!(kind, CodeBlockKind::Fenced(language) if &*language == "diff");
                self.code_block = Some(CodeBlock {
                    is_diff,
                    text: String::new(),
                });
            }
            Tag::List(first_number) => {
                self.end_line();
                self.lists.push(match first_number {
                    Some(next) => List::Numbered { next },
                    None => List::Bulleted,
                });
            }
            Tag::Item => {
                let bullet = self.next_bullet();
                self.out.hanging_indent(span(bullet, BULLET));
            }
            Tag::TableHead => {
                self.styles.push(PLAIN.bold());
                self.table.push(Vec::new());
            }
            Tag::TableRow => self.table.push(Vec::new()),
            _ => {}
        }
    }

    fn next_bullet(&mut self) -> String {
        let Some(List::Numbered { next }) = self.lists.last_mut() else {
            return "• ".to_owned();
        };
        let bullet = format!("{next}. ");
        *next += 1;
        bullet
    }

    fn end_tag(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Paragraph => self.end_line(),
            TagEnd::Heading(_) => {
                self.end_line();
                self.styles.pop();
            }
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::TableHead => {
                self.styles.pop();
            }
            TagEnd::Link | TagEnd::Image => self.end_link(),
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.end_line();
                self.out.outdent();
            }
            TagEnd::CodeBlock => self.end_code_block(),
            TagEnd::List(_) => {
                self.lists.pop();
            }
            TagEnd::TableCell => {
                let cell = std::mem::take(&mut self.line);
                self.table.last_mut().expect("a cell is in a row").push(cell);
            }
            TagEnd::Table => write_table(self.out, std::mem::take(&mut self.table)),
            _ => {}
        }
    }

    /// Shows where a link leads, unless its text already does.
    fn end_link(&mut self) {
        self.styles.pop();
        let link = self.links.pop().expect("the parser ends only what it has started");
        let text: String = self
            .line
            .iter()
            .skip(link.first_span)
            .map(|part| &*part.content)
            .collect();
        if text != link.url {
            self.add_text(&format!(" ({})", link.url), MUTED);
        }
    }

    fn end_code_block(&mut self) {
        let block = self
            .code_block
            .take()
            .expect("the parser ends only what it has started");
        let style = self.current_style().patch(CODE_BLOCK);
        self.out.indented(span("  ", PLAIN), |out| {
            if block.is_diff {
                out.diff(&block.text);
            } else {
                out.text(&block.text, style);
            }
        });
    }
}
