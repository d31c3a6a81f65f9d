//! When each command may be taken up, and who handles it.

use super::{Activity, Responder, Runtime, WorkKind};
use crate::config::switches::Switch;
use crate::extensions::registry;
use crate::host::PeerKind;
use crate::protocol::command::{self as c, Queue};
use crate::protocol::{Command, ErrorCode};

#[derive(PartialEq)]
enum Urgency {
    /// It stops something, so it goes ahead of everything.
    Interrupt,
    /// An extension sends it while it starts or handles a request, so it must not wait for either.
    Service,
    /// It changes nothing, so it may go ahead of commands that wait for a summary.
    Query,
    /// It waits for a summary to end, but not for a run.
    Ordinary,
    /// It needs the session to itself, and aborts a run to get that.
    Exclusive,
}

fn urgency(command: &Command) -> Urgency {
    match command {
        Command::Abort(_) | Command::AbortRetry(_) | Command::AbortBash(_) => Urgency::Interrupt,
        Command::Compact(_)
        | Command::NewSession(_)
        | Command::SwitchSession(_)
        | Command::Fork(_)
        | Command::CloneSession(_) => Urgency::Exclusive,
        Command::RegisterTool(_)
        | Command::RegisterCommand(_)
        | Command::RegisterHook(_)
        | Command::RegisterProvider(_)
        | Command::Subscribe(_)
        | Command::ExtensionReady(_)
        | Command::AppendEntry(_)
        | Command::UiRequest(_) => Urgency::Service,
        other if other.name().starts_with("get_") || other.name().starts_with("list_") => Urgency::Query,
        _ => Urgency::Ordinary,
    }
}

impl Runtime {
    pub(super) fn may_overtake(&mut self, command: &Command, sender: PeerKind) -> bool {
        if let Some(gate) = &self.gate {
            return match urgency(command) {
                // Nothing that the client has sent has begun yet, so its abort waits its turn too.
                _ if sender == PeerKind::Client && !gate.lets_queries_by => false,
                Urgency::Interrupt | Urgency::Service | Urgency::Query => true,
                Urgency::Ordinary => sender != PeerKind::Client && matches!(command, Command::SendMessage(_)),
                Urgency::Exclusive => false,
            };
        }
        let is_summarizing = self
            .work()
            .is_some_and(|work| work.kind == WorkKind::Summary && !work.cancel.is_cancelled());
        is_summarizing && matches!(urgency(command), Urgency::Interrupt | Urgency::Service | Urgency::Query)
    }

    /// Says whether `command` can be taken up now, and stops whatever it has the right to stop.
    pub(super) fn make_way_for(&mut self, command: &Command) -> bool {
        if self.gate.is_some() {
            return false;
        }
        let urgency = urgency(command);
        let leaves_file = urgency == Urgency::Exclusive && !matches!(command, Command::Compact(_));
        if leaves_file {
            self.abort_commands();
        }
        match &self.activity {
            Activity::Idle => !leaves_file || self.commands.is_empty(),
            // An aborted run ends at once, and what follows the abort must find it ended.
            Activity::Busy(work) if work.cancel.is_cancelled() => false,
            Activity::Busy(work) if work.kind == WorkKind::Summary => {
                matches!(urgency, Urgency::Interrupt | Urgency::Service | Urgency::Query)
            }
            Activity::Busy(work) if urgency == Urgency::Exclusive => {
                work.cancel.cancel();
                false
            }
            Activity::Busy(_) => true,
        }
    }

