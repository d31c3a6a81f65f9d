//! The one road that every tool call takes: normalizing, hooks, permission rules, the tool, and change tracking.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use super::effects::{effect_of, outcome_of, subject_of};
use super::{Invocation, Prefix, Run, Tool};
use crate::changes::Effect;
use crate::models::REDACTED;
use crate::protocol::{Event, Hook, Message, StopReason, ToolCall, ToolOutput, json, text_of};
use crate::providers::UNPARSED_ARGUMENTS;
use crate::tools::encoding::Encoding;
use crate::tools::{self, Builtin, Workspace};

/// Editors read a file's old text when they see `tool_execution_start`. This lets them get there first.
const EDITOR_HEAD_START: Duration = Duration::from_millis(4);

/// A call that may run.
struct Admitted<'p> {
    tool: &'p dyn Tool,
    effect: Effect,
}

impl Run<'_> {
    /// Runs a reply's calls at once, except that each waits for the edits and writes before it.
    /// So `edit` and then `bash` test the new code, and two edits of one file land in order.
    pub(super) async fn run_calls(&self, message: &Message) -> Vec<Arc<Message>> {
        let agent = self.agent;
        let prefix = &agent.prefix();
        let Some(reply) = message.as_assistant() else {
            return Vec::new();
        };
        // The stored reply keeps the arguments as the model sent them. Everything from here on sees these copies.
        let mut calls: Vec<ToolCall> = reply.calls().cloned().collect();
        for call in &mut calls {
            normalize(prefix, call);
            agent.emit(Event::ToolExecutionStart {
                tool_call_id: call.id.clone(),
                tool_name: call.name.clone(),
                args: call.arguments.clone(),
            });
        }
        if !agent.host.options.unattended && calls.iter().any(|call| changes_a_file(prefix, call)) {
            self.cancel.run_until_cancelled(agent.host.sink.drained()).await;
            tokio::time::sleep(EDITOR_HEAD_START).await;
        }

        let mut results = vec![None; calls.len()];
        let mut running = FuturesUnordered::new();
        for (index, call) in calls.into_iter().enumerate() {
            let is_last = index + 1 == results.len();
            let was_cut = is_last && reply.stop_reason == StopReason::Length;
            let holds_up_the_rest = changes_a_file(prefix, &call);
            running.push(async move { (index, self.run_call(prefix, call, was_cut).await) });
            while holds_up_the_rest
                && results[index].is_none()
                && let Some((finished, result)) = running.next().await
            {
                results[finished] = Some(result);
            }
        }
        while let Some((finished, result)) = running.next().await {
            results[finished] = Some(result);
        }
        let results: Vec<_> = results.into_iter().flatten().collect();
        for result in &results {
            agent.announce(result);
        }
        results
    }

    /// Each result is saved as soon as it exists, so that a kill loses none that had ended.
    async fn run_call(&self, prefix: &Prefix, mut call: ToolCall, was_cut: bool) -> Arc<Message> {
        let started = Instant::now();
        let workspace = self.agent.workspace(self.cancel);
        let result = match self.admit(prefix, &mut call, was_cut, &workspace).await {
            Ok(admitted) => self.execute(admitted, &call).await,
            Err(refusal) => self.refuse(&call, &Effect::None, refusal).await,
        };
        let message = self.agent.record(Message::tool_result(&call, &result));
        self.agent.emit(Event::ToolExecutionEnd {
            tool_call_id: call.id,
            tool_name: call.name,
            is_error: result.is_error,
            result,
            duration_ms: started.elapsed().as_millis() as u64,
        });
        message
    }

    /// Puts a call to the hooks and the permission rules. A hook may change the call.
    async fn admit<'p>(
        &self,
        prefix: &'p Prefix,
        call: &mut ToolCall,
        was_cut: bool,
        workspace: &Workspace,
    ) -> Result<Admitted<'p>, String> {
        let tool = self.find_tool(prefix, call, was_cut)?;
        if self.agent.has_hook(Hook::ToolCall) {
            self.agent.hook_tool_call(call, self.cancel).await?;
            normalize(prefix, call);
        }
        let subject = subject_of(tool.as_builtin(), call, workspace).await;
        self.agent.authorize(call, &subject, self.cancel).await?;
        let effect = if tool.may_change_files() {
            Effect::Unknown
        } else {
            effect_of(&subject)
        };
        Ok(Admitted {
            tool: tool.as_ref(),
            effect,
        })
    }

    fn find_tool<'p>(&self, prefix: &'p Prefix, call: &ToolCall, was_cut: bool) -> Result<&'p Rc<dyn Tool>, String> {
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
        if self.agent.project().policy.hides(&call.name) {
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

    /// The result of a call that does not run. The tracker still records that it failed.
    async fn refuse(&self, call: &ToolCall, effect: &Effect, refusal: String) -> ToolOutput {
        let changes = &self.agent.changes;
        let mut output = ToolOutput::error(refusal);
        self.redact(&mut output);
        let start = changes.before_call(effect, self.cancel).await;
        changes
            .after_call(start, &call.name, effect, &outcome_of(&output), self.cancel)
            .await;
        output
    }

    async fn execute(&self, admitted: Admitted<'_>, call: &ToolCall) -> ToolOutput {
        let agent = self.agent;
        let Admitted { tool, effect } = admitted;
        if self.would_destroy_a_key(&effect, call).await {
            let refusal = format!("{REDACTED} stands for a key in this file. Use edit, and leave that part alone.");
            return self.refuse(call, &effect, refusal).await;
        }
        let start = agent.changes.before_call(&effect, self.cancel).await;
        if self.cancel.is_cancelled() {
            let output = ToolOutput::error("The call was aborted before it ran");
            agent
                .changes
                .after_call(start, &call.name, &effect, &outcome_of(&output), self.cancel)
                .await;
            return output;
        }
        let has_result_hook = agent.has_hook(Hook::ToolResult);
        // A result that a hook may still change is not shown bit by bit.
        let mut output = self.invoke(tool, call, &effect, !has_result_hook).await;

        let mut outcome = outcome_of(&output);
        if has_result_hook {
            agent.hook_tool_result(call, &mut output, self.cancel).await;
            // The tracker takes the exit code from the command itself, but the words from the hook.
            if let Some(error) = &mut outcome.error {
                *error = text_of(&output.content).to_string();
            }
        }
        agent
            .changes
            .after_call(start, &call.name, &effect, &outcome, self.cancel)
            .await;
        output
    }

    async fn invoke(&self, tool: &dyn Tool, call: &ToolCall, effect: &Effect, shows_progress: bool) -> ToolOutput {
        let agent = self.agent;
        let control_files = match effect {
            Effect::Command(command) if command.may_write => agent.project().policy.control_files(),
            _ => None,
        };
        let progress = |partial_result| {
            // Each update replaces the last, so a client that is behind can do without this one.
            if shows_progress && !agent.host.sink.is_full() {
                agent.emit(Event::ToolExecutionUpdate {
                    tool_call_id: call.id.clone(),
                    tool_name: call.name.clone(),
                    args: call.arguments.clone(),
                    partial_result,
                });
            }
        };
        let invocation = Invocation {
            agent,
            call,
            cancel: self.cancel,
            progress: &progress,
        };
        let mut output = tool.run(invocation).await.unwrap_or_else(ToolOutput::error);
        // The shell has redacted its own output on the way in.
        if !matches!(effect, Effect::Command(_)) {
            self.redact(&mut output);
        }
        agent.report_control_changes(control_files, &mut output);
        output
    }

    fn redact(&self, output: &mut ToolOutput) {
        let config = &self.agent.project().config;
        if !config.settings.expose_provider_keys {
            self.agent.project().models.secrets().redact_all(output);
        }
    }

    /// A model that read a file with a key in it saw a placeholder, and writing that back would destroy the key.
    async fn would_destroy_a_key(&self, effect: &Effect, call: &ToolCall) -> bool {
        let Effect::Changes(path) = effect else {
            return false;
        };
        if !json::to_string(&call.arguments).contains(REDACTED) || !path.is_file() {
            return false;
        }
        let text = read_decoded(path.clone()).await;
        self.agent.project().models.secrets().occur_in(&text)
    }
}

fn normalize(prefix: &Prefix, call: &mut ToolCall) {
    if let Some(spec) = prefix.specs.iter().find(|spec| spec.name == call.name) {
        let builtin = builtin_for(prefix, call);
        tools::normalize_arguments(&mut call.arguments, &spec.parameters, builtin);
    }
}

fn builtin_for(prefix: &Prefix, call: &ToolCall) -> Option<Builtin> {
    prefix.tool(&call.name)?.as_builtin()
}

fn changes_a_file(prefix: &Prefix, call: &ToolCall) -> bool {
    builtin_for(prefix, call).is_some_and(Builtin::changes_a_file)
}

/// The text of a file, whatever its byte order mark. Empty if it cannot be read.
async fn read_decoded(path: PathBuf) -> Vec<u8> {
    let read = move || {
        let bytes = std::fs::read(path).unwrap_or_default();
        Encoding::of(&bytes).decode(&bytes).unwrap_or_default().into_owned()
    };
    tokio::task::spawn_blocking(read).await.unwrap_or_default()
}
