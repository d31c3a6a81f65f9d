//! The messages that a branch comes to, once compactions and edits are applied and every call has its result.

use std::collections::HashMap;
use std::sync::Arc;

use super::entry::{self, FRESH, Kind, Stamped};
use super::{EntryRef, Session};
use crate::protocol::{
    Block, BranchSummaryMessage, CompactionSummaryMessage, CustomMessage, Message, ToolCall, ToolOutput,
    ToolResultMessage, text_of,
};

pub(super) const INTERRUPTED: &str = "This call was interrupted and has no result. It may have taken effect in part.";

#[derive(Clone)]
pub struct Item {
    /// `None` for a result that stands in for a missing one.
    pub entry: Option<EntryRef>,
    pub message: Arc<Message>,
    /// An estimate.
    pub tokens: u64,
    /// Whether `message` differs from what the entry holds.
    pub altered: bool,
}

#[derive(Default)]
pub struct Context {
    items: Vec<Item>,
    /// The first so many items were written when the history before them read differently.
    rewritten: usize,
    /// The place of the latest reply, while only its results have followed it.
    asking: Option<usize>,
}

impl Context {
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// How many items lead that predate a compaction or an edit. Their usage figures and thinking are void.
    pub fn rewritten(&self) -> usize {
        self.rewritten
    }

    /// The provider's last count plus an estimate of what followed, or else an estimate on top of `prefix_tokens`.
    pub fn tokens(&self, prefix_tokens: u64) -> u64 {
        let mut later = 0;
        for (place, item) in self.items.iter().enumerate().rev() {
            let reply = item
                .message
                .as_assistant()
                .filter(|_| place >= self.rewritten && item.message.is_sent());
            if let Some(usage) = reply.map(|reply| reply.usage).filter(|usage| usage.prompt() > 0) {
                return usage.prompt() + usage.output + later;
            }
            later += item.tokens;
        }
        prefix_tokens + later
    }

    /// The calls of the latest reply that have no result yet.
    pub fn open_calls(&self) -> Vec<ToolCall> {
        let Some(asking) = self.asking else { return Vec::new() };
        let calls = self.items[asking]
            .message
            .as_assistant()
            .into_iter()
            .flat_map(|reply| reply.calls());
        calls
            .filter(|call| !self.items[asking + 1..].iter().any(|item| answers(item, call)))
            .cloned()
            .collect()
    }

    pub(super) fn push(&mut self, entry: Option<EntryRef>, message: Arc<Message>) {
        self.push_item(Item {
            entry,
            tokens: message.tokens(),
            message,
            altered: false,
        });
    }

    /// Results are stored as they arrive and shown in the order of their calls. One that answers no call is dropped.
    fn push_item(&mut self, item: Item) {
        if item.message.as_tool_result().is_some() {
            let Some(asking) = self.asking else { return };
            let (reply, mut place) = (self.items[asking].message.clone(), asking + 1);
            for call in reply.as_assistant().into_iter().flat_map(|reply| reply.calls()) {
                if self.items.get(place).is_some_and(|known| answers(known, call)) {
                    place += 1;
                } else if answers(&item, call) {
                    return self.items.insert(place, item);
                }
            }
            return;
        }
        for call in self.open_calls() {
            self.push(
                None,
                Arc::new(Message::tool_result(&call, &ToolOutput::error(INTERRUPTED))),
            );
        }
        self.asking = (item.message.as_assistant().is_some() && item.message.is_sent()).then_some(self.items.len());
        self.items.push(item);
    }

    /// Messages of `previous` are used again, which spares decoding them and encoding them for a provider.
    pub(super) fn build(session: &Session, leaf: Option<EntryRef>, previous: Self) -> Self {
        let reusable = previous.items.into_iter().filter(|item| !item.altered);
        let mut known: HashMap<_, _> = reusable.filter_map(|item| Some((item.entry?, item))).collect();
        let (compaction, entries) = active_entries(session, leaf);
        let edits = edits_among(session, &entries);
        let is_fresh = |entry: &EntryRef| session.kind(*entry) == Kind::Fresh;
        let fresh_from = entries.iter().copied().rfind(is_fresh);
        let mut rewritten_at = compaction.max(fresh_from);
        let fresh_from = fresh_from.filter(|entry| session.custom(*entry, FRESH) == Some(true));

        let mut context = Self::default();
        let shown = entries
            .into_iter()
            .filter(|entry| session.kind(*entry) != Kind::Compaction);
        for entry in compaction.into_iter().chain(shown) {
            let Some(mut item) = known.remove(&entry).or_else(|| session.item(entry)) else {
                continue;
            };
            if let Some((edit, replacement)) = edits.get(&entry) {
                if item.message.is_sent() {
                    rewritten_at = rewritten_at.max(Some(*edit));
                }
                let Some(replacement) = replacement else { continue };
                item.replace_content(replacement.content.clone());
            }
            if let Some(line) = item
                .message
                .as_tool_result()
                .filter(|_| Some(entry) < fresh_from)
                .and_then(one_line)
            {
                item.replace_content(vec![Block::text(line)]);
            }
            context.push_item(item);
        }
        let predates = |item: &Item| item.entry.is_some() && item.entry <= rewritten_at;
        context.rewritten = context.items.iter().rposition(predates).map_or(0, |place| place + 1);
        context
    }
}

