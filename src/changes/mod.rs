//! What calls really did: changed files from the disk, and validations from exit codes.
//! Knows nothing of the agent or its tools. A caller describes each call by an [`Effect`] and an [`Outcome`].
//!
//! Each session has a [`ChangeTracker`]. The sessions in one folder share an index of its files, which is scanned
//! once and then kept up to date by a watcher. Only `checkpoints` writes to the workspace.

pub mod checkpoints;
mod effect;
mod excerpt;
mod file_state;
mod hidden_checks;
mod index;
mod interval;
mod outcome;
mod report;
mod reruns;
mod tracker;
mod user_check;
mod validation;
pub mod weakened_tests;
mod workspace;

pub use effect::Effect;
pub use excerpt::excerpt;
pub use hidden_checks::{CheckExit, CheckProbe};
pub use index::{SeenEnvFiles, is_env_file};
pub use outcome::{CallStatus, Outcome, PastCall};
pub use report::{CommandFailure, Report, verification_of};
pub use tracker::{ChangeTracker, LiveReport};
pub use user_check::UserCheck;
pub use workspace::{Exclusions, Scope};

/// The mutexes of this folder are only taken off the shared thread. A panic in one session's work must not end the
/// other sessions, so a poisoned one is still used.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
