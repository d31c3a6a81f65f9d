//! What makes questions, a spec, a plan and a ballot valid. Each check lists every problem, and repairs none.

use std::collections::HashSet;
use std::path::{Component, Path};

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::dossier::Dossier;
use crate::protocol::json;
use crate::protocol::ticket::{Plan, Question, QuestionKind, Score, Spec, Unit};

const MAX_QUESTIONS: usize = 10;
const MAX_UNITS: usize = 500;
const MAX_MARK: u32 = 20;

pub(super) fn digest(value: &impl Serialize) -> String {
    format!("{:x}", Sha256::digest(json::to_string(value)))
}

#[derive(Default)]
struct Problems(Vec<String>);

impl Problems {
    fn unless(&mut self, holds: bool, problem: impl FnOnce() -> String) {
        self.0.extend((!holds).then(problem));
    }

    fn ids<'a>(&mut self, kind: &str, ids: impl Iterator<Item = &'a String>) -> HashSet<&'a String> {
        let mut seen = HashSet::new();
        for id in ids {
            let is_plain = id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
            self.unless(is_plain && (1..=64).contains(&id.len()), || {
                format!("the {kind} id {id:?} must be 1 to 64 letters, digits, dots, - or _")
            });
            self.unless(seen.insert(id), || format!("the {kind} id {id} is a duplicate"));
        }
        seen
    }

    fn result(self) -> Result<(), String> {
        if self.0.is_empty() {
            Ok(())
        } else {
            Err(self.0.join("; "))
        }
    }
}

fn has_text(text: &str) -> bool {
    !text.trim().is_empty()
}

pub(super) fn check_questions(questions: &[Question]) -> Result<(), String> {
    let mut problems = Problems::default();
    problems.unless(questions.len() <= MAX_QUESTIONS, || {
        format!("there are more than {MAX_QUESTIONS} questions")
    });
    problems.ids("question", questions.iter().map(|question| &question.id));
    for Question {
        id,
        text,
        kind,
        options,
        answer,
    } in questions
    {
        problems.unless(has_text(text), || format!("question {id} has no text"));
        problems.unless(*kind == QuestionKind::Text || options.len() > 1, || {
            format!("question {id} needs options")
        });
        problems.unless(answer.is_none(), || {
            format!("question {id} has an answer, which only the user gives")
        });
    }
    problems.result()
}

pub(super) fn check_spec(spec: &Spec) -> Result<(), String> {
    let mut problems = Problems::default();
    problems.unless(has_text(&spec.problem), || "the problem is empty".into());
    problems.unless(!spec.criteria.is_empty(), || "there are no criteria".into());
    problems.ids("criterion", spec.criteria.iter().map(|criterion| &criterion.id));
    problems.unless(spec.criteria.iter().all(|criterion| has_text(&criterion.text)), || {
        "a criterion is empty".into()
    });
    problems.result()
}

/// A model also has to say why a unit has no commands.
pub(super) fn check_plan(plan: &Plan, ticket: &Dossier, by_model: bool) -> Result<(), String> {
    if !(1..=MAX_UNITS).contains(&plan.units.len()) {
        return Err(format!("a plan has 1 to {MAX_UNITS} units"));
    }
    let mut problems = Problems::default();
    let ids = problems.ids("unit", plan.units.iter().map(|unit| &unit.id));
    let criteria = ticket.approved_spec().map(|spec| &spec.criteria);
    for Unit {
        id,
        objective,
        spec_refs,
        verify,
        unverifiable,
        depends_on,
        ..
    } in &plan.units
    {
        problems.unless(has_text(objective), || format!("unit {id} has no objective"));
        problems.unless(
            !by_model || !verify.is_empty() || unverifiable.as_deref().is_some_and(has_text),
            || format!("unit {id} needs verify commands, or a reason in unverifiable"),
        );
        for needed in depends_on {
            problems.unless(ids.contains(needed), || {
                format!("unit {id} depends on the unknown unit {needed}")
            });
        }
        for name in spec_refs {
            let is_known = criteria.is_none_or(|criteria| criteria.iter().any(|criterion| criterion.id == *name));
            problems.unless(is_known, || format!("unit {id} refers to the unknown criterion {name}"));
        }
    }
    if problems.0.is_empty() {
        let ordered: HashSet<_> = in_order(&plan.units).into_iter().map(|unit| &unit.id).collect();
        let stuck: Vec<_> = plan
            .units
            .iter()
            .filter(|unit| !ordered.contains(&unit.id))
            .map(|unit| &*unit.id)
            .collect();
        problems.unless(stuck.is_empty(), || {
            format!("a cycle of dependencies holds up {}", stuck.join(", "))
        });
    }
    for criterion in criteria.into_iter().flatten() {
        let is_covered = plan.units.iter().any(|unit| unit.spec_refs.contains(&criterion.id));
        problems.unless(is_covered, || {
            format!("no unit has the criterion {} in its specRefs", criterion.id)
        });
    }
    for path in plan.units.iter().flat_map(|unit| &unit.target_files).chain(&plan.copy) {
        problems.unless(is_inside(path), || {
            format!("the path {path:?} is outside the repository's files")
        });
    }
    let checks = all_checks(plan);
    problems.unless(!checks.is_empty(), || {
        "no unit has a verify command, and there are no finalChecks".into()
    });
    problems.unless(
        checks.iter().chain(&plan.setup).all(|command| has_text(command)),
        || "a command is empty".into(),
    );
    for done in ticket.units().into_iter().filter(|unit| ticket.is_finished(&unit.id)) {
        let kept = plan.units.iter().find(|unit| unit.id == done.id);
        match ticket.work.fixes.contains(done) {
            true => problems.unless(kept.is_none(), || format!("the id {} is taken by a fix unit", done.id)),
            false => problems.unless(kept.is_some_and(|kept| kept.objective == done.objective), || {
                format!("unit {} is done, so it has to stay, with the same objective", done.id)
            }),
        }
    }
    problems.result()
}

