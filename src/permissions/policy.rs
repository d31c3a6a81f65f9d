//! The rules, the zones and the sandbox of one working folder, put together.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::approvals::Approvals;
use super::control_files::ControlFiles;
use super::judge::Target;
use super::network::{HostFilter, Network};
use super::rules::{self, Action, NETWORK, Rules};
use super::sandbox::{self, CommandSlot, Sandbox, SelfTest};
use super::signing::Signing;
use super::zones::{ZoneSettings, Zones};
use crate::config::{Config, Environment, Options, files};
use crate::os::process::Launcher;
use crate::os::{Relocation, off_thread};
use crate::protocol::{Enforcement, Failure, PermissionState, Preset, SandboxState};

pub struct Policy {
    pub approvals: Approvals,
    pub(super) rules: Arc<Rules>,
    env: Environment,
    zone_settings: ZoneSettings,
    /// Worked out at the first call, since that takes many look-ups on disk which start-up should not pay for.
    zones: OnceCell<Arc<Zones>>,
    opened_session: RefCell<Option<PathBuf>>,
    sandbox_state: SandboxState,
    /// `None` if the machine has none, or the user wants none.
    sandbox_kind: Option<sandbox::Kind>,
    sandbox: OnceCell<Sandbox>,
    open_sockets: Vec<PathBuf>,
    proxy_setting: Option<String>,
    signing: tokio::sync::OnceCell<Signing>,
}

/// The places that exist and that the policy treats specially, for showing to the user.
#[derive(Default)]
pub struct Places {
    pub writable: Vec<PathBuf>,
    pub secret: Vec<PathBuf>,
}

impl Policy {
    /// `session_folder` is where the sessions of this working folder are saved.
    ///
    /// A rule that cannot be understood is an error, since going on without it could allow what it forbids.
    pub fn load(env: &Environment, options: &Options, config: &Config, session_folder: &Path) -> Result<Self, Failure> {
        config.check_restrictions()?;
        let rules = Rules::load(env, options, config)?;
        let settings = &config.settings.sandbox;
        let has_full_access = rules.preset == Preset::FullAccess;
        let mut sandbox_kind = None;
        if settings.enabled && !has_full_access {
            sandbox_kind = sandbox::Kind::find(env);
        }
        let sandbox_state = match &sandbox_kind {
            Some(kind) => kind.state(),
            None if has_full_access => SandboxState::Off,
            None => SandboxState::Unavailable,
        };
        let mut extra_writable = options.additional_directories.clone();
        for path in &settings.writable {
            extra_writable.push(env.resolve(&config.cwd, path));
        }
        let is_read_only = rules.preset == Preset::ReadOnly;
        let mut protected = options.protected_folders.clone();
        if is_read_only {
            // They may lie in a temporary folder, which stays writable.
            protected.extend_from_slice(&options.additional_directories);
        }
        let zone_settings = ZoneSettings {
            cwd: config.cwd.clone(),
            is_read_only,
            extra_writable,
            protected,
            closed: options.closed_paths.clone(),
            session_folder: session_folder.to_owned(),
        };
        Ok(Self {
            approvals: Approvals::of_project(env, options.project(&config.cwd)),
            rules: Arc::new(rules),
            env: env.clone(),
            zone_settings,
            zones: OnceCell::new(),
            opened_session: RefCell::default(),
            sandbox_state,
            sandbox_kind,
            sandbox: OnceCell::new(),
            open_sockets: settings
                .sockets
                .iter()
                .map(|path| env.resolve(&config.cwd, path))
                .collect(),
            proxy_setting: config.settings.http_proxy.clone(),
            signing: tokio::sync::OnceCell::new(),
        })
    }

