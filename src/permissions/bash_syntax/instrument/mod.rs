//! Rewrites a line so that chosen commands append their exit status to a file, and it otherwise does what it did.
//!
//! `make test 2>&1 | tail` becomes `{ make test 2>&1 && (RECORD) || (RECORD); } | tail`. A group stands wherever a
//! command can, and has that command's status. Each record is made in a subshell, so it leaves no variable behind and
//! does not touch `$_`. No line break is added, so bash's messages keep their line numbers. All of it is POSIX shell.

mod user_check;

use std::collections::HashMap;
use std::ops::Range;

use tree_sitter::{Node, Tree};

use super::reader::{MAX_PARSE_TIME, parse_within};
use super::script::{Script, SimpleCommand};
use super::{words, wrappers};

pub use user_check::{WatchedCommand, instrument_check};

/// A line is one argument of the shell, and Linux allows 128 KiB for that.
const MAX_LINE_BYTES: usize = 100 << 10;
/// Each command is parsed again by itself, and nested ones once for each level.
const MAX_REPARSED_BYTES: usize = 4 * MAX_LINE_BYTES;
/// A trap on one of these would run for the added commands too.
const TRAPS_ON_COMMANDS: [&str; 3] = ["ERR", "DEBUG", "RETURN"];

pub struct Instrumented {
    /// Each time that a watched command ends, this appends `NUMBER STATUS` and a line break to the file.
    pub line: String,
    /// The watched commands are numbered from 0 to below this, in the order of the text.
    pub watched: usize,
    /// Whether every chosen command is watched. One that runs in the background, for instance, is not.
    pub is_complete: bool,
}

/// What to watch, and how.
pub struct Watch<'a> {
    pub is_chosen: &'a dyn Fn(&SimpleCommand) -> bool,
    /// The path of the file.
    pub records: &'a str,
    /// The file name of the shell that runs the line.
    pub shell: &'a str,
}

/// `None` if nothing in the line can be watched safely. This blocks.
pub fn instrument(script: &Script, watch: &Watch) -> Option<Instrumented> {
    let mut rewriter = Rewriter::new(script, watch)?;
    let rewritten = rewriter.rewrite(&script.line, watch.shell)?;
    let chosen = script.commands.iter().filter(|command| (watch.is_chosen)(command));
    if rewriter.watched == 0 || rewritten.len() > MAX_LINE_BYTES {
        return None;
    }
    Some(Instrumented {
        line: rewritten,
        watched: rewriter.watched,
        is_complete: rewriter.covered == chosen.count(),
    })
}

/// Whether the shell with this file name understands what is added to a line.
pub fn is_posix_shell(name: &str) -> bool {
    matches!(name, "bash" | "sh" | "dash" | "zsh")
}

struct Rewriter<'a> {
    watch: &'a Watch<'a>,
    /// Whether descriptor 9 is free, and the shell's own stderr carries nothing of use. See [`Rewriter::group`].
    can_mute: bool,
    /// The names of the functions that the line has defined so far.
    functions: Vec<String>,
    watched: usize,
    /// How many chosen commands the watched ones stand for. `sh -c 'lint && test'` stands for two.
    covered: usize,
    reparsed_bytes: usize,
}

/// One line, which may be the argument of another's `sh -c`.
struct Source<'a> {
    line: &'a str,
    shell: &'a str,
    /// For the start of each redirection, its end.
    redirects: HashMap<usize, usize>,
}

struct Edit {
    range: Range<usize>,
    text: String,
}

impl<'a> Rewriter<'a> {
    fn new(script: &Script, watch: &'a Watch<'a>) -> Option<Self> {
        if script.commands.iter().any(traps_commands) {
            return None;
        }
        let line = &script.line;
        Some(Self {
            watch,
            can_mute: !line.contains("9>") && !line.contains("9<") && !script.commands.iter().any(traces_commands),
            functions: Vec::new(),
            watched: 0,
            covered: 0,
            reparsed_bytes: 0,
        })
    }

