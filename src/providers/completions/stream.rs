//! Decodes the chunks of a Completions stream.

use serde::Deserialize;
use serde_json::Value;

use crate::protocol::{Block, StopReason};
use crate::providers::{Decoder, Draft, Fault, ProviderError, parse_event};

/// The first of these that is not empty is the thinking, and it is sent back under the same name.
pub(super) const REASONING_FIELDS: [&str; 3] = ["reasoning_content", "reasoning", "reasoning_text"];

#[derive(Deserialize)]
struct Chunk {
    id: Option<String>,
    choices: Option<Vec<Choice>>,
    usage: Option<Box<Value>>,
    error: Option<Box<Value>>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    finish_reason: Option<String>,
    /// Moonshot reports it here.
    usage: Option<Box<Value>>,
}

#[derive(Deserialize)]
struct Delta {
    content: Option<String>,
    refusal: Option<String>,
    reasoning_content: Option<String>,
    reasoning: Option<String>,
    reasoning_text: Option<String>,
    reasoning_details: Option<Vec<Value>>,
    tool_calls: Option<Vec<CallDelta>>,
}

#[derive(Deserialize)]
struct CallDelta {
    index: Option<usize>,
    id: Option<String>,
    function: Option<Function>,
    #[serde(default)]
    extra_content: Value,
}

#[derive(Default, Deserialize)]
struct Function {
    name: Option<String>,
    #[serde(default)]
    arguments: Value,
}

struct Call {
    index: Option<usize>,
    id: Option<String>,
    block: usize,
    /// Whether its arguments so far end as an object does.
    looks_whole: bool,
}

pub(super) struct Chunks {
    calls: Vec<Call>,
    /// OpenRouter's `reasoning_details`, and the block that carries them.
    details: Option<(usize, Vec<Value>)>,
    finished: bool,
    announces_finish: bool,
}

impl Chunks {
    pub fn new(announces_finish: bool) -> Self {
        Self {
            calls: Vec::new(),
            details: None,
            finished: false,
            announces_finish,
        }
    }

    fn delta(&mut self, delta: Delta, draft: &mut Draft) {
        let fields = REASONING_FIELDS
            .into_iter()
            .zip([delta.reasoning_content, delta.reasoning, delta.reasoning_text]);
        if let Some((name, text)) = fields
            .filter_map(|(name, text)| Some((name, text?)))
            .find(|(_, text)| !text.is_empty())
        {
            let block = draft.thinking_block();
            draft.signature(block).get_or_insert_with(|| name.into());
            draft.extend(block, text);
        }
        for detail in delta.reasoning_details.into_iter().flatten() {
            let earlier = draft
                .message
                .content
                .iter()
                .position(|block| matches!(block, Block::Thinking { .. }));
            merge(
                &mut self
                    .details
                    .get_or_insert_with(|| (earlier.unwrap_or_else(|| draft.thinking_block()), Vec::new()))
                    .1,
                detail,
            );
        }
        delta
            .content
            .into_iter()
            .chain(delta.refusal)
            .for_each(|text| draft.text(text));
        for CallDelta {
            index,
            id,
            function,
            extra_content,
        } in delta.tool_calls.into_iter().flatten()
        {
            let Function { name, arguments } = function.unwrap_or_default();
            let (id, name) = (id.filter(|id| !id.is_empty()), name.filter(|name| !name.is_empty()));
            let fragment = match arguments {
                Value::String(fragment) => fragment,
                Value::Null => String::new(),
                whole => whole.to_string(),
            };
            // Ollama gives every call index 0, and some servers give no ids, so the index alone decides nothing.
            let continues = |call: &Call| match (&id, &name) {
                _ if index.is_some() && call.index != index => false,
                (Some(_), _) => call.id == id || (name.is_none() && index.is_some() && !call.looks_whole),
                (None, Some(_)) => !(call.looks_whole && fragment.starts_with('{')),
                (None, None) => true,
            };
            let latest = self
                .calls
                .iter()
                .rposition(|call| index.is_none() || call.index == index);
            let by_id = self.calls.iter().rposition(|call| id.is_some() && call.id == id);
            let place = [by_id, latest]
                .into_iter()
                .flatten()
                .find(|place| continues(&self.calls[*place]));
            let place = place.unwrap_or_else(|| {
                let block = draft.call_block(id.clone(), name.clone().unwrap_or_default());
                self.calls.push(Call {
                    index,
                    id,
                    block,
                    looks_whole: false,
                });
                self.calls.len() - 1
            });
            let Call { block, looks_whole, .. } = &mut self.calls[place];
            *looks_whole = fragment
                .trim_end()
                .chars()
                .next_back()
                .map_or(*looks_whole, |last| last == '}');
            if let Block::ToolCall(call) = &mut draft.message.content[*block] {
                call.name = name
                    .filter(|_| call.name.is_empty())
                    .unwrap_or(std::mem::take(&mut call.name));
                let signature = extra_content["google"]["thought_signature"].as_str().map(String::from);
                call.thought_signature = signature.or(call.thought_signature.take());
            }
            draft.extend(*block, fragment);
        }
    }

