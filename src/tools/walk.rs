//! Walks a project on every core, as git sees it: hidden files count, and ignored ones do not.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use ignore::gitignore::GitignoreBuilder;
use ignore::{DirEntry, WalkBuilder, WalkState};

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
    /// One thread's finds, handed over when the thread is done.
    struct Batch<'a, T>(Vec<T>, &'a Mutex<Option<Vec<T>>>);
    impl<T> Drop for Batch<'_, T> {
        fn drop(&mut self) {
            self.1
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .iter_mut()
                .for_each(|all| all.append(&mut self.0));
        }
    }
    let all = Mutex::new(Some(Vec::new()));
    let mut walk = WalkBuilder::new(root);
    // Outside a repository, a `.gitignore` further up (the home folder's, say) has no say.
    let in_repository = is_in_repository(root);
    walk.hidden(false)
        .ignore(false)
        .require_git(in_repository)
        .parents(in_repository);
    walk.filter_entry(|entry| !SKIPPED.iter().any(|name| entry.file_name() == *name));
    walk.build_parallel().run(|| {
        let (mut batch, visit) = (Batch(Vec::new(), &all), &visit);
        Box::new(move |entry| {
            let batch = &mut batch;
            match entry.map(visit) {
                Ok(ControlFlow::Continue(found)) => batch.0.extend(found),
                Ok(ControlFlow::Break(())) => {
                    *batch.1.lock().unwrap_or_else(PoisonError::into_inner) = None;
                    return WalkState::Quit;
                }
                Err(_) => {}
            }
            WalkState::Continue
        })
    });
    all.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// A folder that its repository ignores, as one of dotfiles ignores `*`, is no part of it.
fn is_in_repository(root: &Path) -> bool {
    let Some(depth) = root.ancestors().position(|folder| folder.join(".git").exists()) else {
        return false;
    };
    let ruling = |folder: &Path| {
        let mut rules = GitignoreBuilder::new(folder);
        for name in [".git/info/exclude", ".gitignore"] {
            rules.add(folder.join(name));
        }
        Some(
            rules
                .build()
                .ok()?
                .matched_path_or_any_parents(root, true)
                .inner()?
                .is_whitelist(),
        )
    };
    root.ancestors().skip(1).take(depth).find_map(ruling).unwrap_or(true)
}
