//! Keeps the context small without losing an instruction. Knows nothing of commands or tasks.
//!
//! The model writes six sections of a summary. Code checks them, and writes the user's requests from the log.

mod brakes;
mod branch;
mod budget;
mod carried;
mod requests;
mod sections;
mod speculation;
mod summarizer;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use brakes::Brakes;
use budget::Budget;
use carried::Carried;
use sections::Sections;
use speculation::Speculations;
use summarizer::Summarizer;
use tokio_util::sync::CancellationToken;

use crate::agent::{Agent, Pressure};
use crate::changes::LiveReport;
use crate::protocol::{Compacted, CompactionReason, ErrorCode, Event, Failure, Hook, NoticeLevel, Usage, text};
use crate::providers::{Fault, ProviderError};
use crate::session::EntryRef;
use crate::session::entry::{Compaction, Kind};

pub struct Compactor {
    agent: Rc<Agent>,
    brakes: Rc<RefCell<Brakes>>,
    speculations: Speculations,
    /// The files that changed while this process had the session open, by commands too.
    changes: LiveReport,
    is_waited_for: Cell<bool>,
}

/// A summary that is ready to take the place of the first `replaces` items.
struct Prepared {
    sections: Sections,
    replaces: usize,
    usage: Usage,
    /// Whether the log counts `usage` already.
    is_paid: bool,
}

/// Why a compaction runs, and whether a refused request is sent again after it.
#[derive(Clone, Copy)]
struct Trigger {
    reason: CompactionReason,
    will_retry: bool,
}

impl Trigger {
    const MANUAL: Self = Self {
        reason: CompactionReason::Manual,
        will_retry: false,
    };
    const THRESHOLD: Self = Self {
        reason: CompactionReason::Threshold,
        will_retry: false,
    };
    const REFUSED: Self = Self {
        reason: CompactionReason::Overflow,
        will_retry: true,
    };
    /// Some servers answer a request that is too long, having dropped part of it.
    const OVERFULL: Self = Self {
        reason: CompactionReason::Overflow,
        will_retry: false,
    };
}

impl Compactor {
    pub fn new(agent: Rc<Agent>) -> Self {
        let (brakes, speculations, is_waited_for) = Default::default();
        Self {
            changes: agent.changes.start_report(),
            agent,
            brakes,
            speculations,
            is_waited_for,
        }
    }

    /// Whether the session is waiting for a summary.
    pub fn is_compacting(&self) -> bool {
        self.is_waited_for.get()
    }

    /// Compacts if that is due, or starts on a summary for later. Says whether the context shrank, or a summary
    /// gave way.
    pub async fn make_room(&self, pressure: Pressure, cancel: &CancellationToken) -> bool {
        let Some(budget) = self.automatic_budget().filter(|_| !cancel.is_cancelled()) else {
            return false;
        };
        let tokens = self.agent.context_tokens();
        match pressure {
            Pressure::Contention => self.speculations.give_way(&self.agent),
            Pressure::Overflow => self.automatically(Trigger::REFUSED, &budget, cancel).await,
            // Otherwise each pass would pay for a summary that its return throws away.
            Pressure::BeforeTask if tokens >= budget.speculation_point => {
                self.automatically(Trigger::THRESHOLD, &budget, cancel).await
            }
            Pressure::BeforeRequest { .. } if tokens >= budget.threshold => {
                self.automatically(Trigger::THRESHOLD, &budget, cancel).await
            }
            // Only after a good reply: the provider has the history cached then, and is known to work.
            Pressure::BeforeRequest { after_tools: true } => {
                self.speculate(&budget);
                false
            }
            Pressure::BeforeRequest { .. } | Pressure::BeforeTask => false,
        }
    }

    /// After a run that completed. It makes the user wait only if the window is all but full.
    pub async fn after_run(&self, cancel: &CancellationToken, more_may_come: bool) {
        let Some(budget) = self.automatic_budget() else { return };
        let tokens = self.agent.context_tokens();
        if tokens > budget.window && self.last_prompt_tokens() > budget.window {
            self.automatically(Trigger::OVERFULL, &budget, cancel).await;
        } else if tokens > budget.ceiling || (tokens >= budget.threshold && self.speculations.is_ready(&self.agent)) {
            self.automatically(Trigger::THRESHOLD, &budget, cancel).await;
        } else if more_may_come {
            self.speculate(&budget);
        }
    }

    /// Lets a summary in the background finish unused, so that its cost is still known.
    pub fn drop_speculation(&self) {
        self.speculations.drop_current();
    }