    fn store_details(&self, draft: &mut Draft) {
        if let Some((block, details)) = &self.details {
            *draft.signature(*block) = Some(crate::protocol::json::to_string(details));
        }
    }
}

impl Decoder for Chunks {
    fn event(&mut self, data: &str, draft: &mut Draft) -> Result<bool, ProviderError> {
        if data.trim() == "[DONE]" {
            self.store_details(draft);
            // Gateways send this also when the stream behind them has broken.
            return if self.may_end() {
                Ok(true)
            } else {
                Err(Fault::Transient.because(
                    "The provider's stream ended without a finish_reason. If it never sends one, set \
                     compat.supportsFinishReason to false.",
                ))
            };
        }
        let chunk: Chunk = parse_event(data)?;
        if let Some(error) = chunk.error {
            return Err(ProviderError::in_stream(&error));
        }
        if draft.message.response_id.is_none() {
            draft.message.response_id = chunk.id;
        }
        let mut usage = chunk.usage;
        if let Some(choice) = chunk.choices.into_iter().flatten().next() {
            usage = usage.or(choice.usage);
            choice.delta.into_iter().for_each(|delta| self.delta(delta, draft));
            if let Some(reason) = choice.finish_reason.filter(|reason| !reason.is_empty()) {
                self.finished = true;
                self.store_details(draft);
                let stopped = format!("The provider stopped the reply: {reason}");
                match reason.as_str() {
                    "length" | "max_tokens" | "model_length" => draft.message.stop_reason = StopReason::Length,
                    "content_filter" | "sensitive" => return Err(Fault::Permanent.because(stopped)),
                    "error" | "abort" | "network_error" | "insufficient_system_resource" => {
                        return Err(Fault::Transient.because(stopped));
                    }
                    _ => {}
                }
            }
        }
        if let Some(usage) = usage {
            let count = |paths: &[&str]| {
                paths
                    .iter()
                    .find_map(|path| usage.pointer(path)?.as_u64())
                    .unwrap_or_default()
            };
            let cached = count(&[
                "/prompt_tokens_details/cached_tokens",
                "/prompt_cache_hit_tokens",
                "/cached_tokens",
            ]);
            let written = count(&["/prompt_tokens_details/cache_write_tokens"]);
            draft.set_usage(
                count(&["/prompt_tokens"]),
                cached,
                written,
                count(&["/completion_tokens"]),
            );
        }
        Ok(false)
    }

    fn may_end(&self) -> bool {
        self.finished || !self.announces_finish
    }
}

/// Text and summaries arrive in fragments, which have to go back whole.
fn merge(details: &mut Vec<Value>, detail: Value) {
    let continues = |last: &&mut Value| {
        last["type"] == detail["type"] && last["index"] == detail["index"] && last.get("data").is_none()
    };
    let Some(Value::Object(last)) = details.last_mut().filter(continues) else {
        return details.push(detail);
    };
    for (name, value) in detail
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null() && **value != "")
    {
        match (last.get_mut(name), value) {
            (Some(Value::String(text)), Value::String(more)) if name == "text" || name == "summary" => {
                text.push_str(more)
            }
            _ => drop(last.insert(name.clone(), value.clone())),
        }
    }
}
