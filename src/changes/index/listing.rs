//! Reads folders from the disk, on every core if there are many.

use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::thread;

use crate::changes::file_state::FileState;

/// Fewer folders than this are not worth a thread.
const MIN_FOLDERS_PER_THREAD: usize = 16;

#[derive(Clone, Copy)]
pub enum OnDisk {
    File(FileState),
    Folder,
}

pub struct Listing {
    /// Relative to the root.
    pub folder: PathBuf,
    /// Sorted by name. Empty if the folder cannot be read.
    pub entries: Vec<(OsString, OnDisk)>,
}

impl OnDisk {
    pub fn at(path: &Path) -> Option<Self> {
        Self::of(&fs::symlink_metadata(path).ok()?)
    }

    fn of(metadata: &Metadata) -> Option<Self> {
        if metadata.is_dir() {
            return Some(Self::Folder);
        }
        FileState::of(metadata).map(Self::File)
    }
}

pub fn list_folders(root: &Path, folders: &[PathBuf]) -> Vec<Listing> {
    let list_all = |folders: &[PathBuf]| -> Vec<Listing> { folders.iter().map(|folder| list(root, folder)).collect() };
    if folders.len() < 2 * MIN_FOLDERS_PER_THREAD {
        return list_all(folders);
    }
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let share = folders.len().div_ceil(cores).max(MIN_FOLDERS_PER_THREAD);
    thread::scope(|scope| {
        let mut workers = Vec::new();
        for folders in folders.chunks(share) {
            workers.push(scope.spawn(move || list_all(folders)));
        }
        let mut listings = Vec::new();
        for worker in workers {
            listings.extend(worker.join().expect("listing a folder does not panic"));
        }
        listings
    })
}

fn list(root: &Path, folder: &Path) -> Listing {
    let mut entries = Vec::new();
    if let Ok(reader) = fs::read_dir(root.join(folder)) {
        for entry in reader.flatten() {
            if let Ok(metadata) = entry.metadata()
                && let Some(found) = OnDisk::of(&metadata)
            {
                entries.push((entry.file_name(), found));
            }
        }
    }
    entries.sort_unstable_by(|(first, _), (second, _)| first.cmp(second));
    Listing {
        folder: folder.to_owned(),
        entries,
    }
}
