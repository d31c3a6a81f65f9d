//! The `pi` that pi's extensions find, on `PATH` and as `process.argv[1]`. It starts rang.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::{NamedTempFile, TempDir};

use super::tampering::places_of_the_model;
use crate::agent::Agent;
use crate::config::pi_runtime::PACKAGE_NAME;
use crate::config::{INHERITED_RULES, WritablePlaces, files};
use crate::os::off_thread;
use crate::permissions::bash_syntax::quoted;
use crate::protocol::{Preset, json};

/// These are set for the host, and go back to what the user had.
const HOST_VARIABLES: [&str; 5] = [
    "RANG_EXTENSION",
    "RANG_PI_BRIDGE",
    "NODE_OPTIONS",
    "NODE_USE_ENV_PROXY",
    "JITI_FS_CACHE",
];
/// For `node process.argv[1]`.
const NODE_SCRIPT: &str =
    "process.execve(`${import.meta.dirname}/pi`, [\"pi\", ...process.argv.slice(2)], process.env);\n";

/// A folder with that command. Each session has its own, since the command holds the session's rules.
pub(super) struct PiCommand {
    folder: TempDir,
}

impl PiCommand {
    /// Makes the folder in `home`. `package` is pi's npm package.
    pub async fn create(agent: &Agent, home: PathBuf, package: PathBuf) -> io::Result<Self> {
        let folder = off_thread(move || make_folder(&home, &package)).await?;
        let command = Self { folder };
        command.write_rules(agent).await?;
        Ok(command)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Gives each `pi` that starts from now on the rules that the session has now.
    pub async fn write_rules(&self, agent: &Agent) -> io::Result<()> {
        let script = script(agent).await;
        let folder = self.folder().to_owned();
        off_thread(move || replace_script(&folder, &script)).await
    }
}

async fn script(agent: &Agent) -> String {
    let options = agent.host.current_options();
    let mut rules = options.rules_to_inherit();
    // The other presets let the model write everywhere, nowhere, or only after a question.
    if agent.project().policy.state().preset == Preset::Workspace {
        rules.places = Some(writable_places(agent).await);
    }
    let mut script = String::from("#!/bin/sh\n");
    for name in HOST_VARIABLES {
        script += &match agent.host.env.var(name) {
            Some(value) => format!("export {name}={}\n", quoted(value)),
            None => format!("unset {name}\n"),
        };
    }
    script += &format!("export {INHERITED_RULES}={}\n", quoted(&json::to_string(&rules)));
    let program = options.program.as_deref().unwrap_or(Path::new("rang"));
    script += &format!("exec {} \"$@\"\n", quoted(&program.to_string_lossy()));
    script
}

async fn writable_places(agent: &Agent) -> WritablePlaces {
    let writable = places_of_the_model(agent).await;
    let mut protected = agent.project().policy.protected_places().to_vec();
    // The copies are closed to the session, but its tasks work in them, and may start a subagent there.
    let copies = files::real_path(&agent.host.env.copies_dir());
    protected.retain(|place| *place != copies);
    WritablePlaces { writable, protected }
}

fn make_folder(home: &Path, package: &Path) -> io::Result<TempDir> {
    fs::create_dir_all(home)?;
    let folder = TempDir::with_prefix_in("command-", home)?;
    fs::write(folder.path().join("pi.mjs"), NODE_SCRIPT)?;
    // Some extensions find pi's package by resolving its name from `process.argv[1]`.
    let link = folder.path().join("node_modules").join(PACKAGE_NAME);
    fs::create_dir_all(link.parent().unwrap_or(folder.path()))?;
    symlink(package, link)?;
    Ok(folder)
}

/// A `pi` that starts meanwhile finds the old script or the new one, whole.
fn replace_script(folder: &Path, script: &str) -> io::Result<()> {
    let draft = NamedTempFile::new_in(folder)?.into_temp_path();
    fs::write(&draft, script)?;
    fs::set_permissions(&draft, fs::Permissions::from_mode(0o755))?;
    Ok(draft.persist(folder.join("pi"))?)
}
