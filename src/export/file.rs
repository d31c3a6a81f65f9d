//! Renders a page and writes it to disk.

use std::path::Path;

use askama::Template;
use regex::{Captures, Regex};

use crate::config::files;
use crate::protocol::{ErrorCode, Failure};
use crate::session::store;

const COLOUR_CODE: &str = r"\x1b\[[0-9;?]*[A-Za-z]";
const LINK_CODE: &str = r"\x1b\][^\x07\x1b<\n]*(?:\x07|\x1b\\)";
/// Control characters other than tabs and line breaks, and the characters that change the direction of text.
const HIDDEN_CHARACTER: &str = r"[\p{Cc}\u{202a}-\u{202e}\u{2066}-\u{2069}--\t\r\n]";

pub(super) fn save(page: &impl Template, path: &Path) -> Result<(), Failure> {
    let html = page
        .render()
        .map_err(|error| ErrorCode::InternalError.because(error.to_string()))?;
    let html = clean_control_characters(&html);
    if store::read_header(path).is_ok() {
        let message = format!("{} is a session file, and is not overwritten", path.display());
        return Err(ErrorCode::InvalidParams.because(message));
    }
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder).map_err(|error| Failure::io(path, error))?;
    files::replace(path, html.as_bytes(), files::PRIVATE_MODE).map_err(|error| Failure::io(path, error))
}

/// Drops a terminal's codes for colours and links, and spells out the characters that would hide or reorder text.
fn clean_control_characters(html: &str) -> String {
    let pattern = format!("{COLOUR_CODE}|{LINK_CODE}|(?<hidden>{HIDDEN_CHARACTER})");
    let pattern = Regex::new(&pattern).expect("the pattern is fixed");
    let replacement = |found: &Captures| match found.name("hidden") {
        Some(character) => character.as_str().escape_unicode().to_string(),
        None => String::new(),
    };
    pattern.replace_all(html, replacement).into_owned()
}
