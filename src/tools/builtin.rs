//! The file and shell tools, with pi's arguments and result shapes.

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;

use super::{
    BashTimeouts, Tool, ToolContext, ToolKind, ToolResult, ToolSettings, Workspace, bash, edit, read, search, write,
};
use crate::config::Profile;
use crate::os::off_thread;
use crate::protocol::{Object, ToolCall, ToolSpec};
use crate::session::in_entry_path;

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

    /// The id of the session's entry, if `call` reads one in place of a file.
    pub fn entry_read_by(call: &ToolCall) -> Option<&str> {
        if call.name != Self::Read.name() {
            return None;
        }
        in_entry_path(call.argument("path")?)
    }

    pub fn asks_to_be_unconfined(call: &ToolCall) -> bool {
        call.arguments.get("unconfined").is_some_and(|flag| flag == true)
    }
}

impl Tool for Builtin {
    fn spec(&self, settings: &ToolSettings) -> ToolSpec {
        let definition = match self {
            Self::Read => read::definition(),
            Self::Bash => bash::definition(BashTimeouts::of(settings.env), settings.policy.is_confined()),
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

    fn kind(&self) -> ToolKind {
        ToolKind::Builtin(*self)
    }

    fn is_default(&self, _: Profile) -> bool {
        matches!(self, Self::Read | Self::Bash | Self::Edit | Self::Write)
    }

    fn run<'a>(&'a self, context: ToolContext<'a>) -> LocalBoxFuture<'a, ToolResult> {
        async move {
            let args = &context.call.arguments;
            if *self != Self::Bash
                && let Some(path) = context.call.argument("path")
                && let Some(id) = in_entry_path(path)
            {
                if *self != Self::Read {
                    return Err(format!(
                        "{path} is an entry of the session, which only read takes. A file of that name is ./{path}"
                    ));
                }
                let session = context.log.session().snapshot();
                let workspace = context.workspace;
                let id = id.to_owned();
                let args = args.clone();
                return off_thread(move || read::run_on_entry(&workspace, &args, &session, &id)).await;
            }
            match self {
                Self::Bash => bash::run(&context).await,
                Self::Read => run_blocking(read::run, context.workspace, args).await,
                Self::Edit => run_blocking(edit::run, context.workspace, args).await,
                Self::Write => run_blocking(write::run, context.workspace, args).await,
                Self::Grep => run_blocking(search::grep::run, context.workspace, args).await,
                Self::Find => run_blocking(search::find::run, context.workspace, args).await,
                Self::Ls => run_blocking(search::ls::run, context.workspace, args).await,
            }
        }
        .boxed_local()
    }
}

async fn run_blocking(tool: fn(&Workspace, &Object) -> ToolResult, workspace: Workspace, args: &Object) -> ToolResult {
    let args = args.clone();
    match tokio::task::spawn_blocking(move || tool(&workspace, &args)).await {
        Ok(outcome) => outcome,
        Err(crash) => Err(format!("The tool crashed: {crash}")),
    }
}
