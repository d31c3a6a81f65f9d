//! The loop: ask the model, run its calls, and repeat until it has finished.

use std::cell::Cell;
use std::sync::Arc;

use futures_util::future::LocalBoxFuture;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::evidence::Account;
use super::repeats::{Repeats, Verdict};
use super::{Agent, Answer, Backoff};
use crate::config::Profile;
use crate::protocol::command::Queue;
use crate::protocol::{ErrorCode, Event, Message, Outcome, StopReason, Usage};
use crate::providers::{Draft, Fault, ProviderError};
use crate::session::entry::{ContextEdit, Kind};

/// A moment at which the context may have to shrink.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pressure {
    BeforeRequest {
        after_tools: bool,
    },
    BeforeTask,
    /// The provider refused the request as too long.
    Overflow,
}

/// Whether queued follow-up messages are taken. Inside a task they wait for its end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FollowUps {
    Take,
    Leave,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Ending {
    pub outcome: Outcome,
    pub error: Option<String>,
    /// The final answer as data, once it has met its schema.
    pub output: Option<Value>,
}

impl Ending {
    pub const COMPLETED: Self = Self {
        outcome: Outcome::Completed,
        error: None,
        output: None,
    };
    pub const ABORTED: Self = Self {
        outcome: Outcome::Aborted,
        error: None,
        output: None,
    };

    pub fn failed(error: impl Into<String>) -> Self {
        Self {
            outcome: Outcome::Failed,
            error: Some(error.into()),
            output: None,
        }
    }

    pub fn is_completed(&self) -> bool {
        self.outcome == Outcome::Completed
    }
}

impl From<ProviderError> for Ending {
    fn from(error: ProviderError) -> Self {
        match error.fault {
            Fault::Aborted => Self::ABORTED,
            Fault::Limit => Self {
                outcome: Outcome::Limit,
                ..Self::failed(error.message)
            },
            Fault::Transient | Fault::Overflow | Fault::Permanent => Self::failed(error.message),
        }
    }
}

/// All the work that one command starts.
pub struct Run<'a> {
    pub agent: &'a Agent,
    pub cancel: &'a CancellationToken,
    /// Says whether the context shrank.
    pub make_room: &'a dyn Fn(Pressure) -> LocalBoxFuture<'a, bool>,
    /// What the run has done to files.
    pub account: Account,
    pub(super) reminded: Cell<bool>,
}

/// What outlasts a failed request.
#[derive(Default)]
struct Attempts {
    backoff: Backoff,
    /// Whether an overflow has been answered with a compaction since the last good reply.
    compacted: bool,
    repeats: Repeats,
}

impl<'a> Run<'a> {
    pub fn new(
        agent: &'a Agent,
        cancel: &'a CancellationToken,
        make_room: &'a dyn Fn(Pressure) -> LocalBoxFuture<'a, bool>,
    ) -> Self {
        Self {
            agent,
            cancel,
            make_room,
            account: agent.evidence.open_account(),
            reminded: Cell::new(false),
        }
    }

    /// Sends `input`, and goes on through tool calls, queued messages, retries and overflows.
    pub async fn converse(&self, mut input: Vec<Message>, follow_ups: FollowUps) -> Ending {
        let (agent, mut attempts) = (self.agent, Attempts::default());
        agent.session_mut().answer_open_calls();
        agent.log_selection(false);
        if let Err(why) = agent.hook_before_run(&mut input, self.cancel).await {
            return if self.cancel.is_cancelled() {
                Ending::ABORTED
            } else {
                Ending::failed(why)
            };
        }
        let ending = loop {
            agent.emit(Event::AgentStart);
            let mut messages = Vec::new();
            let mut stop = self
                .turns(std::mem::take(&mut input), follow_ups, &mut attempts, &mut messages)
                .await;
            let retry = stop
                .as_mut()
                .err()
                .and_then(|error| attempts.backoff.next(agent, error));
            agent.emit(Event::AgentEnd {
                messages,
                will_retry: retry.is_some(),
            });
            let error = match stop {
                Ok(ending) => break ending,
                Err(error) => error,
            };
            let goes_on = match retry {
                Some(retry) => {
                    agent.emit(Event::AutoRetryStart(retry.clone()));
                    agent.wait_for_retry(&retry, self.cancel).await
                }
                None if error.fault == Fault::Overflow && !std::mem::replace(&mut attempts.compacted, true) => {
                    (self.make_room)(Pressure::Overflow).await
                }
                None => false,
            };
            if !goes_on {
                break if self.cancel.is_cancelled() {
                    Ending::ABORTED
                } else {
                    error.into()
                };
            }
            self.omit_failed_reply();
        };
        if let attempt @ 1.. = attempts.backoff.attempts {
            let final_error = ending.error.clone().or(Some("Retrying was aborted".into()));
            agent.emit(Event::AutoRetryEnd {
                success: false,
                attempt,
                final_error,
            });
        }
        ending
    }

