//! What makes questions, a spec, a plan, a ballot and a review valid.
//!
//! The error of each function lists every problem, so that a model can correct them all in one answer.

use std::collections::HashSet;
use std::path::{Component, Path};

use super::plan;
use super::record::TicketRecord;
use crate::protocol::ticket::{Assessment, Criterion, Plan, Question, QuestionKind, ReviewFinding, Score, Spec, Unit};

const MAX_QUESTIONS: usize = 10;
const MAX_UNITS: usize = 500;
const MAX_ID_BYTES: usize = 64;
const MAX_MARK: u32 = 20;

/// Who wrote a plan. Only a model has to say why a unit has no verify commands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Author {
    User,
    Model,
}

pub(super) fn validate_questions(questions: &[Question]) -> Result<(), String> {
    let mut problems = Vec::new();
    if questions.len() > MAX_QUESTIONS {
        problems.push(format!("there are more than {MAX_QUESTIONS} questions"));
    }
    problems.extend(id_problems("question", questions.iter().map(|question| &question.id)));
    for question in questions {
        let id = &question.id;
        if is_blank(&question.text) {
            problems.push(format!("question {id} has no text"));
        }
        if question.kind != QuestionKind::Text && question.options.len() < 2 {
            problems.push(format!("question {id} needs options"));
        }
        if question.answer.is_some() {
            problems.push(format!("question {id} has an answer, which only the user gives"));
        }
    }
    into_result(problems)
}

pub(super) fn validate_spec(spec: &Spec) -> Result<(), String> {
    let mut problems = Vec::new();
    if is_blank(&spec.problem) {
        problems.push("the problem is empty".into());
    }
    if spec.criteria.is_empty() {
        problems.push("there are no criteria".into());
    }
    let ids = spec.criteria.iter().map(|criterion| &criterion.id);
    problems.extend(id_problems("criterion", ids));
    if spec.criteria.iter().any(|criterion| is_blank(&criterion.text)) {
        problems.push("a criterion is empty".into());
    }
    into_result(problems)
}

pub(super) fn validate_plan(plan: &Plan, record: &TicketRecord, author: Author) -> Result<(), String> {
    if plan.units.is_empty() || plan.units.len() > MAX_UNITS {
        return Err(format!("a plan has 1 to {MAX_UNITS} units"));
    }
    let mut problems = id_problems("unit", plan.units.iter().map(|unit| &unit.id));
    problems.extend(unit_problems(&plan.units, author));
    // A duplicate id or an unknown dependency would look like a cycle too.
    if problems.is_empty() {
        problems.extend(cycle_problem(&plan.units));
    }
    if let Some(spec) = record.approved_spec() {
        problems.extend(coverage_problems(&plan.units, spec));
    }
    problems.extend(path_problems(plan));
    problems.extend(command_problems(plan));
    problems.extend(finished_unit_problems(plan, record));
    into_result(problems)
}

/// The voter was shown `draft_count` drafts, numbered from 1.
pub(super) fn validate_ballot(scores: &[Score], draft_count: usize) -> Result<(), String> {
    let mut problems = Vec::new();
    let mut scored_drafts: Vec<usize> = scores.iter().map(|score| score.draft).collect();
    scored_drafts.sort_unstable();
    if scored_drafts != Vec::from_iter(1..=draft_count) {
        problems.push(format!("each draft from 1 to {draft_count} needs one score"));
    }
    if scores.iter().flat_map(Score::marks).any(|mark| mark > MAX_MARK) {
        problems.push(format!("marks go from 0 to {MAX_MARK}"));
    }
    into_result(problems)
}

pub(super) fn validate_review(
    assessments: &[Assessment],
    findings: &[ReviewFinding],
    criteria: &[Criterion],
) -> Result<(), String> {
    let mut problems = Vec::new();
    for Criterion { id, .. } in criteria {
        let count = assessments.iter().filter(|given| given.criterion == *id).count();
        if count != 1 {
            problems.push(format!("criterion {id} needs one assessment"));
        }
    }
    let assessed_ids = assessments.iter().map(|assessment| &assessment.criterion);
    let broken_ids = findings.iter().filter_map(|finding| finding.criterion.as_ref());
    for id in assessed_ids.chain(broken_ids) {
        if !criteria.iter().any(|criterion| criterion.id == *id) {
            problems.push(format!("there is no criterion {id}"));
        }
    }
    for assessment in assessments {
        problems.extend(assessment_problem(assessment, findings));
    }
    problems.extend(findings.iter().filter_map(finding_problem));
    into_result(problems)
}

fn assessment_problem(assessment: &Assessment, findings: &[ReviewFinding]) -> Option<String> {
    let id = &assessment.criterion;
    if is_blank(&assessment.reason) {
        return Some(format!("the assessment of {id} has no reason"));
    }
    let is_fault = |finding: &ReviewFinding| finding.must_fix && finding.criterion.as_ref() == Some(id);
    if !assessment.met && !findings.iter().any(is_fault) {
        return Some(format!(
            "{id} is not met, so it needs a finding with that criterion and mustFix"
        ));
    }
    None
}

