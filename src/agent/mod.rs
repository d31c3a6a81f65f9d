//! The loop of one conversation: ask the model, run its calls, and go on until it has finished.
//!
//! Knows nothing of commands, tasks or compaction. An [`Agent`] belongs to one task of a single-threaded runtime,
//! where a run and the commands that arrive during it take turns. No borrow of a cell outlives an await.

mod active_tools;
mod asking;
mod buffers;
mod cache;
mod calls;
mod changed_request;
mod check;
mod consent;
mod control_guard;
mod copies;
mod declared;
mod ending;
mod finish;
mod named_files;
mod output_schema;
mod outputs;
mod pace;
mod peer_call;
mod peers;
mod placeholders;
mod prompt;
mod queues;
mod repeats;
mod request;
mod retry;
mod run;
mod sandboxed;
mod secret_files;
mod side_task;

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::io;
use std::path::Path;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use buffers::Buffers;
use cache::CacheState;
pub use cache::{Renewable, last_turn_up_to, time_since};
use consent::Consent;
pub use control_guard::Actor;
use control_guard::ControlGuard;
pub use copies::Copies;
use declared::Declared;
pub use ending::Ending;
pub use output_schema::OutputSchema;
pub use outputs::{Output, outputs};
pub use pace::Pace;
pub use peer_call::PeerCall;
pub use peers::Peers;
pub use prompt::Prefix;
use queues::Queues;
pub use request::Answer;
pub use retry::{Backoff, RetryTimer};
pub use run::{FollowUps, Phase, Pressure, Remedy, Run};
use secret_files::SecretFiles;
pub use side_task::SideTask;
use tokio_util::sync::CancellationToken;

use crate::changes::checkpoints::{Checkpoints, RunCheckpoints};
use crate::changes::{ChangeTracker, Exclusions, Scope};
use crate::config::Findings;
use crate::config::switches::Switches;
use crate::hooks::{AddedResources, Hooks, PromptChange};
use crate::host::{Emitter, Host};
use crate::os::process::{Job, SPILL_PREFIX, Shell};
use crate::permissions::CommandSlot;
use crate::project::{ProjectConfig, Selection, Selector, ShellVariables};
use crate::protocol::{Event, Failure, Model};
use crate::providers::ModelClient;
use crate::resources::Resources;
use crate::session::{EntryRef, Recorder, Session};
use crate::tools::{Registry, Workspace, max_output_bytes};

/// The parts that a [`Run`] works with. Each part does its own job, and none of them knows the agent.
pub struct Agent {
    pub host: Rc<Host>,
    pub events: Rc<Emitter>,
    pub log: Recorder,
    pub tools: Rc<Registry>,
    pub hooks: Rc<Hooks>,
    pub queues: Queues,
    pub selector: Selector,
    pub changes: ChangeTracker,
    pub control_guard: Rc<ControlGuard>,
    pub retry_timer: RetryTimer,
    pub switches: Cell<Switches>,
    /// Entries that a task will return to. The provider is asked to keep them cached.
    pub pins: Cell<[Option<EntryRef>; 2]>,
    pub cache: CacheState,
    /// As of the latest request.
    declared: RefCell<Option<Declared>>,
    project: RefCell<Rc<ProjectConfig>>,
    prefix: RefCell<Option<Rc<Prefix>>>,
    /// What the hooks have made of the system prompt for the latest run.
    prompt_change: RefCell<PromptChange>,
    added_resources: RefCell<AddedResources>,
    buffers: Rc<Buffers>,
    consent: Consent,
    secret_files: SecretFiles,
    /// Whether the model has run a command in this session, and so is likely to run more.
    runs_commands: Cell<bool>,
    peers: Peers,
    model_client: ModelClient,
    /// Set in the agent of a task that runs side by side with others.
    pub side_task: Option<SideTask>,
    /// The agents of its own tasks that run side by side.
    side_agents: RefCell<Vec<Weak<Agent>>>,
}

