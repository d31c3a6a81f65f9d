//! The client's state, and its way of asking the server. It draws, but never touches the terminal otherwise.

mod context;
mod draw;
mod events;
mod footer;
mod help;
mod keys;
mod pickers;
mod questions;
mod slash;
mod tree;

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use rang::protocol::command::{self as c, Params};
use rang::protocol::reply::{Queued, State, Stats};
use rang::protocol::{Failure, Message, NoticeLevel, Response};

use crate::chat::Chat;
use crate::editor::Editor;
use crate::field::Field;
use crate::history::{Content, History};
use crate::panel::Panel;
use crate::screen::Screen;
use crate::server::Server;
use crate::tickets::Tickets;

const SPINNER_STEP: Duration = Duration::from_millis(120);
const LAST_WORDS: usize = 20;

/// What only the owner of the terminal can do.
pub enum Effect {
    Quit,
    Suspend,
    EditOutside,
    ToggleMouse,
    Title(String),
    Copy(String),
}

type Callback = Box<dyn FnOnce(&mut App, Response)>;

struct Layer {
    /// The request that it answers, if the server asked for it.
    request: Option<String>,
    panel: Box<dyn Panel>,
}

/// What the session is doing.
#[derive(Default)]
struct Work {
    /// When the run began.
    run: Option<Instant>,
    /// A summary that is being written, or a retry that is waited for.
    phase: Option<(String, Instant)>,
    /// The user's own commands that are running.
    shells: usize,
    /// Such as `rethrow 2/3 · chain 1/2`.
    task: Option<String>,
    queued: Option<Queued>,
}

pub struct App {
    pub server: Server,
    pub effects: Vec<Effect>,
    pub tickets: Tickets,
    pending: HashMap<u64, Callback>,
    last_id: u64,
    chat: Chat,
    editor: Editor,
    /// The last one is on top. The server's questions stay above the others.
    layers: Vec<Layer>,
    state: Option<State>,
    stats: Option<Stats>,
    is_stale: bool,
    is_refreshing: bool,
    work: Work,
    /// What extensions show: status texts, and lines with whether they go below the editor.
    statuses: BTreeMap<String, String>,
    widgets: BTreeMap<String, (bool, Vec<String>)>,
    /// A notice above the footer, until the next key.
    flash: Option<(NoticeLevel, String)>,
    is_quit_armed: bool,
    has_just_folded: bool,
    complaints: Vec<String>,
}

impl App {
    pub fn new(server: Server) -> Self {
        let mut app = Self {
            server,
            effects: Vec::new(),
            tickets: Tickets::default(),
            pending: HashMap::new(),
            last_id: 0,
            chat: Chat::default(),
            editor: Editor::default(),
            layers: Vec::new(),
            state: None,
            stats: None,
            is_stale: true,
            is_refreshing: false,
            work: Work::default(),
            statuses: BTreeMap::new(),
            widgets: BTreeMap::new(),
            flash: None,
            is_quit_armed: false,
            has_just_folded: false,
            complaints: Vec::new(),
        };
        app.offer_commands(Vec::new());
        app.enter_session();
        app
    }

    /// Sends a command, and returns its id. `then` gets its data or its failure.
    pub fn attempt<P: Params>(
        &mut self,
        params: P,
        then: impl FnOnce(&mut Self, Result<P::Reply, Failure>) + 'static,
    ) -> u64 {
        self.last_id += 1;
        self.pending.insert(
            self.last_id,
            Box::new(move |app, response| then(app, response.result())),
        );
        self.server.send(self.last_id.into(), params);
        self.last_id
    }

    /// Sends a command. `then` gets its data, and the user its failure.
    pub fn ask<P: Params>(&mut self, params: P, then: impl FnOnce(&mut Self, P::Reply) + 'static) {
        self.attempt(params, |app, result| match result {
            Ok(reply) => then(app, reply),
            Err(failure) => app.fail(&failure.message),
        });
    }

    /// Sends a command that changes what the footer shows.
    fn change<P: Params>(&mut self, params: P) {
        self.ask(params, |app, _| app.is_stale = true);
    }

    pub fn refresh_if_stale(&mut self) {
        if self.is_stale && !self.is_refreshing {
            (self.is_stale, self.is_refreshing) = (false, true);
            self.attempt(c::GetState {}, |app, state| app.state = state.ok());
            self.attempt(c::GetSessionStats {}, |app, stats| {
                (app.stats, app.is_refreshing) = (stats.ok(), false)
            });
        }
    }

