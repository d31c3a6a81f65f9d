//! Follows symbolic links.

use std::collections::HashMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

/// Links can form a loop, so only this many are followed, as in Linux.
const MAX_LINKS: u32 = 40;

/// Where an absolute `path` leads once links and `..` are followed, even if its end does not exist yet.
pub fn real_path(path: &Path) -> PathBuf {
    let mut links_left = MAX_LINKS;
    fs::canonicalize(path).unwrap_or_else(|_| follow_links(PathBuf::new(), path, &mut links_left))
}

/// The [`real_path`] of each. A folder that several of them lie in is looked up once.
pub fn real_paths(paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut real_folders = HashMap::new();
    let mut reals = Vec::with_capacity(paths.len());
    for path in paths {
        reals.push(real_path_remembering(path, &mut real_folders));
    }
    reals
}

fn real_path_remembering<'a>(path: &'a Path, real_folders: &mut HashMap<&'a Path, PathBuf>) -> PathBuf {
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
        return real_path(path);
    };
    if !real_folders.contains_key(folder) {
        let real_folder = real_path_remembering(folder, real_folders);
        real_folders.insert(folder, real_folder);
    }
    let mut links_left = MAX_LINKS;
    follow_links(real_folders[folder].clone(), Path::new(name), &mut links_left)
}

/// Goes along `path`, from a folder that is `real` already.
fn follow_links(mut real: PathBuf, path: &Path, links_left: &mut u32) -> PathBuf {
    for part in path.components() {
        if part == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(part);
        if *links_left > 0
            && let Ok(target) = fs::read_link(&real)
        {
            *links_left -= 1;
            real.pop();
            real = follow_links(real, &target, links_left);
        }
    }
    // Each session keeps hundreds of these.
    real.shrink_to_fit();
    real
}
