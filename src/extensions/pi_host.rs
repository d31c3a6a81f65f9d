//! The Node program that runs pi's extensions. The binary carries it, and its source is in `clients/pi-host`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};
use std::{fs, io};

use serde::Serialize;

use super::tampering::{is_exposed, places_of_the_model};
use crate::agent::Agent;
use crate::config::pi_runtime::{MIN_NODE_VERSION, PiRuntime};
use crate::config::{Environment, files};
use crate::host::PeerKind;
use crate::os::off_thread;
use crate::protocol::reply::SourceInfo;
use crate::protocol::text;
use crate::resources::{Extension, PiModule};

/// Room for what pi's package allocates as it loads, which saves the garbage collections of a small heap.
const HEAP_FLAG: &str = "--min-semi-space-size=16";
/// Large packages are transpiled at their first start, one after the other.
const START_TIMEOUT: Duration = Duration::from_secs(120);
const ENTRY: &str = "start.mjs";
/// Moves the protocol to descriptors 3 and 4, where nothing that an extension or a child of it prints can reach it.
const REDIRECT: &str = r#"exec "$@" 3<&0 4>&1 0</dev/null 1>&2"#;

struct SourceFile {
    name: &'static str,
    text: &'static str,
}

macro_rules! source_file {
    ($folder:literal, $name:literal) => {
        SourceFile {
            name: $name,
            text: include_str!(concat!("../../clients/pi-host/", $folder, "/", $name)),
        }
    };
}

/// `main.js` is the bundle of the TypeScript. The others are loaded by their paths.
const FILES: &[SourceFile] = &[
    source_file!("generated", "main.js"),
    source_file!("src", "guard.cjs"),
    source_file!("src", "handover.ts"),
    source_file!("src", "preload.cjs"),
    source_file!("src", "start.mjs"),
];

/// The program's one argument.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Launch<'a> {
    min_node_version: &'a str,
    pi_package: &'a Path,
    agent_dir: &'a Path,
    cache_dir: &'a Path,
    modules: Vec<Module<'a>>,
    /// The folder with the `pi` that starts rang.
    pi_command: &'a Path,
    /// Whether the host runs in the sandbox, where it can read no key.
    is_confined: bool,
    /// The places from which a nested session may load no module, unless that is in one of `approved`.
    writable: Vec<PathBuf>,
    approved: Vec<PathBuf>,
    /// Set if the model can write to one of the modules, and so to the files that it imports.
    watched: Option<Watched>,
    transpiled_dir: Option<PathBuf>,
}

/// No code is loaded from `places` that has changed since the client approved it, except from the agent folder.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Watched {
    places: Vec<PathBuf>,
    agent_dir: PathBuf,
    approved_at_ms: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Module<'a> {
    path: &'a Path,
    source_info: &'a SourceInfo,
}

/// Commands cannot write here, so none can change the host or the code that Node has compiled for it.
pub(super) fn home(env: &Environment) -> PathBuf {
    env.state_dir().join("pi-host")
}

