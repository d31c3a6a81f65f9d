//! JSON as JavaScript clients write it and can read it.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::ser::{CompactFormatter, Formatter};
use serde_json::value::RawValue;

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
        Err(_) => parse(tighten(text).as_bytes()).ok(),
    }
}

/// Rewrites the habits that [`parse_loose`] allows as strict JSON.
fn tighten(loose: &str) -> String {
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

/// Replaces escapes such as `\ud83e` that lack their other half. JavaScript writes them, and serde refuses them.
pub fn mend_surrogates(json: &[u8]) -> Cow<'_, [u8]> {
    let mut mended = Cow::Borrowed(json);
    for (at, _) in lone_surrogates(json) {
        mended.to_mut()[at..at + 6].copy_from_slice(b"\\ufffd");
    }
    mended
}

/// Mends a stream of JSON texts whose sender may cut a string between the two halves of a character.
#[derive(Default)]
pub struct SurrogateJoiner {
    first_half: Option<u16>,
}

impl SurrogateJoiner {
    pub fn mend(&mut self, json: &mut String) {
        let (lone, earlier) = (lone_surrogates(json.as_bytes()), self.first_half);
        for (at, half) in lone.into_iter().rev() {
            let mended = match earlier {
                _ if half < 0xDC00 && json[at + 6..].starts_with('"') => {
                    self.first_half = Some(half);
                    String::new()
                }
                Some(first) if half >= 0xDC00 && json[..at].ends_with('"') => format!("\\u{first:x}\\u{half:x}"),
                _ => "\\ufffd".into(),
            };
            json.replace_range(at..at + 6, &mended);
        }
    }
}

/// The place and value of each escape that is half of a pair without its other half.
fn lone_surrogates(json: &[u8]) -> Vec<(usize, u16)> {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut lone, mut consumed) = (Vec::new(), 0);
    for at in memchr::memchr_iter(b'\\', json) {
        if at < consumed {
            continue;
        }
        consumed = at + 2;
        match unit(at) {
            Some(0xD800..0xDC00) if matches!(unit(at + 6), Some(0xDC00..0xE000)) => consumed = at + 12,
            Some(half @ 0xD800..0xE000) => lone.push((at, half)),
            _ => {}
        }
    }
    lone
}

/// Prints whole floats without `.0`, and escapes U+2028 and U+2029, at which Node's readline ends a line.
struct JavaScriptFormatter;

impl Formatter for JavaScriptFormatter {
    fn write_f64<W: Write + ?Sized>(&mut self, out: &mut W, value: f64) -> io::Result<()> {
        let whole = value as i64;
        if whole as f64 == value && whole.unsigned_abs() < 1 << 53 {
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
