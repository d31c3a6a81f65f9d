//! The names and arguments of tool calls, as models really write them.

use std::borrow::Cow;

use serde_json::Value;

use crate::protocol::{Object, ToolSpec, json, text};

/// The one argument of a call whose arguments were too deep or not a JSON object. It holds what was sent instead.
pub const UNPARSED_ARGUMENTS: &str = "unparsed_arguments";
const MAX_NAME_LENGTH: usize = 64;

/// The tool that `name` clearly means, as in `Read`, `functions.read` or `read<|channel|>commentary`.
pub(super) fn intended_name(name: &str, tools: &[ToolSpec]) -> String {
    if tools.iter().any(|tool| tool.name == name) {
        return name.to_owned();
    }
    let mut bare = name.split("<|").next().unwrap_or(name).trim();
    for namespace in ["functions.", "functions/", "default_api.", "default_api:"] {
        bare = bare.strip_prefix(namespace).unwrap_or(bare);
    }
    let mut alike = tools.iter().filter(|tool| tool.name.eq_ignore_ascii_case(bare));
    match (alike.next(), alike.next()) {
        (Some(tool), None) => tool.name.clone(),
        _ => name.to_owned(),
    }
}

/// A name that every API takes. A model can make up one that its own provider then refuses in the history.
pub(super) fn sendable_name(name: &str) -> Cow<'_, str> {
    if is_plain(name, MAX_NAME_LENGTH) {
        return name.into();
    }
    let mut sendable = String::new();
    for character in name.chars().take(MAX_NAME_LENGTH) {
        sendable.push(if is_plain_character(character) { character } else { '_' });
    }
    if sendable.is_empty() {
        "unnamed".into()
    } else {
        sendable.into()
    }
}

/// Whether `word` is fit to be a name or an id on any API.
pub(super) fn is_plain(word: &str, max_length: usize) -> bool {
    (1..=max_length).contains(&word.len()) && word.chars().all(is_plain_character)
}

fn is_plain_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

/// The arguments in `written`, or else [`UNPARSED_ARGUMENTS`].
pub(super) fn parse_arguments(written: &str) -> Object {
    if matches!(written.trim(), "" | "null") {
        return Object::new();
    }
    let value = json::parse_loose(written).or_else(|| repeated_object(written));
    let value = match value {
        // Some servers encode the arguments twice.
        Some(Value::String(inner)) => json::parse_loose(&inner),
        other => other,
    };
    match value {
        Some(Value::Object(arguments)) if arguments.values().all(|value| json::depth(value) < json::MAX_DEPTH) => {
            arguments
        }
        _ => Object::from_iter([(UNPARSED_ARGUMENTS.into(), text::clip(written, 200).into())]),
    }
}

/// Some servers open a call with `{}`, or send its arguments once more at the end.
fn repeated_object(written: &str) -> Option<Value> {
    let mut found = Object::new();
    for object in serde_json::Deserializer::from_str(written).into_iter::<Object>() {
        let object = object.ok()?;
        if found.is_empty() {
            found = object;
        } else if !object.is_empty() && object != found {
            return None;
        }
    }
    Some(Value::Object(found))
}
