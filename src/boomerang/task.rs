//! Runs a task: the steps of each pass, and its check.

use std::time::Duration;

use super::anchor::Anchor;
use super::collapse::Verdict;
use super::history::{self, LatestTask, Unfinished};
use super::progress::Progress;
use super::step::{Loaded, Opening};
use super::{Boomerang, Plan};
use crate::agent::evidence::Report;
use crate::agent::{Ending, FollowUps, OutputSchema, Pressure, Run};
use crate::protocol::{Block, ErrorCode, Event, Failure, ToolOutput, text, text_of};
use crate::session::EntryRef;
use crate::session::entry::Stamped;

/// How much of a failed check's output the next pass is shown.
const FEEDBACK_BYTES: usize = 6000;

/// A task that has been accepted.
pub struct Task {
    pub(super) progress: Progress,
    schema: Option<OutputSchema>,
    images: Vec<Block>,
    /// Whether the next step was begun before.
    resumed: bool,
    /// The entry of its progress, if a killed process left the leaf among its turns.
    left_at: Option<EntryRef>,
}

impl Task {
    pub(super) fn of(progress: Progress) -> Result<Self, Failure> {
        let schema = progress
            .plan
            .output_schema
            .clone()
            .map(OutputSchema::compile)
            .transpose()?;
        Ok(Self {
            progress,
            schema,
            images: Vec::new(),
            resumed: false,
            left_at: None,
        })
    }

    pub fn id(&self) -> &str {
        &self.progress.task_id
    }

    /// They are sent with the first step of each pass.
    pub fn with_images(self, images: Vec<Block>) -> Self {
        Self { images, ..self }
    }

    pub fn ignoring_anchor(mut self) -> Self {
        self.progress.anchored = false;
        self
    }
}

pub(super) fn new_task_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()[..12].to_owned()
}

impl Boomerang {
    /// Checks all that can be checked before anything runs.
    pub fn accept(&self, mut plan: Plan) -> Result<Task, Failure> {
        let steps = plan
            .steps
            .iter()
            .map(|step| Loaded::read(&self.agent, step))
            .collect::<Result<Vec<_>, _>>()?;
        if steps
            .first()
            .map(|first| first.model(&self.agent))
            .transpose()?
            .flatten()
            .is_none()
        {
            self.agent.model()?;
        }
        plan.fresh = plan.fresh.or(Some(self.agent.setup().config.settings.boomerang.fresh));
        let anchored = plan.rethrow.is_none() && Anchor::of(&self.agent.session()).is_some();
        Task::of(Progress {
            task_id: new_task_id(),
            plan,
            anchored,
            pass: 1,
            ..Progress::default()
        })
    }

    pub fn accept_resume(&self) -> Result<Task, Failure> {
        let session = self.agent.session();
        let Some(Unfinished {
            entry,
            mut progress,
            has_handoff,
        }) = history::unfinished(&session)
        else {
            return Err(ErrorCode::NothingToDo.because("No boomerang to resume"));
        };
        self.agent.model()?;
        let left_at = (!has_handoff).then_some(entry);
        if left_at.is_none() {
            progress.resumed_from = Some(session.id(entry).to_owned());
        }
        Ok(Task {
            resumed: true,
            left_at,
            ..Task::of(progress)?
        })
    }

    /// Counts the task as running from now on, so that the next command already finds it so.
    pub fn activate(&self, task: &Task) {
        self.tool.active.replace(Some(task.id().to_owned()));
        self.cancelled.set(false);
    }

    pub async fn run(&self, run: &Run<'_>, mut task: Task) -> Ending {
        let agent = &self.agent;
        match task.left_at {
            Some(entry) => self.recover(run, &mut task.progress, entry).await,
            None => self.branch(run, &mut task).await,
        }
        agent.emit(Event::BoomerangStart {
            task_id: task.id().to_owned(),
            task: task.progress.plan.label(),
        });
        let start = self.entry(&task.progress.start_id);
        let gathered = task.progress.gathered(&agent.session());
        agent
            .pins
            .set([start, gathered.and_then(|(entry, _)| agent.session().parent(entry))]);
        loop {
            let verdict = self.pass(run, &mut task).await;
            if let Some(ending) = self.conclude(&mut task.progress, verdict) {
                return self.follow_up(run, &task.progress.plan, ending).await;
            }
        }
    }

    /// Ends the task among whose turns the leaf is, if any, so that other work does not go on under its instructions.
    pub async fn close_interrupted(&self, run: &Run<'_>) {
        let leaf = self.agent.session().leaf();
        let latest = LatestTask::of(&self.agent.session(), leaf);
        match latest {
            LatestTask::Unfinished(task) if !task.has_handoff => self.close_killed(run, *task).await,
            LatestTask::Revisited => history::close_revisited(&mut self.agent.session_mut()),
            LatestTask::Unfinished(_) | LatestTask::None => {}
        }
    }

    /// Gives a task that a killed process left behind its handoff.
    async fn close_killed(&self, run: &Run<'_>, task: Unfinished) {
        let Unfinished {
            entry, mut progress, ..
        } = task;
        self.recover(run, &mut progress, entry).await;
        let interrupted = Ending {
            error: Some("the process ended before the task did".into()),
            ..Ending::ABORTED
        };
        let running = self.tool.active.take();
        self.conclude(&mut progress, Verdict::stopped(interrupted));
        self.tool.active.replace(running);
    }

