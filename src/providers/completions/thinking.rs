//! The many ways in which Completions servers are told to think.

use serde_json::{Value, json};

use crate::protocol::ThinkingLevel;
use crate::providers::{Compat, Request};

pub(super) fn add(head: &mut Value, request: &Request, compat: &Compat) {
    let (on, format) = (request.thinks(), compat.word("thinkingFormat").unwrap_or("openai"));
    let off_word = request.model.word_for(ThinkingLevel::Off);
    let effort = if on {
        request.effort()
    } else {
        off_word.unwrap_or("none")
    };
    let filled = |name: &str| {
        let fill = |value: &Value| match value["$var"].as_str() {
            Some("thinking.enabled") => Some(on.into()),
            Some("thinking.effort") => on.then(|| effort.into()),
            Some("thinking.budget") => on.then(|| request.thinking_budget().into()),
            _ => Some(value.clone()),
        };
        let fields = compat.get(name).and_then(Value::as_object).into_iter().flatten();
        fields
            .filter_map(|(name, value)| Some((name.clone(), fill(value)?)))
            .collect::<Value>()
    };
    match format {
        "openrouter" => head["reasoning"] = json!({"effort": effort}),
        "deepseek" | "ant-ling" | "zai" => head["thinking"] = json!({"type": if on { "enabled" } else { "disabled" }}),
        "together" => head["reasoning"] = json!({"enabled": on}),
        "qwen" => head["enable_thinking"] = on.into(),
        "qwen-chat-template" => {
            head["chat_template_kwargs"] = json!({"enable_thinking": on, "preserve_thinking": true})
        }
        "chat-template" => head["chat_template_kwargs"] = filled("chatTemplateKwargs"),
        "baseten" => head["chat_template_args"] = filled("chatTemplateArgs"),
        "string-thinking" => head["thinking"] = effort.into(),
        _ => {}
    }
    let usual = matches!(format, "openai" | "deepseek" | "ant-ling" | "together" | "baseten");
    let takes_effort = format != "openrouter" && compat.flag("supportsReasoningEffort").unwrap_or(usual);
    if takes_effort && (on || (format == "openai" && off_word.is_some())) {
        head["reasoning_effort"] = effort.into();
    }
    let alias = compat
        .is_on("supportsThinkingTokenBudget")
        .then_some("thinking_token_budget");
    if let Some(field) = compat.word("thinkingTokenBudgetField").or(alias).filter(|_| on) {
        head[field] = request.thinking_budget().into();
    }
}
