//! A scratch home and workspace, a scripted model, and the binary between them.

mod client;
mod lifeline;
mod model;
mod rig;
pub mod streams;

pub use client::*;
pub use lifeline::*;
pub use model::*;
pub use rig::*;
pub use serde_json::{Value, json};

/// Every wait gives up after this long. No test depends on how long anything takes.
pub const PATIENCE: std::time::Duration = std::time::Duration::from_secs(60);

/// Property tests get the same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}

pub fn jsonl(bytes: &[u8]) -> Vec<Value> {
    let lines = bytes.split(|byte| *byte == b'\n').filter(|line| !line.is_empty());
    lines.map(|line| serde_json::from_slice(line).unwrap()).collect()
}

/// The text of content in any of its forms.
pub fn text_of(content: &Value) -> String {
    match content {
        Value::Array(blocks) => blocks
            .iter()
            .filter_map(|block| block["text"].as_str())
            .collect::<Vec<_>>()
            .join("\n"),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}

/// Looks into a list of records or session entries.
pub trait Records {
    fn of_type(&self, kind: &str) -> Vec<Value>;

    /// The one record of a type.
    #[track_caller]
    fn one(&self, kind: &str) -> Value {
        let mut found = self.of_type(kind);
        assert_eq!(found.len(), 1, "expected one {kind}: {found:#?}");
        found.remove(0)
    }

    /// The finished messages of a role.
    fn messages(&self, role: &str) -> Vec<Value> {
        let holders = [self.of_type("message_end"), self.of_type("message")].concat();
        holders
            .into_iter()
            .map(|holder| holder["message"].clone())
            .filter(|message| message["role"] == role)
            .collect()
    }

    fn said(&self, role: &str) -> Vec<String> {
        self.messages(role)
            .iter()
            .map(|message| text_of(&message["content"]))
            .collect()
    }
}

impl Records for [Value] {
    fn of_type(&self, kind: &str) -> Vec<Value> {
        self.iter().filter(|record| record["type"] == kind).cloned().collect()
    }
}

/// Asserts that `value` has each field of `expected`, at any depth. Lists must match in length.
#[track_caller]
pub fn assert_has(value: &Value, expected: Value) {
    fn has(value: &Value, expected: &Value) -> bool {
        match (value, expected) {
            (Value::Object(_), Value::Object(fields)) => fields.iter().all(|(name, field)| has(&value[name], field)),
            (Value::Array(items), Value::Array(wanted)) => {
                items.len() == wanted.len() && items.iter().zip(wanted).all(|(a, b)| has(a, b))
            }
            _ => value == expected,
        }
    }
    assert!(has(value, &expected), "expected {expected:#}\nin {value:#}");
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}
