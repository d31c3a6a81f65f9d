//! Reads from a refusal how the request might be mended. A remedy is a guess, which the next request puts to the test.

use regex::Regex;

use super::failure::{NAMES_OUTPUT_LIMIT, RATE_LIMIT, says};
use super::request::AMPLE_OUTPUT;
use super::{Compat, Fault, ProviderError, Request, Turn};
use crate::protocol::Model;

/// Below this, a limit that a host names is more likely some other number.
const LEAST_STATED_LIMIT: u64 = 1000;
/// Below this, a compaction of a long prompt is better than a still smaller output limit.
const LEAST_USEFUL_OUTPUT: u64 = 2048;
/// What a short call or answer needs, in a window that has room for no more.
const LEAST_POSSIBLE_OUTPUT: u64 = 384;

const BLAMES_PROMPT_ALONE: &[&str] = &["prompt (is )?too long"];
const IS_TOO_LARGE: &[&str] = &[
    "too (large|big|high)",
    "at most",
    "less than",
    "range",
    "exceed",
    "above",
];
const IS_TOO_SMALL: &[&str] = &["too (small|low)", "must be (greater|at least)", "below minimum"];
const WANTS_NEWER_FIELD: &[&str] = &["use .?max completion tokens.? instead"];
/// Tools may be called anything, so the words of such a refusal say nothing about the history.
const NAMES_TOOL_DEFINITION: &[&str] = &["schema for (function|tool)", r"\btools[\[.]\d", "function declarations"];
const REFUSES_THINKING: &[&str] = &[
    "signature.{0,60}(thinking|thought)",
    "(thinking|thought).{0,60}signature",
    "encrypted.content",
    "redacted thinking",
    "reasoning.{0,5} item",
    "of type .?reasoning",
    r"item with id .?rs \w+.? not found",
];
/// After a hyphen, the word is part of a model's name.
const NAMES_IMAGES: &[&str] = &["(^|[^-])image", "multi.?modal", r"(^|[^-\w])vision"];
const COUNTS_IMAGES: &[&str] = &[
    "too many (images|media)",
    "(number|count) of (input )?images",
    "image count",
    r"(at most|up to|more than|maximum|max|limit|only).{0,20}\b\d+ (input )?image",
    r"images? per (request|prompt|message)",
];

/// How a refused request is mended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Remedy {
    /// The prompt and the output limit do not fit the window together.
    LowerLimit(u64),
    /// The host allows less output than the model's definition says.
    CorrectMaxTokens(u64),
    /// The balance pays for only so much output just now.
    AffordableLimit(u64),
    RenameLimitField,
    DropThinking,
    KeepNewestImages(usize),
    DropImages,
}

impl Remedy {
    /// `request` is the one that was sent, with all earlier adjustments. `counts_limit` says whether the host is known
    /// to count the output limit against the window.
    pub fn find(request: &Request, error: &ProviderError, counts_limit: bool) -> Option<Self> {
        if error.status == Some(413)
            && let Some(count) = image_cap(request, error)
        {
            return Some(Self::KeepNewestImages(count));
        }
        if error.fault == Fault::Overflow {
            return lower_limit(request, error, counts_limit).map(Self::LowerLimit);
        }
        let message = error.message.as_str();
        if error.status == Some(402) && says(message, NAMES_OUTPUT_LIMIT) {
            let affordable = allowed_limit(request.output_limit, message)?;
            return (affordable >= LEAST_USEFUL_OUTPUT).then_some(Self::AffordableLimit(affordable));
        }
        // llama.cpp and Ollama refuse images with a 500.
        let is_refusal = match error.status {
            Some(status) => matches!(status, 400 | 404 | 415 | 422 | 500),
            None => error.fault == Fault::Permanent,
        };
        if !is_refusal || says(message, NAMES_TOOL_DEFINITION) {
            return None;
        }
        if let Some(count) = image_cap(request, error) {
            return Some(Self::KeepNewestImages(count));
        }
        if images_sent(request) > 0 && says(message, NAMES_IMAGES) {
            return Some(Self::DropImages);
        }
        if request.turns.iter().any(|turn| turn.keeps_thinking) && says(message, REFUSES_THINKING) {
            return Some(Self::DropThinking);
        }
        if says(message, WANTS_NEWER_FIELD) && !has_newer_limit_field(&request.model) {
            return Some(Self::RenameLimitField);
        }
        if says(message, NAMES_OUTPUT_LIMIT) && !says(message, RATE_LIMIT) {
            return allowed_limit(request.output_limit, message).map(Self::CorrectMaxTokens);
        }
        None
    }

    /// Whether the model gets less of the conversation.
    pub fn loses_content(self) -> bool {
        matches!(self, Self::DropThinking | Self::KeepNewestImages(_) | Self::DropImages)
    }

