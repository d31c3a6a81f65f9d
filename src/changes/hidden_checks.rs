//! Learns the exit status of checks whose line hides it, as `pytest | tail` does.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::fs::MetadataExt;

use tempfile::NamedTempFile;

use super::validation;
use crate::os::off_thread;
use crate::os::process::{Exit, SPILL_PREFIX, Shell};
use crate::permissions::bash_syntax::{Instrumented, Watch, instrument};

/// What a shell reports for a command that was killed because its reader had gone, as `head` does.
const BROKEN_PIPE: i32 = 128 + 13;
const MAX_RECORD_BYTES: u64 = 1 << 20;

/// How the hidden checks of one line ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CheckExit {
    /// That of the first one that failed, or 0 if all passed.
    Code(i32),
    NeverRan,
    Unknown,
}

impl CheckExit {
    /// The exit code, if a check is known to have failed.
    pub fn failure(self) -> Option<i32> {
        match self {
            Self::Code(0) | Self::NeverRan | Self::Unknown => None,
            Self::Code(code) => Some(code),
        }
    }
}

/// A line that has been rewritten to record the status of its checks, with the file for that.
pub struct CheckProbe {
    instrumented: Instrumented,
    records: NamedTempFile,
}

impl CheckProbe {
    /// `None` if the line has to run as it is.
    pub async fn prepare(line: &str, shell: &Shell) -> Option<Self> {
        let line = line.to_owned();
        let program = shell.program.file_name()?.to_str()?.to_owned();
        // Every sandbox lets a command write to its temporary folder.
        let folder = match shell.vars.get(OsStr::new("TMPDIR")) {
            Some(folder) if !folder.is_empty() => shell.cwd.join(folder),
            _ => "/tmp".into(),
        };
        off_thread(move || {
            let records = NamedTempFile::with_prefix_in(SPILL_PREFIX, folder).ok()?;
            let watch = Watch {
                is_chosen: &validation::is_check_command,
                records: records.path().to_str()?,
                shell: &program,
            };
            let instrumented = instrument(&line, &watch)?;
            Some(Self { instrumented, records })
        })
        .await
    }

    /// What to run in place of the line.
    pub fn line(&self) -> &str {
        &self.instrumented.line
    }

    /// `exit` is that of the whole line.
    pub async fn finish(self, exit: Exit) -> CheckExit {
        off_thread(move || self.read(exit).unwrap_or(CheckExit::Unknown)).await
    }

    /// `exit`, unless the line has succeeded although a check in it has failed.
    pub async fn unmask(self, exit: Exit) -> Exit {
        match self.finish(exit).await {
            CheckExit::Code(code) if exit == Exit::Code(0) => Exit::Code(code),
            _ => exit,
        }
    }

    fn read(&self, exit: Exit) -> Option<CheckExit> {
        let file = self.records.as_file();
        // A line that clears the temporary folder takes the records with it.
        if file.metadata().ok()?.nlink() == 0 {
            return None;
        }
        let mut records = String::new();
        file.take(MAX_RECORD_BYTES).read_to_string(&mut records).ok()?;

        let mut ended = BTreeSet::new();
        let mut is_certain = self.instrumented.is_complete;
        for record in records.lines() {
            let (number, status) = record.split_once(' ')?;
            ended.insert(number);
            match status.parse().ok()? {
                0 => {}
                BROKEN_PIPE => is_certain = false,
                failure => return Some(CheckExit::Code(failure)),
            }
        }
        // A line that failed may have killed a check, as `timeout` does.
        if is_certain && ended.is_empty() && exit == Exit::Code(0) {
            return Some(CheckExit::NeverRan);
        }
        (is_certain && ended.len() == self.instrumented.watched).then_some(CheckExit::Code(0))
    }
}
