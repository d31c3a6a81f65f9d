//! Which model a session asks, and how hard it thinks.

use std::sync::Arc;

use super::{Agent, ProjectConfig};
use crate::host::Host;
use crate::models::{Choice, REPLAY};
use crate::protocol::{Event, Failure, Model, ThinkingLevel};
use crate::session::Session;
use crate::session::entry::{Kind, ModelChange, ThinkingLevelChange};

#[derive(Debug, Clone, PartialEq)]
pub struct Selection {
    pub model: Option<Arc<Model>>,
    /// The level that was asked for. It outlasts a visit to a model that lacks it.
    pub wanted: ThinkingLevel,
}

impl Selection {
    pub fn thinking(&self) -> ThinkingLevel {
        self.model
            .as_ref()
            .map_or(ThinkingLevel::Off, |model| model.nearest_level(self.wanted))
    }

    /// `named` beats the session's own model, which beats `fallback`, the settings and any model with a key.
    pub fn for_session(
        host: &Host,
        project: &ProjectConfig,
        session: &Session,
        named: Option<Choice>,
        fallback: Option<Self>,
    ) -> Self {
        let mut problems = Vec::new();
        let choice = named.or_else(|| {
            let fallback = fallback.as_ref().and_then(|fallback| fallback.model.clone());
            unnamed_choice(host, project, session, fallback, &mut problems)
        });
        if let Some(choice) = &choice {
            for problem in problems {
                host.warn(&format!("{problem}; using {} instead", choice.model));
            }
        }
        let model = choice.as_ref().map(|choice| choice.model.clone());
        let wanted = (host.options.thinking)
            .or(choice.and_then(|choice| choice.thinking))
            .or(stored_level(session))
            .or(fallback.map(|fallback| fallback.wanted))
            .unwrap_or_else(|| default_level(project, model.as_deref()));
        Self { model, wanted }
    }
}

/// The model of a session for which none is named. `problems` gets the reason for each one that is passed over.
fn unnamed_choice(
    host: &Host,
    project: &ProjectConfig,
    session: &Session,
    fallback: Option<Arc<Model>>,
    problems: &mut Vec<String>,
) -> Option<Choice> {
    let models = &project.models;
    if let Some((provider, id)) = stored_model(session) {
        if let Some(model) = models.find(&provider, &id)
            && models.check_key(&provider).is_ok()
        {
            return Some(Choice::plain(model));
        }
        problems.push(format!("The session's model {provider}/{id} is not available"));
    }
    if let Some(model) = fallback {
        return Some(Choice::plain(model));
    }
    let preferred = match models.preferred(&project.config.settings) {
        Some(Ok(model)) => Some(model),
        Some(Err(failure)) => {
            problems.push(failure.message);
            None
        }
        None => None,
    };
    let scope = scope(host, project);
    let preferred_in_scope = scope.iter().find(|choice| Some(&choice.model) == preferred.as_ref());
    if let Some(choice) = preferred_in_scope.or(scope.first()) {
        return Some(choice.clone());
    }
    preferred.or_else(|| models.first_usable()).map(Choice::plain)
}

fn default_level(project: &ProjectConfig, model: Option<&Model>) -> ThinkingLevel {
    let settings = &project.config.settings;
    let by_model = model.and_then(|model| settings.model_thinking_levels.get(&model.to_string()).copied());
    by_model
        .or(settings.default_thinking_level)
        .unwrap_or(ThinkingLevel::Medium)
}

fn scope(host: &Host, project: &ProjectConfig) -> Vec<Choice> {
    project.models.scope(project.config.model_patterns(&host.options))
}

fn logged_model(session: &Session) -> Option<(String, String)> {
    let ModelChange { provider, model_id } = session.read(session.latest(Kind::ModelChange)?)?;
    Some((provider, model_id))
}

fn stored_model(session: &Session) -> Option<(String, String)> {
    logged_model(session).or_else(|| {
        let reply = session
            .context()
            .items()
            .iter()
            .rev()
            .find_map(|item| item.message.as_assistant())?;
        Some((reply.provider.clone(), reply.model.clone()))
    })
}

fn stored_level(session: &Session) -> Option<ThinkingLevel> {
    Some(
        session
            .read::<ThinkingLevelChange>(session.latest(Kind::ThinkingLevelChange)?)?
            .thinking_level,
    )
}

