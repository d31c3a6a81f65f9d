//! Runs a user's check of the work as the model's own commands run: by the rules, in the sandbox, and on the record.

use std::io;
use std::time::{Duration, Instant};

use super::{Actor, Phase, Run};
use crate::changes::{Effect, UserCheck};
use crate::os::process::Shell;
use crate::permissions::Call;
use crate::permissions::bash_syntax::Script;
use crate::protocol::{Object, ToolCall, ToolOutput};
use crate::tools::effects::outcome_of;
use crate::tools::report_command;

impl Run<'_> {
    /// `purpose` takes the place of a tool's name in questions and reports.
    pub async fn run_check(&self, purpose: &str, command: &str, timeout: Duration) -> ToolOutput {
        self.enter(Phase::Checking);
        let agent = self.agent;
        let command = match self.check_in_copy(command).await {
            Ok(command) => command,
            Err(refusal) => return ToolOutput::error(refusal),
        };
        let command = command.as_str();
        let call = ToolCall {
            name: purpose.into(),
            arguments: Object::from_iter([("command".into(), command.into())]),
            ..ToolCall::default()
        };
        let script = Script::parse(command).await;
        let effect = Effect::of_user_check(&script);
        let subject = Call::Runs {
            script,
            unconfined: false,
        };
        let permission = self.authorize(&call, &subject).await;
        let _under_way = match permission {
            Ok(()) => self.ensure_checkpoint(&call, &effect).await,
            Err(_) => None,
        };
        let start = agent.changes.before_call(&effect, self.cancel).await;
        let run = async |shell: &dyn Fn() -> io::Result<Shell>| {
            let result = self.run_in(shell(), command, timeout).await;
            result.unwrap_or_else(|error| ToolOutput::error(error.to_string()))
        };
        let output = match permission {
            Ok(()) => self.guard_control_files(Actor::Confined, self.attend(&call, run)).await,
            Err(refusal) => ToolOutput::error(refusal),
        };
        let outcome = outcome_of(&output);
        agent
            .changes
            .after_call(start, purpose, &effect, &outcome, self.cancel)
            .await;
        self.enter(Phase::Finishing);
        output
    }

    async fn run_in(&self, shell: io::Result<Shell>, command: &str, timeout: Duration) -> io::Result<ToolOutput> {
        let started = Instant::now();
        let shell = shell?;
        let check = UserCheck::prepare(command, &shell).await;
        let (exit, mut tail) = shell.run(check.line(), Some(timeout), self.cancel).await?;
        let exit = check.verdict(exit, &mut tail.text).await;
        if exit.code().is_none() {
            tail.discard_spill().await;
        }
        Ok(report_command(exit, &tail, started.elapsed(), timeout.as_secs_f64()))
    }
}
