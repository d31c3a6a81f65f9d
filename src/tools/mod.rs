//! The built-in tools, with pi's arguments and result shapes. Knows nothing of sessions or models.

mod bash;
mod diff;
mod edit;
pub mod image;
mod matching;
mod paths;
mod read;
mod search;
mod truncation;
pub mod walk;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use bash::{BashTimeouts, report as report_command};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::config::{Environment, ImageSettings};
use crate::process::Shell;
use crate::protocol::{Object, ToolCall, ToolOutput, ToolSpec};

/// A failed call is a message for the model.
type Outcome = Result<ToolOutput, String>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    Read,
    Bash,
    Edit,
    Write,
    Grep,
    Find,
    Ls,
}

/// What the file tools work with. It moves to a blocking thread with each call.
#[derive(Clone)]
pub struct Workspace {
    pub env: Environment,
    pub cwd: PathBuf,
    pub images: ImageSettings,
    pub model_sees_images: bool,
    pub cancel: CancellationToken,
    /// Whether grep may open a file, given its real path.
    pub may_search: Arc<dyn Fn(&Path) -> bool + Send + Sync>,
}

impl Builtin {
    pub const ALL: [Self; 7] = [
        Self::Read,
        Self::Bash,
        Self::Edit,
        Self::Write,
        Self::Grep,
        Self::Find,
        Self::Ls,
    ];

    pub fn name(self) -> &'static str {
        ["read", "bash", "edit", "write", "grep", "find", "ls"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| tool.name() == name)
    }

    /// Whether it changes the file that its `path` names.
    pub fn changes_a_file(self) -> bool {
        matches!(self, Self::Edit | Self::Write)
    }

    pub fn asks_to_be_unconfined(call: &ToolCall) -> bool {
        call.arguments.get("unconfined").is_some_and(|flag| flag == true)
    }

    pub fn spec(self, env: &Environment, is_confined: bool) -> ToolSpec {
        let (description, parameters) = match self {
            Self::Read => read::describe(),
            Self::Bash => bash::describe(BashTimeouts::of(env), is_confined),
            Self::Edit => edit::describe(),
            Self::Write => write::describe(),
            Self::Grep => search::describe_grep(),
            Self::Find => search::describe_find(),
            Self::Ls => search::describe_ls(),
        };
        ToolSpec {
            name: self.name().into(),
            description,
            parameters,
        }
    }

    /// `shell` is only called for bash, and `progress` gets its output so far.
    pub async fn run(
        self,
        workspace: Workspace,
        shell: impl FnOnce() -> std::io::Result<Shell>,
        args: &Object,
        progress: &dyn Fn(ToolOutput),
    ) -> ToolOutput {
        let file_tool: fn(&Workspace, &Object) -> Outcome = match self {
            Self::Bash => {
                return bash::run(&workspace, shell(), args, progress)
                    .await
                    .unwrap_or_else(ToolOutput::error);
            }
            Self::Read => read::run,
            Self::Edit => edit::run,
            Self::Write => write::run,
            Self::Grep => search::grep,
            Self::Find => search::find,
            Self::Ls => search::ls,
        };
        let args = args.clone();
        let outcome = tokio::task::spawn_blocking(move || file_tool(&workspace, &args)).await;
        outcome
            .unwrap_or_else(|crash| Err(format!("The tool crashed: {crash}")))
            .unwrap_or_else(ToolOutput::error)
    }
}

/// Reads a call's arguments, or tells the model which one is wrong.
pub fn arguments<T: DeserializeOwned>(args: &Object) -> Result<T, String> {
    crate::protocol::json::convert(args).map_err(|problem| format!("Invalid arguments: {problem}"))
}

/// The schema of an object whose first `required` properties must be given.
pub fn parameters(required: usize, properties: Value) -> Value {
    let names: Vec<_> = properties
        .as_object()
        .into_iter()
        .flat_map(Object::keys)
        .take(required)
        .collect();
    json!({"type": "object", "properties": properties, "required": names})
}

/// A count from the model, which may write `10.0`.
fn count(value: Option<f64>, name: &str, default: usize) -> Result<usize, String> {
    match value {
        Some(value) if value < 0.0 => Err(format!("Invalid arguments: {name} cannot be negative")),
        Some(value) if value >= 1.0 => Ok(value as usize),
        _ => Ok(default),
    }
}
