//! Whether a project's `.pi` folder may load. The decisions are in `trust.json`, which pi shares.

use std::path::{Path, PathBuf};

use super::{Environment, Findings, Layer, files};
use crate::protocol::Failure;

/// What a user can do about an untrusted project.
pub const HOW_TO_TRUST: &str = "start rang with --approve, or send set_project_trust with \"trusted\": true";

fn path(env: &Environment) -> PathBuf {
    env.agent_dir.join("trust.json")
}

/// The nearest saved decision applies, and without one the user's default, unless that is to ask.
pub(super) fn decision(env: &Environment, cwd: &Path, user: &Layer, findings: &mut Findings) -> Option<bool> {
    let decisions = findings.read_object(&path(env));
    let saved = files::real_path(cwd)
        .ancestors()
        .find_map(|folder| decisions.get(folder.to_str()?)?.as_bool());
    saved.or(match user.settings.default_project_trust.as_deref() {
        Some("always") => Some(true),
        Some("never") => Some(false),
        _ => None,
    })
}

pub fn save(env: &Environment, cwd: &Path, trusted: bool) -> Result<(), Failure> {
    files::update_object(&path(env), |decisions| {
        decisions.insert(files::real_path(cwd).to_string_lossy().into(), trusted.into());
    })
}
