//! Asks the model for a summary, and does not take a bad one.

use std::cell::RefCell;

use tokio_util::sync::CancellationToken;

use super::budget::Budget;
use super::sections::Sections;
use crate::agent::{Agent, Answer, Backoff};
use crate::protocol::{
    AssistantMessage, Block, CompactionReason, Event, Message, StopReason, SummarySource, Usage, text, text_of,
};
use crate::providers::{Fault, ProviderError, Request};
use crate::session::entry::SpentUsage;

const INSTRUCTIONS: &str =
    "Pause the work. The conversation above is about to be replaced by your notes, so write what \
you need in order to carry on without it. Call no tool. Use exactly these six headings, in this order, and write None. \
under one that has nothing:

## Final goal
What the user wants in the end.
## Constraints
Each rule and preference that still holds, in the user's own words, one to a line.
## Work completed
What was done and found, with how it was checked, and what was tried in vain.
## Active context
What is under way: files, functions, errors and decisions.
## Remaining tasks
## Next steps
The very next actions.

Copy paths, identifiers, commands and error messages byte for byte. Keep what still matters from any earlier summary. \
The user's requests, the file lists and the todo list are added for you.";

/// In a transcript, a tool's output is cut to this.
const MAX_RESULT_CHARS: usize = 4000;
/// How often a piece that is still too long is halved.
const MAX_HALVINGS: u32 = 6;

pub(super) struct Summarizer<'a> {
    agent: &'a Agent,
    cancel: &'a CancellationToken,
    /// What retries are reported as. In the background there are none, so a failing provider is left alone.
    purpose: Option<(SummarySource, Option<CompactionReason>)>,
    spent: RefCell<SpentUsage>,
}

pub(super) fn question(preamble: &str, focus: Option<&str>) -> Message {
    let focus = focus
        .filter(|focus| !focus.trim().is_empty())
        .map(|focus| format!("\n\nThe user adds: {focus}"))
        .unwrap_or_default();
    Message::user(vec![Block::text(format!(
        "{preamble}<summarize>\n{INSTRUCTIONS}{focus}\n</summarize>"
    ))])
}

impl<'a> Summarizer<'a> {
    pub fn for_compaction(agent: &'a Agent, cancel: &'a CancellationToken, reason: Option<CompactionReason>) -> Self {
        let spent = SpentUsage {
            kind: String::new(),
            provider: String::new(),
            model: String::new(),
            usage: Usage::default(),
        };
        Self {
            agent,
            cancel,
            purpose: reason.map(|reason| (SummarySource::Compaction, Some(reason))),
            spent: spent.into(),
        }
    }

    pub fn for_branch(agent: &'a Agent, cancel: &'a CancellationToken) -> Self {
        Self {
            purpose: Some((SummarySource::BranchSummary, None)),
            ..Self::for_compaction(agent, cancel, None)
        }
    }

    pub fn usage(&self) -> Usage {
        self.spent.borrow().usage
    }

    /// Logs what was spent, for when no summary entry will hold it.
    pub fn log_usage(&self, kind: &str) {
        if self.usage().total_tokens > 0 {
            self.agent.session_mut().append(&SpentUsage {
                kind: kind.into(),
                ..self.spent.borrow().clone()
            });
            self.agent.log.save();
        }
    }

    /// Repeats the live request, which the provider has cached. What does not fit that way is summarised in pieces.
    pub async fn summarize(&self, budget: &Budget, cut: usize, focus: Option<&str>) -> Result<Sections, ProviderError> {
        let (agent, question) = (self.agent, question("", focus));
        let items = agent.session().context().items().to_vec();
        let whole = agent.context_tokens() + question.tokens() + budget.output;
        let tail: u64 = items[cut..].iter().map(|item| item.tokens).sum();
        let has_overflowed = self.purpose == Some((SummarySource::Compaction, Some(CompactionReason::Overflow)));
        let sent = match whole <= budget.window && !has_overflowed {
            true => Some(items.len()),
            false => (whole.saturating_sub(tail) <= budget.window && cut < items.len()).then_some(cut),
        };
        if let Some(sent) = sent {
            match self.ask(&self.prepare(sent, question)?, Sections::parse).await {
                Err(error) if error.fault == Fault::Overflow => {}
                outcome => return outcome,
            }
        }
        let replaced = items[..cut].iter().map(|item| &*item.message);
        self.in_pieces(&transcript(replaced), budget, focus, Sections::parse)
            .await
    }

