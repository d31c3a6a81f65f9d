//! The back end for Linux: Landlock for files, and a seccomp filter with a supervisor for the rest.
//!
//! Neither needs privileges or namespaces. Loopback therefore stays the machine's own.

use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::sync::{Arc, LazyLock};

use rustix::io::Errno;
use rustix::process::{PidfdFlags, PidfdGetfdFlags};
use rustix::thread::{CapabilitySet, SecureComputingMode};

use super::grants::Grants;
use super::landlock::{self, Restrictions, Ruleset};
use super::open_sockets::OpenSockets;
use super::seccomp::{Coverage, Filter};
use super::supervisor::{Mark, Supervisor};
use crate::os::process::Confinement;
use crate::permissions::monitor::Monitor;
use crate::permissions::network::Proxy;
use crate::permissions::zones::Zones;
use crate::protocol::Enforcement;

static FEATURES: LazyLock<Features> = LazyLock::new(Features::probe);

/// What this machine offers.
#[derive(Clone, Copy)]
pub(super) struct Features {
    pub landlock: landlock::Features,
    supervises: bool,
    /// Whether the supervisor can act on a command's socket. Containers often forbid it.
    pub borrows_sockets: bool,
}

impl Features {
    fn probe() -> Self {
        Self {
            landlock: landlock::Features::probe(),
            supervises: may_read_descendants() && can_install_filter(),
            borrows_sockets: can_borrow_descriptors(),
        }
    }
}

/// Yama can keep a process from the memory even of its own descendants.
fn may_read_descendants() -> bool {
    let scope = std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    match scope.trim() {
        "2" => rustix::thread::capabilities(None).is_ok_and(|sets| sets.effective.contains(CapabilitySet::SYS_PTRACE)),
        "3" => false,
        _ => true,
    }
}

/// A process can have only one supervisor, and another sandbox around rang may have taken that place.
fn can_install_filter() -> bool {
    // Trying takes a noticeable part of rang's start-up time, and tells nothing new while no filter is in force.
    if rustix::thread::secure_computing_mode() == Ok(SecureComputingMode::Disabled) {
        return Filter::knows_this_processor();
    }
    // The filter ends with the thread that tries it.
    let attempt = || {
        let filter = Filter::new(&Coverage {
            closes_network: false,
            landlock_scopes_signals: true,
            landlock_judges_truncation: true,
        });
        rustix::thread::set_no_new_privs(true).is_ok() && filter.is_some_and(|filter| filter.install().is_ok())
    };
    let thread = std::thread::Builder::new().spawn(attempt);
    // Without a thread the answer is unknown. A yes makes commands fail rather than run less confined.
    thread.map_or(true, |thread| thread.join().unwrap_or(true))
}

fn can_borrow_descriptors() -> bool {
    let Ok(own) = rustix::process::pidfd_open(rustix::process::getpid(), PidfdFlags::empty()) else {
        return false;
    };
    rustix::process::pidfd_getfd(&own, own.as_raw_fd(), PidfdGetfdFlags::empty()).is_ok()
}

pub fn is_supported() -> bool {
    landlock::is_supported()
}

/// What can be enforced here, besides the access to files.
pub fn enforcement() -> Enforcement {
    let features = *FEATURES;
    let landlock = features.landlock;
    Enforcement {
        network: features.supervises,
        sockets: features.supervises || landlock.unix_sockets,
        signals: features.supervises || landlock.scopes,
        attributes: features.supervises,
        race_free: features.supervises && features.borrows_sockets && landlock.udp,
    }
}

/// What the back end is given for the commands of one slot. It keeps the proxy for as long as any of their processes lives.
pub(super) struct Surroundings {
    pub zones: Arc<Zones>,
    pub sockets: OpenSockets,
    /// `None` if the network is open.
    pub proxy: Option<Proxy>,
    pub monitor: Arc<Monitor>,
}

/// What all commands of a working folder share.
pub(super) struct Backend {
    pub grants: Grants,
    ruleset: Ruleset,
    /// `None` where there can be no supervisor.
    filter: Option<Filter>,
}

impl Backend {
    pub fn new(grants: Grants, closes_network: bool) -> io::Result<Self> {
        let features = *FEATURES;
        let restrictions = Restrictions {
            closes_network,
            leaves_connecting_to_supervisor: closes_network && features.borrows_sockets,
        };
        let filter = Filter::new(&Coverage {
            closes_network,
            landlock_scopes_signals: features.landlock.scopes,
            landlock_judges_truncation: features.landlock.truncation,
        });
        Ok(Self {
            ruleset: Ruleset::new(&grants, &restrictions)?,
            grants,
            filter: filter.filter(|_| features.supervises),
        })
    }

    /// Starts what a slot's commands need outside the sandbox, and returns their way in.
    pub fn wrap(&self, surroundings: Surroundings) -> io::Result<Confinement> {
        let entrance = self.ruleset.entrance();
        let rules = self.ruleset.descriptor.clone();
        let Some(filter) = self.filter else {
            let enter = move |descriptors: &[RawFd]| match *descriptors {
                [rules] => entrance.enter(rules),
                _ => Err(Errno::MFILE.into()),
            };
            return Ok(Confinement::new(enter, vec![rules]));
        };
        let mark = Mark::of_workspace(&surroundings.zones.workspace);
        let supervisor = Supervisor {
            zones: surroundings.zones,
            sockets: surroundings.sockets,
            proxy: surroundings.proxy,
            monitor: surroundings.monitor,
            mark,
            features: *FEATURES,
        };
        let channel = supervisor.start()?;
        let enter = move |descriptors: &[RawFd]| {
            let [rules, channel] = *descriptors else {
                return Err(Errno::MFILE.into());
            };
            mark.apply()?;
            entrance.enter(rules)?;
            filter.hand_over(&filter.install()?, channel)
        };
        Ok(Confinement::new(enter, vec![rules, Arc::new(channel)]))
    }
}
