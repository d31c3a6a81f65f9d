//! Points a ticket's commands at the worktree, wherever the user's environment points at the checkout's source.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::active::ActiveTicket;
use super::editable_installs::PythonSource;
use super::user_checkout::UserCheckout;
use crate::config::files;
use crate::os::off_thread;
use crate::protocol::Failure;

/// These say where the user is or was, and not where to find code.
const KEPT_VARIABLES: [&str; 4] = ["HOME", "PWD", "OLDPWD", "_"];
const PYTHON_PATH: &str = "PYTHONPATH";

/// The variables that commands get instead of the user's.
pub(super) fn variables(ticket: &ActiveTicket, checkout: &UserCheckout) -> BTreeMap<String, String> {
    let env = &ticket.context.host.env;
    let worktree = ticket.record().worktree_path();
    let mut variables = BTreeMap::new();
    for (name, value) in env.vars.iter() {
        if let Some(name) = name.to_str()
            && let Some(value) = value.to_str()
            && !KEPT_VARIABLES.contains(&name)
        {
            let entries: Vec<String> = value
                .split(':')
                .map(|entry| redirect(entry, checkout, &worktree))
                .collect();
            let redirected = entries.join(":");
            if redirected != value {
                variables.insert(name.to_owned(), redirected);
            }
        }
    }

    // Python looks in these folders before it comes to any install.
    let mut folders = python_folders(ticket, checkout, &worktree);
    if !folders.is_empty() {
        let users_own = variables.get(PYTHON_PATH).map(String::as_str).or(env.var(PYTHON_PATH));
        if let Some(users_own) = users_own.filter(|value| !value.is_empty()) {
            folders.insert(0, users_own.to_owned());
        }
        variables.insert(PYTHON_PATH.into(), folders.join(":"));
    }
    variables
}

/// One entry of a variable, with the worktree in place of the checkout if it leads to the source.
fn redirect(entry: &str, checkout: &UserCheckout, worktree: &Path) -> String {
    if entry.starts_with('/')
        && let Some(relative) = checkout.relative_to_source(&files::real_path(Path::new(entry)))
    {
        return in_worktree(worktree, relative);
    }
    entry.to_owned()
}

fn in_worktree(worktree: &Path, relative: &Path) -> String {
    let path = worktree.join(relative);
    path.to_string_lossy().trim_end_matches('/').to_owned()
}

fn python_folders(ticket: &ActiveTicket, checkout: &UserCheckout, worktree: &Path) -> Vec<String> {
    let mut folders = Vec::new();
    for source in checkout.python_installs.iter().flat_map(|install| &install.sources) {
        let folder = match source {
            PythonSource::SearchFolder(path) => in_worktree(worktree, path),
            PythonSource::Renamed { .. } => links_folder(ticket).to_string_lossy().into(),
        };
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    folders
}

/// Holds a link with the module's name for each package whose folder has another.
fn links_folder(ticket: &ActiveTicket) -> PathBuf {
    ticket.folder.join("python-packages")
}

/// Makes the links that [`variables`] relies on, and tells the user of each install that is overridden.
pub(super) async fn prepare(ticket: &ActiveTicket, checkout: &UserCheckout) -> Result<(), Failure> {
    let worktree = ticket.record().worktree_path();
    for install in &checkout.python_installs {
        for source in &install.sources {
            if let PythonSource::Renamed { module, path } = source {
                let link = links_folder(ticket).join(module.replace('.', "/"));
                let target = worktree.join(path);
                off_thread(move || make_link(&target, &link).map_err(|error| Failure::io(&link, error))).await?;
            }
        }
        let kind = if install.is_editable {
            "An editable install leads to"
        } else {
            "An installed package is a copy of"
        };
        let file = install.file.display();
        ticket.warn(format!(
            "{kind} the checkout ({file}), so the ticket's commands get the branch's code through {PYTHON_PATH}"
        ));
    }
    Ok(())
}

fn make_link(target: &Path, link: &Path) -> io::Result<()> {
    // A link on the way is that of a parent package, and leads into the worktree, where nothing may be added.
    if link.ancestors().any(Path::is_symlink) || link.exists() {
        return Ok(());
    }
    if let Some(folder) = link.parent() {
        fs::create_dir_all(folder)?;
    }
    std::os::unix::fs::symlink(target, link)
}
