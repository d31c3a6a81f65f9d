//! Turns zones into a Landlock ruleset, which is built once and used for every command while it is still true.

use std::cell::RefCell;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::zones::Zones;
use crate::config::{Environment, files};

/// A folder that changed this recently may change again without its time showing it.
const CLOCK_TICK: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub struct Confinement {
    /// Confines the calling process. It makes only system calls, so it is safe between fork and exec.
    pub enter: Arc<dyn Fn() -> io::Result<()> + Send + Sync>,
    /// What stands in for the temporary folder, if that cannot be granted whole.
    pub temp_dir: Option<PathBuf>,
}

#[derive(Default)]
pub(super) struct Sandbox {
    built: RefCell<Option<(Confinement, Grants)>>,
}

#[derive(Default)]
struct Grants {
    read: Vec<PathBuf>,
    write: Vec<PathBuf>,
    /// The folders whose children were granted singly, each with its time. A new child needs a new ruleset.
    split: Vec<(PathBuf, Option<SystemTime>)>,
    /// A grant is bound to an inode, so a folder that is made again needs a new ruleset too.
    inodes: Vec<Option<u64>>,
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|folder| folder.modified()).ok()
}

fn inodes(zones: &Zones) -> Vec<Option<u64>> {
    zones
        .writable
        .iter()
        .map(|path| path.metadata().ok().map(|file| file.ino()))
        .collect()
}

impl Grants {
    fn of(zones: &Zones) -> Self {
        let mut grants = Self {
            inodes: inodes(zones),
            ..Self::default()
        };
        grants.read = [grants.around(Path::new("/"), &zones.secret), zones.public.clone()].concat();
        // A command may have put a link where a place was.
        for place in zones.writable.iter().filter(|place| files::real_path(place) == **place) {
            let granted = grants.around(place, &zones.holes);
            grants.write.extend(granted);
        }
        grants
    }

    /// Landlock only grants. So a folder that holds an exception is not granted, and its other children are.
    fn around(&mut self, path: &Path, exceptions: &[PathBuf]) -> Vec<PathBuf> {
        if exceptions.iter().any(|exception| exception == path) {
            return Vec::new();
        }
        if !exceptions.iter().any(|exception| exception.starts_with(path)) || !path.is_dir() {
            return vec![path.to_owned()];
        }
        let settled = modified(path).filter(|time| time.elapsed().is_ok_and(|age| age > CLOCK_TICK));
        self.split.push((path.to_owned(), settled));
        // A grant would follow a link, whose target has its own place in this.
        let children = std::fs::read_dir(path)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|child| child.file_type().is_ok_and(|kind| !kind.is_symlink()));
        children
            .flat_map(|child| self.around(&child.path(), exceptions))
            .collect()
    }

    fn still_hold(&self, zones: &Zones) -> bool {
        self.split
            .iter()
            .all(|(folder, time)| time.is_some() && modified(folder) == *time)
            && inodes(zones) == self.inodes
    }
}

impl Sandbox {
    pub fn confinement(&self, zones: &Zones, env: &Environment) -> io::Result<Confinement> {
        let mut built = self.built.borrow_mut();
        match &*built {
            Some((confinement, grants)) if grants.still_hold(zones) => return Ok(confinement.clone()),
            Some(_) => {}
            None => create_caches(zones, env),
        }
        let temp = files::real_path(&env.resolve(&zones.root, env.temp_dir()));
        let is_split = zones.holes.iter().any(|hole| hole.starts_with(&temp));
        let temp_dir = is_split.then(|| temp.join(format!("rang-{}", rustix::process::getuid().as_raw())));
        let temp_dir = temp_dir.filter(|folder| files::create_private_dir(folder).is_ok());
        let grants = Grants::of(zones);
        let confinement = Confinement {
            enter: kernel::ruleset(&grants.read, &grants.write)?,
            temp_dir,
        };
        Ok(built.insert((confinement, grants)).0.clone())
    }
}

