//! The files outside a project's own folders that decide what git ignores in it. No watcher sees them change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::changes::file_state::FileState;
use crate::config::Environment;
use crate::permissions::Repository;

/// Paths are absolute.
pub struct OuterRules {
    root: PathBuf,
    env: Environment,
    /// The folders in the project that have a `.git`.
    nested_repositories: BTreeSet<PathBuf>,
    /// The files that say where the rules are, such as git's settings. `None` if the rules have to be located again.
    settings: Option<FileStates>,
    rules: FileStates,
    /// The repository's own `core.excludesFile`.
    pub excludes_file: Option<ExcludesFile>,
    /// git's index. `None` outside a repository.
    index_file: Option<PathBuf>,
}

pub struct ExcludesFile {
    pub path: PathBuf,
    /// The top of the working tree, which the patterns start from.
    pub top: PathBuf,
}

/// How some files were when they were last looked at. `None` stands for a missing one.
#[derive(Default)]
struct FileStates(BTreeMap<PathBuf, Option<FileState>>);

impl FileStates {
    fn add(&mut self, path: PathBuf) {
        self.0.entry(path).or_insert_with_key(|path| state_of(path));
    }

    /// Looks at the files again, and says whether any has changed.
    fn update(&mut self) -> bool {
        let mut has_changed = false;
        for (path, known) in &mut self.0 {
            let state = state_of(path);
            has_changed |= !are_same(*known, state);
            *known = state;
        }
        has_changed
    }
}

impl OuterRules {
    pub fn new(root: &Path, env: &Environment) -> Self {
        Self {
            root: root.to_owned(),
            env: env.clone(),
            nested_repositories: BTreeSet::new(),
            settings: None,
            rules: FileStates::default(),
            excludes_file: None,
            index_file: None,
        }
    }

    /// For a folder of the project whose `.git` is new, changed or gone.
    pub fn note_repository(&mut self, top: PathBuf) {
        if let Some(folder) = common_git_folder(&top) {
            self.rules.add(folder.join("info/exclude"));
        }
        self.nested_repositories.insert(top);
        self.settings = None;
    }

    /// Says whether any rules have changed since the last call.
    pub fn update(&mut self) -> bool {
        let mut has_changed = self.rules.update();
        if self.settings.as_mut().is_none_or(FileStates::update) {
            let known = std::mem::take(&mut self.rules);
            self.locate();
            has_changed |= !known.0.keys().eq(self.rules.0.keys());
            for (path, state) in known.0 {
                self.rules.0.entry(path).and_modify(|latest| *latest = state);
            }
        }
        has_changed
    }

    pub fn git_index_state(&self) -> Option<FileState> {
        state_of(self.index_file.as_ref()?)
    }

    fn locate(&mut self) {
        let top = self.root.ancestors().find(|folder| git_folder(folder).is_some());
        self.settings = Some(self.settings_files(top));
        self.index_file = top.and_then(git_folder).map(|folder| folder.join("index"));
        self.excludes_file = self.find_excludes_file();

        if let Some(own) = &self.excludes_file {
            self.rules.add(own.path.clone());
        } else if let Some(global) = ignore::gitignore::gitconfig_excludes_path() {
            self.rules.add(global);
        }
        if let Some(top) = top {
            let folders_above = self.root.ancestors().skip(1);
            for folder in folders_above.take_while(|folder| folder.starts_with(top)) {
                self.rules.add(folder.join(".gitignore"));
            }
        }
        let nested = self.nested_repositories.iter().map(PathBuf::as_path);
        for folder in nested.chain(top).filter_map(common_git_folder) {
            self.rules.add(folder.join("info/exclude"));
        }
    }

    /// `top` is that of the repository which holds the project.
    fn settings_files(&self, top: Option<&Path>) -> FileStates {
        let mut files = FileStates::default();
        files.add("/etc/gitconfig".into());
        files.add(self.env.folder("GIT_CONFIG_GLOBAL", ".gitconfig"));
        files.add(self.env.config_home().join("git/config"));
        for folder in self.root.ancestors() {
            // One of these two appears when a folder becomes a working tree.
            files.add(folder.join(".git"));
            files.add(folder.join(".git/config"));
            if Some(folder) == top {
                break;
            }
        }
        if let Some(folder) = top.and_then(common_git_folder) {
            files.add(folder.join("config"));
        }
        files
    }

    fn find_excludes_file(&self) -> Option<ExcludesFile> {
        let repository = Repository::find(&self.root)?;
        Some(ExcludesFile {
            path: self.env.resolve(&repository.top, repository.excludes_file()?),
            top: repository.top,
        })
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

/// A linked worktree has the settings and rules of the main one.
fn common_git_folder(top: &Path) -> Option<PathBuf> {
    let mut folder = git_folder(top)?;
    if let Some(common) = read_small_file(&folder.join("commondir")) {
        folder.push(common.trim());
    }
    Some(folder)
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

pub fn are_same(first: Option<FileState>, second: Option<FileState>) -> bool {
    match (first, second) {
        (Some(first), Some(second)) => first.has_same_metadata(&second),
        (None, None) => true,
        _ => false,
    }
}
