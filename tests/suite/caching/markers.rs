//! Where a request asks for cache entries, and for how long.

use super::*;

#[test]
fn a_fold_finds_an_entry_just_before_its_first_change() {
    let rig = Rig::new([]);
    let mut client = rig.start(&[]);
    for names in [["a", "b", "c", "d"], ["e", "f", "g", "h"]] {
        // So many calls lie further back than the provider looks from the end of a request.
        let mut replies = reads(&rig, &names);
        replies.extend((0..12).map(|_| bash("true")));
        rig.model.script(replies);
        client.ask("Look");
        let before = rig.model.last();
        client.ask("Next");
        let after = rig.model.last();
        // The call of the first folded output is the same in both, but was the end of no request.
        let last_kept = shared_blocks(&before, &after) - 2;
        assert!(marked(&before).contains(&last_kept), "{:?}", marked(&before));
        assert!(marked(&after).contains(&last_kept), "{:?}", marked(&after));
    }
}

#[test]
fn long_retention_is_asked_for_in_the_words_of_each_api() {
    let long_marker = json!({"type": "ephemeral", "ttl": "1h"});
    for (api, compat, field, expected) in [
        (
            Api::Anthropic,
            json!({}),
            "/system/0/cache_control",
            long_marker.clone(),
        ),
        (
            Api::Anthropic,
            json!({}),
            "/messages/0/content/0/cache_control",
            long_marker.clone(),
        ),
        (
            Api::Anthropic,
            json!({"supportsLongCacheRetention": false}),
            "/system/0/cache_control",
            json!({"type": "ephemeral"}),
        ),
        (
            Api::Completions,
            json!({"cacheControlFormat": "anthropic"}),
            "/messages/1/content/0/cache_control",
            long_marker,
        ),
        (Api::Completions, json!({}), "/prompt_cache_retention", json!("24h")),
        (Api::Responses, json!({}), "/prompt_cache_retention", json!("24h")),
        (
            Api::Responses,
            json!({"supportsExplicitPromptCacheMode": true}),
            "/prompt_cache_options",
            json!({"ttl": "30m"}),
        ),
    ] {
        let mut rig = Rig::with(api, 200_000);
        rig.give_models(json!({"compat": compat}));
        rig.env.insert("PI_CACHE_RETENTION".into(), "long".into());
        rig.start(&[]).ask("Hello");
        assert_eq!(
            rig.model.last().body.pointer(field),
            Some(&expected),
            "{api:?} {compat}"
        );
    }
}

#[test]
fn the_stable_part_is_kept_for_an_hour_once_the_user_has_paused_for_long() {
    let rig = Rig::new([]);
    // With such a short lifetime, every pause is a long one.
    rig.give_models(json!({"cost": prices(), "promptCache": {"short": 0.001, "long": 3600}}));
    let mut client = rig.start(&[]);
    client.ask("Hello");
    client.ask("Hello again");
    // With nothing cached, the surcharge would be on the whole prompt, which costs more than it saves.
    assert_lacks(&rig.model.last().body.to_string(), "ttl");
    client.end();

    rig.give_models(json!({"promptCache": {"short": 12, "long": 3600}}));
    rig.model.answer(|_| from_cache(1000, 0));
    let mut client = rig.start(&[]);
    client.ask("Hello");
    client.ask("Hello again");
    assert_lacks(&rig.model.last().body.to_string(), "ttl");
    // Renewals come every two seconds, so the pause has outlasted the lifetime after seven of them.
    for _ in 0..7 {
        client.event("entry_appended");
    }
    rig.model.script(reads(&rig, &["a"]));
    client.ask("Back again");
    let request = rig.model.last();
    let lifetimes: Vec<_> = marked(&request)
        .iter()
        .map(|place| blocks(&request)[*place]["cache_control"]["ttl"].clone())
        .collect();
    assert_eq!(lifetimes, [json!("1h"), Value::Null]);
    assert_eq!(request.body["system"][0]["cache_control"]["ttl"], "1h");
}
