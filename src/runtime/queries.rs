//! The commands that change nothing. Those whose work grows with the session read a snapshot on another thread.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::prompt::OwnCommand;
use super::waits::{JobKind, done};
use super::{Conversation, Responder, Runtime};
use crate::extensions::registry::PeerCommand;
use crate::os::off_thread_if_large;
use crate::protocol::command::{
    GetCommands, GetEntries, GetForkMessages, GetHistory, GetMessages, GetSessionStats, GetTree, Params,
};
use crate::protocol::reply::{
    self, CommandSource, ContextPart, ContextUsage, ForkMessage, HistoryItem, Scope, SlashCommand, SourceInfo,
};
use crate::protocol::{ErrorCode, Failure, Message, RawEntry, TaskStatus, handoff_task, json};
use crate::session::Session;
use crate::session::entry::{BranchSummary, Kind};

/// A page of `get_history` ends with the message that takes it past this size.
const HISTORY_PAGE_BYTES: usize = 256 << 10;

impl Runtime {
    /// Answers with what `read` makes of the session as it is now.
    pub(super) fn query<P: Params + Send + 'static>(
        &mut self,
        params: P,
        reply: Responder,
        read: fn(&Session, P) -> Result<P::Reply, Failure>,
    ) {
        let session = self.agent().session().snapshot();
        let bytes = session.size() as usize;
        let serialize = move || read(&session, params).map(|data| json::to_raw(&data));
        self.waits.start_job(JobKind::Snapshot, async move {
            reply.reply_raw(off_thread_if_large(bytes, serialize).await);
            done()
        });
    }

    pub(super) fn send_stats(&mut self, reply: Responder) {
        let agent = self.agent();
        let tokens = agent.context_tokens();
        let context_usage = agent.selector.current().model.map(|model| ContextUsage {
            tokens,
            context_window: model.context_window,
            percent: 100.0 * tokens as f64 / model.context_window as f64,
        });
        let mut session = agent.session().snapshot();
        self.waits.start_job(JobKind::Snapshot, async move {
            let bytes = session.size() as usize;
            let count = move || (session.totals(), session);
            let (totals, session) = off_thread_if_large(bytes, count).await;
            agent.session_mut().keep_totals_of(&session);
            reply.reply::<GetSessionStats>(Ok(reply::Stats {
                session_file: session.path().map(|path| path.to_string_lossy().into()),
                session_id: session.header().id.clone(),
                totals,
                context_usage,
            }));
            done()
        });
    }

    pub(super) fn send_context(&mut self, reply: Responder) {
        let conversation = self.conversation();
        conversation.mcp.offer_tools();
        self.waits.start_job(JobKind::Snapshot, async move {
            reply.reply_raw(conversation.context().await);
            done()
        });
    }

    pub(super) fn send_slash_commands(&mut self, reply: Responder) {
        let mut commands = Vec::new();
        commands.extend(OwnCommand::ALL.map(describe_own));
        commands.extend(self.extensions.commands.typed().into_iter().map(describe_registered));
        let conversation = self.conversation();
        self.waits.answer_later::<GetCommands>(reply, async move {
            commands.extend(conversation.commands_of_files().await);
            Ok(reply::SlashCommands { commands })
        });
    }
}

pub(super) fn messages(session: &Session, _: GetMessages) -> Result<reply::Messages, Failure> {
    let items = session.context().items();
    let messages = items.iter().map(|item| session.unfolded(item)).collect();
    Ok(reply::Messages { messages })
}

pub(super) fn entries(session: &Session, params: GetEntries) -> Result<reply::Entries, Failure> {
    let skipped = match &params.since {
        Some(id) => session.find(id)?.position() + 1,
        None => 0,
    };
    let mut entries = Vec::new();
    for entry in session.entries().skip(skipped) {
        entries.extend(session.raw(entry).map(RawEntry));
    }
    let leaf_id = session.leaf_id();
    Ok(reply::Entries { entries, leaf_id })
}

pub(super) fn history(session: &Session, params: GetHistory) -> Result<reply::History, Failure> {
    let mut base = None;
    if let Some(id) = &params.cursor {
        let first = session.find(id)?;
        if !session.is_on_branch(Some(first)) {
            return Err(ErrorCode::NotFound.because(format!("Entry {id} is not on the active branch")));
        }
        base = session.parent(first);
    }
    let mut items = Vec::new();
    let mut bytes = 0;
    for entry in session.between(base, session.leaf()) {
        let entry_id = session.id(entry).to_owned();
        if bytes > HISTORY_PAGE_BYTES {
            let next_cursor = Some(entry_id);
            return Ok(reply::History { items, next_cursor });
        }
        let Some(message) = session.message(entry) else {
            continue;
        };
        let mut task = None;
        let mut task_status = None;
        if session.kind(entry) == Kind::BranchSummary
            && let Some(details) = session.read::<BranchSummary>(entry).and_then(|summary| summary.details)
        {
            task = handoff_task(&details).map(String::from);
            task_status = TaskStatus::deserialize(&details["status"]).ok();
        }
        bytes += json::estimate_size(&message);
        items.push(HistoryItem {
            entry_id,
            message,
            task,
            task_status,
        });
    }
    Ok(reply::History {
        items,
        next_cursor: None,
    })
}

