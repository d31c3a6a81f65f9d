//! What the model may do: rules that are asked before each call, and the sandbox that its commands run in.
//!
//! It decides and never asks anybody. Knows nothing of tools or sessions.

mod approvals;
pub mod bash_syntax;
pub mod git;
mod judge;
mod rules;
mod sandbox;
mod zones;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use approvals::Approvals;
pub use judge::{Call, Verdict};
use rules::{Action, Rules};
pub use sandbox::Confinement;
use sandbox::Sandbox;
use zones::Zones;

use crate::config::{Config, Environment, Options};
use crate::protocol::{Failure, PermissionState, Preset, SandboxState};

pub struct Policy {
    rules: Arc<Rules>,
    env: Environment,
    cwd: PathBuf,
    /// More places to write to, from the user's settings.
    extra: Vec<PathBuf>,
    protected: Vec<PathBuf>,
    sandbox: SandboxState,
    /// Worked out at the first call, not at start-up.
    zones: OnceCell<Arc<Zones>>,
    ruleset: Sandbox,
    pub approvals: Approvals,
}

impl Policy {
    /// A rule that cannot be understood is an error, since going on without it could allow what it forbids.
    pub fn load(env: &Environment, options: &Options, config: &Config) -> Result<Self, Failure> {
        config.check_restrictions()?;
        let rules = Rules::load(env, options, config)?;
        let sandbox = match rules.preset {
            Preset::FullAccess => SandboxState::Off,
            _ if config.settings.sandbox.enabled && sandbox::is_supported() => SandboxState::Landlock,
            _ => SandboxState::Unavailable,
        };
        Ok(Self {
            rules: Arc::new(rules),
            env: env.clone(),
            cwd: config.cwd.clone(),
            extra: config
                .settings
                .sandbox
                .writable
                .iter()
                .map(|path| env.resolve(&config.cwd, path))
                .collect(),
            sandbox,
            protected: options
                .worktree
                .iter()
                .flat_map(|worktree| worktree.protected.clone())
                .collect(),
            zones: OnceCell::new(),
            ruleset: Sandbox::default(),
            approvals: Approvals::of(env, options.project(&config.cwd)),
        })
    }

    pub fn state(&self) -> PermissionState {
        PermissionState {
            preset: self.rules.preset,
            sandbox: self.sandbox,
        }
    }

    pub fn is_confined(&self) -> bool {
        self.sandbox == SandboxState::Landlock
    }

    fn zones(&self) -> &Arc<Zones> {
        self.zones.get_or_init(|| {
            let mut zones = Zones::new(&self.env, &self.cwd, &self.extra, self.rules.preset == Preset::ReadOnly);
            zones.holes.extend(self.protected.clone());
            Arc::new(zones)
        })
    }

    /// The places that can be written to, and those that cannot be read.
    pub fn places(&self) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let existing = |paths: &[PathBuf]| paths.iter().filter(|path| path.exists()).cloned().collect();
        (existing(&self.zones().writable), existing(&self.zones().secret))
    }

    pub fn is_writable(&self, path: &Path) -> bool {
        self.zones().is_writable(&crate::config::files::real_path(path))
    }

    /// The files that make git, or rang, run something. `None` if nothing is guarded.
    pub fn control_files(&self) -> Option<git::ControlFiles> {
        (self.sandbox != SandboxState::Off).then(|| git::ControlFiles::look(&self.zones().control))
    }

    /// What a child has to enter before it runs. `None` where there is no sandbox.
    pub fn confinement(&self) -> std::io::Result<Option<Confinement>> {
        self.is_confined()
            .then(|| self.ruleset.confinement(self.zones(), &self.env))
            .transpose()
    }

    /// Whether a tool is refused whatever its arguments, so that the model need not be told of it.
    pub fn hides(&self, tool: &str) -> bool {
        self.rules.always_denies(rules::permission_of(tool))
    }

    /// For a search, which comes upon files that the call did not name.
    pub fn read_filter(&self) -> Arc<dyn Fn(&Path) -> bool + Send + Sync> {
        let (rules, zones) = (
            self.rules.clone(),
            (self.sandbox != SandboxState::Off).then(|| self.zones().clone()),
        );
        let has_exceptions = rules.restricts("read", |_| true);
        Arc::new(move |path| {
            let is_excepted = || {
                rules
                    .narrow_action("read", path)
                    .is_some_and(|action| action != Action::Allow)
            };
            !(zones.as_ref().is_some_and(|zones| zones.is_secret(path)) || (has_exceptions && is_excepted()))
        })
    }
}
