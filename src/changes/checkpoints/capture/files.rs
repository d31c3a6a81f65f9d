//! Stores the content of one file or link, or decides to leave it out.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::{Capture, Coverage, Visit, lasting_stamp};
use crate::changes::checkpoints::blobs::{Blob, MAX_PACKED_BYTES};
use crate::changes::checkpoints::folder::PERMISSION_BITS;
use crate::changes::checkpoints::tree::{Entry, Kind, Node};
use crate::changes::file_state::Stamp;

const MAX_IGNORED_FILE_BYTES: u64 = 256 << 10;
/// Ignored files with these extensions are made by a compiler, and can be thousands.
const BUILD_PRODUCTS: [&str; 10] = ["o", "obj", "lo", "a", "so", "d", "cmd", "class", "pyc", "elc"];
/// Copying a smaller one takes no noticeable time, and a copy is out of a command's reach.
const MIN_LINKED_BYTES: u64 = 32 << 20;

impl Capture<'_> {
    pub(super) fn record_file(&self, visit: &Visit) -> io::Result<Option<Entry>> {
        let is_optional = visit.is_optional();
        let is_git = matches!(visit.coverage, Coverage::Git(_));
        let is_skipped = self.skips_new_files && visit.previous.is_none() && !is_git;
        if is_skipped || (is_optional && is_build_product(&visit.path)) {
            return Ok(Some(Entry::LeftOut(None)));
        }
        let file = match visit.parent.open_to_read(visit.name) {
            Ok(file) => file,
            // The index does not tell links from files.
            Err(_) if visit.parent.read_link(visit.name).is_ok() => return self.record_link(visit),
            Err(error) => return self.unreadable(visit, error),
        };
        let metadata = file.metadata()?;
        let stamp = lasting_stamp(&metadata);
        let size = metadata.len();
        if !metadata.is_file() || (is_optional && size > MAX_IGNORED_FILE_BYTES) {
            return Ok(Some(visit.left_out()));
        }
        let Some(blob) = self.store_content(visit, &file, size)? else {
            return Ok(Some(self.miss(visit)));
        };
        Ok(Some(Entry::Recorded(Node {
            kind: Kind::File,
            mode: metadata.mode() & PERMISSION_BITS,
            is_ignored: visit.coverage == Coverage::Ignored,
            modified_at_s: if is_git { metadata.mtime() } else { 0 },
            stamp,
            blob,
        })))
    }

    /// `None` if the file is too large.
    fn store_content(&self, visit: &Visit, file: &File, size: u64) -> io::Result<Option<Blob>> {
        if size <= MAX_PACKED_BYTES {
            let mut content = Vec::with_capacity(size as usize);
            file.take(size).read_to_end(&mut content)?;
            return self
                .writer
                .add(&content, visit.previous.map(|node| node.blob))
                .map(Some);
        }
        let is_object = matches!(visit.coverage, Coverage::Git(area) if area.holds_objects());
        if is_object
            && size >= MIN_LINKED_BYTES
            && let Some(blob) = self.writer.link(visit.parent.as_fd(), visit.name, size)
        {
            return Ok(Some(blob));
        }
        // What a rewind is about to replace is recorded whatever its size.
        if size > self.max_file_bytes && visit.wanted.is_none() {
            return Ok(None);
        }
        self.writer.add_file(file, size).map(Some)
    }

    pub(super) fn record_link(&self, visit: &Visit) -> io::Result<Option<Entry>> {
        let target = match visit.parent.read_link(visit.name) {
            Ok(target) => target,
            Err(error) => return self.unreadable(visit, error),
        };
        Ok(Some(Entry::Recorded(Node {
            kind: Kind::Link,
            mode: 0,
            is_ignored: visit.coverage == Coverage::Ignored,
            modified_at_s: 0,
            stamp: Stamp::default(),
            blob: self.writer.add(&target, visit.previous.map(|node| node.blob))?,
        })))
    }
}

fn is_build_product(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    BUILD_PRODUCTS.iter().any(|known| extension == *known)
}