    /// The line in words that the grammar reads rightly, and its tree.
    fn parse(&mut self, line: &str, shell: &str) -> Option<(String, Tree)> {
        if !is_posix_shell(shell) || words::has_line_break_in_word(line) {
            return None;
        }
        let mut line = line.to_owned();
        let mut tree = parse_within(&line, MAX_PARSE_TIME)?;
        while let Some(reworded) = reworded_for_grammar(&line, tree.root_node()) {
            self.try_spend(reworded.len())?;
            line = reworded;
            tree = parse_within(&line, MAX_PARSE_TIME)?;
        }
        if tree.root_node().has_error() {
            return None;
        }
        Some((line, tree))
    }

    fn rewrite(&mut self, line: &str, shell: &str) -> Option<String> {
        let (line, tree) = self.parse(line, shell)?;
        let line = line.as_str();
        let nodes = foreground_nodes(tree.root_node());
        let source = Source {
            line,
            shell,
            redirects: redirect_ends(&nodes),
        };
        let mut rewritten = String::new();
        let mut position = 0;
        for node in nodes {
            self.note_function(node, line);
            if node.kind() == "command"
                && node.start_byte() >= position
                && let Some(edit) = self.edit_command(node, &source)
            {
                rewritten += &line[position..edit.range.start];
                rewritten += &edit.text;
                position = edit.range.end;
            }
        }
        Some(rewritten + &line[position..])
    }

    fn note_function(&mut self, node: Node, line: &str) {
        if node.kind() == "function_definition"
            && let Some(name) = node.child_by_field_name("name")
        {
            self.functions.push(line[name.byte_range()].to_owned());
        }
    }

    /// `None` once too much has been parsed.
    fn try_spend(&mut self, bytes: usize) -> Option<()> {
        self.reparsed_bytes += bytes;
        (self.reparsed_bytes <= MAX_REPARSED_BYTES).then_some(())
    }

    fn edit_command(&mut self, node: Node, source: &Source) -> Option<Edit> {
        self.try_spend(node.byte_range().len())?;
        // The command, and those that it starts or has in its arguments.
        let commands = Script::parse_blocking(&source.line[node.byte_range()]).commands;
        let is_chosen = self.watch.is_chosen;
        let chosen: Vec<_> = commands.iter().filter(|command| is_chosen(command)).collect();
        if chosen.is_empty() {
            return None;
        }
        let outer = commands.first()?;
        // Before `&&`, these would lose the effect of `set -e` inside them.
        let runs_in_this_shell = outer.program() == "eval" || self.functions.contains(&outer.words[0]);
        if runs_in_this_shell || chosen.iter().any(|command| !command.decides_exit) {
            return self.edit_nested_line(node, source, &commands);
        }
        if outer.program() == "exec" {
            return None;
        }
        let range = source.extent_of(node)?;
        self.covered += chosen.len();
        let command = &source.line[range.clone()];
        let (opening, closing) = self.group(command, source.text_after(range.end));
        Some(Edit {
            text: format!("{opening}{command}{closing}"),
            range,
        })
    }

    /// Rewrites the argument of `sh -c` or `eval`.
    fn edit_nested_line(&mut self, node: Node, source: &Source, commands: &[SimpleCommand]) -> Option<Edit> {
        let (word, nested) = nested_argument(node, source, commands)?;
        let rewritten = self.rewrite(nested.line, nested.shell)?;
        Some(Edit {
            range: word.byte_range(),
            text: quoted(&rewritten),
        })
    }

