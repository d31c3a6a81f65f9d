//! Which places may be written, and which may not even be read. The sandbox and the file tools both go by this.

use std::path::{Path, PathBuf};

use super::git;
use crate::config::{Environment, files};

const SCRATCH: [&str; 9] = [
    "/tmp",
    "/var/tmp",
    "/dev/shm",
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
];
/// In the agent folder, and in the usual one if another is in use.
const AGENT_SECRETS: [&str; 4] = ["auth.json", "models.json", "mcp.json", "mcp-auth.json"];
/// In the home folder.
const HOME_SECRETS: [&str; 9] = [
    ".ssh",
    ".aws",
    ".azure",
    ".config/gcloud",
    ".kube/config",
    ".oci",
    ".gnupg/private-keys-v1.d",
    ".codex/auth.json",
    ".claude/.credentials.json",
];

/// A package manager, the variable that moves its folder, that folder, and the parts of it that only hold downloads.
const CACHES: [(&str, &str, &str, &[&str]); 19] = [
    (
        "cargo",
        "CARGO_HOME",
        "~/.cargo",
        &[
            "registry/",
            "git/",
            ".package-cache",
            ".package-cache-mutate",
            ".global-cache",
        ],
    ),
    ("cargo", "CARGO_TARGET_DIR", "", WHOLE),
    ("npm", "npm_config_cache", "~/.npm", WHOLE),
    ("npm", "", "CACHE/node-gyp", WHOLE),
    ("pnpm", "PNPM_HOME", "~/.local/share/pnpm", &["store/"]),
    ("pnpm", "", "CACHE/pnpm", WHOLE),
    ("yarn", "YARN_CACHE_FOLDER", "CACHE/yarn", WHOLE),
    ("yarn", "", "~/.yarn/berry", WHOLE),
    ("bun", "BUN_INSTALL", "~/.bun", &["install/cache/"]),
    ("deno", "DENO_DIR", "CACHE/deno", WHOLE),
    ("pip", "PIP_CACHE_DIR", "CACHE/pip", WHOLE),
    ("uv", "UV_CACHE_DIR", "CACHE/uv", WHOLE),
    ("poetry", "POETRY_CACHE_DIR", "CACHE/pypoetry", WHOLE),
    ("go", "GOCACHE", "CACHE/go-build", WHOLE),
    ("go", "GOPATH", "~/go", &["pkg/"]),
    ("mvn", "", "~/.m2", &["repository/"]),
    (
        "gradle",
        "GRADLE_USER_HOME",
        "~/.gradle",
        &["caches/", "wrapper/", "daemon/", "native/", ".tmp/"],
    ),
    ("dotnet", "NUGET_PACKAGES", "~/.nuget/packages", WHOLE),
    ("composer", "COMPOSER_CACHE_DIR", "CACHE/composer", WHOLE),
];
const WHOLE: &[&str] = &["./"];

