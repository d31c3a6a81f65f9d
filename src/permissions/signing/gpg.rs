//! A home folder for the gpg of confined commands.
//!
//! gpg has to write in its home folder, whose settings name programs that the user's own gpg would run. So commands
//! get a home of their own, with copies of the public files. It leads to the restricted socket of the user's agent,
//! which signs but gives no key away.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tempfile::TempDir;

use crate::config::{Environment, files};
use crate::os::off_thread;

const PUBLIC_FILES: [&str; 6] = [
    "gpg.conf",
    "common.conf",
    "pubring.kbx",
    "pubring.gpg",
    "trustdb.gpg",
    "public-keys.d/pubring.db",
];
const GPGCONF_TIMEOUT: Duration = Duration::from_secs(5);

/// The folder is deleted when this is dropped.
pub(super) struct GpgHome {
    folder: TempDir,
    /// The real path of the agent's restricted socket.
    pub socket: PathBuf,
}

impl GpgHome {
    /// `None` for a user who has no keys.
    pub async fn create(env: &Environment) -> io::Result<Option<Self>> {
        let users_home = env.folder("GNUPGHOME", ".gnupg");
        let keys = fs::read_dir(users_home.join("private-keys-v1.d"));
        if !keys.is_ok_and(|mut keys| keys.next().is_some()) {
            return Ok(None);
        }
        // An agent that a command started would be in the sandbox too, and could not read the keys.
        gpgconf(env, &["--launch", "gpg-agent"]).await?;
        let socket = gpgconf(env, &["--list-dirs", "agent-extra-socket"]).await?;
        let folder = super::private_temp_dir(env)?;
        let home = off_thread(move || Self::fill(&users_home, Path::new(socket.trim_end()), folder)).await?;
        Ok(Some(home))
    }

    fn fill(users_home: &Path, socket: &Path, folder: TempDir) -> io::Result<Self> {
        for name in PUBLIC_FILES {
            let original = users_home.join(name);
            let copy = folder.path().join(name);
            if original.is_file() {
                files::create_private_dir(copy.parent().unwrap_or(folder.path()))?;
                fs::copy(original, copy)?;
            }
        }
        symlink(socket, folder.path().join("S.gpg-agent"))?;
        Ok(Self {
            folder,
            socket: files::real_path(socket),
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

async fn gpgconf(env: &Environment, arguments: &[&str]) -> io::Result<String> {
    let mut command = tokio::process::Command::new("gpgconf");
    command.args(arguments).env_clear().envs(env.vars.iter());
    command.current_dir("/").stdin(Stdio::null()).kill_on_drop(true);
    let output = tokio::time::timeout(GPGCONF_TIMEOUT, command.output()).await??;
    if !output.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).into_owned()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
