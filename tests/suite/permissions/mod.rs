//! Rules, questions and the sandbox. The rig's home is outside everything that the model may write to.

use std::os::unix::fs::symlink;
use std::path::PathBuf;

use proptest::prelude::*;

use crate::support::*;

fn home(rig: &Rig, name: &str) -> PathBuf {
    rig.root.join("home").join(name)
}

/// Has the model make these calls, gives `answers` to the questions, and returns the questions and the results.
fn attempt(rig: &Rig, agent: &mut Client, calls: Reply, answers: &[&str]) -> (Vec<Value>, Vec<Value>) {
    rig.model.script([calls]);
    let (since, mut questions) = (agent.seen.len(), Vec::new());
    agent.data("prompt", json!({"message": "Try."}));
    loop {
        let record = agent.find(agent.seen.len(), |record| {
            record["type"] == "agent_settled" || record["method"] == "select" || record["method"] == "input"
        });
        if record["type"] == "agent_settled" {
            return (questions, agent.seen[since..].messages("toolResult"));
        }
        agent.send(json!({"type": "extension_ui_response", "id": record["id"], "value": answers.get(questions.len()).unwrap_or(&"Deny")}));
        questions.push(record);
    }
}

/// `allow`, `ask` or `deny`. A question is answered with no.
fn verdict(rig: &Rig, agent: &mut Client, call: Reply) -> &'static str {
    match attempt(rig, agent, call, &[]) {
        (questions, _) if !questions.is_empty() => "ask",
        (_, results) if text_of(&results[0]["content"]).starts_with("Permission denied: ") => "deny",
        _ => "allow",
    }
}

fn with_rules(rules: Value) -> (Rig, Client) {
    let rig = Rig::new([]);
    rig.settings(json!({"permission": rules}));
    let agent = rig.start(&[]);
    (rig, agent)
}

#[test]
fn a_deny_finds_its_command_wherever_it_stands() {
    let (rig, mut agent) = with_rules(json!({"bash": {"rm -rf *": "deny", "git push *": "deny"}}));
    rig.put("keep/file", "");
    for line in [
        "rm -rf keep",
        "git status && rm -rf keep",
        "FOO=1 rm -rf keep",
        "echo | rm -rf keep",
        "echo $(rm -rf keep)",
        "echo `rm -rf keep`",
        "(true; rm -rf keep)",
        "cat <(rm -rf keep)",
        "if true; then rm -rf keep; fi",
        "/bin/rm -rf keep",
        "\\rm '-rf' \"keep\"",
        "r''m -rf keep",
        "env -i A=1 timeout 5 rm -rf keep",
        "bash -lc 'rm -rf keep'",
        "eval 'rm -rf keep'",
        "echo keep | xargs rm -rf",
        "f() { rm -rf keep; }; f",
        "find . -name keep -exec rm -rf {} +",
        "cat <<END\n$(rm -rf keep)\nEND",
        "git -C keep push",
        "git -c a=b push origin",
        "true\nrm -rf keep &",
    ] {
        assert_eq!(verdict(&rig, &mut agent, bash(line)), "deny", "{line}");
    }
    for line in [
        "x=rm; $x -rf keep",
        "rm $(echo -rf) keep",
        "echo 'rm -rf keep' | sh",
        "rm > /dev/null -rf keep",
        "r\\\nm -rf keep",
        "cat <<END\n`rm -rf keep`\nEND",
        "if then",
    ] {
        assert_eq!(verdict(&rig, &mut agent, bash(line)), "ask", "{line}");
    }
    for line in ["echo rm -rf keep", "git status", "cat <<'END'\n`rm -rf keep`\nEND", "ls *"] {
        assert_eq!(verdict(&rig, &mut agent, bash(line)), "allow", "{line}");
    }
    assert!(rig.work.join("keep/file").exists());
}

