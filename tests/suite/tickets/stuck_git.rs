//! A git filter that never answers, as git-lfs or git-crypt when it waits for something.

use rustix::process::Signal;

use super::*;

/// A ticket whose first `git add` is stuck.
struct Stuck {
    client: Client,
    card: Value,
    filter: Lifeline,
}

fn stuck_ticket(rig: &Rig, more: Value) -> Stuck {
    rig.commit(&[(".gitattributes", "*.txt filter=stuck\n")]);
    let first_call = format!("if mkdir \"$TMPDIR/once\"; then {HOLD_LIFELINE}; fi");
    let script = format!("trap '' TERM; {first_call}; sleep 600");
    rig.git(&["config", "filter.stuck.clean", &script]);
    work(rig, do_well);
    let filter = Lifeline::new(rig);
    let mut client = rig.start(&[]);
    let card = client.data("ticket_create", unattended(json!({"units": [unit("a")]}), more));
    filter.started();
    Stuck { client, card, filter }
}

#[test]
fn cancelling_kills_it_and_keeps_the_unsaved_work() {
    let rig = repository();
    let mut stuck = stuck_ticket(&rig, json!({}));
    // This runs the filter too, and must not hold back the command after it.
    stuck
        .client
        .send(json!({"type": "ticket_diff", "ticketId": stuck.card["ticketId"]}));
    assert_eq!(stuck.client.on("ticket_cancel", &stuck.card)["state"], "cancelled");
    stuck.filter.died();

    let ticket = stuck.client.on("ticket_get", &stuck.card);
    assert_contains(&ticket["warnings"].to_string(), "The worktree was left in place");
    assert_eq!(
        rig.get(format!("{}/a.txt", ticket["worktree"].as_str().unwrap())),
        "good\n"
    );
}

#[test]
fn a_signal_kills_it_and_a_retry_finishes_the_ticket() {
    let rig = repository();
    let mut stuck = stuck_ticket(&rig, json!({}));
    stuck.client.signal(Signal::TERM);
    assert_eq!(stuck.client.end(), 143);
    stuck.filter.died();

    rig.git(&["config", "--unset", "filter.stuck.clean"]);
    let retry = json!({"ticketId": stuck.card["ticketId"]});
    assert_done(&rig.start(&[]).advance("ticket_retry", retry));
}

#[test]
fn left_alone_it_blocks_the_ticket() {
    let rig = repository();
    let mut stuck = stuck_ticket(&rig, json!({"attemptTimeout": 5}));
    let card = stuck.client.rest(0, &stuck.card["ticketId"]);
    assert_blocked(&card, "did not finish in 5 s");
    stuck.filter.died();
}
