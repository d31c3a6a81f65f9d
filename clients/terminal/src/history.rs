//! A session's entries as a tree, read from `get_entries`.

use std::collections::HashMap;

use rang::protocol::reply::Entries;
use rang::protocol::{Message, text_of, text_or_blocks};
use serde::Deserialize;
use serde_json::Value;

pub struct History {
    /// A parent always comes before its children.
    pub nodes: Vec<Node>,
}

pub struct Node {
    pub id: String,
    pub parent: Option<usize>,
    pub content: Content,
    pub label: Option<String>,
    /// Whether it is on the way from the root to the leaf.
    pub is_active: bool,
}

pub enum Content {
    Message(Box<Message>),
    Note(String),
    /// What stands for the branch that ended at `from`. With a `task`, it is a handoff.
    Branch {
        summary: String,
        task: Option<String>,
        from: Option<usize>,
    },
    Compaction(String),
    Other,
}

/// The fields of every kind of entry that is shown.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Entry {
    r#type: String,
    id: String,
    parent_id: Option<String>,
    message: Option<Box<Message>>,
    summary: String,
    from_id: Option<String>,
    details: Value,
    content: Value,
    display: bool,
    target_id: Option<String>,
    label: Option<String>,
}

/// The place of an entry whose content cannot be read, which still links its children to its parent.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
struct Link {
    id: String,
    parent_id: Option<String>,
}

impl History {
    pub fn new(Entries { entries, leaf_id }: Entries) -> Self {
        let (mut nodes, mut places) = (Vec::<Node>::new(), HashMap::<String, usize>::new());
        for raw in entries {
            let entry = serde_json::from_str(raw.0.get()).unwrap_or_else(|_| {
                let Link { id, parent_id } = serde_json::from_str(raw.0.get()).unwrap_or_default();
                Entry {
                    id,
                    parent_id,
                    ..Entry::default()
                }
            });
            let find = |id: Option<String>| places.get(&id?).copied();
            let content = match entry.r#type.as_str() {
                "message" => entry.message.map_or(Content::Other, Content::Message),
                "custom_message" if entry.display => {
                    Content::Note(text_of(&text_or_blocks(entry.content).unwrap_or_default()))
                }
                "compaction" => Content::Compaction(entry.summary),
                "branch_summary" => Content::Branch {
                    summary: entry.summary,
                    task: entry.details["task"].as_str().map(String::from),
                    from: find(entry.from_id),
                },
                "label" => {
                    find(entry.target_id)
                        .into_iter()
                        .for_each(|target| nodes[target].label = entry.label.clone());
                    Content::Other
                }
                _ => Content::Other,
            };
            nodes.push(Node {
                id: entry.id.clone(),
                parent: find(entry.parent_id),
                content,
                label: None,
                is_active: false,
            });
            places.insert(entry.id, nodes.len() - 1);
        }
        let mut next = leaf_id.and_then(|id| places.get(&id).copied());
        while let Some(place) = next {
            nodes[place].is_active = true;
            next = nodes[place].parent;
        }
        Self { nodes }
    }

    /// The entries of the branch that ended at `from`, oldest first, through all the passes of a task.
    pub fn left_behind(&self, from: Option<usize>) -> Vec<usize> {
        let earlier = |place: &usize| match self.nodes[*place] {
            Node {
                content: Content::Branch { from: Some(from), .. },
                is_active: false,
                ..
            } => Some(from),
            Node { parent, .. } => parent,
        };
        let mut places: Vec<_> = std::iter::successors(from, earlier)
            .take_while(|place| !self.nodes[*place].is_active)
            .collect();
        places.reverse();
        places
    }
}
