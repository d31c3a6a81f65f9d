//! The differences between two snapshots. Folders with the same tree are not opened.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::blobs::{Blob, Blobs};
use super::git_folder::GitPath;
use super::renames::LeftOut;
use super::tree::{Entry, Kind, Node, Snapshot, Tree};
use super::worktrees;

pub struct Change {
    /// Absolute.
    pub path: PathBuf,
    pub git: Option<GitPath>,
    pub old: Option<Node>,
    pub new: Option<Node>,
}

impl Change {
    /// Whether a file or a link of the project is on either side.
    pub fn is_file(&self) -> bool {
        self.git.is_none() && (self.old_file().is_some() || self.new_file().is_some())
    }

    pub fn old_file(&self) -> Option<Node> {
        self.old.filter(|node| node.kind != Kind::Folder)
    }

    pub fn new_file(&self) -> Option<Node> {
        self.new.filter(|node| node.kind != Kind::Folder)
    }

    pub fn is_git_index(&self) -> bool {
        self.git.as_ref().is_some_and(|git| git.inner.ends_with("index"))
    }

    /// Whether it is the `HEAD` of a git folder that is there on one side only.
    fn is_whole_repository(&self) -> bool {
        let is_head = self.git.as_ref().is_some_and(|git| git.inner == Path::new("HEAD"));
        is_head && self.old.is_some() != self.new.is_some()
    }

    pub fn removes_repository(&self) -> bool {
        self.is_whole_repository() && self.new.is_none()
    }
}

#[derive(Default)]
pub struct Comparison {
    /// A folder comes before what is in it.
    pub changes: Vec<Change>,
    /// What the old snapshot has, and the new one has left out.
    pub unknown: Vec<PathBuf>,
    /// What the old snapshot has left out, and is no longer at its place.
    pub left_out_before: Vec<LeftOut>,
    /// What the new snapshot has left out, and was not at its place before.
    pub left_out_now: Vec<LeftOut>,
}

impl Comparison {
    /// Leaves out what is not the workspace's to take back: new git objects, and the state of worktrees elsewhere.
    pub fn new(blobs: &Blobs, root: &Path, old: &Snapshot, new: &Snapshot) -> io::Result<Self> {
        let mut comparison = Self::default();
        comparison.add_root(blobs, root, &old.files, &new.files)?;
        if let (Some(old), Some(new)) = (&old.outer_git, &new.outer_git)
            && old.location == new.location
        {
            comparison.add_root(blobs, &old.location.folder, &old.tree, &new.tree)?;
        }

        let outer = old.outer_git.as_ref().map(|outer| &outer.location);
        let mut whole_repositories = BTreeSet::new();
        for change in &mut comparison.changes {
            change.git = GitPath::of(&change.path, root, outer);
            if let Some(git) = &change.git
                && change.is_whole_repository()
            {
                whole_repositories.insert(git.folder.clone());
            }
        }
        let own_worktrees = worktrees::recorded_with_their_files(blobs, root, [old, new], &comparison.changes);
        let is_of_own_worktree = |path: &Path| {
            own_worktrees
                .iter()
                .any(|own| path.starts_with(own) || own.parent() == Some(path))
        };
        comparison.changes.retain(|change| match &change.git {
            Some(git) if whole_repositories.contains(&git.folder) => true,
            Some(git) if git.is_object() => change.old.is_some(),
            Some(git) => !git.is_foreign() || is_of_own_worktree(&change.path),
            None => true,
        });
        Ok(comparison)
    }

    fn add_root(&mut self, blobs: &Blobs, path: &Path, old: &Blob, new: &Blob) -> io::Result<()> {
        if old.hash == new.hash {
            return Ok(());
        }
        self.add_folder(blobs, path, &Tree::load(blobs, old)?, &Tree::load(blobs, new)?)
    }

    fn add_folder(&mut self, blobs: &Blobs, folder: &Path, old_tree: &Tree, new_tree: &Tree) -> io::Result<()> {
        let names: BTreeSet<&OsString> = old_tree.0.iter().chain(&new_tree.0).map(|(name, _)| name).collect();
        for name in names {
            let old = old_tree.get(name);
            let new = new_tree.get(name);
            let old_id = old.and_then(Entry::left_out_id);
            let new_id = new.and_then(Entry::left_out_id);
            if old_id != new_id {
                let place = |id| LeftOut {
                    path: folder.join(name),
                    id,
                };
                self.left_out_before.extend(old_id.map(place));
                self.left_out_now.extend(new_id.map(place));
            }
            match (old, new) {
                (Some(Entry::Recorded(_)), Some(Entry::LeftOut(_))) => self.unknown.push(folder.join(name)),
                (Some(Entry::LeftOut(_)), _) | (_, Some(Entry::LeftOut(_))) => {}
                (old, new) => {
                    let old = old.and_then(Entry::node);
                    let new = new.and_then(Entry::node);
                    self.add_entry(blobs, folder.join(name), old, new)?;
                }
            }
        }
        Ok(())
    }

    fn add_entry(&mut self, blobs: &Blobs, path: PathBuf, old: Option<Node>, new: Option<Node>) -> io::Result<()> {
        let mut is_changed = true;
        if let (Some(old), Some(new)) = (old, new)
            && old.kind == new.kind
            && old.mode == new.mode
        {
            if old.blob.hash == new.blob.hash {
                return Ok(());
            }
            is_changed = old.kind != Kind::Folder;
        }
        if is_changed {
            self.changes.push(Change {
                path: path.clone(),
                git: None,
                old,
                new,
            });
        }
        self.add_folder(blobs, &path, &Tree::under(blobs, old)?, &Tree::under(blobs, new)?)
    }

    /// Whether something that both snapshots have left out has another name now.
    pub fn renames_left_out(&self) -> bool {
        let ids: HashSet<_> = self.left_out_before.iter().map(|entry| entry.id).collect();
        self.left_out_now.iter().any(|entry| ids.contains(&entry.id))
    }

    pub fn files(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.is_file())
    }

    /// The changes that a user would notice. git's index is among them, although `git status` rewrites it too.
    pub fn noticeable(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| match &change.git {
            Some(git) => !git.is_incidental() && (change.old_file().is_some() || change.new_file().is_some()),
            None => true,
        })
    }
}
