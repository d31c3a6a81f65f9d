//! What the user has answered with "Allow always". It is kept in the agent folder, where the model cannot write.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::rules;
use crate::config::{Environment, Findings, files};
use crate::protocol::{Failure, Need, text};

/// The approvals of one project. The file holds `{project, allow: [{permission, pattern}]}`.
#[derive(Clone)]
pub struct Approvals {
    path: PathBuf,
    project: String,
}

impl Approvals {
    pub(super) fn of_project(env: &Environment, project: &Path) -> Self {
        let project = project.to_string_lossy().into_owned();
        let hash = text::fingerprint(&[&project]);
        let path = env.state_dir().join(format!("approvals/{hash:016x}.json"));
        Self { path, project }
    }

    pub(super) fn remove_approved(&self, needs: &mut Vec<Need>) {
        if needs.is_empty() {
            return;
        }
        // The file is read each time, so that an approval given in one session holds for the others at once.
        let saved = self.read();
        needs.retain(|need| !saved.iter().any(|approval| covers(approval, need)));
    }

    /// A file that cannot be read approves nothing.
    fn read(&self) -> Vec<Value> {
        let mut file = Value::from(Findings::default().read_object(&self.path));
        // The file's name is only a hash, which another project's path may have too.
        if file["project"] != self.project {
            return Vec::new();
        }
        match file["allow"].take() {
            Value::Array(approvals) => approvals,
            _ => Vec::new(),
        }
    }

    pub async fn save(&self, needs: &[Need]) -> Result<(), Failure> {
        let mut added = Vec::new();
        for need in needs {
            if let Some(pattern) = &need.always {
                added.push(json!({"permission": need.permission, "pattern": pattern}));
            }
        }
        let project = self.project.clone();
        files::update_object(self.path.clone(), move |file| {
            let mut approvals = match file.get("allow") {
                Some(Value::Array(approvals)) => approvals.clone(),
                _ => Vec::new(),
            };
            approvals.extend(added);
            file.insert("project".into(), project.into());
            file.insert("allow".into(), approvals.into());
        })
        .await
    }
}

fn covers(approval: &Value, need: &Need) -> bool {
    // A need that offers no "Allow always" has to be asked about every time.
    if need.always.is_none() {
        return false;
    }
    let Some(pattern) = approval["pattern"].as_str() else {
        return false;
    };
    approval["permission"] == rules::permission_of(&need.permission) && pattern_covers(pattern, &need.pattern)
}

/// Only a `*` that is the whole last word or path component is a wildcard. Any other came from a name or an argument.
fn pattern_covers(pattern: &str, subject: &str) -> bool {
    if let Some(prefix) = pattern.strip_suffix('*')
        && (prefix.is_empty() || prefix.ends_with([' ', '/']))
    {
        let is_bare_command = prefix.strip_suffix(' ') == Some(subject);
        return subject.starts_with(prefix) || is_bare_command;
    }
    pattern == subject
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_final_star_of_its_own_is_a_wildcard() {
        let cases = [
            ("*", "anything", true),
            ("git log *", "git log -p", true),
            ("git log *", "git log", true),
            ("git log *", "git logs", false),
            ("/data/*", "/data/a/b", true),
            ("notes*", "notes.md", false),
            ("*.md", "notes.md", false),
            ("*.md", "*.md", true),
        ];
        for (pattern, subject, expected) in cases {
            assert_eq!(
                super::pattern_covers(pattern, subject),
                expected,
                "{pattern} on {subject}"
            );
        }
    }
}
