//! Divides the file system into zones: what may be written, what may only be read, and what may not even be read.
//!
//! The sandbox and the file tools both go by this, so that they agree.

use std::fs;
use std::path::{Path, PathBuf};

use super::caches::{self, Cache};
use super::git::{self, Repository};
use super::places::{innermost_length, innermost_restriction, is_restricted, is_within, is_writable};
use super::secrets::Secrets;
use super::startup_files;
use super::tool_variables::{self, ToolVariable};
use crate::config::{Environment, files};
use crate::models::cloud_control_files;
use crate::os::darwin::{self, UserFolder};
use crate::os::names;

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

/// How the names of graphics cards and other accelerators in `/dev` begin. Using one means opening it for writing.
const GPU_DEVICES: [&str; 5] = ["dri", "nvidia", "kfd", "dxg", "accel"];

/// What the zones are worked out from.
#[derive(Clone)]
pub(super) struct ZoneSettings {
    pub cwd: PathBuf,
    /// Whether only the scratch places may be written.
    pub is_read_only: bool,
    /// More places to write to, from the user's settings.
    pub extra_writable: Vec<PathBuf>,
    /// More places that may not be written.
    pub protected: Vec<PathBuf>,
    /// More places that may not be read. They lie in `protected` ones.
    pub closed: Vec<PathBuf>,
    /// Where the sessions of this working folder are saved.
    pub session_folder: PathBuf,
}

/// The methods expect real paths, which have no link and no `..` in them.
pub(super) struct Zones {
    pub workspace: PathBuf,
    pub writable: Vec<PathBuf>,
    /// Places that may not be written although a writable folder may hold them.
    pub protected: Vec<PathBuf>,
    pub secrets: Secrets,
    /// The files that git or rang will later obey. The file tools need a permission of its own for them.
    control_files: Vec<PathBuf>,
    /// The control files that say how a cloud's credentials are fetched. These paths may have links in them.
    pub cloud_files: Vec<PathBuf>,
    pub caches: Vec<Cache>,
    pub tool_variables: Vec<ToolVariable>,
    /// The top of the repository that the workspace is in, or else the workspace.
    pub top: PathBuf,
    /// Differs from `top` in a repository that holds the whole home folder.
    pub repository_top: PathBuf,
    /// The home folder, if it is part of the project.
    pub guarded_home: Option<PathBuf>,
    startup_files: Vec<PathBuf>,
    scratch: Vec<PathBuf>,
    agent_dir: PathBuf,
}

impl Zones {
    pub fn new(env: &Environment, settings: &ZoneSettings) -> Self {
        let workspace = files::real_path(&settings.cwd);
        let home = files::real_path(&env.home);
        let agent_dir = files::real_path(&env.agent_dir);
        let repository = Repository::find(&workspace);
        let mut top = workspace.clone();
        let mut project = Vec::new();
        if let Some(repository) = &repository {
            project.extend(repository.git_folders());
            // A repository of dotfiles must not open the whole home folder to each project beneath it.
            if !home.starts_with(&repository.top) {
                top = repository.top.clone();
            }
        }
        project.push(top.clone());

        let mut writable = Vec::from(SCRATCH.map(PathBuf::from));
        writable.push(env.resolve(&settings.cwd, env.temp_dir()));
        writable.extend(UserFolder::Temporary.path());
        writable.extend(gpu_devices());
        let scratch = files::real_paths(&writable);

        let mut secrets = Secrets::find(env, &top);
        for path in own_records(env, settings, &top, repository.as_ref()) {
            secrets.add_exception(path);
        }
        // A closed place keeps commands from creating files beside it, which is too much for one that is not there.
        let mut opened = files::real_paths(&settings.extra_writable);
        opened.retain(|place| !home.starts_with(place));
        secrets.paths.retain(|path| !is_within(path, &opened) || path.exists());
        let mut protected = secrets.paths.clone();
        protected.push(agent_dir.clone());
        // It decides what runs as `git` outside the sandbox, for rang too.
        protected.extend(darwin::xcrun_cache().as_deref().map(files::real_path));
        // A home folder does not become writable just because it lies in a temporary folder.
        if is_within(&home, &scratch) && home != workspace && !settings.extra_writable.contains(&home) {
            protected.push(home.clone());
        }

        let mut caches = Vec::new();
        let mut chosen = Vec::new();
        if settings.is_read_only {
            // The project may lie in a temporary folder too, so leaving it out of `writable` is not enough.
            protected.extend(project);
        } else {
            caches = caches::find(env);
            chosen.extend(caches.iter().map(|cache| cache.path.clone()));
            chosen.extend_from_slice(&settings.extra_writable);
            writable.extend(project);
            writable.extend_from_slice(&chosen);
        }

        let guarded_home = home.starts_with(&top).then(|| home.clone());
        let mut startup_files = Vec::new();
        if guarded_home.is_some() || is_within(&home, &files::real_paths(&settings.extra_writable)) {
            startup_files = startup_files::well_known(env, &home);
            if guarded_home.is_some() {
                startup_files.extend(startup_files::all_settings(&home));
            }
            // A cache such as `~/.npm` stays writable, and so does what the user has named in the settings.
            let chosen = files::real_paths(&chosen);
            startup_files.retain(|path| !chosen.contains(path));
            protected.extend_from_slice(&startup_files);
        }

        let mut zones = Self {
            tool_variables: tool_variables::find(env, &caches, &top),
            repository_top: repository.as_ref().map_or(&top, |repository| &repository.top).clone(),
            control_files: control_files(repository, &workspace, &home),
            cloud_files: cloud_files_in(&top, env),
            workspace,
            writable: without_planted_links(&writable, &protected),
            protected,
            secrets,
            caches,
            top,
            guarded_home,
            startup_files,
            scratch,
            agent_dir,
        };
        zones.control_files.extend(files::real_paths(&zones.cloud_files));
        // These are added last, since another session may have been able to plant a link in them.
        zones.protected.extend_from_slice(&settings.protected);
        zones.secrets.paths.extend_from_slice(&settings.closed);
        zones.close_shared_sessions(&files::real_path(&settings.session_folder), &home);
        zones
    }

