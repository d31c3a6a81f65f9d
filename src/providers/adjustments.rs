//! What a host's refusals have taught about the requests that it takes.
//!
//! A refusal costs nothing, so a request that can be mended is mended and sent again. Otherwise one bad image or stale
//! signature in the history would fail every later request of the session.

use std::borrow::Cow;
use std::sync::Arc;

use super::remedy::Remedy;
use super::{Request, Turn};
use crate::protocol::{Message, Model};

/// The changes that make a server accept requests. They hold for one model, and start afresh with the next.
#[derive(Default, Clone)]
pub(super) struct Adjustments {
    model: Option<Arc<Model>>,
    /// The model as the host really serves it, if its definition is wrong.
    corrected_model: Option<Arc<Model>>,
    crowded_limit: Option<CrowdedLimit>,
    /// Whether a lower output limit has ever cured an overflow.
    counts_limit: bool,
    /// Thinking is left out up to and including this message.
    thinking_refused_up_to: Option<Arc<Message>>,
    /// Images are left out up to and including this message.
    images_refused_up_to: Option<Arc<Message>>,
    max_images: Option<usize>,
}

/// A lower output limit, for as long as the prompt is as large as the one that was refused.
#[derive(Clone, Copy)]
struct CrowdedLimit {
    prompt_tokens: u64,
    output_limit: u64,
}

impl Adjustments {
    /// Notes a remedy for `request`, which is the request as the session made it.
    pub fn learn(&mut self, request: &Request, remedy: Remedy) {
        if self.model.as_ref() != Some(&request.model) {
            *self = Self::default();
            self.model = Some(request.model.clone());
        }
        let last_lasting = request.turns[..request.lasting].last();
        let last_message = last_lasting.map(|turn| turn.message.clone());
        match remedy {
            Remedy::LowerLimit(output_limit) => {
                self.counts_limit = true;
                self.crowded_limit = Some(CrowdedLimit {
                    prompt_tokens: request.tokens,
                    output_limit,
                });
            }
            Remedy::CorrectMaxTokens(max_tokens) | Remedy::AffordableLimit(max_tokens) => {
                self.model_to_correct(request).max_tokens = max_tokens;
            }
            Remedy::RenameLimitField => {
                let flags = self.model_to_correct(request).compat.get_or_insert_default();
                flags.insert("maxTokensField".into(), "max_completion_tokens".into());
            }
            Remedy::DropThinking => self.thinking_refused_up_to = last_message,
            Remedy::KeepNewestImages(count) => self.max_images = Some(count),
            Remedy::DropImages => self.images_refused_up_to = last_message,
        }
    }

    /// Whether the host of `request` is known to count the output limit against the window.
    pub fn counts_limit(&self, request: &Request) -> bool {
        self.counts_limit && self.model.as_ref() == Some(&request.model)
    }

    /// A lower limit that did not help either would only cramp the request that follows the compaction.
    pub fn forget_lower_limit(&mut self) {
        self.crowded_limit = None;
    }

    fn model_to_correct(&mut self, request: &Request) -> &mut Model {
        Arc::make_mut(self.corrected_model.get_or_insert_with(|| request.model.clone()))
    }

    /// The request as the host takes it.
    pub fn apply<'a>(&self, request: &'a Request) -> Cow<'a, Request> {
        if self.model.as_ref() != Some(&request.model) {
            return Cow::Borrowed(request);
        }
        let mut adjusted = request.clone();
        if let Some(model) = &self.corrected_model {
            adjusted.model = model.clone();
            adjusted.output_limit = adjusted.output_limit.min(model.max_tokens);
        }
        if let Some(crowded) = self.crowded_limit
            && request.tokens >= crowded.prompt_tokens
        {
            adjusted.output_limit = adjusted.output_limit.min(crowded.output_limit);
        }
        for turn in turns_up_to(&mut adjusted.turns, self.thinking_refused_up_to.as_ref()) {
            turn.keeps_thinking = false;
        }
        for turn in turns_up_to(&mut adjusted.turns, self.images_refused_up_to.as_ref()) {
            turn.images_left_out = usize::MAX;
        }
        if let Some(mut room) = self.max_images {
            for turn in adjusted.turns.iter_mut().rev() {
                let kept = turn.images_sent().min(room);
                turn.images_left_out = turn.images() - kept;
                room -= kept;
            }
        }
        Cow::Owned(adjusted)
    }
}

/// None of them, if `last` has left the conversation.
fn turns_up_to<'a>(turns: &'a mut [Turn], last: Option<&Arc<Message>>) -> &'a mut [Turn] {
    let place = last.and_then(|last| turns.iter().position(|turn| Arc::ptr_eq(&turn.message, last)));
    &mut turns[..place.map_or(0, |place| place + 1)]
}
