//! Shows events as short lines on stderr, for a person who is watching.

use super::console::print_stderr;
use crate::protocol::{Event, NoticeLevel, UiRequest, call_headline, text, text_of};

const MAX_CHARS: usize = 100;

pub(super) fn show(event: &Event) {
    if let Some(line) = describe(event) {
        print_stderr(&line);
    }
}

/// `None` for an event that is not worth a line.
fn describe(event: &Event) -> Option<String> {
    let line = match event {
        Event::ToolExecutionStart {
            tool_name,
            args,
            headline,
            ..
        } => {
            format!("  {tool_name} {}", shorten(&call_headline(headline.as_deref(), args)))
        }
        Event::ToolExecutionEnd {
            tool_name,
            result,
            is_error: true,
            ..
        } => {
            let output = text_of(&result.content);
            let last_line = output.lines().last().unwrap_or_default();
            format!("    {tool_name} failed: {}", shorten(last_line))
        }
        Event::AutoRetryStart(retry) | Event::SummarizationRetryScheduled(retry) => format!(
            "Retry {} of {} in {} ms: {}",
            retry.attempt,
            retry.max_attempts,
            retry.delay_ms,
            shorten(&retry.error_message)
        ),
        Event::CompactionEnd {
            result: Some(result), ..
        } => format!(
            "Compacted from {} to {} tokens",
            result.tokens_before, result.estimated_tokens_after
        ),
        Event::BoomerangStart { task, .. } => format!("Task: {}", shorten(task)),
        Event::BoomerangProgress {
            pass,
            passes,
            step,
            steps,
            ..
        } if passes * steps > 1 => format!("Pass {pass} of {passes}, step {step} of {steps}"),
        Event::ExtensionUiRequest {
            request:
                UiRequest::Notify {
                    message,
                    notify_type: NoticeLevel::Warning,
                },
            ..
        } => message.clone(),
        _ => return None,
    };
    Some(line)
}

/// Puts text on one line, and cuts it at [`MAX_CHARS`].
fn shorten(text: &str) -> String {
    text::squeeze(text).chars().take(MAX_CHARS).collect()
}
