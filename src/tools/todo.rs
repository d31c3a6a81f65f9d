//! The `todo` tool. Each change appends the whole list to the session, so the branch's latest entry is the state.

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Tool, ToolContext, ToolKind, ToolResult, ToolSettings, parse_arguments, schema_of};
use crate::config::Profile;
use crate::protocol::{ToolOutput, ToolSpec, text};
use crate::session::Session;

const ENTRY_TYPE: &str = "rang.todo";
const DEFAULT_PHASE: &str = "Tasks";
/// A task is suggested in place of one that does not exist if their texts are at least this alike, from 0 to 1.
const MIN_SIMILARITY: f64 = 0.5;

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
    fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::InProgress => "in_progress",
            Self::Completed => "completed",
            Self::Abandoned => "abandoned",
        }
    }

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
    fn spec(&self, _: &ToolSettings) -> ToolSpec {
        let description = "Keep a task list. init replaces it from items, or from list for phases. start makes a task \
                           active. done, drop and rm complete, abandon or remove a task or a phase. append adds items.";
        ToolSpec {
            name: "todo".into(),
            description: description.into(),
            parameters: schema_of::<Args>(),
        }
    }

    fn kind(&self) -> ToolKind {
        ToolKind::Internal
    }

    fn is_default(&self, profile: Profile) -> bool {
        profile == Profile::Disciplined
    }

    fn run<'a>(&'a self, context: ToolContext<'a>) -> LocalBoxFuture<'a, ToolResult> {
        async move {
            let args: Args = parse_arguments(&context.call.arguments)?;
            let mut list = List::of(&context.log.session());
            if args.op != Op::View {
                list.apply(args)?;
                let entry = context.log.session_mut().append_custom(ENTRY_TYPE, &list);
                context.log.announce_entry(entry);
            }
            let text = list.render(|_| true).unwrap_or("The list is empty.".into());
            Ok(ToolOutput {
                details: Some(json!(list)),
                ..ToolOutput::text(text)
            })
        }
        .boxed_local()
    }
}

impl List {
    pub fn of(session: &Session) -> Self {
        match session.latest_custom(ENTRY_TYPE) {
            Some((_, list)) => list,
            None => Self::default(),
        }
    }

    /// The tasks that are still to do, if there are any.
    pub fn open(&self) -> Option<String> {
        self.render(Status::is_open)
    }

    fn render(&self, is_shown: fn(Status) -> bool) -> Option<String> {
        let mut lines = Vec::new();
        for phase in &self.phases {
            if phase.tasks.iter().any(|task| is_shown(task.status)) {
                lines.push(format!("{}:", phase.name));
            }
            for task in phase.tasks.iter().filter(|task| is_shown(task.status)) {
                lines.push(format!("- [{}] {}", task.status.name(), task.content));
            }
        }
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.phases.iter().flat_map(|phase| &phase.tasks)
    }

    fn tasks_mut(&mut self) -> impl Iterator<Item = &mut Task> {
        self.phases.iter_mut().flat_map(|phase| &mut phase.tasks)
    }

    /// After an error the list is not to be saved.
    fn apply(&mut self, args: Args) -> Result<(), String> {
        let task = args.task.filter(|task| !task.trim().is_empty());
        let phase = args.phase.filter(|phase| !phase.trim().is_empty());
        let items = args.items.unwrap_or_default();
        match args.op {
            Op::Init => {
                let mut phases = args.list.unwrap_or_default();
                if phases.is_empty() {
                    let phase = phase.unwrap_or(DEFAULT_PHASE.into());
                    phases.push(NewPhase { phase, items });
                }
                self.init(phases)?;
            }
            Op::Append => self.append(phase, items)?,
            Op::Start => self.start(&task.ok_or("start needs a task")?)?,
            Op::Done => self.close(task, phase, Status::Completed)?,
            Op::Drop => self.close(task, phase, Status::Abandoned)?,
            Op::Rm => self.remove(task, phase)?,
            Op::View => {}
        }
        self.start_next_if_idle();
        Ok(())
    }

    fn init(&mut self, phases: Vec<NewPhase>) -> Result<(), String> {
        self.phases.clear();
        for NewPhase { phase, items } in phases {
            for item in items {
                // A repeated item merges into its first mention.
                if self.is_new(&item) {
                    self.add(&phase, &item);
                }
            }
        }
        if self.phases.is_empty() {
            return Err("init needs items or list".into());
        }
        Ok(())
    }

