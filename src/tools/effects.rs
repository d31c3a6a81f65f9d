//! Describes tool calls to the change tracker, which knows nothing of tools.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Builtin, Workspace};
use crate::changes::{CommandExit, Effect, Outcome, PastCall};
use crate::permissions::bash_syntax::Script;
use crate::permissions::{Call, Target};
use crate::protocol::{Message, ToolCall, ToolOutput, text_of};

/// What a call acts on. The permission rules and the tracker both go by this, so a command line is parsed once.
pub async fn subject_of<'a>(tool: Option<Builtin>, call: &'a ToolCall, workspace: &Workspace) -> Call<'a> {
    let target = |tool| Target::resolve(workspace.locate(tool, call.argument("path").unwrap_or(".")));
    match tool {
        None => Call::Other { tool: &call.name },
        Some(Builtin::Bash) => Call::Runs {
            script: Script::parse(call.argument("command").unwrap_or_default()).await,
            unconfined: Builtin::asks_to_be_unconfined(call),
        },
        Some(tool @ (Builtin::Edit | Builtin::Write)) => Call::Changes(target(tool)),
        Some(other) => Call::Looks {
            tool: other.name(),
            target: target(other),
        },
    }
}

/// The effect of a built-in tool's call. Any other call has none that can be told from its subject.
pub fn effect_of(subject: &Call) -> Effect {
    match subject {
        Call::Looks { tool, target } if *tool == Builtin::Read.name() => Effect::Reads(target.real.clone()),
        Call::Changes(target) => Effect::Changes(target.real.clone()),
        Call::Runs { script, .. } => Effect::of_command(script),
        Call::Looks { .. } | Call::Connects { .. } | Call::Other { .. } => Effect::None,
    }
}

/// The exit code is read from the result's details, since those are what a session stores.
pub fn outcome_of(output: &ToolOutput) -> Outcome {
    if !output.is_error {
        return Outcome {
            error: None,
            exit: CommandExit::Code(0),
        };
    }
    let code = output.details.as_ref().and_then(|details| details["exitCode"].as_i64());
    let exit = match code {
        Some(code) => CommandExit::Code(code as i32),
        None if output.structured_content.is_some() => CommandExit::Stopped,
        None => CommandExit::NotRun,
    };
    Outcome {
        error: Some(text_of(&output.content).to_string()),
        exit,
    }
}

/// The calls in `messages`, in the order of their results. Those that have no result come last.
pub async fn past_calls(messages: &[Arc<Message>], workspace: &Workspace) -> Vec<PastCall> {
    let mut open_calls = HashMap::new();
    let mut past = Vec::new();
    for message in messages {
        if let Some(reply) = message.as_assistant() {
            open_calls.extend(reply.calls().map(|call| (&call.id, call)));
        }
        if let Some(result) = message.as_tool_result()
            && let Some(call) = open_calls.remove(&result.tool_call_id)
        {
            let output = ToolOutput {
                content: result.content.clone(),
                details: result.details.clone(),
                structured_content: None,
                is_error: result.is_error,
            };
            past.push(past_call(call, Some(outcome_of(&output)), workspace).await);
        }
    }
    for call in open_calls.into_values() {
        past.push(past_call(call, None, workspace).await);
    }
    past
}

async fn past_call(call: &ToolCall, outcome: Option<Outcome>, workspace: &Workspace) -> PastCall {
    let subject = subject_of(Builtin::named(&call.name), call, workspace).await;
    PastCall {
        tool: call.name.clone(),
        effect: effect_of(&subject),
        outcome,
    }
}
