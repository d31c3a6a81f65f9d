//! Folds: edits that put one line in the place of a tool's output. The output stays in the log, under a path of its own.

use std::sync::Arc;

use super::entry::{FoldOrEdit, Kind, Replacement};
use super::{EntryRef, Item, Session};
use crate::protocol::{Block, Message, text};

const PATH_PREFIX: &str = "session:";
/// In place of an entry's id, this names the list of all entries.
pub const INDEX_NAME: &str = "index";

/// The path under which the `read` tool finds an entry of the open session.
pub fn entry_path(id: &str) -> String {
    format!("{PATH_PREFIX}{id}")
}

/// The id in a path that [`entry_path`] could have made.
pub fn in_entry_path(path: &str) -> Option<&str> {
    let id = path.strip_prefix(PATH_PREFIX)?;
    (!id.contains(['/', '.'])).then_some(id)
}

pub struct Fold {
    /// The output's place in the context.
    pub place: usize,
    pub text: String,
}

impl Session {
    /// Appends a `context_edit` for each fold, and returns those entries.
    pub fn fold(&mut self, folds: Vec<Fold>) -> Vec<EntryRef> {
        let mut entries = Vec::new();
        for Fold { place, text } in folds {
            let item = &self.context.items()[place];
            let Some(target) = item.entry else { continue };
            let edit = FoldOrEdit {
                target_id: self.id(target).to_owned(),
                folded_tokens: Some(item.tokens.saturating_sub(text::tokens(&text))),
                replacement: Some(Replacement {
                    content: vec![Block::text(text)],
                }),
            };
            let entry = self.append_line(&self.new_id(), &edit);
            self.context.fold(place, entry, edit);
            entries.push(entry);
        }
        entries
    }

    /// The message of an item as clients see it: whole, even if it is folded for the model.
    pub fn unfolded(&self, item: &Item) -> Arc<Message> {
        if item.folded_tokens.is_some()
            && let Some(entry) = item.entry
            && let Some(whole) = self.message(entry)
        {
            return whole;
        }
        item.message.clone()
    }

    /// Appends a copy of an item of another branch. The copy of a folded output is whole, and is then folded too.
    pub fn append_copy(&mut self, item: &Item) {
        let copy = self.append_message(self.unfolded(item));
        if item.folded_tokens.is_some()
            && let Some(original) = item.entry
            && let Some(place) = self.context.items().iter().rposition(|known| known.entry == Some(copy))
        {
            let text = item.message.text().replace(self.id(original), self.id(copy));
            self.fold(vec![Fold { place, text }]);
        }
    }

    /// Every entry, on any branch, that is an edit and no fold. Such an edit may have been made to hide something.
    pub(super) fn edits_other_than_folds(&self) -> Vec<EntryRef> {
        let mut edits = Vec::new();
        for entry in self.entries() {
            if self.kind(entry) == Kind::ContextEdit
                && let Some(edit) = self.read::<FoldOrEdit>(entry)
                && edit.folded_tokens.is_none()
            {
                edits.push(entry);
            }
        }
        edits
    }
}
