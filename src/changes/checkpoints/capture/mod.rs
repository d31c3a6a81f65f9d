//! Records a workspace in the store. Only what differs from the previous snapshot is read or written.
//!
//! The index says which files there are, and under which folders nothing has happened. It does not list git's own
//! folders, so those are read from the disk, unless the index has watched them since the previous snapshot.

mod files;

use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use rustix::fs::FileType;

use super::blobs::{Blob, BlobWriter, Blobs};
use super::folder::{Folder, PERMISSION_BITS};
use super::git_folder::{self, GitArea};
use super::tree::{Entry, FileId, Kind, Node, Tree};
use crate::changes::file_state::Stamp;
use crate::changes::index::{self, Contents};
use crate::changes::lock;
use crate::changes::workspace::Workspace;

/// The walk is recursive, and holds a folder open at each level.
const MAX_DEPTH: usize = 100;

/// The taking of one snapshot. Several threads can share it.
pub struct Capture<'a> {
    pub workspace: &'a Workspace,
    pub blobs: &'a Blobs,
    pub writer: &'a BlobWriter<'a>,
    /// Without an index, everything counts as ignored.
    pub index: Option<Contents<'a>>,
    /// `None` if no folder may be passed over.
    pub shortcuts: Option<&'a Shortcuts>,
    /// Whether the project's files that the previous snapshot lacks are left out.
    pub skips_new_files: bool,
    pub max_file_bytes: u64,
    /// In the home folder, the hidden folders hold the state of running programs, and secrets.
    pub home: &'a Path,
    /// How many more threads may each take on a folder that is new.
    pub spare_threads: AtomicUsize,
    pub findings: Mutex<Findings>,
}

/// What is known of the previous snapshot, if the same session took it.
pub struct Shortcuts {
    pub index_version: u64,
    /// The paths whose changes do not count as those of their folders in the index.
    pub unwatched: Vec<PathBuf>,
}

/// What the walk has come across, besides the snapshot.
#[derive(Default)]
pub struct Findings {
    /// For the [`Shortcuts`] of the next snapshot.
    pub unwatched: Vec<PathBuf>,
    /// What is not ignored, but is too large or cannot be read.
    pub missed: Vec<PathBuf>,
    /// The folders of git's that were looked at, and how many of their entries.
    pub git_folders: Vec<PathBuf>,
    pub git_entry_count: usize,
}

/// Which entries of a folder are recorded.
#[derive(Clone, Copy, PartialEq)]
pub enum Coverage {
    /// Those that the index lists.
    Indexed,
    /// Small files, and what the wanted snapshot has.
    Ignored,
    /// For a folder that a rewind is about to replace with a file.
    Everything,
    Git(GitArea),
}

/// An entry that is about to be recorded.
struct Visit<'a> {
    parent: &'a Folder,
    name: &'a OsStr,
    /// Absolute.
    path: PathBuf,
    coverage: Coverage,
    previous: Option<Node>,
    /// The same entry in the snapshot that is about to be restored. What that would replace has to be recorded.
    wanted: Option<Node>,
}

impl Visit<'_> {
    /// Whether it is recorded only if it is a small file.
    fn is_optional(&self) -> bool {
        self.coverage == Coverage::Ignored && self.wanted.is_none()
    }

    /// With the id by which a rewind finds it under another name.
    fn left_out(&self) -> Entry {
        Entry::LeftOut(FileId::at(&self.path))
    }
}

/// An entry as the index or the disk lists it. The type can be unknown.
struct Listed {
    name: OsString,
    file_type: FileType,
    stamp: Option<Stamp>,
    coverage: Coverage,
}

/// The trees that a folder is compared with.
#[derive(Clone, Copy)]
pub struct Earlier {
    pub previous: Option<Blob>,
    pub wanted: Option<Blob>,
}