/// A confined package manager cannot make its own cache, so that is done for those that are installed.
fn create_caches(zones: &Zones, env: &Environment) {
    let is_installed = |program: &str| {
        std::env::split_paths(env.var("PATH").unwrap_or_default()).any(|folder| folder.join(program).exists())
    };
    for (_, path) in zones
        .caches
        .iter()
        .filter(|(program, path)| !path.exists() && is_installed(program))
    {
        // Without its cache the program says what it lacks, which is all that could be said here.
        let _ = match path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            true => std::fs::create_dir_all(path),
            false => std::fs::File::create_new(path).map(drop),
        };
    }
}

pub(super) use kernel::is_supported;

#[cfg(target_os = "linux")]
mod kernel {
    use std::io;
    use std::os::fd::OwnedFd;
    use std::path::PathBuf;
    use std::sync::{Arc, LazyLock};

    use landlock::{
        ABI, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr, RulesetCreatedAttr,
        RulesetError, RulesetStatus,
    };
    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags};
    use rustix::thread::CapabilitySet;

    /// With these, root reads the memory and the variables of other processes, or changes the kernel.
    const BEYOND_LANDLOCK: CapabilitySet = CapabilitySet::SYS_ADMIN
        .union(CapabilitySet::PERFMON)
        .union(CapabilitySet::BPF)
        .union(CapabilitySet::SYS_PTRACE)
        .union(CapabilitySet::SYS_RAWIO)
        .union(CapabilitySet::SYS_MODULE)
        .union(CapabilitySet::SYS_BOOT);

    /// Before version 2 (Linux 5.19), Landlock refuses every rename between folders, and no build survives that.
    pub fn is_supported() -> bool {
        static SUPPORTED: LazyLock<bool> = LazyLock::new(|| {
            Ruleset::default()
                .set_compatibility(CompatLevel::HardRequirement)
                .handle_access(AccessFs::from_write(ABI::V2))
                .is_ok()
        });
        *SUPPORTED
    }

    pub fn ruleset(read: &[PathBuf], write: &[PathBuf]) -> io::Result<Arc<dyn Fn() -> io::Result<()> + Send + Sync>> {
        let writing = AccessFs::from_write(ABI::V3);
        let build = || -> Result<_, RulesetError> {
            let ruleset = Ruleset::default()
                .handle_access(writing | AccessFs::ReadFile)?
                .create()?;
            ruleset
                .add_rules(beneath(read, AccessFs::ReadFile.into()))?
                .add_rules(beneath(write, writing & !(AccessFs::MakeBlock | AccessFs::MakeChar)))
        };
        let ruleset = build().map_err(|error| io::Error::other(format!("The sandbox could not be set up: {error}")))?;
        let mut kept = rustix::thread::capabilities(None)?;
        let is_privileged = kept.permitted.intersects(BEYOND_LANDLOCK);
        for set in [&mut kept.effective, &mut kept.permitted, &mut kept.inheritable] {
            set.remove(BEYOND_LANDLOCK);
        }
        Ok(Arc::new(move || {
            // Entering Landlock sets no_new_privs, so exec does not give them back.
            if is_privileged {
                rustix::thread::set_capabilities(None, kept)?;
            }
            match ruleset.try_clone()?.restrict_self() {
                Ok(status) if status.ruleset != RulesetStatus::NotEnforced => Ok(()),
                _ => Err(io::ErrorKind::PermissionDenied.into()),
            }
        }))
    }

    /// The paths are real, so a link in one was made just now by a command that is still running.
    fn beneath(
        paths: &[PathBuf],
        access: BitFlags<AccessFs>,
    ) -> impl Iterator<Item = Result<PathBeneath<OwnedFd>, RulesetError>> {
        let flags = OFlags::PATH | OFlags::CLOEXEC;
        let open = move |path| rustix::fs::openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS).ok();
        paths
            .iter()
            .filter_map(open)
            .map(move |place| Ok(PathBeneath::new(place, access)))
    }
}

#[cfg(not(target_os = "linux"))]
mod kernel {
    use std::io;
    use std::path::PathBuf;
    use std::sync::Arc;

    pub fn is_supported() -> bool {
        false
    }

    pub fn ruleset(_: &[PathBuf], _: &[PathBuf]) -> io::Result<Arc<dyn Fn() -> io::Result<()> + Send + Sync>> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
