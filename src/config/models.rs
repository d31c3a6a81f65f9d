//! The models: the built-in catalogue, changed and extended by `models.json` and `--base-url`.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::{Value, json};

use super::keys::Keys;
use super::settings::overlay;
use super::{Credentials, Environment, Findings, Options, Secrets, Settings, catalogue};
use crate::protocol::{ErrorCode, Failure, Model, Object, ThinkingLevel, json};

/// The provider and API that play back a session file. The model's id is the file.
pub const REPLAY: &str = "replay";
pub const APIS: [&str; 4] = [
    "anthropic-messages",
    "openai-completions",
    "openai-responses",
    "google-generative-ai",
];

/// A model, and the thinking level that its pattern named.
#[derive(Debug, Clone)]
pub struct Choice {
    pub model: Arc<Model>,
    pub thinking: Option<ThinkingLevel>,
}

/// A model with the headers that its requests carry.
struct Definition {
    model: Model,
    headers: Value,
}

pub struct Models {
    path: PathBuf,
    /// The `providers` of `models.json`.
    configured: Object,
    keys: Keys,
    /// The provider that `--base-url` made.
    from_flags: Option<String>,
}

impl Models {
    pub fn load(env: &Environment, options: &Options, findings: &mut Findings) -> Self {
        let path = env.agent_dir.join("models.json");
        let mut file = findings.read_object(&path);
        let mut configured = match file.remove("providers") {
            Some(Value::Object(providers)) => providers,
            None if file.keys().all(|key| key == "$schema") => Object::new(),
            _ => {
                findings.warn(
                    &path,
                    "expected an object named \"providers\" at the top; the file is ignored",
                );
                Object::new()
            }
        };
        configured.extend(options.providers.clone());
        let mut keys = Keys::load(env, &configured, options.api_key.as_ref(), findings);
        let from_flags = provider_from_flags(options).map(|(name, provider)| {
            // A provider that happens to have the stand-in name must not lend its key and headers.
            if options.provider.is_none() {
                configured.shift_remove(&name);
                keys.forget(&name);
            }
            overlay(configured.entry(&name).or_insert(Value::Null), &provider);
            name
        });
        let mut models = Self {
            path,
            configured,
            keys,
            from_flags,
        };
        for (provider, config) in &models.configured {
            let problems = listed(config).filter_map(|model| define(provider, config, model.clone()).err());
            problems.for_each(|problem| {
                findings.warn(&models.path, format_args!("provider {provider}: {problem}; skipped"))
            });
            if !config["models"].is_array() && catalogue::provider(provider).is_none() {
                findings.warn(
                    &models.path,
                    format_args!("provider {provider} needs a list named \"models\""),
                );
            }
        }
        if env.var("PI_CACHE_RETENTION") == Some("long") {
            findings
                .warnings
                .push("PI_CACHE_RETENTION has no effect: rang keeps each provider's default".into());
        }
        if let Some(key) = &options.api_key
            && let Ok(Some(choice)) = models.chosen_by(options)
        {
            models.keys.flag = Some((choice.model.provider.clone(), key.clone()));
        }
        models
    }

    pub fn secrets(&self) -> &Rc<Secrets> {
        self.keys.secrets()
    }

    /// Every provider's id, those of `models.json` first.
    pub fn providers(&self) -> impl Iterator<Item = &str> {
        let built_in = catalogue::PROVIDERS.iter().map(|provider| provider.id);
        self.configured
            .keys()
            .map(String::as_str)
            .chain(built_in.filter(|id| !self.configured.contains_key(*id)))
    }

    pub fn is_configured(&self, provider: &str) -> bool {
        self.configured.contains_key(provider)
    }

    fn config(&self, provider: &str) -> &Value {
        self.configured.get(provider).unwrap_or(&Value::Null)
    }

    /// Fails, saying what to set, if the provider needs a key and has none.
    pub fn check_key(&self, provider: &str) -> Result<(), Failure> {
        self.keys
            .check(provider, self.config(provider))
            .map_err(|why| ErrorCode::NoModel.because(why))
    }

    /// Where a provider's key comes from, in words.
    pub fn key_origin(&self, provider: &str) -> String {
        self.keys.origin(provider, self.config(provider))
    }

    pub async fn credentials(&self, model: &Model) -> Result<Credentials, String> {
        let config = self.config(&model.provider);
        let headers = self
            .definition(&model.provider, &model.id)
            .map_or(config["headers"].clone(), |found| found.headers);
        self.keys.credentials(&model.provider, config, &headers).await
    }

