//! `--batch`: runs the commands on stdin one after another, and stops at the first that fails.

use super::console::print_stderr;
use super::driver::Driver;
use super::finished::Finished;
use super::flags::Flags;
use super::report::ReportFile;
use super::run_summary::{RunSummary, StepLog};
use super::status::Status;
use crate::config::{Environment, Options};
use crate::protocol::{Failure, Outcome, Record, Settled};
use crate::server::stdio;

pub(super) async fn run(
    env: Environment,
    options: Options,
    flags: &Flags,
    report: Option<&ReportFile>,
) -> Result<i32, Failure> {
    let step_log = StepLog::new(true);
    let watcher = step_log.clone();
    let print_every_record = move |record: &Record| {
        if let Record::Event { event, .. } = record {
            watcher.see(event);
        }
        true
    };
    let mut driver = Driver::start(env, options, flags, print_every_record).await?;
    let run_summary = RunSummary::begin(&driver, step_log, report);
    let finished = run_commands(&mut driver).await;
    let mut status = finished.status();
    if status == Status::Done && driver.has_waiting_ticket() {
        print_stderr("rang: a ticket waits for an answer or an approval");
        status = Status::Waiting;
    }
    Ok(run_summary.end(driver, &finished, status).await)
}

/// Returns how the command went that stopped the batch, or else the last run.
async fn run_commands(driver: &mut Driver) -> Finished {
    let mut commands = stdio::read_commands();
    let stop = driver.output.stop.clone();
    let mut last_run = Finished::Done;
    let mut count = 0;
    // It ends at a signal, or at the end of stdin.
    while let Some(Some(command)) = stop.run_until_cancelled(commands.recv()).await {
        count += 1;
        let finished = driver.run(command).await;
        if finished.report() != Status::Done {
            print_stderr(&format!("rang: the batch stopped at command {count}"));
            return finished;
        }
        if let Finished::Settled(_) = finished {
            last_run = finished;
        }
    }
    if stop.is_cancelled() {
        return Finished::Settled(Settled::new(Outcome::Aborted, None));
    }
    last_run
}
