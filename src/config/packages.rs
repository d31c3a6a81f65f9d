//! Packages: folders that bundle skills, templates and extensions. rang's own, and those that pi has installed.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use globset::GlobBuilder;
use serde::Deserialize;
use serde_json::Value;

use super::{Environment, Findings, Layer, files};
use crate::protocol::reply::Scope;
use crate::protocol::{ErrorCode, Failure, text};

pub const KINDS: [&str; 3] = ["skills", "prompts", "extensions"];

#[derive(Clone)]
pub struct Package {
    /// What it was installed from.
    pub source: String,
    pub root: PathBuf,
    pub scope: Scope,
    manifest: Patterns,
    /// From pi's settings. It only narrows the manifest.
    filter: Patterns,
}

/// Globs for each kind. `!glob` leaves out, `+path` takes back in, and `-path` has the last word.
#[derive(Clone, Default, Deserialize)]
struct Patterns {
    skills: Option<Vec<String>>,
    prompts: Option<Vec<String>>,
    extensions: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
struct Manifest {
    #[serde(default)]
    pi: Patterns,
}

impl Patterns {
    fn of(&self, kind: &str) -> Option<&[String]> {
        match kind {
            "skills" => self.skills.as_deref(),
            "prompts" => self.prompts.as_deref(),
            _ => self.extensions.as_deref(),
        }
    }

    /// A pattern matches the path, a folder that holds it, or the name of either.
    fn admit(&self, kind: &str, relative: &Path) -> bool {
        let Some(patterns) = self.of(kind) else { return true };
        let matches = |pattern: &str| {
            let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
            let glob = GlobBuilder::new(&format!("**/{pattern}"))
                .literal_separator(true)
                .build();
            let glob = glob.map(|glob| glob.compile_matcher());
            matches!(pattern, "" | ".") || glob.is_ok_and(|glob| relative.ancestors().any(|path| glob.is_match(path)))
        };
        let signed = |sign| {
            patterns
                .iter()
                .filter_map(|pattern| pattern.strip_prefix(sign))
                .any(matches)
        };
        let mut plain = patterns
            .iter()
            .filter(|pattern| !pattern.starts_with(['!', '+', '-']))
            .peekable();
        let is_listed = if plain.peek().is_some() {
            plain.any(|pattern| matches(pattern))
        } else {
            !patterns.is_empty()
        };
        !signed('-') && (signed('+') || (is_listed && !signed('!')))
    }
}

impl Package {
    fn at(source: &str, root: PathBuf, scope: Scope, filter: &Value, findings: &mut Findings) -> Self {
        if !root.exists() {
            findings.warn(&root, format_args!("the package {source} is not installed"));
        }
        let path = root.join("package.json");
        let mut file = if root.is_dir() {
            findings.read_object(&path)
        } else {
            Default::default()
        }
        .into();
        let Manifest { pi: manifest } = findings.keep_valid(&path, &mut file);
        let filter = if filter.is_object() {
            findings.keep_valid(&root, &mut filter.clone())
        } else {
            Patterns::default()
        };
        Self {
            source: source.into(),
            root,
            scope,
            manifest,
            filter,
        }
    }

    /// The files and folders that hold its resources of one kind. A pattern stands for the folder that it is in.
    pub fn paths(&self, kind: &str) -> Vec<PathBuf> {
        let Some(patterns) = self.manifest.of(kind) else {
            return vec![self.root.join(kind)];
        };
        let folder = |pattern: &String| {
            let parts = pattern.trim_start_matches('+').split('/').filter(|part| *part != ".");
            self.root.join(
                parts
                    .take_while(|part| !part.contains(['*', '?', '{', '[']))
                    .collect::<PathBuf>(),
            )
        };
        let mut paths: Vec<_> = patterns
            .iter()
            .filter(|pattern| !pattern.starts_with(['!', '-']))
            .map(folder)
            .collect();
        paths.dedup();
        paths
    }

