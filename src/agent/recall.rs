//! The `recall` tool: finds what a handoff or a compaction has taken out of the context.

use std::collections::HashSet;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Agent, Invocation, Tool};
use crate::protocol::{ToolOutput, ToolSpec};
use crate::tools;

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
    fn spec(&self, _: &Agent) -> ToolSpec {
        let description =
            "Search this session's turns that a handoff or summary replaced. Returns excerpts, newest first.";
        ToolSpec {
            name: "recall".into(),
            description: description.into(),
            parameters: tools::schema_of::<Args>(),
        }
    }

    fn is_default(&self, _: &Agent) -> bool {
        false
    }

    fn run<'a>(&'a self, invocation: Invocation<'a>) -> LocalBoxFuture<'a, Result<ToolOutput, String>> {
        async move {
            match tools::parse_arguments(&invocation.call.arguments)? {
                Args {
                    entry_id: Some(id),
                    offset,
                    ..
                } if !id.is_empty() => read(invocation.agent, &id, offset.unwrap_or(0)),
                Args { query: Some(query), .. } if !query.trim().is_empty() => search(&invocation, &query).await,
                _ => Err("Give a query or an entryId".into()),
            }
            .map(ToolOutput::text)
        }
        .boxed_local()
    }
}

fn read(agent: &Agent, id: &str, offset: usize) -> Result<String, String> {
    let session = agent.session();
    let message = session
        .message(session.find(id).map_err(|failure| failure.message)?)
        .filter(|message| message.is_sent());
    let text = message.ok_or(format!("Entry {id} holds no message"))?.transcript();
    let (start, end) = (
        text.floor_char_boundary(offset),
        text.floor_char_boundary(offset.saturating_add(PAGE_BYTES)),
    );
    let more = if end < text.len() {
        format!("\n[Use offset={end} to continue.]")
    } else {
        String::new()
    };
    Ok(format!("{}{more}", &text[start..end]))
}

async fn search(Invocation { agent, cancel, .. }: &Invocation<'_>, query: &str) -> Result<String, String> {
    let word = |word: &str| {
        RegexBuilder::new(&regex::escape(word))
            .case_insensitive(true)
            .build()
            .map_err(|error| error.to_string())
    };
    let words: Vec<Regex> = query.split_whitespace().take(16).map(word).collect::<Result<_, _>>()?;
    let (entries, visible) = {
        let session = agent.session();
        let whole = session.context().items().iter().filter(|item| !item.altered);
        (
            session.entries(),
            whole.filter_map(|item| item.entry).collect::<HashSet<_>>(),
        )
    };
    let mut excerpts = Vec::new();
    for (count, entry) in entries.rev().filter(|entry| !visible.contains(entry)).enumerate() {
        if count % 256 == 255 {
            // A long log must not hold up the other sessions.
            cancel
                .run_until_cancelled(tokio::task::yield_now())
                .await
                .ok_or("The search was aborted")?;
        }
        let session = agent.session();
        let Some(text) = session
            .message(entry)
            .filter(|message| message.is_sent())
            .map(|message| message.transcript())
        else {
            continue;
        };
        let Some(places) = words.iter().map(|word| word.find(&text)).collect::<Option<Vec<_>>>() else {
            continue;
        };
        if excerpts.len() == MAX_EXCERPTS {
            excerpts.push("[There are more. Add words to the query.]".to_owned());
            break;
        }
        // The longest word is the likeliest to be the rare one.
        let centre = places
            .iter()
            .max_by_key(|place| place.len())
            .map_or(0, regex::Match::start);
        let start = text.floor_char_boundary(centre.saturating_sub(EXCERPT_BYTES / 3));
        let excerpt = &text[start..text.floor_char_boundary(start + EXCERPT_BYTES)];
        excerpts.push(format!(
            "[entry {}, from offset {start} of {}]\n{excerpt}",
            session.id(entry),
            text.len()
        ));
    }
    Ok(if excerpts.is_empty() {
        "Nothing outside the context matches.".into()
    } else {
        excerpts.join("\n\n")
    })
}
