//! A handoff says what happened on the disk, whatever the model claims.

use std::fs;

use super::*;

fn handoff(rig: &Rig, replies: impl IntoIterator<Item = Reply>) -> Value {
    rig.model.script(replies);
    rig.start(&[])
        .ask("/boomerang work --no-follow-up")
        .one("boomerang_end")["handoff"]
        .clone()
}

/// Puts programs on the path that exit with the status in `$STATUS`.
fn install(rig: &mut Rig, programs: &str) {
    use std::os::unix::fs::PermissionsExt;
    for program in programs.split(' ') {
        let path = rig.put(rig.root.join("bin").join(program), "#!/bin/sh\nexit ${STATUS:-0}\n");
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    rig.env
        .insert("PATH".into(), format!("{}/bin:{}", rig.root.display(), rig.env["PATH"]));
}

#[test]
fn changes_come_from_the_disk_in_and_outside_git() {
    for in_git in [true, false] {
        let rig = Rig::new([]);
        let files = [
            "edited",
            "moved",
            "gone",
            "dirty",
            "restored",
            "missed",
            "mode",
            "dir/inner",
        ];
        rig.commit(&files.map(|name| (name, "aaa")));
        rig.put("dirty", "mine");
        rig.put("untracked", "mine");
        rig.put(".gitignore", "build/\n");
        if !in_git {
            fs::remove_dir_all(rig.work.join(".git")).unwrap();
        }
        let replies = [
            bash("printf bbb > edited; mv moved 'new name'; rm gone; mv dir other; chmod +x mode; ln -s dirty link"),
            bash("touch dirty; mkdir build; echo x > build/out; echo x > passing; rm passing"),
            edit("restored", "aaa", "b"),
            write("restored", "aaa"),
            edit("missed", "absent", "b"),
            write("build/by-tool", "x"),
            read("@dirty"),
        ];
        let handoff = handoff(&rig, replies);
        let changed = "build/by-tool,dir/inner,edited,gone,link,mode,moved,new name,other/inner";
        assert_eq!(handoff["changedFiles"], changed.split(',').collect::<Value>());
        assert_eq!(handoff["readFiles"], json!(["dirty"]));
        assert!(text_of(&handoff["failures"][0]).starts_with("edit: "));
    }
}

#[test]
fn committed_changes_count_and_so_does_undoing_the_users() {
    let rig = Rig::new([]);
    rig.commit(&[("a", "1"), ("reverted", "1"), ("dirty", "1"), ("kept.log", "1")]);
    rig.commit(&[(".gitignore", "*.log")]);
    rig.put("reverted", "2");
    rig.put("dirty", "2");
    let command = "echo 2 | tee a b kept.log other.log; git add a b; git commit -qm x; git checkout reverted";
    assert_eq!(
        handoff(&rig, [bash(command)])["changedFiles"],
        json!(["a", "b", "kept.log", "reverted"])
    );
}

#[test]
fn the_index_is_never_touched() {
    let rig = Rig::new([]);
    rig.commit(&[("a", "1"), ("staged", "1")]);
    rig.put("staged", "2");
    rig.git(&["add", "staged"]);
    // With a new time on this file, `git status` would write the index.
    rig.put("a", "1");
    let index = || fs::read(rig.work.join(".git/index")).unwrap();
    let before = index();
    assert_eq!(handoff(&rig, [bash("echo x > new")])["changedFiles"], json!(["new"]));
    assert_eq!(index(), before);
}

#[test]
fn what_the_user_changed_between_tasks_is_not_the_next_ones() {
    let rig = Rig::new([bash("echo 1 > a"), text("done"), bash("echo 1 > b")]);
    let mut client = rig.start(&[]);
    client.ask("chat");
    rig.put("mine", "x");
    assert_eq!(
        client.ask("/boomerang work").one("boomerang_end")["handoff"]["changedFiles"],
        json!(["b"])
    );
}

#[test]
fn past_the_limit_only_tool_records_count_and_the_handoff_says_so() {
    let rig = Rig::new([]);
    for folder in 0..201 {
        let first = rig.put(format!("{folder}/first"), "");
        (1..1000).for_each(|n| fs::hard_link(&first, first.with_file_name(n.to_string())).unwrap());
    }
    let handoff = handoff(&rig, [bash("echo x > unseen"), write("seen", "x")]);
    assert_eq!(handoff["changedFiles"], json!(["seen"]));
    assert_contains(&text_of(&handoff["summary"]), "over 200000 files");
}

#[test]
fn validations_are_the_checks_that_ran() {
    let mut rig = Rig::new([]);
    install(&mut rig, "make cargo pytest npm pnpm uv go ruff python3 tsc pip");
    let checks = "make test,cargo clippy --all-targets,cd . && pytest -q,npm run test:unit,pnpm lint,uv run pytest,\
                  CI=1 timeout 60 go test ./...,ruff check .,python3 -m pytest,tsc,git diff --check,cargo build";
    let others = "echo pytest,echo 'cargo test',grep -r jest . || true,npm install jest,pip install pytest,\
                  cargo run -- test,make clean,pytest --version,which tsc,cargo fmt,test -d .";
    let handoff = handoff(&rig, others.split(',').chain(checks.split(',')).map(bash));
    let expected: Value = checks
        .split(',')
        .map(|command| json!({"command": command, "exitCode": 0}))
        .collect();
    assert_eq!(handoff["validations"], expected);
}

#[test]
fn a_validation_has_its_last_exit_code_and_says_when_that_proves_little() {
    let mut rig = Rig::new([]);
    install(&mut rig, "make cargo pytest npm");
    let check = "STATUS=$(cat status) make test";
    let replies = [
        bash("cargo test"),
        write("status", "2"),
        bash(check),
        bash("npm test"),
        bash("echo 0 > status"),
        bash(check),
        bash("STATUS=1 pytest | tail"),
        bash("STATUS=4 pytest"),
        bash("mkdir -p .git/scratch"),
    ];
    let handoff = handoff(&rig, replies);
    let expected = json!([
        {"command": "cargo test", "exitCode": 0, "stale": true},
        {"command": "npm test", "exitCode": 0, "stale": true},
        {"command": check, "exitCode": 0},
        {"command": "STATUS=1 pytest | tail", "exitCode": 0, "masked": true},
        {"command": "STATUS=4 pytest", "exitCode": 4},
    ]);
    assert_eq!(handoff["validations"], expected);
    assert_contains(
        &text_of(&handoff["summary"]),
        "`npm test` (exit 0; stale: files changed after it)",
    );
    assert_contains(&text_of(&handoff["summary"]), "- Ran 8 command(s)");
}

#[test]
fn long_lists_and_errors_are_cut_aloud() {
    let rig = Rig::new([]);
    let reads = (10..25)
        .map(|n| read(rig.put(format!("r{n}"), "x").to_str().unwrap()))
        .reduce(Reply::and)
        .unwrap();
    let summary = text_of(&handoff(&rig, [reads, bash("seq 1000; exit 1")])["summary"]);
    assert_contains(&summary, "- r21\n- ... 3 more read-only file(s)");
    assert_contains(&summary, "- Failures: bash `seq 1000; exit 1`: 1 2 3");
    assert_contains(&summary, "... [truncated ");
}

#[test]
fn a_repository_further_up_has_a_say_unless_it_ignores_the_whole_folder() {
    for (rules, changed) in [("*.log", json!(["a"])), ("*", json!(["a", "b.log"]))] {
        let rig = Rig::new([]);
        fs::rename(rig.work.join(".git"), rig.root.join(".git")).unwrap();
        rig.put(rig.root.join(".gitignore"), rules);
        assert_eq!(handoff(&rig, [bash("touch a b.log")])["changedFiles"], changed);
    }
}
