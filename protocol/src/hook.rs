//! The moments at which a client or an extension can step in.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Block, CompactionReason, Message, Object, text_or_blocks};

/// A kind of hook.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Hook {
    Input,
    BeforeRun,
    Context,
    ToolCall,
    ToolResult,
    Summary,
}

/// What a hook is shown.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "hook", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum HookCall {
    /// The user sent a message. Answer with `text` to rewrite it, or `handled` to keep it from the model.
    Input {
        /// The message, before templates and skills are expanded.
        text: String,
    },
    /// A prompt or a task's step is about to go to the model. Answer with `message` to put a visible one before it.
    BeforeRun {
        /// The prompt.
        text: String,
    },
    /// A request is about to be built. Answer with `edits`, which are logged as `context_edit` entries.
    Context {
        /// What the model would be sent.
        items: Vec<ContextItem>,
    },
    /// A call is about to be judged by the rules. Answer with `block` to refuse it, or `args` to change it.
    ToolCall {
        /// The call.
        tool_call_id: String,
        /// The tool.
        tool_name: String,
        /// The arguments.
        args: Object,
    },
    /// A call has ended, and nobody has seen its result. Answer with `content` or `isError` to change it.
    ToolResult {
        /// The call.
        tool_call_id: String,
        /// The tool.
        tool_name: String,
        /// The arguments that it ran with.
        args: Object,
        /// The result.
        content: Vec<Block>,
        /// Whether the call failed.
        is_error: bool,
    },
    /// A compaction needs a summary. Answer with `summary` to stand in for the model's.
    Summary {
        /// Why it runs.
        reason: CompactionReason,
        /// The messages that it replaces.
        items: Vec<ContextItem>,
        /// What the user asked the summary to pay attention to.
        custom_instructions: Option<String>,
    },
}

/// Text, or a list of text and image blocks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Content(
    #[serde(deserialize_with = "text_or_blocks")]
    #[schemars(with = "ContentForms")]
    pub Vec<Block>,
);

/// Text, or a list of text and image blocks.
#[derive(JsonSchema)]
#[schemars(untagged, inline)]
pub enum ContentForms {
    Text(String),
    Blocks(Vec<Block>),
}

wire! {
    /// A message of the context.
    pub struct ContextItem {
        /// Its entry.
        pub entry_id: String,
        /// The message, with earlier edits applied.
        pub message: Arc<Message>,
    }

    /// A change to what the model is sent. The entry itself stays in the log.
    pub struct ContextChange {
        /// The entry.
        pub entry_id: String,
        /// Its new content. Absent to leave the message out.
        pub content: Option<Content>,
    }
}
