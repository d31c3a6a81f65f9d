//! Which model a session asks, and how hard it thinks.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::ProjectConfig;
use crate::host::{Emitter, Host};
use crate::models::{Choice, REPLAY};
use crate::protocol::{Event, Failure, Model, ThinkingLevel};
use crate::session::entry::{Kind, ModelChange, ThinkingLevelChange};
use crate::session::{Recorder, Session};

#[derive(Debug, Clone, PartialEq)]
pub struct Selection {
    pub model: Option<Arc<Model>>,
    /// The level that was asked for. It outlasts a visit to a model that lacks it.
    pub wanted: ThinkingLevel,
}

impl Selection {
    pub fn thinking(&self) -> ThinkingLevel {
        match &self.model {
            Some(model) => model.nearest_level(self.wanted),
            None => ThinkingLevel::Off,
        }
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
    if let Some(ModelChange { provider, model_id: id }) = stored_model(session) {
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

fn logged_model(session: &Session) -> Option<ModelChange> {
    session.read(session.latest(Kind::ModelChange)?)
}

/// The logged model, or else that of the last reply.
fn stored_model(session: &Session) -> Option<ModelChange> {
    if let Some(logged) = logged_model(session) {
        return Some(logged);
    }
    let items = session.context().items();
    let reply = items.iter().rev().find_map(|item| item.message.as_assistant())?;
    Some(ModelChange {
        provider: reply.provider.clone(),
        model_id: reply.model.clone(),
    })
}

fn stored_level(session: &Session) -> Option<ThinkingLevel> {
    let entry = session.latest(Kind::ThinkingLevelChange)?;
    let change: ThinkingLevelChange = session.read(entry)?;
    Some(change.thinking_level)
}

/// A session's selection as it changes.
pub struct Selector {
    events: Rc<Emitter>,
    chosen: RefCell<Selection>,
    /// A task's own model and thinking level. They are never logged as the session's, so a kill cannot keep them.
    model_override: RefCell<Option<Selection>>,
}

/// The models that `cycle_model` goes through.
pub struct ModelCycle {
    pub choices: Vec<Choice>,
    /// Whether the user has narrowed them.
    pub is_scoped: bool,
}

impl Selector {
    pub fn new(chosen: Selection, events: Rc<Emitter>) -> Self {
        Self {
            events,
            chosen: RefCell::new(chosen),
            model_override: RefCell::default(),
        }
    }

    /// What the next request uses.
    pub fn current(&self) -> Selection {
        match &*self.model_override.borrow() {
            Some(selection) => selection.clone(),
            None => self.chosen(),
        }
    }

    /// The user's choice, whatever a task is using.
    pub fn chosen(&self) -> Selection {
        self.chosen.borrow().clone()
    }

    /// The current model if it has a key, or else what to set in order to have one.
    pub fn usable_model(&self, project: &ProjectConfig) -> Result<Arc<Model>, Failure> {
        let models = &project.models;
        let Some(model) = self.current().model else {
            models.chosen_by(&self.events.host.options)?;
            return Err(models.none_set_up());
        };
        models.check_key(&model.provider)?;
        Ok(model)
    }

    /// Makes and logs the user's choice. It also ends an override.
    pub fn choose(&self, selection: Selection, log: &Recorder) {
        let level_before = self.current().thinking();
        self.chosen.replace(selection);
        self.model_override.take();
        self.log_changes(&mut log.session_mut());
        log.save();
        self.report_level(level_before);
    }

    /// Sets a task's choice, or goes back to the user's with `None`. Says whether there was an override before.
    pub fn set_override(&self, selection: Option<Selection>) -> bool {
        let level_before = self.current().thinking();
        let previous = self.model_override.replace(selection);
        self.report_level(level_before);
        previous.is_some()
    }

    fn report_level(&self, before: ThinkingLevel) {
        let level = self.current().thinking();
        if level != before {
            self.events.emit(Event::ThinkingLevelChanged { level });
        }
    }

    /// Appends the user's model and level where the session says otherwise.
    pub fn log_changes(&self, session: &mut Session) {
        let chosen = self.chosen();
        let Some(model) = &chosen.model else { return };
        let is_logged = |logged: ModelChange| logged.provider == model.provider && logged.model_id == model.id;
        if !logged_model(session).is_some_and(is_logged) {
            log_model(session, model);
        }
        if stored_level(session) != Some(chosen.thinking()) {
            log_level(session, chosen.thinking());
        }
    }

    /// Appends the user's model and level, whatever the session says.
    pub fn log_again(&self, session: &mut Session) {
        let chosen = self.chosen();
        if let Some(model) = &chosen.model {
            log_model(session, model);
            log_level(session, chosen.thinking());
        }
    }

    /// The model and level stay as they are when the leaf moves. This logs them if a restart would now find others.
    pub fn log_after_move(&self, project: &ProjectConfig, session: &mut Session) {
        let choice = unnamed_choice(&self.events.host, project, session, None, &mut Vec::new());
        let model = choice.map(|choice| choice.model);
        let wanted = stored_level(session).unwrap_or_else(|| default_level(project, model.as_deref()));
        let restored = Selection { model, wanted };
        let chosen = self.chosen();
        if restored.model != chosen.model || restored.thinking() != chosen.thinking() {
            self.log_changes(session);
        }
    }

    pub fn cycle(&self, project: &ProjectConfig) -> ModelCycle {
        let mut choices = scope(&self.events.host, project);
        let is_scoped = !choices.is_empty();
        if !is_scoped {
            choices.extend(project.models.available().into_iter().map(Choice::plain));
        }
        ModelCycle { choices, is_scoped }
    }

    /// A provider has been registered. If the flags, the session or the settings name a model of it, that now counts.
    pub fn reconsider(&self, provider: &str, project: &ProjectConfig, session: &Session) {
        let host = &self.events.host;
        let named = project.models.chosen_by(&host.options).unwrap_or_default();
        let selection = Selection::for_session(host, project, session, named, None);
        if selection.model.as_ref().is_some_and(|model| model.provider == provider) {
            self.chosen.replace(selection);
        }
    }

    /// After a reload, takes up a changed definition of the model, or the first model if there was none.
    pub fn refresh(&self, project: &ProjectConfig, session: &Session) {
        let host = &self.events.host;
        let model = match self.chosen().model {
            Some(model) if model.provider == REPLAY => Some(model),
            Some(model) => project.models.find(&model.provider, &model.id).or(Some(model)),
            // The flags name a model that is still to be registered, and no other may stand in for it.
            None if host.options.model.is_some() => None,
            None => Selection::for_session(host, project, session, None, None).model,
        };
        self.chosen.borrow_mut().model = model;
    }
}

fn log_model(session: &mut Session, model: &Model) {
    session.append(&ModelChange {
        provider: model.provider.clone(),
        model_id: model.id.clone(),
    });
}

fn log_level(session: &mut Session, thinking_level: ThinkingLevel) {
    session.append(&ThinkingLevelChange { thinking_level });
}
