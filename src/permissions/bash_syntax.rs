//! Parses a bash command line into the simple commands that it would run. The grammar loads at the first call.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use crate::os::off_thread;

/// A nest repeats its text at each level, so the bytes of all levels count. What is beyond a limit is not looked into.
const MAX_BYTES: usize = 512 << 10;
const MAX_NESTING: usize = 8;
/// The grammar needs far more than linear time for some lines, and the call waits for it.
const MAX_PARSE_TIME: Duration = Duration::from_millis(250);
/// Programs that run their arguments as a command, with the options of each that take a value.
const WRAPPERS: [(&str, &[&str]); 14] = [
    ("builtin", &[]),
    ("command", &[]),
    ("doas", &["-u"]),
    ("env", &["-u", "-C", "--unset", "--chdir"]),
    ("exec", &["-a"]),
    ("ionice", &["-c", "-n"]),
    ("nice", &["-n", "--adjustment"]),
    ("nohup", &[]),
    ("setsid", &[]),
    ("stdbuf", &["-i", "-o", "-e"]),
    ("sudo", &["-u", "-g", "-C", "-D", "-p", "--user", "--group"]),
    ("time", &["-f", "-o"]),
    ("timeout", &["-s", "-k", "--signal", "--kill-after"]),
    ("xargs", &["-n", "-P", "-I", "-L", "-d", "-a", "-s", "-E"]),
];

#[derive(Debug, Default)]
pub struct Script {
    /// The text that was parsed.
    pub line: String,
    /// Those in pipes, substitutions, subshells and wrappers too.
    pub commands: Vec<Simple>,
    /// The files that its redirections write to.
    pub redirects: Vec<String>,
    /// Whether part of it could not be understood, so that it may run more than `commands` shows.
    pub opaque: bool,
    /// Whether it sets a variable, which can change what a command does.
    pub assigns: bool,
    /// Whether one of those decides which program a name means, or makes a program run another.
    pub sets_risky_variable: bool,
    bytes_read: usize,
    parse_time: Duration,
}

#[derive(Debug)]
pub struct Simple {
    /// The program and its arguments, without quotes. Never empty.
    pub words: Vec<String>,
    /// Whether the whole line fails if this fails, and has run this if it succeeds.
    pub decides_exit: bool,
    /// Whether the program gets these very words, with nothing expanded or added.
    pub is_literal: bool,
}

impl Simple {
    /// The program's name without its folder.
    pub fn program(&self) -> &str {
        self.words[0].rsplit('/').next().unwrap_or_default()
    }
}

impl Script {
    /// Parses on another thread, since some lines take the grammar a long time.
    pub async fn parse(line: &str) -> Self {
        let line = line.to_owned();
        off_thread(move || {
            let mut script = Self::default();
            script.add_line(&line, true, 0);
            script.line = line;
            script
        })
        .await
    }

    /// Counts text against the limit, and says whether it may still be read.
    fn affords(&mut self, bytes: usize) -> bool {
        self.bytes_read += bytes;
        self.opaque |= self.bytes_read > MAX_BYTES;
        self.bytes_read <= MAX_BYTES
    }

    fn tree_of(&mut self, line: &str) -> Option<Tree> {
        thread_local!(static PARSER: RefCell<Parser> = {
            let mut parser = Parser::new();
            parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar matches the library");
            parser.into()
        });
        PARSER.with_borrow_mut(|parser| {
            let (started, time_left) = (Instant::now(), MAX_PARSE_TIME.saturating_sub(self.parse_time));
            let mut in_time = |_: &ParseState| match started.elapsed() < time_left {
                true => ControlFlow::Continue(()),
                false => ControlFlow::Break(()),
            };
            let options = ParseOptions::new().progress_callback(&mut in_time);
            let mut text_from = |at: usize, _| line.as_bytes().get(at..).unwrap_or_default();
            let tree = parser.parse_with_options(&mut text_from, None, Some(options));
            // Otherwise the next line would be taken for the rest of one that was given up.
            parser.reset();
            self.parse_time += started.elapsed();
            tree
        })
    }

