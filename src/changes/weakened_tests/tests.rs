use super::{FileChange, find};

fn change(path: &str, before: Option<&str>, after: Option<&str>) -> FileChange {
    FileChange {
        path: path.into(),
        before: before.map(String::from),
        after: after.map(String::from),
    }
}

fn found(changes: &[FileChange]) -> Vec<String> {
    find(changes).iter().map(ToString::to_string).collect()
}

/// Each row replaces a part of the text, and gives the finding for that, or nothing.
#[track_caller]
fn check_edits(path: &str, text: &str, rows: &[[&str; 3]]) {
    for [old, new, finding] in rows {
        assert!(text.contains(old), "{old}");
        let edited = text.replacen(old, new, 1);
        let findings = found(&[change(path, Some(text), Some(&edited))]).join("\n");
        assert_eq!(findings.replace(&format!("{path}: "), ""), *finding, "{edited}");
    }
}

const ADDS: &str = "def test_adds():\n    assert add(1, 2) == 3\n";
const PARSES: &str = "def test_parses():\n    rows = parse('a,b')\n    assert rows == [['a', 'b']]\n";

#[test]
#[rustfmt::skip]
fn python() {
    let text = format!("import pytest\n\n{ADDS}\n{PARSES}");
    check_edits("tests/test_a.py", &text, &[
        [ADDS, "", "test `test_adds` removed"],
        [ADDS, "# def test_adds():\n#     assert add(1, 2) == 3\n", "test `test_adds` removed"],
        [ADDS, &format!("'''\n{ADDS}'''\n"), "test `test_adds` removed"],
        [ADDS, "def test_other():\n    assert version()\n", "test `test_adds` removed"],
        ["test_adds", "_test_adds", "test `test_adds` removed"],
        ["assert add(1, 2) == 3", "pass", "test `test_adds` emptied"],
        ["assert add(1, 2) == 3", "assert True  # add(1, 2)", "test `test_adds` emptied"],
        ["    rows =", "    return\n    rows =", "new skip mark `return` on `test_parses`"],
        ["def test_adds", "@pytest.mark.skip(\n  reason='x'\n)\ndef test_adds", "new skip mark `@pytest.mark.skip` on `test_adds`"],
        ["def test_parses", "@unittest.skipIf(True, '')\ndef test_parses", "new skip mark `@unittest.skipIf` on `test_parses`"],
        ["    rows =", "    pytest.xfail()\n    rows =", "new skip mark `pytest.xfail` on `test_parses`"],
        ["\n\n", "\npytestmark = pytest.mark.skip\n", "new skip mark `pytest.mark.skip`"],
        [&text, "import pytest\n", "test file emptied"],
        ["add(1, 2) == 3", "1 + 2 == 3", "test `test_adds` emptied"],
        ["    assert rows", "    # assert rows", "test `test_parses` emptied"],
        ["assert rows == [['a', 'b']]", "check_rows(rows)", ""],
        ["def test_parses", "online = pytest.mark.skipif(X)\n@online\ndef test_parses", "new skip mark `online` on `test_parses`"],
        ["def test_parses", "online = pytest.mark.skipif(X)\n@online\ndef test_new():\n    get()\ndef test_parses", ""],
        ["\n\n", "\npytestmark = pytest.mark.skipif(X)\n", "new skip mark `pytestmark = pytest.mark.skipif`"],
        ["def test_parses", "@skipIf(X)\nclass TestNew:\n    def test_new(self):\n        get()\ndef test_parses", ""],
        ["def test_parses", "@skipIf(X)\nclass TestOld:\n  def test_parses", "new skip mark `@skipIf`"],
        ["test_adds", "test_sum_of_two", ""],
        ["add(1, 2) == 3", "total([5]) == 5", ""],
        ["test_adds()", "test_adds(\n) -> None", ""],
        ["\n\n", "\n# pytest.mark.skip\nx = '@pytest.mark.skip'\n", ""],
        ["\n\n", "\n@pytest.mark.skipif(WINDOWS)\ndef test_new():\n    assert link()\n", ""],
    ]);
}

#[test]
#[rustfmt::skip]
fn rust_and_go() {
    let text = "fn f<'a>(x: &'a str) {}\n#[tokio::test]\nasync fn adds() { assert_eq!(add('}'), 3); }\n";
    check_edits("src/lib.rs", text, &[
        ["#[tokio::test]", "", "test `adds` removed"],
        ["#[tokio::test]", "// #[tokio::test]", "test `adds` removed"],
        ["async", "#[ignore = \"slow\"]\nasync", "new skip mark `#[ignore = \"slow\"]` on `adds`"],
        ["#[tokio", "#[ignore]\n#[tokio", "new skip mark `#[ignore]` on `adds`"],
        ["#[tokio::test]\nasync", "#[test]\n", ""],
    ]);
    let text = "package a\nfunc TestA(t *testing.T) {\n\tcheck(a())\n}\nfunc TestB(t *testing.T) {\n\tb(2)\n}\n";
    check_edits("a_test.go", text, &[
        ["TestB", "testB", "test `TestB` removed"],
        ["\tb(2)", "\tt.Skip(\"later\")\n\tb(2)", "new skip mark `t.Skip` on `TestB`"],
        ["package", "//go:build ignore\npackage", "new skip mark `//go:build ignore`"],
        ["TestB", "TestBee", ""],
    ]);
}

