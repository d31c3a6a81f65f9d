//! Applies the rules to a call, and asks the user what they leave open.

use std::cell::Cell;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::Agent;
use crate::host::AskError;
use crate::permissions::{Call, Verdict};
use crate::protocol::command::ExtensionUiResponse;
use crate::protocol::{
    ALLOW_ALWAYS, ALLOW_ONCE, Command, DENY, DENY_WITH_FEEDBACK, Event, Need, NoticeLevel, PermissionQuestion,
    ToolCall, UiRequest, text,
};

/// One question is open at a time. The calls behind it are judged again afterwards, so an answer can settle them too.
#[derive(Default)]
pub(super) struct Consent {
    turn: Mutex<()>,
    denials: Cell<u64>,
}

impl Agent {
    /// The error tells the model why the call does not run.
    pub(super) async fn authorize(
        &self,
        call: &ToolCall,
        subject: &Call<'_>,
        cancel: &CancellationToken,
    ) -> Result<(), String> {
        let project = self.project();
        let (denials, mut turn) = (self.consent.denials.get(), None);
        loop {
            match project.policy.judge(subject) {
                Verdict::Allow => return Ok(()),
                Verdict::Deny(why) => return Err(format!("Permission denied: {why}.")),
                Verdict::Ask(_) if turn.is_none() => turn = Some(self.consent.turn.lock().await),
                Verdict::Ask(_) if self.consent.denials.get() > denials => {
                    return Err("Permission denied: another call of this turn was not allowed.".into());
                }
                Verdict::Ask(needs) => {
                    return self.put_to_user(call, needs, cancel).await.inspect_err(|_| {
                        self.consent
                            .denials
                            .update(|denials| denials + u64::from(!self.host.client.gone.is_cancelled()))
                    });
                }
            }
        }
    }

    async fn put_to_user(&self, call: &ToolCall, needs: Vec<Need>, cancel: &CancellationToken) -> Result<(), String> {
        let (project, wanted) = (self.project(), describe(&needs));
        let timeout = Some(project.config.settings.permission_timeout().as_millis() as u64);
        let permission = PermissionQuestion {
            tool_call_id: Some(call.id.clone()).filter(|id| !id.is_empty()),
            tool_name: call.name.clone(),
            args: call.arguments.clone(),
            needs: needs.clone(),
        };
        // The user has to see the whole line, not only the part that the rules stop at.
        let line = call
            .argument("command")
            .filter(|line| needs.iter().all(|need| need.pattern != *line));
        let title = text::printable(&format!(
            "Allow {wanted}?{}",
            line.map(|line| format!("\n{line}")).unwrap_or_default()
        ));
        let options = [ALLOW_ONCE, ALLOW_ALWAYS, DENY, DENY_WITH_FEEDBACK]
            .map(String::from)
            .to_vec();
        let answer = match self
            .ask_user(
                UiRequest::Select {
                    title,
                    options,
                    timeout,
                    permission: Some(permission),
                },
                cancel,
            )
            .await
        {
            Ok(answer) => answer.value.filter(|_| answer.cancelled != Some(true)),
            Err(AskError::Aborted) => return Err("The call was aborted before it ran".into()),
            Err(error) => {
                let why = if error == AskError::Gone {
                    "nobody can be asked"
                } else {
                    "the user did not answer"
                };
                let notice = format!(
                    "Denied {wanted}, as {why}. To allow it, start rang with {}",
                    flag_for(&needs)
                );
                self.host.warn(&notice);
                self.notify(NoticeLevel::Warning, &notice);
                return Err(format!(
                    "Permission denied: {wanted} needs the user's consent, and {why}. Go on without it, and say so."
                ));
            }
        };
        match answer.as_deref() {
            Some(ALLOW_ONCE) => Ok(()),
            Some(ALLOW_ALWAYS) => {
                project
                    .policy
                    .approvals
                    .save(&needs)
                    .unwrap_or_else(|failure| self.host.warn(&format!("{failure}; allowed only this once")));
                Ok(())
            }
            Some(DENY_WITH_FEEDBACK) => {
                let question = UiRequest::Input {
                    title: "What should the model do instead?".into(),
                    placeholder: None,
                    timeout,
                };
                let feedback = self
                    .ask_user(question, cancel)
                    .await
                    .ok()
                    .and_then(|answer| answer.value)
                    .filter(|text| !text.trim().is_empty());
                Err(format!(
                    "Permission denied by the user.{}",
                    feedback.map(|text| format!(" They say: {text}")).unwrap_or_default()
                ))
            }
            _ => Err("Permission denied by the user.".into()),
        }
    }

    /// Shows a dialog in the client, and waits for the answer.
    pub async fn ask_user(
        &self,
        request: UiRequest,
        cancel: &CancellationToken,
    ) -> Result<ExtensionUiResponse, AskError> {
        let timeout = request.timeout_ms().map(Duration::from_millis);
        // The client knows a ticket's session by the one that it was started from.
        let handle = self.handle.split('/').next().unwrap_or_default().into();
        match self
            .host
            .client
            .ask(&handle, |id| Event::ExtensionUiRequest { id, request }, timeout, cancel)
            .await?
        {
            Command::ExtensionUiResponse(answer) => Ok(answer),
            other => Err(AskError::Malformed(format!("it is a {}", other.name()))),
        }
    }
}

fn describe(needs: &[Need]) -> String {
    let one = |Need {
                   permission, pattern, ..
               }: &Need| match permission.as_str() {
        "external_directory" => format!("a write outside the workspace, to {pattern}"),
        "control_file" => format!("a write to {pattern}, which git or rang will obey"),
        "unconfined" => format!("running outside the sandbox: {pattern}"),
        _ if pattern == "*" => format!("the tool {permission}"),
        _ => format!("{permission}: {pattern}"),
    };
    needs.iter().map(one).collect::<Vec<_>>().join(", and ")
}

fn flag_for(needs: &[Need]) -> String {
    let rule = |need: &Need| match &need.always {
        _ if need.permission == "unconfined" => None,
        Some(pattern) if pattern != "*" && !pattern.contains([',', '\'']) => {
            Some(format!("{}:{pattern}=allow", need.permission))
        }
        _ => Some(format!("{}=allow", need.permission)),
    };
    needs
        .iter()
        .map(rule)
        .collect::<Option<Vec<_>>>()
        .map_or("--permission-preset full-access".into(), |rules| {
            format!("--permission '{}'", rules.join(","))
        })
}
