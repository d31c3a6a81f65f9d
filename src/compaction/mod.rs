//! Keeps the context small without losing an instruction. Knows nothing of commands or tasks.
//!
//! A compaction replaces the first items of the context, up to the *cut*, with a summary. The model writes six
//! sections of it. Code checks them, and adds the user's requests and some lists from the log.

mod apply;
mod automatic;
mod branch;
mod budget;
mod carry_over;
mod circuit_breaker;
mod cut;
mod excerpt;
mod fallback;
mod folding;
mod inheritance;
mod prompt;
mod requests;
mod sections;
mod speculation;
mod summarizer;
mod turn_limits;
mod withdrawal;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use budget::Budget;
use carry_over::SavedShareCache;
use circuit_breaker::CircuitBreaker;
use sections::Sections;
use speculation::Speculations;
use summarizer::{Purpose, Summarizer};
use tokio_util::sync::CancellationToken;
use turn_limits::TurnLimits;

use crate::agent::Agent;
use crate::changes::LiveReport;
use crate::hooks::{GivenSummary, SummaryAnswer};
use crate::os::off_thread_if_large;
use crate::protocol::{Compacted, CompactionReason, ErrorCode, Failure, Usage};
use crate::providers::{Fault, ProviderError};
use crate::session::Session;
use crate::session::entry::Kind;

pub struct Compactor {
    agent: Rc<Agent>,
    /// Shared with the summaries that run in the background.
    breaker: Rc<CircuitBreaker>,
    turn_limits: RefCell<TurnLimits>,
    speculations: Speculations,
    saved_share: SavedShareCache,
    /// The files that changed while this process had the session open, by commands too.
    changes: LiveReport,
    is_compacting: Cell<bool>,
}

/// Sections that are ready to take the place of the first `cut` items of the context.
struct ReadySummary {
    sections: Sections,
    cut: usize,
    cost: Cost,
}

/// What a compaction puts in the place of the history.
enum NewSummary {
    Ready(Box<ReadySummary>),
    /// A hook has written all of it.
    Whole {
        summary: Box<GivenSummary>,
        first_kept_entry_id: String,
    },
}

impl From<ReadySummary> for NewSummary {
    fn from(summary: ReadySummary) -> Self {
        Self::Ready(Box::new(summary))
    }
}

/// What the model's part of a summary has cost.
#[derive(Clone, Copy)]
enum Cost {
    /// The model was not asked, or gave nothing.
    Free,
    /// A `usage` entry counts it already.
    Logged(Usage),
    /// The compaction's entry has to count it.
    Unlogged(Usage),
}

/// Why a compaction runs.
#[derive(Clone, Copy, PartialEq)]
enum Trigger {
    Command,
    Threshold,
    /// The provider refused a request as too long. It is sent again afterwards.
    RequestRefused,
    /// Some servers answer a request that is too long, having dropped part of it.
    RequestTruncated,
}

impl Trigger {
    fn reason(self) -> CompactionReason {
        match self {
            Self::Command => CompactionReason::Manual,
            Self::Threshold => CompactionReason::Threshold,
            Self::RequestRefused | Self::RequestTruncated => CompactionReason::Overflow,
        }
    }
}

impl Compactor {
    pub fn new(agent: Rc<Agent>) -> Self {
        Self {
            changes: agent.changes.start_report(),
            agent,
            breaker: Rc::default(),
            turn_limits: RefCell::default(),
            speculations: Speculations::default(),
            saved_share: SavedShareCache::default(),
            is_compacting: Cell::new(false),
        }
    }

    /// Whether the session is waiting for a summary. One in the background does not count.
    pub fn is_compacting(&self) -> bool {
        self.is_compacting.get()
    }

