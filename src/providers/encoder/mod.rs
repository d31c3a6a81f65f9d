//! Builds request bodies. Each message is encoded once, and its bytes are copied into every later body.

mod layout;
mod piece;
mod source;

use std::collections::HashMap;
use std::sync::Arc;

pub(super) use layout::{Layout, Speakers, Wrapper};
pub(super) use piece::Piece;
use piece::{push_element, push_value};
use source::CallId;
pub(super) use source::{Part, Role, Source, parts};

use super::buffer::Buffer;
use super::request::is_from;
use super::{Compat, Request, Turn, calls, dialect};
use crate::models::Api;
use crate::protocol::{AssistantMessage, Message, Model, ThinkingLevel, json, text};

/// Anthropic looks this many blocks back from a marker for a cache entry.
const CACHE_LOOK_BACK: usize = 20;
/// With the one on the system prompt, this many markers stay within Anthropic's four.
const MAX_MARKERS: usize = 3;
/// The longest call id that every API takes.
const PORTABLE_ID_LENGTH: usize = 40;
/// The longest call id that the Responses API takes, even one that its own server made.
const RESPONSES_ID_LENGTH: usize = 64;
/// Mistral takes only ids of so many letters and digits.
const MISTRAL_ID_LENGTH: usize = 9;

#[derive(Default)]
pub(super) struct Encoder {
    model: Option<Arc<Model>>,
    encoded: Vec<Encoded>,
    /// The turn in which each call id was first sent.
    first_use: HashMap<String, usize>,
}

struct Encoded {
    turn: Turn,
    call_ids: Vec<CallId>,
    piece: Piece,
}

impl Encoded {
    fn is_result(&self) -> bool {
        self.turn.message.as_tool_result().is_some()
    }

    fn reply(&self) -> Option<&AssistantMessage> {
        self.turn.message.as_assistant()
    }
}

impl Encoder {
    pub fn write_body(&mut self, body: &mut Buffer, request: &Request) {
        let compat = Compat::of(&request.model);
        self.catch_up(request, &compat);
        let layout = dialect(&request.model).layout(request, &compat);

        let mut head = json::to_string(&layout.head);
        // The conversation goes in place of the head's closing brace.
        head.pop();
        head += &format!(",\"{}\":[", layout.field);
        body.write(head.as_bytes());
        if let Some(opening) = &layout.opening {
            push_value(body, opening);
        }
        match layout.speakers {
            Some(speakers) => self.write_alternating_turns(body, request, &layout, speakers),
            None => self.write_turns(body, request, &layout, &compat),
        }
        if let Some(effort_item) = layout.effort_item {
            push_value(body, &effort_item(&request.model, request.thinking));
        }
        body.write(b"]}");
    }

    fn write_turns(&self, body: &mut Buffer, request: &Request, layout: &Layout, compat: &Compat) {
        let marked = self.marked_turns(request, layout);
        let mut tool_changes = request.tool_changes.iter().peekable();
        let mut declare_changes_before = |body: &mut Buffer, place: usize| {
            while let Some(change) = tool_changes.next_if(|change| change.after < place) {
                for item in dialect(&request.model).declare(change, &request.model, compat) {
                    push_value(body, &item);
                }
            }
        };
        let mut place = 0;
        // A group is one message, or all the results of one reply.
        for group in self.encoded.chunk_by(|a, b| a.is_result() && b.is_result()) {
            if group[0].reply().is_some() && !group[0].piece.json.is_empty() {
                declare_changes_before(body, place);
            }
            if let Some(effort_item) = layout.effort_item
                && let Some(level) = self.level_set_before(place, &request.model)
            {
                push_value(body, &effort_item(&request.model, level));
            }
            let is_results = group[0].is_result();
            let wrapper = if is_results {
                layout.around_results
            } else {
                Wrapper::default()
            };
            push_element(body, wrapper.open.as_bytes());
            for known in group {
                known.piece.write(body, marker_at(place, &marked, request, layout));
                place += 1;
            }
            body.write(wrapper.close.as_bytes());
            if is_results {
                let user_follows = self.encoded.get(place).is_some_and(|next| next.reply().is_none());
                write_after_results(body, group, layout, user_follows);
            }
        }
        declare_changes_before(body, place);
    }

