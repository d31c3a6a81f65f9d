//! Finds the commands of a user's check whose failure the shell would pass over, with no sign that this is meant.
//!
//! `set -e` would not do. It misses `a | tail`, `a && b; c` and `! a; b`, fails `a; test $? = 1`, and skips the
//! commands that clean up or show a log.

use std::collections::HashSet;

use tree_sitter::Node;

use super::script::{Script, SimpleCommand};
use super::statements::{Pipeline, children, is_statement, pipelines};

/// How deep groups, loops and substitutions may be nested.
const MAX_DEPTH: usize = 32;

/// At the end of a pipe, these give the verdict on the stages before them.
const JUDGES: &str = "grep egrep fgrep rg awk jq test diff cmp";
/// These only supply or pass on text, so their status in front of a pipe says nothing of the work.
const FILTERS: &str = "tail head tee cat cut sort uniq sed tr wc grep egrep fgrep rg awk jq yes seq";
/// These answer yes or no by their status.
const QUESTIONS: &str = "test grep egrep fgrep rg command which type hash pgrep";
/// These prepare or clean up, and fail if that has been done already.
const HOUSEKEEPING: &str = "mkdir rm rmdir kill pkill killall";
/// These steer the shell or calculate, and check nothing.
const CONTROLS: &str = "set trap read true : exit return break continue let expr";
/// The grammar takes these for programs in `! { a; }` and `time for ...`, whose structure is then lost.
const CLOSING_KEYWORDS: &str = "} fi done esac";
/// These only show their arguments.
const PRINTERS: &str = "echo printf";
const SEPARATORS: [char; 4] = [';', '\n', '|', '&'];

/// How a command has to end for the check to pass.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Expectation {
    Success,
    /// It is tried again and again, and only the last attempt counts.
    SuccessAtLast,
    /// It feeds a program that need not read to the end.
    SuccessOrBrokenPipe,
    /// It stands behind `!`.
    Failure,
}

pub(super) struct Finding<'tree> {
    pub node: Node<'tree>,
    /// `None` if the line passes its status on. It may still run a line of its own, as `sh -c` does.
    pub expectation: Option<Expectation>,
}

/// `is_check` knows the programs that test or build. `None` if the line is nested too deeply, or was misread.
pub(super) fn find<'tree>(
    root: Node<'tree>,
    line: &str,
    is_check: &dyn Fn(&SimpleCommand) -> bool,
) -> Option<Vec<Finding<'tree>>> {
    let mut finder = Finder {
        line,
        is_check,
        findings: Vec::new(),
        functions: Vec::new(),
        required_commands: HashSet::new(),
    };
    let context = Context {
        is_seen: true,
        ..Context::default()
    };
    finder.read_block(root, context)?;
    // The latest comes first, since it may call the earlier ones.
    while let Some(function) = finder.functions.pop() {
        if finder.has_to_succeed(function, root) {
            // The status of its last command is judged where it is called.
            finder.read_block(function, context)?;
        }
    }
    Some(finder.findings)
}

#[derive(Clone, Copy, Default)]
struct Context {
    /// Whether the status becomes that of the line, or the line looks at it.
    is_seen: bool,
    /// Whether this is inside `$(...)`.
    is_value: bool,
    /// Whether this only decides what runs next.
    is_condition: bool,
    /// Whether `&&` follows, so that a failure skips more work.
    guards_more: bool,
    /// Whether this is inside a loop that is left by `break`.
    is_retried: bool,
    depth: usize,
}

impl Context {
    fn seen(self, is_seen: bool) -> Self {
        Self { is_seen, ..self }
    }
}

struct Finder<'a, 'tree> {
    line: &'a str,
    is_check: &'a dyn Fn(&SimpleCommand) -> bool,
    findings: Vec<Finding<'tree>>,
    /// The definitions that are still to be read.
    functions: Vec<Node<'tree>>,
    /// The ids of the commands whose failure the line does not allow for.
    required_commands: HashSet<usize>,
}

