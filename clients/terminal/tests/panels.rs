//! Pickers, the tree, and what the server asks.

use crate::support::*;
use crate::tty::*;

#[test]
fn help_lists_keys_and_commands() {
    let rig = Rig::new([]);
    Tty::start(&rig, &[])
        .press("\x1bOP")
        .snapshot("help")
        .press(RIGHT)
        .see("/compact")
        .press(ESC)
        .see("All keys");
}

#[test]
fn the_model_and_its_thinking_are_picked() {
    let rig = Rig::new([]);
    rig.give_models(json!({"reasoning": true}));
    let mut tty = Tty::start(&rig, &["--thinking", "off"]);
    tty.press(&ctrl('l')).snapshot("models").enter("thr").see("\nthree  ");
    tty.enter("/thinking")
        .see("off (current)")
        .enter("high")
        .see("\nthree · high");
    tty.enter("Go").see("done");
    assert_eq!(rig.model.last().body["model"], "three");
    tty.enter("/model two")
        .see("\ntwo · high")
        .enter("/model nine")
        .see("No model that has a key matches");
}

#[test]
fn sessions_are_named_resumed_exported_and_deleted() {
    let rig = Rig::new([text("About apples"), text("About pears")]);
    let mut tty = Tty::start(&rig, &[]);
    tty.enter("Apples?")
        .see("About apples")
        .enter("/name Orchard")
        .see("Orchard");
    tty.enter("/new")
        .see_no("About apples")
        .enter("Pears?")
        .see("About pears")
        .see_no("Working");
    tty.enter("/resume")
        .see("Saved sessions")
        .enter("orch")
        .see("About apples")
        .see_no("About pears");
    tty.enter("/export page.html").see("Exported to");
    assert_contains(&rig.get("page.html"), "About apples");

    tty.press(&ctrl('r'))
        .see("Pears?")
        .press("pears")
        .press(&ctrl('d'))
        .see("Delete this session?")
        .enter("1");
    tty.see("Saved sessions").see("Orchard");
    assert_lacks(&tty.text(), "Pears?");
}

#[test]
fn the_tree_moves_labels_and_forks() {
    let rig = Rig::new([
        text("Red it is"),
        bash("true"),
        text("Round it is"),
        text("Square it is"),
    ]);
    let mut tty = Tty::start(&rig, &[]);
    tty.enter("Colour?")
        .see("Red it is")
        .see_no("Working")
        .enter("Round?")
        .see("Round it is")
        .see_no("Working");
    tty.enter("/tree")
        .see("you are here")
        .enter("you round")
        .see_no("Round it is")
        .see("─\n› Round?");
    tty.press(&ctrl('u'))
        .enter("Square?")
        .see("Square it is")
        .see_no("Working");
    assert_lacks(&rig.model.last().text(), "Round");

    tty.enter("/tree")
        .see("you are here")
        .press(UP)
        .press(&ctrl('l'))
        .see("Empty for none")
        .enter("shape")
        .snapshot("tree");
    tty.press(&ctrl('f')).see("Forked").see("Red it is").see("─\n› Square?");
    assert_lacks(&tty.text(), "Square it is");
}

#[test]
fn context_shows_the_request_and_compact_shrinks_it() {
    let rig = Rig::new([]);
    rig.settings(json!({"compaction": {"keepRecentTokens": 10}}));
    rig.model.answer(|_| valid_summary());
    let session = rig.save_history(&["Early words", &"filler ".repeat(3000), "Late words", "The last reply"]);
    let mut tty = Tty::start(
        &rig,
        &[
            "--session",
            session.to_str().unwrap(),
            "--no-tools",
            "--system-prompt",
            "Be brief.",
        ],
    );
    tty.enter("/context")
        .see("What the model gets next")
        .see("██████████ assistant:00000001");
    tty.press(RIGHT)
        .see("Be brief.\n")
        .press(RIGHT)
        .see("\"model\": \"one\"")
        .press(ESC);
    tty.enter("/compact")
        .see("▸ Compacted · ")
        .press(&ctrl('o'))
        .see("Some notes.");
}

