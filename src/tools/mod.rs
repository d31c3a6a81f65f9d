//! The built-in tools, with pi's arguments and result shapes. Knows nothing of sessions or models.

mod arguments;
mod backup;
mod bash;
mod edit;
pub mod encoding;
pub mod image;
mod paths;
mod read;
mod save;
mod search;
mod truncation;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use arguments::{NoArguments, normalize_arguments, parse_arguments, path_argument, schema_of};
pub use backup::recover_interrupted_saves;
pub use bash::{BashTimeouts, report as report_command};
use serde_json::Value;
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
    /// Whether a tool other than `read` may show a file's text, given its real path.
    pub may_search: Arc<dyn Fn(&Path) -> bool + Send + Sync>,
}

/// What the model is told of a tool, apart from its name.
struct Definition {
    description: String,
    parameters: Value,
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
        match self {
            Self::Read => "read",
            Self::Bash => "bash",
            Self::Edit => "edit",
            Self::Write => "write",
            Self::Grep => "grep",
            Self::Find => "find",
            Self::Ls => "ls",
        }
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
        let definition = match self {
            Self::Read => read::definition(),
            Self::Bash => bash::definition(BashTimeouts::of(env), is_confined),
            Self::Edit => edit::definition(),
            Self::Write => write::definition(),
            Self::Grep => search::grep::definition(),
            Self::Find => search::find::definition(),
            Self::Ls => search::ls::definition(),
        };
        ToolSpec {
            name: self.name().into(),
            description: definition.description,
            parameters: definition.parameters,
        }
    }

    /// Runs a call whose arguments have been normalized. `shell` and `progress` are only called for bash.
    pub async fn run(
        self,
        workspace: Workspace,
        shell: impl FnOnce() -> std::io::Result<Shell>,
        args: &Object,
        progress: &dyn Fn(ToolOutput),
    ) -> ToolOutput {
        let outcome = match self {
            Self::Bash => bash::run(&workspace, shell(), args, progress).await,
            Self::Read => run_blocking(read::run, workspace, args).await,
            Self::Edit => run_blocking(edit::run, workspace, args).await,
            Self::Write => run_blocking(write::run, workspace, args).await,
            Self::Grep => run_blocking(search::grep::run, workspace, args).await,
            Self::Find => run_blocking(search::find::run, workspace, args).await,
            Self::Ls => run_blocking(search::ls::run, workspace, args).await,
        };
        outcome.unwrap_or_else(ToolOutput::error)
    }
}

async fn run_blocking(tool: fn(&Workspace, &Object) -> Outcome, workspace: Workspace, args: &Object) -> Outcome {
    let args = args.clone();
    match tokio::task::spawn_blocking(move || tool(&workspace, &args)).await {
        Ok(outcome) => outcome,
        Err(crash) => Err(format!("The tool crashed: {crash}")),
    }
}
