//! The six points at which hooks run: what each is shown, and what its answer does.

use std::rc::Rc;

use tokio_util::sync::CancellationToken;

use super::{Blocked, Hooks};
use crate::config::ImageSettings;
use crate::host::{Peer, PeerKind};
use crate::protocol::{
    Block, CompactionReason, ContextChange, ContextItem, Hook, HookCall, Message, ToolCall, ToolOutput,
};
use crate::session::entry::{ContextEdit, Replacement};
use crate::session::{Recorder, Session};
use crate::tools::image;

impl Hooks {
    /// The text to go on with, or `None` if a hook has handled it. An extension's own messages skip its own hook.
    pub async fn on_input(
        &self,
        mut text: String,
        sender: &Rc<Peer>,
        cancel: &CancellationToken,
    ) -> Result<Option<String>, Blocked> {
        for handler in self.handlers(Hook::Input, cancel).await? {
            if sender.kind != PeerKind::Client && Rc::ptr_eq(sender, &handler.peer) {
                continue;
            }
            let call = HookCall::Input { text: text.clone() };
            let Some(answer) = self.ask(&handler, call, cancel).await? else {
                continue;
            };
            if answer.handled == Some(true) {
                return Ok(None);
            }
            text = answer.text.unwrap_or(text);
        }
        Ok(Some(text))
    }

    /// The messages to put before a prompt.
    pub async fn before_run(&self, prompt: &Message, cancel: &CancellationToken) -> Result<Vec<Message>, Blocked> {
        let mut messages = Vec::new();
        for handler in self.handlers(Hook::BeforeRun, cancel).await? {
            let call = HookCall::BeforeRun { text: prompt.text() };
            if let Some(answer) = self.ask(&handler, call, cancel).await?
                && let Some(text) = answer.message
            {
                messages.push(Message::custom("before_run", text, true));
            }
        }
        Ok(messages)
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

    /// Changed arguments are logged, since the reply still holds the model's own.
    pub async fn on_tool_call(
        &self,
        call: &mut ToolCall,
        log: &Recorder,
        cancel: &CancellationToken,
    ) -> Result<(), Blocked> {
        let handlers = self.handlers(Hook::ToolCall, cancel).await?;
        if let Some(reason) = self.tool_call_block.borrow().clone() {
            return Err(reason);
        }
        for handler in handlers {
            if !handler.wants_tool(&call.name) {
                continue;
            }
            let shown = HookCall::ToolCall {
                tool_call_id: call.id.clone(),
                tool_name: call.name.clone(),
                args: call.arguments.clone(),
            };
            if let Some(answer) = self.ask(&handler, shown, cancel).await?
                && let Some(arguments) = answer.args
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
            };
            let Some(answer) = self.ask(&handler, shown, cancel).await? else {
                continue;
            };
            let is_error = answer.is_error.unwrap_or(output.is_error);
            let Some(content) = answer.content.filter(|content| content.0 != output.content) else {
                output.is_error = is_error;
                continue;
            };
            match image::check_peer_content(content.0, images).await {
                Ok(content) => {
                    output = ToolOutput {
                        content,
                        is_error,
                        ..ToolOutput::default()
                    };
                }
                Err(problem) => self.reject(&handler, problem)?,
            }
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
    ) -> Result<Option<String>, Blocked> {
        for handler in self.handlers(Hook::Summary, cancel).await? {
            let call = HookCall::Summary {
                reason,
                items: context_items(&log.session(), count),
                custom_instructions: instructions.map(String::from),
            };
            if let Some(answer) = self.ask(&handler, call, cancel).await?
                && let Some(summary) = answer.summary
                && !summary.trim().is_empty()
            {
                return Ok(Some(summary));
            }
        }
        Ok(None)
    }
}

/// The items that the model is sent, among the first `count` of the context.
fn context_items(session: &Session, count: usize) -> Vec<ContextItem> {
    let mut items = Vec::new();
    for item in session.context().items().iter().take(count) {
        if let Some(entry) = item.entry
            && item.message.is_sent()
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
