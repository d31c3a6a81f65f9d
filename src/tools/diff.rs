//! An edit's `details`: pi's numbered diff, and a unified one.

use std::time::Duration;

use serde_json::{Value, json};
use similar::{ChangeTag, TextDiff};

const CONTEXT_LINES: usize = 4;

pub(super) fn describe(name: &str, before: &str, after: &str) -> Value {
    let diff = TextDiff::configure()
        .timeout(Duration::from_millis(500))
        .diff_lines(before, after);
    let width = diff.old_len().max(diff.new_len()).to_string().len();
    let gap = format!(" {:width$} ...", "");
    let (mut lines, mut first_changed, mut shown_to) = (Vec::new(), None, 0);
    for hunk in diff.grouped_ops(CONTEXT_LINES) {
        if hunk.first().is_some_and(|op| op.old_range().start > shown_to) {
            lines.push(gap.clone());
        }
        for op in &hunk {
            shown_to = op.old_range().end;
            for change in diff.iter_changes(op) {
                if change.tag() != ChangeTag::Equal {
                    first_changed.get_or_insert(op.new_range().start + 1);
                }
                let number = change.old_index().or(change.new_index()).unwrap_or_default() + 1;
                lines.push(format!(
                    "{}{number:>width$} {}",
                    change.tag(),
                    change.value().trim_end_matches(['\r', '\n'])
                ));
            }
        }
    }
    if shown_to < diff.old_len() {
        lines.push(gap);
    }
    let patch = diff
        .unified_diff()
        .context_radius(CONTEXT_LINES)
        .header(name, name)
        .to_string();
    json!({"diff": lines.join("\n"), "patch": patch, "firstChangedLine": first_changed})
}
