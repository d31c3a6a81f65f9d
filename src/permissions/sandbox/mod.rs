//! Confines commands to the zones. What the kernel is told is up to a back end, of which each system has one.

mod grants;
#[cfg(target_os = "linux")]
mod landlock;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use std::cell::RefCell;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

pub(super) use backend::is_supported;
use grants::Grants;

#[cfg(target_os = "linux")]
use self::landlock as backend;
#[cfg(not(target_os = "linux"))]
use self::unsupported as backend;
use super::caches;
use super::zones::Zones;
use crate::config::{Environment, files};

/// What a child process needs in order to run in the sandbox.
#[derive(Clone)]
pub struct Confinement {
    /// Confines the calling process. It makes only system calls, so it is safe between fork and exec.
    pub enter: Arc<dyn Fn() -> io::Result<()> + Send + Sync>,
    /// The folder to use as `TMPDIR`, if the usual one cannot be granted whole.
    pub temp_dir: Option<PathBuf>,
}

/// Builds a confinement at the first command, and uses it again until the disk has changed under it.
#[derive(Default)]
pub(super) struct Sandbox {
    latest: RefCell<Option<Built>>,
}

struct Built {
    confinement: Confinement,
    grants: Grants,
}

impl Sandbox {
    pub fn confinement(&self, zones: &Zones, env: &Environment) -> io::Result<Confinement> {
        let mut latest = self.latest.borrow_mut();
        if let Some(built) = &*latest
            && built.grants.are_current(zones)
        {
            return Ok(built.confinement.clone());
        }
        // The caches and the temporary folder have to exist before they can be granted.
        if latest.is_none() {
            caches::create_missing(&zones.caches, env);
        }
        let temp_dir = create_substitute_temp_dir(zones, env);
        let grants = Grants::for_zones(zones);
        let ruleset = backend::Ruleset::new(&grants)?;
        let confinement = Confinement {
            enter: Arc::new(move || ruleset.enter()),
            temp_dir,
        };
        *latest = Some(Built {
            confinement: confinement.clone(),
            grants,
        });
        Ok(confinement)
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