/// The extension that runs `modules`. `pi_command` is the folder with the `pi` that they get.
pub(super) async fn as_extension(
    agent: &Agent,
    runtime: &PiRuntime,
    modules: &[PiModule],
    kind: PeerKind,
    pi_command: &Path,
) -> Result<Extension, String> {
    let env = &agent.host.env;
    let is_confined = kind == PeerKind::ProjectExtension;
    let home = home(env);
    let cache_dir = home.join("cache");
    let unpacked = off_thread(move || unpack(&home).map_err(|error| files::state_failure(&home, error).message));
    let entry = unpacked.await?.join(ENTRY);
    let mut approved = vec![files::real_path(&env.agent_dir)];
    for module in modules {
        approved.push(files::real_path(&module.home));
        // The workspace may lie inside the home, and the innermost place counts.
        approved.push(files::real_path(&module.path));
    }
    let mut launch = Launch {
        min_node_version: MIN_NODE_VERSION,
        pi_package: &runtime.package,
        agent_dir: &env.agent_dir,
        cache_dir: &cache_dir,
        modules: Vec::new(),
        pi_command,
        is_confined,
        writable: Vec::new(),
        approved,
        watched: None,
        transpiled_dir: None,
    };
    if !is_confined {
        launch.writable = places_of_the_model(agent).await;
        launch.watched = watched(agent, modules, &launch.writable);
        launch.transpiled_dir = Some(cache_dir.join("transpiled"));
    }
    for PiModule { path, source_info, .. } in modules {
        launch.modules.push(Module { path, source_info });
    }
    let launch = serde_json::to_string(&launch).map_err(|error| error.to_string())?;
    let mut command: Vec<PathBuf> = ["/bin/sh", "-c", REDIRECT, "sh"].map(PathBuf::from).into();
    command.extend([runtime.node.clone(), HEAP_FLAG.into(), entry.clone(), launch.into()]);
    Ok(Extension {
        path: entry,
        command,
        is_of_project: is_confined,
        variables: variables(agent, is_confined),
        start_timeout: START_TIMEOUT,
        libraries: Vec::new(),
        prints_for_user: true,
    })
}

fn watched(agent: &Agent, modules: &[PiModule], writable: &[PathBuf]) -> Option<Watched> {
    // Such a module may lie in the workspace of another session, which is not among `writable`.
    let mut places = Vec::new();
    for module in modules {
        if is_exposed(agent, &module.home) {
            places.push(files::real_path(module.path.parent().unwrap_or(&module.path)));
        }
    }
    if places.is_empty() {
        return None;
    }
    places.extend_from_slice(writable);
    let approved_at = agent.host.extensions_approved_at().duration_since(UNIX_EPOCH);
    Some(Watched {
        places,
        agent_dir: files::real_path(&agent.host.env.agent_dir),
        approved_at_ms: approved_at.unwrap_or_default().as_secs_f64() * 1000.0,
    })
}

fn variables(agent: &Agent, is_confined: bool) -> BTreeMap<OsString, OsString> {
    let mut variables = BTreeMap::new();
    // As in pi, `fetch` goes by the proxy variables.
    variables.insert("NODE_USE_ENV_PROXY".into(), "1".into());
    // The host of a rang that an extension has started must not send its calls to that extension's session.
    variables.insert("RANG_PI_BRIDGE".into(), "".into());
    if is_confined {
        return variables;
    }
    // Other copies of the transpiler would run what they find in the temporary folder, where commands can write.
    variables.insert("JITI_FS_CACHE".into(), "false".into());

    let env = &agent.host.env;
    let project = agent.project();
    let of_commands = project.models.secrets().without_keys(env);
    for (name, value) in env.vars.iter() {
        if !of_commands.contains_key(name) {
            variables.insert(name.clone(), value.clone());
        }
    }
    if let Some(provider) = project.models.provider_of_flags(&agent.host.options) {
        variables.insert("RANG_PI_PROVIDER".into(), provider.to_string().into());
    }
    if let Some(proxy) = &project.config.settings.http_proxy {
        for name in ["HTTP_PROXY", "HTTPS_PROXY"] {
            variables.insert(name.into(), env.var(name).unwrap_or(proxy).into());
        }
    }
    variables
}

/// Returns the folder with this version of the source, which is whole or absent at every moment.
fn unpack(home: &Path) -> io::Result<PathBuf> {
    let texts: Vec<_> = FILES.iter().map(|file| file.text).collect();
    let folder = home.join(format!("{:016x}", text::fingerprint(&texts)));
    if folder.is_dir() {
        return Ok(folder);
    }
    fs::create_dir_all(home)?;
    let draft = tempfile::tempdir_in(home)?;
    fs::write(draft.path().join("package.json"), r#"{"type": "module"}"#)?;
    for file in FILES {
        fs::write(draft.path().join(file.name), file.text)?;
    }
    match fs::rename(draft.path(), &folder) {
        // Another session may have been quicker.
        Err(error) if !folder.is_dir() => Err(error),
        _ => Ok(folder),
    }
}
