//! Takes the settings that run programs out of a changed configuration of git's, and keeps every other change.
//!
//! git itself reads and edits the file, so that no spelling can mean one thing here and another there.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::Path;

use tokio_util::sync::CancellationToken;

use crate::config::{Environment, files};
use crate::os::git::Git;
use crate::permissions::git::read_pointer;

/// Any setting in these sections can name a program, or another file of settings.
const RISKY_SECTIONS: &[&str] = &[
    "alias",
    "browser",
    "credential",
    "difftool",
    "filter",
    "guitool",
    "hook",
    "include",
    "includeif",
    "instaweb",
    "man",
    "mergetool",
    "pager",
    "protocol",
    "safe",
    "sendemail",
];
/// The last parts of the names in those sections that take a boolean.
const SWITCHES: &[&str] = &[
    "keepbackup",
    "keeptemporaries",
    "prompt",
    "required",
    "trustexitcode",
    "usehttppath",
];
const BOOLEANS: &[&str] = &["true", "false", "yes", "no", "on", "off", "1", "0"];
/// In any other section, the last part of such a setting's name ends in one of these.
const RISKY_ENDINGS: &[&str] = &[
    "askpass",
    "browser",
    "clean",
    "cmd",
    "command",
    "difffilter",
    "driver",
    "editor",
    "external",
    "fsmonitor",
    "gitproxy",
    "helper",
    "hook",
    "hookspath",
    "pager",
    "program",
    "receivepack",
    "smudge",
    "templatedir",
    "textconv",
    "tool",
    "tunnel",
    "uploadpack",
    "vcs",
    "viewer",
];

pub(super) struct Cleaned {
    pub bytes: Vec<u8>,
    /// The settings that have their old values again.
    pub undone_keys: Vec<String>,
    /// The settings that name a program and stay, because the user has had the same values.
    pub copied_keys: Vec<String>,
}

/// `old` and `new` are contents of the file at `path`, which is itself left alone. `users_configs` are the contents of
/// files whose settings are the user's own.
pub(super) fn clean(
    env: &Environment,
    path: &Path,
    old: &[u8],
    new: &[u8],
    users_configs: &[&[u8]],
) -> io::Result<Cleaned> {
    let folder = tempfile::tempdir_in(env.temp_dir())?;
    fs::write(folder.path().join("old"), old)?;
    fs::write(folder.path().join("new"), new)?;
    // git must not find a repository above the temporary folder.
    let git = Git::new(&env.vars, folder.path(), &CancellationToken::new()).with_variable("GIT_DIR", folder.path());

    let old_settings = list(&git, "old").unwrap_or_default();
    let users_settings = LazyCell::new(|| list_all(&git, folder.path(), users_configs));
    let mut undone_keys = Vec::new();
    let mut copied_keys = Vec::new();
    for (key, values) in list(&git, "new")? {
        let old_values = old_settings.get(&key).map_or(&[][..], Vec::as_slice);
        let mut added = values;
        added.retain(|value| !old_values.contains(value) && is_risky(path, &key, value));
        if added.is_empty() {
            continue;
        }
        let is_users = |value: &String| users_settings.get(&key).is_some_and(|own| own.contains(value));
        if !depends_on_place(&key) && added.iter().all(is_users) {
            copied_keys.push(key);
            continue;
        }
        configure(&git, &["new", "--unset-all", "--", &key])?;
        for value in old_values {
            configure(&git, &["new", "--add", "--", &key, value])?;
        }
        undone_keys.push(key);
    }
    let bytes = fs::read(folder.path().join("new"))?;
    Ok(Cleaned {
        bytes,
        undone_keys,
        copied_keys,
    })
}

fn configure(git: &Git, file_and_arguments: &[&str]) -> io::Result<Vec<u8>> {
    let arguments = [&["config", "--file"], file_and_arguments].concat();
    git.output_blocking(&arguments).map_err(io::Error::other)
}

/// The values of each setting. git gives the section and the last part of a name in lower case.
fn list(git: &Git, file: &str) -> io::Result<BTreeMap<String, Vec<String>>> {
    let output = configure(git, &[file, "--list", "-z"])?;
    let mut settings: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for setting in String::from_utf8_lossy(&output).split_terminator('\0') {
        let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
        settings.entry(key.to_owned()).or_default().push(value.to_owned());
    }
    Ok(settings)
}

/// The values of each setting in any of `configs`. git works in `folder`. A content that it cannot read has none.
fn list_all(git: &Git, folder: &Path, configs: &[&[u8]]) -> BTreeMap<String, Vec<String>> {
    let mut all: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for config in configs {
        let listed = fs::write(folder.join("other"), config).and_then(|()| list(git, "other"));
        for (key, values) in listed.unwrap_or_default() {
            all.entry(key).or_default().extend(values);
        }
    }
    all
}

/// In another file, the same value of these settings can lead to other settings or to another working tree.
fn depends_on_place(key: &str) -> bool {
    key.starts_with("include") || key == "core.worktree"
}

/// Whether this only turns something on or off, in a section whose other settings name programs.
fn is_plain_switch(section: &str, name: &str, value: &str) -> bool {
    let takes_boolean = section == "pager" || SWITCHES.contains(&name);
    takes_boolean && BOOLEANS.contains(&value.to_ascii_lowercase().as_str())
}

fn is_risky(config: &Path, key: &str, value: &str) -> bool {
    let section = key.split('.').next().unwrap_or_default();
    let name = key.rsplit('.').next().unwrap_or_default();
    if RISKY_SECTIONS.contains(&section) {
        return !is_plain_switch(section, name, value);
    }
    match (section, name) {
        ("core", "worktree") => !points_back(config, value),
        ("submodule", "update") => value.starts_with('!'),
        ("lfs", "path" | "args" | "standalonetransferagent") => true,
        ("url", _) => key.contains("ext::"),
        (_, "url" | "pushurl") => value.starts_with("ext::"),
        _ => {
            let is_switch = ["", "true", "false"].contains(&value) && matches!(name, "fsmonitor" | "pager");
            !is_switch && RISKY_ENDINGS.iter().any(|ending| name.ends_with(ending))
        }
    }
}

/// A submodule names its own working tree. With any other folder, a checkout would overwrite the user's files there.
fn points_back(config: &Path, work_tree: &str) -> bool {
    let Some(git_dir) = config.parent() else {
        return false;
    };
    let tree = files::real_path(&git_dir.join(work_tree));
    let dot_git = tree.join(".git");
    dot_git == git_dir || read_pointer(&dot_git, &tree).as_deref() == Some(git_dir)
}
