//! Each entry's kind, id, parent and place in the log, learnt from the start of its line.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use serde::de::IgnoredAny;

use super::entry::Kind;
use super::head::Head;
use super::log::{Log, Span};
use crate::protocol::json;

/// An entry of one session. A parent always compares less than its children.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryRef(u32);

impl EntryRef {
    /// The entry's place in the order of appending.
    pub fn position(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone)]
struct Node {
    kind: Kind,
    id: Arc<str>,
    parent: Option<EntryRef>,
    span: Span,
}

#[derive(Clone, Default)]
pub(super) struct Index {
    nodes: Vec<Node>,
    by_id: HashMap<Arc<str>, EntryRef>,
    has_messages: bool,
}

impl Index {
    pub fn build(log: &Log) -> io::Result<Self> {
        let mut index = Self::default();
        let mut damage = Damage::default();
        let mut is_header = true;
        log.for_each_line(|line, span| {
            if !is_header {
                index.add_line(line, span, &mut damage);
            }
            is_header = false;
        })?;
        // Only a torn line that would become the leaf matters here. No entry was ever appended to any other.
        while let Some(last) = index.nodes.last()
            && json::parse::<IgnoredAny>(&log.read(last.span.clone())?).is_err()
        {
            index.by_id.remove(&last.id);
            index.nodes.pop();
            damage.unreadable_lines += 1;
        }
        damage.warn(log);
        Ok(index)
    }

    fn add_line(&mut self, line: &[u8], span: Span, damage: &mut Damage) {
        let Some(head) = Head::read(line) else {
            damage.unreadable_lines += 1;
            return;
        };
        // Only an earlier entry can be a parent, so no cycle can form. An orphan goes on from the line before it.
        let mut parent = head.parent_id.as_deref().and_then(|id| self.find(id));
        if parent.is_none() && head.parent_id.is_some() {
            damage.orphans += 1;
            parent = self.last();
        }
        if self.find(&head.id).is_some() {
            damage.repeated_ids += 1;
        }
        self.push(head.kind(), &head.id, parent, span);
    }

    pub fn push(&mut self, kind: Kind, id: &str, parent: Option<EntryRef>, span: Span) -> EntryRef {
        let entry = EntryRef(self.nodes.len() as u32);
        let id = Arc::<str>::from(id);
        self.has_messages |=
            kind.is_message() || matches!(kind, Kind::CustomMessage | Kind::BranchSummary | Kind::Compaction);
        self.by_id.insert(id.clone(), entry);
        self.nodes.push(Node { kind, id, parent, span });
        entry
    }

    /// Notes that the lines from offset `from` on have moved further down the log.
    pub fn shift(&mut self, from: u64, by: u64) {
        for node in self.nodes.iter_mut().rev().take_while(|node| node.span.start >= from) {
            node.span = node.span.start + by..node.span.end + by;
        }
    }

    /// Eight random hex digits, as in pi.
    pub fn new_id(&self) -> String {
        loop {
            let id = format!("{:08x}", uuid::Uuid::new_v4().as_fields().0);
            if self.find(&id).is_none() {
                return id;
            }
        }
    }

    /// Whether any entry holds a part of a conversation, and so makes the session worth a file.
    pub fn has_messages(&self) -> bool {
        self.has_messages
    }

    pub fn find(&self, id: &str) -> Option<EntryRef> {
        self.by_id.get(id).copied()
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = EntryRef> + use<> {
        (0..self.nodes.len() as u32).map(EntryRef)
    }

    pub fn last(&self) -> Option<EntryRef> {
        self.all().next_back()
    }

    pub fn ancestors(&self, from: Option<EntryRef>) -> impl Iterator<Item = EntryRef> {
        std::iter::successors(from, |entry| self.parent(*entry))
    }

    pub fn id(&self, entry: EntryRef) -> &str {
        &self.nodes[entry.position()].id
    }

    pub fn kind(&self, entry: EntryRef) -> Kind {
        self.nodes[entry.position()].kind
    }

    pub fn parent(&self, entry: EntryRef) -> Option<EntryRef> {
        self.nodes[entry.position()].parent
    }

    pub fn span(&self, entry: EntryRef) -> Span {
        self.nodes[entry.position()].span.clone()
    }
}

/// What was wrong with a file's lines.
#[derive(Default)]
struct Damage {
    unreadable_lines: usize,
    repeated_ids: usize,
    orphans: usize,
}

impl Damage {
    fn warn(&self, log: &Log) {
        if self.unreadable_lines > 0 {
            tracing::warn!(
                "{log}: {} incomplete or damaged line(s) were skipped",
                self.unreadable_lines
            );
        }
        if self.repeated_ids > 0 {
            tracing::warn!(
                "{log}: {} id(s) occur more than once; the latest counts",
                self.repeated_ids
            );
        }
        if self.orphans > 0 {
            tracing::warn!(
                "{log}: {} entries name no earlier parent; each follows the entry before it",
                self.orphans
            );
        }
    }
}
