//! What the user has set up: flags, settings, packages and trust. Knows nothing of sessions.
//!
//! pi's `settings.json`, `models.json` and `auth.json` are only ever read.

mod environment;
pub mod files;
pub mod glob;
pub mod http;
mod layer;
pub mod mcp;
mod options;
pub mod packages;
pub mod pi_runtime;
pub mod proxy;
mod settings;
pub mod switches;
pub mod tls;
pub mod trust;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use environment::Environment;
pub use files::Findings;
pub use glob::PathGlob;
pub use layer::Layer;
pub use options::{ExtensionFlag, INHERITED_RULES, InheritedRules, Limits, Options, PermissionFlags, WritablePlaces};
use serde_json::json;
pub use settings::{
    CacheWarming, CheckpointSettings, CompactionSettings, ImageSettings, Profile, Settings, ThinkingBudgets, overlay,
};

use crate::protocol::reply::Scope;
use crate::protocol::{ErrorCode, Failure};

/// The configuration that applies in one working folder.
#[derive(Clone)]
pub struct Config {
    pub cwd: PathBuf,
    /// Whether the project's `.pi` folder may load.
    pub trusted: bool,
    /// Whether a flag, a saved answer or a setting says so, one way or the other.
    pub is_trust_decided: bool,
    /// The user's settings, then a trusted project's.
    pub layers: Vec<Layer>,
    pub settings: Settings,
    pub packages: Vec<packages::Package>,
    /// Why it is not known whether the project is trusted, if that leaves restrictions of the project's unloaded.
    trust_problem: Option<String>,
    /// Why the list of installed packages could not be read.
    package_list_problem: Option<Failure>,
    /// False under `--no-extensions`, where no package's guard would run anyway.
    loads_extensions: bool,
}

impl Config {
    /// Never fails, so that what is wrong can be listed. A session also needs [`Self::check_restrictions`] to pass.
    pub fn load(env: &Environment, options: &Options, cwd: &Path, findings: &mut Findings) -> Self {
        let project = options.project(cwd);
        let user = Layer::user(env, findings);
        let mut trust_problem = None;
        let decision = match options.trust {
            Some(trusted) => Some(trusted),
            None => trust::decision(env, project, &user, findings).unwrap_or_else(|problem| {
                findings.warnings.push(format!("{problem}; the project is not trusted"));
                let unloaded = Layer::project(project, &mut Findings::default());
                if unloaded.may_restrict() || unloaded.folder.join("extensions").exists() {
                    trust_problem = Some(problem);
                }
                None
            }),
        };
        let trusted = decision == Some(true);
        let mut layers = vec![user];
        if trusted {
            layers.push(Layer::project(project, findings));
        }

        let defaults = match options.default_max_retries {
            Some(max_retries) => json!({"retry": {"maxRetries": max_retries}}),
            None => json!({}),
        };
        let mut packages = Vec::new();
        let mut package_list_problem = None;
        match packages::installed(env, findings) {
            Ok(installed) => packages = installed,
            Err(failure) => {
                findings.warnings.push(failure.message.clone());
                package_list_problem = Some(failure);
            }
        }
        for layer in &layers {
            packages::add_those_of(layer, &mut packages, env, findings);
        }
        packages.extend(packages::of_flags(env, options, findings));
        Self {
            cwd: cwd.to_owned(),
            trusted,
            is_trust_decided: decision.is_some(),
            settings: Settings::merge(defaults, &layers, findings),
            layers,
            packages,
            trust_problem,
            package_list_problem,
            loads_extensions: !options.no_extensions,
        }
    }

    /// The patterns that narrow `cycle_model`: those of `--models`, or else of `enabledModels`.
    pub fn model_patterns<'a>(&'a self, options: &'a Options) -> &'a [String] {
        if options.model_scope.is_empty() {
            &self.settings.enabled_models
        } else {
            &options.model_scope
        }
    }

    /// The packages that belong to the user, to the project, or to the command line.
    pub fn packages_of(&self, scope: Scope) -> impl Iterator<Item = &packages::Package> {
        self.packages.iter().filter(move |package| package.scope == scope)
    }

    /// Fails if settings that may restrict the model could not be read. Going on could allow what they forbid.
    pub fn check_restrictions(&self) -> Result<(), Failure> {
        if let Some(problem) = &self.trust_problem {
            return Err(ErrorCode::InvalidConfig.because(format!(
                "{problem}. It decides whether the project's restrictions apply, so repair it, \
                 or pass --approve or --no-approve."
            )));
        }
        for layer in &self.layers {
            layer.check_restrictions()?;
        }
        for package in self.packages_of(Scope::Temporary) {
            package.check_manifest()?;
        }
        if self.loads_extensions {
            self.check_packages()?;
        }
        Ok(())
    }

    /// Fails if an extension of a package may have been missed, since it could be a guard.
    fn check_packages(&self) -> Result<(), Failure> {
        if let Some(failure) = &self.package_list_problem {
            return Err(failure.clone());
        }
        for package in &self.packages {
            package.check_manifest()?;
        }
        Ok(())
    }
}

/// The settings files that restricted the model when this process last read them.
///
/// A file that is caught half saved may show no trace of its restrictions. This is how they are missed all the same.
#[derive(Default)]
pub struct RestrictingFiles(HashSet<PathBuf>);

impl RestrictingFiles {
    /// Fails if one of the files has become empty or invalid. Otherwise it notes what `config` has read.
    pub fn update(&mut self, config: &Config) -> Result<(), Failure> {
        for layer in &config.layers {
            let path = layer.path();
            if self.0.contains(&path) {
                layer.check_intact()?;
            }
            if layer.may_restrict() {
                self.0.insert(path);
            } else {
                self.0.remove(&path);
            }
        }
        Ok(())
    }
}
