//! Carries the goal and the constraints of the previous summary into the next, in case the model left some out.

use std::collections::HashSet;

use super::sections::Sections;
use crate::protocol::text;

/// Heads a section that has both earlier lines and new ones.
const LATER_WINS: &str = "(Oldest first. Where lines conflict, the later one holds.)";

/// The earlier lines take a twentieth of the window at most. Past that, the oldest are dropped.
pub(super) fn keep_earlier_lines(sections: &mut Sections, earlier: &Sections, window: u64) {
    let room = window / 20;
    // Constraints have the first claim on the room, but leave up to half of it for the goal.
    let room_for_constraints = room - text::tokens(&earlier.goal).min(room / 2);
    let used = prepend_lines(&mut sections.constraints, &earlier.constraints, room_for_constraints);
    prepend_lines(&mut sections.goal, &earlier.goal, room - used);
}

/// Puts the newest lines of `earlier` that `body` lacks before its own. Returns how much of `room` is used up.
fn prepend_lines(body: &mut String, earlier: &str, room: u64) -> u64 {
    let mut seen = HashSet::new();
    let mut own_lines = Vec::new();
    for line in content_lines(body) {
        if seen.insert(comparable(line)) {
            own_lines.push(line);
        }
    }

    let mut lines = Vec::new();
    let mut used = 0;
    for line in content_lines(earlier).rev() {
        let tokens = text::tokens(line);
        // A line that could never fit must not push out all those before it.
        if tokens >= room || !seen.insert(comparable(line)) {
            continue;
        }
        used += tokens + 1;
        if used > room {
            break;
        }
        lines.push(line);
    }
    lines.reverse();

    if !lines.is_empty() && !own_lines.is_empty() {
        lines.insert(0, LATER_WINS);
    }
    lines.extend(own_lines);
    *body = lines.join("\n");
    used.min(room)
}

fn content_lines(body: &str) -> impl DoubleEndedIterator<Item = &str> {
    body.lines()
        .filter(|line| !line.trim().is_empty() && *line != LATER_WINS)
}

/// Lines that differ only in their bullet, spacing, case or full stop count as the same.
fn comparable(line: &str) -> String {
    let words = text::squeeze(line.trim_start_matches(['-', '*', ' ']));
    words.trim_end_matches('.').to_lowercase()
}
