//! Proxies, stalls and the errors that are worth another try.

use super::*;

#[test]
fn a_proxy_comes_from_the_environment_or_else_the_settings() {
    let (mut rig, of_setting, of_variable) = (Rig::new([]), Model::start(200_000), Model::start(200_000));
    let counts = |rig: &Rig| {
        rig.start(&[]).ask("go");
        [&rig.model, &of_setting, &of_variable].map(|server| server.requests().len())
    };
    rig.settings(json!({"httpProxy": ""}));
    assert_eq!(counts(&rig), [1, 0, 0]);
    rig.settings(json!({"httpProxy": of_setting.url}));
    assert_eq!(counts(&rig), [1, 1, 0]);
    assert_eq!(of_setting.last().path, format!("{}/v1/messages", rig.model.url));
    rig.env
        .insert("HTTP_PROXY".into(), of_variable.url.replace("//", "//user:secret@"));
    assert_eq!(counts(&rig), [1, 1, 1]);
    assert_eq!(
        of_variable.last().headers["proxy-authorization"],
        "Basic dXNlcjpzZWNyZXQ="
    );
    for (exceptions, direct) in [("localhost, 127.0.0.1", 2), ("*", 3)] {
        rig.env.insert("no_proxy".into(), exceptions.into());
        assert_eq!(counts(&rig), [direct, 1, 1]);
    }
}

#[test]
fn a_project_cannot_set_the_proxy() {
    let (rig, proxy) = (Rig::new([]), Model::start(200_000));
    rig.put(".pi/settings.json", json!({"httpProxy": proxy.url}).to_string());
    assert_contains(
        &rig.run(&["--approve", "-p", "go"], "").stderr,
        "httpProxy can only be set",
    );
    assert_eq!((rig.model.requests().len(), proxy.requests().len()), (1, 0));
}

#[test]
fn a_silent_provider_is_given_up_and_asked_again() {
    let (gate, rig) = (Gate::default(), Rig::new([]));
    let stalled = text("late").behind(&gate);
    rig.model.answer(move |_| stalled.clone());
    rig.settings(json!({"httpIdleTimeoutMs": 100, "retry": {"baseDelayMs": 1, "maxRetries": 1}}));
    let records = rig.start(&[]).prompt("go");
    assert_contains(
        &text_of(&records.one("auto_retry_start")["errorMessage"]),
        "httpIdleTimeoutMs",
    );
    assert_eq!(records.one("agent_settled")["outcome"], "failed");
    gate.open();
}

#[test]
fn only_passing_errors_are_retried() {
    let with = |status, name, value: &str| Reply {
        headers: vec![(name, value.into())],
        ..refusal(status, "no")
    };
    let rig = Rig::new([]);
    let mut client = rig.start(&[]);
    for (reply, delay) in [
        (refusal(529, "Overloaded"), Some(1)),
        (
            Reply {
                broken: true,
                ..text("half")
            },
            Some(1),
        ),
        (with(429, "retry-after-ms", "7"), Some(7)),
        (with(429, "retry-after", "Thu, 01 Jan 2015 00:00:00 GMT"), Some(0)),
        (with(400, "x-should-retry", "true"), Some(1)),
        (with(500, "x-should-retry", "false"), None),
        (with(429, "retry-after", "3600"), None),
        (with(307, "location", &format!("{}/v1/messages", rig.model.url)), None),
        (refusal(429, "insufficient_quota"), None),
        (refusal(401, &format!("Bad key {API_KEY}")), None),
    ] {
        rig.model.script([reply]);
        let records = client.prompt("go");
        assert_eq!(
            records
                .of_type("auto_retry_start")
                .first()
                .and_then(|retry| retry["delayMs"].as_u64()),
            delay
        );
        assert_eq!(
            records.one("agent_settled")["outcome"],
            if delay.is_some() { "completed" } else { "failed" }
        );
        assert_lacks(&lines(&records), API_KEY);
    }
}
