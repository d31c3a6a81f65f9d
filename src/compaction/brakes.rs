//! What stops compaction from running over and over to no purpose.

use std::time::{Duration, Instant};

use crate::protocol::CompactionReason;
use crate::providers::{Fault, ProviderError};
use crate::session::EntryRef;

const FAILURES_TO_OPEN: u32 = 3;
const OPEN_FOR: Duration = Duration::from_secs(60);
const MAX_INEFFECTIVE: u32 = 3;
const MAX_ATTEMPTS: u32 = 10;

#[derive(Default)]
pub(super) struct Brakes {
    /// The user message that the counts below belong to.
    turn: Option<EntryRef>,
    attempts: u32,
    ineffective: u32,
    reported: Option<&'static str>,
    failures_in_a_row: u32,
    opened_at: Option<Instant>,
}

impl Brakes {
    /// Why no compaction may run in this turn, if none may.
    pub fn forbids(&mut self, reason: CompactionReason, turn: Option<EntryRef>) -> Option<&'static str> {
        if std::mem::replace(&mut self.turn, turn) != turn {
            (self.attempts, self.ineffective, self.reported) = (0, 0, None);
        }
        if self.attempts >= MAX_ATTEMPTS {
            return Some("it has run ten times in this turn");
        }
        let is_futile = reason == CompactionReason::Threshold && self.ineffective >= MAX_INEFFECTIVE;
        is_futile.then_some("three compactions in this turn have saved next to nothing")
    }

    /// True once in a turn for each cause.
    pub fn is_unreported(&mut self, why: &'static str) -> bool {
        self.reported.replace(why) != Some(why)
    }

    pub fn attempted(&mut self) {
        self.attempts += 1;
    }

    pub fn yielded(&mut self, saved_tokens: u64, share: f64) {
        self.ineffective += u32::from(saved_tokens < 1024 || share < 0.1);
    }

    /// While the breaker is open, the model is not asked for a summary.
    pub fn is_open(&self) -> bool {
        self.opened_at.is_some_and(|opened| opened.elapsed() < OPEN_FOR)
    }

    pub fn observe<T>(&mut self, summary: &Result<T, ProviderError>) {
        match summary {
            Ok(_) => (self.failures_in_a_row, self.opened_at) = (0, None),
            Err(error) if matches!(error.fault, Fault::Aborted | Fault::Limit) => {}
            Err(_) => {
                self.failures_in_a_row += 1;
                self.opened_at = (self.failures_in_a_row >= FAILURES_TO_OPEN).then(Instant::now);
            }
        }
    }
}
