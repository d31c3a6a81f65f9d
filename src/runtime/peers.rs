//! The commands of extensions, and of clients that act like one: their slash commands, input hooks, entries and dialogs.

use std::rc::Rc;

use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use super::{Conversation, Gate, Responder, Runtime, Sequel};
use crate::boomerang::grammar::{self, Control};
use crate::host::{AskError, Peer, PeerKind};
use crate::protocol::command::{self as c, Params};
use crate::protocol::reply::{Accepted, Appended, Disposition, Loaded, UiAnswer};
use crate::protocol::{Command, ErrorCode, Event, Failure, Hook, Message};
use crate::resources::slash_command;

/// A command may open dialogs, so it gets as long as a permission question does.
const COMMAND_TIMEOUT_MS: u64 = 600_000;

fn sequel(then: impl FnOnce(&mut Runtime) + 'static) -> Sequel {
    Box::new(then)
}

fn text_of(command: &mut Command) -> Option<&mut String> {
    match command {
        Command::Prompt(c::Prompt { message, .. })
        | Command::Steer(c::Steer { message, .. })
        | Command::FollowUp(c::FollowUp { message, .. }) => Some(message),
        _ => None,
    }
}

/// These two hold for every project.
fn saves_a_setting(text: &str) -> bool {
    let control = slash_command(text.trim_start()).filter(|(name, _)| name.starts_with("boomerang"));
    matches!(
        control.and_then(|(_, rest)| grammar::control(rest)),
        Some(Control::Tool { .. } | Control::Guidance(_))
    )
}

impl Runtime {
    /// Holds later commands until the extensions have registered what they bring.
    pub(super) fn start_extensions(&mut self) {
        let (agent, extensions, cancel) = (
            self.conversation().agent.clone(),
            self.extensions.clone(),
            self.stop.clone(),
        );
        if extensions.are_needed(&agent) {
            let start = async move { extensions.restart(&agent, &cancel).await };
            self.gate = Some(Gate {
                lets_queries_by: false,
                future: start.map(|_| sequel(|_| {})).boxed_local(),
            });
        }
    }

    pub(super) fn reload<P: Params<Reply = Loaded>>(&mut self, before: Result<(), Failure>, reply: Responder) {
        let (conversation, extensions, cancel) = (self.conversation(), self.extensions.clone(), self.stop.clone());
        if reply.peer.kind == PeerKind::Client {
            conversation.agent.host.approve_extensions();
        }
        let reload = async move {
            let problems = async { before.and(Ok(extensions.reload(&conversation.agent, &cancel)))?.await }.await;
            reply.reply::<P>(problems.map(|problems| {
                let loaded = conversation.loaded();
                Loaded {
                    warnings: [loaded.warnings, problems].concat(),
                    ..loaded
                }
            }));
            sequel(|_| {})
        };
        self.gate = Some(Gate {
            lets_queries_by: false,
            future: reload.boxed_local(),
        });
    }

    /// Gives a message to the peer whose slash command it is, or to the input hooks. Returns it if neither wants it.
    pub(super) fn intercept(&mut self, mut command: Command, mut reply: Responder) -> Option<(Command, Responder)> {
        let (agent, is_prompt) = (self.conversation().agent.clone(), matches!(command, Command::Prompt(_)));
        let Some(text) = text_of(&mut command).map(|text| text.clone()) else {
            return Some((command, reply));
        };
        let registered = slash_command(&text).and_then(|(name, args)| {
            let commands = agent.additions.commands.borrow();
            commands
                .iter()
                .find(|(_, known)| known.name == name)
                .map(|(peer, _)| (peer.clone(), name.to_owned(), args.to_owned()))
        });
        let cancel = self.stop_errands.clone();
        let acts_outside = match &registered {
            Some((owner, ..)) => owner.kind != PeerKind::ProjectExtension,
            None => saves_a_setting(&text),
        };
        match registered {
            _ if reply.is_from_project && acts_outside => {
                reply.fail(ErrorCode::Forbidden.because("A project's extension may not send this slash command"))
            }
            Some((_, name, _)) if !is_prompt => {
                reply.fail(ErrorCode::InvalidParams.because(format!("/{name} cannot be queued. Send it as a prompt.")))
            }
            Some((peer, name, args)) => self.run_slash_command(peer, name, args, reply, cancel),
            None if reply.is_vetted || !agent.has_hook(Hook::Input) => return Some((command, reply)),
            None => {
                let vet = async move {
                    let verdict = agent.hook_input(text.clone(), &reply.peer, &cancel).await;
                    reply.is_from_project |= verdict != Ok(Some(text)) && agent.has_project_hook(Hook::Input);
                    sequel(move |runtime| match verdict {
                        Ok(Some(text)) => {
                            text_of(&mut command).into_iter().for_each(|own| own.clone_from(&text));
                            reply.is_vetted = true;
                            runtime.waiting.push_front((command, reply));
                        }
                        Ok(None) if is_prompt => runtime.answer_prompt(reply, Ok(Disposition::Handled)),
                        Ok(None) => reply.reply_as(&Accepted {
                            disposition: Disposition::Handled,
                        }),
                        Err(why) => reply.fail(ErrorCode::Blocked.because(why)),
                    })
                };
                self.gate = Some(Gate {
                    lets_queries_by: true,
                    future: vet.boxed_local(),
                });
            }
        }
        None
    }

