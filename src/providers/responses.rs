//! `openai-responses`, without state on the server.

use serde::Deserialize;
use serde_json::{Value, json};

use super::encoder::{Part, Role};
use super::{Compat, Decoder, Dialect, Draft, Fault, Layout, Piece, ProviderError, Request, Source, parse_event};
use crate::protocol::{AssistantMessage, Block, Model, StopReason, ThinkingLevel, json};

const MAX_ID_LENGTH: usize = 64;

pub(super) struct Responses;

impl Dialect for Responses {
    fn path(&self, _: &Model) -> String {
        "/responses".into()
    }

    fn layout(&self, request: &Request, compat: &Compat) -> Layout {
        let mut head = json!({"model": request.model.id, "stream": true, "store": false});
        if compat.allows("supportsMaxOutputTokens") {
            head["max_output_tokens"] = request.max_output().max(16).into();
        }
        if compat.word("promptCacheKeyMode") != Some("disabled") {
            head["prompt_cache_key"] = request.cache_key.chars().take(MAX_ID_LENGTH).collect::<String>().into();
        }
        if request.model.reasoning {
            head["include"] = json!(["reasoning.encrypted_content"]);
        }
        if request.model.reasoning && compat.allows("supportsReasoningEffort") {
            head["reasoning"] = match request.thinks() {
                true => json!({"effort": request.effort(), "summary": "auto"}),
                false => json!({"effort": request.model.word_for(ThinkingLevel::Off).unwrap_or("none")}),
            };
        }
        if !request.tools.is_empty() {
            let tools = request.tools.iter().map(|tool| {
                json!({"type": "function", "name": tool.name, "description": tool.description, "parameters": tool.parameters, "strict": false})
            });
            head["tools"] = tools.collect();
        }
        request.add_sampling_params(&mut head);
        let role = if request.model.reasoning && compat.allows("supportsDeveloperRole") {
            "developer"
        } else {
            "system"
        };
        Layout {
            head,
            field: "input",
            opening: (!request.system.is_empty()).then(|| json!({"role": role, "content": request.system})),
            marker: marks_cache(compat).then_some(r#","prompt_cache_breakpoint":{"mode":"explicit"}"#),
            caches_tail: true,
            ..Layout::default()
        }
    }

    fn encode(&self, source: &Source) -> Piece {
        let content = || {
            let parts = source.parts.iter().map(|part| match part {
                Part::Text(text) => json!({"type": "input_text", "text": text}),
                Part::Image(image) => json!({"type": "input_image", "detail": "auto", "image_url": image.data_url()}),
            });
            parts.collect::<Value>()
        };
        match source.role {
            Role::User => Piece::of([json!({"role": "user", "content": content()})]).markable("}]}"),
            Role::Result(result) => {
                let as_list = source.images().next().is_some() || marks_cache(source.compat);
                let mut item = json!({"type": "function_call_output", "call_id": source.call_id(&result.tool_call_id, MAX_ID_LENGTH)});
                item["output"] = if as_list { content() } else { source.text().into() };
                Piece::of([item]).markable("}]}")
            }
            Role::Assistant(reply) => Piece::of(encode_reply(reply, source)),
        }
    }

    fn decoder(&self, _: &Compat) -> Box<dyn Decoder> {
        Box::<Items>::default()
    }
}

fn marks_cache(compat: &Compat) -> bool {
    compat.is_on("supportsExplicitPromptCacheMode")
}

/// An item's id ties it to the reasoning before it, so the ids go when the reasoning does.
fn encode_reply(reply: &AssistantMessage, source: &Source) -> Vec<Value> {
    let stored = |signature: &Option<String>| {
        signature
            .as_deref()
            .and_then(|text| serde_json::from_str::<Value>(text).ok())
    };
    // The server stores nothing, so it cannot look up reasoning that is only an id.
    let is_whole = |item: &Value| item["encrypted_content"].is_string() || item["content"].get(0).is_some();
    let (mut items, mut keeps_ids) = (Vec::<Value>::new(), source.keeps_thinking);
    for block in &reply.content {
        let (mut item, id) = match block {
            Block::Thinking { thinking_signature, .. } if source.keeps_thinking => {
                let item = stored(thinking_signature).filter(|item| item["type"] == "reasoning" && is_whole(item));
                keeps_ids = item.is_some();
                items.extend(item);
                continue;
            }
            Block::Text { text, text_signature } if !text.trim().is_empty() => {
                let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
                let mut item =
                    json!({"type": "message", "role": "assistant", "status": "completed", "content": content});
                let marks = stored(text_signature).unwrap_or_default();
                if marks["phase"].is_string() && reply.api == source.model.api {
                    item["phase"] = marks["phase"].clone();
                }
                (item, marks["id"].as_str().map(String::from))
            }
            Block::ToolCall(call) => {
                let (call_id, arguments) = (
                    source.call_id(&call.id, MAX_ID_LENGTH),
                    json::to_string(&call.arguments),
                );
                let item = json!({"type": "function_call", "call_id": call_id, "name": call.name, "arguments": arguments, "status": "completed"});
                (item, call.id.split_once('|').map(|(_, item_id)| item_id.to_owned()))
            }
            _ => continue,
        };
        if let Some(id) = id.filter(|id| keeps_ids && id.len() <= MAX_ID_LENGTH) {
            item["id"] = id.into();
        }
        items.push(item);
    }
    // Reasoning that nothing follows is refused.
    while items.pop_if(|last| last["type"] == "reasoning").is_some() {}
    items
}

#[derive(Deserialize)]
struct Event {
    r#type: EventKind,
    item_id: Option<String>,
    delta: Option<Value>,
    item: Option<Box<Value>>,
    response: Option<Box<Value>>,
}

#[derive(Deserialize)]
enum EventKind {
    #[serde(
        rename = "response.output_text.delta",
        alias = "response.refusal.delta",
        alias = "response.function_call_arguments.delta",
        alias = "response.reasoning_text.delta",
        alias = "response.reasoning_summary_text.delta"
    )]
    Delta,
    #[serde(rename = "response.reasoning_summary_part.added")]
    SummaryPart,
    #[serde(rename = "response.output_item.added")]
    ItemAdded,
    #[serde(rename = "response.output_item.done")]
    ItemDone,
    #[serde(
        rename = "response.completed",
        alias = "response.incomplete",
        alias = "response.failed"
    )]
    Ended,
    #[serde(rename = "error")]
    Error,
    #[serde(other)]
    Other,
}

