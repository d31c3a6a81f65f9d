//! A summary made in the background before it is due, so that nobody waits for it when it is.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::Prepared;
use super::brakes::Brakes;
use super::budget::Budget;
use super::sections::Sections;
use super::summarizer::{Summarizer, question};
use crate::agent::Agent;
use crate::protocol::{Model, Usage, text};
use crate::providers::Request;
use crate::session::EntryRef;
use crate::session::entry::{ContextEdit, Kind};

#[derive(Default)]
pub(super) struct Speculations {
    current: RefCell<Option<Speculation>>,
    /// Dropped ones too, which run on until their cost is known.
    jobs: RefCell<Vec<Job>>,
    /// A model whose server could not take a summary and a run at once. It is asked only when a summary is due.
    serial_model: RefCell<Option<Arc<Model>>>,
}

struct Job {
    task: JoinHandle<()>,
    cancel: CancellationToken,
}

struct Speculation {
    /// It covers everything up to this entry. What follows is the tail that is kept.
    up_to: Option<EntryRef>,
    model: Arc<Model>,
    /// Closes without a value if the summary failed.
    result: oneshot::Receiver<(Sections, Usage)>,
}

impl Speculation {
    /// Whether the history that it covers is still the start of the context.
    fn is_current(&self, agent: &Agent) -> bool {
        let session = agent.session();
        let edits_covered = |entry| {
            session
                .read::<ContextEdit>(entry)
                .is_some_and(|edit| session.find(&edit.target_id).ok() <= self.up_to)
        };
        let spoils = |entry: EntryRef| match session.kind(entry) {
            Kind::Compaction | Kind::OutputFolding => true,
            kind => kind == Kind::ContextEdit && edits_covered(entry),
        };
        agent.selector.current().model.as_ref() == Some(&self.model)
            && session.is_on_branch(self.up_to)
            && !session.between(self.up_to, session.leaf()).into_iter().any(spoils)
    }
}

impl Speculations {
    /// Does nothing while an earlier one is current, even if that has failed.
    pub fn start(&self, agent: &Rc<Agent>, budget: &Budget, brakes: &Rc<RefCell<Brakes>>) {
        let question = question("", None);
        let fits = agent.context_tokens() + question.tokens() + budget.output <= budget.window;
        let has_current = self
            .current
            .borrow()
            .as_ref()
            .is_some_and(|known| known.is_current(agent));
        let is_serial = *self.serial_model.borrow() == agent.selector.current().model;
        if !fits || has_current || is_serial || agent.host.spending().limit_reached().is_some() {
            return;
        }
        let Ok(request) = agent.prepare_with(usize::MAX, Some(question)) else {
            return;
        };
        let (sender, result) = oneshot::channel();
        self.current.replace(Some(Speculation {
            up_to: agent.session().leaf(),
            model: request.model.clone(),
            result,
        }));
        let cancel = CancellationToken::new();
        let summary = summarize(agent.clone(), request, brakes.clone(), sender, cancel.clone());
        let task = tokio::task::spawn_local(summary);
        let mut jobs = self.jobs.borrow_mut();
        jobs.retain(|job| !job.task.is_finished());
        jobs.push(Job { task, cancel });
    }

    /// Hangs up on every summary that is under way, and says whether there was one.
    pub fn give_way(&self, agent: &Agent) -> bool {
        let mut was_running = false;
        for job in self.jobs.borrow().iter() {
            was_running |= !job.task.is_finished() && !job.cancel.is_cancelled();
            job.cancel.cancel();
        }
        if was_running {
            self.serial_model.replace(agent.selector.current().model);
        }
        was_running
    }

    pub fn is_ready(&self, agent: &Agent) -> bool {
        self.current
            .borrow()
            .as_ref()
            .is_some_and(|known| !known.result.is_empty() && known.is_current(agent))
    }

    /// The current summary, waited for if need be, unless it would leave the context too full.
    pub async fn take(&self, agent: &Agent, budget: &Budget, cancel: &CancellationToken) -> Option<Prepared> {
        let speculation = self.current.take().filter(|known| known.is_current(agent))?;
        let (sections, usage) = cancel.run_until_cancelled(speculation.result).await?.ok()?;
        let (prefix, session) = (agent.prefix().tokens, agent.session());
        let items = session.context().items();
        let replaces = items
            .iter()
            .position(|item| item.entry > speculation.up_to && item.message.is_sent())
            .unwrap_or(items.len());
        let tail: u64 = items[replaces..].iter().map(|item| item.tokens).sum();
        let after = prefix + text::tokens(&sections.to_string()) + budget.window / 10 + tail;
        (after <= budget.ceiling).then_some(Prepared {
            sections,
            replaces,
            usage,
            is_paid: true,
        })
    }

    pub fn drop_current(&self) {
        self.current.take();
    }

    /// Stops every summary, and waits until each has logged its cost. Later ones can still start.
    pub async fn close(&self) {
        for job in self.jobs.take() {
            job.cancel.cancel();
            // A task that panicked has been reported already.
            let _ = job.task.await;
        }
    }
}

impl Drop for Speculations {
    fn drop(&mut self) {
        for job in self.jobs.get_mut() {
            job.cancel.cancel();
        }
    }
}

async fn summarize(
    agent: Rc<Agent>,
    request: Request,
    brakes: Rc<RefCell<Brakes>>,
    sender: oneshot::Sender<(Sections, Usage)>,
    cancel: CancellationToken,
) {
    let summarizer = Summarizer::for_compaction(&agent, &cancel, None);
    let summary = summarizer
        .ask_while(&request, Sections::parse, || !sender.is_closed())
        .await;
    summarizer.log_usage("speculative_compaction");
    brakes.borrow_mut().observe(&summary);
    // Nobody listens if it was dropped meanwhile.
    if let Ok(sections) = summary {
        let _ = sender.send((sections, summarizer.usage()));
    }
}
