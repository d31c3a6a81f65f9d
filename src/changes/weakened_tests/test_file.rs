//! Finds the tests and skip marks in one file. It goes by patterns, so a file need not be valid.

use std::ops::Range;

use regex::bytes::Captures;

use super::dialect::{self, Dialect, Extent};
use crate::protocol::text;

const MAX_NAME_CHARS: usize = 120;
/// A body with no other words than these checks nothing.
const IDLE_WORDS: &str = "pass return do end async function t done echo exit Ok None \
    assert assertTrue assert_eq self expect to toBe be ok true True";
/// A word that begins with one of these is part of an assertion.
const ASSERTION_STARTS: [&str; 5] = ["assert", "expect", "should", "raises", "require"];
/// Words that any two tests share, and which so say nothing of their likeness.
const COMMON_WORDS: [&str; 14] = [
    "def", "fn", "func", "test", "Test", "it", "self", "t", "T", "testing", "void", "public", "async", "assert",
];

pub(super) struct TestFile<'a> {
    pub path: &'a str,
    pub exists: bool,
    pub tests: Vec<Test>,
    /// The marks that are in no test.
    pub marks: Vec<SkipMark>,
}

pub(super) struct Test {
    pub name: String,
    /// The words and numbers of all but its name, sorted. Layout, quotes and comments make no difference to them.
    pub words: Vec<String>,
    pub name_words: Vec<String>,
    pub has_substance: bool,
    pub has_assertion: bool,
    pub marks: Vec<SkipMark>,
    span: Range<usize>,
}

pub(super) struct SkipMark {
    pub text: String,
    pub is_conditional: bool,
    /// The index of the first test that begins after it, or else the number of tests.
    pub next_test: usize,
}

/// Two copies of a text, with every byte where it was.
struct Source {
    /// Comments are spaces.
    code: Vec<u8>,
    /// The insides of strings are underscores too.
    outline: Vec<u8>,
}

impl<'a> TestFile<'a> {
    pub fn read(path: &'a str, text: Option<&str>, dialect: &Dialect) -> Self {
        let source = Source::new(text.unwrap_or_default(), dialect);
        let mut file = Self {
            path,
            exists: text.is_some(),
            tests: Vec::new(),
            marks: Vec::new(),
        };
        if let Some(declaration) = &dialect.declaration {
            for found in declaration.captures_iter(&source.outline) {
                file.tests.push(source.test_at(&found, dialect.extent));
            }
        }
        if file.tests.is_empty() && dialect::is_test_script(path) {
            file.tests.extend(source.as_one_test(path));
        }
        for found in dialect.skip_mark.captures_iter(&source.outline) {
            let is_conditional = found.name("sometimes").is_some();
            for span in source.places_of_mark(&found) {
                file.add_mark(source.mark_text(span.clone()), is_conditional, span.end - 1);
            }
        }
        file
    }

    fn add_mark(&mut self, text: String, is_conditional: bool, position: usize) {
        let mark = SkipMark {
            text,
            is_conditional,
            next_test: self.tests.partition_point(|test| test.span.start <= position),
        };
        match self.tests.iter_mut().rfind(|test| test.span.contains(&position)) {
            Some(test) => test.marks.push(mark),
            None => self.marks.push(mark),
        }
    }
}

impl Test {
    /// Whether this is `old` less all that it checked. An assertion that has moved to a helper leaves a new word.
    pub fn is_emptied(&self, old: &Self) -> bool {
        let has_new_word = self.words.iter().any(|word| old.words.binary_search(word).is_err());
        let lost_assertions = old.has_assertion && !self.has_assertion && !has_new_word;
        lost_assertions || (old.has_substance && !self.has_substance)
    }
}

