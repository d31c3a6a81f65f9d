//! A ticket is done only if its branch is.

use super::*;

fn unit_checked_by(check: &str) -> Value {
    json!({"id": "a", "objective": "Do the work", "targetFiles": ["."], "verify": [check]})
}

#[test]
fn an_attempt_that_changes_nothing_fails_unless_the_plan_expects_it() {
    let rig = repository();
    rig.model.answer(|request| match has_acted(request) {
        true => text("I could not do this."),
        false => bash("mkdir __pycache__ && touch __pycache__/a.pyc .coverage"),
    });
    let mut client = rig.start(&[]);
    let mut idle = unit_checked_by("test -e README");
    let card = client.run_plan(json!({"units": [idle]}), json!({"maxAttempts": 2}));
    assert_blocked(&card, "nothing_changed");
    assert_has(
        &client.on("ticket_get", &card)["units"][0]["reports"],
        json!([{"attempt": 1, "text": "I could not do this."}, {"attempt": 2}]),
    );

    idle["noChange"] = json!(true);
    let edit = json!({"ticketId": card["ticketId"], "plan": {"units": [idle]}});
    assert_done(&client.advance("ticket_edit", edit));
    assert_eq!(subjects(&rig, &card), [""; 0]);

    let id = card["ticketId"].as_str().unwrap();
    rig.run(&["ticket", "export", id, "page.html"], "");
    assert_contains(
        &rig.get("page.html"),
        "a, attempt 3</div>\n<ul><li class=\"plain\">I could not",
    );
    let shown = rig.run(&["ticket", "show", id], "").stdout;
    assert_contains(&shown, "a, attempt 3\n    - I could not do this.");
    let log = rig.run(&["ticket", "log", id], "").stdout;
    assert_contains(&log, "a, attempt 3 reports: I could not do this.");
}

#[test]
fn a_filter_does_not_hide_that_a_check_fails() {
    let rig = repository();
    rig.commit(&[("Makefile", "test:\n\tgrep good a.txt\n")]);
    work(&rig, |request| {
        write("a.txt", if is_retry(request) { "good\n" } else { "bad\n" })
    });
    let mut client = rig.start(&[]);
    let card = client.run_plan(
        json!({"units": [unit_checked_by("make test 2>&1 | tail -3")]}),
        json!({}),
    );
    assert_done(&card);
    let failed = json!({"checks": [{"exitCode": 2}]});
    assert_has(
        &client.on("ticket_get", &card)["evidence"],
        json!([failed, {"defects": []}, {"defects": []}]),
    );
}

#[test]
fn a_unit_that_misses_its_files_waits_for_a_person_unless_a_check_or_a_review_speaks_for_it() {
    let rig = repository();
    work(&rig, |request| match is_review(request) {
        true => approval_of("a"),
        false => write("NOTES", "I gave up\n"),
    });
    let mut client = rig.start(&[]);
    let mut planned = unit("a");
    planned["verify"] = json!(["test -e README"]);
    let card = client.run_plan(json!({"units": [planned]}), json!({}));
    assert_waits_at_diff(&card, "nothing shows that these units were done: a");
    assert_done(&client.run_plan(json!({"units": [planned]}), json!({"review": true})));

    planned["verify"] = json!(["test -e NOTES"]);
    assert_done(&client.run_plan(json!({"units": [planned]}), json!({})));
}

#[test]
fn a_stray_file_does_not_prove_a_unit_that_names_no_files() {
    let rig = repository();
    let mut client = rig.start(&[]);
    let planned = json!({"id": "a", "objective": "Add `limit.py`.", "verify": ["test -e README"]});
    for (command, is_proof) in [
        ("touch NOTES debug.py", false),
        ("touch test_scratch.py; touch Cargo.lock", false),
        ("mkdir src; touch src/limit.py", true),
        ("touch bucket.py test_bucket.py", true),
        ("echo More >> README", true),
    ] {
        work(&rig, move |_| bash(command));
        let card = client.run_plan(json!({"units": [planned]}), json!({}));
        if is_proof {
            assert_done(&card);
        } else {
            assert_waits_at_diff(&card, "nothing shows that these units were done: a");
        }
    }
}

