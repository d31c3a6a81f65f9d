//! The messages that a branch comes to, once compactions and edits are applied and every call has its result.

use std::collections::HashMap;
use std::num::NonZeroU64;
use std::sync::Arc;

use super::entry::{self, FoldOrEdit, Kind, Stamped};
use super::{EntryRef, Session};
use crate::protocol::{
    Block, BranchSummaryMessage, CompactionSummaryMessage, CustomMessage, Message, ToolCall, ToolOutput,
    ToolResultMessage,
};

const INTERRUPTED: &str = "This call was interrupted and has no result. It may have taken effect in part.";

#[derive(Clone)]
pub struct Item {
    /// `None` for a result that stands in for a missing one.
    pub entry: Option<EntryRef>,
    pub message: Arc<Message>,
    /// An estimate.
    pub tokens: u64,
    /// The edit by which `message` differs from what the entry holds.
    pub edit: Option<EntryRef>,
    /// If that edit is a fold, the tokens that it saves.
    pub folded_tokens: Option<u64>,
    outline: Outline,
}

/// What a pass over a whole context asks of each message. Messages lie all over the heap, so visiting them is slow.
#[derive(Clone, Copy)]
struct Outline {
    is_sent: bool,
    is_reply: bool,
    is_result: bool,
    has_calls: bool,
    /// The provider's count of the context up to and including this reply.
    counted_tokens: Option<NonZeroU64>,
}

impl Outline {
    fn of(message: &Message) -> Self {
        let reply = message.as_assistant();
        let usage = reply.map(|reply| reply.usage).filter(|usage| usage.prompt() > 0);
        Self {
            is_sent: message.is_sent(),
            is_reply: reply.is_some(),
            is_result: message.as_tool_result().is_some(),
            has_calls: reply.is_some_and(|reply| reply.calls().next().is_some()),
            counted_tokens: usage.and_then(|usage| NonZeroU64::new(usage.prompt() + usage.output)),
        }
    }
}

#[derive(Clone, Default)]
pub struct Context {
    /// Shared with snapshots, and copied if it changes while one is in use.
    items: Arc<Vec<Item>>,
    /// The first so many items were written when the history before them read differently.
    rewritten: usize,
    /// The place of the latest reply, while only its results have followed it.
    latest_reply: Option<usize>,
}

impl Context {
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// How many of the first items predate a compaction or an edit. Their usage figures and thinking no longer hold.
    pub fn rewritten(&self) -> usize {
        self.rewritten
    }

    /// The provider's last count plus an estimate of what followed, or else an estimate on top of `prefix_tokens`.
    pub fn tokens(&self, prefix_tokens: u64) -> u64 {
        let mut later = 0;
        for (place, item) in self.items.iter().enumerate().rev() {
            if place >= self.rewritten
                && item.is_sent()
                && let Some(counted) = item.outline.counted_tokens
            {
                return counted.get() + later;
            }
            later += item.tokens;
        }
        prefix_tokens + later
    }

    /// The calls of the latest reply that have no result yet.
    pub fn open_calls(&self) -> Vec<ToolCall> {
        let Some(reply) = self.latest_reply.filter(|reply| self.items[*reply].outline.has_calls) else {
            return Vec::new();
        };
        let results = &self.items[reply + 1..];
        self.items[reply]
            .calls()
            .filter(|call| !results.iter().any(|result| result.answers(call)))
            .cloned()
            .collect()
    }

    /// Takes in a fold that has just been appended as `entry`, without building the context again.
    pub(super) fn fold(&mut self, place: usize, entry: EntryRef, fold: FoldOrEdit) {
        if let Some(item) = self.items[place].clone().edited(Some(&Edit::new(entry, fold))) {
            Arc::make_mut(&mut self.items)[place] = item;
        }
        self.rewritten = self.items.len();
    }

    pub(super) fn push(&mut self, entry: Option<EntryRef>, message: Arc<Message>) {
        self.push_item(Item::new(entry, message));
    }

    fn push_item(&mut self, item: Item) {
        if item.is_result() {
            if let Some(place) = self.place_for_result(&item) {
                Arc::make_mut(&mut self.items).insert(place, item);
            }
            return;
        }
        for call in self.open_calls() {
            self.push(None, interrupted_result(&call));
        }
        let is_reply = item.is_reply() && item.is_sent();
        self.latest_reply = is_reply.then_some(self.items.len());
        Arc::make_mut(&mut self.items).push(item);
    }

