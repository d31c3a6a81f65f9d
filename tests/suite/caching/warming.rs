//! Renewing the provider's cache. With the lifetime of these models, a renewal is due a second after each use.

use std::collections::VecDeque;

use super::*;

fn is_renewal(request: &Request) -> bool {
    request.body["max_tokens"] == 1
}

fn renewals(rig: &Rig) -> Vec<Request> {
    rig.model.requests().into_iter().filter(is_renewal).collect()
}

fn warmable_rig() -> Rig {
    let rig = Rig::new([]);
    rig.give_models(json!({"cost": prices(), "promptCache": {"short": 11}}));
    script(&rig, from_cache(2000, 0), []);
    rig
}

fn script(rig: &Rig, renewal: Reply, turns: impl IntoIterator<Item = Reply>) {
    let mut turns = VecDeque::from_iter(turns);
    rig.model.answer(move |request| {
        if is_renewal(request) {
            return renewal.clone();
        }
        turns.pop_front().unwrap_or(text("done"))
    });
}

/// Runs until the test writes the file `go`.
fn slow_command() -> Reply {
    bash("until [ -e go ]; do sleep 0.05; done")
}

#[track_caller]
fn next_renewal(client: &mut Client) -> Value {
    let record = client.find(client.seen.len(), |record| record["entry"]["type"] == "usage");
    record["entry"].clone()
}

/// Returns once a session that starts only now has been renewed twice, by when any earlier one would have been too.
fn let_renewals_fall_due() {
    let rig = warmable_rig();
    let mut client = rig.start(&[]);
    client.ask("Hello");
    next_renewal(&mut client);
    next_renewal(&mut client);
}

#[test]
fn a_slow_tool_keeps_the_request_warm_and_the_cost_is_logged() {
    let rig = warmable_rig();
    rig.settings(json!({"cacheWarming": "streaming"}));
    script(&rig, from_cache(2000, 0), [slow_command()]);
    let mut client = rig.start(&["--max-turns", "2"]);
    client.data("prompt", json!({"message": "Test it"}));
    let entry = next_renewal(&mut client);
    assert_has(
        &entry,
        json!({"kind": "cache_warm", "model": "one", "usage": {"cacheRead": 2000}}),
    );
    next_renewal(&mut client);
    rig.put("go", "");
    assert_eq!(client.event("agent_settled")["outcome"], "completed");

    let mut expected = rig.model.requests()[0].body.clone();
    expected["max_tokens"] = 1.into();
    assert_eq!(renewals(&rig)[0].body, expected);
    assert!(client.get("get_session_stats")["tokens"]["cacheRead"].as_u64() >= Some(4000));
    assert_eq!(client.get("get_state")["messageCount"], 4);
}

#[test]
fn between_runs_only_what_the_next_prompt_keeps_is_renewed() {
    let rig = warmable_rig();
    script(&rig, from_cache(2000, 0), reads(&rig, &FOUR));
    let mut client = rig.start(&[]);
    client.ask("Look");
    // The first may have gone out before the run ended.
    next_renewal(&mut client);
    next_renewal(&mut client);
    let renewal = renewals(&rig).pop().unwrap();
    assert_eq!(renewal.messages(), rig.model.requests()[0].messages());
}

#[test]
fn nothing_is_renewed_without_prices_a_lifetime_or_leave() {
    let mut sessions = Vec::new();
    for (model, settings) in [
        (json!({"cost": {}}), json!({})),
        (json!({"cost": {"input": 5, "output": 25}}), json!({})),
        (json!({"promptCache": {"long": 11}}), json!({})),
        (json!({"reasoning": true}), json!({"defaultThinkingLevel": "high"})),
        (json!({}), json!({"cacheWarming": "off"})),
    ] {
        let rig = warmable_rig();
        rig.give_models(model);
        rig.settings(settings);
        script(&rig, from_cache(2000, 0), [slow_command()]);
        let mut client = rig.start(&[]);
        client.data("prompt", json!({"message": "Test it"}));
        client.event("tool_execution_start");
        sessions.push((client, rig));
    }
    let_renewals_fall_due();
    for (_, rig) in &sessions {
        assert_eq!(rig.model.requests().len(), 1);
    }
}

#[test]
fn renewals_end_at_a_cap_a_miss_a_refusal_and_the_end_of_a_run_if_so_set() {
    let mut sessions = Vec::new();
    for (renewal, flags, mode, most) in [
        (from_cache(900_000, 0), &["--max-cost", "40"][..], "idle", 1),
        (from_cache(0, 2000), &[], "idle", 1),
        (refusal(500, "down"), &[], "idle", 1),
        (from_cache(2000, 0), &[], "streaming", 0),
    ] {
        let rig = warmable_rig();
        rig.settings(json!({"cacheWarming": mode}));
        script(&rig, renewal, []);
        let mut client = rig.start(flags);
        client.ask("Hello");
        // On a busy machine the run itself may last long enough for a renewal.
        let most = most.max(renewals(&rig).len());
        sessions.push((client, rig, most));
    }
    let_renewals_fall_due();
    let_renewals_fall_due();
    for (_, rig, most) in &sessions {
        assert_eq!(renewals(rig).len(), *most);
    }
}

#[test]
fn a_renewal_that_hangs_holds_up_no_prompt_no_abort_and_no_exit() {
    let rig = warmable_rig();
    let gate = Gate::default();
    script(
        &rig,
        from_cache(2000, 0).behind(&gate),
        [text("one"), text("two"), slow_command()],
    );
    let mut client = rig.start(&[]);
    client.ask("Hello");
    gate.reached();
    client.ask("Again");
    client.data("prompt", json!({"message": "Test it"}));
    client.event("tool_execution_start");
    client.get("abort");
    assert_eq!(client.end(), 0);
    assert_eq!(renewals(&rig).len(), 1);
    gate.open();
}