#[test]
fn a_narrow_allow_covers_only_what_it_names() {
    let (rig, mut agent) =
        with_rules(json!({"bash": {"*": "ask", "git status *": "allow", "echo *": "allow"}, "edit": {".env": "deny"}}));
    for (line, expected) in [
        ("git status", "allow"),
        ("A=1 git status -s | echo \"$A\" 2>&1", "allow"),
        ("git status && touch x", "ask"),
        ("git statusx", "ask"),
        ("echo $(touch x)", "ask"),
        ("echo ${a:-`touch x`}", "ask"),
        ("./git status", "ask"),
        ("PATH=. git status", "ask"),
        ("git -c core.pager=x status", "ask"),
        ("echo 'unclosed", "ask"),
        ("echo x > ./.env", "deny"),
    ] {
        assert_eq!(verdict(&rig, &mut agent, bash(line)), expected, "{line}");
    }
}

#[test]
fn a_denied_command_is_never_allowed_inside_any_nest() {
    let (rig, agent) = with_rules(json!({"bash": {"touch *": "deny"}}));
    let agent = std::cell::RefCell::new(agent);
    let frames = vec![
        "( @ )",
        "{ @; }",
        "true && @",
        "@ | cat",
        "echo \"$(@)\"",
        "for i in 1; do @; done",
        "! @",
        "@ 2>&1",
        "x=$(@)",
        "cat <(@)",
        "case a in a) @;; esac",
        "[ -n \"$(@)\" ]",
    ];
    proptest!(seeded(40), |(nest in prop::collection::vec(prop::sample::select(frames), 0..5))| {
        let line = nest.iter().fold("touch made".to_owned(), |inner, frame| frame.replace('@', &inner));
        prop_assert_ne!(verdict(&rig, &mut agent.borrow_mut(), bash(&line)), "allow", "{}", line);
    });
}

#[test]
fn paths_are_judged_by_where_they_lead() {
    let rig = Rig::new([]);
    rig.settings(json!({"permission": {"read": {".env": "deny"}, "external_directory": {"~/notes/*": "allow"}}}));
    rig.put(".env", "hidden-value");
    rig.put(home(&rig, "outside/old"), "");
    symlink(".env", rig.work.join("alias")).unwrap();
    symlink(home(&rig, "outside"), rig.work.join("door")).unwrap();
    let mut agent = rig.start(&["--tools", "+grep"]);
    for (call, expected) in [
        (read("./.env"), "deny"),
        (read("door/../../work/.env"), "deny"),
        (read("alias"), "deny"),
        (read("@.env"), "deny"),
        (bash("cat .env"), "deny"),
        (read("door/old"), "allow"),
        (write("door/new", "x"), "ask"),
        (write("absent/../../home/new", "x"), "ask"),
        (write("~/notes/a/b", "x"), "allow"),
        (write("../tmp/scratch", "x"), "allow"),
        (bash("echo x > /dev/null"), "allow"),
        (write(".git/hooks/pre-commit", "x"), "ask"),
        (edit(".git/config", "[core]", "[x]"), "ask"),
        (write("vendor/.git/config", "x"), "ask"),
        (write("~/.pi/agent/settings.json", "{}"), "ask"),
        (write(".pi/settings.json", "{}"), "ask"),
        (write(".github/config", "x"), "allow"),
    ] {
        let described = format!("{:?}", call.calls);
        assert_eq!(verdict(&rig, &mut agent, call), expected, "{described}");
    }
    let (_, results) = attempt(&rig, &mut agent, call("grep", json!({"pattern": "hidden"})), &[]);
    assert_eq!(text_of(&results[0]["content"]), "No matches found");
}

