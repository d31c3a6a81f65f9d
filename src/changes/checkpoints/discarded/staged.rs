//! The versions of files that only git's index had, and that are gone.

use std::io;
use std::path::{Path, PathBuf};

use super::lines::{have_survived, lines_of};
use super::objects::read_object;
use super::{MAX_LINE_COMPARISONS, Search};
use crate::changes::checkpoints::tree::{Node, Snapshot};
use crate::os::git::Git;

/// Each is looked up in the checkpoint.
const MAX_STAGED_FILES: usize = 500;
/// The start of the mode of a regular file, as opposed to a link or a submodule.
const REGULAR_FILE: &str = "100";

/// A file that differs between the index and a commit.
struct Staged {
    /// Relative to its repository.
    name: String,
    committed_object: String,
    object: String,
}

impl Search<'_> {
    pub(super) fn lost_staged_versions(&self) -> io::Result<Vec<PathBuf>> {
        let mut lost = Vec::new();
        for change in self.comparison.changes.iter().filter(|change| change.is_git_index()) {
            if let (Some(old_index), Some(_)) = (change.old_file(), change.new_file())
                && let Some(git_folder) = change.path.parent()
                && let Some(base) = self.first_head(git_folder)?
                && let Some(top) = self.working_tree(git_folder)
            {
                lost.extend(self.lost_from_index(&top, old_index, &base)?);
            }
        }
        Ok(lost)
    }

    fn lost_from_index(&self, top: &Path, old_index: Node, base: &str) -> io::Result<Vec<PathBuf>> {
        let git = self.git.clone().in_folder(top);
        let copy = self.blobs.copy_to_temporary_file(&old_index.blob)?;
        let staged_files = list_staged(&git.clone().with_variable("GIT_INDEX_FILE", copy.path()), base);

        let mut only_staged = Vec::new();
        for staged in staged_files.into_iter().take(MAX_STAGED_FILES) {
            // A version that the working tree had too is judged as that file.
            let is_in_tree = match self
                .checkpoint
                .before
                .find(self.blobs, self.root, &top.join(&staged.name))
            {
                Some(file) => {
                    self.content(file)?.is_none() || self.is_among(file, std::slice::from_ref(&staged.object))?
                }
                None => false,
            };
            if !is_in_tree {
                only_staged.push(staged);
            }
        }
        let mut lost = Vec::new();
        for staged in only_staged.iter().take(MAX_LINE_COMPARISONS) {
            let path = top.join(&staged.name);
            if !self.is_kept(&git, &path, staged)? {
                lost.push(path);
            }
        }
        Ok(lost)
    }

    /// Whether the lines that were staged are in the working tree, the index, a recent commit or the latest stash.
    fn is_kept(&self, git: &Git, path: &Path, staged: &Staged) -> io::Result<bool> {
        let Some(content) = read_object(git, &staged.object) else {
            return Ok(false);
        };
        let committed = read_object(git, &staged.committed_object).unwrap_or_default();
        let committed = lines_of(&committed);
        let added = &lines_of(&content) - &committed;
        let has_them =
            |content: Option<Vec<u8>>| content.is_some_and(|content| have_survived(&added, &committed, &content));
        if added.is_empty() || has_them(self.content_in(Some(&self.checkpoint.before), path)?) {
            return Ok(true);
        }
        if has_them(self.content_in(self.checkpoint.after.as_ref(), path)?) {
            return Ok(true);
        }
        // `:0` is the index, and the second parent of a stash has what was staged.
        let mut places = [":0", "HEAD", "refs/stash^2"].map(String::from).to_vec();
        places.extend(self.earlier_heads(git));
        Ok(places
            .iter()
            .any(|place| has_them(read_object(git, &format!("{place}:{}", staged.name)))))
    }

    fn content_in(&self, snapshot: Option<&Snapshot>, path: &Path) -> io::Result<Option<Vec<u8>>> {
        match snapshot.and_then(|snapshot| snapshot.find(self.blobs, self.root, path)) {
            Some(file) => self.content(file),
            None => Ok(None),
        }
    }
}

/// The regular files that the index adds to `commit` or changes. Empty if git fails.
fn list_staged(git: &Git, commit: &str) -> Vec<Staged> {
    let arguments = [
        "diff-index",
        "--cached",
        "--raw",
        "-z",
        "--no-renames",
        "--diff-filter=AM",
        commit,
        "--",
    ];
    let output = git.output_blocking(&arguments).unwrap_or_default();
    let output = String::from_utf8_lossy(&output);
    let mut fields = output.split('\0');
    let mut staged = Vec::new();
    while let (Some(description), Some(name)) = (fields.next(), fields.next()) {
        if let [_, mode, committed_object, object, _] = description.split(' ').collect::<Vec<_>>()[..]
            && mode.starts_with(REGULAR_FILE)
        {
            staged.push(Staged {
                name: name.to_owned(),
                committed_object: committed_object.to_owned(),
                object: object.to_owned(),
            });
        }
    }
    staged
}
