//! Finds the extensions to run: executables, and folders with an `extension.json`.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::config::packages::Package;
use crate::config::{Config, Environment, Findings, Options, files};
use crate::protocol::reply::Scope;
use crate::protocol::{ErrorCode, Failure};

const MANIFEST: &str = "extension.json";
const TYPESCRIPT: &str = "rang cannot run pi's TypeScript extensions";

#[derive(Debug, Clone)]
pub struct Extension {
    /// The executable or the folder.
    pub path: PathBuf,
    /// The program and its arguments. Never empty.
    pub command: Vec<PathBuf>,
    /// Whether it came with the project, and so runs confined.
    pub is_of_project: bool,
}

#[derive(Deserialize)]
struct Manifest {
    command: Vec<String>,
}

enum Origin<'a> {
    Named,
    Folder,
    Package(&'a Package),
}

/// Those of the command line come first, then the user's, then the project's.
pub(super) fn find(env: &Environment, options: &Options, config: &Config, findings: &mut Findings) -> Vec<Extension> {
    let mut places: Vec<_> = options
        .extensions
        .iter()
        .map(|path| (env.resolve(&env.cwd, path), false, Origin::Named))
        .collect();
    for layer in config.layers.iter().filter(|_| !options.no_extensions) {
        let is_of_project = layer.scope == Scope::Project;
        let named = layer
            .settings
            .extensions
            .iter()
            .filter(|entry| !entry.starts_with(['-', '!']) && !entry.contains("builtin:"));
        places.extend(named.map(|entry| {
            (
                env.resolve(&layer.folder, entry.trim_start_matches('+')),
                is_of_project,
                Origin::Named,
            )
        }));
        let packaged = config
            .packages
            .iter()
            .filter(|package| package.scope == layer.scope)
            .flat_map(|package| {
                package
                    .paths("extensions")
                    .into_iter()
                    .map(move |path| (path, is_of_project, Origin::Package(package)))
            });
        places.push((layer.folder.join("extensions"), is_of_project, Origin::Folder));
        places.extend(packaged);
    }
    let mut found: Vec<Extension> = Vec::new();
    for (place, is_of_project, origin) in places {
        let must_exist = matches!(origin, Origin::Named);
        if !must_exist && !place.exists() {
            continue;
        }
        let is_collection = place.is_dir() && !place.join(MANIFEST).exists();
        let children = std::fs::read_dir(&place)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let mut paths: Vec<_> = if is_collection { children.collect() } else { vec![place] };
        paths.sort();
        for path in paths {
            let is_known = found
                .iter()
                .any(|known| files::real_path(&known.path) == files::real_path(&path));
            let is_unwanted = matches!(origin, Origin::Package(package) if !package.admits("extensions", &path));
            if is_known || is_unwanted || options.skipped_extensions.contains(&path) {
                continue;
            }
            match command_of(&path, findings) {
                Ok(Some(command)) => found.push(Extension {
                    path,
                    command,
                    is_of_project,
                }),
                Ok(None) if is_collection || !must_exist => {}
                Ok(None) => findings.warn(
                    &path,
                    "an extension is an executable, or a folder with an extension.json; skipped",
                ),
                Err(problem) => findings.warn(&path, format_args!("{problem}; skipped")),
            }
        }
    }
    found
}

fn is_pis(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ["ts", "js", "mjs"].iter().any(|own| ending == *own))
}

/// One that a flag names may be a guard, so rang does not go on without it. Those of pi's, and its
/// sources such as `npm:name`, are only skipped.
pub fn check_named(env: &Environment, options: &Options) -> Result<(), Failure> {
    for path in options
        .extensions
        .iter()
        .filter(|path| !path.to_string_lossy().contains(':'))
        .map(|path| env.resolve(&env.cwd, path))
    {
        match command_of(&path, &mut Findings::default()) {
            Err(problem) if problem != TYPESCRIPT => {
                return Err(ErrorCode::InvalidParams.because(format!("The extension {}: {problem}", path.display())));
            }
            _ => {}
        }
    }
    Ok(())
}

/// `None` for what is plainly no extension, such as a README.
fn command_of(path: &Path, findings: &mut Findings) -> Result<Option<Vec<PathBuf>>, String> {
    let (file, name) = (
        path.metadata().map_err(|error| error.to_string()),
        path.file_name().unwrap_or_default().to_string_lossy(),
    );
    let file = file.map_err(|error| if is_pis(path) { TYPESCRIPT.into() } else { error })?;
    if name.starts_with('.') || name.ends_with('~') || name == "node_modules" {
        return Ok(None);
    }
    if file.is_dir() {
        let Some(text) = findings.read_text(&path.join(MANIFEST)) else {
            return if ["index.ts", "index.js", "package.json"]
                .iter()
                .any(|entry| path.join(entry).exists())
            {
                Err(TYPESCRIPT.into())
            } else {
                Ok(None)
            };
        };
        let manifest: Manifest = files::parse_object(&text)
            .and_then(crate::protocol::json::convert)
            .map_err(|problem| format!("{MANIFEST}: {problem}"))?;
        // It runs in the session's folder, so the words that name its own files are made absolute.
        let word = |word: &String| Some(path.join(word)).filter(|own| own.is_file()).unwrap_or(word.into());
        return Some(manifest.command.iter().map(word).collect::<Vec<_>>())
            .filter(|command| !command.is_empty())
            .map(Some)
            .ok_or(format!("{MANIFEST}: command is empty"));
    }
    let mut start = Vec::new();
    if file.is_file() {
        std::fs::File::open(path)
            .and_then(|file| std::io::Read::read_to_end(&mut std::io::Read::take(file, 256), &mut start))
            .map_err(|error| error.to_string())?;
    }
    let first_line = start.split(|byte| *byte == b'\n').next().unwrap_or_default();
    match (first_line.starts_with(b"#!"), file.permissions().mode() & 0o111 != 0) {
        (true, _) if first_line.ends_with(b"\r") => {
            Err("its #! line ends in CRLF, which the system cannot run; save it with LF".into())
        }
        (true, false) => Err("it is not executable; run chmod +x on it".into()),
        (false, _) if is_pis(path) => Err(TYPESCRIPT.into()),
        (_, is_executable) => Ok((is_executable && file.is_file()).then(|| vec![path.to_owned()])),
    }
}
