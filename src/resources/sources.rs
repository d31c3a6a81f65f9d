//! The folders and files that skills and templates come from, in order of precedence.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobMatcher};

use crate::config::packages::Package;
use crate::config::{Config, Environment, Findings, Options};
use crate::protocol::reply::{Scope, SourceInfo};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Skills,
    Prompts,
}

pub(super) struct Source {
    pub path: PathBuf,
    scope: Scope,
    found_by: &'static str,
    /// With the kind of resource that is taken from it.
    package: Option<(Package, &'static str)>,
}

#[derive(Default)]
pub(super) struct Sources {
    pub usable: Vec<Source>,
    /// Folders of a project that is not trusted. They are only looked at to explain an error.
    pub untrusted: Vec<PathBuf>,
    /// From `!pattern` and `-path` in the settings.
    excluded: Vec<GlobMatcher>,
    /// From `+path`, which beats `!pattern`.
    forced: Vec<PathBuf>,
}

impl Source {
    pub fn info(&self, file: &Path) -> SourceInfo {
        let (path, source) = (file.to_string_lossy().into(), self.found_by.into());
        SourceInfo {
            path,
            source,
            scope: self.scope,
            origin: if self.package.is_some() { "package" } else { "top-level" }.into(),
        }
    }
}

impl Sources {
    pub fn of(kind: Kind, env: &Environment, options: &Options, config: &Config, findings: &mut Findings) -> Self {
        let (folder, named, only_named) = match kind {
            Kind::Skills => ("skills", &options.skills, options.no_skills),
            Kind::Prompts => ("prompts", &options.templates, options.no_templates),
        };
        let mut sources = Self::default();
        for path in named {
            sources.add_named(env.resolve(&env.cwd, path), Scope::Temporary, "cli", findings);
        }
        if only_named {
            return sources;
        }
        let mut own = vec![config.cwd.join(".pi").join(folder)];
        own.extend(shared_skill_folders(env, &config.cwd).filter(|_| kind == Kind::Skills));
        if !config.trusted {
            sources.untrusted = std::mem::take(&mut own);
        }
        for layer in config.layers.iter().rev() {
            for entry in if kind == Kind::Skills {
                &layer.settings.skills
            } else {
                &layer.settings.prompts
            } {
                sources.add_setting(entry, |path| env.resolve(&layer.folder, path), layer.scope, findings);
            }
            if layer.scope == Scope::User {
                own.push(env.agent_dir.join(folder));
                own.extend((kind == Kind::Skills).then(|| env.home.join(".agents/skills")));
            }
            sources.usable.extend(own.drain(..).map(|path| Source {
                path,
                scope: layer.scope,
                found_by: "auto",
                package: None,
            }));
        }
        for package in &config.packages {
            let source = |path| Source {
                path,
                scope: package.scope,
                found_by: "auto",
                package: Some((package.clone(), folder)),
            };
            sources.usable.extend(package.paths(folder).into_iter().map(source));
        }
        sources
    }

    fn add_setting(&mut self, entry: &str, resolve: impl Fn(&str) -> PathBuf, scope: Scope, findings: &mut Findings) {
        let glob = |pattern: &str| Glob::new(pattern).ok().map(|glob| glob.compile_matcher());
        match entry.split_at_checked(1) {
            Some(("!", pattern)) => self
                .excluded
                .extend(glob(&format!("**/{}", pattern.trim_start_matches("./")))),
            Some(("-", path)) => self
                .excluded
                .extend(glob(&globset::escape(&resolve(path).to_string_lossy()))),
            Some(("+", path)) => {
                self.forced.push(resolve(path));
                self.add_named(resolve(path), scope, "local", findings);
            }
            _ => self.add_named(resolve(entry), scope, "local", findings),
        }
    }

    fn add_named(&mut self, path: PathBuf, scope: Scope, found_by: &'static str, findings: &mut Findings) {
        if !path.exists() {
            findings.warn(&path, "no such skill or template");
        }
        self.usable.push(Source {
            path,
            scope,
            found_by,
            package: None,
        });
    }

    pub fn admits(&self, source: &Source, file: &Path) -> bool {
        if source
            .package
            .as_ref()
            .is_some_and(|(package, kind)| !package.admits(kind, file))
        {
            return false;
        }
        let mut file_and_folder = file.ancestors().take(2);
        let is_excluded = file_and_folder
            .clone()
            .any(|path| self.excluded.iter().any(|glob| glob.is_match(path)));
        !is_excluded || file_and_folder.any(|path| self.forced.iter().any(|forced| forced == path))
    }
}

/// `.agents/skills` in the working folder and above it, up to the repository's root. The one at home is the user's.
pub(super) fn shared_skill_folders(env: &Environment, cwd: &Path) -> impl Iterator<Item = PathBuf> {
    let depth = cwd
        .ancestors()
        .position(|folder| folder.join(".git").exists())
        .map_or(usize::MAX, |at| at + 1);
    cwd.ancestors()
        .take(depth)
        .filter(|folder| *folder != env.home)
        .map(|folder| folder.join(".agents/skills"))
}

/// The Markdown files at or under `root`, sorted. Links are followed; hidden folders and `node_modules` are not entered.
pub(super) fn markdown_files(root: &Path) -> Vec<PathBuf> {
    if !root.is_dir() {
        return Vec::from_iter(root.is_file().then(|| root.to_owned()));
    }
    let mut walk = ignore::WalkBuilder::new(root);
    walk.standard_filters(false)
        .hidden(true)
        .follow_links(true)
        .sort_by_file_name(Ord::cmp);
    let entries = walk
        .filter_entry(|entry| entry.file_name() != "node_modules")
        .build()
        .flatten();
    let files = entries
        .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
        .map(ignore::DirEntry::into_path);
    files
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .collect()
}