    async fn branch(&self, run: &Run<'_>, task: &mut Task) {
        self.close_interrupted(run).await;
        self.agent.session_mut().answer_open_calls();
        self.agent.log_selection(false);
        let progress = &mut task.progress;
        if progress.plan.fresh != Some(true) {
            (run.make_room)(Pressure::BeforeTask).await;
        }
        self.agent.evidence.tally().await;
        progress.start_id = self.agent.session().leaf_id();
        progress.pass_start_id = progress.start_id.clone();
        progress.save(&mut self.agent.session_mut());
    }

    /// Finds out what the step after `entry` had done when its process ended.
    async fn recover(&self, run: &Run<'_>, progress: &mut Progress, entry: EntryRef) {
        self.agent.session_mut().answer_open_calls();
        progress.this_pass.absorb(&self.reconstruct_after(run, entry).await);
    }

    pub(super) async fn reconstruct_after(&self, run: &Run<'_>, entry: EntryRef) -> Report {
        let agent = &self.agent;
        let (messages, since) = {
            let session = agent.session();
            let messages: Vec<_> = session
                .between(Some(entry), session.leaf())
                .into_iter()
                .filter_map(|entry| session.message(entry))
                .collect();
            (
                messages,
                session
                    .read::<Stamped<()>>(entry)
                    .map_or(0, |stamped| stamped.unix_ms()),
            )
        };
        let account = agent.evidence.open_account();
        agent
            .evidence
            .reconstruct(&messages, since, &agent.workspace(run.cancel))
            .await;
        agent.evidence.tally().await;
        account.take()
    }

    pub(super) fn entry(&self, id: &Option<String>) -> Option<EntryRef> {
        self.agent.session().find(id.as_ref()?).ok()
    }

    async fn pass(&self, run: &Run<'_>, task: &mut Task) -> Verdict {
        let agent = &self.agent;
        let account = agent.evidence.open_account();
        account.replace(std::mem::take(&mut task.progress.this_pass));
        let take_stock = async |progress: &mut Progress| {
            agent.evidence.tally().await;
            progress.this_pass = account.borrow().clone();
        };
        let mut ending = Ending::COMPLETED;
        while ending.is_completed() && task.progress.steps_done < task.progress.plan.steps.len() {
            ending = self
                .step(run, task)
                .await
                .unwrap_or_else(|failure| Ending::failed(failure.message));
            if ending.is_completed() {
                task.progress.steps_done += 1;
                take_stock(&mut task.progress).await;
                task.progress.save(&mut agent.session_mut());
                agent.save();
            }
        }
        task.resumed = false;
        let verdict = if ending.is_completed() {
            self.judge(run, task).await
        } else {
            Verdict::stopped(ending)
        };
        take_stock(&mut task.progress).await;
        verdict
    }

    async fn step(&self, run: &Run<'_>, task: &mut Task) -> Result<Ending, Failure> {
        let (agent, progress) = (&self.agent, &mut task.progress);
        if run.cancel.is_cancelled() {
            return Ok(Ending::ABORTED);
        }
        let (pass, passes) = (progress.pass, progress.plan.passes());
        let (step, steps) = (progress.steps_done as u32 + 1, progress.plan.steps.len() as u32);
        agent.emit(Event::BoomerangProgress {
            task_id: progress.task_id.clone(),
            pass,
            passes,
            step,
            steps,
        });
        let parts = [
            progress.plan.rethrow.map(|_| format!("rethrow {pass}/{passes}")),
            (steps > 1).then(|| format!("chain {step}/{steps}")),
        ];
        let status = parts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
        self.show_status(Some(if status.is_empty() { "boomerang".into() } else { status }));

        let loaded = Loaded::read(agent, &progress.plan.steps[progress.steps_done])?;
        loaded.switch(agent, progress)?;
        agent
            .session_mut()
            .fold_earlier_output(progress.plan.fresh == Some(true));
        let opening = Opening {
            resumed: std::mem::take(&mut task.resumed),
            schema: task.schema.as_ref(),
            images: if step == 1 { &task.images } else { &[] },
        };
        Ok(run
            .converse(loaded.opening(agent, progress, opening), FollowUps::Leave)
            .await)
    }

    /// Once the steps are through: the check decides, whatever the model claimed.
    async fn judge(&self, run: &Run<'_>, task: &mut Task) -> Verdict {
        let progress = &mut task.progress;
        let is_final_pass = progress.pass == progress.plan.passes();
        let mut ending = Ending::COMPLETED;
        match progress.plan.verify.clone() {
            Some(command) => {
                let output = self.verify(run, &command).await;
                if run.cancel.is_cancelled() {
                    return Verdict::stopped(Ending::ABORTED);
                }
                if output.is_error {
                    progress.feedback = Some(text::last_bytes(&text_of(&output.content), FEEDBACK_BYTES).to_owned());
                    let ending = Ending::failed(format!("the check `{command}` did not pass"));
                    return Verdict {
                        ending,
                        is_last: is_final_pass,
                        is_unfinished: false,
                    };
                }
            }
            None if is_final_pass => ending = run.remind_if_unverified(FollowUps::Leave).await,
            None => {
                return Verdict {
                    ending,
                    is_last: false,
                    is_unfinished: false,
                };
            }
        }
        if let Some(schema) = task.schema.as_ref().filter(|_| ending.is_completed()) {
            ending = run.require_output(schema).await;
        }
        Verdict {
            ending,
            is_last: true,
            is_unfinished: false,
        }
    }

    async fn verify(&self, run: &Run<'_>, command: &str) -> ToolOutput {
        let seconds = self.agent.setup().config.settings.boomerang.verify_timeout_seconds;
        self.agent
            .run_check("verify", command, Duration::from_secs(seconds.into()), run.cancel)
            .await
    }
}
