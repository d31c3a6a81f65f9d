//! Builds request bodies. Each message is encoded once, and its bytes are copied into every later body.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::{Compat, Request, Turn, dialect};
use crate::protocol::{AssistantMessage, Block, Image, Message, Model, ToolResultMessage, json, text};

/// Anthropic looks this many blocks back from a marker for a cache entry.
const CACHE_LOOK_BACK: usize = 20;

/// One message, for a dialect to encode.
pub(super) struct Source<'a> {
    pub model: &'a Model,
    pub compat: &'a Compat,
    pub role: Role<'a>,
    /// The text and images of a user message or a result. Blank text and unwanted images are gone.
    pub parts: Vec<Part<'a>>,
    pub keeps_thinking: bool,
    /// Set if another provider's call ids repeat earlier ones.
    salt: Option<usize>,
}

pub(super) enum Role<'a> {
    User,
    Assistant(&'a AssistantMessage),
    Result(&'a ToolResultMessage),
}

pub(super) enum Part<'a> {
    Text(String),
    Image(&'a Image),
}

/// One message as JSON values with commas between them.
#[derive(Default)]
pub(super) struct Piece {
    json: Vec<u8>,
    /// Where a cache marker can go.
    mark_at: Option<usize>,
    /// Images of a result that have to wait for a user message after all the results.
    images: Vec<u8>,
}

/// A body around its conversation.
#[derive(Default)]
pub(super) struct Layout {
    pub head: Value,
    /// The field of the conversation, which comes last.
    pub field: &'static str,
    /// The system prompt, on an API where it opens the conversation.
    pub opening: Option<Value>,
    /// What a run of results is wrapped in.
    pub around_results: [&'static str; 2],
    pub around_images: [&'static str; 2],
    /// What has to stand between results and a user message.
    pub after_results: Option<&'static str>,
    /// A field that marks the end of a prefix to cache, with its leading comma.
    pub marker: Option<&'static str>,
    /// Whether the provider caches up to the last message without being told.
    pub caches_tail: bool,
}

#[derive(Default)]
pub struct Encoder {
    made_for: Option<(Arc<Model>, bool)>,
    encoded: Vec<Encoded>,
    /// The turn in which each call id first occurs.
    first_use: HashMap<String, usize>,
}

struct Encoded {
    turn: Turn,
    salt: Option<usize>,
    piece: Piece,
}

impl Encoder {
    pub fn body(&mut self, request: &Request) -> Vec<u8> {
        let compat = Compat::of(&request.model);
        self.catch_up(request, &compat);
        let layout = dialect(&request.model).layout(request, &compat);
        let marks = self.marks(request, &layout);
        let size: usize = self
            .encoded
            .iter()
            .map(|known| known.piece.json.len() + known.piece.images.len() + 32)
            .sum();
        let mut body = Vec::with_capacity(size + request.system.len() + (8 << 10));
        json::write(&mut body, &layout.head);
        body.pop();
        body.extend(format!(",\"{}\":[", layout.field).bytes());
        layout
            .opening
            .iter()
            .for_each(|opening| json::write(&mut body, opening));

        let is_result = |known: &Encoded| known.turn.message.as_tool_result().is_some();
        let mut place = 0;
        for run in self.encoded.chunk_by(|a, b| is_result(a) && is_result(b)) {
            let [open, close] = if is_result(&run[0]) {
                layout.around_results
            } else {
                [""; 2]
            };
            push_element(&mut body, open.as_bytes());
            for Encoded { piece, .. } in run {
                let marker = layout.marker.zip(piece.mark_at).filter(|_| marks.contains(&place));
                let (marker, at) = marker.unwrap_or(("", piece.json.len()));
                push_element(&mut body, &piece.json[..at]);
                body.extend_from_slice(marker.as_bytes());
                body.extend_from_slice(&piece.json[at..]);
                place += 1;
            }
            body.extend_from_slice(close.as_bytes());
            let has_images = run.iter().any(|known| !known.piece.images.is_empty());
            let user_follows = has_images
                || self
                    .encoded
                    .get(place)
                    .is_some_and(|next| next.turn.message.as_assistant().is_none());
            if let Some(bridge) = layout.after_results.filter(|_| is_result(&run[0]) && user_follows) {
                push_element(&mut body, bridge.as_bytes());
            }
            if has_images {
                push_element(&mut body, layout.around_images[0].as_bytes());
                run.iter()
                    .for_each(|known| push_element(&mut body, &known.piece.images));
                body.extend_from_slice(layout.around_images[1].as_bytes());
            }
        }
        body.extend_from_slice(b"]}");
        body
    }

    /// Keeps what this request shares with the last one, and encodes the rest.
    fn catch_up(&mut self, request: &Request, compat: &Compat) {
        let target = (request.model.clone(), request.block_images);
        if self.made_for.as_ref() != Some(&target) {
            *self = Self {
                made_for: Some(target),
                ..Self::default()
            };
        }
        let is_same = |(known, turn): &(&Encoded, &Turn)| {
            Arc::ptr_eq(&known.turn.message, &turn.message) && known.turn.keeps_thinking == turn.keeps_thinking
        };
        let shared = self.encoded.iter().zip(&request.turns).take_while(is_same).count();
        if shared < self.encoded.len() {
            self.encoded.truncate(shared);
            self.first_use.retain(|_, place| *place < shared);
        }
        for (place, turn) in request.turns.iter().enumerate().skip(shared) {
            let (role, salt) = match &*turn.message {
                Message::Assistant(reply) => {
                    let repeats = reply
                        .calls()
                        .filter(|call| *self.first_use.entry(call.id.clone()).or_insert(place) < place);
                    (
                        Role::Assistant(reply),
                        (repeats.count() > 0 && !turn.keeps_thinking).then_some(place),
                    )
                }
                Message::ToolResult(result) => (Role::Result(result), self.encoded.last().and_then(|last| last.salt)),
                _ => (Role::User, None),
            };
            let parts = parts(&turn.message, request.model.sees_images() && !request.block_images);
            let source = Source {
                model: &request.model,
                compat,
                role,
                parts,
                keeps_thinking: turn.keeps_thinking,
                salt,
            };
            self.encoded.push(Encoded {
                turn: turn.clone(),
                salt,
                piece: dialect(&request.model).encode(&source),
            });
        }
    }

    /// The turns that get a marker. With the one on the system prompt, they stay within Anthropic's four.
    fn marks(&self, request: &Request, layout: &Layout) -> Vec<usize> {
        let lasting = &request.turns[..request.lasting];
        let latest_reply = lasting.iter().rposition(|turn| turn.message.as_assistant().is_some());
        let blocks_since = |reply: &usize| {
            lasting[*reply..]
                .iter()
                .map(|turn| turn.message.content().len().max(1))
                .sum::<usize>()
        };
        let previous_end = latest_reply
            .filter(|reply| blocks_since(reply) >= CACHE_LOOK_BACK - 1)
            .and_then(|reply| reply.checked_sub(1));
        let tail = [request.lasting.checked_sub(1), previous_end]
            .into_iter()
            .flatten()
            .filter(|_| !layout.caches_tail);
        let markable = |place: usize| {
            self.encoded[..=place]
                .iter()
                .rposition(|known| known.piece.mark_at.is_some())
        };
        request
            .pins
            .iter()
            .copied()
            .chain(tail)
            .filter_map(markable)
            .take(3)
            .collect()
    }
}

fn push_element(list: &mut Vec<u8>, element: &[u8]) {
    if !element.is_empty() && list.last().is_some_and(|last| *last != b'[') {
        list.push(b',');
    }
    list.extend_from_slice(element);
}

fn parts(message: &Message, with_images: bool) -> Vec<Part<'_>> {
    let framed = |frame: &str| {
        vec![Part::Text(format!(
            "{frame}\n<summary>\n{}\n</summary>",
            message.text()
        ))]
    };
    fn part(block: &Block, with_images: bool) -> Option<Part<'_>> {
        match block {
            Block::Text { text, .. } if !text.trim().is_empty() => Some(Part::Text(text.clone())),
            Block::Image(image) if with_images => Some(Part::Image(image)),
            Block::Image(_) => Some(Part::Text("[An image was left out.]".into())),
            _ => None,
        }
    }
    let parts = match message {
        Message::Assistant(_) => return Vec::new(),
        Message::BashExecution(_) => vec![Part::Text(message.text())],
        Message::BranchSummary(_) => framed("Work on a side branch:"),
        Message::CompactionSummary(_) => framed("This stands for the conversation up to here:"),
        _ => message
            .content()
            .iter()
            .filter_map(|block| part(block, with_images))
            .collect(),
    };
    // Providers refuse a message without content.
    if parts.is_empty() {
        vec![Part::Text("(empty)".into())]
    } else {
        parts
    }
}

impl Source<'_> {
    /// The text parts, a line break apart.
    pub fn text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| {
            if let Part::Text(text) = part {
                Some(text.as_str())
            } else {
                None
            }
        });
        texts.collect::<Vec<_>>().join("\n")
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> {
        self.parts.iter().filter_map(|part| {
            if let Part::Image(image) = part {
                Some(*image)
            } else {
                None
            }
        })
    }

    /// A call's id as every API takes it: without Responses' item id, and hashed if it is too long or has odd characters.
    pub fn call_id(&self, stored: &str, max_length: usize) -> String {
        let id = stored.split('|').next().unwrap_or(stored);
        let is_plain = id
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'));
        // Kimi reads the tool's name back from ids such as `functions.read:0`.
        let is_fine = (is_plain || self.model.api == "openai-completions") && (1..=max_length).contains(&id.len());
        match self.salt {
            None if is_fine => id.to_owned(),
            salt => format!(
                "call_{:016x}",
                text::fingerprint(&[stored, &salt.unwrap_or_default().to_string()])
            ),
        }
    }
}

impl Piece {
    pub fn of(values: impl IntoIterator<Item = Value>) -> Self {
        Self {
            json: join(values),
            ..Self::default()
        }
    }

    /// Lets a marker go into the object that `closing` ends, such as `}]}` for the last block of a message.
    pub fn markable(mut self, closing: &str) -> Self {
        self.mark_at = self
            .json
            .ends_with(closing.as_bytes())
            .then(|| self.json.len() - closing.len());
        self
    }

    pub fn with_images(self, images: impl IntoIterator<Item = Value>) -> Self {
        Self {
            images: join(images),
            ..self
        }
    }
}

fn join(values: impl IntoIterator<Item = Value>) -> Vec<u8> {
    let mut list = Vec::new();
    for value in values {
        list.extend((!list.is_empty()).then_some(b','));
        json::write(&mut list, &value);
    }
    list.shrink_to_fit();
    list
}
