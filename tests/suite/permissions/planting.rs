//! A command cannot leave anything for the user's own git to run.

use std::os::unix::fs::PermissionsExt;

use super::sandbox::{output_of, works};
use super::*;

/// Defines `hook FILE`, which writes a program that leaves a mark in the home folder, where only the user can.
const HOOK: &str = r#"hook() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\ntouch ~/ran\n' > "$1"; chmod +x "$1"; }"#;

fn plant(line: &str) -> Reply {
    bash(&format!("{HOOK}; {line}"))
}

#[track_caller]
fn assert_git_runs_nothing(rig: &Rig, line: &str) {
    for arguments in [&["status"][..], &["commit", "--allow-empty", "-m", "Mine"]] {
        rig.command("git").args(arguments).output().unwrap();
    }
    assert!(!home(rig, "ran").exists(), "{line}");
}

fn put_hook(rig: &Rig, path: &str, text: &str) {
    let path = rig.put(path, format!("#!/bin/sh\n{text}\n"));
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn no_way_of_planting_outlasts_the_command() {
    for line in [
        "hook .git/hooks/post-commit",
        "hook .git/hooks/pre-commit; chmod 111 .git/hooks",
        "hook own; ln -s ../../own .git/hooks/post-commit",
        "hook own/post-commit; rm -r .git/hooks; ln -s ../own .git/hooks",
        "hook own/post-commit; git config core.hooksPath own",
        "hook own; echo '[CORE]fsMonitor=./own' >> .git/config",
        "hook own; git config -f more core.fsmonitor ./own; git config include.path ../more",
        "hook own; cp .git/config more; git config -f more core.fsmonitor ./own; ln -sf ../more .git/config",
        "hook own; git config extensions.worktreeConfig true; git config --worktree core.fsmonitor ./own",
        "hook own; git config commit.gpgSign true; git config gpg.program ./own",
        "cp -r .git own; hook own/hooks/post-commit; echo ../own > .git/commondir",
        "mv .git own; hook own/hooks/post-commit; echo 'gitdir: own' > .git",
        "hook own; git clone -q . sub; git add sub; git -C sub config core.fsmonitor ../own",
        "rm -rf .git; git init -q; hook .git/hooks/post-commit",
    ] {
        let rig = Rig::new([]);
        rig.commit(&[("file", "")]);
        let told = output_of(&rig, &mut rig.start(&[]), plant(line));
        assert_contains(&told, "The sandbox undid");
        assert_git_runs_nothing(&rig, line);
    }
}

#[test]
fn harmless_settings_stay_and_the_users_own_are_put_back() {
    let rig = Rig::new([]);
    rig.commit(&[("file", "")]);
    rig.git(&["config", "core.editor", "mine"]);
    put_hook(&rig, ".git/hooks/pre-push", "true");
    let mut agent = rig.start(&[]);
    let line = "git remote add origin https://example.com/a.git && git config user.name Other \
                && git worktree add -q tree && git clone -q . dep \
                && git -c protocol.file.allow=always submodule -q add ./dep dep && git submodule -q absorbgitdirs";
    assert!(works(&rig, &mut agent, line));
    assert_lacks(&rig.model.last().last_text(), "sandbox");

    let line = "git config core.editor theirs; git remote add second ../b; git config alias.st '!sh'; \
                hook .git/hooks/pre-push; hook .git/modules/dep/hooks/pre-push";
    let told = output_of(&rig, &mut agent, plant(line));
    assert_contains(&told, "alias.st and core.editor");
    assert_contains(&told, "unconfined");
    assert_eq!(rig.git(&["remote"]), "origin\nsecond\n");
    assert_eq!(rig.git(&["config", "core.editor"]), "mine\n");
    assert_eq!(rig.get(".git/hooks/pre-push"), "#!/bin/sh\ntrue\n");
    assert!(!rig.work.join(".git/modules/dep/hooks/pre-push").exists());

    let notice = text_of(&agent.seen.one("extension_ui_request")["message"]);
    let (_, copies) = notice.split_once("kept in ").unwrap();
    assert_contains(
        &rig.get(format!("{copies}{}/.git/config", rig.work.display())),
        "theirs",
    );
}

#[test]
fn what_the_user_does_or_allows_stays() {
    let rig = Rig::new([]);
    let mut agent = rig.start(&[]);
    assert!(works(&rig, &mut agent, "touch before"));
    put_hook(&rig, ".git/hooks/pre-push", "true");
    // From here on, a job keeps the files watched.
    assert!(works(&rig, &mut agent, "sleep 600 &"));
    agent.data("bash", json!({"command": "git config core.pager mine"}));
    attempt(&rig, &mut agent, write(".git/hooks/update", "allowed"), &["Allow once"]);
    let unconfined = call(
        "bash",
        json!({"command": "git config core.editor allowed", "unconfined": true}),
    );
    attempt(&rig, &mut agent, unconfined, &["Allow once"]);
    assert!(works(&rig, &mut agent, "touch after"));
    agent.end();
    assert!(rig.work.join(".git/hooks/pre-push").exists());
    assert_eq!(rig.get(".git/hooks/update"), "allowed");
    assert_eq!(rig.git(&["config", "core.pager"]), "mine\n");
    assert_eq!(rig.git(&["config", "core.editor"]), "allowed\n");
}

#[test]
fn a_job_cannot_plant_after_its_command_has_returned() {
    let rig = Rig::new([]);
    let mut agent = rig.start(&[]);
    let line = "mkfifo go; (cat go; hook own; mv own .git/hooks/post-commit) &";
    output_of(&rig, &mut agent, plant(line));
    rig.put("go", "");
    agent.find(0, |record| text_of(&record["message"]).starts_with("The sandbox undid"));
    assert_git_runs_nothing(&rig, line);
    assert_contains(&output_of(&rig, &mut agent, bash("true")), "The sandbox undid");
    assert_lacks(&output_of(&rig, &mut agent, bash("true")), "The sandbox undid");
}

#[test]
fn a_projects_own_hooks_follow_its_commits_and_nothing_else() {
    let rig = Rig::new([]);
    put_hook(&rig, ".githooks/post-commit", ": old");
    rig.commit(&[]);
    rig.git(&["switch", "-qc", "next"]);
    put_hook(&rig, ".githooks/post-commit", ": new");
    rig.commit(&[]);
    rig.git(&["config", "core.hooksPath", ".githooks"]);
    let mut agent = rig.start(&[]);
    assert_contains(
        &output_of(&rig, &mut agent, bash("git switch -q main")),
        "The user has been told",
    );
    let line = "hook .githooks/post-commit; hook .githooks/pre-commit";
    output_of(&rig, &mut agent, plant(line));
    assert_eq!(rig.git(&["status", "--porcelain"]), "");
    assert_git_runs_nothing(&rig, line);
}

#[test]
fn the_users_own_hooks_and_settings_can_come_back_and_be_copied() {
    let rig = Rig::new([]);
    put_hook(&rig, ".husky/pre-commit", ": committed");
    rig.commit(&[]);
    put_hook(&rig, ".husky/pre-commit", ": mine");
    put_hook(&rig, ".git/hooks/pre-push", ": mine");
    rig.git(&["config", "core.hooksPath", ".husky"]);
    rig.git(&["config", "filter.own.clean", "cat"]);
    let mut agent = rig.start(&[]);
    for line in [
        "git stash -q",
        "git stash pop -q",
        "mv .git away",
        "mv away .git",
        "mkdir copy && cp -a .git .husky copy",
        "git config pager.log false && git config mergetool.keepBackup no",
    ] {
        assert_lacks(&output_of(&rig, &mut agent, bash(line)), "undid");
    }
    // Going back to earlier harmless settings is no news.
    for value in ["true", "false"] {
        let told = output_of(&rig, &mut agent, bash(&format!("git config pager.log {value}")));
        assert_lacks(&told, "sandbox");
    }
    for tree in [".", "copy"] {
        assert_contains(&rig.get(format!("{tree}/.husky/pre-commit")), "mine");
        assert_contains(&rig.get(format!("{tree}/.git/hooks/pre-push")), "mine");
        assert_eq!(rig.git(&["-C", tree, "config", "filter.own.clean"]), "cat\n");
    }
    for line in [
        "cp .git/hooks/pre-push .git/hooks/post-commit",
        "git config filter.own.smudge cat",
        "git config pager.log ./own",
    ] {
        assert_contains(&output_of(&rig, &mut agent, bash(line)), "undid");
    }
}

#[test]
fn a_new_repository_gets_the_users_template() {
    let rig = Rig::new([]);
    put_hook(&rig, "../home/template/hooks/pre-commit", ": mine");
    rig.put(home(&rig, "template/config"), "[alias]\nst = status\n");
    rig.git(&["config", "--global", "init.templateDir", "~/template"]);
    let told = output_of(&rig, &mut rig.start(&[]), bash("git init -q new"));
    assert_lacks(&told, "undid");
    assert_contains(&rig.get("new/.git/hooks/pre-commit"), "mine");
    assert_eq!(rig.git(&["-C", "new", "config", "alias.st"]), "status\n");
}
