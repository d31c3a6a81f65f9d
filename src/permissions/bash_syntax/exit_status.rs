//! Which commands decide a line's exit status. In `test | tail` and `test; echo done`, a failed `test` goes unnoticed.
//!
//! `set -e` and `pipefail` are not taken into account, since only running the line shows where they hold.

use tree_sitter::Node;

/// A node that is still to be read.
pub(super) struct Step<'tree> {
    pub node: Node<'tree>,
    /// Whether its failure makes the whole line fail.
    pub decides_exit: bool,
}

/// The children of a node in order, without comments and punctuation.
pub(super) fn children(parent: Node<'_>, parent_decides_exit: bool) -> Vec<Step<'_>> {
    let mut nodes: Vec<_> = parent.children(&mut parent.walk()).collect();
    nodes.retain(|node| node.kind() != "comment");
    let last_named = nodes.iter().rposition(Node::is_named);
    // The kinds are those of tree-sitter's grammar: `compound_statement` is `{ a; b; }`, and `list` is `a && b` or
    // `a || b`.
    let all_decide = match parent.kind() {
        "list" => nodes.iter().all(|node| node.kind() != "||"),
        "redirected_statement" => !nodes.iter().any(|node| hides_status_behind_heredoc(*node)),
        _ => false,
    };
    let last_decides = matches!(
        parent.kind(),
        "program" | "subshell" | "compound_statement" | "pipeline"
    );

    let mut steps = Vec::new();
    for (index, &node) in nodes.iter().enumerate() {
        if !node.is_named() {
            continue;
        }
        let decides_parent = all_decide || (last_decides && Some(index) == last_named);
        let runs_in_background = nodes.get(index + 1).is_some_and(|next| next.kind() == "&");
        steps.push(Step {
            node,
            decides_exit: parent_decides_exit && decides_parent && !runs_in_background,
        });
    }
    steps
}

/// The grammar makes the rest of the line a part of the here-document, as in `test <<EOF | tail`.
fn hides_status_behind_heredoc(redirect: Node) -> bool {
    let mut cursor = redirect.walk();
    let mut parts = redirect.children(&mut cursor);
    redirect.kind() == "heredoc_redirect" && parts.any(|part| matches!(part.kind(), "pipeline" | "||" | "list"))
}