    fn definition(&self, provider: &str, id: &str) -> Option<Definition> {
        let config = self.config(provider);
        let own = listed(config).rfind(|model| model["id"] == id).cloned();
        define(
            provider,
            config,
            own.or_else(|| built_in(config, catalogue::provider(provider)?.model(id)?))?,
        )
        .ok()
    }

    pub fn find(&self, provider: &str, id: &str) -> Option<Arc<Model>> {
        if provider == REPLAY {
            let model = json!({"id": id, "api": REPLAY, "baseUrl": "", "contextWindow": 10_000_000, "input": ["text", "image"]});
            return complete(REPLAY, model).ok().map(Arc::new);
        }
        self.definition(provider, id).map(|found| Arc::new(found.model))
    }

    pub fn of_provider(&self, provider: &str) -> Vec<Arc<Model>> {
        let config = self.config(provider);
        let known = catalogue::provider(provider)
            .into_iter()
            .flat_map(|known| known.models());
        let kept = known.filter(|model| !listed(config).any(|own| own["id"] == model["id"]));
        let all = listed(config)
            .cloned()
            .chain(kept.filter_map(|model| built_in(config, model)));
        all.filter_map(|model| define(provider, config, model).ok())
            .map(|found| Arc::new(found.model))
            .collect()
    }

    fn usable_providers(&self) -> impl Iterator<Item = &str> {
        self.providers().filter(|provider| self.check_key(provider).is_ok())
    }

    /// The models that have a key or need none.
    pub fn available(&self) -> Vec<Arc<Model>> {
        self.usable_providers()
            .flat_map(|provider| self.of_provider(provider))
            .collect()
    }

    /// A usable model named by `provider/id` or by its exact id.
    pub fn usable(&self, name: &str) -> Option<Arc<Model>> {
        self.exact(name, &self.usable_providers().collect::<Vec<_>>())
    }

    fn exact(&self, name: &str, providers: &[&str]) -> Option<Arc<Model>> {
        // A provider's name may hold a slash too.
        let qualified = providers.iter().find_map(|provider| {
            let id = name.strip_prefix(provider)?.strip_prefix('/')?;
            self.find(provider, id)
        });
        let by_id = || {
            let mut sharing: Vec<_> = providers
                .iter()
                .filter_map(|provider| self.find(provider, name))
                .collect();
            sharing.sort_by_key(|model| (model.provider != "anthropic", model.provider != "openrouter"));
            sharing.into_iter().next()
        };
        qualified.or_else(by_id)
    }

    /// The model that `--model` and `--provider` name.
    pub fn chosen_by(&self, options: &Options) -> Result<Option<Choice>, Failure> {
        self.named(
            self.from_flags.as_deref().or(options.provider.as_deref()),
            options.model.as_deref(),
        )
    }

    /// The best match for a pattern, or a provider's default. `None` if neither is given.
    pub fn named(&self, provider: Option<&str>, pattern: Option<&str>) -> Result<Option<Choice>, Failure> {
        match (pattern, provider) {
            (Some(file), Some(REPLAY)) => Ok(self.find(REPLAY, file).map(|model| Choice { model, thinking: None })),
            (Some(pattern), _) => self.search(pattern, provider).map(Some),
            (None, Some(provider)) => {
                let model = self
                    .default_of(provider)
                    .ok_or_else(|| not_found(&format!("any of provider {provider}")))?;
                Ok(Some(Choice { model, thinking: None }))
            }
            (None, None) => Ok(None),
        }
    }

    /// The best match for a pattern. An exact id beats part of one, and a provider with a key beats one without.
    pub fn search(&self, pattern: &str, provider: Option<&str>) -> Result<Choice, Failure> {
        if let Some(model) = pattern.strip_prefix("replay:").and_then(|file| self.find(REPLAY, file)) {
            return Ok(Choice { model, thinking: None });
        }
        let wanted = |name: &&str| provider.is_none_or(|provider| provider == *name);
        let usable: Vec<_> = self.usable_providers().filter(wanted).collect();
        let all: Vec<_> = self.providers().filter(wanted).collect();
        let (name, thinking) = split_level(pattern);
        let whole = self
            .exact(pattern, &usable)
            .map(|model| Choice { model, thinking: None });
        let found = || {
            let model = self.exact(name, &usable).or_else(|| self.similar(name, &usable));
            let model = model
                .or_else(|| self.exact(name, &all))
                .or_else(|| self.similar(name, &all));
            Some(Choice {
                model: model.or_else(|| self.unlisted(name, provider))?,
                thinking,
            })
        };
        whole
            .or_else(found)
            .ok_or_else(|| not_found(&provider.map_or(pattern.into(), |name| format!("{name}/{pattern}"))))
    }

