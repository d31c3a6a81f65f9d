//! The summary of a branch that the user leaves.

use std::collections::HashSet;

use tokio_util::sync::CancellationToken;

use super::carried::Carried;
use super::summarizer::{Summarizer, transcript};
use super::{Compactor, requests, summary_failure};
use crate::protocol::Failure;
use crate::session::entry::BranchSummary;
use crate::session::{EntryRef, Session};

impl Compactor {
    /// Moves the leaf to `target`, with a summary of what the old branch had beyond it. If that fails, nothing moves.
    pub async fn leave_branch(&self, target: Option<EntryRef>, cancel: &CancellationToken) -> Result<(), Failure> {
        let agent = &self.agent;
        let mut budget = self.budget()?;
        let reserve = agent.project().config.settings.branch_summary.reserve_tokens;
        budget.output = reserve.unwrap_or(budget.output).min(budget.window / 2);
        let left = entries_left_behind(&agent.session(), target);
        let items = agent.session().edited_items(&left);
        if items.is_empty() {
            agent.session_mut().navigate(target);
            return Ok(());
        }
        let summarizer = Summarizer::for_branch(agent, cancel);
        let spoken = transcript(
            items
                .iter()
                .map(|item| &*item.message)
                .filter(|message| message.as_tool_result().is_none()),
        );
        self.is_waited_for.set(true);
        let notes = summarizer
            .in_pieces(&spoken, &budget, None, |notes| Ok(notes.trim().to_owned()))
            .await;
        self.is_waited_for.set(false);
        let notes = notes
            .inspect_err(|_| summarizer.log_usage("branch_summary"))
            .map_err(summary_failure)?;

        let mut session = agent.session_mut();
        let mut carried = Carried::default();
        carried.add(&session, &items, &Default::default());
        let requests = requests::write(&requests::of(&session, left), budget.window / 10);
        let entry = BranchSummary {
            from_id: session.leaf_id(),
            summary: format!(
                "The user left this branch.\n\n## User requests\n{requests}\n\n{notes}{}",
                carried.write(&session, budget.window)
            ),
            details: Some(serde_json::json!(carried)),
            usage: Some(summarizer.usage()),
            from_hook: None,
        };
        session.move_to(target);
        session.append(&entry);
        Ok(())
    }
}

/// The entries of the current branch that are not on the way to `target`.
fn entries_left_behind(session: &Session, target: Option<EntryRef>) -> Vec<EntryRef> {
    let shared: HashSet<_> = session.ancestors(target).collect();
    let fork = session.ancestors(session.leaf()).find(|entry| shared.contains(entry));
    session.between(fork, session.leaf())
}
