//! Adds packages to rang's own list, and removes them.

use std::fs;
use std::path::{Path, PathBuf};

use super::remote::Remote;
use super::{Package, ResourceKind, installed, list_path};
use crate::config::{Environment, Findings, files};
use crate::os::git::Git;
use crate::protocol::reply::Scope;
use crate::protocol::{ErrorCode, Failure, text};

fn clones_dir(env: &Environment) -> PathBuf {
    env.state_dir().join("packages")
}

/// A folder is used where it is, and a repository is cloned. Installing it again brings it up to date.
pub async fn install(env: &Environment, source: &str, git: Git) -> Result<Package, Failure> {
    if source.starts_with("npm:") {
        let why = "rang installs folders and git URLs. It finds what `pi install npm:...` has installed.";
        return Err(ErrorCode::InvalidParams.because(why));
    }
    if let Some(remote) = Remote::parse(source) {
        let root = clone(env, &remote, git).await?;
        return add_to_list(env, &remote.name(), root).await;
    }
    let folder = env.resolve(&env.cwd, source);
    let root = folder.canonicalize().map_err(|error| Failure::io(&folder, error))?;
    check(source, &root)?;
    add_to_list(env, &root.display().to_string(), root).await
}

/// Returns the clone's folder. An earlier clone is replaced only once the new one is known to be good.
async fn clone(env: &Environment, remote: &Remote, git: Git) -> Result<PathBuf, Failure> {
    let clones = clones_dir(env);
    let last_part = remote.location.rsplit('/').next().unwrap_or_default();
    let hash = text::fingerprint(&[&remote.location]) as u32;
    let root = clones.join(format!("{last_part}-{hash:08x}"));
    let failed = |error| Failure::io(&root, error);

    files::create_private_dir(&clones).map_err(failed)?;
    let draft = tempfile::tempdir_in(&clones).map_err(failed)?;
    let git = git.in_folder(draft.path());
    git.run(&["clone", "--quiet", "--", &remote.url, "."]).await?;
    if let Some(reference) = &remote.reference {
        // With a leading hyphen, git would take it for an option.
        let reference = reference.trim_start_matches('-');
        git.run(&["checkout", "--quiet", reference, "--"]).await?;
    }
    check(&remote.name(), draft.path())?;

    if root.exists() {
        fs::remove_dir_all(&root).map_err(failed)?;
    }
    fs::rename(draft.keep(), &root).map_err(failed)?;
    Ok(root)
}

/// Fails unless the folder is a package that loads without a warning.
fn check(name: &str, root: &Path) -> Result<(), Failure> {
    let mut findings = Findings::default();
    let package = Package::read(name, root.to_owned(), Scope::User, &mut findings);
    if let Some(problem) = findings.warnings.first() {
        let why = format!("{name} was not installed, as it has a fault. {problem}");
        return Err(ErrorCode::InvalidParams.because(why));
    }
    if !ResourceKind::ALL.into_iter().any(|kind| package.has(kind)) {
        let why = format!("{name} has no skills, prompts or extensions folder");
        return Err(ErrorCode::InvalidParams.because(why));
    }
    Ok(())
}

async fn add_to_list(env: &Environment, name: &str, root: PathBuf) -> Result<Package, Failure> {
    let folder = root.to_string_lossy().into_owned();
    let key = name.to_owned();
    files::update_object(list_path(env), move |listed| {
        listed.retain(|_, known| *known != folder);
        listed.insert(key, folder.into());
    })
    .await?;
    Ok(Package::read(name, root, Scope::User, &mut Findings::default()))
}

/// Takes what was installed, what `rang list` shows, or the last part of either. Only a clone is deleted.
pub async fn remove(env: &Environment, source: &str) -> Result<Package, Failure> {
    let mut matching = installed(env, &mut Findings::default())?;
    matching.retain(|package| is_named(env, package, source));
    let Some(package) = matching.pop() else {
        let why =
            format!("No package {source} was installed with rang; see rang list. For one of pi's, use pi remove.");
        return Err(ErrorCode::NotFound.because(why));
    };
    if !matching.is_empty() {
        let why = format!("Several packages are called {source}; give a name from rang list");
        return Err(ErrorCode::InvalidParams.because(why));
    }
    let key = package.source.clone();
    files::update_object(list_path(env), move |listed| {
        listed.shift_remove(&key);
    })
    .await?;
    let is_clone = package.root.parent() == Some(&clones_dir(env));
    if is_clone && package.root.exists() {
        fs::remove_dir_all(&package.root).map_err(|error| Failure::io(&package.root, error))?;
    }
    Ok(package)
}

fn is_named(env: &Environment, package: &Package, typed: &str) -> bool {
    let is_folder = package.source.starts_with('/');
    let without_ref = match package.source.rsplit_once('@') {
        Some((location, _reference)) if !is_folder => location,
        _ => &package.source,
    };
    let typed_in_full = match Remote::parse(typed) {
        Some(remote) => remote.location,
        None => files::real_path(&env.resolve(&env.cwd, typed)).display().to_string(),
    };
    let is_last_part = !typed.is_empty() && Path::new(without_ref).ends_with(typed);
    package.source == typed || without_ref == typed_in_full || is_last_part
}
