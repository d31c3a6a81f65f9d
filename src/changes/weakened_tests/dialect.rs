//! How each language and its test frameworks name test files, declare tests and skip them.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

const TEST_FOLDERS: [&str; 6] = ["test", "tests", "__tests__", "spec", "specs", "e2e"];
/// What is in these is data for tests, or somebody else's code.
const DATA_FOLDERS: [&str; 8] = [
    "fixtures",
    "__fixtures__",
    "testdata",
    "__snapshots__",
    "__mocks__",
    "node_modules",
    "site-packages",
    "vendor",
];
/// A file with one of these in its name serves tests, as `test_helper.rb` does.
const SUPPORT_WORDS: [&str; 8] = [
    "helper", "util", "support", "setup", "common", "config", "fixture", "base",
];

const QUOTED: &str = r#""(?:[^"\\\n]|\\(?s:.))*"|'(?:[^'\\\n]|\\(?s:.))*'"#;
const TRIPLE_QUOTED: &str = r#""""(?s:[^\\]|\\.)*?"""|'''(?s:[^\\]|\\.)*?'''"#;
const SLASH_COMMENT: &str = r"//.*|/\*(?s:.)*?\*/";
const NAME: &str = r"[\w\x80-\xff]";

/// Where a test ends.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    /// Before the next line that is indented no further than its first.
    Indentation,
    /// With the first block in braces.
    Braces,
    /// With the arguments of the call that declares it, the first of which is its name.
    Call,
}

/// All patterns but `tokens` are matched against text in which comments and the insides of strings are blanked out.
pub(super) struct Dialect {
    /// Finds the groups `comment` and `string`. Any other match is code that only looks like one of them.
    pub tokens: Regex,
    /// A test's declaration with its annotations, and in the group `name` its name.
    pub declaration: Option<Regex>,
    pub extent: Extent,
    /// Finds the group `always`, or `sometimes` for a mark that usually comes with a condition. The group `alias`
    /// is a name that the mark is given.
    pub skip_mark: Regex,
}

impl Dialect {
    /// `None` if no test runner would look at a file of this name.
    pub fn of(path: &str) -> Option<&'static Self> {
        if folders(path).any(|folder| DATA_FOLDERS.contains(&folder)) {
            return None;
        }
        let name = file_name(path);
        let (stem, extension) = name.rsplit_once('.')?;
        let dialect = match extension {
            // Rust keeps tests beside the code.
            "rs" => return Some(&RUST),
            "py" => return (has_test_name(path) || stem == "conftest").then(|| &*PYTHON),
            "go" => return stem.ends_with("_test").then(|| &*GO),
            "ini" | "toml" | "cfg" => {
                let configures_pytest = matches!(stem, "pytest" | "pyproject" | "setup" | "tox");
                return configures_pytest.then(|| &*PYTEST_SETTINGS);
            }
            "bats" => return Some(&SHELL),
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => &JAVASCRIPT,
            "java" | "kt" | "groovy" => &JUNIT,
            "rb" => &RUBY,
            "sh" | "bash" | "zsh" => &SHELL,
            "c" | "cc" | "cpp" | "cs" | "php" | "swift" | "scala" | "dart" | "exs" | "lua" | "t" | "zig" => &OTHER,
            _ => return None,
        };
        is_test_path(path).then(|| &**dialect)
    }
}

pub(super) fn is_test_path(path: &str) -> bool {
    has_test_name(path) || folders(path).any(|folder| TEST_FOLDERS.contains(&folder))
}

/// Whether a file that declares no tests is itself one, which passes by running to its end.
pub(super) fn is_test_script(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    let is_shell_script = name.ends_with(".sh") && is_test_path(path);
    let is_support = SUPPORT_WORDS.iter().any(|word| name.contains(word));
    (has_test_name(path) || is_shell_script) && !is_support && !name.ends_with(".rs")
}

fn has_test_name(path: &str) -> bool {
    let name = file_name(path);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_test_word = |word: &str| matches!(word, "test" | "tests") || (word == "spec" && extension != "py");
    let first_word = stem.split(['_', '-', '.']).next().unwrap_or_default();
    let last_word = stem.rsplit(['_', '-', '.']).next().unwrap_or_default();
    let is_class_name = ["Test", "Tests", "Spec", "IT"].iter().any(|end| stem.ends_with(end));
    matches!(first_word, "test" | "tests") || is_test_word(last_word) || is_class_name
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit('/').skip(1)
}

