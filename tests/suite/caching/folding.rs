//! When tool output is folded, what stays, and what clients see of it.

use super::*;

#[test]
fn a_new_prompt_folds_large_output_on_every_api() {
    for api in Api::ALL {
        let rig = Rig::with(api, 200_000);
        rig.give_models(json!({"input": ["text", "image"]}));
        rig.put("small", "a short note\n");
        let mut picture = std::io::Cursor::new(Vec::new());
        image::RgbImage::new(4, 4)
            .write_to(&mut picture, image::ImageFormat::Png)
            .unwrap();
        rig.put("shot.png", picture.into_inner());
        let together = reads(&rig, &FOUR).into_iter().fold(read("small"), Reply::and);
        rig.model
            .script([together.and(read("shot.png")), text("I have seen them")]);
        let mut client = rig.start(&[]);
        client.ask("Look around");
        assert!(shows(&rig.model.last(), "a"));
        assert_contains(&rig.model.last().body.to_string(), "iVBOR");

        client.ask("Next");
        let request = rig.model.last();
        assert!(FOUR.iter().all(|name| !shows(&request, name)), "{api:?}");
        assert_lacks(&request.body.to_string(), "iVBOR");
        for kept in ["Look around", "I have seen them", "a short note"] {
            assert_contains(&request.text(), kept);
        }

        let picture = path_of_folded(&request, "read shot.png");
        rig.model
            .script([read(&path_of_folded(&request, "read c")).and(read(&picture))]);
        let results = client.ask("Once more").said("toolResult");
        assert_eq!(results[0], large_text("c"));
        assert_contains(&rig.model.last().body.to_string(), "iVBOR");
        assert!(rig.model.unpaired().is_empty());
    }
}

#[test]
fn little_output_stays_until_the_cache_is_cold() {
    let rig = Rig::new([]);
    let mut client = rig.start(&[]);
    ask_to_read(&rig, &mut client, &["a"]);
    client.ask("Next");
    assert!(shows(&rig.model.last(), "a"));

    client.data("set_model", json!({"provider": "scripted", "modelId": "two"}));
    ask_to_read(&rig, &mut client, &["b"]);
    assert!(!shows(&rig.model.last(), "a"));

    let file = client.session_file();
    client.end();
    let mut client = rig.resume(&file);
    client.ask("Soon after");
    assert!(shows(&rig.model.last(), "b"));
    client.end();

    let mut lines = String::new();
    for mut entry in rig.entries(&file) {
        entry["timestamp"] = "2020-01-01T00:00:00.000Z".into();
        lines += &format!("{entry}\n");
    }
    rig.put(&file, lines);
    rig.resume(&file).ask("Years later");
    assert!(!shows(&rig.model.last(), "b"));
}

#[test]
fn skills_and_the_end_of_the_latest_failure_stay() {
    let rig = Rig::new([]);
    let failure = |word| bash(&format!("seq -f 'trace %g' 2000; echo {word}-$((6*7)); exit 1"));
    let mut replies = reads(&rig, &["a", "b", "c", "skills/deploy/SKILL.md"]);
    replies.extend([failure("earlier"), failure("latest")]);
    rig.model.script(replies);
    let mut client = rig.start(&[]);
    client.ask("Work");
    client.ask("Next");
    let request = rig.model.last();
    assert!(shows(&request, "SKILL.md") && !shows(&request, "a"));
    assert_contains(&request.text(), "trace 2000\nlatest-42\n");
    assert_lacks(&request.text(), "earlier-42");
    assert_lacks(&request.text(), "trace 1000");
}

#[test]
fn nothing_is_folded_if_it_is_switched_off_or_cannot_be_fetched() {
    for (folds, tools, is_folded) in [
        (true, "bash,read", true),
        (false, "bash,read", false),
        (true, "bash", false),
        (true, "bash,recall", true),
    ] {
        let rig = Rig::new([]);
        rig.settings(json!({"compaction": {"foldToolOutput": folds}}));
        reads(&rig, &FOUR);
        rig.model.script(FOUR.map(|name| bash(&format!("cat {name}"))));
        let mut client = rig.start(&["--tools", tools]);
        client.ask("Look");
        client.ask("Next");
        assert_eq!(shows(&rig.model.last(), "a"), !is_folded, "{folds} {tools}");
    }
}

