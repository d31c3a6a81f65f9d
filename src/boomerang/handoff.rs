//! The text that replaces a task's turns. Code writes all of it but the outcome.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::progress::Details;
use super::step::INSTRUCTIONS_TYPE;
use crate::agent::evidence::Report;
use crate::protocol::{Block, Message, TaskStatus, ThinkingLevel, Usage, Validation};
use crate::session::entry::{Compaction, Kind};
use crate::session::{EntryRef, Session};

const MAX_CHANGED_SHOWN: usize = 60;
const MAX_READS_SHOWN: usize = 12;
const MAX_VALIDATIONS_SHOWN: usize = 8;

/// What the steps of a pass switched to or loaded.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Used {
    pub models: Vec<String>,
    pub thinking: Option<ThinkingLevel>,
    pub skills: Vec<String>,
}

/// What the log says of a branch.
#[derive(Default)]
pub(super) struct Turns {
    /// The model's last words.
    pub outcome: Option<String>,
    /// What the user said along the way.
    pub interjections: Vec<String>,
    pub usage: Usage,
}

impl Turns {
    pub fn after(session: &Session, start: Option<EntryRef>) -> Self {
        let (mut turns, mut next_is_step) = (Self::default(), false);
        for entry in session.between(start, session.leaf()) {
            match session.kind(entry) {
                Kind::Compaction => {
                    turns.usage += session
                        .read::<Compaction>(entry)
                        .and_then(|entry| entry.usage)
                        .unwrap_or_default()
                }
                Kind::BranchSummary => turns
                    .interjections
                    .extend(Details::of(session, entry).into_iter().flat_map(|task| task.requests)),
                Kind::User if std::mem::take(&mut next_is_step) => {}
                Kind::User | Kind::Assistant | Kind::CustomMessage => {
                    let Some(message) = session.message(entry) else {
                        continue;
                    };
                    match &*message {
                        Message::Custom(custom) => next_is_step = custom.custom_type == INSTRUCTIONS_TYPE,
                        Message::Assistant(reply) => {
                            turns.usage += reply.usage;
                            let last = reply
                                .content
                                .iter()
                                .filter_map(Block::as_text)
                                .rfind(|text| !text.trim().is_empty());
                            turns.outcome = last
                                .filter(|_| message.is_sent())
                                .map(|text| text.trim().to_owned())
                                .or(turns.outcome);
                        }
                        _ => turns.interjections.push(message.text()),
                    }
                }
                _ => {}
            }
        }
        turns
    }

    pub fn outcome(&self) -> &str {
        self.outcome.as_deref().unwrap_or("No assistant outcome recorded.")
    }
}

/// Everything that one handoff says.
pub(super) struct Facts<'a> {
    pub status: TaskStatus,
    /// This pass and the number of passes, in a rethrow.
    pub pass: Option<(u32, u32)>,
    pub label: &'a str,
    pub turns: &'a Turns,
    pub report: &'a Report,
    pub used: &'a Used,
}

impl Facts<'_> {
    pub fn status_word(&self) -> &'static str {
        match self.status {
            TaskStatus::Completed => "COMPLETE",
            TaskStatus::Failed => "FAILED",
            TaskStatus::Aborted | TaskStatus::Cancelled => "ABORTED",
        }
    }

    pub fn write(&self) -> String {
        let Self {
            label,
            turns,
            report,
            used,
            ..
        } = self;
        let pass = self
            .pass
            .map(|(pass, passes)| format!(" - RETHROW {pass}/{passes}"))
            .unwrap_or_default();
        let mut sections = vec![
            format!("[BOOMERANG {}{pass}]", self.status_word()),
            format!("Task: \"{label}\""),
        ];
        let said = turns.interjections.iter().map(|text| format!("\n- {text}"));
        sections
            .extend((!turns.interjections.is_empty()).then(|| format!("The user added:{}", said.collect::<String>())));
        sections.push(format!("Outcome:\n{}", turns.outcome()));

        let changed = list(&report.changed, MAX_CHANGED_SHOWN, "changed file(s)").unwrap_or("\n- None".into());
        let caveat = report
            .caveat()
            .map(|caveat| format!("\n- Note: {caveat}"))
            .unwrap_or_default();
        sections.push(format!("Changed Files:{changed}{caveat}"));
        sections.extend(
            list(&only_read(report), MAX_READS_SHOWN, "read-only file(s)")
                .map(|reads| format!("Relevant Reads:{reads}")),
        );

        let mut commands = format!("Commands:\n- Ran {} command(s)", report.commands);
        commands.extend(
            self.validations()
                .map(|validations| format!("\n- Validation: {validations}")),
        );
        let earlier = (report.earlier_failures > 0).then(|| format!("{} earlier failure(s)", report.earlier_failures));
        let failures: Vec<_> = earlier.into_iter().chain(report.failures.iter().cloned()).collect();
        sections.push(format!(
            "{commands}\n- Failures: {}",
            if failures.is_empty() {
                "none detected".into()
            } else {
                failures.join("; ")
            }
        ));

        let config = [
            ("model", used.models.join(", ")),
            ("thinking", used.thinking.map_or("", ThinkingLevel::name).into()),
            ("skill", used.skills.join(", ")),
        ];
        let config: String = config
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| format!("\n- {name}: {value}"))
            .collect();
        sections.extend((!config.is_empty()).then(|| format!("Config:{config}")));
        sections.join("\n\n")
    }

    /// The latest ones, sorted.
    pub fn validations(&self) -> Option<String> {
        let all = &self.report.validations;
        let (earlier, latest) = all.split_at(all.len().saturating_sub(MAX_VALIDATIONS_SHOWN));
        let mut shown: Vec<_> = latest.iter().map(describe).collect();
        shown.sort();
        shown.extend((!earlier.is_empty()).then(|| format!("and {} earlier", earlier.len())));
        (!shown.is_empty()).then(|| shown.join(", "))
    }
}

pub(super) fn only_read(report: &Report) -> BTreeSet<String> {
    report.read.difference(&report.changed).cloned().collect()
}

fn describe(
    Validation {
        command,
        exit_code,
        stale,
        masked,
    }: &Validation,
) -> String {
    let ending = exit_code.map_or("stopped".into(), |code| format!("exit {code}"));
    let masked = if *masked {
        ", which may not be the check's own"
    } else {
        ""
    };
    format!(
        "`{command}` ({ending}{masked}{})",
        if *stale { "; stale: files changed after it" } else { "" }
    )
}

fn list(paths: &BTreeSet<String>, most: usize, kind: &str) -> Option<String> {
    // A line break in a file's name must not pass for another line of the handoff.
    let mut lines: String = paths
        .iter()
        .take(most)
        .map(|path| format!("\n- {}", path.replace('\n', "\\n")))
        .collect();
    lines.extend((paths.len() > most).then(|| format!("\n- ... {} more {kind}", paths.len() - most)));
    (!paths.is_empty()).then_some(lines)
}
