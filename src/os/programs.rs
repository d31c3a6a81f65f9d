//! Finds programs by their names.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// The programs called `name` in the folders of a `PATH`. A relative folder is passed over, since the workspace could
/// supply the program.
pub fn on_path<'a>(name: &'a str, path: &'a OsStr) -> impl Iterator<Item = PathBuf> + 'a {
    let programs = std::env::split_paths(path).map(move |folder| folder.join(name));
    programs.filter(|program| program.is_absolute() && is_program(program))
}

pub fn is_program(path: &Path) -> bool {
    let Ok(metadata) = path.metadata() else {
        return false;
    };
    metadata.is_file() && metadata.permissions().mode() & 0o111 != 0
}
