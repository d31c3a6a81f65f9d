//! Makes the commit of a unit whose checks have passed.
//!
//! The commit is made from the very tree that was checked, so no git hook or late write can change its content.

use super::active::ActiveTicket;
use super::worktree::Worktree;
use crate::protocol::ticket::Unit;
use crate::protocol::{Failure, text};

/// The trailer of the commit message that names the ticket and the unit.
const TRAILER_KEY: &str = "Rang-Unit";
const MAX_SUBJECT_CHARS: usize = 72;
const MAX_BODY_CHARS: usize = 4000;

/// Commits `tree` on the ticket's branch. Returns `None` if the unit changed nothing.
pub(super) async fn commit_unit(
    ticket: &ActiveTicket,
    worktree: &Worktree<'_>,
    unit: &Unit,
    tree: &str,
) -> Result<Option<String>, Failure> {
    let head = ticket.record().head();
    if tree == worktree.git.tree_of(&head).await? {
        // Somebody may have moved the branch during the attempt.
        worktree.move_branch(&head).await?;
        return Ok(None);
    }
    let commit = match find_unrecorded_commit(ticket, worktree, unit, tree).await {
        Some(commit) => commit,
        None => worktree.git.commit(tree, &head, &message(ticket, unit)).await?,
    };
    worktree.move_branch(&commit).await?;
    Ok(Some(commit))
}

/// Finds this same commit on the branch. It is there if a process was killed between committing and recording that.
async fn find_unrecorded_commit(
    ticket: &ActiveTicket,
    worktree: &Worktree<'_>,
    unit: &Unit,
    tree: &str,
) -> Option<String> {
    let branch = ticket.config.branch_ref();
    let format = format!("--format=%H %P %T %(trailers:key={TRAILER_KEY},valueonly)");
    let arguments = ["log", "-1", "--no-show-signature", &format, &branch, "--"];
    let output = worktree.git.run(&arguments).await.ok()?;
    let (commit, description) = output.trim().split_once(' ')?;

    let parent = ticket.record().head();
    if description != format!("{parent} {tree} {}", trailer_value(ticket, unit)) {
        return None;
    }
    Some(commit.to_owned())
}

/// The subject is the start of the unit's objective. If that is not all of it, the body has the whole objective.
fn message(ticket: &ActiveTicket, unit: &Unit) -> String {
    // A command's argument cannot hold a NUL.
    let objective = unit.objective.trim().replace('\0', "");
    let first_line = objective.lines().next().unwrap_or_default();
    let subject: String = first_line.chars().take(MAX_SUBJECT_CHARS).collect();

    let mut message = format!("{subject}\n\n");
    if subject != objective {
        message += &format!("{}\n\n", text::clip(&objective, MAX_BODY_CHARS));
    }
    message += &format!("{TRAILER_KEY}: {}", trailer_value(ticket, unit));
    message
}

fn trailer_value(ticket: &ActiveTicket, unit: &Unit) -> String {
    format!("{}/{}", ticket.config.id, unit.id)
}
