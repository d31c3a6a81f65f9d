//! Merges a finished ticket into one of the user's branches.
//!
//! The merge is worked out among git's objects, so a conflict touches no file. The branch then only moves forward to
//! the result, which git refuses as a whole if uncommitted work is in the way.

use std::collections::HashSet;
use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::active::ActiveTicket;
use super::decisions::invalid;
use super::event::{JournalEvent, Position, move_to};
use super::git::TicketGit;
use super::{approval, commit, gate, inbox};
use crate::os::git::Git;
use crate::protocol::ticket::TicketState;
use crate::protocol::{ErrorCode, Failure, text};
use crate::worktrees::MergedTree;

/// Long enough for a filter such as Git LFS to fetch what the checkout needs.
const CHECKOUT_TIMEOUT: Duration = Duration::from_secs(1200);

/// `session_git` runs in the folder of the session that asks.
pub(super) async fn merge(ticket: &ActiveTicket, into: Option<String>, session_git: TicketGit) -> Result<(), Failure> {
    let target = match into.or_else(|| ticket.config.base_branch.clone()) {
        Some(branch) => branch,
        None => session_git
            .current_branch()
            .await
            .ok_or_else(|| invalid("No branch is checked out. Name the one to merge into."))?,
    };
    if target == ticket.config.branch {
        return Err(invalid(format!(
            "{target} is the ticket's own branch. Name the one to merge into."
        )));
    }

    let _turn = wait_for_turn(ticket).await?;
    let Some(tip) = ticket.git().branch_tip(&target).await? else {
        return Err(ErrorCode::NotFound.because(format!("There is no local branch {target} to merge into")));
    };
    let reason = match merged_commit(ticket, &target, &tip).await? {
        Some(commit) => {
            fast_forward(ticket, &target, &commit).await?;
            format!("It was merged into {target}, which is now at {commit:.7}")
        }
        None => format!("{target} has its commits already"),
    };
    let mut events = vec![JournalEvent::MergedInto(target)];
    events.extend(move_to(Position::of(TicketState::Done), reason));
    ticket.append_synced(events).await
}

/// Merges into one repository take turns, also across processes. The turn lasts as long as the returned file.
async fn wait_for_turn(ticket: &ActiveTicket) -> Result<File, Failure> {
    let path = ticket.folder.parent().unwrap_or(&ticket.folder);
    let folder = File::open(path).map_err(|error| Failure::io(path, error))?;
    let deadline = Instant::now() + inbox::PATIENCE;
    while let Err(TryLockError::WouldBlock) = folder.try_lock() {
        ticket.check_not_interrupted()?;
        if Instant::now() > deadline {
            return Err(ErrorCode::Busy.because("Another ticket is being merged. Try again when that is done."));
        }
        tokio::time::sleep(inbox::RETRY_DELAY).await;
    }
    Ok(folder)
}

/// The commit that `target` has to move to from `tip`. `None` if it holds the ticket's work already.
async fn merged_commit(ticket: &ActiveTicket, target: &str, tip: &str) -> Result<Option<String>, Failure> {
    // The attributes in the user's checkout name the merge drivers.
    let git = ticket.git().in_folder(ticket.config.users_folder());
    let head = ticket.record().head();
    let branch = &ticket.config.branch;
    let base = git
        .run(&["merge-base", tip, &head])
        .await
        .map_err(|failure| match failure.code {
            ErrorCode::Aborted => failure,
            _ => not_merged(format!("{target} and {branch} have no commit in common.")),
        })?;
    // The user may have merged or rebased the branch with git, and then moved or deleted it.
    if base == head || has_copies_of_commits(&git, tip, &head).await? {
        return Ok(None);
    }
    approval::check_branch_has_not_moved(ticket, "merge it with git").await?;

    let fast_forward_rule = git.setting("merge.ff").await;
    let wants_merge_commit = matches!(fast_forward_rule.as_deref(), Some("false" | "no" | "off" | "0"));
    if base == tip && !wants_merge_commit {
        return Ok(Some(head));
    }
    if fast_forward_rule.as_deref() == Some("only") {
        let why =
            format!("{target} has moved on, and merge.ff forbids a merge commit. Rebase and merge {branch} with git.");
        return Err(not_merged(why));
    }

    let tree = match git.merge(&base, tip, &git.tree_of(&head).await?).await? {
        MergedTree::Clean(tree) => tree,
        MergedTree::Conflict(paths) => {
            let files: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
            let files = gate::clipped_list(&files);
            let why =
                format!("It conflicts with {target} in {files}. To resolve that, run on {target}: git merge {branch}");
            return Err(not_merged(why));
        }
    };
    let message = format!("Merge branch '{branch}'\n\n{}", text::printable(&ticket.config.title));
    let if_unsigned = "Nothing was merged. The merge commit could not be signed, as commit.gpgSign asks.";
    let commit = commit::commit_as_user(ticket, &tree, &[tip, &head], &message, if_unsigned).await?;
    Ok(Some(commit))
}

