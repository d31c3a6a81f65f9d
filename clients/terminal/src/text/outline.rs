//! JSON for reading: nested by indentation, with real line breaks in its strings.

use serde_json::Value;

use super::{Sheet, span};
use crate::theme::{ACCENT, MUTED, PLAIN};

impl Sheet {
    pub fn outline(&mut self, value: &Value) {
        match value {
            Value::Object(fields) if !fields.is_empty() => {
                fields.iter().for_each(|(name, value)| self.field(name, value));
            }
            Value::Array(items) if !items.is_empty() => {
                items
                    .iter()
                    .for_each(|item| self.under(span("- ", MUTED), |sheet| sheet.outline(item)));
            }
            Value::String(text) if !text.is_empty() => self.text(text, PLAIN),
            other => self.text(&other.to_string(), PLAIN),
        }
    }

    pub fn field(&mut self, name: &str, value: &Value) {
        let label = span(format!("{name}: "), ACCENT);
        if value.is_object() || value.is_array() || value.as_str().is_some_and(|text| text.contains('\n')) {
            self.line([label]);
            self.under(span("  ", PLAIN), |sheet| sheet.outline(value));
        } else {
            self.under(label, |sheet| sheet.outline(value));
        }
    }
}
