//! Tells whether some lines of a file are still in a later version of it, if need be in another form. No I/O.

use std::collections::HashSet;

use memchr::memmem;

/// Of the lost lines, so many are compared with so many new ones. Each is compared with each.
const MAX_LOST_LINES: usize = 100;
const MAX_NEW_LINES: usize = 5000;

/// Without their indentation, and without the empty ones.
pub type Lines<'a> = HashSet<&'a [u8]>;

pub fn lines_of(content: &[u8]) -> Lines<'_> {
    lines_in_order(content).collect()
}

fn lines_in_order(content: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = content.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
    lines.filter(|line| !line.is_empty())
}

/// Whether `content` has over half of `lines`.
pub fn mostly_in(lines: &Lines, content: &[u8]) -> bool {
    lines.intersection(&lines_of(content)).count() * 2 > lines.len()
}

pub fn has_conflict_markers(content: &[u8]) -> bool {
    let has_marker = |marker: &[u8]| lines_in_order(content).any(|line| line.starts_with(marker));
    has_marker(b"<<<<<<< ") && has_marker(b">>>>>>> ")
}

/// Whether `content` has one of `lines` as it is, or most of them as a formatter or a renaming would leave them.
///
/// What resembles them among the `committed` lines does not count.
pub fn have_survived(lines: &Lines, committed: &Lines, content: &[u8]) -> bool {
    if !lines.is_disjoint(&lines_of(content)) {
        return true;
    }
    let new_lines: Vec<&[u8]> = lines_in_order(content)
        .filter(|line| !committed.contains(line))
        .collect();
    // A formatter also splits and joins lines.
    let new_letters = letters_of(&new_lines.concat());
    let new_tokens: Vec<_> = new_lines
        .iter()
        .take(MAX_NEW_LINES)
        .map(|line| tokens_of(line))
        .collect();

    let mut lost: Vec<&[u8]> = lines.iter().copied().collect();
    lost.sort_unstable();
    lost.truncate(MAX_LOST_LINES);
    let mut survivors = 0;
    for line in &lost {
        let letters = letters_of(line);
        let is_reformatted = !letters.is_empty() && memmem::find(&new_letters, &letters).is_some();
        let tokens = tokens_of(line);
        if is_reformatted || new_tokens.iter().any(|other| are_alike(&tokens, other)) {
            survivors += 1;
        }
    }
    survivors * 2 > lost.len()
}

fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Without spaces and punctuation.
fn letters_of(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| is_letter(*byte)).collect()
}

/// The words and the punctuation marks.
fn tokens_of(line: &[u8]) -> HashSet<&[u8]> {
    let tokens = line.chunk_by(|first, second| is_letter(*first) && is_letter(*second));
    tokens.filter(|token| !token[0].is_ascii_whitespace()).collect()
}

/// Whether two lines share over half of their tokens, and a word among them.
fn are_alike(first: &HashSet<&[u8]>, second: &HashSet<&[u8]>) -> bool {
    let shared = first.intersection(second);
    shared.clone().count() * 2 > first.len().max(second.len()) && shared.into_iter().any(|token| is_letter(token[0]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_survive_a_formatter_and_a_renaming_but_not_a_rewrite() {
        let committed = lines_of(b"call(old)");
        let cases = [
            ("x=1\ny=2", "x = 1\ny = 2", true),
            ("f(alpha, beta, gamma)", "f(\n alpha,\n beta,\n gamma,\n)", true),
            ("print('a b')", "print(\"a b\")", true),
            ("call(foo)", "call(bar)", true),
            ("call(foo)", "call(old)\nsomething else", false),
            ("call(foo);", "other(thing);", false),
            ("my notes", "their notes", false),
        ];
        for (lines, content, expected) in cases {
            let survived = have_survived(&lines_of(lines.as_bytes()), &committed, content.as_bytes());
            assert_eq!(survived, expected, "{lines} in {content}");
        }
    }
}
