//! Rewrites a user's check so that each command whose failure it would pass over records its status.

use tree_sitter::Node;

use super::{Edit, MAX_LINE_BYTES, Rewriter, Source, Watch, foreground_nodes, nested_argument, quoted, redirect_ends};
use crate::permissions::bash_syntax::ignored_failures::{self, Expectation};
use crate::permissions::bash_syntax::script::Script;

pub struct InstrumentedCheck {
    pub line: String,
    /// The records name a command by its place in this list.
    pub watched: Vec<WatchedCommand>,
}

pub struct WatchedCommand {
    pub text: String,
    pub expectation: Expectation,
}

/// `watch.is_chosen` knows the programs that test or build. `None` if the line cannot be rewritten safely. This blocks.
pub fn instrument_check(script: &Script, watch: &Watch) -> Option<InstrumentedCheck> {
    let mut rewriter = CheckRewriter {
        rewriter: Rewriter::new(script, watch)?,
        watched: Vec::new(),
    };
    let line = rewriter.rewrite(&script.line, watch.shell)?;
    if line.len() > MAX_LINE_BYTES {
        return None;
    }
    Some(InstrumentedCheck {
        line,
        watched: rewriter.watched,
    })
}

struct CheckRewriter<'a> {
    rewriter: Rewriter<'a>,
    watched: Vec<WatchedCommand>,
}

impl CheckRewriter<'_> {
    fn rewrite(&mut self, line: &str, shell: &str) -> Option<String> {
        let (line, tree) = self.rewriter.parse(line, shell)?;
        let nodes = foreground_nodes(tree.root_node());
        let source = Source {
            line: &line,
            shell,
            redirects: redirect_ends(&nodes),
        };
        for node in nodes {
            self.rewriter.note_function(node, &line);
        }

        let mut edits = Vec::new();
        for finding in ignored_failures::find(tree.root_node(), &line, self.rewriter.watch.is_chosen)? {
            if let Some(expectation) = finding.expectation {
                edits.extend(self.watch_command(finding.node, expectation, &source)?);
            }
            if finding.node.kind() == "command" && finding.expectation != Some(Expectation::Failure) {
                edits.extend(self.edit_nested_line(finding.node, &source));
            }
        }
        edits.sort_by_key(|edit| edit.range.start);

        let mut rewritten = String::new();
        let mut position = 0;
        for edit in edits {
            rewritten += line.get(position..edit.range.start)?;
            rewritten += &edit.text;
            position = edit.range.end;
        }
        Some(rewritten + &line[position..])
    }

    /// The two insertions that put `node` in a group with its record.
    fn watch_command(&mut self, node: Node, expectation: Expectation, source: &Source) -> Option<[Edit; 2]> {
        let range = source.extent_of(node)?;
        let text = &source.line[range.clone()];
        let (opening, closing) = if self.runs_in_this_shell(node, source) {
            // Before `&&`, it would lose the effect of `set -e` inside it.
            ("{ ".to_owned(), format!("; {}; }}", self.rewriter.next_record()))
        } else {
            self.rewriter.group(text, source.text_after(range.end))
        };
        self.watched.push(WatchedCommand {
            text: text.to_owned(),
            expectation,
        });
        Some([insertion(range.start, opening), insertion(range.end, closing)])
    }

    fn runs_in_this_shell(&self, node: Node, source: &Source) -> bool {
        let Some(name) = node.child_by_field_name("name") else {
            return true;
        };
        let name = &source.line[name.byte_range()];
        matches!(name, "eval" | "source" | ".") || self.rewriter.functions.iter().any(|function| function == name)
    }

    /// Rewrites the argument of `sh -c` or `eval`. One that cannot be read counts by its status, as a script does.
    fn edit_nested_line(&mut self, node: Node, source: &Source) -> Option<Edit> {
        self.rewriter.try_spend(node.byte_range().len())?;
        let commands = Script::parse_blocking(&source.line[node.byte_range()]).commands;
        let (word, nested) = nested_argument(node, source, &commands)?;
        let rewritten = self.rewrite(nested.line, nested.shell)?;
        (rewritten != nested.line).then(|| Edit {
            range: word.byte_range(),
            text: quoted(&rewritten),
        })
    }
}

fn insertion(position: usize, text: String) -> Edit {
    Edit {
        range: position..position,
        text,
    }
}