/// Whether each commit that `tip` lacks of `head` has a copy there, as after a rebase.
async fn has_copies_of_commits(git: &TicketGit, tip: &str, head: &str) -> Result<bool, Failure> {
    let range = format!("{tip}...{head}");
    let missing = git.run(&["rev-list", "--cherry-pick", "--right-only", &range]).await?;
    if !missing.is_empty() {
        return Ok(false);
    }
    // Git ignores whitespace when it pairs commits, so its pairs are only candidates.
    let mut copies = HashSet::new();
    let marked = git.run(&["rev-list", "--cherry-mark", "--left-only", &range]).await?;
    for line in marked.lines() {
        if let Some(commit) = line.strip_prefix('=') {
            copies.insert(exact_change(git, commit).await?);
        }
    }
    let originals = git.run(&["rev-list", "--right-only", &range]).await?;
    for commit in originals.lines() {
        if !copies.contains(&exact_change(git, commit).await?) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A commit's patch, without the line numbers and hashes that a rebase changes.
async fn exact_change(git: &TicketGit, commit: &str) -> Result<String, Failure> {
    let patch = git.run(&["diff-tree", "-r", "-U0", "--no-commit-id", commit]).await?;
    let mut change = String::new();
    for line in patch.split_inclusive('\n') {
        if !line.starts_with("@@") && !line.starts_with("index ") {
            change += line;
        }
    }
    Ok(change)
}

async fn fast_forward(ticket: &ActiveTicket, target: &str, commit: &str) -> Result<(), Failure> {
    let target_ref = format!("refs/heads/{target}");
    let checkouts = ticket.git().worktrees_on(&target_ref).await?;
    ticket.check_not_interrupted()?;
    let moved = match checkouts.first() {
        Some(checkout) => {
            // The user's settings must not make this stash their work or stop short. Ignored files count as work too.
            let options = ["--ff-only", "--no-autostash", "--no-squash", "--no-overwrite-ignore"];
            let arguments = [&["merge", "--quiet"], &options[..], &[commit]].concat();
            let git = uninterruptible_git(ticket, checkout);
            git.with_variable("GIT_REFLOG_ACTION", format!("merge {}", ticket.config.branch))
                .run(&arguments)
                .await
        }
        None => {
            // Unlike `update-ref`, this only moves a branch forward, and leaves one alone that is being rebased.
            let refspec = format!("{commit}:{target_ref}");
            let options = ["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
            let arguments = [&["fetch"], &options[..], &[".", &refspec]].concat();
            uninterruptible_git(ticket, &ticket.config.repository)
                .run(&arguments)
                .await
        }
    };
    moved.map(drop).map_err(|error| not_merged(error.to_string()))
}

/// A checkout that was killed halfway would leave some files changed, so not even a signal to rang stops this git. It
/// lacks the settings of [`TicketGit`], which would fill a sparse checkout.
fn uninterruptible_git(ticket: &ActiveTicket, folder: &Path) -> Git {
    Git::new(&ticket.context.host.env.vars, folder, &CancellationToken::new()).with_timeout(CHECKOUT_TIMEOUT)
}

fn not_merged(why: String) -> Failure {
    ErrorCode::Blocked.because(format!("Nothing was merged. {why}"))
}
