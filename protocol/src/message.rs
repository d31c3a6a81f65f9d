//! Messages and their content, in pi's shapes.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Object, ThinkingLevel, json, text};

/// What an image is taken to cost, whatever its size.
const IMAGE_TOKENS: u64 = 1200;

wire! {
    /// One message of a conversation.
    #[serde(tag = "role")]
    pub enum Message {
        /// What the user said.
        User(UserMessage),
        /// A reply of the model.
        Assistant(AssistantMessage),
        /// The answer to one tool call.
        ToolResult(ToolResultMessage),
        /// A command that the client ran with `bash`.
        BashExecution(BashMessage),
        /// Text that rang or an extension adds for the model.
        Custom(CustomMessage),
        /// What stands for a branch that was left, such as a boomerang task's handoff.
        BranchSummary(BranchSummaryMessage),
        /// What stands for the history before a compaction.
        CompactionSummary(CompactionSummaryMessage),
        /// A message of another program. It is kept, and not sent to the model.
        #[serde(untagged)]
        Other(#[serde(deserialize_with = "unknown_message")] Object),
    }

    #[schemars(inline)]
    pub struct UserMessage {
        /// Text and images.
        #[serde(deserialize_with = "text_or_blocks")]
        pub content: Vec<Block>,
        /// Unix time in milliseconds.
        #[serde(default)]
        pub timestamp: i64,
    }

    #[derive(Default)]
    #[serde(default)]
    #[schemars(inline)]
    pub struct AssistantMessage {
        /// Text, thinking and tool calls, in the order that they came.
        #[serde(deserialize_with = "text_or_blocks")]
        pub content: Vec<Block>,
        /// The API that was spoken.
        pub api: String,
        /// The provider that was asked.
        pub provider: String,
        /// The id of the model that was asked.
        pub model: String,
        /// Tokens and cost of this reply.
        pub usage: Usage,
        /// Why the reply ended.
        pub stop_reason: StopReason,
        /// The cause, when `stopReason` is `error` or `aborted`.
        pub error_message: Option<String>,
        /// The provider's id for this reply.
        pub response_id: Option<String>,
        /// The thinking level that was asked for.
        pub thinking_level: Option<ThinkingLevel>,
        /// Identifies the model, system prompt and tools that this reply's thinking is bound to.
        pub prefix_hash: Option<String>,
        /// The entry that this repeats, when a return to an anchor carried it over from another branch.
        pub copy_of: Option<String>,
        /// Unix time in milliseconds.
        pub timestamp: i64,
        #[serde(flatten)]
        pub unknown: Object,
    }

    #[derive(Default)]
    #[schemars(inline)]
    pub struct ToolResultMessage {
        /// The call that this answers.
        pub tool_call_id: String,
        /// The tool that was called.
        #[serde(default)]
        pub tool_name: String,
        /// What the model is told.
        #[serde(deserialize_with = "text_or_blocks")]
        pub content: Vec<Block>,
        /// Facts for clients, by tool. The model does not see them.
        pub details: Option<Value>,
        /// Whether the call failed.
        #[serde(default)]
        pub is_error: bool,
        /// Unix time in milliseconds.
        #[serde(default)]
        pub timestamp: i64,
        #[serde(flatten)]
        pub unknown: Object,
    }

    #[schemars(inline)]
    pub struct BashMessage {
        /// The command line.
        pub command: String,
        #[serde(flatten)]
        pub result: BashResult,
        /// Whether it is withheld from the model.
        pub exclude_from_context: Option<bool>,
        /// Unix time in milliseconds.
        #[serde(default)]
        pub timestamp: i64,
    }

    /// How a client's `bash` command ended.
    #[derive(Default)]
    pub struct BashResult {
        /// The end of stdout and stderr, merged.
        pub output: String,
        /// The exit code. Absent when the command was stopped.
        pub exit_code: Option<i32>,
        /// Whether it was stopped.
        #[serde(default)]
        pub cancelled: bool,
        /// Whether `output` lacks its beginning.
        #[serde(default)]
        pub truncated: bool,
        /// The file that holds more of a truncated output.
        pub full_output_path: Option<String>,
        /// Why that file could not be written.
        pub full_output_error: Option<String>,
    }

    #[schemars(inline)]
    pub struct CustomMessage {
        /// Who added it, and for what.
        pub custom_type: String,
        /// What the model is told, as a user message.
        #[serde(deserialize_with = "text_or_blocks")]
        pub content: Vec<Block>,
        /// Whether a client should show it.
        #[serde(default)]
        pub display: bool,
        /// Facts for clients. The model does not see them.
        pub details: Option<Value>,
        /// Unix time in milliseconds.
        #[serde(default)]
        pub timestamp: i64,
    }

    #[schemars(inline)]
    pub struct BranchSummaryMessage {
        /// The summary or handoff.
        pub summary: String,
        /// The last entry of the branch that was left.
        pub from_id: Option<String>,
        /// Unix time in milliseconds.
        pub timestamp: i64,
    }

    #[schemars(inline)]
    pub struct CompactionSummaryMessage {
        /// The summary.
        pub summary: String,
        /// The size of the context before the compaction.
        pub tokens_before: u64,
        /// Unix time in milliseconds.
        pub timestamp: i64,
    }

    /// One part of a message's content.
    #[serde(tag = "type", rename_all_fields = "camelCase")]
    pub enum Block {
        /// Text.
        Text {
            /// The text.
            text: String,
            /// Opaque data that the provider wants back.
            text_signature: Option<String>,
        },
        /// An image.
        Image(Image),
        /// The model's reasoning.
        Thinking {
            /// The reasoning, or a summary of it. It may be empty.
            #[serde(default)]
            thinking: String,
            /// Opaque data that the provider wants back.
            thinking_signature: Option<String>,
            /// Whether the provider withheld the text.
            redacted: Option<bool>,
        },
        /// The model's request to run a tool.
        ToolCall(ToolCall),
        /// A block of another program. It is kept, and not sent to the model.
        #[serde(untagged)]
        Other(#[serde(deserialize_with = "unknown_block")] Object),
    }

    #[schemars(inline)]
    pub struct Image {
        /// The image file, in base64.
        pub data: String,
        /// Its media type, such as `image/png`.
        pub mime_type: String,
    }

    #[derive(Default)]
    #[schemars(inline)]
    pub struct ToolCall {
        /// Pairs the call with its result.
        pub id: String,
        /// The tool.
        pub name: String,
        /// The arguments, as the model sent them.
        #[serde(default)]
        pub arguments: Object,
        /// Opaque data that the provider wants back.
        pub thought_signature: Option<String>,
    }

    /// Why a reply ended. It is `pending` while the reply streams; `deferred` occurs only in files from pi.
    #[derive(Copy, Eq, Default)]
    pub enum StopReason {
        Pending,
        #[default]
        Stop,
        Length,
        ToolUse,
        Error,
        Aborted,
        Deferred,
    }

    /// Tokens used, and their price.
    #[derive(Copy, Default)]
    #[serde(default)]
    pub struct Usage {
        /// Input tokens that were neither read from nor written to the provider's cache.
        #[serde(deserialize_with = "token_count")]
        pub input: u64,
        /// Output tokens, thinking included.
        #[serde(deserialize_with = "token_count")]
        pub output: u64,
        /// Input tokens read from the cache.
        #[serde(deserialize_with = "token_count")]
        pub cache_read: u64,
        /// Input tokens written to the cache.
        #[serde(deserialize_with = "token_count")]
        pub cache_write: u64,
        /// The sum of the four counts.
        pub total_tokens: u64,
        /// The price.
        pub cost: Cost,
    }

    /// A price in US dollars.
    #[derive(Copy, Default)]
    #[serde(default)]
    pub struct Cost {
        /// For uncached input.
        pub input: f64,
        /// For output.
        pub output: f64,
        /// For cache reads.
        pub cache_read: f64,
        /// For cache writes.
        pub cache_write: f64,
        /// The sum of the four.
        pub total: f64,
    }

    /// What a tool returned, or has so far.
    #[derive(Default)]
    pub struct ToolOutput {
        /// What the model is told.
        pub content: Vec<Block>,
        /// Facts for clients, by tool. They are stored with the result.
        pub details: Option<Value>,
        /// The result as data, by tool. It is only in events.
        pub structured_content: Option<Value>,
        /// Whether the call failed.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub is_error: bool,
    }

    /// A tool as the model is told of it.
    pub struct ToolSpec {
        /// The name that the model calls.
        pub name: String,
        /// What it does, and when to use it.
        pub description: String,
        /// A JSON Schema of its arguments.
        pub parameters: Value,
    }
}

/// One line of a session file, exactly as it is stored.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct RawEntry(#[schemars(with = "EntryShape")] pub Box<serde_json::value::RawValue>);

wire! {
    /// An entry of the session tree, in pi's format, version 3. Further fields depend on `type`.
    #[schemars(rename = "Entry")]
    pub struct EntryShape {
        /// The kind of entry, such as `message`, `compaction`, `branch_summary` or `custom`.
        #[serde(rename = "type")]
        pub kind: String,
        /// Unique within the session.
        pub id: String,
        /// The entry that this one follows. Null for a root.
        pub parent_id: Option<String>,
        /// When it was appended, in ISO 8601.
        pub timestamp: Option<String>,
        #[serde(flatten)]
        pub fields: Object,
    }

    /// The first line of a session file, and of the output of `--mode json`.
    #[serde(tag = "type", rename = "session")]
    pub struct SessionHeader {
        /// The version of the file format.
        pub version: Option<u32>,
        /// The id of the file.
        pub id: String,
        /// When the session began, in ISO 8601.
        #[serde(default)]
        pub timestamp: String,
        /// Its working folder.
        #[serde(default)]
        pub cwd: String,
        /// The file that it was forked from.
        pub parent_session: Option<String>,
    }
}

/// Unix time in milliseconds, as messages carry it.
pub fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// Unix milliseconds in ISO 8601 with three decimals, as JavaScript prints them.
pub fn iso_time(ms: i64) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(ms).unwrap_or_default())
}

