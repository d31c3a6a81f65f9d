//! Turns zones into lists of paths to grant, since Landlock cannot make an exception within a granted folder.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::config::files;
use crate::permissions::places;
use crate::permissions::zones::Zones;

/// A folder that changed this recently may change again without its modification time showing it.
const CLOCK_TICK: Duration = Duration::from_millis(20);

/// A grant for a folder covers everything in it.
#[derive(Default)]
pub(super) struct Grants {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// The Unix sockets that may be used, besides those in the writable places.
    pub sockets: Vec<PathBuf>,
    split_folders: Vec<SplitFolder>,
    /// The inode of each writable place. A grant is bound to an inode, so it is lost when a folder is made anew.
    writable_inodes: Vec<Option<u64>>,
    exception_inodes: Vec<Option<u64>>,
    /// When each socket was made. A server that starts again makes a new one, often with the same inode number.
    socket_times: Vec<Option<SystemTime>>,
}

/// A folder that holds an exception, so that its entries were granted one by one. A new entry has no grant.
struct SplitFolder {
    path: PathBuf,
    /// `None` if the time is unknown or too recent to rely on.
    modified: Option<SystemTime>,
}

impl SplitFolder {
    fn new(path: &Path) -> Self {
        let is_old_enough = |time: &SystemTime| time.elapsed().is_ok_and(|age| age > CLOCK_TICK);
        Self {
            path: path.to_owned(),
            modified: modification_time(path).filter(is_old_enough),
        }
    }

    fn is_unchanged(&self) -> bool {
        self.modified.is_some() && self.modified == modification_time(&self.path)
    }
}

impl Grants {
    pub fn new(zones: &Zones, sockets: &[PathBuf]) -> Self {
        let mut grants = Self {
            writable_inodes: inodes(&zones.writable),
            exception_inodes: inodes(&zones.secrets.exceptions()),
            sockets: sockets.to_vec(),
            socket_times: modification_times(sockets),
            ..Self::default()
        };
        grants.read = grants.cover(Path::new("/"), &zones.secrets.paths);
        grants.read.extend(zones.secrets.exceptions());
        for place in &zones.writable {
            // Since the zones were worked out, a command may have put a link where the place was.
            if files::real_path(place) != *place {
                continue;
            }
            let paths = grants.cover(place, &zones.protected);
            grants.write.extend(paths);
        }
        grants
    }

    /// The paths that together cover `path` but none of `exceptions`. It records the folders that it has to split.
    fn cover(&mut self, path: &Path, exceptions: &[PathBuf]) -> Vec<PathBuf> {
        // Only these matter further down, which spares each entry a pass over the whole list.
        let mut within = Vec::new();
        for exception in exceptions {
            if places::holds(path, exception) {
                within.push(exception.clone());
            }
        }
        if within.iter().any(|exception| exception == path) {
            return Vec::new();
        }
        if within.is_empty() || !path.is_dir() {
            return vec![path.to_owned()];
        }

        self.split_folders.push(SplitFolder::new(path));
        let Ok(entries) = fs::read_dir(path) else {
            return Vec::new();
        };
        let mut paths = Vec::new();
        for entry in entries.flatten() {
            // A grant for a link would go to its target, which may be one of the exceptions.
            if entry.file_type().is_ok_and(|kind| !kind.is_symlink()) {
                paths.extend(self.cover(&entry.path(), &within));
            }
        }
        paths
    }

    /// Whether working the grants out again would give the same result.
    pub fn are_current(&self, zones: &Zones, sockets: &[PathBuf]) -> bool {
        self.split_folders.iter().all(SplitFolder::is_unchanged)
            && inodes(&zones.writable) == self.writable_inodes
            && inodes(&zones.secrets.exceptions()) == self.exception_inodes
            && modification_times(sockets) == self.socket_times
    }
}

fn modification_time(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

fn modification_times(paths: &[PathBuf]) -> Vec<Option<SystemTime>> {
    paths.iter().map(|path| modification_time(path)).collect()
}

/// `None` stands for a path that does not exist.
fn inodes(paths: &[PathBuf]) -> Vec<Option<u64>> {
    let mut inodes = Vec::new();
    for path in paths {
        let metadata = path.metadata().ok();
        inodes.push(metadata.map(|metadata| metadata.ino()));
    }
    inodes
}
