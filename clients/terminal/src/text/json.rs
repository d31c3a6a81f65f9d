//! JSON for reading: nested by indentation, with real line breaks in its strings.

use serde_json::Value;

use super::row::span;
use super::writer::RowWriter;
use crate::theme::{ACCENT, MUTED, PLAIN};

impl RowWriter {
    pub fn json(&mut self, value: &Value) {
        match value {
            Value::Object(fields) if !fields.is_empty() => {
                for (name, value) in fields {
                    self.json_field(name, value);
                }
            }
            Value::Array(items) if !items.is_empty() => {
                for item in items {
                    self.indented(span("- ", MUTED), |out| out.json(item));
                }
            }
            Value::String(text) if !text.is_empty() => self.text(text, PLAIN),
            other => self.text(&other.to_string(), PLAIN),
        }
    }

    pub fn json_field(&mut self, name: &str, value: &Value) {
        let label = span(format!("{name}: "), ACCENT);
        let goes_below_label = match value {
            Value::Object(_) | Value::Array(_) => true,
            Value::String(text) => text.contains('\n'),
            _ => false,
        };
        if goes_below_label {
            self.wrapped([label]);
            self.indented(span("  ", PLAIN), |out| out.json(value));
        } else {
            self.indented(label, |out| out.json(value));
        }
    }
}
