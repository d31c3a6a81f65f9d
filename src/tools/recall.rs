//! The `recall` tool: finds what a fold, a handoff or a compaction has taken out of the context.

use std::collections::HashSet;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::{Tool, ToolContext, ToolKind, ToolResult, ToolSettings, parse_arguments, schema_of};
use crate::config::Profile;
use crate::os::off_thread;
use crate::protocol::{ToolOutput, ToolSpec};
use crate::session::{EntryRef, Session};

/// The tool's name.
pub const RECALL: &str = "recall";
const MAX_WORDS: usize = 16;
const MAX_EXCERPTS: usize = 8;
const EXCERPT_BYTES: usize = 600;
const PAGE_BYTES: usize = 8000;

pub(super) struct Recall;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// Words that must all occur
    query: Option<String>,
    /// Read this entry instead of searching
    entry_id: Option<String>,
    /// Where in the entry to start
    offset: Option<usize>,
}

impl Tool for Recall {
    fn spec(&self, _: &ToolSettings) -> ToolSpec {
        let description =
            "Search this session's turns that a handoff or summary replaced. Returns excerpts, newest first.";
        ToolSpec {
            name: RECALL.into(),
            description: description.into(),
            parameters: schema_of::<Args>(),
        }
    }

    fn kind(&self) -> ToolKind {
        ToolKind::Internal
    }

    fn is_default(&self, _: Profile) -> bool {
        false
    }

    fn run<'a>(&'a self, context: ToolContext<'a>) -> LocalBoxFuture<'a, ToolResult> {
        async move {
            let args: Args = parse_arguments(&context.call.arguments)?;
            let session = context.log.session().snapshot();
            let cancel = context.workspace.cancel;
            let text = off_thread(move || recall(&session, args, &cancel)).await?;
            Ok(ToolOutput::text(text))
        }
        .boxed_local()
    }
}

fn recall(session: &Session, args: Args, cancel: &CancellationToken) -> Result<String, String> {
    if let Some(id) = args.entry_id.filter(|id| !id.is_empty()) {
        return read(session, &id, args.offset.unwrap_or(0));
    }
    match args.query {
        Some(query) if !query.trim().is_empty() => search(session, &query, cancel),
        _ => Err("Give a query or an entryId".into()),
    }
}

fn read(session: &Session, id: &str, offset: usize) -> Result<String, String> {
    let entry = session.find(id).map_err(|failure| failure.message)?;
    let message = session.recaller()(entry).ok_or(format!("Entry {id} holds no message"))?;
    let text = message.transcript();
    let start = text.floor_char_boundary(offset);
    let end = text.floor_char_boundary(offset.saturating_add(PAGE_BYTES));
    let mut page = text[start..end].to_owned();
    if end < text.len() {
        page += &format!("\n[Use offset={end} to continue.]");
    }
    Ok(page)
}

fn search(session: &Session, query: &str, cancel: &CancellationToken) -> Result<String, String> {
    let mut words = Vec::new();
    for word in query.split_whitespace().take(MAX_WORDS) {
        let pattern = RegexBuilder::new(&regex::escape(word)).case_insensitive(true).build();
        words.push(pattern.map_err(|error| error.to_string())?);
    }
    let unaltered = session.context().items().iter().filter(|item| item.edit.is_none());
    let in_context: HashSet<EntryRef> = unaltered.filter_map(|item| item.entry).collect();

    let recall = session.recaller();
    let mut excerpts = Vec::new();
    for entry in session.entries().rev().filter(|entry| !in_context.contains(entry)) {
        if cancel.is_cancelled() {
            return Err("The search was aborted".into());
        }
        let Some(message) = recall(entry) else { continue };
        let text = message.transcript();
        let Some(place) = best_match(&words, &text) else {
            continue;
        };
        if excerpts.len() == MAX_EXCERPTS {
            excerpts.push("[There are more. Add words to the query.]".to_owned());
            break;
        }
        let start = text.floor_char_boundary(place.saturating_sub(EXCERPT_BYTES / 3));
        let end = text.floor_char_boundary(start + EXCERPT_BYTES);
        let heading = format!("[entry {}, from offset {start} of {}]", session.id(entry), text.len());
        excerpts.push(format!("{heading}\n{}", &text[start..end]));
    }
    if excerpts.is_empty() {
        return Ok("Nothing outside the context matches.".into());
    }
    Ok(excerpts.join("\n\n"))
}

/// If all the words occur, the place of the longest, which is the likeliest to be the rare one.
fn best_match(words: &[Regex], text: &str) -> Option<usize> {
    let mut matches = Vec::new();
    for word in words {
        matches.push(word.find(text)?);
    }
    let longest = matches.iter().max_by_key(|found| found.len())?;
    Some(longest.start())
}
