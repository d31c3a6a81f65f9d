//! What a dialect puts around the messages of a request.

use serde_json::Value;

use crate::protocol::{Model, ThinkingLevel};
use crate::providers::Retention;

/// JSON text that goes before and after a list of elements.
#[derive(Default, Clone, Copy)]
pub struct Wrapper {
    pub open: &'static str,
    pub close: &'static str,
}

/// The JSON text around messages, on an API where the user and the model have to take turns. Pieces are then bare blocks,
/// and neighbours from one speaker share a message.
#[derive(Clone, Copy)]
pub struct Speakers {
    pub user: &'static str,
    pub assistant: &'static str,
    pub close: &'static str,
    /// The block that introduces the images of results.
    pub before_images: &'static str,
}

/// A body around its conversation.
#[derive(Default)]
pub struct Layout {
    pub head: Value,
    /// The field of the conversation, which comes last.
    pub field: &'static str,
    /// The system prompt, on an API where it opens the conversation.
    pub opening: Option<Value>,
    pub speakers: Option<Speakers>,
    /// What the results of one reply are wrapped in.
    pub around_results: Wrapper,
    pub around_images: Wrapper,
    /// What has to stand between results and a user message.
    pub after_results: Option<&'static str>,
    /// Gives the field that marks the end of a prefix to cache, with its leading comma.
    pub marker: Option<fn(Retention) -> &'static str>,
    /// Whether the provider caches up to the last message without being told.
    pub caches_tail: bool,
    /// Makes the item that sets the thinking level of the next reply. A level set that way leaves the cache intact.
    pub effort_item: Option<fn(&Model, ThinkingLevel) -> Value>,
}