impl Capture<'_> {
    /// Returns the folder's tree.
    pub fn record_tree(&self, folder: &Folder, path: &Path, coverage: Coverage, earlier: Earlier) -> io::Result<Blob> {
        // A damaged tree only means that its files are read again.
        let previous = earlier.previous.and_then(|blob| Tree::load(self.blobs, &blob).ok());
        let previous_blob = earlier.previous.filter(|_| previous.is_some());
        let previous = previous.unwrap_or_default();
        let wanted = match &earlier.wanted {
            Some(blob) => Tree::load(self.blobs, blob)?,
            None => Tree::default(),
        };
        let listing = self.list(folder, path, coverage)?;

        let mut entries = thread::scope(|scope| -> io::Result<_> {
            let mut entries = Vec::new();
            let mut workers = Vec::new();
            for listed in &listing {
                let name = &listed.name;
                let visit = Visit {
                    parent: folder,
                    name,
                    path: path.join(name),
                    coverage: listed.coverage,
                    previous: previous.node(name),
                    wanted: wanted.node(name),
                };
                if self.workspace.excludes(&visit.path) {
                    entries.push((name.clone(), Entry::LeftOut(None)));
                } else if let Some(Entry::LeftOut(id)) = wanted.get(name) {
                    entries.push((name.clone(), Entry::LeftOut(id.and_then(|_| FileId::at(&visit.path)))));
                } else if listed.file_type == FileType::Directory && visit.previous.is_none() && self.take_thread() {
                    let worker = scope.spawn(move || {
                        let entry = self.record_entry(visit, listed);
                        self.spare_threads.fetch_add(1, Ordering::Relaxed);
                        entry
                    });
                    workers.push((name, worker));
                } else if let Some(entry) = self.record_entry(visit, listed)? {
                    entries.push((name.clone(), entry));
                }
            }
            for (name, worker) in workers {
                if let Some(entry) = worker.join().expect("recording a folder does not panic")? {
                    entries.push((name.clone(), entry));
                }
            }
            Ok(entries)
        })?;
        entries.sort_unstable_by(|(first, _), (second, _)| first.cmp(second));
        self.writer.add(&Tree(entries).encode(), previous_blob)
    }

    fn take_thread(&self) -> bool {
        let take = |spare: usize| spare.checked_sub(1);
        let taken = self
            .spare_threads
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, take);
        taken.is_ok()
    }

    fn list(&self, folder: &Folder, path: &Path, coverage: Coverage) -> io::Result<Vec<Listed>> {
        let mut listing = Vec::new();
        if let (Coverage::Indexed, Some(index)) = (coverage, &self.index) {
            for (name, entry) in index.entries_in(path) {
                listing.push(Listed::from_index(name, entry));
            }
            return Ok(listing);
        }
        for (name, file_type) in folder.list()? {
            let coverage = match coverage {
                Coverage::Git(_) if git_folder::is_transient(&name) => continue,
                Coverage::Git(area) => Coverage::Git(area.enter(&name)),
                Coverage::Everything => Coverage::Everything,
                Coverage::Indexed | Coverage::Ignored => Coverage::Ignored,
            };
            listing.push(Listed {
                name,
                file_type,
                stamp: None,
                coverage,
            });
        }
        Ok(listing)
    }

    /// `None` if the entry has gone, or is a socket or the like.
    fn record_entry(&self, mut visit: Visit, listed: &Listed) -> io::Result<Option<Entry>> {
        if visit.name == ".git" && !matches!(visit.coverage, Coverage::Git(_)) {
            visit.coverage = Coverage::Git(GitArea::State);
            lock(&self.findings).unwatched.push(visit.path.clone());
        }
        let mut file_type = listed.file_type;
        let mut stamp = listed.stamp;
        let needs_stamp = stamp.is_none() && visit.previous.is_some() && visit.coverage != Coverage::Indexed;
        if file_type == FileType::Unknown || needs_stamp {
            let status = match visit.parent.status(visit.name) {
                Ok(status) => status,
                Err(error) => return self.unreadable(&visit, error),
            };
            file_type = status.file_type;
            stamp = Some(status.stamp);
        }
        if matches!(visit.coverage, Coverage::Git(_)) {
            let mut findings = lock(&self.findings);
            findings.git_entry_count += 1;
            if file_type == FileType::Directory {
                findings.git_folders.push(visit.path.clone());
            }
        }
        if let Some(previous) = visit.previous
            && self.is_unchanged(&visit, &previous, file_type, stamp)
        {
            return Ok(Some(Entry::Recorded(previous)));
        }
        match file_type {
            FileType::Directory => self.record_folder(visit),
            FileType::RegularFile => self.record_file(&visit),
            FileType::Symlink => self.record_link(&visit),
            _ => Ok(None),
        }
    }

    /// Whether the previous snapshot's node can be used again, without reading the file or entering the folder.
    fn is_unchanged(&self, visit: &Visit, previous: &Node, file_type: FileType, stamp: Option<Stamp>) -> bool {
        let has_same_stamp = stamp == Some(previous.stamp);
        if file_type != FileType::Directory {
            let is_ignored = visit.coverage == Coverage::Ignored;
            return has_same_stamp && previous.is_ignored == is_ignored && self.blobs.contains(&previous.blob);
        }
        let (Some(shortcuts), Some(index), Kind::Folder) = (self.shortcuts, &self.index, previous.kind) else {
            return false;
        };
        match visit.coverage {
            Coverage::Indexed => {
                !index.has_changed_since(&visit.path, shortcuts.index_version)
                    && !shortcuts.unwatched.iter().any(|path| path.starts_with(&visit.path))
            }
            Coverage::Git(area) => {
                // No event tells that a folder above an outer git folder was replaced.
                let is_same_folder = stamp.is_some_and(|stamp| stamp.inode == previous.stamp.inode);
                let is_quiet = !index.has_git_folder_changed_since(&visit.path, shortcuts.index_version);
                // git adds and removes object files, which changes their folder, but it never writes to one.
                (is_same_folder && is_quiet) || (area == GitArea::LooseObjects && has_same_stamp)
            }
            Coverage::Ignored | Coverage::Everything => false,
        }
    }

    fn record_folder(&self, visit: Visit) -> io::Result<Option<Entry>> {
        let is_hidden = visit.name.as_encoded_bytes().starts_with(b".") && visit.name != ".git";
        let is_program_state = is_hidden && visit.path.parent() == Some(self.home);
        if is_program_state {
            return Ok(Some(Entry::LeftOut(None)));
        }
        if visit.is_optional() {
            return Ok(Some(visit.left_out()));
        }
        if visit.path.components().count() > MAX_DEPTH {
            return Ok(Some(self.miss(&visit)));
        }
        let folder = match visit.parent.subfolder(visit.name) {
            Ok(folder) => folder,
            Err(error) => return self.unreadable(&visit, error),
        };
        // A folder without the permission to enter it can still be opened.
        if let Err(error) = folder.status(OsStr::new(".")) {
            return self.unreadable(&visit, error);
        }
        let metadata = folder.metadata()?;
        let stamp = lasting_stamp(&metadata);
        let tree_of = |node: Option<Node>| node.filter(|node| node.kind == Kind::Folder).map(|node| node.blob);
        let earlier = Earlier {
            previous: tree_of(visit.previous),
            wanted: tree_of(visit.wanted),
        };
        let makes_way_for_a_file = visit.wanted.is_some() && earlier.wanted.is_none();
        let coverage = match visit.coverage {
            Coverage::Indexed | Coverage::Ignored if makes_way_for_a_file => Coverage::Everything,
            other => other,
        };
        let blob = self.record_tree(&folder, &visit.path, coverage, earlier)?;
        Ok(Some(Entry::Recorded(Node {
            kind: Kind::Folder,
            mode: metadata.mode() & PERMISSION_BITS,
            is_ignored: false,
            modified_at_s: 0,
            stamp: match coverage {
                Coverage::Git(GitArea::LooseObjects) if stamp != Stamp::default() => stamp,
                Coverage::Git(_) => Stamp::new(metadata.ino(), 0, 0),
                _ => Stamp::default(),
            },
            blob,
        })))
    }

    fn unreadable(&self, visit: &Visit, error: io::Error) -> io::Result<Option<Entry>> {
        if error.kind() == ErrorKind::NotFound {
            return Ok(None);
        }
        Ok(Some(self.miss(visit)))
    }

    /// Leaves out what should have been recorded. The user is told, unless it is ignored.
    fn miss(&self, visit: &Visit) -> Entry {
        if visit.coverage != Coverage::Ignored {
            let mut findings = lock(&self.findings);
            findings.missed.push(visit.path.clone());
            findings.unwatched.push(visit.path.clone());
        }
        visit.left_out()
    }
}

impl Listed {
    fn from_index(name: &OsStr, entry: index::Entry) -> Self {
        let mut listed = Self {
            name: name.to_owned(),
            file_type: FileType::Unknown,
            stamp: None,
            coverage: Coverage::Indexed,
        };
        match entry {
            index::Entry::File(state) => {
                listed.file_type = FileType::RegularFile;
                listed.stamp = Some(state.stamp());
            }
            index::Entry::Folder => listed.file_type = FileType::Directory,
            index::Entry::Ignored => listed.coverage = Coverage::Ignored,
        }
        listed
    }
}

/// For a file that is about to be read. One that has just changed could change again and keep its stamp.
fn lasting_stamp(metadata: &Metadata) -> Stamp {
    let stamp = Stamp::new(metadata.ino(), metadata.ctime(), metadata.ctime_nsec());
    if stamp.is_recent() { Stamp::default() } else { stamp }
}
