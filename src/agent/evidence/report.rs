//! The findings for a stretch of work. No I/O.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::scan::MAX_FILES;
use crate::protocol::{Validation, Verification, text};

/// Older failures are only counted.
const MAX_FAILURES: usize = 6;
const MAX_VALIDATIONS: usize = 50;
const MENDED: &str = "(passed later) ";
const MENDED_BYTES: usize = 160;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Report {
    pub changed: BTreeSet<String>,
    pub read: BTreeSet<String>,
    pub commands: u64,
    /// The last run of each command, oldest first.
    pub validations: Vec<Validation>,
    pub failures: Vec<String>,
    pub earlier_failures: u64,
    /// Whether the folder was too large to scan, so that only edits and writes are in `changed`.
    pub blind: bool,
    /// Whether part of `changed` comes from file times, because the process that saw the work has gone.
    pub by_time: bool,
    /// Whether it holds a change that came after every validation of earlier reports.
    #[serde(skip)]
    pub outdates: bool,
}

impl Report {
    /// Adds what happened afterwards.
    pub fn absorb(&mut self, later: &Self) {
        if later.outdates {
            self.mark_stale();
        }
        self.changed.extend(later.changed.iter().cloned());
        self.read.extend(later.read.iter().cloned());
        self.commands += later.commands;
        later
            .validations
            .iter()
            .for_each(|validation| self.validated(validation.clone()));
        later.failures.iter().for_each(|failure| self.failed(failure.clone()));
        self.earlier_failures += later.earlier_failures;
        self.outdates |= later.outdates;
        self.blind |= later.blind;
        self.by_time |= later.by_time;
    }

    pub(super) fn mark_stale(&mut self) {
        self.validations
            .iter_mut()
            .for_each(|validation| validation.stale = true);
    }

    pub(super) fn validated(&mut self, validation: Validation) {
        if validation.exit_code == Some(0) && !validation.masked {
            self.failures
                .iter_mut()
                .for_each(|failure| shorten_if_mended(failure, &validation.command));
        }
        self.validations.retain(|known| known.command != validation.command);
        self.validations.push(validation);
        self.validations
            .drain(..self.validations.len().saturating_sub(MAX_VALIDATIONS));
    }

    pub fn failed(&mut self, failure: String) {
        self.failures.push(failure);
        self.earlier_failures += self
            .failures
            .drain(..self.failures.len().saturating_sub(MAX_FAILURES))
            .len() as u64;
    }

    /// What the validations since the last change say. A masked exit code proves nothing, unless it is a failure.
    pub fn verification(&self) -> Option<Verification> {
        let mut current = self.validations.iter().filter(|validation| !validation.stale);
        match () {
            () if self.changed.is_empty() => None,
            () if current.clone().any(|validation| validation.exit_code != Some(0)) => Some(Verification::Failed),
            () if current.any(|validation| !validation.masked) => Some(Verification::Passed),
            () => Some(Verification::Unverified),
        }
    }

    /// Why `changed` may be wrong, if it may.
    pub fn caveat(&self) -> Option<String> {
        let blind = self
            .blind
            .then(|| format!("the folder holds over {MAX_FILES} files, so only changes by edit and write are listed"));
        blind.or(self.by_time.then(|| {
            "the task was interrupted; changes of that step were found by file times and may be inexact".into()
        }))
    }
}

/// A check that has passed since is history, and the end of its output is enough to remember it by.
fn shorten_if_mended(failure: &mut String, command: &str) {
    let subject = format!(" `{command}`: ");
    if let Some((tool, output)) = failure
        .split_once(&subject)
        .filter(|(tool, output)| !tool.contains(' ') && !output.starts_with(MENDED))
    {
        let end = text::last_bytes(output, MENDED_BYTES);
        *failure = format!(
            "{tool}{subject}{MENDED}{}{end}",
            if end.len() < output.len() { "..." } else { "" }
        );
    }
}
