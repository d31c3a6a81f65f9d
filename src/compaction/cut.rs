//! Where to cut the context: the history before the cut is summarised, and the tail after it is kept. No I/O.

use super::budget::Budget;
use crate::protocol::Message;
use crate::session::Item;

/// What the sections add to a history that has little to say.
const SHORT_SUMMARY_TOKENS: u64 = 1024;

/// How many items to replace, if any. `prefix_tokens` is the size of the system prompt and the tools.
///
/// When compaction `is_due`, a history that is shorter than what should be kept is cut at its last message.
pub(super) fn find(items: &[Item], budget: &Budget, prefix_tokens: u64, is_due: bool) -> Option<usize> {
    let first = items.iter().position(is_worth_summarizing)?;
    let last_legal = (first..items.len()).rfind(|place| can_start_tail(&items[*place]))?;
    // One huge opening message is worth replacing by itself.
    let first_is_huge = items[first].tokens >= budget.keep;
    let cut = match start_of_newest(items, budget.keep) {
        Some(wanted) if wanted > first || first_is_huge => {
            let earliest = wanted.max(first + 1);
            let next_legal = (earliest..items.len()).find(|place| can_start_tail(&items[*place]));
            next_legal.unwrap_or(last_legal)
        }
        Some(_) => last_legal,
        None if is_due => last_legal,
        None => return None,
    };
    // A tail that can never fit would end the session, so it goes into the summary too.
    if is_tail_too_long(items, cut, budget.window, prefix_tokens) {
        return Some(items.len());
    }
    if cut > first { Some(cut) } else { None }
}

pub(super) fn total_tokens(items: &[Item]) -> u64 {
    items.iter().map(|item| item.tokens).sum()
}

fn is_worth_summarizing(item: &Item) -> bool {
    item.is_sent() && !matches!(*item.message, Message::CompactionSummary(_))
}

/// A call and its result are never parted.
fn can_start_tail(item: &Item) -> bool {
    item.is_sent() && !item.is_result()
}

/// Where the shortest tail with at least so many tokens starts. `None` if all the items together have fewer.
fn start_of_newest(items: &[Item], tokens: u64) -> Option<usize> {
    let mut tail_tokens = 0;
    for (place, item) in items.iter().enumerate().rev() {
        tail_tokens += item.tokens;
        if tail_tokens >= tokens {
            return Some(place);
        }
    }
    None
}

fn is_tail_too_long(items: &[Item], cut: usize, window: u64, prefix_tokens: u64) -> bool {
    // With a prefix this large, the tail is not what fills the window.
    if prefix_tokens >= window / 2 {
        return false;
    }
    // The summary of a short history is short, so a large prompt after one still goes out whole.
    let summary_tokens = match total_tokens(&items[..cut]) {
        0 => 0,
        history_tokens => (history_tokens + SHORT_SUMMARY_TOKENS).min(window / 5),
    };
    prefix_tokens + summary_tokens + total_tokens(&items[cut..]) > window
}
