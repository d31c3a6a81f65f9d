//! The lines of a session file, as clients get to see them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Object;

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
