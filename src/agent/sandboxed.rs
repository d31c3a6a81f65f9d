//! Attends a command in the sandbox: asks the user about the hosts that it wants, and reports what was refused.

use std::io;
use std::rc::Rc;

use super::Run;
use crate::os::process::{Pause, Shell};
use crate::permissions::{Call, CommandSlot};
use crate::protocol::{ToolCall, ToolOutput};
use crate::tools::add_refusals;

impl Run<'_> {
    /// `work` gets the means to make a confined shell. What it leaves running can raise no more questions.
    pub(super) async fn attend(
        &self,
        call: &ToolCall,
        work: impl AsyncFnOnce(&dyn Fn() -> io::Result<Shell>) -> ToolOutput,
    ) -> ToolOutput {
        let agent = self.agent;
        let slot = self.take_slot();
        let monitor = &slot.monitor;
        let mut questions = monitor.begin_command();
        let pause = Rc::new(Pause::default());
        let ended = self.cancel.child_token();
        let shell = || {
            let mut shell = agent.confined_shell(&slot)?;
            shell.pause = pause.clone();
            Ok(shell)
        };
        let working = async {
            let output = work(&shell).await;
            ended.cancel();
            output
        };
        let answering = async {
            while let Some(Some(question)) = ended.run_until_cancelled(questions.recv()).await {
                let project = agent.project();
                let subject = Call::Connects { host: &question.host };
                let asking = agent.consent.authorize(&project, call, &subject, &ended);
                let answer = pause.during(asking).await;
                if ended.is_cancelled() {
                    monitor.note_unanswered(&question.host);
                } else {
                    // The connection may have been given up in the meantime.
                    let _ = question.answer.send(answer);
                }
            }
        };
        let (mut output, ()) = tokio::join!(working, answering);
        if let Some(report) = monitor.report(output.is_error) {
            add_refusals(&mut output, report);
        }
        if slot.prepare_next() {
            self.prepared_slot.set(Some(slot));
        }
        output
    }

    fn take_slot(&self) -> CommandSlot {
        let prepared = self.prepared_slot.take();
        // A sandbox cannot signal a process that a job has started just after the sandbox was set up.
        let has_jobs = !self.agent.owner.jobs().is_empty();
        prepared.filter(|_| !has_jobs).unwrap_or_default()
    }
}
