//! The message of a unit's commit: a short subject, the detail in the body, and a trailer that names the unit.

use crate::protocol::text;
use crate::protocol::ticket::Unit;

pub(super) const TRAILER_KEY: &str = "Rang-Unit";
const MAX_SUBJECT_CHARS: usize = 60;
/// A clause that is shorter than this says too little to be the subject.
const MIN_CLAUSE_CHARS: usize = 20;
const MAX_BODY_CHARS: usize = 4000;
/// What begins another clause.
const CLAUSE_STARTS: [&str; 12] = [
    ", ",
    "; ",
    ": ",
    " (",
    " - ",
    " so ",
    " and ",
    " that ",
    " which ",
    " when ",
    " by ",
    " because ",
];
/// A subject that was cut does not end with one of these.
const LEADING_WORDS: [&str; 22] = [
    "a", "an", "and", "as", "at", "by", "for", "from", "if", "in", "into", "is", "its", "of", "on", "or", "so", "that",
    "the", "to", "when", "with",
];
const ABBREVIATIONS: [&str; 4] = ["e.g", "i.e", "etc", "vs"];

pub(super) fn for_unit(ticket_id: &str, unit: &Unit) -> String {
    let objective = without_control_characters(&unit.objective);
    let objective = objective.trim();
    let given_subject = unit.commit_subject.as_deref().filter(|given| !given.trim().is_empty());
    let mut subject = subject_from(&without_control_characters(given_subject.unwrap_or(objective)));
    if !subject.contains(char::is_alphanumeric) {
        subject = format!("Finish unit {}", unit.id);
    }
    // The body has the whole objective, except for a first line that only repeats the subject.
    let body = match objective.strip_prefix(&subject) {
        Some(rest) if rest.lines().next().is_none_or(|end| matches!(end.trim(), "" | ".")) => {
            rest.trim_start_matches('.')
        }
        _ => objective,
    };

    let mut message = format!("{subject}\n\n");
    if !body.trim().is_empty() {
        message += &format!("{}\n\n", text::clip(body.trim(), MAX_BODY_CHARS));
    }
    message += &format!("{TRAILER_KEY}: {}", trailer_value(ticket_id, unit));
    message
}

/// A command's argument cannot hold a NUL, and `git log` would pass an escape on to the terminal.
fn without_control_characters(text: &str) -> String {
    text.replace(
        |character: char| character.is_control() && !matches!(character, '\n' | '\t'),
        "",
    )
}

pub(super) fn trailer_value(ticket_id: &str, unit: &Unit) -> String {
    format!("{ticket_id}/{}", unit.id)
}

/// The first sentence of `text`, or as many of its clauses or words as fit.
fn subject_from(text: &str) -> String {
    let line = text::squeeze(text.trim().lines().next().unwrap_or_default());
    let sentence = first_sentence(without_markup(&line));
    let Some((limit, _)) = sentence.char_indices().nth(MAX_SUBJECT_CHARS) else {
        return sentence.to_owned();
    };
    let shortened = whole_clauses(sentence, limit).unwrap_or_else(|| whole_words(sentence, limit));
    without_loose_end(shortened).to_owned()
}

/// `line` without the mark of a Markdown heading or list item.
fn without_markup(line: &str) -> &str {
    let Some((mark, rest)) = line.split_once(' ') else {
        return line;
    };
    let is_numbered = mark
        .strip_suffix(['.', ')'])
        .is_some_and(|number| number.parse::<u32>().is_ok());
    let is_symbol = mark.chars().all(|character| matches!(character, '#' | '-' | '*'));
    if is_numbered || is_symbol { rest } else { line }
}

fn first_sentence(line: &str) -> &str {
    for (end, _) in line.match_indices(". ") {
        let sentence = &line[..end];
        let last_word = sentence.rsplit([' ', '(']).next().unwrap_or_default();
        let is_one_word = last_word == sentence;
        if !is_one_word && !last_word.is_empty() && !ABBREVIATIONS.contains(&last_word) {
            return sentence;
        }
    }
    line.strip_suffix(['.', ':'])
        .filter(|rest| !rest.is_empty())
        .unwrap_or(line)
}

/// The longest start of `sentence` within `limit` bytes that ends with a clause.
fn whole_clauses(sentence: &str, limit: usize) -> Option<&str> {
    let mut longest: Option<&str> = None;
    for start in CLAUSE_STARTS {
        for (end, _) in sentence.match_indices(start) {
            let clauses = &sentence[..end];
            let is_longer = longest.is_none_or(|best| end > best.len());
            if (MIN_CLAUSE_CHARS..=limit).contains(&end) && is_longer && is_balanced(clauses) {
                longest = Some(clauses);
            }
        }
    }
    longest
}

/// The longest start of `sentence` within `limit` bytes that ends with a word. Text without spaces is cut anywhere.
fn whole_words(sentence: &str, limit: usize) -> &str {
    let mut longest = &sentence[..limit];
    for (end, _) in sentence.match_indices(' ') {
        if end <= limit && is_balanced(&sentence[..end]) {
            longest = &sentence[..end];
        }
    }
    longest
}

/// Whether every bracket and piece of code that `text` opens is closed.
fn is_balanced(text: &str) -> bool {
    text.matches('(').count() <= text.matches(')').count() && text.matches('`').count().is_multiple_of(2)
}

fn without_loose_end(mut subject: &str) -> &str {
    while let Some((start, last_word)) = subject.rsplit_once(' ')
        && LEADING_WORDS.contains(&last_word)
    {
        subject = start;
    }
    subject.trim_end_matches([',', ';', ':'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_is_short_and_ends_with_a_whole_word() {
        let long_word = "語".repeat(70);
        for (objective, subject) in [
            ("Add a token bucket.", "Add a token bucket"),
            ("## Add a bucket", "Add a bucket"),
            ("1. Add a bucket\n2. Test it", "Add a bucket"),
            ("- Add a bucket", "Add a bucket"),
            ("Fix v1.2 of a.py. Then test it.", "Fix v1.2 of a.py"),
            ("Accept units, e.g. KiB\r\n\r\nMore", "Accept units, e.g. KiB"),
            (
                "Add a separator argument to intcomma, so that callers can choose their own",
                "Add a separator argument to intcomma",
            ),
            (
                "Move every remaining helper function from the old module into the new one",
                "Move every remaining helper function from the old module",
            ),
            (
                "Give the formatter a new signature `format(value, precision, separator)` today",
                "Give the formatter a new signature",
            ),
            (&long_word, &"語".repeat(60)),
        ] {
            assert_eq!(subject_from(objective), subject);
        }
    }
}