impl<'a, 'tree> Finder<'a, 'tree> {
    /// Reads a node that holds statements, such as the whole line, a group or a loop.
    fn read_block(&mut self, block: Node<'tree>, mut context: Context) -> Option<()> {
        context.depth += 1;
        if context.depth > MAX_DEPTH {
            return None;
        }
        let nodes = children(block);
        let mut is_condition = false;
        for (index, &node) in nodes.iter().enumerate() {
            let later = &nodes[index + 1..];
            let is_job = later.first().is_some_and(|next| next.kind() == "&");
            match node.kind() {
                "if" | "elif" | "while" | "until" => is_condition = true,
                "then" => is_condition = false,
                // A loop has the status of its last round only.
                "do_group" => {
                    context.is_retried |= commands_in(node).any(|command| self.program(command) == "break");
                    self.read_block(node, context.seen(false))?;
                }
                "elif_clause" | "else_clause" | "case_item" => self.read_block(node, context)?,
                _ if is_statement(&node) && is_condition && block.kind() != "while_statement" => {
                    for pipeline in pipelines(node) {
                        self.read_checks_behind_filter(&pipeline, context)?;
                    }
                }
                _ if is_statement(&node) && !is_condition && !is_job => {
                    let next = later.iter().copied().find(is_statement);
                    self.read_statement(node, next, context)?;
                }
                _ => {}
            }
        }
        Some(())
    }

    fn read_statement(&mut self, statement: Node<'tree>, next: Option<Node>, mut context: Context) -> Option<()> {
        if let Some(next) = next {
            context.is_seen = self.next_command_uses(next, "$?");
            let sees_whole_pipe = context.is_seen && self.line.contains("pipefail");
            if sees_whole_pipe || self.next_command_uses(next, "PIPESTATUS") {
                return Some(());
            }
        }
        let pipelines = pipelines(statement);
        let mut stages = pipelines.iter().flat_map(|pipeline| &pipeline.stages);
        if stages.any(|stage| is_listed(CLOSING_KEYWORDS, self.program(*stage))) {
            return None;
        }
        for (index, pipeline) in pipelines.iter().enumerate() {
            let later = &pipelines[index + 1..];
            let next = later.first().filter(|next| !next.is_fallback);
            // In `a && break || sleep 1`, the fallback only leads to the next attempt.
            let is_attempt = next
                .and_then(last_command)
                .is_some_and(|action| self.program(action) == "break");
            let fallback = later.iter().find(|other| other.is_fallback && !is_attempt);
            // `a || exit 1` passes a failure on, but `a || b` forgives it.
            if let Some(fallback) = fallback.filter(|fallback| !self.ends_in_failure(fallback)) {
                if last_command(fallback).is_some_and(|action| self.notes_result(action)) {
                    self.read_checks_behind_filter(pipeline, context)?;
                }
                continue;
            }
            let is_condition = next.is_some_and(|next| self.is_condition_of(pipeline, next));
            let context = Context {
                is_seen: context.is_seen || fallback.is_some() || is_condition,
                is_condition: context.is_condition || is_condition,
                guards_more: !later.is_empty(),
                ..context
            };
            self.read_pipeline(pipeline, context)?;
        }
        Some(())
    }

    /// In `if ! pytest | tee log`, the line means to act on a failure that it never gets to see.
    fn read_checks_behind_filter(&mut self, pipeline: &Pipeline<'tree>, context: Context) -> Option<()> {
        let Some((&last, feeders)) = pipeline.stages.split_last() else {
            return Some(());
        };
        if self.line.contains("pipefail") || !is_listed("tee tail cat", self.program(last)) {
            return Some(());
        }
        for &feeder in feeders {
            if !is_listed(FILTERS, self.program(feeder)) {
                self.read_stage(feeder, Expectation::Success, context.seen(false))?;
            }
        }
        Some(())
    }

