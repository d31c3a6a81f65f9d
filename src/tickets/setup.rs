//! Prepares a worktree as the plan says: copies untracked files of the user's in, and runs the setup commands.
//!
//! What this adds to the worktree is never committed or reset.

use std::fs;
use std::path::Path;

use super::active::ActiveTicket;
use super::command_runner::{CommandKind, CommandRunner};
use super::digest::digest;
use super::event::JournalEvent;
use super::excludes;
use super::worktree::Worktree;
use crate::config::files;
use crate::os::off_thread;
use crate::protocol::ticket::Plan;
use crate::protocol::{ErrorCode, Failure, text};

/// If the setup creates more files than this, they are remembered by folder.
const MAX_LISTED_FILES: usize = 500;
const QUOTED_PATHS_CHARS: usize = 300;

/// Does nothing if the worktree has had this very setup, and it has left no process running.
pub(super) async fn prepare(
    ticket: &ActiveTicket,
    worktree: &Worktree<'_>,
    runner: &CommandRunner<'_>,
    plan: &Plan,
) -> Result<(), Failure> {
    let mut setup_hash = digest(&(&plan.setup, &plan.copy));
    if ticket.record().execution.setup_hash.as_ref() == Some(&setup_hash) {
        return Ok(());
    }

    let mut setup_paths = ticket.record().execution.setup_paths.clone();
    for path in &plan.copy {
        setup_paths.push(path.trim_start_matches("./").to_owned());
    }
    excludes::write(ticket, &setup_paths).await?;
    for path in plan.copy.clone() {
        let checkout = ticket.config.checkout.clone();
        let worktree_path = worktree.path.clone();
        off_thread(move || copy_file(&path, &checkout, &worktree_path)).await?;
    }

    if !plan.setup.is_empty() {
        run_commands(runner, &plan.setup).await?;
        let created_paths = created_paths(worktree).await?;
        if !created_paths.is_empty() {
            let list = created_paths.join(", ");
            let list = text::clip(&list, QUOTED_PATHS_CHARS);
            ticket.warn(format!("What the setup made is never committed: {list}"));
        }
        setup_paths.extend(created_paths);
        excludes::write(ticket, &setup_paths).await?;
        // The setup may have changed tracked files, which must not end up in the first unit's commit.
        worktree.save_and_reset().await?;
    }
    if runner.has_jobs() {
        // A server that the setup has started ends with this execution, so the next one has to start it again.
        setup_hash.clear();
    }
    let finished = JournalEvent::SetupFinished {
        setup_hash,
        setup_paths,
    };
    ticket.append_synced(vec![finished]).await
}

/// Copies one file from the user's checkout, unless the worktree has it. This blocks.
fn copy_file(path: &str, checkout: &Path, worktree: &Path) -> Result<(), Failure> {
    let source = files::real_path(&checkout.join(path));
    let destination = files::real_path(&worktree.join(path));
    if !source.starts_with(checkout) || !destination.starts_with(worktree) {
        let message = format!("{path} is not copied: a link leads out of the repository");
        return Err(ErrorCode::Forbidden.because(message));
    }
    if destination.exists() {
        return Ok(());
    }
    let folder = destination.parent().unwrap_or(worktree);
    fs::create_dir_all(folder).map_err(|error| Failure::io(folder, error))?;
    fs::copy(&source, &destination).map_err(|error| Failure::io(&source, error))?;
    Ok(())
}

async fn run_commands(runner: &CommandRunner<'_>, commands: &[String]) -> Result<(), Failure> {
    for command in commands {
        let result = runner.run(command, CommandKind::Setup).await?;
        if let Some(defect) = result.defect() {
            return Err(ErrorCode::Blocked.because(format!("The setup failed. {defect}\n{}", result.output)));
        }
    }
    Ok(())
}

async fn created_paths(worktree: &Worktree<'_>) -> Result<Vec<String>, Failure> {
    let files = worktree.git.untracked_files(&[]).await?;
    if files.len() <= MAX_LISTED_FILES {
        return Ok(files);
    }
    worktree.git.untracked_files(&["--directory"]).await
}