    fn write_alternating_turns(&self, body: &mut Buffer, request: &Request, layout: &Layout, speakers: Speakers) {
        let marked = self.marked_turns(request, layout);
        let mut speaking = None;
        let mut give_word = |body: &mut Buffer, speaker: &'static str| {
            let previous = speaking.replace(speaker);
            if previous != Some(speaker) {
                body.write(previous.map_or("", |_| speakers.close).as_bytes());
                push_element(body, speaker.as_bytes());
            }
        };
        let mut place = 0;
        for group in self.encoded.chunk_by(|a, b| a.is_result() && b.is_result()) {
            for known in group {
                if !known.piece.json.is_empty() {
                    give_word(body, known.reply().map_or(speakers.user, |_| speakers.assistant));
                    known.piece.write(body, marker_at(place, &marked, request, layout));
                }
                place += 1;
            }
            let has_images = group.iter().any(|known| !known.piece.images.is_empty());
            let user_follows = self.encoded.get(place).is_some_and(|next| next.reply().is_none());
            if let Some(bridge) = layout.after_results
                && group[0].is_result()
                && (has_images || user_follows)
            {
                give_word(body, speakers.assistant);
                push_element(body, bridge.as_bytes());
            }
            if has_images {
                give_word(body, speakers.user);
                push_element(body, speakers.before_images.as_bytes());
                for known in group {
                    push_element(body, &known.piece.images);
                }
            }
        }
        if speaking.is_some() {
            body.write(speakers.close.as_bytes());
        }
    }

    /// The level that the request for the reply at `place` ended with, which has to stay where it stood.
    fn level_set_before(&self, place: usize, model: &Model) -> Option<ThinkingLevel> {
        let known = &self.encoded[place];
        let reply = known.reply()?;
        let previous = &self.encoded[place.checked_sub(1)?];
        let is_own = reply.provider == model.provider && reply.api == model.api;
        if !is_own || known.piece.json.is_empty() || previous.reply().is_some() {
            return None;
        }
        let level = reply.thinking_level.filter(|level| *level != ThinkingLevel::Off)?;
        Some(model.nearest_level(level))
    }

    /// Keeps what this request shares with the last one, and encodes the rest.
    fn catch_up(&mut self, request: &Request, compat: &Compat) {
        let model = &request.model;
        if self.model.as_ref() != Some(model) {
            *self = Self::default();
            self.model = Some(model.clone());
        }
        let pairs = self.encoded.iter().zip(&request.turns);
        let shared = pairs.take_while(|(known, turn)| known.turn.is_same_as(turn)).count();
        if shared < self.encoded.len() {
            self.encoded.truncate(shared);
            self.first_use.retain(|_, place| *place < shared);
        }
        for turn in &request.turns[shared..] {
            let role = match &*turn.message {
                Message::Assistant(reply) => Role::Assistant(reply),
                Message::ToolResult(result) => Role::Result(result),
                _ => Role::User,
            };
            let call_ids = match role {
                Role::Assistant(reply) => self.choose_call_ids(reply, model),
                _ => Vec::new(),
            };
            let latest_reply = self.encoded.iter().rfind(|known| !known.is_result());
            let ids_in_force = match (&role, latest_reply) {
                (Role::Result(_), Some(reply)) => &reply.call_ids,
                _ => &call_ids,
            };
            let piece = dialect(model).encode(&Source {
                model,
                compat,
                role,
                parts: parts(turn, model),
                keeps_thinking: turn.keeps_thinking,
                call_ids: ids_in_force,
            });
            self.encoded.push(Encoded {
                turn: turn.clone(),
                call_ids,
                piece,
            });
        }
    }

    /// A model gets its own ids back as they came, since signatures refer to them. Others are made safe and unique.
    fn choose_call_ids(&mut self, reply: &AssistantMessage, model: &Model) -> Vec<CallId> {
        let place = self.encoded.len();
        let mut chosen = Vec::new();
        for call in reply.calls() {
            // A call from the Responses API is stored as `call_id|item_id`.
            let id = match call.id.split_once('|') {
                Some((id, _)) if reply.api != model.api || Api::of(model).is_responses() => id,
                _ => &call.id,
            };
            let first_use = self.first_use.get(id).copied();
            let is_for_mistral = Api::of(model) == Api::Mistral;
            let is_fine = if is_for_mistral {
                let is_alphanumeric = id.bytes().all(|byte| byte.is_ascii_alphanumeric());
                id.len() == MISTRAL_ID_LENGTH && is_alphanumeric && first_use.is_none()
            } else if is_from(reply, model) {
                let fits = !Api::of(model).is_responses() || id.len() <= RESPONSES_ID_LENGTH;
                // Some hosts number each reply's calls afresh, and only Completions servers put up with that.
                let may_repeat = Api::of(model) == Api::Completions && first_use != Some(place);
                fits && !id.is_empty() && (first_use.is_none() || may_repeat)
            } else {
                calls::is_plain(id, PORTABLE_ID_LENGTH) && first_use.is_none()
            };
            let sent = if is_fine {
                id.to_owned()
            } else {
                let digits = format!("{:016x}", text::fingerprint(&[&call.id, &place.to_string()]));
                if is_for_mistral {
                    digits[digits.len() - MISTRAL_ID_LENGTH..].to_owned()
                } else {
                    format!("call_{digits}")
                }
            };
            self.first_use.entry(sent.clone()).or_insert(place);
            chosen.push(CallId {
                stored: call.id.clone(),
                sent,
            });
        }
        chosen
    }

    /// The turns that get a cache marker.
    fn marked_turns(&self, request: &Request, layout: &Layout) -> Vec<usize> {
        let mut wanted = request.cache.pins.clone();
        if !layout.caches_tail {
            let lasting = &request.turns[..request.lasting];
            wanted.extend(lasting.len().checked_sub(1));
            wanted.extend(end_of_previous_request_if_far(lasting));
        }
        wanted.extend(&request.cache.hints);
        let mut marked = Vec::new();
        for place in wanted {
            let earlier = &self.encoded[..=place];
            if let Some(markable) = earlier.iter().rposition(|known| known.piece.mark_at.is_some())
                && !marked.contains(&markable)
            {
                marked.push(markable);
            }
        }
        marked.truncate(MAX_MARKERS);
        marked
    }
}

