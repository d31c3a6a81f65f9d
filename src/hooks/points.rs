//! The hooks on the way of a prompt and its calls: what each is shown, and what its answer does.

use std::rc::Rc;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::{Blocked, GivenSummary, Hooks};
use crate::config::ImageSettings;
use crate::host::{Peer, PeerKind};
use crate::protocol::command::{HookResponse, Queue};
use crate::protocol::{
    Block, CompactionReason, ContextChange, ContextItem, Hook, HookCall, Image, Message, ToolCall, ToolOutput, text_of,
};
use crate::session::entry::{ContextEdit, Replacement, check_custom_type};
use crate::session::{Recorder, Session};
use crate::tools::image;

/// A user's message, as the `input` hooks see it.
#[derive(Clone, PartialEq)]
pub struct Input {
    pub text: String,
    pub images: Option<Vec<Image>>,
    /// The queue that it would join.
    pub queue: Option<Queue>,
}

/// How the `before_run` hooks want the system prompt.
#[derive(Clone, Default, PartialEq)]
pub struct PromptChange {
    pub replacement: Option<String>,
    pub additions: Vec<String>,
}

/// What the `before_run` hooks add to a run.
#[derive(Default)]
pub struct RunAdditions {
    pub before_prompt: Vec<Message>,
    pub after_prompt: Vec<Message>,
    pub system_prompt: PromptChange,
}

/// What the `summary` hooks make of a compaction.
pub enum SummaryAnswer {
    /// The model is to write it.
    None,
    Cancelled,
    /// rang completes it as it would the model's.
    Text(String),
    /// It is stored as it is.
    Whole {
        summary: Box<GivenSummary>,
        first_kept_entry_id: String,
    },
}

impl Hooks {
    /// The message to go on with, or `None` if a hook has handled it. An extension's own messages skip its own hook.
    pub async fn on_input(
        &self,
        mut input: Input,
        sender: &Rc<Peer>,
        cancel: &CancellationToken,
    ) -> Result<Option<Input>, Blocked> {
        let from_extension = sender.kind != PeerKind::Client;
        for handler in self.handlers(Hook::Input, cancel).await? {
            if from_extension && Rc::ptr_eq(sender, &handler.peer) {
                continue;
            }
            let call = HookCall::Input {
                text: input.text.clone(),
                images: input.images.clone(),
                from_extension,
                streaming_behavior: input.queue,
            };
            let Some(answer) = self.ask(&handler, call, cancel).await? else {
                continue;
            };
            if answer.handled == Some(true) {
                return Ok(None);
            }
            input.text = answer.text.unwrap_or(input.text);
            input.images = answer.images.or(input.images);
        }
        Ok(Some(input))
    }

    pub async fn before_run(&self, prompt: &Message, cancel: &CancellationToken) -> Result<RunAdditions, Blocked> {
        let mut additions = RunAdditions::default();
        for handler in self.handlers(Hook::BeforeRun, cancel).await? {
            let call = HookCall::BeforeRun {
                text: prompt.text(),
                prompt: Arc::new(prompt.clone()),
            };
            let Some(answer) = self.ask(&handler, call, cancel).await? else {
                continue;
            };
            if let Err(problem) = additions.take_in(answer) {
                self.reject(&handler, problem)?;
            }
        }
        Ok(additions)
    }

    /// Lets the hooks edit the context before a request. Their edits become entries of the session.
    pub async fn on_context(&self, log: &Recorder, cancel: &CancellationToken) -> Result<(), Blocked> {
        for handler in self.handlers(Hook::Context, cancel).await? {
            let items = context_items(&log.session(), usize::MAX);
            let Some(answer) = self.ask(&handler, HookCall::Context { items }, cancel).await? else {
                continue;
            };
            if let Err(problem) = edit_context(log, answer.edits.unwrap_or_default()) {
                self.reject(&handler, problem)?;
            }
        }
        Ok(())
    }

    /// Changed arguments are logged, since the reply still holds the model's own. The error is the call's result.
    pub async fn on_tool_call(
        &self,
        call: &mut ToolCall,
        log: &Recorder,
        cancel: &CancellationToken,
    ) -> Result<(), ToolOutput> {
        let handlers = self.handlers(Hook::ToolCall, cancel).await.map_err(ToolOutput::error)?;
        self.check_calls_allowed().map_err(ToolOutput::error)?;
        for handler in handlers {
            if !handler.wants_tool(&call.name) {
                continue;
            }
            let shown = HookCall::ToolCall {
                tool_call_id: call.id.clone(),
                tool_name: call.name.clone(),
                args: call.arguments.clone(),
            };
            let Some(answer) = self.ask(&handler, shown, cancel).await.map_err(ToolOutput::error)? else {
                continue;
            };
            if let Some(refusal) = answer.content {
                return Err(ToolOutput {
                    terminate: answer.terminate == Some(true),
                    ..ToolOutput::error(text_of(&refusal.0))
                });
            }
            if let Some(arguments) = answer.args
                && arguments != call.arguments
            {
                call.arguments = arguments;
                let entry = log.session_mut().append_custom("rang.changed_call", &*call);
                log.announce_entry(entry);
            }
        }
        Ok(())
    }

