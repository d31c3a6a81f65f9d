//! Whether a project's `.pi` folder may load. The decisions are in `trust.json`, which pi shares.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Environment, Findings, Layer, files};
use crate::protocol::{ErrorCode, Failure};

/// What a user can do about an untrusted project.
pub const HOW_TO_TRUST: &str = "start rang with --approve, or send set_project_trust with \"trusted\": true";

/// The error for a resource that only an untrusted project has. `kind` is a word such as "Skill".
pub fn untrusted(kind: &str, name: &str) -> Failure {
    let why = format!("{kind} \"{name}\" belongs to a project that is not trusted. To trust it, {HOW_TO_TRUST}.");
    ErrorCode::UntrustedProject.because(why)
}

fn path(env: &Environment) -> PathBuf {
    env.agent_dir.join("trust.json")
}

/// The nearest saved decision applies, and without one the user's default, unless that is to ask.
///
/// The error says why the saved decisions cannot be read. The default does not apply then, as one of them may be no.
pub(super) fn decision(
    env: &Environment,
    cwd: &Path,
    user: &Layer,
    findings: &mut Findings,
) -> Result<Option<bool>, String> {
    let path = path(env);
    let saved = saved_decision(&path, cwd, findings).map_err(|problem| format!("{}: {problem}", path.display()))?;
    let default = match user.settings.default_project_trust.as_deref() {
        Some("always") => Some(true),
        Some("never") => Some(false),
        _ => None,
    };
    Ok(saved.or(default))
}

fn saved_decision(path: &Path, cwd: &Path, findings: &mut Findings) -> Result<Option<bool>, String> {
    let text = findings.read_optional(path).map_err(|error| error.to_string())?;
    let Some(text) = text else { return Ok(None) };
    if text.trim().is_empty() {
        return Err("the file is empty".into());
    }
    let decisions = files::parse_object(&text)?;
    for folder in files::real_path(cwd).ancestors() {
        match decisions.get(&*folder.to_string_lossy()) {
            None | Some(Value::Null) => {}
            Some(Value::Bool(trusted)) => return Ok(Some(*trusted)),
            Some(_) => return Err(format!("the entry for {} is neither true nor false", folder.display())),
        }
    }
    Ok(None)
}

pub async fn save(env: &Environment, cwd: &Path, trusted: bool) -> Result<(), Failure> {
    let folder = files::real_path(cwd).to_string_lossy().into_owned();
    files::update_object(path(env), move |decisions| {
        decisions.insert(folder, trusted.into());
    })
    .await
}