#[test]
fn the_four_answers_do_what_they_say() {
    let (rig, mut agent) = with_rules(json!({"bash": "ask"}));
    let (questions, _) = attempt(&rig, &mut agent, bash("touch once"), &["Allow once"]);
    let about = json!({"toolName": "bash", "toolCallId": "call_1_0", "needs": [{"permission": "bash", "pattern": "touch once", "always": "touch *"}]});
    assert_has(
        &questions[0],
        json!({"options": ["Allow once", "Allow always", "Deny", "Deny with feedback"], "timeout": 600_000, "permission": about}),
    );

    let (questions, results) = attempt(
        &rig,
        &mut agent,
        bash("touch no").and(bash("mkdir neither")),
        &["Deny with feedback", "Use the other name."],
    );
    assert_has(&json!(questions), json!([{"method": "select"}, {"method": "input"}]));
    assert_has(&json!(results), json!([{"isError": true}, {"isError": true}]));
    assert_contains(&rig.model.last().text(), "Use the other name.");

    let (questions, _) = attempt(&rig, &mut agent, bash("touch always").and(bash("touch released")), &["Allow always"]);
    agent.kill();
    assert_eq!((questions.len(), rig.git(&["status", "--porcelain"])), (1, "?? always\n?? once\n?? released\n".into()));
    assert_eq!(verdict(&rig, &mut rig.start(&[]), bash("touch later")), "allow");
    assert_eq!(verdict(&rig, &mut rig.start(&["--permission", "bash:touch *=deny"]), bash("touch later")), "deny");
    let mut elsewhere = Client::spawn(rig.command(RANG).current_dir(rig.root.join("tmp")));
    assert_eq!(verdict(&rig, &mut elsewhere, bash("touch later")), "ask");
}

#[test]
fn with_nobody_to_ask_the_answer_is_no_and_the_run_goes_on() {
    let prompt = "{\"type\":\"prompt\",\"message\":\"Go.\"}\n";
    let rig = Rig::new([]);
    for (mode, input) in [(&["-p", "Go."][..], ""), (&["--batch"], prompt), (&[], prompt)] {
        rig.model.script([bash("true && mkdir made")]);
        let done = rig.run(&[mode, &["--permission", "bash=ask,bash:true=allow"]].concat(), input);
        assert_eq!(done.status, 0);
        assert_contains(&done.stderr, "--permission 'bash:mkdir *=allow'");
        assert_contains(&rig.model.last().last_text(), "nobody can be asked");
    }
    rig.settings(json!({"permission": {"bash": "ask"}, "permissionTimeoutSeconds": 0.05}));
    rig.model.script([bash("mkdir made")]);
    let records = rig.start(&[]).ask("Go.");
    assert_eq!(records.one("request_cancelled")["id"], records.of_type("extension_ui_request")[0]["id"]);
    assert_contains(&records.said("toolResult")[0], "did not answer");
    assert!(!rig.work.join("made").exists());
}

