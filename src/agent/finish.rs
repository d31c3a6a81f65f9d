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
        if self.agent.profile() != Profile::Disciplined || self.reminded.get() {
            return Ending::COMPLETED;
        }
        self.agent.changes.update_reports().await;
        if self.report.borrow().verification() != Some(Verification::Unverified) {
            return Ending::COMPLETED;
        }
        self.reminded.set(true);
        self.converse(
            vec![Message::custom("rang.verify-reminder", REMINDER, true)],
            follow_ups,
        )
        .await
    }

    /// Holds the model's last answer to a schema.
    pub async fn require_output(&self, schema: &OutputSchema) -> Ending {
        let mut corrections = 0;
        loop {
            let answer = self
                .agent
                .session()
                .context()
                .items()
                .iter()
                .rfind(|item| item.message.as_assistant().is_some())
                .map(|item| item.message.text());
            let problem = match schema.check(&answer.unwrap_or_default()) {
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
            let again = Message::custom(
                "rang.output-schema",
                format!("{problem}\nAnswer again, with the JSON value alone."),
                true,
            );
            match self.converse(vec![again], FollowUps::Leave).await {
                ending if ending.is_completed() => {}
                ending => return ending,
            }
        }
    }
}
