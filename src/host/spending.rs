//! What the process has spent, against the caps of its flags.

use std::cell::Cell;

use crate::config::Limits;
use crate::protocol::Usage;

pub struct Spending {
    limits: Limits,
    /// Requests that were answered or are under way, so that parallel sessions cannot pass the cap together.
    turns: Cell<u64>,
    usage: Cell<Usage>,
}

impl Spending {
    pub(super) fn new(limits: Limits) -> Self {
        Self {
            limits,
            turns: Cell::default(),
            usage: Cell::default(),
        }
    }

    pub fn turns(&self) -> u64 {
        self.turns.get()
    }

    pub fn usage(&self) -> Usage {
        self.usage.get()
    }

    pub fn begin_turn(&self) {
        self.turns.update(|turns| turns + 1);
    }

    /// A request that failed is no turn, though its tokens count.
    pub fn end_turn(&self, usage: Usage, was_answered: bool) {
        self.add(usage);
        if !was_answered {
            self.turns.update(|turns| turns - 1);
        }
    }

    pub fn add(&self, usage: Usage) {
        let mut total = self.usage.get();
        total += usage;
        self.usage.set(total);
    }

    /// The limit that forbids another request, if one does.
    pub fn limit_reached(&self) -> Option<String> {
        let usage = self.usage.get();
        let flag = match self.limits {
            Limits { turns: Some(limit), .. } if self.turns.get() >= limit => format!("--max-turns {limit}"),
            Limits {
                tokens: Some(limit), ..
            } if usage.total_tokens >= limit => format!("--max-tokens {limit}"),
            Limits { cost: Some(limit), .. } if usage.cost.total >= limit => format!("--max-cost {limit}"),
            _ => return None,
        };
        Some(format!("The limit {flag} was reached"))
    }
}
