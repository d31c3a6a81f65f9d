//! A session as one HTML page that needs nothing else: no script, no request. Whatever was said stays text.

mod chart;
mod markdown;
mod rows;
pub mod ticket;

use std::path::{Path, PathBuf};

use askama::Template;
use chart::Chart;
use rows::{Part, Row, SkillUse};

use crate::config::files;
use crate::protocol::reply::Totals;
use crate::protocol::{ErrorCode, Failure, SessionHeader};
use crate::session::entry::Kind;
use crate::session::{EntryRef, Session, store};

#[derive(Template)]
#[template(path = "page.html", config = "src/export/askama.toml")]
struct Page<'a> {
    title: String,
    header: &'a SessionHeader,
    totals: Totals,
    chart: Option<Chart>,
    sections: Vec<Section>,
}

/// A message of the active branch. A handoff has the turns that it replaced folded under it.
struct Section {
    row: Option<Row>,
    folded: Vec<Row>,
}

/// Writes the page to `path`, or under a name of its own in `folder`.
pub fn write_html(session: &mut Session, path: Option<PathBuf>, folder: &Path) -> Result<PathBuf, Failure> {
    let totals = session.totals();
    let items: Vec<_> = session
        .entries()
        .filter_map(|entry| Some((entry, session.item(entry)?)))
        .collect();
    let first_words = items
        .iter()
        .find(|(entry, _)| session.kind(*entry) == Kind::User)
        .map(|(_, item)| headline(&item.message.text()));
    let title = session.name().or(first_words).unwrap_or("rang session".into());
    if items.is_empty() {
        return Err(ErrorCode::NothingToDo.because("Nothing to export yet: the session has no messages"));
    }
    let (homes, mut sections, mut elsewhere) = (homes(session), Vec::new(), Vec::new());
    let mut folds = std::collections::HashMap::<_, Vec<_>>::new();
    for (entry, row) in rows::of(session, &items) {
        match homes[entry.position()] {
            Some(home) if home == entry => sections.push(Section {
                row: Some(row),
                folded: folds.remove(&entry).unwrap_or_default(),
            }),
            Some(handoff) => folds.entry(handoff).or_default().push(row),
            None => elsewhere.push(row),
        }
    }
    elsewhere.extend(folds.into_values().flatten());
    sections.extend((!elsewhere.is_empty()).then_some(Section {
        row: None,
        folded: elsewhere,
    }));
    let page = Page {
        title,
        header: session.header(),
        totals,
        chart: Chart::of(session, &items),
        sections,
    };

    let name = session.header().id.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let path = path.unwrap_or_else(|| folder.join(format!("rang-session-{name}.html")));
    save(&page, &path).map(|()| path)
}

fn save(page: &impl Template, path: &Path) -> Result<(), Failure> {
    let html = legible(
        &page
            .render()
            .map_err(|error| ErrorCode::InternalError.because(error.to_string()))?,
    );
    if store::read_header(path).is_ok() {
        return Err(
            ErrorCode::InvalidParams.because(format!("{} is a session file, and is not overwritten", path.display()))
        );
    }
    let written = std::fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| files::replace(path, html.as_bytes(), files::PRIVATE));
    written.map_err(|error| Failure::io(path, error))
}

fn headline(text: &str) -> String {
    let text = SkillUse::parse(text).map_or(text, |skill| skill.request);
    let line = text.trim().lines().next().unwrap_or_default();
    line.char_indices()
        .nth(80)
        .map_or(line.to_owned(), |(end, _)| format!("{}…", &line[..end]))
}

/// Drops a terminal's codes for colours and links, and spells out the characters that would hide or reorder text.
fn legible(html: &str) -> String {
    let unwanted = r"(\x1b\[[0-9;?]*[A-Za-z]|\x1b\][^\x07\x1b<\n]*(?:\x07|\x1b\\))|[\p{Cc}\u{202a}-\u{202e}\u{2066}-\u{2069}--\t\r\n]";
    let spell = |found: &regex::Captures| {
        found
            .get(1)
            .map_or(found[0].escape_unicode().to_string(), |_| String::new())
    };
    regex::Regex::new(unwanted)
        .expect("the pattern is fixed")
        .replace_all(html, spell)
        .into()
}

/// Where each entry is shown: as itself on the active branch, or under the summary there that stands for it.
fn homes(session: &Session) -> Vec<Option<EntryRef>> {
    let mut homes = vec![None; session.entries().count()];
    session
        .ancestors(session.leaf())
        .for_each(|entry| homes[entry.position()] = Some(entry));
    // Newest first, since the handoff of an earlier pass is itself among the turns of a later one.
    for summary in session
        .entries()
        .rev()
        .filter(|entry| session.kind(*entry) == Kind::BranchSummary)
    {
        let from = session
            .read::<crate::session::entry::BranchSummary>(summary)
            .and_then(|entry| session.find(&entry.from_id?).ok());
        let Some(home) = homes[summary.position()] else {
            continue;
        };
        for entry in session.ancestors(from) {
            match &mut homes[entry.position()] {
                Some(_) => break,
                empty => *empty = Some(home),
            }
        }
    }
    homes
}
