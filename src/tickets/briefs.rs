//! What a ticket's models are told.

use serde_json::Value;

use super::dossier::Dossier;
use crate::protocol::json;
use crate::protocol::ticket::{NoteSource, Stage, Unit};

/// Older notes are left out, except the user's.
const NOTES_SHOWN: usize = 5;

fn task(stage: Stage) -> &'static str {
    match stage {
        Stage::Questions => {
            "Draft the interview for this ticket: at most 10 questions for its author, whose answers would change \
             what gets built. Ask nothing that the repository answers. If the request is clear, ask none."
        }
        Stage::Spec => {
            "Draft the spec for this ticket: what is to be built, not how. Make each criterion something that can \
             be checked. For each skipped question, state what you assume."
        }
        Stage::Plan | Stage::Diff => {
            "Draft the plan for this ticket: as few units as will do, each small enough for one sitting and leaving \
             the repository working. Whoever does a unit sees the ticket, the spec and that unit, and nothing else. \
             Give each unit verify commands that fail before it is done and pass after, also once all later units \
             are done. The work starts in a fresh checkout, so put what that needs in setup."
        }
    }
}

fn element(name: &str, body: &str) -> String {
    if body.trim().is_empty() {
        String::new()
    } else {
        format!("<{name}>\n{}\n</{name}>\n", body.trim())
    }
}

fn list(title: &str, items: &[String]) -> String {
    let lines: String = items.iter().map(|item| format!("\n- {item}")).collect();
    if items.is_empty() {
        String::new()
    } else {
        format!("\n{title}:{lines}")
    }
}

fn request(ticket: &Dossier) -> String {
    element(
        "ticket",
        &format!("{}\n\n{}", ticket.charter.title, ticket.charter.description),
    )
}

/// The same for every member.
fn background(ticket: &Dossier, stage: Stage) -> String {
    let planning = &ticket.planning;
    let answers = planning.questions.iter().map(|question| {
        format!(
            "{}\nAnswer: {}\n",
            question.text,
            question.answer.as_deref().unwrap_or("(skipped)")
        )
    });
    let mut text = request(ticket) + &element("interview", &answers.collect::<String>());
    let spec_name = if stage == Stage::Spec { "rejected_spec" } else { "spec" };
    text.extend(
        planning
            .spec
            .iter()
            .map(|spec| element(spec_name, &json::to_string(spec))),
    );
    if stage == Stage::Plan {
        text.extend(
            planning
                .plan
                .iter()
                .map(|plan| element("rejected_plan", &json::to_string(plan))),
        );
        let planned = planning.plan.iter().flat_map(|plan| &plan.units);
        let done: Vec<_> = planned
            .filter(|unit| ticket.is_finished(&unit.id))
            .map(|unit| unit.id.clone())
            .collect();
        text += &element(
            "done",
            &list("These units are done, and stay in the plan as they are", &done),
        );
    }
    text + &element("feedback_from_the_user", &planning.advice.join("\n\n"))
}

fn numbered(drafts: &[String]) -> String {
    drafts
        .iter()
        .zip(1..)
        .map(|(draft, number)| format!("<draft number=\"{number}\">\n{draft}\n</draft>\n"))
        .collect()
}

pub(super) fn draft(ticket: &Dossier, stage: Stage) -> String {
    format!(
        "{}\n{} Look at the repository first.",
        background(ticket, stage),
        task(stage)
    )
}

pub(super) fn vote(ticket: &Dossier, stage: Stage, drafts: &[String]) -> String {
    format!(
        "{}{}{}\nScore each of these drafts from 0 to 20 on each quality. Judge what they say, not how long they are.",
        background(ticket, stage),
        element("what_the_authors_were_asked", task(stage)),
        numbered(drafts)
    )
}

pub(super) fn refine(ticket: &Dossier, stage: Stage, own: &Value, others: &[String]) -> String {
    format!(
        "{}{}{}{}\nYour draft won the vote. Fold in what the other drafts do better, without making it longer than \
         it has to be, and give the whole result.",
        background(ticket, stage),
        element("what_the_authors_were_asked", task(stage)),
        element("your_draft", &own.to_string()),
        numbered(others)
    )
}

pub(super) fn attempt(ticket: &Dossier, unit: &Unit) -> String {
    let spec = ticket.approved_spec().map(|spec| {
        let served = spec
            .criteria
            .iter()
            .filter(|criterion| unit.spec_refs.is_empty() || unit.spec_refs.contains(&criterion.id));
        let criteria: Vec<_> = served.map(|criterion| criterion.text.clone()).collect();
        let lists = [
            ("Constraints", &spec.constraints),
            ("Out of scope", &spec.out_of_scope),
            ("Assumptions", &spec.assumptions),
            ("Criteria", &criteria),
        ];
        spec.problem.clone() + &lists.map(|(title, items)| list(title, items)).concat()
    });
    let lists = [
        ("Files to change", &unit.target_files),
        ("Acceptance", &unit.acceptance),
        ("Checks that must exit with 0", &unit.verify),
    ];
    let definition = unit.objective.clone() + &lists.map(|(title, items)| list(title, items)).concat();
    let notes = ticket.notes(&unit.id);
    let shown = notes
        .iter()
        .enumerate()
        .filter(|(place, note)| note.source == NoteSource::User || place + NOTES_SHOWN >= notes.len());
    let notes = shown.map(|(_, note)| match (note.source, &note.snapshot) {
        (NoteSource::User, _) => format!("From the user: {}\n\n", note.text),
        (_, None) => format!("{}\n\n", note.text),
        (_, Some(name)) => format!(
            "{}\nIts changes were undone; `git show {name}` shows them.\n\n",
            note.text
        ),
    });
    format!(
        "{}{}{}{}\nDo this one unit of the ticket, and no more. Leave git alone: the server runs the checks, and \
         commits if they pass. If you cannot finish, report what you tried and what you would try next.",
        request(ticket),
        element("spec", &spec.unwrap_or_default()),
        element("unit", &definition),
        element("notes_from_earlier_attempts", &notes.collect::<String>()),
    )
}
