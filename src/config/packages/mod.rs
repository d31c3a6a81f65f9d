//! Packages: folders that bundle skills, templates and extensions. rang's own, and those that pi has installed.

mod install;
mod patterns;
mod remote;

use std::path::{Path, PathBuf};

pub use install::{install, remove};
use patterns::{Patterns, Selection};
use remote::Remote;
use serde::Deserialize;
use serde_json::Value;

use super::{Environment, Findings, Layer, files};
use crate::protocol::reply::Scope;
use crate::protocol::{ErrorCode, Failure};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ResourceKind {
    Skills,
    Prompts,
    Extensions,
}

impl ResourceKind {
    pub const ALL: [Self; 3] = [Self::Skills, Self::Prompts, Self::Extensions];

    /// The name of its usual folder.
    pub fn folder(self) -> &'static str {
        match self {
            Self::Skills => "skills",
            Self::Prompts => "prompts",
            Self::Extensions => "extensions",
        }
    }
}

#[derive(Clone)]
pub struct Package {
    /// What it was installed from.
    pub source: String,
    pub root: PathBuf,
    pub scope: Scope,
    manifest: Patterns,
    /// From pi's settings. It only narrows the manifest.
    filter: Patterns,
    /// Why the manifest could not be read, if it may list extensions.
    manifest_problem: Option<String>,
}

/// The part of a `package.json` that lists resources.
#[derive(Default, Deserialize)]
struct Manifest {
    #[serde(default)]
    pi: Patterns,
}

/// Tells which of the files under [`Package::paths`] are wanted.
#[derive(Clone)]
pub struct PackageFilter {
    root: PathBuf,
    manifest: Selection,
    settings: Selection,
}

impl PackageFilter {
    pub fn admits(&self, path: &Path) -> bool {
        let relative = path.strip_prefix(&self.root).unwrap_or(path);
        self.manifest.admits(relative) && self.settings.admits(relative)
    }
}

impl Package {
    fn read(source: &str, root: PathBuf, scope: Scope, findings: &mut Findings) -> Self {
        if !root.exists() {
            findings.warn(&root, format_args!("the package {source} is not installed"));
        }
        let mut package = Self {
            source: source.into(),
            root,
            scope,
            manifest: Patterns::default(),
            filter: Patterns::default(),
            manifest_problem: None,
        };
        match read_manifest(&package.manifest_path(), findings) {
            Ok(manifest) => package.manifest = manifest.pi,
            Err(problem) => {
                findings.warn(&package.manifest_path(), &problem);
                package.manifest_problem = Some(problem);
            }
        }
        package
    }

    fn manifest_path(&self) -> PathBuf {
        self.root.join("package.json")
    }

    /// Fails if it is not known which extensions the package has.
    pub(super) fn check_manifest(&self) -> Result<(), Failure> {
        match &self.manifest_problem {
            Some(problem) => Err(may_hide_guard(&self.manifest_path(), problem)),
            None => Ok(()),
        }
    }

    /// The files and folders that hold its resources of one kind. A glob stands for the folder that it is in.
    pub fn paths(&self, kind: ResourceKind) -> Vec<PathBuf> {
        let Some(patterns) = self.manifest.of(kind) else {
            return vec![self.root.join(kind.folder())];
        };
        let mut paths = Vec::new();
        for pattern in patterns {
            if !pattern.starts_with(['!', '-']) {
                paths.push(self.root.join(before_first_wildcard(pattern)));
            }
        }
        paths.dedup();
        paths
    }

    pub fn has(&self, kind: ResourceKind) -> bool {
        self.paths(kind).iter().any(|path| path.exists())
    }

    pub fn filter(&self, kind: ResourceKind) -> PackageFilter {
        PackageFilter {
            root: self.root.clone(),
            manifest: Selection::new(self.manifest.of(kind)),
            settings: Selection::new(self.filter.of(kind)),
        }
    }
}