    /// Without a phase, the items join the active one, or else the last.
    fn append(&mut self, phase: Option<String>, items: Vec<String>) -> Result<(), String> {
        if items.is_empty() {
            return Err("append needs items".into());
        }
        let is_active = |phase: &&Phase| phase.tasks.iter().any(|task| task.status == Status::InProgress);
        let current = self.phases.iter().find(is_active).or(self.phases.last());
        let current_name = current.map_or(DEFAULT_PHASE, |phase| &phase.name).to_owned();
        let phase = phase.unwrap_or(current_name);
        for item in items {
            if !self.is_new(&item) {
                return Err(format!("\"{item}\" is empty or already in the list"));
            }
            self.add(&phase, &item);
        }
        Ok(())
    }

    fn start(&mut self, wanted: &str) -> Result<(), String> {
        let target = self.find_task(wanted)?.content.clone();
        for task in self.tasks_mut() {
            if task.content == target {
                task.status = Status::InProgress;
            } else if task.status == Status::InProgress {
                task.status = Status::Pending;
            }
        }
        Ok(())
    }

    fn close(&mut self, task: Option<String>, phase: Option<String>, status: Status) -> Result<(), String> {
        let is_whole_phase = task.is_none();
        let targets = self.targets(task, phase)?;
        for task in self.tasks_mut().filter(|task| targets.contains(&task.content)) {
            // Closing a phase must not rewrite how its finished tasks ended.
            if task.status.is_open() || !is_whole_phase {
                task.status = status;
            }
        }
        Ok(())
    }

    fn remove(&mut self, task: Option<String>, phase: Option<String>) -> Result<(), String> {
        let targets = self.targets(task, phase)?;
        for phase in &mut self.phases {
            phase.tasks.retain(|task| !targets.contains(&task.content));
        }
        self.phases.retain(|phase| !phase.tasks.is_empty());
        Ok(())
    }

    fn start_next_if_idle(&mut self) {
        if self.tasks().any(|task| task.status == Status::InProgress) {
            return;
        }
        if let Some(next) = self.tasks_mut().find(|task| task.status == Status::Pending) {
            next.status = Status::InProgress;
        }
    }

    fn is_new(&self, content: &str) -> bool {
        !content.trim().is_empty() && !self.tasks().any(|task| is_same(&task.content, content))
    }

    fn add(&mut self, phase: &str, content: &str) {
        let task = Task {
            content: text::squeeze(content),
            status: Status::Pending,
        };
        match self.phases.iter_mut().find(|known| is_same(&known.name, phase)) {
            Some(known) => known.tasks.push(task),
            None => self.phases.push(Phase {
                name: phase.to_owned(),
                tasks: vec![task],
            }),
        }
    }

    /// The texts of the named task, or else of all the tasks of the named phase.
    fn targets(&self, task: Option<String>, phase: Option<String>) -> Result<Vec<String>, String> {
        if let Some(task) = task {
            return Ok(vec![self.find_task(&task)?.content.clone()]);
        }
        let name = phase.ok_or("Name the task or the phase to change")?;
        let Some(phase) = self.phases.iter().find(|phase| is_same(&phase.name, &name)) else {
            return Err(format!("There is no phase \"{name}\"."));
        };
        Ok(phase.tasks.iter().map(|task| task.content.clone()).collect())
    }

    /// A near miss is only suggested, since acting on it could complete the wrong task.
    fn find_task(&self, wanted: &str) -> Result<&Task, String> {
        if let Some(task) = self.tasks().find(|task| is_same(&task.content, wanted)) {
            return Ok(task);
        }
        let similarity = |task: &Task| strsim::sorensen_dice(&normalize(&task.content), &normalize(wanted));
        let nearest = self.tasks().max_by(|a, b| similarity(a).total_cmp(&similarity(b)));
        let mut problem = format!("There is no task \"{wanted}\".");
        if let Some(task) = nearest.filter(|task| similarity(task) >= MIN_SIMILARITY) {
            problem += &format!(" Did you mean \"{}\"?", task.content);
        }
        Err(problem)
    }
}

fn is_same(a: &str, b: &str) -> bool {
    normalize(a) == normalize(b)
}

fn normalize(content: &str) -> String {
    text::squeeze(content).to_lowercase()
}
