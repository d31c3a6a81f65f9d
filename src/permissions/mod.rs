//! What the model may do: rules that are checked before each call, and the sandbox that its commands run in.
//!
//! This module decides, and never asks anybody. It knows nothing of sessions or tickets. Start at [`Policy`].

mod approvals;
pub mod bash_syntax;
mod caches;
mod command_patterns;
mod control_files;
mod git;
mod git_config;
mod judge;
mod monitor;
mod network;
mod places;
mod policy;
mod publishing;
mod rules;
mod sandbox;
mod secrets;
mod signing;
mod startup_files;
mod tool_variables;
mod zones;

pub use control_files::{ControlFiles, Review};
pub use git::Repository;
pub use judge::{Call, Target, Verdict};
pub use network::HostFilter;
pub use places::is_writable;
pub use policy::Policy;
pub use sandbox::{CommandSlot, enable_self_test};
