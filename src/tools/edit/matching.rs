//! Finds each `oldText` in a file's text, and changes only the parts in which `newText` differs from it. No I/O.

use std::cell::OnceCell;
use std::ops::Range;

use memchr::memmem::Finder;
use unicode_normalization::char::is_combining_mark;

use super::folding::{Folded, Folding, Place, first_character};
use super::hunks::{self, Hunk};
use super::{Edit, nearest};

pub(super) struct Edited {
    pub text: Vec<u8>,
    /// How many places the edits matched.
    pub matches: usize,
}

/// What one match of an edit does to the file.
struct Replacement {
    span: Range<usize>,
    bytes: Vec<u8>,
}

/// `text` with every edit made, or why one of them cannot be. Only if `may_quote` does an error show any of the text.
pub(super) fn apply(text: &[u8], edits: &[Edit], may_quote: bool) -> Result<Edited, String> {
    if edits.is_empty() {
        return Err("edits is empty".into());
    }
    let document = Document::new(text, may_quote);
    let mut replacements = Vec::new();
    for (index, edit) in edits.iter().enumerate() {
        match document.replacements_for(edit) {
            Ok(found) => replacements.extend(found),
            Err(problem) if edits.len() == 1 => return Err(problem),
            Err(problem) => return Err(format!("edits[{index}]: {problem}")),
        }
    }
    replacements.sort_by_key(|replacement| replacement.span.start);

    let mut edited = Vec::with_capacity(text.len());
    let mut copied_to = 0;
    for replacement in &replacements {
        if replacement.span.start < copied_to {
            return Err("two edits overlap. Merge them into one.".into());
        }
        edited.extend_from_slice(&text[copied_to..replacement.span.start]);
        edited.extend_from_slice(&replacement.bytes);
        copied_to = replacement.span.end;
    }
    edited.extend_from_slice(&text[copied_to..]);
    if edited == text {
        return Err("newText is the same as oldText, or as what is there".into());
    }
    Ok(Edited {
        text: edited,
        matches: replacements.len(),
    })
}

struct Document<'a> {
    text: &'a [u8],
    is_utf8: bool,
    may_quote: bool,
    exact: Folded,
    /// Made only when an edit has no exact match.
    loose: OnceCell<Folded>,
}

/// One occurrence of an `oldText`.
struct Match {
    /// Where it starts in the folded text.
    folded_start: usize,
    /// Where it lies in the document, in bytes.
    span: Range<usize>,
}

impl<'a> Document<'a> {
    fn new(text: &'a [u8], may_quote: bool) -> Self {
        Self {
            text,
            is_utf8: str::from_utf8(text).is_ok(),
            may_quote,
            exact: Folded::new(text, Folding::LineEndings),
            loose: OnceCell::new(),
        }
    }

    fn loose(&self) -> &Folded {
        let folding = if self.is_utf8 {
            Folding::Unicode
        } else {
            Folding::Whitespace
        };
        self.loose.get_or_init(|| Folded::new(self.text, folding))
    }

    fn replacements_for(&self, edit: &Edit) -> Result<Vec<Replacement>, String> {
        if edit.old_text.is_empty() {
            return Err("oldText is empty. To create a file or replace all of it, use write.".into());
        }
        let is_ascii = edit.old_text.is_ascii() && edit.new_text.is_ascii();
        if !self.is_utf8 && !is_ascii {
            return Err("the file is not UTF-8, so oldText and newText have to be ASCII".into());
        }
        let old_text = edit.old_text.replace("\r\n", "\n");
        let new_text = edit.new_text.replace("\r\n", "\n");
        let mut search = Search::new(self, &self.exact, &old_text);
        let mut matches = search.matches(edit.replace_all);
        // Loosely, an `oldText` of nothing but whitespace would match any line break.
        if matches.is_empty() && !old_text.trim().is_empty() {
            search = Search::new(self, self.loose(), &old_text);
            matches = search.matches(edit.replace_all);
        }
        match &matches[..] {
            [] => return Err(self.explain_absence(&old_text)),
            [first, second] if !edit.replace_all => {
                let first = self.line_number(first.span.start);
                let second = self.line_number(second.span.start);
                return Err(format!(
                    "oldText occurs more than once, first on lines {first} and {second}. Include more around it."
                ));
            }
            _ => {}
        }

        let hunks = hunks::between(&old_text, &new_text);
        let mut replacements = Vec::new();
        for found in matches {
            if self.may_be_inside_a_character(found.span.start) {
                let line = self.line_number(found.span.start);
                return Err(format!(
                    "the file is not UTF-8, and the match on line {line} may begin inside a character. \
                     Start oldText elsewhere."
                ));
            }
            let bytes = search.patch(&found, &hunks, &new_text);
            replacements.push(Replacement {
                bytes: bytes.unwrap_or_else(|| self.with_line_endings_at(found.span.start, &new_text)),
                span: found.span,
            });
        }
        Ok(replacements)
    }

