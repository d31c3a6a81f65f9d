//! The long work: a run from its first message to `agent_settled`, and the summaries that commands ask for.

use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use super::{Conversation, Responder, Runtime, WorkKind};
use crate::agent::{Ending, FollowUps, OutputSchema, Run};
use crate::boomerang::Task;
use crate::protocol::command::{Compact, NavigateTree};
use crate::protocol::reply::Leaf;
use crate::protocol::{Event, Failure, Message, Outcome, Settled};
use crate::session::EntryRef;
use crate::session::entry::Kind;

pub(super) enum Job {
    Message {
        message: Box<Message>,
        schema: Option<OutputSchema>,
    },
    Task(Box<Task>),
}

impl Runtime {
    pub(super) fn start_run(&mut self, job: Job) {
        self.begin(WorkKind::Run, |conversation, cancel| async move {
            let settled = conversation.perform(job, &cancel).await;
            conversation.agent.emit(Event::AgentSettled(settled));
        });
    }

    pub(super) fn compact(&mut self, params: Compact, reply: Responder) {
        self.begin(WorkKind::Summary, |conversation, cancel| async move {
            let result = conversation
                .compactor
                .on_request(params.custom_instructions.as_deref(), &cancel)
                .await;
            reply.reply::<Compact>(conversation.agent.sync().await.and(result));
        });
    }

    pub(super) fn navigate(&mut self, params: NavigateTree, reply: Responder) {
        let conversation = self.conversation();
        let (target, editor_text) = match self
            .require_idle()
            .and_then(|()| conversation.destination(&params.entry_id))
        {
            Ok(destination) => destination,
            Err(failure) => return reply.fail(failure),
        };
        let arrive = move |conversation: &Conversation, moved: Result<(), Failure>| {
            let leaf = moved.and_then(|()| conversation.save_position(editor_text));
            reply.reply::<NavigateTree>(leaf);
        };
        if params.summarize != Some(true) {
            conversation.agent.session_mut().navigate(target);
            return arrive(&conversation, Ok(()));
        }
        self.begin(WorkKind::Summary, |conversation, cancel| async move {
            arrive(
                &conversation,
                conversation.compactor.leave_branch(target, &cancel).await,
            );
        });
    }
}

impl Conversation {
    fn save_position(&self, editor_text: Option<String>) -> Result<Leaf, Failure> {
        self.agent.log_selection_after_move();
        let mut session = self.agent.session_mut();
        session.flush()?;
        Ok(Leaf {
            leaf_id: session.leaf_id(),
            editor_text,
        })
    }

    /// As in pi, going to a user's message goes to just before it, and hands its text back to be edited.
    fn destination(&self, id: &str) -> Result<(Option<EntryRef>, Option<String>), Failure> {
        let session = self.agent.session();
        let entry = session.find(id)?;
        Ok(match session.kind(entry) {
            Kind::User => (
                session.parent(entry),
                session.message(entry).map(|message| message.text()),
            ),
            _ => (Some(entry), None),
        })
    }

    async fn perform(&self, job: Job, cancel: &CancellationToken) -> Settled {
        let agent = &self.agent;
        let make_room = |pressure| self.compactor.make_room(pressure, cancel).boxed_local();
        let (run, mut schema) = (Run::new(agent, cancel, &make_room), None);
        let mut ending = match job {
            Job::Task(task) => Box::pin(self.boomerang.run(&run, *task)).await,
            Job::Message {
                message,
                schema: wanted,
            } => {
                schema = wanted;
                Box::pin(self.boomerang.close_interrupted(&run)).await;
                // What an earlier process changed is not this run's.
                run.report.take();
                run.converse(
                    schema.iter().map(OutputSchema::instruction).chain([*message]).collect(),
                    FollowUps::Take,
                )
                .await
            }
        };
        loop {
            ending = Box::pin(self.carry_on(&run, ending, schema.as_ref())).await;
            agent.changes.update_reports().await;
            if ending.is_completed() {
                Box::pin(self.compactor.after_run(cancel, self.expects_more.get())).await;
            }
            if let (Err(failure), Outcome::Completed) = (agent.sync().await, ending.outcome) {
                ending = Ending::failed(failure.message);
            }
            // A message that was queued during those last waits still belongs to this run.
            if !ending.is_completed() || agent.queued_count() == 0 || cancel.is_cancelled() {
                break;
            }
        }
        self.boomerang.drop_requests();
        if ending.outcome == Outcome::Aborted {
            self.compactor.drop_speculation();
        }
        Settled {
            verification: run.report.borrow().verification(),
            output: ending.output,
            ..Settled::new(ending.outcome, ending.error)
        }
    }

    /// Goes on for as long as something is left: what the model asked of the boomerang tool, queued messages, the checks.
    async fn carry_on(&self, run: &Run<'_>, mut ending: Ending, schema: Option<&OutputSchema>) -> Ending {
        let mut is_checked = false;
        while ending.is_completed() {
            let next = if let Some(next) = self.boomerang.after_turn(run).await {
                next
            } else if self.agent.queued_count() > 0 {
                run.converse(Vec::new(), FollowUps::Take).await
            } else if std::mem::replace(&mut is_checked, true) {
                break;
            } else {
                match (run.remind_if_unverified(FollowUps::Take).await, schema) {
                    (reminded, Some(schema)) if reminded.is_completed() => run.require_output(schema).await,
                    (reminded, _) => reminded,
                }
            };
            ending = Ending {
                output: next.output.or(ending.output),
                ..next
            };
        }
        ending
    }
}
