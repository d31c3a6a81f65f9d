//! Where the output of `read` or `bash` is cut, and the `truncation` object that tells of it. Its fields are pi's.

use serde_json::{Value, json};

use crate::os::process::{MAX_BYTES, MAX_LINES};

/// However small the window, a call returns up to this much.
const MIN_OUTPUT_BYTES: usize = 2 << 10;

/// The most that one call returns to a model with this window: an eighth of it, at four bytes to a token.
pub fn max_output_bytes(context_window: u64) -> usize {
    (context_window as usize / 2).clamp(MIN_OUTPUT_BYTES, MAX_BYTES)
}

pub(super) struct Truncation<'a> {
    /// The part of the output that the model gets.
    pub shown: &'a str,
    /// `None` for a file that is too large to count.
    pub total_lines: Option<u64>,
    pub total_bytes: u64,
    pub max_bytes: usize,
    /// Whether a line is over the limit by itself, so that only a part of it is shown.
    pub last_line_partial: bool,
    /// Whether that line is the first that `read` was asked for.
    pub first_line_exceeds_limit: bool,
}

impl Truncation<'_> {
    pub fn to_json(&self) -> Value {
        let lines = self.shown.lines().count();
        json!({
            "content": self.shown,
            "truncated": true,
            "truncatedBy": if lines >= MAX_LINES { "lines" } else { "bytes" },
            "totalLines": self.total_lines,
            "totalBytes": self.total_bytes,
            "outputLines": lines,
            "outputBytes": self.shown.len(),
            "lastLinePartial": self.last_line_partial,
            "firstLineExceedsLimit": self.first_line_exceeds_limit,
            "maxLines": MAX_LINES,
            "maxBytes": self.max_bytes,
        })
    }
}
