//! The files of a working tree whose uncommitted content is gone.
//!
//! A file's old content is discarded if git does not have it, it has not moved elsewhere, and the file is now gone,
//! is back at the version that was committed when the run began, or has lost every line that was not committed then.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use super::lines::{Lines, has_conflict_markers, have_survived, lines_of, mostly_in};
use super::objects::{list_tree, read_object};
use super::{MAX_COMPARED_BYTES, MAX_LINE_COMPARISONS, Search, is_leftover, path_from};
use crate::changes::checkpoints::blobs::Hash;
use crate::changes::checkpoints::compare::Change;
use crate::changes::checkpoints::tree::Node;
use crate::os::git::Git;

/// With more, git lists a commit's whole tree.
const MAX_NAMED_PATHS: usize = 200;
/// A file that is gone is looked for in this many of the new ones.
const MAX_MOVE_TARGETS: usize = 20;

/// A changed file whose old content may be nowhere else.
struct Suspect<'a> {
    change: &'a Change,
    old: Node,
    /// Relative to its repository.
    name: &'a Path,
    /// The file's versions in the commits that have been looked at.
    versions: Vec<String>,
    /// Its version in the commit that the run began at.
    base: Option<String>,
}

#[derive(Default)]
struct Edits<'a> {
    removed: Lines<'a>,
    added: Lines<'a>,
}

impl Edits<'_> {
    fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }
}

