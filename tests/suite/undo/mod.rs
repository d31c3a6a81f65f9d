//! Checkpoints: whatever a run does to a workspace, a rewind takes it back.

mod commands;
mod discards;
mod files;
mod property;
mod repositories;
mod store;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::support::*;

/// The sandbox would stop some of the damage that these tests do.
const FULL_ACCESS: &[&str] = &["--permission-preset", "full-access"];

/// Runs a script as the user.
#[track_caller]
fn shell(rig: &Rig, script: &str) -> String {
    let done = Finished::of(rig.command("bash").args(["-ec", script]), b"");
    assert_eq!(done.status, 0, "{script}\n{}", done.stderr);
    done.stdout
}

/// A run in which the model runs one command, which has to succeed.
#[track_caller]
fn run_command(rig: &Rig, client: &mut Client, command: &str) -> Vec<Value> {
    rig.model.script([bash(command)]);
    let records = client.ask("Work.");
    let end = records.one("tool_execution_end");
    assert_eq!(end["isError"], false, "{end:#}");
    records
}

fn notices(records: &[Value]) -> String {
    let requests = records.of_type("extension_ui_request");
    let messages: Vec<_> = requests.iter().map(|request| text_of(&request["message"])).collect();
    messages.join("\n")
}

fn checkpoint_ids(client: &mut Client) -> Vec<String> {
    let list = client.get("list_checkpoints");
    let checkpoints = list["checkpoints"].as_array().unwrap();
    checkpoints
        .iter()
        .map(|checkpoint| text_of(&checkpoint["checkpointId"]))
        .collect()
}

/// The type, mode and content of everything under `root`, but for git's objects, which a rewind only adds to.
fn contents(root: &Path) -> BTreeMap<PathBuf, String> {
    let mut found = BTreeMap::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let metadata = path.symlink_metadata().unwrap();
            let mut content = Vec::new();
            if metadata.is_symlink() {
                content = fs::read_link(&path).unwrap().into_os_string().into_encoded_bytes();
            } else if metadata.is_file() {
                content = fs::read(&path).unwrap();
            } else if !path.ends_with("objects") {
                folders.push(path.clone());
            }
            found.insert(path, format!("{:o} {}", metadata.mode(), content.escape_ascii()));
        }
    }
    found
}

/// Names only what differs, since a workspace is too long to print.
#[track_caller]
fn assert_same(root: &Path, expected: &BTreeMap<PathBuf, String>) {
    let actual = contents(root);
    let paths = actual.keys().chain(expected.keys());
    let differing: Vec<_> = paths.filter(|path| actual.get(*path) != expected.get(*path)).collect();
    assert!(differing.is_empty(), "these differ: {differing:#?}");
}

/// Has the model run `command`, rewinds, and expects the workspace as it was.
#[track_caller]
fn assert_undone(rig: &Rig, command: &str) {
    let before = contents(&rig.work);
    let mut client = rig.start(FULL_ACCESS);
    run_command(rig, &mut client, command);
    assert!(contents(&rig.work) != before, "the command changed nothing");
    client.get("rewind");
    assert_same(&rig.work, &before);
}

/// The folder of the one workspace that has checkpoints.
fn store_of(rig: &Rig) -> PathBuf {
    let mut stores = fs::read_dir(rig.agent_dir.join("rang/checkpoints")).unwrap();
    stores.next().unwrap().unwrap().path()
}
