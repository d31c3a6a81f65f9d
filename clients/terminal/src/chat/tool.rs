//! A tool call, or a command of the user's, with what came of it.

use rang::protocol::{BashResult, Object, ToolCall, ToolOutput, json};
use serde_json::Value;

use super::item::text_with_images;
use crate::text::{self, Sheet, span};
use crate::theme::{self, MUTED, PLAIN, STRONG, WARNING};

const FOLDED_OUTPUT_ROWS: usize = 3;
const FOLDED_SHELL_ROWS: usize = 15;
const FOLDED_DIFF_ROWS: usize = 12;
/// Of a running command's output, only this much of the end is kept.
const MAX_LIVE_BYTES: usize = 64 << 10;
/// The arguments that say what a call is about, in the order that they are shown.
const SUBJECTS: [&str; 5] = ["command", "pattern", "path", "task", "query"];

pub struct Tool {
    call: ToolCall,
    is_shell: bool,
    output: String,
    /// What an `edit` or a `write` changed.
    diff: Option<String>,
    passed: Option<bool>,
}

impl Tool {
    pub fn new(call: ToolCall) -> Self {
        Self {
            call,
            is_shell: false,
            output: String::new(),
            diff: None,
            passed: None,
        }
    }

    pub fn shell(id: &str, command: &str, is_private: bool) -> Self {
        let (name, arguments) = (
            if is_private { "!!" } else { "!" },
            Object::from_iter([("command".into(), command.into())]),
        );
        Self {
            is_shell: true,
            ..Self::new(ToolCall {
                id: id.into(),
                name: name.into(),
                arguments,
                thought_signature: None,
            })
        }
    }

    pub fn id(&self) -> &str {
        &self.call.id
    }

    pub fn show(&mut self, output: &ToolOutput) {
        self.output = text_with_images(&output.content);
    }

    pub fn append(&mut self, more: &str) {
        self.output.push_str(more);
        self.output.drain(
            ..self
                .output
                .floor_char_boundary(self.output.len().saturating_sub(MAX_LIVE_BYTES)),
        );
    }

    pub fn finish(&mut self, output: &ToolOutput, is_error: bool) {
        self.show(output);
        self.passed = Some(!is_error);
        if !is_error && self.diff.is_none() && matches!(self.call.name.as_str(), "edit" | "write") {
            self.diff = diff_of(&self.call, output);
        }
    }

    pub fn finish_shell(&mut self, result: &BashResult) {
        let ending = match result.exit_code {
            Some(0) => None,
            Some(code) => Some(format!("(exit {code})")),
            None => Some("(stopped)".into()),
        };
        let rest = result
            .full_output_path
            .as_ref()
            .map(|path| format!("(more is in {path})"));
        let output = Some(result.output.trim_end().to_owned()).filter(|output| !output.is_empty());
        self.output = [output, rest, ending]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("\n");
        self.passed = Some(result.exit_code == Some(0));
    }

    pub fn write(&self, sheet: &mut Sheet, is_open: bool) {
        let (mark, style) = self.passed.map_or(("○ ", WARNING), theme::verdict);
        let is_read = self.call.name == "read" && self.passed == Some(true);
        let size = if is_read {
            format!(" · {}", text::counted(self.output.lines().count(), "line"))
        } else {
            String::new()
        };
        let name = span(format!("{} ", self.call.name), STRONG);
        sheet.row([
            span(mark, style),
            name,
            span(headline(&self.call.arguments), PLAIN),
            span(size, MUTED),
        ]);
        sheet.under(span("  ", PLAIN), |sheet| {
            if let Some(diff) = &self.diff {
                let rows = Sheet::rows(sheet.room(), |sheet| sheet.diff(diff));
                let shown = if is_open {
                    rows.len()
                } else {
                    rows.len().min(FOLDED_DIFF_ROWS)
                };
                rows[..shown].iter().for_each(|row| sheet.line(row.spans.clone()));
                write_rest(sheet, rows.len() - shown, "more row");
            } else if is_open {
                let line = headline(&self.call.arguments);
                if self.call.arguments.len() > 1
                    || line.contains('\n')
                    || text::width(&line) + self.call.name.len() >= sheet.room()
                {
                    write_arguments(sheet, &self.call.arguments);
                }
                sheet.text(self.output.trim_end(), MUTED);
            } else if !is_read {
                self.write_tail(sheet);
            }
        });
    }

    fn write_tail(&self, sheet: &mut Sheet) {
        let lines: Vec<_> = self
            .output
            .lines()
            .filter(|line| self.is_shell || !line.trim().is_empty())
            .collect();
        let (rows, style) = if self.is_shell {
            (FOLDED_SHELL_ROWS, PLAIN)
        } else {
            (FOLDED_OUTPUT_ROWS, MUTED)
        };
        // One line takes no more room than the note that it is left out.
        let skipped = Some(lines.len().saturating_sub(rows))
            .filter(|skipped| *skipped > 1)
            .unwrap_or(0);
        write_rest(sheet, skipped, "earlier line");
        lines[skipped..].iter().for_each(|line| sheet.row([span(*line, style)]));
    }
}

fn diff_of(call: &ToolCall, output: &ToolOutput) -> Option<String> {
    let numbered = output
        .details
        .as_ref()
        .and_then(|details| details["diff"].as_str())
        .map(String::from);
    let compared = || {
        let change = output.structured_content.as_ref()?;
        let before = change["before"]
            .as_str()
            .or((change["created"] == true).then_some(""))?;
        Some(text::changes(before, change["after"].as_str()?))
    };
    // The session keeps what was written, but not what it replaced.
    let written = || {
        Some(
            call.argument("content")?
                .lines()
                .map(|line| format!(" {line}\n"))
                .collect(),
        )
    };
    numbered.or_else(compared).or_else(written)
}

fn write_rest(sheet: &mut Sheet, count: usize, noun: &str) {
    if count > 0 {
        sheet.row([span(format!("… {} (Ctrl+O)", text::counted(count, noun)), MUTED)]);
    }
}

/// What a call is about, in a few words.
pub fn headline(arguments: &Object) -> String {
    let subjects: Vec<_> = SUBJECTS
        .iter()
        .filter_map(|name| arguments.get(*name)?.as_str())
        .collect();
    if subjects.is_empty() && !arguments.is_empty() {
        json::to_string(arguments)
    } else {
        subjects.join(" ")
    }
}

/// All of a call's arguments, with an edit's as a diff.
pub fn write_arguments(sheet: &mut Sheet, arguments: &Object) {
    fn replacement(edit: &Value) -> Option<(&str, &str)> {
        edit["oldText"].as_str().zip(edit["newText"].as_str())
    }
    for (name, value) in arguments {
        match value
            .as_array()
            .and_then(|edits| edits.iter().map(replacement).collect::<Option<Vec<_>>>())
        {
            Some(edits) if name == "edits" => edits
                .into_iter()
                .for_each(|(old, new)| sheet.diff(&text::changes(old, new))),
            _ => sheet.field(name, value),
        }
    }
}
