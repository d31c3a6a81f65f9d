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

use super::{Environment, Findings, Layer};
use crate::protocol::reply::Scope;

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
        let mut manifest = Manifest::default();
        if root.is_dir() {
            let path = root.join("package.json");
            let mut fields = Value::from(findings.read_object(&path));
            manifest = findings.keep_valid(&path, &mut fields);
        }
        Self {
            source: source.into(),
            root,
            scope,
            manifest: manifest.pi,
            filter: Patterns::default(),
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

/// The packages that `rang install` has added.
pub(super) fn installed(env: &Environment, findings: &mut Findings) -> Vec<Package> {
    let mut packages = Vec::new();
    for (source, root) in findings.read_object(&list_path(env)) {
        if let Some(root) = root.as_str() {
            packages.push(Package::read(&source, root.into(), Scope::User, findings));
        }
    }
    packages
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
