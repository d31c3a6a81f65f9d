//! The six sections that the model writes: reading them, checking them, and carrying two of them forward.

use std::collections::HashSet;
use std::fmt;

use super::carried::TAGS;
use crate::protocol::{Message, text};
use crate::session::Session;
use crate::session::entry::{Compaction, Kind};

/// Each name, with the name that pi gives the same section.
const NAMES: [(&str, &str); 6] = [
    ("Final goal", "Goal"),
    ("Constraints", "Constraints & Preferences"),
    ("Work completed", "Progress"),
    ("Active context", "Critical Context"),
    ("Remaining tasks", ""),
    ("Next steps", ""),
];
const NONE: &str = "None.";
const LATER_WINS: &str = "(Oldest first. Where lines conflict, the later one holds.)";

#[derive(Debug, Clone, Default)]
pub(super) struct Sections([String; 6]);

impl Sections {
    /// Fails, naming the sections that are missing.
    pub fn parse(reply: &str) -> Result<Self, String> {
        let (sections, found) = Self::read(reply);
        let missing: Vec<_> = NAMES
            .iter()
            .zip(found)
            .filter(|(_, found)| !found)
            .map(|((name, _), _)| *name)
            .collect();
        if !missing.is_empty() {
            return Err(format!("it lacks the section(s) {}", missing.join(", ")));
        }
        if sections.0.iter().all(String::is_empty) {
            Err("all its sections are empty".into())
        } else {
            Ok(sections)
        }
    }

    fn read(summary: &str) -> (Self, [bool; 6]) {
        let (mut sections, mut found, mut current) = (Self::default(), [false; 6], None);
        for line in summary.lines() {
            let (title, rest) = line.split_once(':').unwrap_or((line, ""));
            let title = title.trim_matches(|c: char| !c.is_alphabetic());
            let is_heading =
                line.starts_with('#') || (line.starts_with("**") && rest.trim_matches(['*', ' ']).is_empty());
            let names = |(own, pi): &(&str, &str)| {
                title.eq_ignore_ascii_case(own) || (line.starts_with("## ") && !pi.is_empty() && title == *pi)
            };
            match (
                NAMES
                    .iter()
                    .position(names)
                    .filter(|place| is_heading && !found[*place]),
                current,
            ) {
                (Some(place), _) => {
                    (found[place], current) = (true, Some(place));
                    sections.0[place] = format!("{}\n", rest.trim_matches(['*', ' ']));
                }
                // Code writes that one.
                _ if is_heading && title.eq_ignore_ascii_case("User requests") => current = None,
                // The seven sections are the only headings of their level.
                (None, Some(place)) => {
                    sections.0[place] += &format!("{}{line}\n", if line.starts_with("## ") { "#" } else { "" })
                }
                (None, None) => {}
            }
        }
        for body in &mut sections.0 {
            let end = TAGS
                .iter()
                .filter_map(|tag| body.find(&format!("\n<{tag}>")))
                .min()
                .unwrap_or(body.len());
            let trimmed = body[..end].trim();
            *body = if trimmed.trim_matches(['-', '.', ' ']).eq_ignore_ascii_case("none") {
                ""
            } else {
                trimmed
            }
            .into();
        }
        (sections, found)
    }

    /// Those of the branch's latest compaction.
    pub fn latest(session: &Session) -> Self {
        let compaction = session.latest(Kind::Compaction).and_then(|entry| session.read(entry));
        compaction.map_or_else(Self::default, |Compaction { summary, .. }| Self::of_any_form(&summary))
    }

    /// A summary of another form counts as work completed.
    pub fn of_any_form(summary: &str) -> Self {
        // The user's requests come first, and may hold anything.
        let (mut sections, found) = Self::read(&summary[summary.rfind("\n## Final goal\n").unwrap_or(0)..]);
        if !found.contains(&true) {
            sections.0[2] = summary.into();
        }
        sections
    }

    /// Keeps the earlier lines of the goal and the constraints, the oldest going first past a twentieth of the window.
    pub fn over(mut self, earlier: Self, window: u64) -> Self {
        let lines = |body: &str| {
            body.lines()
                .filter(|line| !line.trim().is_empty() && *line != LATER_WINS)
                .map(String::from)
                .collect::<Vec<_>>()
        };
        let key = |line: &String| {
            text::squeeze(line.trim_start_matches(['-', '*', ' ']))
                .trim_end_matches('.')
                .to_lowercase()
        };
        let mut room = window / 20;
        // Constraints have the first claim on the room.
        for place in [1, 0] {
            let (mut seen, mut own) = (HashSet::new(), lines(&self.0[place]));
            own.retain(|line| seen.insert(key(line)));
            let share = if place == 1 {
                room - text::tokens(&earlier.0[0]).min(room / 2)
            } else {
                room
            };
            let mut spent = 0;
            // A line that could never fit must not push out all those before it.
            let fresh = lines(&earlier.0[place]).into_iter().rev();
            let fresh = fresh.filter(|line| text::tokens(line) < share && seen.insert(key(line)));
            let mut kept: Vec<_> = fresh
                .take_while(|line| {
                    spent += text::tokens(line) + 1;
                    spent <= share
                })
                .collect();
            room -= spent.min(share);
            kept.extend((!kept.is_empty() && !own.is_empty()).then(|| LATER_WINS.to_owned()));
            self.0[place] = kept.into_iter().rev().chain(own).collect::<Vec<_>>().join("\n");
        }
        self
    }

    /// What stands in when the model gives no summary: the previous one, and the newest of what was said since.
    pub fn without_model(session: &Session, replaces: usize, window: u64) -> Self {
        const NOTICE: &str =
            "No summary of the latest work could be made, so details are missing. Look at the files before you go on.";
        let mut sections = Self::latest(session);
        let is_report = |message: &Message| {
            matches!(message, Message::Assistant(_) | Message::BranchSummary(_)) && message.is_sent()
        };
        let reports = session.context().items()[..replaces]
            .iter()
            .filter(|item| is_report(&item.message));
        let recent = reports.map(|item| format!("- {}", text::clip(&text::squeeze(&item.message.transcript()), 400)));
        let lines: Vec<_> = sections.0[2].lines().map(String::from).chain(recent).collect();
        let mut room = window / 20;
        let fits = |line: &&String| {
            room.checked_sub(text::tokens(line) + 1)
                .inspect(|left| room = *left)
                .is_some()
        };
        let first = lines.len() - lines.iter().rev().take_while(fits).count();
        sections.0[2] = lines[first..].join("\n");
        sections.0[3] = format!("{NOTICE}\n{}", sections.0[3].trim_start_matches(NOTICE).trim_start())
            .trim_end()
            .into();
        // `over` puts these back.
        sections.0[..2].fill(String::new());
        sections
    }
}

impl fmt::Display for Sections {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let section = |((name, _), body): (&(&str, &str), &String)| {
            format!("## {name}\n{}", if body.is_empty() { NONE } else { body })
        };
        out.write_str(&NAMES.iter().zip(&self.0).map(section).collect::<Vec<_>>().join("\n\n"))
    }
}