    fn read_pipeline(&mut self, pipeline: &Pipeline<'tree>, context: Context) -> Option<()> {
        let Some((&last, feeders)) = pipeline.stages.split_last() else {
            return Some(());
        };
        if pipeline.is_negated {
            if !context.is_seen {
                self.add(last, Some(Expectation::Failure));
            }
            return Some(());
        }
        let reader = self.program(last);
        for &feeder in feeders {
            // `first=$(git log | head -1)` only picks a value.
            let supplies_value = context.is_value && !self.holds_check(feeder);
            if self.is_judge(last) || supplies_value || is_listed(FILTERS, self.program(feeder)) {
                continue;
            }
            let mut expectation = Expectation::SuccessOrBrokenPipe;
            if is_listed(FILTERS, reader) || self.holds_check(feeder) {
                expectation = Expectation::Success;
            }
            self.read_stage(feeder, expectation, context.seen(false))?;
        }
        self.read_stage(last, Expectation::Success, context)
    }

    fn read_stage(&mut self, node: Node<'tree>, mut expectation: Expectation, context: Context) -> Option<()> {
        if context.is_retried && expectation == Expectation::Success {
            expectation = Expectation::SuccessAtLast;
        }
        if !context.is_condition && !context.is_retried {
            self.required_commands.insert(node.id());
        }
        let expectation = (!context.is_seen).then_some(expectation);
        let text = self.text(node);
        match node.kind() {
            "variable_assignment" | "variable_assignments" => self.read_substitutions(node, context)?,
            "declaration_command" => self.read_checks_in_arguments(node, context)?,
            "command" if is_listed(PRINTERS, self.program(node)) => self.read_checks_in_arguments(node, context)?,
            "command" if self.program(node) == "exec" => self.add(node, None),
            "command" | "test_command" => {
                if !self.may_fail(node, context) {
                    self.add(node, expectation);
                }
            }
            // `((count > 3))` checks something, but `((count++))` does not.
            "compound_statement" if text.starts_with("((") => {
                if ["<", ">", "==", "!="].iter().any(|operator| text.contains(operator)) {
                    self.add(node, expectation);
                }
            }
            // An `exit` inside it shows only in its own status.
            "subshell" => {
                self.add(node, expectation);
                self.read_block(node, context)?;
            }
            "function_definition" => self.functions.push(node),
            _ => self.read_block(node, context)?,
        }
        Some(())
    }

    /// `echo "$(pytest)"` hides a check, whereas `echo "at $(git describe)"` only shows a value.
    fn read_checks_in_arguments(&mut self, command: Node<'tree>, context: Context) -> Option<()> {
        if !self.holds_check(command) {
            return Some(());
        }
        self.read_substitutions(command, context.seen(false))
    }

    fn read_substitutions(&mut self, parent: Node<'tree>, mut context: Context) -> Option<()> {
        context.is_value = true;
        let mut pending = vec![parent];
        while let Some(node) = pending.pop() {
            if node.kind() == "command_substitution" {
                self.read_block(node, context)?;
            } else {
                pending.extend(children(node));
            }
        }
        Some(())
    }

    fn add(&mut self, node: Node<'tree>, expectation: Option<Expectation>) {
        self.findings.push(Finding { node, expectation });
    }

    /// False if the line allows one of the function's calls to fail, and so any command in it.
    fn has_to_succeed(&self, function: Node, root: Node) -> bool {
        let name = function.child_by_field_name("name").map(|name| self.text(name));
        let is_outside = |call: &Node| !function.byte_range().contains(&call.start_byte());
        let calls = commands_in(root).filter(|command| Some(self.program(*command)) == name);
        calls
            .filter(is_outside)
            .all(|call| self.required_commands.contains(&call.id()))
    }

    /// Whether the last stage of a pipe gives the verdict. `grep -v warning` and `awk '{print $2}'` only filter.
    fn is_judge(&self, reader: Node) -> bool {
        let text = self.text(reader);
        match self.program(reader) {
            "awk" => text.contains("exit"),
            "grep" | "egrep" | "rg" => !text.split_whitespace().any(|word| is_listed("-v -vE -Ev", word)),
            program => is_listed(JUDGES, program),
        }
    }

