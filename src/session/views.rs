//! A session as clients ask for it: raw entries, the tree, names, labels and totals.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::entry::{Kind, Label, SessionInfo, Stamped};
use super::{EntryRef, Session};
use crate::protocol::reply::Totals;
use crate::protocol::{Usage, json};

impl Session {
    /// An entry as it is stored, with every field that this version does not know.
    pub fn raw(&self, entry: EntryRef) -> Option<Box<RawValue>> {
        let line = self.log.read(self.index.span(entry)).ok()?;
        RawValue::from_string(String::from_utf8_lossy(&json::mend_surrogates(line.trim_ascii())).into_owned()).ok()
    }

    /// Written without recursion, since the tree is as deep as the conversation is long.
    pub fn tree(&self) -> Box<RawValue> {
        let count = self.entries().count();
        let (mut first_child, mut next_sibling, mut first_root) = (vec![None; count], vec![None; count], None);
        for entry in self.entries().rev() {
            let eldest = self
                .parent(entry)
                .map_or(&mut first_root, |parent| &mut first_child[parent.position()]);
            next_sibling[entry.position()] = eldest.replace(entry);
        }
        let (labels, mut out) = (self.labels(), String::from("["));
        // Each level holds the entry to write next, and whether its parent was written and has to be closed.
        let mut levels = vec![(first_root, false)];
        while let Some((next, in_node)) = levels.pop() {
            let Some(entry) = next else {
                out += if in_node { "]}" } else { "" };
                continue;
            };
            let line = self.raw(entry);
            if let Some(line) = &line {
                out.extend([if out.ends_with('[') { "" } else { "," }, "{\"entry\":", line.get()]);
                if let Some((label, time)) = labels.get(&entry) {
                    out.extend([
                        ",\"label\":",
                        &json::to_string(label),
                        ",\"labelTimestamp\":",
                        &json::to_string(time),
                    ]);
                }
                out += ",\"children\":[";
            }
            levels.extend([
                (next_sibling[entry.position()], in_node),
                (first_child[entry.position()], line.is_some()),
            ]);
        }
        RawValue::from_string(out + "]").expect("it is assembled from valid JSON")
    }

    /// Each labelled entry's label, and when it was set.
    pub fn labels(&self) -> HashMap<EntryRef, (String, String)> {
        let mut labels = HashMap::new();
        for entry in self.entries().filter(|entry| self.kind(*entry) == Kind::Label) {
            let Some(Stamped {
                timestamp,
                body: Label { target_id, label },
            }) = self.read(entry)
            else {
                continue;
            };
            let Ok(target) = self.find(&target_id) else { continue };
            match label {
                Some(label) => labels.insert(target, (label, timestamp)),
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
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Spent {
            usage: Option<Usage>,
            message: Option<Box<Spent>>,
            content: Vec<Tagged>,
        }
        #[derive(Deserialize)]
        struct Tagged {
            r#type: String,
        }
        let (counted, mut totals) = self.totals;
        for entry in self.entries().skip(counted) {
            let kind = self.kind(entry);
            totals.user_messages += u64::from(kind == Kind::User);
            totals.assistant_messages += u64::from(kind == Kind::Assistant);
            totals.tool_results += u64::from(kind == Kind::ToolResult);
            totals.total_messages += u64::from(kind.is_message());
            let can_spend = matches!(
                kind,
                Kind::Assistant | Kind::ToolResult | Kind::Compaction | Kind::BranchSummary | Kind::Usage
            );
            let Some(spent) = can_spend.then(|| self.read::<Spent>(entry)).flatten() else {
                continue;
            };
            let spent = spent.message.map_or(
                Spent {
                    usage: spent.usage,
                    ..Spent::default()
                },
                |message| *message,
            );
            let (usage, tokens) = (spent.usage.unwrap_or_default(), &mut totals.tokens);
            totals.tool_calls += spent.content.iter().filter(|block| block.r#type == "toolCall").count() as u64;
            tokens.input += usage.input;
            tokens.output += usage.output;
            tokens.cache_read += usage.cache_read;
            tokens.cache_write += usage.cache_write;
            tokens.total += usage.prompt() + usage.output;
            totals.cost += usage.cost.total;
        }
        self.totals = (self.entries().count(), totals);
        totals
    }
}
