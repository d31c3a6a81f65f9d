//! The return: a pass's turns leave the context, and its handoff takes their place.

use super::anchor;
use super::handoff::{Facts, Turns, only_read};
use super::ledger::Ledger;
use super::progress::{Details, Progress};
use super::{Boomerang, Plan};
use crate::agent::{Ending, FollowUps, Run};
use crate::protocol::{Event, Handoff, Message, NoticeLevel, Outcome, TaskStatus};
use crate::session::entry::BranchSummary;

/// The handoff is in the context already, so this does not repeat it.
const FOLLOW_UP: &str = "That task is over, and its handoff above replaces its turns. Give the user the result in brief. \
                         Go on only with work that they asked for and that is still open.";

/// How a pass ended.
pub(super) struct Verdict {
    pub ending: Ending,
    /// Whether no pass follows.
    pub is_last: bool,
    /// Whether it stopped before its steps and its check were through.
    pub is_unfinished: bool,
}

impl Verdict {
    pub fn stopped(ending: Ending) -> Self {
        Self {
            ending,
            is_last: true,
            is_unfinished: true,
        }
    }
}

impl Boomerang {
    /// Replaces a pass's turns with its handoff. Returns how the task ended, or `None` if another pass follows.
    pub(super) fn conclude(
        &self,
        progress: &mut Progress,
        Verdict {
            ending,
            is_last,
            is_unfinished,
        }: Verdict,
    ) -> Option<Ending> {
        let agent = &self.agent;
        let is_cancelled = self.cancelled.get() && self.is_active();
        let (ending, is_last) = if is_cancelled {
            (Ending::ABORTED, true)
        } else {
            (ending, is_last)
        };
        let status = match ending.outcome {
            _ if is_cancelled => TaskStatus::Cancelled,
            Outcome::Completed => TaskStatus::Completed,
            Outcome::Aborted => TaskStatus::Aborted,
            Outcome::Failed | Outcome::Limit => TaskStatus::Failed,
        };
        let (tokens_before, pass_start) = (agent.context_tokens(), self.entry(&progress.pass_start_id));
        let (turns, label, mut report) = (
            Turns::after(&agent.session(), pass_start),
            progress.plan.label(),
            std::mem::take(&mut progress.this_pass),
        );
        if !ending.is_completed() {
            report.failed(format!(
                "task stopped: {}",
                ending.error.as_deref().unwrap_or("it was aborted")
            ));
        }
        report.outdates = !report.changed.is_empty();
        progress.earlier_passes.absorb(&report);
        progress.usage += turns.usage;
        let (pass, used) = (
            progress.plan.rethrow.map(|passes| (progress.pass, passes)),
            progress.used.clone(),
        );
        let facts = Facts {
            status,
            pass,
            label: &label,
            turns: &turns,
            report: &report,
            used: &used,
        };

        let summary = if is_cancelled {
            super::history::close_cancelled(&mut agent.session_mut());
            String::new()
        } else {
            self.collapse(progress, &facts, is_unfinished)
        };
        if is_last {
            agent.pins.take();
            let had_switched = agent.borrow_selection(None);
            agent.log_selection(had_switched);
        } else {
            // In the same write as the handoff, so that no kill can come between the two.
            (progress.pass, progress.steps_done, progress.pass_start_id) =
                (progress.pass + 1, 0, agent.session().leaf_id());
            (progress.used, progress.model) = Default::default();
            progress.save(&mut agent.session_mut());
        }
        agent.save();
        if let Some((pass, passes)) = pass.filter(|_| !is_unfinished && !is_cancelled) {
            agent.notify(NoticeLevel::Info, format!("Rethrow {pass}/{passes} summarized"));
        }
        if !is_last {
            return None;
        }
        let whole = &progress.earlier_passes;
        let handoff = Handoff {
            summary,
            outcome: turns.outcome().to_owned(),
            changed_files: whole.changed.iter().cloned().collect(),
            read_files: only_read(whole).into_iter().collect(),
            validations: whole.validations.clone(),
            failures: report.failures.clone(),
        };
        self.tool.active.take();
        let (task_id, tokens_after, usage) = (progress.task_id.clone(), agent.context_tokens(), progress.usage);
        agent.emit(Event::BoomerangEnd {
            task_id,
            status,
            handoff,
            tokens_before,
            tokens_after,
            usage,
        });
        let (level, notice) = closing_notice(status, pass, &ending);
        agent.notify(level, notice);
        self.show_idle_status();
        Some(ending)
    }

    /// Appends the handoff where the task began, and returns its text.
    fn collapse(&self, progress: &Progress, facts: &Facts, is_unfinished: bool) -> String {
        let (start, pass_start) = (self.entry(&progress.start_id), self.entry(&progress.pass_start_id));
        let mut session = self.agent.session_mut();
        let gathered = progress.gathered(&session);
        let earlier_passes = pass_start
            .filter(|_| pass_start > start)
            .and_then(|entry| Details::of(&session, entry));
        let mut ledger: Ledger = earlier_passes
            .map(|details| details.ledger)
            .or(gathered.as_ref().map(|(_, ledger)| ledger.clone()))
            .unwrap_or_default();
        ledger.push(
            facts,
            Some(progress.plan.request.as_str()).filter(|_| !progress.plan.steps.is_empty()),
        );

        let (summary, report) = (ledger.write(), facts.report);
        let details = Details {
            task: facts.label.to_owned(),
            read_files: only_read(report),
            modified_files: report.changed.clone(),
            validation_commands: report
                .validations
                .iter()
                .map(|validation| validation.command.clone())
                .collect(),
            failed_operations: report.failures.clone(),
            command_count: report.commands,
            validations: report.validations.clone(),
            task_id: Some(progress.task_id.clone()),
            anchored: progress.anchored,
            requests: ledger.requests.clone(),
            ledger,
            resume: is_unfinished.then(|| progress.clone()),
        };
        let from_id = session.leaf_id();
        match gathered {
            Some((entry, _)) => anchor::replace_gathered(&mut session, entry, start),
            None => session.move_to(start),
        }
        let details = Some(serde_json::json!(details));
        session.append(&BranchSummary {
            from_id,
            summary: summary.clone(),
            details,
            usage: None,
            from_hook: Some(true),
        });
        summary
    }

    pub(super) async fn follow_up(&self, run: &Run<'_>, plan: &Plan, ending: Ending) -> Ending {
        if !ending.is_completed() || plan.no_follow_up {
            return ending;
        }
        let closing = run
            .converse(
                vec![Message::custom("boomerang-handoff", FOLLOW_UP, false)],
                FollowUps::Take,
            )
            .await;
        Ending {
            output: ending.output,
            ..closing
        }
    }
}

fn closing_notice(status: TaskStatus, pass: Option<(u32, u32)>, ending: &Ending) -> (NoticeLevel, String) {
    match (status, pass) {
        (TaskStatus::Completed, Some((pass, passes))) => {
            (NoticeLevel::Info, format!("Rethrow complete: {pass}/{passes}"))
        }
        (TaskStatus::Completed, None) => (NoticeLevel::Info, "Boomerang complete. Context summarized.".into()),
        (TaskStatus::Cancelled, _) => (NoticeLevel::Info, "Boomerang cancelled".into()),
        (TaskStatus::Aborted, _) => (NoticeLevel::Warning, "Boomerang aborted. Context summarized.".into()),
        (TaskStatus::Failed, _) => (
            NoticeLevel::Error,
            format!("Boomerang failed: {}", ending.error.as_deref().unwrap_or_default()),
        ),
    }
}
