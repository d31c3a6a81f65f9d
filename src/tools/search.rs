//! `grep`, `find` and `ls`, in process. The first two honour `.gitignore`.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Outcome, Workspace, arguments, count, parameters, walk};
use crate::process::MAX_BYTES;
use crate::protocol::{Object, ToolOutput, text};

const MAX_LINE_CHARS: usize = 500;
const MAX_SEARCHED_BYTES: u64 = 64 << 20;
/// Each core searches this many files before the matches are counted.
const FILES_PER_ROUND: usize = 256;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Query {
    pattern: Option<String>,
    path: Option<String>,
    glob: Option<String>,
    ignore_case: Option<bool>,
    literal: Option<bool>,
    context: Option<f64>,
    limit: Option<f64>,
}

impl Query {
    fn pattern(&self) -> Result<&str, String> {
        self.pattern
            .as_deref()
            .ok_or_else(|| "Invalid arguments: missing field `pattern`".into())
    }

    fn root(&self, workspace: &Workspace) -> Result<PathBuf, String> {
        let name = self.path.as_deref().unwrap_or(".");
        let root = workspace.locate(name);
        root.metadata()
            .map(|_| root)
            .map_err(|error| format!("{name}: {error}"))
    }
}

pub(super) fn describe_grep() -> (String, Value) {
    let properties = json!({
        "pattern": {"type": "string", "description": "Regular expression"},
        "path": {"type": "string", "description": "File or folder, default ."},
        "glob": {"type": "string", "description": "Only files like this, such as *.rs"},
        "ignoreCase": {"type": "boolean"},
        "literal": {"type": "boolean", "description": "Take the pattern as plain text"},
        "context": {"type": "number", "description": "Lines around each match"},
        "limit": {"type": "number", "description": "Most matches, default 100"},
    });
    (
        "Search the files that git does not ignore. Returns path:line: text.".into(),
        parameters(1, properties),
    )
}

pub(super) fn describe_find() -> (String, Value) {
    let properties = json!({
        "pattern": {"type": "string", "description": "Glob, such as *.rs or src/**/*.ts"},
        "path": {"type": "string", "description": "Folder, default ."},
        "limit": {"type": "number", "description": "Most paths, default 1000"},
    });
    (
        "Find the paths that match a glob, except those that git ignores.".into(),
        parameters(1, properties),
    )
}

pub(super) fn describe_ls() -> (String, Value) {
    let properties = json!({
        "path": {"type": "string", "description": "Folder, default ."},
        "limit": {"type": "number", "description": "Most entries, default 500"},
    });
    (
        "List a folder. Names of folders end in /.".into(),
        parameters(0, properties),
    )
}

pub(super) fn grep(workspace: &Workspace, args: &Object) -> Outcome {
    let query: Query = arguments(args)?;
    let (limit, context) = (count(query.limit, "limit", 100)?, count(query.context, "context", 0)?);
    let pattern = if query.literal == Some(true) {
        regex::escape(query.pattern()?)
    } else {
        query.pattern()?.into()
    };
    let regex = RegexBuilder::new(&pattern)
        .case_insensitive(query.ignore_case == Some(true))
        .multi_line(true)
        .crlf(true)
        .build();
    let regex = regex.map_err(|error| format!("Invalid pattern: {error}"))?;
    let root = query.root(workspace)?;
    let mut files = entries(
        workspace,
        &crate::config::files::real_path(&root),
        query.glob.as_deref(),
        |kind| kind.is_file(),
    )?;
    files.retain(|(_, path)| (workspace.may_search)(path));

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut matches = Vec::new();
    for round in files.chunks(FILES_PER_ROUND * cores) {
        if matches.len() > limit || workspace.cancel.is_cancelled() {
            break;
        }
        let search = |files: &[(String, PathBuf)]| {
            let found = files
                .iter()
                .flat_map(|(name, path)| search_file(name, path, &regex, context, limit));
            found.take(limit.saturating_add(1)).collect::<Vec<_>>()
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> = round
                .chunks(FILES_PER_ROUND)
                .map(|files| scope.spawn(move || search(files)))
                .collect();
            matches.extend(workers.into_iter().flat_map(|worker| worker.join().unwrap_or_default()));
        });
    }
    if workspace.cancel.is_cancelled() {
        return Err("The search was aborted".into());
    }
    Ok(listing(matches, limit, "No matches found", "matchLimitReached"))
}