    pub(super) async fn dispatch(&mut self, command: Command, reply: Responder) {
        let Some((command, reply)) = self.intercept(command, reply) else {
            return;
        };
        let (conversation, peer) = (self.conversation(), reply.peer.clone());
        let (session, agent) = (&*conversation, &conversation.agent);
        match command {
            Command::Prompt(params) => self.prompt(params, reply).await,
            Command::Steer(c::Steer { message, images }) => {
                reply.reply::<c::Steer>(session.enqueue(Queue::Steer, &message, images).await)
            }
            Command::FollowUp(c::FollowUp { message, images }) => {
                reply.reply::<c::FollowUp>(session.enqueue(Queue::FollowUp, &message, images).await)
            }
            Command::Abort(_) => self.abort(reply),
            Command::ClearQueue(params) => reply.answer(params, |_| Ok(agent.clear_queues())),
            Command::SetSteeringMode(params) => {
                reply.answer(params, |params| session.switch(Switch::SteeringMode(params.mode)))
            }
            Command::SetFollowUpMode(params) => {
                reply.answer(params, |params| session.switch(Switch::FollowUpMode(params.mode)))
            }
            Command::SetAutoRetry(params) => {
                reply.answer(params, |params| session.switch(Switch::AutoRetry(params.enabled)))
            }
            Command::SetAutoCompaction(params) => {
                reply.answer(params, |params| session.switch(Switch::AutoCompaction(params.enabled)))
            }
            Command::AbortRetry(_) => {
                agent.abort_retry();
                reply.done();
            }
            Command::Bash(params) => self.run_command(params, reply),
            Command::AbortBash(_) => {
                self.abort_commands();
                reply.done();
            }

            Command::GetState(params) => reply.answer(params, |_| Ok(session.state())),
            Command::GetMessages(params) => reply.answer(params, |_| Ok(session.messages())),
            Command::GetEntries(params) => reply.answer(params, |params| session.entries(params.since.as_deref())),
            Command::GetTree(params) => reply.answer(params, |_| Ok(session.tree())),
            Command::GetLastAssistantText(params) => reply.answer(params, |_| Ok(session.last_text())),
            Command::GetSessionStats(params) => reply.answer(params, |_| Ok(session.stats())),
            Command::GetForkMessages(params) => reply.answer(params, |_| Ok(session.fork_messages())),
            Command::GetCommands(params) => reply.answer(params, |_| Ok(session.slash_commands())),
            Command::GetContext(params) => reply.answer(params, |_| session.context()),

            Command::GetAvailableModels(params) => reply.answer(params, |_| Ok(session.models())),
            Command::SetModel(params) => {
                reply.answer(params, |params| session.set_model(&params.provider, &params.model_id))
            }
            Command::CycleModel(params) => reply.answer(params, |_| Ok(session.cycle_model())),
            Command::GetAvailableThinkingLevels(params) => reply.answer(params, |_| Ok(session.thinking_levels())),
            Command::SetThinkingLevel(params) => {
                agent.choose(|selection| selection.wanted = params.level);
                reply.done();
            }
            Command::CycleThinkingLevel(params) => reply.answer(params, |_| Ok(session.cycle_thinking_level())),
            Command::Reload(_) => self.reload::<c::Reload>(Ok(()), reply),
            Command::SetProjectTrust(params) => {
                self.reload::<c::SetProjectTrust>(session.save_trust(params.trusted), reply)
            }

            Command::Compact(params) => self.compact(params, reply),
            Command::NewSession(params) => reply.reply::<c::NewSession>(self.new_session(params).await),
            Command::SwitchSession(params) => reply.reply::<c::SwitchSession>(self.switch_session(params).await),
            Command::Fork(params) => reply.reply::<c::Fork>(self.fork(params).await),
            Command::CloneSession(_) => reply.reply::<c::CloneSession>(self.clone_session().await),
            Command::NavigateTree(params) => self.navigate(params, reply),
            Command::SetLabel(params) => reply.answer(params, |params| session.set_label(params)),
            Command::SetSessionName(params) => reply.answer(params, |params| session.set_name(&params.name)),
            Command::ListSavedSessions(params) => {
                reply.reply::<c::ListSavedSessions>(session.saved_sessions(params.cwd.as_deref()).await)
            }
            Command::DeleteSession(params) => {
                reply.reply::<c::DeleteSession>(session.delete_session(&params.session_path).await)
            }
            Command::ExportHtml(params) => reply.answer(params, |params| session.export(params.output_path.as_deref())),

            Command::Boomerang(params) => reply.answer(params, |params| self.start_typed_task(params)),
            Command::BoomerangResume(params) => reply.answer(params, |_| self.resume_task()),
            Command::BoomerangCancel(_) => match session.boomerang.cancel() {
                Ok(true) => self.abort(reply),
                Ok(false) => reply.done(),
                Err(failure) => reply.fail(failure),
            },
            Command::BoomerangAnchor(params) => reply.answer(params, |params| self.control(params.into())),
            Command::BoomerangAuto(params) => reply.answer(params, |params| self.control(params.into())),
            Command::BoomerangTool(params) => reply.answer(params, |params| self.control(params.into())),
            Command::BoomerangGuidance(params) => reply.answer(params, |params| self.control(params.into())),

            Command::RegisterTool(params) => reply.answer(params, |params| registry::add_tool(agent, &peer, params)),
            Command::RegisterCommand(params) => {
                reply.answer(params, |params| registry::add_command(agent, &peer, params))
            }
            Command::RegisterHook(params) => {
                registry::add_hook(agent, &peer, params);
                reply.done();
            }
            Command::RegisterProvider(params) => reply.answer(params, |params| registry::add_provider(agent, params)),
            Command::Subscribe(params) => reply.answer(params, |params| registry::add_listener(agent, &peer, params)),
            Command::ExtensionReady(_) => {
                peer.ready.cancel();
                reply.done();
            }
            Command::AppendEntry(params) => reply.answer(params, |params| session.append_entry(params)),
            Command::SendMessage(params) => reply.answer(params, |params| self.send_message(params)),
            Command::UiRequest(params) => self.show_ui(params, reply),

            Command::ToolResponse(_)
            | Command::TicketCreate(_)
            | Command::TicketList(_)
            | Command::TicketGet(_)
            | Command::TicketAnswer(_)
            | Command::TicketApprove(_)
            | Command::TicketReject(_)
            | Command::TicketEdit(_)
            | Command::TicketRetry(_)
            | Command::TicketCancel(_)
            | Command::TicketLog(_)
            | Command::TicketDiff(_)
            | Command::TicketUsage(_)
            | Command::TicketExport(_)
            | Command::CommandResponse(_)
            | Command::HookResponse(_)
            | Command::GetProtocolInfo(_)
            | Command::OpenSession(_)
            | Command::CloseSession(_)
            | Command::ListSessions(_)
            | Command::ExtensionUiResponse(_) => {
                reply.fail(ErrorCode::InternalError.because("The server answers this command itself"));
            }
        }
    }

    /// Answers once the work has ended.
    fn abort(&mut self, reply: Responder) {
        std::mem::replace(&mut self.stop_errands, self.stop.child_token()).cancel();
        match self.work() {
            Some(work) => {
                work.cancel.cancel();
                work.waiters.push(reply);
            }
            None => reply.done(),
        }
    }
}
