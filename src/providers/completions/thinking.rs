//! The many ways in which Completions servers are told to think.

use serde_json::{Value, json};

use crate::protocol::{Object, ThinkingLevel};
use crate::providers::{Compat, Request};

pub(super) fn add(head: &mut Value, request: &Request, compat: &Compat) {
    let thinks = request.thinks();
    let format = compat.word("thinkingFormat").unwrap_or("openai");
    let effort = effort(request);
    match format {
        "openrouter" => head["reasoning"] = json!({"effort": effort.unwrap_or("none")}),
        // Z.ai forgets the thinking of earlier turns unless it is told not to.
        "zai" if thinks => head["thinking"] = json!({"type": "enabled", "clear_thinking": false}),
        "deepseek" | "ant-ling" if thinks => head["thinking"] = json!({"type": "enabled"}),
        "deepseek" | "ant-ling" | "zai" => head["thinking"] = json!({"type": "disabled"}),
        "together" => head["reasoning"] = json!({"enabled": thinks}),
        "qwen" => head["enable_thinking"] = thinks.into(),
        "qwen-chat-template" => {
            head["chat_template_kwargs"] = json!({"enable_thinking": thinks, "preserve_thinking": true});
        }
        "chat-template" => add_template_fields(head, "chat_template_kwargs", compat.get("chatTemplateKwargs"), request),
        "baseten" => add_template_fields(head, "chat_template_args", compat.get("chatTemplateArgs"), request),
        "string-thinking" => head["thinking"] = effort.unwrap_or("none").into(),
        _ => {}
    }

    let takes_effort = match format {
        "openrouter" | "string-thinking" => false,
        "qwen-chat-template" | "chat-template" => compat.is_on("supportsReasoningEffort"),
        _ => compat.allows("supportsReasoningEffort"),
    };
    // The other formats have a switch of their own for turning thinking off.
    let is_needed = thinks || matches!(format, "openai" | "baseten");
    if let Some(effort) = effort
        && takes_effort
        && is_needed
    {
        head["reasoning_effort"] = effort.into();
    }

    let usual_field = compat
        .is_on("supportsThinkingTokenBudget")
        .then_some("thinking_token_budget");
    if let Some(field) = compat.word("thinkingTokenBudgetField").or(usual_field)
        && let Some(budget) = budget(request)
    {
        head[field] = budget.into();
    }
}

/// A model that is not to think has an effort only if its definition has a word for that.
fn effort(request: &Request) -> Option<&str> {
    if request.thinks() {
        Some(request.effort())
    } else {
        request.model.word_for(ThinkingLevel::Off)
    }
}

fn budget(request: &Request) -> Option<u64> {
    Some(request.thinking_budget()).filter(|budget| request.thinks() && *budget > 0)
}

/// Copies the configured fields into `head[name]`, with each `{"$var": ...}` filled in.
fn add_template_fields(head: &mut Value, name: &str, configured: Option<&Value>, request: &Request) {
    let mut fields = Object::new();
    for (field, template) in configured.and_then(Value::as_object).into_iter().flatten() {
        if template["omitWhenOff"] == true && !request.thinks() {
            continue;
        }
        let value = match template["$var"].as_str() {
            Some("thinking.enabled") => Some(request.thinks().into()),
            Some("thinking.effort") => effort(request).map(Value::from),
            Some("thinking.budget") => budget(request).map(Value::from),
            _ => Some(template.clone()),
        };
        if let Some(value) = value {
            fields.insert(field.clone(), value);
        }
    }
    if !fields.is_empty() {
        head[name] = fields.into();
    }
}
