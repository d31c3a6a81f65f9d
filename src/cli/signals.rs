//! SIGTERM, SIGINT and SIGHUP. They are watched on a thread of their own, so they work whatever the others do.

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// The sessions must have killed their commands before a second signal can end the process.
const KILL_TIME: Duration = Duration::from_millis(50);
/// Every entry has been written by the time of its event, so an exit after this long loses none.
const SHUTDOWN_LIMIT: Duration = Duration::from_secs(4);

pub(super) struct Signals {
    exit_status: Arc<OnceLock<i32>>,
}

struct Listener {
    terminate: Signal,
    interrupt: Signal,
    hangup: Signal,
}

impl Signals {
    /// The first signal cancels `stop`. A second one ends the process, as does a shutdown that takes too long.
    pub fn watch(stop: CancellationToken) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let mut listener = {
            let _in_runtime = runtime.enter();
            Listener::new()?
        };
        let exit_status = Arc::new(OnceLock::new());
        let shared_status = exit_status.clone();
        let wait_for_signals = async move {
            let first = listener.next_exit_status().await;
            shared_status.get_or_init(|| first);
            stop.cancel();
            tokio::time::sleep(KILL_TIME).await;
            let second = tokio::time::timeout(SHUTDOWN_LIMIT, listener.next_exit_status()).await;
            std::process::exit(second.unwrap_or(first));
        };
        std::thread::spawn(move || runtime.block_on(wait_for_signals));
        Ok(Self { exit_status })
    }

    /// The status that a shell expects after the signal that has come, if one has.
    pub fn exit_status(&self) -> Option<i32> {
        self.exit_status.get().copied()
    }
}

impl Listener {
    fn new() -> io::Result<Self> {
        // With a handler, a file-size limit is an error from `write` instead of the end of the process.
        // tokio keeps the handler installed after its stream is dropped.
        let _file_too_large = signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?;
        Ok(Self {
            terminate: signal(SignalKind::terminate())?,
            interrupt: signal(SignalKind::interrupt())?,
            hangup: signal(SignalKind::hangup())?,
        })
    }

    async fn next_exit_status(&mut self) -> i32 {
        let kind = tokio::select! {
            _ = self.terminate.recv() => SignalKind::terminate(),
            _ = self.interrupt.recv() => SignalKind::interrupt(),
            _ = self.hangup.recv() => SignalKind::hangup(),
        };
        128 + kind.as_raw_value()
    }
}
