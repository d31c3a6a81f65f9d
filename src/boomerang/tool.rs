//! The model's own `boomerang` tool. With a task it queues that; without one it marks a point, and then collapses to it.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use serde::Deserialize;
use serde_json::json;

use super::collapse::Verdict;
use super::progress::Progress;
use super::step::Loaded;
use super::task::new_task_id;
use super::{Boomerang, Plan};
use crate::agent::evidence::Account;
use crate::agent::{Agent, Ending, Invocation, Run, Tool};
use crate::config::{Findings, files};
use crate::protocol::{Event, ToolOutput, ToolSpec};
use crate::session::entry::Kind;
use crate::session::{EntryRef, Session};
use crate::tools;

/// Its data says whether the mark is set or dropped.
const MARK_TYPE: &str = "rang.mark";

/// `boomerang.json`, which pi-boomerang shares.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Settings {
    pub tool_enabled: bool,
    pub tool_guidance: Option<String>,
}

#[derive(Default)]
pub(super) struct AgentTool {
    pub settings: RefCell<Settings>,
    /// The id of the running task.
    pub active: RefCell<Option<String>>,
    queued: RefCell<Option<Plan>>,
    /// What has happened since the mark, if this process set it.
    since_mark: RefCell<Option<Account>>,
    wants_collapse: Cell<bool>,
}

#[derive(Deserialize)]
struct Args {
    task: Option<String>,
}

fn settings_path(agent: &Agent) -> PathBuf {
    agent.host.env.agent_dir.join("boomerang.json")
}

fn mark(session: &Session) -> Option<EntryRef> {
    session
        .latest_custom::<bool>(MARK_TYPE)
        .filter(|(_, is_set)| *is_set)
        .map(|(entry, _)| entry)
}

impl AgentTool {
    pub fn load(agent: &Agent) -> Self {
        let (path, mut findings) = (settings_path(agent), Findings::default());
        let mut values = findings.read_object(&path).into();
        let settings = findings.keep_valid::<Settings>(&path, &mut values).into();
        findings.warnings.iter().for_each(|warning| agent.host.warn(warning));
        Self {
            settings,
            ..Self::default()
        }
    }

    pub fn configure(&self, agent: &Agent, enabled: Option<bool>, guidance: Option<&str>) {
        if enabled.is_none() && guidance.is_none() {
            return;
        }
        let mut settings = self.settings.borrow_mut();
        let guidance = guidance.map(|text| Some(text.trim().to_owned()).filter(|text| !text.is_empty()));
        settings.tool_enabled = enabled.unwrap_or(settings.tool_enabled);
        settings.tool_guidance = guidance.clone().unwrap_or(settings.tool_guidance.take());
        agent.prefix_changed();
        let saved = files::update_object(&settings_path(agent), |file| {
            file.extend(enabled.map(|enabled| ("toolEnabled".into(), enabled.into())));
            file.extend(guidance.map(|guidance| ("toolGuidance".into(), guidance.into())));
        });
        saved.unwrap_or_else(|failure| {
            agent
                .host
                .warn(&format!("{failure}; the change holds for this session only"))
        });
    }

    /// Says whether there was a queued task or a mark to drop.
    pub fn forget(&self, agent: &Agent) -> bool {
        let had_mark = mark(&agent.session()).is_some();
        if had_mark {
            agent.session_mut().append_custom(MARK_TYPE, false);
            agent.save();
        }
        self.since_mark.take();
        self.wants_collapse.set(false);
        self.queued.take().is_some() || had_mark
    }

    async fn call(&self, agent: &Agent, task: Option<String>) -> Result<&'static str, String> {
        if self.active.borrow().is_some() {
            return Err("A boomerang task is running, and tasks do not nest. Do the work here.".into());
        }
        if let Some(task) = task.filter(|task| !task.trim().is_empty()) {
            let plan = Plan::parse(&task).map_err(|failure| failure.message)?;
            // The server runs a check itself, even for a model that has been given no shell.
            if plan.verify.is_some() {
                return Err("Only the user can set --verify. Name the check in the task's text instead.".into());
            }
            plan.steps
                .iter()
                .try_for_each(|step| Loaded::read(agent, step).map(drop))
                .map_err(|failure| failure.message)?;
            let mut queued = self.queued.borrow_mut();
            if queued.is_some() {
                return Err("A task is already queued for the end of this turn.".into());
            }
            *queued = Some(plan);
            return Ok("The task is queued. End your turn now; it then runs, and you get its handoff.");
        }
        if mark(&agent.session()).is_some() {
            self.wants_collapse.set(true);
            return Ok(
                "When this turn ends, everything since the mark is replaced by a handoff. End with a short report.",
            );
        }
        agent.evidence.tally().await;
        self.since_mark.replace(Some(agent.evidence.open_account()));
        let entry = agent.session_mut().append_custom(MARK_TYPE, true);
        agent.pins.set([Some(entry), None]);
        Ok("The point is marked. Do the work, then call boomerang again without a task.")
    }
}

