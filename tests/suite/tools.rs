//! read, write, edit and bash on awkward files and commands.

use std::os::unix::fs::{PermissionsExt, symlink};

use proptest::prelude::*;

use crate::support::*;

/// Has the model make one call. Returns its result as the event has it, with the text under `text`.
fn run(rig: &Rig, agent: &mut Client, call: Reply) -> Value {
    rig.model.script([call]);
    let mut end = agent.ask("Use the tool.").one("tool_execution_end");
    end["result"]["text"] = text_of(&end["result"]["content"]).into();
    end["result"]["isError"] = end["isError"].clone();
    end["result"].take()
}

#[track_caller]
fn says(result: &Value, is_error: bool, part: &str) {
    assert_eq!(result["isError"], is_error, "{result:#}");
    assert_contains(result["text"].as_str().unwrap(), part);
}

fn started() -> (Rig, Client) {
    let rig = Rig::with(Api::Anthropic, 10_000_000);
    let agent = rig.start(&[]);
    (rig, agent)
}

#[test]
fn an_edit_changes_its_span_and_no_other_byte() {
    let (rig, mut agent) = started();
    let cases: [(&[u8], &str, &str, &[u8]); 6] = [
        (b"n=1\n# Gr\xfc\xdfe\n", "n=1", "n=2", b"n=2\n# Gr\xfc\xdfe\n"),
        (
            b"\xef\xbb\xbfa\r\nb\r\nc\nd",
            "a\nb",
            "x\ny\nz",
            b"\xef\xbb\xbfx\r\ny\r\nz\r\nc\nd",
        ),
        (b"a\r\nb\r\n", "\nb", "\nc\nd", b"a\r\nc\r\nd\r\n"),
        (
            "keep “½”  \nsay “hi” # “½”  \n".as_bytes(),
            "say \"hi\"",
            "say bye",
            "keep “½”  \nsay bye # “½”  \n".as_bytes(),
        ),
        (b"one  \ntwo\t\nthree", "one\ntwo", "1\n2", b"1\n2\t\nthree"),
        (b"cost: X", "X", "$& $1 \\1", b"cost: $& $1 \\1"),
    ];
    for (before, old, new, after) in cases {
        let path = rig.put("file", before);
        says(
            &run(&rig, &mut agent, edit("file", old, new)),
            false,
            "Successfully replaced 1 block(s) in file.",
        );
        assert_eq!(std::fs::read(path).unwrap(), after, "{old:?}");
    }
}

#[test]
fn an_edit_that_is_unclear_changes_nothing_and_says_why() {
    let (rig, mut agent) = started();
    let both = |first: &str, second: &str| {
        call(
            "edit",
            json!({"path": "file", "edits": [{"oldText": first, "newText": "1"}, {"oldText": second, "newText": "2"}]}),
        )
    };
    for (content, call, cause) in [
        (&b"x\ny\nx\n"[..], edit("file", "x", "z"), "lines 1 and 3"),
        (b"aaa", edit("file", "aa", "b"), "more than once"),
        (b"abc", both("a", "q"), "edits[1]: oldText was not found"),
        (b"abc", both("ab", "bc"), "overlap"),
        (b"abc", edit("file", "", "z"), "empty"),
        (b"abc", edit("file", "b", "b"), "the same"),
        (b"Gr\xfc\xdfe", edit("file", "Gr", "Grü"), "not UTF-8"),
        (b"Gr\xfc\xdfe", write("file", "Gr\u{fffd}\u{fffd}e!"), "not UTF-8"),
        (b"\xff\xfea\0b\0", edit("file", "a", "c"), "UTF-16"),
    ] {
        let path = rig.put("file", content);
        says(&run(&rig, &mut agent, call), true, cause);
        assert_eq!(std::fs::read(path).unwrap(), content);
    }
}

#[test]
fn edits_are_taken_in_every_form_and_described_as_pi_does() {
    let (rig, mut agent) = started();
    let (one, lines) = (
        json!({"oldText": "line 10\n", "newText": "ten\n"}),
        (1..=20).map(|number| format!("line {number}\n")).collect::<String>(),
    );
    for mut arguments in [
        json!({"edits": one}),
        json!({"edits": json!([one]).to_string()}),
        one.clone(),
    ] {
        arguments["path"] = "file".into();
        rig.put("file", &lines);
        let result = run(&rig, &mut agent, call("edit", arguments));
        let diff = "    ...\n  6 line 6\n  7 line 7\n  8 line 8\n  9 line 9\n-10 line 10\n+10 ten\n 11 line 11\n 12 line 12\n 13 line 13\n 14 line 14\n    ...";
        assert_has(
            &result,
            json!({"details": {"diff": diff, "firstChangedLine": 10}, "structuredContent": {"before": lines, "after": rig.get("file")}}),
        );
        assert_contains(result["details"]["patch"].as_str().unwrap(), "@@ -6,9 +6,9 @@");
    }
}