    fn add_line(&mut self, line: &str, decides: bool, nesting: usize) {
        let is_in_bounds = nesting <= MAX_NESTING && self.affords(line.len());
        let Some(tree) = is_in_bounds.then(|| self.tree_of(line)).flatten() else {
            return self.opaque = true;
        };
        // The grammar splits a word at an escaped line break, and bash joins it.
        let splits_word = line.match_indices("\\\n").any(|(at, _)| {
            line[..at].ends_with(|c: char| !c.is_whitespace())
                && line[at + 2..].starts_with(|c: char| !c.is_whitespace())
        });
        self.opaque |= tree.root_node().has_error() || splits_word;
        let (mut exits_on_error, mut pipes_fail) = (false, false);
        let mut pending = vec![(tree.root_node(), Role::Decides(decides))];
        while let Some((node, role)) = pending.pop() {
            let decides = match role {
                Role::Decides(decides) => decides,
                Role::IfErrorsExit(decides) => decides && exits_on_error,
                Role::IfPipesFail(decides) => decides && pipes_fail,
            };
            let is_read_whole = matches!(node.kind(), "command" | "file_redirect" | "heredoc_body" | "expansion");
            if is_read_whole && !self.affords(node.byte_range().len()) {
                return;
            }
            let known = self.commands.len();
            self.visit(node, line, decides, nesting);
            if let Some([set, options @ ..]) = self.commands[known..].last().map(|last| &last.words[..])
                && set == "set"
            {
                exits_on_error |= options
                    .iter()
                    .any(|option| option == "errexit" || (option.starts_with('-') && option.contains('e')));
                pipes_fail |= options.iter().any(|option| option == "pipefail");
            }
            pending.extend(children_of(node, decides).into_iter().rev());
        }
    }

    fn visit(&mut self, node: Node, line: &str, decides: bool, nesting: usize) {
        let word = |node: Node| literal(node, line).unwrap_or_else(|| line[node.byte_range()].to_owned());
        let mut cursor = node.walk();
        match node.kind() {
            "command" => {
                let Some(name) = node.child_by_field_name("name") else {
                    return;
                };
                self.opaque |= literal(name, line).is_none();
                let words: Vec<_> = [name]
                    .into_iter()
                    .chain(node.children_by_field_name("argument", &mut cursor))
                    .collect();
                let is_literal = words.iter().all(|word| literal(*word, line).is_some());
                self.add_command(
                    Simple {
                        words: words.into_iter().map(word).collect(),
                        decides_exit: decides,
                        is_literal,
                    },
                    nesting,
                );
            }
            "file_redirect" => {
                let targets: Vec<_> = node
                    .children_by_field_name("destination", &mut cursor)
                    .map(word)
                    .collect();
                let operator = node
                    .children(&mut cursor)
                    .find(|child| !child.is_named())
                    .map_or("", |child| child.kind());
                // The grammar takes the arguments that follow a redirection for more targets.
                self.opaque |= targets.len() > 1;
                let is_file =
                    |target: &String| !(operator.ends_with('&') && (target == "-" || target.parse::<u32>().is_ok()));
                self.redirects.extend(
                    targets
                        .into_iter()
                        .take(1)
                        .filter(|target| operator.contains('>') && is_file(target)),
                );
            }
            "heredoc_redirect" => self.opaque |= node.child_by_field_name("argument").is_some(),
            // The grammar does not look into backticks here, nor into the operand of an expansion.
            "heredoc_body" | "expansion" if !self.opaque && line[node.byte_range()].contains('`') => {
                self.opaque = !node.prev_named_sibling().is_some_and(|start| {
                    start.kind() == "heredoc_start" && line[start.byte_range()].contains(['\'', '"', '\\'])
                });
            }
            "variable_assignment" => self.note_assignment(&line[node.byte_range()]),
            "for_statement" => {
                // Loops are often over a `path`, which is not `PATH`.
                let name = node
                    .child_by_field_name("variable")
                    .map(word)
                    .filter(|name| *name == name.to_uppercase());
                self.note_assignment(&name.unwrap_or_default());
            }
            "declaration_command" | "unset_command" | "function_definition" => self.assigns = true,
            _ => {}
        }
    }

