//! Remembers the control files that a workspace has had, so that one which comes back is not taken for planted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::scan::{Content, Entry, Kind};

/// By workspace. It outlasts a session and a reload, as a stash does.
static HISTORIES: Mutex<BTreeMap<PathBuf, Arc<Vec<Version>>>> = Mutex::new(BTreeMap::new());

/// One content that a control file has had.
#[derive(Clone)]
pub(super) struct Version {
    pub path: PathBuf,
    pub kind: Kind,
    pub content: Content,
}

impl Version {
    pub fn of(path: &Path, entry: &Entry) -> Self {
        Self {
            path: path.to_owned(),
            kind: entry.kind,
            content: entry.content.clone(),
        }
    }

    /// Whether the file is this version, or a copy of it under the same name.
    pub fn matches(&self, path: &Path, entry: &Entry) -> bool {
        // Some settings depend on where their file is, so a copy is judged setting by setting.
        let is_in_place = if entry.kind.is_config() {
            self.path == path
        } else {
            self.path.file_name() == path.file_name()
        };
        is_in_place && self.kind == entry.kind && acts_alike(&self.content, &entry.content)
    }
}

/// A copy's mode follows the umask, and git only asks whether it can run the file.
fn acts_alike(old: &Content, new: &Content) -> bool {
    match (old, new) {
        (Content::File { mode: old_mode, .. }, Content::File { mode: new_mode, .. }) => {
            old.bytes() == new.bytes() && old_mode & 0o100 == new_mode & 0o100
        }
        _ => old == new,
    }
}

/// Adds these files, and returns all versions so far. Later ones are left out of the result, since another session
/// may take its look just when a command of this one has planted something.
pub(super) fn remember(workspace: &Path, entries: &BTreeMap<PathBuf, Entry>) -> Arc<Vec<Version>> {
    let mut histories = HISTORIES.lock().unwrap_or_else(PoisonError::into_inner);
    let versions = histories.entry(workspace.to_owned()).or_default();
    for (path, entry) in entries {
        if !versions.iter().any(|version| version.matches(path, entry)) {
            Arc::make_mut(versions).push(Version::of(path, entry));
        }
    }
    versions.clone()
}

/// For a file that has turned out to be planted.
pub(super) fn forget(path: &Path, entry: &Entry) {
    let mut histories = HISTORIES.lock().unwrap_or_else(PoisonError::into_inner);
    for versions in histories.values_mut() {
        Arc::make_mut(versions).retain(|version| !version.matches(path, entry));
    }
}