    /// The `compact` command. If it fails, the history is as it was.
    pub async fn on_request(
        &self,
        instructions: Option<&str>,
        cancel: &CancellationToken,
    ) -> Result<Compacted, Failure> {
        let budget = self.budget()?;
        let has_compacted = self.agent.session().latest(Kind::Compaction).is_some();
        if has_compacted && !self.has_new_messages() {
            return Err(ErrorCode::NothingToDo.because("Already compacted"));
        }
        self.agent.session_mut().answer_open_calls();
        let trigger = Trigger::Command;
        let Some(cut) = self.find_cut(trigger, &budget) else {
            return Err(ErrorCode::NothingToDo.because("Nothing to compact (session too small)"));
        };
        let summary = self.summarize(trigger, &budget, cut, instructions, cancel);
        self.compact_with(trigger, &budget, summary, cancel).await
    }

    /// Lets a summary in the background finish unused, so that its cost is still known.
    pub fn drop_speculation(&self) {
        self.speculations.drop_current();
    }

    /// Stops what runs in the background, and waits until that has let go of the session.
    pub async fn close(&self) {
        self.speculations.close().await;
    }

    fn budget(&self) -> Result<Budget, Failure> {
        let model = self.agent.model()?;
        let settings = &self.agent.project().config.settings.compaction;
        let saved_share = self.saved_share.of_latest_compaction(&self.agent.session());
        Ok(Budget::new(&model, settings, saved_share))
    }

    fn find_cut(&self, trigger: Trigger, budget: &Budget) -> Option<usize> {
        let prefix_tokens = self.agent.prefix().tokens;
        let is_due = trigger != Trigger::Command;
        cut::find(self.agent.session().context().items(), budget, prefix_tokens, is_due)
    }

    /// Whether a message has arrived since the latest compaction.
    fn has_new_messages(&self) -> bool {
        let session = self.agent.session();
        let newest = session.context().items().iter().rfind(|item| item.is_sent());
        newest.and_then(|item| item.entry) > session.latest(Kind::Compaction)
    }

    /// Asks the `summary` hook, and the model if no hook gives one.
    async fn summarize(
        &self,
        trigger: Trigger,
        budget: &Budget,
        cut: usize,
        instructions: Option<&str>,
        cancel: &CancellationToken,
    ) -> Result<NewSummary, ProviderError> {
        let agent = &self.agent;
        let reason = trigger.reason();
        match agent.hooks.summary(&agent.log, reason, cut, instructions, cancel).await {
            Ok(SummaryAnswer::Text(text)) => {
                let sections = Sections::of_any_form(&text);
                let cost = Cost::Free;
                return Ok(ReadySummary { sections, cut, cost }.into());
            }
            Ok(SummaryAnswer::Whole {
                summary,
                first_kept_entry_id,
            }) => {
                return Ok(NewSummary::Whole {
                    summary,
                    first_kept_entry_id,
                });
            }
            Ok(SummaryAnswer::Cancelled) => return Err(Fault::Aborted.because("A hook has cancelled it")),
            Ok(SummaryAnswer::None) => {}
            Err(why) if cancel.is_cancelled() => return Err(Fault::Aborted.because(why)),
            Err(why) => return Err(Fault::Permanent.because(why)),
        }

        let summarizer = Summarizer::new(agent, Purpose::Compaction(reason), cancel);
        let result = summarizer.summarize_context(budget, cut, instructions).await;
        self.breaker.record(&result);
        if result.is_err() {
            summarizer.log_usage();
        }
        Ok(NewSummary::from(ReadySummary {
            sections: result?,
            cut,
            cost: Cost::Unlogged(summarizer.usage()),
        }))
    }

    /// Runs `read` on a snapshot of the session, since a long log would hold up the shared thread.
    async fn read_session<T: Send + 'static>(&self, read: impl FnOnce(&Session) -> T + Send + 'static) -> T {
        let snapshot = self.agent.session().snapshot();
        off_thread_if_large(snapshot.size() as usize, move || read(&snapshot)).await
    }
}

fn summary_failure(error: ProviderError) -> Failure {
    match error.fault {
        Fault::Aborted => ErrorCode::Aborted.because("The summary was aborted"),
        Fault::Limit => ErrorCode::LimitReached.because(error.message),
        _ => ErrorCode::SummaryFailed.because(format!("The summary failed: {error}")),
    }
}
