//! The loop: ask the model, run its calls, and repeat until it has finished.

use std::cell::Cell;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::repeats::{Repeats, Repetition};
use super::{Agent, Answer, Backoff};
use crate::changes::LiveReport;
use crate::config::Profile;
use crate::protocol::command::Queue;
use crate::protocol::{AssistantMessage, Block, Event, Message, Outcome, StopReason, Usage};
use crate::providers::{Fault, ProviderError, Request, pending_reply};
use crate::session::entry::{ContextEdit, Kind};

/// How long a request may go without any reply before a background summary has to give way to it.
const MAX_QUEUE_WAIT: Duration = Duration::from_secs(10);

/// A moment at which the context may have to shrink, or a summary to give way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pressure {
    BeforeRequest {
        after_tools: bool,
    },
    BeforeTask,
    /// The provider refused the request as too long.
    Overflow,
    /// The provider is busy or silent, perhaps with a summary that was asked for in the background.
    Contention,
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
    /// Says whether it did anything about the pressure.
    pub make_room: &'a dyn Fn(Pressure) -> LocalBoxFuture<'a, bool>,
    /// What the run has done to files.
    pub report: LiveReport,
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
            report: agent.changes.start_report(),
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
        if agent.prefix().can_write_anywhere() {
            agent.changes.prepare();
        }
        let ending = loop {
            agent.emit(Event::AgentStart);
            let mut messages = Vec::new();
            let mut stop = self
                .turns(std::mem::take(&mut input), follow_ups, &mut attempts, &mut messages)
                .await;
            let mut retry = None;
            if let Err(error) = &mut stop {
                if error.fault == Fault::Transient && (self.make_room)(Pressure::Contention).await {
                    attempts.backoff.extend();
                }
                retry = attempts.backoff.next(agent, error);
            }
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
            if let attempt @ 1.. = std::mem::take(&mut attempts.backoff).attempts {
                agent.emit(Event::AutoRetryEnd {
                    success: true,
                    attempt,
                    final_error: None,
                });
            }
            let results = self.run_calls(&reply).await;
            added.extend(results.iter().cloned());
            after_tools = !results.is_empty();
            let repetition = if agent.profile() == Profile::Disciplined {
                attempts.repeats.observe(&reply, &results)
            } else {
                Repetition::Harmless
            };
            agent.emit(Event::TurnEnd {
                message: reply,
                tool_results: results,
            });

            let has_more = after_tools
                || agent.has_queued(Queue::Steer)
                || (follow_ups == FollowUps::Take && agent.has_queued(Queue::FollowUp));
            match repetition {
                _ if self.cancel.is_cancelled() => return Ok(Ending::ABORTED),
                _ if !has_more && was_cut => {
                    return Ok(Ending::failed("The reply was cut off at the model's output limit"));
                }
                _ if !has_more => return Ok(Ending::COMPLETED),
                Repetition::Stuck(why) => return Ok(Ending::failed(why)),
                Repetition::Warn(warning) => input.push(Message::custom("rang.repeat-warning", warning, true)),
                Repetition::Harmless => {}
            }
            if let Some(limit) = agent.host.spending().limit_reached() {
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

    /// Sends the next request, and streams its reply to the clients.
    async fn ask(&self) -> Answer {
        let agent = self.agent;
        let hooked = agent.hook_context(self.cancel).await;
        let pending = agent
            .selection()
            .model
            .as_deref()
            .map(pending_reply)
            .unwrap_or_default();
        agent.emit(Event::MessageStart {
            message: Arc::new(Message::Assistant(pending.clone())),
        });
        let request = match self.next_request(hooked) {
            Ok(request) => request,
            Err(why) => return Answer::failed(pending, Fault::Permanent.because(why)),
        };
        let answer = self.stream(&request).await;
        if answer.error.is_none() && has_no_answer(&answer.reply) {
            let error = Fault::Transient.because("The model ended its reply with neither an answer nor a tool call");
            return Answer::failed(answer.reply, error);
        }
        answer
    }

    fn next_request(&self, hooked: Result<(), String>) -> Result<Request, String> {
        // Nothing is sent while the log cannot be written, since the log is the truth.
        self.agent.session_mut().flush().map_err(|failure| failure.message)?;
        // A hook that was aborted has blocked nothing. The request reports the abort.
        if !self.cancel.is_cancelled() {
            hooked?;
        }
        self.agent.prepare().map_err(|failure| failure.message)
    }

    /// A server with one slot may queue the request behind a background summary, which shows only as silence.
    async fn stream(&self, request: &Request) -> Answer {
        let has_begun = Cell::new(false);
        let on_delta = |assistant_message_event, usage: &Usage| {
            has_begun.set(true);
            self.agent.emit(Event::MessageUpdate {
                usage: *usage,
                assistant_message_event,
            });
        };
        let idle_timeout = self.agent.project().config.settings.stall_timeout();
        let patience = idle_timeout.map_or(MAX_QUEUE_WAIT, |timeout| MAX_QUEUE_WAIT.min(timeout / 4));
        let mut answer = pin!(self.agent.send(request, self.cancel, &on_delta));
        if let Ok(answer) = tokio::time::timeout(patience, &mut answer).await {
            return answer;
        }
        if !has_begun.get() {
            (self.make_room)(Pressure::Contention).await;
        }
        answer.await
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

/// Whether a reply that ended normally holds nothing but thinking or white space.
fn has_no_answer(reply: &AssistantMessage) -> bool {
    let mut texts = reply.content.iter().filter_map(Block::as_text);
    reply.stop_reason == StopReason::Stop && texts.all(|text| text.trim().is_empty())
}
