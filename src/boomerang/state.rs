//! What a session's tasks keep in memory, and the status line that shows it.

use std::cell::{Cell, RefCell};

use super::anchor::Anchor;
use crate::agent::Agent;
use crate::protocol::UiRequest;

#[derive(Default)]
pub(super) struct State {
    /// Whether the next prompt runs as a task.
    pub auto: Cell<bool>,
    running: RefCell<Option<RunningTask>>,
}

struct RunningTask {
    id: String,
    /// Whether it is to end without a handoff.
    is_cancelled: bool,
}

impl State {
    pub fn begin_task(&self, id: &str) {
        self.running.replace(Some(RunningTask {
            id: id.to_owned(),
            is_cancelled: false,
        }));
    }

    pub fn cancel_task(&self) {
        if let Some(task) = self.running.borrow_mut().as_mut() {
            task.is_cancelled = true;
        }
    }

    /// Does nothing unless the task with this id is the running one.
    pub fn end_task(&self, id: &str) {
        self.running.borrow_mut().take_if(|task| task.id == id);
    }

    pub fn running_task_id(&self) -> Option<String> {
        self.running.borrow().as_ref().map(|task| task.id.clone())
    }

    pub fn is_running(&self) -> bool {
        self.running.borrow().is_some()
    }

    pub fn is_cancelled(&self, id: &str) -> bool {
        self.running
            .borrow()
            .as_ref()
            .is_some_and(|task| task.id == id && task.is_cancelled)
    }

    pub fn show_idle_status(&self, agent: &Agent) {
        let has_anchor = Anchor::of(&agent.session()).is_some();
        let text = if self.auto.get() {
            Some("🪃 auto".into())
        } else if has_anchor {
            Some("anchor".into())
        } else {
            None
        };
        show_status(agent, text);
    }
}

/// `None` removes the status.
pub(super) fn show_status(agent: &Agent, text: Option<String>) {
    agent.events.show(UiRequest::SetStatus {
        status_key: "boomerang".into(),
        status_text: text,
    });
}