#[test]
fn a_unique_marker_is_replaced_in_any_surroundings() {
    let (rig, agent) = started();
    let agent = std::cell::RefCell::new(agent);
    let noise = prop::collection::vec(
        prop::sample::select(vec![
            &b"a"[..],
            b" ",
            b"\t",
            b"\n",
            b"\r\n",
            b"\r",
            "“".as_bytes(),
            b"\xc2\xa0",
            b"\xff",
        ]),
        0..12,
    );
    proptest!(seeded(40), |(before in noise.clone(), after in noise, loosely: bool)| {
        let around = |middle: &str| [b"a", &before.concat()[..], middle.as_bytes(), &after.concat()].concat();
        let path = rig.put("file", around(if loosely { "<’x’>" } else { "<'x'>" }));
        run(&rig, &mut agent.borrow_mut(), edit("file", "<'x'>", "new"));
        prop_assert_eq!(std::fs::read(path).unwrap(), around("new"));
    });
}

#[test]
fn links_and_modes_survive_a_change() {
    let (rig, mut agent) = started();
    let script = rig.put("bin/run.sh", "echo old\n");
    std::fs::set_permissions(&script, PermissionsExt::from_mode(0o755)).unwrap();
    symlink("bin/run.sh", rig.work.join("run")).unwrap();
    symlink("made-later", rig.work.join("dangling")).unwrap();
    std::fs::hard_link(rig.put("twin", "a long old text"), rig.work.join("other-twin")).unwrap();
    for call in [
        edit("run", "old", "new"),
        write("dangling", "made"),
        write("twin", "short"),
    ] {
        says(&run(&rig, &mut agent, call), false, "Successfully");
    }
    assert_eq!(
        [rig.get(&script), rig.get("made-later"), rig.get("other-twin")],
        ["echo new\n", "made", "short"]
    );
    assert!(rig.work.join("run").is_symlink() && script.metadata().unwrap().permissions().mode() & 0o777 == 0o755);
}

#[test]
fn a_write_that_runs_out_of_space_leaves_the_old_content() {
    let rig = Rig::new([]);
    rig.put("file", "old");
    let mut agent = Client::spawn(
        rig.command("sh")
            .args(["-c", "ulimit -f 20; exec \"$0\" --no-session", RANG]),
    );
    says(
        &run(&rig, &mut agent, write("file", &"new\n".repeat(40_000))),
        true,
        "file was not changed",
    );
    assert_eq!(
        (rig.get("file"), rig.git(&["status", "--porcelain"])),
        ("old".into(), "?? file\n".into())
    );
}

#[test]
fn the_name_as_given_wins_over_its_variants() {
    let (rig, mut agent) = started();
    for (given, variant) in [
        ("@app/x.ts", "app/x.ts"),
        ("a\u{a0}b", "a b"),
        ("cafe\u{301}", "caf\u{e9}"),
    ] {
        rig.put(variant, "variant");
        says(&run(&rig, &mut agent, read(given)), false, "variant");
        rig.put(given, "as-given");
        run(&rig, &mut agent, edit(given, "as-given", "edited"));
        assert_eq!([rig.get(given), rig.get(variant)], ["edited", "variant"]);
    }
    rig.put("app/y.ts", "variant");
    run(&rig, &mut agent, write("@app/y.ts", "new"));
    assert_eq!([rig.get("@app/y.ts"), rig.get("app/y.ts")], ["new", "variant"]);
}