impl Agent {
    pub fn new(peers: &Peers, project: Rc<ProjectConfig>, session: Session, selection: Selection) -> Self {
        let options = &peers.events.host.options;
        let tools = Rc::new(Registry::new(peers.tools.clone(), &session, &project.config, options));
        let log = Recorder::new(session, peers.events.clone());
        Self::of_parts(peers, project, log, tools, selection)
    }

    fn of_parts(
        peers: &Peers,
        project: Rc<ProjectConfig>,
        log: Recorder,
        tools: Rc<Registry>,
        selection: Selection,
    ) -> Self {
        let events = peers.events.clone();
        let host = events.host.clone();
        let changes = new_tracker(&events, &project.config.cwd, &log.session());
        Self {
            tools,
            hooks: peers.hooks.clone(),
            queues: Queues::new(events.clone()),
            selector: Selector::new(selection, events.clone()),
            changes,
            control_guard: peers.control_guard.clone(),
            retry_timer: RetryTimer::default(),
            switches: Cell::new(host.switches_for(&project.config)),
            pins: Cell::default(),
            cache: CacheState::default(),
            declared: RefCell::default(),
            project: RefCell::new(project),
            prefix: RefCell::default(),
            prompt_change: RefCell::default(),
            added_resources: RefCell::default(),
            buffers: peers.buffers.clone(),
            consent: Consent::new(events.clone()),
            secret_files: SecretFiles::default(),
            runs_commands: Cell::default(),
            peers: peers.clone(),
            model_client: ModelClient::default(),
            side_task: None,
            side_agents: RefCell::default(),
            log,
            events,
            host,
        }
    }

    pub fn project(&self) -> Rc<ProjectConfig> {
        match &self.side_task {
            Some(task) => task.project(),
            None => self.project.borrow().clone(),
        }
    }

    /// Reads the project's files again. After a failure, everything stays as it was.
    pub async fn reload(&self) -> Result<(), Failure> {
        self.use_project(self.load_project().await?);
        Ok(())
    }

    /// What a reload would use.
    pub async fn load_project(&self) -> Result<Rc<ProjectConfig>, Failure> {
        let added = self.added_resources.borrow().clone();
        let mut options = self.host.current_options();
        options.skills.extend(added.skills);
        options.templates.extend(added.templates);
        ProjectConfig::load_with(&self.host, options, &self.project().config.cwd).await
    }

    pub fn use_project(&self, after: Rc<ProjectConfig>) {
        let before = self.project.replace(after.clone());
        let switches = self.switches.get().after_reload(&before.config, &after.config);
        self.switches.set(switches);
        self.selector.refresh(&after, &self.session());
        self.secret_files.forget();
        self.prefix.take();
    }

    /// Loads the skills and templates that extensions have named, in place of those that they named before.
    pub async fn add_resources(&self, added: AddedResources) -> Result<(), Failure> {
        if self.added_resources.replace(added.clone()) == added {
            return Ok(());
        }
        self.reload().await
    }

    /// The change holds until the next prompt, so that summaries and renewals still meet the provider's cache.
    fn change_prompt(&self, change: PromptChange) {
        if self.prompt_change.replace(change.clone()) != change {
            self.prefix.take();
        }
    }

    /// Waits for the event's hooks, and sends it. Says whether a hook wants the model asked again.
    pub async fn emit_awaited(&self, event: Event, cancel: &CancellationToken) -> bool {
        let asks_again = self.hooks.before_event(&event, cancel).await;
        self.events.emit(event);
        asks_again
    }

    /// Whether the model could be asked without a new prompt.
    pub fn has_unanswered_message(&self) -> bool {
        let session = self.session();
        let last = session.context().items().iter().rfind(|item| item.is_sent());
        self.queues.has_notes() || last.is_some_and(|item| item.message.as_assistant().is_none())
    }

