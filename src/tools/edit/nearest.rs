//! Finds the lines that an `oldText` with no match was most likely meant to be, in time linear in the file's size.

use std::collections::HashSet;

use crate::protocol::text;

const MAX_SHOWN_LINES: usize = 20;
const MAX_LINE_CHARS: usize = 300;
/// So many lines are shown before the first one that differs.
const LEAD_LINES: usize = 3;

/// How alike some lines are to the wanted text, counted in sequences of three bytes.
#[derive(Clone, Copy, Default)]
struct Score {
    shared: usize,
    total: usize,
}

/// The lines of `file` that are most like `wanted`, with their numbers. `None` if none come near.
pub(super) fn lines_like(wanted: &str, file: &str) -> Option<String> {
    let wanted: Vec<&str> = wanted.trim_matches('\n').lines().collect();
    let lines: Vec<&str> = file.lines().collect();
    let height = wanted.len().min(lines.len());
    let first = best_window(&wanted, &lines, height)?;
    let window = &lines[first..first + height];

    let same_lines = window.iter().zip(&wanted).take_while(|(line, wanted)| line == wanted);
    let first_difference = same_lines.count();
    let skipped = first_difference
        .saturating_sub(LEAD_LINES)
        .min(height.saturating_sub(MAX_SHOWN_LINES));
    let mut shown = Vec::new();
    for (index, line) in window.iter().enumerate().skip(skipped).take(MAX_SHOWN_LINES) {
        shown.push(format!("{}: {}", first + index + 1, text::clip(line, MAX_LINE_CHARS)));
    }
    Some(shown.join("\n"))
}

/// The index of the first of the `height` lines that are most like `wanted`.
fn best_window(wanted: &[&str], lines: &[&str], height: usize) -> Option<usize> {
    let wanted_trigrams: Vec<_> = wanted.iter().flat_map(|line| trigrams(line)).collect();
    let wanted_total = wanted_trigrams.len();
    let known: HashSet<_> = wanted_trigrams.into_iter().collect();

    // The score of all the lines before each index, so that a window's score is one subtraction.
    let mut sum = Score::default();
    let mut sums = vec![sum];
    for line in lines {
        for trigram in trigrams(line) {
            sum.shared += usize::from(known.contains(&trigram));
            sum.total += 1;
        }
        sums.push(sum);
    }

    let mut best = None;
    let mut best_similarity = 0.0;
    for first in 0..=lines.len() - height {
        let shared = (sums[first + height].shared - sums[first].shared).min(wanted_total);
        let total = sums[first + height].total - sums[first].total;
        let similarity = shared as f64 / (total + wanted_total).max(1) as f64;
        let is_near = shared * 3 >= wanted_total;
        if is_near && similarity > best_similarity {
            best = Some(first);
            best_similarity = similarity;
        }
    }
    best
}

/// Each byte of a line with the two before it. Whitespace is left out, since that is what a model most often gets wrong.
fn trigrams(line: &str) -> Vec<[u8; 3]> {
    let mut trigrams = Vec::new();
    let mut trigram = [0; 3];
    for byte in line.bytes().filter(|byte| !byte.is_ascii_whitespace()) {
        trigram = [trigram[1], trigram[2], byte];
        trigrams.push(trigram);
    }
    trigrams
}