    /// An error is the last request's, which may be worth another try.
    async fn turns(
        &self,
        mut input: Vec<Message>,
        follow_ups: FollowUps,
        attempts: &mut Attempts,
        added: &mut Vec<Arc<Message>>,
    ) -> Result<Ending, ProviderError> {
        let (agent, mut after_tools) = (self.agent, false);
        input.extend(agent.dequeue(Queue::Steer));
        if input.is_empty() && attempts.backoff.attempts == 0 && !attempts.compacted {
            input = agent.dequeue(Queue::FollowUp);
        }
        loop {
            agent.emit(Event::TurnStart);
            input.extend(agent.take_notes());
            added.extend(
                input
                    .drain(..)
                    .map(|message| agent.record(message))
                    .inspect(|message| agent.announce(message)),
            );
            (self.make_room)(Pressure::BeforeRequest { after_tools }).await;
            let Answer { reply, error } = self.ask().await;
            let was_cut = reply.stop_reason == StopReason::Length;
            let reply = agent.record(Message::Assistant(reply));
            agent.emit(Event::MessageEnd { message: reply.clone() });
            added.push(reply.clone());
            if let Some(error) = error {
                agent.emit(Event::TurnEnd {
                    message: reply,
                    tool_results: Vec::new(),
                });
                return Err(error);
            }
            attempts.compacted = false;
            if let attempt @ 1.. = std::mem::take(&mut attempts.backoff.attempts) {
                agent.emit(Event::AutoRetryEnd {
                    success: true,
                    attempt,
                    final_error: None,
                });
            }
            let results = self.run_calls(&reply).await;
            added.extend(results.iter().cloned());
            after_tools = !results.is_empty();
            let verdict = if agent.profile() == Profile::Disciplined {
                attempts.repeats.observe(&reply, &results)
            } else {
                Verdict::Fine
            };
            agent.emit(Event::TurnEnd {
                message: reply,
                tool_results: results,
            });

            let has_more = after_tools
                || agent.has_queued(Queue::Steer)
                || (follow_ups == FollowUps::Take && agent.has_queued(Queue::FollowUp));
            match verdict {
                _ if self.cancel.is_cancelled() => return Ok(Ending::ABORTED),
                _ if !has_more && was_cut => {
                    return Ok(Ending::failed("The reply was cut off at the model's output limit"));
                }
                _ if !has_more => return Ok(Ending::COMPLETED),
                Verdict::Stuck(why) => return Ok(Ending::failed(why)),
                Verdict::Warn(warning) => input.push(Message::custom("rang.repeat-warning", warning, true)),
                Verdict::Fine => {}
            }
            if let Some(limit) = agent.host.limit_reached() {
                return Ok(Fault::Limit.because(limit).into());
            }
            let steering = agent.dequeue(Queue::Steer);
            input.extend(if steering.is_empty() && !after_tools {
                agent.dequeue(Queue::FollowUp)
            } else {
                steering
            });
        }
    }

    /// Nothing is sent while the log cannot be written, since the log is the truth.
    async fn ask(&self) -> Answer {
        let agent = self.agent;
        let on_delta = |assistant_message_event, usage: &Usage| {
            agent.emit(Event::MessageUpdate {
                usage: *usage,
                assistant_message_event,
            })
        };
        let hooked = agent
            .hook_context(self.cancel)
            .await
            .map_err(|why| ErrorCode::Blocked.because(why));
        let pending = agent
            .selection()
            .model
            .map(|model| Draft::new(model, &on_delta).message)
            .unwrap_or_default();
        agent.emit(Event::MessageStart {
            message: Arc::new(Message::Assistant(pending.clone())),
        });
        let saved = agent.session_mut().flush();
        let prepared = match saved
            .and(hooked.or_else(|blocked| {
                if self.cancel.is_cancelled() {
                    Ok(())
                } else {
                    Err(blocked)
                }
            }))
            .and_then(|()| agent.prepare())
        {
            Ok(prepared) => prepared,
            Err(failure) => return Answer::failed(pending, Fault::Permanent.because(failure.message)),
        };
        let Answer { reply, error } = agent.send(&prepared, self.cancel, &on_delta).await;
        // Some servers report an overflow only by stopping at the end of the window.
        let (used, model) = (reply.usage, &prepared.model);
        let ran_out = used.output == 0
            || (used.total_tokens >= model.context_window / 100 * 97 && used.output < model.max_tokens);
        if error.is_none() && reply.stop_reason == StopReason::Length && used.prompt() > 0 && ran_out {
            return Answer::failed(
                reply,
                Fault::Overflow.because("The reply ran into the end of the context window"),
            );
        }
        Answer { reply, error }
    }

    /// The attempt stays in the file, and leaves the conversation that clients show.
    fn omit_failed_reply(&self) {
        let mut session = self.agent.session_mut();
        let Some(failed) = session.latest(Kind::Assistant) else {
            return;
        };
        let edit = ContextEdit {
            target_id: session.id(failed).to_owned(),
            replacement: None,
        };
        let entry = session.append(&edit);
        drop(session);
        self.agent.announce_entry(entry);
    }
}
