//! The commands about session files: switching, forking, naming, listing, deleting and exporting.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::conversation::{blank_session, copy_session, off_thread};
use super::{Conversation, Runtime, Start};
use crate::config::files;
use crate::export;
use crate::protocol::command::{Fork, NewSession, SetLabel, SwitchSession};
use crate::protocol::reply::{Exported, Forked, Leaf, SavedSessions, Switched};
use crate::protocol::{ErrorCode, Event, Failure, text};
use crate::session::entry::{Kind, Label, SessionInfo};
use crate::session::store::{self, Store};
use crate::session::{EntryRef, Session};

const SWITCHED: Switched = Switched { cancelled: false };

impl Runtime {
    pub(super) async fn new_session(&mut self, params: NewSession) -> Result<Switched, Failure> {
        let agent = self.conversation().agent.clone();
        let blank = blank_session(&agent.host, &agent.project(), None, params.parent_session);
        self.go_on_with(blank).await?;
        Ok(SWITCHED)
    }

    pub(super) async fn switch_session(&mut self, params: SwitchSession) -> Result<Switched, Failure> {
        let old = self.conversation();
        let (agent, path) = (&old.agent, old.resolve(&params.session_path));
        // A client may have changed this very file, and wants it read again.
        let is_same = agent
            .session()
            .path()
            .is_some_and(|own| files::real_path(own) == files::real_path(&path));
        if is_same {
            old.close().await;
        }
        // A mistyped path must not pass for an empty session.
        let exists = path.metadata().map(drop).or_else(|error| {
            if is_same {
                Ok(())
            } else {
                Err(Failure::io(&path, error))
            }
        });
        let opened = match exists {
            Ok(()) => {
                Conversation::open(
                    &agent.host,
                    agent.handle.clone(),
                    &Start::File(path),
                    None,
                    |_| Ok(None),
                    Some(agent.chosen_selection()),
                )
                .await
            }
            Err(failure) => Err(failure),
        };
        if is_same && opened.is_err() {
            agent.session_mut().lock(&agent.host.env.state_dir())?;
        }
        self.replace(opened?).await;
        Ok(SWITCHED)
    }

    pub(super) async fn fork(&mut self, params: Fork) -> Result<Forked, Failure> {
        let agent = self.conversation().agent.clone();
        let entry = agent.session().find(&params.entry_id)?;
        let message = agent
            .session()
            .message(entry)
            .filter(|_| agent.session().kind(entry) == Kind::User);
        let message = message.ok_or_else(|| {
            ErrorCode::InvalidParams.because(format!("Entry {} is not a user message", params.entry_id))
        })?;
        let before = agent.session().parent(entry);
        self.go_on_with_copy(before).await?;
        Ok(Forked {
            text: message.text(),
            cancelled: false,
        })
    }

    pub(super) async fn clone_session(&mut self) -> Result<Switched, Failure> {
        let leaf = self.conversation().agent.session().leaf();
        self.go_on_with_copy(leaf).await.map(|()| SWITCHED)
    }

    async fn go_on_with_copy(&mut self, leaf: Option<EntryRef>) -> Result<(), Failure> {
        let agent = self.conversation().agent.clone();
        let parent = agent.session().path().map(|path| path.to_string_lossy().into());
        let blank = blank_session(&agent.host, &agent.project(), None, parent);
        let copy = copy_session(&agent.session(), leaf, blank)?;
        self.go_on_with(copy).await
    }

    /// Another file, with the same folder and model.
    async fn go_on_with(&mut self, session: Session) -> Result<(), Failure> {
        let agent = self.conversation().agent.clone();
        let project =
            crate::agent::ProjectConfig::load(&agent.host, &agent.project().config.cwd).unwrap_or_else(|failure| {
                agent.host.warn(&format!("{failure}; the earlier settings stay"));
                agent.project()
            });
        let new = Conversation::new(
            &agent.host,
            agent.handle.clone(),
            project,
            session,
            agent.chosen_selection(),
        )?;
        new.agent.log_selection_after_move();
        new.agent.session_mut().flush()?;
        self.replace(new).await;
        Ok(())
    }

    async fn replace(&mut self, new: Conversation) {
        let old = self.conversation();
        new.agent.switches.set(old.agent.switches.get());
        new.expects_more.set(old.expects_more.get());
        if old.agent.queued_count() > 0 {
            old.agent.clear_queues();
        }
        new.agent.additions.take_over(&old.agent.additions);
        let has_moved = new.agent.project().config.cwd != old.agent.project().config.cwd;
        self.current.replace(Rc::new(new));
        if has_moved {
            self.start_extensions();
        }
        old.close().await;
    }
}

impl Conversation {
    fn resolve(&self, path: &str) -> PathBuf {
        self.agent.host.env.resolve(&self.agent.project().config.cwd, path)
    }

    pub(super) fn set_name(&self, name: &str) -> Result<(), Failure> {
        self.agent.emit(Event::SessionInfoChanged {
            name: self.store_name(name)?,
        });
        Ok(())
    }

    /// Returns the name as it is stored, on one line.
    pub fn store_name(&self, name: &str) -> Result<String, Failure> {
        let name = text::squeeze(name);
        if name.is_empty() || name.len() > 1000 {
            return Err(ErrorCode::InvalidParams.because("Session name cannot be empty, or longer than 1000 bytes"));
        }
        self.agent.session_mut().append(&SessionInfo {
            name: Some(name.clone()),
        });
        self.agent.session_mut().flush()?;
        Ok(name)
    }

    pub(super) fn set_label(&self, SetLabel { entry_id, label }: SetLabel) -> Result<Leaf, Failure> {
        let mut session = self.agent.session_mut();
        session.find(&entry_id)?;
        session.append(&Label {
            target_id: entry_id,
            label: label.filter(|label| !label.trim().is_empty()),
        });
        session.flush()?;
        Ok(Leaf {
            leaf_id: session.leaf_id(),
            editor_text: None,
        })
    }

    pub(super) async fn saved_sessions(&self, cwd: Option<&str>) -> Result<SavedSessions, Failure> {
        let (host, config) = (&self.agent.host, &self.agent.project().config);
        let cwd = cwd.map_or(config.cwd.clone(), |cwd| files::real_path(&self.resolve(cwd)));
        let store = Store::of(&host.env, &host.options, config, &cwd);
        off_thread(move || Ok(SavedSessions { sessions: store.list() })).await
    }

    pub(super) async fn delete_session(&self, path: &str) -> Result<SavedSessions, Failure> {
        let header = store::delete(&self.resolve(path))?;
        self.saved_sessions(
            Some(&header.cwd)
                .filter(|cwd| Path::new(cwd).is_absolute())
                .map(String::as_str),
        )
        .await
    }

    pub(super) fn export(&self, path: Option<&str>) -> Result<Exported, Failure> {
        let path = export::write_html(
            &mut self.agent.session_mut(),
            path.map(|path| self.resolve(path)),
            &self.agent.project().config.cwd,
        )?;
        Ok(Exported {
            path: path.to_string_lossy().into(),
        })
    }
}
