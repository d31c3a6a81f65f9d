//! The session as a tree, in which the user moves, labels and forks.

use rang::protocol::command as c;
use rang::protocol::{ErrorCode, Message, NoticeLevel, ToolCall};
use ratatui::text::Span;

use super::App;
use crate::chat::headline;
use crate::field::Field;
use crate::history::{Content, History};
use crate::panel::{Choice, Form, Key, Next, Picker};
use crate::text::span;
use crate::theme::{ACCENT, MUTED, PLAIN, TASK, WARNING};

const KEYS: &str = "Enter go there · Ctrl+S with a summary · Ctrl+L label · Ctrl+F fork · Esc";
const EXCERPT_BYTES: usize = 400;

impl App {
    pub(super) fn show_tree(&mut self) {
        self.show_tree_at(None);
    }

    fn show_tree_at(&mut self, entry_id: Option<String>) {
        self.ask(c::GetEntries { since: None }, move |app, entries| {
            let history = History::new(entries);
            let (places, mut choices): (Vec<_>, Vec<_>) = lay_out(&history).into_iter().unzip();
            let Some(last) = places.len().checked_sub(1) else {
                return app.flash(NoticeLevel::Info, "The session is empty");
            };
            let here = places.iter().rposition(|place| history.nodes[*place].is_active);
            here.into_iter()
                .for_each(|here| choices[here].aside = "you are here".into());
            let start = places
                .iter()
                .position(|place| Some(&history.nodes[*place].id) == entry_id.as_ref())
                .or(here)
                .or(Some(last));
            let picker = Picker::with_keys("Session tree", KEYS, choices, move |app, key, at| {
                let Some(node) = at.map(|at| &history.nodes[places[at]]).filter(|_| key != Key::Esc) else {
                    return if key == Key::Esc { Next::Close } else { Next::Stay };
                };
                let is_users =
                    matches!(&node.content, Content::Message(message) if matches!(**message, Message::User(_)));
                match key {
                    Key::Enter | Key::Ctrl('s') => app.navigate(node.id.clone(), key != Key::Enter),
                    Key::Ctrl('l') => app.edit_label(node.id.clone(), node.label.as_deref().unwrap_or_default()),
                    Key::Ctrl('f') if is_users => app.fork(node.id.clone()),
                    Key::Ctrl('f') => {
                        app.flash(NoticeLevel::Warning, "A fork starts at one of your own messages");
                        return Next::Stay;
                    }
                    _ => return Next::Stay,
                }
                Next::Close
            });
            app.open(picker.starting_at(start));
        });
    }

    fn navigate(&mut self, entry_id: String, summarize: bool) {
        if summarize {
            self.begin_phase("Summarising the branch".into());
        }
        self.attempt(
            c::NavigateTree {
                entry_id,
                summarize: Some(summarize),
            },
            move |app, moved| {
                app.work.phase.take_if(|_| summarize);
                match moved {
                    Ok(leaf) => {
                        app.chat.clear();
                        app.load_chat();
                        app.editor.restore(leaf.editor_text);
                    }
                    Err(failure) if failure.code == ErrorCode::Aborted => {}
                    Err(failure) => app.fail(&failure.message),
                }
            },
        );
    }

    fn fork(&mut self, entry_id: String) {
        self.ask(c::Fork { entry_id }, |app, forked| {
            app.enter_session();
            app.editor.restore([forked.text]);
            app.flash(
                NoticeLevel::Info,
                "Forked into a new session. /resume lists the old one.",
            );
        });
    }

    fn edit_label(&mut self, entry_id: String, label: &str) {
        let back = Some(entry_id.clone());
        let form = Form::single("Label", Field::new(label, "Empty for none"), move |app, form| {
            let label = Some(form.text(0).trim().to_owned()).filter(|label| !label.is_empty());
            app.change(c::SetLabel {
                entry_id: entry_id.clone(),
                label,
            });
            app.show_tree_at(Some(entry_id.clone()));
        });
        self.open(form.on_cancel(|app| app.show_tree_at(back)));
    }
}

/// Each entry that one can go to, with its row. The active or else the newest branch runs straight down.
fn lay_out(history: &History) -> Vec<(usize, Choice)> {
    let (nodes, root) = (&history.nodes, history.nodes.len());
    let mut children = vec![Vec::new(); root + 1];
    // For each entry, the nearest one at or above it that has a row.
    let mut nearest = Vec::with_capacity(root);
    let (mut calls, mut labels) = (Vec::<&ToolCall>::new(), Vec::new());
    for (place, node) in nodes.iter().enumerate() {
        let (parent, label) = (
            node.parent.map_or(root, |parent| nearest[parent]),
            describe(&node.content, &mut calls),
        );
        nearest.push(if label.is_some() { place } else { parent });
        children[parent].extend(label.is_some().then_some(place));
        labels.push(label);
    }
    let (mut rows, mut stack) = (Vec::new(), vec![(root, 0, false)]);
    while let Some((place, depth, starts_branch)) = stack.pop() {
        if let Some([who, what]) = labels.get_mut(place).and_then(Option::take) {
            let lines = "│ ".repeat(depth - usize::from(starts_branch)) + if starts_branch { "├─" } else { "" };
            let tag = nodes[place]
                .label
                .as_ref()
                .map(|label| format!("[{label}] "))
                .unwrap_or_default();
            let what = if nodes[place].is_active {
                what
            } else {
                what.patch_style(MUTED)
            };
            rows.push((
                place,
                Choice {
                    label: vec![span(lines, MUTED), who, span(tag, WARNING), what],
                    aside: String::new(),
                },
            ));
        }
        children[place].sort_by_key(|child| nodes[*child].is_active);
        for (from_last, child) in children[place].iter().rev().enumerate() {
            stack.push((*child, depth + usize::from(from_last > 0), from_last > 0));
        }
    }
    rows
}

/// A reply that calls tools has no row of its own, as the conversation cannot go on before their results.
fn describe<'a>(content: &'a Content, calls: &mut Vec<&'a ToolCall>) -> Option<[Span<'static>; 2]> {
    let (who, style, what) = match content {
        Content::Branch { task: Some(task), .. } => ("task", TASK, task.clone()),
        Content::Branch { summary, .. } => ("summary", TASK, summary.clone()),
        Content::Compaction(summary) => ("compacted", TASK, summary.clone()),
        Content::Note(_) | Content::Other => return None,
        Content::Message(message) => match &**message {
            Message::User(_) => ("you", ACCENT, message.text()),
            Message::Assistant(reply) if reply.calls().next().is_some() => {
                calls.extend(reply.calls());
                return None;
            }
            Message::Assistant(reply) => (
                "model",
                MUTED,
                reply.error_message.clone().unwrap_or_else(|| message.text()),
            ),
            Message::ToolResult(result) => {
                let call = calls.iter().rfind(|call| call.id == result.tool_call_id);
                (
                    result.tool_name.as_str(),
                    MUTED,
                    call.map(|call| headline(&call.arguments)).unwrap_or_default(),
                )
            }
            Message::BashExecution(ran) => ("you", ACCENT, format!("!{}", ran.command)),
            _ => return None,
        },
    };
    let excerpt = rang::protocol::text::squeeze(&what[..what.floor_char_boundary(EXCERPT_BYTES)]);
    Some([span(format!("{who}: "), style), span(excerpt, PLAIN)])
}
