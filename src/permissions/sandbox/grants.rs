//! Turns zones into lists of paths to grant, since Landlock cannot make an exception within a granted folder.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::watched_folder::{WatchedFolder, modification_time};
use crate::config::files;
use crate::permissions::places;
use crate::permissions::zones::Zones;

/// A grant for a folder covers everything in it.
#[derive(Default)]
pub(super) struct Grants {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// The Unix sockets that may be used, besides those in the writable places.
    pub sockets: Vec<PathBuf>,
    /// Those whose entries were granted one by one, and those from which a writable place is missing.
    watched_folders: Vec<WatchedFolder>,
    /// The writable places that exist. A grant is bound to an inode, so it is lost when a folder is made anew.
    present_places: Vec<PathBuf>,
    present_inodes: Vec<Option<u64>>,
    exception_inodes: Vec<Option<u64>>,
    /// When each socket was made. A server that starts again makes a new one, often with the same inode number.
    socket_times: Vec<Option<SystemTime>>,
}

impl Grants {
    pub fn new(zones: &Zones, sockets: &[PathBuf]) -> Self {
        let mut grants = Self {
            exception_inodes: inodes(&zones.secrets.exceptions()),
            sockets: sockets.to_vec(),
            socket_times: modification_times(sockets),
            ..Self::default()
        };
        grants.read = grants.cover(Path::new("/"), &zones.secrets.paths);
        grants.read.extend(zones.secrets.exceptions());
        for place in &zones.writable {
            grants.watch_place(place);
            // Since the zones were worked out, a command may have put a link where the place was.
            if files::real_path(place) != *place {
                continue;
            }
            let paths = grants.cover(place, &zones.protected);
            grants.write.extend(paths);
        }
        grants
    }

    /// Most caches are missing, and one look at the folder that they would be in stands for all of them.
    fn watch_place(&mut self, place: &Path) {
        match place.ancestors().find(|path| path.exists()) {
            Some(folder) if folder != place => self.watch_folder(folder),
            _ => {
                self.present_places.push(place.to_owned());
                self.present_inodes.push(inode(place));
            }
        }
    }

    fn watch_folder(&mut self, path: &Path) {
        if !self.watched_folders.iter().any(|folder| folder.path == path) {
            self.watched_folders.push(WatchedFolder::new(path));
        }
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

        self.watch_folder(path);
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
        self.watched_folders.iter().all(WatchedFolder::is_unchanged)
            && inodes(&self.present_places) == self.present_inodes
            && inodes(&zones.secrets.exceptions()) == self.exception_inodes
            && modification_times(sockets) == self.socket_times
    }
}

fn modification_times(paths: &[PathBuf]) -> Vec<Option<SystemTime>> {
    paths.iter().map(|path| modification_time(path)).collect()
}

/// `None` for a path that does not exist.
fn inode(path: &Path) -> Option<u64> {
    Some(path.metadata().ok()?.ino())
}

fn inodes(paths: &[PathBuf]) -> Vec<Option<u64>> {
    paths.iter().map(|path| inode(path)).collect()
}
