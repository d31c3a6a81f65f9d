//! A session's one piece of long work: a run, or a summary that a command asked for.

use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use tokio_util::sync::CancellationToken;

use super::admission::Activity;
use super::{Conversation, Responder, Runtime};
use crate::agent::{OutputSchema, Phase};
use crate::boomerang::Task;
use crate::protocol::command::{Compact, NavigateTree};
use crate::protocol::reply::Leaf;
use crate::protocol::{Event, Failure, Message};
use crate::session::entry::Kind;
use crate::session::{EntryRef, Session};

pub(super) struct Work {
    pub kind: WorkKind,
    /// The aborts that are answered when it has ended.
    pub waiters: Vec<Responder>,
    conversation: Rc<Conversation>,
    cancel: CancellationToken,
    future: LocalBoxFuture<'static, ()>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum WorkKind {
    /// It ends with `agent_settled`.
    Run,
    /// A compaction or a branch summary. It ends with its command's response.
    Summary,
}

/// What a run is to do.
pub(super) enum Assignment {
    Message {
        message: Box<Message>,
        schema: Option<OutputSchema>,
    },
    Task(Box<Task>),
}

#[derive(PartialEq)]
pub(super) enum Progress {
    ActivityChanged,
    Ended,
}

impl Work {
    pub fn activity(&self) -> Activity {
        if self.cancel.is_cancelled() {
            return Activity::Stopping;
        }
        match (self.kind, self.conversation.phase.get()) {
            (WorkKind::Summary, _) => Activity::Summarizing,
            (WorkKind::Run, Phase::Working) => Activity::Running,
            (WorkKind::Run, Phase::Checking) => Activity::Checking,
            (WorkKind::Run, Phase::Finishing) if self.conversation.compactor.is_compacting() => Activity::Compacting,
            (WorkKind::Run, Phase::Finishing) => Activity::Finishing,
        }
    }

    /// Drives the work until something happens that waiting commands depend on. `None` if there is no work.
    pub async fn advance(work: &mut Option<Self>) -> Option<Progress> {
        let work = work.as_mut()?;
        let before = work.activity();
        let progress = poll_fn(|context| match work.future.poll_unpin(context) {
            Poll::Ready(()) => Poll::Ready(Progress::Ended),
            Poll::Pending if work.activity() != before => Poll::Ready(Progress::ActivityChanged),
            Poll::Pending => Poll::Pending,
        });
        Some(progress.await)
    }
}

impl Runtime {
    fn start_work<F: Future<Output = ()> + 'static>(
        &mut self,
        kind: WorkKind,
        work: impl FnOnce(Rc<Conversation>, CancellationToken) -> F,
    ) {
        let conversation = self.conversation();
        conversation.is_running.set(kind == WorkKind::Run);
        conversation.phase.set(Phase::Working);
        let cancel = self.stop.child_token();
        self.work = Some(Work {
            kind,
            waiters: Vec::new(),
            future: work(conversation.clone(), cancel.clone()).boxed_local(),
            conversation,
            cancel,
        });
    }

    pub(super) fn cancel_work(&self) {
        if let Some(work) = &self.work {
            work.cancel.cancel();
        }
    }

    pub(super) fn end_work(&mut self) {
        let Some(work) = self.work.take() else { return };
        work.conversation.is_running.set(false);
        work.conversation.record_notes();
        self.record_shell_commands();
        for waiter in work.waiters {
            waiter.done();
        }
    }

    pub(super) fn start_run(&mut self, assignment: Assignment) {
        self.start_work(WorkKind::Run, |conversation, cancel| async move {
            let settled = conversation.run(assignment, &cancel).await;
            conversation.agent.events.emit(Event::AgentSettled(settled));
        });
    }

    pub(super) fn compact(&mut self, params: Compact, reply: Responder) {
        self.start_work(WorkKind::Summary, |conversation, cancel| async move {
            let instructions = params.custom_instructions.as_deref();
            let compacted = conversation.compactor.on_request(instructions, &cancel).await;
            let synced = conversation.agent.log.sync().await;
            reply.reply_large::<Compact>(synced.and(compacted)).await;
        });
    }

    pub(super) fn navigate(&mut self, params: NavigateTree, reply: Responder) {
        if let Err(busy) = self.require_idle() {
            return reply.fail(busy);
        }
        let conversation = self.conversation();
        let destination = match Destination::find(&conversation.agent.session(), &params.entry_id) {
            Ok(destination) => destination,
            Err(failure) => return reply.fail(failure),
        };
        if params.summarize != Some(true) {
            return self.waits.answer_later::<NavigateTree>(reply, async move {
                conversation.agent.log.navigate(destination.leaf).await;
                conversation.save_position(destination)
            });
        }
        self.start_work(WorkKind::Summary, |conversation, cancel| async move {
            match conversation.compactor.leave_branch(destination.leaf, &cancel).await {
                Ok(()) => reply.reply::<NavigateTree>(conversation.save_position(destination)),
                Err(failure) => reply.fail(failure),
            }
        });
    }
}

/// Where `navigate_tree` goes.
struct Destination {
    leaf: Option<EntryRef>,
    editor_text: Option<String>,
}

impl Destination {
    /// As in pi, going to a user's message goes to just before it, and hands its text back to be edited.
    fn find(session: &Session, entry_id: &str) -> Result<Self, Failure> {
        let entry = session.find(entry_id)?;
        if session.kind(entry) != Kind::User {
            return Ok(Self {
                leaf: Some(entry),
                editor_text: None,
            });
        }
        Ok(Self {
            leaf: session.parent(entry),
            editor_text: session.message(entry).map(|message| message.text()),
        })
    }
}

impl Conversation {
    fn save_position(&self, destination: Destination) -> Result<Leaf, Failure> {
        let mut session = self.agent.session_mut();
        self.agent.selector.log_after_move(&self.agent.project(), &mut session);
        session.flush()?;
        Ok(Leaf {
            leaf_id: session.leaf_id(),
            editor_text: destination.editor_text,
        })
    }
}