fn pattern(source: &str) -> Regex {
    let mut builder = RegexBuilder::new(source);
    builder.unicode(false).multi_line(true);
    builder.build().expect("the pattern is valid")
}

fn tokens(comment: &str, string: &str) -> Regex {
    pattern(&format!("(?<comment>{comment})|(?<string>{string})"))
}

fn skip_marks(always: &[&str], sometimes: &[&str]) -> Regex {
    let always = always.join("|");
    let sometimes = sometimes.join("|");
    pattern(&format!("(?<always>{always})|(?<sometimes>{sometimes})"))
}

static PYTHON: LazyLock<Dialect> = LazyLock::new(|| Dialect {
    tokens: tokens("#.*", &format!("{TRIPLE_QUOTED}|{QUOTED}")),
    declaration: Some(pattern(&format!(
        r"^[ \t]*(?:@.*\n\s*)*(?:async\s+)?def\s+(?<name>test{NAME}*).*?\)[^:\n]*:"
    ))),
    extent: Extent::Indentation,
    skip_mark: skip_marks(
        &[
            r"@?(?:pytest\.)?\bmark\.skip\b",
            r"@(?:unittest\.)?skip\b",
            r"\b(?:collect_ignore(?:_glob)?|pytest_ignore_collect)\b",
            r"\b__test__\s*=\s*False",
            r"^pytest\.skip\b",
        ],
        &[
            r"(?:^(?<alias>\w+) = |@)?(?:pytest\.)?\bmark\.(?:skipif|xfail)\b",
            r"@(?:unittest\.)?(?:skipIf|skipUnless|expectedFailure)\b",
            r"\bpytest\.(?:skip|xfail|importorskip)\b",
            r"\bself\.skipTest\b",
            r"\braise\s+(?:unittest\.)?SkipTest\b",
        ],
    ),
});

