//! The commands that are about to make a session let go of its file.
//!
//! A script may send such a command, and then use that file elsewhere without waiting for the response.

use std::time::Duration;

use tokio_util::sync::{CancellationToken, DropGuard};

use crate::protocol::{ErrorCode, Failure};

/// A change of file can itself be held up, by an extension for example.
const MAX_WAIT: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub struct FileChanges {
    /// Each is cancelled when its command has been answered.
    pending: Vec<CancellationToken>,
}

impl FileChanges {
    /// The change is pending until the guard is dropped.
    pub fn begin(&mut self) -> DropGuard {
        self.pending.retain(|change| !change.is_cancelled());
        let change = CancellationToken::new();
        self.pending.push(change.clone());
        change.drop_guard()
    }

    /// If `attempt` finds a file locked, it is made once more after these changes.
    pub async fn retry_if_locked<T>(&self, attempt: impl AsyncFn() -> Result<T, Failure>) -> Result<T, Failure> {
        match attempt().await {
            Err(failure) if failure.code == ErrorCode::SessionLocked && !self.pending.is_empty() => {
                // After the timeout, the second attempt reports the lock.
                let _ = tokio::time::timeout(MAX_WAIT, self.all_ended()).await;
                attempt().await
            }
            result => result,
        }
    }

    async fn all_ended(&self) {
        for change in &self.pending {
            change.cancelled().await;
        }
    }
}
