//! Finding tickets, and the commands that only read them. They work on a ticket that another process holds.

use std::fs;
use std::path::{Path, PathBuf};

use super::dossier::Dossier;
use super::{Caller, artifacts, journal};
use crate::config::files;
use crate::protocol::command as c;
use crate::protocol::reply::Exported;
use crate::protocol::ticket::{Board, BoardColumn, Column, TicketDiff, TicketLogLines, TicketSpending, TicketState};
use crate::protocol::{Command, ErrorCode, Failure, text};
use crate::runtime::{Responder, off_thread};

/// The ticket, and whether a process holds it.
fn load(folder: &Path) -> Result<(Dossier, bool), Failure> {
    let (contents, is_held) = journal::read(folder)?;
    Ok((Dossier::replay(folder, contents)?, is_held))
}

impl Caller {
    /// The git folder that all worktrees of the session's repository share.
    pub(super) async fn repository(&self) -> Result<PathBuf, Failure> {
        let found = match self.git().run(&["rev-parse", "--git-common-dir"]).await {
            Ok(found) => found,
            Err(failure) if failure.code == ErrorCode::Aborted => return Err(failure),
            Err(failure) => {
                return Err(ErrorCode::NotFound.because(format!("Tickets need a git repository. {failure}")));
            }
        };
        Ok(files::real_path(&self.cwd().join(found)))
    }

    /// Where a repository's tickets are. It is in the agent folder, so no model can write evidence or approvals.
    pub(super) fn shelf(&self, repository: &Path) -> PathBuf {
        let name = format!("tickets/{:016x}", text::fingerprint(&[&repository.to_string_lossy()]));
        files::real_path(&self.host.env.state_dir().join(name))
    }

    pub(super) async fn folder_of(&self, id: &str) -> Result<PathBuf, Failure> {
        let folder = self.shelf(&self.repository().await?).join(id);
        let is_name = !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        let missing = || ErrorCode::NotFound.because(format!("This repository has no ticket {id}"));
        (is_name && folder.is_dir()).then_some(folder).ok_or_else(missing)
    }

    async fn read(&self, id: &str) -> Result<(Dossier, bool), Failure> {
        let folder = self.folder_of(id).await?;
        off_thread(move || load(&folder)).await
    }

    pub(super) async fn answer_query(&self, command: Command, reply: Responder) {
        match command {
            Command::TicketList(_) => reply.reply::<c::TicketList>(self.board().await),
            Command::TicketGet(params) => reply.reply::<c::TicketGet>(
                self.read(&params.ticket_id)
                    .await
                    .map(|(ticket, is_held)| ticket.ticket(is_held)),
            ),
            Command::TicketLog(params) => reply.reply::<c::TicketLog>(
                self.read(&params.ticket_id)
                    .await
                    .map(|(ticket, _)| TicketLogLines { lines: ticket.log }),
            ),
            Command::TicketUsage(params) => {
                reply.reply::<c::TicketUsage>(self.read(&params.ticket_id).await.map(|(ticket, _)| TicketSpending {
                    usage: ticket.usage(),
                    by_model: ticket.spent,
                }))
            }
            Command::TicketDiff(params) => {
                reply.reply::<c::TicketDiff>(async { self.diff(&self.read(&params.ticket_id).await?.0).await }.await)
            }
            Command::TicketExport(params) => reply.reply::<c::TicketExport>(self.export(params).await),
            other => reply.fail(ErrorCode::InternalError.because(format!("{} is not a ticket command", other.name()))),
        }
    }

    async fn board(&self) -> Result<Board, Failure> {
        let shelf = self.shelf(&self.repository().await?);
        let read_all = move || {
            let folders = fs::read_dir(shelf)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path());
            let card = |(ticket, is_held): (Dossier, bool)| {
                (
                    ticket.log.first().map(|line| line.timestamp.clone()),
                    ticket.card(is_held),
                )
            };
            Ok(folders.map(|folder| load(&folder).map(card)).collect::<Vec<_>>())
        };
        let skip = |failure: Failure| self.host.warn(&format!("{failure}; skipped"));
        let mut cards: Vec<_> = off_thread(read_all)
            .await?
            .into_iter()
            .filter_map(|card| card.map_err(skip).ok())
            .collect();
        cards.sort_by(|(a, _), (b, _)| a.cmp(b));
        let gather = |column| BoardColumn {
            column,
            tickets: cards
                .iter()
                .map(|(_, card)| card)
                .filter(|card| card.column == column)
                .cloned()
                .collect(),
        };
        Ok(Board {
            columns: [Column::ToDo, Column::InProgress, Column::NeedsInput, Column::Done]
                .map(gather)
                .into(),
        })
    }

    async fn diff(&self, ticket: &Dossier) -> Result<TicketDiff, Failure> {
        let git = self.git().in_folder(&ticket.charter.repository);
        let base = ticket.charter.base.clone();
        let tree = git.tree_of(&ticket.head()).await?;
        let (files, diff) = (git.changed(&base, &tree).await?, git.patch(&base, &tree).await?);
        let is_midway = ticket.work.attempting.is_some() && ticket.place.0 != TicketState::Cancelled;
        let uncommitted = match ticket
            .work
            .git_dir
            .as_ref()
            .filter(|_| is_midway && ticket.worktree().is_dir())
        {
            None => String::new(),
            // On a copy of the index, since the attempt may be running.
            Some(git_dir) => {
                let scratch =
                    tempfile::tempdir_in(&ticket.folder).map_err(|error| Failure::io(&ticket.folder, error))?;
                let (original, index) = (git_dir.join("index"), scratch.path().join("index"));
                fs::hard_link(&original, &index)
                    .or_else(|_| fs::copy(&original, &index).map(drop))
                    .map_err(|error| Failure::io(&original, error))?;
                let git = git
                    .inside(&ticket.worktree(), git_dir, &ticket.folder)
                    .with_variable("GIT_INDEX_FILE", index);
                // What git cannot add, such as an empty repository, is not shown.
                let _ = git.add_all(&git.submodules(&base).await?).await;
                git.patch(&tree, &git.run(&["write-tree"]).await?).await?
            }
        };
        Ok(TicketDiff {
            base,
            tree,
            outside_targets: artifacts::outside_targets(ticket, &files),
            files,
            diff,
            uncommitted,
        })
    }

    async fn export(&self, params: c::TicketExport) -> Result<Exported, Failure> {
        let (ticket, is_held) = self.read(&params.ticket_id).await?;
        let path = params.output_path.map_or(ticket.folder.join("ticket.html"), |path| {
            self.host.env.resolve(self.cwd(), path)
        });
        crate::export::ticket::write_html(&ticket.ticket(is_held), &self.diff(&ticket).await?, &ticket.log, &path)?;
        Ok(Exported {
            path: path.to_string_lossy().into(),
        })
    }
}
