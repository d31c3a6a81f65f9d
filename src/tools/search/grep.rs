//! `grep`: the lines that match a pattern. Files are streamed, and decoded as `read` decodes them.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};

use regex::bytes::{Regex, RegexBuilder};
use rustix::fs::{Mode, OFlags};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::{ABORTED, Entry, Listing, entries, search_root};
use crate::os::nofollow;
use crate::os::process::{MAX_BYTES, MAX_LINES};
use crate::protocol::{Block, Object, text};
use crate::tools::arguments::count;
use crate::tools::{Builtin, Definition, ToolResult, Workspace, encoding, parse_arguments, schema_of};

const MAX_LINE_CHARS: usize = 500;
/// A longer line is searched in pieces of this size.
const MAX_LINE_BYTES: u64 = 64 << 20;
/// A file is first searched in blocks of this size, which is much faster than line by line.
const BLOCK_BYTES: u64 = 64 << 10;
/// Each core searches this many files before the matches are counted.
const FILES_PER_ROUND: usize = 256;
const MAX_NAMED_FILES: usize = 5;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// Regular expression
    pattern: String,
    /// File or folder, default .
    path: Option<String>,
    /// Only files like this, such as *.rs
    glob: Option<String>,
    #[serde(default)]
    ignore_case: bool,
    /// Take the pattern as plain text
    #[serde(default)]
    literal: bool,
    /// Lines around each match
    context: Option<f64>,
    /// Most matches, default 100
    limit: Option<f64>,
}

pub fn definition() -> Definition {
    Definition {
        description: "Search the files that git does not ignore. Returns path:line: text.".into(),
        parameters: schema_of::<Args>(),
    }
}

pub fn run(workspace: &Workspace, args: &Object) -> ToolResult {
    let args: Args = parse_arguments(args)?;
    let search = Search {
        regex: compile(&args)?,
        context: count(args.context, "context", 0)?.min(MAX_LINES),
        // No more matches than this could fit in a result.
        limit: count(args.limit, "limit", 100)?.min(MAX_BYTES),
        cancel: &workspace.cancel,
    };
    search_root(workspace, Builtin::Grep, args.path.as_deref())?;
    let mut files = entries(workspace, &workspace.target()?.real, args.glob.as_deref())?;
    files.retain(|entry| entry.kind.is_file() && (workspace.may_search)(&entry.path));
    let found = search.in_parallel(&files);
    if workspace.cancel.is_cancelled() {
        return Err(ABORTED.into());
    }

    let listing = Listing {
        limit: search.limit,
        if_empty: "No matches found",
        limit_key: "matchLimitReached",
    };
    let mut output = listing.render(&found.matches, workspace.max_output_bytes);
    if !found.not_utf8.is_empty() {
        let named = &found.not_utf8[..found.not_utf8.len().min(MAX_NAMED_FILES)];
        output.content.push(Block::text(format!(
            "[In files that are not UTF-8, only ASCII can be found and shown. Among them: {}]",
            named.join(", ")
        )));
    }
    Ok(output)
}

fn compile(args: &Args) -> Result<Regex, String> {
    let pattern = if args.literal {
        regex::escape(&args.pattern)
    } else {
        args.pattern.clone()
    };
    RegexBuilder::new(&pattern)
        .case_insensitive(args.ignore_case)
        .multi_line(true)
        .crlf(true)
        .build()
        .map_err(|error| format!("Invalid pattern: {error}"))
}

struct Search<'a> {
    regex: Regex,
    context: usize,
    limit: usize,
    cancel: &'a CancellationToken,
}

#[derive(Default)]
struct Found {
    /// Each matching line with its context. One more than the limit shows that there are more.
    matches: Vec<String>,
    /// The files whose encoding may have hidden a match, or garbled one.
    not_utf8: Vec<String>,
}

impl Found {
    fn note_encoding(&mut self, file: &Entry, bytes: &[u8]) {
        if str::from_utf8(bytes).is_err() && self.not_utf8.last() != Some(&file.name) {
            self.not_utf8.push(file.name.clone());
        }
    }
}

