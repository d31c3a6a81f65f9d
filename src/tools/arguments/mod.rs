//! A tool's arguments: the schema that the model is given, and the reading of what it sends.

mod aliases;
mod coercion;

pub use aliases::path_argument;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Builtin;
use crate::protocol::{Object, json};

// The arguments of a tool that takes none. A doc comment here would become a description in its schema.
#[derive(JsonSchema)]
pub struct NoArguments {}

/// The schema of an arguments struct. The doc comments of its fields become descriptions for the model.
pub fn schema_of<T: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::default().with_transform(RecursiveTransform(shorten));
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    // Some providers insist on both keys.
    let keys = schema.ensure_object();
    keys.entry("properties").or_insert(json!({}));
    keys.entry("required").or_insert(json!([]));
    schema.to_value()
}

/// Removes what would cost tokens in every request and tell the model nothing.
fn shorten(schema: &mut Schema) {
    let Some(keys) = schema.as_object_mut() else {
        return;
    };
    for key in ["title", "format", "minimum", "default"] {
        keys.shift_remove(key);
    }
    // An `Option` has the types `[T, "null"]`, but not being required says enough.
    if let Some(types) = keys.get_mut("type")
        && types.is_array()
    {
        *types = types[0].take();
    }
}

/// Rewrites what a model sent into what `schema` asks for, wherever it has one clear meaning.
///
/// Hooks, permission rules and the tool all see the result, so they cannot disagree on what a call does.
pub fn normalize_arguments(args: &mut Object, schema: &Value, builtin: Option<Builtin>) {
    if let Some(tool) = builtin {
        aliases::translate(tool, args);
    }
    coercion::fit_arguments(args, schema);
}

/// Reads a call's arguments, or tells the model which one is wrong.
pub fn parse_arguments<T: DeserializeOwned>(args: &Object) -> Result<T, String> {
    json::convert(args).map_err(|problem| format!("Invalid arguments: {problem}"))
}

/// A count from the model, which may write `10.0`, or 0 where it means to give none.
pub(super) fn count(value: Option<f64>, name: &str, default: usize) -> Result<usize, String> {
    match value {
        Some(value) if value < 0.0 => Err(format!("Invalid arguments: {name} cannot be negative")),
        Some(value) if value >= 1.0 => Ok(value as usize),
        _ => Ok(default),
    }
}