impl Message {
    pub fn user(content: Vec<Block>) -> Self {
        Self::User(UserMessage {
            content,
            timestamp: now_ms(),
        })
    }

    pub fn custom(custom_type: &str, text: impl Into<String>, display: bool) -> Self {
        Self::Custom(CustomMessage {
            custom_type: custom_type.to_owned(),
            content: vec![Block::text(text)],
            display,
            details: None,
            timestamp: now_ms(),
        })
    }

    pub fn tool_result(call: &ToolCall, output: &ToolOutput) -> Self {
        Self::ToolResult(ToolResultMessage {
            tool_call_id: call.id.clone(),
            tool_name: call.name.clone(),
            content: output.content.clone(),
            details: output.details.clone(),
            is_error: output.is_error,
            timestamp: now_ms(),
            unknown: Object::new(),
        })
    }

    pub fn as_assistant(&self) -> Option<&AssistantMessage> {
        if let Self::Assistant(reply) = self {
            Some(reply)
        } else {
            None
        }
    }

    pub fn as_tool_result(&self) -> Option<&ToolResultMessage> {
        if let Self::ToolResult(result) = self {
            Some(result)
        } else {
            None
        }
    }

    /// The content of the roles that have any.
    pub fn content(&self) -> &[Block] {
        match self {
            Self::User(UserMessage { content, .. })
            | Self::Assistant(AssistantMessage { content, .. })
            | Self::ToolResult(ToolResultMessage { content, .. })
            | Self::Custom(CustomMessage { content, .. }) => content,
            Self::BashExecution(_) | Self::BranchSummary(_) | Self::CompactionSummary(_) | Self::Other(_) => &[],
        }
    }

