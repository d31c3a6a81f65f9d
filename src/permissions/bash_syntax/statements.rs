//! Reads a statement such as `a && ! b 2>&1 | c` as the shell does: as pipelines, joined by `&&` and `||`.
//!
//! The grammar's tree cannot be used as it is. It puts `a && b` inside the pipeline of that example, applies `!` to
//! one command only, and makes whatever follows `<<EOF` a part of the here-document.

use tree_sitter::Node;

/// The kinds of node that only join or decorate commands.
const JOINERS: [&str; 4] = ["list", "pipeline", "negated_command", "redirected_statement"];
/// The kinds of node that can be one stage of a pipeline.
const STAGES: [&str; 14] = [
    "command",
    "test_command",
    "declaration_command",
    "unset_command",
    "variable_assignment",
    "variable_assignments",
    "subshell",
    "compound_statement",
    "if_statement",
    "case_statement",
    "for_statement",
    "c_style_for_statement",
    "while_statement",
    "function_definition",
];

/// One command, or several with pipes between them.
#[derive(Default)]
pub(super) struct Pipeline<'tree> {
    pub stages: Vec<Node<'tree>>,
    pub is_negated: bool,
    /// Whether `||` stands before it, and not `&&`.
    pub is_fallback: bool,
}

pub(super) fn is_statement(node: &Node) -> bool {
    JOINERS.contains(&node.kind()) || STAGES.contains(&node.kind())
}

/// The pipelines of a statement, in order.
pub(super) fn pipelines(statement: Node<'_>) -> Vec<Pipeline<'_>> {
    let mut pipelines = Vec::new();
    let mut current = Pipeline::default();
    let mut pending = vec![statement];
    while let Some(node) = pending.pop() {
        match node.kind() {
            "!" => current.is_negated = true,
            operator @ ("&&" | "||") => {
                pipelines.push(std::mem::take(&mut current));
                current.is_fallback = operator == "||";
            }
            kind if STAGES.contains(&kind) => current.stages.push(node),
            kind if JOINERS.contains(&kind) || kind == "heredoc_redirect" => {
                pending.extend(children(node).into_iter().rev());
            }
            _ => {}
        }
    }
    pipelines.push(current);
    pipelines
}

pub(super) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}
