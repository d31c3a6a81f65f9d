//! Repairs JSON that holds half of a UTF-16 surrogate pair, such as `\ud83e` alone.
//!
//! JavaScript writes such escapes when it cuts a string inside a character, and serde refuses them.

use std::borrow::Cow;
use std::ops::Range;

const HIGH_SURROGATES: Range<u16> = 0xD800..0xDC00;
const LOW_SURROGATES: Range<u16> = 0xDC00..0xE000;
/// The length of an escape of the form `\uXXXX`.
const ESCAPE_LEN: usize = 6;
const REPLACEMENT_ESCAPE: &str = "\\ufffd";

/// Replaces each surrogate that lacks its other half with U+FFFD.
pub fn mend_surrogates(json: &[u8]) -> Cow<'_, [u8]> {
    let mut mended = Cow::Borrowed(json);
    for lone in lone_surrogates(json) {
        mended.to_mut()[lone.bytes].copy_from_slice(REPLACEMENT_ESCAPE.as_bytes());
    }
    mended
}

/// Mends a stream of JSON texts whose sender may cut a string between the two halves of a character.
#[derive(Default)]
pub struct SurrogateJoiner {
    /// The high surrogate with which a string of an earlier text ended.
    pending_high: Option<u16>,
}

impl SurrogateJoiner {
    /// Holds back a high surrogate that ends a string, and puts it before a low one that starts a later string.
    pub fn mend(&mut self, json: &mut String) {
        let earlier_high = self.pending_high;
        // Replacing from the end keeps the offsets of the earlier escapes valid.
        for lone in lone_surrogates(json.as_bytes()).into_iter().rev() {
            let is_high = HIGH_SURROGATES.contains(&lone.code_unit);
            let starts_string = json[..lone.bytes.start].ends_with('"');
            let ends_string = json[lone.bytes.end..].starts_with('"');
            let replacement = if is_high && ends_string {
                self.pending_high = Some(lone.code_unit);
                String::new()
            } else if !is_high
                && starts_string
                && let Some(high) = earlier_high
            {
                format!("\\u{high:x}\\u{:x}", lone.code_unit)
            } else {
                REPLACEMENT_ESCAPE.to_owned()
            };
            json.replace_range(lone.bytes, &replacement);
        }
    }
}

struct LoneSurrogate {
    /// Where its escape is in the JSON text.
    bytes: Range<usize>,
    code_unit: u16,
}

fn lone_surrogates(json: &[u8]) -> Vec<LoneSurrogate> {
    let mut found = Vec::new();
    // A backslash before this offset is part of an escape that has been read.
    let mut read_up_to = 0;
    for start in memchr::memchr_iter(b'\\', json) {
        if start < read_up_to {
            continue;
        }
        read_up_to = start + 2;
        let Some(code_unit) = code_unit_at(json, start) else {
            continue;
        };
        let end = start + ESCAPE_LEN;
        let is_high = HIGH_SURROGATES.contains(&code_unit);
        let is_pair = is_high && code_unit_at(json, end).is_some_and(|next| LOW_SURROGATES.contains(&next));
        if is_pair {
            read_up_to = end + ESCAPE_LEN;
        } else if is_high || LOW_SURROGATES.contains(&code_unit) {
            found.push(LoneSurrogate {
                bytes: start..end,
                code_unit,
            });
        }
    }
    found
}

/// The value of the `\uXXXX` escape at `start`, if there is one.
fn code_unit_at(json: &[u8], start: usize) -> Option<u16> {
    let escape = json.get(start..start + ESCAPE_LEN)?;
    let digits = str::from_utf8(escape.strip_prefix(b"\\u")?).ok()?;
    u16::from_str_radix(digits, 16).ok()
}
