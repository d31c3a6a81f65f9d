//! Asks the model for a summary, and does not take a bad one.

use std::cell::RefCell;
use std::fmt::Display;

use tokio_util::sync::CancellationToken;

use super::budget::Budget;
use super::cut::total_tokens;
use super::prompt::{question, transcript};
use super::sections::Sections;
use crate::agent::{Agent, Answer, Backoff};
use crate::os::off_thread;
use crate::protocol::{
    AssistantMessage, CompactionReason, Event, Message, StopReason, SummarySource, Usage, text, text_of,
};
use crate::providers::{Fault, ProviderError, Request};
use crate::session::entry::SpentUsage;

/// How often a piece that is still too long is halved.
const MAX_HALVINGS: u32 = 6;
/// With smaller pieces than this, a long history would take too many requests.
const MIN_PIECE_BYTES: usize = 1024;

/// Reads the text of a reply, or says why it is of no use.
type ParseReply<T> = fn(&str) -> Result<T, String>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// A compaction that the session waits for.
    Compaction(CompactionReason),
    /// A compaction that is not due yet.
    Speculation,
    Branch,
}

impl Purpose {
    /// The `kind` of the `usage` entry that logs the cost.
    fn usage_kind(self) -> &'static str {
        match self {
            Self::Compaction(_) => "compaction",
            Self::Speculation => "speculative_compaction",
            Self::Branch => "branch_summary",
        }
    }

    /// The event that starts a retry. In the background there are no retries, so a failing provider is left alone.
    fn retry_event(self) -> Option<Event> {
        match self {
            Self::Compaction(reason) => Some(Event::SummarizationRetryAttemptStart {
                source: SummarySource::Compaction,
                reason: Some(reason),
            }),
            Self::Branch => Some(Event::SummarizationRetryAttemptStart {
                source: SummarySource::BranchSummary,
                reason: None,
            }),
            Self::Speculation => None,
        }
    }
}

/// Makes one summary, and adds up what its requests cost.
pub(super) struct Summarizer<'a> {
    agent: &'a Agent,
    purpose: Purpose,
    cancel: &'a CancellationToken,
    spent: RefCell<SpentUsage>,
}

impl<'a> Summarizer<'a> {
    pub fn new(agent: &'a Agent, purpose: Purpose, cancel: &'a CancellationToken) -> Self {
        let spent = SpentUsage {
            kind: purpose.usage_kind().into(),
            provider: String::new(),
            model: String::new(),
            usage: Usage::default(),
        };
        Self {
            agent,
            purpose,
            cancel,
            spent: RefCell::new(spent),
        }
    }

    pub fn usage(&self) -> Usage {
        self.spent.borrow().usage
    }

    /// Logs what was spent, for when no summary entry will hold it.
    pub fn log_usage(&self) {
        if self.usage().total_tokens > 0 {
            self.agent.session_mut().append(&*self.spent.borrow());
            self.agent.log.save();
        }
    }

    /// Repeats the live request, which the provider has cached. What does not fit that way is summarised in pieces.
    pub async fn summarize_context(
        &self,
        budget: &Budget,
        cut: usize,
        focus: Option<&str>,
    ) -> Result<Sections, ProviderError> {
        let history = self.agent.session().context().items()[..cut].to_vec();
        let question = question("", focus);
        if let Some(item_count) = self.items_that_fit(budget, cut, &question) {
            let request = self.request(item_count, question)?;
            match self.ask(&request, Sections::parse).await {
                Err(error) if error.fault == Fault::Overflow => {}
                result => return result,
            }
        }
        let transcript = off_thread(move || transcript(&history)).await;
        self.summarize_in_pieces(&transcript, budget, focus, Sections::parse)
            .await
    }

    /// How many items of the context can go with the question: all of them, or those before the cut, or `None`.
    fn items_that_fit(&self, budget: &Budget, cut: usize, question: &Message) -> Option<usize> {
        let tokens_with_all = self.agent.context_tokens() + question.tokens() + budget.output;
        let session = self.agent.session();
        let items = session.context().items();
        // After an overflow, the whole context is known not to fit, whatever the estimate says.
        let has_overflowed = self.purpose == Purpose::Compaction(CompactionReason::Overflow);
        if tokens_with_all <= budget.window && !has_overflowed {
            return Some(items.len());
        }
        let tail = &items[cut..];
        if !tail.is_empty() && tokens_with_all.saturating_sub(total_tokens(tail)) <= budget.window {
            return Some(cut);
        }
        None
    }

