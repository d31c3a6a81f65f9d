//! What the command line, or a program that embeds rang, chooses for every session of a process.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use super::Profile;
use crate::protocol::{Object, Preset, ThinkingLevel};

/// Each field overrides the settings files, unless it says otherwise. The default overrides nothing.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The provider in which `model` is looked up.
    pub provider: Option<String>,
    /// An id, `provider/id`, part of either, or `replay:FILE`; `:level` may follow.
    pub model: Option<String>,
    /// Patterns that narrow the models through which `cycle_model` goes.
    pub model_scope: Vec<String>,
    pub thinking: Option<ThinkingLevel>,
    pub api_key: Option<SecretString>,
    /// The address of a server that no file describes. It needs `model` too.
    pub base_url: Option<String>,
    /// The wire format that the server at `base_url` speaks, such as `openai-completions`.
    pub api: Option<String>,
    /// The model's context window, in tokens.
    pub context_window: Option<u64>,
    /// More providers, as `models.json` would describe them.
    pub providers: Object,
    /// How often a failed request is retried if no settings file sets `retry.maxRetries`.
    pub default_max_retries: Option<u32>,

    /// Keeps sessions in memory only.
    pub no_session: bool,
    /// The folder for session files.
    pub session_dir: Option<PathBuf>,

    /// Names and patterns, or `+name` and `-name` changes to the default tools.
    pub tools: Option<Vec<String>>,
    pub exclude_tools: Vec<String>,
    pub no_builtin_tools: bool,
    pub no_tools: bool,
    /// Reports only the changes of `edit` and `write`, and does not watch the working folder for those of commands.
    pub no_workspace_scan: bool,
    /// Takes no checkpoints, so runs cannot be rewound.
    pub no_checkpoints: bool,

    pub permission_preset: Option<Preset>,
    /// Takes the place of the preset that the flags or the user's settings give. Their other rules stay.
    pub switched_preset: Option<Preset>,
    /// More folders that the model is told of and may change.
    pub additional_directories: Vec<PathBuf>,
    /// Rules in the form of `--permission`.
    pub permissions: Vec<String>,
    /// The flags with which a ticket was made. Like a project's rules, they only tighten, and yield to the flags above.
    pub ticket_permissions: PermissionFlags,
    /// Folders that the model may not change, whatever the permission rules say.
    pub protected_folders: Vec<PathBuf>,
    /// Real paths that the sandbox lets no command read.
    pub closed_paths: Vec<PathBuf>,
    /// Variables, by name, that confined commands get instead of the process's own.
    pub command_variables: BTreeMap<String, String>,

    /// The folder whose trust, settings and approvals apply. The default is the session's working folder.
    pub project_dir: Option<PathBuf>,
    /// Overrides the saved trust of every project.
    pub trust: Option<bool>,

    /// Skills to load beside those that are found.
    pub skills: Vec<PathBuf>,
    pub no_skills: bool,
    /// Prompt templates to load beside those that are found.
    pub templates: Vec<PathBuf>,
    pub no_templates: bool,
    /// Themes to offer a terminal client beside those that are found.
    pub themes: Vec<PathBuf>,
    pub no_themes: bool,
    /// The name of the theme that it is to use.
    pub theme: Option<String>,
    /// Extensions to start beside those that are found.
    pub extensions: Vec<PathBuf>,
    pub no_extensions: bool,
    /// Fetches none of the packages that `extensions` names.
    pub offline: bool,
    /// The extensions that opened this session or one above it, and must not start again inside it.
    pub skipped_extensions: Vec<PathBuf>,
    /// The flags that rang does not know. Each is an error unless an extension claims it.
    pub extension_flags: Vec<ExtensionFlag>,
    pub no_mcp: bool,
    /// Leaves instruction files such as `AGENTS.md` out of the system prompt.
    pub no_context_files: bool,

    /// The system prompt, as text or as the path of a file.
    pub system_prompt: Option<String>,
    pub append_system_prompt: Vec<String>,
    /// A client's texts in the roles of those two. They never name a file.
    pub client_system_prompt: Option<String>,
    pub client_appended_prompt: Option<String>,
    pub profile: Option<Profile>,
    /// `+name` and `-name` changes to the profile's blocks.
    pub prompt_blocks: Vec<String>,

    pub limits: Limits,
    /// A file to which every command and record is also written.
    pub event_log: Option<PathBuf>,
    /// The schema for prompts and tasks that bring none of their own.
    pub output_schema: Option<serde_json::Value>,
    /// No client is listening: nobody is asked anything, and nothing waits for an editor.
    pub unattended: bool,
    /// The rang binary, which one of pi's extensions gets when it starts `pi`. The default is `rang` on `PATH`.
    /// Other extensions can import the client library that was installed with it.
    pub program: Option<PathBuf>,
    /// Whether an unattended run prints its events, and not only its answer.
    pub prints_events: bool,
}