#[test]
fn files_that_the_model_keeps_fetching_stay_and_later_command_output_goes() {
    let rig = Rig::new([]);
    let mut client = rig.start(&[]);
    ask_to_read(&rig, &mut client, &FOUR);
    ask_to_read(&rig, &mut client, &FOUR);
    client.ask("Next");
    assert!(shows(&rig.model.last(), "a"));
    assert_eq!(entries(&mut client).of_type("context_edit").len(), 4);

    rig.model
        .script([bash("seq -f 'case %g of the test suite is ok' 1200")]);
    client.ask("Test it");
    let before = rig.model.last();
    client.ask("Next");
    let after = rig.model.last();
    assert!(shows(&after, "a") && shows(&after, "d"));
    assert_lacks(&after.text(), "case 600 ");
    let last_kept = shared_blocks(&before, &after) - 2;
    assert!(marked(&before).contains(&last_kept) && marked(&after).contains(&last_kept));
}

#[test]
fn clients_see_the_whole_history_and_the_saving() {
    let rig = Rig::new([]);
    let mut client = rig.start(&[]);
    ask_to_read(&rig, &mut client, &FOUR);
    rig.model.script([from_cache(300_000, 0)]);
    client.data("set_auto_compaction", json!({"enabled": false}));
    let announced = client.ask("Next").of_type("entry_appended");
    assert_eq!(announced.len(), 4);
    assert_has(
        &announced[0]["entry"],
        json!({"type": "context_edit", "replacement": {"content": [{"type": "text"}]}}),
    );
    assert_contains(&client.get("get_messages").to_string(), "a line 400 ");

    let context = client.get("get_context");
    assert_contains(&context["request"].to_string(), "[Folded: output of read a, ");
    let parts = context["parts"].as_array().unwrap();
    let folded: u64 = parts.iter().filter_map(|part| part["foldedTokens"].as_u64()).sum();
    assert!((39_000..41_000).contains(&folded), "{folded}");
    let stats = client.get("get_session_stats");
    assert_eq!(stats["savedTokens"], json!({"folding": folded, "tasks": 0}));
    let uncached = stats["tokens"]["input"].as_f64().unwrap();
    assert!((stats["cacheHitRate"].as_f64().unwrap() - 300_000.0 / (300_000.0 + uncached)).abs() < 1e-9);

    rig.model.script(reads(&rig, &["e", "f"]));
    client.ask("/boomerang Read two more");
    let by_tasks = client.get("get_session_stats")["savedTokens"]["tasks"]
        .as_u64()
        .unwrap();
    assert!((19_000..21_000).contains(&by_tasks), "{by_tasks}");
    let page = rig.get(text_of(&client.get("export_html")["path"]));
    assert_contains(
        &page,
        &format!("{folded} tokens saved by folding · {by_tasks} by tasks"),
    );
    assert_contains(&page, "a line 400 ");
}

#[test]
fn folds_belong_to_their_branch_and_outlast_a_restart_a_clone_and_a_compaction() {
    let rig = Rig::new([]);
    rig.settings(json!({"compaction": {"keepRecentTokens": 100}}));
    let mut client = rig.start(&[]);
    ask_to_read(&rig, &mut client, &FOUR);
    let before = client.get("get_entries")["leafId"].clone();
    client.ask("Next");
    let after = client.get("get_entries")["leafId"].clone();
    let folded = client.get("get_context")["request"]["messages"].clone();
    let path = path_of_folded(&rig.model.last(), "read d");

    client.data("navigate_tree", json!({"entryId": before}));
    assert_contains(&client.get("get_context").to_string(), "a line 400 ");
    client.data("navigate_tree", json!({"entryId": after}));
    assert_eq!(client.get("get_context")["request"]["messages"], folded);

    let file = client.session_file();
    client.end();
    let mut client = rig.resume(&file);
    assert_eq!(client.get("get_context")["request"]["messages"], folded);
    client.get("clone");
    assert_eq!(client.get("get_context")["request"]["messages"], folded);

    rig.model.script([valid_summary(), read(&path)]);
    client.get("compact");
    assert_lacks(&client.get("get_context").to_string(), "line 400 ");
    assert_eq!(client.ask("Again").said("toolResult"), [large_text("d")]);
}