    /// The same policy for a copy of the workspace, whose working folder is `cwd`. The `protected` folders of the
    /// original can then only be read.
    pub fn for_copy(&self, cwd: &Path, relocation: &Arc<Relocation>, protected: &[PathBuf]) -> Self {
        let mut rules = Rules::clone(&self.rules);
        rules.relocation = Some(relocation.clone());
        let mut zone_settings = self.zone_settings.clone();
        zone_settings.cwd = cwd.to_owned();
        for path in &mut zone_settings.extra_writable {
            *path = relocation.path_in_copy(path);
        }
        zone_settings.protected.extend_from_slice(protected);
        Self {
            approvals: self.approvals.clone(),
            rules: Arc::new(rules),
            env: self.env.clone(),
            zone_settings,
            zones: OnceCell::new(),
            opened_session: RefCell::default(),
            sandbox_state: self.sandbox_state,
            sandbox_kind: self.sandbox_kind.clone(),
            sandbox: OnceCell::new(),
            open_sockets: self.open_sockets.clone(),
            proxy_setting: self.proxy_setting.clone(),
            signing: tokio::sync::OnceCell::new(),
        }
    }

    pub fn state(&self) -> PermissionState {
        PermissionState {
            preset: self.rules.preset,
            sandbox: self.sandbox_state,
            enforced: self.enforcement(),
        }
    }

    pub fn is_read_only(&self) -> bool {
        self.rules.preset == Preset::ReadOnly
    }

    /// Whether commands run in a sandbox.
    pub fn is_confined(&self) -> bool {
        self.working_sandbox().is_some()
    }

    fn working_sandbox(&self) -> Option<&sandbox::Kind> {
        let kind = self.sandbox_kind.as_ref();
        kind.filter(|_| self.sandbox_state != SandboxState::Unavailable)
    }

