//! What code checks once the model says that it has finished: that its changes were verified, and its answer's form.

use serde_json::Value;

use super::{Ending, FollowUps, Run};
use crate::config::Profile;
use crate::protocol::{ErrorCode, Failure, Message, Verification, json, text};

/// How often an answer that misses its schema is asked for again.
const MAX_CORRECTIONS: u32 = 2;
/// The validator recurses along references, so a chain of them is as deep as the schema is large.
const MAX_SCHEMA_OBJECTS: usize = 2000;
const REMINDER: &str = "Files changed, and no test, lint, type check or build has shown its exit code since. Run the \
                        checks that fit the change, or say why none can run.";

pub struct OutputSchema {
    schema: Value,
    validator: jsonschema::Validator,
}

impl OutputSchema {
    pub fn compile(schema: Value) -> Result<Self, Failure> {
        if json::depth(&schema) > json::MAX_DEPTH || objects_in(&schema) > MAX_SCHEMA_OBJECTS {
            let limits = format!("{} levels or {MAX_SCHEMA_OBJECTS} objects", json::MAX_DEPTH);
            return Err(ErrorCode::InvalidParams.because(format!("The output schema is over the limit of {limits}")));
        }
        let invalid = |error| ErrorCode::InvalidParams.because(format!("The output schema is not valid: {error}"));
        Ok(Self {
            validator: jsonschema::validator_for(&schema).map_err(invalid)?,
            schema,
        })
    }

    pub fn instruction(&self) -> Message {
        let ask = "Your final answer must be one JSON value that meets this schema, and nothing else:";
        Message::custom(
            "rang.output-schema",
            format!("{ask}\n{}", json::to_string(&self.schema)),
            false,
        )
    }

    /// The value in `answer`, which may be in a code fence, or what is wrong with it.
    fn check(&self, answer: &str) -> Result<Value, String> {
        let fenced = answer
            .split_once("```")
            .and_then(|(_, rest)| rest.rsplit_once("```"))
            .map(|(inside, _)| inside.trim_start_matches(char::is_alphabetic));
        let parsed = json::parse(answer.as_bytes())
            .or_else(|error| fenced.map_or(Err(error), |inside| json::parse(inside.as_bytes())));
        let value = parsed.map_err(|error| format!("it is not JSON ({error})"))?;
        let describe = |error: jsonschema::ValidationError| {
            format!(
                "at /{}: {}",
                error.instance_path().as_str().trim_start_matches('/'),
                text::clip(&error.to_string(), 300)
            )
        };
        let problems: Vec<_> = self.validator.iter_errors(&value).take(10).map(describe).collect();
        if problems.is_empty() {
            Ok(value)
        } else {
            Err(problems.join("; "))
        }
    }
}

fn objects_in(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(objects_in).sum(),
        Value::Object(fields) => 1 + fields.values().map(objects_in).sum::<usize>(),
        _ => 0,
    }
}

impl Run<'_> {
    /// In the disciplined profile, reminds the model once in a run of changes that it has not checked.
    pub async fn remind_if_unverified(&self, follow_ups: FollowUps) -> Ending {
        if self.agent.profile() != Profile::Disciplined || self.reminded.get() {
            return Ending::COMPLETED;
        }
        self.agent.evidence.tally().await;
        if self.account.borrow().verification() != Some(Verification::Unverified) {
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