fn marker_at(place: usize, marked: &[usize], request: &Request, layout: &Layout) -> Option<&'static str> {
    let marker = layout.marker.filter(|_| marked.contains(&place))?;
    Some(marker(request.cache.retention_at(place)))
}

/// The turn before the latest reply, if the provider would not find its cache entry from the end of `turns`.
fn end_of_previous_request_if_far(turns: &[Turn]) -> Option<usize> {
    let reply = turns.iter().rposition(|turn| turn.message.as_assistant().is_some())?;
    let mut blocks_since = 0;
    for turn in &turns[reply..] {
        blocks_since += turn.message.content().len().max(1);
    }
    if blocks_since < CACHE_LOOK_BACK - 1 {
        return None;
    }
    reply.checked_sub(1)
}

fn write_after_results(body: &mut Buffer, results: &[Encoded], layout: &Layout, user_follows: bool) {
    let has_images = results.iter().any(|known| !known.piece.images.is_empty());
    if let Some(bridge) = layout.after_results
        && (has_images || user_follows)
    {
        push_element(body, bridge.as_bytes());
    }
    if has_images {
        push_element(body, layout.around_images.open.as_bytes());
        for known in results {
            push_element(body, &known.piece.images);
        }
        body.write(layout.around_images.close.as_bytes());
    }
}