impl Search<'_> {
    /// The discarded files among those for which `counts` holds.
    pub fn files(&self, counts: impl Fn(&Path) -> bool) -> io::Result<Vec<PathBuf>> {
        let mut discarded = Vec::new();
        for (repository, suspects) in self.suspects(counts)? {
            discarded.extend(self.confirm(repository, suspects)?);
        }
        Ok(discarded)
    }

    /// By the top folder of their repository.
    fn suspects(&self, counts: impl Fn(&Path) -> bool) -> io::Result<BTreeMap<&Path, Vec<Suspect<'_>>>> {
        // Each of git's ways to discard a change also writes the index.
        let git_was_used = self.comparison.changes.iter().any(Change::is_git_index);
        let new_files = self.comparison.files().filter_map(Change::new_file);
        let new_contents: HashSet<Hash> = new_files.map(|node| node.blob.hash).collect();

        let mut suspects: BTreeMap<&Path, Vec<Suspect>> = BTreeMap::new();
        for change in self.comparison.files().filter(|change| counts(&change.path)) {
            let Some(old) = change.old_file() else { continue };
            let is_own = self.own_work.created.get(&change.path) == Some(&old.blob.hash);
            if is_own || old.blob.size == 0 || new_contents.contains(&old.blob.hash) {
                continue;
            }
            if old.is_ignored && is_leftover(&change.path) {
                continue;
            }
            if let Some(new) = change.new_file() {
                let is_deliberate =
                    !git_was_used && (self.own_work.edited.contains_key(&change.path) || self.has_grown(old, new)?);
                if old.is_ignored || is_deliberate {
                    continue;
                }
            }
            let mut folders = change
                .path
                .ancestors()
                .take_while(|folder| folder.starts_with(self.root));
            if let Some(repository) = folders.find(|folder| folder.join(".git").exists()) {
                suspects.entry(repository).or_default().push(Suspect {
                    change,
                    old,
                    name: change.path.strip_prefix(repository).unwrap_or(&change.path),
                    versions: Vec::new(),
                    base: None,
                });
            }
        }
        Ok(suspects)
    }

    /// Whether every old line is still there.
    fn has_grown(&self, old: Node, new: Node) -> io::Result<bool> {
        let (Some(old), Some(new)) = (self.content(old)?, self.content(new)?) else {
            return Ok(false);
        };
        Ok(lines_of(&old).is_subset(&lines_of(&new)))
    }

    fn confirm(&self, repository: &Path, mut suspects: Vec<Suspect>) -> io::Result<Vec<PathBuf>> {
        let git = self.git.clone().in_folder(repository);
        // Most often the files were clean, and this one call shows it.
        suspects = self.without_committed(&git, "HEAD", suspects)?;
        if suspects.is_empty() {
            return Ok(Vec::new());
        }
        for commit in self.earlier_heads(&git) {
            suspects = self.without_committed(&git, &commit, suspects)?;
        }
        // The third parent of a stash has its untracked files.
        for commit in ["refs/stash", "refs/stash^3"] {
            suspects = self.without_committed(&git, commit, suspects)?;
        }

        let git_folder = path_from(&git, "--absolute-git-dir").unwrap_or_default();
        let bases = match self.first_head(&git_folder)? {
            Some(commit) => versions_in(&git, &commit, &suspects),
            None => HashMap::new(),
        };

        let mut discarded = Vec::new();
        let mut line_comparisons = 0;
        for mut suspect in suspects {
            suspect.base = bases.get(suspect.name).cloned();
            let is_taken_back = match suspect.change.new_file() {
                None => true,
                Some(new) => self.is_among(new, suspect.base.as_slice())?,
            };
            let is_discarded = if line_comparisons == MAX_LINE_COMPARISONS {
                is_taken_back
            } else {
                line_comparisons += 1;
                self.has_lost_its_changes(&git, &suspect, is_taken_back)?
            };
            if is_discarded {
                discarded.push(suspect.change.path.clone());
            }
        }
        Ok(discarded)
    }

    /// Drops the suspects whose old content is in `commit`.
    fn without_committed<'s>(
        &self,
        git: &Git,
        commit: &str,
        suspects: Vec<Suspect<'s>>,
    ) -> io::Result<Vec<Suspect<'s>>> {
        if suspects.is_empty() {
            return Ok(suspects);
        }
        let versions = versions_in(git, commit, &suspects);
        let mut rest = Vec::new();
        for mut suspect in suspects {
            if let Some(version) = versions.get(suspect.name) {
                let is_large = suspect.old.blob.size > MAX_COMPARED_BYTES;
                if is_large || self.is_among(suspect.old, std::slice::from_ref(version))? {
                    continue;
                }
                suspect.versions.push(version.clone());
            }
            rest.push(suspect);
        }
        Ok(rest)
    }

    /// `is_taken_back` says that the file is gone, or is as its base.
    fn has_lost_its_changes(&self, git: &Git, suspect: &Suspect, is_taken_back: bool) -> io::Result<bool> {
        let Some(old) = self.content(suspect.old)? else {
            return Ok(is_taken_back);
        };
        // git wrote it in a merge, from versions that are committed.
        if suspect.base.is_some() && has_conflict_markers(&old) {
            return Ok(false);
        }
        let read = |object: &String| read_object(git, object).unwrap_or_default();
        let base = suspect.base.as_ref().map(read).unwrap_or_default();
        let old_lines = lines_of(&old);
        let base_lines = lines_of(&base);
        let added = &old_lines - &base_lines;

        // The run may have changed the file further, and then committed or stashed it.
        let later_versions: HashSet<&String> = suspect.versions.iter().collect();
        for version in later_versions {
            if Some(version) != suspect.base.as_ref() && mostly_in(&added, &read(version)) {
                return Ok(false);
            }
        }
        let Some(new) = suspect.change.new_file() else {
            return Ok(!self.has_moved(&added)?);
        };
        let Some(edits) = self.edits_of(&suspect.change.path) else {
            return Ok(is_taken_back);
        };
        let unedited = &added - &edits.removed;
        if is_taken_back {
            let is_done_by_edit = !edits.is_empty() && unedited.is_empty() && edits.added.is_subset(&base_lines);
            return Ok(!is_done_by_edit);
        }
        let Some(new) = self.content(new)? else {
            return Ok(false);
        };
        if added.is_empty() {
            let removed = &(&base_lines - &old_lines) - &edits.added;
            return Ok(!removed.is_empty() && removed.is_subset(&lines_of(&new)));
        }
        Ok(!unedited.is_empty() && !have_survived(&unedited, &base_lines, &new))
    }

    /// What this run's calls of `edit` did to a file. `None` if one was too large to tell.
    fn edits_of(&self, path: &Path) -> Option<Edits<'_>> {
        let mut edits = Edits::default();
        for patch in self.own_work.edited.get(path).into_iter().flatten() {
            let hunks = patch.as_ref()?.lines().skip_while(|line| !line.starts_with("@@"));
            for line in hunks {
                if let Some(text) = line.strip_prefix('-') {
                    edits.removed.extend(lines_of(text.as_bytes()));
                } else if let Some(text) = line.strip_prefix('+') {
                    edits.added.extend(lines_of(text.as_bytes()));
                }
            }
        }
        Some(edits)
    }

    /// Whether a file that the run created has most of these lines.
    fn has_moved(&self, lines: &Lines) -> io::Result<bool> {
        let created = self.comparison.files().filter(|change| change.old.is_none());
        for node in created.filter_map(Change::new_file).take(MAX_MOVE_TARGETS) {
            if self.content(node)?.is_some_and(|content| mostly_in(lines, &content)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn versions_in(git: &Git, commit: &str, suspects: &[Suspect]) -> HashMap<PathBuf, String> {
    if suspects.is_empty() {
        return HashMap::new();
    }
    let names: Option<Vec<&str>> = suspects.iter().map(|suspect| suspect.name.to_str()).collect();
    let names = names.filter(|names| names.len() <= MAX_NAMED_PATHS).unwrap_or_default();
    list_tree(git, commit, &names)
}
