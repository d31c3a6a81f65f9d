//! The commands that change how a session works: model, thinking, switches, trust and reload.

use std::sync::Arc;

use super::Conversation;
use crate::config::switches::Switch;
use crate::config::trust;
use crate::host::FIRST_SESSION;
use crate::protocol::reply::{self, CycledLevel, CycledModel};
use crate::protocol::{ErrorCode, Failure, Model, ThinkingLevel};

impl Conversation {
    /// As in pi, the change outlasts the process. That is so only for the first session, and never in a script's run.
    pub(super) fn switch(&self, change: Switch) -> Result<(), Failure> {
        let (agent, host) = (&self.agent, &self.agent.host);
        let mut switches = agent.switches.get();
        change.apply(&mut switches);
        agent.switches.set(switches);
        if &*agent.handle == FIRST_SESSION && !host.options.unattended {
            change
                .save(&host.env, &agent.project().config)
                .unwrap_or_else(|failure| host.warn(&format!("{failure}; the change is not saved")));
        }
        Ok(())
    }

    pub(super) fn models(&self) -> reply::Models {
        let mut models = self.agent.project().models.available();
        models.extend(self.agent.model().ok().filter(|current| !models.contains(current)));
        reply::Models { models }
    }

    pub(super) fn set_model(&self, provider: &str, id: &str) -> Result<Arc<Model>, Failure> {
        let models = &self.agent.project().models;
        let current = self
            .agent
            .selection()
            .model
            .filter(|model| model.provider == provider && model.id == id);
        let model = models
            .find(provider, id)
            .or(current)
            .ok_or_else(|| ErrorCode::NotFound.because(format!("Model not found: {provider}/{id}")))?;
        models.check_key(provider)?;
        self.use_model(model.clone(), None);
        Ok(model)
    }

    fn use_model(&self, model: Arc<Model>, level: Option<ThinkingLevel>) {
        let level = level.or(self
            .agent
            .project()
            .config
            .settings
            .model_thinking_levels
            .get(&model.to_string())
            .copied());
        self.agent
            .choose(|selection| (selection.model, selection.wanted) = (Some(model), level.unwrap_or(selection.wanted)));
    }

    pub(super) fn cycle_model(&self) -> Option<CycledModel> {
        let ((choices, is_scoped), current) = (self.agent.model_cycle(), self.agent.selection().model);
        let place = choices
            .iter()
            .position(|choice| Some(&choice.model) == current.as_ref())
            .map_or(0, |place| (place + 1) % choices.len());
        let next = choices
            .get(place)
            .filter(|next| Some(&next.model) != current.as_ref())?;
        self.use_model(next.model.clone(), next.thinking);
        Some(CycledModel {
            model: next.model.clone(),
            thinking_level: self.agent.selection().thinking(),
            is_scoped,
        })
    }

    pub(super) fn thinking_levels(&self) -> reply::ThinkingLevels {
        reply::ThinkingLevels {
            levels: self
                .agent
                .selection()
                .model
                .map_or(vec![ThinkingLevel::Off], |model| model.thinking_levels()),
        }
    }

    pub(super) fn cycle_thinking_level(&self) -> Option<CycledLevel> {
        let selection = self.agent.selection();
        let levels = selection
            .model
            .as_ref()
            .filter(|model| model.reasoning)?
            .thinking_levels();
        let level = levels
            .iter()
            .copied()
            .find(|level| *level > selection.thinking())
            .unwrap_or(levels[0]);
        self.agent.choose(|selection| selection.wanted = level);
        Some(CycledLevel { level })
    }

    pub fn loaded(&self) -> reply::Loaded {
        let project = self.agent.project();
        let mut findings = project.findings.clone();
        let templates = project.resources.templates(&mut findings);
        reply::Loaded {
            trusted: project.config.trusted,
            files: findings
                .files
                .iter()
                .map(|path| path.to_string_lossy().into())
                .collect(),
            skills: project
                .resources
                .skills
                .iter()
                .map(|skill| skill.name.clone())
                .collect(),
            templates: templates.into_iter().map(|template| template.name).collect(),
            extensions: project
                .resources
                .extensions
                .iter()
                .map(|found| found.path.to_string_lossy().into())
                .collect(),
            warnings: findings.warnings,
        }
    }

    pub(super) fn save_trust(&self, trusted: bool) -> Result<(), Failure> {
        let host = &self.agent.host;
        if let Some(forced) = host.options.trust.filter(|forced| *forced != trusted) {
            let flag = if forced { "--approve" } else { "--no-approve" };
            return Err(ErrorCode::InvalidParams.because(format!("{flag} decides trust for this process")));
        }
        trust::save(&host.env, &self.agent.project().config.cwd, trusted)
    }
}
