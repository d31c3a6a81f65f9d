//! The two shells of a project: the user's, and the confined one for the model and the repository.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::rc::Rc;

use super::{ProjectConfig, Selection};
use crate::models::is_account_token;
use crate::os::process::{Censor, Owner, Shell};
use crate::permissions::CommandSlot;
use crate::session::Session;

/// The variables that tell a command which session runs it. The default is for a command outside any session.
#[derive(Default)]
pub struct ShellVariables {
    session_id: Option<String>,
    session_file: Option<String>,
    provider: Option<String>,
    model: Option<String>,
    thinking: Option<&'static str>,
}

impl ShellVariables {
    pub fn of(session: &Session, selection: &Selection) -> Self {
        Self {
            session_id: Some(session.header().id.clone()),
            session_file: session.path().and_then(Path::to_str).map(String::from),
            provider: selection.model.as_ref().map(|model| model.provider.clone()),
            model: selection.model.as_ref().map(|model| model.id.clone()),
            thinking: Some(selection.thinking().name()),
        }
    }
}

impl ProjectConfig {
    /// Unless the user opts in, it neither holds nor shows a provider's key.
    pub fn shell(&self, variables: &ShellVariables, owner: &Rc<Owner>) -> Shell {
        let config = &self.config;
        let program = match &config.settings.shell_path {
            Some(path) if path.contains('/') => self.env.resolve(&config.cwd, path),
            Some(name) => name.into(),
            None => Shell::find_program(self.env.var("PATH")),
        };
        let secrets = self.models.secrets().clone();
        let censor: Censor = if config.settings.expose_provider_keys {
            Rc::new(|bytes| bytes.len())
        } else {
            Rc::new(move |bytes| secrets.redact_stream(bytes))
        };
        Shell {
            program,
            prefix: config.settings.shell_command_prefix.clone(),
            cwd: config.cwd.clone(),
            vars: self.environment_with(variables),
            censor,
            owner: owner.clone(),
            launcher: Rc::default(),
            pause: Rc::default(),
        }
    }

    /// If the sandbox cannot be set up, nothing runs.
    pub fn confined_shell(
        &self,
        variables: &ShellVariables,
        owner: &Rc<Owner>,
        slot: &CommandSlot,
    ) -> io::Result<Shell> {
        let mut shell = self.shell(variables, owner);
        for (name, value) in &self.command_variables {
            shell.vars.insert(name.into(), value.into());
        }
        self.withhold_tokens(&mut shell);
        self.policy.set_tool_variables(&mut shell.vars);
        shell.launcher = self.policy.confine(&mut shell.vars, slot)?;
        Ok(shell)
    }

    /// Takes the user's account tokens away from a shell that runs the model's commands.
    pub fn withhold_tokens(&self, shell: &mut Shell) {
        if self.policy.has_full_access() {
            return;
        }
        let settings = &self.config.settings;
        let secrets = self.models.secrets();
        shell.vars.retain(|name, _| {
            let name = name.to_string_lossy();
            let is_exposed_key = settings.expose_provider_keys && secrets.is_key_variable(&name);
            !is_account_token(&name) || is_exposed_key || settings.sandbox.pass_env.iter().any(|passed| *passed == name)
        });
    }

    fn environment_with(&self, variables: &ShellVariables) -> BTreeMap<OsString, OsString> {
        let mut vars = if self.config.settings.expose_provider_keys {
            (*self.env.vars).clone()
        } else {
            self.models.secrets().without_keys(&self.env)
        };
        for name in &self.config.settings.sandbox.pass_env {
            if let Some(value) = self.env.var(name) {
                vars.insert(name.into(), value.into());
            }
        }
        for (name, value) in [
            ("AI_AGENT", Some("rang")),
            ("PI_SESSION_ID", variables.session_id.as_deref()),
            ("PI_SESSION_FILE", variables.session_file.as_deref()),
            ("PI_PROVIDER", variables.provider.as_deref()),
            ("PI_MODEL", variables.model.as_deref()),
            ("PI_REASONING_LEVEL", variables.thinking),
            ("PWD", self.config.cwd.to_str()),
        ] {
            match value {
                Some(value) => vars.insert(name.into(), value.into()),
                None => vars.remove(OsStr::new(name)),
            };
        }
        vars
    }
}
