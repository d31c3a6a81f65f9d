//! A check's own exit status is known however its line hides it, and the line does what plain bash would.

use std::os::unix::fs::PermissionsExt;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::*;

/// `pytest N` exits with N, and notes that in the file `ran`.
const PYTEST: &str = r#"#!/bin/sh
case $1 in
  killed) kill -9 $$ ;;
  flood) exec yes ;;
  chatty) trap '' PIPE; while echo "$2"; do :; done 2>/dev/null; exit 1 ;;
  state) set -- "$(cat "$RAN.state")" ;;
  slow) exec sleep 600 ;;
  input) cat; shift ;;
esac
echo "err  $1" >&2; echo "out $* $X"; echo "$1" >> "$RAN"; exit "$1"
"#;

fn rig_with_pytest() -> Rig {
    let mut rig = Rig::new([]);
    let program = rig.put(rig.root.join("bin/pytest"), PYTEST);
    std::fs::set_permissions(program, std::fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}/bin:{}", rig.root.display(), rig.env["PATH"]);
    rig.env.insert("PATH".into(), path);
    rig.env.insert("RAN".into(), rig.work.join("ran").display().to_string());
    rig
}

struct Ran {
    result: Value,
    validations: Value,
}

fn run_line(rig: &Rig, client: &mut Client, line: &str) -> Ran {
    rig.put("ran", "");
    rig.model.script([bash(line)]);
    client.get("new_session");
    let records = client.ask("/boomerang work --no-follow-up");
    Ran {
        result: records.one("tool_execution_end")["result"].clone(),
        validations: records.one("boomerang_end")["handoff"]["validations"].clone(),
    }
}

