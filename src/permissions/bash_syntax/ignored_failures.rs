//! Finds the commands of a user's check whose failure the shell would pass over, with no sign that this is meant.
//!
//! `set -e` would not do. It misses `a | tail`, `a && b; c` and `! a; b`, fails `a; test $? = 1`, and skips the
//! commands that clean up or show a log.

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
const QUESTIONS: &str = "test grep egrep fgrep rg command which type pgrep";
/// These prepare or clean up, and fail if that has been done already.
const HOUSEKEEPING: &str = "mkdir rm rmdir kill pkill killall";
/// These steer the shell, and check nothing.
const CONTROLS: &str = "set trap read true : exit return break continue";
/// The grammar takes these for programs in `! { a; }` and `time for ...`, whose structure is then lost.
const CLOSING_KEYWORDS: &str = "} fi done esac";
/// These only show their arguments.
const PRINTERS: &str = "echo printf";

/// How a command has to end for the check to pass.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Expectation {
    Success,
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
    };
    let context = Context {
        is_seen: true,
        is_value: false,
        depth: 0,
    };
    finder.read_block(root, context)?;
    Some(finder.findings)
}

#[derive(Clone, Copy)]
struct Context {
    /// Whether the status becomes that of the line, or the line looks at it.
    is_seen: bool,
    /// Whether this is inside `$(...)`.
    is_value: bool,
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
                "do_group" => self.read_block(node, context.seen(false))?,
                "elif_clause" | "else_clause" | "case_item" => self.read_block(node, context)?,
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
            let fallback = later.iter().find(|other| other.is_fallback);
            // `a || exit 1` passes a failure on, but `a || b` forgives it.
            if fallback.is_some_and(|fallback| !self.ends_in_failure(fallback)) {
                continue;
            }
            let is_condition = later.first().is_some_and(|next| self.is_condition_of(pipeline, next));
            let is_seen = context.is_seen || fallback.is_some() || is_condition;
            self.read_pipeline(pipeline, context.seen(is_seen))?;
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
            if is_listed(JUDGES, reader) || is_listed(FILTERS, self.program(feeder)) {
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

    fn read_stage(&mut self, node: Node<'tree>, expectation: Expectation, context: Context) -> Option<()> {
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
            // The status of its last command is judged where it is called.
            "function_definition" => self.read_block(node, context.seen(true))?,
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

    /// Whether a failure of this command says nothing of the work.
    fn may_fail(&self, command: Node, context: Context) -> bool {
        let program = self.program(command);
        // `count=$(grep -c TODO notes)` fails for a count of 0.
        let is_answer = context.is_value && is_listed(QUESTIONS, program);
        let awaits_killed_job = program == "wait" && self.line.contains("kill ");
        is_answer || awaits_killed_job || is_listed(HOUSEKEEPING, program) || is_listed(CONTROLS, program)
    }

    /// Whether `left && right` is short for an `if`, as `[ -f .env ] && . ./.env` and `./ping && break` are.
    fn is_condition_of(&self, left: &Pipeline, right: &Pipeline) -> bool {
        let Some(action) = last_command(right) else {
            return false;
        };
        let jumps = is_listed("exit return break continue false", self.program(action));
        let notes_result = action.kind() == "variable_assignment" && !self.text(action).contains("$(");
        let is_question = |node: Node| is_listed(QUESTIONS, self.program(node));
        let guards_action = last_command(left).is_some_and(is_question) && !is_question(action);
        jumps || notes_result || guards_action
    }

    fn ends_in_failure(&self, pipeline: &Pipeline) -> bool {
        let Some(command) = last_command(pipeline) else {
            return false;
        };
        is_listed("exit return false", self.program(command)) && !self.text(command).ends_with(" 0")
    }

    /// Whether the first command of `next` does more with `variable` than to show it.
    fn next_command_uses(&self, next: Node, variable: &str) -> bool {
        let command = self.text(next).split([';', '\n', '|', '&']).next().unwrap_or_default();
        let program = command.split_whitespace().next().unwrap_or_default();
        command.contains(variable) && !is_listed(PRINTERS, program) && program != "trap"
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

fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}