/// A flag of the command line that may be an extension's.
#[derive(Debug, Clone)]
pub struct ExtensionFlag {
    /// Without the two dashes.
    pub name: String,
    pub value: Option<String>,
    /// What to say if no extension claims it.
    pub refusal: String,
}

/// What `--permission-preset` and `--permission` have said.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct PermissionFlags {
    pub preset: Option<Preset>,
    pub rules: Vec<String>,
}

/// The variable that holds the [`InheritedRules`] of a rang that an extension of another has started.
pub const INHERITED_RULES: &str = "RANG_INHERITED_RULES";

/// The permission flags that hold for subagents too, and the restrictions of the ticket that they work for.
#[derive(Serialize, Deserialize)]
pub struct InheritedRules {
    flags: PermissionFlags,
    switched_preset: Option<Preset>,
    ticket_permissions: PermissionFlags,
    protected_folders: Vec<PathBuf>,
    closed_paths: Vec<PathBuf>,
    /// Where the first rang's model can write. `None` if its preset does not go by places.
    pub places: Option<WritablePlaces>,
}

/// The innermost place that holds a path decides whether it may be written.
#[derive(Serialize, Deserialize)]
pub struct WritablePlaces {
    pub writable: Vec<PathBuf>,
    pub protected: Vec<PathBuf>,
}

impl Options {
    pub(crate) fn permission_flags(&self) -> PermissionFlags {
        PermissionFlags {
            preset: self.permission_preset,
            rules: self.permissions.clone(),
        }
    }

    pub(crate) fn rules_to_inherit(&self) -> InheritedRules {
        InheritedRules {
            flags: self.permission_flags(),
            switched_preset: self.switched_preset,
            ticket_permissions: self.ticket_permissions.clone(),
            protected_folders: self.protected_folders.clone(),
            closed_paths: self.closed_paths.clone(),
            places: None,
        }
    }

    /// They come after this process's own flags, and so have the last word.
    pub(crate) fn inherit(&mut self, inherited: InheritedRules) {
        self.permission_preset = inherited.flags.preset.or(self.permission_preset);
        self.switched_preset = inherited.switched_preset;
        self.permissions.extend(inherited.flags.rules);
        self.ticket_permissions = inherited.ticket_permissions;
        self.protected_folders.extend(inherited.protected_folders);
        self.closed_paths.extend(inherited.closed_paths);
    }

    /// The project of a session that works in `cwd`.
    pub fn project<'a>(&'a self, cwd: &'a Path) -> &'a Path {
        self.project_dir.as_deref().unwrap_or(cwd)
    }
}

/// Caps on what the whole process spends, tasks and summaries included.
#[derive(Debug, Clone, Copy, Default)]
pub struct Limits {
    pub turns: Option<u64>,
    pub tokens: Option<u64>,
    /// The cost in US dollars.
    pub cost: Option<f64>,
}
