//! Judges a user's check, such as that of `--verify`, by all its commands and not only by the last.

use std::collections::HashMap;

use tempfile::NamedTempFile;

use super::excerpt::excerpt;
use super::hidden_checks::{BROKEN_PIPE, head_explains_failure, head_lines, read_records, records_folder};
use super::validation::is_check_command;
use crate::os::off_thread;
use crate::os::process::{Exit, SPILL_PREFIX, Shell};
use crate::permissions::bash_syntax::{Expectation, Script, Watch, WatchedCommand, instrument_check, is_posix_shell};

const CUT_SHORT: &str =
    "\nThe check could not finish, because a filter such as `head` stopped reading its output. `tail` reads all of it.";
const MAX_QUOTED_BYTES: usize = 200;

/// A check that is ready to run.
pub struct UserCheck {
    line: String,
    /// `None` if the line's own status is the verdict.
    probe: Option<Probe>,
}

struct Probe {
    watched: Vec<WatchedCommand>,
    records: NamedTempFile,
    /// After how many lines a `head` in the line stops reading.
    head_lines: Option<usize>,
}

impl UserCheck {
    pub async fn prepare(line: &str, shell: &Shell) -> Self {
        let program = shell.program.file_name().unwrap_or_default();
        let program = program.to_string_lossy().into_owned();
        if !is_posix_shell(&program) {
            return Self::plain(line.to_owned());
        }
        let has_pipefail = program == "bash" || program == "zsh";
        let strict_mode = if has_pipefail { "set -eo pipefail" } else { "set -e" };
        let script = Script::parse(line).await;
        let folder = records_folder(shell);
        let instrumented = off_thread(move || {
            let records = NamedTempFile::with_prefix_in(SPILL_PREFIX, folder).ok()?;
            Self::instrumented(&script, &program, records)
        });
        // The shell's own rule is cruder, but better than to pass over a failure.
        let checked = instrumented.await;
        checked.unwrap_or_else(|| Self::plain(format!("{strict_mode}; {line}")))
    }

    fn plain(line: String) -> Self {
        Self { line, probe: None }
    }

    fn instrumented(script: &Script, shell: &str, records: NamedTempFile) -> Option<Self> {
        let watch = Watch {
            is_chosen: &is_check_command,
            records: records.path().to_str()?,
            shell,
        };
        let instrumented = instrument_check(script, &watch)?;
        if instrumented.watched.is_empty() {
            return Some(Self::plain(script.line.clone()));
        }
        let probe = Probe {
            watched: instrumented.watched,
            records,
            head_lines: head_lines(script),
        };
        Some(Self {
            line: instrumented.line,
            probe: Some(probe),
        })
    }

    /// What to run in place of the user's line.
    pub fn line(&self) -> &str {
        &self.line
    }

    /// `exit`, unless the line has succeeded although a command in it has not. `output` then gains that command.
    pub async fn verdict(self, exit: Exit, output: &mut String) -> Exit {
        let Some(probe) = self.probe else {
            return exit;
        };
        if exit != Exit::Code(0) {
            return exit;
        }
        let printed = output.clone();
        let Some((code, explanation)) = off_thread(move || probe.first_failure(&printed)).await else {
            return exit;
        };
        output.push_str(&explanation);
        Exit::Code(code)
    }
}

impl Probe {
    /// The exit code for the check, and the words that explain it.
    fn first_failure(&self, output: &str) -> Option<(i32, String)> {
        let records = read_records(self.records.as_file())?;
        let last_statuses: HashMap<usize, i32> = records.iter().copied().collect();
        for (number, status) in records {
            let command = self.watched.get(number)?;
            let is_as_expected = match command.expectation {
                Expectation::Success => status == 0,
                Expectation::SuccessAtLast => status == 0 || last_statuses[&number] == 0,
                Expectation::SuccessOrBrokenPipe => status == 0 || status == BROKEN_PIPE,
                Expectation::Failure => status != 0,
            };
            if is_as_expected {
                continue;
            }
            let name = excerpt(&command.text, MAX_QUOTED_BYTES);
            if command.expectation == Expectation::Failure {
                return Some((1, format!("\nThe check expects `{name}` to fail, but it succeeded.")));
            }
            let mut explanation = format!("\nThe check's command `{name}` exited with code {status}.");
            if status == BROKEN_PIPE || head_explains_failure(self.head_lines, output) {
                explanation += CUT_SHORT;
            }
            return Some((status, explanation));
        }
        None
    }
}
