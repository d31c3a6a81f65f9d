//! One task for each open session. It takes up the session's commands in order, beside the one piece of long work
//! that may be under way, so an abort or a query is never held back. Knows nothing of framing or other sessions.

mod conversation;
mod dispatch;
mod files;
mod peers;
mod prompt;
mod queries;
mod responder;
mod settings;
mod shell;
mod tasks;
mod work;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::panic::AssertUnwindSafe;
use std::rc::Rc;

pub use conversation::{Conversation, Start, off_thread};
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
pub use responder::Responder;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::agent::Agent;
use crate::extensions::Extensions;
use crate::protocol::reply::State;
use crate::protocol::{Command, Event, Message, NoticeLevel, Outcome, Settled};

/// A command on its way to a session.
pub type Letter = (Command, Responder);

/// The server's hold on a session.
pub struct Handle {
    /// `None` tells the session to end once it has nothing left to do.
    inbox: mpsc::UnboundedSender<Option<Letter>>,
    current: Rc<RefCell<Rc<Conversation>>>,
    stop: CancellationToken,
    task: tokio::task::JoinHandle<()>,
}

impl Handle {
    /// `stop` aborts the session's work and ends it.
    pub fn spawn(conversation: Conversation, stop: CancellationToken) -> Self {
        let extensions = Extensions::of(&conversation.agent);
        let ((inbox, letters), current) = (mpsc::unbounded_channel(), Rc::new(RefCell::new(Rc::new(conversation))));
        let runtime = Runtime {
            current: current.clone(),
            activity: Activity::Idle,
            waiting: VecDeque::new(),
            commands: FuturesUnordered::new(),
            stop_commands: stop.child_token(),
            unrecorded: Vec::new(),
            extensions,
            gate: None,
            errands: FuturesUnordered::new(),
            stop_errands: stop.child_token(),
            stop: stop.clone(),
        };
        Self {
            inbox,
            current,
            stop,
            task: tokio::task::spawn_local(runtime.guarded(letters)),
        }
    }

    /// If the session has ended, the responder says so as it is dropped.
    pub fn send(&self, letter: Letter) {
        let _ = self.inbox.send(Some(letter));
    }

    pub fn is_alive(&self) -> bool {
        !self.inbox.is_closed()
    }

    /// Whether it has saved and let go of its file.
    pub fn has_ended(&self) -> bool {
        self.task.is_finished()
    }

    pub fn state(&self) -> State {
        self.current.borrow().state()
    }

    pub fn agent(&self) -> Rc<Agent> {
        self.current.borrow().agent.clone()
    }

    /// Lets the session finish what it has accepted. Resolves once it takes no more commands.
    pub fn finish(&self) -> impl Future<Output = ()> + use<> {
        self.current.borrow().expects_more.set(false);
        let inbox = self.inbox.clone();
        let _ = inbox.send(None);
        async move { inbox.closed().await }
    }

    /// Aborts its work. Resolves once it has saved and let go of its file.
    pub fn end(self) -> impl Future<Output = ()> {
        self.stop.cancel();
        self.task.map(drop)
    }
}

struct Runtime {
    current: Rc<RefCell<Rc<Conversation>>>,
    activity: Activity,
    /// Commands that cannot be taken up until the activity has ended, and those behind them.
    waiting: VecDeque<Letter>,
    /// The client's own `bash` commands.
    commands: FuturesUnordered<LocalBoxFuture<'static, shell::Finished>>,
    stop_commands: CancellationToken,
    /// Their records, which must not land in the middle of a run.
    unrecorded: Vec<Message>,
    extensions: Rc<Extensions>,
    gate: Option<Gate>,
    /// Dialogs, and slash commands that a peer is handling.
    errands: FuturesUnordered<LocalBoxFuture<'static, Sequel>>,
    stop_errands: CancellationToken,
    stop: CancellationToken,
}

/// What is to be done when a wait is over.
type Sequel = Box<dyn FnOnce(&mut Runtime)>;

/// A wait that later commands must not pass: for extensions to start, or for the input hooks.
struct Gate {
    lets_queries_by: bool,
    future: LocalBoxFuture<'static, Sequel>,
}

enum Activity {
    Idle,
    Busy(Work),
}

struct Work {
    kind: WorkKind,
    cancel: CancellationToken,
    future: LocalBoxFuture<'static, ()>,
    /// Commands that are answered when it is over.
    waiters: Vec<Responder>,
}

