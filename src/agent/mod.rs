//! One conversation with a model: its session, tools, queues and the loop that joins them.
//!
//! Knows nothing of commands, tasks or compaction. An [`Agent`] belongs to one task of a single-threaded runtime,
//! where a run and the commands that arrive during it take turns; no borrow of its cells outlives an await.

mod additions;
mod calls;
mod consent;
pub mod effects;
mod finish;
mod hooks;
mod output_schema;
mod prompt;
mod queues;
mod recall;
mod repeats;
mod request;
mod retry;
mod run;
mod selection;
mod shell;
pub mod todo;
mod tool_choice;
mod toolbox;

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

pub use output_schema::OutputSchema;
pub use prompt::Prefix;
use queues::Queues;
pub use request::Answer;
pub use retry::Backoff;
pub use run::{Ending, FollowUps, Pressure, Run};
pub use selection::Selection;
use tokio_util::sync::CancellationToken;
pub use tool_choice::copy_tool_choice;
pub use toolbox::{Invocation, Tool};

use crate::changes::ChangeTracker;
use crate::config::switches::Switches;
use crate::config::{Config, Findings};
use crate::host::Host;
use crate::models::Models;
use crate::permissions::Policy;
use crate::protocol::{Event, Failure, Message, NoticeLevel, Record, UiRequest, json};
use crate::providers::ModelClient;
use crate::resources::{BUILT_IN_SKILL_PATH, Resources, skill_named_in};
use crate::session::{EntryRef, Session};
use crate::tools::Workspace;

/// What was read from files for one working folder. A reload replaces it whole.
pub struct ProjectConfig {
    pub config: Config,
    pub models: Models,
    pub resources: Resources,
    pub policy: Policy,
    pub findings: Findings,
}

impl ProjectConfig {
    pub fn load(host: &Host, cwd: &Path) -> Result<Rc<Self>, Failure> {
        let mut findings = Findings::default();
        let options = host.current_options();
        let config = Config::load(&host.env, &options, cwd, &mut findings);
        let models = Models::load(&host.env, &options, &mut findings);
        models.check_patterns(config.model_patterns(&options), &mut findings);
        let resources = Resources::load(&host.env, &host.options, &config, &mut findings);
        host.warn_of(&findings);
        let policy = Policy::load(&host.env, &host.options, &config, host.options.protected_folders())?;
        host.check_restrictions_remain(&config)?;
        Ok(Rc::new(Self {
            config,
            models,
            resources,
            policy,
            findings,
        }))
    }
}

pub struct Agent {
    pub host: Rc<Host>,
    /// Names this session in commands and records.
    pub handle: Arc<str>,
    pub switches: Cell<Switches>,
    pub changes: ChangeTracker,
    pub additions: additions::Additions,
    /// Entries that a task will return to. The provider is asked to keep them cached.
    pub pins: Cell<[Option<EntryRef>; 2]>,
    project: RefCell<Rc<ProjectConfig>>,
    session: RefCell<Session>,
    chosen: RefCell<Selection>,
    /// A task's own model and thinking level. They are never logged as the session's, so a kill cannot keep them.
    borrowed: RefCell<Option<Selection>>,
    queues: RefCell<Queues>,
    consent: consent::Consent,
    added_tools: RefCell<Vec<Rc<dyn Tool>>>,
    resumed_tools: Option<toolbox::ResumedTools>,
    prefix: RefCell<Option<Rc<Prefix>>>,
    model_client: ModelClient,
    /// Ends the wait before a retry.
    retry_wait: RefCell<CancellationToken>,
}

impl Agent {
    pub fn new(
        host: Rc<Host>,
        handle: Arc<str>,
        project: Rc<ProjectConfig>,
        session: Session,
        chosen: Selection,
    ) -> Self {
        let changes = effects::new_tracker(&host, &project.config.cwd, session.path());
        Self {
            switches: Cell::new(host.switches_for(&project.config)),
            changes,
            resumed_tools: toolbox::ResumedTools::of(&session, &project.config, &host.options),
            host,
            handle,
            additions: Default::default(),
            pins: Cell::default(),
            project: RefCell::new(project),
            session: RefCell::new(session),
            chosen: RefCell::new(chosen),
            borrowed: RefCell::default(),
            queues: RefCell::default(),
            consent: Default::default(),
            added_tools: RefCell::default(),
            prefix: RefCell::default(),
            model_client: ModelClient::default(),
            retry_wait: RefCell::default(),
        }
    }