/// Each match with its context. A binary file has none.
fn search_file(name: &str, path: &Path, regex: &Regex, context: usize, limit: usize) -> Vec<String> {
    if path.metadata().is_ok_and(|file| file.len() > MAX_SEARCHED_BYTES) {
        return vec![format!(
            "[{name} is over {} MiB and was not searched]",
            MAX_SEARCHED_BYTES >> 20
        )];
    }
    let bytes = std::fs::read(path).unwrap_or_default();
    if !regex.is_match(&bytes) || memchr::memchr(0, &bytes).is_some() {
        return Vec::new();
    }
    let lines: Vec<_> = bytes
        .strip_suffix(b"\n")
        .unwrap_or(&bytes)
        .split(|byte| *byte == b'\n')
        .collect();
    let hits: Vec<_> = (0..lines.len())
        .filter(|at| regex.is_match(lines[*at]))
        .take(limit.saturating_add(1))
        .collect();
    let mut shown_to = 0;
    let show = |(place, &hit): (usize, &usize)| {
        let end = hit
            .saturating_add(context)
            .saturating_add(1)
            .min(hits.get(place + 1).copied().unwrap_or(lines.len()));
        let shown = std::mem::replace(&mut shown_to, end).max(hit.saturating_sub(context))..end;
        let line = |at: usize| {
            let (mark, content) = (if at == hit { ':' } else { '-' }, String::from_utf8_lossy(lines[at]));
            format!(
                "{name}{mark}{}{mark} {}",
                at + 1,
                text::clip(content.trim_end_matches('\r'), MAX_LINE_CHARS)
            )
        };
        shown.map(line).collect::<Vec<_>>().join("\n")
    };
    hits.iter().enumerate().map(show).collect()
}

pub(super) fn find(workspace: &Workspace, args: &Object) -> Outcome {
    let query: Query = arguments(args)?;
    let found = entries(workspace, &query.root(workspace)?, Some(query.pattern()?), |_| true)?;
    let names = found.into_iter().map(|(name, _)| name).collect();
    Ok(listing(
        names,
        count(query.limit, "limit", 1000)?,
        "No files found matching pattern",
        "resultLimitReached",
    ))
}

pub(super) fn ls(workspace: &Workspace, args: &Object) -> Outcome {
    let query: Query = arguments(args)?;
    let root = query.root(workspace)?;
    let children = std::fs::read_dir(&root)
        .map_err(|error| format!("{}: {error}", root.display()))?
        .flatten();
    let name = |child: std::fs::DirEntry| {
        format!(
            "{}{}",
            child.file_name().display(),
            if child.path().is_dir() { "/" } else { "" }
        )
    };
    let mut names: Vec<_> = children.map(name).collect();
    names.sort_by_cached_key(|name| name.to_lowercase());
    Ok(listing(
        names,
        count(query.limit, "limit", 500)?,
        "(empty directory)",
        "entryLimitReached",
    ))
}

/// What lies under `root` and matches, sorted, each with its name relative to `root`.
fn entries(
    workspace: &Workspace,
    root: &Path,
    glob: Option<&str>,
    wanted: fn(std::fs::FileType) -> bool,
) -> Result<Vec<(String, PathBuf)>, String> {
    let base = if root.is_dir() {
        root
    } else {
        root.parent().unwrap_or(root)
    };
    let glob = glob
        .filter(|glob| !glob.is_empty())
        .map(|glob| matcher(glob, base))
        .transpose()?;
    let found = walk::collect(root, |entry| {
        if workspace.cancel.is_cancelled() {
            return ControlFlow::Break(());
        }
        let (name, kind) = (
            entry.path().strip_prefix(base).unwrap_or(entry.path()),
            entry.file_type(),
        );
        let matches = glob.as_ref().is_none_or(|(glob, negated)| match negated {
            true => !name.ancestors().any(|folder| glob.is_match(folder)),
            false => glob.is_match(name),
        });
        let slash = if kind.is_some_and(|kind| kind.is_dir()) {
            "/"
        } else {
            ""
        };
        let counts = matches && entry.path() != base && kind.is_some_and(wanted);
        ControlFlow::Continue(counts.then(|| (format!("{}{slash}", name.display()), entry.path().to_owned())))
    });
    let mut found = found.ok_or("The search was aborted")?;
    found.sort_unstable();
    Ok(found)
}

/// A pattern matches at any depth, unless it starts with `./` or `/`. A leading `!` turns it round.
fn matcher(pattern: &str, base: &Path) -> Result<(GlobMatcher, bool), String> {
    let positive = pattern.trim_start_matches('!').trim_end_matches('/');
    let base = format!("{}/", base.display());
    let anchored = [&base, "./", "/"]
        .into_iter()
        .find_map(|start| positive.strip_prefix(start));
    let full = anchored.map_or(format!("**/{positive}"), String::from);
    let glob = GlobBuilder::new(&full)
        .literal_separator(true)
        .build()
        .map_err(|error| format!("Invalid glob: {error}"))?;
    Ok((glob.compile_matcher(), pattern.starts_with('!')))
}

fn listing(items: Vec<String>, limit: usize, if_empty: &str, limit_detail: &str) -> ToolOutput {
    let mut text = items
        .iter()
        .take(limit)
        .map(String::as_str)
        .collect::<Vec<_>>()
        .join("\n");
    let too_long = text.len() > MAX_BYTES;
    if too_long {
        let fitting = &text[..text.floor_char_boundary(MAX_BYTES)];
        text = format!(
            "{}\n\n[Cut at {} KB. Narrow the search.]",
            fitting.rsplit_once('\n').map_or(fitting, |(whole, _)| whole),
            MAX_BYTES >> 10
        );
    } else if items.len() > limit {
        text += &format!("\n\n[There are more than {limit}. Raise the limit, or narrow the search.]");
    }
    let details = (items.len() > limit).then(|| json!({limit_detail: limit}));
    ToolOutput {
        details,
        ..ToolOutput::text(if items.is_empty() { if_empty.into() } else { text })
    }
}
