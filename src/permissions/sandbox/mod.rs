//! Confines commands to the zones and to the hosts that the rules allow.
//!
//! What the kernel is told is up to a back end, of which each system has one. It gives `is_supported`,
//! `enforcement`, and a `Backend` that wraps a command.

mod grants;
#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "linux")]
mod linux;
mod open_sockets;
#[cfg(target_os = "linux")]
mod seccomp;
mod slot;
#[cfg(target_os = "linux")]
mod supervisor;
#[cfg(not(target_os = "linux"))]
mod unsupported;
mod watched_folder;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use backend::Backend;
pub(super) use backend::{enforcement, is_supported};
use grants::Grants;
use open_sockets::OpenSockets;
pub use slot::CommandSlot;
use slot::Setup;

#[cfg(target_os = "linux")]
use self::linux as backend;
#[cfg(not(target_os = "linux"))]
use self::unsupported as backend;
use super::caches;
use super::monitor::Monitor;
use super::network::{Network, Proxy, point_at_proxy};
use super::zones::Zones;
use crate::config::{Environment, files};
use crate::os::process::Launcher;

/// What a back end is given for the commands of one slot. It keeps the proxy for as long as any of their processes lives.
struct Surroundings {
    zones: Arc<Zones>,
    sockets: OpenSockets,
    /// `None` if the network is open.
    proxy: Option<Proxy>,
    monitor: Arc<Monitor>,
}

/// Sets itself up at the first command, and again when the disk has changed under it.
pub(super) struct Sandbox {
    zones: Arc<Zones>,
    env: Environment,
    sockets: OpenSockets,
    /// `None` if the network is open.
    network: Option<Arc<Network>>,
    latest: RefCell<Option<Arc<Built>>>,
}

struct Built {
    backend: Backend,
    grants: Grants,
    /// The folder to use as `TMPDIR`, if the usual one cannot be granted whole.
    temp_dir: Option<PathBuf>,
}

impl Sandbox {
    /// `sockets` is the setting `sandbox.sockets`.
    pub fn new(zones: Arc<Zones>, env: &Environment, sockets: &[PathBuf], network: Option<Network>) -> Self {
        Self {
            sockets: OpenSockets::new(env, &zones, sockets),
            zones,
            env: env.clone(),
            network: network.map(Arc::new),
            latest: RefCell::default(),
        }
    }

    /// Prepares for one command, and changes its variables to suit.
    pub fn wrap(
        &self,
        vars: &mut BTreeMap<OsString, OsString>,
        signing_socket: Option<&Path>,
        slot: &CommandSlot,
    ) -> io::Result<Rc<Launcher>> {
        let mut sockets = self.sockets.clone();
        sockets.places.extend(signing_socket.map(Path::to_owned));
        let built = self.current(&sockets.places)?;
        if let Some(folder) = &built.temp_dir {
            vars.insert("TMPDIR".into(), folder.into());
        }
        let is_current = |setup: &Setup| setup.built.as_ref().is_some_and(|used| Arc::ptr_eq(used, &built));
        let setup = match slot.setup.take() {
            Some(setup) if is_current(&setup) => setup,
            _ => self.set_up(built, sockets, slot.monitor.clone())?,
        };
        if let Some(address) = setup.proxy_address {
            point_at_proxy(address, vars);
        }
        let launcher = setup.launcher.clone();
        slot.setup.replace(Some(setup));
        Ok(launcher)
    }

    fn set_up(&self, built: Arc<Built>, sockets: OpenSockets, monitor: Arc<Monitor>) -> io::Result<Setup> {
        let mut proxy = None;
        if let Some(network) = &self.network {
            let started = Proxy::start(network.clone(), monitor.clone())
                .map_err(|error| io::Error::other(format!("The sandbox's proxy could not be started: {error}")))?;
            proxy = Some(started);
        }
        let proxy_address = proxy.as_ref().map(|proxy| proxy.address);
        let confinement = built.backend.wrap(Surroundings {
            zones: self.zones.clone(),
            sockets,
            proxy,
            monitor,
        })?;
        Ok(Setup {
            built: Some(built),
            proxy_address,
            launcher: Rc::new(Launcher::confined(confinement)),
        })
    }

    fn current(&self, sockets: &[PathBuf]) -> io::Result<Arc<Built>> {
        let zones = &self.zones;
        let env = &self.env;
        let mut latest = self.latest.borrow_mut();
        if let Some(built) = &*latest
            && built.grants.are_current(zones, sockets)
        {
            return Ok(built.clone());
        }
        // The caches and the temporary folder have to exist before they can be granted.
        if latest.is_none() {
            caches::create_missing(&zones.caches, env);
        }
        let temp_dir = create_substitute_temp_dir(zones, env);
        let grants = Grants::new(zones, sockets);
        let built = Arc::new(Built {
            backend: Backend::new(&grants, self.network.is_some())?,
            grants,
            temp_dir,
        });
        *latest = Some(built.clone());
        Ok(built)
    }
}

/// No file can be created directly in a temporary folder that holds a protected place, so commands get a subfolder.
fn create_substitute_temp_dir(zones: &Zones, env: &Environment) -> Option<PathBuf> {
    let usual = files::real_path(&env.resolve(&zones.workspace, env.temp_dir()));
    if !zones.protected.iter().any(|place| place.starts_with(&usual)) {
        return None;
    }
    let substitute = usual.join(format!("rang-{}", rustix::process::getuid().as_raw()));
    files::create_private_dir(&substitute).ok()?;
    Some(substitute)
}
