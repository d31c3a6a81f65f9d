//! Keeps the stores within their size and age. Records go before blobs, so an interruption damages nothing.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::blobs::{Blob, Blobs, Hash};
use super::store::{self, Head, Store};
use super::tree::{Kind, Snapshot, Tree};
use crate::config::CheckpointSettings;
use crate::protocol::now_ms;

const INTERVAL_MS: i64 = 3_600_000;
const MAX_RECORDS: usize = 500;
/// For the stores of all workspaces together.
const MAX_TOTAL_BYTES: u64 = 16 << 30;

#[derive(Default)]
pub struct Pruned {
    /// Whether checkpoints had to go before their time.
    pub was_full: bool,
}

pub fn prune_if_due(store: &Store, settings: &CheckpointSettings) -> io::Result<Pruned> {
    let is_due = store.head().is_none_or(|head| {
        now_ms() - head.pruned_at > INTERVAL_MS.min(settings.max_age_ms()) || head.stored_bytes > settings.max_bytes()
    });
    if !is_due {
        return Ok(Pruned::default());
    }
    let pruned = prune(store, settings)?;
    prune_others(store, settings)?;
    Ok(pruned)
}

fn prune(store: &Store, settings: &CheckpointSettings) -> io::Result<Pruned> {
    let oldest_allowed = now_ms() - settings.max_age_ms();
    // With room to spare, the next run need not prune again.
    let target_bytes = settings.max_bytes() / 4 * 3;
    let mut usage = Usage::new(&store.blobs)?;
    let head = store.head();
    if let Some(head) = &head {
        usage.add(&head.snapshot);
    }

    let has_running = store.has_running()?;
    let mut is_full = false;
    let records = store::read_records(&store.folder)?;
    // It may be the only copy of what the last rewind removed.
    let last_undo = records.iter().rfind(|record| record.rewinds_to.is_some());
    let last_undo = last_undo.filter(|record| record.created_at_ms() >= oldest_allowed);
    let last_run = records.iter().rfind(|record| record.is_of_run());
    for (place, record) in records.iter().rev().enumerate() {
        if last_undo.is_some_and(|undo| undo.id == record.id) {
            continue;
        }
        let may_be_in_use = has_running && !record.took_effect;
        let is_expired = record.created_at_ms() < oldest_allowed || place >= MAX_RECORDS;
        let is_last_run = last_run.is_some_and(|run| run.id == record.id);
        let is_crowded_out = is_full && !is_last_run;
        if may_be_in_use || !(is_crowded_out || is_expired) {
            let kept_so_far = usage.files.len();
            usage.add(&record.before);
            if let Some(after) = &record.after {
                usage.add(after);
            }
            if is_last_run || may_be_in_use || usage.bytes <= target_bytes {
                continue;
            }
            is_full = true;
            usage.forget_from(kept_so_far);
        }
        fs::remove_file(store::record_path(&store.folder, &record.id))?;
    }
    // If the undo checkpoint counted, a large one would crowd out those of the runs for as long as it stays.
    let counted_bytes = usage.bytes;
    if let Some(undo) = last_undo {
        usage.add(&undo.before);
    }
    for name in usage.unused.keys() {
        fs::remove_file(store.blobs.folder.join(name))?;
    }

    if let Some(head) = head {
        update_head(store, settings, head, counted_bytes)?;
    }
    Ok(Pruned { was_full: is_full })
}

fn update_head(store: &Store, settings: &CheckpointSettings, mut head: Head, counted_bytes: u64) -> io::Result<()> {
    let oldest_allowed = now_ms() - settings.max_age_ms();
    // A pack stays whole while any blob in it is used. Storing every file anew lets the old packs go.
    if head.started_at < oldest_allowed || counted_bytes > settings.max_bytes() {
        return store.remove_head();
    }
    // Sessions tell by this time whether the store has been pruned, so it has to differ.
    head.pruned_at = now_ms().max(head.pruned_at + 1);
    head.stored_bytes = counted_bytes;
    store.set_head(&head)
}