#[track_caller]
fn assert_same_as_bash(rig: &Rig, line: &str, ran: &Ran) {
    let mut plain = rig.command("/bin/sh");
    plain.args(["-c", r#"exec /bin/bash -c "$0" 2>&1 </dev/null"#, line]);
    let plain = plain.output().unwrap();
    let data = &ran.result["structuredContent"];
    let printed = String::from_utf8_lossy(&plain.stdout);
    assert_eq!(text_of(&data["output"]).trim_end(), printed.trim_end(), "{line}");
    assert_eq!(data["exit_code"], json!(plain.status.code()), "{line}");
}

#[test]
fn each_way_to_hide_a_status_is_seen_through() {
    let cases = [
        ("pytest 2 2>&1 | tail -1", "2"),
        ("pytest 0 |& grep -c absent", "0"),
        ("pytest 3 >/dev/null |& cat", "3"),
        ("pytest 0 | cat | cat\npytest 3 2>&1", "3"),
        ("pytest 3 || true", "3"),
        ("! pytest 3", "3"),
        ("(cd . && X=1 timeout 60 pytest 3) > log 2>&1; cat log", "3"),
        ("out=$(pytest 3 2>&1); echo \"$? $out\"", "3"),
        ("echo \"`pytest 3`\"", "3"),
        ("pytest input 3 <<'EOF' 2>&1 | cat\na 'b'\nEOF", "3"),
        ("pytest input 3 <<EOF || echo no\n$HOME\nEOF", "3"),
        ("pytest input 3 <<< 'a b' 2>&1 | cat", "3"),
        ("pytest \\\n  3 \\\n  2>&1 | cat # why\nabsent", "3"),
        ("TIMEFORMAT=took; time pytest 3 2>&1 | tr a-z A-Z", "3"),
        ("bash -c \"pytest 3 2>&1 | sed 's/a/\\$/'\"", "3"),
        ("sh -c 'pytest 0 && pytest 3' 2>&1 | cat", "3"),
        ("sh -c 'pytest 3 2>&1 | cat; echo $?'", "3"),
        ("eval 'pytest 3; echo $?'", "3"),
        ("f() { pytest \"$1\"; echo \"$1\"; }; f 0; f 3; f 0", "3"),
        ("set -e; pytest 3 && echo ok; echo on", "3"),
        ("set -ex; pytest 3 > log 2>&1; echo on", "3"),
        ("pytest 0 a; echo $_", "0"),
        ("exec 9> log; pytest 3 2>&1 | cat", "3"),
        ("pytest killed | cat", "137"),
        ("true\nmypy . 2>&1 | cat", "127"),
        ("pytest 3 > absent/log; echo $?", "1"),
        ("false && pytest 3 | cat; true", "never ran"),
        ("pytest flood | head -1", "masked"),
        ("pytest chatty PASSED | head -n 3", "masked"),
        ("pytest chatty FAILED | head -3", "1"),
        ("pytest 3 2>&1 | head", "3"),
        (
            "echo 3 > ran.state; pytest state; echo 0 > ran.state; pytest state",
            "0",
        ),
        (
            "echo 0 > ran.state; pytest state; echo 3 > ran.state; pytest state; true",
            "3",
        ),
        ("pytest 3; echo x > app; pytest 0", "3"),
        ("pytest 3 & wait", "masked"),
        ("pytest 0; true || pytest 3", "masked"),
        ("trap 'echo $BASH_COMMAND' ERR; pytest 3; true", "masked"),
        ("pytest() { false; echo on; }; set -e; pytest; true", "masked"),
        ("timeout 0.1 bash -c 'pytest slow | cat'", "masked"),
    ];
    let rig = rig_with_pytest();
    let mut client = rig.start(&[]);
    for (line, expected) in cases {
        let ran = run_line(&rig, &mut client, line);
        let found = match ran.validations.get(0) {
            None => "never ran".to_owned(),
            Some(validation) if validation["masked"] == true => "masked".to_owned(),
            Some(validation) => validation["exitCode"].to_string(),
        };
        assert_eq!(found, expected, "{line}");
        assert_same_as_bash(&rig, line, &ran);
    }
}

/// Each `@` stands for a smaller line.
const FORMS: [&str; 20] = [
    "@; @",
    "@\n@",
    "@ && @",
    "@ || @",
    "@ 2>&1 | tail -2",
    "@ |& cat; echo ${PIPESTATUS[*]}",
    "@; echo $?",
    "( @ )",
    "{ @; } > log 2>&1; cat log",
    "! ( @ )",
    "if @; then @; else @; fi",
    "for n in 1 2; do @; done",
    "case a in a) @;; esac",
    "v=$( @ ); echo \"$v\"",
    "( f() { @; }; f; echo $? )",
    "set -e; @",
    "set +e; @",
    "set -o pipefail; @",
    "trap 'echo left $?' EXIT; @",
    "echo $LINENO; @",
];

fn lines() -> impl Strategy<Value = String> {
    let commands = [
        "pytest 0",
        "pytest 3",
        "X=1 pytest 3 'a b'",
        "false",
        "absent",
        "echo hi",
    ];
    let command = prop::sample::select(commands.to_vec()).prop_map(String::from);
    command.prop_recursive(4, 24, 2, |inner| {
        let form = prop::sample::select(FORMS.to_vec());
        (form, prop::collection::vec(inner, 3)).prop_map(|(form, parts)| {
            let mut line = form.to_owned();
            for part in parts {
                line = line.replacen('@', &part, 1);
            }
            line
        })
    })
}

#[test]
fn any_line_does_what_plain_bash_does_and_no_failure_is_missed() {
    let rig = rig_with_pytest();
    let mut client = rig.start(&[]);
    let mut runner = TestRunner::new(seeded(1));
    for _ in 0..60 {
        let line = format!("{}; echo end $?", lines().new_tree(&mut runner).unwrap().current());
        let ran = run_line(&rig, &mut client, &line);
        if rig.get("ran").contains('3') {
            assert_eq!(ran.validations[0]["exitCode"], 3, "{line}");
        } else if rig.get("ran").is_empty() {
            let passed = ran.validations[0]["exitCode"] == 0 && ran.validations[0]["masked"] != true;
            assert!(!passed, "{line}");
        }
        assert_same_as_bash(&rig, &line, &ran);
    }
}

#[test]
fn a_line_that_hides_no_check_runs_as_it_is() {
    let rig = rig_with_pytest();
    let line = "echo \"$BASH_EXECUTION_STRING\" | cat && pytest 0";
    let ran = run_line(&rig, &mut rig.start(&[]), line);
    assert_same_as_bash(&rig, line, &ran);
}

#[test]
fn a_job_keeps_the_models_words_and_an_edit_after_the_check_makes_it_stale() {
    let rig = rig_with_pytest();
    let mut client = rig.start(&[]);
    let line = "sleep 600 >&- 2>&- & pytest 0 | cat; echo broken > app";
    let ran = run_line(&rig, &mut client, line);
    assert_eq!(
        ran.validations,
        json!([{"command": line, "exitCode": 0, "stale": true}])
    );
    assert_eq!(client.get("list_jobs")["jobs"][0]["command"], line);
}

#[test]
fn a_pipe_does_not_make_verify_pass_but_a_condition_does() {
    let rig = rig_with_pytest();
    let mut client = rig.start(&[]);
    for (verify, status) in [
        ("pytest 3 2>&1 | tail -1", "failed"),
        ("pytest 0 | tail -1", "completed"),
        ("pytest 3 || true", "completed"),
        ("! pytest 3", "completed"),
        ("pytest 3 | grep -q out", "completed"),
        ("pytest 3; [ $? = 3 ]", "completed"),
        ("pytest 3 | grep -v noise | tail", "failed"),
        ("cd . || exit 1; pytest 3 | tail", "failed"),
        ("pytest 3 || exit 0", "completed"),
        ("pytest 3; rm -f scratch", "failed"),
        ("pytest 0; rm absent; echo end", "completed"),
        ("pytest flood | head -1", "failed"),
        ("ls absent 2>&1 | tee log | tail", "failed"),
        ("ls absent; ls | tail", "failed"),
        ("ls absent; rm -f scratch", "failed"),
        ("ls; rm -f scratch", "completed"),
        ("ls absent 2>&1 | grep -q absent", "completed"),
        ("test -n \"$(ls absent 2>&1)\"", "completed"),
    ] {
        let records = client.run("boomerang", json!({"task": "work", "verify": verify}));
        assert_eq!(records.one("boomerang_end")["status"], status, "{verify}");
    }
}

/// `./ok` succeeds, `./bad` exits with 3, and `./flood` prints until its reader leaves.
fn rig_with_programs() -> Rig {
    let rig = rig_with_pytest();
    for (name, body) in [
        ("ok", "echo fine"),
        ("bad", "echo usage; exit 3"),
        ("flood", "exec yes"),
    ] {
        let program = rig.put(name, format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(program, std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    rig
}

fn verify(client: &mut Client, line: &str) -> Value {
    let records = client.run("boomerang", json!({"task": "work", "verify": line, "followUp": false}));
    records.one("boomerang_check").clone()
}

#[test]
fn every_command_of_verify_has_to_succeed() {
    let rig = rig_with_programs();
    let mut client = rig.start(&[]);
    // Each passes if `@` does, and only then.
    for form in [
        "@; ./ok",
        "# First\n@ # why\n\n./ok\n",
        "@; pytest 0",
        "pytest 0; @; true",
        "@ && ./ok; ./ok",
        "@ && ./ok 2>&1 | grep -q fine; ./ok",
        "@ | tail; ./ok | tail",
        "@ 2>&1 | tee log | tail -1 || exit 1",
        "@ | sh -c cat",
        "@ | grep -q fine; ./ok",
        "./bad || @; ./ok",
        "./bad || true; @; ./ok",
        "@ > log; grep -q . log",
        "@; echo \"status $?\"",
        "@; exit 0",
        "[ \"$(@)\" = fine ]; [[ -f ok ]]",
        "@ > log; grep -q fine log && test -f ok; ./ok",
        "! @ | grep -q usage; ./ok",
        "! (@ | grep -q usage) > log; ./ok",
        "(@ || exit 1); ./ok",
        "{ @; ./ok; } > log; cat log",
        "for program in @ ./ok; do $program; done",
        "if ./bad; then :; elif ./ok; then @; ./ok; else :; fi",
        "case a in a) @;; esac; ./ok",
        "both() { @; ./ok; }; both",
        "one() { @; }; one; ./ok",
        "out=$(@); echo \"$out\"",
        "sh -c '@; ./ok' 2>&1 | tail; ./ok",
        "time X=1 timeout 60 @; ./ok",
        "@ <<EOF\ntext\nEOF\n./ok",
        "@ <<EOF | tail\ntext\nEOF",
        "@ - <<'EOF' | tail\ntext\nEOF\n./ok",
        "exec sh -c '@; ./ok'",
        "! { ./bad; }; @; ./ok",
        "@ & job=$!; wait $job; ./ok",
        "printf '@\\n./ok\\n' > steps; set -e; . ./steps; ./ok",
        "trap 'echo failed' ERR; @; ./ok",
        "trap 'echo failed' ERR; @ | tee log",
        "for attempt in 1 2; do @ && break; sleep 0; done",
        "@; status=$?; echo \"status $status\"",
        "@; finish() { exit $?; }; ./ok",
        "for attempt in 1 2; do @ && break || sleep 0; done",
        "both() { @; ./ok; }; both || exit 1",
        "if ! @ | tee log; then exit 1; fi",
        "@ | grep -v warning",
        "@ | awk '{print $1}'",
        "inner() { @; ./ok; }; outer() { inner; ./ok; }; outer",
    ] {
        for (program, passes) in [("./ok", true), ("./bad", false)] {
            let check = verify(&mut client, &form.replace('@', program));
            assert_eq!(check["passed"], passes, "{check}");
        }
    }
}

#[test]
fn verify_passes_if_its_line_allows_for_a_failure() {
    let rig = rig_with_programs();
    let mut client = rig.start(&[]);
    for line in [
        "./bad || ./ok; ./ok",
        "./bad && ./ok || true; ./ok",
        "./bad <<EOF || true\ntext\nEOF\n./ok",
        "./bad; test $? = 3; ./ok",
        "./bad\nstatus=$?\n./ok\n[ $status = 3 ]",
        "./bad; if [ $? = 0 ]; then exit 1; fi",
        "./bad | tail; test ${PIPESTATUS[0]} = 3",
        "! ./bad; ./ok",
        "! grep -q absent ok\n./ok",
        "grep -q absent ok && { echo found; exit 1; }; ./ok",
        "[ -f absent ] && . ./absent; ./ok",
        "for program in ./bad ./ok; do $program && break; done",
        "until ./ok; do ./bad; done; while ./bad; do :; done",
        "works() { ./bad; }; if works; then exit 1; fi",
        "both() { ./bad; ./ok; }; both || true",
        "for program in ./bad ./ok; do $program && echo up && break; done; ./ok",
        "for program in ./bad ./ok; do out=$($program); [ $out = fine ] && break; done",
        "first=$(./flood | head -1); count=$(ls absent | wc -l); test $count = 0",
        "pytest 1 | tee log || true",
        "hash absent && absent; n=0; let n++; ./ok",
        "./flood | grep -q y; ./ok",
        "./flood | ./ok; yes | head -1",
        "./bad | grep -q usage; ./ok",
        "count=$(grep -c absent ok); test $count = 0",
        "echo \"at $(./bad)\"; n=0; ((n++)); ./ok",
        "mkdir .; rm absent; ./ok",
        "sleep 600 & ./ok; kill $!; wait $!; ./ok",
        "cd .git; export X=1; test -f HEAD; test $X = 1",
    ] {
        let check = verify(&mut client, line);
        assert_eq!(check["passed"], true, "{check}");
    }
}

#[test]
fn verify_runs_to_its_end_and_names_the_command_that_failed() {
    let rig = rig_with_programs();
    let mut client = rig.start(&[]);
    for (line, parts) in [
        ("./bad > log; cat log", ["usage", "`./bad > log` exited with code 3"]),
        ("if ! pytest 1 | tee log; then exit 1; fi", ["`pytest 1`", "code 1"]),
        ("pytest 1 | tee log || rc=1; exit ${rc:-0}", ["`pytest 1`", "code 1"]),
        ("mkdir . && ./ok; echo end", ["end", "`mkdir .` exited"]),
        ("! ./ok; echo end", ["end", "expects `./ok` to fail"]),
        ("./flood | head -1; ./ok", ["fine", "could not finish"]),
    ] {
        let output = text_of(&verify(&mut client, line)["output"]);
        for part in parts {
            assert_contains(&output, part);
        }
    }
}

#[test]
fn a_failed_check_is_overruled_only_by_the_same_check() {
    let mut rig = rig_with_pytest();
    // Outside the project, as a missing package is.
    let ran = rig.root.join("ran");
    rig.env.insert("RAN".into(), ran.display().to_string());
    rig.put("sub/file", "");
    let mut client = rig.start(&["--permission-preset", "full-access"]);
    for (index, (first, second, verification)) in [
        ("pytest state 2>&1 | tail -30", "pytest state | tail -5", "passed"),
        ("pytest state -q --tb=short", "timeout 9 pytest state -v", "passed"),
        (
            "absent/python3 -m pytest state",
            "PYTHONPATH=src pytest state",
            "passed",
        ),
        ("pytest state", "pytest state -k one", "failed"),
        ("pytest state", "QUICK=1 pytest state", "failed"),
        ("pytest state", "cd sub && pytest state", "failed"),
        ("absent/python3.9 -m pytest state", "pytest state", "failed"),
    ]
    .into_iter()
    .enumerate()
    {
        rig.put(ran.with_extension("state"), "3");
        let repair = bash(r#"echo 0 > "$RAN.state""#);
        rig.model
            .script([write("app", &index.to_string()), bash(first), repair, bash(second)]);
        let records = client.ask("/boomerang work --no-follow-up");
        assert_eq!(records.one("agent_settled")["verification"], verification, "{second}");
        let is_marked = summary(&records).contains("(passed later)");
        assert_eq!(is_marked, verification == "passed", "{second}");
    }
}

#[test]
fn a_part_of_a_failed_check_does_not_verify_the_fix() {
    let mut rig = rig_with_pytest();
    let ran = rig.root.join("ran");
    rig.env.insert("RAN".into(), ran.display().to_string());
    let mut client = rig.start(&["--permission-preset", "full-access"]);
    let cases: [(&str, &[&str], &str); 7] = [
        ("pytest state", &["pytest state -k one"], "unverified"),
        (
            "pytest state tests",
            &["pytest state tests/a.py", "pytest 0"],
            "unverified",
        ),
        ("pytest state", &["pytest state --lf"], "unverified"),
        ("pytest state", &["pytest state -k one", "pytest state -q"], "passed"),
        ("pytest state", &["pytest state -q", "pytest state -k one"], "passed"),
        ("pytest state tests/a.py", &["pytest state"], "passed"),
        ("pytest state", &["pytest state -n 4 --strict"], "passed"),
    ];
    for (index, (failing, passing, verification)) in cases.into_iter().enumerate() {
        rig.put(ran.with_extension("state"), "3");
        let repair = bash(r#"echo 0 > "$RAN.state""#);
        let mut replies = vec![bash(failing), repair, write("app", &index.to_string())];
        replies.extend(passing.iter().map(|line| bash(line)));
        rig.model.script(replies);
        let records = client.ask("/boomerang work --no-follow-up");
        assert_eq!(
            records.one("agent_settled")["verification"],
            verification,
            "{passing:?}"
        );
        let is_marked = summary(&records).contains("only a part of a check");
        assert_eq!(is_marked, verification == "unverified", "{passing:?}");
    }
}

#[test]
fn a_search_that_finds_nothing_is_no_failure() {
    let rig = rig_with_pytest();
    let lines = [
        "cd . && grep absent /dev/null",
        "pytest 0 | grep FAILED",
        "pytest 3 2>&1 | grep absent",
    ];
    rig.model.script(lines.map(bash));
    let records = rig.start(&[]).ask("/boomerang work --no-follow-up");
    let failures = records.one("boomerang_end")["handoff"]["failures"].clone();
    assert_eq!(failures.as_array().unwrap().len(), 1, "{failures}");
    assert_contains(&text_of(&failures[0]), "The check in this line exited with code 3");
}
