//! Choosing a model, a thinking level or a saved session.

use rang::protocol::command as c;
use rang::protocol::reply::SavedSession;
use rang::protocol::{Model, NoticeLevel, text::squeeze};

use super::{App, help};
use crate::panel::{Choice, Key, Next, Picker};
use crate::text::{self, short};
use crate::theme::PLAIN;

fn current(is_current: bool) -> &'static str {
    if is_current { " (current)" } else { "" }
}

impl App {
    pub(super) fn pick_model(&mut self, search: &str) {
        let search = search.to_owned();
        self.ask(c::GetAvailableModels {}, move |app, mut found| {
            let set = |app: &mut Self, model: &Model| {
                app.change(c::SetModel {
                    provider: model.provider.clone(),
                    model_id: model.id.clone(),
                })
            };
            if found.models.is_empty() {
                return app.fail(help::NO_MODEL);
            }
            found.models.retain(|model| text::matches(&search, &model.to_string()));
            match &found.models[..] {
                [] => return app.fail(&format!("No model that has a key matches \"{search}\"")),
                [only] if !search.is_empty() => return set(app, only),
                _ => {}
            }
            let in_use = app.state.as_ref().and_then(|state| {
                found
                    .models
                    .iter()
                    .position(|model| Some(model) == state.model.as_ref())
            });
            let choices = found.models.iter().enumerate().map(|(place, model)| {
                let facts = format!(
                    "{} · ${} in, ${} out",
                    short(model.context_window),
                    model.cost.input,
                    model.cost.output
                );
                Choice::new(format!("{model}{}", current(in_use == Some(place))), facts)
            });
            let picker = Picker::new("Model", choices.collect(), move |app, place| {
                place.into_iter().for_each(|place| set(app, &found.models[place]));
            });
            app.open(picker.starting_at(in_use));
        });
    }

    pub(super) fn pick_thinking(&mut self, word: &str) {
        if !word.is_empty() {
            return match word.parse() {
                Ok(level) => self.change(c::SetThinkingLevel { level }),
                Err(why) => self.fail(&why),
            };
        }
        self.ask(c::GetAvailableThinkingLevels {}, |app, found| {
            let in_use = app
                .state
                .as_ref()
                .and_then(|state| found.levels.iter().position(|level| *level == state.thinking_level));
            let levels = found.levels.iter().enumerate();
            let choices = levels
                .map(|(place, level)| Choice::new(format!("{}{}", level.name(), current(in_use == Some(place))), ""));
            let picker = Picker::new("Thinking level", choices.collect(), move |app, place| {
                place.into_iter().for_each(|place| {
                    app.change(c::SetThinkingLevel {
                        level: found.levels[place],
                    })
                });
            });
            app.open(picker.starting_at(in_use));
        });
    }

    pub(super) fn pick_session(&mut self) {
        self.ask(c::ListSavedSessions { cwd: None }, |app, saved| {
            app.show_sessions(saved.sessions)
        });
    }

    fn show_sessions(&mut self, sessions: Vec<SavedSession>) {
        if sessions.is_empty() {
            return self.flash(NoticeLevel::Info, "This folder has no saved session");
        }
        let open = self.state.as_ref().and_then(|state| state.session_file.clone());
        let choices = sessions.iter().map(|session| {
            let is_open = Some(&session.session_path) == open.as_ref();
            Choice::new(
                name_of(session),
                format!("{}{}", age(&session.modified), current(is_open)),
            )
        });
        let keys = "↑↓ move · Enter open · Ctrl+D delete · Esc cancel";
        self.open(Picker::with_keys(
            "Saved sessions",
            keys,
            choices.collect(),
            move |app, key, place| {
                match (key, place.map(|place| sessions[place].clone())) {
                    (Key::Enter, Some(session)) if Some(&session.session_path) == open.as_ref() => {}
                    (Key::Enter, Some(SavedSession { session_path, .. })) => {
                        app.ask(c::SwitchSession { session_path }, |app, _| app.enter_session());
                    }
                    (Key::Ctrl('d'), Some(session)) => app.confirm_deletion(session),
                    (Key::Esc, _) => {}
                    _ => return Next::Stay,
                }
                Next::Close
            },
        ));
    }

    fn confirm_deletion(&mut self, session: SavedSession) {
        let name = name_of(&session);
        let answers = ["Delete it for good", "Keep it"];
        self.open(Picker::question(
            "Delete this session?",
            move |sheet| sheet.text(&name, PLAIN),
            &answers,
            |app, answer| match answer {
                Some(0) => app.ask(
                    c::DeleteSession {
                        session_path: session.session_path,
                    },
                    |app, left| app.show_sessions(left.sessions),
                ),
                _ => app.pick_session(),
            },
        ));
    }
}

fn name_of(session: &SavedSession) -> String {
    squeeze(
        session
            .name
            .as_ref()
            .or(session.first_message.as_ref())
            .unwrap_or(&session.id),
    )
}

fn age(time: &str) -> String {
    let minutes = time
        .parse()
        .map_or(0, |then| jiff::Timestamp::now().duration_since(then).as_mins());
    match minutes {
        ..1 => "just now".into(),
        1..60 => format!("{minutes} min ago"),
        60..2880 => format!("{} h ago", minutes / 60),
        _ => format!("{} days ago", minutes / 1440),
    }
}
