//! Takes changes back on the disk. Nothing is written through a link, symbolic or hard.
//!
//! Only what the newer snapshot holds is removed or replaced, so all of it can be brought back.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use rustix::fs::{self, AtFlags, FileType, OFlags};

use super::blobs::{Blob, Blobs};
use super::compare::Change;
use super::folder::{Folder, PERMISSION_BITS, to_mode};
use super::renames::Rename;
use super::tree::{Kind, Node, Tree};
use crate::config::files;

const OWNER_READS: u32 = 0o400;
const OWNER_LISTS: u32 = 0o500;
const OWNER_ALL: u32 = 0o700;
/// If a crash leaves such a file, the next rewind finds it new, and removes it.
const DRAFT_NAME: &str = ".rang-rewind";

pub struct Problem {
    pub path: PathBuf,
    pub error: io::Error,
}

/// Makes the folder again if it is gone, and lets its owner read what `tree` has in it, so that it can be recorded.
pub fn make_readable(blobs: &Blobs, root: &Path, tree: &Blob) -> io::Result<()> {
    if files::real_path(root) == root {
        std::fs::create_dir_all(root)?;
    }
    make_entries_readable(blobs, &Folder::open(root)?, tree)
}

fn make_entries_readable(blobs: &Blobs, folder: &Folder, tree: &Blob) -> io::Result<()> {
    for (name, entry) in Tree::load(blobs, tree)?.0 {
        let (Some(node), Ok(status)) = (entry.node(), folder.status(&name)) else {
            continue;
        };
        let needed = match status.file_type {
            FileType::Directory => OWNER_LISTS,
            FileType::RegularFile => OWNER_READS,
            _ => continue,
        };
        if status.mode & needed != needed && node.mode & needed == needed {
            // If this fails, the entry is reported as one that could not be restored.
            let _ = fs::chmodat(folder, &name, to_mode(status.mode | needed), AtFlags::empty());
        }
        if node.kind == Kind::Folder
            && let Ok(subfolder) = folder.subfolder(&name)
        {
            make_entries_readable(blobs, &subfolder, &node.blob)?;
        }
    }
    Ok(())
}

/// Fails if the store cannot give all that [`restore`] would write.
pub fn verify(blobs: &Blobs, changes: &[Change]) -> io::Result<()> {
    for change in changes {
        if let Some(node) = change.old_file() {
            blobs.copy_to(&node.blob, &mut io::sink())?;
        }
    }
    Ok(())
}

/// Does as much as it can, and returns what failed.
pub fn restore(blobs: &Blobs, root: &Path, renames: &[Rename], changes: &[Change]) -> Vec<Problem> {
    let mut restorer = Restorer {
        blobs,
        root,
        folder_modes: BTreeMap::new(),
    };
    let mut problems = Vec::new();
    let mut note = |path: &Path, result: io::Result<()>| {
        if let Err(error) = result {
            let path = path.to_owned();
            problems.push(Problem { path, error });
        }
    };
    for rename in renames {
        note(&rename.to, rename_back(root, rename));
    }
    // Removals come before writes, since they make room on the disk.
    for change in changes.iter().rev() {
        note(&change.path, restorer.remove_new(change));
    }
    for change in changes {
        note(&change.path, restorer.write_old(change));
    }
    for (path, wanted) in restorer.folder_modes.iter().rev() {
        match open_under(&wanted.anchor, path) {
            Ok(folder) => note(path, folder.set_mode(wanted.mode)),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            Err(error) => note(path, Err(error)),
        }
    }
    problems
}

struct Restorer<'a> {
    blobs: &'a Blobs,
    root: &'a Path,
    /// These are set last, since a folder has to be writable until then.
    folder_modes: BTreeMap<PathBuf, FolderMode>,
}

struct FolderMode {
    anchor: PathBuf,
    mode: u32,
}

fn open_under(anchor: &Path, path: &Path) -> io::Result<Folder> {
    let mut folder = Folder::open(anchor)?;
    for name in path.strip_prefix(anchor).map_err(io::Error::other)? {
        folder = folder.subfolder(name)?;
    }
    Ok(folder)
}

fn rename_back(root: &Path, rename: &Rename) -> io::Result<()> {
    let from = &rename.from.path;
    let old_parent = rename.to.parent().unwrap_or(root);
    let mut destination = Folder::open(root)?;
    for name in old_parent.strip_prefix(root).map_err(io::Error::other)? {
        // A folder that is made here is among the changes, and gets its mode with them.
        destination = ensure_subfolder(&destination, name)?;
    }
    let source = open_under(root, from.parent().unwrap_or(root))?;
    Ok(fs::renameat(&source, name_of(from), &destination, name_of(&rename.to))?)
}