/// Which of a store's files some snapshots need.
struct Usage<'a> {
    blobs: &'a Blobs,
    /// The names and sizes of the needed files, in the order in which they were found.
    files: Vec<(String, u64)>,
    unused: HashMap<String, u64>,
    bytes: u64,
    /// A tree's hash covers the places of its blobs, so one visit finds them all.
    visited_trees: HashSet<Hash>,
}

impl<'a> Usage<'a> {
    fn new(blobs: &'a Blobs) -> io::Result<Self> {
        Ok(Self {
            blobs,
            files: Vec::new(),
            unused: file_sizes(&blobs.folder)?,
            bytes: 0,
            visited_trees: HashSet::new(),
        })
    }

    fn add(&mut self, snapshot: &Snapshot) {
        self.add_tree(&snapshot.files);
        if let Some(outer) = &snapshot.outer_git {
            self.add_tree(&outer.tree);
        }
    }

    fn add_tree(&mut self, blob: &Blob) {
        self.add_blob(blob);
        if self.visited_trees.contains(&blob.hash) {
            return;
        }
        // What a damaged tree refers to is out of reach anyway.
        let Ok(tree) = Tree::load(self.blobs, blob) else {
            return;
        };
        self.visited_trees.insert(blob.hash);
        for (_, entry) in tree.0 {
            match entry.node() {
                Some(node) if node.kind == Kind::Folder => self.add_tree(&node.blob),
                Some(node) => self.add_blob(&node.blob),
                None => {}
            }
        }
    }

    fn add_blob(&mut self, blob: &Blob) {
        if let Some((name, size)) = self.unused.remove_entry(&blob.file_name()) {
            self.bytes += size;
            self.files.push((name, size));
        }
    }

    fn forget_from(&mut self, place: usize) {
        for (name, size) in self.files.drain(place..) {
            self.bytes -= size;
            self.unused.insert(name, size);
        }
        self.visited_trees.clear();
    }
}

fn file_sizes(folder: &Path) -> io::Result<HashMap<String, u64>> {
    let mut sizes = HashMap::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let metadata = entry.metadata()?;
        // A link takes no room for as long as the repository has the file too.
        let size = if metadata.nlink() > 1 { 0 } else { metadata.len() };
        sizes.insert(entry.file_name().to_string_lossy().into_owned(), size);
    }
    Ok(sizes)
}

/// Removes the stores that have expired, and the least recently used ones that do not fit.
fn prune_others(own: &Store, settings: &CheckpointSettings) -> io::Result<()> {
    let Some(all_stores) = own.folder.parent() else {
        return Ok(());
    };
    let mut others = Vec::new();
    for entry in fs::read_dir(all_stores)? {
        let folder = entry?.path();
        // Every checkpoint changes this folder.
        if let Ok(metadata) = fs::metadata(folder.join("records"))
            && folder != own.folder
        {
            others.push((metadata.mtime() * 1000, folder));
        }
    }
    others.sort_unstable();

    let mut total_bytes = own.head().map_or(0, |head| head.stored_bytes);
    for (used_at, folder) in others.into_iter().rev() {
        // A store that is in use, or in another format, is left alone.
        let Ok(Some(store)) = Store::try_open(&folder) else {
            continue;
        };
        let head = store.head();
        let max_age_ms = head.as_ref().map_or(settings.max_age_ms(), |head| head.max_age_ms);
        total_bytes += match head {
            Some(head) => head.stored_bytes,
            None => file_sizes(&store.blobs.folder)?.values().sum(),
        };
        let must_go = now_ms() - used_at > max_age_ms || total_bytes > MAX_TOTAL_BYTES;
        if must_go && !store.has_running()? {
            // The rename takes it from under anybody who waits for its lock.
            let doomed = folder.with_extension(uuid::Uuid::new_v4().simple().to_string());
            fs::rename(&folder, &doomed)?;
            fs::remove_dir_all(doomed)?;
        }
    }
    Ok(())
}