#[derive(Clone, Copy, PartialEq)]
enum WorkKind {
    /// It ends with `agent_settled`.
    Run,
    /// A compaction or branch summary that a command asked for. It ends with that command's response.
    Summary,
}

impl Runtime {
    fn conversation(&self) -> Rc<Conversation> {
        self.current.borrow().clone()
    }

    fn work(&mut self) -> Option<&mut Work> {
        if let Activity::Busy(work) = &mut self.activity {
            Some(work)
        } else {
            None
        }
    }

    fn begin<F: Future<Output = ()> + 'static>(
        &mut self,
        kind: WorkKind,
        work: impl FnOnce(Rc<Conversation>, CancellationToken) -> F,
    ) {
        let (conversation, cancel) = (self.conversation(), self.stop.child_token());
        conversation.is_running.set(kind == WorkKind::Run);
        self.activity = Activity::Busy(Work {
            kind,
            future: work(conversation, cancel.clone()).boxed_local(),
            cancel,
            waiters: Vec::new(),
        });
    }

    /// A panic ends this session alone, and everything that it had accepted still gets its answer.
    async fn guarded(mut self, mut letters: mpsc::UnboundedReceiver<Option<Letter>>) {
        let served = AssertUnwindSafe(self.serve(&mut letters)).catch_unwind().await;
        letters.close();
        let conversation = self.conversation();
        if served.is_err() {
            let error = "A fault in rang ended this session. Its file is intact, and can be opened again.";
            conversation.agent.notify(NoticeLevel::Error, error);
            if self.work().is_some_and(|work| work.kind == WorkKind::Run) {
                conversation
                    .agent
                    .emit(Event::AgentSettled(Settled::new(Outcome::Failed, Some(error.into()))));
            }
        }
        self.extensions.stop(&conversation.agent).await;
        conversation.close().await;
    }

    async fn serve(&mut self, letters: &mut mpsc::UnboundedReceiver<Option<Letter>>) {
        let (mut is_finishing, mut is_stopped) = (false, false);
        self.start_extensions();
        loop {
            self.take_up_waiting().await;
            let (is_busy, is_gated) = (self.work().is_some(), self.gate.is_some());
            let (has_commands, has_errands) = (!self.commands.is_empty(), !self.errands.is_empty());
            if (is_stopped || (is_finishing && letters.is_empty()))
                && !(is_busy || is_gated || has_commands || has_errands)
            {
                return;
            }
            let Self {
                activity,
                commands,
                gate,
                errands,
                stop,
                ..
            } = self;
            tokio::select! {
                biased;
                () = stop.cancelled(), if !is_stopped => is_stopped = true,
                () = async { if let Activity::Busy(work) = activity { work.future.as_mut().await } }, if is_busy => self.finish(),
                Some(finished) = commands.next(), if has_commands => self.command_ended(finished),
                // Before the next two, so that what a peer sent ahead of its answer has been taken up by then.
                letter = letters.recv(), if !is_stopped => match letter {
                    Some(Some(letter)) => self.receive(letter).await,
                    Some(None) => is_finishing = true,
                    None => self.stop.cancel(),
                },
                Some(sequel) = async { Some(gate.as_mut()?.future.as_mut().await) }, if is_gated => {
                    self.gate = None;
                    sequel(self);
                }
                Some(sequel) = errands.next(), if has_errands => sequel(self),
            }
        }
    }

    fn finish(&mut self) {
        self.conversation().is_running.set(false);
        if let Activity::Busy(work) = std::mem::replace(&mut self.activity, Activity::Idle) {
            self.conversation().record_notes();
            self.record_commands();
            work.waiters.into_iter().for_each(Responder::done);
        }
    }

    async fn receive(&mut self, (command, responder): Letter) {
        if self.may_overtake(&command, responder.peer.kind) {
            self.dispatch(command, responder).await;
        } else {
            self.waiting.push_back((command, responder));
        }
    }

    async fn take_up_waiting(&mut self) {
        while let Some((command, responder)) = self.waiting.pop_front() {
            if self.stop.is_cancelled() {
                continue;
            }
            if !self.make_way_for(&command) {
                return self.waiting.push_front((command, responder));
            }
            self.dispatch(command, responder).await;
        }
    }
}
