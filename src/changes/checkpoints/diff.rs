//! The changed files as one unified diff in git's form, of bounded size.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use similar::TextDiff;

use super::blobs::Blobs;
use super::compare::{Change, Comparison};
use super::tree::{Kind, Node};

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_DIFF_BYTES: usize = 2 << 20;
/// After this long, the hunks become coarser.
const DIFF_TIME: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct DiffText {
    pub diff: String,
    pub is_truncated: bool,
}

pub fn write(blobs: &Blobs, root: &Path, comparison: &Comparison) -> io::Result<DiffText> {
    let deadline = Instant::now() + DIFF_TIME;
    let mut text = DiffText::default();
    for change in comparison.files() {
        let name = change.path.strip_prefix(root).unwrap_or(&change.path);
        let part = file_diff(blobs, &name.to_string_lossy(), change, deadline)?;
        if text.diff.len() + part.len() > MAX_DIFF_BYTES {
            text.is_truncated = true;
            break;
        }
        text.diff += &part;
    }
    Ok(text)
}

fn file_diff(blobs: &Blobs, name: &str, change: &Change, deadline: Instant) -> io::Result<String> {
    let old = change.old_file();
    let new = change.new_file();
    let mut diff = format!("diff --git {} {}\n", quoted("a", name), quoted("b", name));
    match (old.map(git_mode), new.map(git_mode)) {
        (None, Some(mode)) => diff += &format!("new file mode {mode:o}\n"),
        (Some(mode), None) => diff += &format!("deleted file mode {mode:o}\n"),
        (Some(old), Some(new)) if old != new => diff += &format!("old mode {old:o}\nnew mode {new:o}\n"),
        _ => {}
    }
    if old.map(|node| node.blob.hash) == new.map(|node| node.blob.hash) {
        return Ok(diff);
    }
    let old_name = old.map_or("/dev/null".into(), |_| quoted("a", name));
    let new_name = new.map_or("/dev/null".into(), |_| quoted("b", name));
    let (Some(old_text), Some(new_text)) = (text_of(blobs, old)?, text_of(blobs, new)?) else {
        return Ok(format!("{diff}Binary files {old_name} and {new_name} differ\n"));
    };
    let lines = TextDiff::configure()
        .deadline(deadline)
        .diff_lines(&old_text, &new_text);
    diff += &lines.unified_diff().header(&old_name, &new_name).to_string();
    Ok(diff)
}

/// As git writes a name, so that a tab does not end it, and a line break does not start a line of the diff.
fn quoted(side: &str, name: &str) -> String {
    let mut escaped = String::new();
    for character in name.chars() {
        match character {
            '\t' | '\n' | '\r' | '"' | '\\' => escaped.extend(character.escape_default()),
            _ if character.is_ascii_control() => escaped += &format!("\\{:03o}", u32::from(character)),
            _ => escaped.push(character),
        }
    }
    if escaped == name {
        return format!("{side}/{name}");
    }
    format!("\"{side}/{escaped}\"")
}

fn git_mode(node: Node) -> u32 {
    match node.kind {
        Kind::Link => 0o120_000,
        Kind::File | Kind::Folder => 0o100_000 | node.mode,
    }
}

/// Empty for a file that is not there. `None` for one that is large, or no text.
fn text_of(blobs: &Blobs, node: Option<Node>) -> io::Result<Option<String>> {
    let Some(node) = node else {
        return Ok(Some(String::new()));
    };
    if node.blob.size > MAX_FILE_BYTES {
        return Ok(None);
    }
    let text = String::from_utf8(blobs.read(&node.blob)?).ok();
    Ok(text.filter(|text| !text.contains('\0')))
}
