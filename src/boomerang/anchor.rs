//! The anchor: a point at which the handoffs of later tasks gather in one bounded summary.

use super::ledger::Ledger;
use super::progress::Details;
use crate::session::entry::Kind;
use crate::session::{EntryRef, Session};

/// The type of the custom entry that says whether the anchor is set or cleared.
const ENTRY_TYPE: &str = "rang.anchor";

pub(super) struct Anchor {
    /// Where it was set, or the latest compaction since: a return must not undo that.
    pub entry: EntryRef,
    /// `None` until a task has ended since.
    pub gathered: Option<Gathered>,
}

/// A summary of earlier handoffs, which the next handoff takes in and replaces.
pub(super) struct Gathered {
    pub entry: EntryRef,
    pub ledger: Ledger,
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
        if !is_set {
            return None;
        }
        let mut gathered = None;
        for entry in session.ancestors(leaf) {
            if entry == set_at || session.kind(entry) == Kind::Compaction {
                return Some(Self { entry, gathered });
            }
            if gathered.is_none()
                && let Some(Details {
                    anchored: true, ledger, ..
                }) = Details::of(session, entry)
            {
                gathered = Some(Gathered { entry, ledger });
            }
        }
        None
    }

    pub fn tasks(&self) -> u32 {
        self.gathered.as_ref().map_or(0, |gathered| gathered.ledger.len())
    }
}
