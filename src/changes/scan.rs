//! Tells which files changed by comparing two looks at the disk. It never writes, and git's index is only read.

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hasher};
use std::ops::ControlFlow;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::config::{Environment, files};
use crate::os::git::Git;
use crate::os::walk;
use crate::protocol::now_ms;

/// Past this many files that are not ignored, only edits and writes are tracked.
pub(super) const MAX_FILES: usize = 200_000;
/// The content of the newest files is hashed, so that one that is rewritten as it was does not count as changed.
const HASHED_FILES: usize = 1000;
const HASHED_BYTES: u64 = 8 << 20;
/// File times can be this coarse, so a file this new can change again without its time changing.
const CLOCK_SLACK_MS: i64 = 2000;
/// A run waits for its scan. Without an answer from git, the scan lacks only tracked files that are also ignored.
const GIT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Project {
    root: PathBuf,
    env: Environment,
    exclusions: Exclusions,
}

/// Files that are never reported as changed.
pub struct Exclusions {
    /// Files and folders. One that holds the whole workspace does not count.
    pub paths: Vec<PathBuf>,
    /// Beginnings of file names.
    pub name_prefixes: Vec<&'static str>,
}

/// Every file, by its absolute path.
pub(super) struct Scan {
    files: HashMap<OsString, Stamp>,
    taken_at: i64,
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    size: u64,
    mode: u32,
    inode: u64,
    /// Nanoseconds. No program can set this time back.
    changed_at: i64,
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        let changed_at = metadata.ctime() * 1_000_000_000 + metadata.ctime_nsec();
        Self {
            size: metadata.len(),
            mode: metadata.mode(),
            inode: metadata.ino(),
            changed_at,
        }
    }

    fn at(path: &OsStr) -> Option<Self> {
        fs::symlink_metadata(path)
            .ok()
            .filter(|metadata| metadata.is_file() || metadata.is_symlink())
            .as_ref()
            .map(Self::of)
    }

    fn changed_ms(&self) -> i64 {
        self.changed_at / 1_000_000
    }
}

fn hash(path: &OsStr) -> Option<u64> {
    let content = fs::read_link(path)
        .map(|target| target.into_os_string().into_encoded_bytes())
        .or_else(|_| fs::read(path));
    let mut hasher = DefaultHasher::new();
    hasher.write(&content.ok()?);
    Some(hasher.finish())
}

impl Project {
    pub fn new(cwd: &Path, env: &Environment, mut exclusions: Exclusions) -> Self {
        for path in &mut exclusions.paths {
            *path = files::real_path(path);
        }
        Self {
            root: files::real_path(cwd),
            env: env.clone(),
            exclusions,
        }
    }

    /// Relative if it is inside the working folder.
    pub fn name(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy().into()
    }

    fn names<'a>(&self, paths: impl Iterator<Item = &'a OsString>) -> BTreeSet<String> {
        let overlooked = &self.exclusions.paths;
        let is_spill = |path: &Path| {
            path.file_name().is_some_and(|name| {
                self.exclusions
                    .name_prefixes
                    .iter()
                    .any(|prefix| name.as_bytes().starts_with(prefix.as_bytes()))
            })
        };
        let counts = |path: &&Path| {
            !is_spill(path)
                && !overlooked
                    .iter()
                    .any(|own| path.starts_with(own) && !self.root.starts_with(own))
        };
        paths
            .map(Path::new)
            .filter(counts)
            .map(|path| self.name(path))
            .collect()
    }

    /// `None` if there are too many files, or it was cancelled.
    pub fn scan(&self, cancel: &CancellationToken) -> Option<Scan> {
        let taken_at = now_ms();
        std::thread::scope(|scope| {
            // A file that is tracked counts even if a pattern ignores it.
            let tracked = scope.spawn(|| self.list_files(&["--cached", "--ignored", "--exclude-standard"], cancel));
            let mut files = self.walk(cancel)?;
            for path in tracked.join().ok()? {
                if let Some(stamp) = Stamp::at(&path) {
                    files.insert(path, stamp);
                }
            }
            if cancel.is_cancelled() {
                return None;
            }
            Some(Scan { files, taken_at })
        })
    }

    /// The files that are not ignored. `None` if there are too many, or it was cancelled.
    fn walk(&self, cancel: &CancellationToken) -> Option<HashMap<OsString, Stamp>> {
        let count = AtomicUsize::new(0);
        let found = walk::collect(&self.root, |entry| {
            let seen = count.fetch_add(1, Ordering::Relaxed);
            if seen > 2 * MAX_FILES || (seen.is_multiple_of(1024) && cancel.is_cancelled()) {
                return ControlFlow::Break(());
            }
            let stamp = entry
                .file_type()
                .filter(|kind| !kind.is_dir())
                .and_then(|_| Stamp::at(entry.path().as_os_str()));
            ControlFlow::Continue(stamp.map(|stamp| (entry.into_path().into_os_string(), stamp)))
        });
        let found = found.filter(|found| found.len() <= MAX_FILES)?;
        Some(found.into_iter().collect())
    }

    /// For work that nobody watched. A deletion shows only if git knew the file and its folder changed in that time.
    pub fn changed_since(&self, since_ms: i64) -> Option<BTreeSet<String>> {
        let scan = self.scan(&CancellationToken::new())?;
        let touched = |path: &OsString| {
            let folder = Path::new(path).ancestors().find_map(|folder| folder.metadata().ok());
            folder.is_some_and(|folder| Stamp::of(&folder).changed_ms() >= since_ms)
        };
        let deleted: Vec<_> = self
            .list_files(&["--deleted"], &CancellationToken::new())
            .into_iter()
            .filter(touched)
            .collect();
        Some(
            self.names(
                scan.files
                    .iter()
                    .filter(|(_, stamp)| stamp.changed_ms() >= since_ms)
                    .map(|(path, _)| path)
                    .chain(&deleted),
            ),
        )
    }

    /// The absolute paths that `git ls-files` gives. There are none outside a repository, or if git fails.
    fn list_files(&self, selection: &[&str], cancel: &CancellationToken) -> Vec<OsString> {
        if !self.root.ancestors().any(|folder| folder.join(".git").exists()) {
            return Vec::new();
        }
        let git = Git::new(&self.env.vars, &self.root, cancel).with_timeout(GIT_TIMEOUT);
        let arguments = [&["ls-files", "-z"], selection].concat();
        let listed = git.output_blocking(&arguments).unwrap_or_default();
        let names = listed.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        names
            .map(|name| self.root.join(OsStr::from_bytes(name)).into_os_string())
            .collect()
    }
}

