//! A reply while it streams. Every API's decoder writes through it, so each block gets its start, deltas and end.

use std::sync::Arc;

use crate::protocol::{AssistantMessage, Block, Delta, Model, Object, StopReason, ToolCall, Usage, json, now_ms, text};

/// The one argument of a call whose arguments were too deep or not a JSON object. It holds what was sent instead.
pub const UNPARSED_ARGUMENTS: &str = "unparsed_arguments";

pub struct Draft<'a> {
    pub message: AssistantMessage,
    model: Arc<Model>,
    /// The blocks that have not ended, each with the arguments so far if it is a call.
    open: Vec<(usize, String)>,
    on_delta: &'a dyn Fn(Delta, &Usage),
}

impl<'a> Draft<'a> {
    pub fn new(model: Arc<Model>, on_delta: &'a dyn Fn(Delta, &Usage)) -> Self {
        let message = AssistantMessage {
            api: model.api.clone(),
            provider: model.provider.clone(),
            model: model.id.clone(),
            stop_reason: StopReason::Pending,
            timestamp: now_ms(),
            ..AssistantMessage::default()
        };
        Self {
            message,
            model,
            open: Vec::new(),
            on_delta,
        }
    }

    fn emit(&self, delta: Delta) {
        (self.on_delta)(delta, &self.message.usage);
    }

    pub(super) fn update_usage(&mut self, update: impl FnOnce(&mut Usage)) {
        update(&mut self.message.usage);
        let Usage {
            input,
            output,
            cache_read,
            cache_write,
            ..
        } = &mut self.message.usage;
        [input, output, cache_read, cache_write]
            .into_iter()
            .for_each(|count| *count = Usage::MAX_COUNT.min(*count));
        self.model.price(&mut self.message.usage);
    }

    /// For the APIs whose input count includes what was cached.
    pub(super) fn set_usage(&mut self, prompt: u64, cache_read: u64, cache_write: u64, output: u64) {
        let input = prompt.saturating_sub(cache_read).saturating_sub(cache_write);
        self.update_usage(|usage| {
            *usage = Usage {
                input,
                output,
                cache_read,
                cache_write,
                ..Usage::default()
            }
        });
    }

    pub(super) fn has_used_output_limit(&self) -> bool {
        self.message.usage.output == self.model.max_tokens
    }

    /// The last block, if it has not ended.
    fn current(&self) -> Option<(usize, &Block)> {
        let last = self
            .open
            .last()
            .filter(|(index, _)| index + 1 == self.message.content.len())?
            .0;
        Some((last, &self.message.content[last]))
    }

    fn begin(&mut self, block: Block) -> usize {
        if let Some((index, Block::Text { .. } | Block::Thinking { .. })) = self.current() {
            self.end(index);
        }
        let content_index = self.message.content.len();
        self.emit(match &block {
            Block::ToolCall(call) => Delta::ToolcallStart {
                content_index,
                id: call.id.clone(),
                tool_name: call.name.clone(),
            },
            Block::Thinking { .. } => Delta::ThinkingStart { content_index },
            _ => Delta::TextStart { content_index },
        });
        self.message.content.push(block);
        self.open.push((content_index, String::new()));
        content_index
    }

    /// The open text block, which is begun if there is none.
    pub(super) fn text_block(&mut self) -> usize {
        if let Some((index, Block::Text { .. })) = self.current() {
            index
        } else {
            self.begin(Block::text(""))
        }
    }

    pub(super) fn thinking_block(&mut self) -> usize {
        if let Some((index, Block::Thinking { .. })) = self.current() {
            return index;
        }
        self.begin(Block::Thinking {
            thinking: String::new(),
            thinking_signature: None,
            redacted: None,
        })
    }

    /// Begins a call. An id that is missing or repeated is replaced, since results are paired by it.
    pub(super) fn call_block(&mut self, id: Option<String>, name: String) -> usize {
        let id = id.filter(|id| !id.is_empty() && self.message.calls().all(|call| call.id != *id));
        let id = id.unwrap_or_else(|| format!("call_{}", &uuid::Uuid::new_v4().simple().to_string()[..12]));
        self.begin(Block::ToolCall(ToolCall {
            id,
            name,
            ..ToolCall::default()
        }))
    }

