//! One session file with everything that works on it, and the ways to come by one.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use crate::agent::{Agent, ProjectConfig, Selection, copy_tool_choice};
use crate::boomerang::{self, Boomerang};
use crate::compaction::Compactor;
use crate::host::Host;
use crate::models::Choice;
use crate::protocol::reply::State;
use crate::protocol::{ErrorCode, Failure, ThinkingLevel};
use crate::resources::first_needing_trust;
use crate::session::store::Store;
use crate::session::{EntryRef, Session};

pub struct Conversation {
    pub agent: Rc<Agent>,
    pub(super) compactor: Compactor,
    pub(super) boomerang: Boomerang,
    pub(super) is_running: Cell<bool>,
    /// Whether a user may come back to it, so that work in the background may be of use.
    pub(super) expects_more: Cell<bool>,
}

/// Which file a session begins with.
#[derive(Debug, Clone, Default)]
pub enum Start {
    #[default]
    New,
    /// A path, or the start of an id.
    Named(String),
    File(PathBuf),
    /// The working folder's session with this id, which is made if there is none.
    WithId(String),
    /// The working folder's latest session, or a new one.
    Latest,
    /// A copy of the session with this path or id, perhaps under a chosen id.
    Fork {
        source: String,
        id: Option<String>,
    },
}

impl Conversation {
    pub(super) fn new(
        host: &Rc<Host>,
        handle: Arc<str>,
        project: Rc<ProjectConfig>,
        mut session: Session,
        selection: Selection,
    ) -> Result<Self, Failure> {
        session.lock(&host.env.state_dir())?;
        let agent = Rc::new(Agent::new(host.clone(), handle, project, session, selection));
        let compactor = Compactor::new(agent.clone());
        let boomerang = Boomerang::new(agent.clone());
        Ok(Self {
            agent,
            compactor,
            boomerang,
            is_running: Cell::new(false),
            expects_more: Cell::new(!host.options.unattended),
        })
    }

    /// Without a `cwd`, a stored session goes on in its own folder. `choose` names a model, given the folder's set-up.
    pub async fn open(
        host: &Rc<Host>,
        handle: Arc<str>,
        start: &Start,
        cwd: Option<&Path>,
        choose: impl FnOnce(&ProjectConfig) -> Result<Option<Choice>, Failure>,
        fallback: Option<Selection>,
    ) -> Result<Self, Failure> {
        let here = cwd.unwrap_or(&host.env.cwd);
        let project_here = ProjectConfig::load(host, here)?;
        let store = || Store::of(&host.env, &host.options, &project_here.config, here);
        let locate = |name: &str| match host.env.resolve(&host.env.cwd, name) {
            path if name.contains('/') || name.ends_with(".jsonl") || path.is_file() => Ok(path),
            _ => store().find(&host.env, name),
        };
        let blank = |id: Option<&String>, parent| blank_session(host, &project_here, id.cloned(), parent);
        let stored = match start {
            Start::New | Start::Fork { .. } => None,
            Start::Named(name) => Some(locate(name)?),
            Start::File(path) => Some(path.clone()),
            Start::WithId(id) => store().with_id(id),
            Start::Latest => store().latest(),
        };
        let session = match (stored, start) {
            (Some(path), _) => {
                let (here, in_memory) = (here.to_owned(), host.options.no_session);
                off_thread(move || {
                    if in_memory {
                        Session::view(&path)
                    } else {
                        Session::open(&path, &here)
                    }
                })
                .await?
            }
            (None, Start::Fork { source, id }) => {
                let path = locate(source)?;
                let copy = blank(id.as_ref(), Some(path.to_string_lossy().into()));
                off_thread(move || {
                    let original = Session::view(&path)?;
                    copy_session(&original, original.leaf(), copy)
                })
                .await?
            }
            (None, Start::WithId(id)) => {
                if !host.options.no_session {
                    host.warn(&format!(
                        "This folder has no session with the id {id}; starting a new one"
                    ));
                }
                blank(Some(id), None)
            }
            (None, _) => blank(None, None),
        };
        let own = Path::new(&session.header().cwd);
        let project = match cwd {
            None if own != here && own.is_dir() => ProjectConfig::load(host, own)?,
            None if own != here && own.is_absolute() => {
                host.warn(&format!(
                    "The session's folder {} is gone; working in {} instead",
                    own.display(),
                    here.display()
                ));
                Rc::clone(&project_here)
            }
            _ => Rc::clone(&project_here),
        };
        let selection = match choose(&project) {
            // An extension may yet register the model that the flags name.
            Err(failure)
                if !project.resources.extensions.is_empty()
                    && project
                        .models
                        .chosen_by(&host.options)
                        .is_err_and(|same| same == failure) =>
            {
                Selection {
                    model: None,
                    wanted: ThinkingLevel::Off,
                }
            }
            named => Selection::for_session(host, &project, &session, named?, fallback),
        };
        let conversation = Self::new(host, handle, project, session, selection)?;
        if matches!(start, Start::Fork { .. }) {
            // Only now does the copy get its name, so none of the failures above leaves a file.
            conversation.agent.session_mut().flush()?;
        }
        Ok(conversation)
    }

    pub fn state(&self) -> State {
        let (agent, session, selection) = (&self.agent, self.agent.session(), self.agent.selection());
        let (switches, project) = (agent.switches.get(), agent.project());
        State {
            thinking_level: selection.thinking(),
            model: selection.model,
            is_streaming: self.is_running.get(),
            is_compacting: self.compactor.is_compacting(),
            steering_mode: switches.steering_mode,
            follow_up_mode: switches.follow_up_mode,
            session_file: session.path().map(|path| path.to_string_lossy().into()),
            session_id: session.header().id.clone(),
            session_name: session.name(),
            auto_compaction_enabled: switches.auto_compaction,
            message_count: session.context().items().len(),
            pending_message_count: agent.queued_count(),
            cwd: project.config.cwd.to_string_lossy().into(),
            boomerang: self.boomerang.state(),
            permissions: project.policy.state(),
            awaits_trust: !project.config.is_trust_decided
                && first_needing_trust(&agent.host.env, &project.config).is_some(),
        }
    }

    /// Saves, and lets go of the file.
    pub(super) async fn close(&self) {
        self.compactor.close().await;
        if let Err(failure) = self.agent.sync().await {
            self.agent.host.warn(&failure.message);
        }
        self.agent.session_mut().unlock();
    }
}

/// Fills `blank` with the branch up to `leaf`, and with what the original knows of it from other branches.
pub(super) fn copy_session(original: &Session, leaf: Option<EntryRef>, blank: Session) -> Result<Session, Failure> {
    let mut copy = original.copy_branch(leaf, blank)?;
    copy_tool_choice(original, &mut copy);
    boomerang::copy_task_ending(original, leaf, &mut copy);
    Ok(copy)
}

pub(super) fn blank_session(
    host: &Host,
    project: &ProjectConfig,
    id: Option<String>,
    parent: Option<String>,
) -> Session {
    let (options, config) = (&host.options, &project.config);
    let store = (!options.no_session).then(|| Store::of(&host.env, options, config, &config.cwd));
    Session::new(&config.cwd, id, parent, |header| {
        store.map(|store| store.path_for(header))
    })
}

/// For file work that can take long, so that the other sessions go on meanwhile.
pub async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work)
        .await
        .unwrap_or_else(|crash| Err(ErrorCode::InternalError.because(crash.to_string())))
}
