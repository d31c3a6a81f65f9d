//! Checks a final answer against a JSON Schema, and says what is wrong with it.
//!
//! Deciding whether a value is valid is cheap. Listing its errors is not: the validator explains why each branch of
//! an `anyOf` fails, and in a recursive schema that multiplies with every level of the value. So errors come from a
//! second schema, in which each such choice passes or fails as a whole.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;

use crate::protocol::{ErrorCode, Failure, Message, Object, json, text};

/// The validator recurses along references, so a chain of them is as deep as the schema is large.
const MAX_SCHEMA_OBJECTS: usize = 2000;
const MAX_PROBLEMS: usize = 10;
const MAX_PROBLEM_CHARS: usize = 300;
/// Where two references lead to one definition, its errors are listed twice, and that doubles with each level. So
/// only the first problem is named if the schema, with its references written out, has more values than this.
const MAX_EXPANDED_VALUES: usize = 50_000;
const CHOICES: [&str; 2] = ["anyOf", "oneOf"];

pub struct OutputSchema {
    schema: Value,
    validator: Validator,
}

impl OutputSchema {
    pub fn compile(schema: Value) -> Result<Self, Failure> {
        if json::depth(&schema) > json::MAX_DEPTH || objects_in(&schema) > MAX_SCHEMA_OBJECTS {
            let limits = format!("{} levels or {MAX_SCHEMA_OBJECTS} objects", json::MAX_DEPTH);
            return Err(ErrorCode::InvalidParams.because(format!("The output schema is over the limit of {limits}")));
        }
        match jsonschema::validator_for(&schema) {
            Ok(validator) => Ok(Self { schema, validator }),
            Err(error) => Err(ErrorCode::InvalidParams.because(format!("The output schema is not valid: {error}"))),
        }
    }

    pub fn instruction(&self) -> Message {
        let ask = "Your final answer must be one JSON value that meets this schema, and nothing else:";
        let schema = json::to_string(&self.schema);
        Message::custom("rang.output-schema", format!("{ask}\n{schema}"), false)
    }

    /// The value in `answer`, or what is wrong with it.
    pub(super) fn check(&self, answer: &str) -> Result<Value, String> {
        let value = parse_answer(answer)?;
        if self.validator.is_valid(&value) {
            return Ok(value);
        }
        let problems = self.problems(&value);
        if problems.is_empty() {
            return Err("a value matches none of the forms that the schema allows".into());
        }
        Err(problems.join("; "))
    }

    fn problems(&self, value: &Value) -> Vec<String> {
        let mut schema = self.schema.clone();
        collapse_choices(&mut schema);
        let Ok(validator) = jsonschema::validator_for(&schema) else {
            return Vec::new();
        };
        if !is_small_when_expanded(&self.schema) {
            let first = validator.validate(value).err();
            return first.into_iter().map(describe).collect();
        }
        validator.iter_errors(value).take(MAX_PROBLEMS).map(describe).collect()
    }
}

/// The JSON value that is the whole answer, or is in its code fence.
fn parse_answer(answer: &str) -> Result<Value, String> {
    let mut parsed = json::parse(answer.as_bytes());
    if parsed.is_err()
        && let Some((_, after_fence)) = answer.split_once("```")
        && let Some((fenced, _)) = after_fence.rsplit_once("```")
    {
        let without_language = fenced.trim_start_matches(char::is_alphabetic);
        parsed = json::parse(without_language.as_bytes());
    }
    parsed.map_err(|error| format!("it is not JSON ({error})"))
}

fn describe(error: ValidationError) -> String {
    let problem = match error.kind() {
        ValidationErrorKind::FalseSchema => format!("the schema allows no such value here: {}", error.instance()),
        _ => error.to_string(),
    };
    let place = error.instance_path().as_str().trim_start_matches('/');
    format!("at /{place}: {}", text::clip(&problem, MAX_PROBLEM_CHARS))
}

/// Turns `{"anyOf": X}` into `{"if": {"anyOf": X}, "else": false}`, which means the same and gives a single error.
///
/// A schema that has an `if` of its own loses its choices instead. That only makes a message less exact.
fn collapse_choices(schema: &mut Value) {
    match schema {
        Value::Array(items) => {
            for item in items {
                collapse_choices(item);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                collapse_choices(field);
            }
            let mut choices = Object::new();
            for keyword in CHOICES {
                if let Some(Value::String(target)) = fields.get_mut("$ref") {
                    *target = target.replace(&format!("/{keyword}/"), &format!("/if/{keyword}/"));
                }
                if fields.get(keyword).is_some_and(Value::is_array) {
                    choices.extend(fields.shift_remove_entry(keyword));
                }
            }
            if !choices.is_empty() && !fields.contains_key("if") {
                fields.insert("if".into(), choices.into());
                fields.insert("then".into(), true.into());
                fields.insert("else".into(), false.into());
            }
        }
        _ => {}
    }
}

/// False for a recursive schema, and for one with references that are not plain pointers into itself.
fn is_small_when_expanded(schema: &Value) -> bool {
    let mut pending = vec![schema];
    let mut count = 0;
    while let Some(value) = pending.pop() {
        count += 1;
        if count + pending.len() > MAX_EXPANDED_VALUES {
            return false;
        }
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.values()),
            _ => continue,
        }
        if value.get("$dynamicRef").is_some() || value.get("$recursiveRef").is_some() {
            return false;
        }
        if let Some(reference) = value["$ref"].as_str() {
            let Some(target) = reference.strip_prefix('#').and_then(|pointer| schema.pointer(pointer)) else {
                return false;
            };
            pending.push(target);
        }
    }
    true
}

fn objects_in(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(objects_in).sum(),
        Value::Object(fields) => 1 + fields.values().map(objects_in).sum::<usize>(),
        _ => 0,
    }
}
