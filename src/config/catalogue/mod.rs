//! The built-in providers and models. `generate.py` writes the data; only the lines asked for are parsed.

mod generated;

pub(super) use generated::PROVIDERS;
use serde_json::Value;

/// Keys of providers that pi serves and rang does not. Children must not see these either.
pub(super) const OTHER_KEY_VARIABLES: [&str; 6] = [
    "ANTHROPIC_OAUTH_TOKEN",
    "AZURE_OPENAI_API_KEY",
    "COPILOT_GITHUB_TOKEN",
    "GOOGLE_CLOUD_API_KEY",
    "MISTRAL_API_KEY",
    "RADIUS_API_KEY",
];

pub(super) struct Provider {
    pub id: &'static str,
    pub key_variable: &'static str,
    pub default_model: &'static str,
    /// One model to a line, with `id` first.
    lines: &'static str,
}

pub(super) fn provider(id: &str) -> Option<&'static Provider> {
    PROVIDERS.iter().find(|provider| provider.id == id)
}

impl Provider {
    pub fn models(&self) -> impl Iterator<Item = Value> {
        self.lines.lines().map(parse)
    }

    pub fn model(&self, id: &str) -> Option<Value> {
        let start = format!("{{\"id\":\"{id}\",");
        self.lines.lines().find(|line| line.starts_with(&start)).map(parse)
    }
}

fn parse(line: &str) -> Value {
    serde_json::from_str(line).expect("the catalogue is generated JSON")
}
