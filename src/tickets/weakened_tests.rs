//! Finds where a ticket's branch has made its tests or checks prove less, and says which of that is allowed.

use std::collections::HashSet;
use std::slice;

use super::active::ActiveTicket;
use super::check_scripts::CheckScripts;
use super::git::TicketGit;
use super::plan;
use crate::changes::weakened_tests::{self, FileChange, Finding};
use crate::os::off_thread;
use crate::protocol::Failure;
use crate::protocol::ticket::{Plan, WeakenedTest};

/// `tree` is the finished work.
pub(super) async fn find(ticket: &ActiveTicket, plan: &Plan, tree: &str) -> Result<Vec<WeakenedTest>, Failure> {
    let mut allowed_paths = Vec::new();
    for unit in &plan.units {
        allowed_paths.extend_from_slice(&unit.may_weaken_tests);
    }
    if ticket.config.allow_weakened_tests {
        allowed_paths.push(".".into());
    }
    let mut found = Vec::new();
    for finding in lost_tests(ticket, tree).await? {
        found.push(WeakenedTest {
            description: finding.to_string(),
            allowed: is_among(&finding.path, &allowed_paths),
            path: finding.path,
        });
    }

    // A plan that has a unit change a check's script has said that this is part of the work.
    for unit in &plan.units {
        allowed_paths.extend_from_slice(&unit.target_files);
    }
    let scripts = CheckScripts::of(&plan::all_checks(plan));
    let changes = read_changes(&ticket.git(), &ticket.config.base, tree, |path| scripts.includes(path)).await?;
    Ok(off_thread(move || {
        for change in changes {
            for description in scripts.describe(&change) {
                found.push(WeakenedTest {
                    description,
                    allowed: is_among(&change.path, &allowed_paths),
                    path: change.path.clone(),
                });
            }
        }
        found
    })
    .await)
}

fn is_among(path: &String, patterns: &[String]) -> bool {
    plan::outside_targets(patterns, slice::from_ref(path)).is_empty()
}

/// The tests of the base, and those that units have added, which `tree` lacks or skips.
async fn lost_tests(ticket: &ActiveTicket, tree: &str) -> Result<Vec<Finding>, Failure> {
    let git = ticket.git();
    let mut findings = compare(&git, &ticket.config.base, tree).await?;
    let commits = ticket.record().execution.commits();
    for (parent, commit) in commits.iter().zip(commits.iter().skip(1)) {
        if compare(&git, parent, commit).await?.is_empty() {
            continue;
        }
        // What this commit has dropped, a later one may have restored.
        for finding in compare(&git, parent, tree).await? {
            if !findings.contains(&finding) {
                findings.push(finding);
            }
        }
    }
    Ok(findings)
}

async fn compare(git: &TicketGit, from: &str, to: &str) -> Result<Vec<Finding>, Failure> {
    let changes = read_changes(git, from, to, weakened_tests::may_hold_tests).await?;
    Ok(off_thread(move || weakened_tests::find(&changes)).await)
}

/// The changed files whose path is wanted, with their texts.
async fn read_changes(
    git: &TicketGit,
    from: &str,
    to: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<FileChange>, Failure> {
    let mut paths = git.changed_files(from, to).await?;
    paths.retain(|path| is_wanted(path));
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let added: HashSet<String> = git.added_files(from, to).await?.into_iter().collect();
    let deleted: HashSet<String> = git.deleted_files(from, to).await?.into_iter().collect();
    let mut changes = Vec::new();
    for path in paths {
        let mut before = None;
        let mut after = None;
        if !added.contains(&path) {
            before = Some(git.file_text(from, &path).await?);
        }
        if !deleted.contains(&path) {
            after = Some(git.file_text(to, &path).await?);
        }
        changes.push(FileChange { path, before, after });
    }
    Ok(changes)
}