    /// Of the first provider that has any, the newest model whose id or name holds `part`.
    fn similar(&self, part: &str, providers: &[&str]) -> Option<Arc<Model>> {
        let (providers, part) = match part.split_once('/') {
            Some((provider, rest)) if self.providers().any(|known| known == provider) => (
                providers.iter().copied().filter(|name| *name == provider).collect(),
                rest,
            ),
            _ => (providers.to_vec(), part),
        };
        let part = part.to_lowercase();
        let is_dated = |id: &str| {
            id.rsplit('-')
                .next()
                .is_some_and(|end| end.len() == 8 && end.parse::<u32>().is_ok())
        };
        providers.into_iter().find_map(|provider| {
            let matches = |model: &Arc<Model>| {
                [&model.id, &model.name]
                    .iter()
                    .any(|text| text.to_lowercase().contains(&part))
            };
            self.of_provider(provider)
                .into_iter()
                .filter(matches)
                .max_by_key(|model| (!is_dated(&model.id), model.id.clone()))
        })
    }

    /// A model that is newer than the catalogue is taken to be like its provider's default.
    fn unlisted(&self, name: &str, provider: Option<&str>) -> Option<Arc<Model>> {
        let (provider, id) = provider
            .map(|provider| (provider, name))
            .or_else(|| name.split_once('/'))?;
        let like = self.find(provider, catalogue::provider(provider)?.default_model)?;
        tracing::warn!("{provider}/{id} is not in the catalogue; it gets the limits and prices of {like}");
        Some(Arc::new(Model {
            id: id.into(),
            name: id.into(),
            ..(*like).clone()
        }))
    }

    /// The available models that `patterns` name, in the order of the patterns.
    pub fn scope(&self, patterns: &[String]) -> Vec<Choice> {
        let mut scope: Vec<Choice> = Vec::new();
        for pattern in patterns {
            let (name, thinking) = split_level(pattern);
            let is_glob = name.contains(['*', '?', '[']);
            let found = match is_glob.then(|| super::glob::for_names(name).ok()).flatten() {
                Some(glob) => {
                    let matches = |model: &Arc<Model>| glob.is_match(&model.id) || glob.is_match(model.to_string());
                    self.available()
                        .into_iter()
                        .filter(matches)
                        .map(|model| Choice { model, thinking })
                        .collect()
                }
                None => Vec::from_iter(self.search(pattern, None).ok()),
            };
            for choice in found {
                if self.check_key(&choice.model.provider).is_ok()
                    && scope.iter().all(|known| known.model != choice.model)
                {
                    scope.push(choice);
                }
            }
        }
        scope
    }

    fn default_of(&self, provider: &str) -> Option<Arc<Model>> {
        let own = listed(self.config(provider)).find_map(|model| self.find(provider, model["id"].as_str()?));
        own.or_else(|| self.find(provider, catalogue::provider(provider)?.default_model))
    }

    /// The model that the settings name, if they name one. It is an error if that cannot be used.
    pub fn preferred(&self, settings: &Settings) -> Option<Result<Arc<Model>, Failure>> {
        let found = match (&settings.default_provider, &settings.default_model) {
            (None, None) => return None,
            (Some(provider), Some(id)) => self
                .find(provider, id)
                .ok_or_else(|| not_found(&format!("{provider}/{id}"))),
            (Some(provider), None) => self.default_of(provider).ok_or_else(|| not_found(provider)),
            (None, Some(id)) => self.usable(id).ok_or_else(|| not_found(id)),
        };
        Some(found.and_then(|model| self.check_key(&model.provider).map(|()| model)))
    }

    pub fn first_usable(&self) -> Option<Arc<Model>> {
        self.usable_providers().find_map(|provider| self.default_of(provider))
    }

    /// What to set when no model can be used.
    pub fn none_set_up(&self) -> Failure {
        let missing = self
            .configured
            .keys()
            .filter_map(|provider| self.check_key(provider).err());
        let missing: String = missing.map(|failure| format!(" {failure}.")).collect();
        ErrorCode::NoModel.because(format!(
            "A model is not configured.{missing} Set an API key in ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY, \
             OPENROUTER_API_KEY or DEEPSEEK_API_KEY; or pass --base-url URL --model ID for a server of your own; or \
             describe a provider in {}.",
            self.path.display()
        ))
    }
}

