//! `openai-completions`, as OpenAI and the servers that imitate it speak it.

mod stream;
mod thinking;

use serde_json::{Value, json};

use super::anthropic::CACHE_MARKER;
use super::encoder::{Part, Role};
use super::{Compat, Decoder, Dialect, Layout, Piece, Request, Source};
use crate::protocol::{AssistantMessage, Block, Image, Model, json, text_of};

const MAX_ID_LENGTH: usize = 40;

pub(super) struct Completions;

impl Dialect for Completions {
    fn path(&self, _: &Model) -> String {
        "/chat/completions".into()
    }

    fn layout(&self, request: &Request, compat: &Compat) -> Layout {
        let mut head = json!({"model": request.model.id, "stream": true});
        head[compat.word("maxTokensField").unwrap_or("max_tokens")] = request.max_output().into();
        let optional = [
            (
                "stream_options",
                compat
                    .allows("supportsUsageInStreaming")
                    .then(|| json!({"include_usage": true})),
            ),
            ("store", compat.is_on("supportsStore").then_some(false.into())),
            (
                "prompt_cache_key",
                (compat.word("promptCacheKeyMode") == Some("enabled")).then(|| request.cache_key.as_str().into()),
            ),
            ("provider", compat.get("openRouterRouting").cloned()),
            (
                "providerOptions",
                compat
                    .get("vercelGatewayRouting")
                    .map(|routing| json!({"gateway": routing})),
            ),
            ("priority", compat.get("vllmPriority").cloned()),
            ("tool_stream", compat.is_on("zaiToolStream").then_some(true.into())),
        ];
        optional
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .for_each(|(name, value)| head[name] = value);
        if request.model.reasoning {
            thinking::add(&mut head, request, compat);
        }
        if !request.tools.is_empty() || compat.is_on("requiresToolsWithToolHistory") {
            head["tools"] = request
                .tools
                .iter()
                .map(|tool| json!({"type": "function", "function": tool}))
                .collect();
        }
        request.add_sampling_params(&mut head);

        let role = if request.model.reasoning && compat.is_on("supportsDeveloperRole") {
            "developer"
        } else {
            "system"
        };
        let system = match marks_cache(compat) {
            true => json!([{"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}]),
            false => request.system.into(),
        };
        Layout {
            head,
            field: "messages",
            opening: (!request.system.is_empty()).then(|| json!({"role": role, "content": system})),
            around_images: [
                r#"{"role":"user","content":[{"type":"text","text":"The images of those results:"}"#,
                "]}",
            ],
            after_results: compat
                .is_on("requiresAssistantAfterToolResult")
                .then_some(r#"{"role":"assistant","content":"I have the results."}"#),
            marker: marks_cache(compat).then_some(CACHE_MARKER),
            ..Layout::default()
        }
    }

    fn encode(&self, source: &Source) -> Piece {
        let text_part = |text: &str| json!({"type": "text", "text": text});
        let text = || {
            if marks_cache(source.compat) {
                json!([text_part(&source.text())])
            } else {
                source.text().into()
            }
        };
        match source.role {
            Role::User if source.images().next().is_none() => {
                Piece::of([json!({"role": "user", "content": text()})]).markable("}]}")
            }
            Role::User => {
                let parts = source.parts.iter().map(|part| match part {
                    Part::Text(text) => text_part(text),
                    Part::Image(image) => image_part(image),
                });
                Piece::of([json!({"role": "user", "content": parts.collect::<Value>()})])
            }
            Role::Result(result) => {
                let mut message =
                    json!({"role": "tool", "tool_call_id": source.call_id(&result.tool_call_id, MAX_ID_LENGTH)});
                if source.compat.is_on("requiresToolResultName") {
                    message["name"] = result.tool_name.as_str().into();
                }
                message["content"] = text();
                Piece::of([message])
                    .markable("}]}")
                    .with_images(source.images().map(image_part))
            }
            Role::Assistant(reply) => Piece::of(encode_reply(reply, source)),
        }
    }

    fn decoder(&self, compat: &Compat) -> Box<dyn Decoder> {
        Box::new(stream::Chunks::new(compat.allows("supportsFinishReason")))
    }
}

fn marks_cache(compat: &Compat) -> bool {
    compat.word("cacheControlFormat") == Some("anthropic")
}

fn image_part(image: &Image) -> Value {
    json!({"type": "image_url", "image_url": {"url": image.data_url()}})
}

fn encode_reply(reply: &AssistantMessage, source: &Source) -> Option<Value> {
    let (mut message, mut text) = (json!({"role": "assistant"}), text_of(&reply.content));
    let calls = reply.calls().map(|call| {
        let function = json!({"name": call.name, "arguments": json::to_string(&call.arguments)});
        let mut encoded =
            json!({"id": source.call_id(&call.id, MAX_ID_LENGTH), "type": "function", "function": function});
        if let Some(signature) = call.thought_signature.as_ref().filter(|_| source.keeps_thinking) {
            encoded["extra_content"] = json!({"google": {"thought_signature": signature}});
        }
        encoded
    });
    let calls: Vec<_> = calls.collect();
    if calls.is_empty() && text.trim().is_empty() {
        return None;
    }
    if source.model.reasoning && source.compat.is_on("requiresReasoningContentOnAssistantMessages") {
        message["reasoning_content"] = "".into();
    }
    for block in reply.content.iter().filter(|_| source.keeps_thinking) {
        // The signature is the name of the field that the thinking came in, or else OpenRouter's list of details.
        let Block::Thinking {
            thinking,
            thinking_signature: Some(signature),
            ..
        } = block
        else {
            continue;
        };
        if source.compat.is_on("requiresThinkingAsText") {
            text = format!("<thinking>\n{thinking}\n</thinking>\n{text}");
        } else if let Ok(details @ Value::Array(_)) = serde_json::from_str(signature) {
            message["reasoning_details"] = details;
        } else if stream::REASONING_FIELDS.contains(&signature.as_str()) {
            // OpenCode Go sends it under one name, and takes it only under another.
            let field = if source.model.provider == "opencode-go" {
                "reasoning_content"
            } else {
                signature
            };
            message[field] = format!("{}{thinking}", message[field].as_str().unwrap_or_default()).into();
        }
    }
    let may_be_null = text.is_empty() && !source.compat.is_on("requiresNonNullAssistantContent");
    message["content"] = if may_be_null { Value::Null } else { text.into() };
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    Some(message)
}