    pub fn project(&self) -> Rc<ProjectConfig> {
        self.project.borrow().clone()
    }

    /// After a failure, everything stays as it was.
    pub fn reload(&self) -> Result<(), Failure> {
        let before = self.project();
        let after = ProjectConfig::load(&self.host, &before.config.cwd)?;
        let switches = self.switches.get().after_reload(&before.config, &after.config);
        self.switches.set(switches);
        self.project.replace(after);
        self.refresh_model();
        self.prefix_changed();
        Ok(())
    }

    pub fn session(&self) -> Ref<'_, Session> {
        self.session.borrow()
    }

    pub fn session_mut(&self) -> RefMut<'_, Session> {
        self.session.borrow_mut()
    }

    pub fn emit(&self, event: Event) {
        for (listener, _) in self
            .additions
            .listeners
            .borrow()
            .iter()
            .filter(|(_, wanted)| wanted.iter().any(|name| name == event.name()))
        {
            listener.sink.send(Record::Event {
                event: event.clone(),
                session_id: self.handle.clone(),
            });
        }
        self.host.sink.send(Record::Event {
            event,
            session_id: self.handle.clone(),
        });
    }

    pub fn show(&self, request: UiRequest) {
        self.emit(Event::ExtensionUiRequest {
            id: uuid::Uuid::new_v4().to_string(),
            request,
        });
    }

    pub fn notify(&self, notify_type: NoticeLevel, message: impl Into<String>) {
        self.show(UiRequest::Notify {
            message: message.into(),
            notify_type,
        });
    }

    /// Reads resources, and warns of whatever was wrong with them.
    pub fn with_resources<T>(&self, read: impl FnOnce(&Resources, &mut Findings) -> T) -> T {
        let mut findings = Findings::default();
        let result = read(&self.project().resources, &mut findings);
        self.host.warn_of(&findings);
        result
    }

    /// Writes what was appended to the session. A failure is reported here, and again when the run settles.
    pub fn save(&self) {
        if let Err(failure) = self.session_mut().flush() {
            self.host.warn(&failure.message);
        }
    }

    /// Writes and syncs the session.
    pub async fn sync(&self) -> Result<(), Failure> {
        self.session_mut().flush()?;
        let Some(job) = self.session().sync_job() else {
            return Ok(());
        };
        let synced = tokio::task::spawn_blocking(|| job.run())
            .await
            .unwrap_or_else(|crash| Err(crash.into()));
        synced.map_err(|error| Failure::io(self.session().path().unwrap_or(Path::new("")), error))
    }

    /// Appends a message and writes it, before anybody is told of it.
    pub fn record(&self, message: Message) -> Arc<Message> {
        if matches!(message, Message::User(_))
            && skill_named_in(&message.text()).is_some_and(|(_, path)| path == BUILT_IN_SKILL_PATH)
        {
            self.offer_reload();
        }
        let message = Arc::new(message);
        self.session_mut().append_message(message.clone());
        self.save();
        message
    }

    pub fn announce(&self, message: &Arc<Message>) {
        self.emit(Event::MessageStart {
            message: message.clone(),
        });
        self.emit(Event::MessageEnd {
            message: message.clone(),
        });
    }

    /// Saves an entry that no other event reports, and reports it.
    pub fn announce_entry(&self, entry: EntryRef) {
        self.save();
        let line = self.session().raw(entry);
        if let Some(entry) = line.and_then(|line| json::parse(line.get().as_bytes()).ok()) {
            self.emit(Event::EntryAppended { entry });
        }
    }

    /// The size of the next request.
    pub fn context_tokens(&self) -> u64 {
        let prefix = self.prefix().tokens;
        self.session().context().tokens(prefix)
    }

    pub fn workspace(&self, cancel: &CancellationToken) -> Workspace {
        let config = &self.project().config;
        let images = config.settings.images;
        Workspace {
            env: self.host.env.clone(),
            cwd: config.cwd.clone(),
            images,
            model_sees_images: !images.block_images && self.selection().model.is_some_and(|model| model.sees_images()),
            cancel: cancel.clone(),
            may_search: self.project().policy.read_filter(),
        }
    }
}
