//! The value of one word of a command line, with its quotes and backslashes removed.

use tree_sitter::Node;

/// The characters that a backslash escapes inside double quotes. Before any other, the backslash stays.
const ESCAPABLE_IN_QUOTES: &str = "$`\"\\\n";

/// A word's value, or the text as it was typed if only the shell can work the value out.
pub(super) fn value_or_source(node: Node, line: &str) -> String {
    literal(node, line).unwrap_or_else(|| line[node.byte_range()].to_owned())
}

/// A word's value. `None` if the shell expands something in it: a variable, a substitution, a glob or braces.
pub(super) fn literal(node: Node, line: &str) -> Option<String> {
    let text = &line[node.byte_range()];
    let mut cursor = node.walk();
    match node.kind() {
        "word" | "number" => {
            // A lone `[` is the `test` command, not a glob.
            if text != "[" && text.contains(['*', '?', '[', '{']) {
                return None;
            }
            Some(unescape(text, |_| true))
        }
        "raw_string" => {
            let content = text.strip_prefix('\'')?.strip_suffix('\'')?;
            Some(content.to_owned())
        }
        "string" => {
            let mut parts = node.named_children(&mut cursor);
            if parts.any(|part| part.kind() != "string_content") {
                return None;
            }
            let content = text.strip_prefix('"')?.strip_suffix('"')?;
            Some(unescape(content, |character| ESCAPABLE_IN_QUOTES.contains(character)))
        }
        "command_name" | "concatenation" => {
            let mut value = String::new();
            for part in node.children(&mut cursor) {
                value += &literal(part, line)?;
            }
            Some(value)
        }
        _ => None,
    }
}

fn unescape(text: &str, is_escapable: impl Fn(char) -> bool) -> String {
    let mut value = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        if character != '\\' {
            value.push(character);
            continue;
        }
        match characters.next_if(|next| is_escapable(*next)) {
            // An escaped line break only continues the line.
            Some('\n') => {}
            Some(escaped) => value.push(escaped),
            None => value.push('\\'),
        }
    }
    value
}

/// Whether an escaped line break stands inside a word. Bash joins the two halves, but the grammar sees two words.
pub(super) fn has_line_break_in_word(line: &str) -> bool {
    let is_part_of_word = |character: char| !character.is_whitespace();
    for (offset, line_break) in line.match_indices("\\\n") {
        let before = &line[..offset];
        let after = &line[offset + line_break.len()..];
        if before.ends_with(is_part_of_word) && after.starts_with(is_part_of_word) {
            return true;
        }
    }
    false
}

/// After a long pipeline, the grammar may take the next line for more arguments. Says where the command really ends.
pub(super) fn missed_line_end(node: Node, line: &str) -> Option<usize> {
    if node.kind() != "command" {
        return None;
    }
    let mut end = node.start_byte();
    for word in node.children(&mut node.walk()) {
        let rest = line[end..].trim_start_matches([' ', '\t']);
        if rest.starts_with('\n') || (word.kind() == "comment" && word.end_byte() < node.end_byte()) {
            return Some(end);
        }
        end = word.end_byte();
    }
    None
}