    fn note_assignment(&mut self, text: &str) {
        const RISKY: [&str; 12] = [
            "PATH", "HOME", "CONFIG", "LD_", "GIT_", "ENV", "PAGER", "EDITOR", "OPT", "IFS", "SHELL", "WRAPPER",
        ];
        let name = text.split('=').next().unwrap_or_default().to_uppercase();
        self.assigns = true;
        self.sets_risky_variable |= name != "NODE_ENV" && RISKY.iter().any(|part| name.contains(part));
    }

    fn add_command(&mut self, command: Simple, nesting: usize) {
        let Simple {
            decides_exit,
            is_literal,
            ..
        } = command;
        let (program, arguments) = (command.program().to_owned(), command.words[1..].to_vec());
        self.commands.push(command);
        if nesting > MAX_NESTING || (nesting > 0 && !self.affords(arguments.iter().map(|word| word.len() + 1).sum())) {
            return self.opaque = true;
        }
        let after = |is_option: fn(&str) -> bool| {
            arguments
                .iter()
                .position(|word| is_option(word))
                .map(|at| &arguments[at + 1..])
        };
        match program.as_str() {
            "eval" => self.add_line(&arguments.join(" "), decides_exit, nesting + 1),
            "trap" => arguments
                .iter()
                .find(|word| !word.starts_with('-'))
                .into_iter()
                .for_each(|handler| self.add_line(handler, false, nesting + 1)),
            "sh" | "bash" | "zsh" | "dash" => {
                let rest = after(|word| word.starts_with('-') && !word.starts_with("--") && word.contains('c'));
                match rest.and_then(|rest| rest.iter().find(|word| !word.starts_with('-'))) {
                    Some(line) => self.add_line(line, decides_exit, nesting + 1),
                    // Without a script to run, it runs whatever is piped in.
                    _ => self.opaque |= arguments.iter().all(|word| word.starts_with('-')),
                }
            }
            "find" => {
                let mut rest = &arguments[..];
                while let Some(at) = rest
                    .iter()
                    .position(|word| matches!(word.as_str(), "-exec" | "-execdir" | "-ok" | "-okdir"))
                {
                    rest = &rest[at + 1..];
                    let inner: Vec<_> = rest
                        .iter()
                        .take_while(|word| !matches!(word.as_str(), ";" | "+"))
                        .cloned()
                        .collect();
                    rest = &rest[inner.len()..];
                    if !inner.is_empty() {
                        self.add_command(
                            Simple {
                                words: inner,
                                decides_exit: false,
                                is_literal: false,
                            },
                            nesting + 1,
                        );
                    }
                }
            }
            _ => {
                let Some((_, valued)) = WRAPPERS.iter().find(|(name, _)| *name == program) else {
                    return;
                };
                let mut rest = &arguments[..];
                while let [first, others @ ..] = rest {
                    let is_duration = program == "timeout" && first.starts_with(|c: char| c.is_ascii_digit());
                    if first.contains('=') {
                        self.note_assignment(first);
                    }
                    // These split one word into a command.
                    self.opaque |= program == "env" && (first.starts_with("-S") || first.starts_with("--split"));
                    rest = match first {
                        // `command -v` only looks a name up.
                        _ if program == "command" && first.eq_ignore_ascii_case("-v") => return,
                        _ if valued.contains(&first.as_str()) => others.get(1..).unwrap_or_default(),
                        _ if first.starts_with('-') || first.contains('=') || is_duration => others,
                        _ => {
                            self.opaque |= first.contains(['$', '`', ' ']);
                            let is_literal = is_literal && program != "xargs";
                            return self.add_command(
                                Simple {
                                    words: rest.to_vec(),
                                    decides_exit,
                                    is_literal,
                                },
                                nesting + 1,
                            );
                        }
                    };
                }
            }
        }
    }

    /// Whether it is plain to see that it changes no file.
    pub fn only_reads(&self) -> bool {
        !self.opaque
            && !self.assigns
            && self.redirects.iter().all(|target| target == "/dev/null")
            && self.commands.iter().all(only_reads)
    }
}

