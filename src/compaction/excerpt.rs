//! Shortens a long request to both its ends, and to what the user wrote between the things that they pasted. No I/O.
//!
//! Pasted logs and code repeat their words and are full of digits and signs. A person's sentences do and are not.

use std::collections::HashMap;
use std::ops::Range;

use crate::protocol::text;

/// A longer line is judged sentence by sentence, and a longer sentence in pieces.
const MAX_PASSAGE_BYTES: usize = 400;
/// What the mark of a further gap comes to.
const GAP_TOKENS: u64 = 2;
/// A passage that scores lower is taken for pasted text.
const MIN_SCORE: f64 = 0.06;
/// A passage with fewer letters says little, and scores less.
const FULL_LETTERS: f64 = 24.0;

struct Passage {
    range: Range<usize>,
    /// From 0 to 1, how much it reads like a person's own words.
    score: f64,
}

/// About `cap` tokens of `text`, which has more. `mark` stands for the first gap.
pub(super) fn excerpt(text: &str, cap: u64, mark: &str) -> String {
    let middle = end_of_first(text, cap / 4)..start_of_last(text, cap / 4);
    let mut candidates = passages(text);
    // A passage that the limit of an end runs through counts too, so that no sentence is kept by half.
    candidates.retain(|passage| passage.range.end > middle.start && passage.range.start < middle.end);
    candidates.retain(|passage| passage.score >= MIN_SCORE);
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));

    let mut kept = Vec::new();
    let mut used = 0;
    for passage in candidates {
        let tokens = text::tokens(&text[passage.range.clone()]) + GAP_TOKENS;
        if used + tokens <= cap / 2 {
            used += tokens;
            kept.push(passage.range);
        }
    }
    // What is asked often follows a pasted log or a skill, so the end has its share too.
    let end_tokens = ((cap - used) / 3).max(cap / 4);
    kept.push(0..end_of_first(text, cap - used - end_tokens));
    kept.push(start_of_last(text, end_tokens)..text.len());
    kept.sort_by_key(|range| range.start);
    join(text, &kept, mark)
}

/// Where the first so many tokens end.
fn end_of_first(text: &str, tokens: u64) -> usize {
    text::first_tokens(text, tokens).len()
}

/// Where the last so many tokens start.
fn start_of_last(text: &str, tokens: u64) -> usize {
    end_of_first(text, text::tokens(text).saturating_sub(tokens))
}

/// `ranges` are sorted by their starts, and may overlap.
fn join(text: &str, ranges: &[Range<usize>], first_mark: &str) -> String {
    let mut joined = String::new();
    let mut mark = first_mark;
    let mut written = 0;
    for range in ranges {
        if range.start > written {
            joined += &format!(" {mark} ");
            mark = "[...]";
        }
        if range.end > written {
            joined += &text[range.start.max(written)..range.end];
            written = range.end;
        }
    }
    joined
}

fn passages(text: &str) -> Vec<Passage> {
    let mut counts = HashMap::new();
    for word in words(text) {
        *counts.entry(word).or_insert(0_u32) += 1;
    }
    let mut passages = Vec::new();
    let mut start = 0;
    let mut is_fenced = false;
    for line in text.split_inclusive('\n') {
        is_fenced ^= line.trim_start().starts_with("```");
        let is_set_off = is_fenced || line.starts_with(['\t', '>']) || line.starts_with("  ");
        let weight = if is_set_off { 0.5 } else { 1.0 };
        for piece in pieces(line) {
            passages.push(Passage {
                range: start..start + piece.len(),
                score: weight * score(piece, &counts),
            });
            start += piece.len();
        }
    }
    passages
}

fn pieces(line: &str) -> Vec<&str> {
    if line.len() <= MAX_PASSAGE_BYTES {
        return vec![line];
    }
    let mut pieces = Vec::new();
    for mut sentence in sentences(line) {
        while !sentence.is_empty() {
            // A piece is counted from the sentence's end, where an instruction after a log without full stops lies.
            let length = (sentence.len() - 1) % (MAX_PASSAGE_BYTES / 2) + 1;
            let (piece, rest) = sentence.split_at(sentence.ceil_char_boundary(length));
            pieces.push(piece);
            sentence = rest;
        }
    }
    pieces
}

fn sentences(line: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let mut start = 0;
    for (at, sign) in line.match_indices(['.', '!', '?', '。']) {
        let end = at + sign.len();
        // A full stop inside a file's name ends nothing.
        if !sign.is_ascii() || line[end..].starts_with(' ') {
            sentences.push(&line[start..end]);
            start = end;
        }
    }
    sentences.push(&line[start..]);
    sentences
}

/// What lies between spaces, without the signs around it.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split_whitespace();
    words.map(|word| word.trim_matches(|character: char| !character.is_alphanumeric()))
}

/// The share of the passage that is made of plain words, each of which counts less the more often the request has it.
fn score(passage: &str, counts: &HashMap<&str, u32>) -> f64 {
    let mut rare_letters = 0.0;
    for word in words(passage) {
        let is_plain = !word.contains(|character: char| character.is_ascii_digit() || "/\\:=(_".contains(character));
        if is_plain {
            let count = counts.get(word).copied().unwrap_or(1);
            rare_letters += word.len() as f64 / f64::from(count).sqrt();
        }
    }
    let letters: usize = passage.split_whitespace().map(str::len).sum();
    rare_letters / (letters as f64).max(FULL_LETTERS)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn lines(line: impl Fn(usize) -> String) -> String {
        (0..400).map(line).collect()
    }

    #[test]
    fn an_instruction_between_two_pasted_texts_is_kept() {
        let pasted = [
            lines(|n| format!("2026-01-05 10:{n:04} INFO worker {n} finished the batch without any errors\n")),
            lines(|n| format!("  at com.example.Handler{n}.run(Handler{n}.java:{n})\n")),
            lines(|_| "the quick brown fox jumps over the lazy dog\n".into()),
            lines(|n| format!("{{\"id\": {n}, \"state\": \"failed\"}}, ")),
            lines(|n| format!("warning: unused variable in the function number {n}. ")),
        ];
        let instructions = [
            "Never touch the billing folder, whatever the errors say.",
            "Keep port 8443 in src/net.rs as it is.",
            "不要修改数据库的结构。",
        ];
        for log in &pasted {
            for instruction in instructions {
                for gap in ["\n", " "] {
                    let request = format!("Look at this:\n{log}{gap}{instruction}{gap}{log}\nThanks");
                    let short = excerpt(&request, 300, "[cut]");
                    assert!(short.contains(instruction), "{instruction} is not in {short}");
                    assert!(short.starts_with("Look at this:") && short.ends_with("Thanks"));
                }
            }
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(64))]

        #[test]
        fn an_excerpt_keeps_to_its_cap(text in "([a-zé語 .]{1,600}\n?){8,12}", cap in 24_u64..200) {
            let short = excerpt(&text, cap, "[cut]");
            prop_assert!(text::tokens(&short) <= cap + 8, "{short}");
        }
    }
}
