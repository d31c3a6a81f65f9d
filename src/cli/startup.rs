//! What is set up before the first session opens: logging, limits, the environment and the options.

use std::path::Path;
use std::sync::Arc;

use rustix::process::{Resource, getrlimit, setrlimit};
use secrecy::ExposeSecret;
use serde_json::Value;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use super::flags::Flags;
use super::inputs::{self, bad_file};
use super::status::bad_usage;
use crate::agent::OutputSchema;
use crate::config::{Environment, INHERITED_RULES, InheritedRules, Options, WritablePlaces, files};
use crate::os::cmdline;
use crate::permissions::{Repository, is_writable};
use crate::protocol::{Failure, Preset};

/// Each session holds a file open, and the usual limit is 1,024 or less.
const WANTED_OPEN_FILES: u64 = 10_240;

/// Sends rang's warnings, and whatever else `RUST_LOG` asks for, to stderr.
pub(super) fn start_logging() {
    let mut filter = match std::env::var("RUST_LOG") {
        Ok(text) => text.parse().unwrap_or_default(),
        Err(_) => Targets::new(),
    };
    if !filter.would_enable("rang", &tracing::Level::WARN) {
        filter = filter.with_target("rang", LevelFilter::WARN);
    }
    let format = tracing_subscriber::fmt::layer()
        .without_time()
        .with_target(false)
        .with_writer(std::io::stderr)
        .log_internal_errors(false);
    tracing_subscriber::registry().with(format).with(filter).init();
}

pub(super) fn raise_open_file_limit() {
    // In a limit, `None` means that there is none.
    let mut limit = getrlimit(Resource::Nofile);
    if limit.current.is_none_or(|current| current >= WANTED_OPEN_FILES) {
        return;
    }
    let maximum = limit.maximum.unwrap_or(u64::MAX);
    limit.current = Some(WANTED_OPEN_FILES.min(maximum));
    // If the old limit stays, the session that runs into it reports that.
    let _ = setrlimit(Resource::Nofile, limit);
}

/// The process's environment, with `--agent-dir` applied.
pub(super) fn environment(flags: &Flags) -> Result<Environment, Failure> {
    environment_with(flags.agent_dir.as_deref())
}

pub(super) fn environment_with(agent_dir: Option<&Path>) -> Result<Environment, Failure> {
    let mut env = Environment::of_process().map_err(|error| Failure::io(Path::new("the working folder"), error))?;
    if let Some(folder) = agent_dir {
        env.agent_dir = env.resolve(&env.cwd, folder);
        // Child processes learn of the folder through this variable.
        Arc::make_mut(&mut env.vars).insert("PI_CODING_AGENT_DIR".into(), env.agent_dir.clone().into());
    }
    Ok(env)
}

/// The options that the flags give, including the one that has to be read from a file.
pub(super) fn options(flags: &Flags) -> Result<Options, Failure> {
    if flags.resume {
        return Err(bad_usage(
            "--resume opens pi's session picker. Use --continue, or --session with a path or id.",
        ));
    }
    let mut options = flags.options();
    if let Ok(text) = std::env::var(INHERITED_RULES) {
        inherit_rules(&mut options, &text)?;
    }
    if let Some(path) = &flags.output_schema {
        options.output_schema = Some(read_output_schema(path)?);
    }
    Ok(options)
}

/// For a rang that an extension of another has started.
fn inherit_rules(options: &mut Options, text: &str) -> Result<(), Failure> {
    let inherited: InheritedRules =
        serde_json::from_str(text).map_err(|error| bad_usage(format!("{INHERITED_RULES}: {error}")))?;
    let cwd = std::env::current_dir().map_err(|error| Failure::io(Path::new("."), error))?;
    // The model often chooses a subagent's folder, and must not get a new place to write to in that way.
    let is_elsewhere = inherited
        .places
        .as_ref()
        .is_some_and(|places| !belongs_to(&cwd, places));
    options.inherit(inherited);
    if is_elsewhere {
        options.switched_preset = Some(Preset::ReadOnly);
        tracing::warn!(
            "The preset is read-only, since the session that has started this one cannot write to {}. \
             To allow that, add the folder to sandbox.writable.",
            cwd.display()
        );
    }
    Ok(())
}

/// Whether `folder` is writable, or in a linked worktree of a repository that is.
fn belongs_to(folder: &Path, places: &WritablePlaces) -> bool {
    let is_inside = |path: &Path| is_writable(path, &places.writable, &places.protected);
    let Some(repository) = Repository::find(folder) else {
        return is_inside(folder);
    };
    // A session can write to its whole repository, so one writable subfolder is not enough.
    if is_inside(&repository.common_dir) {
        return is_inside(folder) || repository.is_linked_worktree();
    }
    is_inside(folder) && is_inside(&repository.top)
}

/// Takes `--api-key` out of the command line that other processes see.
pub(super) fn hide_api_key(options: &Options) {
    if let Some(key) = &options.api_key {
        // On a system without `/proc` the key stays visible, which is no reason to refuse it.
        let _ = cmdline::hide_argument(key.expose_secret());
    }
}

fn read_output_schema(path: &Path) -> Result<Value, Failure> {
    let text = inputs::read_text(path)?;
    if text.trim().is_empty() {
        return Err(bad_file(path, "the file is empty"));
    }
    let schema = Value::from(files::parse_object(&text).map_err(|problem| bad_file(path, problem))?);
    // The schema is compiled here only so that a mistake in it is reported before any work is done.
    OutputSchema::compile(schema.clone()).map_err(|failure| bad_file(path, failure.message))?;
    Ok(schema)
}