#[test]
fn only_an_image_that_decodes_is_sent_and_a_large_one_is_scaled() {
    let rig = Rig::new([]);
    rig.give_models(json!({"input": ["text", "image"]}));
    let mut agent = rig.start(&[]);
    let mut png = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_fn(2400, 6, |x, y| image::Rgb([(x * x) as u8, (x * y) as u8, 7]))
        .write_to(&mut png, image::ImageFormat::Png)
        .unwrap();
    let png = png.into_inner();
    for (content, is_error, words) in [
        (&b""[..], false, ""),
        (b"GIF89a is a format\n", false, "a format"),
        (&png[..png.len() / 2], true, "damaged image"),
        (b"\0\x01\x02", true, "binary"),
    ] {
        rig.put("shot.png", content);
        let result = run(&rig, &mut agent, read("shot.png"));
        says(&result, is_error, words);
        assert_has(&result["content"], json!([{"type": "text"}]));
    }
    rig.put("unnamed", png);
    let result = run(&rig, &mut agent, read("unnamed"));
    says(&result, false, "shown at 2000 by 5");
    assert_has(
        &result["content"],
        json!([{}, {"type": "image", "mimeType": "image/png"}]),
    );
}

#[test]
fn a_read_is_bounded_and_says_how_to_go_on() {
    let (rig, mut agent) = started();
    rig.put(
        "long",
        (1..=5000).map(|number| format!("{number}\n")).collect::<String>(),
    );
    let window = run(
        &rig,
        &mut agent,
        call("read", json!({"path": "long", "offset": 7, "limit": 2})),
    );
    assert_has(
        &window,
        json!({"text": "7\n8\n\n[Lines 7-8 of 5000. Use offset=9 to continue.]", "details": null}),
    );
    let head = run(&rig, &mut agent, read("long"));
    assert_has(
        &head["details"]["truncation"],
        json!({"truncatedBy": "lines", "outputLines": 2000, "totalLines": 5000}),
    );
    says(
        &run(&rig, &mut agent, call("read", json!({"path": "long", "offset": 5001}))),
        true,
        "5000 line(s)",
    );

    rig.put("wide", format!("{}\n", "y".repeat(999)).repeat(100));
    says(
        &run(&rig, &mut agent, read("wide")),
        false,
        "[Lines 1-51 of 100. Use offset=52",
    );
    rig.put("line", "語".repeat(100_000));
    let start = run(&rig, &mut agent, read("line"));
    says(&start, false, "tail -c +51199");
    assert_lacks(start["text"].as_str().unwrap(), "\u{fffd}");
    rig.put("wide-text", b"\xff\xfeh\0i\0");
    assert_eq!(run(&rig, &mut agent, read("wide-text"))["text"], "hi");
    assert!(rig.command("mkfifo").arg("pipe").status().unwrap().success());
    for call in [read("pipe"), write("pipe", "x"), edit("pipe", "x", "y")] {
        says(&run(&rig, &mut agent, call), true, "not a regular file");
    }
}

#[test]
fn a_background_job_neither_blocks_the_result_nor_dies_of_it() {
    let (rig, mut agent) = started();
    let lifeline = Lifeline::new(&rig);
    let job = format!(
        "({HOLD_LIFELINE}; until [ -e stop ]; do echo tick; sleep 0.01; done; echo last; touch survived) & echo up"
    );
    says(&run(&rig, &mut agent, bash(&job)), false, "up");
    rig.put("stop", "");
    lifeline.started();
    lifeline.died();
    assert!(rig.work.join("survived").exists());
}

#[test]
fn a_command_has_no_input_and_reports_how_it_ended() {
    let (rig, mut agent) = started();
    for (command, expected) in [
        (
            "true",
            json!({"text": "(no output)", "details": null, "structuredContent": {"exit_code": 0}}),
        ),
        (
            "echo out; echo err >&2; exit 4",
            json!({"text": "out\nerr\n\n\nCommand exited with code 4", "details": {"exitCode": 4}}),
        ),
        ("read x", json!({"isError": true})),
        ("read x < /dev/tty", json!({"isError": true})),
        ("kill -9 $$", json!({"details": {"exitCode": 137}})),
        (r"printf '\350\252'; sleep 0.05; printf '\236'", json!({"text": "語"})),
    ] {
        assert_has(&run(&rig, &mut agent, bash(command)), expected);
    }
    for seconds in [0.0, -3.0, 1e30] {
        says(
            &run(
                &rig,
                &mut agent,
                call("bash", json!({"command": "touch ran", "timeout": seconds})),
            ),
            true,
            "Invalid timeout",
        );
    }
    assert!(!rig.work.join("ran").exists());
}

#[test]
fn a_timeout_kills_the_whole_group_and_returns_the_output_so_far() {
    let mut rig = Rig::new([]);
    rig.env.insert("PI_BASH_DEFAULT_TIMEOUT_SECONDS".into(), "2".into());
    let (lifeline, mut agent) = (Lifeline::new(&rig), rig.start(&[]));
    let result = run(
        &rig,
        &mut agent,
        bash(&format!(
            "echo so-far; {HOLD_LIFELINE}; trap '' TERM; sleep 600 & wait; touch z"
        )),
    );
    says(&result, true, "so-far\n\n\nCommand timed out after 2 seconds");
    lifeline.started();
    lifeline.died();
    assert!(!rig.work.join("z").exists());
}