    /// In Shift JIS, GBK, Big5 and their like, an ASCII byte from `0` upward can be the second half of a character.
    fn may_be_inside_a_character(&self, offset: usize) -> bool {
        let follows_other_byte = offset > 0 && !self.text[offset - 1].is_ascii();
        !self.is_utf8 && follows_other_byte && self.text[offset] >= b'0'
    }

    /// Whether a match that ends at `offset` would part a letter from its accent.
    fn is_before_an_accent(&self, offset: usize) -> bool {
        self.is_utf8 && first_character(&self.text[offset..]).is_some_and(is_combining_mark)
    }

    fn line_number(&self, offset: usize) -> usize {
        memchr::memchr_iter(b'\n', &self.text[..offset]).count() + 1
    }

    fn explain_absence(&self, old_text: &str) -> String {
        let text = String::from_utf8_lossy(self.text);
        match nearest::lines_like(old_text, &text) {
            Some(lines) if self.may_quote => format!("oldText was not found. The nearest lines are:\n{lines}"),
            _ => "oldText was not found. Read the file again, and copy the text with its indentation.".into(),
        }
    }

    /// New lines end as the line at `offset` does, or on the last line as the one before it.
    fn with_line_endings_at(&self, offset: usize, new_text: &str) -> Vec<u8> {
        if !new_text.contains('\n') {
            return new_text.into();
        }
        let next_break = memchr::memchr(b'\n', &self.text[offset..]).map(|distance| offset + distance);
        let ending = match next_break.or_else(|| memchr::memrchr(b'\n', self.text)) {
            Some(at) if self.text[..at].ends_with(b"\r") => "\r\n",
            None if self.text.contains(&b'\r') => "\r",
            _ => "\n",
        };
        new_text.replace('\n', ending).into()
    }
}

/// An `oldText` and a document, both folded in the same way.
struct Search<'a> {
    document: &'a Document<'a>,
    haystack: &'a Folded,
    needle: Folded,
}

impl<'a> Search<'a> {
    fn new(document: &'a Document<'a>, haystack: &'a Folded, old_text: &str) -> Self {
        Self {
            document,
            haystack,
            needle: Folded::new(old_text.as_bytes(), haystack.folding),
        }
    }

    /// With `all`, every match that does not overlap the one before. Otherwise the first two, which may overlap.
    fn matches(&self, all: bool) -> Vec<Match> {
        let finder = Finder::new(&self.needle.bytes);
        let mut matches = Vec::new();
        let mut from = 0;
        while let Some(distance) = finder.find(&self.haystack.bytes[from..]) {
            let start = from + distance;
            from = start + 1;
            let Some(found) = self.match_at(start) else {
                continue;
            };
            matches.push(found);
            if all {
                from = start + self.needle.bytes.len();
            } else if matches.len() == 2 {
                break;
            }
        }
        matches
    }

    /// `None` if the occurrence at `folded_start` takes only a part of some character.
    fn match_at(&self, folded_start: usize) -> Option<Match> {
        let folded_end = folded_start + self.needle.bytes.len();
        let start = self.haystack.to_original(Place::at(folded_start))?;
        let end = self.haystack.to_original(Place::at(folded_end))?;
        if self.document.is_before_an_accent(end) {
            return None;
        }
        Some(Match {
            folded_start,
            span: start..end,
        })
    }

    /// The bytes of a match with only the hunks replaced. `None` if a hunk takes only a part of some character.
    fn patch(&self, found: &Match, hunks: &[Hunk], new_text: &str) -> Option<Vec<u8>> {
        let text = self.document.text;
        let mut patched = Vec::new();
        let mut copied_to = found.span.start;
        for hunk in hunks {
            let start = self.offset_in_document(found, hunk.old.start)?;
            patched.extend_from_slice(text.get(copied_to..start)?);
            patched.extend(self.document.with_line_endings_at(start, &new_text[hunk.new.clone()]));
            copied_to = self.offset_in_document(found, hunk.old.end)?;
        }
        patched.extend_from_slice(text.get(copied_to..found.span.end)?);
        Some(patched)
    }

    fn offset_in_document(&self, found: &Match, offset_in_old_text: usize) -> Option<usize> {
        let mut place = self.needle.to_place(offset_in_old_text)?;
        place.offset += found.folded_start;
        self.haystack.to_original(place)
    }
}