    /// Takes up the session that the server has now, which may be in another folder.
    fn enter_session(&mut self) {
        self.chat.clear();
        self.load_chat();
        self.ask(c::GetState {}, |app, state| {
            app.editor.completer.cwd = state.cwd.clone().into();
            if state.model.is_none() {
                app.notice(NoticeLevel::Warning, help::NO_MODEL);
            }
            if state.boomerang.resumable_task_id.is_some() {
                app.notice(
                    NoticeLevel::Info,
                    "A task did not reach its end. /boomerang-resume goes on with it.",
                );
            }
            if state.awaits_trust {
                app.ask_trust(&state.cwd);
            }
        });
        self.load_commands();
        self.load_board();
    }

    fn load_chat(&mut self) {
        self.is_stale = true;
        self.ask(c::GetEntries { since: None }, |app, entries| {
            let history = History::new(entries);
            app.chat.load(&history);
            for node in history.nodes.iter().filter(|node| node.is_active) {
                if let Content::Message(message) = &node.content
                    && matches!(**message, Message::User(_))
                {
                    app.editor.remember(&message.text());
                }
            }
        });
    }

    pub fn open(&mut self, panel: impl Panel + 'static) {
        self.add_layer(Layer {
            request: None,
            panel: Box::new(panel),
        });
    }

    fn add_layer(&mut self, layer: Layer) {
        let below_questions = self.layers.iter().position(|layer| layer.request.is_some());
        self.layers.insert(below_questions.unwrap_or(self.layers.len()), layer);
    }

    pub fn shows_chat(&mut self) -> bool {
        self.layers.iter_mut().all(|layer| layer.panel.height(80).is_some())
    }

    /// Says something in the chat, and also above the footer if the chat's end is out of view.
    pub fn notice(&mut self, level: NoticeLevel, text: &str) {
        // The server's advice on trust is meant for programs.
        let text = &text.replace(help::TRUST_BY_PROTOCOL, "use /trust");
        self.chat.notice(level, text);
        if level != NoticeLevel::Info && (!self.shows_chat() || self.chat.is_scrolled()) {
            self.flash(level, text);
        }
    }

    pub fn flash(&mut self, level: NoticeLevel, text: &str) {
        self.flash = Some((level, text.into()));
    }

    /// Says why something that the user asked for did not happen.
    pub fn fail(&mut self, why: &str) {
        if self.layers.is_empty() {
            self.notice(NoticeLevel::Error, why)
        } else {
            self.flash(NoticeLevel::Error, why)
        }
    }

    pub fn on_complaint(&mut self, line: &str) {
        self.complaints.push(crate::text::shown(line));
        self.complaints
            .drain(..self.complaints.len().saturating_sub(LAST_WORDS));
        if !line.trim().is_empty() {
            self.notice(NoticeLevel::Warning, line.trim());
        }
    }

    pub fn last_words(&self) -> impl Iterator<Item = &String> {
        self.complaints.iter()
    }

    pub fn resume_hint(&self) -> Option<String> {
        // The state may be older than the first message, with which the file begins.
        let is_saved = |state: &&State| state.session_file.as_ref().is_some_and(|file| Path::new(file).exists());
        let state = self.state.as_ref().filter(is_saved)?;
        Some(format!(
            "To go on with this session: rang-tui --session {}",
            crate::text::shown(&state.session_id)
        ))
    }

    /// What the spinner says, and since when.
    fn activity(&self) -> Option<(&str, Instant)> {
        let phase = self.work.phase.as_ref().map(|(name, since)| (name.as_str(), *since));
        phase.or(self.work.run.map(|since| ("Working", since)))
    }

    pub fn next_tick(&self) -> Option<Duration> {
        self.activity().filter(|_| self.layers.is_empty()).map(|_| SPINNER_STEP)
    }

    fn focused_field(&mut self) -> Option<&mut Field> {
        match self.layers.last_mut() {
            Some(layer) => layer.panel.field(),
            None => Some(&mut self.editor.field),
        }
    }

    pub fn edit_outside(&mut self, screen: &mut Screen) -> io::Result<()> {
        match (
            screen.edit(self.focused_field().map(|field| field.text()))?,
            self.focused_field(),
        ) {
            (Some(Ok(text)), Some(field)) => field.set(text.trim_end_matches('\n')),
            (Some(Err(error)), _) => self.fail(&format!("The editor failed, so the text is as it was: {error}")),
            _ => {}
        }
        Ok(())
    }
}
