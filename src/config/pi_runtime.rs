//! Finds what pi's extensions run on: Node, and pi's own npm package. Only files are read, and nothing is started.

use std::path::{Path, PathBuf};

use super::packages::installed_version;
use super::{Environment, Findings, Settings, files};
use crate::os::programs::{self, is_program};

pub const PACKAGE_NAME: &str = "@earendil-works/pi-coding-agent";
/// The version that the host is tested with. An older one lacks parts that the host calls.
pub const TESTED_VERSION: &str = "1.11.0";
/// What that version needs.
pub const MIN_NODE_VERSION: &str = "22.19";

const HOW_TO_FETCH: &str = "Run `rang install --pi` to fetch it.";

#[derive(Clone)]
pub struct PiRuntime {
    pub node: PathBuf,
    /// The folder with pi's `package.json`.
    pub package: PathBuf,
}

impl PiRuntime {
    /// The error is one message, which says how to get all that is missing.
    pub fn find(env: &Environment, settings: &Settings) -> Result<Self, String> {
        match (find_node(env, settings), find_package(env, settings)) {
            (Ok(node), Ok(package)) => Ok(Self { node, package }),
            (Err(problem), Ok(_)) | (Ok(_), Err(problem)) => Err(problem),
            (Err(of_node), Err(of_package)) => Err(format!("{of_node} {of_package}")),
        }
    }
}

pub fn find_node(env: &Environment, settings: &Settings) -> Result<PathBuf, String> {
    let need = format!("pi's extensions need Node {MIN_NODE_VERSION} or later");
    let Some(setting) = &settings.node_path else {
        let found = on_path(env, "node").next();
        return found.ok_or(format!(
            "{need}, and there is no node on PATH. Install it, or set nodePath."
        ));
    };
    let node = env.resolve(&env.agent_dir, setting);
    if !is_program(&node) {
        return Err(format!("{need}, and nodePath names no program: {}.", node.display()));
    }
    Ok(node)
}

/// The setting decides. Without it, rang's own copy comes first, since that is the tested one.
pub fn find_package(env: &Environment, settings: &Settings) -> Result<PathBuf, String> {
    let need = format!("pi's extensions need the npm package {PACKAGE_NAME}, version {TESTED_VERSION} or later");
    if let Some(setting) = &settings.pi_package_path {
        let folder = env.resolve(&env.agent_dir, setting);
        if !is_pi_package(&folder) || !is_new_enough(&folder) {
            return Err(format!(
                "{need}, and piPackagePath names something else: {}.",
                folder.display()
            ));
        }
        return Ok(folder);
    }
    let mut too_old = None;
    for folder in package_candidates(env) {
        if !is_pi_package(&folder) {
            continue;
        }
        if is_new_enough(&folder) {
            return Ok(folder);
        }
        too_old.get_or_insert(folder);
    }
    let Some(folder) = too_old else {
        return Err(format!("{need}, which was not found. {HOW_TO_FETCH}"));
    };
    let version = installed_version(&folder).unwrap_or_default();
    Err(format!(
        "{need}, and {} has {version}. {HOW_TO_FETCH}",
        folder.display()
    ))
}

/// Where `rang install --pi` has npm install the package.
pub fn own_folder(env: &Environment) -> PathBuf {
    env.state_dir().join("pi")
}

/// Where `npm install --global` puts packages, unless npm is set up otherwise.
pub fn global_modules(env: &Environment) -> Option<PathBuf> {
    let node = files::real_path(&on_path(env, "node").next()?);
    Some(node.parent()?.parent()?.join("lib/node_modules"))
}

fn package_candidates(env: &Environment) -> Vec<PathBuf> {
    let installed_in = |folder: &Path| folder.join("node_modules").join(PACKAGE_NAME);
    let mut candidates = vec![installed_in(&own_folder(env))];
    // An editor's PATH often lacks pi, so those who come from pi-acp name it in this variable.
    let named = env.var("PI_ACP_PI_COMMAND").map(PathBuf::from);
    // The first `pi` may be a link to rang.
    for program in on_path(env, "pi").chain(named.filter(|program| program.is_absolute())) {
        // npm links it to `dist/bundle/cli.js` in the package.
        let real = files::real_path(&program);
        candidates.extend(real.ancestors().skip(1).take(3).map(Path::to_owned));
    }
    // pi's installer, and the managers of Node's versions, put a script on PATH in place of a link.
    let managed = env.agent_dir.join("install");
    if let Some(version) = Findings::default().read_text(&managed.join("current-version")) {
        candidates.push(installed_in(&managed.join("releases").join(version.trim())));
    }
    candidates.extend(global_modules(env).map(|folder| folder.join(PACKAGE_NAME)));
    candidates
}

fn on_path<'a>(env: &'a Environment, name: &'a str) -> impl Iterator<Item = PathBuf> + 'a {
    programs::on_path(name, env.var("PATH").unwrap_or_default().as_ref())
}

fn is_pi_package(folder: &Path) -> bool {
    let manifest = Findings::default().read_object(&folder.join("package.json"));
    manifest.get("name").is_some_and(|name| name == PACKAGE_NAME)
}

fn is_new_enough(package: &Path) -> bool {
    installed_version(package).is_some_and(|version| is_at_least(&version, TESTED_VERSION))
}

/// Compares versions such as `v22.19.0` and `1.11.0-beta` by their numbers.
pub fn is_at_least(version: &str, minimum: &str) -> bool {
    let numbers = |version: &str| -> Vec<u64> {
        let parts = version.trim_start_matches('v').split(['.', '-', '+']);
        parts.map_while(|part| part.parse().ok()).collect()
    };
    numbers(version) >= numbers(minimum)
}