    /// A folder that the user has chosen for sessions may hold those of every project.
    fn close_shared_sessions(&mut self, folder: &Path, home: &Path) {
        let is_own = is_within(folder, &self.secrets.exceptions()) || self.is_writable(folder);
        let holds_more = home.starts_with(folder) || self.writable.iter().any(|place| place.starts_with(folder));
        if !is_own && !holds_more && !self.agent_dir.starts_with(folder) {
            self.secrets.paths.push(folder.to_owned());
        }
    }

    pub fn is_writable(&self, path: &Path) -> bool {
        is_writable(path, &self.writable, &self.protected) && !self.is_startup_file(path)
    }

    fn is_startup_file(&self, path: &Path) -> bool {
        let is_hidden_in = |home: &PathBuf| startup_files::is_hidden_in(home, path);
        let place = match &self.guarded_home {
            // It need not exist yet.
            Some(home) if is_hidden_in(home) => Some(home.as_os_str().len()),
            _ => innermost_restriction(path, &self.startup_files),
        };
        // A cache is writable although it lies in a hidden folder.
        place.is_some() && place >= innermost_length(path, &self.writable)
    }

    /// Whether the way to `path`, which need not be real, has a link that a command could have made.
    pub fn has_writable_link(&self, path: &Path) -> bool {
        path.ancestors().any(|part| match part.parent() {
            Some(folder) if part.is_symlink() => self.is_writable(&files::real_path(folder)),
            _ => false,
        })
    }

    /// Whether a path is a temporary file or a device, and no part of the workspace.
    pub fn is_scratch(&self, path: &Path) -> bool {
        is_within(path, &self.scratch) && self.is_writable(path) && !path.starts_with(&self.top)
    }

    pub fn is_control_file(&self, path: &Path) -> bool {
        let is_agent_file = path.starts_with(&self.agent_dir) && !self.is_writable(path);
        let name = names::comparable_path(path);
        let is_project_settings = name.ends_with(".pi/settings.json") || name.ends_with(".pi/mcp.json");
        let is_obeyed = is_restricted(path, &self.control_files) || git::is_control_path(&name);
        is_agent_file || is_project_settings || is_obeyed || self.is_startup_file(path)
    }
}

/// The sessions and tickets of this project, which lie among those of all others.
fn own_records(
    env: &Environment,
    settings: &ZoneSettings,
    top: &Path,
    repository: Option<&Repository>,
) -> Vec<PathBuf> {
    let mut records = Vec::new();
    if let Some(repository) = repository {
        records.push(files::real_path(&env.tickets_dir(&repository.common_dir)));
    }
    let sessions = files::real_path(&settings.session_folder);
    if sessions.parent() == Some(&files::real_path(&env.agent_dir.join("sessions"))) {
        records.push(sessions.clone());
    }
    // A ticket's worker has its sessions, and its copy of the project, among its repository's tickets.
    let all_tickets = files::real_path(&env.state_dir().join("tickets"));
    for path in [&sessions, top] {
        let own_tickets = path.ancestors().find(|folder| folder.parent() == Some(&all_tickets));
        records.extend(own_tickets.map(Path::to_owned));
    }
    // A task's copy of the workspace lies among those of other projects.
    let all_copies = files::real_path(&env.copies_dir());
    let own_copies = top.ancestors().find(|folder| folder.parent() == Some(&all_copies));
    records.extend(own_copies.map(Path::to_owned));
    records
}

fn gpu_devices() -> Vec<PathBuf> {
    let mut devices = Vec::new();
    let Ok(entries) = fs::read_dir("/dev") else {
        return devices;
    };
    for entry in entries.flatten() {
        let name = entry.file_name();
        if GPU_DEVICES
            .iter()
            .any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
        {
            devices.push(entry.path());
        }
    }
    devices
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

/// Such a file outside the project is closed to the model altogether.
fn cloud_files_in(top: &Path, env: &Environment) -> Vec<PathBuf> {
    let is_in_project = |part: &Path| files::real_path(part).starts_with(top);
    let mut paths = cloud_control_files(env);
    paths.retain(|path| path.ancestors().any(is_in_project));
    paths
}

/// The real paths of the `writable` places, without those that are reached through a link in a writable folder.
///
/// A command of an earlier session could have made such a link, in order to gain access to where it leads.
fn without_planted_links(writable: &[PathBuf], protected: &[PathBuf]) -> Vec<PathBuf> {
    let all = files::real_paths(writable);
    let may_be_planted = |path: &Path| match path.parent() {
        Some(folder) if path.is_symlink() => is_writable(&files::real_path(folder), &all, protected),
        _ => false,
    };
    let mut kept = Vec::new();
    for (place, real) in writable.iter().zip(&all) {
        // With a slash at its end, a link would be followed and not be seen.
        let without_final_slash = place.components().as_path();
        if place == real || !without_final_slash.ancestors().any(may_be_planted) {
            kept.push(real.clone());
        }
    }
    kept.sort();
    kept.dedup();
    kept
}
