//! What a session waits for on behalf of a command: a job on another thread, or a peer.

use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio_util::sync::CancellationToken;

use super::admission::Barrier;
use super::{Responder, Runtime};
use crate::os::Interrupter;
use crate::protocol::Failure;
use crate::protocol::command::Params;

/// What is done with the session when a wait is over.
pub(super) type Continuation = Box<dyn FnOnce(&mut Runtime)>;

pub(super) fn then(continuation: impl FnOnce(&mut Runtime) + 'static) -> Continuation {
    Box::new(continuation)
}

/// For a wait that has done all that there is to do.
pub(super) fn done() -> Continuation {
    then(|_| {})
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum JobKind {
    Plain,
    /// It answers from a snapshot. The run pauses meanwhile, so that no later event comes before the answer.
    Snapshot,
    /// It checks the images of a message, which then goes on its way.
    Images,
}

struct Job {
    kind: JobKind,
    future: LocalBoxFuture<'static, Continuation>,
}

pub(super) struct Waits {
    /// There is never a second one, since every command that could start one waits for the first.
    job: Option<Job>,
    peer_requests: FuturesUnordered<LocalBoxFuture<'static, (Option<Barrier>, Continuation)>>,
    /// The barriers among the peer requests.
    barriers: Vec<Barrier>,
    interrupter: Interrupter,
}

impl Waits {
    pub fn new(stop: &CancellationToken) -> Self {
        Self {
            job: None,
            peer_requests: FuturesUnordered::new(),
            barriers: Vec::new(),
            interrupter: Interrupter::new(stop),
        }
    }

    /// Later commands wait until the job has ended.
    pub fn start_job(&mut self, kind: JobKind, job: impl Future<Output = Continuation> + 'static) {
        debug_assert!(self.job.is_none());
        let future = job.boxed_local();
        self.job = Some(Job { kind, future });
    }

    /// Starts a job whose result is the command's reply.
    pub fn answer_later<P: Params>(
        &mut self,
        reply: Responder,
        job: impl Future<Output = Result<P::Reply, Failure>> + 'static,
    ) {
        self.start_job(JobKind::Plain, async move {
            reply.reply::<P>(job.await);
            done()
        });
    }

    /// Without a barrier, other commands go on meanwhile.
    pub fn start_peer_request(
        &mut self,
        barrier: Option<Barrier>,
        request: impl Future<Output = Continuation> + 'static,
    ) {
        self.barriers.extend(barrier);
        let tagged = async move { (barrier, request.await) };
        self.peer_requests.push(tagged.boxed_local());
    }

    /// For a peer request that an abort should end.
    pub fn cancel_token(&self) -> CancellationToken {
        self.interrupter.token()
    }

    pub fn cancel_peer_requests(&self) {
        self.interrupter.interrupt();
    }

    pub fn barrier(&self) -> Option<Barrier> {
        if self.has_job() {
            return Some(Barrier::Job);
        }
        self.barriers.iter().copied().max()
    }

    pub fn has_job(&self) -> bool {
        self.job.is_some()
    }

    pub fn pauses_work(&self) -> bool {
        self.job.as_ref().is_some_and(|job| job.kind == JobKind::Snapshot)
    }

    /// Whether a job will put a message back in the line.
    pub fn holds_message(&self) -> bool {
        self.job.as_ref().is_some_and(|job| job.kind == JobKind::Images)
    }

    pub fn is_empty(&self) -> bool {
        self.job.is_none() && self.peer_requests.is_empty()
    }

    /// The next wait to end, or `None` if there is none.
    ///
    /// A job comes first, since a peer may have sent its command ahead of the answer that is being waited for.
    pub async fn next(&mut self) -> Option<Continuation> {
        if let Some(job) = &mut self.job {
            let continuation = job.future.as_mut().await;
            self.job = None;
            return Some(continuation);
        }
        let (barrier, continuation) = self.peer_requests.next().await?;
        if let Some(place) = self.barriers.iter().position(|known| Some(*known) == barrier) {
            self.barriers.remove(place);
        }
        Some(continuation)
    }
}
