//! Chooses the files whose content is worth hashing: the newest, since those are the likeliest to be written again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::{Path, PathBuf};

use crate::changes::file_state::FileState;

const MAX_FILES: usize = 1000;
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_TOTAL_BYTES: u64 = 8 << 20;

/// Newer files sort first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    changed_at_ms: Reverse<i64>,
    size: u64,
    path: PathBuf,
}

#[derive(Default)]
pub struct HashQueue(BinaryHeap<Candidate>);

impl HashQueue {
    pub fn offer(&mut self, path: &Path, state: &FileState) {
        if state.size >= MAX_FILE_BYTES {
            return;
        }
        let changed_at_ms = Reverse(state.changed_at_ms());
        let is_older_than_all = self.0.peek().is_some_and(|oldest| changed_at_ms > oldest.changed_at_ms);
        if self.0.len() == MAX_FILES && is_older_than_all {
            return;
        }
        self.0.push(Candidate {
            changed_at_ms,
            size: state.size,
            path: path.to_owned(),
        });
        if self.0.len() > MAX_FILES {
            self.0.pop();
        }
    }

    /// The chosen files. The queue is empty afterwards.
    pub fn take(&mut self) -> Vec<PathBuf> {
        let mut chosen = Vec::new();
        let mut total_bytes = 0;
        for candidate in std::mem::take(&mut self.0).into_sorted_vec() {
            total_bytes += candidate.size;
            if total_bytes > MAX_TOTAL_BYTES {
                break;
            }
            chosen.push(candidate.path);
        }
        chosen
    }
}
