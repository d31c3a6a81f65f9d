//! The size of the context turn by turn, with the returns and compactions that brought it down.

use std::collections::HashMap;

use crate::protocol::Message;
use crate::session::entry::{Compaction, Kind};
use crate::session::{EntryRef, Item, Session};

/// The plot's area inside the page's 800 by 216 view box.
const LEFT: f64 = 56.0;
const WIDTH: f64 = 732.0;
const BOTTOM: f64 = 190.0;
const HEIGHT: f64 = 176.0;

pub(super) struct Chart {
    pub line: String,
    pub marks: Vec<Mark>,
    /// Each grid line's height and label.
    pub grid: Vec<(f64, String)>,
    pub turns: usize,
    pub peak: u64,
}

pub(super) struct Mark {
    pub x: f64,
    pub y: f64,
    pub kind: &'static str,
    pub label: String,
    pub id: String,
}

/// The system prompt and tools are not in the log. They are what the first request held besides its messages.
fn prefix_tokens(items: &[(EntryRef, Item)]) -> u64 {
    let asked: u64 = items
        .iter()
        .map_while(|(_, item)| item.message.as_assistant().is_none().then_some(item.tokens))
        .sum();
    let first = items.iter().find_map(|(_, item)| item.message.as_assistant());
    first.map_or(0, |reply| reply.usage.prompt().saturating_sub(asked))
}

impl Chart {
    pub fn of(session: &Session, items: &[(EntryRef, Item)]) -> Option<Self> {
        let prefix = prefix_tokens(items);
        let items: HashMap<_, _> = items.iter().map(|(entry, item)| (*entry, item)).collect();
        let (mut sizes, mut points) = (Vec::<u64>::new(), Vec::new());
        for entry in session.entries() {
            let before = session
                .parent(entry)
                .and_then(|parent| sizes.get(parent.position()))
                .copied();
            let (item, before) = (items.get(&entry), before.unwrap_or(prefix));
            let (added, reply) = (
                item.map_or(0, |item| item.tokens),
                item.and_then(|item| item.message.as_assistant()),
            );
            let size = match (session.kind(entry), reply) {
                (_, Some(reply)) if reply.usage.prompt() > 0 => reply.usage.prompt() + reply.usage.output,
                (Kind::Compaction, _) => {
                    let first_kept = session
                        .read::<Compaction>(entry)
                        .and_then(|entry| session.find(&entry.first_kept_entry_id).ok());
                    let kept = session
                        .ancestors(Some(entry))
                        .skip(1)
                        .take_while(|kept| first_kept.is_some_and(|first| *kept >= first));
                    prefix
                        + added
                        + kept
                            .filter_map(|kept| items.get(&kept))
                            .map(|item| item.tokens)
                            .sum::<u64>()
                }
                _ => before + added,
            };
            sizes.push(size);
            match item.map(|item| &*item.message) {
                Some(Message::Assistant(reply)) if reply.copy_of.is_none() => points.push((entry, size, None)),
                Some(Message::BranchSummary(_)) => points.push((entry, size, Some("return"))),
                Some(Message::CompactionSummary(_)) => points.push((entry, size, Some("compaction"))),
                _ => {}
            }
        }
        let peak = points
            .iter()
            .map(|(_, size, _)| *size)
            .max()
            .filter(|_| points.len() > 1)?;
        let magnitude = 10u64.pow((peak / 4).max(1).ilog10());
        let step = [1, 2, 5, 10]
            .into_iter()
            .map(|factor| factor * magnitude)
            .find(|step| step * 4 >= peak)
            .unwrap_or(peak);
        let lines = peak.div_ceil(step).max(1);
        let x = |place: usize| (10.0 * (LEFT + WIDTH * place as f64 / (points.len() - 1) as f64)).round() / 10.0;
        let y = |size: u64| (10.0 * (BOTTOM - HEIGHT * size as f64 / (lines * step) as f64)).round() / 10.0;
        let mark = |(place, (entry, size, kind)): (usize, &(EntryRef, u64, Option<&'static str>))| {
            let label = format!("{}: {} to {size} tokens", (*kind)?, points[place.saturating_sub(1)].1);
            Some(Mark {
                x: x(place),
                y: y(*size),
                kind: (*kind)?,
                label,
                id: session.id(*entry).to_owned(),
            })
        };
        let label = |size: u64| {
            if step >= 1000 && size > 0 {
                format!("{}k", size / 1000)
            } else {
                size.to_string()
            }
        };
        Some(Self {
            line: points
                .iter()
                .enumerate()
                .map(|(place, (_, size, _))| format!("{},{} ", x(place), y(*size)))
                .collect(),
            marks: points.iter().enumerate().filter_map(mark).collect(),
            grid: (0..=lines).map(|line| (y(line * step), label(line * step))).collect(),
            turns: points.iter().filter(|(_, _, kind)| kind.is_none()).count(),
            peak,
        })
    }
}
