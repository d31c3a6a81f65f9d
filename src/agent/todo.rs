//! The `todo` tool. Each change appends the whole list to the session, so the branch's latest entry is the state.

use std::collections::HashSet;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Agent, Invocation, Tool};
use crate::config::Profile;
use crate::protocol::{ToolOutput, ToolSpec, text};
use crate::session::Session;
use crate::tools;

const ENTRY_TYPE: &str = "rang.todo";
const DEFAULT_PHASE: &str = "Tasks";

pub(super) struct Todo;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct List {
    phases: Vec<Phase>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Phase {
    name: String,
    tasks: Vec<Task>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Task {
    content: String,
    status: Status,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Pending,
    InProgress,
    Completed,
    Abandoned,
}

impl Status {
    fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::InProgress)
    }
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    op: Op,
    list: Option<Vec<NewPhase>>,
    items: Option<Vec<String>>,
    /// The task's text
    task: Option<String>,
    phase: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct NewPhase {
    phase: String,
    items: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Op {
    Init,
    Start,
    Done,
    Drop,
    Rm,
    Append,
    View,
}

impl Tool for Todo {
    fn spec(&self, _: &Agent) -> ToolSpec {
        let description = "Keep a task list. init replaces it from items, or from list for phases. start makes a task \
                           active. done, drop and rm complete, abandon or remove a task or a phase. append adds items.";
        ToolSpec {
            name: "todo".into(),
            description: description.into(),
            parameters: tools::schema_of::<Args>(),
        }
    }

    fn is_default(&self, agent: &Agent) -> bool {
        agent.profile() == Profile::Disciplined
    }

    fn run<'a>(
        &'a self,
        Invocation { agent, call, .. }: Invocation<'a>,
    ) -> LocalBoxFuture<'a, Result<ToolOutput, String>> {
        async move {
            let (args, mut list): (Args, _) = (tools::parse_arguments(&call.arguments)?, List::of(&agent.session()));
            if args.op != Op::View {
                list.apply(args)?;
                let entry = agent.session_mut().append_custom(ENTRY_TYPE, &list);
                agent.announce_entry(entry);
            }
            Ok(ToolOutput {
                details: Some(json!(list)),
                ..ToolOutput::text(list.render(|_| true).unwrap_or("The list is empty.".into()))
            })
        }
        .boxed_local()
    }
}

impl List {
    pub fn of(session: &Session) -> Self {
        session
            .latest_custom(ENTRY_TYPE)
            .map(|(_, list)| list)
            .unwrap_or_default()
    }

    /// The tasks that are still to do, if there are any.
    pub fn open(&self) -> Option<String> {
        self.render(Status::is_open)
    }

