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
    install(
        &mut rig,
        "make cargo pytest npm pnpm uv go ruff python3 tsc pip conda ../scripts/test",
    );
    let checks = "make test,cargo clippy --all-targets,cd . && pytest -q,npm run test:unit,pnpm lint,uv run pytest,\
                  CI=1 timeout 60 go test ./...,ruff check .,python3 -m pytest,tsc,git diff --check,cargo build,\
                  python3 -u -W error -m pytest,npm t,conda run -n env pytest,../scripts/test";
    let others = "echo pytest,echo 'cargo test',grep -r jest . || true,npm install jest,pip install pytest,\
                  cargo run -- test,make clean,pytest --version,which tsc,cargo fmt,test -d .,\
                  /usr/bin/test -d .,python3 -u tool.py -m pytest";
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
        {"command": "STATUS=1 pytest | tail", "exitCode": 1},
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
    assert_contains(&summary, "- Failures:\n  - bash `seq 1000; exit 1`:\n```\n1\n2\n3\n");
    assert_contains(&summary, "\n999\n1000\n");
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

#[test]
fn files_commits_and_jobs_are_told_as_they_are_at_the_end() {
    let rig = Rig::new([]);
    rig.commit(&[("changed", "1"), ("gone", "1")]);
    rig.git(&["branch", "-m", "trunk"]);
    let replies = [
        bash("git switch -qc side; echo 2 | tee changed new; rm gone; git commit -qam 'The subject'; git stash -q"),
        bash("sleep 600 >&- 2>&- &"),
    ];
    let summary = text_of(&handoff(&rig, replies)["summary"]);
    let commit = rig.git(&["rev-parse", "--short", "HEAD"]);
    assert_contains(&summary, "Changed Files:\n- changed\n- gone (deleted)\n- new (added)\n");
    let moves = format!("from trunk to side\n- {} commit: The subject\n\n", commit.trim());
    assert_contains(&summary, &moves);
    assert_contains(&summary, "Still Running:\n- job-1: `sleep 600 >&- 2>&- &`");
}

#[test]
fn a_chain_keeps_its_request_and_each_report() {
    let rig = Rig::new([
        write("note", "x"),
        text("Found it."),
        bash("rm note"),
        text("Fixed it."),
    ]);
    template(&rig, "scout", "Look at $@");
    template(&rig, "fix", "Fix $@");
    let summary = summary(&rig.start(&[]).ask("/boomerang /scout -> /fix -- the empty table"));
    let expected = "Request:\n/scout -> /fix -- the empty table\n\nStep 1 (/scout):\nFound it.\n\n\
                    Outcome:\nFixed it.\n\nChanged Files:\n- None";
    assert_contains(&summary, expected);
}

#[test]
fn validations_are_in_order_of_time_and_without_heredocs() {
    let mut rig = Rig::new([]);
    install(&mut rig, "pytest make");
    let script = format!("cat > a <<'EOF'\n{}EOF\npytest", "a line\n".repeat(500));
    let summary = text_of(&handoff(&rig, [bash(&script), bash("make test")])["summary"]);
    assert_contains(
        &summary,
        "`cat > a <<'EOF' ⏎ [500 line(s)] EOF ⏎ pytest` (exit 0), `make test` (exit 0)",
    );
}

#[test]
fn one_handoff_stays_within_the_bound_and_keeps_the_last_lines() {
    let mut rig = Rig::new([]);
    install(&mut rig, "pytest");
    let mut replies = vec![bash("for n in $(seq 100); do touch $(printf %0200d $n); done")];
    for number in 0..10 {
        replies.push(bash(&format!("seq 9000; STATUS=1 pytest {number} {}", "é".repeat(900))));
    }
    let report = format!("First. {} Last.", "word ".repeat(20_000));
    replies.push(text(&report));
    let handoff = handoff(&rig, replies);
    let summary = text_of(&handoff["summary"]);
    assert!(summary.len() < 8000 * 4, "{}", summary.len());
    for part in ["First.", "Last.", "\n8999\n9000\n", "more changed file(s)"] {
        assert_contains(&summary, part);
    }
    assert_eq!(handoff["outcome"], report);
}

#[test]
fn a_check_that_passes_without_a_change_is_said_to_prove_nothing() {
    let rig = Rig::new([text("Fixed!"), write("a", "x")]);
    let mut client = rig.start(&[]);
    let task = "/boomerang work --verify 'touch cache' --no-follow-up";
    assert!(summary(&client.ask(task)).starts_with("[BOOMERANG COMPLETE]\n\nNothing changed"));
    assert_lacks(&summary(&client.ask(task)), "Nothing changed");
}

#[test]
fn a_check_that_never_ran_is_named_and_one_that_failed_is_shown_once() {
    let rig = Rig::new([refusal(400, "no")]);
    let mut client = rig.start(&[]);
    let task = "/boomerang work --rethrow 2 --verify 'seq 1000 1200; false'";
    assert_contains(
        &summary(&client.prompt(task)),
        "Done only if this passes: `seq 1000 1200; false`",
    );
    client.prompt(task);
    assert_eq!(rig.model.last().text().matches("1150").count(), 1);
}

#[test]
fn many_new_files_do_not_hide_an_edit() {
    let rig = Rig::new([]);
    rig.commit(&[("y", "old"), ("z", "old")]);
    let handoff = handoff(&rig, [bash("touch $(seq 100); rm y; echo new > z")]);
    assert_contains(
        &text_of(&handoff["summary"]),
        "Changed Files:\n- z\n- y (deleted)\n- 1 (added)",
    );
}