impl Source {
    fn new(text: &str, dialect: &Dialect) -> Self {
        let text = text.replace("\r\n", "\n").into_bytes();
        let mut code = text.clone();
        let mut outline = text.clone();
        for token in dialect.tokens.captures_iter(&text) {
            if let Some(comment) = token.name("comment") {
                code[comment.range()].fill(b' ');
                outline[comment.range()].fill(b' ');
            } else if let Some(string) = token.name("string") {
                outline[string.start() + 1..string.end() - 1].fill(b'_');
            }
        }
        if dialect.extent == Extent::Indentation {
            join_lines_in_parentheses(&mut outline);
        }
        Self { code, outline }
    }

    fn test_at(&self, declaration: &Captures, extent: Extent) -> Test {
        let head = declaration.get_match().range();
        let named = declaration.name("name").or(declaration.name("function"));
        let mut name = named.map_or(head.clone(), |name| name.range());
        let body = match extent {
            Extent::Indentation => head.end..self.end_of_indented(&head),
            Extent::Braces => self.block_after(head.end),
            Extent::Call => {
                let arguments = self.last_arguments(head.end - 1);
                let comma = self.outline[arguments.clone()].iter().position(|byte| *byte == b',');
                name = arguments.start..comma.map_or(arguments.end, |comma| arguments.start + comma);
                name.end..arguments.end
            }
        };
        let without_name = [&self.code[head.start..name.start], &self.code[name.end..body.end]].join(&b' ');
        let name = text::squeeze(&String::from_utf8_lossy(&self.code[name]));
        let name = name.trim_matches(['"', '\'', '`', ' ']);
        let mut test = Test {
            name: text::clip(name, MAX_NAME_CHARS).into_owned(),
            words: words(&without_name),
            name_words: words(name.as_bytes()),
            has_substance: does_something(&self.outline[body.clone()]),
            has_assertion: has_assertion(&self.outline[body.clone()]),
            marks: Vec::new(),
            span: head.start..body.end,
        };
        if self.returns_at_once(body) {
            test.marks.push(SkipMark {
                text: "return".into(),
                is_conditional: false,
                next_test: 0,
            });
        }
        test
    }

    /// `None` if the file checks nothing.
    fn as_one_test(&self, path: &str) -> Option<Test> {
        let is_import = |line: &[u8]| line.starts_with(b"import ") || line.starts_with(b"from ");
        let is_setup = |line: &[u8]| is_import(line) || line.starts_with(b"set -") || line.starts_with(b"package ");
        let mut lines = self.outline.split(|byte| *byte == b'\n');
        if !lines.any(|line| !is_setup(line) && does_something(line)) {
            return None;
        }
        Some(Test {
            name: path.rsplit('/').next().unwrap_or(path).to_owned(),
            words: words(&self.code),
            name_words: Vec::new(),
            has_substance: true,
            has_assertion: has_assertion(&self.outline),
            marks: Vec::new(),
            span: 0..self.code.len(),
        })
    }

    /// Whether a bare `return` comes before the rest of a body.
    fn returns_at_once(&self, body: Range<usize>) -> bool {
        let body = &self.outline[body];
        let mut statements = body.split(|byte| b"\n;".contains(byte));
        let is_return = |statement: &[u8]| statement.trim_ascii() == b"return";
        let first = statements.find(|statement| is_return(statement) || does_something(statement));
        first.is_some_and(is_return) && statements.any(does_something)
    }

    /// A mark that is given a name, as by `needs_net = pytest.mark.skipif(...)`, is wherever that name is used.
    fn places_of_mark(&self, found: &Captures) -> Vec<Range<usize>> {
        let whole = found.get_match().range();
        let Some(alias) = found.name("alias") else {
            return vec![whole];
        };
        if alias.as_bytes() == b"pytestmark" {
            return vec![whole];
        }
        let mut places = Vec::new();
        let mut start = whole.end;
        for word in self.outline[whole.end..].split(|byte| !is_part_of_word(*byte) && *byte != b'_') {
            if word == alias.as_bytes() {
                places.push(start..start + word.len());
            }
            start += word.len() + 1;
        }
        places
    }

