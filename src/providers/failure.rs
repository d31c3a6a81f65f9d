//! Sorts a provider's errors by what can be done about them.

use std::time::Duration;

use regex::RegexBuilder;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::{items, non_empty, number};
use crate::protocol::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// The same request may work later.
    Transient,
    /// The request does not fit the model's window.
    Overflow,
    Permanent,
    Aborted,
    /// It was not sent, because the process has spent what it may.
    Limit,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct ProviderError {
    pub fault: Fault,
    pub message: String,
    /// The HTTP status, if the provider answered with an error.
    pub status: Option<u16>,
    /// How long the provider asked to be left alone.
    pub retry_after: Option<Duration>,
}

// Providers have no common error codes, so their words are all there is to go by. See `says` for the patterns' form.

const OVERFLOW: &[&str] = &[
    r"\b(prompt|input|conversation|context)( is)? too (long|large)",
    r"\brequest too large\b",
    r"context (length|window|size|limit) ?(is |has been )?exceed",
    r"exceed\w* (the |this )?(model'?s? )?(available |maximum |max |allowed )*(context|prompt length|input length)",
    r"maximum (context|prompt|allowed input) length",
    r"than the (model'?s )?(context|maximum model) length",
    r"(prompt|input) (token count|tokens?|length).{0,60} exceeds?",
    r"prompt exceeds max length",
    r"configured context size",
    r"exceeded model token limit",
    r"range of input length",
    r"reduce the length of the messages",
    r"decoded body exceeds",
    r"tokens \+ .?max new tokens.? must be",
    r"too many (input )?tokens",
    r"token limit exceeded",
];
const RATE_LIMIT: &[&str] = &[r"rate.?limit", "too many requests", r"per.?min", r"throttl"];
/// A balance or an allowance is used up, and comes back in hours if at all.
const SPENT: &[&str] = &[
    r"insufficient (quota|balance|credit|funds)",
    r"billing (hard limit|error)",
    r"(credit|available) balance",
    r"usage.?limit",
    r"out of budget|budget (has been )?exceeded",
    r"(monthly|weekly|daily|today's) .{0,40}(allowance|limit)",
    r"^13(08|10):",
];
/// These words go with a passing limit too, but then the provider says how long to wait.
const QUOTA: &[&str] = &["quota exceeded", "exceeded your current quota", "billing"];
const POLICY: &[&str] = &["policy", "content filter", "moderation", "safety", "data inspection"];
const BUSY: &[&str] = &[
    "overloaded",
    r"servers? (is |are )?(currently )?busy",
    "at capacity",
    "high demand",
    "temporarily unavailable",
    r"(retry|repeat) (your|the) request",
];
/// An error inside a stream has no status, and is taken to be passing unless it says one of these.
const BAD_REQUEST: &[&str] = &[
    r"\binvalid (request|prompt|argument|param|value|api key|encrypted)",
    r"^\w*image\w*:",
    "authentication",
    "permission",
    "not found",
    "unsupported",
];

/// Whether `message` matches any of the regular expressions. Case is ignored, and a space also matches `_`.
pub(super) fn says(message: &str, patterns: &[&str]) -> bool {
    let pattern = patterns.join("|").replace(' ', "[ _]");
    let regex = RegexBuilder::new(&pattern).case_insensitive(true).build();
    regex.expect("the patterns are constants").is_match(message)
}

impl Fault {
    pub fn because(self, message: impl Into<String>) -> ProviderError {
        ProviderError {
            fault: self,
            message: message.into(),
            status: None,
            retry_after: None,
        }
    }
}

impl ProviderError {
    /// A response that holds no reply.
    pub(super) fn from_response(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let parsed: Value = serde_json::from_str(body).unwrap_or_default();
        let report = parsed.get(0).unwrap_or(&parsed);
        let explanation = explain(report).unwrap_or_else(|| text::clip(&text::squeeze(body), 500).into());
        let retry_after = wait_in_headers(headers).or_else(|| wait_in_report(report));
        let fault = classify(Some(status), &explanation, retry_after.is_some());
        let fault = match (fault, header(headers, "x-should-retry")) {
            (Fault::Permanent, Some("true")) => Fault::Transient,
            (Fault::Transient, Some("false")) => Fault::Permanent,
            _ => fault,
        };
        Self {
            fault,
            message: format!("{status} {explanation}").trim_end().into(),
            status: Some(status),
            retry_after,
        }
    }

    /// An error that arrives inside a 200 response. `report` is the error, or an object with an `error`.
    pub(super) fn in_stream(report: &Value) -> Self {
        let error = error_in(report);
        let code = number(&error["code"]).or(number(&error["status"]));
        let status = code.map(|code| code as u16).filter(|code| (400..600).contains(code));
        let message = explain(report).unwrap_or_else(|| match error {
            Value::Null => "The provider reported a failure, and gave no reason".to_owned(),
            _ => text::clip(&error.to_string(), 2000).into(),
        });
        let retry_after = wait_in_report(report);
        Self {
            fault: classify(status, &message, retry_after.is_some()),
            message,
            status,
            retry_after,
        }
    }

