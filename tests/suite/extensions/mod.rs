//! Extensions and packages, with small Python programs as the extensions.

mod builtin_calls;
mod fetching;
mod hooks;
mod life;
mod lifecycle;
mod moments;
mod packages;
mod pi_modules;
mod pi_runtime;
mod projects;
mod providers;
mod services;
mod subagents;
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

pub fn for_user(rig: &Rig, name: &str, body: &str) -> PathBuf {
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

#[track_caller]
fn rang(rig: &Rig, args: &[&str]) -> String {
    let done = rig.run(args, "");
    assert_eq!(done.status, 0, "{done:#?}");
    done.stdout
}

/// Puts a program into a folder at the start of `PATH`.
pub fn put_on_path(rig: &mut Rig, name: &str, content: &str) -> PathBuf {
    let folder = rig.root.join("bin");
    let path = format!("{}:{}", folder.display(), rig.env["PATH"]);
    rig.env.insert("PATH".into(), path);
    executable(rig, folder.join(name), content)
}

/// A `node` that gets ready as the host would, and loads nothing.
const STAND_IN_NODE: &str = r#"#!/bin/sh
[ "$1" = --version ] && echo v24.1.0 && exit
echo '{"type":"extension_ready"}' >&4
exec /bin/cat <&3 >/dev/null
"#;

fn put_pi_package(rig: &Rig, folder: &Path, version: &str) {
    let manifest = json!({"name": "@earendil-works/pi-coding-agent", "version": version});
    rig.put(folder.join("package.json"), manifest.to_string());
}

/// A rig in which pi's modules are found and listed, without Node.
fn with_stand_in_runtime() -> Rig {
    let mut rig = Rig::new([]);
    put_on_path(&mut rig, "node", STAND_IN_NODE);
    let package = rig
        .agent_dir
        .join("rang/pi/node_modules/@earendil-works/pi-coding-agent");
    put_pi_package(&rig, &package, "1.11.0");
    rig
}

/// The extensions that a session has, with the agent folder and the workspace left out of their paths.
fn listed(rig: &Rig, flags: &[&str]) -> Vec<String> {
    let loaded = rig.start(flags).get("reload");
    let mut paths = Vec::new();
    for path in loaded["extensions"].as_array().unwrap() {
        let path = Path::new(path.as_str().unwrap());
        let short = path.strip_prefix(&rig.agent_dir).or(path.strip_prefix(&rig.work));
        paths.push(short.unwrap_or(path).display().to_string());
    }
    paths
}
