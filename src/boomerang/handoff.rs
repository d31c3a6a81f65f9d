//! The text that replaces a task's turns. Code writes all of it but the outcome.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::changes::Report;
use crate::changes::checkpoints::how_to_get_back;
use crate::protocol::{TaskStatus, ThinkingLevel, Usage, Validation};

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
    pub fn outcome(&self) -> &str {
        self.outcome.as_deref().unwrap_or("No assistant outcome recorded.")
    }
}

/// Which pass of a rethrow this is. It is shown as `2/5`.
#[derive(Clone, Copy)]
pub(super) struct PassNumber {
    pub current: u32,
    pub total: u32,
}

impl fmt::Display for PassNumber {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.current, self.total)
    }
}

/// Everything that one handoff says.
pub(super) struct Facts<'a> {
    pub status: TaskStatus,
    pub pass: Option<PassNumber>,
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
        let status = self.status_word();
        let heading = match self.pass {
            Some(pass) => format!("[BOOMERANG {status} - RETHROW {pass}]"),
            None => format!("[BOOMERANG {status}]"),
        };
        let mut sections = vec![heading, format!("Task: \"{}\"", self.label)];
        sections.extend(section("The user added", &self.turns.interjections));
        sections.push(format!("Outcome:\n{}", self.turns.outcome()));
        sections.extend(section("Changed Files", &self.changed_lines()));
        sections.extend(section("Discarded Uncommitted Changes", &self.discarded_lines()));
        let reads = path_lines(&only_read(self.report), MAX_READS_SHOWN, "read-only file(s)");
        sections.extend(section("Relevant Reads", &reads));
        sections.extend(section("Commands", &self.command_lines()));
        sections.extend(section("Config", &self.config_lines()));
        sections.join("\n\n")
    }

    fn changed_lines(&self) -> Vec<String> {
        let mut lines = path_lines(&self.report.changed, MAX_CHANGED_SHOWN, "changed file(s)");
        if lines.is_empty() {
            lines.push("None".into());
        }
        if let Some(caveat) = self.report.caveat() {
            lines.push(format!("Note: {caveat}"));
        }
        lines
    }

    fn discarded_lines(&self) -> Vec<String> {
        let mut lines = path_lines(&self.report.discarded, MAX_CHANGED_SHOWN, "file(s)");
        lines.extend(self.report.checkpoint_id.as_deref().map(how_to_get_back));
        lines
    }

    fn command_lines(&self) -> Vec<String> {
        let report = self.report;
        let mut lines = vec![format!("Ran {} command(s)", report.commands)];
        if let Some(validations) = self.validations() {
            lines.push(format!("Validation: {validations}"));
        }
        let mut failures = Vec::new();
        if report.earlier_failures > 0 {
            failures.push(format!("{} earlier failure(s)", report.earlier_failures));
        }
        failures.extend(report.failures.iter().cloned());
        if !report.discarded.is_empty() {
            failures.push("the user's uncommitted changes were discarded".into());
        }
        if failures.is_empty() {
            failures.push("none detected".into());
        }
        lines.push(format!("Failures: {}", failures.join("; ")));
        lines
    }

    fn config_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if !self.used.models.is_empty() {
            lines.push(format!("model: {}", self.used.models.join(", ")));
        }
        if let Some(level) = self.used.thinking {
            lines.push(format!("thinking: {}", level.name()));
        }
        if !self.used.skills.is_empty() {
            lines.push(format!("skill: {}", self.used.skills.join(", ")));
        }
        lines
    }

    /// The latest checks, sorted, on one line.
    pub fn validations(&self) -> Option<String> {
        let all = &self.report.validations;
        if all.is_empty() {
            return None;
        }
        let left_out = all.len().saturating_sub(MAX_VALIDATIONS_SHOWN);
        let mut shown: Vec<_> = all[left_out..].iter().map(describe).collect();
        shown.sort();
        if left_out > 0 {
            shown.push(format!("and {left_out} earlier"));
        }
        Some(shown.join(", "))
    }
}

/// The files that were read and not changed.
pub(super) fn only_read(report: &Report) -> BTreeSet<String> {
    report.read.difference(&report.changed).cloned().collect()
}

/// A title with a list under it. `None` if the list is empty.
pub(super) fn section(title: &str, lines: &[String]) -> Option<String> {
    if lines.is_empty() {
        return None;
    }
    Some(format!("{title}:\n- {}", lines.join("\n- ")))
}

fn describe(validation: &Validation) -> String {
    let mut result = match validation.exit_code {
        Some(code) => format!("exit {code}"),
        None => "stopped".into(),
    };
    if validation.masked {
        result += ", which may not be the check's own";
    }
    if validation.stale {
        result += "; stale: files changed after it";
    }
    format!("`{}` ({result})", validation.command)
}

fn path_lines(paths: &BTreeSet<String>, most: usize, noun: &str) -> Vec<String> {
    // A line break in a file's name must not pass for another line of the handoff.
    let mut lines: Vec<_> = paths.iter().take(most).map(|path| path.replace('\n', "\\n")).collect();
    if paths.len() > most {
        lines.push(format!("... {} more {noun}", paths.len() - most));
    }
    lines
}