#[test]
fn trust_is_asked_once_and_loads_the_project() {
    let rig = Rig::new([]);
    rig.put(".pi/prompts/ship.md", "Ship it now");
    let mut tty = Tty::start(&rig, &[]);
    tty.see("Trust this project?")
        .press(ENTER)
        .enter("1")
        .see("1 template")
        .enter("/ship")
        .see("› Ship it now");
    rig.put(".pi/prompts/land.md", "Land it");
    tty.see("done").enter("/reload").see("2 templates");
    Tty::start(&rig, &[]).enter("/land").see("› Land it");
}

#[test]
fn distrust_is_not_asked_again() {
    let rig = Rig::new([]);
    rig.put(".pi/prompts/ship.md", "Ship it now");
    Tty::start(&rig, &[])
        .see("Trust this project?")
        .enter("2")
        .see("0 templates");
    Tty::start(&rig, &[])
        .see("use /trust")
        .enter("/ship")
        .see("There is no command /ship");
}

#[test]
fn a_permission_needs_a_deliberate_answer() {
    let rig = Rig::new([edit("a.txt", "old", "new"), bash("touch b.txt"), text("Finished")]);
    rig.commit(&[("a.txt", "old\n")]);
    let mut tty = Tty::start(&rig, &["--permission-preset", "ask"]);
    tty.enter("Go")
        .see("Allow edit?")
        .enter("typed 1 on")
        .snapshot("permission");
    assert_eq!(rig.get("a.txt"), "old\n");
    tty.press(DOWN)
        .press(ENTER)
        .see("Allow bash?")
        .enter("4")
        .see("do instead?")
        .enter("Leave it")
        .see("Finished");
    assert_eq!(rig.get("a.txt"), "new\n");
    assert!(!rig.work.join("b.txt").exists());
    assert_contains(&rig.model.last().last_text(), "Leave it");
}

const EXTENSION: &str = r#"#!/bin/sh
show() { echo "{\"type\":\"ui_request\",\"id\":\"ui\",\"request\":{$1}}"; read -r answer; echo "$answer" >> answers; }
echo '{"type":"extension_ready"}'; read -r _
show '"method":"setStatus","statusKey":"s","statusText":"lint: clean"'
show '"method":"setWidget","widgetKey":"w","widgetLines":["a widget line"]'
show '"method":"confirm","title":"Too late?","timeout":1'
show '"method":"select","title":"Which way?","options":["North","South"]'
show '"method":"confirm","title":"Really?","message":"It is far."'
show '"method":"input","title":"Your name","placeholder":"Anyone"'
show '"method":"editor","title":"Notes","prefill":"Pack"'
show '"method":"set_editor_text","text":"left for you"'
show '"method":"notify","message":"All asked"'
cat > /dev/null
"#;

#[test]
fn every_request_of_an_extension_is_shown_and_answered() {
    use std::os::unix::fs::PermissionsExt;
    let rig = Rig::new([]);
    let path = rig.put(rig.agent_dir.join("extensions/ask.sh"), EXTENSION);
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut tty = Tty::start(&rig, &[]);
    tty.see("Which way?")
        .enter("2")
        .see("It is far.")
        .enter("1")
        .see("Anyone")
        .press(ESC)
        .see("> Pack")
        .enter(" light");
    tty.see("All asked")
        .see("a widget line")
        .see("lint: clean")
        .see("› left for you");
    let answers: Vec<_> = jsonl(rig.get("answers").as_bytes())
        .iter()
        .map(|response| response["data"].clone())
        .collect();
    let expected = json!([{"value": "South"}, {"confirmed": true}, {"cancelled": true}, {"value": "Pack light"}]);
    assert_has(&json!(answers[3..7]), expected);
}

#[test]
fn a_run_is_shown_as_a_diff_and_undone() {
    let rig = Rig::new([write("note", "new line\n"), text("Wrote it")]);
    rig.commit(&[("note", "old line\n")]);
    let mut tty = Tty::start(&rig, &[]);
    tty.enter("/undo").see("No run has changes to undo");
    tty.enter("Change the note").see("Wrote it").see_no("Working");
    tty.enter("/diff").see("Changes since checkpoint").see("-old line");
    tty.press(ESC).see_no("Changes since checkpoint");
    tty.enter("/undo").see("Go back to checkpoint");
    tty.enter("2").see("Put back 1 file(s)").see_no("Wrote it");
    assert_eq!(rig.get("note"), "old line\n");
}
