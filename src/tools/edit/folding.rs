//! Removes from a text the differences that a model cannot see or type, and maps offsets between the two forms.

use std::ops::Range;

use unicode_normalization::char::decompose_compatible;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Folding {
    /// CRLF becomes LF.
    LineEndings,
    /// Also, a lone CR becomes LF, and blanks at the end of a line go.
    Whitespace,
    /// Also, quotes, dashes, spaces and Unicode's compatibility variants become plain. Only for UTF-8.
    Unicode,
}

pub(super) struct Folded {
    pub bytes: Vec<u8>,
    pub folding: Folding,
    /// In order. Between them, both forms have the same bytes.
    substitutions: Vec<Substitution>,
}

struct Substitution {
    original: Range<usize>,
    /// Empty for blanks that were dropped.
    folded: Range<usize>,
}

/// A place in a folded text.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub offset: usize,
    /// Blanks that were dropped here have no width, so this says on which side of them the place is.
    pub is_after_blanks: bool,
}

impl Place {
    pub fn at(offset: usize) -> Self {
        Self {
            offset,
            is_after_blanks: false,
        }
    }
}

impl Folded {
    pub fn new(text: &[u8], folding: Folding) -> Self {
        let mut folded = Self {
            bytes: Vec::with_capacity(text.len()),
            folding,
            substitutions: Vec::new(),
        };
        let mut at = 0;
        while at < text.len() {
            let start = folded.bytes.len();
            let length = fold_next(&text[at..], folding, &mut folded.bytes);
            if folded.bytes[start..] != text[at..at + length] {
                folded.substitutions.push(Substitution {
                    original: at..at + length,
                    folded: start..folded.bytes.len(),
                });
            }
            at += length;
        }
        folded
    }

    /// The original offset of a place. `None` inside what was one character, such as the `fi` of a ligature.
    pub fn to_original(&self, place: Place) -> Option<usize> {
        let passed = self.substitutions.partition_point(|substitution| {
            let Range { start, end } = substitution.folded;
            start < place.offset || (end == place.offset && place.is_after_blanks)
        });
        let Some(last) = self.substitutions[..passed].last() else {
            return Some(place.offset);
        };
        Some(last.original.end + place.offset.checked_sub(last.folded.end)?)
    }

    /// The place of an original offset. `None` inside something that was substituted.
    pub fn to_place(&self, offset: usize) -> Option<Place> {
        let passed = self
            .substitutions
            .partition_point(|substitution| substitution.original.start < offset);
        let Some(last) = self.substitutions[..passed].last() else {
            return Some(Place::at(offset));
        };
        let distance = offset.checked_sub(last.original.end)?;
        Some(Place {
            offset: last.folded.end + distance,
            is_after_blanks: distance == 0 && last.folded.is_empty(),
        })
    }
}

/// Appends the folded form of the start of `text` to `out`, and returns how many bytes of `text` that took.
fn fold_next(text: &[u8], folding: Folding, out: &mut Vec<u8>) -> usize {
    if text.starts_with(b"\r\n") {
        out.push(b'\n');
        return 2;
    }
    if folding == Folding::LineEndings {
        let length = memchr::memchr(b'\r', &text[1..]).map_or(text.len(), |next| next + 1);
        out.extend_from_slice(&text[..length]);
        return length;
    }
    match text[0] {
        b'\r' => {
            out.push(b'\n');
            1
        }
        b' ' | b'\t' => {
            let length = text.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
            if !matches!(text.get(length), Some(b'\n' | b'\r')) {
                out.extend_from_slice(&text[..length]);
            }
            length
        }
        0x80.. if folding == Folding::Unicode => {
            let character = first_character(text).expect("the text is UTF-8");
            decompose_compatible(character, |part| {
                out.extend_from_slice(plain_punctuation(part).encode_utf8(&mut [0; 4]).as_bytes());
            });
            character.len_utf8()
        }
        byte => {
            out.push(byte);
            1
        }
    }
}

/// `None` if `text` is empty or does not start with UTF-8.
pub(super) fn first_character(text: &[u8]) -> Option<char> {
    let start = &text[..text.len().min(4)];
    start.utf8_chunks().next()?.valid().chars().next()
}

fn plain_punctuation(character: char) -> char {
    match character {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201B}' => '\'',
        '\u{201C}'..='\u{201F}' => '"',
        other => other,
    }
}
