//! Which paths of a project count: those that git does not ignore, and those that it tracks all the same.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ignore::IncrementalIgnore;

use crate::changes::file_state::FileState;
use crate::os::git::Git;
use crate::os::walk;

/// A run waits for git. Without its answer, only tracked files that are also ignored are missed.
const GIT_TIMEOUT: Duration = Duration::from_secs(10);

/// Paths are relative to the root, unless they are those of git's own files.
pub struct IgnoreRules {
    root: PathBuf,
    git: Git,
    /// Reads each `.gitignore` when it is first needed, and never again.
    matcher: Option<IncrementalIgnore>,
    /// The files with rules that lie outside the project's own folders, where no watcher sees them.
    outer_files: HashMap<PathBuf, Option<FileState>>,
    /// The folders in the project that have a `.git`.
    nested_repositories: BTreeSet<PathBuf>,
    tracked_but_ignored: BTreeSet<PathBuf>,
    /// git's index as it was when `tracked_but_ignored` was listed. `None` if the list is out of date.
    listed_index: Option<FileState>,
}

/// Whether an entry of this name changes the rules for its folder.
pub fn affects_rules(path: &Path) -> bool {
    path.ends_with(".gitignore") || path.ends_with(".git")
}

impl IgnoreRules {
    pub fn new(root: &Path, git: Git) -> Self {
        Self {
            root: root.to_owned(),
            git: git.with_timeout(GIT_TIMEOUT),
            matcher: None,
            outer_files: HashMap::new(),
            nested_repositories: BTreeSet::new(),
            tracked_but_ignored: BTreeSet::new(),
            listed_index: None,
        }
    }

    pub fn is_ignored(&mut self, path: &Path, is_folder: bool) -> bool {
        let matcher = self.matcher.get_or_insert_with(|| walk::matcher(&self.root));
        let is_excluded = walk::is_skipped(path) || matcher.matched(path, is_folder).is_ignore();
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
            let top = self.root.join(folder);
            if let Some(file) = exclude_file(&top) {
                let state = state_of(&file);
                self.outer_files.entry(file).or_insert(state);
            }
            self.nested_repositories.insert(top);
        }
    }

    /// Whether any rules outside the project's own folders have changed since the last call.
    pub fn check_outer_files(&mut self) -> bool {
        let mut paths = Vec::from_iter(ignore::gitignore::gitconfig_excludes_path());
        for folder in self.root.ancestors() {
            paths.extend(exclude_file(folder));
            if folder != self.root {
                paths.push(folder.join(".gitignore"));
            }
        }
        for top in &self.nested_repositories {
            paths.extend(exclude_file(top));
        }

        let mut files = HashMap::new();
        let mut has_changed = false;
        for path in paths {
            let state = state_of(&path);
            has_changed |= !self.outer_files.get(&path).is_some_and(|known| are_same(*known, state));
            files.insert(path, state);
        }
        has_changed |= files.len() != self.outer_files.len();
        self.outer_files = files;
        if has_changed {
            self.listed_index = None;
        }
        has_changed
    }

    /// Asks git which ignored files it tracks, if that may have changed. Returns those for which it has.
    pub fn update_tracked_files(&mut self) -> Vec<PathBuf> {
        let git_folder = self.root.ancestors().find_map(git_folder);
        let index = git_folder.and_then(|folder| state_of(&folder.join("index")));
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

/// Where git keeps its files, if `top` is the top of a working tree.
fn git_folder(top: &Path) -> Option<PathBuf> {
    let dot_git = top.join(".git");
    if dot_git.is_dir() {
        return Some(dot_git);
    }
    // In a submodule or a linked worktree, `.git` is a file that names the folder.
    let text = read_small_file(&dot_git)?;
    Some(top.join(text.strip_prefix("gitdir:")?.trim()))
}

fn exclude_file(top: &Path) -> Option<PathBuf> {
    let mut folder = git_folder(top)?;
    // A linked worktree uses the main one's file.
    if let Some(common) = read_small_file(&folder.join("commondir")) {
        folder.push(common.trim());
    }
    Some(folder.join("info/exclude"))
}

/// A command can put anything at these paths, and opening a named pipe would never return.
fn read_small_file(path: &Path) -> Option<String> {
    state_of(path).filter(|state| state.size < 4096)?;
    fs::read_to_string(path).ok()
}

/// Follows symbolic links, as git does for these files.
fn state_of(path: &Path) -> Option<FileState> {
    FileState::of(&fs::metadata(path).ok()?)
}

fn are_same(first: Option<FileState>, second: Option<FileState>) -> bool {
    match (first, second) {
        (Some(first), Some(second)) => first.has_same_metadata(&second),
        (None, None) => true,
        _ => false,
    }
}
