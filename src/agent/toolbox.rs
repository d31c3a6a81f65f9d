//! The tools that exist, and which of them the model gets.

use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use tokio_util::sync::CancellationToken;

use super::Agent;
use super::recall::Recall;
use super::todo::Todo;
use crate::protocol::{ToolCall, ToolOutput, ToolSpec};
use crate::resources::{BUILT_IN_SKILL, BUILT_IN_SKILL_PATH};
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
        Builtin::spec(*self, &agent.host.env, agent.setup().policy.is_confined())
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
        let own = Builtin::ALL
            .into_iter()
            .map(|tool| Rc::new(tool) as Rc<dyn Tool>)
            .chain([Rc::new(Todo) as _, Rc::new(Recall) as _]);
        let mut all: Vec<(ToolSpec, Rc<dyn Tool>)> = Vec::new();
        let registered = self.additions.tools.borrow();
        for tool in own
            .chain(self.added_tools.borrow().iter().cloned())
            .chain(registered.iter().map(|(.., tool)| tool.clone()))
        {
            let spec = tool.spec(self);
            all.retain(|(known, _)| known.name != spec.name);
            all.push((spec, tool));
        }
        let options = &self.host.options;
        let mut chosen: Vec<bool> = all.iter().map(|(_, tool)| tool.is_default(self)).collect();
        let set = |chosen: &mut Vec<bool>, pattern: &str, on: bool| {
            let glob = pattern
                .contains('*')
                .then(|| globset::Glob::new(pattern).ok())
                .flatten()
                .map(|glob| glob.compile_matcher());
            let named = all
                .iter()
                .map(|(spec, _)| spec.name == pattern || glob.as_ref().is_some_and(|glob| glob.is_match(&spec.name)));
            if chosen
                .iter_mut()
                .zip(named)
                .filter(|(_, named)| *named)
                .map(|(slot, _)| *slot = on)
                .count()
                == 0
                && on
            {
                self.host.warn(&format!("There is no tool named {pattern}"));
            }
        };
        // In the settings a plain name replaces the built-in tools. On the command line it replaces all of them.
        let apply = |chosen: &mut Vec<bool>, list: &[String], spares_others: bool| {
            let is_change = |entry: &&String| entry.starts_with(['+', '-']);
            if list.is_empty() || !list.iter().all(|entry| is_change(&entry)) {
                chosen
                    .iter_mut()
                    .zip(&all)
                    .for_each(|(slot, (_, tool))| *slot &= spares_others && tool.as_builtin().is_none());
            }
            list.iter()
                .filter(|entry| !is_change(entry))
                .for_each(|name| set(chosen, name, true));
            list.iter()
                .filter(is_change)
                .for_each(|change| set(chosen, &change[1..], change.starts_with('+')));
        };
        let layers = &self.setup().config.layers;
        layers
            .iter()
            .filter_map(|layer| layer.settings.default_tools.as_ref())
            .for_each(|list| apply(&mut chosen, list, true));
        if options.no_tools || options.no_builtin_tools {
            apply(&mut chosen, &[], !options.no_tools);
        }
        options.tools.iter().for_each(|list| apply(&mut chosen, list, false));
        options
            .exclude_tools
            .iter()
            .for_each(|pattern| set(&mut chosen, pattern, false));
        let offered = all
            .into_iter()
            .zip(chosen)
            .filter_map(|(tool, is_chosen)| is_chosen.then_some(tool));
        offered
            .filter(|(spec, _)| !self.setup().policy.hides(&spec.name))
            .collect()
    }
}
