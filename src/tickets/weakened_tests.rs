//! Finds the tests that a ticket's branch has deleted, emptied or skipped, and says which of that is allowed.

use std::collections::HashSet;

use super::active::ActiveTicket;
use super::git::TicketGit;
use super::plan;
use crate::changes::weakened_tests::{self, FileChange, Finding};
use crate::os::off_thread;
use crate::protocol::Failure;
use crate::protocol::ticket::WeakenedTest;

/// Compares `tree` with the ticket's base, so a test that one unit drops and another restores is no finding.
pub(super) async fn find(ticket: &ActiveTicket, tree: &str) -> Result<Vec<WeakenedTest>, Failure> {
    let changes = changed_test_files(&ticket.git(), &ticket.config.base, tree).await?;
    let mut allowed_paths = Vec::new();
    for unit in ticket.record().units() {
        allowed_paths.extend_from_slice(&unit.may_weaken_tests);
    }
    if ticket.config.allow_weakened_tests {
        allowed_paths.push(".".into());
    }
    Ok(off_thread(move || with_allowances(weakened_tests::find(&changes), &allowed_paths)).await)
}

async fn changed_test_files(git: &TicketGit, base: &str, tree: &str) -> Result<Vec<FileChange>, Failure> {
    let added: HashSet<String> = git.added_files(base, tree).await?.into_iter().collect();
    let deleted: HashSet<String> = git.deleted_files(base, tree).await?.into_iter().collect();
    let mut changes = Vec::new();
    for path in git.changed_files(base, tree).await? {
        if !weakened_tests::may_hold_tests(&path) {
            continue;
        }
        let mut before = None;
        let mut after = None;
        if !added.contains(&path) {
            before = Some(git.file_text(base, &path).await?);
        }
        if !deleted.contains(&path) {
            after = Some(git.file_text(tree, &path).await?);
        }
        changes.push(FileChange { path, before, after });
    }
    Ok(changes)
}

fn with_allowances(findings: Vec<Finding>, allowed_paths: &[String]) -> Vec<WeakenedTest> {
    let paths: Vec<String> = findings.iter().map(|finding| finding.path.clone()).collect();
    let not_allowed = plan::outside_targets(allowed_paths, &paths);
    let mut tests = Vec::new();
    for finding in findings {
        tests.push(WeakenedTest {
            description: finding.to_string(),
            allowed: !not_allowed.contains(&finding.path),
            path: finding.path,
        });
    }
    tests
}
