//! A session as clients ask for it: raw entries, the tree, names, labels and totals.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::entry::{Kind, Label, SessionInfo, Stamped};
use super::{EntryRef, Session};
use crate::protocol::reply::Totals;
use crate::protocol::{Usage, json};

pub(super) struct CurrentLabel {
    pub text: String,
    /// When it was set.
    pub timestamp: String,
}

/// The totals of the entries that have been counted so far.
#[derive(Clone, Default)]
pub(super) struct RunningTotals {
    entries_counted: usize,
    totals: Totals,
    folded_outputs: HashSet<EntryRef>,
}

/// A piece of the tree's JSON that is still to be written.
enum TreePart {
    Node(EntryRef),
    EndOfNode,
}

impl Session {
    /// An entry as it is stored, with every field that this version does not know.
    pub fn raw(&self, entry: EntryRef) -> Option<Box<RawValue>> {
        let line = self.log.read(self.index.span(entry)).ok()?;
        let line = json::mend_surrogates(line.trim_ascii());
        RawValue::from_string(String::from_utf8_lossy(&line).into_owned()).ok()
    }

    /// Written without recursion, since the tree is as deep as the conversation is long.
    pub fn tree(&self) -> Box<RawValue> {
        // The stack gives back the last part first, so siblings go on it from the youngest to the eldest.
        let mut stack = Vec::new();
        let mut children = vec![Vec::new(); self.entries().count()];
        for entry in self.entries().rev() {
            match self.parent(entry) {
                Some(parent) => children[parent.position()].push(entry),
                None => stack.push(TreePart::Node(entry)),
            }
        }
        let labels = self.labels();
        let mut out = String::from("[");
        while let Some(part) = stack.pop() {
            let TreePart::Node(entry) = part else {
                out += "]}";
                continue;
            };
            // The children of a damaged entry take its place.
            if let Some(line) = self.raw(entry) {
                begin_node(&mut out, &line, labels.get(&entry));
                stack.push(TreePart::EndOfNode);
            }
            for child in &children[entry.position()] {
                stack.push(TreePart::Node(*child));
            }
        }
        out += "]";
        RawValue::from_string(out).expect("it is assembled from valid JSON")
    }

    pub(super) fn labels(&self) -> HashMap<EntryRef, CurrentLabel> {
        let mut labels = HashMap::new();
        for entry in self.entries().filter(|entry| self.kind(*entry) == Kind::Label) {
            let Some(Stamped { timestamp, body }) = self.read::<Stamped<Label>>(entry) else {
                continue;
            };
            let Ok(target) = self.find(&body.target_id) else {
                continue;
            };
            match body.label {
                Some(text) => labels.insert(target, CurrentLabel { text, timestamp }),
                None => labels.remove(&target),
            };
        }
        labels
    }

    /// The latest name on any branch.
    pub fn name(&self) -> Option<String> {
        let latest = self.entries().rfind(|entry| self.kind(*entry) == Kind::SessionInfo)?;
        self.read::<SessionInfo>(latest)?.name.filter(|name| !name.is_empty())
    }

    /// Totals over every branch. Each entry is counted once, when first asked for.
    pub fn totals(&mut self) -> Totals {
        let mut totals = self.totals.totals;
        let mut folded_outputs = std::mem::take(&mut self.totals.folded_outputs);
        for entry in self.entries().skip(self.totals.entries_counted) {
            self.count(entry, &mut totals);
            self.count_savings(entry, &mut totals.saved_tokens, &mut folded_outputs);
        }
        self.totals = RunningTotals {
            entries_counted: self.entries().count(),
            totals,
            folded_outputs,
        };
        totals
    }

    /// Keeps what a snapshot of this session has counted, so that it is not counted again.
    pub fn keep_totals_of(&mut self, snapshot: &Self) {
        self.totals = snapshot.totals.clone();
    }

    fn count(&self, entry: EntryRef, totals: &mut Totals) {
        let kind = self.kind(entry);
        match kind {
            Kind::User => totals.user_messages += 1,
            Kind::Assistant => totals.assistant_messages += 1,
            Kind::ToolResult => totals.tool_results += 1,
            _ => {}
        }
        if kind.is_message() {
            totals.total_messages += 1;
        }

        let usage = match kind {
            Kind::Assistant | Kind::ToolResult => {
                let Some(CountedEntry { message }) = self.read(entry) else {
                    return;
                };
                let calls = message.content.iter().filter(|block| block.r#type == "toolCall");
                totals.tool_calls += calls.count() as u64;
                message.usage
            }
            Kind::Compaction | Kind::BranchSummary | Kind::Usage => {
                self.read::<CountedFields>(entry).and_then(|fields| fields.usage)
            }
            _ => None,
        };
        let Some(usage) = usage else { return };
        totals.tokens.input += usage.input;
        totals.tokens.output += usage.output;
        totals.tokens.cache_read += usage.cache_read;
        totals.tokens.cache_write += usage.cache_write;
        totals.tokens.total += usage.prompt() + usage.output;
        totals.cost += usage.cost.total;
        let all_input = totals.tokens.total - totals.tokens.output;
        totals.cache_hit_rate = totals.tokens.cache_read as f64 / all_input.max(1) as f64;
    }
}

/// Writes a node of the tree up to its children.
fn begin_node(out: &mut String, entry: &RawValue, label: Option<&CurrentLabel>) {
    if !out.ends_with('[') {
        *out += ",";
    }
    *out += "{\"entry\":";
    *out += entry.get();
    if let Some(label) = label {
        *out += ",\"label\":";
        *out += &json::to_string(&label.text);
        *out += ",\"labelTimestamp\":";
        *out += &json::to_string(&label.timestamp);
    }
    *out += ",\"children\":[";
}

/// A message entry, decoded only as far as the totals need.
#[derive(Deserialize)]
struct CountedEntry {
    message: CountedFields,
}

#[derive(Deserialize)]
struct CountedFields {
    usage: Option<Usage>,
    #[serde(default)]
    content: Vec<BlockType>,
}

#[derive(Deserialize)]
struct BlockType {
    r#type: String,
}