fn is_inside(path: &str) -> bool {
    let is_plain = |part: Component| match part {
        Component::Normal(name) => !name.eq_ignore_ascii_case(".git"),
        other => other == Component::CurDir,
    };
    has_text(path)
        && !path.starts_with("~/")
        && !path.contains(['\n', '\0'])
        && Path::new(path).components().all(is_plain)
}

/// `drafts` is how many the voter was shown, numbered from 1.
pub(super) fn check_ballot(scores: &[Score], drafts: usize) -> Result<(), String> {
    let (mut problems, mut numbers) = (
        Problems::default(),
        scores.iter().map(|score| score.draft).collect::<Vec<_>>(),
    );
    numbers.sort_unstable();
    problems.unless(numbers.into_iter().eq(1..=drafts), || {
        format!("each draft from 1 to {drafts} needs one score")
    });
    let is_in_range = scores.iter().flat_map(Score::marks).all(|mark| mark <= MAX_MARK);
    problems.unless(is_in_range, || format!("marks go from 0 to {MAX_MARK}"));
    problems.result()
}

/// As written, but each after those that it depends on. Those that a cycle holds up are left out.
pub(super) fn in_order(units: &[Unit]) -> Vec<&Unit> {
    let (mut waiting, mut placed, mut order): (Vec<_>, _, _) = (units.iter().collect(), HashSet::new(), Vec::new());
    while let Some(place) = waiting
        .iter()
        .position(|unit| unit.depends_on.iter().all(|id| placed.contains(id)))
    {
        let unit = waiting.remove(place);
        placed.insert(&unit.id);
        order.push(unit);
    }
    order
}

/// The commands of every unit and the final ones, each once.
pub(super) fn all_checks(plan: &Plan) -> Vec<String> {
    let (mut seen, of_units) = (
        HashSet::new(),
        in_order(&plan.units).into_iter().flat_map(|unit| &unit.verify),
    );
    of_units
        .chain(&plan.final_checks)
        .filter(|command| seen.insert(*command))
        .cloned()
        .collect()
}

/// A unit that mends the finished work, and is done when every check passes.
pub(super) fn fix_unit(ticket: &Dossier, objective: String) -> Unit {
    let units = ticket.units();
    let id = (1..)
        .map(|number| format!("fix-{number}"))
        .find(|id| units.iter().all(|unit| unit.id != *id));
    let verify = ticket.planning.plan.as_ref().map(all_checks).unwrap_or_default();
    let (spec_refs, target_files, acceptance, unverifiable, depends_on) = Default::default();
    Unit {
        id: id.unwrap_or_default(),
        objective,
        spec_refs,
        target_files,
        acceptance,
        verify,
        unverifiable,
        depends_on,
    }
}

/// The changed files that no unit names, by itself, by its folder or by a glob.
pub(super) fn outside_targets(ticket: &Dossier, changed: &[String]) -> Vec<String> {
    let units = ticket.units();
    let targets: Vec<_> = units
        .iter()
        .flat_map(|unit| &unit.target_files)
        .map(|path| path.trim_start_matches("./"))
        .collect();
    let globs = targets
        .iter()
        .filter(|target| target.contains(['*', '?', '{']))
        .filter_map(|target| globset::Glob::new(target).ok());
    let globs: Vec<_> = globs.map(|glob| glob.compile_matcher()).collect();
    let is_named = |file: &String| {
        targets
            .iter()
            .any(|target| *target == "." || Path::new(file).starts_with(target))
            || globs.iter().any(|glob| glob.is_match(file))
    };
    changed.iter().filter(|file| !is_named(file)).cloned().collect()
}
