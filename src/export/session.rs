//! The page of a session.

use std::path::{Path, PathBuf};

use askama::Template;

use super::chart::Chart;
use super::file;
use super::rows::{self, Part, SkillUse};
use super::sections::{self, Section};
use crate::protocol::reply::Totals;
use crate::protocol::{ErrorCode, Failure, SessionHeader};
use crate::session::entry::Kind;
use crate::session::{EntryRef, Item, Session};

const MAX_TITLE_CHARS: usize = 80;

#[derive(Template)]
#[template(path = "page.html", config = "src/export/askama.toml")]
struct Page<'a> {
    title: String,
    header: &'a SessionHeader,
    totals: Totals,
    chart: Option<Chart>,
    sections: Vec<Section>,
}

/// Writes the page to `path`, or under a name of its own in `folder`.
pub fn write_html(session: &mut Session, path: Option<PathBuf>, folder: &Path) -> Result<PathBuf, Failure> {
    let totals = session.totals();
    let mut items = Vec::new();
    for entry in session.entries() {
        if let Some(item) = session.item(entry) {
            items.push((entry, item));
        }
    }
    if items.is_empty() {
        return Err(ErrorCode::NothingToDo.because("Nothing to export yet: the session has no messages"));
    }
    let page = Page {
        title: title(session, &items),
        header: session.header(),
        totals,
        chart: Chart::new(session, &items),
        sections: sections::arrange(session, rows::build(session, &items)),
    };
    let path = path.unwrap_or_else(|| folder.join(default_file_name(session)));
    file::save(&page, &path)?;
    Ok(path)
}

fn default_file_name(session: &Session) -> String {
    let id = session
        .header()
        .id
        .replace(|character: char| !character.is_ascii_alphanumeric(), "-");
    format!("rang-session-{id}.html")
}

/// The session's name, or else the start of the user's first message.
fn title(session: &Session, items: &[(EntryRef, Item)]) -> String {
    if let Some(name) = session.name() {
        return name;
    }
    match items.iter().find(|(entry, _)| session.kind(*entry) == Kind::User) {
        Some((_, item)) => title_from_prompt(&item.message.text()),
        None => "rang session".to_owned(),
    }
}

fn title_from_prompt(prompt: &str) -> String {
    let request = match SkillUse::parse(prompt) {
        Some(skill) => skill.request,
        None => prompt,
    };
    let first_line = request.trim().lines().next().unwrap_or_default();
    match first_line.char_indices().nth(MAX_TITLE_CHARS) {
        Some((end, _)) => format!("{}…", &first_line[..end]),
        None => first_line.to_owned(),
    }
}
