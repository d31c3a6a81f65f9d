//! Encodes an earlier reply, with its thinking in the form that it came in.

use serde_json::{Value, json};

use super::REASONING_FIELDS;
use super::think_tags::closing_tag_of;
use crate::protocol::{AssistantMessage, Block, ToolCall, json, text_of};
use crate::providers::Source;
use crate::providers::calls::sendable_name;
use crate::providers::generation::is_recent_gemini;
use crate::providers::google::STAND_IN_SIGNATURE;

/// `None` for a reply with nothing in it, which servers refuse.
pub(super) fn encode_reply(reply: &AssistantMessage, source: &Source) -> Option<Value> {
    let mut text = text_of(&reply.content);
    let has_calls = reply.calls().next().is_some();
    if !has_calls && text.trim().is_empty() {
        return None;
    }
    let mut message = json!({"role": "assistant"});
    if source.keeps_thinking {
        text.insert_str(0, &add_thinking(&mut message, reply, source));
    }
    let needs_reasoning = source.model.reasoning && source.compat.is_on("requiresReasoningContentOnAssistantMessages");
    if needs_reasoning && message.get("reasoning_content").is_none() {
        // Kimi takes an empty string for a missing one.
        let is_kimi = source.model.id.to_lowercase().contains("kimi");
        message["reasoning_content"] = if is_kimi { " " } else { "" }.into();
    }
    let needs_text = source.compat.is_on("requiresNonNullAssistantContent")
        || source.compat.is_on("requiresAssistantAfterToolResult");
    message["content"] = if text.trim().is_empty() && !needs_text {
        Value::Null
    } else {
        text.into()
    };
    if has_calls {
        message["tool_calls"] = reply.calls().map(|call| encode_call(call, source)).collect();
        let is_signed = message.get("reasoning_details").is_some() || message.get("reasoning_opaque").is_some();
        let first_call = &mut message["tool_calls"][0];
        if is_recent_gemini(source.model) && !is_signed && first_call.get("extra_content").is_none() {
            first_call["extra_content"] = google_signature(STAND_IN_SIGNATURE);
        }
    }
    Some(message)
}

/// Fills the fields of `message` that carry thinking, and returns the thinking that goes before the text instead.
///
/// A block's signature says how its thinking came: the name of a field, an opening tag, OpenRouter's list of details,
/// or an object with an opaque value.
fn add_thinking(message: &mut Value, reply: &AssistantMessage, source: &Source) -> String {
    let mut inline = String::new();
    for block in &reply.content {
        let Block::Thinking {
            thinking,
            thinking_signature,
            ..
        } = block
        else {
            continue;
        };
        let signature = thinking_signature.as_deref().unwrap_or_default();
        if let Some(closing) = closing_tag_of(signature) {
            inline += &format!("{signature}{thinking}{closing}\n\n");
        } else if source.compat.is_on("requiresThinkingAsText") {
            inline += &format!("<thinking>\n{thinking}\n</thinking>\n");
        } else {
            match serde_json::from_str(signature) {
                Ok(details @ Value::Array(_)) => message["reasoning_details"] = details,
                Ok(opaque @ Value::Object(_)) if opaque["reasoning_opaque"].is_string() => {
                    message["reasoning_opaque"] = opaque["reasoning_opaque"].clone();
                    append_reasoning(message, opaque["field"].as_str().unwrap_or_default(), thinking, source);
                }
                _ => append_reasoning(message, signature, thinking, source),
            }
        }
    }
    let old_details: Vec<_> = reply.calls().filter_map(detail_stored_by_old_pi).collect();
    if !old_details.is_empty() && message.get("reasoning_details").is_none() {
        message["reasoning_details"] = old_details.into();
    }
    inline
}

fn append_reasoning(message: &mut Value, field: &str, thinking: &str, source: &Source) {
    if !REASONING_FIELDS.contains(&field) || thinking.is_empty() {
        return;
    }
    // OpenCode Go sends it under one name, and takes it only under another.
    let field = if source.model.provider == "opencode-go" {
        "reasoning_content"
    } else {
        field
    };
    let earlier = message[field].as_str().unwrap_or_default();
    message[field] = format!("{earlier}{thinking}").into();
}

/// pi once kept OpenRouter's encrypted details on the calls.
fn detail_stored_by_old_pi(call: &ToolCall) -> Option<Value> {
    let detail: Value = serde_json::from_str(call.thought_signature.as_ref()?).ok()?;
    (detail["type"] == "reasoning.encrypted").then_some(detail)
}

fn encode_call(call: &ToolCall, source: &Source) -> Value {
    let function = json!({"name": sendable_name(&call.name), "arguments": json::to_string(&call.arguments)});
    let mut encoded = json!({"id": source.call_id(&call.id), "type": "function", "function": function});
    if let Some(signature) = &call.thought_signature
        && source.keeps_thinking
        && detail_stored_by_old_pi(call).is_none()
    {
        encoded["extra_content"] = google_signature(signature);
    }
    encoded
}

fn google_signature(signature: &str) -> Value {
    json!({"google": {"thought_signature": signature}})
}
