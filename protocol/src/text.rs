//! Measuring and cutting text that is meant for a model.

use std::borrow::Cow;

/// Twelfths of a token: ASCII runs at about four bytes a token, and a three-byte CJK character is one.
const fn weight(byte: u8) -> u64 {
    if byte.is_ascii() { 3 } else { 4 }
}

/// An estimate of the tokens in `text`.
pub fn tokens(text: &str) -> u64 {
    text.bytes().map(weight).sum::<u64>().div_ceil(12)
}

/// The longest start of `text` that is estimated at `limit` tokens or fewer.
pub fn first_tokens(text: &str, limit: u64) -> &str {
    let mut spent = 0;
    let end = text.bytes().position(|byte| {
        spent += weight(byte);
        spent > limit * 12
    });
    &text[..text.floor_char_boundary(end.unwrap_or(text.len()))]
}

/// `text` cut to `limit` characters, saying how many are missing.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}... [truncated {} chars]", &text[..end], text[end..].chars().count()).into(),
        None => text.into(),
    }
}

/// The end of `text`, in whole characters and at most `limit` bytes.
pub fn last_bytes(text: &str, limit: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(limit))..]
}

/// `text` on one line, with single spaces between its words.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `text` with its control characters spelt out, so that a terminal shows them instead of obeying them.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            shown.extend(character.escape_debug());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// A hash that stays the same from release to release (FNV-1a), for names and marks that are stored.
pub fn fingerprint(parts: &[&str]) -> u64 {
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}
