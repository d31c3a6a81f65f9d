//! A fresh session in a ticket's worktree, driven through the same commands and events as any other.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use tokio::sync::mpsc;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::case::{Case, MARKER};
use super::journal::{Fact, Member};
use crate::agent::ProjectConfig;
use crate::config::{Options, WorktreeScope};
use crate::host::{Host, Peer, PeerKind, Sink};
use crate::models::Choice;
use crate::os::git::without_repository_variables;
use crate::protocol::{
    Command, ErrorCode, Event, Failure, Handoff, Outcome, Record, Settled, StopReason, Usage, call_headline, text,
};
use crate::runtime::{Conversation, Handle, Responder, Start};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tools {
    None,
    ReadOnly,
    All,
}

pub(super) struct Sitting {
    case: Rc<Case>,
    handle: Arc<str>,
    peer: Rc<Peer>,
    tap: Rc<Tap>,
    endings: mpsc::UnboundedReceiver<Result<Settled, Failure>>,
    deadline: Instant,
}

/// What has been seen of a session.
#[derive(Default)]
pub(super) struct Seen {
    /// Replies without a call.
    pub answers: u32,
    pub handoff: Option<Handoff>,
    last_request_failed: bool,
    /// The cap that stopped it.
    limit: Option<Failure>,
}

struct Tap {
    case: Rc<Case>,
    label: String,
    model: String,
    seen: RefCell<Seen>,
    endings: mpsc::UnboundedSender<Result<Settled, Failure>>,
    stop: CancellationToken,
}

impl Sink for Tap {
    fn send(&self, record: Record) {
        match record {
            Record::Response(response) => {
                response
                    .result::<Option<serde_json::Value>>()
                    .err()
                    .map(|failure| self.endings.send(Err(failure)));
            }
            Record::Event { event, .. } => self.watch(event),
            Record::Header(_) => {}
        }
    }

    fn is_full(&self) -> bool {
        self.case.host.sink.is_full()
    }

    fn drained(&self) -> LocalBoxFuture<'_, ()> {
        self.case.host.sink.drained().boxed_local()
    }
}

impl Tap {
    fn watch(&self, event: Event) {
        let mut seen = self.seen.borrow_mut();
        let say = |line: &str| {
            self.case
                .say(format!("{}: {}", self.label, text::clip(&text::squeeze(line), 200)))
        };
        // A journal that cannot be written fails the next fact that matters.
        let spend = |usage: Usage| {
            drop(self.case.jot([Fact::Spent {
                model: self.model.clone(),
                usage,
            }]))
        };
        match event {
            Event::TurnStart => {
                seen.limit = self.case.limit_reached().inspect(|_| self.stop.cancel());
            }
            Event::MessageEnd { message } => {
                let Some(reply) = message.as_assistant() else { return };
                spend(reply.usage);
                seen.last_request_failed = reply.stop_reason == StopReason::Error;
                seen.answers += u32::from(!seen.last_request_failed && reply.calls().next().is_none());
            }
            Event::CompactionEnd {
                result: Some(compacted),
                ..
            } => spend(compacted.usage),
            Event::ToolExecutionStart { tool_name, args, .. } => {
                say(&format!("{tool_name} {}", call_headline(&args)));
            }
            Event::AutoRetryStart(retry) => say(&format!("retry {}: {}", retry.attempt, retry.error_message)),
            Event::ExtensionError {
                extension_path, error, ..
            } => say(&format!("{extension_path}: {error}")),
            Event::BoomerangEnd { handoff, .. } => seen.handoff = Some(handoff),
            Event::AgentSettled(settled) => drop(self.endings.send(Ok(settled))),
            _ => {}
        }
    }
}