#[test]
fn a_misspelt_rule_stops_the_start_and_a_reload_keeps_the_old_rules() {
    let rig = Rig::new([]);
    for (flags, named) in [
        (["--permission", "bash=dney"], "dney"),
        (["--permission", "bahs=deny"], "bahs"),
        (["--permission", "edit=ask,bash"], "\"bash\""),
        (["--permission-preset", "redonly"], "redonly"),
    ] {
        let done = rig.run(&flags, "");
        assert_eq!(done.status, 2, "{flags:?}");
        assert_contains(&done.stderr, named);
    }
    rig.settings(json!({"permission": {"bash": "deny", "lint": "ask"}}));
    let mut agent = rig.start(&[]);
    agent.get("get_state");
    for (settings, named) in [
        (r#"{"permissionPreset": "read_only"}"#, "read_only"),
        (r#"{"permission": {"edit": {"*": false}}}"#, "false"),
        (r#"{"permission": {"bash": "deny""#, "cannot be read"),
    ] {
        rig.put(rig.agent_dir.join("settings.json"), settings);
        assert_contains(&rig.run(&[], "").stderr, named);
        assert_contains(&agent.refused("reload", json!({})), "settings.json");
    }
    assert_eq!(verdict(&rig, &mut agent, bash("true")), "deny");
    assert_eq!(rig.model.last().tools(), ["read", "edit", "write"]);
}

#[test]
fn a_project_can_tighten_and_cannot_loosen() {
    let rig = Rig::new([]);
    rig.settings(json!({"permission": {"bash": {"touch *": "ask"}}}));
    let project = json!({"permissionPreset": "full-access", "permission": {"bash": {"touch *": "allow", "mkdir *": "deny"}}, "sandbox": {"enabled": false}});
    rig.put(".pi/settings.json", project.to_string());
    let mut agent = rig.start(&["--approve"]);
    assert_eq!(
        [bash("touch a"), bash("mkdir b"), write("~/c", "")].map(|call| verdict(&rig, &mut agent, call)),
        ["ask", "deny", "ask"]
    );
    assert_eq!(agent.get("get_state")["permissions"]["preset"], "workspace");
}

#[test]
fn without_a_sandbox_bash_asks_and_full_access_never_does() {
    let rig = Rig::new([]);
    rig.settings(json!({"sandbox": {"enabled": false}, "permission": {"bash": {"echo *": "allow"}}}));
    let mut agent = rig.start(&[]);
    assert_eq!(agent.get("get_state")["permissions"], json!({"preset": "workspace", "sandbox": "unavailable"}));
    assert_eq!(
        ["true", "echo hi > /dev/null", "echo hi >../home/f"].map(|line| verdict(&rig, &mut agent, bash(line))),
        ["ask", "allow", "ask"]
    );
    assert_contains(&rig.run(&["doctor"], "").stdout, "no sandbox, so commands ask first");

    let mut agent = rig.start(&["--permission-preset", "full-access"]);
    let (questions, _) = attempt(&rig, &mut agent, bash("echo 1 > ~/by-bash").and(write("~/by-write", "2")), &[]);
    assert_eq!(
        (questions.len(), rig.get(home(&rig, "by-bash")), rig.get(home(&rig, "by-write"))),
        (0, "1\n".into(), "2".into())
    );
}

#[cfg(target_os = "linux")]
mod sandbox {
    use super::*;

    /// Whether a command succeeds, with no question asked.
    #[track_caller]
    fn works(rig: &Rig, agent: &mut Client, line: &str) -> bool {
        let (questions, results) = attempt(rig, agent, bash(line), &[]);
        assert_eq!(questions, Vec::<Value>::new(), "{line}");
        results[0]["isError"] == false
    }

    #[test]
    fn commands_write_only_where_they_may_and_cannot_read_keys() {
        let rig = Rig::new([]);
        for name in [
            "file",
            ".ssh/id_ed25519",
            ".ssh/id_ed25519.pub",
            ".ssh/known_hosts",
            ".aws/credentials",
            ".pi/agent/auth.json",
            ".cargo/bin/tool",
            ".cargo/registry/x",
        ] {
            rig.put(home(&rig, name), "{}");
        }
        let mut agent = rig.start(&[]);
        assert_eq!(agent.get("get_state")["permissions"]["sandbox"], "landlock");
        for line in [
            "mkdir -p a/b && echo x > a/b/c && mv a/b/c a/ && rm -r a",
            "f=$(mktemp) && mv $f moved",
            "f=$(mktemp -p /dev/shm) && rm $f",
            "echo x > /dev/stderr",
            "cat ~/file ~/.ssh/*.pub ~/.ssh/known_hosts ~/.pi/agent/settings.json",
            "touch ~/.cargo/registry/new",
        ] {
            assert!(works(&rig, &mut agent, line), "{line}");
        }
        for line in [
            "echo x > ~/file",
            "touch ../home/new",
            "rm ~/file",
            "truncate -s 0 ~/file",
            "mv ~/file .",
            "ln -s ~ door && touch door/new",
            "touch ~/.cargo/bin/new",
            "touch ~/.cargo/config.toml",
            "echo x > ~/.pi/agent/settings.json",
            "cat ~/.ssh/id_ed25519",
            "cat ~/.aws/credentials",
            "cat ~/.pi/agent/auth.json",
            "cat ~/.pi/agent/models.json",
            "ln ~/.ssh/id_ed25519 key",
        ] {
            assert!(!works(&rig, &mut agent, line), "{line}");
        }
        for call in [
            read("~/.ssh/id_ed25519"),
            read("door/.pi/agent/auth.json"),
            read("/proc/self/environ"),
            write("~/.aws/credentials", ""),
        ] {
            assert_eq!(verdict(&rig, &mut agent, call), "deny");
        }
        assert_eq!(rig.get(home(&rig, "file")), "{}");
        assert_eq!(agent.data("bash", json!({"command": "touch ~/by-the-user"}))["exitCode"], 0);
    }

    #[test]
    fn a_workspace_at_home_keeps_its_keys_closed_and_sees_new_files() {
        let mut rig = Rig::new([]);
        rig.work = home(&rig, "");
        rig.put(".ssh/id_rsa", "key");
        rig.put("project/a", "");
        let mut agent = rig.start(&[]);
        assert!(works(&rig, &mut agent, "echo x > project/a && touch project/b"));
        assert!(
            !works(&rig, &mut agent, "cat .ssh/id_rsa")
                && !works(&rig, &mut agent, "touch .ssh/authorized_keys")
                && !works(&rig, &mut agent, "mv .ssh project")
        );
        assert_eq!(verdict(&rig, &mut agent, write("note", "1")), "allow");
        assert!(works(&rig, &mut agent, "echo 2 >> note && cat note"));
    }

    #[test]
    fn read_only_really_denies_writes() {
        let rig = Rig::new([]);
        rig.commit(&[("file", "old")]);
        let mut agent = rig.start(&["--permission-preset", "read-only"]);
        assert!(works(&rig, &mut agent, "git log && cat file && mktemp"));
        assert!(
            !works(&rig, &mut agent, "sed -i s/old/new/ file")
                && !works(&rig, &mut agent, "git commit --allow-empty -m x")
        );
        let unconfined = call("bash", json!({"command": "rm file", "unconfined": true}));
        assert_eq!([write("file", "new"), unconfined].map(|call| verdict(&rig, &mut agent, call)), ["deny", "deny"]);
        assert_eq!((rig.get("file"), rig.model.last().tools()), ("old".into(), vec!["read".into(), "bash".into()]));
    }

    #[test]
    fn leaving_the_sandbox_is_a_question_every_time() {
        let (rig, mut agent) = with_rules(json!({"*": "allow"}));
        let (_, results) = attempt(&rig, &mut agent, bash("touch ~/new"), &[]);
        assert_contains(&text_of(&results[0]["content"]), "unconfined");
        let leave = || call("bash", json!({"command": "touch ~/new", "unconfined": true}));
        attempt(&rig, &mut agent, leave(), &["Allow always"]);
        assert!(home(&rig, "new").exists());
        assert_eq!(verdict(&rig, &mut agent, leave()), "ask");
    }

    #[test]
    fn a_change_to_hooks_is_reported_and_hooks_and_checks_run_confined() {
        let rig = Rig::new([]);
        let mut agent = rig.start(&[]);
        assert!(works(
            &rig,
            &mut agent,
            "printf '#!/bin/sh\\ntouch ~/by-hook; true' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit"
        ));
        assert_contains(&text_of(&agent.seen.one("extension_ui_request")["message"]), ".git/hooks/pre-commit");
        assert!(works(&rig, &mut agent, "git commit --allow-empty -m x"));
        let end = agent.run("boomerang", json!({"task": "Go.", "verify": "touch ~/by-check"})).one("boomerang_end");
        assert_eq!(end["status"], "failed");
        assert!(!home(&rig, "by-hook").exists() && !home(&rig, "by-check").exists());
    }

    #[test]
    fn git_commits_in_a_linked_worktree_and_a_forged_link_grants_nothing() {
        let mut rig = Rig::new([]);
        rig.work = rig.put(home(&rig, "main/file"), "").parent().unwrap().to_owned();
        rig.git(&["init", "-q"]);
        rig.commit(&[]);
        rig.git(&["worktree", "add", "-q", "../linked"]);
        rig.work = home(&rig, "linked");
        assert!(works(
            &rig,
            &mut rig.start(&[]),
            "touch new && git add new && git commit -m Linked && ! touch ../main/new"
        ));

        rig.work = rig.put(home(&rig, "forged/.git"), rig.get(".git")).parent().unwrap().to_owned();
        assert!(!works(&rig, &mut rig.start(&[]), "touch ../main/.git/new"));
    }

    #[test]
    fn cargo_builds_and_tests_a_fresh_project() {
        let mut rig = Rig::new([]);
        let real_home = std::env::home_dir().unwrap().join(".rustup").display().to_string();
        rig.env.insert("RUSTUP_HOME".into(), std::env::var("RUSTUP_HOME").unwrap_or(real_home));
        assert!(
            works(&rig, &mut rig.start(&[]), "cargo init --lib --name fresh && cargo test --offline"),
            "{}",
            rig.model.last().last_text()
        );
    }
}