#[derive(Clone, Copy)]
enum Role {
    Decides(bool),
    /// Only under `set -e`.
    IfErrorsExit(bool),
    /// Only under `set -o pipefail`.
    IfPipesFail(bool),
}

/// The children of a node, and whether each one's failure would be the node's.
fn children_of(node: Node, decides: bool) -> Vec<(Node, Role)> {
    let mut cursor = node.walk();
    let all: Vec<_> = node
        .children(&mut cursor)
        .filter(|child| child.kind() != "comment")
        .collect();
    let last = all.iter().rposition(Node::is_named);
    let role = |at: usize| match node.kind() {
        _ if all.get(at + 1).is_some_and(|next| next.kind() == "&") => Role::Decides(false),
        "program" | "subshell" | "compound_statement" if Some(at) != last => Role::IfErrorsExit(decides),
        "pipeline" if Some(at) != last => Role::IfPipesFail(decides),
        "program" | "subshell" | "compound_statement" | "pipeline" | "redirected_statement" => Role::Decides(decides),
        "list" => Role::Decides(decides && all.iter().all(|child| child.kind() != "||")),
        _ => Role::Decides(false),
    };
    all.iter()
        .enumerate()
        .filter(|(_, child)| child.is_named())
        .map(|(at, child)| (*child, role(at)))
        .collect()
}

/// A word's value, if nothing in it is expanded.
fn literal(node: Node, line: &str) -> Option<String> {
    let (text, mut cursor) = (&line[node.byte_range()], node.walk());
    let unescape = |text: &str, is_special: fn(char) -> bool| {
        let (mut value, mut characters) = (String::new(), text.chars().peekable());
        while let Some(character) = characters.next() {
            let escaped = characters.next_if(|next| character == '\\' && is_special(*next));
            value.extend(escaped.map_or(Some(character), |escaped| (escaped != '\n').then_some(escaped)));
        }
        value
    };
    match node.kind() {
        "word" | "number" if text == "[" || !text.contains(['*', '?', '[', '{']) => Some(unescape(text, |_| true)),
        "raw_string" => Some(text.strip_prefix('\'')?.strip_suffix('\'')?.to_owned()),
        "string"
            if node
                .named_children(&mut cursor)
                .all(|part| part.kind() == "string_content") =>
        {
            Some(unescape(text.strip_prefix('"')?.strip_suffix('"')?, |next| {
                "$`\"\\\n".contains(next)
            }))
        }
        "command_name" | "concatenation" => node.children(&mut cursor).map(|part| literal(part, line)).collect(),
        _ => None,
    }
}

fn only_reads(command: &Simple) -> bool {
    let arguments = &command.words[1..];
    let has_option = |starts: &[&str]| {
        arguments
            .iter()
            .any(|word| word.contains(['$', '`']) || starts.iter().any(|start| word.starts_with(start)))
    };
    match command.words[0].as_str() {
        "[" | "basename" | "cat" | "cd" | "cmp" | "cut" | "df" | "diff" | "dirname" | "du" | "echo" | "false"
        | "grep" | "head" | "jq" | "ls" | "nl" | "printenv" | "pwd" | "realpath" | "seq" | "sleep" | "stat"
        | "tail" | "test" | "tr" | "true" | "wc" | "which" | "yes" => true,
        "printf" => !has_option(&["-v"]),
        "rg" => !has_option(&["--pre", "--hostname-bin"]),
        "find" => !has_option(&["-exec", "-ok", "-delete", "-fprint", "-fls"]),
        "sed" => matches!(arguments, [quiet, range, files @ ..]
            if quiet == "-n" && range.bytes().all(|byte| b"0123456789,$p".contains(&byte)) && files.iter().all(|file| !file.starts_with(['-', '$']))),
        "git" => {
            let reads = |name: &String| {
                matches!(
                    name.as_str(),
                    "status" | "log" | "diff" | "show" | "blame" | "ls-files" | "rev-parse"
                )
            };
            arguments.first().is_some_and(reads) && !has_option(&["--output", "--ext-diff"])
        }
        _ => false,
    }
}