impl Case {
    /// For sessions in the worktree. They have the project's settings, and cannot write to its checkout or to git.
    pub(super) fn session_host(&self, tools: Tools, sink: Rc<dyn Sink>) -> Rc<Host> {
        let (ticket, mut env) = (self.ticket(), self.host.env.clone());
        let charter = &ticket.charter;
        let mut vars = without_repository_variables(&env.vars);
        vars.insert(MARKER.into(), (&charter.id).into());
        env.vars = Arc::new(vars);
        let protected = [&charter.checkout, &charter.repository]
            .into_iter()
            .chain(&ticket.work.git_dir)
            .cloned();
        let mut options = Options {
            worktree: Some(WorktreeScope {
                project: charter.project.clone(),
                protected: protected.collect(),
            }),
            no_session: false,
            session_dir: Some(ticket.folder.join("sessions")),
            output_schema: None,
            thinking: None,
            unattended: true,
            ..self.host.options.clone()
        };
        match tools {
            Tools::None => (options.no_tools, options.tools, options.no_skills) = (true, None, true),
            Tools::ReadOnly => options.tools = Some(["read", "grep", "find", "ls"].map(String::from).into()),
            Tools::All => options.exclude_tools.push("boomerang".into()),
        }
        self.host.derive(env, options, sink)
    }
}

impl Sitting {
    /// `label` names it in the log.
    pub async fn open(case: &Rc<Case>, label: String, member: &Member, tools: Tools) -> Result<Self, Failure> {
        case.check_cancel()?;
        case.limit_reached().map_or(Ok(()), Err)?;
        let ((sender, endings), stop) = (mpsc::unbounded_channel(), case.cancel.child_token());
        let handle: Arc<str> = format!("{}/{}", case.handle, uuid::Uuid::new_v4().simple()).into();
        let (model, seen) = (member.to_string(), RefCell::default());
        let tap = Rc::new(Tap {
            case: case.clone(),
            label,
            model,
            seen,
            endings: sender,
            stop: stop.clone(),
        });
        let choose = |setup: &ProjectConfig| {
            let found = setup.models.named(Some(&member.provider), Some(&member.id))?;
            let model = found.map(|choice| choice.model).filter(|model| model.id == member.id);
            let model = model.ok_or_else(|| ErrorCode::NotFound.because(format!("Model not found: {member}")))?;
            Ok(Some(Choice {
                model,
                thinking: member.thinking,
            }))
        };
        let (host, worktree) = (case.session_host(tools, tap.clone()), case.ticket().worktree());
        let conversation =
            Conversation::open(&host, handle.clone(), &Start::New, Some(&worktree), choose, None).await?;
        conversation.store_name(&tap.label)?;
        case.desk
            .sessions
            .borrow_mut()
            .insert(handle.clone(), Handle::spawn(conversation, stop));
        let peer = Rc::new(Peer::new(case.id(), PeerKind::Client, handle.clone(), tap.clone()));
        let deadline = Instant::now() + Duration::from_secs(case.ticket().charter.attempt_seconds);
        Ok(Self {
            case: case.clone(),
            handle,
            peer,
            tap,
            endings,
            deadline,
        })
    }

    /// The outer error is no fault of the model's: an outage, a cap or an interruption. The inner one is its failure.
    pub async fn run(&mut self, command: Command) -> Result<Result<Settled, String>, Failure> {
        let reply = Responder::new(None, command.name(), self.peer.clone());
        if let Some(session) = self.case.desk.sessions.borrow().get(&self.handle) {
            session.send((command, reply));
        }
        let Ok(ending) = tokio::time::timeout_at(self.deadline, self.endings.recv()).await else {
            return Ok(Err(format!(
                "it ran out of its {} s",
                self.case.ticket().charter.attempt_seconds
            )));
        };
        self.case.check_cancel()?;
        let seen = self.tap.seen.borrow();
        seen.limit.clone().map_or(Ok(()), Err)?;
        let settled = ending.expect("the tap holds the sender")?;
        let error = settled.error.clone().unwrap_or("it was aborted".into());
        match settled.outcome {
            Outcome::Completed => Ok(Ok(settled)),
            Outcome::Limit => Err(ErrorCode::LimitReached.because(error)),
            _ if seen.last_request_failed => Err(ErrorCode::IoError.because(format!("{}: {error}", self.tap.model))),
            _ => Ok(Err(error)),
        }
    }

    pub fn answers(&self) -> u32 {
        self.tap.seen.borrow().answers
    }

    pub async fn close(self) -> Seen {
        // Its extensions are served until it has ended.
        let ending = self.case.desk.sessions.borrow().get(&self.handle).map(Handle::finish);
        self.tap.stop.cancel();
        futures_util::future::join_all(ending).await;
        let session = self.case.desk.sessions.borrow_mut().remove(&self.handle);
        futures_util::future::join_all(session.map(Handle::end)).await;
        self.tap.seen.take()
    }
}
