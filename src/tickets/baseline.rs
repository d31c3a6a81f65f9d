//! Runs a plan's checks before the work. One that passes already cannot show that the work was done.

use super::command_runner::CommandKind;
use super::event::JournalEvent;
use super::record::TicketRecord;
use super::workplace::Workplace;
use super::{causes, plan};
use crate::protocol::ticket::Plan;
use crate::protocol::{ErrorCode, Failure};

/// Runs each check once in the ticket's life, and undoes what that changes.
pub(super) async fn run(place: &Workplace<'_>, plan: &Plan) -> Result<(), Failure> {
    let commands = missing_commands(&place.ticket.record(), plan);
    if commands.is_empty() {
        return Ok(());
    }
    for command in &commands {
        let result = match place.runner.run(command, CommandKind::Baseline).await {
            Ok(result) => result,
            // A denied command blocks the ticket when its unit is reached, and the units before that can be done.
            Err(failure) if failure.code == ErrorCode::Forbidden => continue,
            Err(failure) => return Err(failure),
        };
        // A failure is expected. But one that no work can mend is worth knowing of before the attempts are spent.
        if result.defect().is_some() {
            for cause in causes::of_failure(place, command, result.long_output).await {
                place.ticket.log(cause);
            }
        }
        let checked = JournalEvent::BaselineChecked(result.check);
        place.ticket.append(vec![checked]).await?;
    }
    place.worktree.save_and_reset().await
}

/// The checks that have not run yet, and whose work is still to be done.
fn missing_commands(record: &TicketRecord, plan: &Plan) -> Vec<String> {
    let execution = &record.execution;
    let mut commands = plan::all_checks(plan);
    commands.retain(|command| execution.baseline.iter().all(|check| check.command != *command));
    // A plan can get new checks for work that is finished.
    for unit in &plan.units {
        if execution.is_finished(&unit.id) {
            commands.retain(|command| !unit.verify.contains(command) && !plan.final_checks.contains(command));
        }
    }
    commands
}