fn ensure_subfolder(parent: &Folder, name: &OsStr) -> io::Result<Folder> {
    if let Ok(folder) = parent.subfolder(name) {
        return Ok(folder);
    }
    fs::mkdirat(parent, name, to_mode(OWNER_ALL))?;
    parent.subfolder(name)
}

impl Restorer<'_> {
    /// The recorded folder that holds the change: the workspace, or a git folder outside it.
    fn anchor_of(&self, change: &Change) -> PathBuf {
        match &change.git {
            Some(git) if !change.path.starts_with(self.root) => git.folder.clone(),
            _ => self.root.to_owned(),
        }
    }

    fn open_writable_parent(&mut self, change: &Change) -> io::Result<Folder> {
        let anchor = self.anchor_of(change);
        let path = change.path.parent().unwrap_or(&anchor).to_owned();
        let parent = open_under(&anchor, &path)?;
        let mode = parent.metadata()?.mode() & PERMISSION_BITS;
        if mode & OWNER_ALL != OWNER_ALL {
            parent.set_mode(mode | OWNER_ALL)?;
            self.folder_modes.entry(path).or_insert(FolderMode { anchor, mode });
        }
        Ok(parent)
    }

    fn remove_new(&mut self, change: &Change) -> io::Result<()> {
        let Some(new) = change.new else {
            return Ok(());
        };
        if change.old.is_some_and(|old| old.kind == new.kind) {
            return Ok(());
        }
        let flags = match new.kind {
            Kind::Folder => AtFlags::REMOVEDIR,
            Kind::File | Kind::Link => AtFlags::empty(),
        };
        let parent = self.open_writable_parent(change)?;
        match fs::unlinkat(&parent, name_of(&change.path), flags).map_err(io::Error::from) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            // It holds something that was left out, such as a build's output.
            Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty && change.old.is_none() => Ok(()),
            other => other,
        }
    }

    fn write_old(&mut self, change: &Change) -> io::Result<()> {
        let Some(old) = change.old else {
            return Ok(());
        };
        let parent = self.open_writable_parent(change)?;
        let name = name_of(&change.path);
        match old.kind {
            Kind::Folder => {
                ensure_subfolder(&parent, name)?;
                let anchor = self.anchor_of(change);
                let wanted = FolderMode { anchor, mode: old.mode };
                self.folder_modes.insert(change.path.clone(), wanted);
                Ok(())
            }
            Kind::Link => {
                let target = self.blobs.read(&old.blob)?;
                replace(&parent, name, |draft| {
                    Ok(fs::symlinkat(OsStr::from_bytes(&target), &parent, draft)?)
                })
            }
            Kind::File => self.write_file(&parent, change, &old),
        }
    }

    fn write_file(&self, parent: &Folder, change: &Change, old: &Node) -> io::Result<()> {
        let name = name_of(&change.path);
        // In place, a file keeps its owner, access lists and mounts. git expects its own to be replaced at once.
        if change.git.is_none()
            && let Ok(file) = parent.open_file(name, OFlags::WRONLY)
            && let Ok(metadata) = file.metadata()
            && metadata.is_file()
            && metadata.nlink() == 1
        {
            return self.fill(file, change, old);
        }
        replace(parent, name, |draft| {
            let file = parent.open_file(draft, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL)?;
            self.fill(file, change, old)
        })
    }

    fn fill(&self, mut file: File, change: &Change, old: &Node) -> io::Result<()> {
        self.blobs.copy_to(&old.blob, &mut file)?;
        file.set_len(old.blob.size)?;
        if file.metadata()?.mode() & PERMISSION_BITS != old.mode {
            file.set_permissions(Permissions::from_mode(old.mode))?;
        }
        // git tells by the time of its index which entries it can trust. Other files are new, so that builds see them.
        if change.git.is_some() {
            file.set_modified(UNIX_EPOCH + Duration::from_secs(old.modified_at_s.max(0) as u64))?;
        }
        Ok(())
    }
}

fn name_of(path: &Path) -> &OsStr {
    path.file_name().unwrap_or_default()
}

/// Has `create` make an entry under another name, and then moves it to `name`.
fn replace(parent: &Folder, name: &OsStr, create: impl FnOnce(&OsStr) -> io::Result<()>) -> io::Result<()> {
    let draft = format!("{DRAFT_NAME}-{}", uuid::Uuid::new_v4().simple());
    let draft = OsStr::new(&draft);
    let result = create(draft).and_then(|()| Ok(fs::renameat(parent, draft, parent, name)?));
    if result.is_err() {
        // There may be no draft to remove.
        let _ = fs::unlinkat(parent, draft, AtFlags::empty());
    }
    result
}
