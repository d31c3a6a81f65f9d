//! What a `pi` that one of pi's extensions starts may do.

use super::*;

/// A rig whose stand-in for Node runs a subagent, whose model runs `command`. The shell code `enter` goes to the
/// subagent's folder, or fails if there is to be none.
fn with_subagent(enter: &str, command: &str) -> Rig {
    let rig = with_stand_in_runtime();
    rig.put(rig.agent_dir.join("extensions/start.ts"), "export default () => {}");
    let start = format!(
        r#"folder=$(echo "$*" | sed 's/.*"piCommand":"\([^"]*\)".*/\1/')
({enter} && "$folder/pi" --no-extensions --no-session -p Inside. < /dev/null > /dev/null)
echo '{{"#
    );
    executable(
        &rig,
        rig.root.join("bin/node"),
        &STAND_IN_NODE.replace("echo '{", &start),
    );

    let command = command.to_owned();
    rig.model.answer(move |request| {
        let has_acted = request.messages().iter().any(|message| message["role"] == "assistant");
        if request.text().contains("Inside.") && !has_acted {
            return bash(&command);
        }
        text("Done.")
    });
    rig
}

/// Makes a ticket with `flags`, and has a process without them work on it.
fn work_on_ticket(rig: &Rig, flags: &[&str]) {
    rig.commit(&[("README", "A project\n")]);
    let unit = json!({"id": "a", "objective": "Look", "noChange": true, "verify": ["true"]});
    let plan = rig.put(rig.root.join("plan.json"), json!({"units": [unit]}).to_string());
    let create = ["ticket", "create", "Look", "--plan", plan.to_str().unwrap()];
    let planned = rig.run(&[&create, flags].concat(), "");
    let (_, next) = planned.stdout.split_once("Next: rang ").unwrap();
    let approve: Vec<&str> = next.lines().next().unwrap().split(' ').collect();
    rig.run(&approve, "");
}

/// Only in a ticket's worktree is `.git` a file.
const IN_WORKTREE: &str = "test -f .git";

#[test]
fn a_subagent_keeps_the_restrictions_of_a_ticket_that_another_process_made() {
    for (flags, is_allowed) in [(&[][..], true), (&["--permission=bash:touch *=deny"][..], false)] {
        let rig = with_subagent(IN_WORKTREE, "touch \"$TMPDIR/made\"");
        work_on_ticket(&rig, flags);
        assert_eq!(rig.root.join("tmp/made").exists(), is_allowed, "{flags:?}");
    }
}

#[test]
fn a_subagent_of_a_ticket_cannot_write_to_gits_folders() {
    let rig = with_subagent(IN_WORKTREE, "git branch planted; touch \"$TMPDIR/ran\"");
    work_on_ticket(&rig, &[]);
    assert!(rig.root.join("tmp/ran").exists());
    assert_lacks(&rig.git(&["branch"]), "planted");
}

#[test]
fn a_subagent_cannot_write_to_a_protected_place_in_a_temporary_folder() {
    for (folder, is_writable) in [
        ("work", true),
        ("tmp/scratch", true),
        ("home/.pi/agent/rang/copies/project/task", true),
        ("home", false),
        ("home/notes", false),
        ("home/.pi/agent/skills", false),
    ] {
        let rig = with_subagent(&format!("cd ../{folder}"), "touch made; touch \"$TMPDIR/ran\"");
        std::fs::create_dir_all(rig.root.join(folder)).unwrap();
        rig.start(&[]).ask("Go.");
        assert!(rig.root.join("tmp/ran").exists(), "{folder}");
        assert_eq!(rig.root.join(folder).join("made").exists(), is_writable, "{folder}");
    }
}

#[test]
fn a_subagent_in_a_writable_subfolder_does_not_gain_its_repository() {
    let rig = with_subagent("cd ../home/other/build", "touch ../made; touch \"$TMPDIR/ran\"");
    let other = rig.root.join("home/other");
    std::fs::create_dir_all(other.join("build")).unwrap();
    rig.git(&["init", "-q", other.to_str().unwrap()]);
    rig.settings(json!({"sandbox": {"writable": [other.join("build")]}}));
    rig.start(&[]).ask("Go.");
    assert!(rig.root.join("tmp/ran").exists());
    assert!(!other.join("made").exists());
}
