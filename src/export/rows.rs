//! Messages as the page shows them, with each result beside its call.

use std::collections::HashMap;

use super::markdown;
use crate::protocol::{Block, Image, Message, StopReason, ToolCall, ToolResultMessage, text};
use crate::resources::skill_named_in;
use crate::session::{EntryRef, Item, Session};

pub(super) struct Row {
    pub id: String,
    /// A class of the style sheet.
    pub kind: &'static str,
    pub title: String,
    pub parts: Vec<Part>,
}

pub(super) enum Part {
    Plain(String),
    /// HTML that [`markdown`] has made safe.
    Rendered(String),
    Folded {
        summary: String,
        failed: bool,
        parts: Vec<Part>,
    },
    Code(String),
    /// Each line with its class.
    Diff(Vec<(&'static str, String)>),
    Image(String),
    Error(String),
}

pub(super) fn of(session: &Session, items: &[(EntryRef, Item)]) -> Vec<(EntryRef, Row)> {
    let (mut rows, mut results) = (Vec::new(), HashMap::new());
    // Backwards, so that a call finds the nearest result after it even if ids repeat.
    for (entry, Item { message, .. }) in items.iter().rev() {
        let blocks = || message.content().iter().filter_map(plain).collect();
        let (kind, title, parts) = match &**message {
            Message::ToolResult(result) => {
                results.insert(&result.tool_call_id, result);
                continue;
            }
            Message::User(_) => ("user", "User".into(), user_parts(message)),
            Message::Assistant(reply) => {
                let part = |block: &Block| match block {
                    Block::Text { text, .. } => Some(Part::Rendered(markdown::render(text))),
                    Block::Thinking { thinking, .. } if !thinking.is_empty() => {
                        Some(folded("Thinking", vec![Part::Plain(thinking.clone())]))
                    }
                    Block::ToolCall(call) => Some(tool_call(call, results.remove(&call.id))),
                    _ => None,
                };
                let was_cut = (reply.stop_reason == StopReason::Length).then(|| "Cut off at the output limit".into());
                let problem = reply.error_message.clone().or(was_cut).map(Part::Error);
                (
                    "assistant",
                    reply.model.clone(),
                    reply.content.iter().filter_map(part).chain(problem).collect(),
                )
            }
            Message::BashExecution(ran) => {
                let output = Part::Code(format!("$ {}\n{}", ran.command, ran.result.output));
                let failure = ran.result.exit_code.filter(|code| *code != 0);
                let failure = failure.map(|code| Part::Error(format!("Exit code {code}")));
                (
                    "user",
                    "User's command".into(),
                    [output].into_iter().chain(failure).collect(),
                )
            }
            Message::Custom(custom) if custom.display => ("note", custom.custom_type.clone(), blocks()),
            Message::Custom(custom) => ("note", String::new(), vec![folded(&custom.custom_type, blocks())]),
            Message::BranchSummary(left) => {
                let title = if left.summary.contains("[BOOMERANG ") {
                    "Handoff"
                } else {
                    "Branch summary"
                };
                ("handoff", title.into(), vec![Part::Plain(left.summary.clone())])
            }
            Message::CompactionSummary(compaction) => {
                let title = format!("Compaction at {} tokens", compaction.tokens_before);
                (
                    "compaction",
                    title,
                    vec![folded("Summary", vec![Part::Plain(compaction.summary.clone())])],
                )
            }
            Message::Other(_) => continue,
        };
        rows.push((
            *entry,
            Row {
                id: session.id(*entry).to_owned(),
                kind,
                title,
                parts,
            },
        ));
    }
    rows.reverse();
    rows
}

/// A skill that a message begins with is folded away, so that the user's own words stand out.
fn user_parts(message: &Message) -> Vec<Part> {
    let mut parts = Vec::new();
    for block in message.content() {
        match block.as_text().and_then(SkillUse::parse) {
            Some(skill) => {
                parts.push(folded(
                    &format!("Skill {}", skill.name),
                    vec![Part::Plain(skill.body.into())],
                ));
                parts.push(Part::Plain(skill.request.into()));
            }
            None => parts.extend(plain(block)),
        }
    }
    parts
}

/// What `/skill:name request` expands to.
pub(super) struct SkillUse<'a> {
    name: &'a str,
    body: &'a str,
    pub request: &'a str,
}

impl<'a> SkillUse<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (name, _) = skill_named_in(text)?;
        let (_, after_tag) = text.split_once("\">")?;
        let (body, request) = after_tag.split_once("</skill>")?;
        Some(Self {
            name,
            body: body.trim(),
            request: request.trim(),
        })
    }
}

fn folded(summary: &str, parts: Vec<Part>) -> Part {
    Part::Folded {
        summary: summary.to_owned(),
        failed: false,
        parts,
    }
}

fn plain(block: &Block) -> Option<Part> {
    match block {
        Block::Text { text, .. } => Some(Part::Plain(text.clone())),
        Block::Image(Image { data, mime_type }) => {
            let is_bitmap = matches!(
                mime_type.as_str(),
                "image/png" | "image/jpeg" | "image/gif" | "image/webp"
            );
            is_bitmap.then(|| Part::Image(format!("data:{mime_type};base64,{data}")))
        }
        _ => None,
    }
}

/// Each line with its class.
pub(super) fn diff_lines(diff: &str) -> Vec<(&'static str, String)> {
    let class = |line: &str| match line.as_bytes().first() {
        Some(b'+') => "added",
        Some(b'-') => "removed",
        _ => "same",
    };
    diff.lines().map(|line| (class(line), line.to_owned())).collect()
}

fn tool_call(call: &ToolCall, result: Option<&ToolResultMessage>) -> Part {
    let subject = ["command", "pattern", "path", "task", "query", "op"]
        .iter()
        .find_map(|name| call.argument(name))
        .unwrap_or_default();
    let diff = result.and_then(|result| result.details.as_ref()?["diff"].as_str());
    let request = match (diff, call.name.as_str(), call.argument("content")) {
        (Some(diff), ..) => Some(Part::Diff(diff_lines(diff))),
        (_, "write", Some(content)) => Some(Part::Diff(
            content.lines().map(|line| ("added", format!("+ {line}"))).collect(),
        )),
        _ if call.arguments.len() == 1 && subject.len() <= 100 && !subject.is_empty() && !subject.contains('\n') => {
            None
        }
        (_, "bash", _) => Some(Part::Code(format!("$ {subject}"))),
        _ => serde_json::to_string_pretty(&call.arguments).ok().map(Part::Code),
    };
    let output = result.into_iter().flat_map(|result| &result.content).filter_map(plain);
    let output = output.map(|part| {
        if let Part::Plain(text) = part {
            Part::Code(text)
        } else {
            part
        }
    });
    Part::Folded {
        summary: format!(
            "{} {}",
            call.name,
            text::squeeze(subject).chars().take(100).collect::<String>()
        ),
        failed: result.is_none_or(|result| result.is_error),
        parts: request.into_iter().chain(output).collect(),
    }
}

impl Part {
    /// What changed is what a reader looks for, so diffs are shown without a click.
    pub fn starts_open(&self) -> bool {
        matches!(self, Self::Folded { parts, .. } if matches!(parts.first(), Some(Self::Diff(lines)) if lines.len() <= 60))
    }
}