/// How things were: a scan, if a command called for one, and the files that edit or write were about to change.
#[derive(Default)]
pub(super) struct Baseline {
    scan: Option<Arc<Scan>>,
    /// These count instead of the scan, and also cover files that it leaves out. `None` is a file that did not exist.
    noted: HashMap<OsString, Option<Stamp>>,
    hashes: HashMap<OsString, u64>,
}

impl Baseline {
    pub fn of(scan: Arc<Scan>, hash_since_ms: i64) -> Self {
        let mut baseline = Self::default();
        baseline.set_scan(scan, hash_since_ms.saturating_sub(CLOCK_SLACK_MS));
        baseline
    }

    pub fn is_empty(&self) -> bool {
        self.scan.is_none() && self.noted.is_empty()
    }

    pub fn is_scanned(&self) -> bool {
        self.scan.is_some()
    }

    pub fn taken_at(&self) -> i64 {
        self.scan.as_ref().map_or(0, |scan| scan.taken_at)
    }

    pub fn set_scan(&mut self, scan: Arc<Scan>, hash_since_ms: i64) {
        let wanted = |(path, stamp): &(&OsString, &Stamp)| {
            stamp.changed_ms() >= hash_since_ms && stamp.size < HASHED_BYTES / 8 && !self.noted.contains_key(*path)
        };
        let mut newest: Vec<_> = scan.files.iter().filter(wanted).collect();
        newest.sort_unstable_by_key(|(_, stamp)| -stamp.changed_at);
        let mut bytes = 0;
        for (path, stamp) in newest.into_iter().take(HASHED_FILES) {
            bytes += stamp.size;
            self.hashes.extend(
                (bytes <= HASHED_BYTES)
                    .then(|| hash(path))
                    .flatten()
                    .map(|hash| (path.clone(), hash)),
            );
        }
        self.scan = Some(scan);
    }

    pub fn note(&mut self, path: &Path) {
        let (path, now) = (path.as_os_str(), Stamp::at(path.as_os_str()));
        if self.noted.contains_key(path) {
            return;
        }
        // A command may have changed or made the file since the scan, and then the scan has the earlier state.
        let before = match &self.scan {
            Some(scan) => scan
                .files
                .get(path)
                .copied()
                .or(now.filter(|now| now.changed_ms() < scan.taken_at - CLOCK_SLACK_MS)),
            None => now,
        };
        if before == now && now.is_some_and(|now| now.size <= HASHED_BYTES) && !self.hashes.contains_key(path) {
            self.hashes.extend(hash(path).map(|hash| (path.to_owned(), hash)));
        }
        self.noted.insert(path.to_owned(), before);
    }

    fn differs(&self, path: &OsStr, before: Option<Stamp>, now: Option<Stamp>) -> bool {
        let (Some(before), Some(now)) = (before, now) else {
            return before.is_some() != now.is_some();
        };
        let is_settled = before.changed_ms() < self.taken_at() - CLOCK_SLACK_MS;
        match self.hashes.get(path) {
            _ if (before.size, before.mode) != (now.size, now.mode) => true,
            Some(known) if before != now || !is_settled => hash(path) != Some(*known),
            _ => before != now,
        }
    }

    pub fn changes(&self, now: Option<&Scan>, project: &Project) -> BTreeSet<String> {
        let noted = self
            .noted
            .iter()
            .filter(|(path, before)| self.differs(path, **before, Stamp::at(path)));
        let mut changed: Vec<_> = noted.map(|(path, _)| path).collect();
        if let (Some(before), Some(now)) = (&self.scan, now) {
            let (mut any_vanished, mut still_there) = (false, 0);
            for (path, stamp) in &before.files {
                // A file that the scan no longer lists may only have become ignored.
                let current = now
                    .files
                    .get(path)
                    .copied()
                    .inspect(|_| still_there += 1)
                    .or_else(|| Stamp::at(path));
                any_vanished |= current.is_none();
                changed.extend(
                    (self.differs(path, Some(*stamp), current) && !self.noted.contains_key(path)).then_some(path),
                );
            }
            // Likewise a file that is new to the scan may only have stopped being ignored. One that was moved keeps its time.
            let rules_changed = !any_vanished && changed.iter().any(|path| Path::new(path).ends_with(".gitignore"));
            let is_new = |(path, stamp): &(&OsString, &Stamp)| {
                let was_ignored = rules_changed && stamp.changed_ms() < before.taken_at - 10;
                !(before.files.contains_key(*path) || self.noted.contains_key(*path) || was_ignored)
            };
            changed.extend(
                now.files
                    .iter()
                    .filter(is_new)
                    .take(now.files.len() - still_there)
                    .map(|(path, _)| path),
            );
        }
        project.names(changed.into_iter())
    }
}
