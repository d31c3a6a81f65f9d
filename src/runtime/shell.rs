//! The client's own `bash` command. It runs beside whatever else the session does.

use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use super::{Responder, Runtime};
use crate::agent::Agent;
use crate::process::{Capture, Exit, Progress};
use crate::protocol::command::Bash;
use crate::protocol::{BashMessage, BashResult, ErrorCode, Event, Message, now_ms};

impl Runtime {
    pub(super) fn run_command(
        &mut self,
        Bash {
            command,
            exclude_from_context,
        }: Bash,
        reply: Responder,
    ) {
        let (agent, cancel) = (self.conversation().agent.clone(), self.stop_commands.clone());
        let job = async move {
            let result = stream(&agent, &command, &reply, &cancel)
                .await
                .map_err(|error| ErrorCode::IoError.because(error.to_string()));
            let record = result.clone().ok().map(|result| {
                Message::BashExecution(BashMessage {
                    command,
                    result,
                    exclude_from_context,
                    timestamp: now_ms(),
                })
            });
            (record, reply, result)
        };
        self.commands.push(job.boxed_local());
    }

    pub(super) fn abort_commands(&mut self) {
        std::mem::replace(&mut self.stop_commands, self.stop.child_token()).cancel();
    }

    /// The record goes in the log before the client hears of it, unless a run is under way: then it waits for the end of that.
    pub(super) fn command_ended(&mut self, (record, reply, result): Finished) {
        self.unrecorded.extend(record);
        self.record_commands();
        reply.reply::<Bash>(result);
    }

    pub(super) fn record_commands(&mut self) {
        if self.work().is_none() {
            let agent = self.conversation().agent.clone();
            self.unrecorded.drain(..).for_each(|record| drop(agent.record(record)));
        }
    }
}

pub(super) type Finished = (Option<Message>, Responder, Result<BashResult, crate::protocol::Failure>);

async fn stream(
    agent: &Agent,
    command: &str,
    reply: &Responder,
    cancel: &CancellationToken,
) -> std::io::Result<BashResult> {
    let shell = agent.shell();
    let (mut running, mut capture) = (shell.start(command, None, cancel)?, Capture::new(&shell.spill_dir));
    let mut decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
    let mut report = |bytes: &[u8], is_last| {
        let mut delta = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let _ = decoder.decode_to_string(bytes, &mut delta, is_last);
        if !delta.is_empty() {
            agent.emit(Event::BashExecutionUpdate {
                id: reply.id.clone(),
                delta,
            });
        }
    };
    let exit = loop {
        match running.next().await? {
            Progress::Ended(exit) => break exit,
            Progress::Output(bytes) => {
                capture.push(bytes);
                report(bytes, false);
            }
        }
        cancel.run_until_cancelled(agent.host.pace()).await;
    };
    report(&[], true);
    let tail = capture.finish();
    Ok(BashResult {
        exit_code: exit.code(),
        cancelled: exit == Exit::Aborted,
        truncated: tail.truncated,
        full_output_path: tail
            .spill
            .clone()
            .and_then(Result::ok)
            .map(|path| path.to_string_lossy().into()),
        full_output_error: tail.spill.and_then(Result::err),
        output: tail.text,
    })
}
