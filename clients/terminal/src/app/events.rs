//! What the server's records do to the screen.

use std::time::Instant;

use rang::protocol::reply::Queued;
use rang::protocol::{
    Event, Message, NoticeLevel, Outcome, Record, Retry, Settled, TaskStatus, UiRequest, Verification,
};

use super::App;
use crate::chat::{Content, Report};

impl App {
    pub fn on_record(&mut self, record: Record) {
        match record {
            Record::Event { event, .. } => self.on_event(event),
            Record::Response(response) => {
                match response.id.as_ref().and_then(|id| self.pending.remove(&id.as_u64()?)) {
                    Some(then) => then(self, response),
                    None => response.error.into_iter().for_each(|error| self.fail(&error)),
                }
            }
            Record::Header(_) => {}
        }
    }

    fn on_event(&mut self, event: Event) {
        let follows_handoff = std::mem::take(&mut self.has_just_folded);
        match event {
            Event::AgentStart => _ = self.work.run.get_or_insert_with(Instant::now),
            Event::AgentSettled(settled) => self.settle(settled),
            Event::MessageUpdate {
                assistant_message_event,
                ..
            } => self.chat.stream(assistant_message_event),
            Event::MessageEnd { message } => {
                // The user's own command has been on screen since it was typed.
                if !matches!(*message, Message::BashExecution(_)) {
                    self.chat.add_message(&message);
                }
                self.is_stale = true;
            }
            Event::ToolExecutionUpdate {
                tool_call_id,
                partial_result,
                ..
            } => {
                self.chat.update_tool(&tool_call_id, |tool| tool.show(&partial_result));
            }
            Event::ToolExecutionEnd {
                tool_call_id,
                result,
                is_error,
                ..
            } => {
                self.chat
                    .update_tool(&tool_call_id, |tool| tool.finish(&result, is_error));
            }
            Event::BashExecutionUpdate { id: Some(id), delta } => {
                self.chat.update_tool(&format!("!{id}"), |tool| tool.append(&delta))
            }
            Event::QueueUpdate { steering, follow_up } => self.work.queued = Some(Queued { steering, follow_up }),
            Event::SessionInfoChanged { .. } | Event::ThinkingLevelChanged { .. } => self.is_stale = true,

            Event::CompactionStart { .. } => self.begin_phase("Compacting".into()),
            Event::CompactionEnd {
                result, error_message, ..
            } => {
                (self.work.phase, self.is_stale) = (None, true);
                if let Some(done) = result {
                    let tokens = Some((done.tokens_before, done.estimated_tokens_after));
                    self.chat.push(Content::Compaction {
                        summary: done.summary,
                        tokens,
                    });
                }
                error_message
                    .into_iter()
                    .for_each(|error| self.notice(NoticeLevel::Error, &error));
            }
            Event::AutoRetryStart(retry) => self.begin_phase(describe(&retry)),
            Event::AutoRetryEnd { .. } => self.work.phase = None,
            Event::SummarizationRetryScheduled(retry) => {
                self.notice(
                    NoticeLevel::Warning,
                    &format!("{}: {}", describe(&retry), retry.error_message),
                );
            }

            Event::BoomerangStart { task, .. } => {
                self.chat.start_task(Some(task));
                (self.work.task, self.is_stale) = (Some("task".into()), true);
                self.work.run.get_or_insert_with(Instant::now);
            }
            Event::BoomerangProgress {
                pass,
                passes,
                step,
                steps,
                ..
            } => {
                let counts = [("rethrow", pass, passes), ("chain", step, steps)]
                    .into_iter()
                    .filter(|(.., all)| *all > 1);
                let parts: Vec<_> = counts.map(|(name, at, all)| format!("{name} {at}/{all}")).collect();
                self.work.task = Some(if parts.is_empty() {
                    "task".into()
                } else {
                    parts.join(" · ")
                });
            }
            Event::BoomerangEnd {
                status,
                handoff,
                tokens_before,
                tokens_after,
                ..
            } => {
                let (tokens_saved, folds) = (
                    tokens_before.saturating_sub(tokens_after),
                    status != TaskStatus::Cancelled,
                );
                // The model can fold turns that began before any task did, and only the session knows which.
                if folds && !self.chat.task_has_turns() {
                    self.load_chat();
                }
                self.chat.end_task(folds.then_some(Report {
                    status: Some(status),
                    handoff,
                    tokens_saved,
                    is_estimate: false,
                }));
                (self.work.task, self.is_stale, self.has_just_folded) = (None, true, folds);
            }

            // This notice is for clients that show no handoff.
            Event::ExtensionUiRequest {
                request: UiRequest::Notify { notify_type, .. },
                ..
            } if follows_handoff && notify_type != NoticeLevel::Error => {}
            Event::ExtensionUiRequest { id, request } => self.on_ui_request(id, request),
            Event::RequestCancelled { id } => self.layers.retain(|layer| layer.request.as_ref() != Some(&id)),
            Event::ExtensionError {
                extension_path,
                event,
                error,
            } => {
                self.notice(NoticeLevel::Error, &format!("{extension_path} ({event}): {error}"));
            }
            Event::TicketUpdate(card) => self.on_ticket_update(card),
            Event::TicketLog { ticket_id, line } => self.tickets.on_log_line(&ticket_id, line),
            _ => {}
        }
    }

    pub(super) fn begin_phase(&mut self, name: String) {
        self.work.phase = Some((name, Instant::now()));
    }

    fn settle(
        &mut self,
        Settled {
            outcome,
            error,
            verification,
            ..
        }: Settled,
    ) {
        (self.work.run, self.work.phase, self.is_stale) = (None, None, true);
        match (outcome, verification) {
            (Outcome::Failed | Outcome::Limit, _) => {
                self.notice(NoticeLevel::Error, error.as_deref().unwrap_or("The run failed"))
            }
            (Outcome::Aborted, _) => self.notice(NoticeLevel::Warning, "Aborted"),
            (_, Some(Verification::Failed)) => {
                self.notice(NoticeLevel::Warning, "A check failed after the last change")
            }
            (_, Some(Verification::Unverified)) => self.notice(NoticeLevel::Info, "No check ran after the last change"),
            _ => {}
        }
    }
}

fn describe(
    Retry {
        attempt,
        max_attempts,
        delay_ms,
        ..
    }: &Retry,
) -> String {
    format!("Retry {attempt}/{max_attempts} after {}s", delay_ms.div_ceil(1000))
}
