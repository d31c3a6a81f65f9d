//! The git commands that tickets use.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::config::Environment;
use crate::os;
use crate::protocol::Failure;

/// These make git look at every file of a worktree, and stay out of its submodules.
const CONFIG: [&str; 3] = [
    "core.ignoreStat=false",
    "core.sparseCheckout=false",
    "submodule.recurse=false",
];

#[derive(Clone)]
pub(super) struct Git(os::git::Git);

impl Git {
    pub fn new(env: &Environment, cwd: &Path, cancel: &CancellationToken) -> Self {
        let mut git = os::git::Git::new(&env.vars, cwd, cancel);
        for setting in CONFIG {
            git = git.with_config(setting);
        }
        Self(git)
    }

    pub fn in_folder(self, cwd: &Path) -> Self {
        Self(self.0.in_folder(cwd))
    }

    pub fn with_variable(self, name: &str, value: impl AsRef<OsStr>) -> Self {
        Self(self.0.with_variable(name, value))
    }

    pub fn with_config(self, setting: impl Into<String>) -> Self {
        Self(self.0.with_config(setting))
    }

    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self(self.0.with_timeout(timeout))
    }

    /// The output, without its last line break.
    pub async fn run(&self, arguments: &[&str]) -> Result<String, Failure> {
        Ok(self.0.run(arguments).await?)
    }

    /// For a command that was given `-z`.
    pub async fn paths(&self, arguments: &[&str]) -> Result<Vec<String>, Failure> {
        let output = self.run(arguments).await?;
        Ok(output.split_terminator('\0').map(String::from).collect())
    }

    pub async fn changed(&self, from: &str, to: &str) -> Result<Vec<String>, Failure> {
        self.paths(&["diff-tree", "-r", "-z", "--name-only", from, to]).await
    }

    pub async fn patch(&self, from: &str, to: &str) -> Result<String, Failure> {
        self.run(&["diff-tree", "-r", "-p", "-M", from, to]).await
    }

    pub async fn tree_of(&self, commit: &str) -> Result<String, Failure> {
        let tree = format!("{commit}^{{tree}}");
        self.run(&["rev-parse", "--verify", &tree]).await
    }

    /// The commit is the user's, or rang's where git has no name for them.
    pub async fn commit(&self, tree: &str, parent: &str, message: &str) -> Result<String, Failure> {
        let arguments = ["commit-tree", tree, "-p", parent, "-m", message];
        if let Ok(commit) = self.run(&arguments).await {
            return Ok(commit);
        }
        let as_rang = self
            .clone()
            .with_config("user.name=rang")
            .with_config("user.email=rang@localhost");
        as_rang.run(&arguments).await
    }
}
