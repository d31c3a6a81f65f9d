//! Which paths of a project count: those that git does not ignore, and those that it tracks all the same.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ignore::IncrementalIgnore;

use super::outer_rules::{OuterRules, are_same};
use crate::changes::file_state::FileState;
use crate::config::Environment;
use crate::os::git::Git;
use crate::os::walk;

/// A run waits for git. Without its answer, only tracked files that are also ignored are missed.
const GIT_TIMEOUT: Duration = Duration::from_secs(10);

/// Paths are relative to the root.
pub struct IgnoreRules {
    root: PathBuf,
    git: Git,
    /// Reads each `.gitignore` when it is first needed, and never again.
    matcher: Option<IncrementalIgnore>,
    outer: OuterRules,
    tracked_but_ignored: BTreeSet<PathBuf>,
    /// git's index as it was when `tracked_but_ignored` was listed. `None` if the list is out of date.
    listed_index: Option<FileState>,
    /// Until the rules have excluded something, as in a fresh clone, git need not be asked what it tracks.
    has_excluded: bool,
}

/// Whether an entry of this name changes the rules for its folder.
pub fn affects_rules(path: &Path) -> bool {
    path.ends_with(".gitignore") || path.ends_with(".git")
}

impl IgnoreRules {
    pub fn new(root: &Path, env: &Environment, git: Git) -> Self {
        Self {
            root: root.to_owned(),
            git: git.with_timeout(GIT_TIMEOUT),
            matcher: None,
            outer: OuterRules::new(root, env),
            tracked_but_ignored: BTreeSet::new(),
            listed_index: None,
            has_excluded: false,
        }
    }

    pub fn is_ignored(&mut self, path: &Path, is_folder: bool) -> bool {
        let matcher = self.matcher.get_or_insert_with(|| match &self.outer.excludes_file {
            Some(file) => walk::matcher_with_excludes(&self.root, &file.path, &file.top),
            None => walk::matcher(&self.root),
        });
        let is_excluded = walk::is_skipped(path) || matcher.matched(path, is_folder).is_ignore();
        self.has_excluded |= is_excluded && !path.ends_with(".git");
        is_excluded && !self.holds_tracked_file(path)
    }

    fn holds_tracked_file(&self, path: &Path) -> bool {
        // Whatever is under a path sorts directly after it.
        let next = self.tracked_but_ignored.range(path.to_owned()..).next();
        next.is_some_and(|tracked| tracked.starts_with(path))
    }

    /// Has the `.gitignore` files read again.
    pub fn clear_cache(&mut self) {
        self.matcher = None;
    }

    /// Takes note that an entry of the project for which [`affects_rules`] holds is new, changed or gone.
    pub fn note_change(&mut self, path: &Path) {
        self.listed_index = None;
        if path.ends_with(".git")
            && let Some(folder) = path.parent()
        {
            self.outer.note_repository(self.root.join(folder));
        }
    }

    /// Whether any rules outside the project's own folders have changed since the last call.
    pub fn check_outer_files(&mut self) -> bool {
        let has_changed = self.outer.update();
        if has_changed {
            self.listed_index = None;
        }
        has_changed
    }

    /// Asks git which ignored files it tracks, if that may have changed. Returns those for which it has.
    pub fn update_tracked_files(&mut self) -> Vec<PathBuf> {
        if !self.has_excluded {
            return Vec::new();
        }
        let index = self.outer.git_index_state();
        let mut tracked = BTreeSet::new();
        if index.is_some() {
            if are_same(self.listed_index, index) {
                return Vec::new();
            }
            tracked = self.list_files(&["--cached", "--ignored", "--exclude-standard"]);
        }
        let changed = tracked
            .symmetric_difference(&self.tracked_but_ignored)
            .cloned()
            .collect();
        self.tracked_but_ignored = tracked;
        self.listed_index = index;
        changed
    }

    /// The files that git tracks, but that are not on the disk.
    pub fn deleted_files(&self) -> BTreeSet<PathBuf> {
        self.list_files(&["--deleted"])
    }

    /// Empty outside a repository, or if git fails.
    fn list_files(&self, selection: &[&str]) -> BTreeSet<PathBuf> {
        let arguments = [&["ls-files", "-z"], selection].concat();
        let output = self.git.output_blocking(&arguments).unwrap_or_default();
        let names = output.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        names.map(|name| OsStr::from_bytes(name).into()).collect()
    }
}
