//! What happens to finished work: comments on its lines, a merge, a pull request.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::*;

/// A ticket that is done, and has added `ID.txt`.
fn finished_ticket(rig: &Rig, client: &mut Client, id: &str) -> Value {
    work(rig, do_well);
    let card = client.run_plan(json!({"units": [unit(id)]}), json!({}));
    assert_done(&card);
    card
}

fn id_of(card: &Value) -> &str {
    card["ticketId"].as_str().unwrap()
}

fn branch_of(card: &Value) -> &str {
    card["branch"].as_str().unwrap()
}

/// All of the checkout that a merge could touch.
fn checkout_state(rig: &Rig) -> [String; 5] {
    assert!(!rig.work.join(".git/MERGE_HEAD").exists());
    [
        rig.git(&["rev-parse", "HEAD"]),
        rig.git(&["status", "--porcelain", "--ignored"]),
        rig.git(&["diff"]),
        rig.git(&["diff", "--cached"]),
        rig.git(&["stash", "list"]),
    ]
}

fn put_program(rig: &Rig, path: impl AsRef<Path>, script: &str) {
    let path = rig.put(path, format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
}

/// A repository with a bare remote, and a `gh` that notes how it was called and then runs `gh-outcome`.
fn repository_with_remote() -> Rig {
    let mut rig = repository();
    let root = rig.root.display().to_string();
    rig.git(&["init", "-q", "--bare", &format!("{root}/remote.git")]);
    rig.git(&["remote", "add", "origin", &format!("{root}/remote.git")]);
    rig.git(&["push", "-q", "-u", "origin", "main"]);
    let script = format!(
        "[ \"$1\" = --version ] && exit\nprintf '%s\\n' \"$@\" > {root}/gh-arguments\ncat > {root}/gh-input\n. {root}/gh-outcome"
    );
    put_program(&rig, rig.root.join("bin/gh"), &script);
    rig.put(
        rig.root.join("gh-outcome"),
        "echo https://github.example/me/tool/pull/7",
    );
    rig.env.insert("PATH".into(), format!("{root}/bin:{}", rig.env["PATH"]));
    rig
}

#[test]
fn comments_reach_the_fix_unit_with_the_lines_that_they_are_about() {
    let rig = repository();
    work(&rig, |request| match file_of(request) {
        Some(file) => write(&file, "good\nsecond\nthird\n"),
        None => write("a.txt", "good\n"),
    });
    let mut client = rig.start(&[]);
    let card = client.run_plan(json!({"units": [unit("a")]}), json!({"autoApprove": ["plan"]}));
    let rejection = |comment: Value| json!({"ticketId": card["ticketId"], "comments": [comment]});
    for (comment, why) in [
        (json!({"file": "a.txt", "line": 4, "text": "x"}), "lines are 1 to 3"),
        (json!({"file": "a.txt", "line": 0, "text": "x"}), "no a.txt:0"),
        (
            json!({"file": "a.txt", "line": 1, "side": "old", "text": "x"}),
            "old side of the diff has no file",
        ),
        (json!({"file": "a.txt", "line": 1, "text": " "}), "A comment must have"),
    ] {
        assert_contains(&client.refused("ticket_reject", rejection(comment)), why);
    }
    assert_contains(
        &client.refused("ticket_reject", json!({"ticketId": card["ticketId"]})),
        "The reason",
    );
    let stale = json!({"ticketId": card["ticketId"], "reason": "No", "hash": "0"});
    assert_contains(&client.refused("ticket_reject", stale), "stale_approval");

    let rejected = rig.run(
        &[
            "ticket",
            "reject",
            id_of(&card),
            "--comment",
            "a.txt:2-3: Drop these: both",
        ],
        "",
    );
    assert_eq!(rejected.status, 4, "{rejected:?}");
    assert_contains(
        &rig.model.last().text(),
        "a.txt:2-3\n> second\n> third\nDrop these: both",
    );
    assert_eq!(
        subjects(&rig, &card),
        ["Write a.txt", "Address the comments on the diff"]
    );
}

#[test]
fn a_merge_keeps_uncommitted_work_and_happens_only_on_request() {
    let rig = repository();
    let mut client = rig.start(&[]);
    let first = finished_ticket(&rig, &mut client, "a");
    let second = finished_ticket(&rig, &mut client, "b");
    assert!(!rig.work.join("a.txt").exists());
    rig.put("README", "Staged\n");
    rig.git(&["add", "README"]);
    rig.put("README", "Not staged\n");
    rig.put("notes", "Untracked\n");
    let before = checkout_state(&rig);

    assert_has(
        &client.on("ticket_merge", &first),
        json!({"state": "done", "mergedInto": "main"}),
    );
    assert_eq!(
        rig.git(&["rev-parse", "main"]),
        rig.git(&["rev-parse", branch_of(&first)])
    );
    let merged = rig.run(&["ticket", "merge", id_of(&second)], "");
    assert_contains(&merged.stdout, "merged into main");
    assert_eq!(
        rig.git(&["rev-parse", "main^2"]),
        rig.git(&["rev-parse", branch_of(&second)])
    );
    assert_eq!([rig.get("a.txt"), rig.get("b.txt")], ["good\n", "good\n"]);
    let after = checkout_state(&rig);
    assert_eq!(after[1..], before[1..]);

    assert_contains(
        client.on("ticket_merge", &second)["reason"].as_str().unwrap(),
        "already",
    );
    assert_eq!(checkout_state(&rig), after);
}

#[test]
fn a_merge_that_cannot_be_clean_changes_nothing() {
    let rig = repository();
    rig.git(&["config", "merge.autoStash", "true"]);
    let mut client = rig.start(&[]);
    let card = finished_ticket(&rig, &mut client, "a");
    let mut assert_refused = |why: &str| {
        let before = checkout_state(&rig);
        let refusal = client.refused("ticket_merge", json!({"ticketId": card["ticketId"]}));
        for part in ["blocked", "Nothing was merged", "a.txt", why] {
            assert_contains(&refusal, part);
        }
        assert_eq!(checkout_state(&rig), before);
        assert_eq!(rig.get("a.txt"), "Mine\n");
    };

    rig.put("a.txt", "Mine\n");
    assert_refused("overwritten");
    rig.put(".git/info/exclude", "a.txt\n");
    assert_refused("overwritten");
    rig.git(&["add", "-f", "a.txt"]);
    assert_refused("overwritten");
    rig.git(&["commit", "-qm", "Mine"]);
    assert_refused("conflicts with main");
}

#[test]
fn a_merge_goes_to_the_branch_that_the_ticket_started_from() {
    let rig = repository();
    let mut client = rig.start(&[]);
    let waiting = client.advance("ticket_create", json!({"title": "T", "plan": {"units": [unit("b")]}}));
    assert_contains(
        &client.refused("ticket_merge", json!({"ticketId": waiting["ticketId"]})),
        "nothing_to_do",
    );
    let card = finished_ticket(&rig, &mut client, "a");
    rig.commit(&[("later.txt", "Later\n")]);
    rig.git(&["switch", "-qc", "elsewhere"]);
    let before = checkout_state(&rig);

    for into in ["main~1", "ma*", "--all"] {
        let refusal = client.refused("ticket_merge", json!({"ticketId": card["ticketId"], "into": into}));
        assert_contains(&refusal, "no local branch");
    }
    client.on("ticket_merge", &card);
    assert_eq!(rig.git(&["show", "main:a.txt", "main:later.txt"]), "good\nLater\n");
    assert_eq!(checkout_state(&rig), before);

    // What nobody has approved is not merged.
    rig.git(&["branch", "-f", branch_of(&card), "main"]);
    let moved = client.refused(
        "ticket_merge",
        json!({"ticketId": card["ticketId"], "into": "elsewhere"}),
    );
    assert_contains(&moved, "has moved");
}

#[test]
fn merges_from_several_processes_take_turns() {
    let rig = repository();
    let mut client = rig.start(&[]);
    let cards = ["a", "b", "c"].map(|id| finished_ticket(&rig, &mut client, id));
    let mut mergers = [(); 3].map(|()| rig.start(&[]));
    for (merger, card) in mergers.iter_mut().zip(&cards) {
        merger.send(json!({"id": "merge", "type": "ticket_merge", "ticketId": card["ticketId"]}));
    }
    for merger in &mut mergers {
        assert_has(&merger.response("merge"), json!({"success": true}));
    }
    assert_eq!(
        rig.git(&["ls-tree", "--name-only", "main"]),
        ".gitignore\nREADME\na.txt\nb.txt\nc.txt\n"
    );
    assert_eq!(rig.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_pull_request_gets_the_tickets_text_as_text() {
    let rig = repository_with_remote();
    work(&rig, do_well);
    let title = "--web $(touch planted) `id` \"quoted\"; ü";
    let description = "--repo other/place\n'$HOME'";
    let mut client = rig.start(&[]);
    let card = client.run_plan(
        json!({"units": [unit("a")]}),
        json!({"title": title, "description": description}),
    );
    let branch = branch_of(&card);
    assert_lacks(&rig.git(&["ls-remote", "origin"]), branch);

    let opened = rig.run(&["ticket", "pr", id_of(&card), "--draft"], "");
    assert_eq!(opened.stdout, "https://github.example/me/tool/pull/7\n", "{opened:?}");
    assert_eq!(
        rig.get(rig.root.join("gh-arguments")),
        format!("pr\ncreate\n--head={branch}\n--title={title}\n--body-file=-\n--base=main\n--draft\n")
    );
    let body = rig.get(rig.root.join("gh-input"));
    assert!(body.starts_with(description));
    assert_contains(&body, "grep good a.txt");
    assert_contains(
        &rig.git(&["ls-remote", "origin", branch]),
        rig.git(&["rev-parse", branch]).trim(),
    );
    assert_eq!(rig.git(&["status", "--porcelain"]), "");
    assert_eq!(
        client.on("ticket_get", &card)["card"]["pullRequest"],
        opened.stdout.trim()
    );
}

#[test]
fn a_pull_request_that_fails_says_how_far_it_came_and_can_be_tried_again() {
    let rig = repository_with_remote();
    let mut client = rig.start(&[]);
    let card = finished_ticket(&rig, &mut client, "a");
    let request = json!({"ticketId": card["ticketId"]});
    let other_place = json!({"ticketId": card["ticketId"], "remote": rig.root.join("remote.git")});
    assert_contains(
        &client.refused("ticket_pull_request", other_place),
        "The remotes are: origin",
    );

    put_program(&rig, ".git/hooks/pre-push", "echo Found a secret >&2; exit 1");
    assert_contains(
        &client.refused("ticket_pull_request", request.clone()),
        "Found a secret",
    );
    assert!(!rig.root.join("gh-arguments").exists());
    put_program(&rig, ".git/hooks/pre-push", "true");

    rig.put(
        rig.root.join("gh-outcome"),
        "echo Please run: gh auth login >&2; exit 4",
    );
    let refusal = client.refused("ticket_pull_request", request.clone());
    assert_contains(&refusal, "was pushed to origin, but no pull request was opened");
    assert_contains(&refusal, "gh auth login");

    let exists =
        "printf 'a pull request for branch already exists:\\nhttps://github.example/me/tool/pull/8\\n' >&2; exit 1";
    rig.put(rig.root.join("gh-outcome"), exists);
    assert_eq!(
        client.data("ticket_pull_request", request)["pullRequest"],
        "https://github.example/me/tool/pull/8"
    );
}

#[test]
fn a_ticket_of_the_first_release_is_listed_and_merged() {
    let rig = repository();
    let mut client = rig.start(&[]);
    let card = finished_ticket(&rig, &mut client, "a");
    client.get("ticket_list");
    let ticket = client.on("ticket_get", &card);
    let journal = Path::new(ticket["worktree"].as_str().unwrap()).with_file_name("journal.jsonl");
    let model = json!({"provider": "scripted", "id": "one", "thinking": null});
    let created = json!({"version": 1, "id": card["ticketId"], "title": "Old", "description": "", "project": rig.work,
        "checkout": rig.work, "repository": rig.work.join(".git"), "base": ticket["base"], "branch": card["branch"],
        "worker": model, "council": [model], "autoApprove": [],
        "maxAttempts": 5, "attemptSeconds": 1200, "checkSeconds": 600, "seed": "0"});
    let line = json!({"at": "2026-01-01T00:00:00.000Z", "facts": [
        {"created": created},
        {"planned": ticket["plan"]},
        {"logged": "a: done"},
        {"finished": {"unit": "a", "commit": ticket["units"][0]["commit"]}},
        {"moved": {"state": "done", "stage": null, "reason": "The diff was approved"}},
    ]});
    rig.put(journal, format!("{line}\n"));

    let listed = &client.get("ticket_list")["columns"][3]["tickets"][0];
    assert_has(
        listed,
        json!({"title": "Old", "createdAt": "2026-01-01T00:00:00.000Z", "unitsDone": 1}),
    );
    assert_eq!(client.on("ticket_merge", &card)["mergedInto"], "main");
    assert_eq!(rig.get("a.txt"), "good\n");
}

#[test]
fn a_ticket_that_was_rebased_and_merged_with_git_counts_as_merged() {
    let rig = repository();
    let mut client = rig.start(&[]);
    let card = finished_ticket(&rig, &mut client, "a");
    rig.commit(&[("later.txt", "Later\n")]);
    rig.git(&["cherry-pick", branch_of(&card)]);
    rig.git(&["branch", "-D", branch_of(&card)]);
    let before = checkout_state(&rig);

    assert_has(&client.on("ticket_merge", &card), json!({"mergedInto": "main"}));
    assert_eq!(checkout_state(&rig), before);
}

#[test]
fn a_commit_that_differs_in_whitespace_is_not_the_tickets_work() {
    for content in ["    good\n", "good\r\n"] {
        let rig = repository();
        let mut client = rig.start(&[]);
        let card = finished_ticket(&rig, &mut client, "a");
        rig.commit(&[("a.txt", content)]);
        let merge = json!({"ticketId": card["ticketId"]});
        assert_contains(&client.refused("ticket_merge", merge.clone()), "conflicts with main");

        rig.git(&["branch", "-D", branch_of(&card)]);
        assert_contains(&client.refused("ticket_merge", merge), "has been deleted");
    }
}

#[test]
fn the_gate_names_a_change_that_the_diff_cannot_show() {
    let rig = repository();
    work(&rig, |_| bash(r"echo good > a.txt; printf 'hidden\0' >> README"));
    let mut client = rig.start(&[]);
    let card = client.run_plan(json!({"units": [unit("a")]}), json!({"autoApprove": ["plan"]}));
    let warnings = client.on("ticket_get", &card)["warnings"].to_string();
    assert_contains(&warnings, "takes for binary: README\"");
}
