//! Keeps commands from planting control files: hooks and settings that make git run something outside the sandbox.
//!
//! git renames a new file over its configuration for each harmless change, and the kernel can only grant a folder
//! whole. So the files are compared before and after a command, and what it has planted is taken out again.
//!
//! All of this blocks, and belongs on another thread than the shared one.

mod history;
mod scan;
mod settings;

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use history::Version;
use scan::{Content, Entry, Kind};
use tokio_util::sync::CancellationToken;

use super::zones::Zones;
use crate::config::{Environment, files};
use crate::os::git::Git;
use crate::os::nofollow;

/// What this process last put back at each path. Another session, whose snapshot may hold the planted file, must
/// not take that for a planting in its turn. The lock also keeps two reviews from running at once.
static PUT_BACK: Mutex<BTreeMap<PathBuf, Content>> = Mutex::new(BTreeMap::new());

/// The control files as they were at one moment.
pub struct ControlFiles {
    zones: Arc<Zones>,
    env: Environment,
    entries: BTreeMap<PathBuf, Entry>,
    /// What the files have been, up to the last [`refresh`](Self::refresh).
    history: Arc<Vec<Version>>,
}

/// What a review has found, and done.
#[derive(Default)]
pub struct Review {
    /// The hooks and settings that were taken out again.
    pub undone: Vec<String>,
    /// The folder with the files as the command left them.
    pub copies: Option<PathBuf>,
    /// The changes that stay, and that the user should know of.
    pub remaining: Vec<String>,
}

impl ControlFiles {
    /// Holds no file until the first [`refresh`](Self::refresh).
    pub(super) fn new(zones: Arc<Zones>, env: Environment) -> Self {
        Self {
            zones,
            env,
            entries: BTreeMap::new(),
            history: Arc::default(),
        }
    }

    /// Accepts the files as they are now.
    pub fn refresh(&mut self) {
        self.entries = scan::scan(&self.zones, &self.env);
        self.history = history::remember(&self.zones.workspace, &self.entries);
    }

    /// Accepts the files as they are now, and names those that have changed.
    pub fn report_changes(&mut self) -> Review {
        let before = std::mem::take(&mut self.entries);
        self.refresh();
        let mut review = Review::default();
        for (path, entry) in &self.entries {
            if before.get(path).is_none_or(|old| old.content != entry.content) {
                review.remaining.push(path.display().to_string());
            }
        }
        review.remaining.extend(removed_hooks(&before, &self.entries));
        review
    }

    /// Takes out what has been planted since the last look, and accepts every other change.
    pub fn undo_plantings(&mut self) -> Review {
        let mut put_back = PUT_BACK.lock().unwrap_or_else(PoisonError::into_inner);
        let mut review = Review::default();
        let mut now = scan::scan(&self.zones, &self.env);
        // Each kind decides where git looks for the later ones, so those are found anew after any undoing.
        for kind in Kind::IN_ORDER {
            let undone_before = review.undone.len();
            for (path, entry) in &now {
                if entry.kind != kind || self.is_known(path, entry) || put_back.get(path) == Some(&entry.content) {
                    continue;
                }
                match self.review_file(path, entry, &mut review) {
                    Ok(Some(content)) => drop(put_back.insert(path.clone(), content)),
                    Ok(None) => {}
                    Err(error) => review
                        .remaining
                        .push(format!("{} (not undone: {error})", path.display())),
                }
            }
            if review.undone.len() > undone_before {
                now = scan::scan(&self.zones, &self.env);
            }
        }
        review.remaining.extend(removed_hooks(&self.entries, &now));
        self.entries = now;
        review
    }

    /// Whether the file is as it was, here or in a folder that has been moved since.
    fn is_known(&self, path: &Path, entry: &Entry) -> bool {
        if let Some(old) = self.entries.get(path) {
            return old.content == entry.content;
        }
        self.entries.iter().any(|(old_path, old)| {
            old.inode == entry.inode && old.content == entry.content && old_path.file_name() == path.file_name()
        })
    }

