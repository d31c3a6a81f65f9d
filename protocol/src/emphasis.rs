//! Tells Markdown's marks from names and patterns that only look like them, such as `pkg/__init__.py` and `src/*.rs`.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// How far to each side a backslash's word is read.
const MAX_PATH_CHARS: usize = 260;

/// Parses Markdown. A mark that was meant as text comes back as text.
pub fn parse_markdown(source: &str, options: Options) -> impl Iterator<Item = Event<'_>> {
    let events = Parser::new_ext(source, options).into_offset_iter();
    events.map(|(event, range)| keep_literal_marks(event, source, range))
}

fn keep_literal_marks<'a>(event: Event<'a>, source: &'a str, range: Range<usize>) -> Event<'a> {
    let width = match &event {
        Event::Text(text) if follows_path_separator(source, range.start) => {
            return Event::Text(format!("\\{text}").into());
        }
        Event::Start(Tag::Link { .. }) if is_call(source, range.clone()) => return Event::Text("[".into()),
        Event::End(TagEnd::Link) if is_call(source, range.clone()) => {
            return Event::Text(call_arguments(&source[range]).into());
        }
        Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => 2,
        Event::Start(Tag::Emphasis | Tag::Strikethrough) | Event::End(TagEnd::Emphasis | TagEnd::Strikethrough) => 1,
        _ => return event,
    };
    match literal_delimiter(source, range, width) {
        Some(delimiter) => Event::Text(delimiter.into()),
        None => event,
    }
}

/// `range` is what a parser takes for an emphasis or a strike in `source`, with a delimiter of `width` bytes at each
/// end. Returns that delimiter if the writer meant it as text.
fn literal_delimiter(source: &str, range: Range<usize>, width: usize) -> Option<&str> {
    let before = &source[..range.start];
    let whole = &source[range.clone()];
    let after = &source[range.end..];
    let delimiter = whole.get(..width)?;
    let inside = whole.get(width..whole.len().checked_sub(width)?)?;

    let is_name = inside
        .chars()
        .all(|character| character.is_ascii_alphanumeric() || character == '_');
    let has_ending = after
        .strip_prefix('.')
        .is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    let is_in_path = before.ends_with(['/', '.', '\\']) || after.starts_with(['/', '(']) || has_ending;
    let opens_glob = inside.starts_with(['.', '/', '*']) && before.ends_with('/');
    let closes_glob = inside.ends_with('/') && (has_ending || after.starts_with(['/', '*']));
    let is_product = is_product(before, inside, after);
    let joins_endings = inside.starts_with('.') && has_ending;
    let joins_symbols = joins_symbols(before, inside, after);
    let splits_underscores = before.ends_with('_') || after.starts_with('_');

    let is_literal = match delimiter {
        "__" => is_name || is_in_path,
        "_" => is_in_path || joins_symbols || splits_underscores,
        "*" | "**" => opens_glob || closes_glob || is_product || joins_endings || joins_symbols,
        // A single tilde is far more often a home folder or "about" than a strike.
        "~" => !whole.starts_with("~~"),
        _ => false,
    };
    is_literal.then_some(delimiter)
}

/// Whether a delimiter is an operator, as in `2*3*4` and `*args, 2*3`. An emphasis may cover a part of one word, as in
/// `*un*done`, but one of several words neither starts nor ends inside a word.
fn is_product(before: &str, inside: &str, after: &str) -> bool {
    let ends_operand = |character: char| character.is_ascii_alphanumeric() || matches!(character, ')' | ']');
    let starts_operand = |character: char| character.is_ascii_alphanumeric() || character == '(';
    let is_alphanumeric = |character: char| character.is_ascii_alphanumeric();
    if before.ends_with(is_alphanumeric) && after.starts_with(is_alphanumeric) {
        return true;
    }
    let is_first_operator = before.ends_with(ends_operand) && inside.starts_with(starts_operand);
    let is_last_operator = inside.ends_with(ends_operand) && after.starts_with(starts_operand);
    (is_first_operator || is_last_operator) && inside.contains([' ', ',', '\n'])
}

/// Whether what a parser takes for a link at `range` is code, such as `handlers[name](event)`.
fn is_call(source: &str, range: Range<usize>) -> bool {
    let follows_name = source[..range.start].ends_with(|last: char| last.is_ascii_alphanumeric() || last == ']');
    let link = &source[range];
    follows_name && link.starts_with('[') && link.ends_with(')') && !link.contains("://")
}

/// The `](event)` that ends such a call.
fn call_arguments(call: &str) -> &str {
    &call[call.rfind("](").unwrap_or(call.len())..]
}

/// Whether a parser has dropped a backslash before the text at `start` that is part of a path, as in `C:\me\.pi`.
fn follows_path_separator(source: &str, start: usize) -> bool {
    let (before, after) = source.split_at(start);
    if !before.ends_with('\\') || !after.starts_with(|next: char| next.is_ascii_punctuation()) {
        return false;
    }
    // No writer of Markdown escapes a letter.
    let word_start = before.chars().rev().take_while(|character| !character.is_whitespace());
    let word_end = after.chars().take_while(|character| !character.is_whitespace());
    let mut word: Vec<char> = word_start.take(MAX_PATH_CHARS).collect();
    word.reverse();
    word.extend(word_end.take(MAX_PATH_CHARS));
    word.windows(2).any(|pair| pair[0] == '\\' && pair[1].is_alphanumeric())
}

/// Whether the delimiters are two symbols of code, as in `count(*), max(*)` and `Vec<_> or Option<_>`. An emphasis does
/// not start where a phrase ends, end where one starts, or have a delimiter alone in quotes.
fn joins_symbols(before: &str, inside: &str, after: &str) -> bool {
    for quote in ['"', '\''] {
        let is_first_quoted = before.ends_with(quote) && inside.starts_with(quote);
        let is_last_quoted = inside.ends_with(quote) && after.starts_with(quote);
        if is_first_quoted || is_last_quoted {
            return true;
        }
    }
    let is_first_in_brackets = before.ends_with('<') && inside.starts_with('>');
    is_first_in_brackets || inside.starts_with([')', ']', ',', ';']) || inside.ends_with(['(', '[', '<'])
}
