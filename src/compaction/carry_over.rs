//! What code carries from one compaction to the next: file lists, loaded skills and open todos.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::protocol::{Message, text};
use crate::resources::skill_named_in;
use crate::session::entry::{BranchSummary, Compaction, Kind};
use crate::session::{EntryRef, Item, Session};
use crate::tools::{path_argument, todo};

const TODOS_TAG: &str = "open-todos";
const SKILLS_TAG: &str = "loaded-skills";
// pi's clients look for the tags of the two file lists.
const READ_FILES_TAG: &str = "read-files";
const MODIFIED_FILES_TAG: &str = "modified-files";
/// The tags around the lists at the end of a summary.
pub(super) const TAGS: [&str; 4] = [TODOS_TAG, SKILLS_TAG, READ_FILES_TAG, MODIFIED_FILES_TAG];

/// The `details` of a compaction entry.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct CarryOver {
    read_files: BTreeSet<String>,
    modified_files: BTreeSet<String>,
    /// Each skill's file, by the skill's name.
    skills: BTreeMap<String, String>,
    /// The share of the context that the compaction saved.
    #[serde(rename = "yield", skip_serializing_if = "Option::is_none")]
    pub saved_share: Option<f64>,
}

impl CarryOver {
    pub fn of_latest_compaction(session: &Session) -> Self {
        if let Some(entry) = session.latest(Kind::Compaction)
            && let Some(compaction) = session.read::<Compaction>(entry)
        {
            return Self::from_details(compaction.details);
        }
        Self::default()
    }

    /// Another program may have written details of another shape. Those carry nothing over.
    fn from_details(details: Option<Value>) -> Self {
        Self::deserialize(details.unwrap_or_default()).unwrap_or_default()
    }

    /// Adds the files and skills that `items` used, and the files that the disk showed to have changed.
    pub fn add(&mut self, session: &Session, items: &[Item], changed_on_disk: &BTreeSet<String>) {
        let cwd_prefix = format!("{}/", session.header().cwd);
        let mut path_by_call_id = HashMap::new();
        for item in items {
            match &*item.message {
                Message::Assistant(reply) => {
                    for call in reply.calls() {
                        if let Some(path) = path_argument(call) {
                            path_by_call_id.insert(&call.id, path);
                        }
                    }
                }
                Message::ToolResult(result) if !result.is_error => {
                    if let Some(path) = path_by_call_id.get(&result.tool_call_id) {
                        self.add_call(&result.tool_name, path, &cwd_prefix);
                    }
                }
                Message::BranchSummary(_) => self.add_branch_summary(session, item),
                Message::User(_) | Message::Custom(_) => {
                    if let Some((name, file)) = skill_named_in(&item.message.text()) {
                        self.skills.insert(name.to_owned(), file.to_owned());
                    }
                }
                _ => {}
            }
        }
        self.modified_files.extend(changed_on_disk.iter().cloned());
        self.read_files.retain(|path| !self.modified_files.contains(path));
    }

    fn add_call(&mut self, tool: &str, path: &str, cwd_prefix: &str) {
        let relative = path.strip_prefix(cwd_prefix).unwrap_or(path);
        let relative = relative.trim_start_matches("./").to_owned();
        if tool == "edit" || tool == "write" {
            self.modified_files.insert(relative);
        } else if tool == "read" {
            if let Some(skill_folder) = path.strip_suffix("/SKILL.md") {
                let name = skill_folder.rsplit('/').next().unwrap_or(skill_folder);
                self.skills.insert(name.to_owned(), relative);
            } else {
                self.read_files.insert(relative);
            }
        }
    }

    /// A branch summary lists its files under the same keys as a compaction does.
    fn add_branch_summary(&mut self, session: &Session, item: &Item) {
        if let Some(entry) = item.entry
            && let Some(summary) = session.read::<BranchSummary>(entry)
        {
            let lists = Self::from_details(summary.details);
            self.read_files.extend(lists.read_files);
            self.modified_files.extend(lists.modified_files);
        }
    }

    /// The end of a summary. Each list of files takes at most a fortieth of the window.
    pub fn write(&self, session: &Session, window: u64) -> String {
        let todos = todo::List::of(session).open().unwrap_or_default();
        let mut skills = Vec::new();
        for (name, file) in &self.skills {
            skills.push(format!("{name}: read {file} again before you rely on it"));
        }
        let max_tokens = window / 40;
        let mut lists = tagged(TODOS_TAG, &todos);
        lists += &tagged(SKILLS_TAG, &skills.join("\n"));
        lists += &tagged(READ_FILES_TAG, &file_list(&self.read_files, max_tokens));
        lists += &tagged(MODIFIED_FILES_TAG, &file_list(&self.modified_files, max_tokens));
        lists
    }
}

fn tagged(tag: &str, body: &str) -> String {
    if body.is_empty() {
        return String::new();
    }
    format!("\n\n<{tag}>\n{body}\n</{tag}>")
}

/// One file to a line, and a count of those that do not fit.
fn file_list(files: &BTreeSet<String>, max_tokens: u64) -> String {
    let lines: Vec<&str> = files.iter().map(String::as_str).collect();
    let whole = lines.join("\n");
    let start = text::first_tokens(&whole, max_tokens);
    if start.len() == whole.len() {
        return whole;
    }
    let end_of_last_whole_line = start.rfind('\n').unwrap_or(0);
    let shown = &start[..end_of_last_whole_line];
    format!("{shown}\n... {} more", files.len() - shown.lines().count())
}

/// Remembers [`CarryOver::saved_share`], which is needed before every request and lies in a large entry.
#[derive(Default)]
pub(super) struct SavedShareCache {
    compaction: Cell<Option<EntryRef>>,
    saved_share: Cell<Option<f64>>,
}

impl SavedShareCache {
    pub fn of_latest_compaction(&self, session: &Session) -> Option<f64> {
        let latest = session.latest(Kind::Compaction);
        if self.compaction.get() != latest {
            self.compaction.set(latest);
            self.saved_share
                .set(CarryOver::of_latest_compaction(session).saved_share);
        }
        self.saved_share.get()
    }
}
