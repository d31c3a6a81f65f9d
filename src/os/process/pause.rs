//! Stops a command's timeout while the command waits for the user.

use std::cell::Cell;
use std::time::Duration;

use tokio::time::Instant;

#[derive(Default)]
pub struct Pause {
    since: Cell<Option<Instant>>,
    earlier: Cell<Duration>,
}

impl Pause {
    /// The time that `waiting` takes does not count.
    pub async fn during<T>(&self, waiting: impl Future<Output = T>) -> T {
        self.since.set(Some(Instant::now()));
        let result = waiting.await;
        self.earlier.set(self.total());
        self.since.set(None);
        result
    }

    /// `deadline`, put off by all pauses so far.
    pub(super) fn postpone(&self, deadline: Instant) -> Instant {
        deadline + self.total()
    }

    fn total(&self) -> Duration {
        let current = self.since.get().map(|since| since.elapsed());
        self.earlier.get() + current.unwrap_or_default()
    }
}
