//! The conversation, the editor and the footer.

use vt100::Color;

use crate::support::*;
use crate::tty::*;

const MARKDOWN: &str = "# Plan\n\nUse **bold**, `code` and [a link](https://example.com).\n\n1. First\n   - nested\n2. Second\n\n\
                        > Quoted\n\n```rust\nfn main() {}\n```\n\n| Name | Size |\n|---|---|\n| 日本語 | 3 |";

#[test]
fn a_new_session_says_how_to_begin_and_replies_are_markdown() {
    let rig = Rig::new([text(MARKDOWN)]);
    let mut tty = Tty::start(&rig, &[]);
    tty.snapshot("welcome").enter("Show me").snapshot("markdown");
    assert!(tty.find("bold").1.bold());
}

#[test]
fn names_and_patterns_are_not_emphasis() {
    let plain =
        "pkg/__init__.py and __name__ and a/_private_.py\nsrc/*.py and tests/*.py\ndocs/**/*.md and lib/**/*.rs\n2*3*4";
    let rig = Rig::new([text(&format!(
        "{plain}\n\n__very much__ _so_, **one**/**two**, **pkg/__main__.py**."
    ))]);
    let mut tty = Tty::start(&rig, &[]);
    tty.enter("Go")
        .see(plain)
        .see("very much so, one/two, pkg/__main__.py.");
}

#[test]
fn symbols_of_code_are_not_emphasis() {
    let plain = [
        r#""*.py", "*.rs""#,
        "(*.py) or (*.rs)",
        r"C:\Users\me\.pi and \\server\share",
        "handlers[name](event)",
        "test_*.py and test_*.rs",
        "RANG_*, PI_* variables",
        "Vec<_> and Option<_>",
        "count(*), max(*)",
        r#""*" or "*""#,
    ]
    .join("\n\n");
    let emphasis = r#"**.env** *(so)* "*said*" **"quoted"** **>90%** *well,* then"#;
    let rig = Rig::new([text(&format!("{plain}\n\n{emphasis}"))]);
    let mut tty = Tty::start(&rig, &[]);
    tty.enter("Go").see(&plain);
    tty.see(r#".env (so) "said" "quoted" >90% well, then"#);
}

#[test]
fn the_star_of_a_product_ends_no_emphasis() {
    let plain = "*args, **kwargs, 2*3*4";
    let rig = Rig::new([text(plain)]);
    Tty::start(&rig, &[]).enter("Go").see(plain);
}

#[test]
fn a_reply_shows_while_it_streams() {
    use std::io::Write;
    let rig = Rig::new([]);
    let model = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut tty = Tty::start(
        &rig,
        &[
            "--base-url",
            &format!("http://{}", model.local_addr().unwrap()),
            "--model",
            "slow",
        ],
    );
    tty.enter("Go").see("Working");
    let mut connection = model.accept().unwrap().0;
    std::io::Read::read_exact(&mut connection, &mut [0]).unwrap();
    write!(connection, "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n").unwrap();
    for (piece, shown) in [
        ("Half **bo", "Half **bo\n"),
        ("ld**\n```\ncode", "Half bold\n\n  code\n"),
    ] {
        write!(
            connection,
            "data: {}\n\n",
            json!({"choices": [{"index": 0, "delta": {"content": piece}}]})
        )
        .unwrap();
        tty.see(shown);
    }
    tty.press(ESC).see("Half bold\n\n  code\n\n! Aborted");
}

#[test]
fn thinking_shows_and_folds() {
    let events = [
        json!({"type": "message_start", "message": {"usage": {"input_tokens": 50_000}}}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "Weighing it up"}}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": ""}}),
        json!({"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": "Decided"}}),
        json!({"type": "content_block_stop", "index": 1}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 10}}),
        json!({"type": "message_stop"}),
    ];
    let rig = Rig::new([Reply {
        events: Some(events.into()),
        ..Reply::default()
    }]);
    rig.give_models(json!({"cost": {"input": 3, "output": 15, "cacheRead": 0, "cacheWrite": 0}}));
    let mut tty = Tty::start(&rig, &[]);
    tty.enter("Think")
        .see("██░░░░░░ 25% of 200k  $0.150")
        .see("▾ Weighing it up\n\nDecided");
    tty.press(&ctrl('t')).see("▸ Thinking\n\nDecided");
}

#[test]
fn the_footer_shows_the_hit_rate_and_what_folding_has_saved() {
    let usage = json!({"input_tokens": 0, "cache_read_input_tokens": 90_000_000});
    let events = [
        json!({"type": "message_start", "message": {"usage": usage}}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "Cached"}}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 1}}),
        json!({"type": "message_stop"}),
    ];
    let cached = Reply {
        events: Some(events.into()),
        ..Reply::default()
    };
    let rig = Rig::new([read("big"), read("big"), read("big"), read("big"), text("Seen"), cached]);
    rig.settings(json!({"compaction": {"enabled": false}}));
    rig.put("big", format!("{}\n", "x".repeat(99)).repeat(402));
    let mut tty = Tty::start(&rig, &[]);
    tty.enter("Look").see("Seen").see("21% of 200k");
    tty.enter("Next").see("cache 100%  saved 40.1k");
}