    /// What goes before and after a command to record its status. `following` is the rest of the line.
    fn group(&mut self, command: &str, following: &str) -> (String, String) {
        let mut opening = String::from("{ ");
        let mut closing = String::new();
        // `|&` is short for a `2>&1` after the command's own redirections.
        if following.starts_with("|&") {
            closing += " 2>&1";
        }
        // A shell says nothing when a signal kills a command in front of a pipe, but the group's subshell would.
        // So its stderr is muted, unless an expansion may have something to say there. Descriptor 9 holds the real
        // stderr meanwhile, and the command gets it back before its own redirections apply.
        if starts_with_pipe(following) && self.can_mute && !command.contains(['$', '`', '(']) {
            opening += "{ 2>&9 9>&- ";
            closing += "; } 9>&2 2>/dev/null";
        }
        let record = self.next_record();
        // Under `set -e`, a failure ends the shell only after its record.
        closing += &format!(" && {record} || {record}; }}");
        (opening, closing)
    }

    /// A command that records the status of the one before it, under a new number.
    fn next_record(&mut self) -> String {
        let number = self.watched;
        self.watched += 1;
        let file = quoted(self.watch.records);
        // `set --` saves the status without a variable, and `exit` hands it on even if the file cannot be written.
        // The redirection keeps the record out of the trace of `set -x`.
        format!(r#"(set -- "$?"; echo {number} "$1" >>{file} || :; exit "$1") 2>/dev/null"#)
    }
}

impl Source<'_> {
    /// The text that goes into the group: the command with its redirections. `None` if that is not certain.
    fn extent_of(&self, command: Node) -> Option<Range<usize>> {
        let mut end = command.end_byte();
        // The grammar takes the `{name}` of `{name}>file` for an argument.
        if self.line[..end].ends_with('}') && self.line[end..].starts_with(['<', '>']) {
            return None;
        }
        // The grammar drops the `-` of `python3 - <<EOF`.
        if let Some(rest) = self.text_after(end).strip_prefix('-')
            && rest.starts_with(" <<")
        {
            end = self.line.len() - rest.len();
        }
        while let Some(redirect_end) = self.redirects.get(&(self.line.len() - self.text_after(end).len())) {
            end = *redirect_end;
        }
        let following = self.text_after(end);
        let is_whole = following.is_empty() || following.starts_with(['|', '&', ';', ')', '\n', '#', '`']);
        let start = self.start_after_time(command)?;
        // bash 5.2 garbles a list with a here-document if it is inside `$(...)`.
        let is_fragile = self.line[start..end].contains("<<") && self.line[..start].contains("$(");
        (is_whole && !is_fragile).then_some(start..end)
    }

    /// The keyword `time` applies to a whole pipeline, so it stays in front of the group.
    fn start_after_time(&self, command: Node) -> Option<usize> {
        let before = self.line[..command.start_byte()].trim_end();
        let follows_pipe = before.ends_with("|&") || (before.ends_with('|') && !before.ends_with("||"));
        let mut cursor = command.walk();
        let mut words = command.children(&mut cursor);
        let first = words.next()?;
        if &self.line[first.byte_range()] != "time" || follows_pipe {
            return Some(command.start_byte());
        }
        // Other shells may not have the keyword.
        if self.shell != "bash" {
            return None;
        }
        let timed = words.find(|word| !self.line[word.byte_range()].starts_with('-'))?;
        (timed.kind() != "subshell").then_some(timed.start_byte())
    }

    /// Skips blanks and escaped line breaks.
    fn text_after(&self, position: usize) -> &str {
        let mut rest = self.line[position..].trim_start_matches([' ', '\t']);
        while let Some(next_line) = rest.strip_prefix("\\\n") {
            rest = next_line.trim_start_matches([' ', '\t']);
        }
        rest
    }
}

/// The same line in other words, at the first place that the grammar gets wrong. `None` if none is known.
fn reworded_for_grammar(line: &str, root: Node) -> Option<String> {
    if root.has_error() {
        return with_redirects_before_heredoc(line, root);
    }
    let nodes = foreground_nodes(root);
    let end = nodes.into_iter().find_map(|node| words::missed_line_end(node, line))?;
    Some(format!("{};{}", &line[..end], &line[end..]))
}

