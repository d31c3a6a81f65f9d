//! JSON as JavaScript clients write it and can read it.

use std::io::{self, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::ser::{CompactFormatter, Formatter};
use serde_json::value::RawValue;

pub use crate::size::estimate_size;
pub use crate::surrogates::{SurrogateJoiner, mend_surrogates};

/// How deep a value may be that goes into a session entry. The parser stops at 128, and the entry adds its own levels.
pub const MAX_DEPTH: usize = 100;

/// How many lists and objects enclose the innermost part of `value`.
pub fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Appends `value` as compact JSON.
pub fn write(out: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    let mut serializer = serde_json::Serializer::with_formatter(out, JavaScriptFormatter);
    value
        .serialize(&mut serializer)
        .expect("wire types have string keys, and memory takes every write");
}

/// `value` as compact JSON.
pub fn to_string(value: &(impl Serialize + ?Sized)) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes, value);
    String::from_utf8(bytes).expect("JSON is UTF-8")
}

/// `value` as compact JSON, with a line break after it.
pub fn to_line(value: &impl Serialize) -> Vec<u8> {
    let mut line = Vec::new();
    write(&mut line, value);
    line.push(b'\n');
    line
}

/// `value` as JSON that can be embedded in a record.
pub fn to_raw(value: &impl Serialize) -> Box<RawValue> {
    RawValue::from_string(to_string(value)).expect("the serializer writes valid JSON")
}

/// Parses `bytes`, reading half of a surrogate pair as U+FFFD.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(&mend_surrogates(bytes))
}

/// Parses JSON as models write it: with raw line breaks and tabs inside strings, backslashes that begin no escape,
/// and commas before a closing bracket. Text that is cut short is never completed.
pub fn parse_loose(text: &str) -> Option<Value> {
    match parse(text.as_bytes()) {
        Ok(value) => Some(value),
        Err(_) => parse(to_strict_json(text).as_bytes()).ok(),
    }
}

/// Rewrites the mistakes that [`parse_loose`] allows as strict JSON.
fn to_strict_json(loose: &str) -> String {
    let mut strict = String::with_capacity(loose.len());
    let mut in_string = false;
    let mut characters = loose.chars();
    while let Some(character) = characters.next() {
        let rest = characters.as_str();
        match character {
            '"' => {
                in_string = !in_string;
                strict.push('"');
            }
            '\\' if in_string && continues_escape(rest) => {
                strict.push('\\');
                strict.extend(characters.next());
            }
            '\\' if in_string => strict.push_str(r"\\"),
            '\0'..' ' if in_string => strict.push_str(&format!("\\u{:04x}", u32::from(character))),
            ',' if !in_string && rest.trim_start().starts_with(['}', ']']) => {}
            _ => strict.push(character),
        }
    }
    strict
}

/// Whether the text after a backslash makes an escape that JSON knows.
fn continues_escape(rest: &str) -> bool {
    match rest.as_bytes() {
        [b'u', a, b, c, d, ..] => [a, b, c, d].iter().all(|digit| digit.is_ascii_hexdigit()),
        [first, ..] => b"\"\\/bfnrt".contains(first),
        [] => false,
    }
}

/// Converts a JSON value, naming the field at fault on failure.
pub fn convert<'de, T: serde::Deserialize<'de>>(source: impl serde::Deserializer<'de>) -> Result<T, String> {
    serde_path_to_error::deserialize(source).map_err(|error| error.to_string())
}

/// Up to this size, a JavaScript number holds every integer exactly.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// Prints whole floats without `.0`, and escapes U+2028 and U+2029, at which Node's readline ends a line.
struct JavaScriptFormatter;

impl Formatter for JavaScriptFormatter {
    fn write_f64<W: Write + ?Sized>(&mut self, out: &mut W, value: f64) -> io::Result<()> {
        let whole = value as i64;
        if whole as f64 == value && whole.unsigned_abs() <= MAX_SAFE_INTEGER {
            self.write_i64(out, whole)
        } else {
            CompactFormatter.write_f64(out, value)
        }
    }

    #[inline]
    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, text: &str) -> io::Result<()> {
        if text.is_ascii() {
            out.write_all(text.as_bytes())
        } else {
            escape_separators(out, text)
        }
    }

    fn write_raw_fragment<W: Write + ?Sized>(&mut self, out: &mut W, json: &str) -> io::Result<()> {
        self.write_string_fragment(out, json)
    }
}

#[cold]
fn escape_separators<W: Write + ?Sized>(out: &mut W, text: &str) -> io::Result<()> {
    let bytes = text.as_bytes();
    let mut written = 0;
    // In UTF-8, U+2028 is E2 80 A8 and U+2029 is E2 80 A9.
    for at in memchr::memmem::find_iter(bytes, b"\xE2\x80") {
        let escape = match bytes[at + 2] {
            0xA8 => b"\\u2028",
            0xA9 => b"\\u2029",
            _ => continue,
        };
        out.write_all(&bytes[written..at])?;
        out.write_all(escape)?;
        written = at + 3;
    }
    out.write_all(&bytes[written..])
}
