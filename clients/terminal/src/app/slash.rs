//! The client's own slash commands. The others go to the server.

use rang::protocol::command::{self as c, Queue};
use rang::protocol::reply::{Loaded, SlashCommand};
use rang::protocol::{ErrorCode, NoticeLevel};

use super::{App, Effect};
use crate::complete::Candidate;
use crate::text::counted;

pub struct OwnCommand {
    pub name: &'static str,
    /// It starts with `<` if the command needs an argument.
    pub about: &'static str,
    run: fn(&mut App, &str),
}

const fn own(name: &'static str, about: &'static str, run: fn(&mut App, &str)) -> OwnCommand {
    OwnCommand { name, about, run }
}

pub const OWN_COMMANDS: [OwnCommand; 17] = [
    own("/help", "List the keys and commands", |app, _| app.show_help()),
    own("/model", "[search] Choose the model", App::pick_model),
    own(
        "/thinking",
        "[level] Choose how hard the model thinks",
        App::pick_thinking,
    ),
    own("/resume", "Go on with a saved session", |app, _| app.pick_session()),
    own("/new", "Start an empty session", |app, _| {
        app.ask(c::NewSession { parent_session: None }, |app, _| app.enter_session())
    }),
    own("/name", "<name> Name the session", |app, name| {
        app.change(c::SetSessionName { name: name.into() })
    }),
    own("/tree", "Move in the session, label an entry or fork", |app, _| {
        app.show_tree()
    }),
    own("/context", "Show exactly what the model gets", |app, _| {
        app.show_context()
    }),
    own("/compact", "[focus] Replace older history with a summary", App::compact),
    own("/board", "Show the tickets", |app, _| app.show_board()),
    own("/ticket", "[title] Create a ticket", App::new_ticket),
    own("/export", "[path] Write the session as an HTML page", App::export),
    own("/copy", "Copy the last reply to the clipboard", |app, _| {
        app.copy_reply()
    }),
    own("/reload", "Read settings, skills and templates again", |app, _| {
        app.ask(c::Reload {}, App::on_loaded)
    }),
    own("/trust", "Decide whether this project's .pi folder loads", |app, _| {
        app.ask(c::GetState {}, |app, state| app.ask_trust(&state.cwd));
    }),
    own("/mouse", "Give the mouse to the terminal, or take it back", |app, _| {
        app.effects.push(Effect::ToggleMouse)
    }),
    own("/quit", "Save and quit", |app, _| app.effects.push(Effect::Quit)),
];

impl App {
    pub(super) fn load_commands(&mut self) {
        self.ask(c::GetCommands {}, |app, found| app.offer_commands(found.commands));
    }

    pub(super) fn offer_commands(&mut self, commands: Vec<SlashCommand>) {
        let own = OWN_COMMANDS.iter().map(|own| Candidate {
            text: own.name.into(),
            about: own.about.into(),
        });
        let served = commands.into_iter().map(
            |SlashCommand {
                 name,
                 description,
                 argument_hint,
                 ..
             }| Candidate {
                text: format!("/{name}"),
                about: argument_hint.map_or(description.clone(), |hint| format!("{hint} {description}")),
            },
        );
        self.editor.completer.commands = own.chain(served).collect();
    }

    pub(super) fn run_slash(&mut self, text: String, queue: Queue) {
        let (name, rest) = text.split_once(char::is_whitespace).unwrap_or((&text, ""));
        if let Some(command) = OWN_COMMANDS.iter().find(|command| command.name == name) {
            return (command.run)(self, rest.trim());
        }
        let is_known =
            |app: &Self, name: &str| app.editor.completer.commands.iter().any(|command| command.text == name);
        if is_known(self, name) || name[1..].contains('/') {
            return self.prompt(text, queue);
        }
        // Its template may be new. If not, a slip of the finger should not cost a request.
        let name = name.to_owned();
        self.ask(c::GetCommands {}, move |app, found| {
            app.offer_commands(found.commands);
            if is_known(app, &name) {
                return app.prompt(text, queue);
            }
            app.flash(
                NoticeLevel::Error,
                &format!("There is no command {name}. To send it as text, put a space before it."),
            );
            app.editor.restore([text]);
        });
    }

    fn compact(&mut self, focus: &str) {
        self.attempt(
            c::Compact {
                custom_instructions: given(focus),
            },
            |app, result| match result {
                Err(failure) if failure.code != ErrorCode::Aborted => app.fail(&failure.message),
                _ => {}
            },
        );
    }

    fn export(&mut self, path: &str) {
        self.ask(
            c::ExportHtml {
                output_path: given(path),
            },
            |app, page| {
                app.notice(NoticeLevel::Info, &format!("Exported to {}", page.path));
            },
        );
    }

    fn copy_reply(&mut self) {
        self.ask(c::GetLastAssistantText {}, |app, last| {
            let said = if last.text.is_some() {
                "Sent to the terminal's clipboard"
            } else {
                "There is no reply to copy"
            };
            app.flash(NoticeLevel::Info, said);
            app.effects.extend(last.text.map(Effect::Copy));
        });
    }

    pub(super) fn on_loaded(&mut self, loaded: Loaded) {
        let kinds = [
            (&loaded.files, "file"),
            (&loaded.skills, "skill"),
            (&loaded.templates, "template"),
            (&loaded.extensions, "extension"),
        ];
        self.notice(
            NoticeLevel::Info,
            &format!(
                "Loaded {}",
                kinds.map(|(found, noun)| counted(found.len(), noun)).join(", ")
            ),
        );
        loaded
            .warnings
            .iter()
            .for_each(|warning| self.notice(NoticeLevel::Warning, warning));
        self.is_stale = true;
        self.load_commands();
    }
}

fn given(argument: &str) -> Option<String> {
    (!argument.is_empty()).then(|| argument.into())
}
