//! The two shells of a session: the user's, and the confined one for the model and the repository.

use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::Agent;
use super::evidence::Effect;
use crate::permissions::git::ControlFiles;
use crate::process::Shell;
use crate::protocol::{Block, NoticeLevel, ToolCall, ToolOutput};
use crate::tools::{self, Builtin};

impl Agent {
    /// Unless the user opts in, it neither holds nor shows a provider's key.
    pub fn shell(&self) -> Shell {
        let (env, config) = (&self.host.env, &self.setup().config);
        let (secrets, exposed) = (
            self.setup().models.secrets().clone(),
            config.settings.expose_provider_keys,
        );
        let mut vars = if exposed {
            (*env.vars).clone()
        } else {
            secrets.without_keys(env)
        };
        let (session, selection) = (self.session(), self.selection());
        for (name, value) in [
            ("AI_AGENT", Some("rang")),
            ("PI_SESSION_ID", Some(&*session.header().id)),
            ("PI_SESSION_FILE", session.path().and_then(Path::to_str)),
            ("PI_PROVIDER", selection.model.as_ref().map(|model| &*model.provider)),
            ("PI_MODEL", selection.model.as_ref().map(|model| &*model.id)),
            ("PI_REASONING_LEVEL", Some(selection.thinking().name())),
            ("PWD", config.cwd.to_str()),
        ] {
            match value {
                Some(value) => vars.insert(name.into(), value.into()),
                None => vars.remove(std::ffi::OsStr::new(name)),
            };
        }
        let chosen = config.settings.shell_path.as_ref().map(|path| {
            if path.contains('/') {
                env.resolve(&config.cwd, path)
            } else {
                path.into()
            }
        });
        Shell {
            program: chosen.unwrap_or_else(|| Shell::find_program(env.var("PATH"))),
            prefix: config.settings.shell_command_prefix.clone(),
            cwd: config.cwd.clone(),
            vars,
            censor: Rc::new(move |bytes| {
                if exposed {
                    bytes.len()
                } else {
                    secrets.redact_stream(bytes)
                }
            }),
            spill_dir: env.temp_dir(),
            before_exec: None,
        }
    }

    /// If the sandbox cannot be set up, nothing runs.
    pub fn confined_shell(&self) -> std::io::Result<Shell> {
        let mut shell = self.shell();
        if let Some(confinement) = self.setup().policy.confinement()? {
            shell
                .vars
                .extend(confinement.temp_dir.map(|folder| ("TMPDIR".into(), folder.into())));
            shell.before_exec = Some(confinement.enter);
        }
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
            arguments: [("command".into(), command.into())].into_iter().collect(),
            ..ToolCall::default()
        };
        let (effect, allowed) = (
            Effect::of_command(command, true),
            self.authorize(Some(Builtin::Bash), &call, &self.workspace(cancel))
                .await,
        );
        let (watch, control, started) = (
            self.evidence.before(&effect, cancel).await,
            self.setup().policy.control_files(),
            Instant::now(),
        );
        let run = async {
            allowed?;
            let (exit, tail) = async { self.confined_shell()?.run(command, Some(timeout), cancel).await }
                .await
                .map_err(|error| error.to_string())?;
            Ok::<_, String>(tools::report_command(
                exit,
                &tail,
                started.elapsed(),
                timeout.as_secs_f64(),
            ))
        };
        let mut output = run.await.unwrap_or_else(ToolOutput::error);
        self.report_control_changes(control, &mut output);
        self.evidence.after(watch, purpose, &effect, &output, cancel).await;
        output
    }

    /// The sandbox cannot keep a command from files inside the workspace, so the user is told instead.
    pub(super) fn report_control_changes(&self, before: Option<ControlFiles>, output: &mut ToolOutput) {
        let Some((before, now)) = before.and_then(|before| Some((before, self.setup().policy.control_files()?))) else {
            return;
        };
        let changed: Vec<_> = now
            .changed_since(&before)
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        if !changed.is_empty() {
            let notice = format!(
                "A command changed {}, which git or rang will obey outside the sandbox",
                changed.join(", ")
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
}
