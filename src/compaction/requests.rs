//! The section that code writes: what the user asked for, word for word, from the log.

use crate::protocol::{Block, text};
use crate::session::entry::{BranchSummary, Kind};
use crate::session::{EntryRef, Session};

/// A request is not cut shorter than this. Past that point, the oldest shrink to their ids.
const SHORTEST_CUT: u64 = 24;
/// What an id with its brackets and line breaks comes to.
const LABEL_TOKENS: u64 = 4;
/// What the mark of a cut comes to.
const CUT_TOKENS: u64 = 10;

pub(super) struct Request {
    id: String,
    text: String,
}

/// The user's messages among `entries`, and the tasks that their handoffs stand for.
pub(super) fn of(session: &Session, entries: Vec<EntryRef>) -> Vec<Request> {
    let texts = |entry: EntryRef| match session.kind(entry) {
        Kind::User => {
            let message = session.message(entry)?;
            let images = message
                .content()
                .iter()
                .filter(|block| matches!(block, Block::Image(_)))
                .map(|_| " [image]");
            Some(vec![images.fold(message.text(), |text, image| text + image)])
        }
        Kind::BranchSummary => {
            let details = session.read::<BranchSummary>(entry)?.details?;
            let asked = details["requests"]
                .as_array()
                .map_or(std::slice::from_ref(&details["task"]), Vec::as_slice);
            Some(
                asked
                    .iter()
                    .filter_map(|request| request.as_str().map(String::from))
                    .collect(),
            )
        }
        _ => None,
    };
    let requests = |entry| {
        texts(entry).into_iter().flatten().map(move |text| Request {
            id: session.id(entry).to_owned(),
            text,
        })
    };
    entries.into_iter().flat_map(requests).collect()
}

/// All of them if they fit in `budget` tokens. Otherwise the longest are cut first, and at last the oldest shrink to ids.
pub(super) fn write(requests: &[Request], budget: u64) -> String {
    let sizes: Vec<u64> = requests.iter().map(|request| text::tokens(&request.text)).collect();
    let cost = |size: u64, cap: u64| {
        LABEL_TOKENS
            + if size > cap + CUT_TOKENS {
                cap + CUT_TOKENS
            } else {
                size
            }
    };
    let total = |cap: u64| sizes.iter().map(|size| cost(*size, cap)).sum::<u64>();
    // The labels are not held against requests that fit by themselves.
    let fit_whole = sizes.iter().sum::<u64>() <= budget && total(budget) <= budget + budget / 2;
    let (mut cap, mut too_large) = (if fit_whole { budget } else { SHORTEST_CUT }, budget + 1);
    while cap + 1 < too_large {
        let middle = cap.midpoint(too_large);
        *if total(middle) <= budget {
            &mut cap
        } else {
            &mut too_large
        } = middle;
    }

    // Ids have their own limit, so that the newest requests always keep their words.
    let (mut spent, mut as_ids) = (total(cap), 0);
    while !fit_whole && as_ids < requests.len() && spent + (as_ids as u64 * 3).min(budget / 4) > budget {
        spent -= cost(sizes[as_ids], cap);
        as_ids += 1;
    }
    let (oldest, newest) = requests.split_at(as_ids);
    let (counted, named) = oldest.split_at(as_ids.saturating_sub((budget / 12) as usize));
    let mut parts = Vec::new();
    parts.extend(counted.first().map(|first| {
        format!(
            "{} earlier requests, from entry {} on, are left out.",
            counted.len(),
            first.id
        )
    }));
    let ids: Vec<_> = named.iter().map(|request| request.id.as_str()).collect();
    parts.extend((!ids.is_empty()).then(|| format!("Earlier requests, by entry id: {}", ids.join(" "))));
    parts.extend(newest.iter().zip(&sizes[as_ids..]).map(|(Request { id, text }, size)| {
        match *size > cap + CUT_TOKENS {
            true => format!("[{id}] {}", cut(text, id, cap)),
            false => format!("[{id}] {text}"),
        }
    }));
    if parts.is_empty() {
        "None.".into()
    } else {
        parts.join("\n\n")
    }
}

/// Keeps both ends, since what is asked often follows a pasted log or a skill.
fn cut(request: &str, id: &str, tokens: u64) -> String {
    let start = text::first_tokens(request, tokens - tokens / 3);
    let before_end = text::first_tokens(request, text::tokens(request) - tokens / 3);
    format!("{start} [... cut; whole in {id} ...] {}", &request[before_end.len()..])
}
