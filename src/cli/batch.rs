//! `--batch`: runs the commands on stdin one after another, and stops at the first that fails.

use super::console::print_stderr;
use super::driver::Driver;
use super::flags::Flags;
use super::status::Status;
use crate::config::{Environment, Options};
use crate::protocol::{Failure, Record};
use crate::server::stdio;

pub(super) async fn run(env: Environment, options: Options, flags: &Flags) -> Result<i32, Failure> {
    let print_every_record = |_: &Record| true;
    let mut driver = Driver::start(env, options, flags, print_every_record).await?;
    let status = run_commands(&mut driver).await;
    Ok(driver.finish(status).await)
}

async fn run_commands(driver: &mut Driver) -> Status {
    let mut commands = stdio::read_commands();
    let stop = driver.output.stop.clone();
    let mut count = 0;
    // It ends at a signal, or at the end of stdin.
    while let Some(Some(command)) = stop.run_until_cancelled(commands.recv()).await {
        count += 1;
        let status = driver.run(command).await.report();
        if status != Status::Done {
            print_stderr(&format!("rang: the batch stopped at command {count}"));
            return status;
        }
    }
    if driver.has_waiting_ticket() {
        print_stderr("rang: a ticket waits for an answer or an approval");
        return Status::Waiting;
    }
    Status::Done
}
