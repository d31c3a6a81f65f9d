//! Tells the lines of a diff apart, for whatever colours them.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    /// `diff --git a/x b/x`, with which git begins each file.
    FileStart,
    /// The `index`, `---` and `+++` lines, which name the two versions of the file.
    FileVersion,
    /// Any other line of a file's header, such as `new file mode 100644`.
    FileNote,
    /// `@@ -1,2 +1,3 @@`
    HunkStart,
    Added,
    Removed,
    Unchanged,
}

pub struct Line<'a> {
    pub kind: LineKind,
    /// The whole line, with its sign.
    pub text: &'a str,
}

/// Reads lines that start with `+`, `-` or a space, under git's headers or none.
pub fn lines(diff: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut in_file_header = false;
    for text in diff.lines() {
        let kind = if text.starts_with("diff --git ") {
            in_file_header = true;
            LineKind::FileStart
        } else if text.starts_with('@') {
            in_file_header = false;
            LineKind::HunkStart
        } else if in_file_header {
            header_line_kind(text)
        } else if text.starts_with('+') {
            LineKind::Added
        } else if text.starts_with('-') {
            LineKind::Removed
        } else {
            LineKind::Unchanged
        };
        lines.push(Line { kind, text });
    }
    lines
}

fn header_line_kind(text: &str) -> LineKind {
    if text.starts_with("index ") || text.starts_with("--- ") || text.starts_with("+++ ") {
        LineKind::FileVersion
    } else {
        LineKind::FileNote
    }
}

#[cfg(test)]
mod tests {
    use super::LineKind::*;

    #[test]
    fn three_dashes_are_a_header_only_before_the_first_hunk() {
        let cases = [
            ("diff --git a/x b/x", FileStart),
            ("old mode 100644", FileNote),
            ("--- a/x", FileVersion),
            ("+++ b/x", FileVersion),
            ("@@ -1,2 +1,2 @@", HunkStart),
            ("--- a comment in SQL", Removed),
            ("+++ more", Added),
            (" kept", Unchanged),
        ];
        let diff = cases.map(|(text, _)| text).join("\n");
        let kinds: Vec<_> = super::lines(&diff).iter().map(|line| line.kind).collect();
        assert_eq!(kinds, cases.map(|(_, kind)| kind));
    }
}
