//! What `edit` matches, changes and reports.

use proptest::prelude::*;

use super::*;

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
        (b"one  \ntwo\t\nthree", "one\ntwo", "1\n2", b"1  \n2\t\nthree"),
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
        (b"abc\n", edit("file", "  \n", "z"), "not found"),
        (b"abc", edit("file", "b", "b"), "the same"),
        (b"Gr\xfc\xdfe", edit("file", "Gr", "Grü"), "not UTF-8"),
        (b"Gr\xfc\xdfe", write("file", "Gr\u{fffd}\u{fffd}e!"), "not UTF-8"),
        (b"\xff\xfea\0\0\xd8", edit("file", "a", "c"), "not valid UTF-16"),
        (b"a\0b\0", edit("file", "a", "c"), "not UTF-8"),
        // In Shift JIS these two bytes are one character.
        (b"\x83|", edit("file", "|", ","), "inside a character"),
        ("cafe\u{301}".as_bytes(), edit("file", "fe", "b"), "not found"),
        ("ﬁn".as_bytes(), edit("file", "in", "b"), "not found"),
        (
            b"abc",
            call("write", json!({"path": "file", "content": "d", "append": true})),
            "cannot append",
        ),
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
        // Curly quotes are only known as such in UTF-8.
        let loosely = loosely && str::from_utf8(&around("")).is_ok();
        let path = rig.put("file", around(if loosely { "(’x’)" } else { "('x')" }));
        run(&rig, &mut agent.borrow_mut(), edit("file", "('x')", "new"));
        prop_assert_eq!(std::fs::read(path).unwrap(), around("new"));
    });
}

#[test]
fn what_old_and_new_text_share_keeps_the_bytes_of_the_file() {
    let (rig, mut agent) = started();
    for (before, old, new, after) in [
        ("a\r\nb\nc\r\nx=1", "a\nb\nc\nx=1", "a\nb\nc\nx=2", "a\r\nb\nc\r\nx=2"),
        ("1 “a” – b 1", "1 \"a\" - b 1", "2 \"a\" - b 2", "2 “a” – b 2"),
        ("a  \n\t\nb  \n", "a\n\nb\n", "a\nb;\n", "a  \nb;  \n"),
        ("“a” \nb", "\"a\"  \nb", "\"a\"\nb", "“a”\nb"),
        ("a\rb\r", "a\nb", "a\nnew\nb", "a\rnew\rb\r"),
        ("保存（草稿）：1", "保存(草稿):1", "保存(草稿):2", "保存（草稿）：2"),
        ("cafe\u{301} 1", "caf\u{e9} 1", "caf\u{e9} 2", "cafe\u{301} 2"),
        ("wait… 1", "wait... 1", "wait. 1", "wait. 1"),
    ] {
        rig.put("file", before);
        says(&run(&rig, &mut agent, edit("file", old, new)), false, "Successfully");
        assert_eq!(rig.get("file"), after);
    }
}

#[test]
fn a_change_to_one_line_leaves_any_context_lines_alone() {
    let (rig, agent) = started();
    let agent = std::cell::RefCell::new(agent);
    // Each line as it is saved, and as a model types it.
    let line = prop::sample::select(vec![
        ("plain\n", "plain\n"),
        ("dos\r\n", "dos\n"),
        ("blanks \t\r\n", "blanks\n"),
        ("  \n", "\n"),
        ("“it’s” — so\n", "\"it's\" - so\n"),
        ("a\u{a0}（b）\n", "a (b)\n"),
        ("e\u{301}\n", "\u{e9}\n"),
    ]);
    let lines = prop::collection::vec(line, 0..5);
    let replacement = prop::sample::select(vec!["", "x = 2\n", "x = 1\ny = 2\n", "w\nx = 1\n"]);
    proptest!(seeded(60), |(above in lines.clone(), below in lines, replacement in replacement)| {
        let (saved_above, typed_above): (String, String) = above.into_iter().unzip();
        let (saved_below, typed_below): (String, String) = below.into_iter().unzip();
        rig.put("file", format!("{saved_above}x = 1\n{saved_below}"));
        let old = format!("{typed_above}x = 1\n{typed_below}");
        let new = format!("{typed_above}{replacement}{typed_below}");
        run(&rig, &mut agent.borrow_mut(), edit("file", &old, &new));
        prop_assert_eq!(rig.get("file"), format!("{saved_above}{replacement}{saved_below}"));
    });
}

#[test]
fn a_miss_shows_the_nearest_lines_unless_the_file_may_not_be_read() {
    let (rig, mut agent) = started();
    rig.put(
        "file",
        "use a;\n\nfn total(items: &[u8]) {\n\tlet sum = 0;\n}\n\nfn other() {}\n",
    );
    let near_miss = || edit("file", "fn total(item: &[u8]) {\n    let sum = 0;", "x");
    let nearest = "nearest lines are:\n3: fn total(items: &[u8]) {\n4: \tlet sum = 0;";
    says(&run(&rig, &mut agent, near_miss()), true, nearest);
    let far_miss = edit("file", "nothing of the kind", "x");
    says(&run(&rig, &mut agent, far_miss), true, "Read the file again");

    let mut barred = rig.start(&["--permission", "read:file=deny"]);
    let refusal = run(&rig, &mut barred, near_miss());
    assert_lacks(&refusal.to_string(), "items");
}

#[test]
fn a_small_edit_of_a_huge_line_is_described_by_an_excerpt() {
    let (rig, mut agent) = started();
    let filler = "f(語);".repeat(20_000);
    rig.put("file", format!("{filler}\n{filler}v=1;{filler}"));
    let details = run(&rig, &mut agent, edit("file", "v=1", "v=2"))["details"].take();
    let diff = details["diff"].as_str().unwrap();
    assert_contains(diff, "v=1");
    assert_contains(diff, "v=2");
    assert_has(&details, json!({"patch": null, "firstChangedLine": 2}));
    assert!(rig.get(agent.session_file()).len() < 10_000);
}
