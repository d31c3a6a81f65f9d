//! Notices a model that makes the same call with the same result over and over.

use std::collections::HashMap;
use std::sync::Arc;

use crate::protocol::{AssistantMessage, Message, json, text};

const WARN_AT: u32 = 3;
const STOP_AT: u32 = 10;

pub(super) enum Repetition {
    None,
    /// A warning for the model.
    Suspected(String),
    /// The reason to fail the run.
    Stuck(String),
}

#[derive(Default)]
pub(super) struct Repeats {
    /// How often each call of the last turn has been made since anything new was, by its fingerprint.
    counts: HashMap<u64, u32>,
}

impl Repeats {
    pub fn observe(&mut self, reply: &AssistantMessage, results: &[Arc<Message>]) -> Repetition {
        let mut fingerprints = Vec::new();
        for (call, result) in reply.calls().zip(results) {
            let arguments = json::to_string(&call.arguments);
            fingerprints.push(text::fingerprint(&[&call.name, &arguments, &result.text()]));
        }
        if fingerprints.iter().all(|known| self.counts.contains_key(known)) {
            self.counts.retain(|known, _| fingerprints.contains(known));
        } else {
            self.counts.clear();
        }

        let mut repetition = Repetition::None;
        for (call, fingerprint) in reply.calls().zip(fingerprints) {
            let count = self.counts.entry(fingerprint).or_default();
            *count += 1;
            let fact = format!(
                "The same {} call has had the same result {count} times running",
                call.name
            );
            if *count == STOP_AT {
                return Repetition::Stuck(fact);
            }
            if *count == WARN_AT {
                let advice = "Repeating it will not help. Try something else, or say what blocks you.";
                repetition = Repetition::Suspected(format!("{fact}. {advice}"));
            }
        }
        repetition
    }
}