#[test]
fn a_build_folder_is_not_committed_and_a_plan_without_files_gets_no_warning() {
    let rig = repository();
    work(&rig, |_| {
        bash("mkdir -p new/target && touch new/main.rs new/target/CACHEDIR.TAG new/target/app")
    });
    let mut client = rig.start(&[]);
    let planned = json!({"id": "a", "objective": "Start a crate", "verify": ["test -e new/main.rs"]});
    let card = client.run_plan(json!({"units": [planned]}), json!({}));
    assert_done(&card);
    assert_eq!(changed(&rig, &card), ["new/main.rs"]);
    assert_eq!(client.on("ticket_get", &card)["warnings"], json!([]));
}

#[test]
fn a_path_that_works_only_in_the_worktree_fails_the_attempt() {
    let rig = repository();
    work(&rig, |request| match is_retry(request) {
        true => bash("echo true > part; echo . ./part > main.sh; ln -s part near; ln -s /dev/null far"),
        false => bash("echo true > $TMPDIR/part; ln -s $TMPDIR/part part; echo . $PWD/part > main.sh"),
    });
    let mut client = rig.start(&[]);
    let card = client.run_plan(json!({"units": [unit_checked_by("sh main.sh")]}), json!({}));
    assert_done(&card);
    assert_eq!(changed(&rig, &card), ["far", "main.sh", "near", "part"]);
    let defect = "local_path: use relative paths, since an absolute one that works only here is in main.sh, part";
    assert_eq!(
        client.on("ticket_get", &card)["evidence"][0]["defects"],
        json!([defect])
    );
}

#[test]
fn a_check_that_was_rewritten_to_pass_waits_for_a_person_unless_the_plan_targets_it() {
    let rig = repository();
    rig.commit(&[("Makefile", "test:\n\tgrep good a.txt\n")]);
    work(&rig, |_| write("Makefile", "test:\n\t-grep good a.txt\n"));
    let mut client = rig.start(&[]);
    let mut planned = unit("a");
    planned["verify"] = json!(["make test"]);
    let card = client.run_plan(json!({"units": [planned]}), json!({}));
    assert_waits_at_diff(&card, "tests were weakened in Makefile");

    planned["targetFiles"] = json!(["Makefile"]);
    let card = client.run_plan(json!({"units": [planned]}), json!({}));
    assert_done(&card);
    assert_eq!(
        client.on("ticket_get", &card)["warnings"],
        json!(["Weakened test (allowed): Makefile: the commands of `test` were changed"])
    );
}

#[test]
fn a_test_that_one_unit_adds_and_another_removes_is_weakened_unless_it_comes_back() {
    let rig = repository();
    work(&rig, |request| {
        let mut tests = "def test_one():\n    assert 1\n".to_owned();
        if file_of(request).unwrap() != "b.txt" {
            tests += "def test_two():\n    assert other()\n";
        }
        do_well(request).and(write("test_app.py", &tests))
    });
    let mut client = rig.start(&[]);
    let in_turn = json!({"maxParallel": 1});
    let card = client.run_plan(json!({"units": [unit("a"), unit("b")]}), in_turn.clone());
    assert_waits_at_diff(&card, "tests were weakened in test_app.py");
    assert_done(&client.run_plan(json!({"units": [unit("a"), unit("b"), unit("c")]}), in_turn));
}

#[test]
fn units_that_undo_each_other_wait_for_a_person() {
    let rig = repository();
    work(&rig, |request| match file_of(request) {
        Some(_) => do_well(request),
        None => bash("rm b.txt"),
    });
    let adding = json!({"id": "b", "objective": "Write b.txt"});
    let plan = json!({"units": [adding, unit_checked_by("true")]});
    let card = rig.start(&[]).run_plan(plan, json!({}));
    assert_waits_at_diff(&card, "the branch changes nothing");
}

