//! Copies one branch of a session into a new session, for a fork or a clone.

use std::sync::Arc;

use super::entry::Label;
use super::{EntryRef, Session};
use crate::protocol::{ErrorCode, Failure};

/// A copy holds no more than this in memory.
const MAX_PENDING_BYTES: usize = 1 << 20;

impl Session {
    /// Fills the empty session `copy` with the branch up to `leaf`, ids and labels included.
    ///
    /// The copy's file appears, whole, at its first [`flush`](Self::flush). A copy that is dropped before leaves nothing.
    pub fn copy_branch(&self, leaf: Option<EntryRef>, mut copy: Self) -> Result<Self, Failure> {
        let unreadable = |error| ErrorCode::IoError.because(format!("Could not copy {}: {error}", self.log));
        self.log.check_intact().map_err(unreadable)?;
        for entry in self.between(None, leaf) {
            let line = self.log.read(self.index.span(entry)).map_err(unreadable)?;
            let span = copy.log.append(|out| out.extend_from_slice(line.trim_ascii()));
            let index = Arc::make_mut(&mut copy.index);
            copy.leaf = Some(index.push(self.kind(entry), self.id(entry), copy.leaf, span));
            if copy.log.pending_len() > MAX_PENDING_BYTES {
                copy.write_draft()?;
            }
        }
        copy.rebuild_context();
        self.copy_labels(leaf, &mut copy);
        copy.write_draft()?;
        Ok(copy)
    }

    /// A label can be set or removed from any branch, so the copied entries may not tell its present state.
    fn copy_labels(&self, leaf: Option<EntryRef>, copy: &mut Self) {
        let labels = self.labels();
        let copied_labels = copy.labels();
        for (entry, copied) in self.between(None, leaf).into_iter().zip(copy.entries()) {
            let label = labels.get(&entry).map(|label| &label.text);
            if label != copied_labels.get(&copied).map(|label| &label.text) {
                copy.append(&Label {
                    target_id: self.id(entry).to_owned(),
                    label: label.cloned(),
                });
            }
        }
    }

    fn write_draft(&mut self) -> Result<(), Failure> {
        if !self.index.has_messages() {
            return Ok(());
        }
        self.log.write_draft().map_err(|error| self.not_saved(error))
    }
}