    fn mark_text(&self, span: Range<usize>) -> String {
        let found = String::from_utf8_lossy(&self.code[span]);
        let first_line = found.trim_start().lines().next().unwrap_or_default();
        let is_punctuation = |character: char| "\"'`,;{(. ".contains(character);
        text::squeeze(first_line.trim_matches(is_punctuation))
    }

    fn end_of_indented(&self, head: &Range<usize>) -> usize {
        let indentation = |line: &[u8]| line.len() - line.trim_ascii_start().len();
        let depth = indentation(&self.outline[head.clone()]);
        let mut end = head.end;
        for line in self.outline[head.end..].split_inclusive(|byte| *byte == b'\n') {
            let is_blank = line.trim_ascii().is_empty();
            if end > head.end && !is_blank && indentation(line) <= depth {
                break;
            }
            end += line.len();
        }
        end
    }

    /// The inside of the next block in braces.
    fn block_after(&self, start: usize) -> Range<usize> {
        match self.outline[start..].iter().position(|byte| *byte == b'{') {
            Some(offset) => self.inside(start + offset),
            None => start..start,
        }
    }

    /// The inside of the last parentheses of a chain of calls, as in `test.each(table)(name, body)`.
    fn last_arguments(&self, mut open: usize) -> Range<usize> {
        if self.outline[open] == b'`' {
            let offset = self.outline[open..].iter().position(|byte| *byte == b'(');
            open += offset.unwrap_or_default();
        }
        let mut arguments = self.inside(open);
        while self.outline.get(arguments.end + 1) == Some(&b'(') {
            arguments = self.inside(arguments.end + 1);
        }
        arguments
    }

    /// What lies between the bracket at `open` and its partner, or else the end of the file.
    fn inside(&self, open: usize) -> Range<usize> {
        let opening = self.outline[open];
        let closing = if opening == b'{' { b'}' } else { b')' };
        let mut depth = 0;
        for (index, byte) in self.outline.iter().enumerate().skip(open) {
            if *byte == opening {
                depth += 1;
            } else if *byte == closing {
                depth -= 1;
                if depth == 0 {
                    return open + 1..index;
                }
            }
        }
        open + 1..self.outline.len()
    }
}

/// Makes one line of a decorator or a signature that takes several.
fn join_lines_in_parentheses(outline: &mut [u8]) {
    let mut open = Vec::new();
    for index in 0..outline.len() {
        if outline[index] == b'(' {
            open.push(index);
        } else if outline[index] == b')'
            && let Some(start) = open.pop()
        {
            for byte in &mut outline[start..index] {
                if *byte == b'\n' {
                    *byte = b' ';
                }
            }
        }
    }
}

fn does_something(outline: &[u8]) -> bool {
    let is_idle = |word: &[u8]| IDLE_WORDS.split_whitespace().any(|idle| idle.as_bytes() == word);
    // The inside of a string has become underscores.
    let is_literal = |word: &[u8]| word.iter().all(|byte| *byte == b'_' || byte.is_ascii_digit());
    let mut words = outline.split(|byte| !is_part_of_word(*byte) && *byte != b'_');
    words.any(|word| !is_literal(word) && !is_idle(word))
}

fn has_assertion(outline: &[u8]) -> bool {
    let is_assertion = |word: &[u8]| ASSERTION_STARTS.iter().any(|start| word.starts_with(start.as_bytes()));
    // `expected` is mostly a variable.
    let mut words = outline.split(|byte| !is_part_of_word(*byte));
    words.any(|word| is_assertion(word) && word != b"expected")
}

fn words(code: &[u8]) -> Vec<String> {
    let mut words = Vec::new();
    for word in code.split(|byte| !is_part_of_word(*byte)) {
        let word = String::from_utf8_lossy(word);
        if !word.is_empty() && !COMMON_WORDS.contains(&&*word) {
            words.push(word.into_owned());
        }
    }
    words.sort();
    words
}

fn is_part_of_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}