#[test]
fn the_gate_names_the_checks_that_passed_before_the_work_and_no_cache() {
    let rig = repository();
    rig.commit(&[(".gitignore", ".coverage\ndist\ntarget\n")]);
    work(&rig, |request| {
        do_well(request).and(bash(
            "mkdir target .pytest_cache; touch .coverage target/CACHEDIR.TAG .pytest_cache/x",
        ))
    });
    let mut client = rig.start(&[]);
    let build = "mkdir -p dist && touch dist/$RANDOM";
    let card = client.run_plan(json!({"units": [unit("a")], "finalChecks": [build]}), json!({}));
    assert_done(&card);
    let ticket = client.on("ticket_get", &card);
    assert_has(&ticket["baseline"], json!([{"exitCode": 2}, {"exitCode": 0}]));
    let warning = format!("These checks passed already before the work, so they prove little: `{build}`");
    assert_eq!(ticket["warnings"], json!([warning]));
    assert_eq!(changed(&rig, &card), ["a.txt"]);
}

#[test]
fn an_ignored_file_that_the_commit_lacks_is_named_and_can_be_recovered() {
    let rig = repository();
    work(&rig, |request| {
        let asked = request.text();
        match asked.split_once("They are kept in ") {
            None => bash("mkdir -p ignored/lib && echo true > ignored/lib/part && echo . ignored/lib/part > main.sh"),
            Some((cause, rest)) => {
                assert_contains(cause, "missing from the commit: ignored/lib/\n");
                let folder = rest.split_once(". If").unwrap().0;
                bash(&format!("cp {folder}/ignored/lib/part part && echo . ./part > main.sh"))
            }
        }
    });
    let plan = json!({"units": [unit_checked_by("sh main.sh")], "setup": ["mkdir ignored"]});
    let card = rig.start(&[]).run_plan(plan, json!({"maxAttempts": 1}));
    assert_done(&card);
    assert_eq!(changed(&rig, &card), ["main.sh", "part"]);
    assert_eq!(rig.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn a_weakened_test_stops_an_automatic_approval_unless_it_is_allowed() {
    let rig = repository();
    let kept = "def test_one():\n    assert 1\n";
    let both = format!("{kept}\ndef test_two():\n    assert other()\n");
    rig.commit(&[("tests/test_app.py", &both)]);
    work(&rig, move |request| {
        do_well(request).and(write("tests/test_app.py", kept))
    });
    let mut client = rig.start(&[]);
    let mut planned = unit("a");

    planned["mayWeakenTests"] = json!(["tests/test_other.py"]);
    let card = client.run_plan(json!({"units": [planned]}), json!({}));
    assert_waits_at_diff(&card, "tests were weakened in tests/test_app.py");
    let warnings = client.on("ticket_get", &card)["warnings"].take();
    assert_eq!(warnings[0], "Weakened test: tests/test_app.py: test `test_two` removed");
    assert_done(&client.approve(&card));

    let plan = rig.put(rig.root.join("plan.json"), json!({"units": [planned]}).to_string());
    let plan = plan.to_str().unwrap();
    let create = ["ticket", "create", "T", "--plan", plan, "--auto-approve", "plan,diff"];
    assert_eq!(rig.run(&create, "").status, 4);
    assert_eq!(
        rig.run(&[&create[..], &["--allow-weakened-tests"]].concat(), "").status,
        0
    );

    planned["mayWeakenTests"] = json!(["tests/"]);
    let card = client.run_plan(json!({"units": [planned]}), json!({}));
    assert_done(&card);
    assert_has(
        &client.on("ticket_get", &card)["weakenedTests"],
        json!([{"allowed": true}]),
    );
}

#[test]
fn a_commit_has_a_short_subject_and_the_detail_in_its_body() {
    let rig = repository();
    work(&rig, |_| bash("echo more >> README"));
    let objective = "Describe the installation in the README, so that a new user can start without help";
    let units = json!([
        {"id": "a", "objective": objective, "verify": ["grep more README"]},
        {"id": "b", "objective": "Say more.", "commitSubject": "Extend the README"},
        {"id": "c", "objective": "...\n\u{1b}c\u{0}"},
    ]);
    let card = rig.start(&[]).run_plan(json!({"units": units}), json!({}));
    assert_eq!(
        subjects(&rig, &card),
        [
            "Describe the installation in the README",
            "Extend the README",
            "Finish unit c"
        ]
    );
    let first = format!("{}~2", card["branch"].as_str().unwrap());
    assert_contains(&rig.git(&["log", "-1", "--format=%b", &first]), objective);
    assert!(!rig.git(&["log", "--all"]).contains('\u{1b}'));
}

#[test]
fn a_commit_that_cannot_be_signed_blocks_and_is_made_once_the_key_works() {
    let rig = repository();
    let key = rig.root.join("key").display().to_string();
    for setting in [
        ["gpg.format", "ssh"],
        ["user.signingKey", &key],
        ["commit.gpgSign", "yes"],
    ] {
        rig.git(&["config", setting[0], setting[1]]);
    }
    work(&rig, |request| match is_retry(request) {
        true => do_well(request),
        false => write("a.txt", "bad\n"),
    });
    let mut client = rig.start(&[]);
    let card = client.run_plan(json!({"units": [unit("a")]}), json!({}));
    assert_blocked(&card, "could not be signed");
    assert_blocked(&card, &key);

    let mut keygen = rig.command("ssh-keygen");
    assert!(
        keygen
            .args(["-q", "-t", "ed25519", "-N", "", "-f", &key])
            .status()
            .unwrap()
            .success()
    );
    assert_done(&client.advance("ticket_retry", json!({"ticketId": card["ticketId"]})));
    assert_eq!(rig.model.requests().len(), 4);
    let signers = rig.put(
        rig.root.join("signers"),
        format!("test@example.com {}", rig.get(key + ".pub")),
    );
    rig.git(&["config", "gpg.ssh.allowedSignersFile", signers.to_str().unwrap()]);
    rig.git(&["verify-commit", card["branch"].as_str().unwrap()]);
}

#[test]
fn a_kill_during_any_run_of_the_checks_resumes_there() {
    // The runs are the one before the work, that of the unit, and the final one.
    for run in 1..=3 {
        let rig = repository();
        work(&rig, |request| do_well(request).and(write("ignored/notes", "x")));
        let lifeline = Lifeline::new(&rig);
        let count = "echo >> $TMPDIR/runs; runs=$(wc -l < $TMPDIR/runs)";
        let check = format!("{count}; if [ $runs = {run} ]; then {HOLD_LIFELINE}; sleep 600; fi; grep good a.txt");
        let mut planned = unit("a");
        planned["verify"] = json!([check]);
        let mut client = rig.start(&[]);
        let card = client.data("ticket_create", unattended(json!({"units": [planned]}), json!({})));
        lifeline.started();
        client.kill();

        let mut client = rig.start(&[]);
        assert_done(&client.advance("ticket_retry", json!({"ticketId": card["ticketId"]})));
        lifeline.died();
        assert_eq!(rig.model.requests().len(), 2);
        let ticket = client.on("ticket_get", &card);
        assert_has(&ticket["baseline"], json!([{"exitCode": 2}]));
        assert_eq!(
            ticket["warnings"],
            json!(["The work left ignored files, which the branch lacks: ignored/"])
        );
    }
}

#[test]
fn a_later_command_does_not_hide_the_failure_of_a_check() {
    let rig = repository();
    work(&rig, do_well);
    let mut client = rig.start(&[]);
    for (check, column) in [
        ("test -f absent; test -f a.txt", "Needs Input"),
        ("test -f README; test -f a.txt", "Done"),
    ] {
        let mut unit = unit("a");
        unit["verify"] = json!([check]);
        let card = client.run_plan(json!({"units": [unit]}), json!({"maxAttempts": 1}));
        assert_eq!(card["column"], column, "{card}");
    }
}
