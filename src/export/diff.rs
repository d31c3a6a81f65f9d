//! The lines of a diff, each with its class in the style sheet.

use crate::protocol::diff::{self, LineKind};

pub(super) struct DiffLine {
    pub class: &'static str,
    pub text: String,
}

pub(super) fn diff_lines(diff: &str) -> Vec<DiffLine> {
    let mut lines = Vec::new();
    for line in diff::lines(diff) {
        let class = match line.kind {
            LineKind::Added => "added",
            LineKind::Removed => "removed",
            _ => "same",
        };
        lines.push(DiffLine {
            class,
            text: line.text.to_owned(),
        });
    }
    lines
}

/// The diff that adds all of `content`.
pub(super) fn added_lines(content: &str) -> Vec<DiffLine> {
    content
        .lines()
        .map(|line| DiffLine {
            class: "added",
            text: format!("+ {line}"),
        })
        .collect()
}
