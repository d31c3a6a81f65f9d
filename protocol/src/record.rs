//! The lines on stdout, and the failure that a response can carry.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Event, SessionHeader, json};

/// One line of output.
#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum Record {
    Response(Response),
    Event {
        #[serde(flatten)]
        event: Event,
        #[serde(rename = "sessionId")]
        session_id: Arc<str>,
    },
    Header(SessionHeader),
}

impl Record {
    /// Reads one line of rang's output.
    pub fn parse(line: &[u8]) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Envelope {
            r#type: String,
            session_id: Option<Arc<str>>,
        }
        let Envelope { r#type, session_id } = serde_json::from_slice(line)?;
        Ok(match r#type.as_str() {
            "response" => Self::Response(serde_json::from_slice(line)?),
            "session" => Self::Header(serde_json::from_slice(line)?),
            _ => Self::Event {
                event: serde_json::from_slice(line)?,
                session_id: session_id.unwrap_or_default(),
            },
        })
    }
}

/// The one answer to a command.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename = "response", rename_all = "camelCase")]
pub struct Response {
    pub id: Option<Value>,
    pub command: String,
    pub success: bool,
    /// The command's [`Reply`](super::command::Params::Reply).
    pub data: Option<Box<RawValue>>,
    pub error: Option<String>,
    pub code: Option<ErrorCode>,
    pub session_id: Option<Arc<str>>,
}

/// Why a command was refused or failed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub code: ErrorCode,
    pub message: String,
}

/// The stable name of a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    /// The line is not a JSON object with a `type`.
    ParseError,
    /// The line is over 64 MiB.
    LineTooLong,
    /// No command has that `type`.
    UnknownCommand,
    /// A field is missing or wrong.
    InvalidParams,
    /// No open session has that `sessionId`.
    UnknownSession,
    /// The session is working, and the command cannot wait.
    Busy,
    /// No model is set up, or it has no key.
    NoModel,
    /// The model, entry, template or file does not exist.
    NotFound,
    /// Another session has the file open.
    SessionLocked,
    /// The file is not a session that this version can read.
    InvalidSession,
    /// A setting is wrong in a way that is not safe to ignore.
    InvalidConfig,
    /// The project's own resources load only once it is trusted.
    UntrustedProject,
    /// The sender may not do that.
    Forbidden,
    /// A hook refused the message, or a registered slash command failed.
    Blocked,
    /// The text of a boomerang command breaks its grammar.
    InvalidTask,
    /// There is nothing for the command to act on.
    NothingToDo,
    /// The model gave no usable summary.
    SummaryFailed,
    /// `--max-turns`, `--max-tokens` or `--max-cost` forbids another request.
    LimitReached,
    /// The hash is not that of what waits for approval.
    StaleApproval,
    /// The work was aborted before it was done.
    Aborted,
    /// A file or process could not be used.
    IoError,
    /// A fault in rang ended the session.
    InternalError,
}

impl ErrorCode {
    /// A failure with this code and `message`.
    pub fn because(self, message: impl Into<String>) -> Failure {
        Failure {
            code: self,
            message: message.into(),
        }
    }
}

impl Failure {
    /// An I/O error, with the path that the system's message leaves out.
    pub fn io(path: &std::path::Path, error: std::io::Error) -> Self {
        let code = if error.kind() == std::io::ErrorKind::NotFound {
            ErrorCode::NotFound
        } else {
            ErrorCode::IoError
        };
        code.because(format!("{}: {error}", path.display()))
    }
}

impl Response {
    pub fn new(id: Option<Value>, command: &str, result: Result<Option<Box<RawValue>>, Failure>) -> Self {
        let mut response = Self {
            id,
            command: command.to_owned(),
            success: result.is_ok(),
            data: None,
            error: None,
            code: None,
            session_id: None,
        };
        match result {
            Ok(data) => response.data = data,
            Err(failure) => {
                response.error = Some(failure.message);
                response.code = Some(failure.code);
            }
        }
        response
    }

    /// The data as `T`, or the failure.
    pub fn result<T: serde::de::DeserializeOwned>(&self) -> Result<T, Failure> {
        if let Some(code) = self.code {
            return Err(code.because(self.error.clone().unwrap_or_default()));
        }
        let data = self.data.as_ref().map_or("null", |data| data.get());
        json::parse(data.as_bytes()).map_err(|error| ErrorCode::ParseError.because(error.to_string()))
    }
}
