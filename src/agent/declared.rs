//! The system prompt and the tools as the provider has been told them.
//!
//! A new list of tools at the start of a request loses the whole cache. Where the API allows it, the first list stays,
//! and each change is declared at the point of the conversation where it happened.

use std::rc::Rc;
use std::sync::Arc;

use super::Prefix;
use super::cache::last_turn_up_to;
use crate::protocol::{Model, ToolSpec, text};
use crate::providers::{ToolChange, ToolChangeSupport};
use crate::session::{EntryRef, Item};

#[derive(Clone)]
pub(super) struct Declared {
    model: Arc<Model>,
    /// What requests start with.
    pub opening: Rc<Prefix>,
    updates: Vec<Update>,
}

#[derive(Clone)]
struct Update {
    /// The last message before it.
    after: EntryRef,
    prefix: Rc<Prefix>,
    change: ToolChange,
}

impl Declared {
    /// What a request of `items` declares in order to give the model `prefix`.
    pub fn next(previous: Option<Self>, model: &Arc<Model>, prefix: &Rc<Prefix>, items: &[Item]) -> Self {
        let continued = previous.filter(|previous| previous.model == *model);
        let continued = continued.and_then(|previous| previous.continued(prefix, items));
        continued.unwrap_or_else(|| Self {
            model: model.clone(),
            opening: prefix.clone(),
            updates: Vec::new(),
        })
    }

    /// `None` if the request has to start afresh, or loses nothing by that.
    fn continued(mut self, prefix: &Rc<Prefix>, items: &[Item]) -> Option<Self> {
        let is_in_context = |update: &&Update| items.iter().any(|item| item.entry == Some(update.after));
        let kept = self.updates.iter().take_while(is_in_context).count();
        self.updates.truncate(kept);
        let known = self.updates.last().map_or(&self.opening, |update| &update.prefix);
        if known.hash == prefix.hash {
            return Some(self);
        }
        let has_reply = items.iter().any(|item| item.message.as_assistant().is_some());
        if !has_reply || self.opening.specs.is_empty() {
            return None;
        }
        let mut change = change_between(known, prefix)?;
        change.redefines = change.added.iter().any(|spec| self.contradicts_opening(spec));
        if !ToolChangeSupport::of(&self.model).covers(&change) {
            return None;
        }
        let after = items.iter().rfind(|item| item.is_sent())?.entry?;
        let prefix = prefix.clone();
        self.updates.push(Update { after, prefix, change });
        Some(self)
    }

    fn contradicts_opening(&self, spec: &ToolSpec) -> bool {
        self.opening.tool(&spec.name).is_some_and(|known| known.spec != spec)
    }

    /// The changes for a request of the items `shown`.
    pub fn tool_changes(&self, shown: &[Item]) -> Vec<ToolChange> {
        let mut changes = Vec::new();
        for update in &self.updates {
            changes.push(ToolChange {
                after: last_turn_up_to(shown, update.after).unwrap_or(0),
                ..update.change.clone()
            });
        }
        changes
    }

    /// Identifies what had been declared at first, and after each update.
    pub fn hashes(&self) -> Vec<u64> {
        let mut hash = self.opening.hash;
        let mut hashes = vec![hash];
        for update in &self.updates {
            hash = text::fingerprint(&[&format!("{hash} {} {}", update.prefix.hash, update.after.position())]);
            hashes.push(hash);
        }
        hashes
    }
}

/// `None` unless the tools have changed, and the system prompt only with them.
fn change_between(before: &Prefix, after: &Prefix) -> Option<ToolChange> {
    let mut change = ToolChange {
        guidance: after.guidance_beyond(before)?,
        ..ToolChange::default()
    };
    for spec in after.specs.iter() {
        if !before.specs.contains(spec) {
            change.added.push(spec.clone());
        }
    }
    for spec in before.specs.iter() {
        if after.tool(&spec.name).is_none() {
            change.removed.push(spec.name.clone());
        }
    }
    let has_changed = !change.added.is_empty() || !change.removed.is_empty();
    has_changed.then_some(change)
}