    /// Whether a failure of this command says nothing of the work.
    fn may_fail(&self, command: Node, context: Context) -> bool {
        let program = self.program(command);
        // `count=$(grep -c TODO notes)` fails for a count of 0.
        let is_answer = context.is_value && is_listed(QUESTIONS, program);
        let awaits_killed_job = program == "wait" && self.line.contains("kill ");
        let is_housekeeping = is_listed(HOUSEKEEPING, program) && !context.guards_more;
        is_answer || awaits_killed_job || is_housekeeping || is_listed(CONTROLS, program)
    }

    /// Whether `left && right` is short for an `if`, as `[ -f .env ] && . ./.env` and `./fresh && exit` are.
    fn is_condition_of(&self, left: &Pipeline, right: &Pipeline) -> bool {
        let Some(action) = last_command(right) else {
            return false;
        };
        let jumps = is_listed("exit return continue false", self.program(action));
        let is_question = |node: Node| is_listed(QUESTIONS, self.program(node));
        let guards_action = last_command(left).is_some_and(is_question) && !is_question(action);
        jumps || self.notes_result(action) || guards_action
    }

    fn notes_result(&self, action: Node) -> bool {
        action.kind() == "variable_assignment" && !self.text(action).contains("$(")
    }

    fn ends_in_failure(&self, pipeline: &Pipeline) -> bool {
        let Some(command) = last_command(pipeline) else {
            return false;
        };
        is_listed("exit return false", self.program(command)) && !self.text(command).ends_with(" 0")
    }

    /// Whether the first command of `next` does more with `variable` than to show it.
    fn next_command_uses(&self, next: Node, variable: &str) -> bool {
        let command = self.text(next).split(SEPARATORS).next().unwrap_or_default();
        if next.kind() == "function_definition" || !uses(command, variable) || command.starts_with("trap ") {
            return false;
        }
        // `status=$?` only keeps it for later.
        match next.child_by_field_name("name") {
            Some(name) if next.kind() == "variable_assignment" => {
                let mut others = self
                    .line
                    .split(SEPARATORS)
                    .filter(|other| other.trim() != command.trim());
                others.any(|other| uses(other, self.text(name)))
            }
            _ => true,
        }
    }

    fn holds_check(&self, node: Node) -> bool {
        let script = Script::parse_blocking(self.text(node));
        script.commands.iter().any(self.is_check)
    }

    /// Empty for anything but a simple command or a test. `./test` is a project's own program, and keeps its path.
    fn program(&self, node: Node) -> &'a str {
        match (node.kind(), node.child_by_field_name("name")) {
            ("test_command", _) => "test",
            ("command", Some(name)) => self.text(name).trim_start_matches("/usr").trim_start_matches("/bin/"),
            _ => "",
        }
    }

    fn text(&self, node: Node) -> &'a str {
        &self.line[node.byte_range()]
    }
}

/// The last stage of a pipeline. For a group such as `{ echo no; exit 1; }`, the command that ends it.
fn last_command<'tree>(pipeline: &Pipeline<'tree>) -> Option<Node<'tree>> {
    let stage = *pipeline.stages.last()?;
    if !matches!(stage.kind(), "compound_statement" | "subshell") {
        return Some(stage);
    }
    let last_inside = children(stage).into_iter().rfind(is_statement);
    Some(last_inside.unwrap_or(stage))
}

/// Whether the text of a command does more with `variable` than to show it.
fn uses(command: &str, variable: &str) -> bool {
    let program = command.split_whitespace().next().unwrap_or_default();
    command.contains(variable) && !is_listed(PRINTERS, program)
}

/// The simple commands at any depth.
fn commands_in(parent: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut commands = Vec::new();
    let mut pending = vec![parent];
    while let Some(node) = pending.pop() {
        if node.kind() == "command" {
            commands.push(node);
        }
        pending.extend(children(node));
    }
    commands.into_iter()
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}
