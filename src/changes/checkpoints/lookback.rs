//! Reads from the checkpoints how files were before some work, and what that work did to them.

use std::io;
use std::path::Path;

use super::diff::{self, DiffText};
use super::handle::{Checkpoints, with_store};
use super::record::Record;
use super::snapshots::Job;
use super::store;
use super::tree::{Entry, Kind, Snapshot, Tree};
use super::worker::Worker;
use crate::config::CheckpointSettings;
use crate::os::off_thread;

/// A page with more than this would be of no use to a reader.
const MAX_DIFF_BYTES: usize = 2 << 20;

impl Checkpoints {
    /// The checkpoints of runs, oldest first. A store that does not exist is not made.
    async fn runs_since(&self, since_ms: i64) -> Vec<Record> {
        let folder = self.store_folder().await;
        let records = off_thread(move || store::read_records(&folder)).await;
        let mut runs = records.unwrap_or_default();
        runs.retain(|record| record.is_of_run() && record.created_at_ms() >= since_ms);
        runs
    }

    /// The text of each file in the first checkpoint since that time, if it is in there. The names are relative to
    /// the working folder. `None` if there is no such checkpoint.
    pub async fn texts_before(
        &self,
        since_ms: i64,
        names: Vec<String>,
        settings: CheckpointSettings,
    ) -> Option<Vec<Option<String>>> {
        let first = self.runs_since(since_ms).await.into_iter().next()?;
        let read = move |worker: &Worker, job: &Job| -> io::Result<_> {
            let mut texts = Vec::new();
            for name in names {
                texts.push(match worker.cwd.root.join(name).strip_prefix(worker.root()) {
                    Ok(path) => text_in(job, &first.before, path)?,
                    Err(_) => None,
                });
            }
            Ok(texts)
        };
        let texts = with_store(self.worker().await, settings, self.stop.clone(), read).await;
        texts.flatten().ok()
    }

    /// What each run of a session has changed since that time, as one diff after another. `None` if no run has a
    /// checkpoint.
    pub async fn diff_of_runs(&self, session_id: &str, since_ms: i64) -> Option<DiffText> {
        let mut runs = self.runs_since(since_ms).await;
        let latest_id = runs.last()?.id.clone();
        runs.retain(|run| run.origin.session_id.as_deref() == Some(session_id));
        if runs.is_empty() {
            return None;
        }
        let write = move |worker: &Worker, job: &Job| -> io::Result<_> {
            let mut all = DiffText::default();
            for run in runs {
                let after = match run.after {
                    Some(after) => after,
                    // It was stopped before it could note its end, and no run has come since.
                    None if run.id == latest_id => worker.snapshots.take_matching(job, &run.before)?,
                    None => continue,
                };
                let comparison = worker.compare(job, &run.before, &after)?;
                let text = diff::write(&job.store.blobs, worker.root(), &comparison)?;
                if all.diff.len() + text.diff.len() > MAX_DIFF_BYTES {
                    all.is_truncated = true;
                    break;
                }
                all.diff += &text.diff;
                all.is_truncated |= text.is_truncated;
            }
            Ok(all)
        };
        let settings = CheckpointSettings::default();
        let text = with_store(self.worker().await, settings, self.stop.clone(), write).await;
        text.flatten().ok()
    }
}

/// `path` is relative to the root of the snapshot.
fn text_in(job: &Job, snapshot: &Snapshot, path: &Path) -> io::Result<Option<String>> {
    let blobs = &job.store.blobs;
    let mut tree = Tree::load(blobs, &snapshot.files)?;
    let mut node = None;
    for name in path {
        node = tree.get(name).and_then(Entry::node);
        tree = Tree::under(blobs, node)?;
    }
    let Some(file) = node.filter(|node| node.kind == Kind::File) else {
        return Ok(None);
    };
    Ok(Some(String::from_utf8_lossy(&blobs.read(&file.blob)?).into_owned()))
}
