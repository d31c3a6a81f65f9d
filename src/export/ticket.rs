//! A ticket's record in words, for a page or a terminal.

use std::path::Path;

use askama::Template;

use super::rows::diff_lines;
use crate::protocol::Failure;
use crate::protocol::ticket::{
    Evidence, LogLine, Plan, Question, Round, Spec, Stage, Ticket, TicketCard, TicketDiff, UnitRecord,
};

pub struct Chapter {
    pub title: &'static str,
    pub items: Vec<Item>,
}

pub struct Item {
    pub head: String,
    pub lines: Vec<String>,
    /// Detail that only the page shows, folded.
    more: Vec<(String, String)>,
}

#[derive(Template)]
#[template(path = "ticket.html", config = "src/export/askama.toml")]
struct Page<'a> {
    title: &'a str,
    summary: String,
    chapters: Vec<Chapter>,
    diff: Vec<(&'static str, String)>,
    log: &'a [LogLine],
}

pub fn write_html(ticket: &Ticket, diff: &TicketDiff, log: &[LogLine], path: &Path) -> Result<(), Failure> {
    let summary = format!(
        "{} · {} · {} tokens",
        status(&ticket.card),
        ticket.card.branch,
        ticket.usage.total_tokens
    );
    super::save(
        &Page {
            title: &ticket.card.title,
            summary,
            chapters: chapters(ticket),
            diff: diff_lines(&diff.diff),
            log,
        },
        path,
    )
}

/// Such as `t-1a2b3c4d · approval (plan) · 0/3 units · $0.12`.
pub fn status(card: &TicketCard) -> String {
    let stage = card.stage.map(|stage| format!(" ({stage})")).unwrap_or_default();
    let units = if card.units_total == 0 {
        String::new()
    } else {
        format!(" · {}/{} units", card.units_done, card.units_total)
    };
    format!("{} · {}{stage}{units} · ${:.2}", card.ticket_id, card.state, card.cost)
}

fn item(head: impl Into<String>, lines: impl IntoIterator<Item = String>) -> Item {
    Item {
        head: head.into(),
        lines: lines.into_iter().collect(),
        more: Vec::new(),
    }
}

fn lists<'a>(named: impl IntoIterator<Item = (&'a str, &'a Vec<String>)>) -> impl Iterator<Item = Item> {
    named
        .into_iter()
        .filter(|(_, lines)| !lines.is_empty())
        .map(|(head, lines)| item(head, lines.clone()))
}

/// Those that have anything to say.
pub fn chapters(ticket: &Ticket) -> Vec<Chapter> {
    let plain = |text: &String| item(text, []);
    let receipts = ticket.receipts.iter().map(|receipt| {
        let by = if receipt.automatic {
            "automatically"
        } else {
            "by the user"
        };
        item(
            format!("{} approved {by} at {}", Stage::from(receipt.gate), receipt.timestamp),
            [format!("SHA-256 {}", receipt.hash)],
        )
    });
    let all: [(_, Vec<_>); 9] = [
        (
            "Request",
            [&ticket.description]
                .into_iter()
                .filter(|text| !text.is_empty())
                .map(plain)
                .collect(),
        ),
        ("Interview", ticket.questions.iter().map(question).collect()),
        ("Spec", ticket.spec.iter().flat_map(spec).collect()),
        (
            "Plan",
            ticket
                .units
                .iter()
                .map(unit)
                .chain(ticket.plan.iter().flat_map(commands))
                .collect(),
        ),
        ("Votes", ticket.rounds.iter().map(round).collect()),
        ("Attempts", ticket.units.iter().flat_map(notes).collect()),
        ("Evidence", ticket.evidence.iter().map(evidence).collect()),
        ("Approvals", receipts.collect()),
        ("Warnings", ticket.warnings.iter().map(plain).collect()),
    ];
    all.into_iter()
        .filter(|(_, items)| !items.is_empty())
        .map(|(title, items)| Chapter { title, items })
        .collect()
}

fn question(question: &Question) -> Item {
    let options = (!question.options.is_empty()).then(|| format!("Options: {}", question.options.join(" | ")));
    let answer = question.answer.as_ref().map(|answer| format!("Answer: {answer}"));
    item(
        format!("{}: {}", question.id, question.text),
        options.into_iter().chain(answer),
    )
}

