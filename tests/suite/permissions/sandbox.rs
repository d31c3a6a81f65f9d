//! What commands can and cannot do under Landlock.

use std::os::unix::fs::PermissionsExt;

use super::*;

/// Whether a command succeeds, with no question asked.
#[track_caller]
pub fn works(rig: &Rig, agent: &mut Client, line: &str) -> bool {
    let (questions, results) = attempt(rig, agent, bash(line), &[]);
    assert_eq!(questions, Vec::<Value>::new(), "{line}");
    results[0]["isError"] == false
}

/// What the model is told of a call.
pub fn output_of(rig: &Rig, agent: &mut Client, call: Reply) -> String {
    let (_, results) = attempt(rig, agent, call, &[]);
    text_of(&results[0]["content"])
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
    assert_eq!(
        agent.data("bash", json!({"command": "touch ~/by-the-user"}))["exitCode"],
        0
    );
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
fn a_workspace_at_or_above_home_keeps_its_start_up_files() {
    for workspace in ["home", ""] {
        let mut rig = Rig::new([]);
        rig.work = rig.root.join(workspace);
        let names = [
            ".bashrc",
            ".config/fish/config.fish",
            ".vimrc",
            "bin/ls",
            "dotfiles/zshrc",
        ];
        for name in names {
            rig.put(home(&rig, name), "mine");
        }
        symlink("dotfiles/zshrc", home(&rig, ".zshrc")).unwrap();
        rig.put(home(&rig, ".npm/cached"), "");
        let mut agent = rig.start(&[]);
        for name in [
            &names[..],
            &[".zshrc", ".bash_profile", ".config/autostart/a", ".newrc"],
        ]
        .concat()
        {
            assert!(!works(&rig, &mut agent, &format!("echo more >> ~/{name}")), "{name}");
            assert!(!works(&rig, &mut agent, &format!("rm ~/{name}")), "{name}");
            assert_eq!(verdict(&rig, &mut agent, write(&format!("~/{name}"), "")), "ask");
        }
        assert!(works(&rig, &mut agent, "cat ~/.bashrc && touch ~/.npm/new"));
    }
}

#[test]
fn read_only_really_denies_writes() {
    let rig = Rig::new([]);
    rig.commit(&[("file", "old")]);
    let mut agent = rig.start(&["--permission-preset", "read-only"]);
    assert!(works(&rig, &mut agent, "git log && cat file && mktemp"));
    assert!(
        !works(&rig, &mut agent, "sed -i s/old/new/ file") && !works(&rig, &mut agent, "git commit --allow-empty -m x")
    );
    let unconfined = call("bash", json!({"command": "rm file", "unconfined": true}));
    assert_eq!(
        [write("file", "new"), unconfined].map(|call| verdict(&rig, &mut agent, call)),
        ["deny", "deny"]
    );
    assert_eq!(
        (rig.get("file"), rig.model.last().tools()),
        ("old".into(), vec!["read".into(), "bash".into()])
    );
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
fn hooks_and_checks_run_confined() {
    let rig = Rig::new([]);
    let hook = rig.put(".git/hooks/pre-commit", "#!/bin/sh\ntouch ran ~/by-hook; true");
    std::fs::set_permissions(hook, std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut agent = rig.start(&[]);
    assert!(works(&rig, &mut agent, "git commit --allow-empty -m x"));
    let end = agent
        .run("boomerang", json!({"task": "Go.", "verify": "touch ~/by-check"}))
        .one("boomerang_end");
    assert_eq!(end["status"], "failed");
    assert!(rig.work.join("ran").exists());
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

    rig.work = rig
        .put(home(&rig, "forged/.git"), rig.get(".git"))
        .parent()
        .unwrap()
        .to_owned();
    assert!(!works(&rig, &mut rig.start(&[]), "touch ../main/.git/new"));
}

#[test]
fn a_link_in_the_place_of_a_writable_folder_grants_nothing() {
    let mut rig = Rig::new([]);
    rig.put(home(&rig, "outside/file"), "");
    rig.put("target/file", "");
    rig.env
        .insert("CARGO_TARGET_DIR".into(), rig.work.join("target").display().to_string());
    let mut agent = rig.start(&[]);
    assert!(works(
        &rig,
        &mut agent,
        "for d in .git target; do mv $d $d.old && ln -s ~/outside $d; done"
    ));
    assert!(!works(&rig, &mut agent, "touch ~/outside/new"));
    assert!(!works(&rig, &mut rig.start(&[]), "touch ~/outside/new"));
}

#[test]
fn the_model_cannot_write_its_own_approvals() {
    let (rig, mut agent) = with_rules(json!({"bash": {"mkdir *": "ask"}}));
    attempt(&rig, &mut agent, bash("mkdir a"), &["Allow always"]);
    let saved = rig
        .agent_dir
        .join("rang/approvals")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    assert!(!works(
        &rig,
        &mut agent,
        &format!("sed -i s/mkdir/rm/ {}", saved.display())
    ));
    assert_eq!(verdict(&rig, &mut agent, write(saved.to_str().unwrap(), "{}")), "ask");
}

#[test]
fn the_usual_agent_folder_stays_closed_when_another_is_in_use() {
    let mut rig = Rig::new([]);
    let other = home(&rig, "other");
    std::fs::rename(&rig.agent_dir, &other).unwrap();
    rig.put(rig.agent_dir.join("auth.json"), "{}");
    rig.env
        .insert("PI_CODING_AGENT_DIR".into(), other.display().to_string());
    assert!(!works(
        &rig,
        &mut rig.start(&[]),
        "cat ~/.pi/agent/auth.json || cat ~/other/models.json"
    ));
}

const PYTHON_TEST: &str = r#"
import multiprocessing, socket, tempfile, unittest

class Work(unittest.TestCase):
    def test_pool_socket_and_file(self):
        with multiprocessing.Pool(2) as pool:
            self.assertEqual(pool.map(abs, [-1]), [1])
        with socket.create_server(("127.0.0.1", 0)) as server:
            socket.create_connection(server.getsockname()).close()
        tempfile.NamedTemporaryFile().close()
"#;

#[test]
fn cargo_npm_python_and_git_work_in_a_fresh_project_and_home() {
    // A home outside the temporary folder, one inside it, and one that is the workspace.
    for (parent, is_at_home) in [(env!("CARGO_TARGET_TMPDIR"), false), ("/tmp", false), ("/tmp", true)] {
        let mut rig = Rig::under(parent.as_ref(), Api::Anthropic, 200_000);
        rig.env.remove("TMPDIR");
        // Version managers keep their programs in the real home.
        for (name, usual) in [("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv")] {
            let usual = std::env::home_dir().unwrap().join(usual).display().to_string();
            rig.env.insert(name.into(), std::env::var(name).unwrap_or(usual));
        }
        if is_at_home {
            rig.work = home(&rig, "");
        }
        rig.put(
            "app/Cargo.toml",
            "[package]\nname = 'app'\nedition = '2021'\n[workspace]\n",
        );
        rig.put("app/src/lib.rs", "");
        rig.put(
            "app/part/package.json",
            json!({"name": "part", "version": "1.0.0"}).to_string(),
        );
        rig.put("app/part/index.js", "");
        let package = json!({"dependencies": {"part": "file:part"}, "scripts": {"test": "node -r part -e 0"}});
        rig.put("app/package.json", package.to_string());
        rig.put("app/test_work.py", PYTHON_TEST);
        let mut agent = rig.start(&[]);
        for line in [
            "git init -q && git add . && git commit -m First",
            "cargo test --offline --lib",
            "export npm_config_update_notifier=false && npm install --offline --install-links --no-audit && npm test",
            "python3 -m venv --without-pip .venv && .venv/bin/python -m unittest test_work",
        ] {
            // A machine with Rust need not have Node.js. CI has it, for the clients.
            if line.contains("npm") && rig.command("npm").arg("--version").output().is_err() {
                continue;
            }
            assert!(
                works(&rig, &mut agent, &format!("cd app && {line}")),
                "{}",
                rig.model.last().last_text()
            );
        }
    }
}
