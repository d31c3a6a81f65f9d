//! A ticket's file: one line for each set of facts that became true together.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::config::files;
use crate::protocol::ticket::{
    Ballot, Draft, Evidence, Gate, Note, Plan, Question, Receipt, Spec, Stage, TicketState, Unit,
};
use crate::protocol::{ErrorCode, Failure, ThinkingLevel, Usage, json};

pub(super) const VERSION: u32 = 1;
const NAME: &str = "journal.jsonl";
/// A reader takes the lock for a moment, to see whether anybody holds it.
const LOCK_TRIES: u32 = 20;

#[derive(Serialize, Deserialize)]
pub(super) struct Line {
    pub at: String,
    pub facts: Vec<Fact>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Fact {
    Created(Box<Charter>),
    Capped {
        cost: Option<f64>,
        tokens: Option<u64>,
    },
    Moved {
        state: TicketState,
        stage: Option<Stage>,
        reason: Option<String>,
    },
    Logged(String),
    Warned(String),
    Spent {
        model: String,
        usage: Usage,
    },
    /// A person took it up again, so failures are counted anew.
    Retried,
    /// Feedback for the next draft.
    Advised(String),

    RoundOpened(Stage),
    Drafted(Draft),
    Voted(Ballot),
    Remarked(String),
    Won(usize),
    Asked(Vec<Question>),
    Specified(Spec),
    Planned(Plan),
    Approved(Receipt),

    CheckedOut {
        git_dir: PathBuf,
    },
    /// `kept` is what was copied in or made by the setup commands.
    Prepared {
        recipe: String,
        kept: Vec<String>,
    },
    Began {
        unit: String,
    },
    /// The model has finished the attempt, with this report.
    Worked {
        report: String,
    },
    Checked(Evidence),
    Noted {
        unit: String,
        note: Note,
    },
    Finished {
        unit: String,
        commit: Option<String>,
    },
    FixAdded(Unit),
    Verified {
        tree: String,
        outside_targets: Vec<String>,
    },
}

/// What is fixed when a ticket is made.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Charter {
    pub version: u32,
    pub id: String,
    pub title: String,
    pub description: String,
    /// The folder whose settings and trust apply.
    pub project: PathBuf,
    /// The top of the user's checkout.
    pub checkout: PathBuf,
    /// The git folder that all worktrees share.
    pub repository: PathBuf,
    pub base: String,
    pub branch: String,
    pub worker: Member,
    pub council: Vec<Member>,
    pub auto_approve: Vec<Gate>,
    pub max_attempts: u32,
    pub attempt_seconds: u64,
    pub check_seconds: u64,
    /// Decides the order in which each voter sees the drafts.
    pub seed: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Member {
    pub provider: String,
    pub id: String,
    pub thinking: Option<ThinkingLevel>,
}

impl std::fmt::Display for Member {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}/{}", self.provider, self.id)
    }
}

/// What could be read of a journal.
pub(super) struct Contents {
    pub lines: Vec<Line>,
    /// What is wrong with the line after them. A last line that was cut short does not count.
    pub damage: Option<String>,
    length: u64,
}

impl Contents {
    fn of(mut file: &File) -> io::Result<Self> {
        let (mut bytes, mut contents) = (
            Vec::new(),
            Self {
                lines: Vec::new(),
                damage: None,
                length: 0,
            },
        );
        file.read_to_end(&mut bytes)?;
        for line in bytes
            .split_inclusive(|byte| *byte == b'\n')
            .filter(|line| line.ends_with(b"\n"))
        {
            match serde_json::from_slice(line) {
                Ok(parsed) => contents.lines.push(parsed),
                Err(error) => {
                    contents.damage = Some(format!(
                        "Line {} of its journal is damaged: {error}",
                        contents.lines.len() + 1
                    ));
                    break;
                }
            }
            contents.length += line.len() as u64;
        }
        Ok(contents)
    }
}

/// The contents, and whether a process holds the journal.
pub(super) fn read(folder: &Path) -> Result<(Contents, bool), Failure> {
    let path = folder.join(NAME);
    let look = || {
        let file = File::open(&path)?;
        let is_held = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        let contents = Contents::of(&file);
        file.unlock()?;
        Ok((contents?, is_held))
    };
    look().map_err(|error| Failure::io(&path, error))
}

/// A journal that this process alone may write.
pub(super) struct Journal {
    file: File,
    path: PathBuf,
    length: u64,
}

impl Journal {
    pub async fn hold(folder: &Path) -> Result<(Self, Contents), Failure> {
        let path = folder.join(NAME);
        let failed = |error| Failure::io(&path, error);
        let file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .mode(files::PRIVATE)
            .open(&path)
            .map_err(failed)?;
        for tries in 1.. {
            match file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(error)) => return Err(failed(error)),
                Err(_) if tries == LOCK_TRIES => {
                    return Err(ErrorCode::Busy.because("Another process is working on this ticket. Send the command there, or stop that process first."));
                }
                Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
        let contents = Contents::of(&file).map_err(failed)?;
        Ok((
            Self {
                file,
                length: contents.length,
                path,
            },
            contents,
        ))
    }

    /// Cuts off what could not be read. After damage, the whole file is first copied beside itself.
    pub fn repair(&self, is_damaged: bool) -> Result<(), Failure> {
        let copy = self
            .path
            .with_extension(format!("damaged-{}", crate::protocol::now_ms()));
        let saved = if is_damaged {
            fs::copy(&self.path, copy).map(drop)
        } else {
            Ok(())
        };
        saved
            .and_then(|()| self.file.set_len(self.length))
            .map_err(|error| Failure::io(&self.path, error))
    }

    pub fn append(&mut self, line: &Line) -> Result<(), Failure> {
        let text = json::to_string(line) + "\n";
        if let Err(error) = self.file.write_all(text.as_bytes()) {
            // Half a line would spoil the next one.
            return self.repair(false).and(Err(Failure::io(&self.path, error)));
        }
        self.length += text.len() as u64;
        Ok(())
    }

    pub fn sync(&self) -> impl FnOnce() -> Result<(), Failure> + Send + use<> {
        let (file, path) = (self.file.try_clone(), self.path.clone());
        move || {
            file.and_then(|file| file.sync_data())
                .map_err(|error| Failure::io(&path, error))
        }
    }
}

impl Drop for Journal {
    /// A child between fork and exec shares the file, so closing it would not be enough.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}
