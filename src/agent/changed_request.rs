//! Lets the `request` hooks change one request. The session knows nothing of it.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::Agent;
use crate::hooks::{Blocked, RequestChange};
use crate::protocol::{Message, ToolCall, ToolOutput, text};
use crate::providers::{self, Request, Turn};

impl Agent {
    pub(super) async fn ask_request_hooks(&self, cancel: &CancellationToken) -> Result<RequestChange, Blocked> {
        let mut messages = Vec::new();
        for item in self.session().context().items() {
            if item.is_sent() {
                messages.push(item.message.clone());
            }
        }
        self.hooks.on_request(messages, cancel).await
    }

    /// Makes `request` what the hooks want.
    pub(super) fn change_request(&self, request: &mut Request, change: RequestChange) {
        if let Some(system) = change.system_prompt {
            request.prefix_hash = format!("{:016x}", text::fingerprint(&[&request.prefix_hash, &system]));
            request.system = system.into();
        }
        let Some(messages) = change.messages else { return };
        let original = std::mem::take(&mut request.turns);
        let blocks_images = self.project().config.settings.images.block_images;
        let keeps_thinking = !providers::binds_thinking_to_prefix(&request.model);
        let mut rest = original.as_slice();
        for message in with_every_call_answered(messages) {
            // A turn that is as it was keeps its encoding, and what was decided about its thinking.
            if let Some(place) = rest.iter().position(|turn| turn.message == message) {
                request.turns.push(rest[place].clone());
                rest = &rest[place + 1..];
                continue;
            }
            let can_read_thinking = |reply| providers::can_read_thinking(&request.model, reply);
            request.turns.push(Turn {
                keeps_thinking: keeps_thinking && message.as_assistant().is_some_and(can_read_thinking),
                images_left_out: if blocks_images { usize::MAX } else { 0 },
                message,
            });
        }
        let pairs = original.iter().zip(&request.turns);
        let shared = pairs
            .take_while(|(old, new)| Arc::ptr_eq(&old.message, &new.message))
            .count();
        // What a hook only appends will not be at that place in the next request.
        if shared < original.len() {
            request.lasting = request.turns.len();
        }
        request.cache.pins.retain(|place| *place < shared);
        request.cache.hints.retain(|place| *place < shared);
        request.cache.long_up_to = request.cache.long_up_to.filter(|place| *place < shared);
        request.tokens = request.tokens.saturating_sub(tokens_of(&original)) + tokens_of(&request.turns);
        request.output_limit = providers::output_limit(&request.model, request.tokens);
    }
}

fn tokens_of(turns: &[Turn]) -> u64 {
    turns.iter().map(|turn| turn.message.tokens()).sum()
}

/// Providers refuse a call without a result, and a result without a call.
fn with_every_call_answered(messages: Vec<Arc<Message>>) -> Vec<Arc<Message>> {
    let mut mended = Vec::new();
    let mut open_calls: Vec<ToolCall> = Vec::new();
    for message in messages.into_iter().filter(|message| message.is_sent()) {
        if let Some(result) = message.as_tool_result() {
            let Some(place) = open_calls.iter().position(|call| call.id == result.tool_call_id) else {
                continue;
            };
            open_calls.remove(place);
        } else {
            mended.extend(open_calls.drain(..).map(left_out));
        }
        if let Some(reply) = message.as_assistant() {
            open_calls.extend(reply.calls().cloned());
        }
        mended.push(message);
    }
    mended.extend(open_calls.into_iter().map(left_out));
    mended
}

fn left_out(call: ToolCall) -> Arc<Message> {
    Arc::new(Message::tool_result(&call, None, &ToolOutput::text("[left out]")))
}
