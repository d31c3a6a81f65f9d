//! The return in the session tree: a pass's turns leave the context, and its handoff takes their place.

use std::collections::VecDeque;

use serde_json::Value;

use super::anchor::{Anchor, Gathered};
use super::handoff::{Facts, only_read};
use super::ledger::Ledger;
use super::progress::{self, Details, Progress};
use crate::protocol::{Block, Message, Usage};
use crate::session::entry::{BranchSummary, Custom, Kind};
use crate::session::{EntryRef, Item, Session};

/// Appends the handoff where the task began, and returns its text.
pub(super) fn append_handoff(session: &mut Session, progress: &Progress, facts: &Facts, is_unfinished: bool) -> String {
    let start = progress.start(session);
    let replaced = replaced_summary(session, progress);
    let ledger = ledger_so_far(session, progress, replaced.as_ref());
    let mut handoff = handoff_entry(progress, facts, ledger, is_unfinished.then(|| progress.clone()));
    handoff.from_id = session.leaf_id();
    let mut parent = start;
    if let Some(replaced) = replaced {
        session.move_to(start);
        rebuild_branch_without(session, replaced.entry);
        parent = session.leaf();
    }
    session.append_to(parent, &handoff);
    handoff.summary
}

/// The entry that has the handoffs of `ledger` and this one. It does not name the leaf that was left.
pub(super) fn handoff_entry(
    progress: &Progress,
    facts: &Facts,
    mut ledger: Ledger,
    resume: Option<Progress>,
) -> BranchSummary {
    // Work that the model marked by itself has no steps, and no request of the user's behind it.
    let request = (!progress.plan.steps.is_empty()).then_some(progress.plan.request.as_str());
    ledger.push(facts, request);
    let summary = ledger.write();

    let report = facts.report;
    let details = Details {
        task: facts.label.to_owned(),
        read_files: only_read(report),
        modified_files: report.changed.clone(),
        validation_commands: report.validations.iter().map(|check| check.command.clone()).collect(),
        failed_operations: report.failures.clone(),
        command_count: report.commands,
        validations: report.validations.clone(),
        weakened_tests: facts.evidence.weakened_tests.clone(),
        passed_without_changes: facts.evidence.passed_without_changes,
        task_id: Some(progress.task_id.clone()),
        status: Some(facts.status),
        group_id: progress.group_id.clone(),
        anchored: progress.anchored,
        requests: ledger.requests.clone(),
        ledger,
        resume,
    };
    BranchSummary {
        from_id: None,
        summary,
        details: Some(serde_json::json!(details)),
        usage: None,
        from_hook: Some(true),
    }
}

/// The summary that a task's handoff takes in and replaces: the anchor's, or that of the task's own earlier attempt.
pub(super) fn replaced_summary(session: &Session, progress: &Progress) -> Option<Gathered> {
    let start = progress.start(session);
    if progress.anchored {
        return Anchor::seen_from(session, start)?.gathered;
    }
    let entry = session.find(progress.resumed_from.as_ref()?).ok()?;
    // A return must not undo a compaction.
    let since = session.between(Some(entry), start);
    if since.iter().any(|later| session.kind(*later) == Kind::Compaction) {
        return None;
    }
    let ledger = Details::of(session, entry)?.ledger;
    Some(Gathered { entry, ledger })
}

/// The handoff of the pass before holds all the earlier ones. The first pass goes on from the summary that it replaces.
fn ledger_so_far(session: &Session, progress: &Progress, replaced: Option<&Gathered>) -> Ledger {
    if let Some(pass_start) = progress.pass_start(session)
        && Some(pass_start) > progress.start(session)
        && let Some(previous_pass) = Details::of(session, pass_start)
    {
        return previous_pass.ledger;
    }
    replaced.map(|summary| summary.ledger.clone()).unwrap_or_default()
}

/// Starts a branch just before `summary`, with copies of what has followed it on the active branch.
fn rebuild_branch_without(session: &mut Session, summary: EntryRef) {
    let conversation = conversation_after(session, summary);
    let mut custom_entries = custom_entries_after(session, summary);
    session.move_to(session.parent(summary));
    for item in conversation {
        // A mark or an anchor means its place among the messages, so the order is kept.
        while let Some(custom) = custom_entries.pop_front_if(|custom| Some(custom.entry) < item.entry) {
            session.append(&custom.body);
        }
        append_copy(session, item);
    }
    for custom in custom_entries {
        session.append(&custom.body);
    }
}

fn conversation_after(session: &Session, summary: EntryRef) -> Vec<Item> {
    let items = session.context().items();
    let Some(place) = items.iter().position(|item| item.entry == Some(summary)) else {
        return Vec::new();
    };
    let later = &items[place + 1..];
    // The turn that the old handoff started is an answer to it. It goes with it, unless it did more than talk.
    let is_in_turn = |item: &&Item| {
        matches!(
            *item.message,
            Message::Assistant(_) | Message::ToolResult(_) | Message::Custom(_)
        )
    };
    let (answer, rest) = later.split_at(later.iter().take_while(is_in_turn).count());
    let used_tools = answer.iter().any(|item| item.message.as_tool_result().is_some());
    let kept = if used_tools { later } else { rest };
    kept.iter().filter(|item| item.is_sent()).cloned().collect()
}

struct CustomEntry {
    entry: EntryRef,
    body: Custom<Value>,
}

/// All but the progress of tasks, which names entries of the old branch.
fn custom_entries_after(session: &Session, summary: EntryRef) -> VecDeque<CustomEntry> {
    let mut found = VecDeque::new();
    for entry in session.between(Some(summary), session.leaf()) {
        if matches!(session.kind(entry), Kind::Custom(_))
            && let Some(body) = session.read::<Custom<Value>>(entry)
            && body.custom_type != progress::ENTRY_TYPE
        {
            found.push_back(CustomEntry { entry, body });
        }
    }
    found
}

/// A copy carries no usage, since that is counted where it came from.
fn append_copy(session: &mut Session, item: Item) {
    match &*item.message {
        Message::BranchSummary(_) => {
            if let Some(entry) = item.entry
                && let Some(mut summary) = session.read::<BranchSummary>(entry)
            {
                summary.usage = None;
                session.append(&summary);
            }
        }
        Message::Assistant(reply) => {
            let mut reply = reply.clone();
            // Its thinking was signed over another history.
            reply.content.retain(|block| !matches!(block, Block::Thinking { .. }));
            reply.prefix_hash = None;
            reply.usage = Usage::default();
            reply.copy_of = item.entry.map(|entry| session.id(entry).to_owned());
            session.append_message(Message::Assistant(reply).into());
        }
        _ => session.append_copy(&item),
    }
}
