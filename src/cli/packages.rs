//! `rang install`, `remove` and `list`.

use super::print;
use crate::config::packages::{self, KINDS, Package};
use crate::config::{Config, Environment, Findings, Options};
use crate::protocol::{Failure, text};

fn describe(package: &Package) -> String {
    let kinds: Vec<_> = KINDS
        .into_iter()
        .filter(|kind| package.paths(kind).iter().any(|path| path.exists()))
        .collect();
    text::printable(&format!(
        "{} ({})\n",
        package.source,
        if kinds.is_empty() {
            "missing".into()
        } else {
            kinds.join(", ")
        }
    ))
}

pub(super) fn install(env: &Environment, source: &str) -> Result<i32, Failure> {
    let package = packages::install(env, source)?;
    let runs_code = package.paths("extensions").iter().any(|path| path.exists());
    print(&format!(
        "Installed {}{}",
        describe(&package),
        if runs_code {
            "Its extensions run with your rights, outside the sandbox.\n"
        } else {
            ""
        }
    ))
}

pub(super) fn remove(env: &Environment, source: &str) -> Result<i32, Failure> {
    print(&text::printable(&format!(
        "Removed {}\n",
        packages::remove(env, source)?.source
    )))
}

pub(super) fn list(env: &Environment) -> Result<i32, Failure> {
    let all = Config::load(env, &Options::default(), &env.cwd, &mut Findings::default()).packages;
    print(&if all.is_empty() {
        "No packages are installed.\n".into()
    } else {
        all.iter().map(describe).collect::<String>()
    })
}
