//! Finds a model's `oldText` in a file's bytes. No I/O.

use std::cell::LazyCell;
use std::ops::Range;

use memchr::memmem;
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Replacement {
    pub old_text: String,
    pub new_text: String,
}

/// `file` with every replacement made, or why one of them cannot be.
pub(super) fn apply(file: &[u8], edits: &[Replacement]) -> Result<Vec<u8>, String> {
    if edits.is_empty() {
        return Err("edits is empty".into());
    }
    if file.starts_with(b"\xFF\xFE") || file.starts_with(b"\xFE\xFF") {
        return Err("it is UTF-16, which edit cannot write. Convert it with iconv.".into());
    }
    let is_utf8 = str::from_utf8(file).is_ok();
    let (strict, loose) = (Folded::new(file, false), LazyCell::new(|| Folded::new(file, true)));
    let mut spans = Vec::new();
    for (number, edit) in edits.iter().enumerate() {
        let fault = |problem: String| {
            if edits.len() > 1 {
                format!("edits[{number}]: {problem}")
            } else {
                problem
            }
        };
        if !is_utf8 && !edit.new_text.is_ascii() {
            return Err(fault("the file is not UTF-8, so newText has to be ASCII".into()));
        }
        if edit.old_text.is_empty() {
            return Err(fault("oldText is empty".into()));
        }
        let found = Some(strict.find(&edit.old_text)).filter(|found| !found.is_empty());
        match &found.unwrap_or_else(|| loose.find(&edit.old_text))[..] {
            [span] => spans.push((span.clone(), &edit.new_text)),
            [] => {
                return Err(fault(
                    "oldText was not found. Read the file again, and copy the text with its indentation.".into(),
                ));
            }
            [first, second, ..] => {
                let line = |span: &Range<usize>| memchr::memchr_iter(b'\n', &file[..span.start]).count() + 1;
                let (first, second) = (line(first), line(second));
                return Err(fault(format!(
                    "oldText occurs more than once, first on lines {first} and {second}. Include more around it."
                )));
            }
        }
    }
    spans.sort_by_key(|(span, _)| span.start);
    let (mut changed, mut copied) = (Vec::with_capacity(file.len()), 0);
    for (span, new_text) in spans {
        changed.extend_from_slice(
            file.get(copied..span.start)
                .ok_or("two edits overlap. Merge them into one.")?,
        );
        changed.extend_from_slice(with_line_endings_at(file, span.start, new_text).as_bytes());
        copied = span.end;
    }
    changed.extend_from_slice(&file[copied..]);
    if changed == file {
        Err("newText is the same as what is there".into())
    } else {
        Ok(changed)
    }
}

/// New lines end as the line at `place` does, or on the last line as the one before it.
fn with_line_endings_at(file: &[u8], place: usize, text: &str) -> String {
    let nearest = memchr::memchr(b'\n', &file[place..])
        .map(|offset| place + offset)
        .or_else(|| memchr::memrchr(b'\n', file));
    match nearest {
        Some(at) if file[..at].ends_with(b"\r") => text.replace("\r\n", "\n").replace('\n', "\r\n"),
        _ => text.replace("\r\n", "\n"),
    }
}

/// Text with the differences removed that a model cannot see or type, and the way back to the original bytes.
struct Folded {
    bytes: Vec<u8>,
    loose: bool,
    changes: Vec<Change>,
}

struct Change {
    /// Its place in the folded bytes, and whether anything is left of it there.
    at: usize,
    vanished: bool,
    /// How many bytes were lost up to and including it.
    lost: usize,
}

impl Folded {
    /// CRLF always reads as LF. `loose` also drops blanks at line ends, and makes quotes, dashes and spaces plain.
    fn new(text: &[u8], loose: bool) -> Self {
        let mut folded = Self {
            bytes: Vec::with_capacity(text.len()),
            loose,
            changes: Vec::new(),
        };
        let mut at = 0;
        while at < text.len() {
            let rest = &text[at..];
            let (length, stand_in) = match rest {
                [b'\r', b'\n', ..] => (2, Some(b'\n')),
                [b' ' | b'\t', ..] if loose => {
                    let blanks = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
                    if !matches!(rest[blanks..], [b'\n', ..] | [b'\r', b'\n', ..]) {
                        folded.bytes.extend_from_slice(&rest[..blanks]);
                        at += blanks;
                        continue;
                    }
                    (blanks, None)
                }
                [0xC2, 0xA0, ..] if loose => (2, Some(b' ')),
                [0xE2, 0x80, 0x80..=0x8A | 0xAF, ..] if loose => (3, Some(b' ')),
                [0xE2, 0x80, 0x90..=0x95, ..] | [0xE2, 0x88, 0x92, ..] if loose => (3, Some(b'-')),
                [0xE2, 0x80, 0x98..=0x9B, ..] if loose => (3, Some(b'\'')),
                [0xE2, 0x80, 0x9C..=0x9F, ..] if loose => (3, Some(b'"')),
                _ => {
                    let plain = if loose {
                        1
                    } else {
                        memchr::memchr(b'\r', &rest[1..]).map_or(rest.len(), |next| next + 1)
                    };
                    folded.bytes.extend_from_slice(&rest[..plain]);
                    at += plain;
                    continue;
                }
            };
            let place = folded.bytes.len();
            folded.bytes.extend(stand_in);
            at += length;
            folded.changes.push(Change {
                at: place,
                vanished: stand_in.is_none(),
                lost: at - folded.bytes.len(),
            });
        }
        folded
    }

    /// The first two places where `text` occurs, in the original bytes. They may overlap.
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let needle = Self::new(text.as_bytes(), self.loose).bytes;
        let next = |from: usize| Some(from + memmem::find(self.bytes.get(from..)?, &needle)?);
        let starts = std::iter::successors(next(0), |previous| next(previous + 1)).take(2);
        let original = |place: usize, is_start: bool| {
            // Blanks that vanished at either edge stay outside the span.
            let before = self
                .changes
                .partition_point(|change| change.at < place || (is_start && change.at == place && change.vanished));
            place + before.checked_sub(1).map_or(0, |last| self.changes[last].lost)
        };
        starts
            .map(|start| original(start, true)..original(start + needle.len(), false))
            .collect()
    }
}
