//! The files in a home folder that shells, desktops and tools obey when they start.

use std::fs;
use std::path::{Path, PathBuf};

use crate::config::{Environment, files};

/// Any of these may be a link into a folder of dotfiles, or not exist yet.
const USUAL_NAMES: &[&str] = &[
    ".profile",
    ".bashrc",
    ".bash_profile",
    ".bash_login",
    ".bash_logout",
    ".bash_aliases",
    ".zshenv",
    ".zprofile",
    ".zshrc",
    ".zlogin",
    ".zlogout",
    ".cshrc",
    ".tcshrc",
    ".login",
    ".xprofile",
    ".xinitrc",
    ".xsessionrc",
    ".pam_environment",
    ".gitconfig",
    ".config/git",
    ".config/fish",
    ".config/fish/config.fish",
    ".config/autostart",
    ".config/systemd",
    ".config/environment.d",
    ".local/bin",
    "bin",
    "Library/LaunchAgents",
];
/// The variables that name a start-up file, or a folder of them.
const VARIABLES: [&str; 4] = ["BASH_ENV", "ENV", "ZDOTDIR", "GIT_CONFIG_GLOBAL"];

/// The real paths of the well-known ones.
pub(super) fn well_known(env: &Environment, home: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = USUAL_NAMES.iter().map(|name| home.join(name)).collect();
    for variable in VARIABLES {
        if let Some(path) = env.var(variable).map(Path::new)
            && path.starts_with(&env.home)
            && path != env.home
        {
            paths.push(path.to_owned());
        }
    }
    files::real_paths(&paths)
}

/// The real paths of all hidden entries of `home` and of its `.config`. Too many programs run something from their
/// settings for a list of names to be complete.
pub(super) fn all_settings(home: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for folder in [home, &home.join(".config")] {
        let Ok(entries) = fs::read_dir(folder) else {
            continue;
        };
        for entry in entries.flatten() {
            let path = entry.path();
            if is_hidden_in(home, &path) && (folder == home || path.is_symlink()) {
                paths.push(path);
            }
        }
    }
    let mut paths = files::real_paths(&paths);
    paths.retain(|path| !home.starts_with(path) && !path.starts_with("/dev"));
    paths
}

/// Whether `path` is, or lies in, a hidden entry of `home`. A repository's own folder is no setting.
pub(super) fn is_hidden_in(home: &Path, path: &Path) -> bool {
    let Some(name) = path.strip_prefix(home).ok().and_then(|inside| inside.iter().next()) else {
        return false;
    };
    name.as_encoded_bytes().starts_with(b".") && name != ".git"
}
