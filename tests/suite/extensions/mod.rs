//! Extensions and packages, with small Python programs as the extensions.

mod hooks;
mod life;
mod packages;
mod projects;
mod services;
mod waiting;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::support::*;

/// An extension that runs `body`, with the functions of `prelude.py`, and then serves.
fn source(body: &str) -> String {
    format!("{}\n{body}\nserve()\n", include_str!("prelude.py"))
}

fn executable(rig: &Rig, path: impl AsRef<Path>, content: &str) -> PathBuf {
    let path = rig.put(path, content);
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
    path
}

fn for_user(rig: &Rig, name: &str, body: &str) -> PathBuf {
    executable(rig, rig.agent_dir.join("extensions").join(name), &source(body))
}

fn for_project(rig: &Rig, name: &str, body: &str) -> PathBuf {
    executable(rig, Path::new(".pi/extensions").join(name), &source(body))
}

fn with_extension(body: &str) -> (Rig, Client) {
    let rig = Rig::new([]);
    for_user(&rig, "own", body);
    let agent = rig.start(&[]);
    (rig, agent)
}

/// Has the model make a call, and returns its result.
#[track_caller]
fn result_of(rig: &Rig, agent: &mut Client, reply: Reply) -> String {
    rig.model.script([reply]);
    agent.ask("Go.").said("toolResult").join("\n")
}

#[track_caller]
fn use_tool(rig: &Rig, agent: &mut Client, name: &str) -> String {
    result_of(rig, agent, call(name, json!({})))
}

fn errors(agent: &Client) -> String {
    let line = |error: &Value| format!("{}: {}\n", text_of(&error["event"]), text_of(&error["error"]));
    agent.seen.of_type("extension_error").iter().map(line).collect()
}
