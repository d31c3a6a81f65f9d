//! `rewind`, `list_checkpoints` and `get_diff`, and what the model hears of a rewind.

use std::rc::Rc;

use tokio_util::sync::CancellationToken;

use super::{Conversation, Responder, Runtime};
use crate::agent::Actor;
use crate::changes::checkpoints::{Checkpoints, Origin, listed};
use crate::config::CheckpointSettings;
use crate::protocol::command::{GetDiff, ListCheckpoints, Rewind};
use crate::protocol::reply::{CheckpointList, Rewound};
use crate::protocol::{ErrorCode, Failure, Message, text};
use crate::session::entry::{Kind, Stamped};
use crate::session::{EntryRef, Session};

const MAX_LABEL_CHARS: usize = 200;

impl Runtime {
    pub(super) fn rewind(&mut self, params: Rewind, reply: Responder) {
        if let Err(busy) = self.require_idle() {
            return reply.fail(busy);
        }
        let job = self.conversation().rewind(params);
        self.waits.answer_later::<Rewind>(reply, job);
    }

    pub(super) fn list_checkpoints(&mut self, reply: Responder) {
        let conversation = self.conversation();
        self.waits.answer_later::<ListCheckpoints>(reply, async move {
            let settings = conversation.checkpoint_settings();
            let checkpoints = conversation.checkpoints().list(settings).await?;
            Ok(CheckpointList { checkpoints })
        });
    }

    pub(super) fn send_diff(&mut self, params: GetDiff, reply: Responder) {
        let conversation = self.conversation();
        self.waits.answer_later::<GetDiff>(reply, async move {
            let settings = conversation.checkpoint_settings();
            conversation.checkpoints().diff(params.checkpoint_id, settings).await
        });
    }
}

impl Conversation {
    fn checkpoints(&self) -> &Checkpoints {
        &self.agent.changes.undo.checkpoints
    }

    fn checkpoint_settings(&self) -> CheckpointSettings {
        self.agent.project().config.settings.checkpoints
    }

    fn origin(&self, label: &str) -> Origin {
        let session = self.agent.session();
        // What a session does not save must not be saved here either.
        let label = if session.path().is_some() { label } else { "" };
        Origin {
            session_id: Some(session.header().id.clone()),
            leaf_id: session.leaf_id(),
            label: text::squeeze(&text::clip(label, MAX_LABEL_CHARS)),
        }
    }

    /// `label` says what the run was asked.
    pub(super) async fn begin_checkpoints(&self, label: &str, cancel: &CancellationToken) {
        let settings = self.checkpoint_settings();
        if !settings.enabled || self.agent.host.options.no_checkpoints {
            return;
        }
        self.tell_of_other_rewinds().await;
        self.agent.changes.undo.begin_run(self.origin(label), settings, cancel);
    }

    /// For the rewinds of `rang undo` and of other sessions since the model last spoke.
    async fn tell_of_other_rewinds(&self) {
        let Some(since_ms) = last_reply_ms(&self.agent.session()) else {
            return;
        };
        let session_id = self.agent.session().header().id.clone();
        if let Some(files) = self.checkpoints().rewound_by_others(&session_id, since_ms).await {
            // The queue has room, as it is emptied after every run.
            let _ = self.agent.queues.push_note(rewind_message(&files));
        }
    }

    async fn rewind(self: Rc<Self>, params: Rewind) -> Result<Rewound, Failure> {
        let settings = self.checkpoint_settings();
        let target = self.checkpoints().find(params.checkpoint_id, settings).await?;
        let destination = match params.conversation {
            Some(true) => Some(Destination::find(&self.agent.session(), target.origin())?),
            _ => None,
        };
        let agent = &self.agent;
        let project = agent.project();
        let rewinding = self.checkpoints().rewind(target, self.origin(""), settings);
        // While a job runs, the guard would take restored hooks and settings for planted ones.
        let (rewound, _) = agent.control_guard.watch(&project.policy, Actor::User, rewinding).await;
        let mut rewound = rewound?;

        if let Some(destination) = destination {
            agent.log.navigate(destination.leaf).await;
            agent.selector.log_after_move(&project, &mut agent.session_mut());
            rewound.editor_text = destination.editor_text;
        } else if !agent.session().context().items().is_empty() {
            let message = agent.log.record(rewind_message(&rewound.changed_files));
            agent.log.announce(&message);
        }
        agent.log.save();
        Ok(rewound)
    }
}

fn last_reply_ms(session: &Session) -> Option<i64> {
    let mut newest_first = session.entries().rev();
    let reply = newest_first.find(|entry| session.kind(*entry) == Kind::Assistant)?;
    Some(session.read::<Stamped<()>>(reply)?.unix_ms())
}

fn rewind_message(files: &[String]) -> Message {
    let mut text = "The user has rewound the workspace, with its git state, to an earlier checkpoint.".to_owned();
    if !files.is_empty() {
        text += &format!(" This changed: {}.", listed(files));
    }
    text += " Read a file again before you rely on what you saw or wrote earlier.";
    Message::custom("rang.rewind", text, false)
}

/// Where the conversation goes.
struct Destination {
    leaf: Option<EntryRef>,
    /// The first prompt that is left behind.
    editor_text: Option<String>,
}

impl Destination {
    fn find(session: &Session, origin: &Origin) -> Result<Self, Failure> {
        let elsewhere = || {
            let why = "That checkpoint was not taken in this conversation, so only its files can be rewound";
            ErrorCode::InvalidParams.because(why)
        };
        // A fork has the entries of the session that it comes from.
        let leaf = match &origin.leaf_id {
            Some(id) => Some(session.find(id).map_err(|_| elsewhere())?),
            None if origin.session_id.as_ref() == Some(&session.header().id) => None,
            None => return Err(elsewhere()),
        };
        let mut editor_text = None;
        if session.is_on_branch(leaf) {
            let mut left = session.between(leaf, session.leaf()).into_iter();
            let prompt = left.find(|entry| session.kind(*entry) == Kind::User);
            editor_text = prompt
                .and_then(|entry| session.message(entry))
                .map(|message| message.text());
        }
        Ok(Self { leaf, editor_text })
    }
}
