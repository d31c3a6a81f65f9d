//! The two shells of a session: the user's, and the confined one for the model and the repository.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::effects::outcome_of;
use super::{Agent, ProjectConfig};
use crate::changes::Effect;
use crate::config::Environment;
use crate::permissions::Call;
use crate::permissions::ControlFiles;
use crate::permissions::bash_syntax::Script;
use crate::process::{Censor, Shell};
use crate::protocol::{Block, NoticeLevel, Object, ToolCall, ToolOutput};
use crate::tools::{self};

/// The variables that tell a command which session runs it.
const SESSION_VARIABLES: [&str; 5] = [
    "PI_SESSION_ID",
    "PI_SESSION_FILE",
    "PI_PROVIDER",
    "PI_MODEL",
    "PI_REASONING_LEVEL",
];

impl ProjectConfig {
    /// A shell outside any session. Unless the user opts in, it neither holds nor shows a provider's key.
    pub fn shell(&self, env: &Environment) -> Shell {
        let config = &self.config;
        let program = match &config.settings.shell_path {
            Some(path) if path.contains('/') => env.resolve(&config.cwd, path),
            Some(name) => name.into(),
            None => Shell::find_program(env.var("PATH")),
        };
        let secrets = self.models.secrets().clone();
        let mut vars = if config.settings.expose_provider_keys {
            (*env.vars).clone()
        } else {
            secrets.without_keys(env)
        };
        for name in SESSION_VARIABLES {
            vars.remove(OsStr::new(name));
        }
        vars.insert("AI_AGENT".into(), "rang".into());
        vars.insert("PWD".into(), config.cwd.clone().into());
        let censor: Censor = if config.settings.expose_provider_keys {
            Rc::new(|bytes| bytes.len())
        } else {
            Rc::new(move |bytes| secrets.redact_stream(bytes))
        };
        Shell {
            program,
            prefix: config.settings.shell_command_prefix.clone(),
            cwd: config.cwd.clone(),
            vars,
            censor,
            spill_dir: env.temp_dir(),
            before_exec: None,
        }
    }

    /// Makes `shell` run its commands in the sandbox. If that cannot be set up, nothing may run.
    pub fn confine(&self, shell: &mut Shell) -> io::Result<()> {
        if let Some(confinement) = self.policy.confinement()? {
            if let Some(folder) = confinement.temp_dir {
                shell.vars.insert("TMPDIR".into(), folder.into());
            }
            shell.before_exec = Some(confinement.enter);
        }
        Ok(())
    }
}

impl Agent {
    /// The project's shell, with the variables that name this session.
    pub fn shell(&self) -> Shell {
        let mut shell = self.project().shell(&self.host.env);
        let session = self.session();
        let selection = self.selection();
        for (name, value) in [
            ("PI_SESSION_ID", Some(&*session.header().id)),
            ("PI_SESSION_FILE", session.path().and_then(Path::to_str)),
            ("PI_PROVIDER", selection.model.as_ref().map(|model| &*model.provider)),
            ("PI_MODEL", selection.model.as_ref().map(|model| &*model.id)),
            ("PI_REASONING_LEVEL", Some(selection.thinking().name())),
        ] {
            if let Some(value) = value {
                shell.vars.insert(name.into(), value.into());
            }
        }
        shell
    }

    pub fn confined_shell(&self) -> io::Result<Shell> {
        let mut shell = self.shell();
        self.project().confine(&mut shell)?;
        Ok(shell)
    }

    /// Runs a check of the work as the model's own commands run: by the rules, in the sandbox, and on the record.
    pub async fn run_check(
        &self,
        purpose: &str,
        command: &str,
        timeout: Duration,
        cancel: &CancellationToken,
    ) -> ToolOutput {
        let call = ToolCall {
            name: purpose.into(),
            arguments: Object::from_iter([("command".into(), command.into())]),
            ..ToolCall::default()
        };
        let script = Script::parse(command).await;
        let effect = Effect::of_user_check(&script);
        let subject = Call::Runs {
            script,
            unconfined: false,
        };
        let permission = self.authorize(&call, &subject, cancel).await;
        let start = self.changes.before_call(&effect, cancel).await;
        let control_files = self.project().policy.control_files();
        let mut output = match permission {
            Ok(()) => {
                let ran = self.run_confined(command, timeout, cancel).await;
                ran.unwrap_or_else(|error| ToolOutput::error(error.to_string()))
            }
            Err(refusal) => ToolOutput::error(refusal),
        };
        self.report_control_changes(control_files, &mut output);
        let outcome = outcome_of(&output);
        self.changes.after_call(start, purpose, &effect, &outcome, cancel).await;
        output
    }

    async fn run_confined(
        &self,
        command: &str,
        timeout: Duration,
        cancel: &CancellationToken,
    ) -> io::Result<ToolOutput> {
        let started = Instant::now();
        let (exit, tail) = self.confined_shell()?.run(command, Some(timeout), cancel).await?;
        Ok(tools::report_command(
            exit,
            &tail,
            started.elapsed(),
            timeout.as_secs_f64(),
        ))
    }

    /// The sandbox cannot keep a command from files inside the workspace, so the user is told instead.
    pub(super) fn report_control_changes(&self, before: Option<ControlFiles>, output: &mut ToolOutput) {
        let Some(before) = before else {
            return;
        };
        let Some(now) = self.project().policy.control_files() else {
            return;
        };
        let changed = now.changed_since(&before);
        if changed.is_empty() {
            return;
        }
        let names: Vec<_> = changed.iter().map(|path| path.display().to_string()).collect();
        let notice = format!(
            "A command changed {}, which git or rang will obey outside the sandbox",
            names.join(", ")
        );
        self.notify(NoticeLevel::Warning, &notice);
        if self.host.options.unattended {
            self.host.warn(&notice);
        }
        output
            .content
            .push(Block::text(format!("[{notice}. The user has been told.]")));
    }
}
