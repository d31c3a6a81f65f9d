//! Keeps the providers' keys out of commands, tool output and error messages.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use memchr::memmem;
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::catalogue;
use super::template::{Part, parts};
use crate::config::Environment;
use crate::protocol::{Object, json};

/// Stands for a key in tool output and error messages.
pub const REDACTED: &str = "[provider key redacted]";
/// Shorter values are placeholders such as `ollama`, and ordinary text may hold them.
const MIN_SECRET_BYTES: usize = 12;

/// What key commands have printed. It is still a secret after a reload, and in the next session.
static PRINTED: LazyLock<Secrets> = LazyLock::new(Secrets::default);

/// Every provider key that this process could use.
#[derive(Default)]
pub struct Secrets {
    /// The variables that are set and hold a key.
    variables: Mutex<Vec<String>>,
    values: Mutex<Vec<SecretString>>,
}

impl Secrets {
    pub(super) fn collect(env: &Environment, configured: &Object, flag: Option<&SecretString>) -> Self {
        let secrets = Self {
            variables: Mutex::default(),
            values: Mutex::new(PRINTED.values()),
        };
        for name in catalogue::all_key_variables() {
            secrets.add_variable(env, name);
        }
        for provider in configured.values() {
            secrets.add_configured(env, provider);
        }
        if let Some(key) = flag {
            secrets.add_value(key.expose_secret());
        }
        secrets
    }

    /// Adds `apiKey` and the headers whose names suggest a credential, of a provider or of one of its models.
    fn add_configured(&self, env: &Environment, config: &Value) {
        self.add_template(env, &config["apiKey"], &Value::Null);
        for (name, template) in config["headers"].as_object().into_iter().flatten() {
            let name = name.to_lowercase();
            if ["key", "token", "auth", "secret"]
                .iter()
                .any(|word| name.contains(word))
            {
                self.add_template(env, template, &Value::Null);
            }
        }
        let listed = config["models"].as_array().into_iter().flatten();
        let overrides = config["modelOverrides"]
            .as_object()
            .into_iter()
            .flat_map(Object::values);
        for model in listed.chain(overrides) {
            self.add_configured(env, model);
        }
    }

    /// Adds all that `auth.json` holds, the sign-ins that rang cannot use included.
    pub(super) fn add_stored(&self, env: &Environment, stored: &Object) {
        for entry in stored.values() {
            let own_variables = &entry["env"];
            for field in ["key", "access", "refresh"] {
                self.add_template(env, &entry[field], own_variables);
            }
            let known = catalogue::all_key_variables().map(String::from);
            for name in known.chain(lock(&self.variables).iter().cloned()) {
                self.add_value(own_variables[name].as_str().unwrap_or_default());
            }
        }
    }

    fn add_template(&self, env: &Environment, template: &Value, own_variables: &Value) {
        let Some(template) = template.as_str().filter(|template| !template.starts_with('!')) else {
            return;
        };
        for part in parts(template) {
            match part {
                Part::Text(text) => self.add_value(text.trim_start_matches("Bearer ")),
                Part::Variable(name) => {
                    self.add_variable(env, name);
                    self.add_value(own_variables[name].as_str().unwrap_or_default());
                }
            }
        }
    }

    fn add_variable(&self, env: &Environment, name: &str) {
        if let Some(value) = env.var(name) {
            lock(&self.variables).push(name.to_owned());
            self.add_value(value);
        }
    }

    /// Adds what a key command has printed.
    pub(super) fn add_printed(&self, value: &str) {
        self.add_value(value);
        PRINTED.add_value(value);
    }

    /// A copy, so that no thread holds the lock while it searches a long text.
    fn values(&self) -> Vec<SecretString> {
        lock(&self.values).clone()
    }

    fn add_value(&self, value: &str) {
        let value = value.trim();
        let mut values = lock(&self.values);
        if value.len() >= MIN_SECRET_BYTES && values.iter().all(|known| known.expose_secret() != value) {
            values.push(value.into());
        }
    }

    /// The variables that a child process may have: those that neither name a key nor hold one.
    pub fn without_keys(&self, env: &Environment) -> BTreeMap<OsString, OsString> {
        let key_names = lock(&self.variables);
        let mut vars = BTreeMap::clone(&env.vars);
        vars.retain(|name, value| {
            let names_key = key_names.iter().any(|key_name| name == key_name.as_str());
            !names_key && !self.occur_in(value.as_encoded_bytes())
        });
        vars
    }

    pub fn occur_in(&self, bytes: &[u8]) -> bool {
        let values = self.values();
        values
            .iter()
            .any(|key| memmem::find(bytes, key.expose_secret().as_bytes()).is_some())
    }

    /// Redacts part of a stream, and says how many bytes are done. The rest could be the start of a key.
    pub fn redact_stream(&self, bytes: &mut Vec<u8>) -> usize {
        let mut undecided = 0;
        for key in self.values() {
            let key = key.expose_secret().as_bytes();
            let places: Vec<_> = memmem::find_iter(bytes, key).collect();
            for at in places.into_iter().rev() {
                bytes.splice(at..at + key.len(), REDACTED.bytes());
            }
            let partial_length = (1..key.len()).rfind(|length| bytes.ends_with(&key[..*length]));
            undecided = undecided.max(partial_length.unwrap_or(0));
        }
        bytes.len().saturating_sub(undecided)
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
    pub fn redact_all<T: Serialize + DeserializeOwned>(&self, value: &mut T) {
        if !self.values().is_empty()
            && let Cow::Owned(redacted) = self.redact(&json::to_string(value))
            && let Ok(clean) = serde_json::from_str(&redacted)
        {
            *value = clean;
        }
    }
}

/// A list stays whole whatever panics while it is locked.
fn lock<T>(list: &Mutex<Vec<T>>) -> MutexGuard<'_, Vec<T>> {
    list.lock().unwrap_or_else(PoisonError::into_inner)
}