    pub(super) fn text(&mut self, delta: String) {
        if !delta.is_empty() {
            let index = self.text_block();
            self.extend(index, delta);
        }
    }

    pub(super) fn thinking(&mut self, delta: String) {
        if !delta.is_empty() {
            let index = self.thinking_block();
            self.extend(index, delta);
        }
    }

    /// Appends to the text, thinking or arguments of an open block.
    pub(super) fn extend(&mut self, content_index: usize, delta: String) {
        let open = self.open.iter_mut().rfind(|(index, _)| *index == content_index);
        let Some((_, arguments)) = open.filter(|_| !delta.is_empty()) else {
            return;
        };
        let (so_far, event): (_, fn(usize, String) -> Delta) = match &mut self.message.content[content_index] {
            Block::Text { text, .. } => (text, |content_index, delta| Delta::TextDelta { content_index, delta }),
            Block::Thinking { thinking, .. } => (thinking, |content_index, delta| Delta::ThinkingDelta {
                content_index,
                delta,
            }),
            _ => (arguments, |content_index, delta| Delta::ToolcallDelta {
                content_index,
                delta,
            }),
        };
        *so_far += &delta;
        self.emit(event(content_index, delta));
    }

    /// Takes a provider's final word on a block's content, which some send without any delta.
    pub(super) fn settle(&mut self, content_index: usize, whole: String) {
        let Some((_, arguments)) = self.open.iter_mut().rfind(|(index, _)| *index == content_index) else {
            return;
        };
        let so_far = match &mut self.message.content[content_index] {
            Block::Text { text, .. } | Block::Thinking { thinking: text, .. } => text,
            _ => arguments,
        };
        match whole.strip_prefix(so_far.as_str()) {
            Some(missing) => self.extend(content_index, missing.to_owned()),
            None if whole.is_empty() => {}
            None => *so_far = whole,
        }
    }

    /// The opaque data that the provider wants back with a block.
    pub(super) fn signature(&mut self, content_index: usize) -> &mut Option<String> {
        match &mut self.message.content[content_index] {
            Block::Text {
                text_signature: signature,
                ..
            }
            | Block::Thinking {
                thinking_signature: signature,
                ..
            }
            | Block::ToolCall(ToolCall {
                thought_signature: signature,
                ..
            }) => signature,
            Block::Image(_) | Block::Other(_) => unreachable!("a draft begins only text, thinking and calls"),
        }
    }

    pub(super) fn end(&mut self, content_index: usize) {
        let Some(place) = self.open.iter().position(|(index, _)| *index == content_index) else {
            return;
        };
        let (_, arguments) = self.open.remove(place);
        let block = &mut self.message.content[content_index];
        if let Block::ToolCall(call) = block
            && !matches!(arguments.trim(), "" | "null")
        {
            let unparsed = || Object::from_iter([(UNPARSED_ARGUMENTS.into(), text::clip(&arguments, 200).into())]);
            let is_shallow = |object: &Object| object.values().all(|value| json::depth(value) < json::MAX_DEPTH);
            call.arguments = json::parse(arguments.as_bytes())
                .ok()
                .filter(is_shallow)
                .unwrap_or_else(unparsed);
        }
        let event = match &*block {
            Block::Text { text, .. } => Delta::TextEnd {
                content_index,
                content: text.clone(),
            },
            Block::Thinking { thinking, .. } => Delta::ThinkingEnd {
                content_index,
                content: thinking.clone(),
            },
            call => Delta::ToolcallEnd {
                content_index,
                tool_call: Box::new(call.clone()),
            },
        };
        self.emit(event);
    }

    /// Ends the blocks of a reply that came whole.
    pub(super) fn complete(&mut self) {
        while let Some((index, _)) = self.open.first() {
            self.end(*index);
        }
        if self.message.stop_reason != StopReason::Length {
            self.message.stop_reason = if self.message.calls().next().is_some() {
                StopReason::ToolUse
            } else {
                StopReason::Stop
            };
        }
    }
}
