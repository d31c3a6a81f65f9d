//! What a shell command would do. Knows nothing of tools or sessions.

pub mod script;
