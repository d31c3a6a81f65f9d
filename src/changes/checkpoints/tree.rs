//! A recorded folder, and the bytes that it is stored as. docs/undo.md describes the layout.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use super::blobs::{Blob, Blobs, Place};
use crate::changes::file_state::Stamp;

/// Stand in the place of a pack's number.
const OWN_FILE: u64 = u64::MAX;
const LINKED: u64 = u64::MAX - 1;
/// Stand in the place of a [`Kind`].
const LEFT_OUT: u8 = 0;
const LEFT_OUT_WITH_ID: u8 = 4;

/// A workspace at one moment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    pub files: Blob,
    pub outer_git: Option<OuterGitTree>,
}

impl Snapshot {
    /// What is recorded at the absolute `path`. `root` is that of the workspace.
    pub fn find(&self, blobs: &Blobs, root: &Path, path: &Path) -> Option<Node> {
        let (folder, mut tree) = match &self.outer_git {
            Some(outer) if !path.starts_with(root) => (outer.location.folder.as_path(), outer.tree),
            _ => (root, self.files),
        };
        for name in path.strip_prefix(folder).ok()?.parent()? {
            let node = Tree::load(blobs, &tree).ok()?.node(name);
            tree = node.filter(|node| node.kind == Kind::Folder)?.blob;
        }
        Tree::load(blobs, &tree).ok()?.node(path.file_name()?)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OuterGitTree {
    pub location: OuterGit,
    pub tree: Blob,
}

/// The git folder of a linked worktree or a submodule, which lies outside the workspace.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OuterGit {
    #[serde(with = "path_bytes")]
    pub folder: PathBuf,
    /// The part of `folder` that is the workspace's own. It is empty unless the workspace is a linked worktree.
    #[serde(with = "path_bytes")]
    pub own_part: PathBuf,
}

/// JSON has no strings for names that are not UTF-8.
pub mod path_bytes {
    use std::ffi::OsString;
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        OsString::deserialize(deserializer).map(PathBuf::from)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File = 1,
    Link = 2,
    Folder = 3,
}

#[derive(Debug, Clone, Copy)]
pub struct Node {
    pub kind: Kind,
    /// The permission bits.
    pub mode: u32,
    pub is_ignored: bool,
    pub modified_at_s: i64,
    /// While the file has this stamp, it need not be read again. The default matches no file.
    pub stamp: Stamp,
    /// A file's content, a link's target, or a folder's [`Tree`].
    pub blob: Blob,
}

#[derive(Debug, Clone, Copy)]
pub enum Entry {
    Recorded(Node),
    /// Something was there, and was not recorded. A rewind leaves its content alone.
    LeftOut(Option<FileId>),
}

/// Stays the same when a file or a folder is renamed. The inode alone would not do, since it is soon used again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileId {
    inode: u64,
    created_at_ns: u64,
}

impl FileId {
    /// `None` also if the file system keeps no times of creation.
    pub fn at(path: &Path) -> Option<Self> {
        let metadata = path.symlink_metadata().ok()?;
        let created_at = metadata.created().ok()?.duration_since(UNIX_EPOCH).ok()?;
        Some(Self {
            inode: metadata.ino(),
            created_at_ns: created_at.as_nanos() as u64,
        })
    }
}

impl Entry {
    pub fn node(self) -> Option<Node> {
        match self {
            Self::Recorded(node) => Some(node),
            Self::LeftOut(_) => None,
        }
    }

    pub fn left_out_id(self) -> Option<FileId> {
        match self {
            Self::Recorded(_) => None,
            Self::LeftOut(id) => id,
        }
    }
}

/// The entries of one folder, sorted by name.
#[derive(Default)]
pub struct Tree(pub Vec<(OsString, Entry)>);

impl Tree {
    pub fn load(blobs: &Blobs, blob: &Blob) -> io::Result<Self> {
        let bytes = blobs.read(blob)?;
        let mut rest = bytes.as_slice();
        let mut entries = Vec::new();
        while !rest.is_empty() {
            let mut name = vec![0; u16::from_le_bytes(take(&mut rest)?).into()];
            rest.read_exact(&mut name)?;
            entries.push((OsString::from_vec(name), decode_entry(&mut rest)?));
        }
        Ok(Self(entries))
    }

