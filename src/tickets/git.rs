//! The `git` program, run by the server itself and so outside the sandbox.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::config::Environment;
use crate::protocol::{ErrorCode, Failure};

/// They would point git at the user's index or at another repository, as when rang is started from a hook.
const PLACE_VARIABLES: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_NAMESPACE",
];
/// Hooks can be files of the worktree, which a model has written. The rest has git look at every file, and no further.
const SETTINGS: [&str; 6] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.sparseCheckout=false",
    "submodule.recurse=false",
    "core.quotePath=false",
];

#[derive(Clone)]
pub(super) struct Git {
    cwd: PathBuf,
    vars: BTreeMap<OsString, OsString>,
    settings: Vec<String>,
}

pub(super) fn without_places(env: &Environment) -> BTreeMap<OsString, OsString> {
    let mut vars = (*env.vars).clone();
    vars.retain(|name, _| !PLACE_VARIABLES.iter().any(|place| name == place));
    vars
}

impl Git {
    pub fn at(env: &Environment, cwd: &Path) -> Self {
        Self {
            cwd: cwd.to_owned(),
            vars: without_places(env),
            settings: SETTINGS.map(String::from).into(),
        }
    }

    pub fn from(self, cwd: &Path) -> Self {
        Self {
            cwd: cwd.to_owned(),
            ..self
        }
    }

    pub fn with(mut self, variable: &str, value: impl AsRef<OsStr>) -> Self {
        self.vars.insert(variable.into(), value.as_ref().into());
        self
    }

    pub fn setting(mut self, setting: String) -> Self {
        self.settings.push(setting);
        self
    }

    /// Its output, without the last line break.
    pub async fn run(&self, arguments: &[&str]) -> Result<String, Failure> {
        let mut git = tokio::process::Command::new("git");
        git.current_dir(&self.cwd)
            .env_clear()
            .envs(&self.vars)
            .stdin(Stdio::null());
        git.args(self.settings.iter().flat_map(|setting| ["-c", setting]))
            .arg("--no-optional-locks")
            .args(arguments);
        let failed = |why: &str| {
            ErrorCode::IoError.because(format!(
                "git {} failed in {}: {}",
                arguments[0],
                self.cwd.display(),
                why.trim()
            ))
        };
        // In a group of its own, a Ctrl+C at the terminal does not stop it halfway.
        let output = git
            .process_group(0)
            .output()
            .await
            .map_err(|error| failed(&error.to_string()))?;
        if !output.status.success() {
            return Err(failed(&String::from_utf8_lossy(&output.stderr)));
        }
        Ok(String::from_utf8_lossy(output.stdout.strip_suffix(b"\n").unwrap_or(&output.stdout)).into())
    }

    /// For a command that was given `-z`.
    pub async fn paths(&self, arguments: &[&str]) -> Result<Vec<String>, Failure> {
        Ok(self
            .run(arguments)
            .await?
            .split_terminator('\0')
            .map(String::from)
            .collect())
    }

    pub async fn changed(&self, from: &str, to: &str) -> Result<Vec<String>, Failure> {
        self.paths(&["diff-tree", "-r", "-z", "--name-only", from, to]).await
    }

    pub async fn patch(&self, from: &str, to: &str) -> Result<String, Failure> {
        self.run(&["diff-tree", "-r", "-p", "-M", from, to]).await
    }

    pub async fn tree_of(&self, commit: &str) -> Result<String, Failure> {
        self.run(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")])
            .await
    }

    /// The commit is the user's, or rang's where git has no name for them.
    pub async fn commit(&self, tree: &str, parent: &str, message: &str) -> Result<String, Failure> {
        let arguments = ["commit-tree", tree, "-p", parent, "-m", message];
        match self.run(&arguments).await {
            Err(_) => {
                let named = self
                    .clone()
                    .setting("user.name=rang".into())
                    .setting("user.email=rang@localhost".into());
                named.run(&arguments).await
            }
            made => made,
        }
    }
}