/// Items are told apart by id, since llama.cpp sends no `output_index`.
#[derive(Default)]
struct Items {
    open: Vec<(String, usize)>,
}

impl Items {
    fn begin(&mut self, item: &Value, draft: &mut Draft) -> Option<usize> {
        let (id, call_id) = (item["id"].as_str(), item["call_id"].as_str());
        let block = match item["type"].as_str()? {
            "message" => draft.text_block(),
            "reasoning" => draft.thinking_block(),
            "function_call" => {
                let both = call_id.map(|call_id| id.map_or(call_id.to_owned(), |id| format!("{call_id}|{id}")));
                draft.call_block(both, item["name"].as_str().unwrap_or_default().into())
            }
            _ => return None,
        };
        self.open.push((id.or(call_id).unwrap_or_default().to_owned(), block));
        Some(block)
    }

    fn finish(&mut self, item: &Value, draft: &mut Draft) {
        let names = |id: &String| item["id"] == **id || item["call_id"] == **id;
        let same_kind = |block: usize| match draft.message.content[block] {
            Block::Text { .. } => item["type"] == "message",
            Block::Thinking { .. } => item["type"] == "reasoning",
            _ => item["type"] == "function_call",
        };
        let place = self
            .open
            .iter()
            .position(|(id, _)| names(id))
            .or_else(|| self.open.iter().position(|(_, block)| same_kind(*block)));
        let Some(place) = place.or_else(|| self.begin(item, draft).map(|_| self.open.len() - 1)) else {
            return;
        };
        let (_, block) = self.open.remove(place);
        let texts = |field: &str| {
            let parts = item[field].as_array().into_iter().flatten();
            parts
                .filter_map(|part| part["text"].as_str().or(part["refusal"].as_str()))
                .collect::<Vec<_>>()
        };
        match item["type"].as_str() {
            Some("message") => {
                draft.settle(block, texts("content").concat());
                let mut marks = json!({"v": 1, "id": item["id"]});
                item.get("phase")
                    .into_iter()
                    .filter(|phase| phase.is_string())
                    .for_each(|phase| marks["phase"] = phase.clone());
                *draft.signature(block) = Some(marks.to_string());
            }
            Some("reasoning") => {
                draft.settle(block, [texts("summary"), texts("content")].concat().join("\n\n"));
                *draft.signature(block) = Some(item.to_string());
            }
            _ => draft.settle(block, item["arguments"].as_str().unwrap_or_default().into()),
        }
        draft.end(block);
    }
}

impl Decoder for Items {
    fn event(&mut self, data: &str, draft: &mut Draft) -> Result<bool, ProviderError> {
        let event: Event = parse_event(data)?;
        let named = self.open.iter().rfind(|(id, _)| Some(id) == event.item_id.as_ref());
        let block = named.or(self.open.last()).map(|(_, block)| *block);
        match (event.r#type, block) {
            (EventKind::Delta, Some(block)) => {
                if let Some(Value::String(delta)) = event.delta {
                    draft.extend(block, delta);
                }
            }
            (EventKind::SummaryPart, Some(block)) => {
                if matches!(&draft.message.content[block], Block::Thinking { thinking, .. } if !thinking.is_empty()) {
                    draft.extend(block, "\n\n".into());
                }
            }
            (EventKind::ItemAdded, _) => drop(self.begin(&event.item.unwrap_or_default(), draft)),
            (EventKind::ItemDone, _) => self.finish(&event.item.unwrap_or_default(), draft),
            (EventKind::Ended, _) => return end(&event.response.unwrap_or_default(), draft).map(|()| true),
            (EventKind::Error, _) => {
                let report: Value = parse_event(data)?;
                return Err(ProviderError::in_stream(report.get("error").unwrap_or(&report)));
            }
            (EventKind::Other | EventKind::Delta | EventKind::SummaryPart, _) => {}
        }
        Ok(false)
    }
}

fn end(response: &Value, draft: &mut Draft) -> Result<(), ProviderError> {
    let count = |path: &str| {
        response["usage"]
            .pointer(path)
            .and_then(Value::as_u64)
            .unwrap_or_default()
    };
    let (cached, written) = (
        count("/input_tokens_details/cached_tokens"),
        count("/input_tokens_details/cache_write_tokens"),
    );
    draft.set_usage(count("/input_tokens"), cached, written, count("/output_tokens"));
    draft.message.response_id = response["id"].as_str().map(String::from);
    match (
        response["status"].as_str(),
        response["incomplete_details"]["reason"].as_str(),
    ) {
        (Some("failed" | "cancelled"), _) => return Err(ProviderError::in_stream(&response["error"])),
        (_, Some("content_filter")) => {
            return Err(Fault::Permanent.because("The provider stopped the reply: content_filter"));
        }
        (Some("incomplete"), _) => draft.message.stop_reason = StopReason::Length,
        // llama.cpp says `completed` of a reply that it has cut off.
        _ if draft.has_used_output_limit() => draft.message.stop_reason = StopReason::Length,
        _ => {}
    }
    Ok(())
}
