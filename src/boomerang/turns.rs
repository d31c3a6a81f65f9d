//! Reads from the log what a pass said and spent.

use super::handoff::Turns;
use super::progress::{Details, Progress};
use super::step::INSTRUCTIONS_TYPE;
use crate::protocol::{Block, Message};
use crate::session::entry::{Compaction, Kind};
use crate::session::{EntryRef, Session};

pub(super) fn of_pass(session: &Session, progress: &Progress) -> Turns {
    let mut turns = Turns::default();
    // The user message after a step's instructions is the step's own prompt, and no interjection.
    let mut follows_instructions = false;
    for entry in session.between(progress.pass_start(session), session.leaf()) {
        match session.kind(entry) {
            Kind::Compaction => {
                let compaction = session.read::<Compaction>(entry);
                turns.usage += compaction.and_then(|compaction| compaction.usage).unwrap_or_default();
            }
            Kind::BranchSummary => {
                if let Some(inner_task) = Details::of(session, entry) {
                    turns.interjections.extend(inner_task.requests);
                }
            }
            Kind::CustomMessage => {
                if let Some(Message::Custom(custom)) = session.message(entry).as_deref() {
                    follows_instructions = custom.custom_type == INSTRUCTIONS_TYPE;
                }
            }
            Kind::User if follows_instructions => follows_instructions = false,
            Kind::User => {
                if let Some(message) = session.message(entry) {
                    turns.interjections.push(message.text());
                }
            }
            Kind::Assistant => {
                if let Some(message) = session.message(entry) {
                    add_reply(&mut turns, &message);
                }
            }
            _ => {}
        }
    }
    turns
}

/// The model's last words after `start`.
pub(super) fn last_words(session: &Session, start: Option<EntryRef>) -> Option<String> {
    let mut turns = Turns::default();
    for entry in session.between(start, session.leaf()).into_iter().rev() {
        if session.kind(entry) == Kind::Assistant
            && turns.outcome.is_none()
            && let Some(message) = session.message(entry)
        {
            add_reply(&mut turns, &message);
        }
    }
    turns.outcome
}

fn add_reply(turns: &mut Turns, message: &Message) {
    let Some(reply) = message.as_assistant() else { return };
    turns.usage += reply.usage;
    let mut texts = reply.content.iter().filter_map(Block::as_text).map(str::trim);
    if message.is_sent()
        && let Some(last) = texts.rfind(|text| !text.is_empty())
    {
        turns.outcome = Some(last.to_owned());
    }
}
