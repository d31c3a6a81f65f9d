//! What follows from a plan alone: the order of its units, its checks, and the files that it expects to change.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use globset::Glob;

use crate::protocol::text;
use crate::protocol::ticket::{Plan, Unit};

const QUOTED_COMMAND_CHARS: usize = 200;

/// The units as they are written, but each after those that it depends on. Units in or behind a cycle are left out.
pub(super) fn in_dependency_order(units: &[Unit]) -> Vec<&Unit> {
    // A unit is known by its index in `units`.
    let mut dependents: HashMap<&String, Vec<usize>> = HashMap::new();
    let mut unmet_dependencies = Vec::new();
    let mut ready = BTreeSet::new();
    for (index, unit) in units.iter().enumerate() {
        for dependency in &unit.depends_on {
            dependents.entry(dependency).or_default().push(index);
        }
        unmet_dependencies.push(unit.depends_on.len());
        if unit.depends_on.is_empty() {
            ready.insert(index);
        }
    }

    let mut ordered = Vec::new();
    while let Some(index) = ready.pop_first() {
        let unit = &units[index];
        ordered.push(unit);
        for dependent in dependents.remove(&unit.id).unwrap_or_default() {
            unmet_dependencies[dependent] -= 1;
            if unmet_dependencies[dependent] == 0 {
                ready.insert(dependent);
            }
        }
    }
    ordered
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

/// One of a plan's commands, as a message shows it.
pub(super) fn quoted(command: &str) -> String {
    format!("`{}`", text::clip(command, QUOTED_COMMAND_CHARS))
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each word is a unit: its id, and then the ids that it depends on, one letter each.
    fn order_of(words: &str) -> String {
        let mut units = Vec::new();
        for word in words.split(' ') {
            let ids: Vec<char> = word.chars().collect();
            let unit = json!({"id": ids[0], "objective": "Work", "dependsOn": ids[1..]});
            units.push(serde_json::from_value(unit).unwrap());
        }
        in_dependency_order(&units)
            .iter()
            .map(|unit| unit.id.as_str())
            .collect()
    }

    #[test]
    fn units_keep_their_written_order_unless_they_have_to_wait() {
        assert_eq!(order_of("a b c"), "abc");
        assert_eq!(order_of("ab b c"), "bac");
        assert_eq!(order_of("abc bcc c d"), "cbad");
        assert_eq!(order_of("ab ba ca d"), "d");
    }
}
