//! Reads an entry's type, id and parent from the start of its line, without parsing the rest.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};

use super::entry::Kind;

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
            parent_id: fields.parent_id,
            subtype: fields.subtype,
        })
    }

    pub fn kind(&self) -> Kind {
        Kind::of(&self.r#type, self.subtype.as_deref())
    }
}

/// A string that is borrowed from the line unless it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// The fields of a [`Head`] that have been seen so far.
#[derive(Default)]
struct Fields<'a> {
    r#type: Option<Cow<'a, str>>,
    id: Option<Cow<'a, str>>,
    parent_id: Option<Cow<'a, str>>,
    /// A root's `parentId` is null, so `parent_id` alone does not tell.
    has_seen_parent_id: bool,
    subtype: Option<Cow<'a, str>>,
    /// Whether the next object to be visited is the entry's `message`.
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
            && self.has_seen_parent_id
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
                (false, "parentId") => {
                    self.parent_id = map.next_value::<Option<Text>>()?.map(|id| id.0);
                    self.has_seen_parent_id = true;
                }
                (false, "customType") | (true, "role") => self.subtype = Some(map.next_value::<Text>()?.0),
                (false, "message") => map.next_value_seed(&mut *self)?,
                _ => {
                    map.next_value::<IgnoredAny>()?;
                }
            }
            if self.are_enough() {
                return Err(de::Error::custom("the rest is not needed"));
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
