//! What `grep`, `find` and `ls` share: listing the paths under a folder, and bounding a result.

pub(super) mod find;
pub(super) mod grep;
pub(super) mod ls;

use std::fs::FileType;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use serde_json::json;

use super::{Builtin, Workspace};
use crate::os::walk;
use crate::protocol::ToolOutput;

const ABORTED: &str = "The search was aborted";

/// The existing path that a search starts from.
fn search_root(workspace: &Workspace, tool: Builtin, name: Option<&str>) -> Result<PathBuf, String> {
    let name = name.unwrap_or(".");
    let root = workspace.locate(tool, name);
    root.metadata().map_err(|error| super::paths::explain(&error, name))?;
    Ok(root)
}

struct Entry {
    /// Relative to the folder that was searched. That of a folder ends in `/`.
    name: String,
    path: PathBuf,
    kind: FileType,
}

/// What lies under `root`, matches `glob` and is not ignored by git, sorted by name.
fn entries(workspace: &Workspace, root: &Path, glob: Option<&str>) -> Result<Vec<Entry>, String> {
    let base = if root.is_dir() {
        root
    } else {
        root.parent().unwrap_or(root)
    };
    let filter = match glob {
        None | Some("") => None,
        Some(glob) => Some(PathFilter::new(glob, base)?),
    };
    let to_entry = |found: ignore::DirEntry| {
        let relative = found.path().strip_prefix(base).ok()?;
        let is_wanted = filter.as_ref().is_none_or(|filter| filter.matches(relative));
        if !is_wanted || found.path() == base {
            return None;
        }
        let kind = found.file_type()?;
        let slash = if kind.is_dir() { "/" } else { "" };
        Some(Entry {
            name: format!("{}{slash}", relative.display()),
            path: found.into_path(),
            kind,
        })
    };
    let walked = walk::collect(root, |found| {
        if workspace.cancel.is_cancelled() {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(to_entry(found))
    });
    let mut entries = walked.ok_or(ABORTED)?;
    entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

/// A glob, which a leading `!` negates.
struct PathFilter {
    glob: GlobMatcher,
    is_negated: bool,
}

impl PathFilter {
    fn new(pattern: &str, base: &Path) -> Result<Self, String> {
        let positive = pattern.trim_start_matches('!').trim_end_matches('/');
        let relative = relative_glob(positive, base)?;
        let glob = GlobBuilder::new(&relative)
            .literal_separator(true)
            .build()
            .map_err(|error| format!("Invalid glob: {error}"))?;
        Ok(Self {
            glob: glob.compile_matcher(),
            is_negated: pattern.starts_with('!'),
        })
    }

    fn matches(&self, relative: &Path) -> bool {
        if self.is_negated {
            // To leave out a folder is to leave out all that is in it.
            !relative.ancestors().any(|path| self.glob.is_match(path))
        } else {
            self.glob.is_match(relative)
        }
    }
}

/// `pattern` as a glob for paths relative to `base`. A bare name matches at any depth, as in `.gitignore`.
fn relative_glob(pattern: &str, base: &Path) -> Result<String, String> {
    if !pattern.contains('/') {
        return Ok(format!("**/{pattern}"));
    }
    if let Ok(inside) = Path::new(pattern).strip_prefix(base) {
        return Ok(inside.to_string_lossy().into());
    }
    let Some(from_root) = pattern.strip_prefix('/') else {
        return Ok(pattern.trim_start_matches("./").into());
    };
    // A leading `/` means the searched folder, unless only the file system's root has what follows.
    let first_part = from_root.split('/').next().unwrap_or_default();
    if Path::new("/").join(first_part).exists() && !base.join(first_part).exists() {
        let folder = base.display();
        return Err(format!("The glob lies outside {folder}. Give its folder as path."));
    }
    Ok(from_root.into())
}

/// How one tool presents its results.
struct Listing {
    limit: usize,
    if_empty: &'static str,
    /// The key of `details` that says that the limit was reached.
    limit_key: &'static str,
}

impl Listing {
    fn render(&self, items: &[String], max_bytes: usize) -> ToolOutput {
        if items.is_empty() {
            return ToolOutput::text(self.if_empty);
        }
        let limit = self.limit;
        let has_more = items.len() > limit;
        let mut text = items[..items.len().min(limit)].join("\n");
        if text.len() > max_bytes {
            text.truncate(text.floor_char_boundary(max_bytes));
            text.truncate(text.rfind('\n').unwrap_or(text.len()));
            text += &format!("\n\n[Cut at {} KB. Narrow the search.]", max_bytes >> 10);
        } else if has_more {
            text += &format!("\n\n[There are more than {limit}. Raise the limit, or narrow the search.]");
        }
        ToolOutput {
            details: has_more.then(|| json!({self.limit_key: limit})),
            ..ToolOutput::text(text)
        }
    }
}
