//! Takes the snapshots of one session, each from the one before. Every method blocks.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::blobs::BlobWriter;
use super::capture::{Capture, Coverage, Earlier, Findings, Shortcuts};
use super::folder::Folder;
use super::git_folder::{self, GitArea};
use super::location::Location;
use super::store::{Head, Store};
use super::tree::{OuterGitTree, Snapshot};
use crate::changes::index::{Contents, Index, MAX_FILES, Staleness};
use crate::changes::lock;
use crate::changes::workspace::Workspace;
use crate::config::CheckpointSettings;
use crate::protocol::now_ms;

const MAX_THREADS: usize = 8;
/// Finding out that a workspace does not fit can take as long as copying it.
const RETRY_AFTER: Duration = Duration::from_secs(600);

pub struct Snapshots {
    pub location: Location,
    /// Its root is the location's.
    workspace: Workspace,
    index: Arc<Index>,
    memory: Mutex<Memory>,
}

/// What a session remembers from one snapshot to the next.
#[derive(Default)]
struct Memory {
    latest: Option<Latest>,
    refusal: Option<Refusal>,
}

/// The session's own latest snapshot.
struct Latest {
    /// The store's head as that snapshot left it.
    head: Head,
    shortcuts: Shortcuts,
}

/// A snapshot that did not fit in the store.
struct Refusal {
    at: Instant,
    why: String,
}

/// The store, locked, with what every piece of work on it needs.
pub struct Job<'a> {
    pub store: Store,
    pub settings: &'a CheckpointSettings,
    pub cancel: &'a CancellationToken,
}

pub struct Taken {
    pub snapshot: Snapshot,
    /// What is not ignored, and could not be recorded.
    pub missed: Vec<PathBuf>,
}

/// What a snapshot is made from, besides the disk and the store's head.
#[derive(Default)]
struct Sources<'a> {
    index: Option<Contents<'a>>,
    latest: Option<&'a Latest>,
    /// The snapshot that is about to be restored.
    wanted: Option<&'a Snapshot>,
    only_files_of: Option<&'a Snapshot>,
}

struct Recorded {
    head: Head,
    findings: Findings,
}

impl Snapshots {
    pub fn new(location: Location, workspace: Workspace, index: Arc<Index>) -> Self {
        Self {
            location,
            workspace,
            index,
            memory: Mutex::default(),
        }
    }

    /// Whether each snapshot has to scan a large workspace.
    pub fn is_costly(&self) -> bool {
        self.index.is_costly_to_refresh()
    }

    /// The usual snapshot, which costs little when little has changed.
    pub fn take(&self, job: &Job) -> io::Result<Taken> {
        let mut memory = lock(&self.memory);
        if let Some(refusal) = &memory.refusal
            && refusal.at.elapsed() < RETRY_AFTER
        {
            return Err(io::Error::new(ErrorKind::QuotaExceeded, refusal.why.clone()));
        }
        let head = job.store.head();
        // What the session's own snapshot is made of may have been pruned since.
        let is_intact = |latest: &Latest| head.as_ref().is_some_and(|head| head.keeps_blobs_of(&latest.head));
        let latest = memory.latest.take().filter(is_intact);

        let looked = self.index.look(Staleness::Stale, |view| {
            let contents = view.contents();
            let index_version = contents.version();
            if latest.is_none() {
                check_size(&contents, job.settings)?;
            }
            let sources = Sources {
                index: Some(contents),
                latest: latest.as_ref(),
                ..Sources::default()
            };
            let Recorded { head, findings } = self.record(job, head, sources)?;
            view.watch_git_folders(&findings.git_folders, findings.git_entry_count);
            let taken = Taken {
                snapshot: head.snapshot.clone(),
                missed: findings.missed,
            };
            let shortcuts = Shortcuts {
                index_version,
                unwatched: findings.unwatched,
            };
            memory.latest = Some(Latest { head, shortcuts });
            Ok(taken)
        });
        let taken: io::Result<Taken> = looked.ok_or_else(too_many_files)?;
        if let Err(error) = &taken
            && error.kind() == ErrorKind::QuotaExceeded
        {
            memory.refusal = Some(Refusal {
                at: Instant::now(),
                why: error.to_string(),
            });
        }
        taken
    }

    /// A snapshot that covers what `wanted` does, whatever is ignored now. It relies on no watcher.
    pub fn take_matching(&self, job: &Job, wanted: &Snapshot) -> io::Result<Snapshot> {
        let record = |index: Option<Contents>| {
            let sources = Sources {
                index,
                wanted: Some(wanted),
                ..Sources::default()
            };
            self.record(job, job.store.head(), sources)
        };
        let looked = self
            .index
            .look(Staleness::NeedsScan, |view| record(Some(view.contents())));
        // A run that made too many files for the index can still be undone, but for its new folders.
        let recorded = looked.unwrap_or_else(|| record(None))?;
        Ok(recorded.head.snapshot)
    }

