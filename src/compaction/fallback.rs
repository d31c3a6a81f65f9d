//! The sections that code writes when the model gives none.

use super::sections::Sections;
use crate::protocol::{Message, text};
use crate::session::Session;

const NOTICE: &str =
    "No summary of the latest work could be made, so details are missing. Look at the files before you go on.";
const MAX_CHARS_PER_REPLY: usize = 400;

/// The previous summary's sections, with the start of the newest replies before the cut as work completed.
pub(super) fn sections(session: &Session, cut: usize, window: u64) -> Sections {
    let mut sections = Sections::of_latest_compaction(session);

    let mut lines: Vec<String> = sections.work_completed.lines().map(String::from).collect();
    for item in &session.context().items()[..cut] {
        let tells_of_work = matches!(*item.message, Message::Assistant(_) | Message::BranchSummary(_));
        if tells_of_work && item.is_sent() {
            let one_line = text::squeeze(&item.message.transcript());
            lines.push(format!("- {}", text::clip(&one_line, MAX_CHARS_PER_REPLY)));
        }
    }
    sections.work_completed = last_lines_within(&lines, window / 20).join("\n");

    let earlier_context = sections.active_context.trim_start_matches(NOTICE).trim_start();
    sections.active_context = format!("{NOTICE}\n{earlier_context}").trim_end().to_owned();

    // Every summary inherits the earlier goal and constraints when it is applied, and only there is their size capped.
    sections.goal.clear();
    sections.constraints.clear();
    sections
}

fn last_lines_within(lines: &[String], max_tokens: u64) -> &[String] {
    let mut tokens = 0;
    for (place, line) in lines.iter().enumerate().rev() {
        tokens += text::tokens(line) + 1;
        if tokens > max_tokens {
            return &lines[place + 1..];
        }
    }
    lines
}
