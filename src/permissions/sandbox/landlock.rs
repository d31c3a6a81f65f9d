//! Landlock, by which a process gives up its own access to files and, on newer kernels, to sockets and processes.

use std::fmt::Display;
use std::io;
use std::os::fd::{OwnedFd, RawFd};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use landlock::{
    ABI, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, PathBeneath, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope,
};
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags};
use rustix::thread::{CapabilitySet, CapabilitySets};

use super::grants::Grants;

/// With these, root gets around Landlock: it reads the memory and variables of other processes, changes the kernel,
/// or makes any file immutable.
const DANGEROUS_CAPABILITIES: CapabilitySet = CapabilitySet::SYS_ADMIN
    .union(CapabilitySet::PERFMON)
    .union(CapabilitySet::BPF)
    .union(CapabilitySet::SYS_PTRACE)
    .union(CapabilitySet::SYS_RAWIO)
    .union(CapabilitySet::SYS_MODULE)
    .union(CapabilitySet::LINUX_IMMUTABLE)
    .union(CapabilitySet::SYS_BOOT);

/// With these, root sends packets that no connection stands behind, or reroutes those for loopback.
const NETWORK_CAPABILITIES: CapabilitySet = CapabilitySet::NET_ADMIN.union(CapabilitySet::NET_RAW);

/// What the kernel's Landlock covers beyond the least version that rang takes.
#[derive(Clone, Copy)]
pub(super) struct Features {
    /// Cutting a file short, since version 3.
    pub truncation: bool,
    /// Signals and abstract Unix sockets, since version 6.
    pub scopes: bool,
    /// Unix sockets that have a file, since version 9.
    pub unix_sockets: bool,
    /// UDP, since version 10. TCP came in version 4.
    pub udp: bool,
}

impl Features {
    pub fn probe() -> Self {
        let strict = || landlock::Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        Self {
            truncation: strict().handle_access(AccessFs::Truncate).is_ok(),
            scopes: strict().scope(Scope::Signal).is_ok(),
            unix_sockets: strict().handle_access(AccessFs::ResolveUnix).is_ok(),
            udp: strict().handle_access(AccessNet::ConnectSendUdp).is_ok(),
        }
    }
}

pub(super) struct Restrictions {
    pub closes_network: bool,
    /// Landlock knows ports but no hosts. It refuses every connection, and the supervisor makes the allowed ones.
    pub leaves_connecting_to_supervisor: bool,
}

/// Version 2 (Linux 5.19) is required. Before it, Landlock refuses every rename between folders, which breaks builds.
pub fn is_supported() -> bool {
    static SUPPORTED: LazyLock<bool> = LazyLock::new(|| {
        landlock::Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_write(ABI::V2))
            .is_ok()
    });
    *SUPPORTED
}

/// Grants that the kernel has taken, ready for any number of processes to enter.
pub(super) struct Ruleset {
    pub descriptor: Arc<OwnedFd>,
    /// The capabilities that a confined process keeps. `None` if rang has no dangerous one to drop.
    reduced_capabilities: Option<CapabilitySets>,
}

/// All that a process needs to enter a ruleset, besides its descriptor.
#[derive(Clone, Copy)]
pub(super) struct Entrance {
    reduced_capabilities: Option<CapabilitySets>,
}

impl Ruleset {
    pub fn new(grants: &Grants, restrictions: &Restrictions) -> io::Result<Self> {
        let failed = |why: &dyn Display| io::Error::other(format!("The sandbox could not be set up: {why}"));
        let rules = create_rules(grants, restrictions).map_err(|error| failed(&error))?;
        let descriptor = Option::<OwnedFd>::from(rules).ok_or_else(|| failed(&"Landlock is off"))?;
        Ok(Self {
            descriptor: Arc::new(descriptor),
            reduced_capabilities: reduced_capabilities(restrictions)?,
        })
    }

    pub fn entrance(&self) -> Entrance {
        Entrance {
            reduced_capabilities: self.reduced_capabilities,
        }
    }
}

impl Entrance {
    /// Confines the calling process. It runs between fork and exec, so it must not allocate or take a lock.
    pub fn enter(self, ruleset: RawFd) -> io::Result<()> {
        if let Some(capabilities) = self.reduced_capabilities {
            rustix::thread::set_capabilities(None, capabilities)?;
        }
        // Landlock requires this, and it keeps exec from giving the capabilities back.
        rustix::thread::set_no_new_privs(true)?;
        // SAFETY: the call takes no pointer.
        if unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0) } < 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(())
    }
}

fn create_rules(grants: &Grants, restrictions: &Restrictions) -> Result<RulesetCreated, RulesetError> {
    let read = BitFlags::from(AccessFs::ReadFile);
    let write = AccessFs::from_write(ABI::V3) | AccessFs::ResolveUnix;
    // A device file of its own making would give root the whole disk.
    let make_devices = AccessFs::MakeBlock | AccessFs::MakeChar;

    let mut ruleset = landlock::Ruleset::default()
        .handle_access(read | write)?
        .scope(Scope::Signal | Scope::AbstractUnixSocket)?;
    if restrictions.leaves_connecting_to_supervisor {
        ruleset = ruleset.handle_access(AccessNet::ConnectTcp | AccessNet::ConnectSendUdp)?;
    }
    let mut rules = ruleset.create()?;
    rules = grant(rules, &grants.sockets, AccessFs::ResolveUnix.into())?;
    rules = grant(rules, &grants.read, read)?;
    grant(rules, &grants.write, write & !make_devices)
}

/// A path that cannot be opened gets no grant.
fn grant(
    mut rules: RulesetCreated,
    paths: &[PathBuf],
    access: BitFlags<AccessFs>,
) -> Result<RulesetCreated, RulesetError> {
    let flags = OFlags::PATH | OFlags::CLOEXEC;
    for path in paths {
        // The paths are real, so a link in one was made just now by a command that is still running.
        let opened = rustix::fs::openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS);
        if let Ok(place) = opened {
            rules = rules.add_rule(PathBeneath::new(place, access))?;
        }
    }
    Ok(rules)
}

fn reduced_capabilities(restrictions: &Restrictions) -> io::Result<Option<CapabilitySets>> {
    let mut dropped = DANGEROUS_CAPABILITIES;
    if restrictions.closes_network {
        dropped |= NETWORK_CAPABILITIES;
    }
    let mut capabilities = rustix::thread::capabilities(None)?;
    if !capabilities.permitted.intersects(dropped) {
        return Ok(None);
    }
    capabilities.effective.remove(dropped);
    capabilities.permitted.remove(dropped);
    capabilities.inheritable.remove(dropped);
    Ok(Some(capabilities))
}
