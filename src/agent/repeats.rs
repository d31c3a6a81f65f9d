//! Notices a model that makes the same call with the same result over and over.

use std::collections::HashMap;
use std::sync::Arc;

use crate::protocol::{Message, json, text};

const WARN_AT: u32 = 3;
const STOP_AT: u32 = 10;

pub(super) enum Repetition {
    Harmless,
    Warn(String),
    Stuck(String),
}

/// How often each call of the last turn has been made since anything new was.
#[derive(Default)]
pub(super) struct Repeats(HashMap<u64, u32>);

impl Repeats {
    pub fn observe(&mut self, reply: &Message, results: &[Arc<Message>]) -> Repetition {
        let calls = reply.as_assistant().into_iter().flat_map(|reply| reply.calls());
        let seen = calls.zip(results).map(|(call, result)| {
            (
                text::fingerprint(&[&call.name, &json::to_string(&call.arguments), &result.text()]),
                &call.name,
            )
        });
        let seen: Vec<_> = seen.collect();
        let nothing_new = seen.iter().all(|(mark, _)| self.0.contains_key(mark));
        self.0
            .retain(|known, _| nothing_new && seen.iter().any(|(mark, _)| mark == known));
        let mut repetition = Repetition::Harmless;
        for (mark, tool) in seen {
            let count = self.0.entry(mark).or_default();
            *count += 1;
            let fact = format!("The same {tool} call has had the same result {count} times running");
            match *count {
                STOP_AT => return Repetition::Stuck(fact),
                WARN_AT => {
                    let warning =
                        format!("{fact}. Repeating it will not help. Try something else, or say what blocks you.");
                    repetition = Repetition::Warn(warning);
                }
                _ => {}
            }
        }
        repetition
    }
}
