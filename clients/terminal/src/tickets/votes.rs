//! The page of a ticket's council: the scores of each round, newest first, and then the drafts.

use rang_protocol::ticket::{Draft, Round};

use crate::text::{RowWriter, plural, span};
use crate::theme::{GOOD, MUTED, PLAIN, STRONG};

const LEGEND: &str = "Marks are out of 20: coverage, feasibility, testability, simplicity, risks.";

pub fn write_votes(out: &mut RowWriter, rounds: &[Round]) {
    let mut rounds = rounds.to_vec();
    rounds.reverse();
    // Drafts and ballots are stored in the order that they came in.
    for round in &mut rounds {
        round.drafts.sort_by_key(|draft| draft.member);
        round.ballots.sort_by_key(|ballot| ballot.member);
    }

    for round in &rounds {
        write_round(out, round);
    }
    if rounds.iter().any(|round| !round.ballots.is_empty()) {
        out.blank_line();
        out.text(LEGEND, MUTED);
    }
    for round in &rounds {
        // A draft without rivals became the spec or plan, and has its own page.
        if round.drafts.len() > 1 {
            write_drafts(out, round);
        }
    }
}

fn write_round(out: &mut RowWriter, round: &Round) {
    let drafts = plural(round.drafts.len(), "draft");
    let ballots = plural(round.ballots.len(), "ballot");
    out.heading(&format!("The {}: {drafts}, {ballots}", round.stage));
    for draft in &round.drafts {
        write_scores(out, round, draft);
    }
    for remark in &round.remarks {
        out.marked(span("· ", MUTED), remark);
    }
}

fn write_scores(out: &mut RowWriter, round: &Round, draft: &Draft) {
    let mut header = vec![span(format!("{}. {}", draft.member + 1, draft.model), STRONG)];
    if !round.ballots.is_empty() {
        header.push(span(format!(" · {} points", round.total_points(draft.member)), PLAIN));
    }
    if round.winner == Some(draft.member) {
        header.push(span(" · won", GOOD));
    }
    out.wrapped(header);
    for ballot in &round.ballots {
        for score in ballot.scores_for(draft.member) {
            let marks = score.marks().map(|mark| format!("{mark:>3}")).concat();
            let voter = format!("  from {}. {}", ballot.member + 1, ballot.model);
            out.wrapped([span(format!("  {marks}"), PLAIN), span(voter, MUTED)]);
        }
    }
}

fn write_drafts(out: &mut RowWriter, round: &Round) {
    for draft in &round.drafts {
        let number = draft.member + 1;
        out.heading(&format!("Draft {number} of the {}, by {}", round.stage, draft.model));
        out.json(&draft.content);
    }
}
