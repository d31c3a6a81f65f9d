//! Judges by the user's later words whether a goal or constraint that the model has left out may have been withdrawn.

use std::collections::HashSet;

use crate::session::Session;
use crate::session::entry::{BranchSummary, Kind};

/// Words with which people take something back.
const RETRACTIONS: &str = "abandon|actually|after all|any more|anymore|can now|cancel|change of plan|changed my mind|\
    disregard|drop|forget|from now on|give up|ignore|instead|lift|lifted|may now|never mind|nevermind|new goal|new plan|\
    no longer|no need|rather|revoke|scrap|scratch|skip|stop|take back|take that back|withdraw|withdrawn";
/// Shorter words say little of what a line is about.
const MIN_WORD_BYTES: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Current,
    /// The user has spoken of it again, or has taken something back.
    InDoubt,
    /// The user has done both in one line.
    Withdrawn,
}

/// The lines that the user has written since the part of the history that the previous summary stands for.
pub(super) struct Remarks(Vec<Remark>);

struct Remark {
    words: HashSet<String>,
    may_retract: bool,
}

impl Remarks {
    pub fn in_context(session: &Session) -> Self {
        let mut said = Vec::new();
        for item in session.context().items() {
            let Some(entry) = item.entry else { continue };
            if session.kind(entry) == Kind::User {
                said.push(item.message.text());
            } else if session.kind(entry) == Kind::BranchSummary
                && let Some(summary) = session.read::<BranchSummary>(entry)
            {
                said.extend(summary.requests());
            }
        }
        Self::of(&said.join("\n"))
    }

    fn of(said: &str) -> Self {
        Self(said.lines().map(Remark::of).collect())
    }

    pub fn standing_of(&self, line: &str) -> Standing {
        let mut subject = words(line);
        subject.retain(|word| word.len() >= MIN_WORD_BYTES);
        let standings = self.0.iter().map(|remark| remark.standing_of(&subject));
        standings.max().unwrap_or(Standing::Current)
    }
}

impl Remark {
    fn of(line: &str) -> Self {
        let words = words(line);
        let spaced = format!(" {} ", words.join(" "));
        let has_retraction = RETRACTIONS
            .split('|')
            .any(|phrase| spaced.contains(&format!(" {phrase} ")));
        Self {
            // The list is English, so in another script anything may be a retraction.
            may_retract: has_retraction || !spaced.is_ascii(),
            words: words.into_iter().collect(),
        }
    }

    /// A remark is about a line if it has at least half of that line's words.
    fn standing_of(&self, subject: &[String]) -> Standing {
        let shared = subject.iter().filter(|word| self.words.contains(*word)).count();
        let is_about_it = shared > 0 && 2 * shared >= subject.len();
        match (is_about_it, self.may_retract) {
            (true, true) => Standing::Withdrawn,
            (false, false) => Standing::Current,
            _ => Standing::InDoubt,
        }
    }
}

fn words(line: &str) -> Vec<String> {
    let words = line.split(|character: char| !character.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_stands_until_the_user_speaks_against_it() {
        for (said, expected) in [
            ("", Standing::Current),
            ("Go on with the stopwatch.", Standing::Current),
            ("Tabs are ugly, use spaces.", Standing::InDoubt),
            ("Never mind all that.", Standing::InDoubt),
            ("改用空格。", Standing::InDoubt),
            ("Thanks.\nForget about tabs.", Standing::Withdrawn),
        ] {
            assert_eq!(Remarks::of(said).standing_of("- Use tabs"), expected, "{said}");
        }
    }
}
