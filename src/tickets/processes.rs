//! Finds and kills the processes that a ticket has left running, even those of an earlier run of rang.
//!
//! Every process of a ticket inherits a variable with the ticket's id. The processes of the plan's setup commands get
//! another value, since a server that the setup starts has to outlive each attempt.

use crate::os::off_thread;
use crate::os::process::kill_marked;

pub(super) const MARKER_VARIABLE: &str = "RANG_TICKET";

/// The value of [`MARKER_VARIABLE`] for a setup command.
pub(super) fn setup_marker(ticket_id: &str) -> String {
    format!("{ticket_id}-setup")
}

/// Kills what attempts and checks have left running.
pub(super) async fn kill_leftovers(ticket_id: &str) {
    let marks = [format!("{MARKER_VARIABLE}={ticket_id}")];
    off_thread(move || kill_marked(&marks)).await;
}

/// Kills what attempts, checks and setup commands have left running.
pub(super) async fn kill_all(ticket_id: &str) {
    let marks = [
        format!("{MARKER_VARIABLE}={}", setup_marker(ticket_id)),
        format!("{MARKER_VARIABLE}={ticket_id}"),
    ];
    off_thread(move || kill_marked(&marks)).await;
}
