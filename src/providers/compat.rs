//! How a server departs from its API: the model's `compat` flags, over defaults that follow the URL.

use serde_json::Value;

use crate::protocol::{Model, Object};

pub(super) struct Compat {
    flags: Object,
}

impl Compat {
    pub fn of(model: &Model) -> Self {
        let host = model.base_url.split('/').nth(2).unwrap_or_default();
        let is = |provider: &str, domain: &str| model.provider == provider || host.ends_with(domain);
        let mut defaults: Vec<(&str, Value)> = Vec::new();
        if host == "api.openai.com" || host.ends_with(".azure.com") {
            defaults.extend([("supportsStore", true.into()), ("supportsDeveloperRole", true.into())]);
            defaults.extend([
                ("maxTokensField", "max_completion_tokens".into()),
                ("promptCacheKeyMode", "enabled".into()),
            ]);
        }
        if is("openrouter", "openrouter.ai") {
            defaults.extend([
                ("thinkingFormat", "openrouter".into()),
                ("sendSessionAffinityHeaders", true.into()),
            ]);
            defaults.push(("sessionAffinityFormat", "openrouter".into()));
            defaults.extend(
                model
                    .id
                    .starts_with("anthropic/")
                    .then(|| ("cacheControlFormat", "anthropic".into())),
            );
        }
        if is("deepseek", "deepseek.com") {
            defaults.extend([
                ("thinkingFormat", "deepseek".into()),
                ("requiresReasoningContentOnAssistantMessages", true.into()),
            ]);
        }
        if is("opencode", "opencode.ai") || model.provider == "opencode-go" {
            defaults.push(("needsOpenCodeSession", true.into()));
        }
        let mut flags: Object = defaults
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value))
            .collect();
        flags.extend(
            model
                .compat
                .clone()
                .into_iter()
                .flatten()
                .filter(|(_, value)| *value != "auto"),
        );
        Self { flags }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.flags.get(name)
    }

    /// A flag that is off unless it is set.
    pub fn is_on(&self, name: &str) -> bool {
        self.flag(name) == Some(true)
    }

    /// A flag that is on unless it is cleared.
    pub fn allows(&self, name: &str) -> bool {
        self.flag(name) != Some(false)
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.get(name)?.as_bool()
    }

    pub fn word(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    /// The header that keeps a conversation on one replica, and so on its cache.
    pub fn affinity_header(&self) -> Option<&'static str> {
        if self.is_on("needsOpenCodeSession") {
            return Some("x-opencode-session");
        }
        let name = if self.word("sessionAffinityFormat") == Some("openrouter") {
            "x-session-id"
        } else {
            "x-session-affinity"
        };
        self.is_on("sendSessionAffinityHeaders").then_some(name)
    }
}
