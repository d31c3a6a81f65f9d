//! Which commands decide a line's exit status. In `test | tail` and `test; echo done`, a failed `test` goes unnoticed.

use tree_sitter::Node;

use super::script::SimpleCommand;

/// The options of `set` that make more failures count.
#[derive(Clone, Copy, Default)]
pub(super) struct ShellOptions {
    /// `set -e`: the first command that fails ends the script.
    errexit: bool,
    /// `set -o pipefail`: a pipeline fails if any of its commands does.
    pipefail: bool,
}

impl ShellOptions {
    /// Takes on the options that `command` switches on, if it is a `set`.
    pub fn update(&mut self, command: &SimpleCommand) {
        if command.words[0] != "set" {
            return;
        }
        for option in command.arguments() {
            if option == "errexit" || (option.starts_with('-') && option.contains('e')) {
                self.errexit = true;
            }
            if option == "pipefail" {
                self.pipefail = true;
            }
        }
    }
}

/// Whether the failure of a part of the line makes the whole line fail.
#[derive(Clone, Copy)]
pub(super) enum DecidesExit {
    Always,
    Never,
    /// Only after `set -e`.
    WithErrexit,
    /// Only after `set -o pipefail`.
    WithPipefail,
}

impl From<bool> for DecidesExit {
    fn from(decides_exit: bool) -> Self {
        if decides_exit { Self::Always } else { Self::Never }
    }
}

impl DecidesExit {
    pub fn holds_with(self, options: ShellOptions) -> bool {
        match self {
            Self::Always => true,
            Self::Never => false,
            Self::WithErrexit => options.errexit,
            Self::WithPipefail => options.pipefail,
        }
    }
}

/// A node that is still to be read. The options in force for it are known only once the nodes before it are read.
pub(super) struct Step<'tree> {
    pub node: Node<'tree>,
    pub decides_exit: DecidesExit,
}

/// The children of a node in order, without comments and punctuation.
pub(super) fn children(parent: Node<'_>, parent_decides_exit: bool) -> Vec<Step<'_>> {
    let mut nodes: Vec<_> = parent.children(&mut parent.walk()).collect();
    nodes.retain(|node| node.kind() != "comment");
    let last_named = nodes.iter().rposition(Node::is_named);
    let has_fallback = nodes.iter().any(|node| node.kind() == "||");

    let mut steps = Vec::new();
    for (index, &node) in nodes.iter().enumerate() {
        if !node.is_named() {
            continue;
        }
        let runs_in_background = nodes.get(index + 1).is_some_and(|next| next.kind() == "&");
        let is_last = Some(index) == last_named;
        let decides_exit = if parent_decides_exit && !runs_in_background {
            of_child(parent.kind(), is_last, has_fallback)
        } else {
            DecidesExit::Never
        };
        steps.push(Step { node, decides_exit });
    }
    steps
}

/// Whether a child's failure makes its parent fail. `has_fallback` is true for `a || b`.
fn of_child(parent_kind: &str, is_last: bool, has_fallback: bool) -> DecidesExit {
    // The kinds are those of tree-sitter's grammar: `compound_statement` is `{ a; b; }`, and `list` is `a && b` or
    // `a || b`.
    match parent_kind {
        "program" | "subshell" | "compound_statement" | "pipeline" if is_last => DecidesExit::Always,
        "program" | "subshell" | "compound_statement" => DecidesExit::WithErrexit,
        "pipeline" => DecidesExit::WithPipefail,
        "redirected_statement" => DecidesExit::Always,
        "list" if !has_fallback => DecidesExit::Always,
        _ => DecidesExit::Never,
    }
}
