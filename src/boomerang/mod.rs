//! Boomerang tasks: work that runs on a branch and comes back as a short, true handoff.
//!
//! Knows nothing of commands or of how a context is compacted. Anchors and progress are entries of the session.

mod anchor;
mod collapse;
pub mod grammar;
mod handoff;
mod history;
mod ledger;
mod progress;
mod step;
mod task;
mod tool;

use std::cell::Cell;
use std::rc::Rc;

use anchor::Anchor;
pub use grammar::Plan;
pub use history::copy_task_ending;
use progress::Progress;
pub use task::Task;
use tool::AgentTool;

use crate::agent::Agent;
use crate::protocol::reply::BoomerangState;
use crate::protocol::{ErrorCode, Failure, UiRequest};

pub struct Boomerang {
    agent: Rc<Agent>,
    tool: Rc<AgentTool>,
    /// Whether the next prompt runs as a task.
    auto: Cell<bool>,
    /// Whether the running task is to end without a handoff.
    cancelled: Cell<bool>,
}

impl Boomerang {
    pub fn new(agent: Rc<Agent>) -> Self {
        let tool = Rc::new(AgentTool::load(&agent));
        agent.add_tool(tool.clone());
        Self {
            agent,
            tool,
            auto: Cell::default(),
            cancelled: Cell::default(),
        }
    }

    pub fn is_active(&self) -> bool {
        self.tool.active.borrow().is_some()
    }

    pub fn state(&self) -> BoomerangState {
        let (session, settings) = (self.agent.session(), self.tool.settings.borrow());
        let anchor = Anchor::of(&session);
        BoomerangState {
            anchor_id: anchor.as_ref().map(|anchor| session.id(anchor.entry).to_owned()),
            anchored_tasks: anchor.map_or(0, |anchor| anchor.tasks()),
            auto: self.auto.get(),
            tool_enabled: settings.tool_enabled,
            tool_guidance: settings.tool_guidance.clone(),
            active_task_id: self.tool.active.borrow().clone(),
            resumable_task_id: history::unfinished(&session)
                .filter(|_| !self.is_active())
                .map(|task| task.progress.task_id),
        }
    }

    /// Setting the anchor also empties its list of handoffs.
    pub fn set_anchor(&self, is_set: bool) -> Result<(), Failure> {
        let unfinished = history::unfinished(&self.agent.session());
        // Among the turns of a killed task, the change would be dropped with them.
        if unfinished.is_some_and(|task| !task.has_handoff) {
            let advice = "A task was interrupted. Use /boomerang-resume or /boomerang-cancel first.";
            return Err(ErrorCode::Busy.because(advice));
        }
        self.agent.log_selection(false);
        anchor::set(&mut self.agent.session_mut(), is_set);
        self.agent.save();
        self.show_idle_status();
        Ok(())
    }

    pub fn set_auto(&self, armed: bool) {
        self.auto.set(armed);
        if !self.is_active() {
            self.show_idle_status();
        }
    }

    pub fn is_auto(&self) -> bool {
        self.auto.get()
    }

    /// `guidance` is empty to clear it. Both are saved for later sessions.
    pub fn configure_tool(&self, enabled: Option<bool>, guidance: Option<&str>) {
        self.tool.configure(&self.agent, enabled, guidance);
    }

    /// Drops the model's queued task and its mark, and any unfinished task. Says whether a run has to be stopped.
    pub fn cancel(&self) -> Result<bool, Failure> {
        let had_requests = self.tool.forget(&self.agent);
        if self.is_active() {
            self.cancelled.set(true);
            return Ok(true);
        }
        let unfinished = history::unfinished(&self.agent.session());
        match unfinished {
            Some(task) if task.has_handoff => Progress::clear(&mut self.agent.session_mut()),
            Some(_) => history::close_cancelled(&mut self.agent.session_mut()),
            None if had_requests => {}
            None => return Err(ErrorCode::NothingToDo.because("No boomerang active")),
        }
        self.agent.save();
        self.agent
            .notify(crate::protocol::NoticeLevel::Info, "Boomerang cancelled");
        Ok(false)
    }

    fn show_status(&self, text: Option<String>) {
        self.agent.show(UiRequest::SetStatus {
            status_key: "boomerang".into(),
            status_text: text,
        });
    }

    fn show_idle_status(&self) {
        let has_anchor = Anchor::of(&self.agent.session()).is_some();
        self.show_status(
            self.auto
                .get()
                .then_some("🪃 auto")
                .or(has_anchor.then_some("anchor"))
                .map(String::from),
        );
    }
}
