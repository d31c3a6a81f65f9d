//! `google-generative-ai`.

use serde::Deserialize;
use serde_json::{Value, json};

use super::encoder::{Part, Role};
use super::{Compat, Decoder, Dialect, Draft, Fault, Layout, Piece, ProviderError, Request, Source, parse_event};
use crate::protocol::{AssistantMessage, Block, Image, Model, StopReason};

/// Google takes this in place of the signature of a call that it did not sign.
const STAND_IN_SIGNATURE: &str = "skip_thought_signature_validator";

pub(super) struct Google;

/// Gemini 3 and later, going by the id, for a model whose `compat` does not say.
fn is_recent(model: &Model) -> bool {
    let generation = model
        .id
        .split_once("gemini-")
        .and_then(|(_, rest)| rest.chars().next()?.to_digit(10));
    generation.is_some_and(|generation| generation >= 3) || model.id.ends_with("-latest")
}

impl Dialect for Google {
    fn path(&self, model: &Model) -> String {
        format!("/models/{}:streamGenerateContent?alt=sse", model.id)
    }

    fn key_header(&self) -> Option<&'static str> {
        Some("x-goog-api-key")
    }

    fn layout(&self, request: &Request, compat: &Compat) -> Layout {
        let mut config = json!({"maxOutputTokens": request.max_output()});
        if request.model.reasoning {
            let by_level = compat
                .word("thinkingConfig")
                .map_or(is_recent(&request.model), |kind| kind == "level");
            config["thinkingConfig"] = match (by_level, request.thinks()) {
                (true, true) => json!({"includeThoughts": true, "thinkingLevel": request.effort().to_uppercase()}),
                (true, false) => json!({"thinkingLevel": "LOW"}),
                (false, thinks) => json!({"includeThoughts": thinks, "thinkingBudget": request.thinking_budget()}),
            };
        }
        let mut head = json!({"generationConfig": config});
        if !request.system.is_empty() {
            head["systemInstruction"] = json!({"parts": [{"text": request.system}]});
        }
        if !request.tools.is_empty() {
            let declarations = request.tools.iter().map(|tool| json!({"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters}));
            head["tools"] = json!([{"functionDeclarations": declarations.collect::<Value>()}]);
        }
        Layout {
            head,
            field: "contents",
            around_results: [r#"{"role":"user","parts":["#, "]}"],
            around_images: [
                r#"{"role":"user","parts":[{"text":"The images of those results:"}"#,
                "]}",
            ],
            ..Layout::default()
        }
    }

    fn encode(&self, source: &Source) -> Piece {
        let needs_ids = source
            .compat
            .flag("requiresToolCallId")
            .unwrap_or(is_recent(source.model));
        match source.role {
            Role::User => {
                let parts = source.parts.iter().map(|part| match part {
                    Part::Text(text) => json!({"text": text}),
                    Part::Image(image) => image_part(image),
                });
                Piece::of([json!({"role": "user", "parts": parts.collect::<Value>()})])
            }
            Role::Result(result) => {
                let field = if result.is_error { "error" } else { "output" };
                let mut response = json!({"name": result.tool_name, "response": {field: source.text()}});
                if needs_ids {
                    response["id"] = source.call_id(&result.tool_call_id, 64).into();
                }
                Piece::of([json!({"functionResponse": response})]).with_images(source.images().map(image_part))
            }
            Role::Assistant(reply) => {
                let parts = encode_reply(reply, source, needs_ids);
                Piece::of((!parts.is_empty()).then(|| json!({"role": "model", "parts": parts})))
            }
        }
    }

    fn decoder(&self, _: &Compat) -> Box<dyn Decoder> {
        Box::<Chunks>::default()
    }
}

fn image_part(image: &Image) -> Value {
    json!({"inlineData": {"mimeType": image.mime_type, "data": image.data}})
}

fn encode_reply(reply: &AssistantMessage, source: &Source, is_recent: bool) -> Vec<Value> {
    let mut is_first_call = true;
    let encode = |block: &Block| {
        let kept = |signature: &Option<String>| signature.clone().filter(|_| source.keeps_thinking);
        let (mut part, signature) = match block {
            Block::Text { text, text_signature } => (
                json!({"text": text}),
                Some(kept(text_signature)).filter(|signature| signature.is_some() || !text.trim().is_empty())?,
            ),
            Block::Thinking {
                thinking,
                thinking_signature,
                ..
            } => (
                json!({"text": thinking, "thought": true}),
                Some(kept(thinking_signature)?),
            ),
            Block::ToolCall(call) => {
                let mut function = json!({"name": call.name, "args": call.arguments});
                if is_recent {
                    function["id"] = source.call_id(&call.id, 64).into();
                }
                let stand_in = (std::mem::take(&mut is_first_call) && is_recent).then(|| STAND_IN_SIGNATURE.into());
                (
                    json!({"functionCall": function}),
                    kept(&call.thought_signature).or(stand_in),
                )
            }
            Block::Image(_) | Block::Other(_) => return None,
        };
        signature
            .into_iter()
            .for_each(|signature| part["thoughtSignature"] = signature.into());
        Some(part)
    };
    reply.content.iter().filter_map(encode).collect()
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Chunk {
    #[serde(default)]
    candidates: Vec<Candidate>,
    usage_metadata: Option<Counts>,
    response_id: Option<String>,
    prompt_feedback: Option<Box<Value>>,
    error: Option<Box<Value>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Candidate {
    content: Option<Content>,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Content {
    #[serde(default)]
    parts: Vec<Received>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Received {
    text: Option<String>,
    thought: Option<bool>,
    thought_signature: Option<String>,
    function_call: Option<Box<Value>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Counts {
    prompt_token_count: u64,
    cached_content_token_count: u64,
    candidates_token_count: u64,
    thoughts_token_count: u64,
}

#[derive(Default)]
struct Chunks {
    finished: bool,
}

impl Decoder for Chunks {
    fn event(&mut self, data: &str, draft: &mut Draft) -> Result<bool, ProviderError> {
        let chunk: Chunk = parse_event(data)?;
        if let Some(error) = chunk.error {
            return Err(ProviderError::in_stream(&error));
        }
        if let Some(reason) = chunk
            .prompt_feedback
            .as_ref()
            .and_then(|feedback| feedback["blockReason"].as_str())
        {
            return Err(Fault::Permanent.because(format!("The provider blocked the prompt: {reason}")));
        }
        draft.message.response_id = chunk.response_id.or(draft.message.response_id.take());
        if let Some(counts) = chunk.usage_metadata {
            let output = counts
                .candidates_token_count
                .saturating_add(counts.thoughts_token_count);
            draft.set_usage(counts.prompt_token_count, counts.cached_content_token_count, 0, output);
        }
        let Some(candidate) = chunk.candidates.into_iter().next() else {
            return Ok(false);
        };
        candidate
            .content
            .into_iter()
            .flat_map(|content| content.parts)
            .for_each(|part| receive(part, draft));
        let Some(reason) = candidate.finish_reason else {
            return Ok(false);
        };
        let stopped = format!("The provider stopped the reply: {reason}");
        match reason.as_str() {
            "STOP" | "FUNCTION_CALL" => {}
            "MAX_TOKENS" | "CONTINUATION" => draft.message.stop_reason = StopReason::Length,
            "MALFORMED_FUNCTION_CALL" | "MALFORMED_RESPONSE" | "UNEXPECTED_TOOL_CALL" | "OTHER" => {
                return Err(Fault::Transient.because(stopped));
            }
            _ => return Err(Fault::Permanent.because(stopped)),
        }
        self.finished = true;
        Ok(false)
    }

    fn may_end(&self) -> bool {
        self.finished
    }
}

fn receive(part: Received, draft: &mut Draft) {
    let is_call = part.function_call.is_some();
    let (block, content) = match (part.function_call, part.text.unwrap_or_default()) {
        (Some(call), _) => {
            let block = draft.call_block(
                call["id"].as_str().map(String::from),
                call["name"].as_str().unwrap_or_default().into(),
            );
            (block, call["args"].to_string())
        }
        (None, text) if text.is_empty() && part.thought_signature.is_none() => return,
        (None, text) if part.thought == Some(true) => (draft.thinking_block(), text),
        (None, text) => (draft.text_block(), text),
    };
    draft.extend(block, content);
    // A signature belongs to its own part, so whatever follows starts a new block.
    if is_call || part.thought_signature.is_some() {
        *draft.signature(block) = part.thought_signature;
        draft.end(block);
    }
}
