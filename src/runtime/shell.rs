//! The client's own `bash` command. It runs beside whatever else the session does.

use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use super::{Responder, Runtime};
use crate::agent::Agent;
use crate::process::{Capture, Exit, PlainText, Progress};
use crate::protocol::command::Bash;
use crate::protocol::{BashMessage, BashResult, ErrorCode, Event, Failure, Message, now_ms};

/// A command that has ended, and has not been answered yet.
pub(super) struct Finished {
    request: Bash,
    reply: Responder,
    result: Result<BashResult, Failure>,
    timestamp: i64,
}

impl Runtime {
    pub(super) fn run_command(&mut self, request: Bash, reply: Responder) {
        let agent = self.conversation().agent.clone();
        let cancel = self.stop_commands.clone();
        let job = async move {
            let result = stream(&agent, &request.command, &reply, &cancel).await;
            Finished {
                request,
                reply,
                result: result.map_err(|error| ErrorCode::IoError.because(error.to_string())),
                timestamp: now_ms(),
            }
        };
        self.commands.push(job.boxed_local());
    }

    pub(super) fn abort_commands(&mut self) {
        self.stop_commands.cancel();
        self.stop_commands = self.stop.child_token();
    }

    /// The record goes in the log before the client hears of it. If a run is under way, the record waits for its end.
    pub(super) fn command_ended(&mut self, finished: Finished) {
        if let Ok(result) = &finished.result {
            self.unrecorded.push(Message::BashExecution(BashMessage {
                command: finished.request.command,
                result: result.clone(),
                exclude_from_context: finished.request.exclude_from_context,
                timestamp: finished.timestamp,
            }));
        }
        self.record_commands();
        finished.reply.reply::<Bash>(finished.result);
    }

    pub(super) fn record_commands(&mut self) {
        if self.work().is_none() {
            let agent = self.conversation().agent.clone();
            for record in self.unrecorded.drain(..) {
                agent.record(record);
            }
        }
    }
}

/// Runs a command, and sends its output to the client as it comes.
async fn stream(
    agent: &Agent,
    command: &str,
    reply: &Responder,
    cancel: &CancellationToken,
) -> std::io::Result<BashResult> {
    let shell = agent.shell();
    let mut running = shell.start(command, None, cancel)?;
    let mut capture = Capture::new(&shell);
    let mut plain_text = PlainText::new(&shell);
    let send_update = |delta: String| {
        if !delta.is_empty() {
            let id = reply.id.clone();
            agent.emit(Event::BashExecutionUpdate { id, delta });
        }
    };
    let exit = loop {
        match running.next().await? {
            Progress::Ended(exit) => break exit,
            Progress::Output(bytes) => {
                capture.push(bytes);
                send_update(plain_text.push(bytes));
            }
        }
        cancel.run_until_cancelled(agent.host.wait_for_reader()).await;
    };
    send_update(plain_text.finish());

    let tail = capture.finish();
    let spill_path = tail.spill.clone().and_then(Result::ok);
    Ok(BashResult {
        exit_code: exit.code(),
        cancelled: exit == Exit::Aborted,
        truncated: tail.truncated,
        full_output_path: spill_path.map(|path| path.to_string_lossy().into()),
        full_output_error: tail.spill.and_then(Result::err),
        output: tail.text,
    })
}