/// The grammar cannot read `<<EOF 2>&1 | tail`, but it can read `2>&1 <<EOF | tail`, which means the same. This turns
/// the first such pair around. `None` if there is none.
fn with_redirects_before_heredoc(line: &str, root: Node) -> Option<String> {
    const MERGE: &str = " 2>&1";
    let is_followed = |node: &Node| node.kind() == "heredoc_start" && line[node.end_byte()..].starts_with(MERGE);
    let delimiter = foreground_nodes(root).into_iter().find(is_followed)?;
    let start = line[..delimiter.start_byte()].rfind(" <<")?;
    let end = delimiter.end_byte();
    let is_operator = matches!(line[start..delimiter.start_byte()].trim(), "<<" | "<<-");
    let rest = &line[end + MERGE.len()..];
    is_operator.then(|| format!("{}{MERGE}{}{rest}", &line[..start], &line[start..end]))
}

/// The nodes in the order of the text, without those that the shell does not wait for.
fn foreground_nodes(root: Node<'_>) -> Vec<Node<'_>> {
    let mut nodes = Vec::new();
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        nodes.push(node);
        let children: Vec<_> = node.children(&mut node.walk()).collect();
        for (index, child) in children.iter().enumerate().rev() {
            let is_job = children.get(index + 1).is_some_and(|next| next.kind() == "&");
            if !is_job && child.kind() != "process_substitution" {
                pending.push(*child);
            }
        }
    }
    nodes
}

/// A here-document counts as far as its opening word, since its text begins on the next line.
fn redirect_ends(nodes: &[Node]) -> HashMap<usize, usize> {
    let mut ends = HashMap::new();
    for node in nodes {
        let mut cursor = node.walk();
        let mut parts = node.children(&mut cursor);
        let last = match node.kind() {
            "file_redirect" | "herestring_redirect" => Some(*node),
            "heredoc_redirect" => parts.find(|part| part.kind() == "heredoc_start"),
            _ => None,
        };
        if let Some(last) = last {
            ends.insert(node.start_byte(), last.end_byte());
        }
    }
    ends
}

struct NestedLine<'a> {
    line: &'a str,
    shell: &'a str,
}

/// The argument of `node` that is a line for `sh -c` or `eval`. `commands` are those that `node` runs.
fn nested_argument<'a, 'tree>(
    node: Node<'tree>,
    source: &Source<'a>,
    commands: &'a [SimpleCommand],
) -> Option<(Node<'tree>, NestedLine<'a>)> {
    let nested = commands.iter().find_map(|command| nested_line(command, source.shell))?;
    let is_nested_line = |word: &Node| words::literal(*word, source.line).as_deref() == Some(nested.line);
    let mut cursor = node.walk();
    let word = node
        .children_by_field_name("argument", &mut cursor)
        .find(is_nested_line)?;
    Some((word, nested))
}

fn nested_line<'a>(command: &'a SimpleCommand, outer_shell: &'a str) -> Option<NestedLine<'a>> {
    match (command.program(), command.arguments()) {
        ("eval", [line]) => Some(NestedLine {
            line,
            shell: outer_shell,
        }),
        (shell @ ("sh" | "bash" | "zsh" | "dash"), arguments) => {
            let line = wrappers::shell_command_line(arguments)?;
            Some(NestedLine { line, shell })
        }
        _ => None,
    }
}

fn traps_commands(command: &SimpleCommand) -> bool {
    let mut arguments = command.arguments().iter();
    command.program() == "trap" && arguments.any(|word| TRAPS_ON_COMMANDS.contains(&word.to_uppercase().as_str()))
}

fn traces_commands(command: &SimpleCommand) -> bool {
    let is_trace_option = |word: &String| word == "xtrace" || (word.starts_with('-') && word.contains('x'));
    matches!(command.program(), "set" | "bash" | "sh") && command.arguments().iter().any(is_trace_option)
}

fn starts_with_pipe(text: &str) -> bool {
    text.starts_with('|') && !text.starts_with("||")
}

pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
