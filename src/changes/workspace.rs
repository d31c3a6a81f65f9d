//! Which files a session's reports cover, and what they are called there.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::config::files;

/// Which files a tracker follows.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Workspace,
    /// Only those that a call names as the one that it changes.
    NamedFiles,
}

/// Files that are never reported as changed.
#[derive(Clone, Default)]
pub struct Exclusions {
    /// Files and folders. A folder that holds the whole workspace does not count.
    pub paths: Vec<PathBuf>,
    /// Beginnings of file names.
    pub name_prefixes: Vec<&'static str>,
}

pub(super) struct Workspace {
    pub root: PathBuf,
    exclusions: Exclusions,
    /// The folder that this is a copy of. A call that began before the copy was made may still name a file there.
    original: Option<PathBuf>,
}

impl Workspace {
    pub fn new(cwd: &Path, mut exclusions: Exclusions) -> Self {
        let root = files::real_path(cwd);
        for path in &mut exclusions.paths {
            *path = files::real_path(path).components().collect();
        }
        exclusions.paths.retain(|path| !root.starts_with(path));
        Self {
            root,
            exclusions,
            original: None,
        }
    }

    pub fn copy_at(&self, cwd: &Path) -> Self {
        Self {
            original: Some(self.root.clone()),
            ..Self::new(cwd, self.exclusions.clone())
        }
    }

    /// Relative if the path is inside the workspace.
    pub fn name(&self, path: &Path) -> String {
        let mut roots = std::iter::once(&self.root).chain(&self.original);
        let relative = roots.find_map(|root| path.strip_prefix(root).ok());
        relative.unwrap_or(path).to_string_lossy().into()
    }

    /// The names of the paths that are not excluded.
    pub fn names(&self, paths: &[PathBuf]) -> BTreeSet<String> {
        let included = paths.iter().filter(|path| !self.excludes(path));
        included.map(|path| self.name(path)).collect()
    }

    pub fn excludes(&self, path: &Path) -> bool {
        let Exclusions { paths, name_prefixes } = &self.exclusions;
        let name = path.file_name().unwrap_or_default().as_bytes();
        // A checkpoint asks this of every file, and bytes are compared much faster than the parts of a path.
        let bytes = path.as_os_str().as_bytes();
        let holds_path =
            |excluded: &PathBuf| bytes.starts_with(excluded.as_os_str().as_bytes()) && path.starts_with(excluded);
        paths.iter().any(holds_path) || name_prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
    }
}
