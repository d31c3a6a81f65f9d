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

#[derive(Default)]
struct Memory {
    latest: Option<Latest>,
    refusal: Option<Refusal>,
}

struct Latest {
    snapshot: Snapshot,
    shortcuts: Shortcuts,
}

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

impl Snapshots {
    pub fn new(location: Location, workspace: Workspace, index: Arc<Index>) -> Self {
        Self {
            location,
            workspace,
            index,
            memory: Mutex::default(),
        }
    }

    /// The usual snapshot, which costs little when little has changed.
    pub fn take(&self, job: &Job) -> io::Result<Taken> {
        let mut memory = lock(&self.memory);
        if let Some(refusal) = &memory.refusal
            && refusal.at.elapsed() < RETRY_AFTER
        {
            return Err(io::Error::other(refusal.why.clone()));
        }
        let head = job.store.head();
        // Another session may have taken a snapshot since, and pruned what this one's was made of.
        let is_head = |latest: &Latest| head.as_ref().is_some_and(|head| head.snapshot == latest.snapshot);
        let shortcuts = memory.latest.take().filter(is_head).map(|latest| latest.shortcuts);

        let looked = self.index.look(Staleness::Stale, |view| {
            let contents = view.contents();
            if shortcuts.is_none() {
                check_size(&contents, job.settings)?;
            }
            let (snapshot, findings) = self.record(job, head, Some(contents), shortcuts.as_ref(), None)?;
            memory.latest = Some(Latest {
                snapshot: snapshot.clone(),
                shortcuts: Shortcuts {
                    index_version: contents.version(),
                    unwatched: findings.unwatched,
                },
            });
            let missed = findings.missed;
            Ok(Taken { snapshot, missed })
        });
        let too_many = || io::Error::other(format!("the folder holds over {MAX_FILES} files that are not ignored"));
        let taken: io::Result<Taken> = looked.ok_or_else(too_many)?;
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
        let record = |contents: Option<Contents>| self.record(job, job.store.head(), contents, None, Some(wanted));
        let looked = self
            .index
            .look(Staleness::NeedsScan, |view| record(Some(view.contents())));
        // A run that made too many files for the index can still be undone, but for its new folders.
        let (snapshot, _) = looked.unwrap_or_else(|| record(None))?;
        Ok(snapshot)
    }

    fn record(
        &self,
        job: &Job,
        head: Option<Head>,
        index: Option<Contents>,
        shortcuts: Option<&Shortcuts>,
        wanted: Option<&Snapshot>,
    ) -> io::Result<(Snapshot, Findings)> {
        let blobs = &job.store.blobs;
        let disk = rustix::fs::statvfs(&blobs.folder)?;
        // The run needs room too.
        let room = job.settings.max_bytes().min(disk.f_bavail * disk.f_frsize / 2);
        let writer = BlobWriter::new(blobs, room, job.cancel);
        let threads = match head {
            Some(_) => 0,
            None => std::thread::available_parallelism().map_or(1, usize::from),
        };
        let capture = Capture {
            workspace: &self.workspace,
            blobs,
            writer: &writer,
            index,
            shortcuts,
            max_file_bytes: job.settings.max_file_bytes(),
            home: &self.location.home,
            spare_threads: AtomicUsize::new(threads.min(MAX_THREADS)),
            findings: Mutex::default(),
        };
        let previous = head.as_ref().map(|head| &head.snapshot);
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

        if previous != Some(&snapshot) {
            job.store.set_head(&Head {
                snapshot: snapshot.clone(),
                started_at: head.as_ref().map_or_else(now_ms, |head| head.started_at),
                pruned_at: head.as_ref().map_or_else(now_ms, |head| head.pruned_at),
                stored_bytes: head.as_ref().map_or(0, |head| head.stored_bytes) + written_bytes,
                max_age_ms: job.settings.max_age_ms(),
            })?;
        }
        Ok((snapshot, findings))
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
