//! Handoffs that accumulate, within a fixed size. No I/O.
//!
//! The newest stays whole. As room runs out, older ones shrink to a line each, and at last to a count.

use std::collections::{BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::handoff::Facts;
use crate::protocol::{TaskStatus, text};

/// The limit is 8,000, and this count is an estimate.
const MAX_TOKENS: u64 = 6000;
/// The share of that for the lines.
const MAX_LINE_TOKENS: u64 = 2000;
const MAX_COUNTED_FILES: usize = 40;
const SEPARATOR: &str = "\n\n---\n\n";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Ledger {
    counted: u32,
    counted_unfinished: u32,
    counted_files: BTreeSet<String>,
    /// Oldest first.
    kept: VecDeque<Kept>,
    /// Every request that the handoffs stand for, word for word, for a later compaction to quote.
    #[serde(skip)]
    pub requests: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Kept {
    whole: Option<String>,
    line: String,
    completed: bool,
    files: Vec<String>,
}

impl Ledger {
    pub fn len(&self) -> u32 {
        self.counted + self.kept.len() as u32
    }

    pub fn push(&mut self, facts: &Facts, request: Option<&str>) {
        for request in request
            .into_iter()
            .chain(facts.turns.interjections.iter().map(String::as_str))
        {
            if !self.requests.iter().any(|known| known == request) {
                self.requests.push(request.to_owned());
            }
        }
        let files = facts.report.changed.iter().take(MAX_COUNTED_FILES).cloned().collect();
        self.kept.push_back(Kept {
            whole: Some(facts.write()),
            line: line(facts),
            completed: facts.status == TaskStatus::Completed,
            files,
        });
        while self.kept.len() > 1 && text::tokens(&self.write()) > MAX_TOKENS {
            let folded: u64 = self
                .kept
                .iter()
                .filter(|kept| kept.whole.is_none())
                .map(|kept| text::tokens(&kept.line))
                .sum();
            let older = self.kept.len() - 1;
            match self.kept.iter_mut().take(older).find(|kept| kept.whole.is_some()) {
                Some(oldest_whole) if folded <= MAX_LINE_TOKENS => oldest_whole.whole = None,
                _ => self.count_oldest(),
            }
        }
    }

    fn count_oldest(&mut self) {
        let Some(oldest) = self.kept.pop_front() else { return };
        self.counted += 1;
        self.counted_unfinished += u32::from(!oldest.completed);
        let room = MAX_COUNTED_FILES.saturating_sub(self.counted_files.len());
        self.counted_files.extend(oldest.files.into_iter().take(room));
    }

    pub fn write(&self) -> String {
        let mut earlier = String::new();
        if self.counted > 0 {
            earlier += &format!(
                "\n- {} older one(s), of which {} did not complete.",
                self.counted, self.counted_unfinished
            );
            let files = self
                .counted_files
                .iter()
                .map(String::as_str)
                .collect::<Vec<_>>()
                .join(", ");
            earlier.extend(
                (!files.is_empty()).then(|| format!(" Among their changed files: {}", text::clip(&files, 1200))),
            );
        }
        earlier.extend(
            self.kept
                .iter()
                .filter(|kept| kept.whole.is_none())
                .map(|kept| format!("\n- {}", kept.line)),
        );
        let earlier = (!earlier.is_empty()).then(|| format!("Earlier handoffs, in short:{earlier}"));
        earlier
            .as_deref()
            .into_iter()
            .chain(self.kept.iter().filter_map(|kept| kept.whole.as_deref()))
            .collect::<Vec<_>>()
            .join(SEPARATOR)
    }
}

fn line(facts: &Facts) -> String {
    let short = |text: &str, limit| match text::squeeze(text) {
        line if line.chars().count() > limit => format!("{}...", line.chars().take(limit).collect::<String>()),
        line => line,
    };
    let subject = facts.pass.map_or_else(
        || format!("\"{}\"", short(facts.label, 100)),
        |(pass, _)| format!("Pass {pass}"),
    );
    let mut line = format!(
        "{subject}, {}: {}",
        facts.status_word().to_lowercase(),
        short(facts.turns.outcome(), 200)
    );
    let changed = facts
        .report
        .changed
        .iter()
        .take(MAX_COUNTED_FILES)
        .map(String::as_str)
        .collect::<Vec<_>>()
        .join(", ");
    line.extend((!changed.is_empty()).then(|| format!(" Changed: {}.", short(&changed, 160))));
    line.extend(
        facts
            .validations()
            .map(|validations| format!(" Validation: {}", short(&validations, 120))),
    );
    line
}