#[test]
fn calls_fold_and_edits_are_coloured_diffs() {
    let rig = Rig::new([
        read("a.txt"),
        edit("a.txt", "two", "deux"),
        bash("seq 101 108; exit 3"),
        text("Translated"),
    ]);
    rig.commit(&[("a.txt", "one\ntwo\nthree\n")]);
    let mut tty = Tty::start(&rig, &[]);
    tty.enter("Translate").snapshot("calls");
    assert_eq!(
        (tty.find("-2 two").1.fgcolor(), tty.find("+2 deux").1.fgcolor()),
        (Color::Idx(1), Color::Idx(2))
    );

    tty.press("\x1b[1;2A")
        .see("Enter open")
        .press(ENTER)
        .see("  102")
        .press(ENTER)
        .see_no("  102")
        .press(ESC);
    let row = tty.see_no("Enter open").find("✗ bash").0;
    tty.press(&format!("\x1b[<0;3;{}M", row + 1)).see("  102");
}

#[test]
fn no_color_leaves_no_colour() {
    let mut rig = Rig::new([write("a.txt", "new line\n"), text("**Written**")]);
    rig.env.insert("NO_COLOR".into(), "1".into());
    let mut tty = Tty::start(&rig, &[]);
    tty.enter("Write").see("+new line").see("No check ran");
    assert!(tty.find("Written").1.bold());
    assert_lacks(&String::from_utf8_lossy(&tty.written), "38;5;");
}

#[test]
fn escape_sequences_are_shown_and_not_obeyed() {
    let rig = Rig::new([
        bash(r"printf 'a\033]0;stolen\007b'"),
        text("x\x1b[31my &#27;[41m z\u{202e}w\u{9b}"),
    ]);
    let mut tty = Tty::start(&rig, &[]);
    tty.enter("Go").see(r"x\u{1b}[31my \u{1b}[41m z\u{202e}w\u{9b}");
    tty.press("\x1b[200~pasted\x1b]0;stolen\x07\x1b[201~")
        .see(r"pasted\u{1b}]0;stolen\u{7}");
    let written = String::from_utf8_lossy(&tty.written);
    for sequence in ["\x1b]0;", "\x1b[31m", "\x1b[41m", "\x07"] {
        assert_lacks(&written, sequence);
    }
}

#[test]
fn enter_steers_alt_enter_queues_and_esc_takes_both_back() {
    let gate = Gate::default();
    let rig = Rig::new([text("Never seen").behind(&gate)]);
    let mut tty = Tty::start(&rig, &[]);
    tty.enter("Start");
    gate.reached();
    tty.enter("Go left")
        .press("Then rest")
        .press(ALT_ENTER)
        .press("half typed")
        .snapshot("queued");
    tty.press(ESC).snapshot("aborted");
    assert_eq!(rig.model.requests().len(), 1);
}

#[test]
fn queued_messages_reach_the_model_in_order() {
    let gate = Gate::default();
    let rig = Rig::new([bash("true").behind(&gate), text("Went left"), text("Rested")]);
    let mut tty = Tty::start(&rig, &[]);
    tty.enter("Start");
    gate.reached();
    tty.press("Then rest")
        .press(ALT_ENTER)
        .enter("Go left")
        .see("Steering: Go left");
    gate.open();
    tty.see("› Go left\n\nWent left\n\n› Then rest\n\nRested");
}

#[test]
fn the_editor_has_lines_paste_and_history() {
    let rig = Rig::new([text("First"), text("Second")]);
    let mut tty = Tty::start(&rig, &[]);
    tty.press("one\ntwo\\\r")
        .press("\x1b[200~three\r\tfour\x1b[201~")
        .see("› one\n  two\n  three\n      four");
    tty.press(ENTER).see("First");
    assert_contains(&rig.model.last().last_text(), "one\ntwo\nthree\n\tfour");

    tty.press("日本語 draft").see("› 日本語 draft");
    assert_eq!(tty.cursor().1, 14);
    tty.press(UP)
        .see_no("draft")
        .press(DOWN)
        .see("› 日本語 draft")
        .press(&ctrl('w'))
        .enter("final")
        .see("Second");
    assert_contains(&rig.model.last().last_text(), "日本語 final");
}

