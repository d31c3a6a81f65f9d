//! `write`, and the saving that `edit` shares.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Outcome, Workspace, arguments, parameters};
use crate::config::files;
use crate::protocol::{Object, ToolOutput};

/// The text of a larger file is left out of events.
const MAX_SHOWN_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
struct Args {
    path: String,
    content: String,
}

pub(super) fn describe() -> (String, Value) {
    let properties = json!({"path": {"type": "string"}, "content": {"type": "string"}});
    (
        "Create a file and its folders, or replace all of its content.".into(),
        parameters(2, properties),
    )
}

pub(super) fn run(workspace: &Workspace, args: &Object) -> Outcome {
    let Args { path: name, content } = arguments(args)?;
    let path = workspace.locate(&name);
    let _turn = take_turn();
    let old_size = path.metadata().ok().filter(|old| old.is_file()).map(|old| old.len());
    let before = old_size
        .filter(|size| *size <= MAX_SHOWN_BYTES as u64)
        .and_then(|_| std::fs::read(&path).ok());
    if content.contains('\u{fffd}') && before.as_deref().is_some_and(|before| str::from_utf8(before).is_err()) {
        return Err(format!(
            "{name} is not UTF-8, and this content would turn its other bytes into U+FFFD. Use edit."
        ));
    }
    if !workspace.cwd.is_dir() && path.starts_with(&workspace.cwd) {
        return Err(format!("The working folder {} does not exist", workspace.cwd.display()));
    }
    std::fs::create_dir_all(path.parent().unwrap_or(&path)).map_err(|error| format!("{name}: {error}"))?;
    save(&path, &name, content.as_bytes())?;
    let mut change = describe_change(&path, before.as_deref(), content.as_bytes());
    change["created"] = old_size.is_none().into();
    Ok(ToolOutput {
        structured_content: Some(change),
        ..ToolOutput::text(format!("Successfully wrote to {name}"))
    })
}

/// Keeps two sessions from each changing the old content of one file.
pub(super) fn take_turn() -> MutexGuard<'static, ()> {
    static CHANGING: Mutex<()> = Mutex::new(());
    CHANGING.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn save(path: &Path, name: &str, content: &[u8]) -> Result<(), String> {
    files::replace(path, content, files::ORDINARY).map_err(|error| format!("{name} was not changed: {error}"))
}

/// The text before and after, for an editor's diff view.
pub(super) fn describe_change(path: &Path, before: Option<&[u8]>, after: &[u8]) -> Value {
    let text = |bytes: &[u8]| (bytes.len() <= MAX_SHOWN_BYTES).then(|| String::from_utf8_lossy(bytes).into_owned());
    json!({"path": path.to_string_lossy(), "before": before.and_then(text), "after": text(after), "created": false})
}
