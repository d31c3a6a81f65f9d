//! One thing in the conversation, and its rows.

use rang::protocol::{Block, NoticeLevel};

use super::{Task, Tool};
use crate::text::{self, Row, Sheet, span};
use crate::theme::{self, HEADING, MUTED, PLAIN, STRONG, TASK, THOUGHT};

pub enum Content {
    User(String),
    Reply(String),
    Thinking(String),
    Tool(Tool),
    /// What rang or an extension told the model.
    Note(String),
    Notice(NoticeLevel, String),
    Task(Task),
    /// With the size of the context before and after, if that is known.
    Compaction {
        summary: String,
        tokens: Option<(u64, u64)>,
    },
}

pub struct Item {
    content: Content,
    is_open: bool,
    /// Whether it belongs to the task before it.
    pub is_turn: bool,
    pub is_hidden: bool,
    /// Its rows and their width. Only items that come into view are ever laid out.
    written: Option<(usize, Vec<Row>)>,
}

impl Item {
    pub fn new(content: Content, is_open: bool, is_turn: bool) -> Self {
        Self {
            content,
            is_open,
            is_turn,
            is_hidden: false,
            written: None,
        }
    }

    pub fn content(&self) -> &Content {
        &self.content
    }

    pub fn content_mut(&mut self) -> &mut Content {
        self.written = None;
        &mut self.content
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn set_open(&mut self, is_open: bool) {
        (self.is_open, self.written) = (is_open, None);
    }

    pub fn is_notice(&self) -> bool {
        matches!(self.content, Content::Notice(..))
    }

    pub fn folds(&self) -> bool {
        !self.is_hidden && !matches!(self.content, Content::User(_) | Content::Reply(_) | Content::Notice(..))
    }

    pub fn rows(&mut self, columns: usize) -> &[Row] {
        if self.is_hidden {
            return &[];
        }
        self.written.take_if(|(width, _)| *width != columns);
        let write = |sheet: &mut Sheet| {
            if self.is_turn {
                sheet.indent(span("│ ", TASK));
            }
            self.content.write(sheet, self.is_open);
            sheet.gap();
        };
        &self
            .written
            .get_or_insert_with(|| (columns, Sheet::rows(columns, write)))
            .1
    }
}

impl Content {
    pub fn of_block(block: &Block) -> Option<Self> {
        match block {
            Block::Text { text, .. } => Some(Self::Reply(text.clone())),
            Block::Thinking { thinking, .. } if !thinking.is_empty() => Some(Self::Thinking(thinking.clone())),
            Block::ToolCall(call) => Some(Self::Tool(Tool::new(call.clone()))),
            _ => None,
        }
    }

    fn write(&self, sheet: &mut Sheet, is_open: bool) {
        let mark = fold_mark(is_open);
        match self {
            Self::User(text) => sheet.under(span("› ", HEADING), |sheet| sheet.text(text, STRONG)),
            Self::Reply(text) => sheet.markdown(text, PLAIN),
            Self::Thinking(text) if is_open => sheet.under(span(mark, MUTED), |sheet| sheet.markdown(text, THOUGHT)),
            Self::Thinking(_) => sheet.row([span(mark, MUTED), span("Thinking", THOUGHT)]),
            Self::Tool(tool) => tool.write(sheet, is_open),
            Self::Note(text) if is_open => sheet.marked((mark, MUTED), text),
            Self::Note(text) => sheet.row([span(mark, MUTED), span(text, MUTED)]),
            Self::Notice(level, text) => sheet.marked(theme::notice(*level), text),
            Self::Task(task) => task.write(sheet, is_open),
            Self::Compaction { summary, tokens } => {
                let sizes =
                    tokens.map(|(before, after)| format!(" · {} → {} tokens", text::short(before), text::short(after)));
                sheet.row([
                    span(mark, TASK),
                    span("Compacted", TASK),
                    span(sizes.unwrap_or_default(), MUTED),
                ]);
                if is_open {
                    sheet.under(span("  ", PLAIN), |sheet| sheet.markdown(summary, PLAIN));
                }
            }
        }
    }
}

pub fn fold_mark(is_open: bool) -> &'static str {
    if is_open { "▾ " } else { "▸ " }
}

pub fn text_with_images(content: &[Block]) -> String {
    let part = |block: &Block| match block {
        Block::Image(image) => Some(format!("[{}]", image.mime_type)),
        other => other.as_text().map(String::from),
    };
    content.iter().filter_map(part).collect::<Vec<_>>().join("\n")
}