#[test]
fn a_flood_returns_its_end_and_spills_a_bounded_private_file() {
    let (mut rig, mut agent) = started();
    let result = run(
        &rig,
        &mut agent,
        bash("echo first; yes 0123456789 | head -c 22000000; echo last"),
    );
    assert_has(
        &result["details"]["truncation"],
        json!({"totalBytes": 22_000_011, "totalLines": 2_000_002, "outputLines": 2000}),
    );
    let spill = result["details"]["fullOutputPath"].as_str().unwrap();
    let (saved, mode) = (rig.get(spill), std::fs::metadata(spill).unwrap().permissions().mode());
    assert!(
        saved.len() < 17 << 20 && saved.starts_with("first\n") && saved.ends_with("last\n") && mode & 0o777 == 0o600
    );
    let whole = run(&rig, &mut agent, bash("seq 30000"));
    assert_eq!(
        rig.get(whole["details"]["fullOutputPath"].as_str().unwrap())
            .lines()
            .count(),
        30_000
    );
    for ending in ["", "a", "a\n"] {
        rig.put("line", "語".repeat(100_000) + ending);
        let text = run(&rig, &mut agent, bash("cat line"))["text"].to_string();
        assert!(text.matches('語').count() > 17_000 && !text.contains('\u{fffd}'));
    }

    rig.env.insert(
        "TMPDIR".into(),
        rig.work.join("line/not-a-folder").display().to_string(),
    );
    let unsaved = run(&rig, &mut rig.start(&[]), bash("seq 30000"));
    says(&unsaved, false, "30000\n");
    assert!(unsaved["details"]["fullOutputError"].is_string());
}

#[test]
fn a_working_folder_that_comes_and_goes_is_named_and_then_used() {
    let (rig, mut agent) = started();
    agent.get("get_state");
    std::fs::remove_dir_all(&rig.work).unwrap();
    for call in [bash("true"), write("a", "x")] {
        says(&run(&rig, &mut agent, call), true, rig.work.to_str().unwrap());
    }
    std::fs::create_dir(&rig.work).unwrap();
    run(&rig, &mut agent, bash("echo back > a"));
    assert_eq!(rig.get("a"), "back\n");
}

#[test]
fn a_provider_key_reaches_no_child_event_or_file_unless_the_user_opts_in() {
    let mut rig = Rig::new([]);
    rig.env.extend([
        ("OPENAI_API_KEY".into(), "short".into()),
        ("A_COPY".into(), format!("Bearer {API_KEY}")),
    ]);
    rig.put(".env", format!("KEY={API_KEY}\nDEBUG=0\n"));
    let mut agent = rig.start(&["--event-log", "../events"]);
    let in_two_writes = "head -c 15 .env; sleep 0.05; tail -c +16 .env; seq 3000";
    let spill = run(&rig, &mut agent, bash(in_two_writes))["details"]["fullOutputPath"].clone();
    run(&rig, &mut agent, bash("printenv > seen"));
    says(
        &run(&rig, &mut agent, read(".env")),
        false,
        "KEY=[provider key redacted]",
    );
    says(
        &run(
            &rig,
            &mut agent,
            write(".env", "KEY=[provider key redacted]\nDEBUG=1\n"),
        ),
        true,
        "stands for a key",
    );
    says(
        &run(&rig, &mut agent, edit(".env", "DEBUG=0", "DEBUG=1")),
        false,
        "Successfully",
    );
    agent.data("bash", json!({"command": "cat .env"}));
    let file = agent.session_file();
    for place in [
        rig.get("seen"),
        rig.get(spill.as_str().unwrap()),
        rig.get(file),
        rig.get("../events"),
        json!(agent.seen).to_string(),
        rig.model.last().text(),
    ] {
        assert_lacks(&place, API_KEY);
    }
    assert_lacks(&rig.get("seen"), "OPENAI_API_KEY");
    assert_contains(&rig.get(".env"), API_KEY);

    rig.settings(json!({"exposeProviderKeys": true}));
    says(
        &run(&rig, &mut rig.start(&[]), bash("echo $SCRIPTED_KEY")),
        false,
        API_KEY,
    );
}
