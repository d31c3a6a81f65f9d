//! A message as a dialect gets it.

use crate::protocol::{AssistantMessage, Block, Image, Message, Model, ToolResultMessage};
use crate::providers::{Compat, Turn};

/// One message, for a dialect to encode.
pub struct Source<'a> {
    pub model: &'a Model,
    pub compat: &'a Compat,
    pub role: Role<'a>,
    /// The text and images of a user message or a result. Blank text and unwanted images are gone.
    pub parts: Vec<Part<'a>>,
    pub keeps_thinking: bool,
    /// The ids to send for the calls of this reply, or of the reply that this result answers.
    pub(super) call_ids: &'a [CallId],
}

pub enum Role<'a> {
    User,
    Assistant(&'a AssistantMessage),
    Result(&'a ToolResultMessage),
}

pub enum Part<'a> {
    Text(String),
    Image(&'a Image),
}

#[derive(Clone)]
pub(super) struct CallId {
    pub stored: String,
    pub sent: String,
}

pub fn parts<'a>(turn: &'a Turn, model: &Model) -> Vec<Part<'a>> {
    let message = &*turn.message;
    let summary = |heading: &str| {
        vec![Part::Text(format!(
            "{heading}\n<summary>\n{}\n</summary>",
            message.text()
        ))]
    };
    match message {
        Message::Assistant(_) => return Vec::new(),
        Message::BashExecution(_) => return vec![Part::Text(message.text())],
        Message::BranchSummary(_) => return summary("Work on a side branch:"),
        Message::CompactionSummary(_) => return summary("This stands for the conversation up to here:"),
        _ => {}
    }
    let mut parts = Vec::new();
    let mut to_leave_out = if model.sees_images() {
        turn.images_left_out
    } else {
        usize::MAX
    };
    for block in message.content() {
        match block {
            Block::Text { text, .. } if !text.trim().is_empty() => parts.push(Part::Text(text.clone())),
            Block::Image(_) if to_leave_out > 0 => {
                to_leave_out -= 1;
                parts.push(Part::Text("[An image was left out.]".into()));
            }
            Block::Image(image) => parts.push(Part::Image(image)),
            _ => {}
        }
    }
    // Providers refuse a message without content.
    if parts.is_empty() {
        parts.push(Part::Text("(empty)".into()));
    }
    parts
}

impl Source<'_> {
    /// The text parts, a line break apart. It is never empty, even for a result that is only an image.
    pub fn text(&self) -> String {
        let mut texts = Vec::new();
        for part in &self.parts {
            if let Part::Text(text) = part {
                texts.push(text.as_str());
            }
        }
        if texts.is_empty() {
            "(an image)".into()
        } else {
            texts.join("\n")
        }
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> {
        self.parts.iter().filter_map(|part| match part {
            Part::Image(image) => Some(*image),
            Part::Text(_) => None,
        })
    }

    pub fn has_images(&self) -> bool {
        self.images().next().is_some()
    }

    /// The id to send for a call that the session knows as `stored`.
    pub fn call_id<'s>(&'s self, stored: &'s str) -> &'s str {
        let known = self.call_ids.iter().find(|id| id.stored == stored);
        known.map_or(stored, |id| &id.sent)
    }
}
