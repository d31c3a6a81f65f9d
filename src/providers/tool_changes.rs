//! Changes of the tools that are declared inside the conversation, which leaves the cached prefix as it is.

use serde_json::{Value, json};

use super::Compat;
use crate::models::Api;
use crate::protocol::{Model, ToolSpec};

#[derive(Clone, Default)]
pub struct ToolChange {
    /// It is declared before the first reply that follows the turn at this place.
    pub after: usize,
    /// New tools, and new definitions of known ones.
    pub added: Vec<ToolSpec>,
    /// Whether one of `added` differs from a tool of that name at the start of the request.
    pub redefines: bool,
    pub removed: Vec<String>,
    /// What the system prompt says of the new tools. It may be empty.
    pub guidance: String,
}

/// What an API can be told of a model's tools after the start of a conversation.
#[derive(Clone, Copy, PartialEq)]
pub enum ToolChangeSupport {
    None,
    /// Only a tool that is new. That one is gone has to be said in words.
    Additions,
    Full,
}

impl ToolChangeSupport {
    pub fn of(model: &Model) -> Self {
        Self::with(model, &Compat::of(model))
    }

    pub(super) fn with(model: &Model, compat: &Compat) -> Self {
        if !compat.is_on("supportsMidConvoSystemMessages") {
            return Self::None;
        }
        match Api::of(model) {
            Api::Anthropic if compat.is_on("supportsMidConvoToolChanges") => Self::Full,
            Api::Responses if compat.is_on("supportsAdditionalTools") => Self::Additions,
            Api::Completions if compat.is_on("supportsMidConvoToolAdditions") => Self::Additions,
            _ => Self::None,
        }
    }

    pub fn covers(self, change: &ToolChange) -> bool {
        match self {
            Self::None => false,
            Self::Additions => !change.redefines,
            Self::Full => true,
        }
    }
}

impl ToolChange {
    /// The message that says what an OpenAI API has no item for.
    pub(super) fn in_words(&self, role: &str) -> Value {
        let mut lines = vec!["The tools have changed. Any that are not named here stay as they were.".to_owned()];
        for tool in &self.added {
            lines.push(format!("You can now call {}.", tool.name));
        }
        for name in &self.removed {
            lines.push(format!("You can no longer call {name}."));
        }
        if !self.guidance.is_empty() {
            lines.push(self.guidance.clone());
        }
        json!({"role": role, "content": lines.join("\n")})
    }
}
