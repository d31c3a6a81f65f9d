//! The files that go into the system prompt: SYSTEM.md, APPEND_SYSTEM.md, and AGENTS.md or CLAUDE.md.

use std::collections::HashSet;

use crate::config::{Config, Environment, Findings, Options, files};

/// In each folder, the first of these that is a file counts.
const CONTEXT_FILES: [&str; 5] = ["AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"];

pub struct Document {
    /// The file or flag that it came from.
    pub source: String,
    pub text: String,
}

pub struct Instructions {
    /// Replaces rang's own blocks.
    pub system: Option<Document>,
    pub appended: Vec<Document>,
    /// The user's, then each folder's from the root down to the working folder.
    pub context: Vec<Document>,
}

impl Instructions {
    pub(super) fn load(env: &Environment, options: &Options, config: &Config, findings: &mut Findings) -> Self {
        let mut from_flags = |flag: &str, values: &[String], file: &str| -> Vec<Document> {
            if values.is_empty() {
                let mut candidates = config.layers.iter().rev().map(|layer| layer.folder.join(file));
                return Vec::from_iter(candidates.find_map(|path| read(&path, findings)));
            }
            let text_or_file = |value: &String| match env.resolve(&env.cwd, value) {
                path if path.is_file() => read(&path, findings),
                _ => Some(Document {
                    source: flag.into(),
                    text: value.clone(),
                }),
            };
            values.iter().filter_map(text_or_file).collect()
        };
        let system = from_flags("--system-prompt", options.system_prompt.as_slice(), "SYSTEM.md").pop();
        let appended = from_flags(
            "--append-system-prompt",
            &options.append_system_prompt,
            "APPEND_SYSTEM.md",
        );

        let mut folders: Vec<_> = config.cwd.ancestors().chain([&*env.agent_dir]).collect();
        folders.retain(|_| !options.no_context_files);
        let paths = folders.into_iter().rev().filter_map(|folder| {
            CONTEXT_FILES
                .iter()
                .map(|name| folder.join(name))
                .find(|path| path.is_file())
        });
        let mut seen = HashSet::new();
        let context = paths
            .filter(|path| seen.insert(files::real_path(path)))
            .filter_map(|path| read(&path, findings))
            .collect();
        Self {
            system,
            appended,
            context,
        }
    }
}

fn read(path: &std::path::Path, findings: &mut Findings) -> Option<Document> {
    let text = findings.read_text(path)?.trim().to_owned();
    (!text.is_empty()).then(|| Document {
        source: path.to_string_lossy().into(),
        text,
    })
}
