//! API keys and headers: where each comes from, and how they are kept from everything else.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::process::Stdio;
use std::rc::Rc;
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::{Environment, Findings, catalogue};
use crate::protocol::{Object, json};

/// Stands for a key in tool output and error messages.
pub const REDACTED: &str = "[provider key redacted]";
/// Shorter values are placeholders such as `ollama`, and ordinary text may hold them.
const MIN_SECRET_BYTES: usize = 12;
const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);
/// Anthropic takes this variable's value as a bearer token.
const ANTHROPIC_BEARER: &str = "ANTHROPIC_AUTH_TOKEN";

thread_local! {
    /// What key commands have printed. It is still a secret after a reload, and in the next session.
    static PRINTED: Secrets = Secrets::default();
}

/// What one request is sent with.
#[derive(Default)]
pub struct Credentials {
    pub key: Option<SecretString>,
    /// Whether the key goes in `Authorization`, whatever the API's own habit.
    pub bearer: bool,
    pub headers: Vec<(String, SecretString)>,
}

/// Where a provider's key comes from.
enum Source<'a> {
    /// The flag, or a variable of the catalogue.
    Literal(&'a str),
    /// `auth.json`, whose commands run once.
    Stored(&'a str),
    /// `models.json`, whose commands run for each request.
    Configured(&'a str),
}

pub(super) struct Keys {
    env: Environment,
    /// `--api-key`, and the one provider that it is for.
    pub(super) flag: Option<(String, SecretString)>,
    stored: Object,
    command_outputs: RefCell<HashMap<String, String>>,
    secrets: Rc<Secrets>,
}

impl Keys {
    pub(super) fn load(
        env: &Environment,
        configured: &Object,
        flag: Option<&SecretString>,
        findings: &mut Findings,
    ) -> Self {
        let path = env.agent_dir.join("auth.json");
        let stored = findings.read_object(&path);
        let logins: Vec<_> = stored
            .iter()
            .filter(|(_, entry)| entry["type"] == "oauth")
            .map(|(id, _)| &**id)
            .collect();
        if !logins.is_empty() {
            findings.warn(
                &path,
                format_args!(
                    "rang cannot use subscription logins ({}); use an API key",
                    logins.join(", ")
                ),
            );
        }
        let secrets = Rc::new(Secrets::collect(env, configured, &stored, flag));
        Self {
            env: env.clone(),
            flag: None,
            stored,
            command_outputs: RefCell::default(),
            secrets,
        }
    }

    /// Drops what `auth.json` holds for a provider.
    pub(super) fn forget(&mut self, provider: &str) {
        self.stored.remove(provider);
    }

    pub(super) fn secrets(&self) -> &Rc<Secrets> {
        &self.secrets
    }

    fn source<'a>(&'a self, provider: &str, configured: &'a Value) -> Option<Source<'a>> {
        let flag = self.flag.as_ref().filter(|(owner, _)| owner == provider);
        let variable = || {
            self.env
                .var(catalogue::provider(provider)?.key_variable)
                .or_else(|| self.bearer_token(provider))
        };
        flag.map(|(_, key)| Source::Literal(key.expose_secret()))
            .or_else(|| Some(Source::Stored(self.stored.get(provider)?["key"].as_str()?)))
            .or_else(|| Some(Source::Configured(configured["apiKey"].as_str()?)))
            .or_else(|| variable().map(Source::Literal))
    }

    pub(super) fn origin(&self, provider: &str, configured: &Value) -> String {
        match self.source(provider, configured) {
            None => "no key needed".into(),
            Some(Source::Stored(_)) => "key from auth.json".into(),
            Some(Source::Configured(_)) => "key from models.json".into(),
            Some(Source::Literal(_)) if self.flag.as_ref().is_some_and(|(owner, _)| owner == provider) => {
                "key from --api-key".into()
            }
            Some(Source::Literal(_)) => "key from the environment".into(),
        }
    }

    fn bearer_token(&self, provider: &str) -> Option<&str> {
        self.env.var(ANTHROPIC_BEARER).filter(|_| provider == "anthropic")
    }

    /// Says what is missing, without running any command. A provider that only `models.json` knows may have no key.
    pub(super) fn check(&self, provider: &str, configured: &Value) -> Result<(), String> {
        match (self.source(provider, configured), catalogue::provider(provider)) {
            (Some(Source::Stored(key) | Source::Configured(key)), _) if !key.starts_with('!') => {
                self.expand(provider, key).map(drop)
            }
            (None, Some(known)) => Err(format!("set {}, or pass --api-key", known.key_variable)),
            _ => Ok(()),
        }
        .map_err(|advice| format!("No API key for {provider}: {advice}"))
    }

    pub(super) async fn credentials(
        &self,
        provider: &str,
        configured: &Value,
        headers: &Value,
    ) -> Result<Credentials, String> {
        self.check(provider, configured)?;
        let key = match self.source(provider, configured) {
            None => None,
            Some(Source::Literal(key)) => Some(key.to_owned()),
            Some(Source::Configured(key)) => Some(self.resolve(provider, key).await?),
            Some(Source::Stored(key)) => {
                let known = self.command_outputs.borrow().get(key).cloned();
                let value = if let Some(value) = known {
                    value
                } else {
                    self.resolve(provider, key).await?
                };
                self.command_outputs.borrow_mut().insert(key.to_owned(), value.clone());
                Some(value)
            }
        };
        let bearer = key
            .as_deref()
            .is_some_and(|key| self.bearer_token(provider) == Some(key));
        let key = key.as_deref().map(str::trim).filter(|key| !key.is_empty());
        let extra = key.filter(|_| configured["authHeader"] == true);
        let extra = extra.map(|key| ("authorization".to_owned(), format!("Bearer {key}").into()));
        let mut credentials = Credentials {
            key: key.map(Into::into),
            bearer,
            headers: Vec::from_iter(extra),
        };
        for (name, value) in strings(headers) {
            credentials
                .headers
                .push((name.to_owned(), self.resolve(provider, value).await?.into()));
        }
        Ok(credentials)
    }

    async fn resolve(&self, provider: &str, value: &str) -> Result<String, String> {
        let Some(command) = value.strip_prefix('!') else {
            return self.expand(provider, value);
        };
        let mut shell = tokio::process::Command::new("/bin/sh");
        shell
            .args(["-c", command])
            .env_clear()
            .envs(&*self.env.vars)
            .stdin(Stdio::null())
            .kill_on_drop(true);
        let problem = match tokio::time::timeout(COMMAND_TIMEOUT, shell.output()).await {
            Ok(Ok(output)) if output.status.success() && !output.stdout.trim_ascii().is_empty() => {
                let value = String::from_utf8_lossy(&output.stdout).trim().to_owned();
                self.secrets.remember(&value);
                PRINTED.with(|printed| printed.remember(&value));
                return Ok(value);
            }
            Ok(Ok(output)) if output.status.success() => "printed nothing".to_owned(),
            Ok(Ok(output)) => format!("ended with {}", output.status),
            Ok(Err(error)) => format!("could not start: {error}"),
            Err(_) => format!("took over {} s", COMMAND_TIMEOUT.as_secs()),
        };
        Err(format!("No API key for {provider}: its command {problem}"))
    }

    fn expand(&self, provider: &str, template: &str) -> Result<String, String> {
        let stored = |name: &str| self.stored.get(provider)?["env"][name].as_str();
        let value_of = |part| match part {
            Part::Text(text) => Ok(text),
            Part::Variable(name) => stored(name)
                .or(self.env.var(name))
                .ok_or(format!("the variable {name} is not set")),
        };
        parts(template).into_iter().map(value_of).collect()
    }
}

enum Part<'a> {
    Text(&'a str),
    Variable(&'a str),
}

/// Splits at `$NAME` and `${NAME}`. `$$` and `$!` stand for `$` and `!`.
fn parts(mut template: &str) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    while let Some((before, after)) = template.split_once('$') {
        parts.push(Part::Text(before));
        let name_end = after
            .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .unwrap_or(after.len());
        let (part, rest) = match after.strip_prefix('{').and_then(|inner| inner.split_once('}')) {
            Some((name, rest)) => (Part::Variable(name), rest),
            None if after.starts_with(['$', '!']) => (Part::Text(&after[..1]), &after[1..]),
            None if name_end == 0 || after.starts_with(|c: char| c.is_ascii_digit()) => (Part::Text("$"), after),
            None => (Part::Variable(&after[..name_end]), &after[name_end..]),
        };
        parts.push(part);
        template = rest;
    }
    parts.push(Part::Text(template));
    parts
}

fn strings(object: &Value) -> impl Iterator<Item = (&str, &str)> {
    object
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
}

/// Every provider key that this process could use.
#[derive(Default)]
pub struct Secrets {
    variables: Vec<String>,
    values: RefCell<Vec<SecretString>>,
}

impl Secrets {
    fn collect(env: &Environment, configured: &Object, stored: &Object, flag: Option<&SecretString>) -> Self {
        let known = catalogue::PROVIDERS.iter().map(|provider| provider.key_variable);
        let variables = known.chain(catalogue::OTHER_KEY_VARIABLES).chain([ANTHROPIC_BEARER]);
        let values = PRINTED.with(|printed| printed.values.clone());
        let mut secrets = Self {
            variables: variables.map(String::from).collect(),
            values,
        };
        let mut templates = Vec::new();
        configured
            .values()
            .for_each(|provider| find_secret_fields(provider, &mut templates));
        templates.extend(
            stored
                .values()
                .flat_map(|entry| ["key", "access", "refresh"].map(|field| entry[field].as_str()))
                .flatten(),
        );
        for part in templates
            .into_iter()
            .filter(|template| !template.starts_with('!'))
            .flat_map(parts)
        {
            match part {
                Part::Text(text) => secrets.remember(text.trim_start_matches("Bearer ")),
                Part::Variable(name) => secrets.variables.push(name.to_owned()),
            }
        }
        let own_variables = stored.values().flat_map(|entry| strings(&entry["env"]));
        own_variables
            .filter(|(name, _)| secrets.variables.iter().any(|key| key == name))
            .for_each(|(_, value)| secrets.remember(value));
        secrets.variables.retain(|name| env.var(name).is_some());
        secrets
            .variables
            .iter()
            .filter_map(|name| env.var(name))
            .for_each(|value| secrets.remember(value));
        flag.inspect(|key| secrets.remember(key.expose_secret()));
        secrets
    }

    fn remember(&self, value: &str) {
        let (value, mut values) = (value.trim(), self.values.borrow_mut());
        if value.len() >= MIN_SECRET_BYTES && !values.iter().any(|known| known.expose_secret() == value) {
            values.push(value.into());
        }
    }

    /// The variables that a child process may have: those that neither name a key nor hold one.
    pub fn without_keys(&self, env: &Environment) -> BTreeMap<std::ffi::OsString, std::ffi::OsString> {
        let mut vars = (*env.vars).clone();
        vars.retain(|name, value| {
            !self.variables.iter().any(|key| **key == **name) && !self.occur_in(value.as_encoded_bytes())
        });
        vars
    }

    pub fn occur_in(&self, bytes: &[u8]) -> bool {
        self.values
            .borrow()
            .iter()
            .any(|key| memchr::memmem::find(bytes, key.expose_secret().as_bytes()).is_some())
    }

    /// Redacts part of a stream, and says how many bytes are done. The rest could be the start of a key.
    pub fn redact_stream(&self, bytes: &mut Vec<u8>) -> usize {
        let mut undecided = 0;
        for key in self.values.borrow().iter().map(|key| key.expose_secret().as_bytes()) {
            let places: Vec<_> = memchr::memmem::find_iter(bytes, key).collect();
            for at in places.into_iter().rev() {
                bytes.splice(at..at + key.len(), REDACTED.bytes());
            }
            undecided = undecided.max(
                (1..key.len())
                    .rfind(|length| bytes.ends_with(&key[..*length]))
                    .unwrap_or(0),
            );
        }
        bytes.len() - undecided.min(bytes.len())
    }

    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !self.occur_in(text.as_bytes()) {
            return text.into();
        }
        let mut bytes = text.as_bytes().to_vec();
        self.redact_stream(&mut bytes);
        String::from_utf8_lossy(&bytes).into_owned().into()
    }

    /// Redacts every string inside `value`.
    pub fn redact_all<T: serde::Serialize + serde::de::DeserializeOwned>(&self, value: &mut T) {
        if !self.values.borrow().is_empty()
            && let Cow::Owned(redacted) = self.redact(&json::to_string(value))
            && let Ok(clean) = serde_json::from_str(&redacted)
        {
            *value = clean;
        }
    }
}

/// Finds `apiKey`, and the headers at any depth whose names suggest a credential.
fn find_secret_fields<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
    let is_secret = |name: &str| {
        ["key", "token", "auth", "secret"]
            .iter()
            .any(|word| name.to_lowercase().contains(word))
    };
    found.extend(value["apiKey"].as_str());
    found.extend(
        strings(&value["headers"])
            .filter(|(name, _)| is_secret(name))
            .map(|(_, value)| value),
    );
    let overrides = value["modelOverrides"].as_object().into_iter().flat_map(Object::values);
    value["models"]
        .as_array()
        .into_iter()
        .flatten()
        .chain(overrides)
        .for_each(|model| find_secret_fields(model, found));
}
