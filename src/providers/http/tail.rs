//! The last bytes of an event stream. Servers that fail in mid-stream often say why in a form that is no event of
//! their API, or no event at all, and then stop.

use serde_json::Value;

use crate::providers::ProviderError;
use crate::providers::failure::is_error_report;

const KEPT_BYTES: usize = 8 << 10;

pub(super) struct Tail {
    /// What precedes the first line break is the end of a line whose start is gone.
    bytes: Vec<u8>,
}

impl Default for Tail {
    fn default() -> Self {
        Self { bytes: b"\n".into() }
    }
}

impl Tail {
    pub fn push(&mut self, chunk: &[u8]) {
        if chunk.len() > KEPT_BYTES {
            self.bytes.clear();
        } else if self.bytes.len() > 2 * KEPT_BYTES {
            self.bytes.drain(..self.bytes.len() - KEPT_BYTES);
        }
        self.bytes.extend(&chunk[chunk.len().saturating_sub(KEPT_BYTES)..]);
    }

    /// An error in an `error:` line, in a `data:` line, or as bare JSON between the events.
    pub fn error(&self) -> Option<ProviderError> {
        let text = String::from_utf8_lossy(&self.bytes);
        // Nearly every stream is spared the parsing.
        if !text.contains("error") && !text.contains("\"detail\"") {
            return None;
        }
        for (line_break, _) in text.match_indices('\n') {
            let rest = &text[line_break + 1..];
            if let Some(report) = rest.strip_prefix("error:") {
                let words = report.lines().next().unwrap_or_default().trim();
                let report = leading_json(report).filter(Value::is_object);
                return Some(ProviderError::in_stream(&report.unwrap_or(words.into())));
            }
            let json = rest.strip_prefix("data:").map_or(rest, str::trim_start);
            if json.starts_with('{')
                && let Some(report) = leading_json(json).filter(is_error_report)
            {
                return Some(ProviderError::in_stream(&report));
            }
        }
        None
    }
}

/// The JSON value at the start of `text`, which may span many lines.
fn leading_json(text: &str) -> Option<Value> {
    serde_json::Deserializer::from_str(text).into_iter().next()?.ok()
}
