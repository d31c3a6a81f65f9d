//! Compaction, and the disciplined profile.
