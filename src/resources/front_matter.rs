//! The `key: value` lines between two `---` fences at the top of a Markdown file.
//!
//! People write `description: Ship it: tag, push`, which is not YAML. So a value on one line is text, and
//! only a quoted or multi-line value goes to the YAML parser.

use std::collections::BTreeMap;

use serde_json::Value;

/// In these values a `#` is part of the sentence.
const PROSE: [&str; 2] = ["description", "argument-hint"];

pub(super) struct Markdown<'a> {
    fields: BTreeMap<String, String>,
    pub body: &'a str,
}

impl<'a> Markdown<'a> {
    /// Without a closing fence, all of the text is body.
    pub fn parse(text: &'a str) -> Self {
        let text = text.trim();
        let mut lines = text.split_inclusive('\n');
        let (mut entries, mut used) = (Vec::<String>::new(), 0);
        if let Some(fence) = lines.next().filter(|line| line.trim_end() == "---") {
            used += fence.len();
            for line in lines {
                used += line.len();
                if line.trim_end() == "---" {
                    return Self {
                        fields: entries.iter().filter_map(|entry| field(entry)).collect(),
                        body: text[used..].trim(),
                    };
                }
                match entries.last_mut() {
                    Some(entry) if line.starts_with(char::is_whitespace) || line.starts_with('-') => *entry += line,
                    _ => entries.push(line.to_owned()),
                }
            }
        }
        Self {
            fields: BTreeMap::new(),
            body: text,
        }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.fields
            .get(key)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }
}

fn field(entry: &str) -> Option<(String, String)> {
    let (key, value) = entry.split_once(':').filter(|_| !entry.starts_with('#'))?;
    let (key, value) = (key.trim().to_lowercase(), value.trim());
    let is_yaml = value.contains('\n') || value.starts_with(['"', '\'']) || value.starts_with("- ");
    let parsed = is_yaml.then(|| yaml_value(entry)).flatten();
    let text = match parsed {
        Some(Value::String(text)) => text,
        Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "),
        _ if PROSE.contains(&key.as_str()) => value.to_owned(),
        _ => value.split(" #").next().unwrap_or(value).to_owned(),
    };
    Some((key, text.trim().to_owned()))
}

/// Aliases are refused: one entry has no use for them, and a few can multiply into millions of values.
fn yaml_value(entry: &str) -> Option<Value> {
    let options = serde_saphyr::options! { budget: serde_saphyr::budget! { max_aliases: 0 } };
    serde_saphyr::from_str_with_options::<BTreeMap<String, Value>>(entry, options)
        .ok()?
        .into_values()
        .next()
}
