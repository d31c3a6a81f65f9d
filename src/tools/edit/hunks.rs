//! Finds the parts in which an edit's `newText` differs from its `oldText`. The rest is only context.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

/// After this long, the diff settles for larger hunks.
const DIFF_TIME: Duration = Duration::from_millis(500);

/// Byte ranges of the old text, and of what takes its place in the new one.
pub(super) struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Compares lines first, so that a line that both texts have is kept whole, and then the words of the other lines.
pub(super) fn between(old: &str, new: &str) -> Vec<Hunk> {
    let deadline = Instant::now() + DIFF_TIME;
    let mut hunks = Vec::new();
    let old_lines = Tokens::lines(old);
    let new_lines = Tokens::lines(new);
    for lines in compare(&old_lines, &new_lines, deadline) {
        let old_words = Tokens::words(old, lines.old);
        let new_words = Tokens::words(new, lines.new);
        hunks.extend(compare(&old_words, &new_words, deadline));
    }
    hunks
}

fn compare(old: &Tokens, new: &Tokens, deadline: Instant) -> Vec<Hunk> {
    let operations = similar::capture_diff_slices_deadline(Algorithm::Myers, &old.texts, &new.texts, Some(deadline));
    let mut hunks = Vec::new();
    let mut old_index = 0;
    let mut new_index = 0;
    for operation in operations {
        let old_end = old_index + operation.old_range().len();
        let new_end = new_index + operation.new_range().len();
        if operation.tag() != DiffTag::Equal {
            hunks.push(Hunk {
                old: old.offsets[old_index]..old.offsets[old_end],
                new: new.offsets[new_index]..new.offsets[new_end],
            });
        }
        old_index = old_end;
        new_index = new_end;
    }
    hunks
}

/// A stretch of text, cut into pieces.
struct Tokens<'a> {
    texts: Vec<&'a str>,
    /// Where each piece starts in the whole text, and then where the last one ends.
    offsets: Vec<usize>,
}

impl<'a> Tokens<'a> {
    fn new(texts: Vec<&'a str>, start: usize) -> Self {
        let mut offsets = vec![start];
        let mut end = start;
        for text in &texts {
            end += text.len();
            offsets.push(end);
        }
        Self { texts, offsets }
    }

    fn lines(text: &'a str) -> Self {
        Self::new(text.split_inclusive('\n').collect(), 0)
    }

    /// Runs of ASCII letters and digits, runs of blanks, and every other character by itself.
    fn words(text: &'a str, range: Range<usize>) -> Self {
        let mut words = Vec::new();
        let mut rest = &text[range.clone()];
        while let Some(first) = rest.chars().next() {
            let after_run = if first.is_ascii_alphanumeric() {
                rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric())
            } else if matches!(first, ' ' | '\t') {
                rest.trim_start_matches([' ', '\t'])
            } else {
                &rest[first.len_utf8()..]
            };
            words.push(&rest[..rest.len() - after_run.len()]);
            rest = after_run;
        }
        Self::new(words, range.start)
    }
}
