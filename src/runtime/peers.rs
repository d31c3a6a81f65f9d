//! Starts a session's extensions, and handles what they and clients add to it: entries, messages and dialogs.

use super::admission::Barrier;
use super::waits::done;
use super::{Conversation, Responder, Runtime};
use crate::agent::Agent;
use crate::extensions::StartedBy;
use crate::os::is_large;
use crate::protocol::command::{self as c, AppendEntry, SendMessage};
use crate::protocol::reply::{Appended, UiAnswer};
use crate::protocol::{ErrorCode, Failure, Message, UiRequest, json};
use crate::session::EntryRef;

impl Runtime {
    /// Holds later commands back until the extensions have registered what they bring.
    pub(super) fn start_extensions(&mut self) {
        if !self.extensions.need_restart(&self.agent()) {
            return;
        }
        let restart = self.restart_extensions();
        self.waits
            .start_peer_request(Some(Barrier::ExtensionStart), async move {
                // Each problem has been reported in an event.
                restart.await;
                done()
            });
    }

    /// Yields what went wrong.
    pub(super) fn restart_extensions(&self) -> impl Future<Output = Vec<String>> + use<> {
        let agent = self.agent();
        let extensions = self.extensions.clone();
        let stop = self.stop.clone();
        async move { extensions.restart(&agent, StartedBy::Client, &stop).await }
    }

    pub(super) fn show_ui(&mut self, request: UiRequest, reply: Responder) {
        if let UiRequest::Select { permission, .. } = &request
            && permission.is_some()
        {
            return reply.fail(ErrorCode::Forbidden.because("Only rang asks permission questions"));
        }
        let events = self.peers.events.clone();
        if !request.expects_answer() {
            events.show(request);
            return reply.reply::<c::UiRequest>(Ok(empty_answer(false)));
        }
        let cancel = self.waits.cancel_token();
        self.waits.start_peer_request(None, async move {
            let asked = events.ask_user(request, &cancel);
            let answer = match reply.peer.gone.run_until_cancelled(asked).await {
                Some(Ok(answer)) => UiAnswer {
                    value: answer.value,
                    confirmed: answer.confirmed,
                    cancelled: answer.cancelled == Some(true),
                },
                Some(Err(_)) | None => empty_answer(true),
            };
            reply.reply::<c::UiRequest>(Ok(answer));
            done()
        });
    }

    /// During a run the message waits for the next request, or for the end of the run if none follows.
    pub(super) fn send_message(&mut self, params: SendMessage, reply: Responder) {
        if let Err(failure) = check_custom_type(&params.custom_type) {
            return reply.fail(failure);
        }
        let message = Message::custom(&params.custom_type, params.text, params.display != Some(false));
        let agent = self.agent();
        if self.work.is_some() {
            return reply.reply::<SendMessage>(agent.queues.push_note(message));
        }
        self.waits.answer_later::<SendMessage>(reply, async move {
            let message = agent.log.record_large(message).await;
            agent.log.announce(&message);
            Ok(())
        });
    }

    /// A small entry is appended at once, so that it comes before whatever the peer's next answer sets off.
    pub(super) fn append_entry(&mut self, params: AppendEntry, reply: Responder) {
        if let Err(failure) = check_custom_type(&params.custom_type) {
            return reply.fail(failure);
        }
        let agent = self.agent();
        if !is_large(json::estimate_size(&params.data)) {
            let entry = agent.session_mut().append_custom(&params.custom_type, params.data);
            agent.log.announce_entry(entry);
            return reply.reply::<AppendEntry>(Ok(appended(&agent, entry)));
        }
        self.waits.answer_later::<AppendEntry>(reply, async move {
            let entry = agent.log.record_large_custom(params.custom_type, params.data).await;
            Ok(appended(&agent, entry))
        });
    }
}

fn appended(agent: &Agent, entry: EntryRef) -> Appended {
    let entry_id = agent.session().id(entry).to_owned();
    Appended { entry_id }
}

impl Conversation {
    /// Records the messages of `send_message` that no request has taken.
    pub(super) fn record_notes(&self) {
        for note in self.agent.queues.take_notes() {
            let message = self.agent.log.record(note);
            self.agent.log.announce(&message);
        }
    }
}

fn empty_answer(cancelled: bool) -> UiAnswer {
    UiAnswer {
        value: None,
        confirmed: None,
        cancelled,
    }
}

/// rang acts on its own entries, so nobody else may write one.
fn check_custom_type(name: &str) -> Result<(), Failure> {
    if name.is_empty() || name.starts_with("rang.") || name.starts_with("boomerang-") {
        let rule = "customType must not be empty, or start with \"rang.\" or \"boomerang-\"";
        return Err(ErrorCode::InvalidParams.because(rule));
    }
    Ok(())
}
