//! A boomerang task: its name while it runs, and then its handoff.

use rang::protocol::{Handoff, TaskStatus, Validation, text::tokens};

use super::item::fold_mark;
use crate::text::{self, Sheet, span};
use crate::theme::{self, BAD, GOOD, MUTED, PLAIN, STRONG, TASK, WARNING};

const OUTCOME_ROWS: usize = 4;

pub struct Task {
    /// Absent for a branch that the user left.
    pub name: Option<String>,
    pub report: Option<Box<Report>>,
}

pub struct Report {
    pub status: Option<TaskStatus>,
    pub handoff: Handoff,
    pub tokens_saved: u64,
    pub is_estimate: bool,
}

impl Report {
    /// A session file keeps the handoff's text, but not the server's count of the tokens.
    pub fn stored(summary: &str, tokens_of_turns: u64) -> Self {
        let handoff = Handoff {
            summary: summary.into(),
            ..Handoff::default()
        };
        let headings = [
            ("COMPLETE", TaskStatus::Completed),
            ("FAILED", TaskStatus::Failed),
            ("ABORTED", TaskStatus::Aborted),
        ];
        let newest = summary.lines().rev().find_map(|line| line.strip_prefix("[BOOMERANG "));
        let status = newest
            .and_then(|heading| headings.iter().find(|(word, _)| heading.starts_with(word)))
            .map(|found| found.1);
        Self {
            status,
            handoff,
            tokens_saved: tokens_of_turns.saturating_sub(tokens(summary)),
            is_estimate: true,
        }
    }
}

impl Task {
    pub fn write(&self, sheet: &mut Sheet, is_open: bool) {
        let name = span(self.name.clone().unwrap_or_default(), STRONG);
        let Some(report) = &self.report else {
            return sheet.under(span("╭ Task ", TASK), |sheet| sheet.line([name]));
        };
        let (state, style) = match report.status {
            _ if self.name.is_none() => ("Summary of a branch", TASK),
            None => ("Task ", TASK),
            Some(TaskStatus::Completed) => ("Task done ", GOOD),
            Some(TaskStatus::Failed) => ("Task failed ", BAD),
            Some(TaskStatus::Aborted | TaskStatus::Cancelled) => ("Task aborted ", WARNING),
        };
        let about = if report.is_estimate && report.tokens_saved > 0 {
            "~"
        } else {
            ""
        };
        let saved = span(
            format!("{about}{} tokens saved", text::short(report.tokens_saved)),
            TASK,
        );
        let left = vec![span(fold_mark(is_open), TASK), span(state, style), name];
        sheet.row(text::spread(left, vec![saved], span(" ", PLAIN), sheet.room()));
        sheet.indent(span("│ ", TASK));
        if is_open {
            sheet.text(&report.handoff.summary, PLAIN);
        } else {
            write_brief(sheet, &report.handoff);
        }
        sheet.outdent();
    }
}

fn write_brief(sheet: &mut Sheet, handoff: &Handoff) {
    let outcome = Sheet::rows(sheet.room(), |sheet| sheet.markdown(&handoff.outcome, PLAIN));
    outcome
        .iter()
        .take(OUTCOME_ROWS)
        .for_each(|row| sheet.line(row.spans.clone()));
    if outcome.len() > OUTCOME_ROWS {
        sheet.row([span(
            format!("… {} more", text::counted(outcome.len() - OUTCOME_ROWS, "row")),
            MUTED,
        )]);
    }
    if !handoff.changed_files.is_empty() {
        let count = format!("{} changed: ", text::counted(handoff.changed_files.len(), "file"));
        sheet.row([span(count, MUTED), span(handoff.changed_files.join(", "), PLAIN)]);
    }
    for Validation {
        command,
        exit_code,
        stale,
        masked,
    } in &handoff.validations
    {
        let ending = exit_code.map_or("stopped".into(), |code| format!("exit {code}"));
        let doubts = [(stale, ", stale"), (masked, ", masked")]
            .map(|(holds, word)| if *holds { word } else { "" })
            .concat();
        let (mark, style) = if doubts.is_empty() {
            theme::verdict(*exit_code == Some(0))
        } else {
            ("? ", WARNING)
        };
        sheet.row([
            span(mark, style),
            span(format!("{ending}{doubts}: "), MUTED),
            span(command, PLAIN),
        ]);
    }
    if let Some(last) = handoff.failures.last() {
        sheet.row([
            span(
                format!("{}, last: ", text::counted(handoff.failures.len(), "failure")),
                WARNING,
            ),
            span(last, MUTED),
        ]);
    }
}