    fn render(&self, shown: fn(Status) -> bool) -> Option<String> {
        let phase = |phase: &Phase| {
            let line = |task: &Task| {
                format!(
                    "\n- [{}] {}",
                    json!(task.status).as_str().unwrap_or_default(),
                    task.content
                )
            };
            let lines: String = phase.tasks.iter().filter(|task| shown(task.status)).map(line).collect();
            (!lines.is_empty()).then(|| format!("{}:{lines}", phase.name))
        };
        Some(self.phases.iter().filter_map(phase).collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
    }

    fn tasks(&mut self) -> impl Iterator<Item = &mut Task> {
        self.phases.iter_mut().flat_map(|phase| &mut phase.tasks)
    }

    /// After an error the list is not to be saved.
    fn apply(
        &mut self,
        Args {
            op,
            list,
            items,
            task,
            phase,
        }: Args,
    ) -> Result<(), String> {
        let (task, phase) = (
            task.filter(|task| !task.trim().is_empty()),
            phase.filter(|phase| !phase.trim().is_empty()),
        );
        let items = items.unwrap_or_default();
        match op {
            Op::Init => {
                let flat = NewPhase {
                    phase: phase.unwrap_or(DEFAULT_PHASE.into()),
                    items,
                };
                self.phases.clear();
                for NewPhase { phase, items } in list.filter(|list| !list.is_empty()).unwrap_or(vec![flat]) {
                    // A repeated item merges into its first mention.
                    items.into_iter().for_each(|item| drop(self.add(&phase, item)));
                }
                self.phases.first().ok_or("init needs items or list")?;
            }
            Op::Append => {
                items.first().ok_or("append needs items")?;
                let active = self
                    .phases
                    .iter()
                    .find(|phase| phase.tasks.iter().any(|task| task.status == Status::InProgress));
                let phase = phase
                    .or(active.or(self.phases.last()).map(|phase| phase.name.clone()))
                    .unwrap_or(DEFAULT_PHASE.into());
                items.into_iter().try_for_each(|item| self.add(&phase, item))?;
            }
            Op::Start => {
                let target = self.find_task(&task.ok_or("start needs a task")?)?;
                self.tasks()
                    .filter(|task| task.status == Status::InProgress)
                    .for_each(|task| task.status = Status::Pending);
                self.tasks()
                    .filter(|task| task.content == target)
                    .for_each(|task| task.status = Status::InProgress);
            }
            Op::Done | Op::Drop | Op::Rm => {
                let targets = match (task, phase) {
                    (Some(task), _) => vec![self.find_task(&task)?],
                    (None, Some(name)) => self.tasks_of_phase(&name, op == Op::Rm)?,
                    (None, None) => return Err("Name the task or the phase to change".into()),
                };
                let status = if op == Op::Done {
                    Status::Completed
                } else {
                    Status::Abandoned
                };
                self.tasks()
                    .filter(|task| targets.contains(&task.content))
                    .for_each(|task| task.status = status);
                self.phases.iter_mut().for_each(|phase| {
                    phase
                        .tasks
                        .retain(|task| op != Op::Rm || !targets.contains(&task.content))
                });
                self.phases.retain(|phase| !phase.tasks.is_empty());
            }
            Op::View => {}
        }
        if self.tasks().all(|task| task.status != Status::InProgress) {
            self.tasks()
                .filter(|task| task.status == Status::Pending)
                .take(1)
                .for_each(|task| task.status = Status::InProgress);
        }
        Ok(())
    }

    fn add(&mut self, phase: &str, content: String) -> Result<(), String> {
        if content.trim().is_empty() || self.tasks().any(|task| normal(&task.content) == normal(&content)) {
            return Err(format!("\"{content}\" is empty or already in the list"));
        }
        let task = Task {
            content: text::squeeze(&content),
            status: Status::Pending,
        };
        match self
            .phases
            .iter_mut()
            .find(|known| normal(&known.name) == normal(phase))
        {
            Some(known) => known.tasks.push(task),
            None => self.phases.push(Phase {
                name: phase.to_owned(),
                tasks: vec![task],
            }),
        }
        Ok(())
    }

    /// A near miss is only suggested, since acting on it could complete the wrong task.
    fn find_task(&mut self, wanted: &str) -> Result<String, String> {
        let all: Vec<_> = self.tasks().map(|task| task.content.clone()).collect();
        all.iter()
            .find(|content| normal(content) == normal(wanted))
            .cloned()
            .ok_or_else(|| {
                let nearest = all
                    .iter()
                    .map(|content| (similarity(content, wanted), content))
                    .max_by(|a, b| a.0.total_cmp(&b.0));
                let hint = nearest
                    .filter(|(score, _)| *score >= 0.5)
                    .map(|(_, content)| format!(" Did you mean \"{content}\"?"));
                format!("There is no task \"{wanted}\".{}", hint.unwrap_or_default())
            })
    }

    /// Closing a phase must not rewrite how its finished tasks ended.
    fn tasks_of_phase(&self, name: &str, closed_too: bool) -> Result<Vec<String>, String> {
        let phase = self
            .phases
            .iter()
            .find(|phase| normal(&phase.name) == normal(name))
            .ok_or(format!("There is no phase \"{name}\"."))?;
        Ok(phase
            .tasks
            .iter()
            .filter(|task| closed_too || task.status.is_open())
            .map(|task| task.content.clone())
            .collect())
    }
}

fn normal(content: &str) -> String {
    text::squeeze(content).to_lowercase()
}

/// The Dice coefficient of two texts' pairs of characters.
fn similarity(a: &str, b: &str) -> f64 {
    let pairs = |text: String| text.chars().zip(text.chars().skip(1)).collect::<HashSet<_>>();
    let (a, b) = (pairs(normal(a)), pairs(normal(b)));
    2.0 * a.intersection(&b).count() as f64 / (a.len() + b.len()).max(1) as f64
}
