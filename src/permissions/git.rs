//! A repository's own folders, and the files in them that make git run something.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::config::files;

const CONTROL_NAMES: [&str; 4] = ["hooks", "config", "config.worktree", "commondir"];

pub(super) struct Folders {
    /// The working tree's top.
    top: PathBuf,
    own: PathBuf,
    /// What a linked worktree shares with the main one.
    common: PathBuf,
}

impl Folders {
    /// The model can write a `.git` file, so one is believed only if the folder that it names vouches for it.
    pub fn of(cwd: &Path) -> Option<Self> {
        let top = cwd
            .ancestors()
            .find(|folder| folder.join(".git").symlink_metadata().is_ok())?;
        let link = top.join(".git");
        if link.symlink_metadata().ok()?.is_dir() {
            return Some(Self::default_in(top));
        }
        let follow = |file: &Path, base: &Path| {
            Some(files::real_path(&base.join(
                fs::read_to_string(file).ok()?.trim_start_matches("gitdir:").trim(),
            )))
        };
        let own = follow(&link, top).filter(|own| own.join("HEAD").is_file() && !own.starts_with(top))?;
        let is_submodule = top
            .ancestors()
            .skip(1)
            .any(|parent| own.starts_with(parent.join(".git/modules")));
        let is_worktree = follow(&own.join("gitdir"), &own) == Some(link) && own.parent()?.ends_with("worktrees");
        let common = if is_worktree {
            own.parent()?.parent()?.to_owned()
        } else {
            own.clone()
        };
        (is_worktree || is_submodule).then(|| Self {
            top: top.to_owned(),
            own,
            common,
        })
    }

    pub fn default_in(top: &Path) -> Self {
        Self {
            top: top.to_owned(),
            own: top.join(".git"),
            common: top.join(".git"),
        }
    }

    pub fn both(&self) -> [PathBuf; 2] {
        [self.own.clone(), self.common.clone()]
    }

    pub fn control_files(&self, cwd: &Path) -> Vec<PathBuf> {
        let config = fs::read_to_string(self.common.join("config")).unwrap_or_default();
        let settings = config.lines().filter_map(|line| line.split_once('='));
        let hooks = settings
            .filter(|(key, _)| key.trim().eq_ignore_ascii_case("hooksPath"))
            .map(|(_, path)| self.top.join(path.trim().trim_matches('"')));
        let link = (self.own != self.top.join(".git")).then(|| self.top.join(".git"));
        let own = self
            .both()
            .into_iter()
            .flat_map(|folder| CONTROL_NAMES.map(|name| folder.join(name)));
        let mut all: Vec<_> = own
            .chain(hooks)
            .chain(link)
            .map(|path| files::real_path(&path))
            .filter(|path| !cwd.starts_with(path))
            .collect();
        all.sort();
        all.dedup();
        all
    }
}

/// Whether a path is a hook or a configuration file of any repository, or the link to one.
pub(super) fn is_control_path(path: &Path) -> bool {
    let mut inside = path
        .iter()
        .skip_while(|part| !part.eq_ignore_ascii_case(".git"))
        .peekable();
    let is_link = path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(".git"));
    is_link
        || (inside.peek().is_some()
            && inside.any(|part| CONTROL_NAMES.iter().any(|name| part.eq_ignore_ascii_case(name))))
}

/// How the control files were at one moment.
#[derive(PartialEq)]
pub struct ControlFiles(BTreeMap<PathBuf, (u64, u64, i64, i64)>);

impl ControlFiles {
    pub(super) fn look(places: &[PathBuf]) -> Self {
        let mut found = BTreeMap::new();
        let mut note = |path: PathBuf, file: fs::Metadata| {
            found.insert(path, (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
        };
        for place in places {
            match place.metadata() {
                Ok(folder) if folder.is_dir() => {
                    let hooks = fs::read_dir(place)
                        .into_iter()
                        .flatten()
                        .flatten()
                        .map(|entry| entry.path());
                    for hook in hooks.filter(|hook| hook.extension().is_none_or(|ending| ending != "sample")) {
                        hook.metadata().ok().and_then(|file| note(hook, file));
                    }
                }
                Ok(file) => drop(note(place.clone(), file)),
                Err(_) => {}
            }
        }
        Self(found)
    }

    pub fn changed_since(&self, before: &Self) -> Vec<PathBuf> {
        let differs = |path: &&PathBuf| self.0.get(*path) != before.0.get(*path);
        self.0
            .keys()
            .chain(before.0.keys().filter(|path| !self.0.contains_key(*path)))
            .filter(differs)
            .cloned()
            .collect()
    }
}
