//! When to send a failed request again.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::Agent;
use crate::protocol::Retry;
use crate::providers::{Fault, ProviderError};

/// The failures in a row of one request.
#[derive(Default)]
pub struct Backoff {
    pub attempts: u32,
}

impl Backoff {
    /// The next retry, if there is to be one. A provider that asks for a longer wait than the settings allow gets none.
    pub fn next(&mut self, agent: &Agent, error: &mut ProviderError) -> Option<Retry> {
        let settings = agent.setup().config.settings.retry;
        if error.fault != Fault::Transient || !agent.switches.get().auto_retry || self.attempts >= settings.max_retries
        {
            return None;
        }
        let doubled = settings
            .base_delay_ms
            .saturating_mul(1 << self.attempts.min(30))
            .min(settings.max_agent_delay_ms);
        let delay_ms = error
            .retry_after
            .map_or(doubled, |wait| u64::try_from(wait.as_millis()).unwrap_or(u64::MAX));
        if delay_ms > settings.max_agent_delay_ms {
            error.message += &format!(
                " (the provider asks for a wait of {} s, more than retry.maxAgentDelayMs)",
                delay_ms / 1000
            );
            return None;
        }
        self.attempts += 1;
        Some(Retry {
            attempt: self.attempts,
            max_attempts: settings.max_retries,
            delay_ms,
            error_message: error.message.clone(),
        })
    }
}

impl Agent {
    /// False if the wait was cut short.
    pub async fn wait_for_retry(&self, retry: &Retry, cancel: &CancellationToken) -> bool {
        let given_up = self.retry_wait.borrow().clone();
        let sleep = tokio::time::sleep(Duration::from_millis(retry.delay_ms));
        cancel
            .run_until_cancelled(given_up.run_until_cancelled(sleep))
            .await
            .flatten()
            .is_some()
    }

    pub fn abort_retry(&self) {
        self.retry_wait.take().cancel();
    }
}
