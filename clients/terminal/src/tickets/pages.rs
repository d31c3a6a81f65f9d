//! A ticket's artifacts, written out for reading. A page that is approved leaves nothing of its artifact out.

use rang::protocol::ticket::{
    Evidence, LogLine, Plan, Round, Spec, Ticket, TicketDiff, TicketState, Unit, UnitRecord, UnitStatus,
};

use crate::text::{Sheet, counted, span};
use crate::theme::{self, ACCENT, BAD, GOOD, MUTED, PLAIN, STRONG, WARNING};

#[derive(Clone, Copy, PartialEq)]
pub enum Page {
    Overview,
    Spec,
    Plan,
    Votes,
    Log,
    Diff,
}

impl Page {
    pub const ALL: [Self; 6] = [
        Self::Overview,
        Self::Spec,
        Self::Plan,
        Self::Votes,
        Self::Log,
        Self::Diff,
    ];
    pub const NAMES: [&str; 6] = ["Overview", "Spec", "Plan", "Votes", "Log", "Diff"];
}

pub fn write(sheet: &mut Sheet, page: Page, ticket: &Ticket, diff: &Result<TicketDiff, String>, log: &[LogLine]) {
    if matches!(page, Page::Overview | Page::Plan | Page::Diff) {
        ticket
            .warnings
            .iter()
            .for_each(|warning| sheet.marked(("! ", WARNING), warning));
    }
    match (page, diff) {
        (Page::Overview, _) => overview(sheet, ticket),
        (Page::Spec, _) => ticket.spec.iter().for_each(|found| spec(sheet, found)),
        (Page::Plan, _) => ticket.plan.iter().for_each(|found| plan(sheet, found, &ticket.units)),
        (Page::Votes, _) => votes(sheet, &ticket.rounds),
        (Page::Log, _) => log
            .iter()
            .for_each(|line| sheet.labelled(clock(&line.timestamp), &line.text)),
        (Page::Diff, Ok(diff)) => changes(sheet, diff, ticket),
        (Page::Diff, Err(why)) => sheet.text(why, MUTED),
    }
    if sheet.rows.is_empty() {
        sheet.text("Nothing here yet", MUTED);
    }
}

fn clock(timestamp: &str) -> String {
    format!("{}Z ", timestamp.get(11..19).unwrap_or_default())
}

fn overview(sheet: &mut Sheet, ticket: &Ticket) {
    let card = &ticket.card;
    card.reason
        .iter()
        .for_each(|reason| sheet.text(reason, if card.state == TicketState::Blocked { BAD } else { PLAIN }));
    if card.state == TicketState::Done {
        sheet.line([
            span("To take the work: ", PLAIN),
            span(format!("git merge {}", card.branch), ACCENT),
        ]);
    }
    sheet.heading("Request");
    sheet.text(
        if ticket.description.trim().is_empty() {
            &card.title
        } else {
            &ticket.description
        },
        PLAIN,
    );
    if !ticket.questions.is_empty() {
        sheet.heading("Interview");
    }
    for question in &ticket.questions {
        sheet.labelled("? ", &question.text);
        if card.state != TicketState::Interview {
            sheet.marked(("  ", STRONG), question.answer.as_deref().unwrap_or("(skipped)"));
        }
    }
    if !ticket.units.is_empty() {
        sheet.heading("Units");
    }
    for UnitRecord {
        unit, status, notes, ..
    } in &ticket.units
    {
        sheet.under(status_mark(*status), |sheet| {
            sheet.row([span(format!("{}: ", unit.id), STRONG), span(&unit.objective, PLAIN)]);
            notes
                .iter()
                .for_each(|note| sheet.labelled(format!("{} {}: ", note.source, note.attempt), &note.text));
        });
    }
    if let Some(last) = ticket.evidence.last() {
        evidence(sheet, last);
    }
}

fn status_mark(status: UnitStatus) -> ratatui::text::Span<'static> {
    let (mark, style) = match status {
        UnitStatus::Pending => ("○ ", MUTED),
        UnitStatus::Running => ("● ", ACCENT),
        UnitStatus::Done | UnitStatus::Failed => theme::verdict(status == UnitStatus::Done),
    };
    span(mark, style)
}

fn evidence(sheet: &mut Sheet, evidence: &Evidence) {
    sheet.heading(&evidence.unit.as_ref().map_or("Final checks".into(), |unit| {
        format!("Checks of {unit}, attempt {}", evidence.attempt)
    }));
    for check in &evidence.checks {
        let (mark, style) = theme::verdict(check.exit_code == Some(0));
        let ending = check
            .exit_code
            .map_or(if check.timed_out { "timed out" } else { "killed" }.into(), |code| {
                format!("exit {code}")
            });
        sheet.under(span(format!("{mark}{ending}: "), style), |sheet| {
            sheet.text(&check.command, PLAIN)
        });
    }
    evidence
        .defects
        .iter()
        .for_each(|defect| sheet.marked(theme::verdict(false), defect));
}

