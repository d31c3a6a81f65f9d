//! What a host's refusals have taught about the requests that it takes.
//!
//! A refusal costs nothing, so a request that can be mended is mended and sent again. Otherwise one bad image or stale
//! signature in the history would fail every later request of the session.

use std::borrow::Cow;
use std::sync::Arc;

use super::failure::says;
use super::request::AMPLE_OUTPUT;
use super::{Fault, ProviderError, Request, Turn};
use crate::protocol::{Block, Message, Model};

/// Below this, a compaction is better than a still smaller output limit.
const LEAST_USEFUL_OUTPUT: u64 = 2048;

const NAMES_OUTPUT_LIMIT: &[&str] = &["max.?(completion.?|output.?|new.?)?tokens"];
const IS_TOO_LARGE: &[&str] = &[
    "too large",
    "at most",
    "less than",
    "range",
    "maximum",
    "exceed",
    "<=",
    "above",
];
const WANTS_NEWER_FIELD: &[&str] = &["use .?max completion tokens.? instead"];
const REFUSES_THINKING: &[&str] = &[
    "signature.{0,60}(thinking|thought)",
    "(thinking|thought).{0,60}signature",
    "encrypted.content",
    "redacted thinking",
    "reasoning.{0,5} item",
    r"item with id .?rs \w+.? not found",
];
const NAMES_IMAGES: &[&str] = &["image"];
const COUNTS_IMAGES: &[&str] = &[
    "too many (images|media)",
    "(number|count) of (input )?images",
    "image count",
    r"(at most|up to|more than|maximum|max|limit|only).{0,20}\b\d+ (input )?image",
    r"images? per (request|prompt|message)",
];

/// It holds for one model, and starts afresh with the next.
#[derive(Default)]
pub(super) struct Adjustments {
    model: Option<Arc<Model>>,
    /// The model as the host really serves it, if its definition is wrong.
    corrected_model: Option<Arc<Model>>,
    crowded_limit: Option<CrowdedLimit>,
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

/// How a refused request is mended.
#[derive(Debug, PartialEq)]
pub(super) enum Remedy {
    /// The prompt and the output limit do not fit the window together.
    LowerLimit(u64),
    /// The host allows less output than the model's definition says.
    CorrectMaxTokens(u64),
    RenameLimitField,
    DropThinking,
    KeepNewestImages(usize),
    DropImages,
}

impl Remedy {
    /// `request` is the one that was sent, with all earlier adjustments.
    pub fn find(request: &Request, error: &ProviderError) -> Option<Self> {
        let message = error.message.as_str();
        if error.fault == Fault::Overflow {
            return lower_limit(request.output_limit, error).map(Self::LowerLimit);
        }
        // llama.cpp refuses images with a 500.
        let is_refusal = match error.status {
            Some(status) => matches!(status, 400 | 404 | 415 | 422 | 500),
            None => error.fault == Fault::Permanent,
        };
        if !is_refusal {
            return None;
        }
        let images = request.turns.iter().map(images_sent).sum::<usize>();
        if images > 0 && says(message, COUNTS_IMAGES) {
            let stated = numbers_in(message).filter(|number| Some(*number) != error.status.map(u64::from));
            let cap = stated.filter(|number| *number < images as u64).max();
            return Some(Self::KeepNewestImages(cap.map_or(images / 2, |cap| cap as usize)));
        }
        if images > 0 && says(message, NAMES_IMAGES) {
            return Some(Self::DropImages);
        }
        if request.turns.iter().any(|turn| turn.keeps_thinking) && says(message, REFUSES_THINKING) {
            return Some(Self::DropThinking);
        }
        if says(message, WANTS_NEWER_FIELD) && !has_newer_limit_field(&request.model) {
            return Some(Self::RenameLimitField);
        }
        if says(message, NAMES_OUTPUT_LIMIT) && says(message, IS_TOO_LARGE) {
            let allowed = numbers_in(message).filter(|number| (1000..request.output_limit).contains(number));
            return allowed.max().map(Self::CorrectMaxTokens);
        }
        None
    }

    /// What the user should know of, since the model no longer sees it.
    pub fn notice(&self, error: &ProviderError) -> Option<String> {
        let change = match self {
            Self::KeepNewestImages(count) => format!("only the newest {count} images are sent"),
            Self::DropImages => "the images so far are left out".to_owned(),
            Self::DropThinking => "the model's earlier thinking is left out".to_owned(),
            Self::LowerLimit(_) | Self::CorrectMaxTokens(_) | Self::RenameLimitField => return None,
        };
        Some(format!(
            "The provider refused the request, so {change} from now on: {error}"
        ))
    }
}

/// The next limit to try after an overflow, if the limit may be to blame.
fn lower_limit(limit: u64, error: &ProviderError) -> Option<u64> {
    if limit > AMPLE_OUTPUT {
        return Some(AMPLE_OUTPUT.max(limit / 4));
    }
    // A small limit is lowered only for a host that shows that it counts the limit.
    let is_counted = numbers_in(&error.message).any(|number| number == limit);
    (is_counted && limit / 2 >= LEAST_USEFUL_OUTPUT).then_some(limit / 2)
}

/// The whole numbers in a message, which may have commas between their thousands.
fn numbers_in(message: &str) -> impl Iterator<Item = u64> {
    let words = message.split(|character: char| !character.is_ascii_alphanumeric() && character != ',');
    words.filter_map(|word| word.replace(',', "").parse().ok())
}

fn has_newer_limit_field(model: &Model) -> bool {
    super::Compat::of(model).word("maxTokensField") == Some("max_completion_tokens")
}

fn images_in(turn: &Turn) -> usize {
    let blocks = turn.message.content().iter();
    blocks.filter(|block| matches!(block, Block::Image(_))).count()
}

fn images_sent(turn: &Turn) -> usize {
    images_in(turn).saturating_sub(turn.images_left_out)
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
                self.crowded_limit = Some(CrowdedLimit {
                    prompt_tokens: request.tokens,
                    output_limit,
                });
            }
            Remedy::CorrectMaxTokens(max_tokens) => self.model_to_correct(request).max_tokens = max_tokens,
            Remedy::RenameLimitField => {
                let flags = self.model_to_correct(request).compat.get_or_insert_default();
                flags.insert("maxTokensField".into(), "max_completion_tokens".into());
            }
            Remedy::DropThinking => self.thinking_refused_up_to = last_message,
            Remedy::KeepNewestImages(count) => self.max_images = Some(count),
            Remedy::DropImages => self.images_refused_up_to = last_message,
        }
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
                let kept = images_sent(turn).min(room);
                turn.images_left_out = images_in(turn) - kept;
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