    fn request(&self, item_count: usize, question: Message) -> Result<Request, ProviderError> {
        let request = self.agent.prepare_with(item_count, Some(question));
        request.map_err(|failure| Fault::Permanent.because(failure.message))
    }

    /// Each piece of the transcript is shown with the notes on those before it, so nothing is skipped.
    pub async fn summarize_in_pieces<T: Display>(
        &self,
        transcript: &str,
        budget: &Budget,
        focus: Option<&str>,
        parse: ParseReply<T>,
    ) -> Result<T, ProviderError> {
        let fixed_tokens = self.agent.prefix().tokens + question("", focus).tokens() + budget.output;
        // The tokens that a piece and the notes before it may take together.
        let mut room = (budget.window * 3 / 5).min(budget.window.saturating_sub(fixed_tokens));
        let mut halvings = 0;
        let mut notes = String::new();
        let mut rest = transcript;
        loop {
            let piece = text::first_tokens(rest, room.saturating_sub(text::tokens(&notes)));
            let is_last = piece.len() == rest.len();
            if !is_last && piece.len() < MIN_PIECE_BYTES {
                return Err(Fault::Permanent.because("the window leaves no room for the history"));
            }
            let preamble = format!("{notes}<conversation>\n{piece}\n</conversation>\n\n");
            let request = self.request(0, question(&preamble, focus))?;
            match self.ask(&request, parse).await {
                Ok(summary) if is_last => return Ok(summary),
                Ok(summary) => {
                    notes = format!("<earlier-summary>\n{summary}\n</earlier-summary>\n");
                    rest = &rest[piece.len()..];
                }
                Err(error) if error.fault == Fault::Overflow && halvings < MAX_HALVINGS => {
                    room = text::tokens(&notes) + text::tokens(piece) / 2;
                    halvings += 1;
                }
                Err(error) => return Err(error),
            }
        }
    }

    async fn ask<T>(&self, request: &Request, parse: ParseReply<T>) -> Result<T, ProviderError> {
        self.ask_while_wanted(request, parse, || true).await
    }

    /// Sends the request. If the reply is of no use and a summary `is_wanted` still, it is sent once more.
    pub async fn ask_while_wanted<T>(
        &self,
        request: &Request,
        parse: ParseReply<T>,
        is_wanted: impl Fn() -> bool,
    ) -> Result<T, ProviderError> {
        let first_reply = self.send_with_retries(request).await?;
        if let Ok(summary) = summary_in(&first_reply, parse) {
            return Ok(summary);
        }
        if !is_wanted() {
            return Err(Fault::Aborted.because("the summary is no longer needed"));
        }
        let second_reply = self.send_with_retries(request).await?;
        let summary = summary_in(&second_reply, parse);
        summary.map_err(|why| Fault::Permanent.because(format!("the reply was of no use twice; {why}")))
    }

    async fn send_with_retries(&self, request: &Request) -> Result<AssistantMessage, ProviderError> {
        let agent = self.agent;
        let mut backoff = Backoff::default();
        let result = loop {
            let mut error = match self.send(request).await {
                Ok(reply) => break Ok(reply),
                Err(error) => error,
            };
            let Some(retry_event) = self.purpose.retry_event() else {
                break Err(error);
            };
            let Some(retry) = backoff.next(agent, &mut error) else {
                break Err(error);
            };
            agent.events.emit(Event::SummarizationRetryScheduled(retry.clone()));
            let should_retry = agent.retry_timer.wait(&retry, self.cancel).await;
            if !should_retry {
                if self.cancel.is_cancelled() {
                    error = Fault::Aborted.because("aborted");
                }
                break Err(error);
            }
            agent.events.emit(retry_event);
        };
        if backoff.attempts > 0 {
            agent.events.emit(Event::SummarizationRetryFinished);
        }
        result
    }

    async fn send(&self, request: &Request) -> Result<AssistantMessage, ProviderError> {
        let Answer { reply, error } = self.agent.send(request, self.cancel, &|_, _| {}).await;
        let mut spent = self.spent.borrow_mut();
        spent.usage += reply.usage;
        spent.provider = reply.provider.clone();
        spent.model = reply.model.clone();
        match error {
            Some(error) => Err(error),
            None => Ok(reply),
        }
    }
}

fn summary_in<T>(reply: &AssistantMessage, parse: ParseReply<T>) -> Result<T, String> {
    if reply.calls().next().is_some() {
        return Err("it calls a tool".into());
    }
    if reply.stop_reason == StopReason::Length {
        return Err("it was cut off".into());
    }
    let text = text_of(&reply.content);
    if text.trim().is_empty() {
        return Err("it is empty".into());
    }
    parse(&text)
}