fn spec(sheet: &mut Sheet, spec: &Spec) {
    let Spec {
        problem,
        in_scope,
        out_of_scope,
        constraints,
        risks,
        criteria,
        assumptions,
    } = spec;
    sheet.heading("Problem");
    sheet.text(problem, PLAIN);
    sheet.heading("Criteria");
    criteria
        .iter()
        .for_each(|criterion| sheet.labelled(format!("{} ", criterion.id), &criterion.text));
    let lists = [
        ("In scope", in_scope),
        ("Out of scope", out_of_scope),
        ("Constraints", constraints),
        ("Risks", risks),
        ("Assumptions", assumptions),
    ];
    lists
        .into_iter()
        .for_each(|(title, items)| sheet.list(title, "• ", items));
}

fn plan(
    sheet: &mut Sheet,
    Plan {
        units,
        setup,
        copy,
        final_checks,
    }: &Plan,
    records: &[UnitRecord],
) {
    sheet.list("Setup", "$ ", setup);
    sheet.list("Copied from your checkout", "• ", copy);
    let added = records
        .iter()
        .map(|record| &record.unit)
        .filter(|unit| units.iter().all(|planned| planned.id != unit.id));
    for Unit {
        id,
        objective,
        spec_refs,
        target_files,
        acceptance,
        verify,
        unverifiable,
        depends_on,
    } in units.iter().chain(added)
    {
        sheet.gap();
        let status = records
            .iter()
            .find(|record| record.unit.id == *id)
            .map_or(UnitStatus::Pending, |record| record.status);
        sheet.under(status_mark(status), |sheet| {
            sheet.text(id, STRONG);
            sheet.text(objective, PLAIN);
            for (label, items) in [
                ("after   ", depends_on),
                ("serves  ", spec_refs),
                ("files   ", target_files),
            ] {
                sheet.labelled(label, &items.join(", "));
            }
            acceptance.iter().for_each(|holds| sheet.labelled("done if ", holds));
            verify.iter().for_each(|command| sheet.marked(("$ ", ACCENT), command));
            unverifiable
                .iter()
                .for_each(|why| sheet.marked(("! unverified: ", WARNING), why));
        });
    }
    sheet.list("Final checks", "$ ", final_checks);
}

fn votes(sheet: &mut Sheet, rounds: &[Round]) {
    let mut rounds = rounds.to_vec();
    for round in rounds.iter_mut().rev() {
        // They are stored in the order that they came in.
        round.drafts.sort_by_key(|draft| draft.member);
        round.ballots.sort_by_key(|ballot| ballot.member);
        sheet.heading(&format!(
            "The {}: {}, {}",
            round.stage,
            counted(round.drafts.len(), "draft"),
            counted(round.ballots.len(), "ballot")
        ));
        for draft in &round.drafts {
            let points = if round.ballots.is_empty() {
                String::new()
            } else {
                format!(" · {} points", round.points(draft.member, |_| true))
            };
            let won = span(
                if round.winner == Some(draft.member) {
                    " · won"
                } else {
                    ""
                },
                GOOD,
            );
            sheet.line([
                span(format!("{}. {}", draft.member + 1, draft.model), STRONG),
                span(points, PLAIN),
                won,
            ]);
            for ballot in &round.ballots {
                for score in ballot.scores.iter().filter(|score| score.draft == draft.member) {
                    let marks = score.marks().map(|mark| format!("{mark:>3}")).concat();
                    sheet.line([
                        span(format!("  {marks}"), PLAIN),
                        span(format!("  from {}. {}", ballot.member + 1, ballot.model), MUTED),
                    ]);
                }
            }
        }
        round
            .remarks
            .iter()
            .for_each(|remark| sheet.marked(("· ", MUTED), remark));
    }
    if rounds.iter().any(|round| !round.ballots.is_empty()) {
        sheet.gap();
        sheet.text(
            "Marks are out of 20: coverage, feasibility, testability, simplicity, risks.",
            MUTED,
        );
    }
    for round in rounds.iter().rev().filter(|round| round.drafts.len() > 1) {
        for draft in &round.drafts {
            sheet.heading(&format!(
                "Draft {} of the {}, by {}",
                draft.member + 1,
                round.stage,
                draft.model
            ));
            sheet.outline(&draft.content);
        }
    }
}

fn changes(sheet: &mut Sheet, diff: &TicketDiff, ticket: &Ticket) {
    if let Some(last) = ticket
        .evidence
        .last()
        .filter(|last| last.unit.is_none() && last.tree == diff.tree)
    {
        evidence(sheet, last);
    }
    if !diff.files.is_empty() {
        sheet.heading(&format!("{} changed", counted(diff.files.len(), "file")));
    }
    for file in &diff.files {
        sheet.line([
            span(file, PLAIN),
            span(
                if diff.outside_targets.contains(file) {
                    " (not in the plan)"
                } else {
                    ""
                },
                WARNING,
            ),
        ]);
    }
    sheet.diff(&diff.diff);
    if !diff.uncommitted.is_empty() {
        sheet.heading("Not yet committed");
        sheet.diff(&diff.uncommitted);
    }
}
