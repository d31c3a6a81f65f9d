//! What code checks once the model says that it has finished: that its changes were verified, and its answer's form.

use super::{Ending, FollowUps, OutputSchema, Run};
use crate::config::Profile;
use crate::protocol::{Message, Verification};

/// How often an answer that misses its schema is asked for again.
const MAX_CORRECTIONS: u32 = 2;
const REMINDER: &str = "Files changed, and no test, lint, type check or build has shown its exit code since. Run the \
                        checks that fit the change, or say why none can run.";

impl Run<'_> {
    /// In the disciplined profile, reminds the model once in a run of changes that it has not checked.
    pub async fn remind_if_unverified(&self, follow_ups: FollowUps) -> Ending {
        if self.agent.project().profile != Profile::Disciplined || self.has_reminded.get() {
            return Ending::COMPLETED;
        }
        self.agent.changes.update_reports().await;
        if self.report.borrow().verification() != Some(Verification::Unverified) {
            return Ending::COMPLETED;
        }
        self.has_reminded.set(true);
        let reminder = Message::custom("rang.verify-reminder", REMINDER, true);
        self.converse(vec![reminder], follow_ups).await
    }

    /// Checks the model's last answer against a schema, and asks for a correction if it does not meet it.
    pub async fn require_output(&self, schema: &OutputSchema) -> Ending {
        let mut corrections = 0;
        loop {
            let problem = match schema.check(&self.last_answer()) {
                Ok(output) => {
                    return Ending {
                        output: Some(output),
                        ..Ending::COMPLETED
                    };
                }
                Err(problem) => format!("The answer does not meet the output schema: {problem}"),
            };
            if corrections == MAX_CORRECTIONS {
                return Ending::failed(problem);
            }
            corrections += 1;
            let text = format!("{problem}\nAnswer again, with the JSON value alone.");
            let request = Message::custom("rang.output-schema", text, true);
            let ending = self.converse(vec![request], FollowUps::Leave).await;
            if !ending.is_completed() {
                return ending;
            }
        }
    }

    fn last_answer(&self) -> String {
        let session = self.agent.session();
        let items = session.context().items();
        let reply = items.iter().rfind(|item| item.message.as_assistant().is_some());
        reply.map(|item| item.message.text()).unwrap_or_default()
    }
}
