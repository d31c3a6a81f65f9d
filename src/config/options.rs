//! What the command line, or a program that embeds rang, chooses for every session of a process.

use std::path::{Path, PathBuf};

use secrecy::SecretString;

use super::Profile;
use crate::protocol::{Preset, ThinkingLevel};

/// Each field overrides the settings files. The default overrides nothing.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub provider: Option<String>,
    /// An id, `provider/id`, part of either, or `replay:FILE`; `:level` may follow.
    pub model: Option<String>,
    /// Patterns that narrow `cycle_model`.
    pub model_scope: Vec<String>,
    pub thinking: Option<ThinkingLevel>,
    pub api_key: Option<SecretString>,
    /// With `model`, a server that no file describes.
    pub base_url: Option<String>,
    pub api: Option<String>,
    pub context_window: Option<u64>,

    /// Keeps sessions in memory only.
    pub no_session: bool,
    pub session_dir: Option<PathBuf>,

    /// Names and patterns, or `+name` and `-name` changes to the default tools.
    pub tools: Option<Vec<String>>,
    pub exclude_tools: Vec<String>,
    pub no_builtin_tools: bool,
    pub no_tools: bool,

    pub permission_preset: Option<Preset>,
    /// Rules in the form of `--permission`.
    pub permissions: Vec<String>,

    /// Overrides the saved trust of every project.
    pub trust: Option<bool>,
    pub skills: Vec<PathBuf>,
    pub no_skills: bool,
    pub templates: Vec<PathBuf>,
    pub no_templates: bool,
    pub extensions: Vec<PathBuf>,
    pub no_extensions: bool,
    /// The extensions that opened this session or one above it, and must not start again inside it.
    pub skipped_extensions: Vec<PathBuf>,
    /// More providers, as `models.json` would describe them.
    pub providers: crate::protocol::Object,
    pub no_mcp: bool,
    pub no_context_files: bool,

    /// Text, or the path of a file.
    pub system_prompt: Option<String>,
    pub append_system_prompt: Vec<String>,
    pub profile: Option<Profile>,
    /// `+name` and `-name` changes to the profile's blocks.
    pub prompt_blocks: Vec<String>,

    pub worktree: Option<WorktreeScope>,
    pub limits: Limits,
    /// Where every command and record is also written.
    pub event_log: Option<PathBuf>,
    /// The schema for prompts and tasks that bring none of their own.
    pub output_schema: Option<serde_json::Value>,
    /// No client is listening: nobody is asked anything, and nothing waits for an editor.
    pub unattended: bool,
}

/// For a session that works in a ticket's copy of a project.
#[derive(Debug, Clone)]
pub struct WorktreeScope {
    /// Its trust, settings and approvals apply, since those in the copy are a model's to change.
    pub project: PathBuf,
    /// Folders that stay as they are.
    pub protected: Vec<PathBuf>,
}

impl Options {
    pub fn project<'a>(&'a self, cwd: &'a Path) -> &'a Path {
        self.worktree.as_ref().map_or(cwd, |worktree| &worktree.project)
    }

    /// The folders that the model may not change, whatever the permission rules say.
    pub fn protected_folders(&self) -> &[PathBuf] {
        match &self.worktree {
            Some(worktree) => &worktree.protected,
            None => &[],
        }
    }
}

/// Caps on what the whole process spends, tasks and summaries included.
#[derive(Debug, Clone, Copy, Default)]
pub struct Limits {
    pub turns: Option<u64>,
    pub tokens: Option<u64>,
    /// US dollars.
    pub cost: Option<f64>,
}
