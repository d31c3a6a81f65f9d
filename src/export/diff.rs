//! The lines of a diff, each with its class in the style sheet.

use crate::protocol::diff::{self, LineKind};

/// A file with a longer diff starts folded.
const MAX_OPEN_LINES: usize = 200;

pub(super) struct DiffLine {
    pub class: &'static str,
    pub text: String,
}

impl From<diff::Line<'_>> for DiffLine {
    fn from(line: diff::Line) -> Self {
        let class = match line.kind {
            LineKind::Added => "added",
            LineKind::Removed => "removed",
            _ => "same",
        };
        let text = line.text.to_owned();
        Self { class, text }
    }
}

pub(super) fn diff_lines(diff: &str) -> Vec<DiffLine> {
    diff::lines(diff).into_iter().map(DiffLine::from).collect()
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

/// One file's part of a diff in git's form.
pub(super) struct FileDiff {
    pub name: String,
    /// Such as `new file mode 100644`.
    pub notes: Vec<String>,
    pub lines: Vec<DiffLine>,
}

impl FileDiff {
    pub fn count(&self, class: &str) -> usize {
        self.lines.iter().filter(|line| line.class == class).count()
    }

    pub fn starts_open(&self) -> bool {
        (1..=MAX_OPEN_LINES).contains(&self.lines.len())
    }
}

pub(super) fn split_by_file(diff: &str) -> Vec<FileDiff> {
    let mut files: Vec<FileDiff> = Vec::new();
    for line in diff::lines(diff) {
        if line.kind == LineKind::FileStart {
            files.push(FileDiff {
                name: file_name_in(line.text),
                notes: Vec::new(),
                lines: Vec::new(),
            });
        }
        let Some(file) = files.last_mut() else { continue };
        match line.kind {
            LineKind::FileStart | LineKind::FileVersion => {}
            LineKind::FileNote => file.notes.push(plain_note(line.text).to_owned()),
            _ => file.lines.push(DiffLine::from(line)),
        }
    }
    files
}

/// The header is `diff --git a/NAME b/NAME`, and the name may hold spaces.
fn file_name_in(header: &str) -> String {
    let names = header.trim_start_matches("diff --git ");
    let first = names[..names.floor_char_boundary(names.len() / 2)].trim_matches('"');
    first.strip_prefix("a/").unwrap_or(first).to_owned()
}

fn plain_note(note: &str) -> &str {
    match note.split(' ').take(2).collect::<Vec<_>>()[..] {
        ["new", "file"] => "added",
        ["deleted", "file"] => "deleted",
        ["Binary", "files"] => "binary or large",
        _ => note,
    }
}
