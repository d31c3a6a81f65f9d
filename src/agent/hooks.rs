//! Runs the hooks that peers have registered, in the order of registering. Each sees what the one before left.

use std::rc::Rc;

use tokio_util::sync::CancellationToken;

use super::Agent;
use crate::host::{AskError, Peer, PeerKind};
use crate::protocol::command::HookResponse;
use crate::protocol::{
    Block, Command, CompactionReason, ContextItem, Event, Hook, HookCall, Message, ToolCall, ToolOutput,
};
use crate::session::entry::{ContextEdit, Replacement};

const DEFAULT_TIMEOUT_MS: u64 = 30_000;

impl Agent {
    pub fn has_hook(&self, hook: Hook) -> bool {
        self.additions
            .hooks
            .borrow()
            .iter()
            .any(|(_, registered)| registered.hook == hook)
    }

    pub fn has_project_hook(&self, hook: Hook) -> bool {
        let hooks = self.additions.hooks.borrow();
        hooks
            .iter()
            .any(|(peer, registered)| registered.hook == hook && peer.kind == PeerKind::ProjectExtension)
    }

    /// `apply` says whether to go on to the next hook. The error is why the thing is blocked.
    async fn run_hooks<T>(
        &self,
        (hook, tool, sender): (Hook, Option<&str>, Option<&Rc<Peer>>),
        subject: &mut T,
        show: impl Fn(&T) -> HookCall,
        apply: impl Fn(&mut T, HookResponse) -> Result<bool, String>,
        cancel: &CancellationToken,
    ) -> Result<(), String> {
        let name: &str = hook.into();
        drop(self.additions.restarting.lock().await);
        let mut hooks: Vec<_> = self
            .additions
            .hooks
            .borrow()
            .iter()
            .filter(|(_, registered)| registered.hook == hook)
            .cloned()
            .collect();
        // The user's hooks have the last word on a call, and the first look at anything else.
        hooks.sort_by_key(|(peer, _)| (peer.kind == PeerKind::ProjectExtension) != (hook == Hook::ToolCall));
        for (peer, registered) in hooks {
            let is_for_others = tool
                .zip(registered.tools.as_ref())
                .is_some_and(|(tool, tools)| !tools.iter().any(|wanted| wanted == tool));
            if is_for_others || sender.is_some_and(|sender| Rc::ptr_eq(sender, &peer)) {
                continue;
            }
            let question = |id| Event::HookRequest {
                id,
                call: show(subject),
            };
            let failure = match self
                .ask_peer(
                    &peer,
                    name,
                    question,
                    registered.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS),
                    cancel,
                )
                .await
            {
                Ok(Command::HookResponse(HookResponse { block: Some(why), .. })) => {
                    return Err(format!("Blocked by {}: {why}", peer.name));
                }
                Ok(Command::HookResponse(answer)) => {
                    match answer.error.clone().map_or_else(|| apply(subject, answer), Err) {
                        Ok(true) => continue,
                        Ok(false) => break,
                        Err(error) => {
                            self.report_extension_error(&peer.name, name, error.clone());
                            error
                        }
                    }
                }
                Ok(other) => format!("it answered with {}", other.name()),
                Err(AskError::Aborted) => return Err("Aborted".into()),
                Err(error) => error.to_string(),
            };
            if registered
                .blocking
                .unwrap_or(!matches!(hook, Hook::BeforeRun | Hook::Summary))
            {
                return Err(format!(
                    "Blocked, because the {name} hook of {} failed: {failure}",
                    peer.name
                ));
            }
        }
        Ok(())
    }

    /// The text to go on with, or `None` if a hook has handled it. An extension's own messages skip its own hook.
    pub async fn hook_input(
        &self,
        text: String,
        sender: &Rc<Peer>,
        cancel: &CancellationToken,
    ) -> Result<Option<String>, String> {
        let mut subject = Some(text);
        let apply = |subject: &mut Option<String>, answer: HookResponse| {
            *subject = answer.text.or(subject.take()).filter(|_| answer.handled != Some(true));
            Ok(subject.is_some())
        };
        let sender = Some(sender).filter(|sender| !Rc::ptr_eq(sender, &self.host.client));
        let show = |text: &Option<String>| HookCall::Input {
            text: text.clone().unwrap_or_default(),
        };
        self.run_hooks((Hook::Input, None, sender), &mut subject, show, apply, cancel)
            .await
            .map(|()| subject)
    }

    /// Puts the hooks' messages before `input`, if that holds a prompt.
    pub(super) async fn hook_before_run(
        &self,
        input: &mut Vec<Message>,
        cancel: &CancellationToken,
    ) -> Result<(), String> {
        let Some(prompt) = input.iter().find(|message| matches!(message, Message::User(_))) else {
            return Ok(());
        };
        let mut added = Vec::new();
        let apply = |added: &mut Vec<Message>, answer: HookResponse| {
            added.extend(answer.message.map(|text| Message::custom("before_run", text, true)));
            Ok(true)
        };
        self.run_hooks(
            (Hook::BeforeRun, None, None),
            &mut added,
            |_| HookCall::BeforeRun { text: prompt.text() },
            apply,
            cancel,
        )
        .await?;
        input.splice(..0, added);
        Ok(())
    }

    fn context_items(&self, count: usize) -> Vec<ContextItem> {
        let session = self.session();
        let sent = session
            .context()
            .items()
            .iter()
            .take(count)
            .filter(|item| item.message.is_sent());
        sent.filter_map(|item| {
            Some(ContextItem {
                entry_id: session.id(item.entry?).to_owned(),
                message: item.message.clone(),
            })
        })
        .collect()
    }

    pub(super) async fn hook_context(&self, cancel: &CancellationToken) -> Result<(), String> {
        let apply = |(): &mut (), answer: HookResponse| {
            let items = self.context_items(usize::MAX);
            for change in answer.edits.into_iter().flatten() {
                let item = items
                    .iter()
                    .find(|item| item.entry_id == change.entry_id)
                    .ok_or(format!("entry {} is not in the context", change.entry_id))?;
                // Providers refuse a call without a result.
                let stand_in = || item.message.as_tool_result().map(|_| vec![Block::text("[left out]")]);
                let content = change.content.map(|content| content.0).or_else(stand_in);
                let replacement = content.map(|content| Replacement { content });
                if replacement.is_some() && item.message.content().is_empty() {
                    return Err(format!(
                        "entry {} can be left out, and has no content to replace",
                        change.entry_id
                    ));
                }
                // A hook without a memory sends the same edit before every request.
                if replacement
                    .as_ref()
                    .is_none_or(|new| new.content != item.message.content())
                {
                    let entry = self.session_mut().append(&ContextEdit {
                        target_id: change.entry_id,
                        replacement,
                    });
                    self.announce_entry(entry);
                }
            }
            Ok(true)
        };
        self.run_hooks(
            (Hook::Context, None, None),
            &mut (),
            |()| HookCall::Context {
                items: self.context_items(usize::MAX),
            },
            apply,
            cancel,
        )
        .await
    }

    /// Changed arguments are logged, since the reply still holds the model's own.
    pub(super) async fn hook_tool_call(&self, call: &mut ToolCall, cancel: &CancellationToken) -> Result<(), String> {
        let show = |call: &ToolCall| HookCall::ToolCall {
            tool_call_id: call.id.clone(),
            tool_name: call.name.clone(),
            args: call.arguments.clone(),
        };
        let apply = |call: &mut ToolCall, answer: HookResponse| {
            if let Some(args) = answer.args.filter(|args| *args != call.arguments) {
                call.arguments = args;
                let entry = self.session_mut().append_custom("rang.changed_call", &*call);
                self.announce_entry(entry);
            }
            Ok(true)
        };
        self.run_hooks(
            (Hook::ToolCall, Some(&call.name.clone()), None),
            call,
            show,
            apply,
            cancel,
        )
        .await
    }

    /// The details and data of a changed result go too, since they may hold what the hook took out.
    pub(super) async fn hook_tool_result(&self, call: &ToolCall, output: &mut ToolOutput, cancel: &CancellationToken) {
        let show = |output: &ToolOutput| HookCall::ToolResult {
            tool_call_id: call.id.clone(),
            tool_name: call.name.clone(),
            args: call.arguments.clone(),
            content: output.content.clone(),
            is_error: output.is_error,
        };
        let apply = |output: &mut ToolOutput, answer: HookResponse| {
            let is_error = answer.is_error.unwrap_or(output.is_error);
            match answer.content.filter(|content| content.0 != output.content) {
                Some(content) => {
                    *output = ToolOutput {
                        content: self.sendable(content.0)?,
                        is_error,
                        ..ToolOutput::default()
                    }
                }
                None => output.is_error = is_error,
            }
            Ok(true)
        };
        if let Err(why) = self
            .run_hooks((Hook::ToolResult, Some(&call.name), None), output, show, apply, cancel)
            .await
        {
            *output = ToolOutput::error(format!("The call ran, and its result is withheld. {why}"));
        }
    }

    /// A summary of the first `count` items, if a hook supplies one.
    pub async fn hook_summary(
        &self,
        reason: CompactionReason,
        count: usize,
        instructions: Option<&str>,
        cancel: &CancellationToken,
    ) -> Result<Option<String>, String> {
        let mut summary = None;
        let show = |_: &Option<String>| HookCall::Summary {
            reason,
            items: self.context_items(count),
            custom_instructions: instructions.map(String::from),
        };
        let apply = |summary: &mut Option<String>, answer: HookResponse| {
            *summary = answer.summary.filter(|text| !text.trim().is_empty());
            Ok(summary.is_none())
        };
        self.run_hooks((Hook::Summary, None, None), &mut summary, show, apply, cancel)
            .await
            .map(|()| summary)
    }

    /// A peer's content as a result may hold it: text, and images that decode.
    pub fn sendable(&self, content: Vec<Block>) -> Result<Vec<Block>, String> {
        let check = |block| match block {
            Block::Text { .. } => Ok(block),
            Block::Image(image) => crate::tools::image::from_client(&image, self.project().config.settings.images)
                .map(Block::Image)
                .map_err(|problem| format!("an image is {problem}")),
            _ => Err("content takes only text and image blocks".to_owned()),
        };
        content.into_iter().map(check).collect()
    }
}
