//! The commands that only look.

use serde_json::value::RawValue;

use super::Conversation;
use super::prompt::OWN_COMMANDS;
use crate::protocol::reply::{
    self, CommandSource, ContextPart, ContextUsage, ForkMessage, Scope, SlashCommand, SourceInfo,
};
use crate::protocol::{Failure, Message, RawEntry};
use crate::session::Item;
use crate::session::entry::Kind;

impl Conversation {
    pub(super) fn messages(&self) -> reply::Messages {
        reply::Messages {
            messages: self
                .agent
                .session()
                .context()
                .items()
                .iter()
                .map(|item| item.message.clone())
                .collect(),
        }
    }

    pub(super) fn entries(&self, since: Option<&str>) -> Result<reply::Entries, Failure> {
        let session = self.agent.session();
        let skipped = since
            .map(|id| session.find(id))
            .transpose()?
            .map_or(0, |entry| entry.position() + 1);
        let entries = session
            .entries()
            .skip(skipped)
            .filter_map(|entry| session.raw(entry))
            .map(RawEntry)
            .collect();
        Ok(reply::Entries {
            entries,
            leaf_id: session.leaf_id(),
        })
    }

    pub(super) fn tree(&self) -> reply::Tree {
        let session = self.agent.session();
        reply::Tree {
            tree: session.tree(),
            leaf_id: session.leaf_id(),
        }
    }

    pub(super) fn last_text(&self) -> reply::LastText {
        let session = self.agent.session();
        let replies = session
            .context()
            .items()
            .iter()
            .rev()
            .filter(|item| item.message.as_assistant().is_some());
        reply::LastText {
            text: replies
                .map(|item| item.message.text().trim().to_owned())
                .find(|text| !text.is_empty()),
        }
    }

    pub(super) fn stats(&self) -> reply::Stats {
        let (tokens, totals) = (self.agent.context_tokens(), self.agent.session_mut().totals());
        let usage = |context_window: u64| ContextUsage {
            tokens,
            context_window,
            percent: 100.0 * tokens as f64 / context_window as f64,
        };
        let session = self.agent.session();
        reply::Stats {
            session_file: session.path().map(|path| path.to_string_lossy().into()),
            session_id: session.header().id.clone(),
            totals,
            context_usage: self.agent.selection().model.map(|model| usage(model.context_window)),
        }
    }

    pub(super) fn fork_messages(&self) -> reply::ForkMessages {
        let session = self.agent.session();
        let point = |entry| {
            Some(ForkMessage {
                entry_id: session.id(entry).to_owned(),
                text: session.message(entry)?.text(),
            })
        };
        reply::ForkMessages {
            messages: session
                .entries()
                .filter(|entry| session.kind(*entry) == Kind::User)
                .filter_map(point)
                .collect(),
        }
    }

    pub(super) fn slash_commands(&self) -> reply::SlashCommands {
        let command = |name: String, description: &str, source, source_info| SlashCommand {
            name,
            description: description.into(),
            argument_hint: None,
            source,
            source_info,
        };
        let built_in = SourceInfo {
            path: "builtin:boomerang".into(),
            source: "builtin".into(),
            scope: Scope::Temporary,
            origin: "top-level".into(),
        };
        let mut commands: Vec<_> = OWN_COMMANDS
            .iter()
            .map(|(name, about)| command((*name).into(), about, CommandSource::Extension, built_in.clone()))
            .collect();
        commands.extend(self.agent.additions.commands.borrow().iter().map(|(peer, registered)| {
            let source = SourceInfo {
                path: peer.name.clone(),
                source: "auto".into(),
                ..built_in.clone()
            };
            command(
                registered.name.clone(),
                registered.description.as_deref().unwrap_or_default(),
                CommandSource::Extension,
                source,
            )
        }));
        self.agent.with_resources(|resources, findings| {
            commands.extend(resources.templates(findings).into_iter().map(|template| SlashCommand {
                argument_hint: template.argument_hint,
                ..command(
                    template.name,
                    &template.description,
                    CommandSource::Prompt,
                    template.source,
                )
            }));
            let skills = resources
                .skills
                .iter()
                .filter(|_| self.agent.project().config.settings.enable_skill_commands != Some(false));
            commands.extend(skills.map(|skill| {
                command(
                    format!("skill:{}", skill.name),
                    &skill.description,
                    CommandSource::Skill,
                    skill.source.clone(),
                )
            }));
        });
        reply::SlashCommands { commands }
    }

    pub(super) fn context(&self) -> Result<reply::Context, Failure> {
        let body = self.agent.request_body(&self.agent.prepare()?);
        let mut parts = self.agent.prefix().parts.clone();
        let session = self.agent.session();
        let part = |item: &Item| {
            let role = match &*item.message {
                Message::User(_) => "user",
                Message::Assistant(_) => "assistant",
                Message::ToolResult(_) => "toolResult",
                Message::BashExecution(_) => "bashExecution",
                Message::Custom(_) | Message::Other(_) => "custom",
                Message::BranchSummary(_) => "branchSummary",
                Message::CompactionSummary(_) => "compactionSummary",
            };
            ContextPart {
                source: format!("{role}:{}", item.entry.map_or("missing", |entry| session.id(entry))),
                tokens: item.tokens,
            }
        };
        parts.extend(
            session
                .context()
                .items()
                .iter()
                .filter(|item| item.message.is_sent())
                .map(part),
        );
        let request = RawValue::from_string(String::from_utf8_lossy(&body).into()).expect("the encoder writes JSON");
        Ok(reply::Context {
            tokens: parts.iter().map(|part| part.tokens).sum(),
            parts,
            request,
        })
    }
}
