//! The tools that exist, and which of them the model gets.

use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use tokio_util::sync::CancellationToken;

use super::Agent;
use super::recall::Recall;
use super::todo::Todo;
use super::tool_choice::{Change, ToolChoice};
use crate::config::{Config, Options};
use crate::protocol::{ToolCall, ToolOutput, ToolSpec};
use crate::resources::{BUILT_IN_SKILL, BUILT_IN_SKILL_PATH};
use crate::session::Session;
use crate::tools::Builtin;

pub trait Tool {
    fn spec(&self, agent: &Agent) -> ToolSpec;

    /// Whether the model has it when neither the settings nor the flags name it.
    fn is_default(&self, agent: &Agent) -> bool;

    /// What the system prompt says while the model has it.
    fn guidance(&self) -> Option<String> {
        None
    }

    /// The tool, if it is one whose effect on files rang knows.
    fn as_builtin(&self) -> Option<Builtin> {
        None
    }

    /// Whether a call could change files in ways that only a look at the disk shows.
    fn may_change_files(&self) -> bool {
        false
    }

    /// An error is a message for the model.
    fn run<'a>(&'a self, invocation: Invocation<'a>) -> LocalBoxFuture<'a, Result<ToolOutput, String>>;
}

pub struct Invocation<'a> {
    pub agent: &'a Agent,
    pub call: &'a ToolCall,
    pub cancel: &'a CancellationToken,
    /// Takes the output so far.
    pub progress: &'a dyn Fn(ToolOutput),
}

impl Tool for Builtin {
    fn spec(&self, agent: &Agent) -> ToolSpec {
        Builtin::spec(*self, &agent.host.env, agent.project().policy.is_confined())
    }

    fn is_default(&self, _: &Agent) -> bool {
        matches!(self, Self::Read | Self::Bash | Self::Edit | Self::Write)
    }

    fn as_builtin(&self) -> Option<Builtin> {
        Some(*self)
    }

    fn run<'a>(
        &'a self,
        Invocation {
            agent,
            call,
            cancel,
            progress,
        }: Invocation<'a>,
    ) -> LocalBoxFuture<'a, Result<ToolOutput, String>> {
        if *self == Self::Read && call.argument("path") == Some(BUILT_IN_SKILL_PATH) {
            agent.offer_reload();
            return async { Ok(ToolOutput::text(BUILT_IN_SKILL)) }.boxed_local();
        }
        let shell = || {
            if Builtin::asks_to_be_unconfined(call) {
                Ok(agent.shell())
            } else {
                agent.confined_shell()
            }
        };
        Builtin::run(*self, agent.workspace(cancel), shell, &call.arguments, progress)
            .map(Ok)
            .boxed_local()
    }
}

impl Agent {
    /// Adds a tool, in place of any other of its name.
    pub fn add_tool(&self, tool: Rc<dyn Tool>) {
        self.added_tools.borrow_mut().push(tool);
        self.prefix_changed();
    }

    /// The tools that the model gets, in an order that does not depend on how they were chosen.
    pub(super) fn select_tools(&self) -> Vec<(ToolSpec, Rc<dyn Tool>)> {
        let project = self.project();
        let configured = ToolChoice::configured(&project.config, &self.host.options);
        let choice = self.tool_choice();
        let mut tools = self.known_tools();
        for change in configured.settings.iter().chain(&configured.flags) {
            if let Change::Add(pattern) = change
                && !tools.iter().any(|(spec, _)| name_matches(pattern, &spec.name))
            {
                self.host.warn(&format!("There is no tool named {pattern}"));
            }
        }
        tools.retain(|(spec, tool)| {
            let apply = |changes: &[Change], is_on| is_on_after(changes, is_on, &spec.name, &**tool);
            // A resumed session loses a tool that the settings have dropped since, and gains none that they have added.
            let is_default = tool.is_default(self);
            let by_settings = apply(&choice.settings, is_default) && apply(&configured.settings, is_default);
            apply(&choice.flags, by_settings) && !project.policy.hides(&spec.name)
        });
        tools
    }

    /// Every tool that exists. Of two with the same name, the later one counts.
    fn known_tools(&self) -> Vec<(ToolSpec, Rc<dyn Tool>)> {
        let mut tools: Vec<Rc<dyn Tool>> = Vec::new();
        for builtin in Builtin::ALL {
            tools.push(Rc::new(builtin));
        }
        tools.push(Rc::new(Todo));
        tools.push(Rc::new(Recall));
        tools.extend(self.added_tools.borrow().iter().cloned());
        tools.extend(self.additions.tools.borrow().iter().map(|(.., tool)| tool.clone()));

        let mut known: Vec<(ToolSpec, Rc<dyn Tool>)> = Vec::new();
        for tool in tools {
            let spec = tool.spec(self);
            known.retain(|(earlier, _)| earlier.name != spec.name);
            known.push((spec, tool));
        }
        known
    }

    /// The choice that is in force, and that the session file should hold.
    pub(super) fn tool_choice(&self) -> ToolChoice {
        let configured = ToolChoice::configured(&self.project().config, &self.host.options);
        let Some(resumed) = &self.resumed_tools else {
            return configured;
        };
        let mut choice = resumed.stored.clone().with_flags(&configured.flags);
        // The user has changed `defaultTools` and reloaded, and so means this session too.
        if configured.settings != resumed.settings_at_open {
            choice.settings = configured.settings;
        }
        choice
    }
}

/// What a resumed session brings along.
pub(super) struct ResumedTools {
    stored: ToolChoice,
    settings_at_open: Vec<Change>,
}

impl ResumedTools {
    pub fn of(session: &Session, config: &Config, options: &Options) -> Option<Self> {
        Some(Self {
            stored: ToolChoice::stored(session)?,
            settings_at_open: ToolChoice::configured(config, options).settings,
        })
    }
}

fn is_on_after(changes: &[Change], mut is_on: bool, name: &str, tool: &dyn Tool) -> bool {
    for change in changes {
        match change {
            Change::Add(pattern) if name_matches(pattern, name) => is_on = true,
            Change::Remove(pattern) if name_matches(pattern, name) => is_on = false,
            Change::RemoveBuiltIn if tool.as_builtin().is_some() => is_on = false,
            Change::RemoveAll => is_on = false,
            Change::Add(_) | Change::Remove(_) | Change::RemoveBuiltIn => {}
        }
    }
    is_on
}

fn name_matches(pattern: &str, name: &str) -> bool {
    if !pattern.contains('*') {
        return pattern == name;
    }
    globset::Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(name))
}