    /// For a workspace that has outgrown the store. It leaves out the files that `earlier` lacks.
    pub fn take_without_new_files(&self, job: &Job, earlier: &Snapshot) -> io::Result<Snapshot> {
        let looked = self.index.look(Staleness::Stale, |view| {
            let sources = Sources {
                index: Some(view.contents()),
                only_files_of: Some(earlier),
                ..Sources::default()
            };
            self.record(job, job.store.head(), sources)
        });
        Ok(looked.ok_or_else(too_many_files)??.head.snapshot)
    }

    fn record(&self, job: &Job, head: Option<Head>, sources: Sources) -> io::Result<Recorded> {
        let blobs = &job.store.blobs;
        let disk = rustix::fs::statvfs(&blobs.folder)?;
        // The run needs room too.
        let mut room = disk.f_bavail * disk.f_frsize / 2;
        // The way back must stay open however much a run has added.
        if sources.wanted.is_none() {
            room = room.min(job.settings.max_bytes());
        }
        let writer = BlobWriter::new(blobs, room, job.cancel);
        let threads = match head {
            Some(_) => 0,
            None => std::thread::available_parallelism().map_or(1, usize::from),
        };
        let capture = Capture {
            workspace: &self.workspace,
            blobs,
            writer: &writer,
            index: sources.index,
            shortcuts: sources.latest.map(|latest| &latest.shortcuts),
            skips_new_files: sources.only_files_of.is_some(),
            max_file_bytes: job.settings.max_file_bytes(),
            home: &self.location.home,
            spare_threads: AtomicUsize::new(threads.min(MAX_THREADS)),
            findings: Mutex::default(),
        };
        let start = sources.latest.map(|latest| &latest.head).or(head.as_ref());
        let previous = sources.only_files_of.or(start.map(|head| &head.snapshot));
        let wanted = sources.wanted;
        let root = &self.location.root;
        let earlier = Earlier {
            previous: previous.map(|snapshot| snapshot.files),
            wanted: wanted.map(|snapshot| snapshot.files),
        };
        let snapshot = Snapshot {
            files: capture.record_tree(&Folder::open(root)?, root, Coverage::Indexed, earlier)?,
            outer_git: self.record_outer_git(&capture, previous, wanted)?,
        };
        let findings = std::mem::take(&mut *lock(&capture.findings));
        let written_bytes = writer.finish()?;

        let new_head = Head {
            snapshot,
            started_at: head.as_ref().map_or_else(now_ms, |head| head.started_at),
            pruned_at: head.as_ref().map_or_else(now_ms, |head| head.pruned_at),
            stored_bytes: head.as_ref().map_or(0, |head| head.stored_bytes) + written_bytes,
            max_age_ms: job.settings.max_age_ms(),
        };
        if head.as_ref() != Some(&new_head) {
            job.store.set_head(&new_head)?;
        }
        Ok(Recorded {
            head: new_head,
            findings,
        })
    }

    fn record_outer_git(
        &self,
        capture: &Capture,
        previous: Option<&Snapshot>,
        wanted: Option<&Snapshot>,
    ) -> io::Result<Option<OuterGitTree>> {
        let wanted = wanted.and_then(|snapshot| snapshot.outer_git.as_ref());
        let location = match wanted {
            Some(wanted) => Some(wanted.location.clone()).filter(|location| location.folder.exists()),
            None => git_folder::find_outer(&self.location.root),
        };
        let Some(location) = location else {
            return Ok(None);
        };
        let previous = previous.and_then(|snapshot| snapshot.outer_git.as_ref());
        let earlier = Earlier {
            previous: previous
                .filter(|outer| outer.location == location)
                .map(|outer| outer.tree),
            wanted: wanted.map(|outer| outer.tree),
        };
        let folder = Folder::open(&location.folder)?;
        let tree = capture.record_tree(&folder, &location.folder, Coverage::Git(GitArea::State), earlier)?;
        Ok(Some(OuterGitTree { location, tree }))
    }
}

fn too_many_files() -> io::Error {
    io::Error::other(format!("the folder holds over {MAX_FILES} files that are not ignored"))
}

/// Refuses a workspace that would leave no room for its changes, before anything is copied.
fn check_size(contents: &Contents, settings: &CheckpointSettings) -> io::Result<()> {
    let sizes = contents.file_sizes().filter(|size| *size <= settings.max_file_bytes());
    let total: u64 = sizes.sum();
    if total > settings.max_bytes() / 2 {
        return Err(io::Error::other(format!(
            "the files that are not ignored take {} MiB, which is over half of checkpoints.maxMegabytes",
            total.div_ceil(1 << 20)
        )));
    }
    Ok(())
}
