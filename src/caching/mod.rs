//! Keeps the bill for the prompt small: folds old tool output at a new prompt, and keeps the provider's cache warm.
//!
//! Every decision follows from the model's prices and from what this session has seen. Knows nothing of commands.

mod folding;
mod pauses;
mod warming;

pub use folding::{NextWork, fold_if_due};
pub use warming::Warmer;
