//! Checkpoints: a workspace as it was before each run, kept in the agent folder. docs/undo.md describes the store.
//!
//! [`Checkpoints`] hands all its work to other threads. [`RunCheckpoints`] decides when a run needs one.

mod blobs;
mod capture;
mod compare;
mod diff;
mod discarded;
mod folder;
mod git_folder;
mod handle;
mod history;
mod kept_refs;
mod location;
mod prune;
mod record;
mod restore;
mod rewind;
mod runs;
mod snapshots;
mod store;
mod tree;
mod wording;
mod worker;

pub use handle::Checkpoints;
pub use record::Origin;
pub use runs::RunCheckpoints;
pub use wording::{how_to_get_back, listed};
