//! Follows symbolic links.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// Links can form a loop, so only this many are followed, as in Linux.
const MAX_LINKS: u32 = 40;

/// Where an absolute `path` leads once links and `..` are followed, even if its end does not exist yet.
pub fn real_path(path: &Path) -> PathBuf {
    let mut links_left = MAX_LINKS;
    fs::canonicalize(path).unwrap_or_else(|_| follow_links(path, &mut links_left))
}

fn follow_links(path: &Path, links_left: &mut u32) -> PathBuf {
    let mut real = PathBuf::new();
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
            real = follow_links(&real.join(target), links_left);
        }
    }
    // Each session keeps hundreds of these.
    real.shrink_to_fit();
    real
}
