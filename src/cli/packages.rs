//! `rang install`, `remove` and `list`: the command line for the packages of `config::packages`.

use std::io::{self, IsTerminal};
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::console::print;
use super::signals::Signals;
use crate::config::packages::{self, Package, ResourceKind};
use crate::config::{Config, Environment, Findings, Options};
use crate::os::git::Git;
use crate::protocol::{ErrorCode, Failure, text};

const CLONE_TIMEOUT: Duration = Duration::from_secs(600);

pub(super) async fn install(env: &Environment, source: &str) -> Result<(), Failure> {
    let stop = CancellationToken::new();
    Signals::watch(stop.clone()).map_err(|error| ErrorCode::IoError.because(error.to_string()))?;
    let mut git = Git::new(&env.vars, &env.cwd, &stop).with_timeout(CLONE_TIMEOUT);
    // With a person present, git may ask for a password.
    if io::stdin().is_terminal() || io::stderr().is_terminal() {
        git = git.with_terminal();
    }
    let package = packages::install(env, source, git).await?;
    let mut report = format!("Installed {}", describe(&package));
    if package.has(ResourceKind::Extensions) {
        report += "Its extensions run with your rights, outside the sandbox.\n";
    }
    print(&report)
}

pub(super) async fn remove(env: &Environment, source: &str) -> Result<(), Failure> {
    let package = packages::remove(env, source).await?;
    print(&text::printable(&format!("Removed {}\n", package.source)))
}

pub(super) fn list(env: &Environment) -> Result<(), Failure> {
    // An unreadable list must not look like an empty one.
    packages::installed(env, &mut Findings::default())?;
    let config = Config::load(env, &Options::default(), &env.cwd, &mut Findings::default());
    if config.packages.is_empty() {
        return print("No packages are installed.\n");
    }
    let lines: String = config.packages.iter().map(describe).collect();
    print(&lines)
}

/// A line with the package's source and the kinds of resources that it has.
fn describe(package: &Package) -> String {
    let mut kinds = Vec::new();
    for kind in ResourceKind::ALL {
        if package.has(kind) {
            kinds.push(kind.folder());
        }
    }
    if kinds.is_empty() {
        kinds.push("missing");
    }
    text::printable(&format!("{} ({})\n", package.source, kinds.join(", ")))
}
