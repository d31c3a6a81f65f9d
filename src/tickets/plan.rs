//! What follows from a plan alone: the order of its units, its checks, and the files that it expects to change.

use std::collections::HashSet;
use std::path::Path;

use globset::Glob;

use crate::protocol::ticket::{Plan, Unit};

/// The units as they are written, but each after those that it depends on. Units in or behind a cycle are left out.
pub(super) fn in_dependency_order(units: &[Unit]) -> Vec<&Unit> {
    let mut waiting: Vec<&Unit> = units.iter().collect();
    let mut ordered_ids = HashSet::new();
    let mut ordered = Vec::new();
    loop {
        let is_ready = |unit: &&Unit| unit.depends_on.iter().all(|id| ordered_ids.contains(id));
        let Some(index) = waiting.iter().position(is_ready) else {
            return ordered;
        };
        let unit = waiting.remove(index);
        ordered_ids.insert(&unit.id);
        ordered.push(unit);
    }
}

/// The verify commands of every unit and then the final checks, each once.
pub(super) fn all_checks(plan: &Plan) -> Vec<String> {
    let mut commands = Vec::new();
    for unit in in_dependency_order(&plan.units) {
        commands.extend_from_slice(&unit.verify);
    }
    commands.extend_from_slice(&plan.final_checks);

    let mut seen = HashSet::new();
    commands.retain(|command| seen.insert(command.clone()));
    commands
}

/// The changed files that none of `targets` names, whether by its path, by a folder above it or by a glob.
pub(super) fn outside_targets(targets: &[String], changed_files: &[String]) -> Vec<String> {
    let mut paths = Vec::new();
    let mut globs = Vec::new();
    for target in targets {
        let target = target.trim_start_matches("./");
        if target == "." {
            return Vec::new();
        }
        paths.push(target);
        if target.contains(['*', '?', '{'])
            && let Ok(glob) = Glob::new(target)
        {
            globs.push(glob.compile_matcher());
        }
    }

    let mut outside = Vec::new();
    for file in changed_files {
        let matches_path = paths.iter().any(|path| Path::new(file).starts_with(path));
        let matches_glob = globs.iter().any(|glob| glob.is_match(file));
        if !matches_path && !matches_glob {
            outside.push(file.clone());
        }
    }
    outside
}