impl Item {
    fn replace_content(&mut self, blocks: Vec<Block>) {
        if let Some(content) = Arc::make_mut(&mut self.message).content_mut() {
            *content = blocks;
        }
        (self.tokens, self.altered) = (self.message.tokens(), true);
    }
}

fn answers(item: &Item, call: &ToolCall) -> bool {
    item.message
        .as_tool_result()
        .is_some_and(|result| result.tool_call_id == call.id)
}

/// What stands for an old tool output in a fresh task. `None` if the output is one short line already.
fn one_line(result: &ToolResultMessage) -> Option<String> {
    let text = text_of(&result.content);
    let lines = text.lines().count();
    let is_short = lines <= 1 && text.len() <= 120 && result.content.iter().all(|block| block.as_text().is_some());
    (!is_short).then(|| {
        format!(
            "[{lines} line(s) of {} left out]",
            if result.is_error { "error" } else { "output" }
        )
    })
}

/// The latest compaction, and the entries that it kept or that follow it, oldest first.
fn active_entries(session: &Session, leaf: Option<EntryRef>) -> (Option<EntryRef>, Vec<EntryRef>) {
    let (mut compaction, mut first_kept, mut entries) = (None, None, Vec::new());
    for entry in session.ancestors(leaf) {
        if Some(entry) < first_kept {
            break;
        }
        entries.push(entry);
        if compaction.is_none()
            && session.kind(entry) == Kind::Compaction
            && let Some(body) = session.read::<entry::Compaction>(entry)
        {
            compaction = Some(entry);
            first_kept = Some(
                session
                    .find(&body.first_kept_entry_id)
                    .map_or(entry, |kept| kept.min(entry)),
            );
        }
    }
    entries.reverse();
    (compaction, entries)
}

/// The latest edit of each target.
fn edits_among(session: &Session, entries: &[EntryRef]) -> HashMap<EntryRef, (EntryRef, Option<entry::Replacement>)> {
    let edits = entries
        .iter()
        .filter(|entry| session.kind(**entry) == Kind::ContextEdit)
        .filter_map(|entry| {
            let edit = session.read::<entry::ContextEdit>(*entry)?;
            Some((session.find(&edit.target_id).ok()?, (*entry, edit.replacement)))
        });
    edits.collect()
}

impl Session {
    pub fn item(&self, entry: EntryRef) -> Option<Item> {
        self.message(entry).map(|message| Item {
            entry: Some(entry),
            tokens: message.tokens(),
            message,
            altered: false,
        })
    }

    /// The message that an entry stands for, before any edit. pi's stored system prompts are not messages here.
    pub fn message(&self, entry: EntryRef) -> Option<Arc<Message>> {
        Some(Arc::new(match self.kind(entry) {
            kind if kind.is_message() => {
                let message = self.read::<entry::MessageEntry>(entry)?.message;
                return (!matches!(&*message, Message::Other(other) if other["role"] == "system")).then_some(message);
            }
            Kind::CustomMessage => {
                let stamped = self.read::<Stamped<entry::CustomMessage>>(entry)?;
                let (
                    timestamp,
                    entry::CustomMessage {
                        custom_type,
                        content,
                        display,
                        details,
                    },
                ) = (stamped.unix_ms(), stamped.body);
                Message::Custom(CustomMessage {
                    custom_type,
                    content,
                    display,
                    details,
                    timestamp,
                })
            }
            Kind::BranchSummary => {
                let stamped = self.read::<Stamped<entry::BranchSummary>>(entry)?;
                let (timestamp, entry::BranchSummary { summary, from_id, .. }) = (stamped.unix_ms(), stamped.body);
                // Providers refuse empty text.
                let summary = Some(summary).filter(|summary| !summary.is_empty())?;
                Message::BranchSummary(BranchSummaryMessage {
                    summary,
                    from_id,
                    timestamp,
                })
            }
            Kind::Compaction => {
                let stamped = self.read::<Stamped<entry::Compaction>>(entry)?;
                let (
                    timestamp,
                    entry::Compaction {
                        summary, tokens_before, ..
                    },
                ) = (stamped.unix_ms(), stamped.body);
                Message::CompactionSummary(CompactionSummaryMessage {
                    summary,
                    tokens_before,
                    timestamp,
                })
            }
            _ => return None,
        }))
    }
}
