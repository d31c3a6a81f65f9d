//! The boomerang commands, typed and by slash.

use super::Runtime;
use super::work::Job;
use crate::boomerang::grammar::Control;
use crate::boomerang::{Plan, Task};
use crate::protocol::command::{self as c, AnchorAction};
use crate::protocol::reply::{BoomerangState, TaskStarted};
use crate::protocol::{ErrorCode, Failure, NoticeLevel};

impl Runtime {
    pub(super) fn require_idle(&mut self) -> Result<(), Failure> {
        match self.work() {
            None => Ok(()),
            Some(_) => Err(
                ErrorCode::Busy.because(match self.conversation().boomerang.is_active() {
                    true => "Boomerang already active. Wait for it to end, or cancel it with /boomerang-cancel.",
                    false => "Agent is busy. Wait for the run to settle, or abort it.",
                }),
            ),
        }
    }

    pub(super) fn start_typed_task(&mut self, params: c::Boomerang) -> Result<TaskStarted, Failure> {
        let mut plan = match (params.task, params.steps) {
            (Some(_), Some(_)) => return Err(ErrorCode::InvalidParams.because("Give either task or steps, not both")),
            (None, Some(steps)) => Plan::of_steps(steps)?,
            (task, None) => Plan::parse(&task.unwrap_or_default())?,
        };
        params
            .rethrow
            .into_iter()
            .try_for_each(|count| plan.set_rethrow(count))?;
        plan.verify = params
            .verify
            .filter(|command| !command.trim().is_empty())
            .or(plan.verify);
        plan.fresh = params.fresh.or(plan.fresh);
        plan.no_follow_up = params.follow_up.map_or(plan.no_follow_up, |wanted| !wanted);
        self.start_task(
            Plan {
                output_schema: params.output_schema,
                ..plan
            },
            |task| task,
        )
    }

    pub(super) fn start_task(
        &mut self,
        mut plan: Plan,
        adjust: impl FnOnce(Task) -> Task,
    ) -> Result<TaskStarted, Failure> {
        self.require_idle()?;
        let conversation = self.conversation();
        plan.output_schema = plan
            .output_schema
            .or(conversation.agent.host.options.output_schema.clone());
        Ok(self.launch(adjust(conversation.boomerang.accept(plan)?)))
    }

    pub(super) fn resume_task(&mut self) -> Result<TaskStarted, Failure> {
        self.require_idle()?;
        Ok(self.launch(self.conversation().boomerang.accept_resume()?))
    }

    fn launch(&mut self, task: Task) -> TaskStarted {
        let task_id = task.id().to_owned();
        self.conversation().boomerang.activate(&task);
        self.start_run(Job::Task(Box::new(task)));
        TaskStarted { task_id }
    }

    pub(super) fn control(&mut self, control: Control) -> Result<BoomerangState, Failure> {
        let boomerang = &self.conversation().boomerang;
        match control {
            Control::Anchor(AnchorAction::Show) | Control::Auto(None) => {}
            Control::Anchor(action) => {
                self.require_idle()?;
                boomerang.set_anchor(action == AnchorAction::Set)?;
            }
            Control::Auto(Some(armed)) => boomerang.set_auto(armed),
            Control::ToggleAuto => boomerang.set_auto(!boomerang.is_auto()),
            Control::Tool { enabled, guidance } => boomerang.configure_tool(enabled, guidance.as_deref()),
            Control::Guidance(text) => boomerang.configure_tool(None, text.as_deref()),
        }
        Ok(boomerang.state())
    }

    /// A slash command has no data in its response, so the result is told in a notice.
    pub(super) fn control_aloud(&mut self, control: Control) -> Result<(), Failure> {
        let state = self.control(control.clone())?;
        let switch = |is_on| if is_on { "on" } else { "off" };
        let guidance = state
            .tool_guidance
            .map_or("No guidance set".into(), |text| format!("Guidance: {text}"));
        let notice = match (control, state.anchor_id) {
            (Control::Anchor(AnchorAction::Clear), _) => "Anchor cleared".into(),
            (Control::Anchor(AnchorAction::Set), _) => "Anchor set. The handoffs of later tasks gather here.".into(),
            (Control::Anchor(_), Some(id)) => {
                format!("Anchor at entry {id}. {} task(s) completed.", state.anchored_tasks)
            }
            (Control::Anchor(_), None) => "No anchor set".into(),
            (Control::Auto(_) | Control::ToggleAuto, _) => {
                format!("Auto-boomerang is {} for the next prompt", switch(state.auto))
            }
            (Control::Tool { .. }, _) => format!("The boomerang tool is {}. {guidance}", switch(state.tool_enabled)),
            (Control::Guidance(_), _) => guidance,
        };
        self.conversation().agent.notify(NoticeLevel::Info, notice);
        Ok(())
    }
}

impl From<c::BoomerangAnchor> for Control {
    fn from(params: c::BoomerangAnchor) -> Self {
        Self::Anchor(params.action.unwrap_or(AnchorAction::Set))
    }
}

impl From<c::BoomerangAuto> for Control {
    fn from(params: c::BoomerangAuto) -> Self {
        Self::Auto(params.enabled)
    }
}

impl From<c::BoomerangTool> for Control {
    fn from(c::BoomerangTool { enabled, guidance }: c::BoomerangTool) -> Self {
        Self::Tool { enabled, guidance }
    }
}

impl From<c::BoomerangGuidance> for Control {
    fn from(params: c::BoomerangGuidance) -> Self {
        Self::Guidance(params.text)
    }
}
