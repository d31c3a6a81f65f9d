//! The `replay` provider: plays back the replies of a session file, in the order that they were written.

use std::collections::VecDeque;
use std::path::Path;

use serde_json::Value;

use super::{Draft, Fault, ProviderError};
use crate::protocol::{AssistantMessage, Block, Message, StopReason, json};

pub struct Playback {
    name: String,
    replies: VecDeque<AssistantMessage>,
    played: usize,
}

impl Playback {
    /// Failed and aborted replies are left out, since what followed them was a retry.
    pub fn load(path: &Path) -> Result<Self, ProviderError> {
        let name = path.display().to_string();
        let bytes =
            std::fs::read(path).map_err(|error| Fault::Permanent.because(format!("Cannot replay {name}: {error}")))?;
        let reply = |line: &str| {
            let mut entry = json::parse::<Value>(line.as_bytes())
                .ok()
                .filter(|entry| entry["type"] == "message")?;
            let message = serde_json::from_value(entry["message"].take())
                .ok()
                .filter(Message::is_sent)?;
            message.as_assistant().filter(|reply| reply.copy_of.is_none()).cloned()
        };
        let replies = encoding_rs::UTF_8
            .decode(&bytes)
            .0
            .split('\n')
            .filter_map(reply)
            .collect();
        Ok(Self {
            name,
            replies,
            played: 0,
        })
    }

    /// Streams the next reply word by word. It costs nothing, so its usage stays at zero.
    pub fn play(&mut self, draft: &mut Draft) -> Result<(), ProviderError> {
        let exhausted = || {
            Fault::Permanent.because(format!(
                "{} has no more replies to play back; it held {}",
                self.name, self.played
            ))
        };
        let reply = self.replies.pop_front().ok_or_else(exhausted)?;
        self.played += 1;
        for block in reply.content {
            match block {
                Block::Text { text, .. } => text.split_inclusive(' ').for_each(|word| draft.text(word.into())),
                Block::Thinking { thinking, .. } => thinking
                    .split_inclusive(' ')
                    .for_each(|word| draft.thinking(word.into())),
                Block::ToolCall(call) => {
                    let block = draft.call_block(Some(call.id), call.name);
                    draft.extend(block, json::to_string(&call.arguments));
                    draft.end(block);
                }
                Block::Image(_) | Block::Other(_) => {}
            }
        }
        if reply.stop_reason == StopReason::Length {
            draft.message.stop_reason = StopReason::Length;
        }
        draft.complete();
        Ok(())
    }
}
