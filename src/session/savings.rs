//! Counts the tokens that folds and tasks have taken out of the context.

use std::collections::HashSet;

use super::entry::{BranchSummary, FoldOrEdit, Kind};
use super::{EntryRef, Session};
use crate::protocol::reply::SavedTokens;

impl Session {
    /// `folded` holds the outputs that have been counted. One output can be folded on several branches.
    pub(super) fn count_savings(&self, entry: EntryRef, saved: &mut SavedTokens, folded: &mut HashSet<EntryRef>) {
        match self.kind(entry) {
            Kind::ContextEdit => saved.folding += self.saved_by_fold(entry, folded).unwrap_or(0),
            Kind::BranchSummary => saved.tasks += self.saved_by_handoff(entry).unwrap_or(0),
            _ => {}
        }
    }

    /// `None` for any other edit, and for an output that is among `folded` already.
    fn saved_by_fold(&self, entry: EntryRef, folded: &mut HashSet<EntryRef>) -> Option<u64> {
        let edit = self.read::<FoldOrEdit>(entry)?;
        let tokens = edit.folded_tokens?;
        let output = self.find(&edit.target_id).ok()?;
        folded.insert(output).then_some(tokens)
    }

    /// What the branch that the task left holds more than the branch of its handoff. `None` for any other summary.
    fn saved_by_handoff(&self, handoff: EntryRef) -> Option<u64> {
        let summary = self.read::<BranchSummary>(handoff)?;
        summary.details?.get("taskId")?;
        let left = self.find(&summary.from_id?).ok();
        let fork = self.common_ancestor(left, Some(handoff));
        let dropped = self.tokens_between(fork, left);
        Some(dropped.saturating_sub(self.tokens_between(fork, Some(handoff))))
    }

    fn common_ancestor(&self, mut first: Option<EntryRef>, mut second: Option<EntryRef>) -> Option<EntryRef> {
        // A parent is older than its children, so the younger of the two cannot be the ancestor.
        while first != second {
            if first > second {
                first = self.parent(first?);
            } else {
                second = self.parent(second?);
            }
        }
        first
    }

    /// The size of the messages after `base` on the way to `tip`. What was folded of them is counted as folded already.
    fn tokens_between(&self, base: Option<EntryRef>, tip: Option<EntryRef>) -> u64 {
        let mut tokens = 0;
        let mut folded = 0;
        for entry in self.between(base, tip) {
            if let Some(message) = self.message(entry) {
                tokens += message.tokens();
            } else if self.kind(entry) == Kind::ContextEdit
                && let Some(edit) = self.read::<FoldOrEdit>(entry)
                && self.find(&edit.target_id).ok() > base
            {
                folded += edit.folded_tokens.unwrap_or(0);
            }
        }
        tokens.saturating_sub(folded)
    }
}