    /// Empty for anything but a folder.
    pub fn under(blobs: &Blobs, node: Option<Node>) -> io::Result<Self> {
        match node {
            Some(node) if node.kind == Kind::Folder => Self::load(blobs, &node.blob),
            _ => Ok(Self::default()),
        }
    }

    pub fn get(&self, name: &OsStr) -> Option<Entry> {
        let place = self.0.binary_search_by(|(known, _)| known.as_os_str().cmp(name));
        Some(self.0[place.ok()?].1)
    }

    pub fn node(&self, name: &OsStr) -> Option<Node> {
        self.get(name)?.node()
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (name, entry) in &self.0 {
            bytes.extend_from_slice(&(name.len() as u16).to_le_bytes());
            bytes.extend_from_slice(name.as_bytes());
            match entry {
                Entry::LeftOut(None) => bytes.push(LEFT_OUT),
                Entry::LeftOut(Some(id)) => {
                    bytes.push(LEFT_OUT_WITH_ID);
                    bytes.extend_from_slice(&id.inode.to_le_bytes());
                    bytes.extend_from_slice(&id.created_at_ns.to_le_bytes());
                }
                Entry::Recorded(node) => encode_node(node, &mut bytes),
            }
        }
        bytes
    }
}

fn encode_node(node: &Node, bytes: &mut Vec<u8>) {
    let (pack, offset) = match node.blob.place {
        Place::Packed { pack, offset } => (pack, offset),
        Place::OwnFile => (OWN_FILE, 0),
        Place::Linked => (LINKED, 0),
    };
    bytes.push(node.kind as u8);
    bytes.push(node.is_ignored.into());
    bytes.extend_from_slice(&node.mode.to_le_bytes());
    bytes.extend_from_slice(&node.modified_at_s.to_le_bytes());
    bytes.extend_from_slice(&node.stamp.inode.to_le_bytes());
    bytes.extend_from_slice(&node.stamp.changed_at_ns.to_le_bytes());
    bytes.extend_from_slice(&node.blob.hash);
    bytes.extend_from_slice(&node.blob.size.to_le_bytes());
    bytes.extend_from_slice(&pack.to_le_bytes());
    bytes.extend_from_slice(&offset.to_le_bytes());
}

fn decode_entry(rest: &mut &[u8]) -> io::Result<Entry> {
    let kind = match take(rest)? {
        [LEFT_OUT] => return Ok(Entry::LeftOut(None)),
        [LEFT_OUT_WITH_ID] => {
            return Ok(Entry::LeftOut(Some(FileId {
                inode: u64::from_le_bytes(take(rest)?),
                created_at_ns: u64::from_le_bytes(take(rest)?),
            })));
        }
        [1] => Kind::File,
        [2] => Kind::Link,
        [3] => Kind::Folder,
        _ => return Err(io::Error::other("a stored folder has an entry of an unknown kind")),
    };
    Ok(Entry::Recorded(Node {
        kind,
        is_ignored: take(rest)? == [1],
        mode: u32::from_le_bytes(take(rest)?),
        modified_at_s: i64::from_le_bytes(take(rest)?),
        stamp: Stamp {
            inode: u64::from_le_bytes(take(rest)?),
            changed_at_ns: i64::from_le_bytes(take(rest)?),
        },
        blob: Blob {
            hash: take(rest)?,
            size: u64::from_le_bytes(take(rest)?),
            place: decode_place(rest)?,
        },
    }))
}

fn decode_place(rest: &mut &[u8]) -> io::Result<Place> {
    let pack = u64::from_le_bytes(take(rest)?);
    let offset = u64::from_le_bytes(take(rest)?);
    Ok(match pack {
        OWN_FILE => Place::OwnFile,
        LINKED => Place::Linked,
        _ => Place::Packed { pack, offset },
    })
}

fn take<const COUNT: usize>(rest: &mut &[u8]) -> io::Result<[u8; COUNT]> {
    let mut bytes = [0; COUNT];
    rest.read_exact(&mut bytes)?;
    Ok(bytes)
}
