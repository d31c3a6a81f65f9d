//! Sorts a provider's errors by what can be done about them.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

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
    /// How long the provider asked to be left alone.
    pub retry_after: Option<Duration>,
}

const OVERFLOW: [&str; 18] = [
    "prompt is too long",
    "prompt too long",
    "prompt exceeds max length",
    "input is too long",
    "request too large",
    "context length exceeded",
    "context window exceed",
    "exceeds the context window",
    "exceeds the available context size",
    "exceed context size",
    "maximum context length",
    "maximum prompt length",
    "maximum allowed input length",
    "input token count",
    "than the context length",
    "than the model's context length",
    "exceeded model token limit",
    "range of input length",
];
const RATE_LIMIT: [&str; 3] = ["rate limit", "too many requests", "per min"];
const BILLING: [&str; 6] = [
    "insufficient quota",
    "billing hard limit",
    "billing error",
    "credit balance",
    "insufficient balance",
    "insufficient credits",
];
const PERMANENT_IN_STREAM: [&str; 5] = [
    "invalid request",
    "invalid prompt",
    "authentication",
    "permission",
    "not found",
];

impl Fault {
    pub fn because(self, message: impl Into<String>) -> ProviderError {
        ProviderError {
            fault: self,
            message: message.into(),
            retry_after: None,
        }
    }
}

impl ProviderError {
    /// A response that is not a stream.
    pub(super) fn from_response(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok()).map(str::trim);
        let parsed: Value = serde_json::from_str(body).unwrap_or_default();
        let report = parsed.get(0).unwrap_or(&parsed);
        let error = report.get("error").unwrap_or(report);
        let fault = match (classify(Some(status), body), header("x-should-retry")) {
            (Fault::Permanent, Some("true")) => Fault::Transient,
            (Fault::Transient, Some("false")) => Fault::Permanent,
            (fault, _) => fault,
        };
        let seconds = |text: &str| text.parse::<f64>().ok();
        let until = |date: &str| {
            Some(
                jiff::fmt::rfc2822::DateTimeParser::new()
                    .parse_timestamp(date)
                    .ok()?
                    .duration_since(jiff::Timestamp::now())
                    .as_secs_f64(),
            )
        };
        let in_body = || {
            error["details"]
                .as_array()?
                .iter()
                .find_map(|detail| seconds(detail["retryDelay"].as_str()?.trim_end_matches('s')))
        };
        let wait = header("retry-after-ms").and_then(seconds).map(|ms| ms / 1000.0);
        let wait = wait
            .or_else(|| header("retry-after").and_then(|value| seconds(value).or_else(|| until(value))))
            .or_else(in_body);
        let explanation = explain(error).unwrap_or_else(|| text::clip(&text::squeeze(body), 500).into());
        let retry_after = wait.and_then(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)).ok());
        Self {
            fault,
            message: format!("{status} {explanation}").trim_end().into(),
            retry_after,
        }
    }

    /// An error that arrives inside a 200 response.
    pub(super) fn in_stream(error: &Value) -> Self {
        let status = error["code"]
            .as_u64()
            .and_then(|code| u16::try_from(code).ok())
            .filter(|code| (400..600).contains(code));
        classify(status, &error.to_string()).because(explain(error).unwrap_or_else(|| error.to_string()))
    }

    pub(super) fn from_network(error: &(dyn std::error::Error + 'static)) -> Self {
        let causes: Vec<_> = std::iter::successors(Some(error), |error| error.source())
            .map(ToString::to_string)
            .collect();
        let message = format!("The connection to the provider failed: {}", causes.join(": "));
        if causes.iter().any(|cause| cause == "operation timed out") && !message.contains("(Connect)") {
            return Fault::Transient
                .because("The provider timed out: it sent nothing for as long as httpIdleTimeoutMs allows");
        }
        let is_final = ["certificate", "builder error"]
            .iter()
            .any(|sign| message.contains(sign));
        if is_final { Fault::Permanent } else { Fault::Transient }.because(message)
    }
}

fn explain(error: &Value) -> Option<String> {
    let message = error["message"]
        .as_str()
        .or(error["detail"].as_str())
        .or(error.as_str())?;
    let kind = ["code", "type", "status"]
        .iter()
        .find_map(|field| error[field].as_str())
        .filter(|kind| *kind != "error");
    // OpenRouter keeps the upstream provider's own words apart.
    let parts = [kind, Some(message), error["metadata"]["raw"].as_str()];
    Some(text::clip(&parts.into_iter().flatten().collect::<Vec<_>>().join(": "), 2000).into())
}

fn classify(status: Option<u16>, body: &str) -> Fault {
    let body = body.to_lowercase().replace('_', " ");
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| body.contains(phrase));
    match status {
        _ if (status == Some(413) || says(&OVERFLOW)) && status != Some(429) && !says(&RATE_LIMIT) => Fault::Overflow,
        _ if says(&BILLING) => Fault::Permanent,
        Some(408 | 409 | 429 | 500..) => Fault::Transient,
        None if !says(&PERMANENT_IN_STREAM) => Fault::Transient,
        _ => Fault::Permanent,
    }
}
