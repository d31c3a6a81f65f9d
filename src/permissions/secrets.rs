//! The places that usually hold credentials, which the model may not read.

use std::fs;
use std::path::{Path, PathBuf};

use crate::config::files;

const IN_AGENT_FOLDER: [&str; 4] = ["auth.json", "models.json", "mcp.json", "mcp-auth.json"];
const IN_HOME_FOLDER: [&str; 9] = [
    ".ssh",
    ".aws",
    ".azure",
    ".config/gcloud",
    ".kube/config",
    ".oci",
    ".gnupg/private-keys-v1.d",
    ".codex/auth.json",
    ".claude/.credentials.json",
];
/// The files under `/proc/PID` that show a process's variables, arguments and memory.
const OF_PROCESSES: [&str; 3] = ["environ", "cmdline", "mem"];

/// Every path is real: it has no link and no `..` in it.
pub(super) struct Secrets {
    /// Files and folders, whether or not they exist.
    pub paths: Vec<PathBuf>,
    /// The files in `.ssh` that are no secret.
    pub exceptions: Vec<PathBuf>,
}

impl Secrets {
    pub fn find(home: &Path, agent_dir: &Path) -> Self {
        let mut paths = Vec::new();
        // The usual agent folder keeps its keys while another one is in use.
        for folder in [agent_dir, &home.join(".pi/agent")] {
            for name in IN_AGENT_FOLDER {
                paths.push(files::real_path(&folder.join(name)));
            }
        }
        for name in IN_HOME_FOLDER {
            paths.push(files::real_path(&home.join(name)));
        }
        let mut secrets = Self {
            paths,
            exceptions: Vec::new(),
        };
        secrets.add_ssh_files(&home.join(".ssh"));
        secrets
    }

    fn add_ssh_files(&mut self, folder: &Path) {
        let Ok(entries) = fs::read_dir(folder) else {
            return;
        };
        for entry in entries.flatten() {
            let path = entry.path();
            let is_public = entry.file_name().to_str().is_some_and(is_public_ssh_file);
            if path.is_symlink() {
                // A linked key is secret wherever it is kept. A link with a public name may lead to a key all the
                // same, so it is no exception.
                if !is_public {
                    self.paths.push(files::real_path(&path));
                }
            } else if is_public {
                self.exceptions.push(files::real_path(&path));
            }
        }
    }

    pub fn contains(&self, path: &Path) -> bool {
        if path.starts_with("/proc") && OF_PROCESSES.iter().any(|name| path.ends_with(name)) {
            return true;
        }
        let is_exception = self.exceptions.iter().any(|exception| exception == path);
        !is_exception && self.paths.iter().any(|secret| path.starts_with(secret))
    }
}

fn is_public_ssh_file(name: &str) -> bool {
    name.ends_with(".pub") || name.starts_with("known_hosts") || name == "config"
}
