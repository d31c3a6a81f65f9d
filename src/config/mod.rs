//! What the user has set up: flags, settings, models, keys and trust. Knows nothing of sessions.
//!
//! pi's `settings.json`, `models.json` and `auth.json` are only ever read.

mod catalogue;
mod environment;
pub mod files;
mod keys;
mod models;
mod options;
pub mod packages;
mod settings;
pub mod switches;
pub mod trust;

use std::path::{Path, PathBuf};

pub use environment::Environment;
pub use files::Findings;
pub use keys::{Credentials, REDACTED, Secrets};
pub use models::{APIS, Choice, Models, REPLAY, check_provider};
pub use options::{Borrowed, Limits, Options};
use serde_json::json;
pub use settings::{CompactionSettings, ImageSettings, Layer, Profile, RetrySettings, Settings, ThinkingBudgets};

/// The configuration that applies in one working folder.
pub struct Config {
    pub cwd: PathBuf,
    /// Whether the project's `.pi` folder may load.
    pub trusted: bool,
    /// Whether a flag, a saved answer or a setting says so, one way or the other.
    pub is_trust_decided: bool,
    /// The user's settings, then a trusted project's.
    pub layers: Vec<Layer>,
    pub settings: Settings,
    pub models: Models,
    pub packages: Vec<packages::Package>,
}

impl Config {
    pub fn load(env: &Environment, options: &Options, cwd: &Path, findings: &mut Findings) -> Self {
        let user = Layer::user(env, findings);
        let decision = options
            .trust
            .or_else(|| trust::decision(env, options.project(cwd), &user, findings));
        let (trusted, is_trust_decided) = (decision == Some(true), decision.is_some());
        let mut layers = vec![user];
        if trusted {
            layers.push(Layer::project(options.project(cwd), findings));
        }
        // Nobody watches a ticket, so it sits out a longer outage.
        let defaults = if options.borrowed.is_some() {
            json!({"retry": {"maxRetries": 10}})
        } else {
            json!({})
        };
        let (settings, mut packages) = (Settings::merge(defaults, &layers), packages::installed(env, findings));
        packages.extend(layers.iter().flat_map(|layer| packages::of_pi(env, layer, findings)));
        Self {
            cwd: cwd.to_owned(),
            trusted,
            is_trust_decided,
            layers,
            settings,
            packages,
            models: Models::load(env, options, findings),
        }
    }
}
