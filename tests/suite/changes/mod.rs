//! Changed files are reported exactly, whether a project is watched or scanned.

mod property;
#[cfg(target_os = "linux")]
mod watching;

use crate::support::*;

/// A project with more entries than this is watched.
const SMALL_PROJECT: usize = 500;

/// Adds enough files, in the folder `bulk`, to have the project watched.
fn make_large(rig: &Rig) {
    for number in 0..=SMALL_PROJECT {
        rig.put(format!("bulk/{number}"), "x");
    }
}

/// The files that are reported as changed by a task that runs `command`.
#[track_caller]
fn changed_by(rig: &Rig, client: &mut Client, command: &str) -> Vec<String> {
    // From a script, so that nothing can be told from the command line.
    let script = rig.put(rig.root.join("script"), command);
    rig.model.script([bash(&format!("sh -e {}", script.display()))]);
    let records = client.ask("/boomerang work --no-follow-up");
    let handoff = &records.one("boomerang_end")["handoff"];
    assert_eq!(handoff["failures"], json!([]), "{command}");
    serde_json::from_value(handoff["changedFiles"].clone()).unwrap()
}