pub(super) fn tree(session: &Session, _: GetTree) -> Result<reply::Tree, Failure> {
    Ok(reply::Tree {
        tree: session.tree(),
        leaf_id: session.leaf_id(),
    })
}

pub(super) fn fork_messages(session: &Session, _: GetForkMessages) -> Result<reply::ForkMessages, Failure> {
    let mut messages = Vec::new();
    for entry in session.entries() {
        if session.kind(entry) == Kind::User
            && let Some(message) = session.message(entry)
        {
            messages.push(ForkMessage {
                entry_id: session.id(entry).to_owned(),
                text: message.text(),
            });
        }
    }
    Ok(reply::ForkMessages { messages })
}

impl Conversation {
    pub(super) fn last_text(&self) -> reply::LastText {
        let session = self.agent.session();
        for item in session.context().items().iter().rev() {
            if item.message.as_assistant().is_none() {
                continue;
            }
            let text = item.message.text().trim().to_owned();
            if !text.is_empty() {
                return reply::LastText { text: Some(text) };
            }
        }
        reply::LastText { text: None }
    }

    pub(super) fn setup(&self) -> reply::Setup {
        let agent = &self.agent;
        let project = agent.project();
        let options = &agent.host.options;
        let cycle = agent.selector.cycle(&project);
        let mut scoped_models = Vec::new();
        if cycle.is_scoped {
            for choice in cycle.choices {
                scoped_models.push(reply::ScopedModel {
                    model: choice.model,
                    thinking_level: choice.thinking,
                });
            }
        }
        reply::Setup {
            header: agent.session().header().clone(),
            mode: match (options.unattended, options.prints_events) {
                (false, _) => reply::Mode::Rpc,
                (true, true) => reply::Mode::Json,
                (true, false) => reply::Mode::Print,
            },
            trusted: project.config.trusted,
            scoped_models,
        }
    }

    /// The slash commands of templates and skills.
    async fn commands_of_files(&self) -> Vec<SlashCommand> {
        let project = self.agent.project();
        let (templates, findings) = project.read_templates().await;
        self.agent.host.warn_of(&findings);
        let mut commands = Vec::new();
        for template in templates {
            commands.push(SlashCommand {
                name: template.name,
                description: template.description,
                argument_hint: template.argument_hint,
                source: CommandSource::Prompt,
                source_info: template.source,
            });
        }
        if project.config.settings.enable_skill_commands == Some(false) {
            return commands;
        }
        for skill in &project.resources.skills {
            commands.push(SlashCommand {
                name: format!("skill:{}", skill.name),
                description: skill.description.clone(),
                argument_hint: None,
                source: CommandSource::Skill,
                source_info: skill.source.clone(),
            });
        }
        commands
    }

    /// The reply to `get_context`, serialized.
    async fn context(&self) -> Result<Box<RawValue>, Failure> {
        let mut parts = self.agent.prefix().parts.clone();
        let session = self.agent.session().snapshot();
        let body = self.agent.request_body(&self.agent.prepare()?).await;
        let bytes = body.len();
        let serialize = move || {
            parts.extend(message_parts(&session));
            let request = RawValue::from_string(String::from_utf8_lossy(&body).into());
            json::to_raw(&reply::Context {
                tokens: parts.iter().map(|part| part.tokens).sum(),
                parts,
                request: request.expect("the encoder writes JSON"),
            })
        };
        Ok(off_thread_if_large(bytes, serialize).await)
    }
}

/// The size and the source of each message that the model is sent.
fn message_parts(session: &Session) -> Vec<ContextPart> {
    let mut parts = Vec::new();
    for item in session.context().items().iter().filter(|item| item.is_sent()) {
        // A result that stands in for a missing one has no entry.
        let id = item.entry.map_or("missing", |entry| session.id(entry));
        parts.push(ContextPart {
            source: format!("{}:{id}", role_of(&item.message)),
            tokens: item.tokens,
            folded_tokens: item.folded_tokens,
        });
    }
    parts
}

fn role_of(message: &Message) -> &'static str {
    match message {
        Message::User(_) => "user",
        Message::Assistant(_) => "assistant",
        Message::ToolResult(_) => "toolResult",
        Message::BashExecution(_) => "bashExecution",
        Message::Custom(_) | Message::Other(_) => "custom",
        Message::BranchSummary(_) => "branchSummary",
        Message::CompactionSummary(_) => "compactionSummary",
    }
}

fn describe_own(command: OwnCommand) -> SlashCommand {
    extension_command(command.name(), command.description(), "builtin:boomerang", "builtin")
}

fn describe_registered(command: PeerCommand) -> SlashCommand {
    let mut described = extension_command(&command.name, &command.description, &command.owner.name, "auto");
    described.source_info = command.source_info.unwrap_or(described.source_info);
    described
}

/// Describes a command that comes from no file. The constant fields are what pi gives its extensions' commands.
fn extension_command(name: &str, description: &str, path: &str, source: &str) -> SlashCommand {
    SlashCommand {
        name: name.into(),
        description: description.into(),
        argument_hint: None,
        source: CommandSource::Extension,
        source_info: SourceInfo {
            path: path.into(),
            source: source.into(),
            scope: Scope::Temporary,
            origin: "top-level".into(),
        },
    }
}
