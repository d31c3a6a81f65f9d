//! Measuring and cutting text that is meant for a model.

use std::borrow::Cow;

/// Text is weighed in twelfths of a token, so that the weight of every byte is a whole number.
const WEIGHT_PER_TOKEN: u64 = 12;

/// ASCII runs at about four bytes a token, and a three-byte CJK character is one token.
const fn weight(byte: u8) -> u64 {
    if byte.is_ascii() {
        WEIGHT_PER_TOKEN / 4
    } else {
        WEIGHT_PER_TOKEN / 3
    }
}

/// An estimate of the tokens in `text`.
pub fn tokens(text: &str) -> u64 {
    // The test for ASCII takes many bytes at a time, and so is much quicker than the sum.
    let total: u64 = if text.is_ascii() {
        text.len() as u64 * weight(b' ')
    } else {
        text.bytes().map(weight).sum()
    };
    total.div_ceil(WEIGHT_PER_TOKEN)
}

/// The longest start of `text` that is estimated at `limit` tokens or fewer.
pub fn first_tokens(text: &str, limit: u64) -> &str {
    let mut total = 0;
    for (offset, byte) in text.bytes().enumerate() {
        total += weight(byte);
        if total > limit * WEIGHT_PER_TOKEN {
            return &text[..text.floor_char_boundary(offset)];
        }
    }
    text
}

/// `text` cut to `limit` characters, saying how many are missing.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    let Some((end, _)) = text.char_indices().nth(limit) else {
        return text.into();
    };
    let (kept, dropped) = text.split_at(end);
    format!("{kept}... [truncated {} chars]", dropped.chars().count()).into()
}

/// The end of `text`, in whole characters and at most `limit` bytes.
pub fn last_bytes(text: &str, limit: usize) -> &str {
    let start = text.len().saturating_sub(limit);
    &text[text.ceil_char_boundary(start)..]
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
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x0100_0000_01b3;

    let mut hash = OFFSET_BASIS;
    for part in parts {
        // A zero byte ends each part, so that ["ab", "c"] and ["a", "bc"] differ.
        for byte in part.bytes().chain([0]) {
            hash = (hash ^ u64::from(byte)).wrapping_mul(PRIME);
        }
    }
    hash
}

/// A number with its noun, as in `1 reply` and `2 replies`.
pub fn counted(count: u64, singular: &str, plural: &str) -> String {
    format!("{count} {}", if count == 1 { singular } else { plural })
}

/// How a command ended: `exit 0`, or `stopped` if it has no exit code.
pub fn exit_status(exit_code: Option<i32>) -> String {
    match exit_code {
        Some(code) => format!("exit {code}"),
        None => "stopped".to_owned(),
    }
}
