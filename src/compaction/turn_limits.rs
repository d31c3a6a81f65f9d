//! Stops automatic compaction from running over and over between two messages of the user's.

use std::fmt;

use crate::protocol::CompactionReason;
use crate::session::EntryRef;

const MAX_ATTEMPTS: u32 = 10;
const MAX_INEFFECTIVE: u32 = 3;
/// A compaction is ineffective if it saves fewer tokens than this, or a smaller share of the context.
const MIN_SAVED_TOKENS: u64 = 1024;
const MIN_SAVED_SHARE: f64 = 0.1;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TurnLimit {
    Attempts,
    Ineffective,
}

impl fmt::Display for TurnLimit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Attempts => "it has run ten times in this turn",
            Self::Ineffective => "three compactions in this turn have saved next to nothing",
        })
    }
}

#[derive(Default)]
pub(super) struct TurnLimits {
    /// The message that began the turn.
    user_message: Option<EntryRef>,
    attempts: u32,
    ineffective: u32,
    reported: Option<TurnLimit>,
}

impl TurnLimits {
    /// Starts counting afresh if `user_message` is not the one that was seen last.
    pub fn enter_turn(&mut self, user_message: Option<EntryRef>) {
        if self.user_message != user_message {
            *self = Self {
                user_message,
                ..Self::default()
            };
        }
    }

    /// The limit that forbids another compaction for this reason, if any does.
    pub fn reached(&self, reason: CompactionReason) -> Option<TurnLimit> {
        if self.attempts >= MAX_ATTEMPTS {
            return Some(TurnLimit::Attempts);
        }
        if reason == CompactionReason::Threshold && self.ineffective >= MAX_INEFFECTIVE {
            return Some(TurnLimit::Ineffective);
        }
        None
    }

    /// Notes that the user is told of `limit`. Returns false if they have just been told of it.
    pub fn mark_reported(&mut self, limit: TurnLimit) -> bool {
        let is_new = self.reported != Some(limit);
        self.reported = Some(limit);
        is_new
    }

    pub fn count_attempt(&mut self) {
        self.attempts += 1;
    }

    pub fn count_saving(&mut self, saved_tokens: u64, saved_share: f64) {
        if saved_tokens < MIN_SAVED_TOKENS || saved_share < MIN_SAVED_SHARE {
            self.ineffective += 1;
        }
    }
}
