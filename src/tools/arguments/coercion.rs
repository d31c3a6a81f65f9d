//! Converts values to the types that a JSON schema asks for. What cannot be converted is left for the tool to refuse.

use serde_json::{Number, Value};

use crate::protocol::{Object, json};

/// Ends the walk through a schema that refers to itself.
const MAX_DEPTH: usize = 16;
/// The most schemas that are looked at to list the choices for one value.
const MAX_CHOICES: usize = 64;

pub(super) fn fit_arguments(args: &mut Object, schema: &Value) {
    let coercion = Coercion { root: schema };
    if let [only] = coercion.choices(schema)[..] {
        coercion.fit_fields(args, only, 0);
    }
}

/// Whether two names differ only in case and separators, as `old_text` and `oldText` do.
pub(super) fn is_same_name(first: &str, second: &str) -> bool {
    let letters = |name: &str| name.replace(['_', '-'], "").to_lowercase();
    letters(first) == letters(second)
}

struct Coercion<'a> {
    /// The schema in which `$ref` is looked up.
    root: &'a Value,
}

impl<'a> Coercion<'a> {
    fn fit(&self, value: &mut Value, schema: &'a Value, depth: usize) {
        if depth > MAX_DEPTH {
            return;
        }
        let mut choices = self.choices(schema);
        if !choices.iter().any(|choice| accepts(choice, value)) {
            let mut wanted = choices.iter().flat_map(|choice| types_of(choice));
            if let Some(converted) = wanted.find_map(|kind| convert(value, kind)) {
                *value = converted;
            }
        }
        // Where several choices take the value, it is unclear which one its parts should follow.
        choices.retain(|choice| accepts(choice, value));
        let [choice] = choices[..] else {
            return;
        };
        match value {
            Value::Object(fields) => self.fit_fields(fields, choice, depth),
            Value::Array(items) => {
                for item in items {
                    self.fit(item, &choice["items"], depth + 1);
                }
            }
            _ => {}
        }
    }

    fn fit_fields(&self, fields: &mut Object, schema: &'a Value, depth: usize) {
        let Some(properties) = schema["properties"].as_object() else {
            return;
        };
        for (name, property) in properties {
            if !fields.contains_key(name) {
                let is_respelling = |key: &str| !properties.contains_key(key) && is_same_name(key, name);
                let respelling = fields.keys().find(|key| is_respelling(key)).cloned();
                if let Some(value) = respelling.and_then(|key| fields.shift_remove(&key)) {
                    fields.insert(name.clone(), value);
                }
            }
            let Some(value) = fields.get_mut(name) else {
                continue;
            };
            if !is_required(schema, name) && self.stands_for_nothing(value, property) {
                fields.shift_remove(name);
            } else {
                self.fit(value, property, depth + 1);
            }
        }
    }

    /// Whether `value` is a model's way of leaving an argument out, and no value that the schema allows.
    fn stands_for_nothing(&self, value: &Value, schema: &'a Value) -> bool {
        let is_blank = value.is_null() || matches!(value.as_str(), Some("" | "null" | "None"));
        is_blank && !self.choices(schema).iter().any(|choice| accepts(choice, value))
    }

    /// The schemas that a value may follow, once references and unions are resolved.
    fn choices(&self, schema: &'a Value) -> Vec<&'a Value> {
        let mut choices = Vec::new();
        let mut pending = vec![schema];
        for _ in 0..MAX_CHOICES {
            let Some(next) = pending.pop() else {
                return choices;
            };
            let arms = next["anyOf"].as_array().or(next["oneOf"].as_array());
            if let Some(target) = self.referent(next) {
                pending.push(target);
            } else if let Some(arms) = arms
                && next["type"].is_null()
            {
                pending.extend(arms.iter().rev());
            } else {
                choices.push(next);
            }
        }
        // The schema is too involved to be sure of, so any value stands.
        vec![&Value::Null]
    }

    fn referent(&self, schema: &Value) -> Option<&'a Value> {
        let pointer = schema["$ref"].as_str()?.strip_prefix('#')?;
        self.root.pointer(pointer)
    }
}

fn is_required(schema: &Value, name: &str) -> bool {
    let required = schema["required"].as_array();
    required.is_some_and(|names| names.iter().any(|required| required == name))
}

fn types_of(schema: &Value) -> Vec<&str> {
    match &schema["type"] {
        Value::String(kind) => vec![kind],
        Value::Array(kinds) => kinds.iter().filter_map(Value::as_str).collect(),
        _ => Vec::new(),
    }
}

