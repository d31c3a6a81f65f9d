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
    let (mut words, mut at) = (Vec::new(), 0);
    // Once a kind of quote has no closing match, no later one has: this keeps the work linear.
    let mut unclosed = Vec::new();
    while let Some(start) = text[at..].find(|c: char| !c.is_whitespace()).map(|offset| at + offset) {
        let quote = text[start..]
            .chars()
            .next()
            .filter(|c| matches!(c, '"' | '\'') && !unclosed.contains(c));
        let inside = quote.and_then(|quote| {
            let body = &text[start + 1..];
            let close = body
                .match_indices(quote)
                .map(|(at, _)| at)
                .find(|at| !body[..*at].ends_with('\\'));
            unclosed.extend(close.is_none().then_some(quote));
            close.map(|close| {
                (
                    body[..close].replace(&format!("\\{quote}"), &quote.to_string()),
                    start + close + 2,
                )
            })
        });
        let quoted = inside.is_some();
        let (mut value, bare_from) = inside.unwrap_or((String::new(), start));
        at = text[bare_from..]
            .find(char::is_whitespace)
            .map_or(text.len(), |offset| bare_from + offset);
        value += &text[bare_from..at];
        words.push(Word {
            value,
            quoted,
            span: start..at,
        });
    }
    words
}

pub fn values(text: &str) -> Vec<String> {
    split(text).into_iter().map(|word| word.value).collect()
}

/// Fills in the placeholders in one pass, so that nothing in an argument is ever taken for one.
/// It gives up once the result is longer than a command may be.
pub fn substitute(mut body: &str, args: &[String]) -> String {
    let mut out = String::with_capacity(body.len());
    // Searching for a brace that never comes would take quadratic time.
    let after_last_brace = body.rsplit('}').next().unwrap_or_default().len();
    while let Some((before, after)) = body.split_once('$').filter(|_| out.len() <= MAX_LINE_BYTES) {
        out += before;
        // pi-boomerang also reads `@$` as all arguments. `user@$HOST` is not that.
        let ends_word = !after.starts_with(|c: char| c.is_alphanumeric() || "_{(".contains(c));
        let is_unclosed = after.starts_with('{') && after.len() <= after_last_brace;
        body = match (!is_unclosed).then(|| placeholder(after, args)).flatten() {
            Some((value, rest)) => {
                out += &value;
                rest
            }
            None if before.ends_with('@') && ends_word => {
                out.pop();
                out += &args.join(" ");
                after
            }
            None => {
                out.push('$');
                after
            }
        };
    }
    out + body
}

/// The value of the placeholder that `text` starts with, after its `$`, and the text that follows it.
fn placeholder<'a>(text: &'a str, args: &[String]) -> Option<(String, &'a str)> {
    let Some(braced) = text.strip_prefix('{') else {
        return selection(text, args);
    };
    let (value, rest) = selection(braced, args)?;
    if let Some(rest) = rest.strip_prefix(":-") {
        let (default, rest) = rest.split_once('}')?;
        return Some((if value.is_empty() { default.to_owned() } else { value }, rest));
    }
    let rest = rest.strip_prefix(':')?;
    let (inner, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != ':')?);
    let rest = rest.strip_prefix('}')?;
    let (from, count) = inner
        .split_once(':')
        .map_or((inner, Ok(usize::MAX)), |(from, count)| (from, count.parse()));
    let slice = args
        .iter()
        .skip(from.parse::<usize>().ok()?.saturating_sub(1))
        .take(count.ok()?);
    braced
        .starts_with('@')
        .then(|| (slice.cloned().collect::<Vec<_>>().join(" "), rest))
}

/// Reads `@`, `ARGUMENTS` or a number.
fn selection<'a>(text: &'a str, args: &[String]) -> Option<(String, &'a str)> {
    if let Some(rest) = text.strip_prefix('@').or_else(|| text.strip_prefix("ARGUMENTS")) {
        return Some((args.join(" "), rest));
    }
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let argument = digits
        .parse::<usize>()
        .ok()
        .and_then(|number| args.get(number.checked_sub(1)?));
    (!digits.is_empty()).then(|| (argument.cloned().unwrap_or_default(), rest))
}