static PYTEST_SETTINGS: LazyLock<Dialect> = LazyLock::new(|| Dialect {
    tokens: pattern("(?<comment>#.*)"),
    declaration: None,
    extent: Extent::Indentation,
    skip_mark: skip_marks(
        &[r"--deselect\b", r"--ignore(?:-glob)?[= ][\w./*]*test[\w./*]*"],
        &[r#"-k[ =]\\?['"]not\b"#],
    ),
});

static RUST: LazyLock<Dialect> = LazyLock::new(|| {
    let raw_string = r####"\bb?r(?:###"(?s:.)*?"###|##"(?s:.)*?"##|#"(?s:.)*?"#|"[^"]*")"####;
    let string = r#""(?:[^"\\]|\\(?s:.))*"|'(?:[^'\\]|\\.)'"#;
    let attributes = r"(?:#\[(?:[^\[\]]|\[[^\[\]]*\])*\]\s*)*";
    let test_attribute = r"#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck|\w+_test)\b[^\]]*\]\s*";
    Dialect {
        tokens: tokens(SLASH_COMMENT, &format!("{raw_string}|{string}")),
        declaration: Some(pattern(&format!(
            r"{attributes}{test_attribute}{attributes}(?:\w+(?:\(\w+\))?\s+)*?fn\s+(?<name>{NAME}+)"
        ))),
        extent: Extent::Braces,
        skip_mark: skip_marks(
            &[r"#\[ignore\b[^\]]*\]", r"#!?\[cfg\((?:any\(\)|false|FALSE)\)\]"],
            &[r"#\[cfg_attr\([^\]]*\bignore\b[^\]]*\]"],
        ),
    }
});

static GO: LazyLock<Dialect> = LazyLock::new(|| Dialect {
    tokens: pattern(&format!(
        "//go:build ignore|(?<comment>{SLASH_COMMENT})|(?<string>`[^`]*`|{QUOTED})"
    )),
    declaration: Some(pattern(&format!(
        r"^func\s+(?:\([^)]*\)\s*)?(?<name>(?:Test|Fuzz){NAME}*)\s*\("
    ))),
    extent: Extent::Braces,
    skip_mark: skip_marks(&["//go:build ignore"], &[r"\b(?:t|tb|f|T\(\))\.Skip(?:f|Now)?\b"]),
});

static JAVASCRIPT: LazyLock<Dialect> = LazyLock::new(|| {
    let regex_literal = r"[(,=:]\s*/(?:[^/*\\\n]|\\.)(?:[^/\\\n]|\\.)*/";
    let modifier = "skip|only|todo|each|for|concurrent|sequential|serial|failing|fails|fixme|skipIf|runIf";
    // A project's own way to declare a test, such as `browserTest(...)`.
    let wrapper = r"^[ \t]*[a-z]\w*Test\(";
    let suite = "it|test|describe|suite|context|specify";
    Dialect {
        tokens: pattern(&format!(
            r"(?<comment>{SLASH_COMMENT})|(?<string>`(?:[^`\\]|\\(?s:.))*`|{QUOTED})|{regex_literal}"
        )),
        declaration: Some(pattern(&format!(
            r"(?:^|[\s;{{(])(?:[xf]?it|x?test|x?specify|t\.test|Deno\.test)(?:\.(?:{modifier}))*[ \t]*[(`]|{wrapper}"
        ))),
        extent: Extent::Call,
        skip_mark: skip_marks(
            &[
                &format!(r"\b(?:{suite})(?:\.\w+)*\.(?:skip|only|todo|fixme)\b"),
                r"(?:^|[\s;{(])(?:x(?:it|test|describe|context|specify)|fit|fdescribe)[ \t]*[(.]",
                r#"["'`]\s*,\s*\{\s*(?:skip|todo|only)\s*:\s*(?:true|["'`])"#,
            ],
            &[
                &format!(r"\b(?:{suite})(?:\.\w+)*\.(?:skipIf|runIf|failing|fails)\b"),
                r"\b(?:this|t|ctx|context)\.(?:skip|todo)\(",
            ],
        ),
    }
});

static JUNIT: LazyLock<Dialect> = LazyLock::new(|| {
    let arguments = r"(?:\s*\((?:[^()]|\([^()]*\))*\))?\s*";
    let annotations = format!(r"(?:@[\w.]+{arguments})*");
    let test_annotation = format!(r"@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b{arguments}");
    Dialect {
        tokens: tokens(SLASH_COMMENT, &format!("{TRIPLE_QUOTED}|{QUOTED}")),
        declaration: Some(pattern(&format!(
            r"{annotations}{test_annotation}{annotations}(?:[\w<>]+\s+)+(?<name>{NAME}+|`[^`]+`)\s*\("
        ))),
        extent: Extent::Braces,
        skip_mark: skip_marks(
            &[r"@(?:[\w.]+\.)?(?:Disabled|Ignore)\b", r"\benabled\s*=\s*false\s*\)"],
            &[r"@(?:Disabled|Enabled)\w+", r"\bassume(?:True|False|That)\b"],
        ),
    }
});

static RUBY: LazyLock<Dialect> = LazyLock::new(|| Dialect {
    tokens: tokens(r"#.*|^=begin(?s:.)*?^=end", QUOTED),
    declaration: Some(pattern(
        r#"^[ \t]*(?:[xf]?(?:it|specify|example|scenario)|test|def)[ (]+(?<name>"_*"|'_*'|test_\w+|\{.*)"#,
    )),
    extent: Extent::Indentation,
    skip_mark: skip_marks(
        &[
            r"^[ \t]*(?:RSpec\.)?[xf](?:it|specify|example|scenario|describe|context)\b",
            r#"["'],\s*(?::(?:skip|pending|focus)\b|(?:skip|pending|focus):\s*(?:true|["']))"#,
        ],
        &[r"^[ \t]*(?:skip|pending)(?:$|\(| +[\x22'a-z])"],
    ),
});

static SHELL: LazyLock<Dialect> = LazyLock::new(|| Dialect {
    tokens: tokens(r"(?:^|[ \t])#.*", QUOTED),
    declaration: Some(pattern(
        r#"^[ \t]*(?:@test\s+(?<name>"_*"|'_*')|(?:function\s+)?(?<function>test[_A-Z]\w*)\s*\(\))"#,
    )),
    extent: Extent::Braces,
    skip_mark: skip_marks(
        // An exit that is not indented has no condition, and the lines after it never run.
        &[r"^exit(?: 0)?[ \t]*[;\n]\s*[^\s]"],
        &[r"^[ \t]*(?:skip|startSkipping)(?:$|[ \t;])", r"\bexit 77\b"],
    ),
});

/// For the other languages, a file is one test.
static OTHER: LazyLock<Dialect> = LazyLock::new(|| Dialect {
    tokens: tokens(SLASH_COMMENT, QUOTED),
    declaration: None,
    extent: Extent::Braces,
    skip_mark: skip_marks(
        &[r"\bDISABLED_\w+", r"\[Ignore\b", r"\(Skip\s*=", r"@tag :skip\b"],
        &[r"\b(?:GTEST_SKIP|markTestSkipped|XCTSkip)\b"],
    ),
});
