//! Events as short lines for a person who is watching.

use crate::protocol::{Event, UiRequest, text, text_of};

const MAX_CHARS: usize = 100;

pub(super) fn describe(event: &Event) -> Option<String> {
    let short = |words: &str| text::squeeze(words).chars().take(MAX_CHARS).collect::<String>();
    Some(match event {
        Event::ToolExecutionStart { tool_name, args, .. } => {
            let subject = ["command", "pattern", "path", "task", "query", "op"]
                .iter()
                .find_map(|name| args.get(*name)?.as_str());
            format!("  {tool_name} {}", short(subject.unwrap_or_default()))
        }
        Event::ToolExecutionEnd {
            tool_name,
            result,
            is_error: true,
            ..
        } => {
            format!(
                "    {tool_name} failed: {}",
                short(text_of(&result.content).lines().last().unwrap_or_default())
            )
        }
        Event::AutoRetryStart(retry) | Event::SummarizationRetryScheduled(retry) => {
            format!(
                "Retry {} of {} in {} ms: {}",
                retry.attempt,
                retry.max_attempts,
                retry.delay_ms,
                short(&retry.error_message)
            )
        }
        Event::CompactionEnd {
            result: Some(result), ..
        } => {
            format!(
                "Compacted from {} to {} tokens",
                result.tokens_before, result.estimated_tokens_after
            )
        }
        Event::BoomerangStart { task, .. } => format!("Task: {}", short(task)),
        Event::BoomerangProgress {
            pass,
            passes,
            step,
            steps,
            ..
        } if passes * steps > 1 => {
            format!("Pass {pass} of {passes}, step {step} of {steps}")
        }
        Event::ExtensionUiRequest {
            request:
                UiRequest::Notify {
                    message,
                    notify_type: crate::protocol::NoticeLevel::Warning,
                },
            ..
        } => message.clone(),
        _ => return None,
    })
}
