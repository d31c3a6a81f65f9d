//! Stops asking the model for summaries for a while once several in a row have failed.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::providers::{Fault, ProviderError};

const FAILURES_TO_OPEN: u32 = 3;
const OPEN_FOR: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct CircuitBreaker {
    failures_in_a_row: Cell<u32>,
    opened_at: Cell<Option<Instant>>,
}

impl CircuitBreaker {
    /// While the breaker is open, only the `compact` command asks the model for a summary.
    pub fn is_open(&self) -> bool {
        self.opened_at.get().is_some_and(|opened| opened.elapsed() < OPEN_FOR)
    }

    pub fn record<T>(&self, summary: &Result<T, ProviderError>) {
        match summary {
            Ok(_) => {
                self.failures_in_a_row.set(0);
                self.opened_at.set(None);
            }
            // An abort or a spending limit says nothing about the model.
            Err(error) if matches!(error.fault, Fault::Aborted | Fault::Limit) => {}
            Err(_) => {
                let failures = self.failures_in_a_row.get() + 1;
                self.failures_in_a_row.set(failures);
                if failures >= FAILURES_TO_OPEN {
                    self.opened_at.set(Some(Instant::now()));
                }
            }
        }
    }
}
