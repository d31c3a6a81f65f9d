//! A summary made in the background before it is due, so that nobody waits for it when it is.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::budget::Budget;
use super::circuit_breaker::CircuitBreaker;
use super::cut::total_tokens;
use super::sections::Sections;
use super::summarizer::{Purpose, Summarizer};
use super::{Cost, ReadySummary, prompt, requests};
use crate::agent::Agent;
use crate::protocol::{Model, Usage, text};
use crate::providers::Request;
use crate::session::entry::{ContextEdit, Kind};
use crate::session::{EntryRef, Session};

#[derive(Default)]
pub(super) struct Speculations {
    current: RefCell<Option<Speculation>>,
    /// The tasks of dropped speculations are here too, since they run on until their cost is known.
    tasks: RefCell<Vec<SummaryTask>>,
    /// A model whose server could not take a summary and a run at once. It is asked only when a summary is due.
    serial_model: RefCell<Option<Arc<Model>>>,
}

struct SummaryTask {
    handle: JoinHandle<()>,
    cancel: CancellationToken,
}

struct Speculation {
    /// The last entry that the summary covers. What follows is the tail that is kept.
    last_covered: Option<EntryRef>,
    model: Arc<Model>,
    /// Closes without a value if the summary failed.
    result: oneshot::Receiver<BackgroundSummary>,
}

struct BackgroundSummary {
    sections: Sections,
    usage: Usage,
}

impl Speculation {
    /// Whether the model is still the same, and the history that was summarised is still the start of the context.
    fn is_valid(&self, agent: &Agent) -> bool {
        let session = agent.session();
        let has_same_model = agent.selector.current().model.as_ref() == Some(&self.model);
        if !has_same_model || !session.is_on_branch(self.last_covered) {
            return false;
        }
        let later = session.between(self.last_covered, session.leaf());
        !later.iter().any(|entry| self.is_outdated_by(&session, *entry))
    }

    /// Whether `entry` changes the history that was summarised.
    fn is_outdated_by(&self, session: &Session, entry: EntryRef) -> bool {
        match session.kind(entry) {
            Kind::Compaction => true,
            Kind::ContextEdit => match session.read::<ContextEdit>(entry) {
                Some(edit) => session.find(&edit.target_id).ok() <= self.last_covered,
                None => false,
            },
            _ => false,
        }
    }
}

impl Speculations {
    /// Starts a summary of the whole context. It does nothing while an earlier one is valid, even if that has failed.
    pub fn start(&self, agent: &Rc<Agent>, budget: &Budget, breaker: &Rc<CircuitBreaker>) {
        if let Some(current) = &*self.current.borrow()
            && current.is_valid(agent)
        {
            return;
        }
        let question = prompt::question("", None);
        let fits = agent.context_tokens() + question.tokens() + budget.output <= budget.window;
        let is_serial = *self.serial_model.borrow() == agent.selector.current().model;
        if !fits || is_serial || agent.host.spending().limit_reached().is_some() {
            return;
        }
        let Ok(request) = agent.prepare_with(usize::MAX, Some(question)) else {
            return;
        };
        let (sender, result) = oneshot::channel();
        self.current.replace(Some(Speculation {
            last_covered: agent.session().leaf(),
            model: request.model.clone(),
            result,
        }));
        let cancel = CancellationToken::new();
        let summary = summarize(agent.clone(), request, breaker.clone(), sender, cancel.clone());
        let handle = tokio::task::spawn_local(summary);
        let mut tasks = self.tasks.borrow_mut();
        tasks.retain(|task| !task.handle.is_finished());
        tasks.push(SummaryTask { handle, cancel });
    }

    /// Frees the provider for the run by stopping every summary that is under way. Returns whether there was one.
    pub fn stop_for_run(&self, agent: &Agent) -> bool {
        let mut was_running = false;
        for task in self.tasks.borrow().iter() {
            if !task.handle.is_finished() && !task.cancel.is_cancelled() {
                was_running = true;
            }
            task.cancel.cancel();
        }
        if was_running {
            self.serial_model.replace(agent.selector.current().model);
        }
        was_running
    }

    pub fn is_ready(&self, agent: &Agent) -> bool {
        match &*self.current.borrow() {
            Some(current) => !current.result.is_empty() && current.is_valid(agent),
            None => false,
        }
    }

    /// The current summary, waited for if need be, unless it would leave the context too full.
    pub async fn take(&self, agent: &Agent, budget: &Budget, cancel: &CancellationToken) -> Option<ReadySummary> {
        let speculation = self.current.take()?;
        if !speculation.is_valid(agent) {
            return None;
        }
        let received = cancel.run_until_cancelled(speculation.result).await?;
        let summary = received.ok()?;

        let prefix_tokens = agent.prefix().tokens;
        let session = agent.session();
        let items = session.context().items();
        let cut = items
            .iter()
            .position(|item| item.entry > speculation.last_covered && item.is_sent())
            .unwrap_or(items.len());
        let summary_tokens = text::tokens(&summary.sections.to_string()) + requests::max_tokens(budget.window);
        if prefix_tokens + summary_tokens + total_tokens(&items[cut..]) > budget.ceiling {
            return None;
        }
        Some(ReadySummary {
            sections: summary.sections,
            cut,
            cost: Cost::Logged(summary.usage),
        })
    }

    pub fn drop_current(&self) {
        self.current.take();
    }

    /// Stops every summary, and waits until each has logged its cost. Later ones can still start.
    pub async fn close(&self) {
        for task in self.tasks.take() {
            task.cancel.cancel();
            // A task that panicked has been reported already.
            let _ = task.handle.await;
        }
    }
}

impl Drop for Speculations {
    fn drop(&mut self) {
        for task in self.tasks.get_mut() {
            task.cancel.cancel();
        }
    }
}

async fn summarize(
    agent: Rc<Agent>,
    request: Request,
    breaker: Rc<CircuitBreaker>,
    sender: oneshot::Sender<BackgroundSummary>,
    cancel: CancellationToken,
) {
    let summarizer = Summarizer::new(&agent, Purpose::Speculation, &cancel);
    let is_wanted = || !sender.is_closed();
    let result = summarizer.ask_while_wanted(&request, Sections::parse, is_wanted).await;
    summarizer.log_usage();
    breaker.record(&result);
    if let Ok(sections) = result {
        let usage = summarizer.usage();
        // Nobody listens if the speculation was dropped meanwhile.
        let _ = sender.send(BackgroundSummary { sections, usage });
    }
}