    pub fn content_mut(&mut self) -> Option<&mut Vec<Block>> {
        match self {
            Self::User(UserMessage { content, .. })
            | Self::Assistant(AssistantMessage { content, .. })
            | Self::ToolResult(ToolResultMessage { content, .. })
            | Self::Custom(CustomMessage { content, .. }) => Some(content),
            Self::BashExecution(_) | Self::BranchSummary(_) | Self::CompactionSummary(_) | Self::Other(_) => None,
        }
    }

    /// The words of the message, without thinking, calls or images.
    pub fn text(&self) -> String {
        match self {
            Self::BashExecution(bash) => bash.report(),
            Self::BranchSummary(BranchSummaryMessage { summary, .. })
            | Self::CompactionSummary(CompactionSummaryMessage { summary, .. }) => summary.clone(),
            _ => text_of(self.content()),
        }
    }

    /// Who said what, with the calls, as plain text for a search or a summary.
    pub fn transcript(&self) -> String {
        let speaker = match self {
            Self::User(_) => "user".into(),
            Self::Assistant(_) => "assistant".into(),
            Self::ToolResult(result) if result.is_error => format!("{} error", result.tool_name),
            Self::ToolResult(result) => format!("{} result", result.tool_name),
            _ => "note".into(),
        };
        let mut transcript = format!("[{speaker}] {}", self.text());
        if let Self::Assistant(reply) = self {
            for call in reply.calls() {
                let arguments = json::to_string(&call.arguments);
                transcript.push_str(&format!("\n[call] {} {arguments}", call.name));
            }
        }
        transcript
    }

    /// Whether a model gets to see it.
    pub fn is_sent(&self) -> bool {
        match self {
            Self::Assistant(reply) => !matches!(reply.stop_reason, StopReason::Error | StopReason::Aborted),
            Self::BashExecution(bash) => bash.exclude_from_context != Some(true),
            Self::Other(_) => false,
            _ => true,
        }
    }

