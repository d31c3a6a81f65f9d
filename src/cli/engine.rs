//! A server on this process's stdout and signals.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::event_log::EventLog;
use super::flags::Flags;
use super::status::Status;
use crate::config::{Environment, Options};
use crate::host::{Host, Sink};
use crate::protocol::{ErrorCode, Failure, SessionHeader};
use crate::server::{self, EventFilter, Server, Writer, stdio};

/// Once it is told to stop, the process does not wait longer than this for a reader that has stalled.
const LAST_OUTPUT_WAIT: Duration = Duration::from_millis(700);

pub(super) struct Engine {
    pub writer: Rc<Writer>,
    /// Cancelled by a signal or by the end of stdout.
    pub stop: CancellationToken,
    /// That of the first session.
    pub header: SessionHeader,
    signal: Rc<Cell<Option<i32>>>,
    /// Leads to the writer, and to the event log if there is one.
    sink: Rc<dyn Sink>,
}

impl Engine {
    /// `wrap` may put something between the sessions and the writer.
    pub async fn start(
        env: Environment,
        options: Options,
        flags: &Flags,
        wrap: impl FnOnce(Rc<Writer>) -> Rc<dyn Sink>,
    ) -> Result<(Self, Server), Failure> {
        let stop = CancellationToken::new();
        let signal =
            stdio::watch_signals(stop.clone()).map_err(|error| ErrorCode::IoError.because(error.to_string()))?;
        let writer = Writer::spawn(
            stdio::stdout(),
            EventFilter {
                only: flags.events.clone(),
                no_deltas: flags.no_deltas,
            },
            stop.clone(),
        );
        let mut sink = wrap(writer.clone());
        if let Some(path) = &options.event_log {
            sink = Rc::new(EventLog::open(path, sink)?);
        }
        let (host, from_extensions) = Host::new(env, options, sink.clone());
        let first = server::open_first(&host, &flags.start()).await?;
        if let Some(name) = &flags.name {
            first.store_name(name)?;
        }
        let free_model = first.agent.selection().model.filter(|model| !model.has_prices());
        if let (Some(model), Some(_)) = (free_model, host.options.limits.cost) {
            host.warn(&format!(
                "{model} has no prices, so --max-cost cannot stop it; use --max-tokens"
            ));
        }
        stdio::watch_stdout(stop.clone());
        let header = first.agent.session().header().clone();
        Ok((
            Self {
                writer,
                stop: stop.clone(),
                header,
                signal,
                sink,
            },
            Server::new(first, from_extensions, stop),
        ))
    }

    /// Writes out what is left, and returns the exit status.
    pub async fn finish(self, status: Status) -> i32 {
        let was_stopped = self.stop.is_cancelled();
        let give_up = async {
            self.stop.cancelled().await;
            tokio::time::sleep(LAST_OUTPUT_WAIT).await;
        };
        tokio::select! {
            () = self.sink.drained() => {}
            () = give_up => {}
        }
        let output_was_lost = was_stopped || self.writer.has_failed();
        self.signal.get().map_or(
            if output_was_lost && status == Status::Done {
                Status::Failed
            } else {
                status
            } as i32,
            |signal| 128 + signal,
        )
    }
}