impl Agent {
    /// What the next request uses.
    pub fn selection(&self) -> Selection {
        self.borrowed
            .borrow()
            .clone()
            .unwrap_or_else(|| self.chosen_selection())
    }

    /// The user's choice, whatever a task is using.
    pub fn chosen_selection(&self) -> Selection {
        self.chosen.borrow().clone()
    }

    /// The model, or what to set in order to have one.
    pub fn model(&self) -> Result<Arc<Model>, Failure> {
        let models = &self.project().models;
        let missing = || {
            models
                .chosen_by(&self.host.options)
                .err()
                .unwrap_or_else(|| models.none_set_up())
        };
        let model = self.selection().model.ok_or_else(missing)?;
        models.check_key(&model.provider)?;
        Ok(model)
    }

    /// The user's choice. It also ends a task's.
    pub fn choose(&self, change: impl FnOnce(&mut Selection)) {
        self.reporting_level(|| {
            change(&mut self.chosen.borrow_mut());
            self.borrowed.take();
            self.log_selection(false);
            self.save();
        });
    }

    /// A task's choice, or `None` to go back to the user's. Says whether a task had one.
    pub fn borrow_selection(&self, selection: Option<Selection>) -> bool {
        self.reporting_level(|| self.borrowed.replace(selection).is_some())
    }

    fn reporting_level<T>(&self, change: impl FnOnce() -> T) -> T {
        let before = self.selection().thinking();
        let result = change();
        let level = self.selection().thinking();
        if level != before {
            self.emit(Event::ThinkingLevelChanged { level });
        }
        result
    }

    /// The model and level stay as they are when the leaf moves. This logs them if a restart would now find others.
    pub fn log_selection_after_move(&self) {
        let project = &self.project();
        let session = self.session();
        let model = unnamed_choice(&self.host, project, &session, None, &mut Vec::new()).map(|choice| choice.model);
        let wanted = stored_level(&session).unwrap_or_else(|| default_level(project, model.as_deref()));
        drop(session);
        let restored = Selection { model, wanted };
        let chosen = self.chosen_selection();
        if restored.model != chosen.model || restored.thinking() != chosen.thinking() {
            self.log_selection(false);
        }
    }

    /// Appends the user's choice of tools, model and level where the session says otherwise. With `always`, the model
    /// and level are appended in any case.
    pub fn log_selection(&self, always: bool) {
        let tools = self.tool_choice();
        let chosen = self.chosen_selection();
        let mut session = self.session_mut();
        tools.store(&mut session);
        let Some(model) = &chosen.model else { return };
        let provider = model.provider.clone();
        let model_id = model.id.clone();
        if always || logged_model(&session) != Some((provider.clone(), model_id.clone())) {
            session.append(&ModelChange { provider, model_id });
        }
        if always || stored_level(&session) != Some(chosen.thinking()) {
            session.append(&ThinkingLevelChange {
                thinking_level: chosen.thinking(),
            });
        }
    }

    /// The models that `cycle_model` goes through, and whether the user has narrowed them.
    pub fn model_cycle(&self) -> (Vec<Choice>, bool) {
        let project = &self.project();
        match scope(&self.host, project) {
            scope if scope.is_empty() => (
                project
                    .models
                    .available()
                    .into_iter()
                    .map(|model| Choice { model, thinking: None })
                    .collect(),
                false,
            ),
            scope => (scope, true),
        }
    }

    /// A provider has been registered. If the flags, the session or the settings name a model of it, that now counts.
    pub fn choose_again(&self, provider: &str) {
        let project = &self.project();
        let named = project.models.chosen_by(&self.host.options).ok().flatten();
        let again = Selection::for_session(&self.host, project, &self.session(), named, None);
        if again.model.as_ref().is_some_and(|model| model.provider == provider) {
            self.chosen.replace(again);
        }
    }

    /// Takes up a changed definition of the model, or the first model if there was none.
    pub(super) fn refresh_model(&self) {
        let (project, current) = (&self.project(), self.chosen.borrow().clone());
        let fresh = match current.model {
            Some(model) if model.provider == REPLAY => Some(model),
            Some(model) => project.models.find(&model.provider, &model.id).or(Some(model)),
            // The flags name a model that is still to be registered, and no other may stand in for it.
            None if self.host.options.model.is_some() => None,
            None => Selection::for_session(&self.host, project, &self.session(), None, None).model,
        };
        self.chosen.borrow_mut().model = fresh;
    }
}