fn finding_problem(finding: &ReviewFinding) -> Option<String> {
    let file = &finding.file;
    if !is_inside_repository(file) {
        Some(format!("the path {file:?} is not relative to the repository"))
    } else if finding.line == Some(0) {
        Some(format!("the lines of {file} count from 1"))
    } else if is_blank(&finding.problem) {
        Some(format!("a finding in {file} names no problem"))
    } else {
        None
    }
}

fn id_problems<'a>(kind: &str, ids: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut problems = Vec::new();
    let mut seen = HashSet::new();
    for id in ids {
        let has_plain_characters = id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        if !has_plain_characters || id.is_empty() || id.len() > MAX_ID_BYTES {
            problems.push(format!(
                "the {kind} id {id:?} must be 1 to {MAX_ID_BYTES} letters, digits, dots, - or _"
            ));
        }
        if !seen.insert(id) {
            problems.push(format!("the {kind} id {id} is a duplicate"));
        }
    }
    problems
}

fn unit_problems(units: &[Unit], author: Author) -> Vec<String> {
    let known_ids: HashSet<&String> = units.iter().map(|unit| &unit.id).collect();
    let mut problems = Vec::new();
    for unit in units {
        let id = &unit.id;
        if is_blank(&unit.objective) {
            problems.push(format!("unit {id} has no objective"));
        }
        let lacks_reason = unit.unverifiable.as_deref().is_none_or(is_blank);
        if author == Author::Model && unit.verify.is_empty() && lacks_reason {
            problems.push(format!("unit {id} needs verify commands, or a reason in unverifiable"));
        }
        for dependency in &unit.depends_on {
            if !known_ids.contains(dependency) {
                problems.push(format!("unit {id} depends on the unknown unit {dependency}"));
            }
        }
    }
    problems
}

fn cycle_problem(units: &[Unit]) -> Option<String> {
    let ordered = plan::in_dependency_order(units);
    let ordered_ids: HashSet<&String> = ordered.iter().map(|unit| &unit.id).collect();
    let mut stuck_ids = Vec::new();
    for unit in units {
        if !ordered_ids.contains(&unit.id) {
            stuck_ids.push(unit.id.as_str());
        }
    }
    if stuck_ids.is_empty() {
        return None;
    }
    Some(format!("a cycle of dependencies holds up {}", stuck_ids.join(", ")))
}

/// Units may refer only to the spec's criteria, and each criterion needs a unit.
fn coverage_problems(units: &[Unit], spec: &Spec) -> Vec<String> {
    let known_criteria: HashSet<&String> = spec.criteria.iter().map(|criterion| &criterion.id).collect();
    let mut covered_criteria = HashSet::new();
    let mut problems = Vec::new();
    for unit in units {
        for criterion_id in &unit.spec_refs {
            covered_criteria.insert(criterion_id);
            if !known_criteria.contains(criterion_id) {
                problems.push(format!(
                    "unit {} refers to the unknown criterion {criterion_id}",
                    unit.id
                ));
            }
        }
    }
    for criterion in &spec.criteria {
        if !covered_criteria.contains(&criterion.id) {
            problems.push(format!("no unit has the criterion {} in its specRefs", criterion.id));
        }
    }
    problems
}

fn path_problems(plan: &Plan) -> Vec<String> {
    let targets = plan.units.iter().flat_map(|unit| &unit.target_files);
    let test_files = plan.units.iter().flat_map(|unit| &unit.may_weaken_tests);
    let mut problems = Vec::new();
    for path in targets.chain(test_files).chain(&plan.copy) {
        if !is_inside_repository(path) {
            problems.push(format!("the path {path:?} is outside the repository's files"));
        }
    }
    problems
}

fn is_inside_repository(path: &str) -> bool {
    if is_blank(path) || path.starts_with("~/") || path.contains(['\n', '\0']) {
        return false;
    }
    Path::new(path).components().all(|component| match component {
        Component::Normal(name) => !name.eq_ignore_ascii_case(".git"),
        Component::CurDir => true,
        Component::ParentDir | Component::RootDir | Component::Prefix(_) => false,
    })
}

fn command_problems(plan: &Plan) -> Vec<String> {
    let checks = plan::all_checks(plan);
    let mut problems = Vec::new();
    if checks.is_empty() {
        problems.push("no unit has a verify command, and there are no finalChecks".into());
    }
    if checks.iter().chain(&plan.setup).any(|command| is_blank(command)) {
        problems.push("a command is empty".into());
    }
    problems
}

/// A finished unit has been committed, so a new plan can neither drop it nor give its id another meaning.
fn finished_unit_problems(plan: &Plan, record: &TicketRecord) -> Vec<String> {
    let mut problems = Vec::new();
    for old_unit in record.units() {
        let id = &old_unit.id;
        if !record.execution.is_finished(id) {
            continue;
        }
        let new_unit = plan.units.iter().find(|unit| unit.id == *id);
        if record.execution.fix_units.contains(old_unit) {
            if new_unit.is_some() {
                problems.push(format!("the id {id} is taken by a fix unit"));
            }
        } else if new_unit.is_none_or(|unit| unit.objective != old_unit.objective) {
            problems.push(format!("unit {id} is done, so it has to stay, with the same objective"));
        }
    }
    problems
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

fn into_result(problems: Vec<String>) -> Result<(), String> {
    if problems.is_empty() {
        Ok(())
    } else {
        Err(problems.join("; "))
    }
}
