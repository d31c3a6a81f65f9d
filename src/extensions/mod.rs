//! Extensions: programs that rang starts, and that are then just more clients of its protocol.
//!
//! Each session has its own processes. Their commands go to the server like any others.

mod peer_tool;
mod pipe;
mod process;
pub mod registry;
mod reload_tool;

use std::cell::RefCell;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use futures_util::future::join_all;
use process::Process;
use registry::PeerCommands;
pub use reload_tool::ReloadTool;
use tokio_util::sync::CancellationToken;

use crate::agent::{Agent, Peers};
use crate::host::{Peer, PeerKind};
use crate::os::off_thread;
use crate::resources::{BrokenExtension, Extension};

const TAMPERED: &str = "it changed in a place that the model can write to, so it runs as a project's extension until \
                        the client sends reload";

/// The extensions of one session. They outlast a change of its file.
pub struct Extensions {
    peers: Peers,
    pub commands: PeerCommands,
    running: RefCell<Vec<Process>>,
    /// The extensions that were there when the client last had them started. Any of them may be a guard.
    expected: RefCell<Vec<PathBuf>>,
}

/// Who has asked for the extensions to be started.
#[derive(Clone, Copy, PartialEq)]
pub enum StartedBy {
    Client,
    Model,
}

impl Extensions {
    pub fn new(peers: Peers) -> Self {
        Self {
            peers,
            commands: PeerCommands::default(),
            running: RefCell::default(),
            expected: RefCell::default(),
        }
    }

    /// Whether a restart would stop or start anything.
    pub fn need_restart(&self, agent: &Agent) -> bool {
        let had_some = !self.running.borrow().is_empty() || !self.expected.borrow().is_empty();
        let resources = &agent.project().resources;
        had_some || !resources.extensions.is_empty() || !resources.broken_extensions.is_empty()
    }

    /// Stops those that run, and starts those that the project has now. Returns what went wrong, once all are ready.
    pub async fn restart(&self, agent: &Agent, by: StartedBy, cancel: &CancellationToken) -> Vec<String> {
        let _suspended = self.peers.hooks.suspend().await;
        let stopped = self.stop().await;
        let mut problems = Vec::new();
        let project = agent.project();
        let extensions = &project.resources.extensions;
        let mut failed = project.resources.broken_extensions.clone();
        if by == StartedBy::Client {
            let mut paths: Vec<_> = extensions.iter().map(|extension| extension.path.clone()).collect();
            paths.extend(failed.iter().map(|broken| broken.path.clone()));
            self.expected.replace(paths);
        }
        // One at a time, so that their hooks and tools come in the same order on every start.
        for extension in extensions {
            let name = extension.path.to_string_lossy();
            let mut report = |problem: String| {
                problems.push(format!("{name}: {problem}"));
                self.peers.events.report_extension_error(&name, "start", problem);
            };
            let mut kind = PeerKind::Extension;
            if extension.is_of_project {
                kind = PeerKind::ProjectExtension;
            } else if is_tampered(agent, extension).await {
                kind = PeerKind::ProjectExtension;
                report(TAMPERED.into());
            }
            if let Err(problem) = self.start(agent, extension, kind, cancel).await {
                report(problem.clone());
                let path = extension.path.clone();
                failed.push(BrokenExtension { path, problem });
            }
        }
        // One that the model has just written guards nothing yet, and the model needs tools to repair it.
        failed.retain(|broken| self.expected.borrow().contains(&broken.path));
        self.peers.hooks.block_tool_calls(failed.first().map(explain_block));
        for peer in &stopped {
            self.peers.hooks.remove_those_of(peer);
        }
        problems
    }

    async fn start(
        &self,
        agent: &Agent,
        extension: &Extension,
        kind: PeerKind,
        cancel: &CancellationToken,
    ) -> Result<(), String> {
        let process = Process::start(agent, extension, kind)?;
        let ready = process.ready();
        self.running.borrow_mut().push(process);
        let outcome = cancel.run_until_cancelled(ready).await;
        outcome.unwrap_or_else(|| Err("its start was interrupted".into()))
    }

    /// Returns whose processes they were. Their hooks stay, and block what they guard.
    pub async fn stop(&self) -> Vec<Rc<Peer>> {
        let running = self.running.take();
        let stopped: Vec<_> = running.iter().map(|process| process.peer.clone()).collect();
        for peer in &stopped {
            self.peers.tools.remove_those_of(peer);
            self.peers.events.unsubscribe(peer);
            self.commands.remove_those_of(peer);
        }
        join_all(running.into_iter().map(Process::stop)).await;
        stopped
    }
}

fn explain_block(BrokenExtension { path, problem }: &BrokenExtension) -> String {
    format!(
        "Blocked, because the extension {} may be a guard, and failed before it was ready: {problem}\n\
         No tool works until the user repairs or removes it and sends reload, or starts rang with --no-extensions.",
        path.display()
    )
}

/// Whether code from the sandbox may have got into an extension that would run outside it.
async fn is_tampered(agent: &Agent, extension: &Extension) -> bool {
    let policy = &agent.project().policy;
    if !policy.is_confined() || !policy.is_writable(&extension.path) {
        return false;
    }
    let path = extension.path.clone();
    let approved_at = agent.host.extensions_approved_at();
    off_thread(move || has_changed_since(&path, approved_at)).await
}

fn has_changed_since(path: &Path, time: SystemTime) -> bool {
    let walk = ignore::WalkBuilder::new(path).standard_filters(false).build();
    for file in walk.flatten() {
        let Ok(metadata) = file.path().metadata() else {
            continue;
        };
        // Unlike the time of modification, this one cannot be set back.
        let changed = Duration::new(metadata.ctime().unsigned_abs(), metadata.ctime_nsec() as u32);
        if UNIX_EPOCH + changed > time {
            return true;
        }
    }
    false
}
