//! Walks a project on every core, as git sees it: hidden files count, and ignored ones do not.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;

use ignore::gitignore::GitignoreBuilder;
use ignore::{DirEntry, IncrementalIgnore, Match, WalkBuilder, WalkState};

/// Version control, and caches that running a project leaves beside its sources.
const SKIPPED: [&str; 7] = [
    ".git",
    ".hg",
    ".jj",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
];

/// What `visit` makes of each entry under `root`, in no particular order. `None` if it broke off.
pub fn collect<T: Send>(root: &Path, visit: impl Fn(DirEntry) -> ControlFlow<(), Option<T>> + Sync) -> Option<Vec<T>> {
    let walk = builder(root)
        .filter_entry(|entry| !is_skipped(entry.path()))
        .build_parallel();

    let (sender, found) = mpsc::channel();
    let broke_off = AtomicBool::new(false);
    walk.run(|| {
        Box::new(|entry| {
            // An entry that cannot be read is left out.
            let Ok(entry) = entry else {
                return WalkState::Continue;
            };
            let ControlFlow::Continue(item) = visit(entry) else {
                broke_off.store(true, Ordering::Relaxed);
                return WalkState::Quit;
            };
            if let Some(item) = item {
                sender.send(item).expect("the receiver outlives the walk");
            }
            WalkState::Continue
        })
    });
    if broke_off.into_inner() {
        return None;
    }
    Some(found.try_iter().collect())
}

/// Matches single paths, relative to `root`, by the ignore rules that a walk follows. See also [`is_skipped`].
pub fn matcher(root: &Path) -> IncrementalIgnore {
    builder(root).build_matchers().remove(0)
}

/// Like [`matcher`], with a repository's own `core.excludesFile` in place of the user's. Its patterns start from `top`.
pub fn matcher_with_excludes(root: &Path, excludes_file: &Path, top: &Path) -> IncrementalIgnore {
    let mut builder = builder(root);
    builder.git_global(false).current_dir(top);
    // A missing file has no rules. Opening a named pipe would never return.
    if excludes_file.is_file() {
        builder.add_ignore(excludes_file);
    }
    builder.build_matchers().remove(0)
}

/// Whether a walk leaves this out, whatever the ignore rules say.
pub fn is_skipped(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| SKIPPED.iter().any(|skipped| name == *skipped))
}

fn builder(root: &Path) -> WalkBuilder {
    // Outside a repository, a `.gitignore` further up (the home folder's, say) has no say.
    let in_repository = is_in_repository(root);
    let mut builder = WalkBuilder::new(root);
    builder
        .hidden(false)
        .ignore(false)
        .require_git(in_repository)
        .parents(in_repository);
    builder
}

/// A folder that its repository ignores, as one of dotfiles ignores `*`, is no part of it.
pub fn is_in_repository(root: &Path) -> bool {
    let Some(depth) = root.ancestors().position(|folder| folder.join(".git").exists()) else {
        return false;
    };
    // The nearest folder that has a rule about `root` decides.
    for folder in root.ancestors().skip(1).take(depth) {
        let mut builder = GitignoreBuilder::new(folder);
        builder.add(folder.join(".git/info/exclude"));
        builder.add(folder.join(".gitignore"));
        let Ok(rules) = builder.build() else {
            continue;
        };
        match rules.matched_path_or_any_parents(root, true) {
            Match::Ignore(_) => return false,
            Match::Whitelist(_) => return true,
            Match::None => {}
        }
    }
    true
}
