//! What calls really did: changed files from the disk, and validations from exit codes.
//! Knows nothing of the agent or its tools. A caller describes each call by an [`Effect`] and an [`Outcome`].

mod effect;
mod report;
mod scan;
mod tracker;
mod validation;

pub use effect::{CommandExit, Effect, Outcome, PastCall};
pub use report::Report;
pub use scan::Exclusions;
pub use tracker::{ChangeTracker, LiveReport, Scope};
