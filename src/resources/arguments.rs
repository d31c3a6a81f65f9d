//! The one splitter of arguments, with pi's quoting, and the one expander of `$1` and its kin.

use std::ops::Range;

use crate::protocol::MAX_LINE_BYTES;

#[derive(Debug, Clone, PartialEq)]
pub struct Word {
    /// Without its quotes.
    pub value: String,
    pub quoted: bool,
    /// Where it stands in the text, quotes included.
    pub span: Range<usize>,
}

impl Word {
    /// Whether it is `text`, typed without quotes.
    pub fn is_bare(&self, text: &str) -> bool {
        !self.quoted && self.value == text
    }
}

/// Splits at whitespace. A quote groups only at the start of a word and only if it is closed, so `it's` is one word.
pub fn split(text: &str) -> Vec<Word> {
    let mut words = Vec::new();
    // Once a kind of quote has no closing match, no later one has. Not searching again keeps the work linear.
    let mut closable_quotes = vec!['"', '\''];
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let mut value = String::new();
        let mut quoted = false;
        if closable_quotes.contains(&first) {
            let inside = &rest[1..];
            match closing_quote(inside, first) {
                Some(close) => {
                    value = inside[..close].replace(&format!("\\{first}"), &first.to_string());
                    quoted = true;
                    rest = &inside[close + 1..];
                }
                None => closable_quotes.retain(|quote| *quote != first),
            }
        }
        let (bare, after) = split_before(rest, char::is_whitespace);
        value.push_str(bare);
        let span = start..text.len() - after.len();
        words.push(Word { value, quoted, span });
        rest = after.trim_start();
    }
    words
}

/// The position of the first `quote` that no backslash escapes.
fn closing_quote(text: &str, quote: char) -> Option<usize> {
    let mut positions = text.match_indices(quote).map(|(position, _)| position);
    positions.find(|position| !text[..*position].ends_with('\\'))
}

/// Splits before the first character for which `is_end` holds, or else at the end.
fn split_before(text: &str, is_end: fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(is_end).unwrap_or(text.len()))
}

pub fn values(text: &str) -> Vec<String> {
    split(text).into_iter().map(|word| word.value).collect()
}

/// A placeholder that has been read.
struct Placeholder<'a> {
    value: String,
    /// The text after it.
    rest: &'a str,
}

/// Fills in the placeholders in one pass, so that nothing in an argument is ever taken for one.
/// It gives up once the result is longer than a command may be.
pub fn substitute(body: &str, args: &[String]) -> String {
    let mut output = String::with_capacity(body.len());
    // Searching again and again for a closing brace that never comes would take quadratic time.
    let length_after_last_brace = body.rsplit('}').next().unwrap_or_default().len();
    let mut rest = body;
    while output.len() <= MAX_LINE_BYTES
        && let Some((before, after)) = rest.split_once('$')
    {
        output.push_str(before);
        rest = after;
        let placeholder = match after.strip_prefix('{') {
            Some(_) if after.len() <= length_after_last_brace => None,
            Some(inside) => braced_placeholder(inside, args),
            None => simple_placeholder(after, args),
        };
        // pi-boomerang also reads `@$` as all arguments. `user@$HOST` is not that.
        let starts_variable = after.starts_with(|c: char| c.is_alphanumeric() || "_{(".contains(c));
        if let Some(placeholder) = placeholder {
            output.push_str(&placeholder.value);
            rest = placeholder.rest;
        } else if before.ends_with('@') && !starts_variable {
            output.pop();
            output.push_str(&args.join(" "));
        } else {
            output.push('$');
        }
    }
    output + rest
}