    /// Stops what runs in the background, and waits until that has let go of the session.
    pub async fn close(&self) {
        self.speculations.close().await;
    }

    fn automatic_budget(&self) -> Option<Budget> {
        self.agent.switches.get().auto_compaction.then(|| self.budget().ok())?
    }

    fn budget(&self) -> Result<Budget, Failure> {
        let model = self.agent.model()?;
        Ok(Budget::new(
            &model,
            &self.agent.project().config.settings.compaction,
            Carried::latest(&self.agent.session()).r#yield,
        ))
    }

    fn speculate(&self, budget: &Budget) {
        let is_wanted = budget.speculates
            && !self.agent.hooks.has(Hook::Summary)
            && self.agent.context_tokens() >= budget.speculation_point;
        if is_wanted
            && self.has_news()
            && self.brake(CompactionReason::Threshold).is_none()
            && !self.brakes.borrow().is_open()
        {
            self.speculations.start(&self.agent, budget, &self.brakes);
        }
    }

    fn last_prompt_tokens(&self) -> u64 {
        let session = self.agent.session();
        let reply = session
            .context()
            .items()
            .iter()
            .rev()
            .find_map(|item| item.message.as_assistant());
        reply.map_or(0, |reply| reply.usage.prompt())
    }

    /// Whether a message has arrived since the latest compaction.
    fn has_news(&self) -> bool {
        let session = self.agent.session();
        let newest = session.context().items().iter().rfind(|item| item.message.is_sent());
        newest.and_then(|item| item.entry) > session.latest(Kind::Compaction)
    }

