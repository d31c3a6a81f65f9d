//! What the model is shown when it is asked for a summary.

use crate::protocol::{Block, Message, text};
use crate::session::Item;

const INSTRUCTIONS: &str =
    "Pause the work. The conversation above is about to be replaced by your notes, so write what \
you need in order to carry on without it. Call no tool. Use exactly these six headings, in this order, and write None. \
under one that has nothing:

## Final goal
What the user now wants in the end.
## Constraints
Each rule and preference that still holds, in the user's own words, one to a line. Repeat those of an earlier \
summary, but none that the user has withdrawn.
## Work completed
What was done and found, with how it was checked, and what was tried in vain.
## Active context
What is under way: files, functions, errors and decisions.
## Remaining tasks
## Next steps
The very next actions.

Copy paths, identifiers, commands and error messages byte for byte. Keep what still matters from any earlier summary. \
The user's requests, the file lists and the todo list are added for you.";

/// In a transcript, a tool's output is cut to this.
const MAX_RESULT_CHARS: usize = 4000;

/// The message that asks for a summary. `focus` is what the user wants the summary to dwell on.
pub(super) fn question(preamble: &str, focus: Option<&str>) -> Message {
    let mut question = format!("{preamble}<summarize>\n{INSTRUCTIONS}");
    if let Some(focus) = focus
        && !focus.trim().is_empty()
    {
        question += &format!("\n\nThe user adds: {focus}");
    }
    question += "\n</summarize>";
    Message::user(vec![Block::text(question)])
}

/// A conversation as plain text, for when it cannot be sent as messages.
pub(super) fn transcript(items: &[Item]) -> String {
    let mut parts = Vec::new();
    for item in items {
        if !item.is_sent() {
            continue;
        }
        let mut part = item.message.transcript();
        if item.message.as_tool_result().is_some() {
            part = text::clip(&part, MAX_RESULT_CHARS).into_owned();
        }
        parts.push(part);
    }
    parts.join("\n\n")
}