    /// The details and data of a changed result are dropped, since they may hold what the hook took out.
    /// The hook can give them anew.
    pub async fn on_tool_result(
        &self,
        call: &ToolCall,
        mut output: ToolOutput,
        images: ImageSettings,
        cancel: &CancellationToken,
    ) -> Result<ToolOutput, Blocked> {
        for handler in self.handlers(Hook::ToolResult, cancel).await? {
            if !handler.wants_tool(&call.name) {
                continue;
            }
            let shown = HookCall::ToolResult {
                tool_call_id: call.id.clone(),
                tool_name: call.name.clone(),
                args: call.arguments.clone(),
                content: output.content.clone(),
                is_error: output.is_error,
                details: output.details.clone().map(Box::new),
                structured_content: output.structured_content.clone().map(Box::new),
                usage: output.usage.clone(),
            };
            let Some(answer) = self.ask(&handler, shown, cancel).await? else {
                continue;
            };
            if let Some(content) = answer.content.filter(|content| content.0 != output.content) {
                match image::check_peer_content(content.0, images).await {
                    Ok(content) => output.content = content,
                    Err(problem) => {
                        self.reject(&handler, problem)?;
                        continue;
                    }
                }
                output.details = None;
                output.structured_content = None;
            }
            output.is_error = answer.is_error.unwrap_or(output.is_error);
            output.details = answer.details.or(output.details);
            output.structured_content = answer.structured_content.or(output.structured_content);
            output.usage = answer.usage.or(output.usage);
        }
        Ok(output)
    }

    /// A summary of the first `count` items of the context, if a hook supplies one.
    pub async fn summary(
        &self,
        log: &Recorder,
        reason: CompactionReason,
        count: usize,
        instructions: Option<&str>,
        cancel: &CancellationToken,
    ) -> Result<SummaryAnswer, Blocked> {
        for handler in self.handlers(Hook::Summary, cancel).await? {
            let call = HookCall::Summary {
                reason,
                items: context_items(&log.session(), count),
                custom_instructions: instructions.map(String::from),
                first_kept_entry_id: entry_id_at(&log.session(), count),
            };
            let Some(mut answer) = self.ask(&handler, call, cancel).await? else {
                continue;
            };
            if answer.cancel == Some(true) {
                return Ok(SummaryAnswer::Cancelled);
            }
            let Some(summary) = GivenSummary::take_from(&mut answer) else {
                continue;
            };
            let Some(first_kept_entry_id) = answer.first_kept_entry_id else {
                return Ok(SummaryAnswer::Text(summary.text));
            };
            return Ok(SummaryAnswer::Whole {
                summary: Box::new(summary),
                first_kept_entry_id,
            });
        }
        Ok(SummaryAnswer::None)
    }
}

impl RunAdditions {
    fn take_in(&mut self, answer: HookResponse) -> Result<(), String> {
        let messages = answer.messages.unwrap_or_default();
        for message in &messages {
            let Message::Custom(custom) = message else {
                return Err("messages takes only custom messages".into());
            };
            check_custom_type(&custom.custom_type).map_err(|failure| failure.message)?;
        }
        self.after_prompt.extend(messages);
        if let Some(text) = answer.message {
            self.before_prompt.push(Message::custom("before_run", text, true));
        }
        if answer.system_prompt.is_some() {
            self.system_prompt.replacement = answer.system_prompt;
        }
        self.system_prompt.additions.extend(answer.append_system_prompt);
        Ok(())
    }
}

fn entry_id_at(session: &Session, place: usize) -> Option<String> {
    let entry = session.context().items().get(place)?.entry?;
    Some(session.id(entry).to_owned())
}

/// The items that the model is sent, among the first `count` of the context.
fn context_items(session: &Session, count: usize) -> Vec<ContextItem> {
    let mut items = Vec::new();
    for item in session.context().items().iter().take(count) {
        if let Some(entry) = item.entry
            && item.is_sent()
        {
            items.push(ContextItem {
                entry_id: session.id(entry).to_owned(),
                message: item.message.clone(),
            });
        }
    }
    items
}

fn edit_context(log: &Recorder, changes: Vec<ContextChange>) -> Result<(), String> {
    let items = context_items(&log.session(), usize::MAX);
    for change in changes {
        let id = change.entry_id;
        let Some(item) = items.iter().find(|item| item.entry_id == id) else {
            return Err(format!("entry {id} is not in the context"));
        };
        let mut content = change.content.map(|content| content.0);
        // Providers refuse a call without a result.
        if content.is_none() && item.message.as_tool_result().is_some() {
            content = Some(vec![Block::text("[left out]")]);
        }
        if let Some(content) = &content {
            if item.message.content().is_empty() {
                return Err(format!("entry {id} can be left out, and has no content to replace"));
            }
            // A hook without a memory sends the same edit before every request.
            if *content == item.message.content() {
                continue;
            }
        }
        let entry = log.session_mut().append(&ContextEdit {
            target_id: id,
            replacement: content.map(|content| Replacement { content }),
        });
        log.announce_entry(entry);
    }
    Ok(())
}
