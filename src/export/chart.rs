//! The size of the context turn by turn, with the returns and compactions that brought it down.

use std::collections::HashMap;

use crate::protocol::Message;
use crate::session::entry::{Compaction, Kind};
use crate::session::{EntryRef, Item, Session};

// The plot's area inside the page's 800 by 216 view box.
const LEFT: f64 = 56.0;
const WIDTH: f64 = 732.0;
const BOTTOM: f64 = 190.0;
const HEIGHT: f64 = 176.0;
const MAX_GRID_STEPS: u64 = 4;

pub(super) struct Chart {
    /// The `points` of an SVG polyline.
    pub line: String,
    pub marks: Vec<Mark>,
    pub grid: Vec<GridLine>,
    pub turns: usize,
    pub peak: u64,
}

/// A return from a task or a compaction, drawn on the line.
pub(super) struct Mark {
    pub x: f64,
    pub y: f64,
    /// A class of the style sheet.
    pub class: &'static str,
    pub label: String,
    /// The entry that it links to.
    pub id: String,
}

pub(super) struct GridLine {
    pub y: f64,
    pub label: String,
}

/// The size of the context after one entry.
struct Point {
    entry: EntryRef,
    tokens: u64,
    /// The class of its mark. An ordinary turn has none.
    mark: Option<&'static str>,
}

impl Chart {
    /// `None` if the session has too few turns to draw a line through.
    pub fn new(session: &Session, items: &[(EntryRef, Item)]) -> Option<Self> {
        let points = measure(session, items);
        if points.len() < 2 {
            return None;
        }
        let peak = points.iter().map(|point| point.tokens).max()?;
        let axis = TokenAxis::up_to(peak);
        let mut line = String::new();
        let mut marks = Vec::new();
        for (index, point) in points.iter().enumerate() {
            let x = round_to_tenth(LEFT + WIDTH * index as f64 / (points.len() - 1) as f64);
            let y = axis.y(point.tokens);
            line.push_str(&format!("{x},{y} "));
            if let Some(class) = point.mark {
                let tokens_before = points[index.saturating_sub(1)].tokens;
                let label = format!("{class}: {tokens_before} to {} tokens", point.tokens);
                let id = session.id(point.entry).to_owned();
                marks.push(Mark { x, y, class, label, id });
            }
        }
        let turns = points.len() - marks.len();
        Some(Self {
            line,
            marks,
            grid: axis.grid(),
            turns,
            peak,
        })
    }
}

/// A point for each reply, return and compaction, in the order of the log.
fn measure(session: &Session, items: &[(EntryRef, Item)]) -> Vec<Point> {
    let system_tokens = system_tokens(items);
    let items: HashMap<_, _> = items.iter().map(|(entry, item)| (*entry, item)).collect();
    // The size of the context after each entry, by its position.
    let mut sizes: Vec<u64> = Vec::new();
    let mut points = Vec::new();
    for entry in session.entries() {
        let item = items.get(&entry);
        let message = item.map(|item| &*item.message);
        let own_tokens = item.map_or(0, |item| item.tokens);
        // The provider's own count is used where there is one. The other sizes are estimates.
        let tokens = if let Some(Message::Assistant(reply)) = message
            && reply.usage.prompt() > 0
        {
            reply.usage.prompt() + reply.usage.output
        } else if session.kind(entry) == Kind::Compaction {
            system_tokens + own_tokens + kept_tokens(session, entry, &items)
        } else {
            let parent_size = session.parent(entry).and_then(|parent| sizes.get(parent.position()));
            parent_size.unwrap_or(&system_tokens) + own_tokens
        };
        sizes.push(tokens);
        let mark = match message {
            Some(Message::Assistant(reply)) if reply.copy_of.is_none() => None,
            Some(Message::BranchSummary(_)) => Some("return"),
            Some(Message::CompactionSummary(_)) => Some("compaction"),
            _ => continue,
        };
        points.push(Point { entry, tokens, mark });
    }
    points
}

/// The system prompt and tools are not in the log. They are what the first request held besides its messages.
fn system_tokens(items: &[(EntryRef, Item)]) -> u64 {
    let mut message_tokens = 0;
    for (_, item) in items {
        if let Some(first_reply) = item.message.as_assistant() {
            return first_reply.usage.prompt().saturating_sub(message_tokens);
        }
        message_tokens += item.tokens;
    }
    0
}

/// The size of the recent messages that a compaction left in the context.
fn kept_tokens(session: &Session, compaction: EntryRef, items: &HashMap<EntryRef, &Item>) -> u64 {
    let Some(stored) = session.read::<Compaction>(compaction) else {
        return 0;
    };
    let Ok(first_kept) = session.find(&stored.first_kept_entry_id) else {
        return 0;
    };
    session
        .ancestors(session.parent(compaction))
        .take_while(|entry| *entry >= first_kept)
        .filter_map(|entry| items.get(&entry))
        .map(|item| item.tokens)
        .sum()
}

/// The vertical axis, which runs from zero in steps of a round number of tokens.
struct TokenAxis {
    step: u64,
    steps: u64,
}

impl TokenAxis {
    fn up_to(peak: u64) -> Self {
        let rough_step = (peak / MAX_GRID_STEPS).max(1);
        let power_of_ten = 10u64.pow(rough_step.ilog10());
        let round_steps = [1, 2, 5, 10].map(|factor| factor * power_of_ten);
        let step = round_steps
            .into_iter()
            .find(|step| step * MAX_GRID_STEPS >= peak)
            .unwrap_or(peak);
        Self {
            step,
            steps: peak.div_ceil(step).max(1),
        }
    }

    fn y(&self, tokens: u64) -> f64 {
        let top = self.steps * self.step;
        round_to_tenth(BOTTOM - HEIGHT * tokens as f64 / top as f64)
    }

    fn grid(&self) -> Vec<GridLine> {
        let mut grid = Vec::new();
        for index in 0..=self.steps {
            let tokens = index * self.step;
            let label = if self.step >= 1000 && tokens > 0 {
                format!("{}k", tokens / 1000)
            } else {
                tokens.to_string()
            };
            grid.push(GridLine {
                y: self.y(tokens),
                label,
            });
        }
        grid
    }
}

fn round_to_tenth(value: f64) -> f64 {
    (10.0 * value).round() / 10.0
}