/// Every path is real: it has no link and no `..` in it.
pub(super) struct Zones {
    pub root: PathBuf,
    pub writable: Vec<PathBuf>,
    /// Not writable although a writable folder holds them. A writable folder inside one of them is, again.
    pub holes: Vec<PathBuf>,
    pub secret: Vec<PathBuf>,
    /// The files in `.ssh` that are no secret.
    pub public: Vec<PathBuf>,
    /// What git or rang will later obey. Those in the workspace cannot be kept from a command, only watched.
    pub control: Vec<PathBuf>,
    /// Caches, each with its program, which the sandbox can only grant if they exist. Folders end in a slash.
    pub caches: Vec<(&'static str, PathBuf)>,
    scratch: Vec<PathBuf>,
    agent_dir: PathBuf,
}

impl Zones {
    pub fn new(env: &Environment, cwd: &Path, extra: &[PathBuf], read_only: bool) -> Self {
        let (root, home, agent_dir) = (
            files::real_path(cwd),
            files::real_path(&env.home),
            files::real_path(&env.agent_dir),
        );
        let real = |paths: Vec<PathBuf>| paths.iter().map(|path| files::real_path(path)).collect::<Vec<_>>();
        let scratch: Vec<_> = SCRATCH
            .map(PathBuf::from)
            .into_iter()
            .chain([env.resolve(cwd, env.temp_dir())])
            .collect();
        let (folders, caches) = (
            git::Folders::of(&root),
            if read_only { Vec::new() } else { caches(env) },
        );

        let in_ssh = std::fs::read_dir(home.join(".ssh"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let is_public = |path: &PathBuf| {
            path.file_name()
                .and_then(|name| name.to_str())
                .is_some_and(|name| name.ends_with(".pub") || name.starts_with("known_hosts") || name == "config")
        };
        let (public, keys): (Vec<_>, Vec<_>) = in_ssh.partition(is_public);
        let agent_dirs = [agent_dir.clone(), home.join(".pi/agent")];
        let secret = agent_dirs
            .iter()
            .flat_map(|folder| AGENT_SECRETS.map(|name| folder.join(name)));
        let secret = secret.chain(HOME_SECRETS.map(|name| home.join(name)));
        let secret = real(secret.chain(keys.into_iter().filter(|key| key.is_symlink())).collect());

        let (mut writable, scratch) = (scratch.clone(), real(scratch));
        let mut holes = [&secret[..], std::slice::from_ref(&agent_dir)].concat();
        // A home or a workspace that happens to be in a temporary folder does not become writable by that.
        holes.extend(
            (home != root && scratch.iter().any(|folder| home.starts_with(folder)) && !extra.contains(&home))
                .then(|| home.clone()),
        );
        if read_only {
            holes.extend(
                [root.clone()]
                    .into_iter()
                    .chain(folders.iter().flat_map(git::Folders::both)),
            );
        } else {
            writable.extend(
                [root.clone()]
                    .into_iter()
                    .chain(folders.iter().flat_map(git::Folders::both)),
            );
            writable.extend(caches.iter().map(|(_, path)| path.clone()).chain(extra.iter().cloned()));
        }
        let mut control = folders
            .unwrap_or_else(|| git::Folders::default_in(&root))
            .control_files(&root);
        control.extend([
            home.join(".gitconfig"),
            home.join(".config/git/config"),
            root.join(".pi/settings.json"),
        ]);
        let public = real(public.into_iter().filter(|path| !path.is_symlink()).collect());
        let mut zones = Self {
            root,
            writable: real(writable.clone()),
            holes,
            secret,
            public,
            control,
            caches,
            scratch,
            agent_dir,
        };
        writable.retain(|place| !zones.may_be_redirected(place));
        zones.writable = real(writable);
        zones.writable.sort();
        zones.writable.dedup();
        zones
    }

    /// Whether the way to a place has a link that a command of an earlier session could have made.
    fn may_be_redirected(&self, place: &Path) -> bool {
        // Without a trailing slash, which would follow the link.
        let place = place.components().as_path();
        let mut holders = place
            .ancestors()
            .filter(|part| part.is_symlink())
            .filter_map(Path::parent);
        holders.any(|folder| self.is_writable(&files::real_path(folder)))
    }

    /// The deepest place that holds `path` decides, and a hole wins a tie.
    pub fn is_writable(&self, path: &Path) -> bool {
        let depth = |places: &[PathBuf]| {
            places
                .iter()
                .filter(|place| path.starts_with(place))
                .map(|place| place.as_os_str().len())
                .max()
        };
        depth(&self.writable) > depth(&self.holes)
    }

    pub fn is_scratch(&self, path: &Path) -> bool {
        self.is_writable(path)
            && !path.starts_with(&self.root)
            && self.scratch.iter().any(|folder| path.starts_with(folder))
    }

    pub fn is_secret(&self, path: &Path) -> bool {
        let is_process_memory =
            path.starts_with("/proc") && ["environ", "cmdline", "mem"].iter().any(|name| path.ends_with(name));
        is_process_memory
            || (self.secret.iter().any(|secret| path.starts_with(secret))
                && !self.public.iter().any(|public| public == path))
    }

    pub fn is_control(&self, path: &Path) -> bool {
        self.control.iter().any(|control| path.starts_with(control))
            || git::is_control_path(path)
            || (path.starts_with(&self.agent_dir) && !self.is_writable(path))
    }
}

fn caches(env: &Environment) -> Vec<(&'static str, PathBuf)> {
    let cache_home = env.var("XDG_CACHE_HOME").unwrap_or("~/.cache");
    let places = CACHES.iter().filter_map(|(program, variable, usual, parts)| {
        let folder = env
            .var(variable)
            .map_or(usual.replace("CACHE", cache_home), String::from);
        // A relative one is inside the workspace.
        let folder = folder.starts_with(['/', '~']).then(|| env.resolve(&env.cwd, folder))?;
        Some(
            parts
                .iter()
                .map(move |part| (*program, folder.join(part.trim_start_matches("./")))),
        )
    });
    places.flatten().collect()
}
