//! The council reads the diff before its gate.

use super::*;

fn fault() -> String {
    let finding = json!({"file": "a.txt", "line": 1, "criterion": "a", "problem": "It is curt", "mustFix": true});
    json!({"assessments": [{"criterion": "a", "met": false, "reason": "One word"}], "findings": [finding]}).to_string()
}

/// The unit is done well, a fix unit gets `fix`, and reviews get what `review` gives.
fn answer(rig: &Rig, fix: fn() -> Reply, mut review: impl FnMut(&Request) -> Reply + Send + 'static) {
    rig.model.answer(move |request| {
        if is_review(request) {
            review(request)
        } else if has_acted(request) {
            text("Trust me.")
        } else if file_of(request).is_some() {
            do_well(request)
        } else {
            assert_contains(&request.text(), "a.txt:1: It is curt");
            fix()
        }
    });
}

fn reviewed_plan(more: Value) -> Value {
    let mut fields = unattended(json!({"units": [unit("a")]}), more);
    fields["review"] = json!(true);
    fields
}

#[test]
fn findings_become_a_fix_unit_whose_result_is_reviewed_again() {
    let rig = repository();
    answer(
        &rig,
        || write("a.txt", "good day\n"),
        |request| match request.text().contains("+good day") {
            true => approval_of("a"),
            false => text(&fault()),
        },
    );
    let mut client = rig.start(&[]);
    let card = client.advance("ticket_create", reviewed_plan(json!({"council": ["one", "two"]})));
    assert_done(&card);
    assert_eq!(subjects(&rig, &card), ["Write a.txt", "Fix what the review found"]);
    assert_has(
        &client.on("ticket_get", &card)["reviews"],
        json!([{"model": "scripted/two", "findings": [{"line": 1}]}, {"findings": []}]),
    );
    let request = rig.model.last();
    assert_eq!(request.tools(), ["read", "grep", "find", "ls"]);
    assert!(!has_acted(&request));
    assert_lacks(&request.text(), "Trust me");
}

#[test]
fn findings_that_stay_are_shown_at_the_gate() {
    let fixes: [fn() -> Reply; 2] = [|| text("The finding is wrong."), || write("a.txt", "good!\n")];
    for fix in fixes {
        let rig = repository();
        answer(&rig, fix, |_| text(&fault()));
        let mut client = rig.start(&[]);
        let card = client.advance("ticket_create", reviewed_plan(json!({})));
        assert_waits_at_diff(&card, "1 finding(s)");
        assert_eq!(card["unitsTotal"], 2);
        let shown = rig.run(&["ticket", "show", card["ticketId"].as_str().unwrap()], "");
        assert_contains(&shown.stdout, "Must fix: a.txt:1: It is curt (a)");
        assert_done(&client.approve(&card));
    }
}

#[test]
fn junk_is_no_approval() {
    let met = json!([{"criterion": "a", "met": true, "reason": "Fine"}]);
    let unmet = json!([{"criterion": "a", "met": false, "reason": "No"}]);
    let outside = json!([{"file": "../a.txt", "problem": "Odd", "mustFix": false}]);
    let rig = repository();
    let mut client = rig.start(&[]);
    for junk in [
        "Looks good to me!".to_owned(),
        "{}".to_owned(),
        json!({"assessments": [], "findings": []}).to_string(),
        json!({"assessments": unmet, "findings": []}).to_string(),
        json!({"assessments": met, "findings": outside}).to_string(),
    ] {
        answer(&rig, || text("unused"), move |_| text(&junk));
        let card = client.advance("ticket_create", reviewed_plan(json!({})));
        assert_waits_at_diff(&card, "no member of the council gave a valid review");
    }

    // An empty reply looks like an outage, which is worth one retry.
    answer(&rig, || text("unused"), |_| text(""));
    let card = client.advance("ticket_create", reviewed_plan(json!({})));
    assert_blocked(&card, "gave no review");
    let card = client.advance("ticket_retry", json!({"ticketId": card["ticketId"]}));
    assert_waits_at_diff(&card, "no member of the council gave a valid review");
}

#[test]
fn a_review_goes_on_after_an_outage_and_after_a_kill() {
    let rig = repository();
    answer(&rig, || text("unused"), |_| refusal(400, "no credit"));
    let mut client = rig.start(&[]);
    let card = client.advance("ticket_create", reviewed_plan(json!({})));
    assert_blocked(&card, "no credit");

    let gate = Gate::default();
    let held = gate.clone();
    answer(&rig, || text("unused"), move |_| text("never seen").behind(&held));
    client.on("ticket_retry", &card);
    gate.reached();
    client.kill();

    answer(&rig, || text("unused"), |_| approval_of("a"));
    let mut client = rig.start(&[]);
    assert_done(&client.advance("ticket_retry", json!({"ticketId": card["ticketId"]})));
    assert_has(
        &client.on("ticket_get", &card),
        json!({"evidence": [{}, {}], "reviews": [{}]}),
    );
}

#[test]
fn a_councils_plan_is_reviewed_by_default_and_cannot_allow_itself_weaker_tests() {
    let rig = repository();
    rig.commit(&[("test_app.py", "def test_one():\n    assert 1\n")]);
    rig.put("ignored/data", "");
    rig.model.answer(|request| {
        let asked = request.text();
        if is_review(request) {
            assert_contains(&asked, "test_app.py: test file deleted");
            approval_of("c")
        } else if asked.contains("Draft the spec") {
            text(&json!({"problem": "p", "criteria": [{"id": "c", "text": "It works"}]}).to_string())
        } else if asked.contains("Draft the plan") {
            assert_contains(&asked, "unless copy names them: ignored");
            let mut planned = unit("a");
            planned["specRefs"] = json!(["c"]);
            planned["mayWeakenTests"] = json!(["."]);
            text(&json!({"units": [planned]}).to_string())
        } else if has_acted(request) {
            text("Done.")
        } else {
            do_well(request).and(bash("rm test_app.py"))
        }
    });
    let mut client = rig.start(&[]);
    for (review, count) in [(Value::Null, 1), (json!(false), 0)] {
        let create = json!({"title": "T", "autoApprove": ["spec", "plan", "diff"], "review": review});
        let card = client.advance("ticket_create", create);
        assert_waits_at_diff(&card, "tests were weakened");
        assert_eq!(
            client.on("ticket_get", &card)["reviews"].as_array().unwrap().len(),
            count
        );
    }
}