    fn brake(&self, reason: CompactionReason) -> Option<&'static str> {
        self.brakes
            .borrow_mut()
            .forbids(reason, self.agent.session().latest(Kind::User))
    }

    async fn automatically(&self, trigger: Trigger, budget: &Budget, cancel: &CancellationToken) -> bool {
        let reason = trigger.reason;
        let is_idle = reason == CompactionReason::Threshold && !self.has_news();
        let cut = budget.cut(self.agent.session().context().items(), self.agent.prefix().tokens, true);
        let Some(cut) = cut.filter(|_| !is_idle && self.agent.host.spending().limit_reached().is_none()) else {
            return false;
        };
        if let Some(why) = self.brake(reason) {
            if self.brakes.borrow_mut().is_unreported(why) {
                self.agent.events.notify(
                    NoticeLevel::Warning,
                    format!("Compaction is paused until your next message: {why}"),
                );
            }
            return false;
        }
        self.brakes.borrow_mut().attempted();
        let prepare = async {
            if let Some(ready) = self.speculations.take(&self.agent, budget, cancel).await {
                return Ok(ready);
            }
            let is_open = self.brakes.borrow().is_open();
            let outcome = match is_open {
                true => {
                    Err(Fault::Permanent.because("three summaries in a row have failed, so none is asked for just now"))
                }
                false => self.summarize(reason, budget, cut, None, cancel).await,
            };
            outcome.or_else(|error| {
                if matches!(error.fault, Fault::Aborted | Fault::Limit) {
                    return Err(error);
                }
                self.agent.events.notify(
                    NoticeLevel::Warning,
                    format!("The model gave no summary, so rang wrote a shorter one: {error}"),
                );
                let sections = Sections::without_model(&self.agent.session(), cut, budget.window);
                Ok(Prepared {
                    sections,
                    replaces: cut,
                    usage: Usage::default(),
                    is_paid: true,
                })
            })
        };
        self.announced(trigger, budget, prepare).await.is_ok()
    }

    /// The `compact` command. If it fails, the history is as it was.
    pub async fn on_request(
        &self,
        instructions: Option<&str>,
        cancel: &CancellationToken,
    ) -> Result<Compacted, Failure> {
        let (budget, trigger) = (self.budget()?, Trigger::MANUAL);
        if self.agent.session().latest(Kind::Compaction).is_some() && !self.has_news() {
            return Err(ErrorCode::NothingToDo.because("Already compacted"));
        }
        self.agent.session_mut().answer_open_calls();
        let cut = budget.cut(
            self.agent.session().context().items(),
            self.agent.prefix().tokens,
            false,
        );
        let cut = cut.ok_or_else(|| ErrorCode::NothingToDo.because("Nothing to compact (session too small)"))?;
        self.announced(
            trigger,
            &budget,
            self.summarize(trigger.reason, &budget, cut, instructions, cancel),
        )
        .await
    }

    async fn summarize(
        &self,
        reason: CompactionReason,
        budget: &Budget,
        cut: usize,
        instructions: Option<&str>,
        cancel: &CancellationToken,
    ) -> Result<Prepared, ProviderError> {
        let blocked = |why| {
            if cancel.is_cancelled() {
                Fault::Aborted
            } else {
                Fault::Permanent
            }
            .because(why)
        };
        if let Some(text) = self
            .agent
            .hooks
            .summary(&self.agent.log, reason, cut, instructions, cancel)
            .await
            .map_err(blocked)?
        {
            return Ok(Prepared {
                sections: Sections::of_any_form(&text),
                replaces: cut,
                usage: Usage::default(),
                is_paid: true,
            });
        }
        let summarizer = Summarizer::for_compaction(&self.agent, cancel, Some(reason));
        let sections = summarizer.summarize(budget, cut, instructions).await;
        self.brakes.borrow_mut().observe(&sections);
        let sections = sections.inspect_err(|_| summarizer.log_usage("compaction"))?;
        Ok(Prepared {
            sections,
            replaces: cut,
            usage: summarizer.usage(),
            is_paid: false,
        })
    }

    /// Runs `prepare` between the two events, and applies what it yields.
    async fn announced(
        &self,
        Trigger { reason, will_retry }: Trigger,
        budget: &Budget,
        prepare: impl Future<Output = Result<Prepared, ProviderError>>,
    ) -> Result<Compacted, Failure> {
        self.agent.events.emit(Event::CompactionStart { reason });
        self.is_waited_for.set(true);
        let prepared = prepare.await;
        self.agent.changes.update_reports().await;
        self.is_waited_for.set(false);
        let result = prepared
            .map(|prepared| self.apply(prepared, budget))
            .map_err(summary_failure);
        let aborted = result.as_ref().is_err_and(|failure| failure.code == ErrorCode::Aborted);
        self.agent.events.emit(Event::CompactionEnd {
            reason,
            result: result.clone().ok(),
            aborted,
            will_retry: will_retry && result.is_ok(),
            error_message: result
                .as_ref()
                .err()
                .filter(|_| !aborted)
                .map(|failure| failure.message.clone()),
        });
        result
    }

    fn apply(
        &self,
        Prepared {
            sections,
            replaces,
            usage,
            is_paid,
        }: Prepared,
        budget: &Budget,
    ) -> Compacted {
        let (agent, tokens_before) = (&self.agent, self.agent.context_tokens());
        let session = agent.session();
        let (replaced, kept) = session.context().items().split_at(replaces);
        let first_kept: Option<EntryRef> = kept.first().and_then(|item| item.entry);
        let last_replaced = first_kept.map_or(session.leaf(), |entry| session.parent(entry));

        let mut carried = Carried::latest(&session);
        carried.add(&session, replaced, &self.changes.borrow().changed);
        let sections = sections.over(Sections::latest(&session), budget.window);
        let requests = requests::write(
            &requests::of(&session, session.between(None, last_replaced)),
            budget.window / 10,
        );
        let summary = format!(
            "## User requests\n{requests}\n\n{sections}{}",
            carried.write(&session, budget.window)
        );
        let saved = replaced
            .iter()
            .map(|item| item.tokens)
            .sum::<u64>()
            .saturating_sub(text::tokens(&summary));
        let share = saved as f64 / tokens_before.max(1) as f64;
        carried.r#yield = Some((share * 1000.0).round() / 1000.0);
        self.brakes.borrow_mut().yielded(saved, share);

        let id = session.new_id();
        let first_kept_entry_id = first_kept.map_or(id.clone(), |entry| session.id(entry).to_owned());
        let details = serde_json::json!(carried);
        drop(session);
        let entry = Compaction {
            summary: summary.clone(),
            first_kept_entry_id: first_kept_entry_id.clone(),
            tokens_before,
            usage: (!is_paid).then_some(usage),
            details: Some(details.clone()),
        };
        agent.session_mut().append_as(&id, &entry);
        agent.log.save();
        self.drop_speculation();
        Compacted {
            summary,
            first_kept_entry_id,
            tokens_before,
            estimated_tokens_after: agent.context_tokens(),
            usage,
            details,
        }
    }
}

fn summary_failure(error: ProviderError) -> Failure {
    match error.fault {
        Fault::Aborted => ErrorCode::Aborted.because("The summary was aborted"),
        Fault::Limit => ErrorCode::LimitReached.because(error.message),
        _ => ErrorCode::SummaryFailed.because(format!("The summary failed: {error}")),
    }
}