#[test]
fn a_fold_follows_its_output_when_an_anchor_copies_the_conversation() {
    let rig = Rig::new([]);
    let mut client = rig.start(&[]);
    client.data("prompt", json!({"message": "/boomerang anchor"}));
    client.ask("/boomerang First task");
    ask_to_read(&rig, &mut client, &FOUR);
    client.ask("/boomerang Second task");
    assert!(!shows(&rig.model.last(), "a"));
    assert_contains(&client.get("get_messages").to_string(), "a line 400 ");

    client.get("clone");
    rig.model.script([read(&path_of_folded(&rig.model.last(), "read a"))]);
    assert_eq!(client.ask("Again").said("toolResult"), [large_text("a")]);
}

#[test]
fn a_run_folds_in_place_of_a_summary_and_keeps_the_newest_output() {
    let rig = Rig::new([]);
    let names: Vec<_> = (0..14).map(|number| format!("f{number:02}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let records = ask_to_read(&rig, &mut rig.start(&[]), &names);
    assert!(records.of_type("compaction_start").is_empty());
    let requests = rig.model.requests();
    assert_eq!(requests.len(), names.len() + 1);
    let first_folded = requests[1..].iter().position(|request| !shows(request, "f00")).unwrap() + 1;
    assert!(requests[first_folded - 1].tokens() > 115_000);
    assert!(shows(&requests[first_folded], names[first_folded - 1]));
}

#[test]
fn a_run_in_a_large_window_folds_at_256000_tokens() {
    let rig = Rig::with(Api::Anthropic, 1_000_000);
    let names: Vec<_> = (0..27).map(|number| format!("f{number:02}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    ask_to_read(&rig, &mut rig.start(&[]), &names);
    let largest = rig.model.requests().iter().map(Request::tokens).max().unwrap();
    assert!((240_000..260_000).contains(&largest), "{largest}");
    assert!(!shows(&rig.model.last(), "f00") && shows(&rig.model.last(), "f26"));
}

#[test]
fn a_follow_up_is_a_new_prompt_and_steering_is_not() {
    for (command, is_folded) in [("follow_up", true), ("steer", false)] {
        let rig = Rig::new([]);
        let gate = Gate::default();
        let mut replies = reads(&rig, &FOUR);
        replies.push(text("Seen").behind(&gate));
        rig.model.script(replies);
        let mut client = rig.start(&[]);
        client.data("prompt", json!({"message": "Look"}));
        gate.reached();
        client.data(command, json!({"message": "And then"}));
        gate.open();
        client.event("agent_settled");
        assert_eq!(shows(&rig.model.last(), "a"), !is_folded);
    }
}

#[test]
fn a_refused_request_is_folded_and_summarised_only_if_it_is_refused_again() {
    for (refusals, compacts_automatically, summaries, outcome) in [
        (1, true, 0, "completed"),
        (1, false, 0, "completed"),
        (2, true, 1, "completed"),
        (3, true, 1, "failed"),
    ] {
        let rig = Rig::new([]);
        rig.settings(json!({"compaction": {"enabled": compacts_automatically}}));
        let mut replies = reads(&rig, &FOUR);
        replies.extend(vec![refusal(400, "prompt is too long"); refusals]);
        let mut replies = replies.into_iter();
        rig.model.answer(move |request| {
            if request.wants_summary() {
                return valid_summary();
            }
            replies.next().unwrap_or(text("done"))
        });
        let records = rig.start(&[]).prompt("Look");
        assert_eq!(records.one("agent_settled")["outcome"], outcome, "{refusals}");
        assert_eq!(records.of_type("compaction_start").len(), summaries, "{refusals}");
        let second_try = &rig.model.requests()[FOUR.len() + 1];
        assert!(!second_try.wants_summary() && !shows(second_try, "a") && shows(second_try, "d"));
    }
}

#[test]
fn an_output_that_several_fresh_tasks_fold_counts_as_saved_once() {
    let rig = Rig::new([]);
    rig.settings(json!({"compaction": {"foldToolOutput": false}}));
    let mut client = rig.start(&[]);
    ask_to_read(&rig, &mut client, &["a"]);
    for _ in 0..2 {
        client.ask("/boomerang Work --fresh");
        let stats = client.get("get_session_stats");
        let saved = stats["savedTokens"]["folding"].as_u64().unwrap();
        assert!((9_000..11_000).contains(&saved), "{saved}");
    }
}
