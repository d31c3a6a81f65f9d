//! `edit`: replaces spans of a file, and leaves every other byte as it was.

use serde::Deserialize;
use serde_json::{Value, json};

use super::matching::{self, Replacement};
use super::{Outcome, Workspace, arguments, diff, parameters, paths, write};
use crate::protocol::{Object, ToolOutput};

const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Deserialize)]
struct Args {
    path: String,
    edits: Vec<Replacement>,
}

pub(super) fn describe() -> (String, Value) {
    let edit = parameters(2, json!({"oldText": {"type": "string"}, "newText": {"type": "string"}}));
    let description = "Replace text in a file. Each oldText must occur exactly once in the file as it is now, \
                       and none may overlap. Put all changes to one file in one call.";
    (
        description.into(),
        parameters(
            2,
            json!({"path": {"type": "string"}, "edits": {"type": "array", "items": edit}}),
        ),
    )
}

pub(super) fn run(workspace: &Workspace, args: &Object) -> Outcome {
    let Args { path: name, edits } = arguments(&with_edits_as_list(args))?;
    let path = workspace.locate(&name);
    if paths::require_file(&path, &name)?.len() > MAX_FILE_BYTES {
        return Err(format!(
            "{name} is over the limit of {} MiB for edit",
            MAX_FILE_BYTES >> 20
        ));
    }
    let _turn = write::take_turn();
    let before = std::fs::read(&path).map_err(|error| format!("{name}: {error}"))?;
    let after = matching::apply(&before, &edits).map_err(|problem| format!("{name} was not changed: {problem}"))?;
    write::save(&path, &name, &after)?;
    Ok(ToolOutput {
        details: Some(diff::describe(
            &name,
            &String::from_utf8_lossy(&before),
            &String::from_utf8_lossy(&after),
        )),
        structured_content: Some(write::describe_change(&path, Some(&before), &after)),
        ..ToolOutput::text(format!("Successfully replaced {} block(s) in {name}.", edits.len()))
    })
}

/// Models also send one edit at the top level, as a bare object, or as JSON inside a string.
fn with_edits_as_list(args: &Object) -> Object {
    let mut args = args.clone();
    let given = match args.remove("edits") {
        Some(Value::String(text)) => serde_json::from_str(&text).unwrap_or(Value::String(text)),
        other => other.unwrap_or_default(),
    };
    let mut edits = match given {
        Value::Array(edits) => edits,
        Value::Null => Vec::new(),
        single => vec![single],
    };
    if args.get("oldText").is_some_and(|text| !text.is_null()) {
        edits.push(args.clone().into());
    }
    args.insert("edits".into(), edits.into());
    args
}
