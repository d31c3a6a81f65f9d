//! A worktree together with all that running the plan's commands in it takes.

use std::rc::Rc;
use std::sync::Arc;

use super::active::ActiveTicket;
use super::command_runner::CommandRunner;
use super::redirection;
use super::user_checkout::UserCheckout;
use super::worktree::Worktree;
use crate::protocol::Failure;

pub(super) struct Workplace<'a> {
    pub ticket: &'a Rc<ActiveTicket>,
    pub worktree: Worktree<'a>,
    pub runner: CommandRunner<'a>,
    pub checkout: Arc<UserCheckout>,
}

impl<'a> Workplace<'a> {
    /// Creates the worktree if there is none.
    pub async fn open(ticket: &'a Rc<ActiveTicket>) -> Result<Self, Failure> {
        let worktree = Worktree::open(ticket).await?;
        let checkout = Arc::new(UserCheckout::survey(ticket).await?);
        redirection::prepare(ticket, &checkout).await?;
        Ok(Self {
            ticket,
            worktree,
            runner: CommandRunner::new(ticket, &checkout).await?,
            checkout,
        })
    }

    /// Ends what the commands have left running, such as a server of the setup's.
    pub async fn close(self) {
        self.runner.close().await;
    }
}
