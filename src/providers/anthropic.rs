//! `anthropic-messages`.

use serde::Deserialize;
use serde_json::{Value, json};

use super::encoder::{Part, Role};
use super::{Compat, Decoder, Dialect, Draft, Fault, Layout, Piece, ProviderError, Request, Source, parse_event};
use crate::protocol::{Block, Model, StopReason, ThinkingLevel};

pub(super) const CACHE_MARKER: &str = r#","cache_control":{"type":"ephemeral"}"#;
const MIN_THINKING_BUDGET: u64 = 1024;

pub(super) struct Anthropic;

impl Dialect for Anthropic {
    fn path(&self, model: &Model) -> String {
        if model.base_url.trim_end_matches('/').ends_with("/v1") {
            "/messages"
        } else {
            "/v1/messages"
        }
        .into()
    }

    fn key_header(&self) -> Option<&'static str> {
        Some("x-api-key")
    }

    fn fixed_headers(&self) -> &'static [(&'static str, &'static str)] {
        &[("anthropic-version", "2023-06-01")]
    }

    fn layout(&self, request: &Request, compat: &Compat) -> Layout {
        let mut head = json!({"model": request.model.id, "max_tokens": request.max_output(), "stream": true});
        if request.thinks() && compat.is_on("forceAdaptiveThinking") {
            head["thinking"] = json!({"type": "adaptive", "display": "summarized"});
            head["output_config"] =
                json!({"effort": if request.effort() == "minimal" { "low" } else { request.effort() }});
        } else if request.thinks() && request.max_output() > MIN_THINKING_BUDGET && !loop_lacks_thinking(request) {
            head["thinking"] =
                json!({"type": "enabled", "budget_tokens": request.thinking_budget().max(MIN_THINKING_BUDGET)});
        } else if request.model.reasoning {
            head["thinking"] = json!({"type": "disabled"});
        }
        if !request.tools.is_empty() {
            let tools = request.tools.iter().map(|tool| {
                // The API refuses a choice of schemas at the root.
                let mut schema = tool.parameters.clone();
                schema
                    .as_object_mut()
                    .into_iter()
                    .for_each(|root| root.retain(|key, _| !matches!(&**key, "anyOf" | "oneOf" | "allOf")));
                json!({"name": tool.name, "description": tool.description, "input_schema": schema})
            });
            head["tools"] = tools.collect();
        }
        if !request.system.is_empty() {
            head["system"] = json!([{"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}]);
        }
        let around_results = [r#"{"role":"user","content":["#, "]}"];
        Layout {
            head,
            field: "messages",
            around_results,
            marker: Some(CACHE_MARKER),
            ..Layout::default()
        }
    }

    fn encode(&self, source: &Source) -> Piece {
        let content = |with_images: bool| {
            let blocks = source.parts.iter().filter_map(move |part| match part {
                Part::Text(text) => Some(json!({"type": "text", "text": text})),
                Part::Image(image) => with_images
                    .then(|| json!({"type": "image", "source": {"type": "base64", "media_type": image.mime_type, "data": image.data}})),
            });
            blocks.collect::<Value>()
        };
        match source.role {
            Role::User => Piece::of([json!({"role": "user", "content": content(true)})]).markable("}]}"),
            Role::Result(result) => {
                let id = source.call_id(&result.tool_call_id, 64);
                let has_images = source.images().next().is_some() && !result.is_error;
                let mut block = json!({"type": "tool_result", "tool_use_id": id});
                block["content"] = if has_images {
                    content(true)
                } else {
                    source.text().into()
                };
                if result.is_error {
                    block["is_error"] = true.into();
                }
                Piece::of([block]).markable("}")
            }
            Role::Assistant(reply) => {
                let blocks: Vec<_> = reply
                    .content
                    .iter()
                    .filter_map(|block| encode_block(block, source))
                    .collect();
                let takes_marker = blocks
                    .last()
                    .is_some_and(|last| last["type"] == "text" || last["type"] == "tool_use");
                let piece = Piece::of((!blocks.is_empty()).then(|| json!({"role": "assistant", "content": blocks})));
                if takes_marker { piece.markable("}]}") } else { piece }
            }
        }
    }

    fn decoder(&self, _: &Compat) -> Box<dyn Decoder> {
        Box::<Events>::default()
    }
}

/// With a budget, a tool loop has to open with a thinking block. If that was dropped, the loop finishes without thinking.
fn loop_lacks_thinking(request: &Request) -> bool {
    let in_loop = request
        .turns
        .iter()
        .rev()
        .take_while(|turn| turn.message.as_assistant().is_some() || turn.message.as_tool_result().is_some());
    let opening = in_loop
        .filter_map(|turn| Some((turn.message.as_assistant()?, turn.keeps_thinking)))
        .last();
    opening.is_some_and(|(reply, kept)| {
        let had_thinking = reply
            .content
            .iter()
            .any(|block| matches!(block, Block::Thinking { .. }));
        let could_not_think = reply.thinking_level == Some(ThinkingLevel::Off) || reply.model != request.model.id;
        // A compaction may have taken the opening reply away, so that what is left starts mid-loop.
        !kept || (!had_thinking && could_not_think)
    })
}

fn encode_block(block: &Block, source: &Source) -> Option<Value> {
    match block {
        Block::Text { text, .. } if !text.trim().is_empty() => Some(json!({"type": "text", "text": text})),
        Block::ToolCall(call) => Some(
            json!({"type": "tool_use", "id": source.call_id(&call.id, 64), "name": call.name, "input": call.arguments}),
        ),
        Block::Thinking {
            thinking,
            thinking_signature,
            redacted,
        } if source.keeps_thinking => {
            let signature = thinking_signature.as_deref().unwrap_or_default();
            match redacted {
                Some(true) => Some(json!({"type": "redacted_thinking", "data": signature})),
                _ => (!signature.is_empty()
                    || (source.compat.is_on("allowEmptySignature") && !thinking.trim().is_empty()))
                .then(|| json!({"type": "thinking", "thinking": thinking, "signature": signature})),
            }
        }
        _ => None,
    }
}

/// The fields of every kind of event, side by side, which parses without buffering.
#[derive(Deserialize)]
struct Event {
    r#type: EventKind,
    #[serde(default)]
    index: usize,
    delta: Option<Content>,
    content_block: Option<Box<Content>>,
    message: Option<Box<Start>>,
    usage: Option<Counts>,
    error: Option<Box<Value>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum EventKind {
    MessageStart,
    ContentBlockStart,
    ContentBlockDelta,
    ContentBlockStop,
    MessageDelta,
    MessageStop,
    Error,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Start {
    id: Option<String>,
    usage: Option<Counts>,
}

#[derive(Deserialize)]
struct Content {
    r#type: Option<BlockKind>,
    text: Option<String>,
    thinking: Option<String>,
    partial_json: Option<String>,
    signature: Option<String>,
    /// That of redacted thinking.
    data: Option<String>,
    id: Option<String>,
    name: Option<String>,
    input: Option<Box<Value>>,
    stop_reason: Option<String>,
    stop_details: Option<Box<Value>>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum BlockKind {
    Text,
    Thinking,
    RedactedThinking,
    ToolUse,
    #[serde(other)]
    Other,
}

/// Totals so far. A count that is missing keeps its earlier value.
#[derive(Deserialize)]
struct Counts {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
}

#[derive(Default)]
struct Events {
    /// The stream's index of each open block, and the draft's.
    blocks: Vec<(usize, usize)>,
}

impl Decoder for Events {
    fn event(&mut self, data: &str, draft: &mut Draft) -> Result<bool, ProviderError> {
        let event: Event = parse_event(data)?;
        let block = self
            .blocks
            .iter()
            .rfind(|(index, _)| *index == event.index)
            .map(|(_, block)| *block);
        match (event.r#type, event.delta) {
            (EventKind::ContentBlockDelta, Some(delta)) => {
                block.into_iter().for_each(|block| fill(draft, block, &delta))
            }
            (EventKind::ContentBlockStart, _) => self.blocks.extend(
                event
                    .content_block
                    .and_then(|start| begin(draft, &start))
                    .map(|block| (event.index, block)),
            ),
            (EventKind::ContentBlockStop, _) => block.into_iter().for_each(|block| draft.end(block)),
            (EventKind::MessageStart, _) => {
                let Some(start) = event.message else { return Ok(false) };
                draft.message.response_id = start.id;
                count(draft, start.usage);
            }
            (EventKind::MessageDelta, delta) => {
                count(draft, event.usage);
                let Some(delta) = delta else { return Ok(false) };
                match delta.stop_reason.as_deref() {
                    Some("max_tokens") => draft.message.stop_reason = StopReason::Length,
                    Some(reason @ ("refusal" | "sensitive")) => {
                        let details = delta.stop_details.unwrap_or_default();
                        let why = details["explanation"].as_str().unwrap_or(reason);
                        return Err(Fault::Permanent.because(format!("The model refused to answer: {why}")));
                    }
                    Some(reason @ "model_context_window_exceeded") => return Err(Fault::Overflow.because(reason)),
                    Some(reason @ "schema_enforcement_failed") => return Err(Fault::Transient.because(reason)),
                    _ => {}
                }
            }
            (EventKind::MessageStop, _) => return Ok(true),
            (EventKind::Error, _) => return Err(ProviderError::in_stream(&event.error.unwrap_or_default())),
            (EventKind::Other | EventKind::ContentBlockDelta, _) => {}
        }
        Ok(false)
    }
}

fn begin(draft: &mut Draft, start: &Content) -> Option<usize> {
    let block = match start.r#type.as_ref()? {
        BlockKind::Text => draft.text_block(),
        BlockKind::Thinking | BlockKind::RedactedThinking => draft.thinking_block(),
        BlockKind::ToolUse => draft.call_block(start.id.clone(), start.name.clone().unwrap_or_default()),
        BlockKind::Other => return None,
    };
    if let Block::Thinking { redacted, .. } = &mut draft.message.content[block] {
        *redacted = (start.r#type == Some(BlockKind::RedactedThinking)).then_some(true);
    }
    // Some gateways send a call's arguments whole, here.
    if let Some(input) = start
        .input
        .as_ref()
        .filter(|input| input.as_object().is_some_and(|input| !input.is_empty()))
    {
        draft.extend(block, input.to_string());
    }
    fill(draft, block, start);
    Some(block)
}

fn fill(draft: &mut Draft, block: usize, content: &Content) {
    for text in [&content.text, &content.thinking, &content.partial_json]
        .into_iter()
        .flatten()
    {
        draft.extend(block, text.clone());
    }
    for signature in [&content.signature, &content.data]
        .into_iter()
        .flatten()
        .filter(|text| !text.is_empty())
    {
        draft.signature(block).get_or_insert_default().push_str(signature);
    }
}

fn count(draft: &mut Draft, counts: Option<Counts>) {
    let Some(counts) = counts else { return };
    draft.update_usage(|usage| {
        usage.input = counts.input_tokens.unwrap_or(usage.input);
        usage.output = counts.output_tokens.unwrap_or(usage.output);
        usage.cache_read = counts.cache_read_input_tokens.unwrap_or(usage.cache_read);
        usage.cache_write = counts.cache_creation_input_tokens.unwrap_or(usage.cache_write);
    });
}