    /// Whether something that was found under [`paths`](Self::paths) is wanted.
    pub fn admits(&self, kind: &str, path: &Path) -> bool {
        let relative = path.strip_prefix(&self.root).unwrap_or(path);
        self.manifest.admit(kind, relative) && self.filter.admit(kind, relative)
    }
}

fn list_path(env: &Environment) -> PathBuf {
    env.state_dir().join("packages.json")
}

/// Those that `rang install` has added.
pub fn installed(env: &Environment, findings: &mut Findings) -> Vec<Package> {
    let listed = findings.read_object(&list_path(env));
    let package = |(source, root): (&String, &Value)| {
        Some(Package::at(
            source,
            root.as_str()?.into(),
            Scope::User,
            &Value::Null,
            findings,
        ))
    };
    listed.iter().filter_map(package).collect()
}

/// Those that a settings file of pi's names, where pi puts them.
pub(super) fn of_pi(env: &Environment, layer: &Layer, findings: &mut Findings) -> Vec<Package> {
    let package = |entry: &Value| {
        let source = entry.as_str().or(entry["source"].as_str())?;
        let root = match (source.strip_prefix("npm:"), Remote::parse(source)) {
            (Some(spec), _) => layer.folder.join("npm/node_modules").join(
                spec.rsplit_once('@')
                    .filter(|(name, _)| !name.is_empty())
                    .map_or(spec, |(name, _)| name),
            ),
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
        let (url, reference) = spec[path_start..].find('@').map_or((spec, None), |at| {
            (&spec[..path_start + at], Some(spec[path_start + at + 1..].into()))
        });
        let location = url[after_scheme..]
            .rsplit('@')
            .next()?
            .replace(':', "/")
            .trim_matches('/')
            .trim_end_matches(".git")
            .to_owned();
        let url = if url.contains(':') {
            url.into()
        } else {
            format!("https://{url}")
        };
        Some(Self {
            url,
            reference,
            location,
        })
    }
}

/// A folder is used where it is, and a repository is cloned. Installing it again brings it up to date.
pub fn install(env: &Environment, source: &str) -> Result<Package, Failure> {
    let refuse = |why: String| ErrorCode::InvalidParams.because(why);
    let check = |root: &Path| {
        let mut findings = Findings::default();
        let package = Package::at(source, root.to_owned(), Scope::User, &Value::Null, &mut findings);
        if let Some(problem) = findings.warnings.first() {
            return Err(refuse(format!(
                "{source} was not installed, as it has a fault. {problem}"
            )));
        }
        let has_any = KINDS
            .iter()
            .flat_map(|kind| package.paths(kind))
            .any(|path| path.exists());
        has_any
            .then_some(())
            .ok_or_else(|| refuse(format!("{source} has no skills, prompts or extensions folder")))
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
            let draft = files::create_private_dir(&folder)
                .and_then(|()| tempfile::tempdir_in(&folder))
                .map_err(failed)?;
            git(env, draft.path(), &["clone", "--quiet", "--", &remote.url, "."])?;
            remote.reference.iter().try_for_each(|reference| {
                git(
                    env,
                    draft.path(),
                    &["checkout", "--quiet", reference.trim_start_matches('-'), "--"],
                )
            })?;
            check(draft.path())?;
            if root.exists() {
                std::fs::remove_dir_all(&root).map_err(failed)?;
            }
            std::fs::rename(draft.keep(), &root).map_err(failed)?;
            // The URL may hold a password, which has no place in a list that gets printed.
            (
                remote.location
                    + &remote
                        .reference
                        .map(|reference| format!("@{reference}"))
                        .unwrap_or_default(),
                root,
            )
        }
    };
    files::update_object(&list_path(env), |listed| {
        listed.retain(|_, known| known.as_str().map(Path::new) != Some(&root));
        listed.insert(name.clone(), root.to_string_lossy().into());
    })?;
    Ok(Package::at(
        &name,
        root,
        Scope::User,
        &Value::Null,
        &mut Findings::default(),
    ))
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
        package.source == source || name == wanted || (!source.is_empty() && Path::new(name).ends_with(source))
    });
    let package = match matching.len() {
        1 => matching.remove(0),
        0 => {
            return Err(ErrorCode::NotFound.because(format!(
                "No package {source} was installed with rang; see rang list. For one of pi's, use pi remove."
            )));
        }
        _ => {
            return Err(ErrorCode::InvalidParams.because(format!(
                "Several packages are called {source}; give a name from rang list"
            )));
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
