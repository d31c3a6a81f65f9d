//! What the user has allowed always. It is kept in the agent folder, where the model's commands cannot write.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::rules;
use crate::config::{Environment, Findings, files};
use crate::protocol::{Failure, Need, text};

pub struct Approvals {
    path: PathBuf,
    project: String,
}

impl Approvals {
    pub(super) fn of(env: &Environment, cwd: &Path) -> Self {
        let project = cwd.to_string_lossy().into_owned();
        Self {
            path: env
                .state_dir()
                .join(format!("approvals/{:016x}.json", text::fingerprint(&[&project]))),
            project,
        }
    }

    /// The file is read each time, so that what one session was told holds for the others at once.
    pub(super) fn remove_approved(&self, needs: &mut Vec<Need>) {
        if needs.is_empty() {
            return;
        }
        let file = Value::from(Findings::default().read_object(&self.path));
        let saved = file["allow"]
            .as_array()
            .filter(|_| file["project"] == self.project)
            .map_or(&[][..], Vec::as_slice);
        let covers = |approval: &Value, need: &Need| {
            // Only the last `*` is the approval's own. Any other came from a file name or an argument.
            let fits = |pattern: &str| match pattern.strip_suffix('*') {
                Some(start) if start.is_empty() || start.ends_with([' ', '/']) => {
                    need.pattern.starts_with(start) || start.strip_suffix(' ') == Some(&need.pattern)
                }
                _ => pattern == need.pattern,
            };
            approval["permission"] == rules::permission_of(&need.permission)
                && approval["pattern"].as_str().is_some_and(fits)
        };
        needs.retain(|need| need.always.is_none() || !saved.iter().any(|approval| covers(approval, need)));
    }

    pub fn save(&self, needs: &[Need]) -> Result<(), Failure> {
        files::update_object(&self.path, |file| {
            let mut allowed = file.get("allow").and_then(Value::as_array).cloned().unwrap_or_default();
            allowed.extend(
                needs
                    .iter()
                    .filter_map(|need| Some(json!({"permission": need.permission, "pattern": need.always.as_ref()?}))),
            );
            file.extend([
                ("project".into(), self.project.as_str().into()),
                ("allow".into(), allowed.into()),
            ]);
        })
    }
}
