//! The form of a council's draft at each stage, and what it means for the ticket when one is adopted.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::event::{JournalEvent, Position, move_to};
use super::record::TicketRecord;
use super::validation::{self, Author};
use crate::protocol::json;
use crate::protocol::ticket::{Gate, Plan, Question, Spec, Stage, TicketState};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Interview {
    questions: Vec<Question>,
}

/// The JSON Schema that a draft has to meet.
pub(super) fn schema(stage: Stage) -> Value {
    let schema = match stage {
        Stage::Questions => schemars::schema_for!(Interview),
        Stage::Spec => schemars::schema_for!(Spec),
        Stage::Plan | Stage::Diff => schemars::schema_for!(Plan),
    };
    schema.into()
}

/// The events that make a draft the result of its round. The error says what is wrong with the draft.
pub(super) fn adoption_events(record: &TicketRecord, stage: Stage, draft: &Value) -> Result<Vec<JournalEvent>, String> {
    let adopted = match stage {
        Stage::Questions => return adopt_interview(json::convert(draft)?),
        Stage::Spec => {
            let spec = json::convert(draft)?;
            validation::validate_spec(&spec)?;
            JournalEvent::SpecSet(spec)
        }
        Stage::Plan | Stage::Diff => {
            let mut plan: Plan = json::convert(draft)?;
            validation::validate_plan(&plan, record, Author::Model)?;
            // Only the user can allow weaker tests, and nobody will read this plan.
            if record.config.auto_approve.contains(&Gate::Plan) {
                for unit in &mut plan.units {
                    unit.may_weaken_tests.clear();
                }
            }
            JournalEvent::PlanSet(plan)
        }
    };
    let mut events = vec![adopted];
    events.extend(move_to(
        Position::approval(stage),
        format!("The {stage} is ready for review"),
    ));
    Ok(events)
}

fn adopt_interview(interview: Interview) -> Result<Vec<JournalEvent>, String> {
    validation::validate_questions(&interview.questions)?;
    let count = interview.questions.len();
    let mut events = vec![JournalEvent::QuestionsSet(interview.questions)];
    if count == 0 {
        events.extend(move_to(Position::planning(Stage::Spec), "The council has no questions"));
    } else {
        let reason = format!("The council has {count} question(s)");
        events.extend(move_to(Position::of(TicketState::Interview), reason));
    }
    Ok(events)
}
