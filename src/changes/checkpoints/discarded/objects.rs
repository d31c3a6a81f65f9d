//! Reads git's objects, and tells whether a recorded file is one of them.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use sha2::Digest;

use super::Search;
use crate::changes::checkpoints::blobs::hex;
use crate::changes::checkpoints::tree::Node;
use crate::os::git::Git;

const SHA1_DIGITS: usize = 40;

impl Search<'_> {
    /// Whether git would store the file as one of these objects: as it is, with Unix line ends, or with Git LFS.
    pub(super) fn is_among(&self, node: Node, objects: &[String]) -> io::Result<bool> {
        let (Some(content), Some(first)) = (self.content(node)?, objects.first()) else {
            return Ok(false);
        };
        let matches = |content: &[u8]| objects.contains(&object_id(content, first.len()));
        Ok(matches(&content) || matches(&with_unix_line_ends(&content)) || matches(lfs_pointer(&content).as_bytes()))
    }
}

/// `name` is an id, or has the form `commit:path`. `None` if git has no such file.
pub(super) fn read_object(git: &Git, name: &str) -> Option<Vec<u8>> {
    git.output_blocking(&["cat-file", "blob", name]).ok()
}

/// The objects of a commit's files: of all, or of those named. Empty if there is no such commit.
pub(super) fn list_tree(git: &Git, commit: &str, names: &[&str]) -> HashMap<PathBuf, String> {
    let git = git.clone().with_variable("GIT_LITERAL_PATHSPECS", "1");
    let arguments = [&["ls-tree", "-r", "-z", commit, "--"], names].concat();
    let output = git.output_blocking(&arguments).unwrap_or_default();
    let mut objects = HashMap::new();
    for entry in output.split(|byte| *byte == 0) {
        let Some(tab) = memchr::memchr(b'\t', entry) else {
            continue;
        };
        let description = String::from_utf8_lossy(&entry[..tab]);
        let object = description.rsplit(' ').next().unwrap_or_default();
        objects.insert(OsStr::from_bytes(&entry[tab + 1..]).into(), object.to_owned());
    }
    objects
}

/// Computed here, since `git hash-object` would run the filters that the repository names.
fn object_id(content: &[u8], digits: usize) -> String {
    let header = format!("blob {}\0", content.len());
    if digits == SHA1_DIGITS {
        hex(&sha1::Sha1::new_with_prefix(header).chain_update(content).finalize())
    } else {
        hex(&sha2::Sha256::new_with_prefix(header).chain_update(content).finalize())
    }
}

fn with_unix_line_ends(content: &[u8]) -> Vec<u8> {
    let mut converted = Vec::with_capacity(content.len());
    for line in content.split_inclusive(|byte| *byte == b'\n') {
        match line.strip_suffix(b"\r\n") {
            Some(text) => converted.extend(text.iter().chain(b"\n")),
            None => converted.extend_from_slice(line),
        }
    }
    converted
}

fn lfs_pointer(content: &[u8]) -> String {
    let hash = hex(&sha2::Sha256::digest(content));
    let size = content.len();
    format!("version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize {size}\n")
}