/// Says what is wrong with a provider that is not from a file.
pub fn check_provider(name: &str, config: &Value) -> Result<(), String> {
    let count = listed(config).try_fold(0, |count, model| define(name, config, model.clone()).map(|_| count + 1))?;
    (count > 0 || (config.is_object() && catalogue::provider(name).is_some()))
        .then_some(())
        .ok_or("config needs a list named \"models\"".into())
}

fn not_found(name: &str) -> Failure {
    ErrorCode::NotFound.because(format!("Model not found: {name}"))
}

fn split_level(pattern: &str) -> (&str, Option<ThinkingLevel>) {
    let split = pattern
        .rsplit_once(':')
        .and_then(|(name, level)| Some((name, Some(level.parse().ok()?))));
    split.unwrap_or((pattern, None))
}

/// Its name is `custom` unless `--provider` says otherwise, so that no key from the environment goes to the URL unasked.
fn provider_from_flags(options: &Options) -> Option<(String, Value)> {
    let api = options.api.as_deref().unwrap_or("openai-completions");
    let mut url = options.base_url.as_deref()?.trim_end_matches('/').to_owned();
    if reqwest::Url::parse(&url).is_ok_and(|url| url.path() == "/") {
        url += match api {
            "anthropic-messages" => "",
            "google-generative-ai" => "/v1beta",
            _ => "/v1",
        };
    }
    let window = options.context_window.unwrap_or(128_000);
    let model = json!({
        "id": options.model.as_ref()?,
        "contextWindow": window,
        "maxTokens": (window / 4).min(16_384),
        "reasoning": options.thinking.is_some_and(|level| level != ThinkingLevel::Off),
    });
    Some((
        options.provider.clone().unwrap_or("custom".into()),
        json!({"baseUrl": url, "api": api, "models": [model]}),
    ))
}

/// The chat models that a provider of `models.json` lists.
fn listed(config: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    config["models"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|model| model["type"].as_str().is_none_or(|kind| kind == "chat"))
}

/// A model of the catalogue, to which the provider's settings in `models.json` apply.
fn built_in(config: &Value, mut model: Value) -> Option<Value> {
    for field in ["baseUrl", "compat"] {
        if let Some(value) = config.get(field) {
            overlay(&mut model[field], value);
        }
    }
    model.is_object().then_some(model)
}

fn define(provider: &str, config: &Value, own: Value) -> Result<Definition, String> {
    let id = own["id"]
        .as_str()
        .ok_or("each model must be an object with an \"id\"")?
        .to_owned();
    let mut model = json!({});
    let like = || catalogue::provider(provider).and_then(|known| known.model(known.default_model));
    for field in ["api", "baseUrl"].into_iter().filter(|field| own.get(field).is_none()) {
        model[field] = config
            .get(field)
            .cloned()
            .or_else(|| Some(like()?[field].take()))
            .ok_or(format!("{id} has no \"{field}\""))?;
    }
    for field in ["compat", "headers"] {
        model[field] = config[field].clone();
    }
    overlay(&mut model, &own);
    if let Some(changes) = config["modelOverrides"].get(&id).filter(|changes| changes.is_object()) {
        overlay(&mut model, changes);
    }
    let headers = model["headers"].take();
    let model = complete(provider, model).map_err(|problem| format!("{id}: {problem}"))?;
    if !APIS.contains(&model.api.as_str()) {
        return Err(format!(
            "{id} speaks \"{}\", and rang speaks {}",
            model.api,
            APIS.join(", ")
        ));
    }
    if !reqwest::Url::parse(&model.base_url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
        return Err(format!("{id}: baseUrl must start with http:// or https://"));
    }
    if model.context_window == 0 || model.max_tokens == 0 {
        return Err(format!("{id}: contextWindow and maxTokens must be above 0"));
    }
    Ok(Definition { model, headers })
}

fn complete(provider: &str, fields: Value) -> Result<Model, String> {
    let mut model = json!({
        "name": fields["id"], "reasoning": false, "input": ["text"], "cost": {}, "contextWindow": 128_000, "maxTokens": 16_384,
    });
    overlay(&mut model, &fields);
    model["provider"] = provider.into();
    json::convert(model)
}