/// Whether `value` has a type that `schema` allows. A schema that names no type allows all.
fn accepts(schema: &Value, value: &Value) -> bool {
    let types = types_of(schema);
    if types.is_empty() {
        return true;
    }
    match value {
        Value::Null => types.contains(&"null") || schema["nullable"] == true,
        Value::Bool(_) => types.contains(&"boolean"),
        Value::Number(number) => types.contains(&"number") || (types.contains(&"integer") && !number.is_f64()),
        Value::String(_) => types.contains(&"string"),
        Value::Array(_) => types.contains(&"array"),
        Value::Object(_) => types.contains(&"object"),
    }
}

fn convert(value: &Value, kind: &str) -> Option<Value> {
    match kind {
        "boolean" => to_boolean(value).map(Value::Bool),
        "number" => to_number(value).map(Value::Number),
        "integer" => to_integer(value).map(Value::Number),
        // A fraction is left out, since `1.10` would come back as `1.1`.
        "string" if value.is_boolean() || value.is_i64() => Some(value.to_string().into()),
        "object" => to_object(value).map(Value::Object),
        "array" => to_list(value).map(Value::Array),
        _ => None,
    }
}

pub(super) fn to_boolean(value: &Value) -> Option<bool> {
    let word = match value {
        Value::Bool(flag) => return Some(*flag),
        Value::String(text) => text.trim().to_lowercase(),
        Value::Number(number) => number.to_string(),
        _ => return None,
    };
    match word.as_str() {
        "true" | "1" => Some(true),
        "false" | "0" => Some(false),
        _ => None,
    }
}

pub(super) fn to_number(value: &Value) -> Option<Number> {
    match value {
        Value::Number(number) => Some(number.clone()),
        Value::String(text) => text.trim().parse().ok(),
        _ => None,
    }
}

fn to_integer(value: &Value) -> Option<Number> {
    let number = to_number(value)?;
    if !number.is_f64() {
        return Some(number);
    }
    let float = number.as_f64()?;
    let whole = float as i64;
    (whole as f64 == float).then(|| whole.into())
}

pub(super) fn to_object(value: &Value) -> Option<Object> {
    match parse_if_text(value)? {
        Value::Object(fields) => Some(fields),
        _ => None,
    }
}

/// A list, a list as JSON text, or a single item.
pub(super) fn to_list(value: &Value) -> Option<Vec<Value>> {
    match parse_if_text(value) {
        Some(Value::Array(items)) => Some(items),
        Some(Value::Null) => None,
        _ => Some(vec![value.clone()]),
    }
}

fn parse_if_text(value: &Value) -> Option<Value> {
    match value {
        // The limit keeps the arguments shallow enough for a session entry.
        Value::String(text) => json::parse_loose(text).filter(|parsed| json::depth(parsed) <= MAX_DEPTH),
        other => Some(other.clone()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_is_converted_only_if_the_schema_refuses_it() {
        let integers = json!({"type": "array", "items": {"type": "integer"}});
        let number_or_null = json!({"anyOf": [{"type": "number"}, {"type": "null"}]});
        for (property, sent, expected) in [
            (json!({"type": "integer"}), json!(" 7 "), json!({"a": 7})),
            (json!({"type": "integer"}), json!(7.0), json!({"a": 7})),
            (json!({"type": "integer"}), json!("7.5"), json!({"a": "7.5"})),
            (json!({"type": "boolean"}), json!("False"), json!({"a": false})),
            (json!({"type": "string"}), json!(12), json!({"a": "12"})),
            (json!({"type": "string"}), json!("null"), json!({"a": "null"})),
            (json!({"type": "string"}), json!(null), json!({})),
            (json!({"type": "number"}), json!(""), json!({})),
            (json!({"type": ["number", "string"]}), json!("7"), json!({"a": "7"})),
            (number_or_null.clone(), json!(null), json!({"a": null})),
            (number_or_null, json!("2.5"), json!({"a": 2.5})),
            (integers.clone(), json!("[1, \"2\"]"), json!({"a": [1, 2]})),
            (integers, json!("3"), json!({"a": [3]})),
            (json!({"$ref": "#"}), json!("{\"A\": null}"), json!({"a": {}})),
            (json!({"$ref": "#/properties/a"}), json!("7"), json!({"a": "7"})),
            (json!({}), json!("[1]"), json!({"a": "[1]"})),
        ] {
            let schema = json!({"type": "object", "properties": {"a": property}});
            let mut args = Object::from_iter([("a".to_owned(), sent)]);
            fit_arguments(&mut args, &schema);
            assert_eq!(Value::Object(args), expected, "{schema}");
        }
    }
}