    /// An estimate of what it adds to a request.
    pub fn tokens(&self) -> u64 {
        if !self.is_sent() {
            return 0;
        }
        match self.content() {
            [] => text::tokens(&self.text()),
            blocks => blocks.iter().map(Block::tokens).sum(),
        }
    }
}

impl AssistantMessage {
    pub fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.content.iter().filter_map(|block| match block {
            Block::ToolCall(call) => Some(call),
            _ => None,
        })
    }
}

impl BashMessage {
    /// What the model is told about the user's command.
    fn report(&self) -> String {
        let ending = match self.result.exit_code {
            Some(code) => format!("exited with code {code}"),
            None => "was stopped".to_owned(),
        };
        let truncation_note = match &self.result.full_output_path {
            Some(path) => format!(" Only the end of its output follows; more is in {path}."),
            None if self.result.truncated => " Only the end of its output follows.".to_owned(),
            None => String::new(),
        };
        let command = &self.command;
        let output = self.result.output.trim_end();
        format!("The user ran `{command}`, which {ending}.{truncation_note}\n```\n{output}\n```")
    }
}

impl Block {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text {
            text: text.into(),
            text_signature: None,
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text { text, .. } = self {
            Some(text)
        } else {
            None
        }
    }

    fn tokens(&self) -> u64 {
        match self {
            Self::Text { text, .. } | Self::Thinking { thinking: text, .. } => text::tokens(text),
            Self::Image(_) => IMAGE_TOKENS,
            Self::ToolCall(call) => text::tokens(&call.name) + text::tokens(&json::to_string(&call.arguments)),
            Self::Other(_) => 0,
        }
    }
}

/// The text blocks of `content`, a line break apart.
pub fn text_of(content: &[Block]) -> String {
    content.iter().filter_map(Block::as_text).collect::<Vec<_>>().join("\n")
}

impl ToolCall {
    /// A string argument.
    pub fn argument(&self, name: &str) -> Option<&str> {
        self.arguments.get(name)?.as_str()
    }
}

impl ToolOutput {
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            content: vec![Block::text(text)],
            ..Self::default()
        }
    }

    pub fn error(text: impl Into<String>) -> Self {
        Self {
            details: Some(Object::new().into()),
            is_error: true,
            ..Self::text(text)
        }
    }
}

fn token_count<'de, D: Deserializer<'de>>(source: D) -> Result<u64, D::Error> {
    u64::deserialize(source).map(|count| count.min(Usage::MAX_COUNT))
}

impl Usage {
    /// Counts from outside are cut to this, so that no sum of them overflows.
    pub const MAX_COUNT: u64 = 1 << 40;

    /// All input tokens, cached or not.
    pub fn prompt(&self) -> u64 {
        self.input + self.cache_read + self.cache_write
    }
}

impl Image {
    pub fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.mime_type, self.data)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input += more.input;
        self.output += more.output;
        self.cache_read += more.cache_read;
        self.cache_write += more.cache_write;
        self.total_tokens = self.prompt() + self.output;
        self.cost.input += more.cost.input;
        self.cost.output += more.cost.output;
        self.cost.cache_read += more.cost.cache_read;
        self.cost.cache_write += more.cost.cache_write;
        self.cost.total += more.cost.total;
    }
}

/// Reads content that is a list of blocks, or a string that stands for one text block.
pub fn text_or_blocks<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<Block>, D::Error> {
    struct Content;
    impl<'de> de::Visitor<'de> for Content {
        type Value = Vec<Block>;

        fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
            out.write_str("a string or a list of content blocks")
        }

        fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
            Ok(vec![Block::text(text)])
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(Vec::new())
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, blocks: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(de::value::SeqAccessDeserializer::new(blocks))
        }
    }
    source.deserialize_any(Content)
}

fn unknown_message<'de, D: Deserializer<'de>>(source: D) -> Result<Object, D::Error> {
    unknown_kind(
        source,
        "role",
        &["user", "assistant", "toolResult", "bashExecution", "custom"],
    )
}

fn unknown_block<'de, D: Deserializer<'de>>(source: D) -> Result<Object, D::Error> {
    unknown_kind(source, "type", &["text", "image", "thinking", "toolCall"])
}

/// Looks at the tag first, so that a known kind with a bad field is an error and does not pass as an unknown kind.
fn unknown_kind<'de, D: Deserializer<'de>>(source: D, tag: &str, known: &[&str]) -> Result<Object, D::Error> {
    let object = Object::deserialize(source)?;
    match object.get(tag).and_then(Value::as_str) {
        Some(kind) if !known.contains(&kind) => Ok(object),
        _ => Err(de::Error::custom("malformed")),
    }
}
