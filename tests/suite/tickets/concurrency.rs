//! Which ticket commands wait for each other, and which do not.

use super::*;

/// The card of a ticket whose diff waits for approval.
fn ticket_in_review(client: &mut Client) -> Value {
    let card = client.run_plan(json!({"units": [unit("a")]}), json!({"autoApprove": ["plan"]}));
    assert_has(&card, json!({"state": "approval", "stage": "diff"}));
    card
}

/// Sends an approval of the diff, with the id `stuck`. It hangs in a git filter while it saves the worktree.
fn send_stuck_approval(rig: &Rig, client: &mut Client, card: &Value) -> Lifeline {
    let ticket = client.on("ticket_get", card);
    let worktree = ticket["worktree"].as_str().unwrap();
    rig.put(format!("{worktree}/.gitattributes"), "*.late filter=stuck\n");
    rig.put(format!("{worktree}/notes.late"), "Written by hand\n");
    let script = format!("if mkdir \"$TMPDIR/once\"; then {HOLD_LIFELINE}; sleep 600; fi; cat");
    rig.git(&["config", "filter.stuck.clean", &script]);

    let filter = Lifeline::new(rig);
    client.send(json!({"id": "stuck", "type": "ticket_approve", "ticketId": card["ticketId"], "hash": card["hash"]}));
    filter.started();
    filter
}

#[test]
fn a_stuck_command_holds_back_neither_another_ticket_nor_its_own_cancel() {
    let rig = repository();
    work(&rig, do_well);
    let mut client = rig.start(&[]);
    let stuck = ticket_in_review(&mut client);
    let other = ticket_in_review(&mut client);
    let filter = send_stuck_approval(&rig, &mut client, &stuck);

    assert_done(&client.approve(&other));
    client.get("ticket_list");
    assert!(client.seen.iter().all(|record| record["id"] != "stuck"));

    assert_eq!(client.on("ticket_cancel", &stuck)["state"], "cancelled");
    assert_has(&client.response("stuck"), json!({"success": false, "code": "aborted"}));
    filter.died();
    assert_contains(&rig.git(&["log", "--glob=refs/rang", "--name-only"]), "notes.late");
}

#[test]
fn a_flood_of_commands_is_refused_but_a_cancel_gets_through() {
    let rig = repository();
    work(&rig, do_well);
    let mut client = rig.start(&[]);
    let card = ticket_in_review(&mut client);
    let filter = send_stuck_approval(&rig, &mut client, &card);

    for number in 1..=256 {
        client.send(json!({"id": format!("usage {number}"), "type": "ticket_usage", "ticketId": card["ticketId"]}));
    }
    assert_has(&client.response("usage 256"), json!({"success": false, "code": "busy"}));
    assert_eq!(client.on("ticket_cancel", &card)["state"], "cancelled");
    assert_eq!(client.response("usage 255")["success"], true);
    filter.died();
}

#[test]
fn the_board_shows_a_ticket_whose_creation_was_sent_just_before() {
    let rig = repository();
    let mut client = rig.start(&[]);
    client.send(json!({"type": "ticket_create", "title": "Sent first", "plan": {"units": [unit("a")]}}));
    assert_contains(&client.get("ticket_list").to_string(), "Sent first");
}
