//! The exported page.

use super::*;

const HOSTILE: &str =
    "</pre></title><script>alert(1)</script><img src=x onerror=alert(2)> \"><iframe src=x> \x1b[31mred\x1b[0m \u{202e}";

#[test]
fn the_page_has_diffs_folded_tasks_and_a_marked_chart() {
    let rig = Rig::new([edit("a.txt", "old", "new"), text("Changed it.")]);
    rig.settings(json!({"compaction": {"keepRecentTokens": 1}}));
    rig.commit(&[("a.txt", "old\n")]);
    let mut client = rig.start(&[]);
    assert_contains(&client.refused("export_html", json!({})), "nothing_to_do");
    client.ask("/boomerang Change it");
    summarize_on_request(&rig);
    client.ask("more");
    client.get("compact");
    let page = rig.get(text_of(&client.get("export_html")["path"]));
    let (open, folded) = page.split_once("<details class=\"turns\">").unwrap();
    assert_contains(open, "<h2>Handoff</h2>");
    assert_contains(
        folded,
        "<span class=\"removed\">-1 old</span><span class=\"added\">+1 new</span>",
    );
    ["class=\"return\"><title>", "class=\"compaction\"><title>"]
        .iter()
        .for_each(|mark| assert_contains(open, mark));

    let file = client.session_file();
    assert_contains(
        &client.refused("export_html", json!({"outputPath": file})),
        "is a session file",
    );
    assert_eq!(
        rig.run(&["--export", file.to_str().unwrap(), "out/page.html"], "")
            .status,
        0
    );
    assert_eq!(rig.get("out/page.html"), page);
}

#[test]
fn whatever_was_said_stays_text() {
    let links = "[a](javascript:alert(3)) ![b](https://example.com/b.png) <data:text/html,x>";
    let rig = Rig::new([
        write("a.txt", HOSTILE).and(call(HOSTILE, json!({}))),
        read("a.txt"),
        text(&format!("{links}\n\n{HOSTILE}")),
    ]);
    let mut client = rig.start(&["--name", HOSTILE]);
    client.ask(HOSTILE);
    client.data("bash", json!({"command": "cat a.txt; exit 7"}));
    let page = rig.get(text_of(&client.get("export_html")["path"]));
    ["<script", "<img", "<iframe", "href=\"javascript", "href=\"data"]
        .iter()
        .for_each(|live| assert_lacks(&page, live));
    ["alert(1)", "Exit code 7", " red \\u{202e}"]
        .iter()
        .for_each(|shown| assert_contains(&page, shown));
}

#[test]
fn a_file_whose_lines_a_plugin_reordered_exports() {
    let rig = Rig::new([]);
    let mut entries = rig.entries(&rig.save_history(&["q1", "a1", "q2", "a2"]));
    entries[2..].rotate_left(1);
    rig.put("moved.jsonl", lines(&entries));
    assert_eq!(rig.run(&["--export", "moved.jsonl", "page.html"], "").status, 0);
    ["q1", "a1", "q2", "a2"]
        .iter()
        .for_each(|said| assert_contains(&rig.get("page.html"), &format!(">{said}<")));
}

#[test]
fn skill_tags_terminal_links_and_single_tildes_do_not_disfigure_the_page() {
    let rig = Rig::new([]);
    let request = "<skill name=\"pdf\" location=\"/pdf.md\">\nUse qpdf.\n</skill>\n\nSplit it";
    let reply = "About ~5~ pages, ~~not~~ more: \x1b]8;;file:///out\x07out.pdf\x1b]8;;\x07";
    let mut client = rig.resume(&rig.save_history(&[request, reply]));
    let page = rig.get(text_of(&client.get("export_html")["path"]));
    for part in [
        "<title>Split it",
        "Skill pdf",
        "Use qpdf.",
        "About ~5~ pages, <del>not</del> more: out.pdf",
    ] {
        assert_contains(&page, part);
    }
    assert_lacks(&page, "skill name");
}

#[test]
fn stars_of_code_stay_and_those_of_emphasis_go() {
    let code = [
        "*args, **kwargs, 2*3*4",
        "f(*args,**kwargs,n=2*3)",
        "**kwargs and 2**8",
        "*args and 2*(a+b)",
        "2*3 and a char* too",
        "(a+b)*(c+d) and x*y",
    ];
    let reply = format!("{}\n\n*un*done, **two words**, *a 2*, **1**st", code.join("\n\n"));
    let rig = Rig::new([]);
    let mut client = rig.resume(&rig.save_history(&["Show me", &reply]));
    let page = rig.get(text_of(&client.get("export_html")["path"]));
    for line in code {
        assert_contains(&page, &format!("<p>{line}</p>"));
    }
    assert_contains(
        &page,
        "<em>un</em>done, <strong>two words</strong>, <em>a 2</em>, <strong>1</strong>st",
    );
}

#[test]
fn a_handoff_is_known_by_its_entry_and_not_by_its_words() {
    let rig = Rig::new([]);
    let history = rig.entries(&rig.save_history(&["q1", "a1"]));
    let cases = [
        ("It quotes [BOOMERANG COMPLETE].", json!({}), "<h2>Branch summary</h2>"),
        ("Any words", json!({"task": "Fix it"}), "<h2>Handoff</h2>"),
    ];
    for (summary, details, title) in cases {
        let mut entries = history.clone();
        let leaf_id = &history[history.len() - 1]["id"];
        entries.push(json!({
            "type": "branch_summary",
            "id": "5a5a5a5a",
            "parentId": leaf_id,
            "timestamp": "2025-01-01T00:00:00.000Z",
            "fromId": leaf_id,
            "summary": summary,
            "details": details,
        }));
        rig.put("left.jsonl", lines(&entries));
        assert_eq!(rig.run(&["--export", "left.jsonl", "page.html"], "").status, 0);
        assert_contains(&rig.get("page.html"), title);
    }
}
