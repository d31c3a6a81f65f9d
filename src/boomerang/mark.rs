//! The point that the model marks with its tool, in order to replace its later work with a handoff.

use crate::changes::LiveReport;
use crate::session::entry::Kind;
use crate::session::{EntryRef, Session};

/// The type of the custom entry that says whether the mark is set or dropped.
const ENTRY_TYPE: &str = "rang.mark";

/// The work since a mark, which the model has asked to have replaced.
pub(super) struct MarkedWork {
    pub mark: EntryRef,
    /// What happened to files meanwhile. `None` if an earlier process set the mark.
    pub report: Option<LiveReport>,
}

pub(super) struct ReturnPoint {
    /// The work that the handoff describes begins after this entry.
    pub last_kept_id: String,
    /// A child of that entry, which drops the mark.
    pub handoff_parent_id: String,
}

/// The mark of the active branch.
pub(super) fn current(session: &Session) -> Option<EntryRef> {
    let (entry, is_set) = session.latest_custom::<bool>(ENTRY_TYPE)?;
    is_set.then_some(entry)
}

pub(super) fn set(session: &mut Session) -> EntryRef {
    session.append_custom(ENTRY_TYPE, true)
}

pub(super) fn clear(session: &mut Session) -> EntryRef {
    session.append_custom(ENTRY_TYPE, false)
}

/// Starts the branch that the handoff will go on. The leaf stays where it is.
pub(super) fn prepare_return(session: &mut Session, mark: EntryRef) -> ReturnPoint {
    let leaf = session.leaf();
    let last_kept = last_kept(session, mark);
    session.move_to(Some(last_kept));
    let handoff_parent = clear(session);
    session.move_to(leaf);
    ReturnPoint {
        last_kept_id: session.id(last_kept).to_owned(),
        handoff_parent_id: session.id(handoff_parent).to_owned(),
    }
}

/// The results of the turn that set the mark are kept, and so is any compaction since.
fn last_kept(session: &Session, mark: EntryRef) -> EntryRef {
    let since = session.between(Some(mark), session.leaf());
    if let Some(compaction) = since.iter().rfind(|entry| session.kind(**entry) == Kind::Compaction) {
        return *compaction;
    }
    let mut last = mark;
    for entry in since {
        match session.kind(entry) {
            Kind::Assistant => break,
            Kind::ToolResult => last = entry,
            _ => {}
        }
    }
    last
}