#[test]
fn ctrl_g_lends_the_terminal_to_an_editor() {
    let mut rig = Rig::new([]);
    let script = rig.put(
        rig.root.join("editor.sh"),
        "printf 'editing\\033[?2026l'; read word; echo \" $word\" >> \"$1\"",
    );
    rig.env.insert("EDITOR".into(), format!("sh {}", script.display()));
    let mut tty = Tty::start(&rig, &[]);
    tty.press("inside")
        .press(&ctrl('g'))
        .see("editing")
        .enter("outside")
        .see("› inside outside")
        .see("% of ");
}

#[test]
fn commands_and_paths_complete() {
    let rig = Rig::new([]);
    rig.put(
        rig.agent_dir.join("prompts/review.md"),
        "---\ndescription: Look a file over\n---\nReview $1",
    );
    rig.commit(&[
        ("src/parser.rs", ""),
        ("src/paint.rs", ""),
        ("docs/guide.md", ""),
        (".gitignore", "guide.log"),
    ]);
    rig.put("guide.log", "");
    let mut tty = Tty::start(&rig, &[]);
    tty.press("/re")
        .snapshot("completion")
        .press("v\t")
        .press("s\t\t")
        .see("src/parser.rs")
        .see("› /review src/pa\n");
    tty.press("r\t@guide").see("docs/guide.md");
    assert_lacks(&tty.text(), "guide.log");
    tty.press("\t")
        .see("/review src/parser.rs docs/guide.md")
        .press(ENTER)
        .see("› Review src/parser.rs")
        .see("done");

    tty.enter("/hlep").see("There is no command /hlep").see("› /hlep");
    assert_eq!(rig.model.requests().len(), 1);
}

#[test]
fn a_bang_runs_a_command_which_esc_stops() {
    let rig = Rig::new([]);
    let mut tty = Tty::start(&rig, &[]);
    tty.enter("!echo shared-$((1+1))").see("✓ ! echo").see("shared-2");
    tty.enter("!!echo private-$((1+2)); sleep 600")
        .see("private-3")
        .press(ESC)
        .see("(stopped)");
    tty.enter("Look").see("done");
    assert_contains(&rig.model.last().text(), "shared-2");
    assert_lacks(&rig.model.last().text(), "private");
}

#[test]
fn the_footer_counts_passes_and_steps() {
    let gate = Gate::default();
    let rig = Rig::new([text("a"), text("b"), text("c").behind(&gate)]);
    for name in ["plan", "build"] {
        rig.put(rig.agent_dir.join(format!("prompts/{name}.md")), name);
    }
    let mut tty = Tty::start(&rig, &[]);
    tty.enter("/boomerang /plan -> /build --rethrow 3")
        .see("rethrow 2/3 · chain 1/2");
    gate.open();
    tty.see("▸ Task done").see_no("rethrow 3/3");
}

#[test]
fn an_armed_prompt_folds_into_its_handoff_also_after_a_restart() {
    let work = [
        bash("seq 3000"),
        write("a.txt", "a\n"),
        bash("test -f a.txt"),
        text("Wrote the file."),
        text("It is done."),
    ];
    let rig = Rig::new(work);
    let mut tty = Tty::start(&rig, &[]);
    tty.press("\x1b\x02")
        .see("auto-boomerang")
        .enter("Write a file")
        .snapshot("task-folded");
    assert_contains(&tty.text(), "k tokens saved");
    tty.press("\x1b[1;2A")
        .press(ENTER)
        .see("[BOOMERANG COMPLETE]")
        .press("\x1b[6~")
        .see("│ ✓ write a.txt");
    tty.press(&ctrl('d')).ended();

    let mut tty = Tty::start(&rig, &["--continue"]);
    tty.see("▸ Task done Write a file")
        .see("k tokens saved")
        .see("It is done.");
    assert_lacks(&tty.text(), "✓ write");
    tty.press(&ctrl('o')).see("│ Wrote the file.");
}

#[test]
fn a_failed_request_is_said_once() {
    let rig = Rig::new([refusal(400, "that will not do")]);
    let mut tty = Tty::start(&rig, &[]);
    tty.enter("Go").see("that will not do").see_no("Working");
    assert_eq!(tty.text().matches("that will not do").count(), 1);
}

#[test]
fn a_long_session_scrolls_and_survives_any_size() {
    let rig = Rig::new([]);
    let texts: Vec<_> = (0..400)
        .map(|number| format!("message {number} 長い文章です {}", "word ".repeat(12)))
        .collect();
    let mut tty = Tty::start(&rig, &["--session", rig.save_history(&texts).to_str().unwrap()]);
    tty.see("message 399")
        .press(PAGE_UP)
        .see("more below")
        .see_no("message 399")
        .press("\x1b[H")
        .see("message 0 ");
    for (columns, rows) in [(3, 2), (1, 1), (200, 3), (10, 60)] {
        tty.resize(columns, rows)
            .press("\x1bOP")
            .press(ESC)
            .next_frame(PATIENCE);
    }
    tty.resize(30, 12).press("\x1b[F").snapshot("narrow");
}
