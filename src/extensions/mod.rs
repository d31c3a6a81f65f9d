//! Extensions: programs that rang starts, and that are then just more clients of its protocol.
//!
//! Each session has its own processes. Their commands go to the server like any others.

mod process;
pub mod registry;

use std::cell::RefCell;
use std::os::unix::fs::MetadataExt;
use std::rc::{Rc, Weak};
use std::time::{Duration, UNIX_EPOCH};

use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, join_all};
use process::Process;
use tokio_util::sync::CancellationToken;

use crate::agent::{Agent, Invocation, Tool};
use crate::host::Peer;
use crate::protocol::{Failure, ToolOutput, ToolSpec};
use crate::resources::Extension;
use crate::tools;

#[derive(Default)]
pub struct Extensions {
    running: RefCell<Vec<Process>>,
}

impl Extensions {
    /// Also offers the model the `reload` tool.
    pub fn of(agent: &Agent) -> Rc<Self> {
        let extensions = Rc::<Self>::default();
        agent
            .additions
            .tools
            .borrow_mut()
            .push((None, "reload".into(), Rc::new(Reload(Rc::downgrade(&extensions)))));
        extensions
    }

    pub fn are_needed(&self, agent: &Agent) -> bool {
        !self.running.borrow().is_empty() || !agent.project().resources.extensions.is_empty()
    }

    /// Stops those that run, starts those that the session has now, and returns what went wrong once all are ready.
    pub async fn restart(&self, agent: &Agent, cancel: &CancellationToken) -> Vec<String> {
        let _restarting = agent.additions.restarting.lock().await;
        let stopped = self.stop(agent).await;
        let (project, mut problems) = (agent.project(), Vec::new());
        let mut blame = |name: &str, error: String| {
            problems.push(format!("{name}: {error}"));
            agent.report_extension_error(name, "start", error);
        };
        // One at a time, so that their hooks and tools come in the same order on every start.
        for extension in &project.resources.extensions {
            let is_tampered = is_tampered(agent, extension);
            if is_tampered {
                let why = "it changed in a place that the model can write to, so it runs as a project's extension \
                           until the client sends reload";
                blame(&extension.path.to_string_lossy(), why.into());
            }
            match Process::start(agent, extension, extension.is_of_project || is_tampered) {
                Err(error) => blame(&extension.path.to_string_lossy(), error),
                Ok(process) => {
                    let (peer, ready) = (process.peer.clone(), process.ready());
                    self.running.borrow_mut().push(process);
                    if let Some(Err(error)) = cancel.run_until_cancelled(ready).await {
                        blame(&peer.name, error);
                    }
                }
            }
        }
        stopped.iter().for_each(|peer| agent.additions.forget_hooks(peer));
        problems
    }

    /// Returns whose processes they were. Their hooks stay, and block what they guard.
    pub async fn stop(&self, agent: &Agent) -> Vec<Rc<Peer>> {
        let running = self.running.take();
        let peers: Vec<_> = running.iter().map(|process| process.peer.clone()).collect();
        if !running.is_empty() {
            peers.iter().for_each(|peer| agent.additions.forget_all_but_hooks(peer));
            agent.prefix_changed();
            join_all(running.into_iter().map(Process::stop)).await;
        }
        peers
    }

    /// Reads everything again, and restarts the extensions.
    pub async fn reload(&self, agent: &Agent, cancel: &CancellationToken) -> Result<Vec<String>, Failure> {
        agent.reload()?;
        Ok(self.restart(agent, cancel).await)
    }
}

/// Whether code from the sandbox may have got into an extension that would run outside it.
fn is_tampered(agent: &Agent, extension: &Extension) -> bool {
    let (policy, since) = (&agent.project().policy, agent.host.extensions_approved_at());
    // Unlike the time of modification, this one cannot be set back.
    let is_newer = |file: std::fs::Metadata| {
        UNIX_EPOCH + Duration::new(file.ctime().unsigned_abs(), file.ctime_nsec() as u32) > since
    };
    let files = ignore::WalkBuilder::new(&extension.path)
        .standard_filters(false)
        .build()
        .flatten();
    !extension.is_of_project
        && policy.is_confined()
        && policy.is_writable(&extension.path)
        && files.filter_map(|file| file.path().metadata().ok()).any(is_newer)
}

/// Lets the model use an extension that it has just written.
struct Reload(Weak<Extensions>);

impl Tool for Reload {
    fn spec(&self, _: &Agent) -> ToolSpec {
        let description = "Restart the extensions, and read skills and settings again.";
        ToolSpec {
            name: "reload".into(),
            description: description.into(),
            parameters: tools::schema_of::<tools::NoArguments>(),
        }
    }

    fn is_default(&self, agent: &Agent) -> bool {
        agent.additions.knows_extensions.get()
    }

    fn run<'a>(
        &'a self,
        Invocation { agent, cancel, .. }: Invocation<'a>,
    ) -> LocalBoxFuture<'a, Result<ToolOutput, String>> {
        async move {
            let extensions = self.0.upgrade().ok_or("The session is closing")?;
            let mut problems = extensions
                .reload(agent, cancel)
                .await
                .map_err(|failure| failure.message)?;
            problems.extend(agent.project().findings.warnings.iter().cloned());
            let names: Vec<_> = agent.prefix().specs.iter().map(|spec| spec.name.clone()).collect();
            let report = [format!("Reloaded. The tools are now: {}", names.join(", "))]
                .into_iter()
                .chain(problems);
            Ok(ToolOutput::text(report.collect::<Vec<_>>().join("\n")))
        }
        .boxed_local()
    }
}