    /// Results are stored as they arrive and shown in the order of their calls. One that answers no call has no place.
    fn place_for_result(&self, result: &Item) -> Option<usize> {
        let reply = self.latest_reply?;
        let mut place = reply + 1;
        for call in self.items[reply].calls() {
            if self.items.get(place).is_some_and(|known| known.answers(call)) {
                place += 1;
            } else if result.answers(call) {
                return Some(place);
            }
        }
        None
    }

    /// Messages of `previous` are used again, which spares decoding them and encoding them for a provider.
    pub(super) fn build(session: &Session, leaf: Option<EntryRef>, previous: Self) -> Self {
        let mut reusable = Reusable::from(previous);
        let ActiveEntries { compaction, entries } = ActiveEntries::of(session, leaf);
        let edits = edits_among(session, &entries);
        // The latest entry that changed how the history before it reads.
        let mut rewritten_at = compaction;

        let mut context = Self::default();
        let after_summary = entries
            .into_iter()
            .filter(|entry| session.kind(*entry) != Kind::Compaction);
        for entry in compaction.into_iter().chain(after_summary) {
            let edit = edits.get(&entry);
            let edit_entry = edit.map(|edit| edit.entry);
            let known = reusable.take(entry);
            let known = known.filter(|item| item.edit.is_none() || item.edit == edit_entry);
            let Some(item) = known.or_else(|| session.item(entry)) else {
                continue;
            };
            if item.is_sent() {
                rewritten_at = rewritten_at.max(edit_entry);
            }
            if let Some(item) = item.edited(edit) {
                context.push_item(item);
            }
        }
        let predates_rewrite = |item: &Item| item.entry.is_some() && item.entry <= rewritten_at;
        if let Some(last) = context.items.iter().rposition(predates_rewrite) {
            context.rewritten = last + 1;
        }
        context
    }
}

/// The items of an earlier context, in the order of their entries.
struct Reusable {
    entries: Vec<Option<EntryRef>>,
    items: Vec<Option<Item>>,
}

impl Reusable {
    fn from(context: Context) -> Self {
        let mut items = Arc::unwrap_or_clone(context.items);
        items.sort_by_key(|item| item.entry);
        Self {
            entries: items.iter().map(|item| item.entry).collect(),
            items: items.into_iter().map(Some).collect(),
        }
    }

    fn take(&mut self, entry: EntryRef) -> Option<Item> {
        let place = self.entries.binary_search(&Some(entry)).ok()?;
        self.items[place].take()
    }
}

impl Item {
    fn new(entry: Option<EntryRef>, message: Arc<Message>) -> Self {
        Self {
            entry,
            tokens: message.tokens(),
            outline: Outline::of(&message),
            message,
            edit: None,
            folded_tokens: None,
        }
    }

    /// Whether a model gets to see it.
    pub fn is_sent(&self) -> bool {
        self.outline.is_sent
    }

    pub fn is_reply(&self) -> bool {
        self.outline.is_reply
    }

    pub fn is_result(&self) -> bool {
        self.outline.is_result
    }

    fn replace_content(&mut self, blocks: Vec<Block>, edit: &Edit) {
        match self.message.as_tool_result() {
            // A fold copies neither the output nor its details, so their memory is freed.
            Some(result) if edit.folded_tokens.is_some() => {
                self.message = Arc::new(Message::ToolResult(ToolResultMessage {
                    tool_call_id: result.tool_call_id.clone(),
                    tool_name: result.tool_name.clone(),
                    content: blocks,
                    is_error: result.is_error,
                    timestamp: result.timestamp,
                    ..ToolResultMessage::default()
                }));
            }
            _ => {
                if let Some(content) = Arc::make_mut(&mut self.message).content_mut() {
                    *content = blocks;
                }
            }
        }
        self.tokens = self.message.tokens();
        self.outline = Outline::of(&self.message);
        self.edit = Some(edit.entry);
        self.folded_tokens = edit.folded_tokens;
    }

    /// `None` if the edit leaves the item out.
    fn edited(mut self, edit: Option<&Edit>) -> Option<Self> {
        if let Some(edit) = edit
            && self.edit != Some(edit.entry)
        {
            self.replace_content(edit.content.clone()?, edit);
        }
        Some(self)
    }

    fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.message.as_assistant().into_iter().flat_map(|reply| reply.calls())
    }

    fn answers(&self, call: &ToolCall) -> bool {
        self.message
            .as_tool_result()
            .is_some_and(|result| result.tool_call_id == call.id)
    }
}

