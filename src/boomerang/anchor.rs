//! The anchor: a point at which the handoffs of later tasks gather in one bounded summary.

use std::sync::Arc;

use serde_json::Value;

use super::ledger::Ledger;
use super::progress::{self, Details};
use crate::protocol::{Block, Message, Usage};
use crate::session::entry::{BranchSummary, Custom, Kind};
use crate::session::{EntryRef, Session};

/// Its data says whether the anchor is set or cleared.
const ENTRY_TYPE: &str = "rang.anchor";

pub(super) struct Anchor {
    /// Where it was set, or the latest compaction since: a return must not undo that.
    pub entry: EntryRef,
    /// The summary that has gathered there, which the next task's replaces.
    pub gathered: Option<(EntryRef, Ledger)>,
}

pub(super) fn set(session: &mut Session, is_set: bool) {
    session.append_custom(ENTRY_TYPE, is_set);
}

impl Anchor {
    pub fn of(session: &Session) -> Option<Self> {
        Self::seen_from(session, session.leaf())
    }

    pub fn seen_from(session: &Session, leaf: Option<EntryRef>) -> Option<Self> {
        let (set_at, is_set) = session.latest_custom_from::<bool>(leaf, ENTRY_TYPE)?;
        let since = || session.ancestors(leaf).take_while(|entry| *entry > set_at);
        let entry = is_set.then(|| {
            since()
                .find(|entry| session.kind(*entry) == Kind::Compaction)
                .unwrap_or(set_at)
        })?;
        let gathering = |handoff| {
            Some((
                handoff,
                Details::of(session, handoff).filter(|details| details.anchored)?.ledger,
            ))
        };
        Some(Self {
            entry,
            gathered: since().take_while(|later| *later > entry).find_map(gathering),
        })
    }

    pub fn tasks(&self) -> u32 {
        self.gathered.as_ref().map_or(0, |(_, ledger)| ledger.len())
    }
}

/// Leaves the leaf where the next summary goes: in place of `gathered`, after copies of what was said from there to `start`.
pub(super) fn replace_gathered(session: &mut Session, gathered: EntryRef, start: Option<EntryRef>) {
    session.move_to(start);
    let items = session.context().items();
    let later = items
        .iter()
        .position(|item| item.entry == Some(gathered))
        .map_or(&[][..], |place| &items[place + 1..]);
    // The turn that the old handoff started is an answer to it. It goes with it, unless it did more than talk.
    let is_reaction = |message: &Message| {
        matches!(
            message,
            Message::Assistant(_) | Message::ToolResult(_) | Message::Custom(_)
        )
    };
    let reaction = later.iter().take_while(|item| is_reaction(&item.message)).count();
    let acted = later[..reaction]
        .iter()
        .any(|item| item.message.as_tool_result().is_some());
    let chat: Vec<_> = later[if acted { 0 } else { reaction }..]
        .iter()
        .filter(|item| item.message.is_sent())
        .cloned()
        .collect();
    let is_state = |entry: &EntryRef| matches!(session.kind(*entry), Kind::Custom(_));
    let state = session
        .between(Some(gathered), start)
        .into_iter()
        .filter(is_state)
        .filter_map(|entry| Some((entry, session.read::<Custom<Value>>(entry)?)));
    let state: Vec<_> = state
        .filter(|(_, custom)| custom.custom_type != progress::ENTRY_TYPE)
        .collect();
    let mut state = state.into_iter().peekable();

    session.move_to(session.parent(gathered));
    for item in chat {
        // A mark or an anchor means its place among the messages.
        while let Some((_, custom)) = state.next_if(|(entry, _)| Some(*entry) < item.entry) {
            session.append(&custom);
        }
        let mut message = Arc::unwrap_or_clone(item.message);
        match (&mut message, item.entry) {
            (Message::BranchSummary(_), Some(entry)) => {
                if let Some(original) = session.read::<BranchSummary>(entry) {
                    session.append(&BranchSummary {
                        usage: None,
                        ..original
                    });
                }
                continue;
            }
            // Its usage is counted where it came from, and its thinking was signed over another history.
            (Message::Assistant(reply), entry) => {
                reply.content.retain(|block| !matches!(block, Block::Thinking { .. }));
                (reply.usage, reply.prefix_hash) = (Usage::default(), None);
                reply.copy_of = entry.map(|entry| session.id(entry).to_owned());
            }
            _ => {}
        }
        session.append_message(message.into());
    }
    for (_, custom) in state {
        session.append(&custom);
    }
}