    pub(super) fn from_network(error: &(dyn std::error::Error + 'static)) -> Self {
        let mut causes = vec![error.to_string()];
        let mut source = error.source();
        while let Some(cause) = source {
            causes.push(cause.to_string());
            source = cause.source();
        }
        causes.dedup();
        let message = format!("The connection to the provider failed: {}", causes.join(": "));
        let has_stalled = causes.iter().any(|cause| cause == "operation timed out") && !message.contains("(Connect)");
        if has_stalled {
            Fault::Transient.because("The provider timed out: it sent nothing for as long as httpIdleTimeoutMs allows")
        } else if message.contains("certificate") {
            Fault::Permanent.because(format!(
                "{message}. If you trust the server, name its certificate or its authority's in NODE_EXTRA_CA_CERTS."
            ))
        } else if message.contains("builder error") {
            Fault::Permanent.because(message)
        } else {
            Fault::Transient.because(message)
        }
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

fn seconds(count: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(count.max(0.0)).ok()
}

fn wait_in_headers(headers: &HeaderMap) -> Option<Duration> {
    if let Some(milliseconds) = header(headers, "retry-after-ms").and_then(|value| value.parse::<f64>().ok()) {
        return seconds(milliseconds / 1000.0);
    }
    let value = header(headers, "retry-after")?;
    if let Ok(count) = value.parse() {
        return seconds(count);
    }
    let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
    seconds(date.duration_since(jiff::Timestamp::now()).as_secs_f64())
}

/// Google names the wait in the body.
fn wait_in_report(report: &Value) -> Option<Duration> {
    let details = items(&error_in(report)["details"]);
    let delay = details.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    seconds(delay.trim_end_matches('s').parse().ok()?)
}

fn error_in(report: &Value) -> &Value {
    match &report["error"] {
        error @ Value::Object(_) => error,
        // Some servers put only the status text here, and the explanation beside it.
        error @ Value::String(_) if !report["message"].is_string() => error,
        _ => report,
    }
}

/// The provider's own code and words.
fn explain(report: &Value) -> Option<String> {
    let error = error_in(report);
    let first_of = |fields: &[&str]| fields.iter().find_map(|field| non_empty(&error[field]));
    let message = first_of(&["message", "detail", "msg"]).or(non_empty(error))?;
    let mut parts = Vec::new();
    parts.extend(first_of(&["code", "type", "status"]).filter(|code| *code != "error"));
    parts.push(message);
    // OpenRouter keeps the words of the host behind it apart.
    parts.extend(non_empty(&error["metadata"]["raw"]));
    Some(text::clip(&parts.join(": "), 2000).into())
}

fn classify(status: Option<u16>, message: &str, names_a_wait: bool) -> Fault {
    let is_rate_limit = says(message, RATE_LIMIT);
    if status == Some(413) || (status != Some(429) && !is_rate_limit && says(message, OVERFLOW)) {
        return Fault::Overflow;
    }
    let is_server_fault = matches!(status, Some(500..));
    let is_over_quota = !names_a_wait && !is_rate_limit && !is_server_fault && says(message, QUOTA);
    if is_over_quota || says(message, SPENT) {
        return Fault::Permanent;
    }
    let is_transient = match status {
        Some(408 | 409 | 429 | 500..) => true,
        _ if says(message, POLICY) => false,
        // Gateways pass on their hosts' troubles under any status.
        Some(400 | 403 | 422) => is_rate_limit || says(message, BUSY),
        Some(_) => false,
        None => is_rate_limit || says(message, BUSY) || !says(message, BAD_REQUEST),
    };
    if is_transient {
        Fault::Transient
    } else {
        Fault::Permanent
    }
}

#[cfg(test)]
mod tests {
    use super::Fault::{Overflow, Permanent, Transient};
    use super::classify;

    #[test]
    fn errors_are_sorted_by_status_and_words() {
        let bad_request = Some(400);
        for (status, message, expected) in [
            (
                bad_request,
                "prompt is too long: 210000 tokens > 200000 maximum",
                Overflow,
            ),
            (
                bad_request,
                "input length and `max_tokens` exceed context limit: 190000 + 21333 > 200000",
                Overflow,
            ),
            (
                bad_request,
                "context_length_exceeded: Your input exceeds the context window",
                Overflow,
            ),
            (
                bad_request,
                "The input token count (1100000) exceeds the maximum number of tokens allowed",
                Overflow,
            ),
            (
                bad_request,
                "prompt token count of 130000 exceeds the limit of 128000",
                Overflow,
            ),
            (
                bad_request,
                "Prompt has 9,000 tokens, but the configured context size is 8,192 tokens",
                Overflow,
            ),
            (
                bad_request,
                "litellm.ContextWindowExceededError: Context Window exceeded",
                Overflow,
            ),
            (
                bad_request,
                "exceed_context_size_error: the request exceeds the available context size",
                Overflow,
            ),
            (
                Some(422),
                "`inputs` tokens + `max_new_tokens` must be <= 8192",
                Overflow,
            ),
            (Some(500), "Context size has been exceeded.", Overflow),
            (Some(413), "", Overflow),
            (bad_request, "addon_request_too_large: no", Permanent),
            (bad_request, "The number of tools exceeds the limit of 128", Permanent),
            (
                Some(429),
                "Request too large for this model on tokens per min",
                Transient,
            ),
            (
                bad_request,
                "ThrottlingException: Too many tokens, please wait",
                Transient,
            ),
            (bad_request, "The engine is currently overloaded", Transient),
            (Some(429), "1308: The limit resets at 18:00", Permanent),
            (Some(429), "GoUsageLimitError: none left", Permanent),
            (
                Some(429),
                "insufficient_quota: You exceeded your current quota",
                Permanent,
            ),
            (Some(429), "Quota exceeded for requests per minute", Transient),
            (Some(402), "Payment required", Permanent),
            (None, "cyber_policy: This request was blocked", Permanent),
            (None, "image_too_large: no", Permanent),
            (None, "invalid_base64_image: no", Permanent),
            (None, "server_error: Something went wrong", Transient),
            (None, "upstream connection closed", Transient),
        ] {
            assert_eq!(classify(status, message, false), expected, "{message}");
        }
    }
}
