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
use crate::session::EntryRef;
use crate::session::entry::{ContextEdit, Kind};

#[derive(Default)]
pub(super) struct Speculations {
    current: RefCell<Option<Speculation>>,
    /// Dropped ones too, which run on until their cost is known.
    jobs: RefCell<Vec<JoinHandle<()>>>,
    closing: RefCell<CancellationToken>,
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
        agent.selection().model.as_ref() == Some(&self.model)
            && session.is_on_branch(self.up_to)
            && !session.between(self.up_to, session.leaf()).into_iter().any(spoils)
    }
}

impl Speculations {
    /// Does nothing while an earlier one is current, even if that has failed.
    pub fn start(&self, agent: &Rc<Agent>, budget: &Budget, brakes: &Rc<RefCell<Brakes>>) {
        let (question, mut current) = (question("", None), self.current.borrow_mut());
        let fits = agent.context_tokens() + question.tokens() + budget.output <= budget.window;
        if !fits
            || current.as_ref().is_some_and(|known| known.is_current(agent))
            || agent.host.limit_reached().is_some()
        {
            return;
        }
        let Ok(request) = agent.prepare_with(usize::MAX, Some(question)) else {
            return;
        };
        let (sender, result) = oneshot::channel();
        *current = Some(Speculation {
            up_to: agent.session().leaf(),
            model: request.model.clone(),
            result,
        });
        let (agent, brakes, closing, mut jobs) = (
            agent.clone(),
            brakes.clone(),
            self.closing.borrow().clone(),
            self.jobs.borrow_mut(),
        );
        jobs.retain(|job| !job.is_finished());
        jobs.push(tokio::task::spawn_local(async move {
            let summarizer = Summarizer::for_compaction(&agent, &closing, None);
            let summary = summarizer
                .ask_while(&request, Sections::parse, || !sender.is_closed())
                .await;
            summarizer.log_usage("speculative_compaction");
            brakes.borrow_mut().observe(&summary);
            // Nobody listens if it was dropped meanwhile.
            if let Ok(sections) = summary {
                let _ = sender.send((sections, summarizer.usage()));
            }
        }));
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

    pub async fn close(&self) {
        // A new token is left in its place, since the session goes on if a switch of files fails.
        self.closing.take().cancel();
        futures_util::future::join_all(self.jobs.take()).await;
    }
}

impl Drop for Speculations {
    fn drop(&mut self) {
        self.closing.get_mut().cancel();
    }
}
