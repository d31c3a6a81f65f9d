//! Packages: folders that bundle skills, templates and extensions. rang's own, and those that pi has installed.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::{Environment, Findings, Layer, files};
use crate::protocol::reply::Scope;
use crate::protocol::{ErrorCode, Failure, text};

pub const KINDS: [&str; 3] = ["skills", "prompts", "extensions"];

pub struct Package {
    /// What it was installed from.
    pub source: String,
    pub root: PathBuf,
    pub scope: Scope,
    /// For each kind, the paths that the package's manifest or pi's settings choose.
    chosen: Value,
}

impl Package {
    fn at(source: &str, root: PathBuf, scope: Scope, filter: &Value, findings: &mut Findings) -> Self {
        let mut chosen = Value::from(Findings::default().read_object(&root.join("package.json")))["pi"].take();
        for kind in KINDS.into_iter().filter(|kind| {
            filter[kind].as_array().is_some_and(|paths| paths.iter().all(|path| !path.to_string().contains('!')))
        }) {
            super::settings::overlay(&mut chosen, &json!({kind: filter[kind]}));
        }
        if !root.exists() {
            findings.warn(&root, format_args!("the package {source} is not installed"));
        }
        Self { source: source.into(), root, scope, chosen }
    }

    /// The files and folders that hold its resources of one kind. A pattern stands for the folder that it is in.
    pub fn paths(&self, kind: &str) -> Vec<PathBuf> {
        let Some(chosen) = self.chosen[kind].as_array() else { return vec![self.root.join(kind)] };
        let wanted = chosen.iter().filter_map(Value::as_str).filter(|path| !path.starts_with(['!', '-']));
        let folder = |path: &str| {
            path.trim_start_matches('+')
                .split('/')
                .filter(|part| *part != ".")
                .take_while(|part| !part.contains(['*', '?', '{']))
                .collect::<PathBuf>()
        };
        wanted.map(|path| self.root.join(folder(path))).collect()
    }
}

fn list_path(env: &Environment) -> PathBuf {
    env.state_dir().join("packages.json")
}

/// Those that `rang install` has added.
pub fn installed(env: &Environment, findings: &mut Findings) -> Vec<Package> {
    let listed = findings.read_object(&list_path(env));
    let package = |(source, root): (&String, &Value)| {
        Some(Package::at(source, root.as_str()?.into(), Scope::User, &Value::Null, findings))
    };
    listed.iter().filter_map(package).collect()
}

/// Those that a settings file of pi's names, where pi puts them.
pub(super) fn of_pi(env: &Environment, layer: &Layer, findings: &mut Findings) -> Vec<Package> {
    let package = |entry: &Value| {
        let source = entry.as_str().or(entry["source"].as_str())?;
        let root = match (source.strip_prefix("npm:"), Remote::parse(source)) {
            (Some(spec), _) => layer
                .folder
                .join("npm/node_modules")
                .join(spec.rsplit_once('@').filter(|(name, _)| !name.is_empty()).map_or(spec, |(name, _)| name)),
            (_, Some(remote)) => layer.folder.join("git").join(remote.location),
            _ => env.resolve(&layer.folder, source),
        };
        Some(Package::at(source, root, layer.scope, entry, findings))
    };
    layer.settings.packages.iter().filter_map(package).collect()
}

/// A git repository, as `https://host/path`, `git@host:path`, `git:host/path` or `file:///path`, perhaps with `@ref`.
struct Remote {
    url: String,
    reference: Option<String>,
    /// `host/path`.
    location: String,
}

impl Remote {
    fn parse(source: &str) -> Option<Self> {
        let short = source.strip_prefix("git:").filter(|rest| !rest.starts_with("//"));
        let spec = short.or(Some(source).filter(|source| source.contains("://") || source.starts_with("git@")))?;
        let after_scheme = spec.find("://").map_or(0, |at| at + 3);
        let path_start = after_scheme + spec[after_scheme..].find('/').unwrap_or(0);
        let (url, reference) = spec[path_start..]
            .find('@')
            .map_or((spec, None), |at| (&spec[..path_start + at], Some(spec[path_start + at + 1..].into())));
        let location = url[after_scheme..]
            .rsplit('@')
            .next()?
            .replace(':', "/")
            .trim_matches('/')
            .trim_end_matches(".git")
            .to_owned();
        let url = if url.contains(':') { url.into() } else { format!("https://{url}") };
        Some(Self { url, reference, location })
    }
}

