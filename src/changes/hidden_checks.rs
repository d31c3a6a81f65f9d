//! Learns the exit status of checks whose line hides it, as `pytest | tail` does.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use tempfile::NamedTempFile;

use super::reruns::rerun_after_edit;
use super::validation::{is_check_command, is_listed};
use crate::os::off_thread;
use crate::os::process::{Exit, SPILL_PREFIX, Shell};
use crate::permissions::bash_syntax::{Instrumented, Script, SimpleCommand, Watch, instrument};

/// What a shell reports for a command that was killed because its reader had gone, as `head` does.
pub(super) const BROKEN_PIPE: i32 = 128 + 13;
const MAX_RECORD_BYTES: u64 = 1 << 20;
const DEFAULT_HEAD_LINES: usize = 10;
/// Output with one of these words shows a failure of the check's own.
const FAILURE_WORDS: &str = "fail failed failing failure failures error errors panicked assertionerror";

/// How the hidden checks of one line ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CheckExit {
    /// That of the first one that failed, or 0 if all passed.
    Code(i32),
    NeverRan,
    /// Its reader, such as `head`, left before it had finished.
    CutShort,
    Unknown,
}

impl CheckExit {
    /// The exit code, if a check is known to have failed.
    pub fn failure(self) -> Option<i32> {
        match self {
            Self::Code(0) | Self::NeverRan | Self::CutShort | Self::Unknown => None,
            Self::Code(code) => Some(code),
        }
    }
}

/// A line that has been rewritten to record the status of its checks, with the file for that.
pub struct CheckProbe {
    instrumented: Instrumented,
    records: NamedTempFile,
    /// For each watched command, whether a later run of it makes its status void.
    is_void: Vec<bool>,
    /// After how many lines a `head` in the line stops reading.
    head_lines: Option<usize>,
}

impl CheckProbe {
    /// For a line of the model's. `None` if it has to run as it is.
    pub async fn prepare(line: &str, shell: &Shell) -> Option<Self> {
        let script = Script::parse(line).await;
        let program = shell.program.file_name()?.to_str()?.to_owned();
        let folder = records_folder(shell);
        off_thread(move || {
            let records = NamedTempFile::with_prefix_in(SPILL_PREFIX, folder).ok()?;
            let watch = Watch {
                is_chosen: &is_check_command,
                records: records.path().to_str()?,
                shell: &program,
            };
            let instrumented = instrument(&script, &watch)?;
            let mut is_void = rerun_after_edit(&script);
            // Otherwise the numbers in the records are not those of the checks.
            if is_void.len() != instrumented.watched {
                is_void = vec![false; instrumented.watched];
            }
            Some(Self {
                instrumented,
                records,
                is_void,
                head_lines: head_lines(&script),
            })
        })
        .await
    }

    /// What to run in place of the line.
    pub fn line(&self) -> &str {
        &self.instrumented.line
    }

    /// `exit` and `output` are those of the whole line.
    pub async fn finish(self, exit: Exit, output: &str) -> CheckExit {
        let output = output.to_owned();
        off_thread(move || {
            let checks = self.read(exit).unwrap_or(CheckExit::Unknown);
            if checks.failure().is_some() && head_explains_failure(self.head_lines, &output) {
                return CheckExit::CutShort;
            }
            checks
        })
        .await
    }

    fn read(&self, exit: Exit) -> Option<CheckExit> {
        let file = self.records.as_file();
        // A line that clears the temporary folder takes the records with it.
        if file.metadata().ok()?.nlink() == 0 {
            return None;
        }
        let mut ended = BTreeSet::new();
        let mut was_cut_short = false;
        for (number, status) in read_records(file)? {
            ended.insert(number);
            if *self.is_void.get(number)? {
                continue;
            }
            match status {
                0 => {}
                BROKEN_PIPE => was_cut_short = true,
                failure => return Some(CheckExit::Code(failure)),
            }
        }
        if was_cut_short {
            return Some(CheckExit::CutShort);
        }
        if !self.instrumented.is_complete {
            return None;
        }
        // A line that failed may have killed a check, as `timeout` does.
        if ended.is_empty() && exit == Exit::Code(0) {
            return Some(CheckExit::NeverRan);
        }
        (ended.len() == self.instrumented.watched).then_some(CheckExit::Code(0))
    }
}

/// Every sandbox lets a command write to its temporary folder.
pub(super) fn records_folder(shell: &Shell) -> PathBuf {
    match shell.vars.get(OsStr::new("TMPDIR")) {
        Some(folder) if !folder.is_empty() => shell.cwd.join(folder),
        _ => "/tmp".into(),
    }
}

/// The number and the status of each watched command, in the order in which they ended.
pub(super) fn read_records(file: &File) -> Option<Vec<(usize, i32)>> {
    let mut text = String::new();
    file.take(MAX_RECORD_BYTES).read_to_string(&mut text).ok()?;
    let mut records = Vec::new();
    for line in text.lines() {
        let (number, status) = line.split_once(' ')?;
        records.push((number.parse().ok()?, status.parse().ok()?));
    }
    Some(records)
}

/// Many programs answer a broken pipe with an ordinary status. So `pytest -v | head` gives 1 for tests that pass.
pub(super) fn head_explains_failure(head_lines: Option<usize>, output: &str) -> bool {
    let head_was_full = head_lines.is_some_and(|most| output.lines().count() >= most);
    let mut words = output.split(|character: char| !character.is_alphanumeric() && character != '_');
    head_was_full && !words.any(|word| is_listed(FAILURE_WORDS, &word.to_lowercase()))
}

/// After how many lines a `head` in the line stops reading.
pub(super) fn head_lines(script: &Script) -> Option<usize> {
    script.commands.iter().filter_map(lines_taken_by).min()
}

/// How many lines of its input a command takes, if it is `head`, `head -5` or `head -n 5`.
fn lines_taken_by(command: &SimpleCommand) -> Option<usize> {
    if command.program() != "head" {
        return None;
    }
    let options = command.arguments().concat();
    if options.is_empty() {
        return Some(DEFAULT_HEAD_LINES);
    }
    let count = options.strip_prefix("-n").or(options.strip_prefix('-'))?;
    count.parse().ok()
}
