//! Divides the file system into zones: what may be written, what may only be read, and what may not even be read.
//!
//! The sandbox and the file tools both go by this, so that they agree.

use std::path::{Path, PathBuf};

use super::caches::{self, Cache};
use super::git::{self, Repository};
use super::secrets::Secrets;
use crate::config::{Environment, files};

/// Temporary folders and devices, which are writable under every preset.
const SCRATCH: [&str; 9] = [
    "/tmp",
    "/var/tmp",
    "/dev/shm",
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
];

/// What the zones are worked out from.
pub(super) struct ZoneSettings {
    pub cwd: PathBuf,
    /// Whether only the scratch places may be written.
    pub is_read_only: bool,
    /// More places to write to, from the user's settings.
    pub extra_writable: Vec<PathBuf>,
    /// More places that may not be written.
    pub protected: Vec<PathBuf>,
}

/// The methods expect real paths, which have no link and no `..` in them.
pub(super) struct Zones {
    pub workspace: PathBuf,
    pub writable: Vec<PathBuf>,
    /// Places that may not be written although a writable folder may hold them.
    pub protected: Vec<PathBuf>,
    pub secrets: Secrets,
    /// The files that git or rang will later obey. The file tools need a permission of its own for them.
    pub control_files: Vec<PathBuf>,
    pub caches: Vec<Cache>,
    scratch: Vec<PathBuf>,
    agent_dir: PathBuf,
}

impl Zones {
    pub fn new(env: &Environment, settings: &ZoneSettings) -> Self {
        let workspace = files::real_path(&settings.cwd);
        let home = files::real_path(&env.home);
        let agent_dir = files::real_path(&env.agent_dir);
        let repository = Repository::find(&workspace);
        let mut project = vec![workspace.clone()];
        if let Some(repository) = &repository {
            project.extend(repository.git_folders());
        }

        let mut writable = Vec::from(SCRATCH.map(PathBuf::from));
        writable.push(env.resolve(&settings.cwd, env.temp_dir()));
        let scratch = real_paths(&writable);

        let secrets = Secrets::find(&home, &agent_dir);
        let mut protected = secrets.paths.clone();
        protected.push(agent_dir.clone());
        // A home folder does not become writable just because it lies in a temporary folder.
        if is_within(&home, &scratch) && home != workspace && !settings.extra_writable.contains(&home) {
            protected.push(home.clone());
        }

        let mut caches = Vec::new();
        if settings.is_read_only {
            // The project may lie in a temporary folder too, so leaving it out of `writable` is not enough.
            protected.extend(project);
        } else {
            caches = caches::find(env);
            writable.extend(project);
            writable.extend(caches.iter().map(|cache| cache.path.clone()));
            writable.extend_from_slice(&settings.extra_writable);
        }

        let mut zones = Self {
            control_files: control_files(repository, &workspace, &home),
            workspace,
            writable: without_planted_links(&writable, &protected),
            protected,
            secrets,
            caches,
            scratch,
            agent_dir,
        };
        // These are added last, since another session may have been able to plant a link in them.
        zones.protected.extend_from_slice(&settings.protected);
        zones
    }

    pub fn is_writable(&self, path: &Path) -> bool {
        is_writable(path, &self.writable, &self.protected)
    }

    /// Whether a path is a temporary file or a device, and no part of the workspace.
    pub fn is_scratch(&self, path: &Path) -> bool {
        is_within(path, &self.scratch) && self.is_writable(path) && !path.starts_with(&self.workspace)
    }

    pub fn is_control_file(&self, path: &Path) -> bool {
        let is_agent_file = path.starts_with(&self.agent_dir) && !self.is_writable(path);
        is_agent_file || is_within(path, &self.control_files) || git::is_control_path(path)
    }
}

fn control_files(repository: Option<Repository>, workspace: &Path, home: &Path) -> Vec<PathBuf> {
    // Where there is no repository yet, a command may create one.
    let repository = repository.unwrap_or_else(|| Repository::ordinary(workspace));
    let mut paths = repository.control_files(workspace);
    paths.push(home.join(".gitconfig"));
    paths.push(home.join(".config/git/config"));
    paths.push(workspace.join(".pi/settings.json"));
    paths
}

/// The real paths of the `writable` places, without those that are reached through a link in a writable folder.
///
/// A command of an earlier session could have made such a link, in order to gain access to where it leads.
fn without_planted_links(writable: &[PathBuf], protected: &[PathBuf]) -> Vec<PathBuf> {
    let all = real_paths(writable);
    let may_be_planted = |path: &Path| match path.parent() {
        Some(folder) if path.is_symlink() => is_writable(&files::real_path(folder), &all, protected),
        _ => false,
    };
    let mut kept = Vec::new();
    for place in writable {
        // With a slash at its end, a link would be followed and not be seen.
        let without_final_slash = place.components().as_path();
        if !without_final_slash.ancestors().any(may_be_planted) {
            kept.push(files::real_path(place));
        }
    }
    kept.sort();
    kept.dedup();
    kept
}

/// The innermost place that holds `path` decides. A place that is in both lists is protected.
fn is_writable(path: &Path, writable: &[PathBuf], protected: &[PathBuf]) -> bool {
    innermost_length(path, writable) > innermost_length(path, protected)
}

/// The length of the longest of `places` that holds `path`.
fn innermost_length(path: &Path, places: &[PathBuf]) -> Option<usize> {
    let holders = places.iter().filter(|place| path.starts_with(place));
    holders.map(|place| place.as_os_str().len()).max()
}

fn is_within(path: &Path, places: &[PathBuf]) -> bool {
    places.iter().any(|place| path.starts_with(place))
}

fn real_paths(paths: &[PathBuf]) -> Vec<PathBuf> {
    paths.iter().map(|path| files::real_path(path)).collect()
}
