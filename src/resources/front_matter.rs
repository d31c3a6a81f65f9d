//! The `key: value` lines between two `---` fences at the top of a Markdown file.
//!
//! People write `description: Ship it: tag, push`, which is not YAML. So a value on one line is text, and
//! only a quoted or multi-line value goes to the YAML parser.

use std::collections::BTreeMap;

use serde_json::Value;

/// In these values a `#` is part of the sentence.
const PROSE_KEYS: [&str; 2] = ["description", "argument-hint"];

pub(super) struct Markdown<'a> {
    fields: BTreeMap<String, String>,
    pub body: &'a str,
    /// Whether it starts like front matter and lacks the closing fence. All of the text is body then.
    pub is_unclosed: bool,
}

impl<'a> Markdown<'a> {
    pub fn parse(text: &'a str) -> Self {
        let text = text.trim();
        let mut markdown = Self {
            fields: BTreeMap::new(),
            body: text,
            is_unclosed: false,
        };
        let Some((first_line, rest)) = text.split_once('\n') else {
            return markdown;
        };
        if !is_fence(first_line) {
            return markdown;
        }
        let mut length = 0;
        for line in rest.split_inclusive('\n') {
            if is_fence(line) {
                markdown.fields = parse_fields(&rest[..length]);
                markdown.body = rest[length + line.len()..].trim();
                return markdown;
            }
            length += line.len();
        }
        markdown.is_unclosed = rest.split_whitespace().next().is_some_and(|word| word.ends_with(':'));
        markdown
    }

    /// A field's value, unless that is empty.
    pub fn get(&self, key: &str) -> Option<&str> {
        let value = self.fields.get(key)?;
        if value.is_empty() { None } else { Some(value) }
    }
}

fn is_fence(line: &str) -> bool {
    line.trim_end() == "---"
}

fn parse_fields(front_matter: &str) -> BTreeMap<String, String> {
    // An entry is a line with a key, and the indented lines and list items after it.
    let mut entries: Vec<String> = Vec::new();
    for line in front_matter.split_inclusive('\n') {
        let continues = line.starts_with(char::is_whitespace) || line.starts_with('-');
        match entries.last_mut() {
            Some(entry) if continues => entry.push_str(line),
            _ => entries.push(line.to_owned()),
        }
    }
    let mut fields = BTreeMap::new();
    for entry in entries.iter().filter(|entry| !entry.starts_with('#')) {
        if let Some((key, value)) = entry.split_once(':') {
            let key = key.trim().to_lowercase();
            let text = parse_value(&key, value.trim(), entry);
            fields.insert(key, text.trim().to_owned());
        }
    }
    fields
}

fn parse_value(key: &str, value: &str, entry: &str) -> String {
    let is_yaml = value.contains('\n') || value.starts_with(['"', '\'']) || value.starts_with("- ");
    if is_yaml && let Some(text) = yaml_text(entry) {
        return text;
    }
    if PROSE_KEYS.contains(&key) {
        return value.to_owned();
    }
    let without_comment = value.split(" #").next().unwrap_or(value);
    without_comment.to_owned()
}

/// The value of a YAML entry, if it is a string or a list. A list is joined with commas.
fn yaml_text(entry: &str) -> Option<String> {
    // One entry has no use for aliases, and a few of them can multiply into millions of values.
    let options = serde_saphyr::options! { budget: serde_saphyr::budget! { max_aliases: 0 } };
    let parsed: BTreeMap<String, Value> = serde_saphyr::from_str_with_options(entry, options).ok()?;
    match parsed.into_values().next()? {
        Value::String(text) => Some(text),
        Value::Array(items) => {
            let texts: Vec<_> = items.iter().filter_map(Value::as_str).collect();
            Some(texts.join(", "))
        }
        _ => None,
    }
}
