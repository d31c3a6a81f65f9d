//! Finds who listens on a Unix socket. The kernel's record of the peer names only the process that began to listen,
//! which for a daemon has ended.

use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::Pid;

use super::processes;

/// The flags of a listening socket in the kernel's table.
const LISTENING: &str = "00010000";

/// Whether each socket that listens under a name is open in a process of some kind. `None` if none listens.
///
/// `has_name` gets the name as it was bound, with `@` for each zero byte.
pub(super) fn are_held_by(has_name: impl Fn(&Path) -> bool, is_of_kind: impl Fn(Pid) -> bool) -> Option<bool> {
    let mut missing = listeners(has_name);
    if missing.is_empty() {
        return None;
    }
    for process in processes() {
        if !is_of_kind(process) {
            continue;
        }
        let descriptors = fs::read_dir(format!("/proc/{}/fd", process.as_raw_pid()));
        for descriptor in descriptors.into_iter().flatten().flatten() {
            if let Ok(target) = fs::read_link(descriptor.path()) {
                missing.retain(|socket| *socket != target);
            }
        }
    }
    Some(missing.is_empty())
}

/// Each socket is given as the link of a descriptor shows it.
fn listeners(has_name: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let mut sockets = Vec::new();
    for line in String::from_utf8_lossy(&table).lines() {
        let fields: Vec<_> = line.split_whitespace().collect();
        if let [_, _, _, LISTENING, _, _, inode, name @ ..] = fields.as_slice()
            && has_name(Path::new(&name.join(" ")))
        {
            sockets.push(format!("socket:[{inode}]").into());
        }
    }
    sockets
}
