//! An edit's `details`: pi's numbered diff, and a unified one. They go into the session, so their size is bounded.

use std::time::Duration;

use serde_json::{Value, json};
use similar::{ChangeTag, DiffOp, DiffTag, TextDiff};

const CONTEXT_LINES: usize = 4;
const DIFF_TIME: Duration = Duration::from_millis(500);
/// Of a longer line, only an excerpt is shown.
const MAX_LINE_BYTES: usize = 2000;
/// An excerpt has this much on each side of the first difference.
const EXCERPT_RADIUS: usize = 150;
const MAX_DIFF_BYTES: usize = 256 << 10;

pub(super) fn describe(name: &str, before: &str, after: &str) -> Value {
    let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(before, after);
    let mut listing = Listing {
        number_width: diff.old_len().max(diff.new_len()).to_string().len(),
        ..Listing::default()
    };
    let mut shown_to = 0;
    for operation in diff.grouped_ops(CONTEXT_LINES).iter().flatten() {
        if listing.text.len() > MAX_DIFF_BYTES {
            listing.is_abridged = true;
            break;
        }
        if operation.old_range().start > shown_to {
            listing.add_gap();
        }
        listing.add_operation(&diff, operation);
        shown_to = shown_to.max(operation.old_range().end);
    }
    if shown_to < diff.old_len() {
        listing.add_gap();
    }

    let first_change = diff.ops().iter().find(|operation| operation.tag() != DiffTag::Equal);
    let mut details = json!({
        "diff": listing.text.trim_end_matches('\n'),
        "firstChangedLine": first_change.map(|operation| operation.new_range().start + 1),
    });
    // A patch with anything left out would not apply.
    if !listing.is_abridged {
        let mut patch = diff.unified_diff();
        details["patch"] = patch
            .context_radius(CONTEXT_LINES)
            .header(name, name)
            .to_string()
            .into();
    }
    details
}

/// The numbered diff so far.
#[derive(Default)]
struct Listing {
    text: String,
    number_width: usize,
    is_abridged: bool,
}

impl Listing {
    fn add_gap(&mut self) {
        self.text += &format!(" {} ...\n", " ".repeat(self.number_width));
    }

    fn add_operation(&mut self, diff: &TextDiff<'_, '_, str>, operation: &DiffOp) {
        let changes: Vec<_> = diff.iter_changes(operation).collect();
        // A replacement lists its old lines and then its new ones. The nth of each are taken to be the same line.
        let old_count = operation.old_range().len();
        for (index, change) in changes.iter().enumerate() {
            let counterpart = match change.tag() {
                ChangeTag::Delete => changes.get(old_count + index),
                ChangeTag::Insert => changes[..old_count].get(index - old_count),
                ChangeTag::Equal => None,
            };
            let mut line = change.value().trim_end_matches(['\r', '\n']).to_owned();
            if line.len() > MAX_LINE_BYTES {
                line = excerpt(&line, counterpart.map_or("", |other| other.value()));
                self.is_abridged = true;
            }
            let number = change.old_index().or(change.new_index()).unwrap_or_default() + 1;
            let width = self.number_width;
            self.text += &format!("{}{number:>width$} {line}\n", change.tag());
        }
    }
}

/// The part of `line` around the place where it first differs from `other`.
fn excerpt(line: &str, other: &str) -> String {
    let difference = line.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let start = line.floor_char_boundary(difference.saturating_sub(EXCERPT_RADIUS));
    let end = line.floor_char_boundary(difference + EXCERPT_RADIUS);
    let before = if start > 0 { "..." } else { "" };
    let after = if end < line.len() { "..." } else { "" };
    format!("{before}{}{after}", &line[start..end])
}
