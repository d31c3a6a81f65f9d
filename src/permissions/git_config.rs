//! Looks up plain settings in one of git's configuration files, which is much quicker than starting git.

use std::path::Path;

use crate::config::{Findings, files};

/// The values of `key` in the sections whose name starts with `section`. A file that cannot be read has none.
pub(super) fn values(file: &Path, section: &str, key: &str) -> Vec<String> {
    let text = files::read_text(file, &mut Findings::default()).unwrap_or_default();
    let mut values = Vec::new();
    let mut is_in_section = false;
    for line in text.lines() {
        let mut line = line.trim();
        if let Some(header) = line.strip_prefix('[') {
            is_in_section = header.to_ascii_lowercase().starts_with(section);
            line = header.split_once(']').map_or("", |(_, rest)| rest);
        }
        if is_in_section
            && let Some((name, value)) = line.split_once('=')
            && name.trim().eq_ignore_ascii_case(key)
        {
            values.push(without_quotes_and_comment(value));
        }
    }
    values
}

fn without_quotes_and_comment(value: &str) -> String {
    let mut plain = String::new();
    let mut is_quoted = false;
    for character in value.chars() {
        match character {
            '"' => is_quoted = !is_quoted,
            '#' | ';' if !is_quoted => break,
            _ => plain.push(character),
        }
    }
    plain.trim().to_owned()
}