    /// What the sandbox has found on testing itself, which only that of macOS does.
    pub fn self_test(&self) -> Option<&'static SelfTest> {
        self.sandbox_kind.as_ref()?.self_test()
    }

    /// Whether the user has chosen `full-access`, under which secrets and control files are not guarded.
    pub fn has_full_access(&self) -> bool {
        self.sandbox_state == SandboxState::Off
    }

    /// Works out the zones on another thread. Without this, the first use of them does so on the caller's.
    pub async fn prepare(&self) {
        if self.zones.get().is_some() {
            return;
        }
        let env = self.env.clone();
        let settings = self.zone_settings.clone();
        let zones = off_thread(move || Zones::new(&env, &settings)).await;
        self.zones.get_or_init(|| Arc::new(zones));
    }

    /// Makes the user's keys usable for signing in the sandbox. Only the first call does any work.
    pub async fn prepare_signing(&self) {
        if self.is_confined() {
            self.signing
                .get_or_init(|| Signing::start(&self.env, &self.open_sockets))
                .await;
        }
    }

    /// Points the tools of a confined command to places that they can use.
    pub fn set_tool_variables(&self, vars: &mut BTreeMap<OsString, OsString>) {
        if !self.is_confined() {
            return;
        }
        for variable in &self.zones().tool_variables {
            vars.insert(variable.name.into(), variable.path.clone().into());
        }
        if let Some(signing) = self.signing.get() {
            signing.set_variables(vars);
        }
    }

    pub(super) fn zones(&self) -> &Arc<Zones> {
        self.zones
            .get_or_init(|| Arc::new(Zones::new(&self.env, &self.zone_settings)))
    }

    /// The absolute path that a word of a command names.
    pub(super) fn resolve(&self, word: &str) -> PathBuf {
        self.env.resolve(&self.zone_settings.cwd, word)
    }

    /// Empty under `full-access`, where no place is special.
    pub fn places(&self) -> Places {
        if self.has_full_access() {
            return Places::default();
        }
        let mut places = Places {
            writable: self.zones().writable.clone(),
            secret: self.zones().secrets.paths.clone(),
        };
        places.writable.retain(|path| path.exists());
        places.secret.retain(|path| path.exists());
        places
    }

    /// The places that may not be written although a writable folder may hold them.
    pub fn protected_places(&self) -> &[PathBuf] {
        &self.zones().protected
    }

    /// Lets the model read its own session, which may lie among those of other projects.
    pub fn open_session_file(&self, path: &Path) {
        if self.has_full_access() || self.opened_session.borrow().as_deref() == Some(path) {
            return;
        }
        self.opened_session.replace(Some(path.to_owned()));
        let secrets = &self.zones().secrets;
        let real = files::real_path(path);
        if secrets.contains(&real) && !self.is_writable(path.parent().unwrap_or(path)) {
            secrets.add_exception(real);
        }
    }

    pub fn is_control_file(&self, target: &Target) -> bool {
        self.zones().is_control_file(&target.path) || self.zones().is_control_file(&target.real)
    }

    /// Whether a real path is closed to the model.
    pub fn is_closed(&self, real: &Path) -> bool {
        !self.has_full_access() && self.zones().secrets.contains(real)
    }

    pub fn is_writable(&self, path: &Path) -> bool {
        self.zones().is_writable(&files::real_path(path))
    }

    /// An empty record of the files that make git, or rang, run something. `None` under `full-access`.
    pub fn control_files(&self) -> Option<ControlFiles> {
        if self.has_full_access() {
            return None;
        }
        Some(ControlFiles::new(self.zones().clone(), self.env.clone()))
    }

    /// Prepares the sandbox for one command, whose variables it changes. Returns what starts the command in it.
    pub fn confine(&self, vars: &mut BTreeMap<OsString, OsString>, slot: &CommandSlot) -> io::Result<Rc<Launcher>> {
        let Some(kind) = self.working_sandbox() else {
            return Ok(slot.unconfined_launcher());
        };
        let sandbox = self.sandbox.get_or_init(|| self.new_sandbox(kind.clone()));
        let signing_socket = self.signing.get().and_then(Signing::socket);
        sandbox.wrap(vars, signing_socket, slot)
    }

    fn new_sandbox(&self, kind: sandbox::Kind) -> Sandbox {
        let network = self.enforcement().network.then(|| self.new_network());
        Sandbox::new(kind, self.zones().clone(), &self.env, &self.open_sockets, network)
    }

    fn new_network(&self) -> Network {
        Network::new(
            self.rules.clone(),
            self.approvals.clone(),
            self.zones().clone(),
            &self.env,
            self.proxy_setting.as_deref(),
        )
    }

    /// `None` if the rules allow every host.
    pub fn host_filter(&self) -> Option<HostFilter> {
        if self.allows_every_host() {
            return None;
        }
        Some(HostFilter::new(self.new_network()))
    }

    /// Whether what was started under `other` has the sandbox and the network that it would have under this policy.
    pub fn confines_like(&self, other: &Self) -> bool {
        self.state() == other.state() && self.rules.are_same_for(&other.rules, NETWORK)
    }

    fn enforcement(&self) -> Enforcement {
        let Some(kind) = self.working_sandbox() else {
            return Enforcement::default();
        };
        let mut enforcement = kind.enforcement();
        enforcement.network &= !self.allows_every_host();
        enforcement
    }

    pub fn allows_every_host(&self) -> bool {
        self.rules.never_asks_or_denies(NETWORK)
    }

    /// Whether a tool is refused whatever its arguments, so that the model need not be told of it.
    pub fn hides(&self, tool: &str) -> bool {
        self.rules.always_denies(rules::permission_of(tool))
    }

    /// Tells whether a file may be read. A search needs this, as it comes upon files that its call did not name.
    pub fn read_filter(&self) -> Arc<dyn Fn(&Path) -> bool + Send + Sync> {
        let rules = self.rules.clone();
        let has_restricted_patterns = rules.has_restricted_patterns("read");
        let zones = if self.has_full_access() {
            None
        } else {
            Some(self.zones().clone())
        };
        Arc::new(move |path| {
            if zones.as_ref().is_some_and(|zones| zones.secrets.contains(path)) {
                return false;
            }
            if !has_restricted_patterns {
                return true;
            }
            matches!(rules.specific_path_action("read", path), None | Some(Action::Allow))
        })
    }
}