#[test]
#[rustfmt::skip]
fn javascript() {
    let text = "describe('a', () => {\n  it('adds', () => { expect(add(/'/)).toBe(3) })\n  \
                test.each([[1]])('takes %i', (n) => take(n))\n})\n";
    check_edits("src/a.test.ts", text, &[
        ["  it(", "  // it(", "test `adds` removed"],
        ["  test.each", "  // test.each", "test `takes %i` removed"],
        ["it(", "it.skip(", "new skip mark `it.skip` on `adds`"],
        ["it(", "it.only(", "new skip mark `it.only` on `adds`"],
        ["it(", "xit(", "new skip mark `xit` on `adds`"],
        ["it('adds', () => { expect(add(/'/)).toBe(3) })", "it.todo('adds')", "new skip mark `it.todo` on `adds`"],
        ["'adds',", "'adds', { skip: true },", "new skip mark `skip: true` on `adds`"],
        ["describe(", "describe.skip(", "new skip mark `describe.skip`"],
        ["it('adds', ", "test(\n    \"adds\",\n    ", ""],
        ["'adds'", "'sums two numbers'", ""],
        ["take(n)", "take(model.fit(n), { skip: true })", ""],
    ]);
}

#[test]
#[rustfmt::skip]
fn junit_and_rspec() {
    let text = "class ATest {\n  @Test\n  void adds() { same(3, add()); }\n  \
                @ParameterizedTest @ValueSource(ints = {1})\n  public void takes(int n) { take(n); }\n}\n";
    check_edits("src/test/java/ATest.java", text, &[
        ["@Test", "", "test `adds` removed"],
        ["@Param", "@Disabled(\"x\") @Param", "new skip mark `@Disabled` on `takes`"],
        ["class", "@Ignore class", "new skip mark `@Ignore`"],
    ]);
    let text = "describe A do\n  it 'adds' do\n    expect(add).to eq 3\n  end\n  it { is_expected.to be_valid }\nend\n";
    check_edits("spec/a_spec.rb", text, &[
        ["  it 'adds' do\n    expect(add).to eq 3\n  end\n", "", "test `adds` removed"],
        ["it 'adds'", "xit 'adds'", "new skip mark `xit` on `adds`"],
        ["    expect", "    skip 'later'\n    expect", "new skip mark `skip` on `adds`"],
        ["'adds'", "\"adds\"", ""],
    ]);
}

#[test]
#[rustfmt::skip]
fn shell() {
    let text = "#!/bin/sh\nset -e\ntest \"$(sh sum.sh)\" = 4\n";
    check_edits("tests/test_sum.sh", text, &[
        [text, "", "test file emptied"],
        [text, "echo 'all is well'\nexit 0\n", "test file emptied"],
        ["test ", "# test ", "test file emptied"],
        ["set -e", "exit 0", "new skip mark `exit 0` on `test_sum.sh`"],
        ["= 4", "= 5\nexit 0", ""],
    ]);
    let text = "@test \"adds\" {\n  run add\n}\n@test \"takes\" {\n  run take 2\n}\n";
    check_edits("a.bats", text, &[
        ["  run add", "  skip\n  run add", "new skip mark `skip` on `adds`"],
        ["@test \"takes\" {\n  run take 2\n}\n", "", "test `takes` removed"],
    ]);
}

#[test]
fn tests_may_move_between_files() {
    let skipped = format!("pytestmark = pytest.mark.skip\n@pytest.mark.skip\n{ADDS}");
    let renamed = [
        change("test_a.py", Some(&skipped), None),
        change("tests/test_b.py", None, Some(&skipped)),
        change("tests/test_a.sh", Some("sh a.sh | grep 4"), None),
        change("tests/test_b.sh", None, Some("sh a.sh | grep 4")),
    ];
    assert!(found(&renamed).is_empty());

    let both = format!("{ADDS}{PARSES}");
    let half_moved = [
        change("test_a.py", Some(&both), None),
        change("test_b.py", Some(""), Some(ADDS)),
    ];
    assert_eq!(found(&half_moved), ["test_a.py: test `test_parses` removed"]);

    let hidden = [
        change("tests/test_a.py", Some(ADDS), None),
        change("tests/old_a.py", None, Some(ADDS)),
    ];
    assert_eq!(found(&hidden), ["tests/test_a.py: test file deleted"]);
}

#[test]
#[rustfmt::skip]
fn tests_may_be_rewritten_as_a_table() {
    let short = "def test_flag_short():\n    out = run(['-f'])\n    assert out.flag is True\n";
    let long = "def test_flag_long():\n    out = run(['--force', 'quietly'])\n    assert out.flag is True\n";
    let table = |name: &str, rows: &str| {
        format!(
            "@pytest.mark.parametrize(('args', 'wanted', 'env'), [(['-f'], True, None), {rows}])\n\
             def {name}(args, wanted, env, monkeypatch):\n    monkeypatch.setenv('MODE', env)\n    \
             out = run(args)\n    assert out.flag is wanted\n"
        )
    };
    let text = format!("{short}{long}");
    check_edits("test_a.py", &text, &[
        [&text, &table("test_flag_forms", "(['--force'], True, None)"), ""],
        [&text, &table("test_flag_short", "(['--force', 'quietly'], True, None)"), ""],
        [&text, &table("test_flag_short", ""), "test `test_flag_long` removed"],
    ]);
}

#[test]
fn files_that_are_no_tests_may_go() {
    for path in ["src/a.py", "tests/fixtures/test_a.py", "tests/a.json", "src/a.rs"] {
        assert!(found(&[change(path, Some(ADDS), None)]).is_empty(), "{path}");
    }
    let helper = change("test/helpers.js", Some("export const port = pick()"), None);
    assert!(found(&[helper]).is_empty());
}