/// Fails if a list of extensions may have been lost. Any other fault is a warning.
fn read_manifest(path: &Path, findings: &mut Findings) -> Result<Manifest, String> {
    let Some(text) = findings.read_optional(path).map_err(|error| error.to_string())? else {
        return Ok(Manifest::default());
    };
    let mut fields = match files::parse_object(&text) {
        Ok(object) => Value::from(object),
        Err(problem) if text.contains("extensions") || text.contains('\0') => return Err(problem),
        Err(problem) => {
            findings.warn(path, format_args!("{problem}; the file is ignored"));
            return Ok(Manifest::default());
        }
    };
    let lists_extensions = !fields["pi"]["extensions"].is_null();
    let manifest: Manifest = findings.keep_valid(path, &mut fields);
    if lists_extensions && manifest.pi.of(ResourceKind::Extensions).is_none() {
        return Err("pi.extensions has a value of the wrong type".into());
    }
    Ok(manifest)
}

fn may_hide_guard(path: &Path, problem: &str) -> Failure {
    ErrorCode::InvalidConfig.because(format!(
        "{} cannot be read: {problem}. It may name an extension that guards the model's calls, so repair or remove it.",
        path.display()
    ))
}

fn before_first_wildcard(pattern: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for part in pattern.trim_start_matches('+').split('/') {
        if part.contains(['*', '?', '{', '[']) {
            break;
        }
        if part != "." {
            path.push(part);
        }
    }
    path
}

/// The file that maps the source of each installed package to its folder.
fn list_path(env: &Environment) -> PathBuf {
    env.state_dir().join("packages.json")
}

/// The packages that `rang install` has added. Fails if their list is there and cannot be read.
pub fn installed(env: &Environment, findings: &mut Findings) -> Result<Vec<Package>, Failure> {
    let path = list_path(env);
    let text = match findings.read_optional(&path) {
        Ok(Some(text)) => text,
        Ok(None) => return Ok(Vec::new()),
        Err(error) => return Err(may_hide_guard(&path, &error.to_string())),
    };
    // rang never writes an empty file, so its content has been lost.
    if text.trim().is_empty() {
        return Err(may_hide_guard(&path, "it is empty"));
    }
    let list = files::parse_object(&text).map_err(|problem| may_hide_guard(&path, &problem))?;
    let mut packages = Vec::new();
    for (source, root) in list {
        let Some(root) = root.as_str() else {
            return Err(may_hide_guard(&path, &format!("the folder of {source} is not a path")));
        };
        packages.push(Package::read(&source, root.into(), Scope::User, findings));
    }
    Ok(packages)
}

/// The packages that a settings file names. An entry is a source, or an object with a source and filters.
pub(super) fn of_pi(env: &Environment, layer: &Layer, findings: &mut Findings) -> Vec<Package> {
    let mut packages = Vec::new();
    for entry in &layer.settings.packages {
        let Some(source) = entry.as_str().or(entry["source"].as_str()) else {
            findings.warn(&layer.path(), "an entry of packages has no source; skipped");
            continue;
        };
        let root = folder_used_by_pi(env, layer, source);
        let mut package = Package::read(source, root, layer.scope, findings);
        if entry.is_object() {
            package.filter = findings.keep_valid(&layer.path(), &mut entry.clone());
        }
        packages.push(package);
    }
    packages
}

fn folder_used_by_pi(env: &Environment, layer: &Layer, source: &str) -> PathBuf {
    if let Some(spec) = source.strip_prefix("npm:") {
        // The `@` of a scope is at the start, and that of a version is not.
        let name = match spec.rsplit_once('@') {
            Some((name, _version)) if !name.is_empty() => name,
            _ => spec,
        };
        return layer.folder.join("npm/node_modules").join(name);
    }
    match Remote::parse(source) {
        Some(remote) => {
            // Without `..`, the path stays among pi's clones.
            let mut folder = layer.folder.join("git");
            folder.extend(remote.location.split('/').filter(|part| *part != ".."));
            folder
        }
        None => env.resolve(&layer.folder, source),
    }
}
