//! What code carries from one compaction to the next: file lists, loaded skills and open todos.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::protocol::{Message, text};
use crate::resources::skill_named_in;
use crate::session::entry::{BranchSummary, Compaction, Kind};
use crate::session::{Item, Session};
use crate::tools::todo;

/// The last two are pi's, which its clients look for.
pub(super) const TAGS: [&str; 4] = ["open-todos", "loaded-skills", "read-files", "modified-files"];

/// The `details` of a compaction entry.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Carried {
    read_files: BTreeSet<String>,
    modified_files: BTreeSet<String>,
    /// Each skill's file, by name.
    skills: BTreeMap<String, String>,
    /// The share of the context that the compaction saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#yield: Option<f64>,
}

impl Carried {
    pub fn latest(session: &Session) -> Self {
        let entry = session
            .latest(Kind::Compaction)
            .and_then(|entry| session.read::<Compaction>(entry));
        entry
            .and_then(|entry| Self::deserialize(entry.details?).ok())
            .unwrap_or_default()
    }

    /// Adds the calls in `items` that succeeded, the lists of their handoffs, and what the disk showed.
    pub fn add(&mut self, session: &Session, items: &[Item], changed_on_disk: &BTreeSet<String>) {
        let cwd = format!("{}/", session.header().cwd);
        let mut paths = HashMap::new();
        for item in items {
            match &*item.message {
                Message::Assistant(reply) => paths.extend(
                    reply
                        .calls()
                        .filter_map(|call| Some((&call.id, crate::tools::path_argument(call)?))),
                ),
                Message::ToolResult(result) if !result.is_error => {
                    let Some(path) = paths.get(&result.tool_call_id) else {
                        continue;
                    };
                    let name = path
                        .strip_prefix(&cwd)
                        .unwrap_or(path)
                        .trim_start_matches("./")
                        .to_owned();
                    match (result.tool_name.as_str(), path.strip_suffix("/SKILL.md")) {
                        ("read", Some(folder)) => drop(
                            self.skills
                                .insert(folder.rsplit('/').next().unwrap_or(folder).into(), name),
                        ),
                        ("read", None) => drop(self.read_files.insert(name)),
                        ("edit" | "write", _) => drop(self.modified_files.insert(name)),
                        _ => {}
                    }
                }
                Message::BranchSummary(_) => {
                    let details = item
                        .entry
                        .and_then(|entry| session.read::<BranchSummary>(entry)?.details);
                    let mut lists = details
                        .and_then(|details| Self::deserialize(details).ok())
                        .unwrap_or_default();
                    self.read_files.append(&mut lists.read_files);
                    self.modified_files.append(&mut lists.modified_files);
                }
                message @ (Message::User(_) | Message::Custom(_)) => {
                    self.skills
                        .extend(skill_named_in(&message.text()).map(|(name, file)| (name.to_owned(), file.to_owned())));
                }
                _ => {}
            }
        }
        self.modified_files.extend(changed_on_disk.iter().cloned());
        self.read_files.retain(|path| !self.modified_files.contains(path));
    }

    /// The end of a summary. Each list of files takes at most a fortieth of the window.
    pub fn write(&self, session: &Session, window: u64) -> String {
        let files = |all: &BTreeSet<String>| {
            let joined = all.iter().map(String::as_str).collect::<Vec<_>>().join("\n");
            match text::first_tokens(&joined, window / 40) {
                whole if whole.len() == joined.len() => joined,
                part => {
                    let shown = part.rsplit_once('\n').map_or("", |(lines, _)| lines);
                    format!("{shown}\n... {} more", all.len() - shown.lines().count())
                }
            }
        };
        let skills = self
            .skills
            .iter()
            .map(|(name, file)| format!("{name}: read {file} again before you rely on it"));
        let bodies = [
            todo::List::of(session).open().unwrap_or_default(),
            skills.collect::<Vec<_>>().join("\n"),
            files(&self.read_files),
            files(&self.modified_files),
        ];
        let filled = TAGS.iter().zip(bodies).filter(|(_, body)| !body.is_empty());
        filled
            .map(|(tag, body)| format!("\n\n<{tag}>\n{body}\n</{tag}>"))
            .collect()
    }
}
