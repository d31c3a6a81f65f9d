//! The six sections that the model writes, and how they are read from its reply.

use std::fmt;

use super::carry_over::TAGS;
use super::requests;
use crate::session::Session;
use crate::session::entry::{Compaction, Kind};

/// The text under each heading. A section with nothing to say is empty.
#[derive(Debug, Clone, Default)]
pub(super) struct Sections {
    pub goal: String,
    pub constraints: String,
    pub work_completed: String,
    pub active_context: String,
    remaining_tasks: String,
    next_steps: String,
    /// Goals and constraints of earlier summaries that the model has left out since. Code writes this one.
    pub no_longer_listed: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Heading {
    Goal,
    Constraints,
    WorkCompleted,
    ActiveContext,
    RemainingTasks,
    NextSteps,
    NoLongerListed,
}

impl Heading {
    /// All that the model writes.
    const ALL: [Self; 6] = [
        Self::Goal,
        Self::Constraints,
        Self::WorkCompleted,
        Self::ActiveContext,
        Self::RemainingTasks,
        Self::NextSteps,
    ];

    fn title(self) -> &'static str {
        match self {
            Self::Goal => "Final goal",
            Self::Constraints => "Constraints",
            Self::WorkCompleted => "Work completed",
            Self::ActiveContext => "Active context",
            Self::RemainingTasks => "Remaining tasks",
            Self::NextSteps => "Next steps",
            Self::NoLongerListed => "No longer listed",
        }
    }

    /// The title of the same section in a summary that pi wrote, where it differs.
    fn pi_title(self) -> Option<&'static str> {
        match self {
            Self::Goal => Some("Goal"),
            Self::Constraints => Some("Constraints & Preferences"),
            Self::WorkCompleted => Some("Progress"),
            Self::ActiveContext => Some("Critical Context"),
            Self::RemainingTasks | Self::NextSteps | Self::NoLongerListed => None,
        }
    }
}

impl Sections {
    /// Reads the model's reply. The error says why the reply is of no use.
    pub fn parse(reply: &str) -> Result<Self, String> {
        let parsed = ParsedSummary::of(reply);
        let mut missing = Vec::new();
        for heading in Heading::ALL {
            if !parsed.found.contains(&heading) {
                missing.push(heading.title());
            }
        }
        if !missing.is_empty() {
            return Err(format!("it lacks the section(s) {}", missing.join(", ")));
        }
        let sections = parsed.sections;
        if Heading::ALL.iter().all(|heading| sections.body(*heading).is_empty()) {
            return Err("all its sections are empty".into());
        }
        Ok(sections)
    }

    /// Reads a summary that need not have the headings. One that has none of them counts as work completed.
    pub fn of_any_form(summary: &str) -> Self {
        // The user's requests come first, and may hold anything, headings too.
        let start = summary.rfind("\n## Final goal\n").unwrap_or(0);
        let mut parsed = ParsedSummary::of(&summary[start..]);
        if parsed.found.is_empty() {
            parsed.sections.work_completed = summary.into();
        }
        parsed.sections
    }

    pub fn of_latest_compaction(session: &Session) -> Self {
        if let Some(entry) = session.latest(Kind::Compaction)
            && let Some(compaction) = session.read::<Compaction>(entry)
        {
            return Self::of_any_form(&compaction.summary);
        }
        Self::default()
    }

    fn body(&self, heading: Heading) -> &str {
        match heading {
            Heading::Goal => &self.goal,
            Heading::Constraints => &self.constraints,
            Heading::WorkCompleted => &self.work_completed,
            Heading::ActiveContext => &self.active_context,
            Heading::RemainingTasks => &self.remaining_tasks,
            Heading::NextSteps => &self.next_steps,
            Heading::NoLongerListed => &self.no_longer_listed,
        }
    }

    fn body_mut(&mut self, heading: Heading) -> &mut String {
        match heading {
            Heading::Goal => &mut self.goal,
            Heading::Constraints => &mut self.constraints,
            Heading::WorkCompleted => &mut self.work_completed,
            Heading::ActiveContext => &mut self.active_context,
            Heading::RemainingTasks => &mut self.remaining_tasks,
            Heading::NextSteps => &mut self.next_steps,
            Heading::NoLongerListed => &mut self.no_longer_listed,
        }
    }
}

impl fmt::Display for Sections {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut parts = Vec::new();
        for heading in Heading::ALL {
            let body = match self.body(heading) {
                "" => "None.",
                body => body,
            };
            parts.push(format!("## {}\n{body}", heading.title()));
        }
        if !self.no_longer_listed.is_empty() {
            parts.push(format!(
                "## {}\n{}",
                Heading::NoLongerListed.title(),
                self.no_longer_listed
            ));
        }
        out.write_str(&parts.join("\n\n"))
    }
}

#[derive(Default)]
struct ParsedSummary {
    sections: Sections,
    /// The headings that the text has. If one comes again, it is an ordinary line.
    found: Vec<Heading>,
}

impl ParsedSummary {
    fn of(summary: &str) -> Self {
        let mut parsed = Self::default();
        let mut current = None;
        for line in summary.lines() {
            if let Some(title_line) = TitleLine::parse(line) {
                if let Some(heading) = title_line.heading()
                    && !parsed.found.contains(&heading)
                {
                    parsed.found.push(heading);
                    parsed.add_line(heading, title_line.rest);
                    current = Some(heading);
                    continue;
                }
                // Code writes that section, so the model's version is left out.
                if title_line.title.eq_ignore_ascii_case(requests::TITLE) {
                    current = None;
                }
            }
            let Some(heading) = current else { continue };
            if line.starts_with("## ") {
                // The sections are to be the only headings of their level.
                parsed.add_line(heading, &format!("#{line}"));
            } else {
                parsed.add_line(heading, line);
            }
        }
        for &heading in &parsed.found {
            let body = parsed.sections.body_mut(heading);
            *body = trim_body(body).to_owned();
        }
        parsed
    }

    fn add_line(&mut self, heading: Heading, line: &str) {
        let body = self.sections.body_mut(heading);
        body.push_str(line);
        body.push('\n');
    }
}

/// A line such as `## Title`, `# 1. Title: text` or `**Title:**`.
struct TitleLine<'a> {
    title: &'a str,
    /// The text after the colon.
    rest: &'a str,
    is_second_level: bool,
}

impl<'a> TitleLine<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (title, rest) = line.split_once(':').unwrap_or((line, ""));
        let rest = rest.trim_matches(['*', ' ']);
        let is_bold_title = line.starts_with("**") && rest.is_empty();
        if !line.starts_with('#') && !is_bold_title {
            return None;
        }
        Some(Self {
            title: title.trim_matches(|character: char| !character.is_alphabetic()),
            rest,
            is_second_level: line.starts_with("## "),
        })
    }

    fn heading(&self) -> Option<Heading> {
        for heading in Heading::ALL.into_iter().chain([Heading::NoLongerListed]) {
            let has_pi_title = self.is_second_level && heading.pi_title() == Some(self.title);
            if has_pi_title || self.title.eq_ignore_ascii_case(heading.title()) {
                return Some(heading);
            }
        }
        None
    }
}

/// A section's text without the tagged lists that may follow it. It is empty if it only says "None".
fn trim_body(mut body: &str) -> &str {
    for tag in TAGS {
        if let Some(list_start) = body.find(&format!("\n<{tag}>")) {
            body = &body[..list_start];
        }
    }
    let body = body.trim();
    if body.trim_matches(['-', '.', ' ']).eq_ignore_ascii_case("none") {
        return "";
    }
    body
}
