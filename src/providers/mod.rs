//! The model APIs: encoding a request, sending it, and decoding the stream. Knows nothing of sessions or tools.

mod anthropic;
mod compat;
mod completions;
mod draft;
mod encoder;
mod failure;
mod google;
mod http;
mod replay;
mod responses;

use std::sync::Arc;

use compat::Compat;
pub use draft::{Draft, UNPARSED_ARGUMENTS};
pub use encoder::Encoder;
use encoder::{Layout, Piece, Source};
pub use failure::{Fault, ProviderError};
pub use http::Http;
pub use replay::Playback;
use serde_json::Value;

use crate::config::ThinkingBudgets;
use crate::protocol::{Message, Model, ThinkingLevel, ToolSpec, text};

/// Everything that one request says.
#[derive(Clone)]
pub struct Request<'a> {
    pub model: Arc<Model>,
    pub system: &'a str,
    pub tools: &'a [ToolSpec],
    pub turns: Vec<Turn>,
    /// Turns that a later request will return to, so their cache entries have to stay alive. At most two.
    pub pins: Vec<usize>,
    /// How many turns later requests will repeat. Those after them are not worth caching.
    pub lasting: usize,
    pub thinking: ThinkingLevel,
    pub budgets: ThinkingBudgets,
    pub block_images: bool,
    /// Constant for a conversation, so that its requests meet the same cache.
    pub cache_key: String,
    /// The size of all of the above.
    pub tokens: u64,
}

#[derive(Clone)]
pub struct Turn {
    pub message: Arc<Message>,
    /// Whether everything before it is still as it was when its thinking was signed.
    pub keeps_thinking: bool,
}

impl Request<'_> {
    /// The model's own limit, or the room left in its window if that is less.
    fn max_output(&self) -> u64 {
        let room = self.model.context_window.saturating_sub(self.tokens + self.tokens / 50);
        self.model.max_tokens.min(room.max(256))
    }

    /// The provider's word for the thinking level.
    fn effort(&self) -> &str {
        self.model.word_for(self.thinking).unwrap_or(self.thinking.name())
    }

    fn thinks(&self) -> bool {
        self.model.reasoning && self.thinking != ThinkingLevel::Off
    }

    /// A thinking budget that leaves room for an answer.
    fn thinking_budget(&self) -> u64 {
        self.budgets
            .of(self.thinking)
            .min(self.max_output().saturating_sub(1024))
    }

    fn add_sampling_params(&self, head: &mut Value) {
        let by_level = self
            .model
            .sampling_params_by_thinking_level
            .as_ref()
            .and_then(|all| all.get(self.thinking.name()));
        for (name, value) in self.model.sampling_params.iter().chain(by_level).flatten() {
            head[name] = value.clone();
        }
    }
}

/// One API.
trait Dialect {
    /// The path after the base URL.
    fn path(&self, model: &Model) -> String;

    /// The header for the key, if it is not a bearer token.
    fn key_header(&self) -> Option<&'static str> {
        None
    }

    fn fixed_headers(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// All of the body but the conversation, and how the conversation fits in.
    fn layout(&self, request: &Request, compat: &Compat) -> Layout;

    fn encode(&self, source: &Source) -> Piece;

    fn decoder(&self, compat: &Compat) -> Box<dyn Decoder>;
}

/// Turns the events of one stream into a reply.
trait Decoder {
    /// Takes one event's data, and says whether it was the last.
    fn event(&mut self, data: &str, draft: &mut Draft) -> Result<bool, ProviderError>;

    /// Whether the reply is whole if the stream ends here, without a last event.
    fn may_end(&self) -> bool {
        false
    }
}

/// Models of any other API are dropped when they are loaded, except replay, which is shown as Completions.
fn dialect(model: &Model) -> &'static dyn Dialect {
    match model.api.as_str() {
        "anthropic-messages" => &anthropic::Anthropic,
        "openai-responses" => &responses::Responses,
        "google-generative-ai" => &google::Google,
        _ => &completions::Completions,
    }
}

fn parse_event<T: serde::de::DeserializeOwned>(data: &str) -> Result<T, ProviderError> {
    let malformed = |error| {
        format!(
            "The provider sent a malformed event ({error}): {}",
            text::clip(data, 200)
        )
    };
    serde_json::from_str(data).map_err(|error| Fault::Transient.because(malformed(error)))
}
