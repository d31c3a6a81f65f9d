//! The one road that every tool call takes.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use super::evidence::Effect;
use super::{Invocation, Prefix, Run};
use crate::models::REDACTED;
use crate::protocol::{Event, Hook, Message, StopReason, ToolCall, ToolOutput, json};
use crate::providers::UNPARSED_ARGUMENTS;
use crate::tools::Builtin;

/// Editors read a file's old text when they see `tool_execution_start`. This lets them get there first.
const EDITOR_HEAD_START: Duration = Duration::from_millis(4);

impl Run<'_> {
    /// Runs a reply's calls at once, except that each waits for the edits and writes before it.
    /// So `edit` and then `bash` test the new code, and two edits of one file land in order.
    pub(super) async fn run_calls(&self, message: &Message) -> Vec<Arc<Message>> {
        let (agent, prefix) = (self.agent, self.agent.prefix());
        let Some(reply) = message.as_assistant() else {
            return Vec::new();
        };
        let calls: Vec<_> = reply.calls().collect();
        for call in &calls {
            agent.emit(Event::ToolExecutionStart {
                tool_call_id: call.id.clone(),
                tool_name: call.name.clone(),
                args: call.arguments.clone(),
            });
        }
        let changes_a_file = |call: &ToolCall| {
            prefix
                .tool(&call.name)
                .and_then(|tool| tool.as_builtin())
                .is_some_and(Builtin::changes_a_file)
        };
        if !agent.host.options.unattended && calls.iter().any(|call| changes_a_file(call)) {
            self.cancel.run_until_cancelled(agent.host.sink.drained()).await;
            tokio::time::sleep(EDITOR_HEAD_START).await;
        }
        let (mut results, mut running) = (vec![None; calls.len()], FuturesUnordered::new());
        for (place, call) in calls.iter().enumerate() {
            let (prefix, was_cut) = (
                &prefix,
                reply.stop_reason == StopReason::Length && place + 1 == calls.len(),
            );
            running.push(async move { (place, self.run_call(prefix, call, was_cut).await) });
            while (changes_a_file(call) && results[place].is_none()) || place + 1 == calls.len() {
                let Some((finished, result)) = running.next().await else {
                    break;
                };
                results[finished] = Some(result);
            }
        }
        results
            .into_iter()
            .flatten()
            .inspect(|result| agent.announce(result))
            .collect()
    }

    /// Each result is saved as soon as it exists, so that a kill loses none that had ended.
    async fn run_call(&self, prefix: &Prefix, call: &ToolCall, was_cut: bool) -> Arc<Message> {
        let started = Instant::now();
        let result = self.execute(prefix, call, was_cut).await;
        let message = self.agent.record(Message::tool_result(call, &result));
        self.agent.emit(Event::ToolExecutionEnd {
            tool_call_id: call.id.clone(),
            tool_name: call.name.clone(),
            is_error: result.is_error,
            result,
            duration_ms: started.elapsed().as_millis() as u64,
        });
        message
    }

    async fn execute(&self, prefix: &Prefix, call: &ToolCall, was_cut: bool) -> ToolOutput {
        let (agent, workspace) = (self.agent, self.agent.workspace(self.cancel));
        let (mut admitted, mut call) = (self.admit(prefix, call, was_cut), Cow::Borrowed(call));
        if let (Ok(tool), true) = (&admitted, agent.has_hook(Hook::ToolCall)) {
            admitted = agent.hook_tool_call(call.to_mut(), self.cancel).await.map(|()| *tool);
        }
        let (call, mut has_run) = (&*call, false);
        // A result that a hook may still change is not shown bit by bit.
        let shows_progress = !agent.has_hook(Hook::ToolResult);
        if let Ok(tool) = admitted {
            admitted = agent
                .authorize(tool.as_builtin(), call, &workspace)
                .await
                .map(|()| tool);
        }
        let effect = admitted
            .as_ref()
            .map_or(Effect::None, |tool| Effect::of(tool.as_ref(), call, &workspace));
        let watch = agent.evidence.before(&effect, self.cancel).await;
        let control = matches!(effect, Effect::Command { may_write: true, .. })
            .then(|| agent.setup().policy.control_files())
            .flatten();
        let progress = |partial_result| {
            // Each update replaces the last, so a client that is behind can do without this one.
            if shows_progress && !agent.host.sink.is_full() {
                let (tool_call_id, tool_name) = (call.id.clone(), call.name.clone());
                agent.emit(Event::ToolExecutionUpdate {
                    tool_call_id,
                    tool_name,
                    args: call.arguments.clone(),
                    partial_result,
                });
            }
        };
        let outcome = match admitted.and_then(|tool| self.check_content(&effect, call).map(|()| tool)) {
            Ok(_) if self.cancel.is_cancelled() => Err("The call was aborted before it ran".into()),
            Ok(tool) => {
                has_run = true;
                tool.run(Invocation {
                    agent,
                    call,
                    cancel: self.cancel,
                    progress: &progress,
                })
                .await
            }
            Err(refusal) => Err(refusal),
        };
        let mut output = outcome.unwrap_or_else(ToolOutput::error);
        let config = &agent.setup().config;
        // The shell has redacted its own output on the way in.
        if !config.settings.expose_provider_keys && !matches!(effect, Effect::Command { .. }) {
            agent.setup().models.secrets().redact_all(&mut output);
        }
        agent.report_control_changes(control, &mut output);
        // The exit code is the command's own, whatever a hook makes of it. The words are those that the hook left.
        let mut original = (has_run && !shows_progress).then(|| output.clone());
        if let Some(original) = &mut original {
            agent.hook_tool_result(call, &mut output, self.cancel).await;
            original.content.clone_from(&output.content);
        }
        agent
            .evidence
            .after(
                watch,
                &call.name,
                &effect,
                original.as_ref().unwrap_or(&output),
                self.cancel,
            )
            .await;
        output
    }

    fn admit<'p>(
        &self,
        prefix: &'p Prefix,
        call: &ToolCall,
        was_cut: bool,
    ) -> Result<&'p std::rc::Rc<dyn super::Tool>, String> {
        if was_cut {
            return Err("This call was cut off at the output limit and did not run. Do it in smaller steps.".into());
        }
        if call.arguments.contains_key(UNPARSED_ARGUMENTS) {
            let limit = json::MAX_DEPTH;
            return Err(format!(
                "The arguments were not a valid JSON object of at most {limit} levels, so the call did not run."
            ));
        }
        self.agent
            .session_mut()
            .flush()
            .map_err(|failure| format!("The call did not run. {failure}"))?;
        if self.agent.setup().policy.hides(&call.name) {
            return Err(format!(
                "Permission denied: a permission rule denies every use of {}.",
                call.name
            ));
        }
        prefix.tool(&call.name).ok_or_else(|| {
            let names: Vec<_> = prefix.specs.iter().map(|spec| spec.name.as_str()).collect();
            format!("Tool {} not found. The tools are: {}", call.name, names.join(", "))
        })
    }

    /// A model that read a file with a key in it saw a placeholder, and writing that back would destroy the key.
    fn check_content(&self, effect: &Effect, call: &ToolCall) -> Result<(), String> {
        let secrets = self.agent.setup().models.secrets().clone();
        match effect {
            Effect::Changes(path)
                if json::to_string(&call.arguments).contains(REDACTED)
                    && path.is_file()
                    && secrets.occur_in(&std::fs::read(path).unwrap_or_default()) =>
            {
                Err(format!(
                    "{REDACTED} stands for a key in this file. Use edit, and leave that part alone."
                ))
            }
            _ => Ok(()),
        }
    }
}
