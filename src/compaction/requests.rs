//! The section that code writes: what the user asked for, word for word, from the log.

use super::excerpt::excerpt;
use crate::protocol::{Block, Message, text};
use crate::session::entry::{BranchSummary, Kind};
use crate::session::{EntryRef, INDEX_NAME, Session, entry_path};

pub(super) const TITLE: &str = "User requests";

/// A request is not cut shorter than this. Past that point, the oldest shrink to their ids.
const SHORTEST_CUT: u64 = 24;
/// What an id with its brackets and line breaks comes to.
const LABEL_TOKENS: u64 = 4;
/// What an id in a list comes to.
const ID_TOKENS: u64 = 3;
/// What the mark of a cut comes to.
const CUT_TOKENS: u64 = 10;
/// What the line on how to read a request whole comes to.
const HINT_TOKENS: u64 = 25;

struct UserRequest {
    /// The entry that holds the whole text.
    id: String,
    text: String,
    tokens: u64,
}

/// The section for the requests among `entries`. It takes about a tenth of the window at most.
///
/// This reads each of them from the log, so it belongs off the shared thread.
pub(super) fn section(session: &Session, entries: Vec<EntryRef>, window: u64) -> String {
    let requests = read(session, entries);
    let body = write(&requests, max_tokens(window));
    format!("## {TITLE}\n{body}")
}

pub(super) fn max_tokens(window: u64) -> u64 {
    window / 10
}

/// The user's messages among `entries`, and those that branch summaries have replaced.
fn read(session: &Session, mut entries: Vec<EntryRef>) -> Vec<UserRequest> {
    entries.retain(|entry| matches!(session.kind(*entry), Kind::User | Kind::BranchSummary));
    let mut requests = Vec::new();
    for item in session.edited_items(&entries) {
        let Some(entry) = item.entry else { continue };
        let texts = match session.kind(entry) {
            Kind::User => vec![text_with_image_marks(&item.message)],
            _ => requests_behind_summary(session, entry),
        };
        for text in texts {
            let id = session.id(entry).to_owned();
            let tokens = text::tokens(&text);
            requests.push(UserRequest { id, text, tokens });
        }
    }
    requests
}

fn text_with_image_marks(message: &Message) -> String {
    let mut text = message.text();
    for block in message.content().iter() {
        if matches!(block, Block::Image(_)) {
            text.push_str(" [image]");
        }
    }
    text
}

fn requests_behind_summary(session: &Session, entry: EntryRef) -> Vec<String> {
    match session.read::<BranchSummary>(entry) {
        Some(summary) => summary.requests(),
        None => Vec::new(),
    }
}

impl UserRequest {
    /// The tokens that the request takes in the section, if no request may have more than `cap`.
    fn cost(&self, cap: u64) -> u64 {
        LABEL_TOKENS + self.tokens.min(cap + CUT_TOKENS)
    }

    fn write(&self, cap: u64) -> String {
        let Self { id, text, tokens } = self;
        if *tokens <= cap + CUT_TOKENS {
            return format!("[{id}] {text}");
        }
        let mark = format!("[... cut; whole in {id} ...]");
        format!("[{id}] {}", excerpt(text, cap, &mark))
    }
}

fn total_cost(requests: &[UserRequest], cap: u64) -> u64 {
    requests.iter().map(|request| request.cost(cap)).sum()
}

/// Writes all requests whole if they fit in `budget` tokens. Otherwise the longest are cut first, and at last the
/// oldest shrink to their ids.
fn write(requests: &[UserRequest], budget: u64) -> String {
    if requests.is_empty() {
        return "None.".into();
    }
    // The labels are not held against requests that fit by themselves.
    let text_tokens: u64 = requests.iter().map(|request| request.tokens).sum();
    let fit_whole = text_tokens <= budget && total_cost(requests, budget) <= budget + budget / 2;
    let mut cap = budget;
    let mut shrunk_count = 0;
    if !fit_whole {
        let room = budget.saturating_sub(HINT_TOKENS);
        cap = largest_cap(requests, room);
        shrunk_count = count_to_shrink(requests, cap, room);
    }

    let (oldest, newest) = requests.split_at(shrunk_count);
    let max_ids = (budget / 4 / ID_TOKENS) as usize;
    let (left_out, listed) = oldest.split_at(shrunk_count.saturating_sub(max_ids));
    let mut parts = Vec::new();
    if let Some(first) = left_out.first() {
        parts.push(format!(
            "{} earlier requests, from entry {} on, are left out.",
            left_out.len(),
            first.id
        ));
    }
    if !listed.is_empty() {
        let ids: Vec<_> = listed.iter().map(|request| request.id.as_str()).collect();
        parts.push(format!("Earlier requests, by entry id: {}", ids.join(" ")));
    }
    for request in newest {
        parts.push(request.write(cap));
    }
    let first_cut = requests.iter().find(|request| request.tokens > cap + CUT_TOKENS);
    if let Some(example) = oldest.first().or(first_cut) {
        let path = entry_path(&example.id);
        let index = entry_path(INDEX_NAME);
        parts.push(format!(
            "To see an entry whole, read a path such as `{path}`. `{index}` lists them."
        ));
    }
    parts.join("\n\n")
}

/// The largest cap on a request's tokens with which all of them fit, or else the shortest cut.
///
/// The cost grows with the cap, so a binary search finds it.
fn largest_cap(requests: &[UserRequest], budget: u64) -> u64 {
    let mut cap = SHORTEST_CUT;
    let mut too_large = budget + 1;
    while cap + 1 < too_large {
        let middle = cap.midpoint(too_large);
        if total_cost(requests, middle) <= budget {
            cap = middle;
        } else {
            too_large = middle;
        }
    }
    cap
}

/// How many of the oldest requests have to shrink to their ids.
fn count_to_shrink(requests: &[UserRequest], cap: u64, budget: u64) -> usize {
    let mut cost_of_rest = total_cost(requests, cap);
    for (count, request) in requests.iter().enumerate() {
        // Ids get a quarter of the budget at most, so that the newest requests always keep their words.
        let cost_of_ids = (count as u64 * ID_TOKENS).min(budget / 4);
        if cost_of_rest + cost_of_ids <= budget {
            return count;
        }
        cost_of_rest -= request.cost(cap);
    }
    requests.len()
}