    fn prepare(&self, items: usize, question: Message) -> Result<Request, ProviderError> {
        self.agent
            .prepare_with(items, Some(question))
            .map_err(|failure| Fault::Permanent.because(failure.message))
    }

    /// Each piece is shown with the notes on those before it, so nothing is skipped.
    pub async fn in_pieces<T: ToString>(
        &self,
        mut rest: &str,
        budget: &Budget,
        focus: Option<&str>,
        check: fn(&str) -> Result<T, String>,
    ) -> Result<T, ProviderError> {
        let fixed = self.agent.prefix().tokens + question("", focus).tokens() + budget.output;
        let (mut size, mut halvings, mut notes) = (
            (budget.window * 3 / 5).min(budget.window.saturating_sub(fixed)),
            0,
            String::new(),
        );
        loop {
            let piece = text::first_tokens(rest, size.saturating_sub(text::tokens(&notes)));
            if piece.len() < rest.len().min(1024) {
                return Err(Fault::Permanent.because("the window leaves no room for the history"));
            }
            let preamble = format!("{notes}<conversation>\n{piece}\n</conversation>\n\n");
            match self.ask(&self.prepare(0, question(&preamble, focus))?, check).await {
                Ok(summary) if piece.len() == rest.len() => return Ok(summary),
                Ok(summary) => {
                    (rest, notes) = (
                        &rest[piece.len()..],
                        format!("<earlier-summary>\n{}\n</earlier-summary>\n", summary.to_string()),
                    )
                }
                Err(error) if error.fault == Fault::Overflow && halvings < MAX_HALVINGS => {
                    (size, halvings) = (text::tokens(&notes) + text::tokens(piece) / 2, halvings + 1);
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// A reply that is empty, cut off, fails `check` or calls a tool is asked for once more.
    async fn ask<T>(&self, request: &Request, check: fn(&str) -> Result<T, String>) -> Result<T, ProviderError> {
        self.ask_while(request, check, || true).await
    }

    pub async fn ask_while<T>(
        &self,
        request: &Request,
        check: fn(&str) -> Result<T, String>,
        is_wanted: impl Fn() -> bool,
    ) -> Result<T, ProviderError> {
        let judge = |reply: AssistantMessage| match text_of(&reply.content) {
            _ if reply.calls().next().is_some() => Err("it calls a tool".to_owned()),
            _ if reply.stop_reason == StopReason::Length => Err("it was cut off".into()),
            text if text.trim().is_empty() => Err("it is empty".into()),
            text => check(&text),
        };
        match judge(self.send(request).await?) {
            Ok(summary) => Ok(summary),
            Err(_) if !is_wanted() => Err(Fault::Aborted.because("the summary is no longer needed")),
            Err(_) => judge(self.send(request).await?)
                .map_err(|why| Fault::Permanent.because(format!("the reply was of no use twice; {why}"))),
        }
    }

    async fn send(&self, request: &Request) -> Result<AssistantMessage, ProviderError> {
        let (agent, mut backoff) = (self.agent, Backoff::default());
        let outcome = loop {
            let Answer { reply, error } = agent.send(request, self.cancel, &|_, _| {}).await;
            self.spent.replace_with(|spent| {
                spent.usage += reply.usage;
                SpentUsage {
                    provider: reply.provider.clone(),
                    model: reply.model.clone(),
                    ..spent.clone()
                }
            });
            let Some(mut error) = error else { break Ok(reply) };
            let Some((source, reason)) = self.purpose else {
                break Err(error);
            };
            let Some(retry) = backoff.next(agent, &mut error) else {
                break Err(error);
            };
            agent.events.emit(Event::SummarizationRetryScheduled(retry.clone()));
            if !agent.retry_timer.wait(&retry, self.cancel).await {
                break Err(if self.cancel.is_cancelled() {
                    Fault::Aborted.because("aborted")
                } else {
                    error
                });
            }
            agent
                .events
                .emit(Event::SummarizationRetryAttemptStart { source, reason });
        };
        if backoff.attempts > 0 {
            agent.events.emit(Event::SummarizationRetryFinished);
        }
        outcome
    }
}

pub(super) fn transcript<'m>(messages: impl Iterator<Item = &'m Message>) -> String {
    let line = |message: &Message| match message {
        Message::ToolResult(_) => text::clip(&message.transcript(), MAX_RESULT_CHARS).into_owned(),
        _ => message.transcript(),
    };
    messages
        .filter(|message| message.is_sent())
        .map(line)
        .collect::<Vec<_>>()
        .join("\n\n")
}
