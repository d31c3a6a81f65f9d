use super::Script;

fn parse(line: &str) -> Script {
    Script::parse_blocking(line)
}

#[test]
fn finds_every_command_that_a_line_runs() {
    let cases: &[(&str, &[&str])] = &[
        ("a && b | c; (d)", &["a", "b", "c", "d"]),
        (r#"'r'm "a b" c\ d"#, &["rm a b c d"]),
        ("echo $(date)", &["echo $(date)", "date"]),
        ("sudo -u me rm x", &["sudo -u me rm x", "rm x"]),
        (
            "timeout 5 env A=1 make",
            &["timeout 5 env A=1 make", "env A=1 make", "make"],
        ),
        ("command -v rm", &["command -v rm"]),
        ("bash -lc 'a; b'", &["bash -lc a; b", "a", "b"]),
        ("eval rm x", &["eval rm x", "rm x"]),
        ("trap 'rm x' EXIT", &["trap rm x EXIT", "rm x"]),
        (
            "find . -exec rm x ';' -ok ls +",
            &["find . -exec rm x ; -ok ls +", "rm x", "ls"],
        ),
    ];
    for (line, expected) in cases {
        let script = parse(line);
        let found: Vec<_> = script.commands.iter().map(|command| command.words.join(" ")).collect();
        assert_eq!(found, *expected, "{line}");
        assert!(!script.is_opaque, "{line}");
    }
}

#[test]
fn a_line_that_may_hide_a_command_is_opaque() {
    let too_deep = format!("{}true", "eval ".repeat(10));
    let too_long = format!("echo {}", "x".repeat(600_000));
    let lines = [
        "$program x",
        "sudo $program",
        "cat script | sh",
        "env -S 'rm x'",
        "echo 'unclosed",
        "r\\\nm x",
        "cat <<EOF\n`rm x`\nEOF",
        &too_deep,
        &too_long,
    ];
    for line in lines {
        assert!(parse(line).is_opaque, "{line:.40}");
    }
    assert!(!parse("cat <<'EOF'\n`rm x`\nEOF").is_opaque);
}

#[test]
fn finds_the_files_that_redirections_write() {
    let cases: &[(&str, &[&str])] = &[
        ("a > out 2>> 'the log'", &["out", "the log"]),
        ("a &> both", &["both"]),
        ("a < input 2>&1", &[]),
    ];
    for (line, expected) in cases {
        assert_eq!(parse(line).redirect_targets, *expected, "{line}");
    }
}

#[test]
fn knows_whether_a_failed_check_fails_the_line() {
    let cases = [
        ("check", true),
        ("cd app && check > log", true),
        ("check | tail", false),
        ("check; echo done", false),
        ("set -e; check && echo ok; echo done", false),
        ("check <<EOF | tail\nx\nEOF", false),
        ("check || true", false),
        ("check &", false),
        ("echo $(check)", false),
    ];
    for (line, expected) in cases {
        let script = parse(line);
        let check = script.commands.iter().find(|command| command.program() == "check");
        assert_eq!(check.unwrap().decides_exit, expected, "{line}");
    }
}

#[test]
fn notices_variables_that_choose_a_program() {
    let cases = [
        ("PATH=. ls", true),
        ("env GIT_PAGER=x git log", true),
        ("for PATH in .; do ls; done", true),
        ("for path in a b; do ls; done", false),
        ("NODE_ENV=test npm test", false),
    ];
    for (line, expected) in cases {
        assert_eq!(parse(line).sets_risky_variable, expected, "{line}");
    }
}

#[test]
fn only_plainly_harmless_lines_count_as_reading() {
    let cases = [
        ("ls | grep x 2> /dev/null", true),
        ("sed -n 1,5p file", true),
        ("git diff", true),
        ("ls > list", false),
        ("./ls", false),
        ("A=1 ls", false),
        ("sed -n 1p -i file", false),
        ("git diff --output=x", false),
        ("find . $option", false),
    ];
    for (line, expected) in cases {
        assert_eq!(parse(line).only_reads(), expected, "{line}");
    }
}