    /// Whether later requests need it too.
    pub fn is_lasting(self) -> bool {
        !matches!(self, Self::AffordableLimit(_))
    }

    /// What the user should know of, since the model no longer sees it.
    pub fn notice(self, error: &ProviderError) -> Option<String> {
        let change = match self {
            Self::KeepNewestImages(count) => format!("only the newest {count} images are sent"),
            Self::DropImages => "the images so far are left out".to_owned(),
            Self::DropThinking => "the model's earlier thinking is left out".to_owned(),
            Self::LowerLimit(_) | Self::CorrectMaxTokens(_) | Self::AffordableLimit(_) | Self::RenameLimitField => {
                return None;
            }
        };
        Some(format!(
            "The provider refused the request, so {change} from now on: {error}"
        ))
    }
}

/// The next limit to try after an overflow, if the limit may be to blame.
fn lower_limit(request: &Request, error: &ProviderError, counts_limit: bool) -> Option<u64> {
    let limit = request.output_limit;
    if limit > AMPLE_OUTPUT {
        return Some(AMPLE_OUTPUT.max(limit / 4));
    }
    let half = limit / 2;
    let is_quoted = numbers_in(&error.message).contains(&limit);
    // Each try sends the whole prompt again, and frees little beside a long one.
    if request.tokens > limit * 4 {
        return (is_quoted && half >= LEAST_USEFUL_OUTPUT).then_some(half);
    }
    let fills_window = request.tokens + limit >= request.model.context_window / 4 * 3;
    let has_history = request.turns.iter().any(|turn| turn.message.as_assistant().is_some());
    let is_suspect = counts_limit || fills_window || !has_history;
    let may_help = is_quoted || (is_suspect && !says(&error.message, BLAMES_PROMPT_ALONE));
    (may_help && half >= LEAST_POSSIBLE_OUTPUT).then_some(half)
}

/// The limit to try after `limit` itself was refused. The numbers are understood in any language.
fn allowed_limit(limit: u64, message: &str) -> Option<u64> {
    let mut stated = numbers_in(message);
    stated.retain(|number| (LEAST_STATED_LIMIT..limit).contains(number));
    let is_too_large = says(message, IS_TOO_LARGE);
    if !is_too_large && says(message, IS_TOO_SMALL) {
        return None;
    }
    match stated.into_iter().max() {
        Some(bound) if says(message, &["exclusive"]) => Some(bound - 1),
        Some(bound) => Some(bound),
        None => (is_too_large && limit / 2 >= LEAST_USEFUL_OUTPUT).then_some(limit / 2),
    }
}

/// How many images to send, if the refusal is about their number.
fn image_cap(request: &Request, error: &ProviderError) -> Option<usize> {
    let images = images_sent(request);
    if images == 0 || !says(&error.message, COUNTS_IMAGES) {
        return None;
    }
    let mut stated = numbers_in(&error.message);
    stated.retain(|number| *number < images as u64 && Some(*number) != error.status.map(u64::from));
    Some(stated.into_iter().max().map_or(images / 2, |cap| cap as usize))
}

fn images_sent(request: &Request) -> usize {
    request.turns.iter().map(Turn::images_sent).sum()
}

/// The whole numbers in a message, which may have commas between their thousands.
fn numbers_in(message: &str) -> Vec<u64> {
    let number = Regex::new(r"(?-u)\b(\d{1,3}(,\d{3})+|\d+)\b").expect("the pattern is a constant");
    let found = number.find_iter(message);
    found
        .filter_map(|digits| digits.as_str().replace(',', "").parse().ok())
        .collect()
}

fn has_newer_limit_field(model: &Model) -> bool {
    Compat::of(model).word("maxTokensField") == Some("max_completion_tokens")
}

#[cfg(test)]
mod tests {
    use super::allowed_limit;

    #[test]
    fn the_allowed_limit_is_read_from_the_refusal() {
        for (message, expected) in [
            ("400 max_tokens: 20000 > 4,096", Some(4096)),
            ("400 max_tokens取值范围[1,6000]", Some(6000)),
            ("400 max tokens over 8000 are not supported (2013)", Some(8000)),
            ("400 the range is from 1 (inclusive) to 8193 (exclusive)", Some(8192)),
            ("402 You asked for 20000 tokens and can only afford 3100.", Some(3100)),
            ("400 max_tokens is too high", Some(10_000)),
            ("400 max_tokens is not a known field (request a1500b)", None),
            ("400 max_tokens must be greater than the thinking budget of 1024", None),
        ] {
            assert_eq!(allowed_limit(20_000, message), expected, "{message}");
        }
    }
}