    /// Returns the content that it has put in the file's place, if any.
    fn review_file(&self, path: &Path, entry: &Entry, review: &mut Review) -> io::Result<Option<Content>> {
        // No confined command can have made this change, so it is the user's.
        if !self.zones.is_writable(path) {
            return Ok(None);
        }
        let name = path.display().to_string();
        let templates = self.templates();
        if templates.iter().any(|template| template.matches(path, entry)) {
            return Ok(None);
        }
        if entry.kind == Kind::Reported || self.is_committed(path, entry) {
            review.remaining.push(name);
            return Ok(None);
        }

        let old = self.entries.get(path).map(|old| &old.content);
        let mut replacement = old.cloned();
        let mut planted = name.clone();
        let mut users_configs = Vec::new();
        for version in templates.iter().chain(self.history.iter()) {
            if version.kind.is_config() {
                users_configs.push(version.content.bytes());
            }
        }
        if entry.kind.is_config()
            && let Content::File { bytes, mode } = &entry.content
            // A file that git cannot read is put back whole.
            && let Ok(cleaned) = settings::clean(&self.env, path, old.map_or(&[], Content::bytes), bytes, &users_configs)
        {
            for key in &cleaned.copied_keys {
                review.remaining.push(format!("{key} in {name}"));
            }
            if cleaned.undone_keys.is_empty() {
                return Ok(None);
            }
            planted = format!("{} in {name}", cleaned.undone_keys.join(" and "));
            replacement = Some(Content::File {
                bytes: cleaned.bytes,
                mode: *mode,
            });
        }
        if self.history.iter().any(|version| version.matches(path, entry)) {
            review.remaining.push(name);
            return Ok(None);
        }
        // A planted file is taken out even if no copy of it can be kept.
        let _ = self.keep_copy(path, &entry.content, review);
        history::forget(path, entry);
        replace(path, replacement.as_ref())?;
        review.undone.push(planted);
        Ok(replacement)
    }

    /// What `git init` and `git clone` copy into a new repository, as far as no command can have written it.
    fn templates(&self) -> Vec<Version> {
        let mut templates = Vec::new();
        for (path, entry) in scan::scan_templates(&self.env) {
            if !self.zones.is_writable(&path) {
                templates.push(Version::of(&path, &entry));
            }
        }
        templates
    }

    /// A project's own hooks change with each `git switch` or `git pull`, and its history shows how.
    fn is_committed(&self, path: &Path, entry: &Entry) -> bool {
        let Some(tree) = &entry.work_tree else {
            return false;
        };
        let Ok(name) = path.strip_prefix(tree) else {
            return false;
        };
        let git = Git::new(&self.env.vars, tree, &CancellationToken::new()).with_variable("GIT_NO_LAZY_FETCH", "1");
        let committed = git.output_blocking(&["cat-file", "blob", &format!("HEAD:{}", name.display())]);
        committed.is_ok_and(|bytes| !bytes.is_empty() && bytes == entry.content.bytes())
    }

    /// The change may have been the user's own, made while the command ran.
    fn keep_copy(&self, path: &Path, content: &Content, review: &mut Review) -> io::Result<()> {
        let folder = match &review.copies {
            Some(folder) => folder.clone(),
            None => self.env.state_dir().join(format!("undone/{}", uuid::Uuid::now_v7())),
        };
        let copy = folder.join(path.strip_prefix("/").unwrap_or(path));
        files::create_private_dir(copy.parent().unwrap_or(&folder))?;
        match content {
            Content::Opaque { .. } => drop(io::copy(&mut nofollow::open(path)?, &mut fs::File::create(copy)?)?),
            _ => fs::write(copy, content.bytes())?,
        }
        review.copies = Some(folder);
        Ok(())
    }
}

impl Content {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::File { bytes, .. } => bytes,
            Self::Link(target) => target.as_os_str().as_bytes(),
            Self::Opaque { .. } => &[],
        }
    }
}

/// Gives `path` this content, or removes it.
fn replace(path: &Path, content: Option<&Content>) -> io::Result<()> {
    // The command may have made the folder read-only, to keep its file there.
    if let Some(folder) = path.parent() {
        let metadata = folder.symlink_metadata()?;
        let mode = metadata.permissions().mode();
        if metadata.is_dir() && mode & 0o700 != 0o700 {
            fs::set_permissions(folder, Permissions::from_mode(mode | 0o700))?;
        }
    }
    match content {
        Some(Content::File { bytes, mode }) => nofollow::create(path, bytes, *mode),
        Some(Content::Link(target)) => {
            nofollow::remove(path)?;
            nofollow::symlink(target, path)
        }
        Some(Content::Opaque { .. }) | None => nofollow::remove(path),
    }
}

/// A hook that is gone runs nothing, but it may have been a check that the user counts on.
fn removed_hooks(before: &BTreeMap<PathBuf, Entry>, now: &BTreeMap<PathBuf, Entry>) -> Vec<String> {
    let mut removed = Vec::new();
    for (path, entry) in before {
        if matches!(entry.kind, Kind::Hook | Kind::Reported) && !now.contains_key(path) {
            removed.push(path.display().to_string());
        }
    }
    removed
}
