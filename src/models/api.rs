//! The APIs that rang speaks.

use crate::protocol::Model;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    Anthropic,
    Completions,
    Responses,
    Google,
}

impl Api {
    pub const ALL: [Self; 4] = [Self::Anthropic, Self::Completions, Self::Responses, Self::Google];

    /// The name in `models.json`, on the wire and in session files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic-messages",
            Self::Completions => "openai-completions",
            Self::Responses => "openai-responses",
            Self::Google => "google-generative-ai",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|api| api.name() == name)
    }

    /// Models of any other API are dropped when they are loaded, except replay, which is shown as Completions.
    pub fn of(model: &Model) -> Self {
        Self::named(&model.api).unwrap_or(Self::Completions)
    }
}
