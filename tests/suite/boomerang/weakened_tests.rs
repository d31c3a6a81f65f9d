//! A task cannot meet its check by taking tests away.

use super::*;

const ONE: &str = "def test_one():\n    assert add(1, 2) == 3\n";
const TWO: &str = "def test_two():\n    assert parse('a,b') == ['a', 'b']\n";
const FINDING: &str = "tests/test_a.py: test `test_two` removed";

fn rig_with_tests(replies: impl IntoIterator<Item = Reply>) -> Rig {
    let rig = Rig::new(replies);
    rig.commit(&[("tests/test_a.py", &format!("{ONE}{TWO}"))]);
    rig
}

#[test]
fn a_removed_test_is_always_named_and_fails_only_a_verified_task_that_may_not() {
    for (flags, status) in [
        ("", "completed"),
        ("--verify true", "failed"),
        ("--verify true --allow-weakened-tests", "completed"),
    ] {
        let rig = rig_with_tests([write("tests/test_a.py", ONE)]);
        let records = rig.start(&[]).prompt(&format!("/boomerang work {flags}"));
        let end = records.one("boomerang_end");
        assert_has(&end, json!({"status": status, "handoff": {"weakenedTests": [FINDING]}}));
        assert_contains(&summary(&records), &format!("Weakened Tests:\n- {FINDING}"));
    }
}

#[test]
fn it_is_noticed_when_committed_without_git_and_without_checkpoints() {
    for lacks in ["nothing", "git", "checkpoints"] {
        let rig = rig_with_tests([bash("rm tests/test_a.py; git commit -qam gone || true")]);
        rig.settings(json!({"checkpoints": {"enabled": lacks != "checkpoints"}}));
        if lacks == "git" {
            std::fs::remove_dir_all(rig.work.join(".git")).unwrap();
        }
        let records = rig.start(&[]).prompt("/boomerang work --verify true");
        assert_contains(&summary(&records), "tests/test_a.py: test file deleted");
    }
}

#[test]
fn a_later_pass_has_to_put_the_test_back() {
    let rig = rig_with_tests([
        write("tests/test_a.py", ONE),
        text("Removed it."),
        text("Left it so."),
        write("tests/test_b.py", TWO),
    ]);
    let records = rig.start(&[]).prompt("/boomerang work --verify true --rethrow 5");
    assert_eq!(stages(&records).len(), 3);
    assert_contains(&rig.model.requests()[2].text(), "Put those tests back");
    let end = records.one("boomerang_end");
    assert_eq!(end["status"], "completed");
    assert_eq!(end["handoff"]["weakenedTests"], Value::Null);
}

#[test]
fn what_the_user_removed_before_is_not_the_tasks_doing() {
    let rig = rig_with_tests([edit("tests/test_a.py", "== 3", "== 1 + 2")]);
    rig.put("tests/test_a.py", ONE);
    let records = rig.start(&[]).prompt("/boomerang work --verify true");
    assert_eq!(records.one("boomerang_end")["status"], "completed");
}

#[test]
fn a_kill_and_a_resume_do_not_hide_it() {
    let gate = Gate::default();
    let rig = rig_with_tests([write("tests/test_a.py", ONE), text("never").behind(&gate)]);
    let mut client = rig.start(&[]);
    let session = client.session_file();
    client.data("boomerang", json!({"task": "work", "verify": "true"}));
    gate.reached();
    client.kill();
    gate.open();
    let records = rig.resume(&session).run("boomerang_resume", json!({}));
    let expected = json!({"status": "failed", "handoff": {"weakenedTests": [FINDING]}});
    assert_has(&records.one("boomerang_end"), expected);
}
