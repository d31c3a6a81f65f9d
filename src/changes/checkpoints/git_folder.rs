//! What the parts of a git folder are for. A checkpoint copies them as files, so it needs no git, and changes nothing.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::tree::OuterGit;
use crate::permissions::Repository;

/// What the linked worktrees of a repository share.
const SHARED: [&str; 7] = [
    "refs",
    "packed-refs",
    "reftable",
    "logs/refs",
    "objects",
    "lfs",
    "config",
];
/// What commands that only look or fetch also write.
const INCIDENTAL: [&str; 4] = ["FETCH_HEAD", "ORIG_HEAD", "COMMIT_EDITMSG", "gc.log"];

#[derive(Clone, Copy, PartialEq)]
pub enum GitArea {
    State,
    /// Where any name can be that of a branch.
    Refs,
    /// The `objects` folder itself.
    ObjectStore,
    /// One of the folders `00` to `ff` in it.
    LooseObjects,
    OtherObjects,
}

impl GitArea {
    pub fn enter(self, name: &OsStr) -> Self {
        match self {
            Self::State if name == "refs" || name == "logs" => Self::Refs,
            Self::State if name == "objects" => Self::ObjectStore,
            // Git LFS has one more level of folders, and this one does not change with its files.
            Self::State if name == "lfs" => Self::OtherObjects,
            Self::ObjectStore if name.len() == 2 => Self::LooseObjects,
            Self::ObjectStore | Self::LooseObjects => Self::OtherObjects,
            other => other,
        }
    }

    pub fn holds_objects(self) -> bool {
        !matches!(self, Self::State | Self::Refs)
    }
}

/// Whether a file belongs to a git command that is running. Restoring a lock would block git.
pub fn is_transient(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    let prefixes: [&[u8]; 5] = [b"tmp_obj_", b"tmp_pack_", b"tmp_idx_", b".tmp-", b"gc.pid"];
    name.ends_with(b".lock") || prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// The repository's git folder, if it lies outside `root`.
pub fn find_outer(root: &Path) -> Option<OuterGit> {
    let repository = Repository::find(root).filter(|repository| repository.top == root)?;
    let [own, folder] = repository.git_folders();
    if folder.starts_with(root) {
        return None;
    }
    let own_part = own.strip_prefix(&folder).ok()?.to_owned();
    Some(OuterGit { folder, own_part })
}

/// A path in a git folder.
pub struct GitPath {
    /// Absolute.
    pub folder: PathBuf,
    /// Relative to the folder.
    pub inner: PathBuf,
    own_part: PathBuf,
}

impl GitPath {
    /// `None` for the files of the project.
    pub fn of(path: &Path, root: &Path, outer: Option<&OuterGit>) -> Option<Self> {
        let Ok(relative) = path.strip_prefix(root) else {
            let outer = outer?;
            return Some(Self {
                folder: outer.folder.clone(),
                inner: path.strip_prefix(&outer.folder).ok()?.to_owned(),
                own_part: outer.own_part.clone(),
            });
        };
        let depth = relative.iter().position(|name| name == ".git")? + 1;
        Some(Self {
            folder: root.join(relative.iter().take(depth).collect::<PathBuf>()),
            inner: relative.iter().skip(depth).collect(),
            own_part: PathBuf::new(),
        })
    }

    pub fn is_object(&self) -> bool {
        self.inner.iter().fold(GitArea::State, GitArea::enter).holds_objects()
    }

    pub fn is_incidental(&self) -> bool {
        self.is_object() || INCIDENTAL.iter().any(|name| self.inner.ends_with(name))
    }

    /// The folder under `worktrees` that it is in, which holds the index and the `HEAD` of a linked worktree.
    pub fn worktree_folder(&self) -> Option<PathBuf> {
        let name = self.inner.strip_prefix("worktrees").ok()?.iter().next()?;
        Some(self.folder.join("worktrees").join(name))
    }

    /// Whether it belongs to another worktree of the repository.
    pub fn is_foreign(&self) -> bool {
        if self.own_part.as_os_str().is_empty() {
            return self.inner.starts_with("worktrees");
        }
        let is_related = |part: &Path| self.inner.starts_with(part) || part.starts_with(&self.inner);
        !is_related(&self.own_part) && !SHARED.iter().any(|part| is_related(Path::new(part)))
    }
}