    pub fn session(&self) -> Ref<'_, Session> {
        self.log.session()
    }

    pub fn session_mut(&self) -> RefMut<'_, Session> {
        self.log.session_mut()
    }

    /// The model of the next request, or what to set in order to have one.
    pub fn model(&self) -> Result<Arc<Model>, Failure> {
        self.selector.usable_model(&self.project())
    }

    /// Appends the user's choice of tools, model and thinking level, where the session says otherwise.
    pub fn log_choices(&self) {
        let mut session = self.session_mut();
        self.tools
            .store_choice(&mut session, &self.project().config, &self.host.options);
        self.selector.log_changes(&mut session);
    }

    /// The start of every request. It is built again only after a reload or a change of the tools.
    pub fn prefix(&self) -> Rc<Prefix> {
        if let Some(task) = &self.side_task {
            return task.main.prefix();
        }
        if let Some(prefix) = &*self.prefix.borrow()
            && prefix.tools_revision == self.tools.revision()
        {
            return prefix.clone();
        }
        let mut findings = Findings::default();
        let change = self.prompt_change.borrow();
        let prefix = Rc::new(Prefix::build(
            &self.host,
            &self.project(),
            &self.tools,
            &change,
            &mut findings,
        ));
        self.host.warn_of(&findings);
        self.prefix.replace(Some(prefix.clone()));
        prefix
    }

    /// The size of the next request.
    pub fn context_tokens(&self) -> u64 {
        let prefix_tokens = self.prefix().tokens;
        self.session().context().tokens(prefix_tokens)
    }

    /// Reads resources, and warns of whatever was wrong with them.
    pub fn with_resources<T>(&self, read: impl FnOnce(&Resources, &mut Findings) -> T) -> T {
        let mut findings = Findings::default();
        let result = read(&self.project().resources, &mut findings);
        self.host.warn_of(&findings);
        result
    }

    pub fn workspace(&self, cancel: &CancellationToken) -> Workspace {
        let project = self.project();
        let images = project.config.settings.images;
        let model = self.selector.current().model;
        Workspace {
            env: self.host.env.clone(),
            cwd: project.config.cwd.clone(),
            images,
            max_output_bytes: max_output_bytes(model.as_ref().map_or(u64::MAX, |model| model.context_window)),
            model_sees_images: !images.block_images && model.is_some_and(|model| model.sees_images()),
            cancel: cancel.clone(),
            may_search: project.policy.read_filter(),
            target: None,
            buffer: None,
        }
    }

    /// What the session's commands have left running.
    pub fn jobs(&self) -> Vec<Job> {
        self.peers.owner.jobs()
    }

    pub fn shell(&self) -> Shell {
        self.project().shell(&self.shell_variables(), &self.peers.owner)
    }

    /// For a command of the model's that may leave the sandbox.
    pub fn unconfined_shell(&self) -> Shell {
        let mut shell = self.shell();
        self.project().withhold_tokens(&mut shell);
        shell
    }

    pub fn confined_shell(&self, slot: &CommandSlot) -> io::Result<Shell> {
        self.project()
            .confined_shell(&self.shell_variables(), &self.peers.owner, slot)
    }

    fn shell_variables(&self) -> ShellVariables {
        ShellVariables::of(&self.session(), &self.selector.current())
    }
}

/// A tracker for `cwd` that does not report the files that rang itself writes.
fn new_tracker(events: &Rc<Emitter>, cwd: &Path, session: &Session) -> ChangeTracker {
    let session_file = session.path();
    let host = &events.host;
    let mut paths = vec![host.env.agent_dir.join("sessions"), host.env.state_dir()];
    paths.extend(session_file.map(Path::to_owned));
    paths.extend(host.options.event_log.clone());
    let exclusions = Exclusions {
        paths,
        name_prefixes: vec![SPILL_PREFIX],
    };
    let scope = if host.options.no_workspace_scan {
        Scope::NamedFiles
    } else {
        Scope::Workspace
    };
    let mut never_rewound = exclusions.clone();
    // A file that rang has named lies among other sessions, which a rewind must not take back either.
    if let Some(file) = session_file
        && file
            .to_string_lossy()
            .ends_with(&format!("_{}.jsonl", session.header().id))
    {
        never_rewound.paths.extend(file.parent().map(Path::to_owned));
    }
    let undo = RunCheckpoints::new(Checkpoints::new(cwd, &host.env, never_rewound), events.clone());
    ChangeTracker::new(cwd, &host.env, scope, exclusions, undo)
}