fn spec(spec: &Spec) -> Vec<Item> {
    let criteria = spec
        .criteria
        .iter()
        .map(|criterion| format!("{}: {}", criterion.id, criterion.text))
        .collect();
    let named = [
        ("In scope", &spec.in_scope),
        ("Out of scope", &spec.out_of_scope),
        ("Constraints", &spec.constraints),
        ("Risks", &spec.risks),
        ("Assumptions", &spec.assumptions),
        ("Criteria", &criteria),
    ];
    [item(&spec.problem, [])].into_iter().chain(lists(named)).collect()
}

fn unit(
    UnitRecord {
        unit, status, commit, ..
    }: &UnitRecord,
) -> Item {
    let joined = [
        ("After", &unit.depends_on),
        ("Serves", &unit.spec_refs),
        ("Files", &unit.target_files),
    ];
    let joined = lists(joined).map(|list| format!("{}: {}", list.head, list.lines.join(", ")));
    let acceptance = unit.acceptance.iter().map(|line| format!("Accept: {line}"));
    let checks = unit.verify.iter().map(|command| format!("Check: {command}"));
    let commit = commit.iter().map(|commit| format!("Commit: {commit}"));
    item(
        format!("{} ({status}): {}", unit.id, unit.objective),
        joined.chain(acceptance).chain(checks).chain(commit),
    )
}

fn commands(plan: &Plan) -> impl Iterator<Item = Item> {
    lists([
        ("Copied in", &plan.copy),
        ("Setup", &plan.setup),
        ("Final checks", &plan.final_checks),
    ])
}

fn round(round: &Round) -> Item {
    let mut drafts: Vec<_> = round.drafts.iter().collect();
    drafts.sort_by_key(|draft| std::cmp::Reverse(round.points(draft.member, |_| true)));
    let results = drafts.iter().filter(|_| !round.ballots.is_empty()).map(|draft| {
        let votes = round.ballots.iter().map(|ballot| {
            format!(
                "{} from {}",
                round.points(draft.member, |voter| voter == ballot.member),
                ballot.model
            )
        });
        let won = if round.winner == Some(draft.member) {
            " won with"
        } else {
            ":"
        };
        format!(
            "{}{won} {} points ({})",
            draft.model,
            round.points(draft.member, |_| true),
            votes.collect::<Vec<_>>().join(", ")
        )
    });
    let more = drafts
        .iter()
        .map(|draft| (format!("The draft of {}", draft.model), format!("{:#}", draft.content)));
    Item {
        more: more.collect(),
        ..item(format!("For the {}", round.stage), results.chain(round.remarks.clone()))
    }
}

fn notes(record: &UnitRecord) -> impl Iterator<Item = Item> {
    record.notes.iter().map(|note| {
        let saved = note.snapshot.iter().map(|name| format!("Saved as {name}"));
        item(
            format!("{}, note from the {}", record.unit.id, note.source),
            [note.text.clone()].into_iter().chain(saved),
        )
    })
}

fn evidence(evidence: &Evidence) -> Item {
    let subject = evidence.unit.as_ref().map_or("All checks".into(), |unit| {
        format!("{unit}, attempt {}", evidence.attempt)
    });
    let verdict = match (evidence.defects.is_empty(), evidence.checks.is_empty()) {
        (false, _) => "failed",
        (true, true) => "unverified",
        (true, false) => "passed",
    };
    let checks = evidence.checks.iter().map(|check| {
        let ending = check.exit_code.map_or("stopped".into(), |code| format!("exit {code}"));
        format!("{ending} after {} ms: {}", check.duration_ms, check.command)
    });
    let logs = evidence
        .checks
        .iter()
        .map(|check| format!("{}  {}\n", check.log_hash, check.log_path));
    let head = format!("{subject}: {verdict} on tree {:.12}", evidence.tree);
    Item {
        more: vec![("Logs, each with its SHA-256".into(), logs.collect())],
        ..item(head, checks.chain(evidence.defects.clone()))
    }
}
