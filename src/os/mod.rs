//! The lowest layer: how rang uses the operating system. Knows nothing of settings or sessions.

pub mod cmdline;
pub mod git;