impl Tool for AgentTool {
    fn spec(&self, _: &Agent) -> ToolSpec {
        let description = "Keep long work out of the context. With a task: it runs by itself after this turn, and only a \
                           short handoff comes back. Without: the first call marks this point, and the second replaces \
                           everything since with a handoff.";
        let task =
            json!({"type": "string", "description": "Text, /template args, or /a -> /b; --rethrow N repeats it"});
        ToolSpec {
            name: "boomerang".into(),
            description: description.into(),
            parameters: tools::parameters(0, json!({"task": task})),
        }
    }

    fn is_default(&self, _: &Agent) -> bool {
        self.settings.borrow().tool_enabled
    }

    fn guidance(&self) -> Option<String> {
        self.settings
            .borrow()
            .tool_guidance
            .as_ref()
            .map(|guidance| format!("On the boomerang tool, outside a task: {guidance}"))
    }

    fn run<'a>(
        &'a self,
        Invocation { agent, call, .. }: Invocation<'a>,
    ) -> LocalBoxFuture<'a, Result<ToolOutput, String>> {
        async move {
            self.call(agent, tools::arguments::<Args>(&call.arguments)?.task)
                .await
                .map(ToolOutput::text)
        }
        .boxed_local()
    }
}

impl Boomerang {
    /// Does what the model asked for with the tool in the turn that has just ended, if anything.
    pub async fn after_turn(&self, run: &Run<'_>) -> Option<Ending> {
        let marked = self
            .tool
            .wants_collapse
            .take()
            .then(|| mark(&self.agent.session()))
            .flatten();
        if let Some(marked) = marked {
            return Some(self.collapse_to(run, marked).await);
        }
        Some(match self.accept(self.tool.queued.take()?) {
            Ok(task) => {
                self.activate(&task);
                self.run(run, task).await
            }
            Err(failure) => Ending::failed(failure.message),
        })
    }

    /// After a run that failed or was aborted, what the model had asked for must not happen at some later turn.
    pub fn drop_requests(&self) {
        self.tool.queued.take();
        self.tool.wants_collapse.set(false);
    }

    async fn collapse_to(&self, run: &Run<'_>, marked: EntryRef) -> Ending {
        let agent = &self.agent;
        agent.evidence.tally().await;
        let this_pass = match self.tool.since_mark.take() {
            Some(account) => account.take(),
            None => self.reconstruct_after(run, marked).await,
        };
        // The return point comes after the results of the turn that set the mark, and after any compaction since.
        let (start_id, pass_start_id) = {
            let mut session = agent.session_mut();
            let (leaf, since) = (session.leaf(), session.between(Some(marked), session.leaf()));
            let results = since
                .iter()
                .take_while(|entry| session.kind(**entry) != Kind::Assistant)
                .filter(|entry| session.kind(**entry) == Kind::ToolResult);
            let point = since
                .iter()
                .rfind(|entry| session.kind(**entry) == Kind::Compaction)
                .or(results.last())
                .copied();
            let point = point.unwrap_or(marked);
            session.move_to(Some(point));
            let dropped = session.append_custom(MARK_TYPE, false);
            let ids = (Some(session.id(dropped).to_owned()), Some(session.id(point).to_owned()));
            session.move_to(leaf);
            ids
        };
        let plan = Plan {
            request: "Agent-initiated task".into(),
            ..Plan::default()
        };
        let mut progress = Progress {
            task_id: new_task_id(),
            plan,
            start_id,
            pass_start_id,
            pass: 1,
            this_pass,
            ..Progress::default()
        };
        agent.emit(Event::BoomerangStart {
            task_id: progress.task_id.clone(),
            task: progress.plan.label(),
        });
        let ending = self.conclude(
            &mut progress,
            Verdict {
                ending: Ending::COMPLETED,
                is_last: true,
                is_unfinished: false,
            },
        );
        self.follow_up(run, &progress.plan, ending.unwrap_or(Ending::COMPLETED))
            .await
    }
}