/// Reads `@`, `ARGUMENTS` or a number.
fn simple_placeholder<'a>(text: &'a str, args: &[String]) -> Option<Placeholder<'a>> {
    if let Some(rest) = text.strip_prefix('@').or(text.strip_prefix("ARGUMENTS")) {
        let value = args.join(" ");
        return Some(Placeholder { value, rest });
    }
    let (digits, rest) = split_before(text, |c| !c.is_ascii_digit());
    if digits.is_empty() {
        return None;
    }
    let argument = match digits.parse::<usize>() {
        Ok(number) if number > 0 => args.get(number - 1),
        _ => None,
    };
    let value = argument.cloned().unwrap_or_default();
    Some(Placeholder { value, rest })
}

/// Reads what follows `${`, which is a default such as `1:-text}` or a slice such as `@:2:3}`.
fn braced_placeholder<'a>(text: &'a str, args: &[String]) -> Option<Placeholder<'a>> {
    let Placeholder { value, rest } = simple_placeholder(text, args)?;
    if let Some(rest) = rest.strip_prefix(":-") {
        let (default, rest) = rest.split_once('}')?;
        let value = if value.is_empty() { default.to_owned() } else { value };
        return Some(Placeholder { value, rest });
    }
    slice_placeholder(text.strip_prefix("@:")?, args)
}

/// Reads `FIRST}` or `FIRST:COUNT}`.
fn slice_placeholder<'a>(text: &'a str, args: &[String]) -> Option<Placeholder<'a>> {
    let (numbers, rest) = split_before(text, |c| !c.is_ascii_digit() && c != ':');
    let rest = rest.strip_prefix('}')?;
    let (first, count) = match numbers.split_once(':') {
        Some((first, count)) => (first, count.parse().ok()?),
        None => (numbers, usize::MAX),
    };
    let skipped = first.parse::<usize>().ok()?.saturating_sub(1);
    let chosen: Vec<&str> = args.iter().skip(skipped).take(count).map(String::as_str).collect();
    let value = chosen.join(" ");
    Some(Placeholder { value, rest })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn placeholders_that_never_close_stay_text() {
        for body in ["${1:-".repeat(200_000), "${@:".repeat(200_000) + "}"] {
            assert!(substitute(&body, &[]) == body);
        }
    }

    #[test]
    fn placeholders_follow_pi() {
        let args = values(r#"a "the \"b\"" c"#);
        for (body, expected) in [
            ("$1|$2|$4", "a|the \"b\"|"),
            ("$@|$ARGUMENTS|@$", "a the \"b\" c|a the \"b\" c|a the \"b\" c"),
            ("${4:-none}|${1:-none}|${@:3}|${@:1:1}", "none|a|c|a"),
            ("$HOME ${PATH} me@$HOST $$ $", "$HOME ${PATH} me@$HOST $$ $"),
        ] {
            assert_eq!(substitute(body, &args), expected);
        }
    }

    const AWKWARD: &str = "[a-c \t\n\"'\\\\$@{}:1é🪃/>-]{0,24}";

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn quoted_arguments_come_back_as_they_were(args in prop::collection::vec(AWKWARD, 0..5)) {
            // A backslash cannot stand before the closing quote.
            let args: Vec<_> = args.iter().map(|arg| arg.trim_end_matches('\\')).collect();
            let line: String = args.iter().map(|arg| format!("\"{}\" ", arg.replace('"', "\\\""))).collect();
            prop_assert_eq!(values(&line), args);
        }

        #[test]
        fn words_cover_all_but_whitespace(text in AWKWARD) {
            let mut end = 0;
            for word in split(&text) {
                prop_assert_eq!(text[end..word.span.start].trim(), "");
                prop_assert!(word.quoted || word.value == text[word.span.clone()]);
                end = word.span.end;
            }
            prop_assert_eq!(text[end..].trim(), "");
        }

        #[test]
        fn an_argument_is_never_expanded(a in AWKWARD, b in AWKWARD, body in AWKWARD) {
            let args = [a.clone(), b.clone()];
            prop_assert_eq!(substitute("<$2|$1|$@>", &args), format!("<{b}|{a}|{a} {b}>"));
            prop_assert_eq!(substitute(&format!("$1 {body}"), &args), format!("{a} {}", substitute(&body, &args)));
        }
    }
}
