//! Each entry's kind, id, parent and place in the log, learnt from the start of its line.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;
use std::{fmt, io};

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};

use super::entry::Kind;
use super::log::{Log, Span};
use crate::protocol::json;

/// An entry of one session. A parent always compares less than its children.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryRef(u32);

impl EntryRef {
    /// Its place in the order of appending.
    pub fn position(self) -> usize {
        self.0 as usize
    }
}

struct Node {
    kind: Kind,
    id: Arc<str>,
    parent: Option<EntryRef>,
    span: Span,
}

#[derive(Default)]
pub(super) struct Index {
    nodes: Vec<Node>,
    by_id: HashMap<Arc<str>, EntryRef>,
    has_messages: bool,
}

impl Index {
    pub fn build(log: &Log) -> io::Result<Self> {
        let mut index = Self::default();
        let (mut unreadable, mut repeated, mut orphans, mut is_header) = (0, 0, 0, true);
        log.for_each_line(|line, span| {
            if std::mem::take(&mut is_header) {
                return;
            }
            let Some(head) = Head::read(line) else {
                return unreadable += 1;
            };
            // Only an earlier entry can be a parent, so no cycle can form. An orphan goes on from the line before it.
            let parent = head.parent_id.as_deref().and_then(|id| {
                index.find(id).or_else(|| {
                    orphans += 1;
                    index.last()
                })
            });
            repeated += usize::from(index.by_id.contains_key(&*head.id));
            index.push(head.kind(), &head.id, parent, span);
        })?;
        // Only a torn line that would become the leaf matters here. No entry was ever appended to any other.
        while let Some(last) = index.nodes.last()
            && json::parse::<IgnoredAny>(&log.read(last.span.clone())?).is_err()
        {
            index.by_id.remove(&last.id);
            index.nodes.pop();
            unreadable += 1;
        }
        for (count, problem) in [
            (unreadable, "incomplete or damaged line(s) were skipped"),
            (repeated, "id(s) occur more than once; the latest counts"),
            (
                orphans,
                "entries name no earlier parent; each follows the entry before it",
            ),
        ] {
            if count > 0 {
                tracing::warn!("{log}: {count} {problem}");
            }
        }
        Ok(index)
    }

    pub fn push(&mut self, kind: Kind, id: &str, parent: Option<EntryRef>, span: Span) -> EntryRef {
        let (entry, id) = (EntryRef(self.nodes.len() as u32), Arc::<str>::from(id));
        self.has_messages |= kind.is_message() || kind == Kind::CustomMessage;
        self.by_id.insert(id.clone(), entry);
        self.nodes.push(Node { kind, id, parent, span });
        entry
    }

    pub fn shift(&mut self, from: u64, by: u64) {
        for node in self.nodes.iter_mut().rev().take_while(|node| node.span.start >= from) {
            node.span = node.span.start + by..node.span.end + by;
        }
    }

    pub fn new_id(&self) -> String {
        let mut candidates = std::iter::repeat_with(random_id);
        candidates
            .find(|id| self.find(id).is_none())
            .expect("the iterator is endless")
    }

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

/// Eight hex digits, as in pi.
pub(super) fn random_id() -> String {
    format!("{:08x}", uuid::Uuid::new_v4().as_fields().0)
}

/// The fields that come before the bulk of a line, in whatever order.
pub(super) struct Head<'a> {
    pub r#type: Cow<'a, str>,
    pub id: Cow<'a, str>,
    pub parent_id: Option<Cow<'a, str>>,
    /// A message's role, or a custom entry's type.
    pub subtype: Option<Cow<'a, str>>,
}

impl<'a> Head<'a> {
    pub fn read(line: &'a [u8]) -> Option<Self> {
        let mut fields = Fields::default();
        // The visitor ends the parse with an error as soon as it has enough, so the result says nothing.
        let _ = serde_json::Deserializer::from_slice(line).deserialize_map(&mut fields);
        Some(Self {
            r#type: fields.r#type?,
            id: fields.id?,
            parent_id: fields.parent_id.flatten(),
            subtype: fields.subtype,
        })
    }

    pub fn kind(&self) -> Kind {
        Kind::of(&self.r#type, self.subtype.as_deref())
    }
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Default)]
struct Fields<'a> {
    r#type: Option<Cow<'a, str>>,
    id: Option<Cow<'a, str>>,
    parent_id: Option<Option<Cow<'a, str>>>,
    subtype: Option<Cow<'a, str>>,
    inside_message: bool,
}

impl Fields<'_> {
    fn are_enough(&self) -> bool {
        let needs_subtype = self
            .r#type
            .as_deref()
            .is_none_or(|name| matches!(name, "message" | "custom"));
        self.r#type.is_some()
            && self.id.is_some()
            && self.parent_id.is_some()
            && (self.subtype.is_some() || !needs_subtype)
    }
}

impl<'a> Visitor<'a> for &mut Fields<'a> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an entry")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        let inside_message = std::mem::take(&mut self.inside_message);
        while let Some(Text(key)) = map.next_key()? {
            match (inside_message, &*key) {
                (false, "type") => self.r#type = Some(map.next_value::<Text>()?.0),
                (false, "id") => self.id = Some(map.next_value::<Text>()?.0),
                (false, "parentId") => self.parent_id = Some(map.next_value::<Option<Text>>()?.map(|id| id.0)),
                (false, "customType") | (true, "role") => self.subtype = Some(map.next_value::<Text>()?.0),
                (false, "message") => map.next_value_seed(&mut *self)?,
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
            if self.are_enough() {
                return Err(de::Error::custom(""));
            }
        }
        Ok(())
    }
}

impl<'a> DeserializeSeed<'a> for &mut Fields<'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, message: D) -> Result<(), D::Error> {
        self.inside_message = true;
        message.deserialize_map(self)
    }
}