impl Search<'_> {
    /// Searches in rounds, so that the result is in the order of `files` and the search still ends at the limit.
    fn in_parallel(&self, files: &[Entry]) -> Found {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mut found = Found::default();
        for round in files.chunks(FILES_PER_ROUND * cores) {
            if self.is_over(&found) {
                break;
            }
            std::thread::scope(|scope| {
                let mut workers = Vec::new();
                for share in round.chunks(FILES_PER_ROUND) {
                    workers.push(scope.spawn(|| self.in_files(share)));
                }
                for worker in workers {
                    let part = worker.join().expect("a search does not panic");
                    found.matches.extend(part.matches);
                    found.not_utf8.extend(part.not_utf8);
                }
            });
        }
        found
    }

    fn is_over(&self, found: &Found) -> bool {
        found.matches.len() > self.limit || self.cancel.is_cancelled()
    }

    fn in_files(&self, files: &[Entry]) -> Found {
        let mut found = Found::default();
        for file in files {
            if self.is_over(&found) {
                break;
            }
            if let Err(error) = self.in_file(file, &mut found) {
                tracing::debug!("{} was not searched: {error}", file.name);
            }
        }
        found
    }

    fn in_file(&self, file: &Entry, found: &mut Found) -> io::Result<()> {
        if self.occurs_in(file, found)? {
            self.collect_lines(file, found)?;
        }
        Ok(())
    }

    /// Whether the file is text, and the pattern matches somewhere in it.
    fn occurs_in(&self, file: &Entry, found: &mut Found) -> io::Result<bool> {
        // This pass shows nothing of the file, so it can do without the slower check for links.
        let flags = OFlags::NONBLOCK | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let opened = rustix::fs::open(&file.path, flags, Mode::empty())?;
        let mut reader = encoding::decode_file(opened.into());
        let mut block = Vec::new();
        let mut is_first = true;
        while reader.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)? > 0 && !self.cancel.is_cancelled() {
            if is_first && encoding::is_binary(&block) {
                return Ok(false);
            }
            read_line(&mut reader, &mut block)?;
            if !self.regex.as_str().is_ascii() {
                found.note_encoding(file, &block);
            }
            if self.regex.is_match(&block) {
                return Ok(true);
            }
            block.clear();
            is_first = false;
        }
        Ok(false)
    }

    fn collect_lines(&self, file: &Entry, found: &mut Found) -> io::Result<()> {
        let mut reader = encoding::decode_file(nofollow::open(&file.path)?);
        let mut bytes = Vec::new();
        let mut number = 1;
        // The lines that would precede a match on the next line, and how many are still to follow the last match.
        let mut before = VecDeque::new();
        let mut lines_after = 0;
        while !self.is_over(found) && read_line(&mut reader, &mut bytes)? > 0 {
            let line = bytes.strip_suffix(b"\n").unwrap_or(&bytes);
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            if self.regex.is_match(line) {
                found.note_encoding(file, &bytes);
                before.push_back(format_line(file, number, ':', line));
                found.matches.push(before.make_contiguous().join("\n"));
                before.clear();
                lines_after = self.context;
            } else if lines_after > 0
                && let Some(last_match) = found.matches.last_mut()
            {
                last_match.push('\n');
                last_match.push_str(&format_line(file, number, '-', line));
                lines_after -= 1;
            } else if self.context > 0 {
                if before.len() == self.context {
                    before.pop_front();
                }
                before.push_back(format_line(file, number, '-', line));
            }
            number += usize::from(bytes.ends_with(b"\n"));
            bytes.clear();
        }
        Ok(())
    }
}

/// Appends the rest of the current line to `out`.
fn read_line(reader: &mut impl BufRead, out: &mut Vec<u8>) -> io::Result<usize> {
    reader.take(MAX_LINE_BYTES).read_until(b'\n', out)
}

fn format_line(file: &Entry, number: usize, separator: char, line: &[u8]) -> String {
    let content = String::from_utf8_lossy(line);
    let content = text::clip(&content, MAX_LINE_CHARS);
    format!("{}{separator}{number}{separator} {content}", file.name)
}