/// The result of a call that never got its own.
pub(super) fn interrupted_result(call: &ToolCall) -> Arc<Message> {
    Arc::new(Message::tool_result(call, None, &ToolOutput::error(INTERRUPTED)))
}

/// The part of a branch that its latest compaction has not replaced.
struct ActiveEntries {
    compaction: Option<EntryRef>,
    /// The entries that the compaction kept and those that follow it, oldest first.
    entries: Vec<EntryRef>,
}

impl ActiveEntries {
    fn of(session: &Session, leaf: Option<EntryRef>) -> Self {
        let mut compaction = None;
        let mut first_kept = None;
        let mut entries = Vec::new();
        for entry in session.ancestors(leaf) {
            if Some(entry) < first_kept {
                break;
            }
            entries.push(entry);
            if compaction.is_none()
                && session.kind(entry) == Kind::Compaction
                && let Some(body) = session.read::<entry::Compaction>(entry)
            {
                let named = session.find(&body.first_kept_entry_id).unwrap_or(entry);
                compaction = Some(entry);
                first_kept = Some(named.min(entry));
            }
        }
        entries.reverse();
        Self { compaction, entries }
    }
}

struct Edit {
    entry: EntryRef,
    /// `None` leaves the target out.
    content: Option<Vec<Block>>,
    folded_tokens: Option<u64>,
}

impl Edit {
    fn new(entry: EntryRef, stored: FoldOrEdit) -> Self {
        Self {
            entry,
            content: stored.replacement.map(|replacement| replacement.content),
            folded_tokens: stored.folded_tokens,
        }
    }
}

/// The latest edit of each target.
fn edits_among(session: &Session, entries: &[EntryRef]) -> HashMap<EntryRef, Edit> {
    let mut edits = HashMap::new();
    for &entry in entries {
        if session.kind(entry) == Kind::ContextEdit
            && let Some(stored) = session.read::<FoldOrEdit>(entry)
            && let Ok(target) = session.find(&stored.target_id)
        {
            edits.insert(target, Edit::new(entry, stored));
        }
    }
    edits
}

impl Session {
    pub fn item(&self, entry: EntryRef) -> Option<Item> {
        Some(Item::new(Some(entry), self.message(entry)?))
    }

    /// The items of `entries`, which are on the current branch, as that branch's edits leave them.
    pub fn edited_items(&self, entries: &[EntryRef]) -> Vec<Item> {
        let edits = edits_among(self, &self.between(None, self.leaf()));
        let mut items = Vec::new();
        for entry in entries {
            let Some(item) = self.item(*entry) else { continue };
            items.extend(item.edited(edits.get(entry)));
        }
        items
    }

    /// Gives the message of any entry as the model may see it again: unfolded, but with all other edits.
    pub fn recaller(&self) -> impl Fn(EntryRef) -> Option<Arc<Message>> {
        let edits = edits_among(self, &self.edits_other_than_folds());
        move |entry| {
            let item = self.item(entry)?.edited(edits.get(&entry))?;
            item.is_sent().then_some(item.message)
        }
    }

    /// The message that an entry stands for, before any edit. pi's stored system prompts are not messages here.
    pub fn message(&self, entry: EntryRef) -> Option<Arc<Message>> {
        let message = match self.kind(entry) {
            Kind::User | Kind::Assistant | Kind::ToolResult | Kind::OtherMessage => {
                return Some(self.read::<entry::MessageEntry>(entry)?.message);
            }
            Kind::CustomMessage => {
                let stamped = self.read::<Stamped<entry::CustomMessage>>(entry)?;
                Message::Custom(CustomMessage {
                    timestamp: stamped.unix_ms(),
                    custom_type: stamped.body.custom_type,
                    content: stamped.body.content,
                    display: stamped.body.display,
                    details: stamped.body.details,
                })
            }
            Kind::BranchSummary => {
                let stamped = self.read::<Stamped<entry::BranchSummary>>(entry)?;
                // Providers refuse empty text.
                if stamped.body.summary.is_empty() {
                    return None;
                }
                Message::BranchSummary(BranchSummaryMessage {
                    timestamp: stamped.unix_ms(),
                    summary: stamped.body.summary,
                    from_id: stamped.body.from_id,
                })
            }
            Kind::Compaction => {
                let stamped = self.read::<Stamped<entry::Compaction>>(entry)?;
                Message::CompactionSummary(CompactionSummaryMessage {
                    timestamp: stamped.unix_ms(),
                    summary: stamped.body.summary,
                    tokens_before: stamped.body.tokens_before,
                })
            }
            _ => return None,
        };
        Some(Arc::new(message))
    }
}