/// A folder is used where it is, and a repository is cloned. Installing it again brings it up to date.
pub fn install(env: &Environment, source: &str) -> Result<Package, Failure> {
    let refuse = |why: String| ErrorCode::InvalidParams.because(why);
    let check = |root: &Path| {
        let package = Package::at(source, root.to_owned(), Scope::User, &Value::Null, &mut Findings::default());
        let has_any = KINDS.iter().flat_map(|kind| package.paths(kind)).any(|path| path.exists());
        has_any.then_some(()).ok_or_else(|| refuse(format!("{source} has no skills, prompts or extensions folder")))
    };
    let (name, root) = match Remote::parse(source) {
        None if source.starts_with("npm:") => {
            return Err(refuse(
                "rang installs folders and git URLs. It finds what `pi install npm:...` has installed.".into(),
            ));
        }
        None => {
            let root = env.resolve(&env.cwd, source);
            let root = root.canonicalize().map_err(|error| Failure::io(&root, error))?;
            check(&root)?;
            (root.display().to_string(), root)
        }
        Some(remote) => {
            let folder = env.state_dir().join("packages");
            let root = folder.join(format!(
                "{}-{:08x}",
                remote.location.rsplit('/').next().unwrap_or_default(),
                text::fingerprint(&[&remote.location]) as u32
            ));
            let failed = |error| Failure::io(&root, error);
            let draft =
                files::create_private_dir(&folder).and_then(|()| tempfile::tempdir_in(&folder)).map_err(failed)?;
            git(env, draft.path(), &["clone", "--quiet", "--", &remote.url, "."])?;
            remote.reference.iter().try_for_each(|reference| {
                git(env, draft.path(), &["checkout", "--quiet", reference.trim_start_matches('-'), "--"])
            })?;
            check(draft.path())?;
            if root.exists() {
                std::fs::remove_dir_all(&root).map_err(failed)?;
            }
            std::fs::rename(draft.keep(), &root).map_err(failed)?;
            // The URL may hold a password, which has no place in a list that gets printed.
            (remote.location + &remote.reference.map(|reference| format!("@{reference}")).unwrap_or_default(), root)
        }
    };
    files::update_object(&list_path(env), |listed| {
        listed.retain(|_, known| known.as_str().map(Path::new) != Some(&root));
        listed.insert(name.clone(), root.to_string_lossy().into());
    })?;
    Ok(Package::at(&name, root, Scope::User, &Value::Null, &mut Findings::default()))
}

/// Takes what was installed, what `rang list` shows, or the last part of either. Only a clone is deleted.
pub fn remove(env: &Environment, source: &str) -> Result<Package, Failure> {
    let wanted = Remote::parse(source).map_or_else(
        || files::real_path(&env.resolve(&env.cwd, source)).display().to_string(),
        |remote| remote.location,
    );
    let mut matching = installed(env, &mut Findings::default());
    matching.retain(|package| {
        let name = package
            .source
            .rsplit_once('@')
            .filter(|_| !package.source.starts_with('/'))
            .map_or(&*package.source, |(name, _)| name);
        package.source == source || name == wanted || Path::new(name).ends_with(source)
    });
    let package = match matching.len() {
        1 => matching.remove(0),
        0 => return Err(ErrorCode::NotFound.because(format!("No package {source} is installed; see rang list"))),
        _ => {
            return Err(ErrorCode::InvalidParams
                .because(format!("Several packages are called {source}; give a name from rang list")));
        }
    };
    files::update_object(&list_path(env), |listed| drop(listed.shift_remove(&package.source)))?;
    if package.root.parent() == Some(&env.state_dir().join("packages")) && package.root.exists() {
        std::fs::remove_dir_all(&package.root).map_err(|error| Failure::io(&package.root, error))?;
    }
    Ok(package)
}

fn git(env: &Environment, folder: &Path, arguments: &[&str]) -> Result<(), Failure> {
    let output = Command::new("git")
        .args(arguments)
        .current_dir(folder)
        .env_clear()
        .envs(&*env.vars)
        .stdin(Stdio::inherit())
        .output();
    match output.map_err(|error| Failure::io(Path::new("git"), error))? {
        output if output.status.success() => Ok(()),
        output => Err(ErrorCode::IoError.because(format!(
            "git {} failed: {}",
            arguments[0],
            String::from_utf8_lossy(&output.stderr).trim()
        ))),
    }
}