    /// Other commands go on meanwhile, since the handler is likely to send some.
    fn run_slash_command(
        &mut self,
        peer: Rc<Peer>,
        name: String,
        args: String,
        reply: Responder,
        cancel: CancellationToken,
    ) {
        let (agent, was_idle) = (self.conversation().agent.clone(), self.work().is_none());
        let errand = async move {
            let question = |id| Event::CommandRequest {
                id,
                name: name.clone(),
                args,
            };
            let outcome = match agent
                .ask_peer(&peer, &format!("command:{name}"), question, COMMAND_TIMEOUT_MS, &cancel)
                .await
            {
                Ok(Command::CommandResponse(c::CommandResponse { error })) => error.map_or(Ok(()), Err),
                Ok(other) => Err(format!("it answered with {}", other.name())),
                Err(error) => Err(error.to_string()),
            };
            sequel(move |runtime| {
                let disposition = if was_idle && runtime.conversation().is_running.get() {
                    Disposition::Started
                } else {
                    Disposition::Handled
                };
                runtime.answer_prompt(
                    reply,
                    outcome
                        .map(|()| disposition)
                        .map_err(|why| ErrorCode::Blocked.because(format!("/{name} failed: {why}"))),
                );
            })
        };
        self.errands.push(errand.boxed_local());
    }

    pub(super) fn show_ui(&mut self, c::UiRequest { request }: c::UiRequest, reply: Responder) {
        let (agent, cancel) = (self.conversation().agent.clone(), self.stop_errands.clone());
        if matches!(
            request,
            crate::protocol::UiRequest::Select {
                permission: Some(_),
                ..
            }
        ) {
            return reply.fail(ErrorCode::Forbidden.because("Only rang asks permission questions"));
        }
        if !request.expects_answer() {
            agent.show(request);
            return reply.reply::<c::UiRequest>(Ok(UiAnswer {
                value: None,
                confirmed: None,
                cancelled: false,
            }));
        }
        let errand = async move {
            let asked = reply
                .peer
                .gone
                .run_until_cancelled(agent.ask_user(request, &cancel))
                .await
                .unwrap_or(Err(AskError::Gone));
            reply.reply::<c::UiRequest>(Ok(match asked {
                Ok(answer) => UiAnswer {
                    value: answer.value,
                    confirmed: answer.confirmed,
                    cancelled: answer.cancelled == Some(true),
                },
                Err(_) => UiAnswer {
                    value: None,
                    confirmed: None,
                    cancelled: true,
                },
            }));
            sequel(|_| {})
        };
        self.errands.push(errand.boxed_local());
    }

    /// During a run it waits for the next request, or for the end of the run if none follows.
    pub(super) fn send_message(
        &mut self,
        c::SendMessage {
            custom_type,
            text,
            display,
        }: c::SendMessage,
    ) -> Result<(), Failure> {
        let (conversation, message) = (
            self.conversation(),
            Message::custom(own_type(&custom_type)?, text, display != Some(false)),
        );
        match self.work() {
            Some(_) => conversation.agent.enqueue_note(message),
            None => conversation.agent.announce(&conversation.agent.record(message)),
        }
        Ok(())
    }
}

impl Conversation {
    /// Records the messages of `send_message` that no request has taken.
    pub(super) fn record_notes(&self) {
        for note in self.agent.take_notes() {
            self.agent.announce(&self.agent.record(note));
        }
    }

    pub(super) fn append_entry(
        &self,
        c::AppendEntry { custom_type, data }: c::AppendEntry,
    ) -> Result<Appended, Failure> {
        let entry = self.agent.session_mut().append_custom(own_type(&custom_type)?, data);
        self.agent.announce_entry(entry);
        Ok(Appended {
            entry_id: self.agent.session().id(entry).to_owned(),
        })
    }
}

/// rang acts on its own entries, so nobody else may write one.
fn own_type(name: &str) -> Result<&str, Failure> {
    let is_reserved = name.is_empty() || name.starts_with("rang.") || name.starts_with("boomerang-");
    if is_reserved {
        Err(ErrorCode::InvalidParams.because("customType must not be empty, or start with \"rang.\" or \"boomerang-\""))
    } else {
        Ok(name)
    }
}
